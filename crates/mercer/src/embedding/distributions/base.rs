//! The kernel on points that a `mean` or `fourier` spec names. By Bochner's theorem, both name the same kind of thing.

use mercer_simd::{Metric, Shape};

use super::atoms::{Atoms, Binning};
use super::mixture::Mixture;
use super::tiled::Tiled;
use crate::data::Matrix;
use crate::error::ensure;
use crate::gram::{Function, Measure, Stored};
use crate::kernel::{self, Kernel};
use crate::{Claim, Error, Result, Spec, Verdict};

/// The keys of `mean` that belong to its base kernel.
pub(super) const KERNEL_KEYS: [&str; 7] = [
    "gamma",
    "alpha",
    "offset",
    "degree",
    "coefficients",
    "radius",
    "tail",
];

/// What the kernel is a function of.
#[derive(Clone)]
pub(super) enum Family {
    /// x·y, under which a distribution is its mean.
    Linear,
    /// A function of x·y, with the kernel's own spec.
    Dot(Function, Spec),
    /// A function of x − y, with the form that the pair loop takes.
    Shift(Mixture, Tiled),
    /// Σ weight·cos(ω·(x − y)), over the user's frequencies, end to end, and their weights if any.
    Waves(Vec<f64>, Option<Vec<f64>>),
}

/// A kernel on points, with what is done to a sample before it is applied.
#[derive(Clone)]
pub(super) struct Base {
    /// The embedding with every parameter but `error`.
    pub(super) spec: Spec,
    pub(super) family: Family,
    pub(super) smooth: f64,
    pub(super) binning: Option<Binning>,
}

fn copy(to: Spec, from: &Spec, keys: &[&str]) -> Spec {
    keys.iter()
        .filter_map(|key| Some((key, from.get(key)?)))
        .fold(to, |spec, (key, value)| spec.with(key, value))
}

/// The kernel that `mean` takes as its base, with those of its parameters that `spec` gives.
pub(super) fn kernel_of(spec: &Spec, name: &str) -> Spec {
    copy(Spec::new(name), spec, &KERNEL_KEYS)
}

fn of_mean(spec: &Spec) -> Result<Family> {
    let kernel = kernel_of(spec, &spec.value::<String>("base")?);
    let formula = kernel::formula(&kernel)?;
    let shift = |mixture, shape| Family::Shift(mixture, Tiled::new(formula.measure, shape));
    Ok(match formula.function {
        Function::Shape(Shape::Identity) => Family::Linear,
        Function::Shape(shape @ Shape::Gaussian(gamma)) => shift(Mixture::gaussian(gamma), shape),
        Function::Shape(shape @ Shape::Laplace(gamma)) => {
            shift(Mixture::laplace(gamma, false), shape)
        }
        Function::Shape(shape @ Shape::Student(gamma, alpha)) => {
            shift(Mixture::student(gamma, alpha, false), shape)
        }
        function => {
            ensure!(formula.measure == Measure::Dot, usage: "`{kernel}` cannot be a base; use gaussian");
            Family::Dot(function, kernel)
        }
    })
}

fn gaussian(rate: f64) -> Tiled {
    Tiled::new(Measure::Distance { rate }, Shape::Gaussian(rate))
}

/// The characteristic function of the measure on frequencies.
fn of_fourier(spec: &Spec) -> Result<Family> {
    if spec.get("frequencies").is_some() {
        let weights = spec
            .get("weights")
            .map(|_| spec.vector("weights"))
            .transpose()?;
        ensure!(
            weights.as_ref().is_none_or(|all| all.iter().all(|&w| w >= 0.0) && all.iter().any(|&w| w > 0.0)),
            usage: "the `weights` of `fourier` must not be negative or all zero, or they are no measure"
        );
        return Ok(Family::Waves(spec.vector("frequencies")?, weights));
    }
    let scale: f64 = spec.value("scale")?;
    ensure!((1e-150..1e150).contains(&scale), usage: "the `scale` of `fourier` must lie between 1e-150 and 1e150");
    let rate = scale * scale;
    let by_axis = |metric, stretch, shape| Tiled {
        metric: Some(metric),
        stretch,
        ..Tiled::new(Measure::FineDistance { rate }, shape)
    };
    Ok(match spec.value::<String>("measure")?.as_str() {
        "cauchy" => Family::Shift(
            Mixture::laplace(scale, true),
            by_axis(Metric::Absolute, 1.0, Shape::Gaussian(scale)),
        ),
        "laplace" => Family::Shift(
            Mixture::student(rate, 1.0, true),
            by_axis(Metric::Product, scale, Shape::Student(1.0, 1.0)),
        ),
        _ => Family::Shift(Mixture::gaussian(rate / 2.0), gaussian(rate / 2.0)),
    })
}

impl Base {
    /// The base of a complete spec.
    pub(super) fn new(given: &Spec) -> Result<Self> {
        let keys = [
            &["base", "measure", "scale", "frequencies", "weights"][..],
            &KERNEL_KEYS,
            &["smooth", "bin", "shifts"],
        ];
        let spec = copy(Spec::new(given.name()), given, &keys.concat());
        let family = if spec.name() == super::fourier::FOURIER.name {
            of_fourier(&spec)?
        } else {
            of_mean(&spec)?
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
    pub(super) fn mixture(&self, dim: usize) -> Option<Mixture> {
        let Family::Shift(mixture, _) = &self.family else {
            return None;
        };
        Some(mixture.smoothed(self.smooth, dim))
    }

    /// The kernel between points, with its smoothing, if the pair loop can compute it.
    pub(super) fn tiled(&self, dim: usize) -> Option<Tiled> {
        match &self.family {
            Family::Dot(Function::Shape(shape), _) => Some(Tiled::new(Measure::Dot, *shape)),
            Family::Shift(_, tiled) if self.smooth == 0.0 => Some(*tiled),
            _ => match self.mixture(dim)?.terms[..] {
                [(factor, rate)] => Some(Tiled {
                    factor,
                    ..gaussian(rate)
                }),
                _ => None,
            },
        }
    }

    /// Whether the kernel is positive definite, which a finite approximation needs.
    pub(super) fn is_definite(&self) -> bool {
        let Family::Dot(_, kernel) = &self.family else {
            return true;
        };
        Kernel::new(kernel).is_ok_and(|kernel| kernel.is_definite())
    }

    /// Refuses atoms on which the kernel has no formula, diverges or overflows.
    pub(super) fn check(&self, atoms: &Atoms) -> Result<()> {
        let Family::Dot(_, kernel) = &self.family else {
            return Ok(());
        };
        if self.smooth > 0.0
            || atoms
                .widths
                .as_ref()
                .is_some_and(|all| all.values().iter().any(|&width| width > 0.0))
        {
            return Err(Error::usage(format!(
                "the base `{}` has no exact integral over bins or smoothed points; use base=gaussian, laplace, student \
                 or linear",
                kernel.name()
            )));
        }
        let largest =
            crate::gram::points::reach(atoms.centres.points(), &vec![0.0; atoms.centres.dim()]);
        let checked = Kernel::new(kernel)?.gram(&[(Stored::shared(Matrix::default()), largest)]);
        checked.map(drop).map_err(|_| {
            Error::data(format!(
                "the base `{kernel}` overflows, or leaves its radius of convergence, at a point of squared norm \
                 {largest:.4e}; lower gamma, or use base=gaussian"
            ))
        })
    }

    /// Whether distinct distributions have distinct images. As all have mass 1, normalising changes nothing.
    pub(super) fn injective(&self) -> Claim {
        let (verdict, reason) = match &self.family {
            Family::Linear => (
                Verdict::No,
                "plain means cannot tell apart distributions with the same mean",
            ),
            Family::Waves(..) => (
                Verdict::No,
                "finitely many frequencies do not determine a distribution",
            ),
            _ if self.binning.is_some() => {
                (Verdict::No, "binning forgets where in its bin a point lies")
            }
            Family::Shift(..) if self.spec.get("measure").is_some() => (
                Verdict::Yes,
                "the Fourier transform is injective under a measure of full support",
            ),
            Family::Shift(..) => (
                Verdict::Yes,
                "the mean embedding with a characteristic base is injective",
            ),
            Family::Dot(_, kernel) => {
                match kernel::formula(kernel).map(|own| own.universal.verdict) {
                    Ok(Verdict::Yes) => (
                        Verdict::Yes,
                        "the mean embedding with a universal base is injective",
                    ),
                    _ if !self.is_definite() => (Verdict::No, "the base is not positive definite"),
                    Ok(Verdict::No) => (
                        Verdict::No,
                        "a polynomial base sees only finitely many moments",
                    ),
                    _ => (
                        Verdict::Unproved,
                        "the base is not known to be characteristic",
                    ),
                }
            }
        };
        Claim::new(verdict, reason)
    }
}
