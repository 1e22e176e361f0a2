//! Every route to a matrix of vectors against the plain double loop.

use super::*;
use crate::data::{Matrix, Sparse};
use crate::random::Random;
use crate::{Context, Precision};

fn vectors(count: usize, dim: usize, density: f64, seed: u64) -> Matrix {
    let mut random = Random::new(seed, "test");
    // The first coordinate is in every vector, so that the inverted index has a dense list too.
    Matrix::from_fn(count, dim, |_, j| {
        if j == 0 || random.uniform() < density {
            random.normal()
        } else {
            0.0
        }
    })
}

fn assert_matches(
    gram: &dyn Gram,
    a: &Matrix,
    b: &Matrix,
    measure: Measure,
    tolerance: f64,
    run: &Run,
) {
    let got = materialise::<f64>(gram, std::ptr::eq(a, b), run).unwrap();
    for (at, got) in got.values.iter().enumerate() {
        let pairs = a.row(at / b.rows()).iter().zip(b.row(at % b.rows()));
        let want: f64 = pairs
            .map(|(x, y)| {
                if measure == Measure::Dot {
                    x * y
                } else {
                    (x - y) * (x - y)
                }
            })
            .sum();
        assert!(
            (got - want).abs() <= tolerance * (10.0 + want.abs()),
            "{measure:?} at {at}: {got} for {want}"
        );
    }
}

#[test]
fn every_route_matches_the_double_loop() {
    let run = Run::new(&Context::default(), Precision::Single, 0);
    for (dim, density) in [(5, 1.0), (60, 0.1), (900, 0.005)] {
        let (a, b) = (vectors(270, dim, density, 1), vectors(33, dim, density, 2));
        let (sparse_a, sparse_b) = (Sparse::from_dense(&a), Sparse::from_dense(&b));
        for measure in [
            Measure::Dot,
            Measure::Distance { rate: 0.1 },
            Measure::FineDistance { rate: 1.0 },
        ] {
            for (precision, tolerance) in [(Precision::Single, 1e-6), (Precision::Double, 1e-14)] {
                assert_matches(
                    &*of_dense(&a, None, measure, precision),
                    &a,
                    &a,
                    measure,
                    tolerance,
                    &run,
                );
                assert_matches(
                    &*of_dense(&a, Some(&b), measure, precision),
                    &a,
                    &b,
                    measure,
                    tolerance,
                    &run,
                );
                assert_matches(
                    &*of_sparse(&sparse_a, Some(&sparse_b), measure, precision),
                    &a,
                    &b,
                    measure,
                    tolerance,
                    &run,
                );
            }
        }
    }
}

#[test]
fn a_cache_that_evicts_still_gives_the_source() {
    let run = Run::new(&Context::default(), Precision::Single, 0);
    let a = vectors(300, 7, 1.0, 3);
    let cached = cached::wrap(
        of_dense(&a, None, Measure::Dot, Precision::Single),
        100 * 300 * 4,
        &run,
    );
    for start in [0, 100, 200, 30] {
        cached.prefetch(&(start..start + 50).collect::<Vec<_>>());
        assert_matches(&*cached, &a, &a, Measure::Dot, 1e-6, &run);
    }
}
