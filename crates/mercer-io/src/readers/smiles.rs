//! Telling SMILES from other text. The core's [`Molecule`] reads it.

use mercer::data::Molecule;

/// The cells of a column that are looked at.
const PROBED_CELLS: usize = 50;
/// Published files have a few faulty strings.
const MIN_VALID_SHARE: f64 = 0.8;

/// A space ends a SMILES string. In a `.smi` file, the molecule's name follows.
pub(crate) fn without_name(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

/// Whether all of `text` is a molecule, with no name after it.
pub(crate) fn is_valid(text: &str) -> bool {
    !text.trim().contains(char::is_whitespace) && text.parse::<Molecule>().is_ok()
}

/// Whether the first of these cells of a column are molecules.
///
/// Codes such as `C`, `NO` and `CO` are valid by chance, so one cell at least must have a branch, a
/// ring or a multiple bond.
pub(crate) fn are_molecules(cells: impl Iterator<Item = String>) -> bool {
    let cells: Vec<String> = cells
        .filter(|it| !it.is_empty())
        .take(PROBED_CELLS)
        .collect();
    let valid: Vec<&String> = cells.iter().filter(|cell| is_valid(cell)).collect();
    valid.len() as f64 >= MIN_VALID_SHARE * cells.len() as f64
        && valid.iter().any(|cell| cell.contains(['(', '1', '=', '#']))
}
