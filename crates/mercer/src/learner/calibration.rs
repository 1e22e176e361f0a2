//! Probabilities and intervals, learned from predictions for examples that the machine was not trained on.

use super::gp::Posterior;
use super::pairs;
use crate::data::Matrix;
use crate::stats::argmax;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Calibration {
    /// For each pair of classes a row (slope, offset): the first has probability σ(slope·value + offset).
    Pairs(Matrix),
    /// For each target a row of absolute errors, ascending. Quantiles have a row for each nested pair of levels.
    Errors(Matrix),
    /// A Gaussian process's own uncertainty, which needs no held-out examples.
    Posterior(Posterior),
}

/// The number of nested pairs among this many levels.
pub(crate) fn nested(levels: usize) -> usize {
    (levels / 2).max(1)
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// Platt's fit to (value, is first class, weight), with his softened targets so that separated data stay finite.
fn platt(cases: &[(f64, bool, f64)]) -> [f64; 2] {
    let mean = cases.iter().map(|case| case.2).sum::<f64>() / cases.len().max(1) as f64;
    let count = |side: bool| {
        cases
            .iter()
            .filter(|case| case.1 == side)
            .map(|case| case.2 / mean)
            .sum::<f64>()
    };
    let (firsts, seconds) = (count(true), count(false));
    let unit = cases.iter().map(|case| case.0.abs()).fold(1e-300, f64::max);
    let soften = |side: bool| {
        if side {
            (firsts + 1.0) / (firsts + 2.0)
        } else {
            1.0 / (seconds + 2.0)
        }
    };
    let cases: Vec<[f64; 3]> = cases
        .iter()
        .map(|&(value, side, weight)| [value / unit, soften(side), weight / mean])
        .collect();
    let loss = |[slope, offset]: [f64; 2]| {
        let each = |[value, target, weight]: &[f64; 3]| {
            let z = slope * value + offset;
            weight * (z.max(0.0) + (-z.abs()).exp().ln_1p() - target * z)
        };
        cases.iter().map(each).sum::<f64>()
    };
    let prior = [0.0, ((firsts + 1.0) / (seconds + 1.0)).ln()];
    let (mut fit, mut best) = (prior, loss(prior));
    for _ in 0..100 {
        let (mut gradient, mut hessian) = ([0.0; 2], [1e-9, 0.0, 1e-9]);
        for [value, target, weight] in &cases {
            let p = sigmoid(fit[0] * value + fit[1]);
            let (error, curve) = (weight * (p - target), weight * p * (1.0 - p));
            gradient = [gradient[0] + error * value, gradient[1] + error];
            hessian = [
                hessian[0] + curve * value * value,
                hessian[1] + curve * value,
                hessian[2] + curve,
            ];
        }
        let determinant = hessian[0] * hessian[2] - hessian[1] * hessian[1];
        let step = [
            hessian[2] * gradient[0] - hessian[1] * gradient[1],
            hessian[0] * gradient[1] - hessian[1] * gradient[0],
        ];
        let trial =
            |halvings| [0, 1].map(|k| fit[k] - step[k] / determinant * 0.5_f64.powi(halvings));
        if (step[0] * gradient[0] + step[1] * gradient[1]) / determinant < 1e-8 {
            break;
        }
        let Some(better) = (0..30)
            .map(trial)
            .map(|trial| (trial, loss(trial)))
            .find(|trial| trial.1 < best)
        else {
            break;
        };
        (fit, best) = better;
    }
    // A machine that does worse than chance on held-out examples says nothing beyond the prior.
    if fit[0] > 0.0 {
        [fit[0] / unit, fit[1]]
    } else {
        prior
    }
}

/// The probabilities that best agree with the pairwise `odds` (Wu, Lin and Weng's second method).
fn couple(odds: &Matrix, tolerance: f64, p: &mut [f64]) {
    let classes = p.len();
    let against = |a: usize| {
        (0..classes)
            .filter(|&b| b != a)
            .map(|b| odds.row(b)[a].powi(2))
            .sum::<f64>()
    };
    let q = Matrix::from_fn(classes, classes, |a, b| {
        if a == b {
            against(a)
        } else {
            -odds.row(a)[b] * odds.row(b)[a]
        }
    });
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    p.fill(1.0 / classes as f64);
    for _ in 0..100.max(classes) {
        let mut qp: Vec<f64> = q.iter().map(|row| dot(row, p)).collect();
        let mut energy = dot(&qp, p);
        if qp
            .iter()
            .all(|value| (value - energy).abs() < tolerance / classes as f64)
        {
            break;
        }
        for a in 0..classes {
            let change = (energy - qp[a]) / q.row(a)[a];
            let shrink = 1.0 / (1.0 + change);
            energy = (energy + change * (change * q.row(a)[a] + 2.0 * qp[a])) * shrink * shrink;
            p[a] += change;
            p.iter_mut().for_each(|p| *p *= shrink);
            qp.iter_mut()
                .zip(q.row(a))
                .for_each(|(qp, q)| *qp = (*qp + change * q) * shrink);
        }
    }
}

/// Makes class `winner` the most probable by the least change: it shares evenly with the classes that beat it.
pub(crate) fn reconcile(p: &mut [f64], winner: usize) {
    let mut rivals: Vec<usize> = (0..p.len()).filter(|&class| class != winner).collect();
    rivals.sort_by(|&a, &b| p[b].total_cmp(&p[a]));
    let (mut total, mut pooled) = (p[winner], 0);
    while pooled < rivals.len() && p[rivals[pooled]] * (pooled + 1) as f64 >= total * (1.0 - 1e-4) {
        total += p[rivals[pooled]];
        pooled += 1;
    }
    let share = total / (pooled + 1) as f64 * (1.0 - 1e-5);
    rivals[..pooled].iter().for_each(|&class| p[class] = share);
    p[winner] = total - share * pooled as f64;
    debug_assert_eq!(argmax(p), winner);
}

impl Calibration {
    /// From held-out margins for each pair of classes, with each row's class and weight.
    pub(crate) fn of_pairs(
        values: &Matrix,
        classes: usize,
        codes: &[usize],
        weights: &[f64],
    ) -> Self {
        let mut members = vec![Vec::new(); classes];
        codes
            .iter()
            .enumerate()
            .for_each(|(row, &code)| members[code].push(row));
        let fit = |(pair, (a, b)): (usize, (usize, usize))| {
            let rows = members[a].iter().chain(&members[b]);
            platt(
                &rows
                    .map(|&row| (values.row(row)[pair], codes[row] == a, weights[row]))
                    .collect::<Vec<_>>(),
            )
        };
        let fits: Vec<[f64; 2]> = pairs(classes).enumerate().map(fit).collect();
        Self::Pairs(Matrix::from_fn(fits.len(), 2, |pair, k| fits[pair][k]))
    }

    /// From held-out predictions and the true values.
    pub(crate) fn of_errors(predicted: &Matrix, truth: &Matrix) -> Self {
        let mut errors = Matrix::from_fn(truth.columns(), truth.rows(), |k, row| {
            (predicted.row(row)[k] - truth.row(row)[k]).abs()
        });
        (0..errors.rows()).for_each(|target| errors.row_mut(target).sort_by(f64::total_cmp));
        Self::Errors(errors)
    }

    /// From held-out `quantiles`: how far the `truth` lies outside the outermost pair, the next pair, and so on. A lone
    /// level pairs with itself.
    pub(crate) fn of_quantiles(mut quantiles: Matrix, truth: &[f64]) -> Self {
        (0..quantiles.rows()).for_each(|row| quantiles.row_mut(row).sort_by(f64::total_cmp));
        let last = quantiles.columns() - 1;
        let outside = |k: usize, i: usize| {
            (quantiles.row(i)[k] - truth[i]).max(truth[i] - quantiles.row(i)[last - k])
        };
        let mut errors = Matrix::from_fn(nested(last + 1), truth.len(), outside);
        (0..errors.rows()).for_each(|pair| errors.row_mut(pair).sort_by(f64::total_cmp));
        Self::Errors(errors)
    }

    /// Sets each class's probability from the pairwise `values`. Class `winner` gets the largest.
    pub(crate) fn probabilities(fits: &Matrix, values: &[f64], winner: usize, p: &mut [f64]) {
        Self::coupled(fits, values, 1e-4, p);
        reconcile(p, winner);
    }

    /// Sets each class's probability from the pairwise `values`, to within `tolerance`.
    pub(crate) fn coupled(fits: &Matrix, values: &[f64], tolerance: f64, p: &mut [f64]) {
        let mut odds = Matrix::zeros(p.len(), p.len());
        for (((a, b), fit), value) in pairs(p.len()).zip(fits.iter()).zip(values) {
            let first = sigmoid(fit[0] * value + fit[1]).clamp(1e-7, 1.0 - 1e-7);
            (odds.row_mut(a)[b], odds.row_mut(b)[a]) = (first, 1.0 - first);
        }
        if p.len() == 2 {
            p.copy_from_slice(&[odds.row(0)[1], odds.row(1)[0]])
        } else {
            couple(&odds, tolerance, p)
        }
    }

    /// The conformal half-width that covers a share `level` of new examples, given ascending held-out `errors`.
    /// It is infinite when they are too few to promise that.
    pub(crate) fn half_width(errors: &[f64], level: f64) -> f64 {
        let rank = ((errors.len() + 1) as f64 * level - 1e-9).ceil() as usize;
        errors
            .get(rank.max(1) - 1)
            .copied()
            .unwrap_or(f64::INFINITY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn platt_recovers_a_known_sigmoid() {
        let mut random = crate::random::Random::new(1, "test");
        let case = |_| {
            let value = 2.0 * random.normal();
            (value, random.uniform() < sigmoid(1.5 * value - 0.5), 1.0)
        };
        let [slope, offset] = platt(&(0..20000).map(case).collect::<Vec<_>>());
        assert!(
            (slope - 1.5).abs() < 0.06 && (offset + 0.5).abs() < 0.06,
            "{slope} {offset}"
        );
    }

    #[test]
    fn coupling_recovers_consistent_probabilities() {
        let (truth, mut p) = ([0.5, 0.3, 0.15, 0.05], [0.0; 4]);
        couple(
            &Matrix::from_fn(4, 4, |a, b| truth[a] / (truth[a] + truth[b])),
            1e-4,
            &mut p,
        );
        assert!(
            p.iter()
                .zip(truth)
                .all(|(p, truth)| (p - truth).abs() < 1e-3),
            "{p:?}"
        );
        reconcile(&mut p, 2);
        assert!(
            argmax(&p) == 2
                && (p.iter().sum::<f64>() - 1.0).abs() < 1e-12
                && (p[3] - 0.05).abs() < 1e-3
        );
    }
}
