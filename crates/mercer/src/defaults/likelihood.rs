//! The shares of a sum of kernels that make the targets likeliest under a Gaussian process.
//!
//! The targets y have the covariance A = Σ wₖKₖ, where the last Kₖ is the noise. With a = A⁻¹y, the
//! log likelihood has the slope (aᵀKₖa − tr A⁻¹Kₖ)/2 in wₖ. MacKay's update multiplies each weight by
//! the ratio of those two terms. It keeps the weights positive, and needs no step size.

use std::sync::Arc;

use crate::data::{Matrix, pick};
use crate::gram::{self, Gram};
use crate::learner::Sample;
use crate::learner::dense::{self, product, row_products};
use crate::stats::moments;
use crate::{Result, Run};

/// The likelihood has all but peaked by then. Further updates only single out fewer kernels, which
/// predicted no better.
const UPDATES: usize = 15;
/// The noise starts at this share of the targets' variance, and stays above the second share of the
/// sum, which keeps A invertible.
const FIRST_NOISE: f64 = 0.05;
const LEAST_NOISE: f64 = 1e-8;
/// A kernel that accounts for fewer degrees of freedom than this is dropped.
const LEAST_FREEDOM: f64 = 0.02;

/// The bytes that [`likeliest_shares`] takes for each pair of examples.
pub(super) fn bytes_per_pair(kernels: usize) -> usize {
    (kernels + 8) * size_of::<f64>()
}

/// A share for each of `grams`, which have a variance of about 1. The shares add up to 1, and some
/// may be 0. They are equal if the targets tell nothing.
pub(super) fn likeliest_shares(
    grams: &[Arc<dyn Gram>],
    sample: &Sample,
    run: &Run,
) -> Result<Vec<f64>> {
    let count = grams.len();
    let equal = vec![1.0 / count as f64; count];
    let Some(targets) = standardised_targets(sample)? else {
        return Ok(equal);
    };
    let kernels = centred_kernels_and_noise(grams, sample, run)?;
    let mut weights = [&equal[..], &[FIRST_NOISE]].concat();
    let mut freedoms = vec![0.0; count + 1];
    for _ in 0..UPDATES {
        let Some(terms) = slope_terms(&kernels, &weights, &targets, run)? else {
            break;
        };
        for (k, term) in terms.iter().enumerate() {
            let (fit, trace) = (term[0].max(0.0), term[1]);
            freedoms[k] = weights[k] * trace;
            weights[k] *= if trace > 0.0 { fit / trace } else { 0.0 };
        }
        weights[count] = weights[count].max(LEAST_NOISE * weights.iter().sum::<f64>());
    }

    let is_needed = |k: usize| freedoms[k] >= LEAST_FREEDOM;
    let kept = |k: usize| if is_needed(k) { weights[k] } else { 0.0 };
    let total: f64 = (0..count).map(kept).sum();
    if !total.is_normal() {
        return Ok(equal);
    }
    Ok((0..count).map(|k| kept(k) / total).collect())
}

/// The targets with mean 0 and a mean variance of 1, unless they are constant. Numeric targets each
/// get a variance of 1, whatever their units.
fn standardised_targets(sample: &Sample) -> Result<Option<Matrix>> {
    let targets = sample.targets_as_numbers(sample.rows)?;
    let of_column = |k: usize| moments(targets.iter().map(move |row| (row[k], 1.0)));
    let (means, mut deviations): (Vec<f64>, Vec<f64>) =
        (0..targets.columns()).map(of_column).unzip();
    let variance = deviations.iter().map(|it| it * it).sum::<f64>() / means.len() as f64;
    if !variance.is_normal() {
        return Ok(None);
    }
    if sample.classes().is_ok() {
        deviations.fill(variance.sqrt());
    }
    let standardise =
        |i: usize, k: usize| (targets.row(i)[k] - means[k]) / deviations[k].max(f64::MIN_POSITIVE);
    let (rows, columns) = (targets.rows(), targets.columns());
    Ok(Some(Matrix::from_fn(rows, columns, standardise)))
}

/// A row for each kernel, which holds its whole centred matrix, and a last one for the noise. Laid
/// out so, the sums over kernels and over entries are both matrix products.
fn centred_kernels_and_noise(
    grams: &[Arc<dyn Gram>],
    sample: &Sample,
    run: &Run,
) -> Result<Matrix> {
    let size = sample.rows.len();
    let mean = |values: &[f64]| values.iter().sum::<f64>() / size as f64;
    let mut kernels = Matrix::zeros(grams.len() + 1, size * size);
    for (k, gram) in grams.iter().enumerate() {
        let block = gram::block(&**gram, sample.rows, sample.rows, run)?;
        let means: Vec<f64> = block.iter().map(mean).collect();
        let overall = mean(&means);
        for (i, out) in kernels.row_mut(k).chunks_mut(size).enumerate() {
            let shift = overall - means[i];
            for ((out, value), column_mean) in out.iter_mut().zip(block.row(i)).zip(&means) {
                *out = value - column_mean + shift;
            }
        }
    }
    // An example of twice the weight has half the noise.
    let weights = pick(sample.weights, sample.rows);
    let mean_weight = mean(&weights);
    let diagonal = kernels.row_mut(grams.len()).iter_mut().step_by(size + 1);
    for (entry, weight) in diagonal.zip(weights) {
        *entry = mean_weight / weight;
    }
    Ok(kernels)
}

/// A row for each kernel: aᵀKa as a mean over the targets, and tr A⁻¹K. `None` if rounding has made A
/// indefinite.
fn slope_terms(
    kernels: &Matrix,
    weights: &[f64],
    targets: &Matrix,
    run: &Run,
) -> Result<Option<Matrix>> {
    let size = targets.rows();
    let sum = product(&Matrix::from_rows(&[weights])?, kernels);
    // Centring left the constant vector no variance. The 1 gives it some, as a free bias would.
    let Some(factor) = dense::factor(size, |i, j| 1.0 + sum.values()[i * size + j], run)? else {
        return Ok(None);
    };
    let root = Matrix::new(size, size, factor.inverse_root(&|| !run.cancelled()))?;
    run.check()?;
    let inverse = row_products(&root, &root);
    let solution = product(&inverse, targets);
    let outer = row_products(&solution, &solution);
    let both = Matrix::from_rows(&[outer.values(), inverse.values()])?;
    let mut terms = row_products(kernels, &both);
    for k in 0..terms.rows() {
        terms.row_mut(k)[0] /= targets.columns() as f64;
    }
    Ok(Some(terms))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Targets;
    use crate::gram::Measure;
    use crate::random::Random;
    use crate::{Context, Precision};

    /// With orthogonal features and almost no noise, a linear kernel's likeliest weight is the square
    /// of its feature's coefficient.
    #[test]
    fn shares_are_the_variances_that_the_kernels_explain() {
        const SIZE: usize = 64;
        let wave = |k: usize, i: usize| {
            if (i >> k).is_multiple_of(2) {
                1.0
            } else {
                -1.0
            }
        };
        let features = [0, 1, 2].map(|k| Matrix::from_fn(SIZE, 1, |i, _| wave(k, i)));
        let linear = |feature| gram::of_dense(feature, None, Measure::Dot, Precision::Double);
        let mut random = Random::new(0, "noise");
        let target = |i, _| 50.0 + 2.0 * wave(0, i) - wave(1, i) + 0.01 * random.normal();
        let targets = Targets::Values(Matrix::from_fn(SIZE, 1, target));
        let sample = Sample {
            rows: &(0..SIZE).collect::<Vec<_>>(),
            targets: Some(&targets),
            weights: &[1.0; SIZE],
            groups: None,
            trial: false,
            rank: None,
            loss: None,
        };
        let run = Run::new(&Context::default(), Precision::Double, 0);
        let shares = likeliest_shares(&features.each_ref().map(linear), &sample, &run).unwrap();
        for (found, want) in shares.iter().zip([0.8, 0.2, 0.0]) {
            assert!((found - want).abs() < 0.005, "{shares:?}");
        }
    }
}
