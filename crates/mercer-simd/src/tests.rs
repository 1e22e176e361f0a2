//! Holds every loop, at every register width, to plain f64 arithmetic.

use crate::dispatch::forced::at_every_width;
use crate::{Float, Metric, Panels, Real, Row, Shape, smo};

fn numbers<T: Real>(count: usize, seed: usize) -> Vec<T> {
    (0..count)
        .map(|i| T::of((((i + 1) * (i + seed + 3)) as f64 * 0.7391).sin() * 2.0))
        .collect()
}

fn check_tiles<T: Real>(epsilon: f64) {
    for (rows, columns, dim) in [
        (1, 1, 1),
        (6, 16, 2),
        (13, 131, 7),
        (5, 64, 33),
        (24, 300, 3),
    ] {
        let a = numbers::<T>(rows * dim, 1);
        let b = numbers::<T>(columns * dim, 2);
        let row = |values| Row {
            values,
            indices: None,
            start: T::of(0.25),
        };
        let panels = Panels::new(columns, dim, T::of(1.0), |j| row(&b[j * dim..][..dim]));
        let indices: Vec<u32> = (0..dim as u32).collect();
        for (metric, sparse) in [
            (Metric::Dot, false),
            (Metric::Dot, true),
            (Metric::Squares, false),
            (Metric::Absolute, false),
        ] {
            let left: Vec<_> = a
                .chunks(dim)
                .map(|x| Row {
                    indices: sparse.then_some(&indices[..]),
                    ..row(x)
                })
                .collect();
            let mut out = vec![T::default(); rows * columns];
            T::tile(metric, &left, &panels, &mut out);
            for (at, got) in out.iter().enumerate() {
                let term = |k: usize| {
                    let x = a[at / columns * dim + k].wide();
                    let y = b[at % columns * dim + k].wide();
                    [x * y, (x - y).powi(2), (x - y).abs()][metric as usize]
                };
                let want = 0.5 + (0..dim).map(term).sum::<f64>();
                // A term is rounded up to three times and an addition once, by half of epsilon.
                let bound = (dim + 3) as f64 * epsilon / 2.0
                    * (0.5 + (0..dim).map(|k| term(k).abs()).sum::<f64>());
                assert!(
                    (got.wide() - want).abs() <= bound,
                    "{metric:?} at {at}: {} for {want}",
                    got.wide()
                );
            }
        }
    }
}

#[test]
fn tiles_match_plain_sums() {
    at_every_width(|| {
        check_tiles::<f32>(f32::EPSILON.into());
        // Here the plain sum is rounded as much as the tile's.
        check_tiles::<f64>(2.0 * f64::EPSILON);
    });
}

#[test]
fn product_tiles_match_plain_products() {
    at_every_width(|| {
        let a = numbers::<f32>(13 * 3, 1);
        let b = numbers::<f32>(70 * 3, 2);
        let row = |values| Row {
            values,
            indices: None,
            start: 0.0,
        };
        let panels = Panels::new(70, 3, 1.0, |j| row(&b[3 * j..][..3]));
        let mut out = vec![0.0; 13 * 70];
        f32::tile(
            Metric::Product,
            &a.chunks(3).map(row).collect::<Vec<_>>(),
            &panels,
            &mut out,
        );
        for (at, &got) in out.iter().enumerate() {
            let factor = |k: usize| {
                1.0 + (f64::from(a[at / 70 * 3 + k]) - f64::from(b[at % 70 * 3 + k])).powi(2)
            };
            let want: f64 = (0..3).map(factor).product();
            assert!((f64::from(got) + 1.0 - want).abs() < 1e-6 * want, "at {at}");
        }
    });
}

#[test]
fn the_fused_loop_matches_the_double_sum() {
    at_every_width(|| {
        for (columns, dim, gamma) in [(1, 1, 0.7), (37, 6, 0.2), (256, 16, 0.03), (40, 3, 1e60)] {
            let a = numbers::<f32>(12 * dim, 1);
            let b = numbers::<f32>(columns * dim, 2);
            let weights = [0.5, 0.25].repeat(6);
            let row = |values| Row {
                values,
                indices: None,
                start: crate::dot(values, values),
            };
            let panels = Panels::new(columns, dim, -2.0, |j| row(&b[j * dim..][..dim]));
            let mut sums = [1.0; 256];
            f32::SUM_GAUSSIANS.unwrap()(
                gamma,
                &a.chunks(dim).map(row).collect::<Vec<_>>(),
                &weights,
                &panels,
                &mut sums,
            );
            for (y, &got) in b.chunks(dim).zip(&sums) {
                let distance = |x: &[f32]| {
                    x.iter()
                        .zip(y)
                        .map(|(x, y)| (x.wide() - y.wide()).powi(2))
                        .sum::<f64>()
                };
                let terms = a
                    .chunks(dim)
                    .zip(&weights)
                    .map(|(x, weight)| weight.wide() * (-gamma * distance(x)).exp());
                assert!(
                    (got.wide() - 1.0 - terms.sum::<f64>()).abs() < 3e-6,
                    "{columns} x {dim}"
                );
            }
        }
    });
}

fn check_shapes<T: Real>(tolerance: f64) {
    type Plain = fn(f64) -> f64;
    let cases: [(Shape, Plain); 7] = [
        (Shape::Identity, |x| x),
        (Shape::Gaussian(0.7), |x| (-0.7 * x.max(0.0)).exp()),
        (Shape::Laplace(1.3), |x| (-1.3 * x.max(0.0).sqrt()).exp()),
        (Shape::Student(2.0, 1.5), |x| {
            (1.0 + 2.0 * x.max(0.0)).powf(-1.5)
        }),
        (Shape::Polynomial(0.5, 1.0, 3), |x| (0.5 * x + 1.0).powi(3)),
        (Shape::Polynomial(0.5, 0.0, 5), |x| (0.5 * x).powi(5)),
        (Shape::Sigmoid(0.5, 0.0), |x| (0.5 * x).tanh()),
    ];
    let inputs: Vec<T> = (-100..901).map(|i| T::of(f64::from(i) / 100.0)).collect();
    for (shape, plain) in cases {
        let mut mapped = inputs.clone();
        let mut sums = vec![T::default(); inputs.len()];
        T::map(shape, &mut mapped);
        T::map_and_sum(
            shape,
            &inputs.repeat(2),
            &[T::of(1.5), T::of(0.5)],
            &mut sums,
        );
        for ((x, got), sum) in inputs.iter().zip(mapped).zip(sums) {
            let want = plain(x.wide());
            assert!(
                (got.wide() - want).abs() <= tolerance * want.abs(),
                "{shape:?} at {}",
                x.wide()
            );
            assert!((sum.wide() - 2.0 * want).abs() <= 2.0 * tolerance * want.abs());
        }
    }
    let mut ends = [0.0, 1e30, f64::INFINITY].map(T::of);
    T::map(Shape::Gaussian(1e60), &mut ends);
    assert_eq!(ends.map(T::wide), [1.0, 0.0, 0.0]);
}

#[test]
fn shapes_match_the_standard_library() {
    at_every_width(|| {
        check_shapes::<f32>(1e-6);
        check_shapes::<f64>(4e-15);
    });
}

#[test]
fn sums_match_plain_loops() {
    at_every_width(|| {
        let values = numbers::<f32>(7 * 77, 5);
        let rows: Vec<(f64, &[f32])> = values
            .chunks(77)
            .enumerate()
            .map(|(i, row)| (i as f64 - 2.0, row))
            .collect();
        let mut wide = vec![0.0; 77];
        let mut narrow = vec![0.0; 77];
        f32::combine(&rows, &mut wide);
        for &(weight, row) in &rows {
            crate::axpy(weight as f32, row, &mut narrow);
        }
        for j in 0..77 {
            let want: f64 = rows
                .iter()
                .map(|(weight, row)| weight * f64::from(row[j]))
                .sum();
            assert!((wide[j] - want).abs() < 1e-13 && (f64::from(narrow[j]) - want).abs() < 1e-5);
        }
        let want: f32 = rows[0].1.iter().zip(rows[1].1).map(|(a, b)| a * b).sum();
        assert!((crate::dot(rows[0].1, rows[1].1) - want).abs() < 1e-4);
    });
}

#[test]
fn smo_passes_pick_what_plain_scans_pick() {
    at_every_width(|| {
        let mut gradient = numbers::<f32>(96, 1);
        let a = numbers::<f32>(96, 2);
        let b = numbers::<f32>(96, 3);
        let rise: Vec<f32> = (0..96)
            .map(|k| if k % 3 == 0 { f32::NEG_INFINITY } else { 0.0 })
            .collect();
        let fall: Vec<f32> = (0..96)
            .map(|k| if k % 4 == 0 { f32::INFINITY } else { 0.0 })
            .collect();
        let want: Vec<f32> = (0..96).map(|k| gradient[k] + 0.5 * (b[k] - a[k])).collect();
        let found = smo::update(&mut gradient, 0.5, &a, &b, &rise, &fall);
        assert_eq!(gradient, want);
        let best = |score: &dyn Fn(usize) -> f32| {
            (0..96)
                .max_by(|&x, &y| score(x).total_cmp(&score(y)))
                .unwrap()
        };
        let i = best(&|k| want[k] + rise[k]);
        assert_eq!(
            found,
            smo::Extremes {
                index: i,
                highest: want[i],
                lowest: want[best(&|k| -want[k] - fall[k])]
            }
        );
        let gain = |k: usize| (want[i] - want[k] - fall[k]).max(0.0).powi(2) / (6.0 - 2.0 * a[k]);
        assert_eq!(
            smo::partner(i, &gradient, &fall, &a, &[3.0; 96], 1e-12),
            best(&gain)
        );
    });
}
