//! The search and the nested evaluation.

use mercer::data::{Bags, Dataset, Inputs, Matrix, Targets};
use mercer::{Context, ErrorKind, Options, Verdict};

use crate::made::{self, Dice, accuracy, fit, labelled, options};

#[test]
fn distributions_beat_their_means() {
    let evaluation = mercer::evaluate(
        &labelled(made::bags(80, 1)),
        &Options::default(),
        4,
        1,
        &Context::default(),
    )
    .unwrap();
    assert!(
        evaluation.scores.score() > 0.9 && evaluation.baseline.score() < 0.7,
        "{:?}",
        evaluation.scores.metrics
    );
    assert_eq!(
        evaluation.scores.confusion.concat().iter().sum::<usize>(),
        80
    );
}

#[test]
fn plain_means_win_when_they_tell_all() {
    let mut dice = Dice(2);
    let clouds: Vec<Matrix> = (0..60)
        .map(|_| Matrix::from_fn(6, 2, |_, _| dice.normal()))
        .collect();
    let sums = Matrix::from_fn(60, 1, |i, _| clouds[i].iter().map(|point| point[0]).sum());
    let data = Dataset::new(Inputs::Bags(Bags::from_matrices(&clouds).unwrap()))
        .unwrap()
        .with_targets(Targets::Values(sums))
        .unwrap();
    assert_eq!(
        fit(&data, &options("mean", "", "")).embedding().get("base"),
        Some("linear")
    );
}

#[test]
fn a_search_is_the_same_with_any_number_of_threads() {
    let data = labelled(made::bags(420, 3));
    let bytes = |threads| {
        mercer::fit(
            &data,
            &Options::default(),
            &Context::default().with_threads(threads),
        )
        .unwrap()
        .to_bytes()
        .unwrap()
    };
    assert!(bytes(1) == bytes(2));
}

#[test]
fn the_grid_is_extended_when_the_best_is_on_its_edge() {
    // Stripes far narrower than any gamma of the first grid resolves.
    let stripes = |seed| {
        let mut dice = Dice(seed);
        labelled(Inputs::Dense(Matrix::from_fn(400, 1, |i, _| {
            (2 * dice.below(14) + i % 2) as f64 + 0.6 * dice.uniform()
        })))
    };
    assert!(accuracy(&fit(&stripes(4), &Options::default()), &stripes(5)) > 0.95);
}

#[test]
fn a_tie_goes_to_the_smoother_model() {
    let data = labelled(Inputs::Dense(made::points(40, 30.0, 6)));
    assert_eq!(
        fit(&data, &options("", "linear", "svc:c=100,1,10"))
            .learner()
            .get("c"),
        Some("1")
    );
}

#[test]
fn groups_keep_twins_from_leaking_into_the_score() {
    // Labels are noise, but each example has three twins. Exact copies would be kept together unasked.
    let noise = labelled(Inputs::Dense(made::points(40, 0.0, 7)));
    let twins: Vec<usize> = (0..160).map(|i| i / 4).collect();
    let points = made::points(40, 0.0, 7);
    let near = |i: usize, k: usize| points.row(twins[i])[k] + 1e-6 * (i % 4) as f64;
    let labels = noise.select(&twins).targets().cloned().unwrap();
    let data = Dataset::new(Inputs::Dense(Matrix::from_fn(160, points.columns(), near))).unwrap();
    let data = data.with_targets(labels).unwrap();
    let context = Context::default();
    let grouped = data
        .clone()
        .with_groups(twins.iter().map(usize::to_string).collect())
        .unwrap();
    let score = |data: &Dataset| {
        mercer::evaluate(data, &Options::default(), 5, 1, &context)
            .unwrap()
            .scores
            .score()
    };
    assert!(score(&data) > 0.9 && score(&grouped) < 0.7);
    assert!(score(&noise.select(&twins)) < 0.7);
    assert!(fit(&grouped, &Options::default()).search_score().unwrap() < 0.8);
    // A model that remembers its examples seems to have no error, unless the folds that calibrate
    // it hold twins out.
    let width = |data: &Dataset| {
        let data = data
            .clone()
            .with_targets(Targets::Values(Matrix::from_fn(160, 1, |i, _| {
                (i / 4 % 2) as f64
            })));
        let model = fit(
            &data.unwrap(),
            &options("", "gaussian:gamma=100", "svr:c=10:epsilon=0.01"),
        );
        let (lower, upper) = model
            .predict_with_intervals(&noise, &context)
            .unwrap()
            .intervals(0.9)
            .unwrap();
        upper.row(0)[0] - lower.row(0)[0]
    };
    assert!(
        width(&data) < 0.1 && width(&grouped) > 0.8,
        "{} {}",
        width(&data),
        width(&grouped)
    );
}

#[test]
fn positives_from_one_group_are_reported_before_training() {
    let groups = (0..20)
        .map(|i| {
            if i % 2 == 1 {
                "site".to_owned()
            } else {
                i.to_string()
            }
        })
        .collect();
    let refusal = mercer::fit(
        &labelled(made::bags(20, 8)).with_groups(groups).unwrap(),
        &Options::default(),
        &Context::default(),
    );
    assert!(
        refusal
            .unwrap_err()
            .to_string()
            .contains("class `odd` come from one group, `site`")
    );
}

#[test]
fn thousands_of_labels_suggest_regression() {
    let labels = Targets::Text((0..20_000).map(|i| format!("v{i}")).collect());
    let data = Dataset::new(Inputs::Dense(made::points(20_000, 0.0, 9)))
        .unwrap()
        .with_targets(labels)
        .unwrap();
    assert!(
        mercer::fit(&data, &Options::default(), &Context::default())
            .unwrap_err()
            .to_string()
            .contains("regression")
    );
}

#[test]
fn a_bag_and_a_covariate_together_beat_each_alone() {
    // The label is whether the bag's spread and the covariate's sign agree.
    let make = |seed| {
        let mut dice = Dice(seed);
        let ages = Matrix::from_fn(120, 1, |_, _| dice.normal());
        let labels = Targets::Text(
            (0..120)
                .map(|i| ((ages.row(i)[0] > 0.0) == (i % 2 == 0)).to_string())
                .collect(),
        );
        let inputs = Inputs::Named(vec![
            ("cells".into(), made::bags(120, seed)),
            ("age".into(), Inputs::Dense(ages)),
        ]);
        Dataset::new(inputs).unwrap().with_targets(labels).unwrap()
    };
    let score =
        |embedding, kernel| accuracy(&fit(&make(10), &options(embedding, kernel, "")), &make(11));
    let alone = score("mean:input=cells", "").max(score("identity:input=age", ""));
    assert!(
        alone < 0.7
            && score("", "") > 0.85
            && score("", "product(gaussian:input=cells;gaussian:input=age)") > 0.85
    );
}

#[test]
fn a_cancelled_context_interrupts() {
    let context = Context::default();
    context.cancel();
    assert_eq!(
        mercer::fit(&labelled(made::bags(20, 12)), &Options::default(), &context)
            .unwrap_err()
            .kind(),
        ErrorKind::Interrupted
    );
}

#[test]
fn a_sum_with_an_indefinite_term_is_not_called_universal() {
    let data = labelled(made::bags(12, 13));
    for (embedding, kernel, verdict) in [
        ("mean:gamma=1", "sum(gaussian;linear)", Verdict::Yes),
        ("mean:gamma=1", "sum(gaussian;sigmoid)", Verdict::Unproved),
        (
            "sum(mean:gamma=1;mean:base=linear)",
            "gaussian",
            Verdict::Yes,
        ),
        (
            "sum(mean:gamma=1;mean:base=sigmoid)",
            "gaussian",
            Verdict::Unproved,
        ),
    ] {
        let mut options = options(embedding, kernel, "");
        options.search = false;
        assert_eq!(
            fit(&data, &options).universal().verdict,
            verdict,
            "{embedding} {kernel}"
        );
    }
}

#[test]
fn a_covariate_of_noise_does_not_hide_the_bags_from_a_test() {
    let mut dice = Dice(14);
    let ages = Inputs::Dense(Matrix::from_fn(60, 2, |_, _| dice.normal()));
    let data = labelled(Inputs::Named(vec![
        ("cells".into(), made::bags(60, 14)),
        ("age".into(), ages),
    ]));
    assert!(
        mercer::compare(&data, &Options::default(), 999, &Context::default())
            .unwrap()
            .p_value
            < 0.01
    );
}

#[test]
fn constant_targets_have_no_r_squared() {
    let data = Dataset::new(Inputs::Dense(made::points(30, 0.0, 15))).unwrap();
    let data = data
        .with_targets(Targets::Values(Matrix::from_fn(30, 1, |_, _| 0.7)))
        .unwrap();
    assert!(
        mercer::evaluate(&data, &Options::default(), 3, 1, &Context::default())
            .unwrap()
            .baseline
            .score()
            .is_nan()
    );
}
