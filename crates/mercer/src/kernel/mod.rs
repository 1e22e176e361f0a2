//! Kernels: functions of the inner product t or the distance d of two embedded examples.
//!
//! | Name | Value |
//! |---|---|
//! | `gaussian:gamma` | exp(−gamma·d²) |
//! | `laplace:gamma` | exp(−gamma·d) |
//! | `student:gamma:alpha` | (1 + gamma·d²)^−alpha |
//! | `linear` | t |
//! | `polynomial:gamma:offset:degree` | (gamma·t + offset)^degree |
//! | `sigmoid:gamma:offset` | tanh(gamma·t + offset) |
//! | `exponential:gamma` | exp(gamma·t) |
//! | `binomial:gamma:alpha` | (1 − gamma·t)^−alpha |
//! | `taylor:coefficients:gamma` | Σ aₙ(gamma·t)ⁿ |
//!
//! They combine as `sum(A;B)` and `product(A;B)`.

mod dot;
mod radial;
mod series;

use std::sync::Arc;

pub use series::taylor;

use crate::error::ensure;
use crate::gram::{Combined, Function, Gram, Mapped, Measure};
use crate::spec::{Domain, Grid, Key, Ladder, unknown};
use crate::{Claim, Result, Spec, Verdict};

/// The largest kernel value that the solvers' f32 arithmetic can take.
const LARGEST: f64 = 1e30;

/// How the embedded training examples lie. Ladders of gamma are set by it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    /// The median squared distance between distinct examples.
    pub(crate) distance: f64,
    /// The mean squared norm.
    pub(crate) norm: f64,
    /// The largest squared norm.
    pub(crate) largest: f64,
}

/// One kernel with its parameters fixed.
pub(crate) struct Formula {
    pub(crate) measure: Measure,
    pub(crate) function: Function,
    /// Whether it is universal over an injective embedding of a compact space.
    pub(crate) universal: Claim,
    /// Squared norms must stay below this, the radius of convergence.
    radius: f64,
}

impl Formula {
    fn new(measure: Measure, function: Function, verdict: Verdict, reason: &str) -> Self {
        Self {
            measure,
            function,
            universal: Claim::new(verdict, reason),
            radius: f64::INFINITY,
        }
    }
}

struct Entry {
    name: &'static str,
    keys: &'static [Key],
    grid: fn(Grid, &Spec, &Geometry) -> Grid,
    build: fn(&Spec) -> Result<Formula>,
}

const ENTRIES: [&Entry; 9] = [
    &radial::GAUSSIAN,
    &radial::LAPLACE,
    &radial::STUDENT,
    &dot::LINEAR,
    &dot::POLYNOMIAL,
    &dot::SIGMOID,
    &series::EXPONENTIAL,
    &series::BINOMIAL,
    &series::TAYLOR,
];

fn entry(name: &str) -> Result<&'static Entry> {
    let name = if name == "rbf" { "gaussian" } else { name };
    let found = ENTRIES.into_iter().find(|entry| entry.name == name);
    found.ok_or_else(|| {
        unknown(
            "kernel",
            name,
            ENTRIES
                .iter()
                .map(|entry| entry.name)
                .chain(["sum", "product"]),
        )
    })
}

/// Checks names, keys and ranges.
pub(crate) fn check(spec: &Spec) -> Result<()> {
    let extra: &[Key] = match spec.name() {
        "sum" => &[("input", Domain::Text), ("weight", Domain::Positive)],
        "product" => &[("input", Domain::Text)],
        name => return spec.check(&[entry(name)?.keys]),
    };
    spec.check_bare()?;
    spec.terms()
        .iter()
        .try_for_each(|term| term.check(&[entry(term.name())?.keys, extra]))
}

/// The candidates of `spec`, given the geometry that each of its terms sees.
pub(crate) fn grid(spec: &Spec, geometries: &[Geometry]) -> Result<Grid> {
    let mut grids = Vec::new();
    for (place, (term, geometry)) in spec.leaves().iter().zip(geometries).enumerate() {
        let grid = (entry(term.name())?.grid)(Grid::new(term), term, geometry);
        let weights = Ladder {
            unit: 1.0,
            factor: 4.0,
            start: 0..=0,
            reach: -3..=3,
        };
        grids.push(if spec.name() == "sum" && place > 0 {
            grid.ladder("weight", weights)
        } else {
            grid
        });
    }
    Ok(if spec.terms().is_empty() {
        grids.remove(0)
    } else {
        Grid::combine(spec.name(), grids)
    })
}

/// The [`grid`] of `spec` before any data is seen. It has the right axes, but not their values.
pub(crate) fn outline(spec: &Spec) -> Result<Grid> {
    grid(
        spec,
        &vec![
            Geometry {
                distance: 1.0,
                norm: 1.0,
                largest: 1.0
            };
            spec.leaves().len()
        ],
    )
}

/// One kernel that is neither a sum nor a product, from a complete spec.
pub(crate) fn formula(spec: &Spec) -> Result<Formula> {
    (entry(spec.name())?.build)(spec)
}

/// A kernel, or a sum or product of several, with every parameter fixed.
pub(crate) struct Kernel {
    pub(crate) spec: Spec,
    pub(crate) terms: Vec<Formula>,
}

impl Kernel {
    pub(crate) fn new(spec: &Spec) -> Result<Self> {
        Ok(Self {
            spec: spec.clone(),
            terms: spec.leaves().iter().map(formula).collect::<Result<_>>()?,
        })
    }

    /// `spec` with its open parameters at their usual values. The `geometries` are measured only if there are any.
    pub(crate) fn usual(
        spec: &Spec,
        geometries: impl FnOnce() -> Result<Vec<Geometry>>,
    ) -> Result<Self> {
        let outline = outline(spec)?;
        Self::new(
            &if outline.shape().is_empty() {
                outline
            } else {
                grid(spec, &geometries()?)?
            }
            .usual(),
        )
    }

    /// The named input that each term sees, or `None` for all of them.
    pub(crate) fn inputs(spec: &Spec) -> impl Iterator<Item = Option<&str>> {
        spec.leaves().iter().map(|term| term.get("input"))
    }

    /// Whether every matrix of this kernel is positive semi-definite.
    pub(crate) fn is_definite(&self) -> bool {
        self.spec.leaves().iter().all(dot::is_definite)
    }

    /// The kernel's matrix, given each term's measure and the largest squared norm among the examples.
    pub(crate) fn gram(&self, measures: &[(Arc<dyn Gram>, f64)]) -> Result<Arc<dyn Gram>> {
        let mut terms = Vec::new();
        for ((formula, spec), (source, largest)) in
            self.terms.iter().zip(self.spec.leaves()).zip(measures)
        {
            ensure!(
                *largest < formula.radius,
                "`{spec}` converges only for squared norms below {:.4e}, its radius of convergence, but an example has \
                 {largest:.4e}; lower gamma, or give the embedding normalize=true",
                formula.radius
            );
            ensure!(
                formula.measure != Measure::Dot
                    || [1.0, -1.0]
                        .iter()
                        .all(|sign| formula.function.at(sign * largest).abs() < LARGEST),
                "`{spec}` overflows on an example of squared norm {largest:.4e}; lower gamma, or use --scale standard"
            );
            let mapped: Arc<dyn Gram> = Arc::new(Mapped {
                source: source.clone(),
                function: formula.function.clone(),
            });
            terms.push((spec.value_or("weight", 1.0)?, mapped));
        }
        let multiply = self.spec.name() == "product";
        Ok(if self.spec.terms().is_empty() {
            terms.remove(0).1
        } else {
            Arc::new(Combined { terms, multiply })
        })
    }
}
