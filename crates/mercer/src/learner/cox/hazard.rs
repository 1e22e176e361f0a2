//! Estimates of the baseline hazard, from the risks of examples whose times are known.

use super::likelihood::PartialLikelihood;
use crate::learner::dense::dot;
use crate::learner::hazard::BaselineHazard;
use crate::stats;

/// The steepest slope, as a log hazard ratio for one deviation of the risks. It is reached only if
/// held-out risks order nearly all of the events, as among a few examples.
const STEEPEST: f64 = 5.0;
/// The halvings of the slope's range, which leave 1e-9 of it.
const BISECTIONS: usize = 30;

fn scaled(risks: &[f64], factor: f64) -> Vec<f64> {
    risks.iter().map(|risk| factor * risk).collect()
}

impl BaselineHazard {
    /// Breslow's estimate, with Efron's rule for ties, from the `risks` of the examples of
    /// `likelihood`.
    pub(super) fn new(likelihood: &PartialLikelihood, risks: &[f64], slope: f64) -> Self {
        let steps = likelihood.log_hazards(&scaled(risks, slope));
        let (times, log_hazards) = steps.into_iter().unzip();
        Self {
            times,
            log_hazards,
            slope,
        }
    }

    /// The estimate from `held_out` risks, at the slope under which they are likeliest.
    pub(crate) fn calibrated(likelihood: &PartialLikelihood, held_out: &[f64]) -> Self {
        Self::new(
            likelihood,
            held_out,
            Self::likeliest_slope(likelihood, held_out),
        )
    }

    /// Concordance ignores the scale of the risks, so the penalty that it picks may leave them too
    /// bold or too timid. Risks that predict nothing get a slope near 0, and so all the same curve.
    fn likeliest_slope(likelihood: &PartialLikelihood, held_out: &[f64]) -> f64 {
        let weights = likelihood.weights().iter().copied();
        let (_, deviation) = stats::moments(held_out.iter().copied().zip(weights));
        if !deviation.is_normal() {
            return 0.0;
        }
        // The loss is convex in the slope, so its derivative changes sign once at most.
        let mut low = 0.0;
        let mut high = STEEPEST / deviation;
        for _ in 0..BISECTIONS {
            let middle = (low + high) / 2.0;
            if dot(&likelihood.gradient(&scaled(held_out, middle)), held_out) < 0.0 {
                low = middle;
            } else {
                high = middle;
            }
        }
        low
    }
}
