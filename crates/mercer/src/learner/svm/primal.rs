//! The SVMs on the low-rank route. Each minimises ½‖f‖² + C·Σ wᵢ·loss in a Nyström basis:
//!
//! | Problem | Loss |
//! |---|---|
//! | C-SVC | max(0, 1 − y·f) |
//! | nu-SVC, one-class | max(0, ρ − y·f) − nu·ρ |
//! | epsilon-SVR | max(0, abs(y − f) − epsilon) |
//! | nu-SVR | max(0, abs(y − f) − ρ) + nu·ρ |
//!
//! ρ is a free constant: the margin, the threshold or the tube's half-width. The kinks are slightly
//! rounded, as the [risk solver](crate::learner::risk) needs a smooth loss.

use super::Formulation::{self, CSvc, EpsilonSvr, NuSvc, NuSvr, OneClass};
use super::{ensure_margin, tolerance};
use crate::error::ensure;
use crate::gram::Gram;
use crate::learner::basis::Basis;
use crate::learner::loss::{Loss, Ramp};
use crate::learner::risk::{Outputs, Risk, Smoothing, SumOfLosses};
use crate::learner::sample::target_deviation;
use crate::learner::{Function, Sample};
use crate::{Result, Run, Spec, setting};

/// A hinge ends up rounded over this share of the margin, or of the targets' deviation.
const ROUNDED_SHARE: f64 = 0.06;
/// The primal tolerance is a share of the objective. It is this much of `tol`, which bounds a gap.
const TOLERANCE_SHARE: f64 = 0.01;
/// Keeps a width of rounding above 0, for constant targets or a kernel that vanishes.
const LEAST_SCALE: f64 = 1e-12;

/// The most loose solves that look for a free margin. Each narrows the hinge fourfold.
const MARGIN_PROBES: usize = 16;
/// Their tolerance. They need only the margin's order of magnitude.
const PROBE_TOLERANCE: f64 = 1e-4;
/// A one-class function varies little about its threshold, so this share of that is its scale.
const THRESHOLD_SHARE: f64 = 0.05;

/// The loss of a formulation. Its values are f and, for those with nu, ρ.
struct Hinge {
    formulation: Formulation,
    /// nu or epsilon, or 0 for C-SVC.
    parameter: f64,
}

impl Loss for Hinge {
    fn evaluate(
        &self,
        y: f64,
        values: &[f64],
        smoothing: f64,
        gradient: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        let f = values[0];
        let rho = values.get(1).copied();
        let nu_rho = self.parameter * rho.unwrap_or(0.0);
        match self.formulation {
            CSvc | NuSvc | OneClass => {
                let shortfall = Ramp::at(rho.unwrap_or(1.0) - y * f, smoothing);
                gradient[0] = -y * shortfall.derivative;
                if let Some(by_rho) = gradient.get_mut(1) {
                    *by_rho = shortfall.derivative - self.parameter;
                }
                curvatures.fill(shortfall.curvature);
                shortfall.value - nu_rho
            }
            EpsilonSvr | NuSvr => {
                let half_width = rho.unwrap_or(self.parameter);
                let under = Ramp::at(y - f - half_width, smoothing);
                let over = Ramp::at(f - y - half_width, smoothing);
                gradient[0] = over.derivative - under.derivative;
                if let Some(by_rho) = gradient.get_mut(1) {
                    *by_rho = self.parameter - under.derivative - over.derivative;
                }
                curvatures.fill(under.curvature + over.curvature);
                under.value + over.value + nu_rho
            }
        }
    }

    fn has_kinks(&self) -> bool {
        true
    }
}

/// Solves one problem in `basis`, where `target` gives each row's sign or value.
pub(super) fn solve(
    formulation: Formulation,
    spec: &Spec,
    gram: &dyn Gram,
    basis: &Basis,
    sample: &Sample,
    target: &dyn Fn(usize) -> f64,
    run: &Run,
) -> Result<Function> {
    let c: f64 = spec.value_or("c", 1.0)?;
    let nu: f64 = spec.value_or("nu", 0.0)?;
    ensure!(
        c.is_finite(),
        usage: [
            "the hard margin needs exact training; give c a finite value, or set ",
            setting("rank").to("exact")
        ]
    );
    let hinge = Hinge {
        formulation,
        parameter: spec.value_or("epsilon", nu)?,
    };
    let outputs = Outputs {
        functions: 1,
        constants: usize::from(nu > 0.0),
    };
    let observations = sample.observations(target);
    let deviation = target_deviation(&observations);
    let loss = SumOfLosses::new(&hinge, &observations);
    let mut risk = Risk::new(gram, basis, sample.rows, outputs, run)?;
    // The one-class threshold ρ takes the place of a bias.
    risk.has_bias = formulation != OneClass;

    // The size of a meaningful difference in f, against which the hinge is rounded.
    let scale = match formulation {
        CSvc => 1.0,
        EpsilonSvr | NuSvr => deviation.max(LEAST_SCALE),
        NuSvc | OneClass => {
            // The dual coefficients sum to nu·W, so f is at most about nu·W·k(x, x).
            let kernel_scale = gram.diagonal(sample.rows[0]).max(LEAST_SCALE);
            let guess = 0.1 * nu * sample.weight(sample.rows) * kernel_scale;
            probe_free_margin(&mut risk, formulation, &loss, c, guess)?
        }
    };
    let smoothing = Smoothing {
        first: scale,
        last: ROUNDED_SHARE * scale,
    };
    let mut outputs = risk.minimise(&loss, c, smoothing, TOLERANCE_SHARE * tolerance(spec)?)?;
    risk.report_stall();

    let rho = outputs[outputs.len() - 1].bias;
    let mut function = outputs.swap_remove(0);
    match formulation {
        OneClass => function.bias = -rho,
        NuSvc => {
            // A margin of 1, as LIBSVM gives.
            ensure_margin(rho > 0.0, spec)?;
            for (_, alpha) in &mut function.terms {
                *alpha /= rho;
            }
            function.bias /= rho;
        }
        CSvc | EpsilonSvr | NuSvr => {}
    }
    Ok(function)
}

/// The scale of a problem whose margin ρ is free. A hinge that is wider than the margin hides it,
/// so the hinge is narrowed from `width` until the margin stands out.
fn probe_free_margin(
    risk: &mut Risk,
    formulation: Formulation,
    hinges: &SumOfLosses,
    c: f64,
    mut width: f64,
) -> Result<f64> {
    for _ in 0..MARGIN_PROBES {
        let smoothing = Smoothing {
            first: width,
            last: width,
        };
        let margin = risk.minimise(hinges, c, smoothing, PROBE_TOLERANCE)?[1].bias;
        if margin > width {
            return Ok(match formulation {
                OneClass => margin * THRESHOLD_SHARE,
                _ => margin,
            });
        }
        width /= 4.0;
    }
    Ok(width)
}
