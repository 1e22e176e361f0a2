//! A length scale for each column, by marginal likelihood: automatic relevance determination.
//!
//! With zⱼ = xⱼ/lengthⱼ, the targets y have the covariance Σ = S + noise·W⁻¹, where
//! Sᵢₖ = amplitude·exp(−½‖zᵢ − zₖ‖²). For any parameter θ, with a = Σ⁻¹y,
//!
//! ```text
//! ∂(−log p(y))/∂θ = ½·Σᵢₖ Rᵢₖ·∂Σᵢₖ/∂θ      R = Σ⁻¹ − a·aᵀ
//! ```
//!
//! All parameters are varied by their logarithms. ∂Sᵢₖ/∂log lengthⱼ is then Sᵢₖ·(zᵢⱼ − zₖⱼ)².

use super::Standardised;
use super::descent::{self, Slope};
use crate::data::{Matrix, pick};
use crate::learner::Sample;
use crate::learner::dense::{self, dot, product, row_products};
use crate::stats::moments;
use crate::{Result, Run, Spec, parallel};

/// The deviation of a normal prior on each length's logarithm, about its start. It is wide
/// enough to switch a column off, and keeps the length of a useless one finite.
const PRIOR_DEVIATION: f64 = 3.0;
/// The noise starts at this share of the targets' mean square.
const FIRST_NOISE: f64 = 0.1;
/// The noise is at least this share of the amplitude, so that Σ can be factorised.
const LEAST_NOISE: f64 = 1e-8;
/// The descent ends when a step gains less than this log-likelihood.
const LEAST_GAIN: f64 = 0.01;
/// The matrices of f64 that a step holds at once.
const MATRICES: f64 = 4.0;

/// The length of each column of `vectors` under which a Gaussian kernel of gamma ½ makes the targets
/// of `sample` likeliest. The variances that `spec` gives stay as they are.
pub(crate) fn likeliest_lengths(
    vectors: &Matrix,
    sample: &Sample,
    spec: &Spec,
    run: &Run,
) -> Result<Vec<f64>> {
    let size = sample.rows.len();
    run.afford(
        MATRICES * 8.0 * (size as f64).powi(2),
        &format!("finding length scales on {size} examples"),
        "give the kernel a gamma",
    )?;
    let weights = pick(sample.weights, sample.rows);
    let chosen = vectors.select(sample.rows);
    let of_column = |j: usize| moments(chosen.iter().map(|row| row[j]).zip(weights.clone()));
    let (means, deviations): (Vec<f64>, Vec<f64>) = (0..chosen.columns()).map(of_column).unzip();
    let targets = Standardised::new(spec, sample)?.targets.select(sample.rows);

    // At the start, each column adds as much to a typical squared distance of 2.
    let root_width = (chosen.columns() as f64).sqrt();
    let usable = |scale: f64| if scale.is_normal() { scale } else { 1.0 };
    let log_length = |&deviation: &f64| (usable(deviation) * root_width).ln();
    let mut start: Vec<f64> = deviations.iter().map(log_length).collect();
    let mean_square =
        usable(dot(targets.values(), targets.values()) / targets.values().len() as f64);
    let mean_weight = sample.weight(sample.rows) / size as f64;
    let amplitude = spec.value_or("amplitude", mean_square)?;
    let noise = spec.value_or("noise", FIRST_NOISE * mean_square * mean_weight)?;
    start.extend([amplitude.ln(), noise.max(f64::MIN_POSITIVE).ln()]);

    let problem = Problem {
        // Distances come from inner products, which lose less to rounding near the origin.
        vectors: Matrix::from_fn(size, means.len(), |i, j| chosen.row(i)[j] - means[j]),
        targets: targets.transposed(),
        weights,
        is_fixed: ["amplitude", "noise"].map(|key| spec.get(key).is_some()),
        start: &start,
        run,
    };
    let best = descent::minimise(&start, LEAST_GAIN, &|point| problem.slope(point))?;
    Ok(best[..vectors.columns()]
        .iter()
        .map(|log| log.exp())
        .collect())
}

/// A point is the logarithm of each length, and then of the amplitude and the noise.
struct Problem<'a> {
    vectors: Matrix,
    /// A row a target.
    targets: Matrix,
    weights: Vec<f64>,
    /// Whether the user gave the amplitude, and the noise.
    is_fixed: [bool; 2],
    start: &'a [f64],
    run: &'a Run,
}

impl Problem<'_> {
    /// −log p(y) and the prior's penalty, but for a constant; `None` if Σ cannot be factorised.
    fn slope(&self, point: &[f64]) -> Result<Option<Slope>> {
        let size = self.vectors.rows();
        let width = self.vectors.columns();
        let amplitude = point[width].exp();
        let noise = point[width + 1].exp();
        let factors: Vec<f64> = point[..width].iter().map(|log| (-log).exp()).collect();
        let z = Matrix::from_fn(size, width, |i, j| self.vectors.row(i)[j] * factors[j]);

        let kernel = gaussian_matrix(&z);
        let added = |i: usize| noise / self.weights[i] + LEAST_NOISE * amplitude;
        let entry =
            |i: usize, k: usize| amplitude * kernel.row(i)[k] + if i == k { added(i) } else { 0.0 };
        let Some(factor) = dense::factor(size, entry, self.run)? else {
            return Ok(None);
        };
        let mut solved = self.targets.clone();
        factor.solve(solved.values_mut());
        let targets = self.targets.rows() as f64;
        let half_log_determinant: f64 = factor.diagonal().iter().map(|entry| entry.ln()).sum();
        let mut cost =
            targets * half_log_determinant + 0.5 * dot(solved.values(), self.targets.values());

        // Σ⁻¹ becomes R, summed over the targets, and then M = R∘S.
        let root = Matrix::new(size, size, factor.inverse_root(&|| !self.run.cancelled()))?;
        self.run.check()?;
        let mut matrix = row_products(&root, &root);
        let by_example = solved.transposed();
        let rows = matrix.values_mut().chunks_mut(size).enumerate();
        let by_noise = parallel::map(rows, |(i, row)| {
            for (entry, other) in row.iter_mut().zip(by_example.iter()) {
                *entry = targets * *entry - dot(by_example.row(i), other);
            }
            let by_noise = 0.5 * row[i] * noise / self.weights[i];
            for (entry, value) in row.iter_mut().zip(kernel.row(i)) {
                *entry *= amplitude * value;
            }
            by_noise
        });

        // ½·Σᵢₖ Mᵢₖ(zᵢ − zₖ)² = Σᵢ zᵢ·(zᵢ·Σₖ Mᵢₖ − Σₖ Mᵢₖzₖ), since M is symmetric.
        let products = product(&matrix, &z);
        let mut gradient = vec![0.0; width + 2];
        for (i, noise_slope) in by_noise.iter().enumerate() {
            let row_sum: f64 = matrix.row(i).iter().sum();
            for (j, coordinate) in z.row(i).iter().enumerate() {
                gradient[j] += coordinate * (coordinate * row_sum - products.row(i)[j]);
            }
            gradient[width] += 0.5 * row_sum * f64::from(!self.is_fixed[0]);
            gradient[width + 1] += noise_slope * f64::from(!self.is_fixed[1]);
        }

        for ((derivative, now), start) in gradient[..width].iter_mut().zip(point).zip(self.start) {
            let deviations = (now - start) / PRIOR_DEVIATION;
            cost += 0.5 * deviations * deviations;
            *derivative += deviations / PRIOR_DEVIATION;
        }
        Ok(cost.is_finite().then_some(Slope { cost, gradient }))
    }
}

/// exp(−½‖zᵢ − zₖ‖²) for all rows of `z`.
fn gaussian_matrix(z: &Matrix) -> Matrix {
    let norms: Vec<f64> = z.iter().map(|row| dot(row, row)).collect();
    let mut matrix = row_products(z, z);
    let rows = matrix.values_mut().chunks_mut(z.rows()).zip(&norms);
    parallel::map(rows, |(row, norm)| {
        for (entry, other_norm) in row.iter_mut().zip(&norms) {
            *entry = (*entry - 0.5 * (norm + other_norm)).min(0.0).exp();
        }
    });
    matrix
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;
    use crate::{Context, Precision};

    #[test]
    fn the_gradient_is_that_of_the_cost() {
        let mut random = Random::new(0, "test");
        let problem = Problem {
            vectors: Matrix::from_fn(15, 3, |_, _| random.normal()),
            targets: Matrix::from_fn(2, 15, |_, _| random.normal()),
            weights: (0..15).map(|i| 1.0 + f64::from(i % 3)).collect(),
            is_fixed: [false; 2],
            start: &[0.0; 5],
            run: &Run::new(&Context::default(), Precision::Double, 0),
        };
        let point = [0.3, -0.2, 1.0, 0.4, -1.0];
        let slope = |point: &[f64]| problem.slope(point).unwrap().unwrap();
        for (j, derivative) in slope(&point).gradient.into_iter().enumerate() {
            let [above, below] = [1e-5, -1e-5].map(|step| {
                let mut moved = point;
                moved[j] += step;
                slope(&moved).cost
            });
            assert!(((above - below) / 2e-5 - derivative).abs() < 1e-5, "{j}");
        }
    }
}
