//! Taylor kernels: power series of the inner product t with no negative coefficient. One is
//! universal if every coefficient is positive (Theorems 2.1 and 2.2).

use std::sync::Arc;

use super::{Entry, Formula};
use crate::Verdict::{No, Unproved, Yes};
use crate::error::ensure;
use crate::gram::{Function, Measure};
use crate::spec::Domain::{Choice, Positive, Vector};
use crate::spec::Ladder;
use crate::{Result, Spec};

/// The most terms of a user's series that are looked at.
const MOST_TERMS: usize = 4096;
/// A term below this share of the sum is lost in the rounding of f64.
const NEGLIGIBLE_TERM: f64 = 1e-18;
/// A series counts as convergent if it ends in more than this many negligible terms. One or two
/// would prove nothing, as a series may have only odd or even terms.
const NEGLIGIBLE_RUN: usize = 8;

/// exp(gamma·t).
pub(super) const EXPONENTIAL: Entry = Entry {
    name: "exponential",
    keys: &[("gamma", Positive)],
    grid: |grid, _, geometry| {
        // The largest norm sets the unit, as it would soon swamp the others.
        let gammas = Ladder {
            unit: 1.0 / geometry.largest,
            factor: 4.0,
            start: -1..=1,
            reach: -3..=2,
        };
        grid.ladder("gamma", gammas)
    },
    build: |spec| {
        let gamma: f64 = spec.value("gamma")?;
        let function = Function::Plain(Arc::new(move |t| (gamma * t).exp()));
        let reason = "every Taylor coefficient of exp is positive (Theorem 2.2 ii)";
        Ok(Formula::new(Measure::Dot, function, Yes, reason))
    },
};

/// (1 − gamma·t)^−alpha, which converges for gamma·t below 1.
pub(super) const BINOMIAL: Entry = Entry {
    name: "binomial",
    keys: &[("gamma", Positive), ("alpha", Positive)],
    grid: |grid, _, geometry| {
        // The highest gamma leaves room for new examples of twice the largest squared norm.
        let gammas = Ladder {
            unit: 0.5 / geometry.largest,
            factor: 4.0,
            start: -2..=0,
            reach: -4..=0,
        };
        grid.ladder("gamma", gammas).default("alpha", 1)
    },
    build: |spec| {
        let gamma: f64 = spec.value("gamma")?;
        let alpha: f64 = spec.value("alpha")?;
        let function = Function::Plain(Arc::new(move |t| (1.0 - gamma * t).powf(-alpha)));
        let reason = "every coefficient of the binomial series is positive (Theorem 2.1 ii)";
        Ok(Formula {
            radius: 1.0 / gamma,
            ..Formula::new(Measure::Dot, function, Yes, reason)
        })
    },
};

/// Σ aₙ(gamma·t)ⁿ. With `tail`, the list is the start of an infinite series, and is exact to
/// rounding below `radius`.
pub(super) const TAYLOR: Entry = Entry {
    name: "taylor",
    keys: &[
        ("coefficients", Vector),
        ("gamma", Positive),
        ("radius", Positive),
        ("tail", Choice(&["positive", "unknown"])),
    ],
    grid: |grid, _, _| grid,
    build: build_taylor,
};

fn build_taylor(spec: &Spec) -> Result<Formula> {
    let coefficients = spec.vector("coefficients")?;
    let gamma = spec.value_or("gamma", 1.0)?;
    let tail = spec.get("tail");
    ensure!(
        coefficients.iter().all(|&a| a >= 0.0) && coefficients.iter().any(|&a| a > 0.0),
        usage: "the coefficients of `taylor` must not be negative or all zero, or it is no kernel"
    );
    ensure!(
        tail.is_none() || spec.get("radius").is_some(),
        usage: "`taylor` with a `tail` needs the `radius` up to which the list is exact"
    );
    let (universal, reason) = match tail {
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
    // Horner's rule.
    let function = Function::Plain(Arc::new(move |t| {
        let from_highest = coefficients.iter().rev();
        from_highest.fold(0.0, |sum, a| sum * gamma * t + a)
    }));
    Ok(Formula {
        radius: spec.value_or("radius", f64::INFINITY)? / gamma,
        ..Formula::new(Measure::Dot, function, universal, reason)
    })
}

/// The kernel Σ aₙtⁿ of any series with aₙ = `coefficient(n)` ≥ 0, for examples whose squared norm
/// is below `radius`.
///
/// The spec lists as many terms as f64 can tell apart at that radius, so a model that uses it saves
/// and loads like any other. Set `all_positive` if you know that every aₙ > 0, which makes the
/// kernel universal.
///
/// ```
/// let geometric = mercer::kernel::taylor(|_| 1.0, 0.5, true)?;
/// assert!(mercer::kernel::taylor(|_| 1.0, 1.0, true).is_err(), "the series diverges at 1");
/// # Ok::<(), mercer::Error>(())
/// ```
pub fn taylor(coefficient: impl Fn(usize) -> f64, radius: f64, all_positive: bool) -> Result<Spec> {
    ensure!(
        radius > 0.0 && radius.is_finite(),
        usage: "the radius of a series must be a finite number above 0"
    );
    // Growing coefficients may overflow long after their terms have become negligible.
    let coefficients: Vec<f64> = (0..MOST_TERMS)
        .map(coefficient)
        .take_while(|&a| a != f64::INFINITY)
        .collect();
    ensure!(
        coefficients.iter().all(|&a| a >= 0.0),
        usage: "a Taylor coefficient is negative or NaN, so the series is no kernel"
    );
    let needed = &coefficients[..terms_needed(&coefficients, radius)?];
    let list: Vec<String> = needed.iter().map(|a| format!("{a:e}")).collect();
    Ok(Spec::new(TAYLOR.name)
        .with("coefficients", format!("[{}]", list.join(",")))
        .with("radius", radius)
        .with("tail", if all_positive { "positive" } else { "unknown" }))
}

/// How many of the `coefficients` make a difference to the sum at `radius`.
fn terms_needed(coefficients: &[f64], radius: f64) -> Result<usize> {
    let count = coefficients.len();
    // In logarithms, as the power alone may overflow or underflow.
    let term = |n: usize| (coefficients[n].ln() + n as f64 * radius.ln()).exp();
    let terms: Vec<f64> = (0..count).map(term).collect();
    let total: f64 = terms.iter().sum();
    let last_needed = terms
        .iter()
        .rposition(|&term| term > NEGLIGIBLE_TERM * total);
    let needed = last_needed.map_or(usize::MAX, |last| last + 1);
    ensure!(
        needed < count.saturating_sub(NEGLIGIBLE_RUN),
        usage: "the series does not converge at {radius} within {count} terms; \
                give a radius inside its radius of convergence"
    );
    Ok(needed)
}
