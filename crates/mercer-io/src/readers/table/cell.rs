//! What the bytes of one cell say, short of a number.

/// Whether a trimmed cell says that its value is unknown.
pub(crate) fn is_missing(cell: &[u8]) -> bool {
    const WORDS: [&[u8]; 9] = [
        b"", b"?", b"na", b"n/a", b"nan", b"null", b"#n/a", b"<na>", b"nat",
    ];
    const LONGEST_WORD: usize = 4;
    // `NaT` is pandas' missing time, but `Nat` is a name.
    cell.len() <= LONGEST_WORD
        && WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
        && cell != b"Nat"
}

/// A cell without the spaces round it, and without the quotes that a space after the delimiter hid
/// from the parser.
pub(super) fn trim(cell: &[u8]) -> &[u8] {
    let is_visible = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_visible(cell.first()) && is_visible(cell.last()) {
        return cell;
    }
    let trimmed = match std::str::from_utf8(cell) {
        Ok(text) => text.trim_matches(is_invisible).as_bytes(),
        // This byte is the no-break space of Windows-1252.
        Err(_) => cell.strip_suffix(b"\xa0").unwrap_or(cell).trim_ascii(),
    };
    match trimmed {
        [b'"', inner @ .., b'"'] if cell[0] == b' ' && !inner.contains(&b'"') => inner.trim_ascii(),
        _ => trimmed,
    }
}

/// Spaces, and also a byte order mark, a zero-width space, the end-of-file mark of DOS, and
/// padding.
fn is_invisible(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}' | '\x1a' | '\0')
}

/// Units that no one would write in place of a value.
const UNITS: &str = "s sec ms µs us min h d nm µm um mm cm m km g mg kg ml l mV V mA Hz kHz MHz K \
    °C degC % ppm Pa kPa bar dB AU a.u. counts cps cm-1 eV keV Da W mW deg rad years";

/// Whether a trimmed cell is a common unit, or is written as units are: in brackets, or as a ratio.
pub(super) fn is_unit(cell: &[u8]) -> bool {
    let ends_in_letter = cell.last().is_some_and(u8::is_ascii_alphabetic);
    let is_ratio = cell.contains(&b'/') && ends_in_letter && !is_missing(cell);
    let text = crate::readers::text::decode(cell);
    is_ratio || is_bracketed(cell) || UNITS.split(' ').any(|unit| unit == text)
}

pub(super) fn is_bracketed(cell: &[u8]) -> bool {
    matches!(cell, [b'(', .., b')'] | [b'[', .., b']'])
}
