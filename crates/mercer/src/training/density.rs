//! The integral of a kernel, which turns a mixture of kernels into a density.

use std::f64::consts::PI;

use libm::lgamma;
use rustc_hash::FxHashSet;

use super::job::Job;
use crate::data::Inputs;
use crate::embedding::Composite;
use crate::learner::Link;
use crate::{Run, Spec};

/// How volume is measured where the examples lie.
pub(super) struct Volume {
    /// The dimension of their space. Only plain vectors have one.
    dimension: Option<usize>,
    /// The logarithm of what scaling multiplies volumes by.
    log_stretch: f64,
}

impl Volume {
    pub(super) fn new(job: &Job, composite: &Composite) -> Self {
        let is_plain = match &composite.terms[..] {
            [term] => term.spec.name() == "identity" && !term.normalize && term.weight == 1.0,
            _ => false,
        };
        let dimension = match job.inputs() {
            Inputs::Dense(matrix) if is_plain => Some(matrix.columns()),
            Inputs::Sparse(sparse) if is_plain => {
                let (_, indices, _) = sparse.parts();
                Some(indices.iter().collect::<FxHashSet<_>>().len())
            }
            _ => None,
        };
        Self {
            dimension,
            log_stretch: job.scaler.log_stretch(),
        }
    }

    /// The logarithm of ∫k(x, y)dy in the data's own units, if that is finite.
    pub(super) fn log_integral(&self, kernel: &Spec) -> Option<f64> {
        let d = self.dimension? as f64;
        let gamma: f64 = kernel.value("gamma").ok()?;
        // ∫exp(−γr²) = (π/γ)^(d/2)
        let gaussian = d / 2.0 * (PI / gamma).ln();
        let scaled = match kernel.name() {
            "gaussian" | "rbf" => gaussian,
            // ∫exp(−γr) = π^(d/2)·Γ(d + 1) / (γ^d·Γ(d/2 + 1))
            "laplace" => gaussian - d / 2.0 * gamma.ln() + lgamma(d + 1.0) - lgamma(d / 2.0 + 1.0),
            // ∫(1 + γr²)^−α = (π/γ)^(d/2)·Γ(α − d/2) / Γ(α), if α > d/2
            "student" => {
                let alpha: f64 = kernel.value("alpha").ok()?;
                if alpha <= d / 2.0 {
                    return None;
                }
                gaussian + lgamma(alpha - d / 2.0) - lgamma(alpha)
            }
            _ => return None,
        };
        Some(scaled - self.log_stretch)
    }

    /// What turns a mixture of `kernel` into a density, or else into a novelty score.
    pub(super) fn link(&self, kernel: &Spec, run: &Run) -> Link {
        let Some(log_volume) = self.log_integral(kernel) else {
            run.note(
                "a density needs plain vectors and a kernel with a finite integral, \
                 so this model gives a novelty score",
            );
            return Link::Novelty;
        };
        Link::Density { log_volume }
    }
}
