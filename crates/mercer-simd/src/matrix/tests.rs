//! Holds each loop, at every register width, to its formula.

use super::*;
use crate::dispatch::forced::at_every_width;

fn numbers(count: usize, seed: usize) -> Vec<f64> {
    (0..count)
        .map(|i| (((i + 1) * (i + seed)) as f64 * 0.7391).sin())
        .collect()
}

/// A view into a matrix with one more row and column, so that its lines are not adjacent.
fn inner(values: &[f64], rows: usize, columns: usize, is_transposed: bool) -> View<'_> {
    let whole = if is_transposed {
        View::new(values, columns + 1, rows + 1).t()
    } else {
        View::new(values, rows + 1, columns + 1)
    };
    whole.block(1..rows + 1, 1..columns + 1)
}

fn check_product(a: View<'_>, b: View<'_>) {
    let stride = b.columns() + 1;
    let mut out = vec![1.0; a.rows() * stride];
    let mut whole = ViewMut::new(&mut out, a.rows(), stride);
    add_product(-0.5, a, b, whole.block(0..a.rows(), 0..b.columns()));
    for (i, row) in out.chunks(stride).enumerate() {
        for j in 0..b.columns() {
            let sum: f64 = (0..b.rows()).map(|k| a.get(i, k) * b.get(k, j)).sum();
            assert!((row[j] - (1.0 - 0.5 * sum)).abs() < 1e-12, "at {i}, {j}");
        }
        assert_eq!(row[b.columns()], 1.0);
    }
}

#[test]
fn products_match_a_triple_loop() {
    // Empty and thin shapes, each width of a last panel, and more than one block each way.
    let shapes = [
        (3, 0, 2),
        (1, 1, 1),
        (3, 21, 50),
        (50, 21, 2),
        (6, 5, 8),
        (7, 9, 45),
        (13, 2, 56),
        (55, 300, 31),
        (12, 7, 330),
    ];
    at_every_width(|| {
        for (rows, depth, columns) in shapes {
            let a = numbers((rows + 1) * (depth + 1), 3);
            let b = numbers((depth + 1) * (columns + 1), 4);
            for transpose_a in [false, true] {
                for transpose_b in [false, true] {
                    let a = inner(&a, rows, depth, transpose_a);
                    check_product(a, inner(&b, depth, columns, transpose_b));
                }
            }
        }
    });
}

#[test]
fn substitution_solves_either_triangle() {
    const SIZE: usize = 5;
    const WIDTH: usize = 37;
    let matrix: Vec<f64> = numbers(SIZE * SIZE, 3).iter().map(|x| x + 3.0).collect();
    let matrix = View::new(&matrix, SIZE, SIZE);
    let wanted = numbers(SIZE * WIDTH, 4);
    at_every_width(|| {
        for triangle in [Triangle::Lower, Triangle::Upper] {
            let mut solved = wanted.clone();
            substitute(triangle, matrix, &mut solved);
            for (at, want) in wanted.iter().enumerate() {
                let i = at / WIDTH;
                let columns = match triangle {
                    Triangle::Lower => 0..i + 1,
                    Triangle::Upper => i..SIZE,
                };
                let terms = columns.map(|k| matrix.get(i, k) * solved[k * WIDTH + at % WIDTH]);
                assert!((terms.sum::<f64>() - want).abs() < 1e-13);
            }
        }
    });
}

#[test]
fn a_householder_pass_updates_and_multiplies() {
    const SIZE: usize = 4 * BLOCK;
    let entry = |i: usize, j: usize| ((i * j) as f64).cos();
    let [u, w, v] = [3, 4, 5].map(|seed| numbers(SIZE, seed));
    let updated = |i: usize, j: usize| entry(i, j) - u[i] * w[j] - w[i] * u[j];
    at_every_width(|| {
        let mut matrix: Vec<f64> = (0..SIZE * SIZE)
            .map(|at| entry(at / SIZE, at % SIZE))
            .collect();
        let mut y = [f64::NAN; SIZE];
        update_and_multiply(&mut matrix, BLOCK, &u, &w, &v, &mut y);
        for i in BLOCK..SIZE {
            let want: f64 = (BLOCK..SIZE).map(|j| updated(i, j) * v[j]).sum();
            assert!((y[i] - want).abs() < 1e-13);
            for j in i..SIZE {
                assert!((matrix[i * SIZE + j] - updated(i, j)).abs() < 1e-14);
            }
        }
    });
}
