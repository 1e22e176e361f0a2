//! Triangular systems T·X = Y, halved recursively so that most of the work is a matrix product.

use mercer_simd::matrix::{Triangle, View, ViewMut, add_product, substitute};

/// Systems up to this size are solved by substitution. It is the height of two product tiles, and
/// the halves are multiples of it, so that the tiles are full.
const SMALL: usize = 12;

/// Replaces Y, which `rows` holds row after row, by T⁻¹·Y, where T is this triangle of `matrix`.
pub(crate) fn solve(triangle: Triangle, matrix: View<'_>, rows: &mut [f64]) {
    let size = matrix.rows();
    if size <= SMALL {
        return substitute(triangle, matrix, rows);
    }
    let width = rows.len() / size;
    let middle = (size / 2).next_multiple_of(SMALL);
    let (top, bottom) = rows.split_at_mut(middle * width);
    let mut halves = [(0..middle, top), (middle..size, bottom)];
    if triangle == Triangle::Upper {
        halves.reverse();
    }
    let [(first, first_rows), (second, second_rows)] = halves;

    solve(
        triangle,
        matrix.block(first.clone(), first.clone()),
        first_rows,
    );
    add_product(
        -1.0,
        matrix.block(second.clone(), first.clone()),
        View::new(first_rows, first.len(), width),
        ViewMut::new(second_rows, second.len(), width),
    );
    solve(triangle, matrix.block(second.clone(), second), second_rows);
}
