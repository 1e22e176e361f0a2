//! The search itself, whose held-out scores `fit` does not give.

use super::*;
use crate::data::{Inputs, Matrix, Targets};
use crate::random::Random;
use crate::{Context, Run, learner};

const SIZE: usize = 60;

/// What a test looks at of a search's winner.
struct Found {
    score: f64,
    trials: Vec<Trial>,
    held_out_scores: Option<Matrix>,
    splits: Vec<Split>,
}

fn class_of(row: usize) -> usize {
    row % 2
}

/// Tunes an SVM on two classes that overlap.
fn search(metric: Option<&'static Scorer>, memory: usize) -> Found {
    let value =
        |row: usize, column: usize| class_of(row) as f64 + ((7 * row + column) as f64).sin();
    let inputs = Inputs::Dense(Matrix::from_fn(SIZE, 1, value));
    let rows: Vec<usize> = (0..SIZE).collect();
    let targets = Targets::Classes {
        names: vec!["even".into(), "odd".into()],
        codes: (0..SIZE).map(class_of).collect(),
    };
    let splits = splits(&rows, Some(&targets), None, 3, &mut Random::new(0, "test"));
    let learner_spec = Spec::new("svc");
    let search = Search {
        catalogue: &Catalogue::default(),
        embeddings: &[Grid::new(&Spec::new("identity"))],
        kernel: &Spec::new("gaussian"),
        learner: learner::find(&learner_spec).unwrap(),
        learner_spec: &learner_spec,
        sample: Sample {
            rows: &rows,
            targets: Some(&targets),
            weights: &[1.0; SIZE],
            groups: None,
            trial: false,
            rank: None,
            loss: None,
        },
        splits: &splits,
        goal: Goal {
            metric,
            positive: None,
        },
        precision: Precision::Single,
    };
    let context = Context::default().with_memory(memory);
    let run = Run::new(&context, Precision::Single, 0);
    let winner = context.install(|| search.run(&inputs, &run)).unwrap();
    Found {
        score: winner.score,
        trials: winner.trials,
        held_out_scores: winner.held_out_scores,
        splits,
    }
}

#[test]
fn a_metric_that_is_no_mean_of_losses_judges_the_held_out_scores() {
    let found = search(Some(&scoring::auc::SCORER), 1 << 30);
    let held_out = found.held_out_scores.unwrap();
    assert_eq!(held_out.rows(), SIZE);
    let mut odd_scores = held_out.iter().map(|scores| scores[1]);
    let mut mean_area = 0.0;
    for split in &found.splits {
        let mut by_class = [Vec::new(), Vec::new()];
        for &row in &split.test {
            by_class[class_of(row)].push(odd_scores.next().unwrap());
        }
        let [even, odd] = by_class;
        let below = |odd: &f64| even.iter().filter(|even| *even < odd).count();
        let ordered: usize = odd.iter().map(below).sum();
        mean_area += ordered as f64 / (even.len() * odd.len() * found.splits.len()) as f64;
    }
    assert!((found.score - mean_area).abs() < 1e-12);
    assert!(0.6 < found.score && found.score < 1.0);
}

#[test]
fn a_budget_with_no_room_for_held_out_scores_changes_no_trial() {
    let roomy = search(None, 1 << 30);
    let tight = search(None, 4096);
    assert!(roomy.held_out_scores.is_some() && tight.held_out_scores.is_none());
    assert_eq!(roomy.trials, tight.trials);
}
