use super::*;
use crate::data::{Bags, Matrix};
use crate::{Rank, Scale};

fn points(count: usize, mean: f64, deviation: f64, random: &mut Random) -> Matrix {
    Matrix::from_fn(count, 1, |_, _| mean + deviation * random.normal())
}

fn set(points: &Matrix) -> Dataset {
    Dataset::new(Inputs::Dense(points.clone())).unwrap()
}

fn context() -> Context {
    Context::default().with_threads(1)
}

#[test]
fn the_statistics_match_double_sums_in_every_form() {
    let mut random = Random::new(0, "test");
    let a = points(13, 0.0, 1.0, &mut random);
    let b = points(20, 0.5, 1.0, &mut random);
    let sum = |a: &Matrix, b: &Matrix| {
        a.values()
            .iter()
            .flat_map(|x| {
                b.values()
                    .iter()
                    .map(move |y| (-0.3 * (x - y).powi(2)).exp())
            })
            .sum::<f64>()
    };
    let unbiased =
        (sum(&a, &a) - 13.0) / 156.0 + (sum(&b, &b) - 20.0) / 380.0 - sum(&a, &b) / 130.0;
    let biased = sum(&a, &a) / 169.0 + sum(&b, &b) / 400.0 - sum(&a, &b) / 130.0;
    let bag = |points: &Matrix| {
        Dataset::new(Inputs::Bags(
            Bags::from_matrices(std::slice::from_ref(points)).unwrap(),
        ))
    };
    let kernel = Some("gaussian:gamma=0.3".parse().unwrap());
    for (first, second, rank, tolerance) in [
        (set(&a), set(&b), Rank::Exact, 1e-12),
        (bag(&a).unwrap(), bag(&b).unwrap(), Rank::Exact, 1e-12),
        (set(&a), set(&b), Rank::Fixed(25), 1e-5),
    ] {
        let options = Options {
            kernel: kernel.clone(),
            scale: Some(Scale::None),
            rank,
            ..Options::default()
        };
        let got = compare_sets(&first, &second, &options, 9, &context()).unwrap();
        assert!(
            (got.statistic - unbiased).abs() < tolerance && (got.biased - biased).abs() < tolerance,
            "{got:?}"
        );
        assert_eq!((got.sizes, got.null.len()), ([13, 20], 9));
    }
}

/// The share of `trials` in which normals of deviation 1 and of `deviation` are told apart at the
/// level 0.05.
fn rejections(trials: u64, count: usize, deviation: f64, permutations: usize) -> f64 {
    let context = context();
    let rejects = |&seed: &u64| {
        let mut random = Random::new(seed, "test");
        let [a, b] =
            [1.0, deviation].map(|deviation| set(&points(count, 0.0, deviation, &mut random)));
        compare_sets(
            &a,
            &b,
            &Options {
                seed,
                ..Options::default()
            },
            permutations,
            &context,
        )
        .unwrap()
        .p_value
            <= 0.05
    };
    (0..trials).filter(rejects).count() as f64 / trials as f64
}

#[test]
fn the_test_keeps_its_level_and_has_power() {
    let level = rejections(1000, 10, 1.0, 39);
    assert!((0.035..=0.065).contains(&level), "{level}");
    assert!(rejections(10, 200, 2.0, 39) >= 0.9);
}

#[test]
fn far_apart_samples_get_the_least_p_value_and_not_zero() {
    let mut random = Random::new(0, "test");
    let [a, b] = [0.0, 1e6].map(|mean| set(&points(30, mean, 1.0, &mut random)));
    assert_eq!(
        compare_sets(&a, &b, &Options::default(), 199, &context())
            .unwrap()
            .p_value,
        1.0 / 200.0
    );
}

#[test]
fn groups_move_whole_and_the_bandwidth_ignores_the_labels() {
    let mut random = Random::new(0, "test");
    let x = Matrix::from_fn(40, 1, |i, _| (i / 10) as f64 + 0.01 * random.normal());
    let label = |size: usize| {
        set(&x).with_targets(Targets::Text(
            (0..40).map(|i| (i / size % 2).to_string()).collect(),
        ))
    };
    let test = |data: &Dataset| compare(data, &Options::default(), 599, &context()).unwrap();
    let free = test(&label(20).unwrap());
    let data = label(20).unwrap();
    let grouped = test(
        &data
            .with_groups((0..40).map(|i| (i / 10).to_string()).collect())
            .unwrap(),
    );
    // Of the six ways to label four groups, two are as extreme as the true one.
    assert!(
        free.p_value < 0.01 && (grouped.p_value - 1.0 / 3.0).abs() < 0.06,
        "{}",
        grouped.p_value
    );
    assert_eq!(
        (&free.kernel, grouped.groups),
        (&test(&label(1).unwrap()).kernel, Some(4))
    );

    let sides = [false, true, true, false, true];
    let groups = ["a", "a", "a", "b", "c"].map(String::from);
    let relabeller =
        Relabeller::new(&sides, Some(&groups), &Options::default().run(&context())).unwrap();
    let drawn: std::collections::BTreeSet<Vec<bool>> = relabeller.labellings(0).take(100).collect();
    assert!(
        drawn.len() == 4
            && drawn
                .iter()
                .all(|sides| sides[0] != sides[1] && sides[1] == sides[2] && sides[3] != sides[4])
    );
}
