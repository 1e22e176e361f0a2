//! Kernels of the distance d. All are 1 at distance 0, and all are universal.
//!
//! Each tells its [`Measure`] a `rate`: about how fast it falls with d², and so how much an error
//! in d² matters.

use mercer_simd::Shape;

use super::{Entry, Formula};
use crate::Verdict;
use crate::gram::{Function, Measure};
use crate::spec::{Domain::Positive, Ladder};

/// A positive mixture of Gaussian kernels keeps ∬ k dν dν > 0 for every non-zero signed measure ν.
const MIXTURE: &str = "the kernel is a positive mixture of Gaussian-type kernels (Theorem 2.2 iii)";

/// exp(−gamma·d²).
pub(super) const GAUSSIAN: Entry = Entry {
    name: "gaussian",
    keys: &[("gamma", Positive)],
    grid: |grid, _, geometry| grid.ladder("gamma", gammas(geometry.distance)),
    build: |spec| {
        let gamma = spec.value("gamma")?;
        let measure = Measure::Distance { rate: gamma };
        let reason = "the kernel is Gaussian-type (Theorem 2.2 iii)";
        Ok(universal(measure, Shape::Gaussian(gamma), reason))
    },
};

/// exp(−gamma·d).
pub(super) const LAPLACE: Entry = Entry {
    name: "laplace",
    keys: &[("gamma", Positive)],
    grid: |grid, _, geometry| grid.ladder("gamma", gammas(geometry.distance.sqrt())),
    build: |spec| {
        let gamma: f64 = spec.value("gamma")?;
        let rate = gamma * gamma;
        let measure = Measure::FineDistance { rate };
        Ok(universal(measure, Shape::Laplace(gamma), MIXTURE))
    },
};

/// (1 + gamma·d²)^−alpha.
pub(super) const STUDENT: Entry = Entry {
    name: "student",
    keys: &[("gamma", Positive), ("alpha", Positive)],
    grid: |grid, _, geometry| {
        grid.ladder("gamma", gammas(geometry.distance))
            .default("alpha", 1)
    },
    build: |spec| {
        let gamma: f64 = spec.value("gamma")?;
        let alpha: f64 = spec.value("alpha")?;
        let rate = gamma * alpha;
        let measure = Measure::Distance { rate };
        Ok(universal(measure, Shape::Student(gamma, alpha), MIXTURE))
    },
};

/// The candidates for a gamma that multiplies d or d², given the `median` of that. The usual one
/// makes the product ½ there, which is the median heuristic.
fn gammas(median: f64) -> Ladder {
    Ladder {
        unit: 0.5 * (1.0 / median),
        factor: 4.0,
        start: -1..=2,
        reach: -4..=5,
    }
}

fn universal(measure: Measure, shape: Shape, reason: &str) -> Formula {
    Formula::new(measure, Function::Shape(shape), Verdict::Yes, reason)
}
