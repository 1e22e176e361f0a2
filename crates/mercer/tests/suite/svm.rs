//! The SVM solver against the optimality conditions, computed in plain f64 from the kernel matrix.

use std::sync::{Arc, Mutex};

use mercer::data::{Dataset, Inputs, Matrix, Precomputed, Targets};
use mercer::{ClassWeights, Context, Observer, Precision, Rank};

use crate::made::{self, accuracy, assert_close, decisions, fit, fixed, labelled};

fn blobs(count: usize, gap: f64, seed: u64) -> Dataset {
    labelled(Inputs::Dense(made::points(count, gap, seed)))
}

fn curve(count: usize, seed: u64) -> (Dataset, Vec<f64>) {
    let points = made::points(count, 0.0, seed);
    let mut dice = made::Dice(seed + 1);
    let values: Vec<f64> = points
        .iter()
        .map(|x| x[0].sin() + 0.5 * x[1] + 0.1 * dice.normal())
        .collect();
    (
        Dataset::new(Inputs::Dense(points))
            .unwrap()
            .with_targets(Targets::Values(
                Matrix::new(count, 1, values.clone()).unwrap(),
            ))
            .unwrap(),
        values,
    )
}

fn vectors(rows: &[[f64; 1]], labels: &[&str]) -> Dataset {
    let labels = Targets::Text(labels.iter().map(|&label| label.to_owned()).collect());
    Dataset::new(Inputs::Dense(Matrix::from_rows(rows).unwrap()))
        .unwrap()
        .with_targets(labels)
        .unwrap()
}

/// Each example's coefficient, and the fitted value there from a double-precision kernel.
fn solution(data: &Dataset, kernel: &str, learner: &str) -> (Vec<f64>, Vec<f64>) {
    let mut options = fixed("", kernel, learner);
    let model = fit(data, &options);
    options.precision = Precision::Double;
    let gram = mercer::gram(
        data,
        Some(&data.select(model.support())),
        &options,
        &Context::default(),
    )
    .unwrap()
    .values;
    let function = &model.expansion().functions()[0];
    let mut betas = vec![0.0; gram.rows()];
    function
        .terms
        .iter()
        .for_each(|&(i, beta)| betas[model.support()[i]] = beta);
    (
        betas,
        gram.iter()
            .map(|row| {
                function.bias
                    + function
                        .terms
                        .iter()
                        .map(|&(i, beta)| beta * row[i])
                        .sum::<f64>()
            })
            .collect(),
    )
}

#[test]
fn c_svc_meets_the_kkt_conditions_on_the_whole_problem() {
    // The larger size takes working sets, focusing and shrinking; the smaller is one block.
    for (count, kernel) in [
        (150, "gaussian:gamma=0.5"),
        (150, "linear"),
        (150, "sigmoid:gamma=0.5:offset=-1"),
        (5000, "gaussian:gamma=0.5"),
    ] {
        let (betas, values) = solution(&blobs(count, 3.0, 1), kernel, "svc:c=2");
        assert!(betas.iter().sum::<f64>().abs() < 1e-9);
        for (i, (beta, value)) in betas.iter().zip(values).enumerate() {
            let (alpha, margin) = if i % 2 == 0 {
                (*beta, value)
            } else {
                (-beta, -value)
            };
            assert!((0.0..=2.0).contains(&alpha));
            assert!(
                (alpha == 2.0 || margin > 1.0 - 1.1e-3) && (alpha == 0.0 || margin < 1.0 + 1.1e-3),
                "{kernel}: {alpha} at {margin}"
            );
        }
    }
}

#[test]
fn epsilon_svr_meets_the_kkt_conditions() {
    for count in [100, 2500] {
        let (data, targets) = curve(count, 2);
        let (betas, values) = solution(&data, "gaussian:gamma=0.5", "svr:c=3:epsilon=0.2");
        for ((beta, value), target) in betas.iter().zip(values).zip(targets) {
            let excess = if *beta == 0.0 {
                (target - value).abs()
            } else {
                (target - value) * beta.signum()
            } - 0.2;
            assert!(
                (beta.abs() == 3.0 || excess < 1.1e-3) && (*beta == 0.0 || excess > -1.1e-3),
                "{beta} at {excess}"
            );
        }
    }
}

#[test]
fn nu_bounds_the_support_from_below_and_the_errors_from_above() {
    for (data, learner) in [
        (blobs(2000, 3.0, 3), "nu-svc:nu=0.3"),
        (curve(1000, 3).0, "nu-svr:nu=0.3:c=1"),
        (blobs(2000, 3.0, 3), "one-class:nu=0.3"),
    ] {
        let (betas, _) = solution(&data, "gaussian:gamma=0.3", learner);
        let bound = betas
            .iter()
            .fold(0.0, |bound: f64, beta| bound.max(beta.abs()));
        let share = |holds: &dyn Fn(f64) -> bool| {
            betas.iter().filter(|beta| holds(beta.abs())).count() as f64 / betas.len() as f64
        };
        assert!(
            share(&|size| size == bound) <= 0.3
                && share(&|size| size > 0.0) >= 0.3
                && share(&|size| size > 0.0) < 0.45,
            "{learner}"
        );
    }
}

#[test]
fn the_hard_margin_is_found_or_refused() {
    let data = vectors(&[[-3.0], [1.0], [2.0], [7.0]], &["a", "a", "b", "b"]);
    assert_close(
        decisions(&fit(&data, &fixed("", "linear", "svc:c=inf")), &data).values(),
        &[9.0, 1.0, -1.0, -11.0],
        1e-3,
        "margin",
    );
    let refusal = mercer::fit(
        &blobs(200, 1.0, 4),
        &fixed("", "linear", "svc:c=inf"),
        &Context::default(),
    )
    .unwrap_err();
    assert!(
        refusal.to_string().contains("cannot be separated"),
        "{refusal}"
    );
}

#[derive(Default)]
struct Warnings(Mutex<Vec<String>>);

impl Observer for Warnings {
    fn warn(&self, message: &str) {
        self.0.lock().unwrap().push(message.to_owned());
    }
}

#[test]
fn a_stall_ends_with_a_warning_that_suggests_scaling() {
    let data = vectors(&[[100_000.0], [100_001.0]], &["a", "b"]);
    let warnings = Arc::new(Warnings::default());
    let options = fixed("", "polynomial:gamma=1:offset=0:degree=2", "svc:c=1");
    mercer::fit(
        &data,
        &options,
        &Context::default().with_observer(warnings.clone()),
    )
    .unwrap();
    let said = warnings.0.lock().unwrap().join("\n");
    assert!(
        said.contains("stalled") && said.contains("`scale = standard`"),
        "{said}"
    );
}

#[test]
fn a_weight_of_0_removes_an_example_and_a_weight_of_2_repeats_it() {
    let data = blobs(30, 1.0, 5);
    let mut options = fixed("", "gaussian:gamma=0.5", "svc:c=1:tol=1e-7");
    options.scale = None;
    let weighted = fit(
        &data
            .clone()
            .with_weights((0..30).map(|i| f64::from(i % 3)).collect())
            .unwrap(),
        &options,
    );
    let repeated = fit(
        &data.select(&(0..30).flat_map(|i| vec![i; i % 3]).collect::<Vec<_>>()),
        &options,
    );
    assert_close(
        decisions(&weighted, &data).values(),
        decisions(&repeated, &data).values(),
        1e-4,
        "weights",
    );
    assert!(weighted.support().iter().all(|i| i % 3 != 0));
    assert!(
        data.clone().with_weights(vec![0.0; 30]).is_err()
            && data.clone().with_weights(vec![-1.0; 30]).is_err()
    );

    options.scale = Some(mercer::Scale::None);
    let by_example = fit(
        &data
            .clone()
            .with_weights((0..30).map(|i| [1.0, 3.0][i % 2]).collect())
            .unwrap(),
        &options,
    );
    options.class_weights = Some(ClassWeights::Given(vec![("odd".into(), 3.0)]));
    assert_eq!(
        decisions(&fit(&data, &options), &data),
        decisions(&by_example, &data)
    );
}

#[test]
fn an_infeasible_nu_is_refused_with_the_largest_feasible_and_skipped_by_a_search() {
    let rows: Vec<[f64; 1]> = (0..10).map(|i| [f64::from(i)]).collect();
    let data = vectors(&rows, &["a", "a", "a", "a", "a", "a", "a", "a", "a", "b"]);
    let refusal = mercer::fit(
        &data,
        &fixed("", "gaussian:gamma=1", "nu-svc:nu=0.5"),
        &Context::default(),
    )
    .unwrap_err();
    assert!(
        refusal.to_string().contains("largest feasible nu is 0.2"),
        "{refusal}"
    );
    assert_eq!(
        fit(
            &data,
            &made::options("", "gaussian:gamma=1", "nu-svc:nu=0.1,0.5")
        )
        .learner()
        .get("nu"),
        Some("0.1")
    );
    // The fold that holds out the lone example of `c` allows any nu, but all the examples together
    // do not.
    let rows: Vec<[f64; 1]> = (0..21).map(|i| [f64::from(i)]).collect();
    let data = vectors(&rows, &[&["a"; 10][..], &["b"; 10], &["c"]].concat());
    let model = fit(&data, &made::options("", "", "nu-svc"));
    assert!(model.learner().get("nu").unwrap().parse::<f64>().unwrap() <= 2.0 / 11.0);
}

#[test]
fn precomputed_values_and_a_small_cache_give_the_same_machine() {
    let mut dice = made::Dice(6);
    let data = labelled(Inputs::Dense(Matrix::from_fn(300, 120, |i, _| {
        dice.normal() + 0.3 * (i % 2) as f64
    })));
    let options = fixed("", "gaussian:gamma=0.01", "svc:c=1:tol=1e-6");
    let want = decisions(&fit(&data, &options), &data);
    let cached = mercer::fit(&data, &options, &Context::default().with_memory(400_000)).unwrap();
    assert_close(
        decisions(&cached, &data).values(),
        want.values(),
        1e-4,
        "cache",
    );
    let gram = mercer::gram(&data, None, &options, &Context::default())
        .unwrap()
        .values;
    let given = labelled(Inputs::Precomputed(Precomputed::new(gram).unwrap()));
    assert_close(
        decisions(&fit(&given, &fixed("", "", "svc:c=1:tol=1e-6")), &given).values(),
        want.values(),
        1e-4,
        "precomputed",
    );
}

#[test]
fn the_low_rank_route_follows_the_exact_one() {
    let classes = blobs(800, 2.5, 7);
    let numbers = curve(800, 7).0;
    for (data, learner) in [
        (&classes, "svc:c=1"),
        (&classes, "nu-svc:nu=0.4"),
        (&classes, "one-class:nu=0.2"),
        (&numbers, "svr:c=1:epsilon=0.1"),
        (&numbers, "nu-svr:nu=0.5:c=1"),
    ] {
        let mut options = fixed("", "gaussian:gamma=0.1", learner);
        let want = decisions(&fit(data, &options), data);
        options.rank = Rank::Fixed(100);
        let model = fit(data, &options);
        assert!(model.support().len() <= 100 && model.approximation().is_some());
        assert_close(
            decisions(&model, data).values(),
            want.values(),
            0.08,
            learner,
        );
    }
    let bags = labelled(made::bags(200, 8));
    let mut options = fixed("mean:gamma=0.5", "gaussian", "svc");
    options.rank = Rank::Fixed(20);
    assert!(accuracy(&fit(&bags, &options), &labelled(made::bags(100, 9))) > 0.9);
}

#[test]
fn probabilities_are_finite_sum_to_1_and_agree_with_the_prediction() {
    let tiny = vectors(
        &[[0.0], [0.1], [5.0], [5.1], [9.0], [9.1]],
        &["a", "a", "b", "b", "c", "c"],
    );
    for data in [tiny, blobs(40, 50.0, 10), blobs(120, 0.3, 10)] {
        let prediction = fit(&data, &made::options("", "", ""))
            .predict(&data, &Context::default())
            .unwrap();
        for (i, p) in prediction
            .probabilities(&Context::default())
            .unwrap()
            .iter()
            .enumerate()
        {
            assert!((p.iter().sum::<f64>() - 1.0).abs() < 1e-9 && p.iter().all(|&p| p > 0.0));
            assert!(
                (0..p.len())
                    .all(|class| class == prediction.class(i) || p[class] < p[prediction.class(i)])
            );
        }
    }
}
