//! The learners against formulas and plain solvers that share no code with them.

mod classes;
mod everything;
mod regression;
mod survival;
mod unlabelled;

use std::sync::{Arc, Mutex};

use super::dense::dot;
use crate::data::{Dataset, Inputs, Matrix, Targets};
use crate::random::Random;
use crate::{Context, Model, Observer, Options, Precision, Prediction, Scale};
use crate::{Message, RemarkKind, setting};

const GAMMA: f64 = 0.4;

fn context() -> Context {
    Context::default().with_threads(2)
}

fn normals(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut random = Random::new(seed, "test");
    Matrix::from_fn(rows, columns, |_, _| random.normal())
}

fn vectors(x: &Matrix) -> Dataset {
    Dataset::new(Inputs::Dense(x.clone())).unwrap()
}

/// Smooth functions of `x` far from 0, with noise of deviation 0.3.
fn responses(x: &Matrix, targets: usize) -> Matrix {
    let noise = normals(x.rows(), targets, 99 + x.rows() as u64);
    Matrix::from_fn(x.rows(), targets, |i, k| {
        5.0 + 2.0 * (x.row(i)[0] + k as f64).sin() + 0.3 * noise.row(i)[k]
    })
}

fn valued(x: &Matrix, y: &Matrix) -> Dataset {
    vectors(x).with_targets(Targets::Values(y.clone())).unwrap()
}

fn weights(count: usize) -> Vec<f64> {
    (0..count).map(|i| [1.0, 0.5, 2.0, 1.5][i % 4]).collect()
}

/// Unscaled data, a fixed Gaussian kernel, and no calibration.
fn fixed(learner: &str) -> Options {
    Options {
        learner: Some(learner.parse().unwrap()),
        kernel: Some(format!("gaussian:gamma={GAMMA}").parse().unwrap()),
        scale: Some(Scale::None),
        precision: Precision::Double,
        calibrate: false,
        ..Options::default()
    }
}

fn with_kernel(kernel: &str, options: Options) -> Options {
    Options {
        kernel: Some(kernel.parse().unwrap()),
        ..options
    }
}

/// The model as its file gives it back.
fn fit(data: &Dataset, options: &Options) -> Model {
    Model::from_bytes(
        &crate::fit(data, options, &context())
            .unwrap()
            .to_bytes()
            .unwrap(),
    )
    .unwrap()
}

fn refusal(data: &Dataset, options: &Options) -> String {
    crate::fit(data, options, &context())
        .unwrap_err()
        .to_string()
}

fn predict(model: &Model, x: &Matrix) -> Prediction {
    model
        .predict_with_intervals(&vectors(x), &context())
        .unwrap()
}

fn gaussian(a: &Matrix, b: &Matrix) -> Matrix {
    let distance = |i: usize, j: usize| {
        a.row(i)
            .iter()
            .zip(b.row(j))
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f64>()
    };
    Matrix::from_fn(a.rows(), b.rows(), |i, j| (-GAMMA * distance(i, j)).exp())
}

/// Solves a·x = b for a positive definite `a` by elimination, and gives the logarithm of its
/// determinant too.
fn eliminate(a: &Matrix, b: &[f64]) -> (Vec<f64>, f64) {
    let mut rows: Vec<Vec<f64>> = a
        .iter()
        .zip(b)
        .map(|(row, b)| [row, &[*b]].concat())
        .collect();
    for k in 0..b.len() {
        let pivot = rows[k].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|pair| pair.0 != k) {
            let factor = row[k] / pivot[k];
            for (entry, pivot) in row.iter_mut().zip(&pivot) {
                *entry -= factor * pivot;
            }
        }
    }
    let pivots = rows.iter().enumerate();
    (
        pivots
            .clone()
            .map(|(k, row)| row[b.len()] / row[k])
            .collect(),
        pivots.map(|(k, row)| row[k].ln()).sum(),
    )
}

/// Function `k`'s coefficient for each training example.
fn coefficients(model: &Model, k: usize) -> Vec<f64> {
    let mut all = vec![0.0; model.examples()];
    for &(i, alpha) in &model.expansion().functions()[k].terms {
        all[model.support()[i]] = alpha;
    }
    all
}

fn column(matrix: &Matrix, k: usize) -> Vec<f64> {
    matrix.iter().map(|row| row[k]).collect()
}

#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(got.len(), wanted.len());
    for (i, (got, wanted)) in got.iter().zip(wanted).enumerate() {
        assert!(
            (got - wanted).abs() <= tolerance,
            "entry {i} is {got}, not {wanted}"
        );
    }
}

#[derive(Default)]
struct Warnings(Mutex<Vec<String>>);

impl Observer for Warnings {
    fn warn(&self, message: &str) {
        self.0.lock().unwrap().push(message.to_owned());
    }
}

fn warnings(data: &Dataset, options: &Options) -> Vec<String> {
    let heard = Arc::new(Warnings::default());
    crate::fit(data, options, &context().with_observer(heard.clone())).unwrap();
    heard.0.lock().unwrap().clone()
}

#[test]
fn rkhs_quantities_match_their_formulas() {
    let x = normals(20, 2, 1);
    let other = normals(15, 2, 2);
    let data = valued(&x, &responses(&x, 2));
    let other_data = valued(&other, &responses(&other, 1));
    let f = fit(&data, &fixed("ridge:alpha=0.1"));
    let g = fit(&other_data, &fixed("svr:c=1:epsilon=0.3"));
    let form = |a: &[f64], k: &Matrix, b: &[f64]| {
        a.iter()
            .zip(k.iter())
            .map(|(a, row)| a * dot(row, b))
            .sum::<f64>()
    };
    let alphas = [0, 1].map(|k| coefficients(&f, k));
    assert_close(
        &f.norms(&context()).unwrap(),
        &alphas
            .each_ref()
            .map(|a| form(a, &gaussian(&x, &x), a).sqrt()),
        1e-9,
    );
    let products = f.inner_products(&g, &other_data, &context()).unwrap();
    assert_close(
        products.values(),
        &alphas.map(|a| form(&a, &gaussian(&x, &other), &coefficients(&g, 0))),
        1e-9,
    );
    let elsewhere = fit(&data, &with_kernel("linear", fixed("ridge:alpha=1")));
    assert!(
        f.inner_products(&elsewhere, &data, &context()).is_err() && f.margins(&context()).is_err()
    );

    let line = vectors(&Matrix::new(4, 1, vec![-3.0, 1.0, 6.0, 9.0]).unwrap());
    let line = line
        .with_targets(Targets::Text(
            ["a", "a", "b", "b"].map(String::from).to_vec(),
        ))
        .unwrap();
    assert_close(
        &fit(&line, &with_kernel("linear", fixed("svc:c=inf")))
            .margins(&context())
            .unwrap(),
        &[2.5],
        1e-2,
    );
}

/// Keeps the warnings as data.
#[derive(Default)]
struct Remarks(Mutex<Vec<(RemarkKind, Message)>>);

impl Observer for Remarks {
    fn remark(&self, kind: RemarkKind, message: &Message) {
        if kind != RemarkKind::Note {
            self.0.lock().unwrap().push((kind, message.clone()));
        }
    }
}

#[test]
fn a_solver_that_runs_out_of_steps_reports_a_stall_with_its_cure() {
    let x = normals(40, 2, 1);
    let heard = Arc::new(Remarks::default());
    let context = context().with_observer(heard.clone());
    let options = fixed("svr:c=10:epsilon=0.1:steps=3");
    crate::fit(&valued(&x, &responses(&x, 1)), &options, &context).unwrap();

    let remarks = heard.0.lock().unwrap();
    let [(kind, message)] = &remarks[..] else {
        panic!("{remarks:?}");
    };
    assert_eq!(*kind, RemarkKind::Stall);
    assert!(message.settings().eq([&setting("scale").to("standard")]));
}
