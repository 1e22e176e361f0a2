//! Telling DNA and RNA from other strings.

/// The least share of the characters that are bases, `N` or gaps. The rest may be IUPAC's codes.
const MIN_SHARE_OF_BASES: f64 = 0.9;
/// Words may be spelled with the letters of bases by chance, unless they are longer than this on
/// average,
const MAX_CHANCE_LENGTH: usize = 20;
/// or have more letters than this in all.
const MAX_CHANCE_LETTERS: usize = 200;

/// Whether `strings` are DNA or RNA, in either letter case.
pub fn are_nucleic(strings: &[String]) -> bool {
    let mut counts = [0; 256];
    for byte in strings.iter().flat_map(|string| string.bytes()) {
        counts[usize::from(byte.to_ascii_uppercase())] += 1;
    }
    let count_of = |letter: &u8| counts[usize::from(*letter)];
    let total: usize = counts.iter().sum();
    let bases: usize = b"ACGTUN-".iter().map(count_of).sum();
    // Strings over one or two of the letters, such as `N` for no, are codes of something else.
    let distinct = b"ACGTU".iter().filter(|base| count_of(base) > 0).count();
    let is_chance = total <= MAX_CHANCE_LETTERS.min(MAX_CHANCE_LENGTH * strings.len());
    distinct > 2 && !is_chance && bases as f64 >= MIN_SHARE_OF_BASES * total as f64
}
