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
//! They combine as `sum(A;B)` and `product(A;B)`. A term with `view=NAME` compares only that view
//! of the embedding, and one with `input=NAME` only that input.

mod dot;
mod radial;
mod scope;
mod series;

use std::sync::Arc;

pub(crate) use scope::Scope;
pub use series::taylor;

use crate::error::ensure;
use crate::gram::{Combined, Function, Gram, Mapped, Measure};
use crate::spec::{Domain, Grid, Key, Ladder, unknown};
use crate::{Claim, Result, Spec, Verdict, setting};

/// Every kernel, in the order in which messages list them. A new one is an [`Entry`] in the file of
/// its family, and a line here.
const ENTRIES: &[&Entry] = &[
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

/// The largest kernel value that the solvers' f32 arithmetic can take, with room for sums of them.
const LARGEST_VALUE: f64 = 1e30;

/// The candidates for the weight of a term of a sum, beside a first term of weight 1.
const TERM_WEIGHTS: Ladder = Ladder {
    unit: 1.0,
    factor: 4.0,
    start: 0..=0,
    reach: -3..=3,
};

/// A built-in kernel.
struct Entry {
    name: &'static str,
    /// The parameters that its spec may give, with their ranges.
    keys: &'static [Key],
    /// Adds candidates or defaults for what the spec leaves open.
    grid: fn(Grid, &Spec, &Geometry) -> Grid,
    /// The kernel of a spec that gives every parameter.
    build: fn(&Spec) -> Result<Formula>,
}

/// How the embedded training examples lie. Candidates for gamma are set by it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    /// The median squared distance between distinct examples.
    pub(crate) distance: f64,
    /// The mean squared norm.
    pub(crate) norm: f64,
    /// The largest squared norm.
    pub(crate) largest: f64,
}

/// One kernel with its parameters fixed: a `function` of a `measure`.
#[derive(Clone)]
pub(crate) struct Formula {
    pub(crate) measure: Measure,
    pub(crate) function: Function,
    /// Whether it is universal over an injective embedding of a compact space.
    pub(crate) universal: Claim,
    /// Squared norms must stay below this, the radius of convergence.
    radius: f64,
}

impl Formula {
    /// A kernel that converges everywhere. `reason` says why it is `universal` or not.
    fn new(measure: Measure, function: Function, universal: Verdict, reason: &str) -> Self {
        Self {
            measure,
            function,
            universal: Claim::new(universal, reason),
            radius: f64::INFINITY,
        }
    }

    /// Refuses examples whose `largest` squared norm puts this kernel, of `spec`, out of range.
    /// That norm bounds every inner product.
    fn check_range(&self, spec: &Spec, largest: f64) -> Result<()> {
        let radius = self.radius;
        ensure!(
            largest < radius,
            "`{spec}` converges only for squared norms below {radius:.4e}, its radius of \
             convergence, but an example has {largest:.4e}; lower gamma, or give the embedding \
             normalize=true"
        );
        // A kernel of the distance is never above 1.
        let fits_at = |t: f64| self.function.at(t).abs() < LARGEST_VALUE;
        ensure!(
            self.measure != Measure::Dot || (fits_at(largest) && fits_at(-largest)),
            [
                "`{spec}` overflows on an example of squared norm {largest:.4e}; ",
                "lower gamma, or use ",
                setting("scale").to("standard")
            ]
        );
        Ok(())
    }
}

fn entry(name: &str) -> Result<&'static Entry> {
    let name = if name == "rbf" { "gaussian" } else { name };
    let found = ENTRIES.iter().copied().find(|entry| entry.name == name);
    found.ok_or_else(|| {
        let names = ENTRIES.iter().map(|entry| entry.name);
        unknown("kernel", name, names.chain(["sum", "product"]))
    })
}

/// Checks names, keys and ranges.
pub(crate) fn check(spec: &Spec) -> Result<()> {
    const INPUT: Key = ("input", Domain::Text);
    const VIEW: Key = ("view", Domain::Text);
    let term_keys: &[Key] = match spec.name() {
        "sum" => &[INPUT, VIEW, ("weight", Domain::Positive)],
        "product" => &[INPUT, VIEW],
        name => return spec.check(&[entry(name)?.keys]),
    };
    spec.check_bare()?;
    for term in spec.terms() {
        term.check(&[entry(term.name())?.keys, term_keys])?;
    }
    Ok(())
}

/// The candidates of `spec`, given the geometry that each of its terms sees.
pub(crate) fn grid(spec: &Spec, geometries: &[Geometry]) -> Result<Grid> {
    let mut grids = Vec::new();
    for (term, geometry) in spec.leaves().iter().zip(geometries) {
        let mut grid = (entry(term.name())?.grid)(Grid::new(term), term, geometry);
        // The first weight would only scale the sum, which the learner's search covers.
        if spec.name() == "sum" && !grids.is_empty() {
            grid = grid.ladder("weight", TERM_WEIGHTS);
        }
        grids.push(grid);
    }
    Ok(if spec.terms().is_empty() {
        grids.remove(0)
    } else {
        Grid::combine(spec.name(), grids)
    })
}

/// The [`grid`] of `spec` before any data is seen. It has the right axes, but not their values.
pub(crate) fn outline(spec: &Spec) -> Result<Grid> {
    let unit = Geometry {
        distance: 1.0,
        norm: 1.0,
        largest: 1.0,
    };
    grid(spec, &vec![unit; spec.leaves().len()])
}

/// One kernel that is neither a sum nor a product, from a complete spec.
pub(crate) fn formula(spec: &Spec) -> Result<Formula> {
    (entry(spec.name())?.build)(spec)
}

/// A kernel, or a sum or product of several, with every parameter fixed.
#[derive(Clone)]
pub(crate) struct Kernel {
    pub(crate) spec: Spec,
    pub(crate) terms: Vec<Formula>,
}

impl Kernel {
    /// From a spec that gives every parameter.
    pub(crate) fn new(spec: &Spec) -> Result<Self> {
        Ok(Self {
            spec: spec.clone(),
            terms: spec.leaves().iter().map(formula).collect::<Result<_>>()?,
        })
    }

    /// `spec` with its open parameters at their usual values. Measuring the `geometries` takes
    /// time, so it is done only if there are any.
    pub(crate) fn usual(
        spec: &Spec,
        geometries: impl FnOnce() -> Result<Vec<Geometry>>,
    ) -> Result<Self> {
        let mut candidates = outline(spec)?;
        if !candidates.shape().is_empty() {
            candidates = grid(spec, &geometries()?)?;
        }
        Self::new(&candidates.usual())
    }

    /// What each term sees of the embedding.
    pub(crate) fn scopes(spec: &Spec) -> impl Iterator<Item = Scope<'_>> {
        spec.leaves().iter().map(Scope::of)
    }

    /// Whether `spec` has a kernel of its own for some view of the embedding.
    pub(crate) fn is_on_views(spec: &Spec) -> bool {
        Self::scopes(spec).any(|scope| scope.view.is_some())
    }

    /// Whether every matrix of this kernel is positive semi-definite. Sums and products keep that.
    pub(crate) fn is_definite(&self) -> bool {
        self.spec.leaves().iter().all(dot::is_definite)
    }

    /// The kernel's matrix. For each term, `measures` holds the matrix of its measure, and the
    /// largest squared norm among the examples.
    pub(crate) fn gram(&self, measures: &[(Arc<dyn Gram>, f64)]) -> Result<Arc<dyn Gram>> {
        let mut terms = Vec::new();
        let formulas = self.terms.iter().zip(self.spec.leaves());
        for ((formula, spec), (source, largest)) in formulas.zip(measures) {
            formula.check_range(spec, *largest)?;
            let values: Arc<dyn Gram> = Arc::new(Mapped {
                source: source.clone(),
                function: formula.function.clone(),
            });
            terms.push((spec.value_or("weight", 1.0)?, values));
        }
        if self.spec.terms().is_empty() {
            let (_, only_term) = terms.remove(0);
            return Ok(only_term);
        }
        let multiply = self.spec.name() == "product";
        Ok(Arc::new(Combined { terms, multiply }))
    }
}
