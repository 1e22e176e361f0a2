//! Numbers that come with a unit or a sign, such as `1.5 kg`, `$1,200` or `12%`.

use super::texts::{Text, present};
use crate::readers::table::parse_number;
use crate::settings::DecimalMark;

/// Longer text after a number is no unit.
const MAX_UNIT_LENGTH: usize = 8;

/// The unit of a bare number.
pub(super) const BARE: &str = "#";

/// A cell such as `-$1.5k`, in parts.
struct Quantity<'a> {
    is_negative: bool,
    digits: &'a str,
    before: &'a str,
    after: &'a str,
}

impl<'a> Quantity<'a> {
    fn new(text: &'a str) -> Option<Self> {
        // Accountants write −5 as `(5)` or `5-`.
        let bracketed = text.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
        let negated = bracketed.or_else(|| text.strip_suffix('-'));
        let text = negated.unwrap_or(text);
        let start = text.find(char::is_alphanumeric)?;
        // The point of `.5 kg` belongs to the number.
        let before = text[..start].trim_end_matches('.');
        let rest = &text[before.len()..];
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ".,".contains(c));
        let digits = &rest[..rest.len() - after.len()];
        let is_unit = !after.contains(|c: char| c.is_ascii_digit())
            && after.chars().count() <= MAX_UNIT_LENGTH;
        (is_unit && digits.contains(|c: char| c.is_ascii_digit())).then(|| Self {
            is_negative: negated.is_some() || before.contains(['-', '\u{2212}']),
            digits,
            before: before.trim_matches(['-', '\u{2212}', '+', ' ']),
            after: after.trim(),
        })
    }

    /// The cell with `#` in place of its number, such as `$#` or `#kg`.
    fn unit(&self) -> String {
        format!("{}#{}", self.before, self.after)
    }
}

/// Whether every cell is a number with some unit.
pub(super) fn are_quantities(texts: &[Text]) -> bool {
    present(texts).all(|text| Quantity::new(&text.text).is_some())
}

/// The unit that all cells have, if they have one.
pub(super) fn shared_unit(texts: &[Text], mark: Option<DecimalMark>) -> Option<String> {
    let unit = Quantity::new(&present(texts).next()?.text)?.unit();
    let all_have_it = present(texts).all(|text| value(&text.text, &unit, mark).is_some());
    all_have_it.then_some(unit)
}

/// The number in a cell that has this `unit`.
pub(super) fn value(text: &str, unit: &str, mark: Option<DecimalMark>) -> Option<f64> {
    let quantity = Quantity::new(text).filter(|quantity| quantity.unit() == unit)?;
    // Those who write a dollar or a pound before a sum set its thousands apart with commas.
    let implied_mark = matches!(quantity.before, "$" | "£").then_some(DecimalMark::Point);
    let size = parse_number(quantity.digits.as_bytes(), mark.or(implied_mark))?;
    let value = if quantity.is_negative { -size } else { size };
    (size <= mercer::data::LARGEST).then_some(value)
}
