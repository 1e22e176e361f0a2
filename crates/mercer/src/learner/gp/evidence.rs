//! The marginal likelihood, or *evidence*, of a Gaussian process, and its peak.
//!
//! Along the eigenvectors of W^½·K·W^½ the weighted targets z are independent, each with the
//! variance vⱼ = amplitude·λⱼ + noise. So
//!
//! ```text
//! log p(y) = ½·Σᵢ log wᵢ − ½·Σⱼ (log 2πvⱼ + zⱼ²/vⱼ)
//! ```
//!
//! After one eigendecomposition, each pair of variances takes only linear time to try.

use std::f64::consts::TAU;

use super::Standardised;
use crate::data::Matrix;
use crate::gram::Gram;
use crate::learner::Sample;
use crate::learner::dense::{dot, product};
use crate::learner::spectrum::Spectrum;
use crate::spec::{Grid, tidy};
use crate::{Result, Run, Spec};

/// The steps of each scan. The first is fine, as the likelihood may have several peaks.
const SCAN_STEPS: [i32; 4] = [48, 12, 12, 12];
/// Constant targets are taken to have this variance, so that their likelihood has a peak.
const LEAST_VARIANCE: f64 = 1e-12;

/// The marginal likelihood of one kernel matrix, at any amplitude and noise.
pub(crate) struct Evidence<'a> {
    spectrum: Spectrum,
    sample: &'a Sample<'a>,
}

#[derive(Clone, Copy)]
struct Variances {
    amplitude: f64,
    noise: f64,
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(gram: &dyn Gram, sample: &'a Sample<'a>, run: &Run) -> Result<Self> {
        Ok(Self {
            spectrum: Spectrum::new(gram, sample, run)?,
            sample,
        })
    }

    /// `spec` with the variances that it leaves open at their most likely, and the log marginal
    /// likelihood for each example and target.
    pub(crate) fn maximise(&self, spec: &Spec) -> Result<(Spec, f64)> {
        let rows = self.sample.rows;
        let root_weights = &self.spectrum.root_weights;
        let targets = Standardised::new(spec, self.sample)?.targets;
        let weighted = Matrix::from_fn(rows.len(), targets.columns(), |i, k| {
            root_weights[i] * targets.row(rows[i])[k]
        });
        let z = product(&self.spectrum.vectors, &weighted);
        let likelihood = Likelihood {
            spectrum: &self.spectrum,
            squares: z.iter().map(|z| dot(z, z) / z.len() as f64).collect(),
        };

        let given = |key| spec.get(key).map(|_| spec.value::<f64>(key)).transpose();
        let best = likelihood.most_likely(given("amplitude")?, given("noise")?);
        let complete = Grid::new(spec)
            .default("noise", tidy(best.noise))
            .default("amplitude", tidy(best.amplitude))
            .usual();
        let log_weights: f64 = root_weights.iter().map(|root| root.ln()).sum();
        let log_likelihood = log_weights / rows.len() as f64 - likelihood.cost(best);
        Ok((complete, log_likelihood))
    }
}

/// The likelihood of some targets, as a function of the two variances.
struct Likelihood<'a> {
    spectrum: &'a Spectrum,
    /// zⱼ², as a mean over the targets.
    squares: Vec<f64>,
}

impl Likelihood<'_> {
    /// The mean over j of `term(λⱼ, zⱼ²)`.
    fn mean(&self, term: &dyn Fn(f64, f64) -> f64) -> f64 {
        let pairs = self.spectrum.values.iter().zip(&self.squares);
        let sum: f64 = pairs.map(|(&value, &square)| term(value, square)).sum();
        sum / self.squares.len() as f64
    }

    /// −log p(y) for each example and target, without the term of the weights.
    fn cost(&self, Variances { amplitude, noise }: Variances) -> f64 {
        let noise = noise.max(amplitude * self.spectrum.least_penalty);
        let term = |eigenvalue: f64, square: f64| {
            let variance = amplitude * eigenvalue + noise;
            (TAU * variance).ln() + square / variance
        };
        self.mean(&term) / 2.0
    }

    /// The best values for the variances that are not given. Each case is a scan of one number,
    /// over a range that reaches from interpolating the targets to ignoring the kernel.
    fn most_likely(&self, amplitude: Option<f64>, noise: Option<f64>) -> Variances {
        let least_ratio = self.spectrum.least_penalty;
        let kernel_scale = self.mean(&|eigenvalue, _| eigenvalue).max(least_ratio);
        let target_scale = self.mean(&|_, square| square).max(LEAST_VARIANCE);
        match (amplitude, noise) {
            (Some(amplitude), Some(noise)) => Variances { amplitude, noise },
            (Some(amplitude), None) => {
                let with_noise = |noise| Variances { amplitude, noise };
                self.scan(amplitude * least_ratio, 10.0 * target_scale, &with_noise)
            }
            (None, Some(noise)) => {
                let with_amplitude = |amplitude| Variances { amplitude, noise };
                let low = 1e-6 * target_scale / kernel_scale;
                let high = 1e8 * target_scale / kernel_scale;
                self.scan(low, high, &with_amplitude)
            }
            (None, None) => {
                // At a ratio noise/amplitude, the best amplitude is the mean of z²/(λ + ratio).
                let with_ratio = |ratio: f64| {
                    let best = self.mean(&|eigenvalue, square| square / (eigenvalue + ratio));
                    let amplitude = best.max(LEAST_VARIANCE / (kernel_scale + ratio));
                    let noise = amplitude * ratio;
                    Variances { amplitude, noise }
                };
                self.scan(least_ratio, 1e5 * kernel_scale, &with_ratio)
            }
        }
    }

    /// The most likely `variances(x)` for x from `low` to `high`: the best of a scan that is even
    /// in log x, and then of ever finer scans around it.
    fn scan(&self, low: f64, high: f64, variances: &dyn Fn(f64) -> Variances) -> Variances {
        let mut log_low = low.min(high).ln();
        let mut log_high = high.ln();
        for steps in SCAN_STEPS {
            let step = (log_high - log_low) / f64::from(steps);
            let best = (0..=steps)
                .map(|k| log_low + f64::from(k) * step)
                .map(|log_x| (log_x, self.cost(variances(log_x.exp()))))
                .min_by(|(_, a), (_, b)| a.total_cmp(b))
                .map_or(log_low, |(log_x, _)| log_x);
            log_low = log_low.max(best - step);
            log_high = log_high.min(best + step);
        }
        variances(((log_low + log_high) / 2.0).exp())
    }
}
