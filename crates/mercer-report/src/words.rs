//! Numbers and names, as short text.

/// A number to three digits.
pub(crate) fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    match rounded.abs() {
        size if size.is_nan() => "undefined".into(),
        0.0 => "0".into(),
        1e-3..1e6 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

pub(crate) fn percent(fraction: f64) -> String {
    if fraction.is_nan() {
        short(fraction)
    } else {
        format!("{:.1}%", 100.0 * fraction)
    }
}

/// At most `most` characters of a name, which bounds the size of a page.
pub(crate) fn clip(name: &str, most: usize) -> String {
    match name.chars().nth(most) {
        Some(_) => name.chars().take(most - 1).chain(['…']).collect(),
        None => name.to_owned(),
    }
}

/// A label, id or column's name in running text.
pub(crate) fn name(name: &str) -> String {
    clip(name, 80)
}

/// A count with its noun, as in `1,797 examples`.
pub(crate) fn count(count: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

fn grouped(count: usize) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", grouped(count / 1000), count % 1000)
    }
}

/// How many of `all` examples a figure shows.
pub(crate) fn shown(some: usize, all: usize) -> String {
    if some < all {
        format!("{} of the {}", grouped(some), count(all, "example"))
    } else {
        count(all, "example")
    }
}
