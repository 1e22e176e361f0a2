//! Numbers as people write them.

use mercer::{Context, message, setting};

use super::cell::{is_missing, trim};
use crate::readers::text;
use crate::settings::DecimalMark;
use crate::wording::see;

/// The typographers' minus sign, and the dash that often stands for it.
pub(super) const MINUS: char = '\u{2212}';
const EN_DASH: char = '\u{2013}';

/// A longer number with a decimal comma takes the slow way.
const MAX_PLAIN_LENGTH: usize = 32;
/// So many cells are enough to tell the decimal mark.
const MAX_VOTES: usize = 20_000;

/// A cell's number, or NaN if it is missing. With no `mark` to go by, `1,234` is not a number, as
/// it could be two.
#[inline]
pub(crate) fn parse(cell: &[u8], mark: Option<DecimalMark>) -> Option<f64> {
    let plain = if mark == Some(DecimalMark::Comma) {
        parse_plain_with_comma(cell)
    } else {
        fast_float2::parse(cell).ok()
    };
    plain.or_else(|| parse_general(cell, mark))
}

/// Whether a cell is a number under either decimal mark.
pub(super) fn is_numeric(cell: &[u8]) -> bool {
    [DecimalMark::Point, DecimalMark::Comma]
        .into_iter()
        .any(|mark| parse(cell, Some(mark)).is_some_and(|value| !value.is_nan()))
}

#[inline(never)]
fn parse_plain_with_comma(cell: &[u8]) -> Option<f64> {
    if cell.contains(&b'.') {
        return None;
    }
    let mut buffer = [0; MAX_PLAIN_LENGTH];
    let copy = buffer.get_mut(..cell.len())?;
    for (copy, &byte) in copy.iter_mut().zip(cell) {
        *copy = if byte == b',' { b'.' } else { byte };
    }
    fast_float2::parse(copy).ok()
}

/// The general case, which the two plain parsers are shortcuts to. Inlined, it would slow the
/// reading of every plain cell.
#[inline(never)]
fn parse_general(cell: &[u8], mark: Option<DecimalMark>) -> Option<f64> {
    let cell = trim(cell);
    let is = |word: &str| cell.eq_ignore_ascii_case(word.as_bytes());
    // These words mean a gap among numbers, but may be a category among text.
    if is_missing(cell) || ["none", "-", ".", "\u{2013}"].into_iter().any(is) {
        return Some(f64::NAN);
    }
    if is("true") || is("false") {
        return Some(f64::from(is("true")));
    }
    let text = text::decode(cell);
    if let Some(mark) = mark {
        return parse_grouped(&text, mark);
    }
    let with_point = parse_grouped(&text, DecimalMark::Point);
    let with_comma = parse_grouped(&text, DecimalMark::Comma);
    if with_point.is_some() && with_comma.is_some() && text.contains(',') {
        return None;
    }
    with_point.or(with_comma)
}

/// A number whose thousands may be set apart: by the other mark, an apostrophe or any space.
fn parse_grouped(text: &str, mark: DecimalMark) -> Option<f64> {
    let (decimal, other) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    let separators = [
        other, '\'', '\u{2019}', ' ', '\u{a0}', '\u{2009}', '\u{202f}',
    ];
    let (sign, text) = match text.strip_prefix(['-', MINUS, EN_DASH]) {
        Some(rest) => ("-", rest),
        None => ("", text),
    };
    let (whole, fraction) = match text.split_once(decimal) {
        // The minus may be that of an exponent.
        Some((whole, digits)) => (whole, format!(".{}", digits.replace(MINUS, "-"))),
        None => (text, String::new()),
    };
    if let Some((leading, rest)) = whole.split_once(separators) {
        let is_triple = |group: &str| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
        let starts_well = (1..=3).contains(&leading.len()) && !leading.starts_with('0');
        if !starts_well || !rest.split(separators).all(is_triple) {
            return None;
        }
    }
    fast_float2::parse(format!("{sign}{}{fraction}", whole.replace(separators, ""))).ok()
}

/// The mark that most of the cells have which are numbers under only one.
pub(super) fn guess_mark<'a>(
    cells: impl Iterator<Item = &'a [u8]> + Clone,
    delimiter: Option<u8>,
    context: &Context,
) -> Option<DecimalMark> {
    let some_number_has = |byte| {
        let mut cells = cells.clone();
        cells.any(|cell| cell.contains(&byte) && is_numeric(cell))
    };
    let has_commas = some_number_has(b',');
    // Semicolons come from countries where a point may set thousands apart.
    if delimiter != Some(b';') && !has_commas {
        return some_number_has(b'.').then_some(DecimalMark::Point);
    }
    let mut points = 0;
    let mut commas = 0;
    let mut ambiguous = None;
    let marked = cells.filter(|cell| cell.contains(&b',') || cell.contains(&b'.'));
    for cell in marked.take(MAX_VOTES) {
        let with_point = parse(cell, Some(DecimalMark::Point));
        let with_comma = parse(cell, Some(DecimalMark::Comma));
        match (with_point, with_comma) {
            (Some(_), None) => points += 1,
            (None, Some(_)) => commas += 1,
            (Some(value), Some(_)) if !value.is_nan() => ambiguous = Some(cell),
            _ => {}
        }
    }
    if commas > points {
        context.note(message!["the numbers have decimal commas", see("decimal")]);
        return Some(DecimalMark::Comma);
    }
    if points == 0 {
        // `1.234` alone is taken at its usual meaning, but `1,234` has none.
        let cell = text::decode(trim(ambiguous.filter(|_| !has_commas)?));
        context.warn(message![
            "read the point in `{cell}` as a decimal mark; if it marks thousands, give ",
            setting("decimal").to("comma")
        ]);
    }
    Some(DecimalMark::Point)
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
                (cell.to_owned(), DecimalMark::Point),
                (cell.replace('.', ","), DecimalMark::Comma),
            ] {
                assert_eq!(parse(cell.as_bytes(), Some(mark)), expected, "{cell}");
                assert_eq!(
                    parse_general(cell.as_bytes(), Some(mark)),
                    expected,
                    "{cell}"
                );
            }
        }
    }

    #[test]
    fn thousands_come_in_threes() {
        let read = |cell: &str, mark| parse(cell.as_bytes(), mark);
        assert_eq!(read("1,234.5", Some(DecimalMark::Point)), Some(1234.5));
        assert_eq!(
            read("\u{2212}1.234,5", Some(DecimalMark::Comma)),
            Some(-1234.5)
        );
        assert_eq!(read("12\u{a0}345,5", None), Some(12345.5));
        assert_eq!(read("0,123", None), Some(0.123));
        for (cell, mark) in [
            ("1,234", None),
            ("1,23", Some(DecimalMark::Point)),
            ("1.5", Some(DecimalMark::Comma)),
            ("1 2", None),
        ] {
            assert_eq!(read(cell, mark), None, "{cell}");
        }
    }
}
