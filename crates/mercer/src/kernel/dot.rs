//! Kernels of the inner product t that are not universal.

use mercer_simd::Shape;

use super::{Entry, Formula};
use crate::gram::{Function, Measure};
use crate::spec::Domain::{Count, Positive, Real};
use crate::spec::Ladder;
use crate::{Spec, Verdict};

/// t.
pub(super) const LINEAR: Entry = Entry {
    name: "linear",
    keys: &[],
    grid: |grid, _, _| grid,
    build: |_| {
        let reason = "the linear kernel gives only functions that are linear in the embedding";
        Ok(not_universal(Shape::Identity, reason))
    },
};

/// (gamma·t + offset)^degree. An offset of 0 makes it homogeneous.
pub(super) const POLYNOMIAL: Entry = Entry {
    name: "polynomial",
    keys: &[
        ("gamma", Positive),
        ("offset", Real),
        ("degree", Count(0, 100)),
    ],
    grid: |grid, spec, geometry| {
        // The usual gamma brings a typical example's product with itself to 1.
        let mut gammas = Ladder {
            unit: 1.0 / geometry.norm,
            factor: 4.0,
            start: -1..=1,
            reach: -3..=2,
        };
        // Without an offset gamma only scales the kernel, which the learner's search covers.
        if is_homogeneous(spec) {
            gammas.start = 0..=0;
            gammas.reach = 0..=0;
        }
        grid.ladder("gamma", gammas)
            .default("offset", 1)
            .default("degree", 3)
    },
    build: |spec| {
        let gamma = spec.value("gamma")?;
        let offset = spec.value("offset")?;
        let degree = spec.value("degree")?;
        let reason = "a polynomial kernel has a bounded degree";
        Ok(not_universal(
            Shape::Polynomial(gamma, offset, degree),
            reason,
        ))
    },
};

/// tanh(gamma·t + offset).
pub(super) const SIGMOID: Entry = Entry {
    name: "sigmoid",
    keys: &[("gamma", Positive), ("offset", Real)],
    grid: |grid, _, geometry| {
        // Small gammas come first, as the kernel is nearly linear, and nearly definite, there.
        let gammas = Ladder {
            unit: 1.0 / geometry.norm,
            factor: 4.0,
            start: -2..=0,
            reach: -4..=2,
        };
        grid.ladder("gamma", gammas).default("offset", 0)
    },
    build: |spec| {
        let shape = Shape::Sigmoid(spec.value("gamma")?, spec.value("offset")?);
        let reason = "the sigmoid kernel is not always positive definite";
        Ok(not_universal(shape, reason))
    },
};

fn not_universal(shape: Shape, reason: &str) -> Formula {
    Formula::new(Measure::Dot, Function::Shape(shape), Verdict::No, reason)
}

/// Whether the user gave an offset of 0, and no other.
fn is_homogeneous(spec: &Spec) -> bool {
    spec.values("offset").len() == 1 && spec.value("offset").is_ok_and(|offset: f64| offset == 0.0)
}

/// Whether every matrix of this kernel is positive semi-definite. A negative offset gives a
/// polynomial some negative coefficients, and then it is not.
pub(super) fn is_definite(spec: &Spec) -> bool {
    let offset = spec.value_or("offset", 0.0);
    spec.name() != SIGMOID.name && offset.is_ok_and(|offset| offset >= 0.0)
}
