//! Holds both sums to the standard library's cosine and sine.

use super::Waves;
use crate::dispatch::forced::at_every_width;

#[derive(Clone, Copy)]
struct Sizes {
    points: usize,
    frequencies: usize,
    dimension: usize,
}

fn numbers(len: usize, seed: usize, amplitude: f64) -> Vec<f64> {
    (0..len)
        .map(|i| (((i + 1) * (i + seed)) as f64 * 0.7391).sin() * amplitude)
        .collect()
}

fn check(sizes: Sizes, spread: f64, double: bool, tolerance: f64) {
    let Sizes {
        points,
        frequencies,
        dimension,
    } = sizes;
    let x = numbers(points * dimension, 3, spread);
    let omega = numbers(frequencies * dimension, 4, 3.0);
    let origin = numbers(dimension, 5, 1.0);
    let phase = |i: usize, j: usize| -> f64 {
        (0..dimension)
            .map(|k| (x[i * dimension + k] - origin[k]) * omega[j * dimension + k])
            .sum()
    };
    let waves = Waves::new(&omega, &origin, double);

    let weights = numbers(points, 6, 1.0 / points as f64);
    let mut cosines = vec![0.0; frequencies];
    let mut sines = vec![0.0; frequencies];
    waves.add(&x, &weights, &mut cosines, &mut sines);
    for j in 0..frequencies {
        let mean = |wave: fn(f64) -> f64| -> f64 {
            (0..points).map(|i| weights[i] * wave(phase(i, j))).sum()
        };
        assert!((cosines[j] - mean(f64::cos)).abs() < tolerance);
        assert!((sines[j] - mean(f64::sin)).abs() < tolerance);
    }

    let a = numbers(frequencies, 7, 1.0 / frequencies as f64);
    let b = numbers(frequencies, 8, 1.0 / frequencies as f64);
    let mut totals = vec![0.0; points];
    waves.evaluate(&x, &a, &b, &mut totals);
    for (i, total) in totals.iter().enumerate() {
        let want: f64 = (0..frequencies)
            .map(|j| a[j] * phase(i, j).cos() + b[j] * phase(i, j).sin())
            .sum();
        assert!((total - want).abs() < tolerance);
    }
}

#[test]
fn waves_match_the_library_at_every_width() {
    at_every_width(|| {
        for (points, frequencies, dimension) in [(1, 1, 1), (25, 129, 3), (400, 70, 16)] {
            let sizes = Sizes {
                points,
                frequencies,
                dimension,
            };
            check(sizes, 2.0, false, 1e-5);
            check(sizes, 2.0, true, 1e-13);
            // Points this far out fall back to f64.
            check(sizes, 1e6, false, 1e-7);
        }
    });
}
