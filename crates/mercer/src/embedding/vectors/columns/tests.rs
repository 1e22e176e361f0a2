use super::pilot::Pilot;
use super::*;
use crate::data::Targets;
use crate::random::Random;
use crate::{Context, Precision};

fn run() -> Run {
    Run::new(&Context::default(), Precision::Double, 0)
}

fn features(style: Style, training: &[f64], new: &[f64]) -> Matrix {
    let column = |values: &[f64]| Matrix::new(values.len(), 1, values.to_vec()).unwrap();
    let scales = Scales::of(style, &Inputs::Dense(column(training)), &run()).unwrap();
    let restored = Scales::restore(style, &scales.state()).unwrap();
    let features = scales.features(&column(new), &[1.0]);
    assert_eq!(restored.features(&column(new), &[1.0]), features);
    features
}

/// Normal columns, and a target that goes by the first two.
fn planted(rows: usize, columns: usize) -> (Inputs, Targets) {
    let random = &mut Random::new(1, "table");
    let table = Matrix::from_fn(rows, columns, |_, _| random.normal());
    let target = |i: usize, _| (2.0 * table.row(i)[0]).sin() + table.row(i)[1].abs();
    let targets = Targets::Values(Matrix::from_fn(rows, 1, target));
    (Inputs::Dense(table), targets)
}

#[test]
fn a_wild_value_flattens_no_others() {
    let mut values: Vec<f64> = (0..200).map(f64::from).collect();
    values[199] = 1e30;
    let scores = features(Style::Robust, &values, &[99.5, 157.0, 1e30]);
    // Evenly spread values have a deviation of their range over √12.
    let expected = [0.0, 1.0 / (1.0_f64 + 1.0 / 9.0).sqrt(), 3.0];
    for (score, expected) in scores.values().iter().zip(expected) {
        assert!((score - expected).abs() < 0.01, "{score} is not {expected}");
    }
}

#[test]
fn steps_rise_one_after_another_with_the_rank() {
    let cubes: Vec<f64> = (0..=640).map(|i| f64::from(i).powi(3)).collect();
    let steps = features(Style::Ranks { steps: 4 }, &cubes, &[-5.0, cubes[240], 1e50]);
    let height = steps.row(2)[0];
    let rises: Vec<f64> = steps.values().iter().map(|step| step / height).collect();
    assert_eq!(rises, [[0.0; 4], [1.0, 0.5, 0.0, 0.0], [1.0; 4]].concat());
}

#[test]
fn a_rare_category_stays_0_and_1() {
    let mut flags = vec![-3.0; 500];
    flags[77] = 8.0;
    let steps = features(Style::Ranks { steps: 16 }, &flags, &[-3.0, 8.0]);
    assert_eq!(steps.values(), [0.0, 1.0]);
    let scores = features(Style::Robust, &flags, &[-3.0, 8.0]);
    assert_eq!(scores.values(), [0.0, 1.0 / (1.0_f64 + 1.0 / 9.0).sqrt()]);
}

#[test]
fn gradients_are_those_of_finite_differences() {
    const STEP: f64 = 1e-5;
    let (inputs, targets) = planted(40, 3);
    let labels = Labels {
        rows: &(0..40).collect::<Vec<_>>(),
        targets: &targets,
        weights: &[1.0; 40],
    };
    let run = &run();
    let pilot = Pilot::new(&inputs, labels, run).unwrap();
    let model = pilot.fit(&[1.0, 2.0, 0.5], run).unwrap();
    for (view, gradients) in model.gradients(run).iter().enumerate() {
        for (feature, gradient) in gradients.row(7).iter().enumerate() {
            let moved = |step: f64| {
                let mut point = model.features().map(|features| features.row(7).to_vec());
                point[view][feature] += step;
                model.predict_features(&point[0], &point[1])
            };
            let slope = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
            assert!((gradient - slope).abs() < 1e-3, "{gradient} is not {slope}");
        }
    }
}

#[test]
fn weights_find_the_columns_that_matter_and_read_no_other_labels() {
    let (inputs, targets) = planted(300, 10);
    let rows: Vec<usize> = (0..200).collect();
    let held_out: Vec<usize> = (200..300).collect();
    let labels = Labels {
        rows: &rows,
        targets: &targets,
        weights: &[1.0; 300],
    };
    let run = &run().sharing(&inputs);
    let rounds = Rounds::new(&inputs, labels, run).unwrap();
    let weights = rounds.weights(2).unwrap();
    assert!(
        weights[2..]
            .iter()
            .all(|other| 3.0 * other < weights[0].min(weights[1]))
    );
    assert!(rounds.error(2, &held_out).unwrap() < 0.5 * rounds.error(0, &held_out).unwrap());

    let relabelled = |order: Vec<usize>| {
        let targets = &targets.select(&order);
        let rounds = Rounds::new(&inputs, Labels { targets, ..labels }, run).unwrap();
        rounds.weights(2).unwrap()
    };
    assert_eq!(relabelled((0..200).chain(0..100).collect()), weights);
    assert_ne!(relabelled((0..300).rev().collect()), weights);
}
