//! Probabilities and intervals, learned from predictions for examples that the machine was not
//! trained on. Its predictions for its own training examples would be overconfident.
//!
//! For classes, [`platt`] turns each pair's margin into a probability, and [`coupling`] joins the
//! pairs. Ridge has a score for each class, which [`logits`] scales. For numbers, the sorted errors give conformal intervals.

mod coupling;
mod logits;
mod platt;

pub(crate) use coupling::reconcile;
pub(crate) use logits::Logits;
use platt::{HeldOut, Sigmoid};

use super::hazard::BaselineHazard;
use super::link::pairs;
use super::posterior::Posterior;
use crate::data::Matrix;
use crate::sort;

/// How closely pairwise probabilities are coupled.
const COUPLING_TOLERANCE: f64 = 1e-4;
/// No pair of classes is taken to be surer than this, as in LIBSVM. It keeps coupling well posed.
const LEAST_PROBABILITY: f64 = 1e-7;

/// What a model knows of its own uncertainty.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Calibration {
    /// For each pair of classes a row (scale, offset): the first class has the probability
    /// σ(scale·margin + offset).
    Pairs(Matrix),
    /// For each target a row of absolute errors, ascending. Quantiles have a row for each nested
    /// pair of levels.
    Errors(Matrix),
    /// A Gaussian process's own uncertainty, which needs no held-out examples.
    Posterior(Posterior),
    /// What turns a risk into a survival curve.
    Hazard(BaselineHazard),
}

/// The number of nested pairs among this many levels: the outermost two, the next two, and so on.
/// A lone level pairs with itself.
pub(crate) fn nested(levels: usize) -> usize {
    (levels / 2).max(1)
}

fn sort_each_row(matrix: &mut Matrix) {
    for row in 0..matrix.rows() {
        sort::numbers(matrix.row_mut(row));
    }
}

impl Calibration {
    /// From held-out [`own_margins`](super::Link::own_margins), with each row's class and weight.
    pub(crate) fn of_pairs(
        margins: &Matrix,
        classes: usize,
        codes: &[usize],
        weights: &[f64],
    ) -> Self {
        let mut members = vec![Vec::new(); classes];
        for (row, &code) in codes.iter().enumerate() {
            members[code].push(row);
        }
        let mut fits = Matrix::zeros(pairs(classes).count(), 2);
        for (pair, (first, second)) in pairs(classes).enumerate() {
            let held_out = |&row: &usize| HeldOut {
                margin: margins.row(row)[first + second - codes[row]],
                is_first: codes[row] == first,
                weight: weights[row],
            };
            let rows = members[first].iter().chain(&members[second]);
            let examples: Vec<HeldOut> = rows.map(held_out).collect();
            let Sigmoid { scale, offset } = Sigmoid::fit(&examples);
            fits.row_mut(pair).copy_from_slice(&[scale, offset]);
        }
        Self::Pairs(fits)
    }

    /// From held-out predictions and the true values.
    pub(crate) fn of_errors(predicted: &Matrix, truth: &Matrix) -> Self {
        let mut errors = Matrix::from_fn(truth.columns(), truth.rows(), |target, row| {
            (predicted.row(row)[target] - truth.row(row)[target]).abs()
        });
        sort_each_row(&mut errors);
        Self::Errors(errors)
    }

    /// From held-out `quantiles`, a column a level. For each [`nested`] pair, the error is how far
    /// the `truth` lies outside it. That is negative inside, so too wide a pair is narrowed.
    pub(crate) fn of_quantiles(mut quantiles: Matrix, truth: &[f64]) -> Self {
        sort_each_row(&mut quantiles);
        let levels = quantiles.columns();
        let mut errors = Matrix::from_fn(nested(levels), truth.len(), |pair, row| {
            let lower = quantiles.row(row)[pair];
            let upper = quantiles.row(row)[levels - 1 - pair];
            (lower - truth[row]).max(truth[row] - upper)
        });
        sort_each_row(&mut errors);
        Self::Errors(errors)
    }

    /// Sets each class's probability in `p` from the pairwise `margins` and their `fits`. Class
    /// `winner` gets the largest.
    pub(crate) fn probabilities(fits: &Matrix, margins: &[f64], winner: usize, p: &mut [f64]) {
        Self::coupled(fits, margins, COUPLING_TOLERANCE, p);
        reconcile(p, winner);
    }

    /// Sets each class's probability in `p` from the pairwise `margins`, to within `tolerance`.
    pub(crate) fn coupled(fits: &Matrix, margins: &[f64], tolerance: f64, p: &mut [f64]) {
        let classes = p.len();
        let mut pairwise = Matrix::zeros(classes, classes);
        for (((a, b), fit), &margin) in pairs(classes).zip(fits.iter()).zip(margins) {
            let sigmoid = Sigmoid {
                scale: fit[0],
                offset: fit[1],
            };
            let first = sigmoid
                .at(margin)
                .clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY);
            pairwise.row_mut(a)[b] = first;
            pairwise.row_mut(b)[a] = 1.0 - first;
        }
        if classes == 2 {
            p.copy_from_slice(&[pairwise.row(0)[1], pairwise.row(1)[0]]);
        } else {
            coupling::couple(&pairwise, tolerance, p);
        }
    }

    /// The conformal half-width that covers a share `level` of new examples, given n ascending
    /// held-out `errors`. It is infinite when they are too few to promise that.
    ///
    /// A new error is as likely to take any of the n + 1 ranks, so it is the ⌈(n + 1)·level⌉-th.
    pub(crate) fn half_width(errors: &[f64], level: f64) -> f64 {
        // A product that is whole but for rounding must not go up a rank.
        let rank = ((errors.len() + 1) as f64 * level - 1e-9).ceil() as usize;
        let error = errors.get(rank.max(1) - 1);
        error.copied().unwrap_or(f64::INFINITY)
    }
}
