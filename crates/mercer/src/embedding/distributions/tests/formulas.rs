//! Exact embeddings against plain sums and numerical integration.

use super::*;
use crate::{ErrorKind, Verdict};

type Kernel = fn(&[f64], &[f64]) -> f64;

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

fn gaps<'a>(x: &'a [f64], y: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    x.iter().zip(y).map(|(x, y)| (x - y).abs())
}

fn square(x: &[f64], y: &[f64]) -> f64 {
    gaps(x, y).map(|gap| gap * gap).sum()
}

/// Embeddings of points in the plane that have integrals over bins.
const INTEGRABLE: [(&str, Kernel); 8] = [
    ("mean:gamma=0.8", |x, y| (-0.8 * square(x, y)).exp()),
    ("mean:base=laplace:gamma=0.8", |x, y| {
        (-0.8 * square(x, y).sqrt()).exp()
    }),
    ("mean:base=student:gamma=0.8:alpha=1.5", |x, y| {
        (1.0 + 0.8 * square(x, y)).powf(-1.5)
    }),
    ("mean:base=linear", dot),
    ("fourier:scale=0.8", |x, y| (-0.32 * square(x, y)).exp()),
    ("fourier:measure=cauchy:scale=0.8", |x, y| {
        (-0.8 * gaps(x, y).sum::<f64>()).exp()
    }),
    ("fourier:measure=laplace:scale=0.8", |x, y| {
        gaps(x, y)
            .map(|gap| 1.0 / (1.0 + 0.64 * gap * gap))
            .product()
    }),
    ("fourier:frequencies=[1,0,0.5,-2]:weights=[1,3]", |x, y| {
        (x[0] - y[0]).cos() + 3.0 * (0.5 * (x[0] - y[0]) - 2.0 * (x[1] - y[1])).cos()
    }),
];

const OF_DOTS: [(&str, Kernel); 5] = [
    ("mean:base=polynomial:gamma=0.5:degree=4", |x, y| {
        (0.5 * dot(x, y) + 1.0).powi(4)
    }),
    ("mean:base=sigmoid:gamma=0.5:offset=0.2", |x, y| {
        (0.5 * dot(x, y) + 0.2).tanh()
    }),
    ("mean:base=exponential:gamma=0.5", |x, y| {
        (0.5 * dot(x, y)).exp()
    }),
    ("mean:base=binomial:gamma=0.1:alpha=2", |x, y| {
        (1.0 - 0.1 * dot(x, y)).powi(-2)
    }),
    ("mean:base=taylor:coefficients=[1,2,3]", |x, y| {
        1.0 + 2.0 * dot(x, y) + 3.0 * dot(x, y).powi(2)
    }),
];

fn plain(rows: &Bags, columns: &Bags, kernel: Kernel) -> Matrix {
    let (a, b) = (rows.masses(), columns.masses());
    Matrix::from_fn(rows.len(), columns.len(), |i, j| {
        let pairs = rows
            .range(i)
            .flat_map(|p| columns.range(j).map(move |q| (p, q)));
        pairs
            .map(|(p, q)| a[p] * b[q] * kernel(rows.points().row(p), columns.points().row(q)))
            .sum()
    })
}

/// Replaces each atom in the plane by a grid of points. `rule(atom, axis)` gives their (offset,
/// weight).
fn spread(bags: &Bags, rule: impl Fn(usize, usize) -> Vec<(f64, f64)>) -> Bags {
    let (masses, mut points, mut weights, mut offsets) =
        (bags.masses(), Vec::new(), Vec::new(), vec![0]);
    for i in 0..bags.len() {
        for p in bags.range(i) {
            for (x, y) in rule(p, 0)
                .into_iter()
                .flat_map(|x| rule(p, 1).into_iter().map(move |y| (x, y)))
            {
                points.push([bags.points().row(p)[0] + x.0, bags.points().row(p)[1] + y.0]);
                weights.push(masses[p] * x.1 * y.1);
            }
        }
        offsets.push(points.len());
    }
    Bags::new(Matrix::from_rows(&points).unwrap(), offsets)
        .unwrap()
        .with_weights(weights)
        .unwrap()
}

/// The midpoint rule. Two sides take different counts, so that their nodes miss a kernel's cusp.
fn filled(histograms: &Histograms, count: u32) -> Bags {
    let node = |k: u32| (f64::from(k) + 0.5) / f64::from(count) - 0.5;
    spread(histograms.centres(), |p, axis| {
        (0..count)
            .map(|k| (node(k) * histograms.widths().row(p)[axis], 1.0))
            .collect()
    })
}

#[test]
fn every_base_matches_the_double_sum() {
    let (rows, columns) = (
        small_bags(&[1, 30, 7, 13], 2, 1),
        small_bags(&[20, 1], 2, 2),
    );
    let (a, b) = (Inputs::Bags(rows.clone()), Inputs::Bags(columns.clone()));
    for (spec, kernel) in INTEGRABLE.into_iter().chain(OF_DOTS) {
        assert_close(
            &gram(spec, &a, None),
            &plain(&rows, &rows, kernel),
            2e-6,
            spec,
        );
        assert_close(
            &gram(spec, &a, Some(&b)),
            &plain(&rows, &columns, kernel),
            2e-6,
            spec,
        );
    }
}

#[test]
fn histograms_match_numerical_integration_and_meet_samples() {
    let (histograms, bags) = (
        small_histograms(&[2, 1, 2], 2, 3),
        small_bags(&[3, 5], 2, 4),
    );
    let (a, b) = (
        Inputs::Histograms(histograms.clone()),
        Inputs::Bags(bags.clone()),
    );
    for (spec, kernel) in INTEGRABLE {
        assert_close(
            &gram(spec, &a, None),
            &plain(&filled(&histograms, 15), &filled(&histograms, 16), kernel),
            2e-3,
            spec,
        );
        let across = gram(spec, &a, Some(&b));
        assert_close(
            &across,
            &plain(&filled(&histograms, 80), &bags, kernel),
            1e-4,
            spec,
        );
        assert_close(&gram(spec, &b, Some(&a)).transposed(), &across, 1e-6, spec);
    }
}

#[test]
fn bins_of_no_width_are_points() {
    let bags = small_bags(&[4, 9, 1], 2, 5);
    let thin = Inputs::Histograms(Histograms::new(bags.clone(), Matrix::zeros(14, 2)).unwrap());
    for (spec, kernel) in INTEGRABLE.into_iter().chain(OF_DOTS) {
        assert_close(
            &gram(spec, &thin, None),
            &plain(&bags, &bags, kernel),
            1e-6,
            spec,
        );
    }
}

#[test]
fn smoothing_matches_numerical_integration() {
    let bags = small_bags(&[2, 3], 2, 6);
    // The difference of two normals of deviation 0.3 is one normal, so one side takes it all.
    let node = |k: i32| {
        (
            f64::from(k) * 0.05 * 0.3 * 2_f64.sqrt(),
            (-(f64::from(k) * 0.05).powi(2) / 2.0).exp(),
        )
    };
    let blurred = spread(&bags, |_, _| (-100..=100).map(node).collect());
    for (spec, kernel) in INTEGRABLE {
        let got = gram(
            &format!("{spec}:smooth=0.3"),
            &Inputs::Bags(bags.clone()),
            None,
        );
        assert_close(&got, &plain(&blurred, &bags, kernel), 3e-4, spec);
    }
}

#[test]
fn warping_is_the_mean_of_shifted_histograms() {
    let (bags, width, shifts) = (small_bags(&[3, 2, 4], 2, 7), 0.9, 3);
    let centre = |x: f64, shift: u32| {
        let origin = f64::from(shift) * width / f64::from(shifts);
        origin + (((x - origin) / width).floor() + 0.5) * width
    };
    let x = |p: usize, axis: usize| bags.points().row(p)[axis];
    let centres = spread(&bags, |p, axis| {
        (0..shifts)
            .map(|shift| (centre(x(p, axis), shift) - x(p, axis), 1.0))
            .collect()
    });
    let explicit =
        Inputs::Histograms(Histograms::new(centres, Matrix::from_fn(81, 2, |_, _| width)).unwrap());
    let (samples, other) = (
        Inputs::Bags(bags.clone()),
        Inputs::Histograms(small_histograms(&[2], 2, 8)),
    );
    for (spec, _) in INTEGRABLE {
        let warped = format!("{spec}:bin={width}:shifts={shifts}");
        assert_close(
            &gram(&warped, &samples, None),
            &gram(spec, &explicit, None),
            1e-6,
            spec,
        );
        assert_close(
            &gram(&warped, &samples, Some(&other)),
            &gram(spec, &explicit, Some(&other)),
            1e-6,
            spec,
        );
    }
}

/// Histograms along a line, each a list of (low, high, count).
fn binned(examples: &[&[(f64, f64, f64)]]) -> Inputs {
    let (bins, mut offsets) = (examples.concat(), vec![0]);
    examples
        .iter()
        .enumerate()
        .for_each(|(i, own)| offsets.push(offsets[i] + own.len()));
    let column =
        |value: fn((f64, f64, f64)) -> f64| Matrix::from_fn(bins.len(), 1, |p, _| value(bins[p]));
    let centres = Bags::new(column(|bin| bin.0.midpoint(bin.1)), offsets).unwrap();
    let centres = centres
        .with_weights(column(|bin| bin.2).into_values())
        .unwrap();
    Inputs::Histograms(Histograms::new(centres, column(|bin| bin.1 - bin.0)).unwrap())
}

#[test]
fn shared_bins_are_matched_by_their_edges() {
    let rows = binned(&[
        &[(0.0, 0.3, 1.0), (0.3, 1.0, 3.0)],
        &[(1.0, 2.0, 1.0), (0.1 + 0.2, 1.0, 1.0)],
        &[(0.0, 0.3, 1.0), (0.0, 0.3, 4.0), (1.0, 2.0, 0.0)],
    ]);
    let masses = [[0.25, 0.75, 0.0], [0.0, 0.5, 0.5], [1.0, 0.0, 0.0]];
    let want = |term: fn(f64, f64) -> f64| {
        Matrix::from_fn(3, 3, |i, j| {
            (0..3).map(|k| term(masses[i][k], masses[j][k])).sum()
        })
    };
    assert_close(
        &gram("hellinger", &rows, None),
        &want(|p, q| (p * q).sqrt()),
        1e-6,
        "hellinger",
    );
    assert_close(
        &gram("chi-squared", &rows, Some(&rows)),
        &want(|p, q| 2.0 * p * q / (p + q).max(1e-9)),
        1e-12,
        "chi",
    );
    for spec in ["hellinger", "chi-squared"] {
        check_pieces(spec, &rows, &rows, false);
        let error = try_gram(
            spec,
            &rows,
            Some(&binned(&[&[(0.5, 1.5, 1.0)]])),
            &Context::default(),
        )
        .unwrap_err();
        assert!(error.to_string().contains("the same bins"), "{error}");
    }
}

#[test]
fn pieces_are_the_atoms() {
    let (bags, new) = (
        Inputs::Bags(small_bags(&[5, 1, 9], 2, 9)),
        Inputs::Bags(small_bags(&[4, 14], 2, 10)),
    );
    let histograms = Inputs::Histograms(small_histograms(&[3, 2], 2, 11));
    for (spec, _) in INTEGRABLE {
        check_pieces(spec, &bags, &new, true);
        check_pieces(spec, &bags, &histograms, true);
    }
    for spec in [
        "mean:smooth=0.4",
        "mean:shifts=3",
        "mean:base=polynomial",
        "mean:base=exponential",
    ] {
        check_pieces(spec, &bags, &new, true);
    }
}

#[test]
fn injectivity_is_claimed_only_where_proved() {
    let (bags, run) = (
        Inputs::Bags(small_bags(&[3, 3], 2, 12)),
        &Run::new(&Context::default(), Precision::Single, 0),
    );
    let verdict = |spec: &str| {
        let catalogue = Catalogue::default();
        let spec = catalogue
            .grids(Some(&spec.parse().unwrap()), &bags, false, run)
            .unwrap()[0]
            .usual();
        catalogue.build(&spec, &bags, run).unwrap().terms[0]
            .embedding
            .injective(false)
            .verdict
    };
    for spec in [
        "mean",
        "mean:base=student:smooth=1",
        "mean:base=binomial",
        "fourier:measure=cauchy",
    ] {
        assert_eq!(verdict(spec), Verdict::Yes, "{spec}");
    }
    for spec in [
        "mean:base=linear",
        "mean:base=polynomial",
        "mean:base=sigmoid",
        "mean:bin=1",
        "fourier:frequencies=[1,2]",
    ] {
        assert_eq!(verdict(spec), Verdict::No, "{spec}");
    }
    assert_eq!(
        verdict("mean:base=taylor:coefficients=[1,0,1]:radius=99:tail=unknown"),
        Verdict::Unproved
    );
}

#[test]
fn what_has_no_formula_is_refused() {
    let (bags, histograms) = (
        Inputs::Bags(small_bags(&[9, 9], 2, 13)),
        Inputs::Histograms(small_histograms(&[2], 2, 14)),
    );
    let cases = [
        (
            "mean:base=linear:gamma=1",
            &bags,
            ErrorKind::Usage,
            "no parameter `gamma`",
        ),
        (
            "mean:alpha=1",
            &bags,
            ErrorKind::Usage,
            "no parameter `alpha`",
        ),
        (
            "mean:base=binomial:gamma=50",
            &bags,
            ErrorKind::Data,
            "radius of convergence",
        ),
        (
            "mean:base=exponential:gamma=500",
            &bags,
            ErrorKind::Data,
            "overflows",
        ),
        (
            "mean:base=polynomial",
            &histograms,
            ErrorKind::Usage,
            "no exact integral",
        ),
        (
            "mean:bin=1",
            &histograms,
            ErrorKind::Usage,
            "histograms already",
        ),
        (
            "fourier:frequencies=[1,2,3]",
            &bags,
            ErrorKind::Usage,
            "needs 2 for each",
        ),
        (
            "fourier:frequencies=[1,2]:weights=[-1]",
            &bags,
            ErrorKind::Usage,
            "negative",
        ),
        (
            "fourier:frequencies=[1,2]:scale=1",
            &bags,
            ErrorKind::Usage,
            "leave out",
        ),
    ];
    for (spec, inputs, kind, words) in cases {
        let error = try_gram(spec, inputs, None, &Context::default()).unwrap_err();
        assert!(
            error.kind() == kind && error.to_string().contains(words),
            "{spec}: {error}"
        );
    }
}
