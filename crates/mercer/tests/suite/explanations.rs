//! Contributions add up, and find what was planted.

use mercer::data::{Bags, Dataset, Inputs, Matrix};
use mercer::{Context, Model, Options};

use crate::made::{self, Dice, KERNELS, assert_close, fit, fixed, labelled, options};

#[test]
fn contributions_add_up_to_the_score_less_the_reference() {
    for ((embedding, inputs), (_, fresh)) in made::embeddings(12, 1)
        .into_iter()
        .zip(made::embeddings(2, 2))
    {
        // Sparse vectors with an index of four billion have too many coordinates to list.
        if matches!(inputs, Inputs::Sparse(_)) {
            continue;
        }
        let data = labelled(inputs);
        let fresh = labelled(fresh);
        for kernel in KERNELS.into_iter().filter(|&kernel| kernel != "binomial") {
            let model = Model::from_bytes(
                &fit(&data, &fixed(embedding, kernel, "svc"))
                    .to_bytes()
                    .unwrap(),
            )
            .unwrap();
            for example in model.explain(&fresh, &Context::default()).unwrap().examples {
                let sum = example.contributions.concat().iter().sum::<f64>();
                let gap = example.score - example.reference;
                assert!(
                    (sum - gap).abs() <= 1e-3 * gap.abs().max(0.1),
                    "{embedding} with {kernel}: {sum} for {gap}"
                );
                assert!(example.score >= 0.0 && example.similar.len() == 3);
            }
        }
    }
}

#[test]
fn a_linear_model_gives_weight_times_distance_from_the_mean() {
    let points = made::points(30, 0.0, 3);
    let targets = mercer::data::Targets::Values(Matrix::from_fn(30, 1, |i, _| {
        2.0 * points.row(i)[0] - points.row(i)[2]
    }));
    let data = Dataset::new(Inputs::Dense(points.clone()))
        .unwrap()
        .with_targets(targets)
        .unwrap();
    let explanation = fit(&data, &fixed("", "linear", "ridge:alpha=1e-6:center=false"))
        .explain(&data, &Context::default())
        .unwrap();
    let want = [2.0, 0.0, -1.0].iter().enumerate().map(|(k, weight)| {
        weight * (points.row(0)[k] - points.iter().map(|x| x[k]).sum::<f64>() / 30.0)
    });
    assert_close(
        &explanation.examples[0].contributions[0],
        &want.collect::<Vec<_>>(),
        1e-4,
        "linear",
    );
    assert_eq!(explanation.examples[0].similar[0].0, "0");
}

/// How well contributions rank the `planted` parts of the odd examples above their other parts.
fn auc(
    train: Inputs,
    test: Inputs,
    options: &Options,
    planted: impl Fn(usize, usize) -> bool,
) -> f64 {
    let explanation = fit(&labelled(train), options)
        .explain(&labelled(test), &Context::default())
        .unwrap();
    let mut sides = [Vec::new(), Vec::new()];
    for (i, example) in explanation.examples.iter().enumerate().skip(1).step_by(2) {
        let sign = if example.class.as_deref() == Some("odd") {
            1.0
        } else {
            -1.0
        };
        example.contributions[0]
            .iter()
            .enumerate()
            .for_each(|(part, value)| sides[usize::from(planted(i, part))].push(sign * value));
    }
    let wins: usize = sides[1]
        .iter()
        .map(|planted| sides[0].iter().filter(|&other| planted > other).count())
        .sum();
    wins as f64 / (sides[0].len() * sides[1].len()) as f64
}

#[test]
fn a_planted_population_ranks_first() {
    let cells = |count, seed| {
        let mut dice = Dice(seed);
        let bag = |i: usize| {
            Matrix::from_fn(100, 4, |point, axis| {
                dice.normal() + 4.0 * f64::from(i % 2 == 1 && point < 5 && axis == 2)
            })
        };
        Inputs::Bags(Bags::from_matrices(&(0..count).map(bag).collect::<Vec<_>>()).unwrap())
    };
    let score = auc(
        cells(40, 4),
        cells(10, 5),
        &Options::default(),
        |_, point| point < 5,
    );
    assert!(score >= 0.95, "{score}");
    let model = fit(&labelled(cells(40, 4)), &Options::default());
    let strongest = model
        .explain(&labelled(cells(10, 5)), &Context::default())
        .unwrap()
        .contrasts
        .remove(0);
    assert_eq!(
        (strongest.class.as_deref(), strongest.column.as_str()),
        (Some("odd"), "2")
    );
}

#[test]
fn a_planted_bump_ranks_first() {
    let Inputs::Signals(test) = made::signals(10, 7) else {
        unreachable!()
    };
    for embedding in ["", "l2:derivative=0"] {
        let planted = |i: usize, reading: usize| (0.4..0.5).contains(&test.grid(i)[reading]);
        let score = auc(
            made::signals(40, 6),
            Inputs::Signals(test.clone()),
            &options(embedding, "", ""),
            planted,
        );
        assert!(score >= 0.95, "{embedding}: {score}");
    }
}

#[test]
fn a_planted_motif_ranks_first() {
    let score = auc(
        made::strings(80, 8),
        made::strings(10, 9),
        &Options::default(),
        |_, place| (10..18).contains(&place),
    );
    assert!(score >= 0.95, "{score}");
}
