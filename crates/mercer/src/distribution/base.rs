//! The base kernel: the kernel k(x, y) on single points that a `mean` or `fourier` spec names.
//!
//! `mean` names it directly. `fourier` names a measure µ on frequencies, and by Bochner's theorem
//! that is the kernel k(x, y) = ∫ cos(ω·(x − y)) dµ(ω).

use mercer_simd::{Metric, Shape};

use super::atoms::{Atoms, Binning};
use super::mixture::{Mixture, Term};
use super::tiled::Tiled;
use crate::data::Matrix;
use crate::error::ensure;
use crate::gram::{Function, Measure, Stored, points};
use crate::kernel::{self, Kernel};
use crate::{Claim, Error, Result, Spec, Verdict};

/// The name of the embedding that gives its base as a measure on frequencies.
pub(crate) const FOURIER_NAME: &str = "fourier";

/// The keys of `mean` that belong to its base kernel.
pub(crate) const KERNEL_KEYS: [&str; 7] = [
    "gamma",
    "alpha",
    "offset",
    "degree",
    "coefficients",
    "radius",
    "tail",
];

/// The keys that say which base is meant.
const NAMING_KEYS: [&str; 5] = ["base", "measure", "scale", "frequencies", "weights"];

/// The keys that turn a sample into a density estimate.
const DENSITY_KEYS: [&str; 3] = ["smooth", "bin", "shifts"];

/// What the kernel is a function of.
#[derive(Clone)]
pub(crate) enum Family {
    /// x·y, under which a distribution is its mean.
    Linear,
    /// A function of x·y, with the kernel's own spec.
    Dot(Function, Spec),
    /// A function of x − y, as a mixture of Gaussians and in the form that the pair loop takes.
    Shift(Mixture, Tiled),
    /// Σ weight·cos(ω·(x − y)), over the user's frequencies, end to end, and their weights if any.
    GivenFrequencies(Vec<f64>, Option<Vec<f64>>),
}

/// A kernel on points, with what is done to a sample before it is applied.
#[derive(Clone)]
pub(crate) struct Base {
    /// The embedding with every parameter but `error`.
    pub(crate) spec: Spec,
    pub(crate) family: Family,
    /// The standard deviation of the normal that replaces each point, or 0.
    pub(crate) smooth: f64,
    pub(crate) binning: Option<Binning>,
}

/// A spec called `name`, with those of `keys` that `source` gives, in the order of `keys`.
fn with_keys_of(name: &str, source: &Spec, keys: &[&str]) -> Spec {
    let mut spec = Spec::new(name);
    for key in keys {
        if let Some(value) = source.get(key) {
            spec = spec.with(key, value);
        }
    }
    spec
}

/// The kernel that `mean` takes as its base, with those of its parameters that `spec` gives.
pub(crate) fn kernel_of(spec: &Spec, name: &str) -> Spec {
    with_keys_of(name, spec, &KERNEL_KEYS)
}

/// exp(−rate·r²) in the form that the pair loop takes.
fn tiled_gaussian(rate: f64) -> Tiled {
    Tiled::new(Measure::Distance { rate }, Shape::Gaussian(rate))
}

impl Family {
    /// The kernel that a `mean` spec names as its `base`.
    fn of_mean(spec: &Spec) -> Result<Self> {
        let kernel = kernel_of(spec, &spec.value::<String>("base")?);
        let formula = kernel::formula(&kernel)?;
        let shift = |mixture, shape| Self::Shift(mixture, Tiled::new(formula.measure, shape));
        Ok(match formula.function {
            Function::Shape(Shape::Identity) => Self::Linear,
            Function::Shape(shape @ Shape::Gaussian(gamma)) => {
                shift(Mixture::gaussian(gamma), shape)
            }
            Function::Shape(shape @ Shape::Laplace(gamma)) => shift(Mixture::laplace(gamma), shape),
            Function::Shape(shape @ Shape::Student(gamma, alpha)) => {
                shift(Mixture::student(gamma, alpha), shape)
            }
            function => {
                ensure!(
                    formula.measure == Measure::Dot,
                    usage: "`{kernel}` cannot be a base; use gaussian"
                );
                Self::Dot(function, kernel)
            }
        })
    }

    /// The characteristic function of the measure that a `fourier` spec names.
    fn of_fourier(spec: &Spec) -> Result<Self> {
        if spec.get("frequencies").is_some() {
            return Self::of_given_frequencies(spec);
        }
        // The scale is squared below, and its square must be a normal float.
        let scale: f64 = spec.value("scale")?;
        ensure!(
            (1e-150..1e150).contains(&scale),
            usage: "the `scale` of `fourier` must lie between 1e-150 and 1e150"
        );
        let rate = scale * scale;
        let tiled_by_axis = |metric, stretch, shape| Tiled {
            metric: Some(metric),
            stretch,
            ..Tiled::new(Measure::FineDistance { rate }, shape)
        };
        Ok(match spec.value::<String>("measure")?.as_str() {
            // exp(−scale·Σₖ |xₖ − yₖ|)
            "cauchy" => Self::Shift(
                Mixture::laplace(scale).on_each_axis(),
                tiled_by_axis(Metric::Absolute, 1.0, Shape::Gaussian(scale)),
            ),
            // Πₖ 1 / (1 + scale²·(xₖ − yₖ)²)
            "laplace" => Self::Shift(
                Mixture::student(rate, 1.0).on_each_axis(),
                tiled_by_axis(Metric::Product, scale, Shape::Student(1.0, 1.0)),
            ),
            // exp(−scale²·‖x − y‖² / 2)
            _ => Self::Shift(Mixture::gaussian(rate / 2.0), tiled_gaussian(rate / 2.0)),
        })
    }

    /// The kernel of a measure on finitely many frequencies, which the user lists.
    fn of_given_frequencies(spec: &Spec) -> Result<Self> {
        let mut weights = None;
        if spec.get("weights").is_some() {
            let given = spec.vector("weights")?;
            ensure!(
                given.iter().all(|&w| w >= 0.0) && given.iter().any(|&w| w > 0.0),
                usage: "the `weights` of `fourier` must not be negative or all zero, or they are \
                        no measure"
            );
            weights = Some(given);
        }
        Ok(Self::GivenFrequencies(spec.vector("frequencies")?, weights))
    }
}

impl Base {
    /// The base of a complete spec.
    pub(crate) fn new(given: &Spec) -> Result<Self> {
        let keys = [&NAMING_KEYS[..], &KERNEL_KEYS, &DENSITY_KEYS].concat();
        let spec = with_keys_of(given.name(), given, &keys);
        let family = if spec.name() == FOURIER_NAME {
            Family::of_fourier(&spec)?
        } else {
            Family::of_mean(&spec)?
        };
        let binning = match spec.get("bin") {
            Some(_) => Some(Binning {
                width: spec.value("bin")?,
                shifts: spec.value("shifts")?,
            }),
            None => None,
        };
        Ok(Self {
            smooth: spec.value_or("smooth", 0.0)?,
            spec,
            family,
            binning,
        })
    }

    /// The kernel, with its smoothing, if it is a mixture of Gaussians.
    pub(crate) fn mixture(&self, dim: usize) -> Option<Mixture> {
        let Family::Shift(mixture, _) = &self.family else {
            return None;
        };
        Some(mixture.smoothed(self.smooth, dim))
    }

    /// The kernel between points, with its smoothing, if the pair loop can compute it.
    pub(crate) fn tiled(&self, dim: usize) -> Option<Tiled> {
        match &self.family {
            Family::Dot(Function::Shape(shape), _) => Some(Tiled::new(Measure::Dot, *shape)),
            Family::Shift(_, tiled) if self.smooth == 0.0 => Some(*tiled),
            // Only a single Gaussian keeps its form when it is smoothed.
            _ => match self.mixture(dim)?.terms[..] {
                [Term { weight, rate }] => Some(Tiled {
                    factor: weight,
                    ..tiled_gaussian(rate)
                }),
                _ => None,
            },
        }
    }

    /// Whether the kernel is positive definite, which a finite approximation needs.
    pub(crate) fn is_definite(&self) -> bool {
        let Family::Dot(_, kernel) = &self.family else {
            return true;
        };
        Kernel::new(kernel).is_ok_and(|kernel| kernel.is_definite())
    }

    /// Refuses atoms on which the kernel has no formula, diverges or overflows.
    pub(crate) fn check(&self, atoms: &Atoms) -> Result<()> {
        let Family::Dot(_, kernel) = &self.family else {
            return Ok(());
        };
        let has_extent = |widths: &Matrix| widths.values().iter().any(|&width| width > 0.0);
        if self.smooth > 0.0 || atoms.widths.as_deref().is_some_and(has_extent) {
            return Err(Error::usage(format!(
                "the base `{}` has no exact integral over bins or smoothed points; use \
                 base=gaussian, laplace, student or linear",
                kernel.name()
            )));
        }
        // A kernel checks its range when it is applied, and for that it needs only the largest
        // squared norm. So it is applied to an empty matrix.
        let largest = points::reach(atoms.centres.points(), &vec![0.0; atoms.centres.dim()]);
        let no_products = Stored::shared(Matrix::default());
        ensure!(
            Kernel::new(kernel)?.gram(&[(no_products, largest)]).is_ok(),
            "the base `{kernel}` overflows, or leaves its radius of convergence, at a point of \
             squared norm {largest:.4e}; lower gamma, or use base=gaussian"
        );
        Ok(())
    }

    /// Whether distinct distributions have distinct images. As all have mass 1, normalising changes
    /// nothing.
    pub(crate) fn injective(&self) -> Claim {
        let yes = |reason: &str| Claim::new(Verdict::Yes, reason);
        let no = |reason: &str| Claim::new(Verdict::No, reason);
        match &self.family {
            Family::Linear => no("plain means cannot tell apart distributions with the same mean"),
            Family::GivenFrequencies(..) => {
                no("finitely many frequencies do not determine a distribution")
            }
            _ if self.binning.is_some() => no("binning forgets where in its bin a point lies"),
            Family::Shift(..) if self.spec.get("measure").is_some() => {
                yes("the Fourier transform is injective under a measure of full support")
            }
            Family::Shift(..) => yes("the mean embedding with a characteristic base is injective"),
            Family::Dot(_, kernel) => {
                let universal = kernel::formula(kernel).map(|formula| formula.universal.verdict);
                match universal {
                    Ok(Verdict::Yes) => {
                        yes("the mean embedding with a universal base is injective")
                    }
                    _ if !self.is_definite() => no("the base is not positive definite"),
                    Ok(Verdict::No) => no("a polynomial base sees only finitely many moments"),
                    _ => Claim::new(
                        Verdict::Unproved,
                        "the base is not known to be characteristic",
                    ),
                }
            }
        }
    }
}
