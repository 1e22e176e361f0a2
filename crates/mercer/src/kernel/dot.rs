//! Kernels of the inner product that are not universal.

use mercer_simd::Shape;

use super::{Entry, Formula};
use crate::Spec;
use crate::Verdict::No;
use crate::gram::{Function, Measure};
use crate::spec::Domain::{Count, Positive, Real};
use crate::spec::Ladder;

/// t.
pub(super) const LINEAR: Entry = Entry {
    name: "linear",
    keys: &[],
    grid: |grid, _, _| grid,
    build: |_| {
        let reason = "the linear kernel gives only functions that are linear in the embedding";
        Ok(Formula::new(
            Measure::Dot,
            Function::Shape(Shape::Identity),
            No,
            reason,
        ))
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
        // Without an offset gamma only scales the kernel, which the learner's search covers.
        let homogeneous = spec.values("offset").len() == 1
            && spec
                .value::<f64>("offset")
                .is_ok_and(|offset| offset == 0.0);
        let (start, reach) = if homogeneous {
            (0..=0, 0..=0)
        } else {
            (-1..=1, -3..=2)
        };
        let gammas = Ladder {
            unit: 1.0 / geometry.norm,
            factor: 4.0,
            start,
            reach,
        };
        grid.ladder("gamma", gammas)
            .default("offset", 1)
            .default("degree", 3)
    },
    build: |spec| {
        let shape = Shape::Polynomial(
            spec.value("gamma")?,
            spec.value("offset")?,
            spec.value("degree")?,
        );
        Ok(Formula::new(
            Measure::Dot,
            Function::Shape(shape),
            No,
            "a polynomial kernel has a bounded degree",
        ))
    },
};

/// tanh(gamma·t + offset).
pub(super) const SIGMOID: Entry = Entry {
    name: "sigmoid",
    keys: &[("gamma", Positive), ("offset", Real)],
    grid: |grid, _, geometry| {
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
        Ok(Formula::new(
            Measure::Dot,
            Function::Shape(shape),
            No,
            "the sigmoid kernel is not always positive definite",
        ))
    },
};

/// Whether every matrix of this kernel is positive semi-definite.
pub(super) fn is_definite(spec: &Spec) -> bool {
    spec.name() != SIGMOID.name
        && spec
            .value_or("offset", 0.0)
            .is_ok_and(|offset| offset >= 0.0)
}
