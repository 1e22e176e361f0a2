//! A pilot model of a table, whose gradients tell how much each column matters.
//!
//! It is ridge on the default's own [`kernel`], fitted to a sample of the rows. With x the robust
//! features of a row and r its ranks, f = Σⱼ aⱼ·k(·, j) has these gradients at row i:
//!
//! ```text
//! linear      Σⱼ aⱼ·xⱼ
//! Laplace     Σⱼ aⱼ·γ·kᵢⱼ/dᵢⱼ·(xⱼ − xᵢ)
//! Gaussian    Σⱼ aⱼ·2γ·kᵢⱼ·(rⱼ − rᵢ)
//! ```

use std::sync::Arc;

use mercer_simd::{Real, Shape};

use super::scales::{Scales, Style, feature_variances};
use super::{Steps, table};
use crate::data::{Inputs, Labels, Matrix, Targets, pick};
use crate::gram::{self, Measure, Stored};
use crate::learner::{Bias, RidgePath, Sample, dense};
use crate::random::Random;
use crate::{Precision, Result, Run, Spec, parallel, stats};

// The kernels' shares of the variance, and their gammas at a mean squared distance of 1. They were
// chosen on two dozen public tables.
const LINEAR_SHARE: f64 = 0.2;
const LAPLACE_SHARE: f64 = 0.4;
const GAUSSIAN_SHARE: f64 = 0.4;
const LAPLACE_GAMMA: f64 = 1.0;
const GAUSSIAN_GAMMA: f64 = 0.5;

/// The most rows that a pilot is fitted to, and the most rows² × features, which is about a second.
const MOST_ROWS: usize = 3000;
const MOST_WORK: usize = 10_000_000_000;
/// A pilot holds four matrices of f64, and takes at most half of the budget.
const BYTES_PER_ENTRY: usize = 64;
/// The rows on which the penalty is chosen, and the powers of √10 that are tried.
const PENALTY_ROWS: usize = 500;
const PENALTY_POWERS: std::ops::RangeInclusive<i32> = -6..=4;
/// More targets than this are replaced by so many sums with random signs. Those keep squared errors
/// and gradients in proportion, and the time then does not grow with the number of classes.
const MOST_TARGETS: usize = 64;
/// Rows nearer than this are the same, and the Laplace kernel has no gradient between them.
const SAME_ROW: f64 = 1e-6;
/// Rows of a kernel matrix enough to be worth a task.
const ROWS_A_TASK: usize = 16;

/// The default kernel of a table, as a relative spec.
pub(crate) fn kernel() -> Spec {
    let term = |name, view, share: f64| Spec::new(name).with("view", view).with("weight", share);
    let terms = vec![
        term("linear", "robust", LINEAR_SHARE),
        term("laplace", "robust", LAPLACE_SHARE).with("gamma", LAPLACE_GAMMA),
        term("gaussian", "ranks", GAUSSIAN_SHARE).with("gamma", GAUSSIAN_GAMMA),
    ];
    Spec::combine("sum", terms)
}

/// A table and its labels, ready for pilot models under any column weights.
pub(super) struct Pilot<'a> {
    table: &'a Matrix,
    labels: Labels<'a>,
    robust: Arc<Scales>,
    ranks: Arc<Scales>,
    /// The rows that the models are fitted to.
    rows: Vec<usize>,
    /// The mean and the deviation of each target.
    target_moments: Vec<(f64, f64)>,
    /// A row of signs for each target, if they are [too many](MOST_TARGETS).
    mixing: Option<Matrix>,
    /// A row for each of `rows`, standardised and mixed.
    targets: Matrix,
    /// The weight of each of `rows`, with a mean of 1.
    row_weights: Vec<f64>,
}

/// What a pilot model tells of each column.
#[derive(Clone)]
pub(super) struct Relevance {
    /// The mean squared gradient along it.
    pub(super) gradients: Vec<f64>,
    /// The same times the column's variance, which is small for a rare category.
    pub(super) importances: Vec<f64>,
}

/// Ridge, fitted to a pilot's rows.
pub(super) struct PilotModel<'a> {
    pilot: &'a Pilot<'a>,
    robust: View<'a>,
    ranks: View<'a>,
    /// What multiplies the linear, Laplace and Gaussian kernels.
    factors: [f64; 3],
    /// The squared distances among the rows, in each view.
    robust_distances: Matrix,
    rank_distances: Matrix,
    /// A row for each of the rows, and a column a target.
    coefficients: Matrix,
}

/// The pilot's rows under one style of scale.
struct View<'a> {
    scales: &'a Scales,
    /// The weights of the columns, scaled to give a mean squared distance of 1.
    weights: Vec<f64>,
    features: Matrix,
}

impl<'a> Pilot<'a> {
    pub(super) fn new(inputs: &'a Inputs, labels: Labels<'a>, run: &Run) -> Result<Self> {
        let table = table(inputs)?;
        let robust = Scales::of(Style::Robust, inputs, run)?;
        let ones = vec![1.0; table.columns()];
        let steps = Steps::within(usize::MAX, inputs, &ones, run)?.count;
        let ranks = Scales::of(Style::Ranks { steps }, inputs, run)?;

        let features = table.columns() + ranks.widths(&ones).sum::<usize>();
        let entries = (MOST_WORK / features).min(run.context.memory() / BYTES_PER_ENTRY);
        let most_rows = entries.isqrt().clamp(2, MOST_ROWS);
        let drawn = Random::new(run.seed, "pilot rows").sample(labels.rows.len(), most_rows);
        let rows = pick(labels.rows, &drawn);
        let mut row_weights = pick(labels.weights, &rows);
        let mean_weight = row_weights.iter().sum::<f64>() / rows.len() as f64;
        for weight in &mut row_weights {
            *weight /= mean_weight;
        }
        let target_moments = target_moments(labels);
        let mut random = Random::new(run.seed, "pilot targets");
        let sign = |_, _| 2.0 * random.below(2) as f64 - 1.0;
        let mixing = (target_moments.len() > MOST_TARGETS)
            .then(|| Matrix::from_fn(target_moments.len(), MOST_TARGETS, sign));
        let mut pilot = Self {
            table,
            labels,
            robust,
            ranks,
            target_moments,
            mixing,
            rows,
            targets: Matrix::default(),
            row_weights,
        };
        pilot.targets = pilot.standard_targets(&pilot.rows);
        Ok(pilot)
    }

    fn standard_targets(&self, rows: &[usize]) -> Matrix {
        let numbers = self.labels.targets.as_numbers(rows);
        let standard = Matrix::from_fn(rows.len(), self.target_moments.len(), |i, k| {
            let (mean, deviation) = self.target_moments[k];
            (numbers.row(i)[k] - mean) / deviation
        });
        match &self.mixing {
            Some(signs) => dense::product(&standard, signs),
            None => standard,
        }
    }

    pub(super) fn fit(&self, column_weights: &[f64], run: &Run) -> Result<PilotModel<'_>> {
        let table = self.table.select(&self.rows);
        let robust = View::new(&self.robust, column_weights, &table);
        let ranks = View::new(&self.ranks, column_weights, &table);
        let robust_distances = robust.measure(ROBUST_DISTANCE, None, run)?;
        let rank_distances = ranks.measure(RANK_DISTANCE, None, run)?;
        // The linear kernel's variance is half the mean squared distance, and a radial kernel's is 1
        // less its mean.
        let factors = [
            2.0 * LINEAR_SHARE,
            LAPLACE_SHARE / radial_variance(LAPLACE, &robust_distances),
            GAUSSIAN_SHARE / radial_variance(GAUSSIAN, &rank_distances),
        ];
        let products = robust.measure(Measure::Dot, None, run)?;
        let kernel = kernel_values(factors, products, &robust_distances, &rank_distances);
        Ok(PilotModel {
            pilot: self,
            coefficients: self.solve(kernel, run)?,
            robust,
            ranks,
            factors,
            robust_distances,
            rank_distances,
        })
    }

    /// The coefficients, under the penalty that leave-one-out prefers.
    fn solve(&self, kernel: Matrix, run: &Run) -> Result<Matrix> {
        let gram = Stored::shared(kernel);
        let count = self.rows.len();
        let some = Random::new(run.seed, "pilot penalty").sample(count, PENALTY_ROWS);
        let sample = Sample {
            rows: &some,
            targets: Some(&Targets::Values(self.targets.clone())),
            weights: &self.row_weights,
            groups: None,
            trial: false,
            rank: None,
            loss: None,
        };
        let alphas = PENALTY_POWERS.map(|power| 10_f64.powf(f64::from(power) / 2.0));
        let alphas: Vec<f64> = alphas.rev().collect();
        let predictions =
            RidgePath::new(Bias::Free, &*gram, &sample, run)?.predict(&alphas, run)?;
        let truth = self.targets.select(&some);
        let weights = pick(&self.row_weights, &some);
        let score = |predicted: &Matrix| -squared_error(predicted, &truth, &weights);
        let alpha = alphas[stats::argmax(&predictions.iter().map(score).collect::<Vec<_>>())];

        let all: Vec<usize> = (0..count).collect();
        let penalties: Vec<f64> = self
            .row_weights
            .iter()
            .map(|weight| alpha / weight)
            .collect();
        let (factor, _) = dense::factor_gram(&*gram, &all, &penalties, &dense::JITTERS, run)?;
        let mut solved = self.targets.transposed();
        factor.solve(solved.values_mut());
        Ok(solved.transposed())
    }
}

const LAPLACE: Shape = Shape::Laplace(LAPLACE_GAMMA);
const GAUSSIAN: Shape = Shape::Gaussian(GAUSSIAN_GAMMA);
const ROBUST_DISTANCE: Measure = Measure::FineDistance {
    rate: LAPLACE_GAMMA * LAPLACE_GAMMA,
};
const RANK_DISTANCE: Measure = Measure::Distance {
    rate: GAUSSIAN_GAMMA,
};

impl PilotModel<'_> {
    /// The weighted sum of squared errors at these rows of the table.
    pub(super) fn error(&self, rows: &[usize], run: &Run) -> Result<f64> {
        let new = Some(&self.pilot.table.select(rows));
        let kernel = kernel_values(
            self.factors,
            self.robust.measure(Measure::Dot, new, run)?,
            &self.robust.measure(ROBUST_DISTANCE, new, run)?,
            &self.ranks.measure(RANK_DISTANCE, new, run)?,
        );
        let predicted = dense::column_products(&kernel, &self.coefficients);
        let weights = pick(self.pilot.labels.weights, rows);
        Ok(squared_error(
            &predicted,
            &self.pilot.standard_targets(rows),
            &weights,
        ))
    }

    /// The model's first function at these features, by the plain formula.
    #[cfg(test)]
    pub(super) fn predict_features(&self, robust: &[f64], ranks: &[f64]) -> f64 {
        let [linear, laplace, gaussian] = self.factors;
        let term = |j: usize| {
            let x = self.robust.features.row(j);
            let far = stats::squared_distance(self.ranks.features.row(j), ranks);
            linear * stats::dot(x, robust)
                + laplace * (-LAPLACE_GAMMA * stats::squared_distance(x, robust).sqrt()).exp()
                + gaussian * (-GAUSSIAN_GAMMA * far).exp()
        };
        let rows = 0..self.coefficients.rows();
        rows.map(|j| self.coefficients.row(j)[0] * term(j)).sum()
    }

    #[cfg(test)]
    pub(super) fn features(&self) -> [&Matrix; 2] {
        [&self.robust.features, &self.ranks.features]
    }

    /// The gradients at each row, along its robust features and along its ranks.
    ///
    /// Of several targets, each row takes a sum with its own random signs. The mean square of its
    /// gradient is that of all targets together, at the cost of one.
    pub(super) fn gradients(&self, run: &Run) -> [Matrix; 2] {
        let [linear, laplace, gaussian] = self.factors;
        let coefficients = &self.coefficients;
        let random = &mut Random::new(run.seed, "pilot signs");
        let signs = Matrix::from_fn(coefficients.rows(), coefficients.columns(), |_, k| {
            if k == 0 || random.below(2) == 0 {
                1.0
            } else {
                -1.0
            }
        });
        let mixed = dense::row_products(&signs, coefficients);

        let laplace_slope = |value: f64, squared_distance: f64| {
            let distance = squared_distance.sqrt();
            let is_apart = distance > SAME_ROW;
            if is_apart {
                laplace * LAPLACE_GAMMA * value / distance
            } else {
                0.0
            }
        };
        let gaussian_slope = |value: f64, _: f64| gaussian * 2.0 * GAUSSIAN_GAMMA * value;
        let robust = &self.robust.features;
        let ranks = &self.ranks.features;
        let mut along_robust = radial_gradients(
            LAPLACE,
            laplace_slope,
            &self.robust_distances,
            &mixed,
            robust,
        );
        let of_linear = dense::product(&signs, &dense::column_products(coefficients, robust));
        dense::add_scaled(&mut along_robust, linear, &of_linear);
        let along_ranks = radial_gradients(
            GAUSSIAN,
            gaussian_slope,
            &self.rank_distances,
            &mixed,
            ranks,
        );
        [along_robust, along_ranks]
    }

    pub(super) fn relevance(&self, run: &Run) -> Relevance {
        let [along_robust, along_ranks] = self.gradients(run).map(|it| self.mean_squares(&it));
        let robust_variances = feature_variances(&self.robust.features);
        let rank_variances = feature_variances(&self.ranks.features);
        let mut of_steps = along_ranks.iter().zip(rank_variances).map(|(g, v)| g * v);
        let mut relevance = Relevance {
            gradients: Vec::new(),
            importances: Vec::new(),
        };
        for (column, steps) in self.ranks.scales.widths(&self.ranks.weights).enumerate() {
            let of_ranks: f64 = of_steps.by_ref().take(steps).sum();
            // By the chain rule, the gradient along the unweighted column has its weight as a factor.
            let unweighted = along_robust[column] * self.robust.weights[column].powi(2);
            relevance.gradients.push(unweighted + of_ranks);
            relevance
                .importances
                .push(along_robust[column] * robust_variances[column] + of_ranks);
        }
        relevance
    }

    fn mean_squares(&self, gradients: &Matrix) -> Vec<f64> {
        let mut sums = vec![0.0; gradients.columns()];
        for (row, weight) in gradients.iter().zip(&self.pilot.row_weights) {
            for (sum, gradient) in sums.iter_mut().zip(row) {
                *sum += weight * gradient * gradient / gradients.rows() as f64;
            }
        }
        sums
    }
}

impl<'a> View<'a> {
    fn new(scales: &'a Scales, column_weights: &[f64], table: &Matrix) -> Self {
        // Two rows drawn at random lie twice the variance apart.
        let spread = 2.0 * scales.variance(column_weights);
        let factor = if spread.is_normal() {
            spread.sqrt().recip()
        } else {
            1.0
        };
        let weights: Vec<f64> = column_weights
            .iter()
            .map(|weight| weight * factor)
            .collect();
        Self {
            scales,
            features: scales.features(table, &weights),
            weights,
        }
    }

    /// The `measure` between the pilot's rows and `new` ones, or else among themselves.
    fn measure(&self, measure: Measure, new: Option<&Matrix>, run: &Run) -> Result<Matrix> {
        let new = new.map(|table| self.scales.features(table, &self.weights));
        let matrix = gram::of_dense(&self.features, new.as_ref(), measure, Precision::Single);
        let (height, width) = matrix.shape();
        let rows: Vec<usize> = (0..height).collect();
        let columns: Vec<usize> = (0..width).collect();
        gram::entries(&*matrix, &rows, &columns, new.is_none(), run)
    }
}

/// The mean and deviation of each target. Two classes are one target, and all classes share a
/// deviation, so that a rare one does not count the most.
fn target_moments(labels: Labels) -> Vec<(f64, f64)> {
    let numbers = labels.values();
    let weights = labels.row_weights();
    let of_target =
        |k: usize| stats::moments(numbers.iter().zip(&weights).map(|(y, &w)| (y[k], w)));
    let mut moments: Vec<(f64, f64)> = (0..numbers.columns()).map(of_target).collect();
    let are_classes = matches!(labels.targets, Targets::Classes { .. });
    if are_classes && moments.len() == 2 {
        moments.pop();
    }
    for (_, deviation) in &mut moments {
        if are_classes || !deviation.is_normal() {
            *deviation = 1.0;
        }
    }
    moments
}

/// A radial kernel's variance in feature space.
fn radial_variance(shape: Shape, squared_distances: &Matrix) -> f64 {
    // Every sixteenth row tells the mean well enough.
    let rows = squared_distances.iter().step_by(16);
    let mut values: Vec<f64> = rows.flatten().copied().collect();
    f64::map(shape, &mut values);
    let variance = 1.0 - values.iter().sum::<f64>() / values.len() as f64;
    variance.max(1e-3)
}

/// Turns the inner `products` into the sum of the three kernels, plus 1 for a bias.
fn kernel_values(
    [linear, laplace, gaussian]: [f64; 3],
    mut products: Matrix,
    robust_distances: &Matrix,
    rank_distances: &Matrix,
) -> Matrix {
    let width = products.columns();
    parallel::for_each_row(products.values_mut(), width, ROWS_A_TASK, &|i, row| {
        let near = shaped(LAPLACE, robust_distances.row(i));
        let near_in_rank = shaped(GAUSSIAN, rank_distances.row(i));
        for ((value, near), near_in_rank) in row.iter_mut().zip(near).zip(near_in_rank) {
            *value = 1.0 + linear * *value + laplace * near + gaussian * near_in_rank;
        }
    });
    products
}

fn shaped(shape: Shape, squared_distances: &[f64]) -> Vec<f64> {
    let mut values = squared_distances.to_vec();
    f64::map(shape, &mut values);
    values
}

/// Σⱼ aᵢⱼ·sᵢⱼ·(xⱼ − xᵢ) for each row i, where s is the `slope` at a kernel value and its d².
fn radial_gradients(
    shape: Shape,
    slope: impl Fn(f64, f64) -> f64 + Sync,
    squared_distances: &Matrix,
    coefficients: &Matrix,
    features: &Matrix,
) -> Matrix {
    let mut pulls = coefficients.clone();
    parallel::for_each_row(
        pulls.values_mut(),
        features.rows(),
        ROWS_A_TASK,
        &|i, row| {
            let distances = squared_distances.row(i);
            for ((pull, value), &distance) in
                row.iter_mut().zip(shaped(shape, distances)).zip(distances)
            {
                *pull *= slope(value, distance);
            }
            // The terms in xᵢ go on the diagonal, so that one product gives the whole sum.
            row[i] -= row.iter().sum::<f64>();
        },
    );
    dense::product(&pulls, features)
}

fn squared_error(predicted: &Matrix, truth: &Matrix, weights: &[f64]) -> f64 {
    let rows = predicted.iter().zip(truth.iter()).zip(weights);
    rows.map(|((f, y), weight)| weight * stats::squared_distance(f, y))
        .sum()
}
