//! The rows of a Gram matrix that some functions Σ αᵢk(xᵢ, ·) read.

/// The rows that any of `functions` has a term (i, αᵢ) for, ascending. Each has its terms by
/// ascending i.
pub(crate) fn rows_used(functions: &[&[(usize, f64)]]) -> Vec<usize> {
    let ends = functions
        .iter()
        .filter_map(|terms| terms.last())
        .map(|(row, _)| row + 1);
    let mut used = vec![false; ends.max().unwrap_or(0)];
    for &(row, _) in functions.iter().copied().flatten() {
        used[row] = true;
    }
    (0..used.len()).filter(|&row| used[row]).collect()
}

/// The inverse of a list of distinct rows: at each of them, its place in the list.
pub(crate) fn places_of(rows: &[usize]) -> Vec<usize> {
    let mut places = vec![0; rows.iter().max().map_or(0, |last| last + 1)];
    for (place, &row) in rows.iter().enumerate() {
        places[row] = place;
    }
    places
}
