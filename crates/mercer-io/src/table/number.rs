//! Numbers as people write them.

use mercer::Context;

use super::row::trim;
use crate::settings::Mark;
use crate::text;

/// Whether a trimmed cell says that its value is unknown.
pub(crate) fn is_missing(cell: &[u8]) -> bool {
    const WORDS: [&[u8]; 9] = [
        b"", b"?", b"na", b"n/a", b"nan", b"null", b"#n/a", b"<na>", b"nat",
    ];
    cell.len() <= 4 && WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word)) && cell != b"Nat"
}

/// A cell's number, or NaN if it is missing. With no `mark` to go by, `1,234` is not a number, as it could be two.
#[inline]
pub(super) fn parse(cell: &[u8], mark: Option<Mark>) -> Option<f64> {
    let plain = if mark == Some(Mark::Comma) {
        with_comma(cell)
    } else {
        fast_float2::parse(cell).ok()
    };
    plain.or_else(|| spelled(cell, mark))
}

/// Whether a cell is a number under either decimal mark.
pub(super) fn is_numeric(cell: &[u8]) -> bool {
    [Mark::Point, Mark::Comma]
        .into_iter()
        .any(|mark| parse(cell, Some(mark)).is_some_and(|value| !value.is_nan()))
}

fn with_comma(cell: &[u8]) -> Option<f64> {
    let mut buffer = [0; 32];
    let copy = buffer
        .get_mut(..cell.len())
        .filter(|_| !cell.contains(&b'.'))?;
    copy.iter_mut()
        .zip(cell)
        .for_each(|(copy, &byte)| *copy = if byte == b',' { b'.' } else { byte });
    fast_float2::parse(copy).ok()
}

/// The general case, which the two plain parsers are shortcuts to.
fn spelled(cell: &[u8], mark: Option<Mark>) -> Option<f64> {
    let cell = trim(cell);
    let is = |word: &str| cell.eq_ignore_ascii_case(word.as_bytes());
    if is_missing(cell) || ["none", "-", ".", "\u{2013}"].into_iter().any(is) {
        return Some(f64::NAN);
    } else if is("true") || is("false") {
        return Some(if is("true") { 1.0 } else { 0.0 });
    }
    let text = text::decode(cell);
    match mark {
        Some(mark) => grouped(&text, mark),
        None => match (grouped(&text, Mark::Point), grouped(&text, Mark::Comma)) {
            (Some(_), Some(_)) if text.contains(',') => None,
            (point, comma) => point.or(comma),
        },
    }
}

/// A number whose thousands may be set apart.
fn grouped(text: &str, mark: Mark) -> Option<f64> {
    let (decimal, other) = if mark == Mark::Point {
        ('.', ',')
    } else {
        (',', '.')
    };
    let separators = [
        other, ' ', '\'', '\u{2019}', '\u{a0}', '\u{2009}', '\u{202f}',
    ];
    let (sign, text) = text
        .strip_prefix(['-', '\u{2212}', '\u{2013}'])
        .map_or(("", text), |rest| ("-", rest));
    let (whole, fraction) = text
        .split_once(decimal)
        .map_or((text, None), |(whole, rest)| (whole, Some(rest)));
    if whole.contains(separators) {
        let mut groups = whole.split(separators);
        let first = groups
            .next()
            .is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
        if !first
            || !groups
                .all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()))
        {
            return None;
        }
    }
    let fraction = fraction.map_or(String::new(), |digits| {
        format!(".{}", digits.replace('\u{2212}', "-"))
    });
    fast_float2::parse(format!("{sign}{}{fraction}", whole.replace(separators, ""))).ok()
}

/// The mark that most of the telling cells have.
pub(super) fn guess_mark<'a>(
    cells: impl Iterator<Item = &'a [u8]> + Clone,
    delimiter: Option<u8>,
    context: &Context,
) -> Option<Mark> {
    let has = |byte| {
        cells
            .clone()
            .any(|cell| cell.contains(&byte) && is_numeric(cell))
    };
    if delimiter != Some(b';') && !has(b',') {
        return has(b'.').then_some(Mark::Point);
    }
    let (mut points, mut commas, mut unclear) = (0, 0, None);
    for cell in cells
        .clone()
        .filter(|cell| cell.contains(&b',') || cell.contains(&b'.'))
        .take(20_000)
    {
        match (
            parse(cell, Some(Mark::Point)),
            parse(cell, Some(Mark::Comma)),
        ) {
            (Some(_), None) => points += 1,
            (None, Some(_)) => commas += 1,
            (Some(value), Some(_)) if !value.is_nan() => unclear = Some(cell),
            _ => {}
        }
    }
    if commas > points {
        context
            .observer()
            .note("the numbers have decimal commas (see --decimal)");
        return Some(Mark::Comma);
    }
    let dotted = unclear.filter(|_| points == 0 && !has(b','));
    if let Some(cell) = dotted {
        let cell = text::decode(trim(cell));
        let doubt = format!(
            "read the point in `{cell}` as a decimal mark; if it marks thousands, give --decimal comma"
        );
        context.observer().warn(&doubt);
    }
    (points > 0 || dotted.is_some()).then_some(Mark::Point)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcuts_agree_with_the_general_case() {
        for cell in [
            "0",
            "-1.5",
            "+2.25e-3",
            ".5",
            "7.",
            "1234.5678",
            "1E5",
            "-0.001",
            "inf",
        ] {
            let expected = cell.parse().ok();
            for (cell, mark) in [
                (cell.to_owned(), Mark::Point),
                (cell.replace('.', ","), Mark::Comma),
            ] {
                assert_eq!(parse(cell.as_bytes(), Some(mark)), expected, "{cell}");
                assert_eq!(spelled(cell.as_bytes(), Some(mark)), expected, "{cell}");
            }
        }
    }

    #[test]
    fn thousands_come_in_threes() {
        let read = |cell: &str, mark| parse(cell.as_bytes(), mark);
        assert_eq!(read("1,234.5", Some(Mark::Point)), Some(1234.5));
        assert_eq!(read("\u{2212}1.234,5", Some(Mark::Comma)), Some(-1234.5));
        assert_eq!(read("12\u{a0}345,5", None), Some(12345.5));
        assert_eq!(read("0,123", None), Some(0.123));
        for (cell, mark) in [
            ("1,234", None),
            ("1,23", Some(Mark::Point)),
            ("1.5", Some(Mark::Comma)),
            ("1 2", None),
        ] {
            assert_eq!(read(cell, mark), None, "{cell}");
        }
    }
}
