//! Headings that are numbers among words, such as `t0`, `850 nm` or `1800 (cm-1)`.

/// The units that make a header an axis, each with its other spellings in lower case.
const UNITS: [(&str, &[&str]); 21] = [
    ("nm", &[]),
    ("µm", &["μm", "um", "micron", "microns"]),
    ("Å", &["angstrom"]),
    (
        "cm-1",
        &["cm⁻¹", "cm^-1", "cm−1", "cm.1", "cm_1", "1/cm", "/cm"],
    ),
    ("Hz", &[]),
    ("kHz", &[]),
    ("MHz", &[]),
    ("GHz", &[]),
    ("THz", &[]),
    ("ns", &[]),
    ("µs", &["μs"]),
    ("ms", &[]),
    ("s", &["sec", "seconds"]),
    ("min", &["minutes"]),
    ("h", &["hr", "hours"]),
    ("eV", &[]),
    ("keV", &[]),
    ("ppm", &[]),
    ("m/z", &["mz"]),
    ("Da", &[]),
    ("°", &["deg", "degrees"]),
];

/// Headings that differ only in a number.
pub(super) struct Worded<'a> {
    before: &'a str,
    pub(super) numbers: Vec<String>,
    after: &'a str,
}

impl<'a> Worded<'a> {
    /// `None` unless all `headings` have the same words.
    pub(super) fn of(headings: &'a [String]) -> Option<Self> {
        let first = headings.first()?;
        let first_digit = first.find(|c: char| c.is_ascii_digit())?;
        // A minus that opens the heading is a sign. After a word it is a hyphen, as in `t-1`.
        let before = Some(&first[..first_digit]).filter(|&words| words != "-");
        let before = before.unwrap_or_default();

        // A unit may have a digit of its own. Other words end at the last digit, which leaves dates
        // and times whole.
        let is_numeric = |c: char| c.is_ascii_digit() || c == '.' || c == ',';
        let mut after = first[first_digit..].trim_start_matches(is_numeric);
        if known_unit(after).is_none() {
            after = &first[first.rfind(|c: char| c.is_ascii_digit())? + 1..];
        }

        let mut numbers = Vec::new();
        for heading in headings {
            let number = heading.strip_prefix(before)?.strip_suffix(after)?;
            numbers.push(number.to_owned());
        }
        Some(Self {
            before,
            numbers,
            after,
        })
    }

    /// `None` unless all `headings` have the same unit.
    pub(super) fn with_unit(headings: &'a [String]) -> Option<Self> {
        Self::of(headings).filter(|worded| worded.unit().is_some())
    }

    /// The usual spelling of the unit that the words name, if they name one.
    pub(super) fn unit(&self) -> Option<&'static str> {
        // `s1, s2` and `min1, min2` number samples or features, so few units count before a number.
        let leading = known_unit(self.before).filter(|&unit| matches!(unit, "nm" | "m/z"));
        known_unit(self.after).or(leading)
    }
}

fn known_unit(words: &str) -> Option<&'static str> {
    let word = words.trim_matches([' ', '\u{a0}', '_', '.', '(', ')', '[', ']']);
    if word.is_empty() {
        return None;
    }
    let word = word.to_lowercase();
    let is_spelled = |(unit, others): &(&str, &[&str])| {
        unit.to_lowercase() == word || others.contains(&word.as_str())
    };
    UNITS.into_iter().find(is_spelled).map(|(unit, _)| unit)
}

/// The numbers in headings such as `850 nm`, if all have the same unit.
pub fn numbers_with_unit(headings: &[String]) -> Option<Vec<f64>> {
    let worded = Worded::with_unit(headings)?;
    let parse = |number: &String| number.replace(',', ".").parse().ok();
    worded.numbers.iter().map(parse).collect()
}
