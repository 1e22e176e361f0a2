//! Kernels of the distance. All are 1 at distance 0.

use mercer_simd::Shape;

use super::{Entry, Formula};
use crate::Verdict::Yes;
use crate::gram::{Function, Measure};
use crate::spec::{Domain::Positive, Ladder};

/// A positive mixture of Gaussian kernels keeps ∬ k dν dν > 0 for every non-zero signed measure ν.
const MIXTURE: &str = "the kernel is a positive mixture of Gaussian-type kernels (Theorem 2.2 iii)";

/// The usual gamma gives the value e^−½ at the median distance, whose inverse (or inverse square) is `unit`.
fn gammas(unit: f64) -> Ladder {
    Ladder {
        unit: 0.5 * unit,
        factor: 4.0,
        start: -1..=2,
        reach: -4..=5,
    }
}

/// exp(−gamma·d²).
pub(super) const GAUSSIAN: Entry = Entry {
    name: "gaussian",
    keys: &[("gamma", Positive)],
    grid: |grid, _, geometry| grid.ladder("gamma", gammas(1.0 / geometry.distance)),
    build: |spec| {
        let rate = spec.value("gamma")?;
        let function = Function::Shape(Shape::Gaussian(rate));
        Ok(Formula::new(
            Measure::Distance { rate },
            function,
            Yes,
            "the kernel is Gaussian-type (Theorem 2.2 iii)",
        ))
    },
};

/// exp(−gamma·d).
pub(super) const LAPLACE: Entry = Entry {
    name: "laplace",
    keys: &[("gamma", Positive)],
    grid: |grid, _, geometry| grid.ladder("gamma", gammas(1.0 / geometry.distance.sqrt())),
    build: |spec| {
        let gamma: f64 = spec.value("gamma")?;
        Ok(Formula::new(
            Measure::FineDistance {
                rate: gamma * gamma,
            },
            Function::Shape(Shape::Laplace(gamma)),
            Yes,
            MIXTURE,
        ))
    },
};

/// (1 + gamma·d²)^−alpha.
pub(super) const STUDENT: Entry = Entry {
    name: "student",
    keys: &[("gamma", Positive), ("alpha", Positive)],
    grid: |grid, _, geometry| {
        grid.ladder("gamma", gammas(1.0 / geometry.distance))
            .default("alpha", 1)
    },
    build: |spec| {
        let (gamma, alpha): (f64, f64) = (spec.value("gamma")?, spec.value("alpha")?);
        Ok(Formula::new(
            Measure::Distance {
                rate: gamma * alpha,
            },
            Function::Shape(Shape::Student(gamma, alpha)),
            Yes,
            MIXTURE,
        ))
    },
};
