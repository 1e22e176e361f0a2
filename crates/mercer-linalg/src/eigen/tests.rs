use std::cell::Cell;

use super::*;

type Entry = fn(usize, usize) -> f64;

fn matrix(size: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..size * size)
        .map(|at| entry(at / size, at % size))
        .collect()
}

fn noise(i: usize, j: usize) -> f64 {
    (((i + 1) * (j + 1)) as f64 * 12.9898).sin()
}

fn tridiagonal(i: usize, j: usize, diagonal: f64, off_diagonal: f64) -> f64 {
    match i.abs_diff(j) {
        0 => diagonal,
        1 => off_diagonal,
        _ => 0.0,
    }
}

/// Copies of Wilkinson's matrix, barely coupled. Its eigenvalues come in very tight clusters.
fn glued_wilkinson(i: usize, j: usize) -> f64 {
    let coupling = if i / 21 == j / 21 { 1.0 } else { 1e-9 };
    tridiagonal(i, j, (i % 21).abs_diff(10) as f64, coupling)
}

/// Checks that the vectors are orthonormal, and that A·v = λ·v, to a multiple of rounding.
fn check(name: &str, matrix: &[f64], size: usize) {
    let (values, vectors) = symmetric_eigen(matrix, size).unwrap();
    assert!(values.is_sorted_by(|a, b| a >= b), "{name}");
    let tolerance = (30.0 + size as f64 / 2.0) * f64::EPSILON;
    let norm = values[0].max(-values[size - 1]);
    for (k, vector) in vectors.chunks(size).enumerate() {
        for i in 0..size {
            let residual = dot(&matrix[i * size..][..size], vector) - values[k] * vector[i];
            assert!(residual.abs() <= tolerance * norm, "{name} of size {size}");
            let overlap = dot(&vectors[i * size..][..size], vector) - f64::from(i == k);
            assert!(overlap.abs() <= tolerance, "{name} of size {size}");
        }
    }
}

#[test]
fn decomposes_easy_and_hard_spectra() {
    let cases: [(&str, Entry); 11] = [
        ("noise", noise),
        ("zeros", |_, _| 0.0),
        ("ones", |_, _| 1.0),
        ("identity", |i, j| f64::from(i == j)),
        ("near identity", |i, j| {
            f64::from(i == j) + 1e-14 * noise(i, j)
        }),
        ("blocks", |i, j| f64::from(i % 3 == j % 3)),
        ("wide Gaussian", |i, j| {
            (-1e-3 * i.abs_diff(j).pow(2) as f64).exp()
        }),
        ("narrow Gaussian", |i, j| {
            (-2.0 * i.abs_diff(j).pow(2) as f64).exp()
        }),
        ("graded", |i, j| noise(i, j) * 0.5_f64.powi((i + j) as i32)),
        ("Laplacian", |i, j| tridiagonal(i, j, 2.0, -1.0)),
        ("glued Wilkinson", glued_wilkinson),
    ];
    for (name, entry) in cases {
        for size in [1, 2, 3, 8, 9, 42, 105, 301] {
            check(name, &matrix(size, entry), size);
        }
    }
}

#[test]
fn the_scale_does_not_matter() {
    for scale in [1e-290, 1e290] {
        check("scaled", &matrix(20, |i, j| scale * noise(i, j)), 20);
    }
}

#[test]
fn eigenpairs_of_known_matrices() {
    let (values, vectors) = symmetric_eigen(&[2.0, 1.0, 1.0, 2.0], 2).unwrap();
    assert!((values[0] - 3.0).abs() < 1e-14 && (values[1] - 1.0).abs() < 1e-14);
    assert!((vectors[0] - vectors[1]).abs() < 1e-14 && (vectors[2] + vectors[3]).abs() < 1e-14);

    let diagonal = matrix(501, |i, j| if i == j { i as f64 } else { 0.0 });
    assert_eq!(symmetric_eigen(&diagonal, 501).unwrap().0[0], 500.0);
    assert_eq!(symmetric_eigen(&[], 0), Some((vec![], vec![])));
}

#[test]
fn refuses_what_is_not_finite() {
    for entry in [f64::NAN, f64::INFINITY] {
        assert_eq!(symmetric_eigen(&[1.0, entry, entry, 1.0], 2), None);
    }
}

#[test]
fn stops_whenever_it_is_told_to() {
    let matrix = matrix(20, noise);
    let checks = Cell::new(0);
    let stop_after = |limit: usize| {
        checks.set(0);
        symmetric_eigen_while(matrix.clone(), 20, &|| {
            checks.replace(checks.get() + 1) < limit
        })
    };
    assert!(stop_after(usize::MAX).is_some());
    for limit in 0..checks.get() {
        assert_eq!(stop_after(limit), None);
    }
}
