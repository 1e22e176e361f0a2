//! The SVMs on the low-rank route: their primal problems, with slightly rounded hinges, in a Nyström basis.

use super::Formulation::{self, *};
use crate::error::ensure;
use crate::gram::Gram;
use crate::learner::basis::Basis;
use crate::learner::risk::{Loss, Risk, ramp};
use crate::learner::{Function, Sample};
use crate::{Result, Run, Spec};

/// The last width over which a hinge is rounded, as a share of the margin or of the targets' deviation.
const ROUNDING: f64 = 0.06;

/// The loss of a formulation. Those with nu see a second value: the margin, the tube's width or the threshold.
struct Hinge {
    formulation: Formulation,
    /// nu or epsilon.
    parameter: f64,
}

impl Loss for Hinge {
    fn evaluate(
        &self,
        y: f64,
        values: &[f64],
        width: f64,
        slopes: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        let (f, free) = (values[0], values.get(1).copied());
        // The loss, its derivatives by f and by the free value, and the curvature that both have.
        let [loss, by_f, by_free, curvature] = match self.formulation {
            CSvc | NuSvc | OneClass => {
                let [loss, slope, curvature] = ramp(free.unwrap_or(1.0) - y * f, width);
                [
                    loss - self.parameter * free.unwrap_or(0.0),
                    -y * slope,
                    slope - self.parameter,
                    curvature,
                ]
            }
            EpsilonSvr | NuSvr => {
                let tube = free.unwrap_or(self.parameter);
                let (under, over) = (ramp(y - f - tube, width), ramp(f - y - tube, width));
                let loss = under[0] + over[0] + self.parameter * free.unwrap_or(0.0);
                [
                    loss,
                    over[1] - under[1],
                    self.parameter - under[1] - over[1],
                    under[2] + over[2],
                ]
            }
        };
        slopes
            .iter_mut()
            .zip([by_f, by_free])
            .for_each(|(out, slope)| *out = slope);
        curvatures.fill(curvature);
        loss
    }

    fn has_kinks(&self) -> bool {
        true
    }
}

/// Solves one two-class, regression or one-class problem, where `target` gives each row's sign or value.
pub(super) fn solve(
    formulation: Formulation,
    spec: &Spec,
    gram: &dyn Gram,
    basis: &Basis,
    sample: &Sample,
    target: impl Fn(usize) -> f64,
    run: &Run,
) -> Result<Function> {
    let cases: Vec<(f64, f64)> = sample
        .rows
        .iter()
        .map(|&row| (target(row), sample.weights[row]))
        .collect();
    let (c, nu, deviation) = (
        spec.value_or::<f64>("c", 1.0)?,
        spec.value_or("nu", 0.0)?,
        crate::stats::moments(cases.iter().copied()).1,
    );
    ensure!(c.is_finite(), usage: "the hard margin needs exact training; give c a finite value, or set --rank exact");
    let hinge = Hinge {
        formulation,
        parameter: spec.value_or("epsilon", nu)?,
    };
    let mut risk = Risk::new(
        gram,
        basis,
        sample.rows,
        cases,
        (1, usize::from(nu > 0.0)),
        run,
    )?;
    risk.intercept = formulation != OneClass;
    let tolerance = 0.01 * spec.value_or("tol", 1e-3)?;
    let mut unit = match formulation {
        CSvc => 1.0,
        EpsilonSvr | NuSvr => deviation.max(1e-12),
        NuSvc | OneClass => {
            0.1 * nu * sample.weight(sample.rows) * gram.diagonal(sample.rows[0]).max(1e-12)
        }
    };
    // Where the margin is free, it is not known until the hinge is narrow against it.
    for _ in 0..if matches!(formulation, NuSvc | OneClass) {
        16
    } else {
        0
    } {
        let margin = risk.minimise(&hinge, c, (unit, unit), 1e-4)?[1].bias;
        if margin > unit {
            unit = margin * if formulation == OneClass { 0.05 } else { 1.0 };
            break;
        }
        unit /= 4.0;
    }
    let mut functions = risk.minimise(&hinge, c, (unit, ROUNDING * unit), tolerance)?;
    if risk.stalled {
        run.warn("the solver stalled before it reached its tolerance; scale the data (--scale standard), or lower c");
    }
    let (free, mut function) = (
        functions[functions.len() - 1].bias,
        functions.swap_remove(0),
    );
    match formulation {
        OneClass => function.bias = -free,
        NuSvc => {
            ensure!(
                free > 0.0,
                "`{spec}` leaves no margin between the classes; raise nu, or use svc"
            );
            function.terms.iter_mut().for_each(|term| term.1 /= free);
            function.bias /= free;
        }
        _ => {}
    }
    Ok(function)
}
