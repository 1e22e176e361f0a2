//! Ridge regression, Gaussian processes, quantiles and a user's loss.

use super::*;
use crate::learner::{Sample, leave_out};
use crate::{Loss, Rank, Run, Spec};

/// K + alpha·W⁻¹.
fn system(x: &Matrix, alpha: f64, weights: &[f64]) -> Matrix {
    let k = gaussian(x, x);
    Matrix::from_fn(x.rows(), x.rows(), |i, j| {
        k.row(i)[j] + f64::from(i == j) * alpha / weights[i]
    })
}

fn mean(values: &[f64], weights: &[f64]) -> f64 {
    dot(values, weights) / weights.iter().sum::<f64>()
}

/// From the bordered system [K + alpha·W⁻¹, 1; 1ᵀ, 0]·[c; b] = [y; 0].
fn plain_ridge(x: &Matrix, y: &[f64], weights: &[f64], alpha: f64, new: &Matrix) -> Vec<f64> {
    let n = x.rows();
    let inner = system(x, alpha, weights);
    let entry = |i: usize, j: usize| match (i < n, j < n) {
        (true, true) => inner.row(i)[j],
        (false, false) => 0.0,
        _ => 1.0,
    };
    let solved = eliminate(&Matrix::from_fn(n + 1, n + 1, entry), &[y, &[0.0]].concat()).0;
    let predict = |row: &[f64]| solved[n] + dot(row, &solved);
    gaussian(new, x).iter().map(predict).collect()
}

#[test]
fn ridge_solves_each_target() {
    let x = normals(30, 2, 1);
    let new = normals(7, 2, 2);
    let w = weights(30);
    let y = responses(&x, 2);
    let model = fit(
        &valued(&x, &y).with_weights(w.clone()).unwrap(),
        &fixed("ridge:alpha=0.2"),
    );
    for k in 0..2 {
        assert_close(
            &column(predict(&model, &new).scores(), k),
            &plain_ridge(&x, &column(&y, k), &w, 0.2, &new),
            1e-9,
        );
    }
}

#[test]
fn leaving_out_equals_fitting_again() {
    let x = normals(18, 2, 1);
    let w = weights(18);
    let rows = (0..18).collect::<Vec<_>>();
    let y = responses(&x, 2);
    let gram = crate::gram::Stored::shared(gaussian(&x, &x));
    let targets = Targets::Values(y.clone());
    let run = Run::new(&context(), Precision::Double, 0);
    let groups: Vec<String> = rows.iter().map(|row| (row * row % 7).to_string()).collect();
    // Two penalties take a Cholesky factor each, and seven share one eigendecomposition.
    for (groups, count) in [
        (None, 2),
        (None, 7),
        (Some(&groups[..]), 2),
        (Some(&groups[..]), 7),
    ] {
        let sample = Sample {
            rows: &rows,
            targets: Some(&targets),
            weights: &w,
            groups,
            trial: true,
            rank: None,
            loss: None,
        };
        let alphas: Vec<f64> = (0..count).map(|k| 0.01 * 3_f64.powi(k)).collect();
        let specs: Vec<Spec> = alphas
            .iter()
            .map(|alpha| Spec::new("ridge").with("alpha", alpha))
            .collect();
        for (&alpha, got) in alphas
            .iter()
            .zip(leave_out::predictions(&specs, &*gram, &sample, &run))
        {
            let again = |&row: &usize| {
                let apart = |other: &usize| {
                    groups.map_or(*other != row, |groups| groups[*other] != groups[row])
                };
                let rest: Vec<usize> = rows.iter().copied().filter(apart).collect();
                let y = column(&y.select(&rest), 1);
                let w = crate::data::pick(&w, &rest);
                plain_ridge(&x.select(&rest), &y, &w, alpha, &x.select(&[row]))[0]
            };
            assert_close(
                &column(&got.unwrap(), 1),
                &rows.iter().map(again).collect::<Vec<_>>(),
                1e-8,
            );
        }
    }
}

#[test]
fn the_ridge_classifier_is_ridge_on_each_class() {
    let x = normals(30, 2, 1);
    let new = normals(7, 2, 2);
    let w = weights(30);
    let codes: Vec<usize> = (0..30)
        .map(|i| i * i % 3 + usize::from(i % 7 == 0))
        .collect();
    let labels = Targets::Text(codes.iter().map(|code| format!("class {code}")).collect());
    let data = vectors(&x).with_targets(labels).unwrap();
    let data = data.with_weights(w.clone()).unwrap();
    let model = fit(&data, &fixed("ridge-classifier:alpha=0.2"));
    for class in 0..3 {
        let y: Vec<f64> = codes.iter().map(|&code| f64::from(code == class)).collect();
        assert_close(
            &column(predict(&model, &new).scores(), class),
            &plain_ridge(&x, &y, &w, 0.2, &new),
            1e-9,
        );
    }
}

#[test]
fn ridge_is_tuned_by_its_leave_one_out_error() {
    let x = normals(16, 1, 3);
    let y = responses(&x, 1);
    let model = fit(&valued(&x, &y), &fixed("ridge:alpha=0.05,50"));
    let error = |row: usize| {
        let rest: Vec<usize> = (0..16).filter(|&other| other != row).collect();
        plain_ridge(
            &x.select(&rest),
            y.select(&rest).values(),
            &[1.0; 15],
            0.05,
            &x.select(&[row]),
        )[0] - y.row(row)[0]
    };
    let centre = mean(y.values(), &[1.0; 16]);
    let total: f64 = y.values().iter().map(|y| (y - centre).powi(2)).sum();
    let wanted = 1.0 - (0..16).map(|row| error(row).powi(2)).sum::<f64>() / total;
    assert_close(&[model.search_score().unwrap()], &[wanted], 1e-9);
}

#[test]
fn a_gaussian_process_matches_its_formulas() {
    let x = normals(25, 2, 1);
    let new = normals(6, 2, 2);
    let w = weights(25);
    let y = responses(&x, 1);
    let data = valued(&x, &y).with_weights(w.clone()).unwrap();
    let model = fit(&data, &fixed("gp:noise=0.3:amplitude=2:normalize=false"));
    let matrix = system(&x, 0.15, &w);
    let across = gaussian(&new, &x);
    let prediction = predict(&model, &new);
    let (solved, log_determinant) = eliminate(&matrix, y.values());
    assert_close(
        prediction.scores().values(),
        &across.iter().map(|k| dot(k, &solved)).collect::<Vec<_>>(),
        1e-9,
    );
    let variances: Vec<f64> = across
        .iter()
        .map(|k| 2.0 * (1.0 - dot(k, &eliminate(&matrix, k).0)))
        .collect();
    let deviations: Vec<f64> = variances.iter().map(|variance| variance.sqrt()).collect();
    assert_close(prediction.deviations().unwrap().values(), &deviations, 1e-9);
    let upper = prediction.intervals(0.95).unwrap().1.values()[0];
    assert_close(
        &[upper - prediction.scores().values()[0]],
        &[1.959_963_985 * (variances[0] + 0.3).sqrt()],
        1e-8,
    );
    let cost = 0.5
        * (dot(y.values(), &solved) / 2.0
            + log_determinant
            + 25.0 * (2.0 * std::f64::consts::TAU).ln());
    assert_close(
        &[model.expansion().functions()[0].objective.unwrap()],
        &[cost],
        1e-9,
    );

    let normalised = predict(&fit(&data, &fixed("gp:noise=0.3")), &new);
    // Its prior mean is the targets' own, which is not a free bias.
    let centre = mean(y.values(), &w);
    let centred: Vec<f64> = y.values().iter().map(|y| y - centre).collect();
    let (solved, _) = eliminate(&system(&x, 0.3, &w), &centred);
    let across = gaussian(&new, &x);
    let wanted: Vec<f64> = across
        .iter()
        .map(|row| centre + dot(row, &solved))
        .collect();
    assert_close(normalised.scores().values(), &wanted, 1e-9);
}

#[test]
fn a_gaussian_process_finds_a_peak_of_the_marginal_likelihood() {
    let x = normals(50, 1, 4);
    let data = valued(&x, &responses(&x, 1));
    let options = Options {
        kernel: None,
        ..fixed("gp")
    };
    let model = fit(&data, &options);
    let cost = |model: &Model| model.expansion().functions()[0].objective.unwrap();
    assert_close(
        &[model.search_score().unwrap()],
        &[-cost(&model) / 50.0],
        1e-4,
    );
    let moved = |spec: &Spec, key: &str, by: f64| {
        Some(spec.clone().with(key, spec.value::<f64>(key).unwrap() * by))
    };
    let kernel = model.kernel();
    let learner = model.learner();
    for by in [0.5, 2.0] {
        for (kernel, learner) in [
            (moved(kernel, "gamma", by), Some(learner.clone())),
            (Some(kernel.clone()), moved(learner, "noise", by.sqrt())),
            (Some(kernel.clone()), moved(learner, "amplitude", by.sqrt())),
        ] {
            assert!(
                cost(&fit(
                    &data,
                    &Options {
                        kernel,
                        learner,
                        ..options.clone()
                    }
                )) > cost(&model)
            );
        }
    }
}

#[test]
fn a_gaussian_process_survives_constant_targets_and_no_noise() {
    let x = normals(10, 1, 1).select(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1]);
    let data = valued(&x, &Matrix::from_fn(12, 1, |_, _| 0.7));
    for options in [
        Options {
            kernel: None,
            ..fixed("gp")
        },
        fixed("gp:noise=0"),
        fixed("gp:noise=1e-13"),
    ] {
        let prediction = predict(
            &fit(&data, &options),
            &Matrix::from_fn(3, 1, |i, _| x.row(0)[0] + 9.0 * i as f64),
        );
        assert_close(prediction.scores().values(), &[0.7; 3], 1e-9);
        assert!(
            prediction
                .deviations()
                .unwrap()
                .values()
                .iter()
                .all(|deviation| deviation.is_finite() && *deviation >= 0.0)
        );
    }
    assert!(warnings(&data, &fixed("gp:noise=0"))[0].contains("jitter"));
}

/// Coverage is promised on average over training sets. For one set of this size it varies by about
/// 0.04.
#[test]
fn intervals_cover_their_level_on_average() {
    let levels = [0.9, 0.7];
    for learner in ["ridge:alpha=0.1", "gp", "quantile:c=3"] {
        let mut covered = [0.0; 2];
        for set in 0..16 {
            let x = normals(80 + set, 1, set as u64);
            let new = normals(200 + set, 1, 50 + set as u64);
            let model = fit(
                &valued(&x, &responses(&x, 1)),
                &Options {
                    calibrate: true,
                    ..fixed(learner)
                },
            );
            let prediction = predict(&model, &new);
            let truth = responses(&new, 1);
            for (covered, level) in covered.iter_mut().zip(levels) {
                let (lower, upper) = prediction.intervals(level).unwrap();
                let inside =
                    |&i: &usize| (lower.row(i)[0]..=upper.row(i)[0]).contains(&truth.row(i)[0]);
                *covered +=
                    (0..new.rows()).filter(inside).count() as f64 / new.rows() as f64 / 16.0;
            }
        }
        assert!(
            covered
                .iter()
                .zip(levels)
                .all(|(share, level)| (share - level).abs() < 0.035),
            "{learner}: {covered:?}"
        );
    }
}

#[test]
fn quantiles_close_the_duality_gap_and_never_cross() {
    let x = normals(40, 1, 1);
    let w = weights(40);
    let levels = [0.2, 0.25, 0.9];
    let c = 4.0;
    let y = responses(&x, 1);
    let k = gaussian(&x, &x);
    let data = valued(&x, &y).with_weights(w.clone()).unwrap();
    let options = fixed("quantile:levels=[0.9,0.2,0.25]:c=4:tol=1e-5");
    let exact = fit(&data, &options);
    let twin = fit(
        &data,
        &Options {
            rank: Rank::Fixed(39),
            ..options
        },
    );
    let risk = |model: &Model, place: usize| {
        let values = column(predict(model, &x).decisions(), place);
        let level = levels[place];
        let pinball = |(f, y): (&f64, &f64)| f64::max(level * (y - f), (1.0 - level) * (f - y));
        let losses: Vec<f64> = values.iter().zip(y.values()).map(pinball).collect();
        0.5 * model.norms(&context()).unwrap()[place].powi(2) + c * dot(&losses, &w)
    };
    for (place, level) in levels.into_iter().enumerate() {
        // Any coefficients that sum to 0 within their bounds give a lower bound on the risk.
        let beta = coefficients(&exact, place);
        assert!(
            beta.iter()
                .zip(&w)
                .all(|(beta, w)| (level - 1.0 - 1e-9..=level + 1e-9).contains(&(beta / c / w)))
        );
        assert_close(&[beta.iter().sum()], &[0.0], 1e-9);
        let bound = dot(&beta, y.values())
            - 0.5
                * beta
                    .iter()
                    .zip(k.iter())
                    .map(|(b, k)| b * dot(k, &beta))
                    .sum::<f64>();
        assert_close(
            &[risk(&exact, place) / bound, risk(&twin, place) / bound],
            &[1.0; 2],
            1e-4,
        );
    }
    let prediction = predict(
        &exact,
        &Matrix::from_fn(200, 1, |i, _| i as f64 / 20.0 - 5.0),
    );
    assert!(
        prediction
            .quantiles()
            .unwrap()
            .1
            .iter()
            .all(<[f64]>::is_sorted)
    );
    assert!(refusal(&data, &fixed("quantile:levels=[0.5,1]")).contains("between 0 and 1"));
}

struct Squared;

impl Loss for Squared {
    fn evaluate(
        &self,
        y: f64,
        values: &[f64],
        _: f64,
        gradient: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        gradient[0] = values[0] - y;
        curvatures[0] = 1.0;
        0.5 * (values[0] - y).powi(2)
    }
}

#[test]
fn a_loss_of_ones_own_is_minimised_or_refused() {
    let x = normals(30, 2, 1);
    let y = responses(&x, 1);
    let data = valued(&x, &y);
    let with_loss = |learner| Options {
        loss: Some(Arc::new(Squared)),
        ..fixed(learner)
    };
    let matrix = system(&x, 0.2, &[1.0; 30]);
    let model = fit(&data, &with_loss("risk:c=5"));
    let by_y = eliminate(&matrix, y.values()).0;
    let by_one = eliminate(&matrix, &[1.0; 30]).0;
    let bias = by_y.iter().sum::<f64>() / by_one.iter().sum::<f64>();
    let wanted: Vec<f64> = gaussian(&x, &x)
        .iter()
        .map(|k| dot(k, &by_y) - bias * dot(k, &by_one) + bias)
        .collect();
    assert_close(predict(&model, &x).scores().values(), &wanted, 1e-6);
    assert!(refusal(&data, &with_loss("ridge")).contains("a loss of its own"));
    assert!(refusal(&data, &fixed("risk")).contains("needs a loss"));
}

#[test]
fn the_low_rank_route_nears_the_exact_one() {
    let x = normals(90, 1, 1);
    let new = Matrix::from_fn(9, 1, |i, _| i as f64 / 4.0 - 1.0);
    let data = valued(&x, &responses(&x, 2))
        .with_weights(weights(90))
        .unwrap();
    for learner in ["ridge:alpha=0.1", "gp:noise=0.1:amplitude=3"] {
        let models = [Rank::Exact, Rank::Fixed(45)].map(|rank| {
            fit(
                &data,
                &Options {
                    rank,
                    ..fixed(learner)
                },
            )
        });
        let [exact, low] = models.each_ref().map(|model| predict(model, &new));
        assert_eq!(
            (
                models[1].support().len(),
                models[1].approximation().unwrap().size
            ),
            (45, 45)
        );
        assert_close(low.scores().values(), exact.scores().values(), 1e-3);
        if let Some(deviations) = exact.deviations() {
            assert_close(
                low.deviations().unwrap().values(),
                deviations.values(),
                1e-3,
            );
            let [exact, low] =
                models.map(|model| model.expansion().functions()[1].objective.unwrap());
            assert_close(&[low], &[exact], 1e-2);
        }
    }
}
