//! What holds for every learner.

use super::*;
use crate::data::{Bags, Graph, Histograms, Precomputed, Signals, Sparse, Task};
use crate::learner::Learner;
use crate::{ErrorKind, Loss, Rank};

const COUNT: usize = 12;

/// Examples of every kind, of two sorts that alternate.
fn kinds() -> Vec<Inputs> {
    let noise = normals(4 * COUNT, 2, 1);
    let points = Matrix::from_fn(4 * COUNT, 2, |at, j| {
        0.2 * noise.row(at)[j] + (at / 4 % 2 * (1 + j)) as f64
    });
    let offsets = (0..=COUNT).map(|i| 4 * i).collect::<Vec<_>>();
    let x = points.select(&[0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44]);
    let bags = Bags::new(points.clone(), offsets.clone()).unwrap();
    let letter = |i: usize| ["a", "b"][i % 2];
    let text = |i: usize| {
        format!(
            "{}{}",
            letter(i).repeat(9),
            ["c", "d", "e"][i % 3].repeat(1 + i / 6)
        )
    };
    let graph = |i: usize| {
        let edges = (1..5 + i / 2)
            .map(|node| ((node - 1) * (i % 2), node, String::new()))
            .collect();
        Graph::new(vec![letter(i).to_owned(); 5 + i / 2], edges).unwrap()
    };
    let tree = |i: usize| {
        format!("({0} ({0} ({0} x) ({0} y)) (w z{i}))", letter(i))
            .parse()
            .unwrap()
    };
    vec![
        Inputs::Dense(x.clone()),
        Inputs::Sparse(Sparse::from_dense(&x)),
        Inputs::Precomputed(Precomputed::new(gaussian(&x, &x)).unwrap()),
        Inputs::Bags(bags.clone()),
        Inputs::Named(vec![
            ("cells".into(), Inputs::Bags(bags.clone())),
            ("age".into(), Inputs::Dense(x)),
        ]),
        Inputs::Signals(
            Signals::new(
                (0..4 * COUNT).map(|at| (at % 4) as f64).collect(),
                points,
                offsets,
            )
            .unwrap(),
        ),
        Inputs::Histograms(
            Histograms::new(bags, Matrix::from_fn(4 * COUNT, 2, |_, _| 0.1)).unwrap(),
        ),
        Inputs::Strings((0..COUNT).map(text).collect()),
        Inputs::Graphs((0..COUNT).map(graph).collect()),
        Inputs::Trees((0..COUNT).map(tree).collect()),
    ]
}

/// Labels of the two sorts that suit `learner`. The second sort has its events first.
fn labelled(inputs: &Inputs, learner: &Learner) -> Dataset {
    let sorts = (0..inputs.len()).map(|i| i % 2);
    let targets = match learner.task {
        Task::Survival => Targets::Survival {
            times: sorts.map(|sort| 2.0 - sort as f64).collect(),
            events: vec![true; inputs.len()],
        },
        _ => Targets::Text(sorts.map(|sort| sort.to_string()).collect()),
    };
    let data = Dataset::new(inputs.clone()).unwrap();
    data.with_targets(targets).unwrap()
}

/// Least squares on the target, or on the indicators of the classes.
struct Squares;

impl Loss for Squares {
    fn evaluate(
        &self,
        target: f64,
        values: &[f64],
        _: f64,
        gradient: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        let wanted = |k: usize| {
            if values.len() == 1 {
                target
            } else {
                f64::from(k as f64 == target)
            }
        };
        for (k, derivative) in gradient.iter_mut().enumerate() {
            *derivative = values[k] - wanted(k);
        }
        curvatures.fill(1.0);
        0.5 * dot(gradient, gradient)
    }
}

fn defaults(learner: &Learner) -> Options {
    let loss = learner
        .takes_loss()
        .then(|| Arc::new(Squares) as Arc<dyn Loss>);
    Options {
        learner: Some(crate::Spec::new(learner.name)),
        loss,
        folds: 2,
        search: false,
        ..Options::default()
    }
}

#[test]
fn every_learner_fits_saves_loads_and_predicts_on_every_kind() {
    let context = context();
    for inputs in kinds() {
        for (learner, rank) in crate::learner::all()
            .flat_map(|learner| [(learner, Rank::Exact), (learner, Rank::Fixed(9))])
        {
            let data = labelled(&inputs, learner);
            let case = format!(
                "{} on {} data at {rank:?}",
                learner.name,
                data.inputs().kind()
            );
            let options = Options {
                rank,
                ..defaults(learner)
            };
            let model = crate::fit(&data, &options, &context)
                .unwrap_or_else(|error| panic!("{case}: {error}"));
            let bytes = model.to_bytes().unwrap();
            let loaded =
                Model::from_bytes(&bytes).unwrap_or_else(|error| panic!("{case}: {error}"));
            let [before, after] = [&model, &loaded]
                .map(|model| model.predict_with_intervals(&data, &context).unwrap());
            assert!(
                before.scores() == after.scores() && loaded.to_bytes().unwrap() == bytes,
                "{case}"
            );
            match learner.task {
                Task::Classify => {
                    assert!((0..COUNT).all(|i| after.class(i) == i % 2), "{case}");
                    assert_eq!(
                        before.probabilities(&context).unwrap(),
                        after.probabilities(&context).unwrap(),
                        "{case}"
                    );
                }
                Task::Regress => {
                    assert!(
                        (0..COUNT).all(|i| (after.scores().row(i)[0] - (i % 2) as f64).abs() < 0.5),
                        "{case}"
                    );
                    assert_eq!(
                        before.intervals(0.8).unwrap(),
                        after.intervals(0.8).unwrap(),
                        "{case}"
                    );
                }
                Task::Survival => {
                    let mut pairs = after.scores().values().chunks(2);
                    assert!(pairs.all(|risks| risks[0] < risks[1]), "{case}");
                    let curves = [before, after].map(|it| it.survival(&[1.5]).unwrap());
                    assert_eq!(curves[0], curves[1], "{case}");
                }
                Task::Describe => assert!(
                    after.decisions().values().iter().any(|&value| value != 0.0),
                    "{case}"
                ),
            }
        }
    }
}

#[test]
fn every_learner_predicts_alike_in_blocks() {
    // This budget cuts the examples into several blocks, to embed and to evaluate.
    let small = context().with_memory(400);
    for learner in crate::learner::all() {
        let data = labelled(&kinds()[0], learner);
        let model = crate::fit(&data, &defaults(learner), &context()).unwrap();
        let whole = model.predict(&data, &context()).unwrap();
        let joined = model.predict(&data, &small).unwrap();
        assert_close(joined.scores().values(), whole.scores().values(), 1e-5);
        let mut scores = Vec::new();
        for block in model
            .predict_blocks(&data, crate::Extras::default(), &small)
            .unwrap()
        {
            let (examples, prediction) = block.unwrap();
            assert!(examples.len() < COUNT && examples.len() == prediction.scores().rows());
            scores.extend(prediction.scores().values());
        }
        assert_close(&scores, whole.scores().values(), 1e-5);
    }
}

#[test]
fn every_learner_tunes_alike_on_any_number_of_threads() {
    for learner in crate::learner::all() {
        let data = labelled(&kinds()[0], learner);
        let options = Options {
            search: true,
            ..defaults(learner)
        };
        let bytes = |threads| {
            crate::fit(&data, &options, &context().with_threads(threads))
                .unwrap()
                .to_bytes()
                .unwrap()
        };
        assert!(bytes(1) == bytes(3), "{}", learner.name);
    }
}

#[test]
fn cubic_learners_refuse_an_indefinite_matrix_and_keep_to_the_budget() {
    let indefinite = Matrix::from_fn(COUNT, COUNT, |i, j| {
        if i == j {
            1.0
        } else {
            1.5 * f64::from(i / 2 == j / 2)
        }
    });
    let indefinite = Inputs::Precomputed(Precomputed::new(indefinite).unwrap());
    let small = context().with_memory(100_000);
    for learner in crate::learner::all().filter(|learner| learner.cubic) {
        let indefinite = labelled(&indefinite, learner);
        let many = labelled(&Inputs::Dense(normals(200, 2, 1)), learner);
        let mut options = Options {
            calibrate: false,
            ..defaults(learner)
        };
        options.learner = options.learner.map(|spec| {
            if spec.name() == "gp" {
                spec.with("noise", 9)
            } else {
                spec
            }
        });
        assert!(
            refusal(&indefinite, &options).contains("not positive definite"),
            "{}",
            learner.name
        );
        assert!(
            refusal(&many, &with_kernel("sigmoid", options.clone())).contains("positive definite")
        );
        assert!(
            crate::fit(&many, &options, &small)
                .unwrap()
                .approximation()
                .is_some(),
            "{}",
            learner.name
        );
        let exact = crate::fit(
            &many,
            &Options {
                rank: Rank::Exact,
                ..options
            },
            &small,
        );
        assert_eq!(
            exact.unwrap_err().kind(),
            ErrorKind::Memory,
            "{}",
            learner.name
        );
    }
}
