//! Taylor kernels: power series of the inner product with no negative coefficient (Theorems 2.1 and 2.2).

use std::sync::Arc;

use super::{Entry, Formula};
use crate::Verdict::{No, Unproved, Yes};
use crate::error::ensure;
use crate::gram::{Function, Measure};
use crate::spec::Domain::{Choice, Positive, Vector};
use crate::spec::Ladder;
use crate::{Result, Spec};

const MOST_TERMS: usize = 4096;

/// exp(gamma·t).
pub(super) const EXPONENTIAL: Entry = Entry {
    name: "exponential",
    keys: &[("gamma", Positive)],
    grid: |grid, _, geometry| {
        grid.ladder(
            "gamma",
            Ladder {
                unit: 1.0 / geometry.largest,
                factor: 4.0,
                start: -1..=1,
                reach: -3..=2,
            },
        )
    },
    build: |spec| {
        let gamma: f64 = spec.value("gamma")?;
        let function = Function::Plain(Arc::new(move |t| (gamma * t).exp()));
        Ok(Formula::new(
            Measure::Dot,
            function,
            Yes,
            "every Taylor coefficient of exp is positive (Theorem 2.2 ii)",
        ))
    },
};

/// (1 − gamma·t)^−alpha.
pub(super) const BINOMIAL: Entry = Entry {
    name: "binomial",
    keys: &[("gamma", Positive), ("alpha", Positive)],
    // The top rung leaves room for new examples of twice the largest squared norm.
    grid: |grid, _, geometry| {
        grid.ladder(
            "gamma",
            Ladder {
                unit: 0.5 / geometry.largest,
                factor: 4.0,
                start: -2..=0,
                reach: -4..=0,
            },
        )
        .default("alpha", 1)
    },
    build: |spec| {
        let (gamma, alpha): (f64, f64) = (spec.value("gamma")?, spec.value("alpha")?);
        let function = Function::Plain(Arc::new(move |t| (1.0 - gamma * t).powf(-alpha)));
        let reason = "every coefficient of the binomial series is positive (Theorem 2.1 ii)";
        Ok(Formula {
            radius: 1.0 / gamma,
            ..Formula::new(Measure::Dot, function, Yes, reason)
        })
    },
};

/// Σ aₙ(gamma·t)ⁿ. With `tail`, the list is the start of an infinite series, exact to rounding below `radius`.
pub(super) const TAYLOR: Entry = Entry {
    name: "taylor",
    keys: &[
        ("coefficients", Vector),
        ("gamma", Positive),
        ("radius", Positive),
        ("tail", Choice(&["positive", "unknown"])),
    ],
    grid: |grid, _, _| grid,
    build: |spec| {
        let (coefficients, gamma) = (spec.vector("coefficients")?, spec.value_or("gamma", 1.0)?);
        ensure!(
            coefficients.iter().all(|&a| a >= 0.0) && coefficients.iter().any(|&a| a > 0.0),
            usage: "the coefficients of `taylor` must not be negative or all zero, or it is no kernel"
        );
        ensure!(spec.get("tail").is_none() || spec.get("radius").is_some(), usage: "`taylor` with a `tail` needs the `radius` up to which the list is exact");
        let (verdict, reason) = match spec.get("tail") {
            None => (No, "a finite list of Taylor coefficients is a polynomial"),
            Some("positive") if coefficients.iter().all(|&a| a > 0.0) => (
                Yes,
                "every Taylor coefficient is declared positive (Theorem 2.2 ii)",
            ),
            Some(_) => (
                Unproved,
                "Theorem 2.2 ii needs every Taylor coefficient to be positive",
            ),
        };
        let function = Function::Plain(Arc::new(move |t| {
            coefficients
                .iter()
                .rev()
                .fold(0.0, |sum, a| sum * gamma * t + a)
        }));
        let radius = spec.value_or("radius", f64::INFINITY)? / gamma;
        Ok(Formula {
            radius,
            ..Formula::new(Measure::Dot, function, verdict, reason)
        })
    },
};

/// The kernel Σ aₙtⁿ of any series with aₙ = `coefficient(n)` ≥ 0, for examples whose squared norm is below `radius`.
///
/// The spec lists as many terms as f64 can tell apart at that radius, so a model that uses it saves and loads like
/// any other. Set `all_positive` if you know that every aₙ > 0, which makes the kernel universal.
///
/// ```
/// let geometric = mercer::kernel::taylor(|_| 1.0, 0.5, true)?;
/// assert!(mercer::kernel::taylor(|_| 1.0, 1.0, true).is_err(), "the series diverges at 1");
/// # Ok::<(), mercer::Error>(())
/// ```
pub fn taylor(coefficient: impl Fn(usize) -> f64, radius: f64, all_positive: bool) -> Result<Spec> {
    ensure!(radius > 0.0 && radius.is_finite(), usage: "the radius of a series must be a finite number above 0");
    let coefficients: Vec<f64> = (0..MOST_TERMS)
        .map(coefficient)
        .take_while(|&a| a != f64::INFINITY)
        .collect();
    ensure!(coefficients.iter().all(|&a| a >= 0.0), usage: "a Taylor coefficient is negative or NaN, so the series is no kernel");
    let terms: Vec<f64> = coefficients
        .iter()
        .enumerate()
        .map(|(n, a)| (a.ln() + n as f64 * radius.ln()).exp())
        .collect();
    let total: f64 = terms.iter().sum();
    let needed = terms
        .iter()
        .rposition(|&term| term > 1e-18 * total)
        .map_or(usize::MAX, |last| last + 1);
    ensure!(
        needed < terms.len().saturating_sub(8),
        usage: "the series does not converge at {radius} within {} terms; give a radius inside its radius of convergence",
        terms.len()
    );
    let list: Vec<String> = coefficients[..needed]
        .iter()
        .map(|a| format!("{a:e}"))
        .collect();
    let spec = Spec::new(TAYLOR.name)
        .with("coefficients", format!("[{}]", list.join(",")))
        .with("radius", radius);
    Ok(spec.with("tail", if all_positive { "positive" } else { "unknown" }))
}
