//! The `mean` embedding, ρ(P) = ∫ k(x, ·) dP(x) for a base kernel k: its parameters, and the values
//! of them that a search tries.

use super::{budget, plan, spread, views};
use crate::data::{Inputs, Kind};
use crate::distribution::base::{KERNEL_KEYS, kernel_of};
use crate::embedding::Entry;
use crate::error::ensure;
use crate::kernel::{self, Geometry};
use crate::spec::{Domain, Grid, Ladder, tidy};
use crate::{Result, Run, Spec};

/// The ratio of neighbouring values of gamma, which halves a Gaussian's bandwidth.
const GAMMA_FACTOR: f64 = 4.0;
/// The histograms that are averaged along each axis if the user gives only `bin`.
const DEFAULT_SHIFTS: usize = 5;

/// The kernels that may be a base.
const BASES: &[&str] = &[
    "gaussian",
    "rbf",
    "laplace",
    "student",
    "linear",
    "polynomial",
    "sigmoid",
    "exponential",
    "binomial",
    "taylor",
];

pub(super) const MEAN: Entry = Entry {
    name: "mean",
    kinds: &[Kind::Distribution, Kind::Histogram],
    keys: &[
        ("base", Domain::Choice(BASES)),
        ("gamma", Domain::Positive),
        ("alpha", Domain::Positive),
        ("offset", Domain::Real),
        ("degree", Domain::Count(0, 100)),
        ("coefficients", Domain::Vector),
        ("radius", Domain::Positive),
        ("tail", Domain::Choice(&["positive", "unknown"])),
        ("smooth", Domain::NonNegative),
        ("bin", Domain::Positive),
        ("shifts", Domain::Count(1, 64)),
        ("error", Domain::NonNegative),
        views::SIZE,
        views::PIECES,
    ],
    normalize: false,
    grids,
    build: plan::build,
    sweep: Some(plan::sweep),
};

/// The rungs of a bandwidth, for every base that is a function of x − y.
pub(super) fn bandwidths(unit: f64, factor: f64) -> Ladder {
    Ladder {
        unit,
        factor,
        start: -1..=3,
        reach: -2..=6,
    }
}

/// A grid for each base that competes.
fn grids(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
    let bases = competing_bases(spec);
    for key in KERNEL_KEYS {
        // A parameter need only suit one of the bases.
        if !bases.iter().any(|base| check_key(spec, base, key).is_ok()) {
            check_key(spec, bases[0], key).map_err(|error| error.at("the base of `mean`"))?;
        }
    }
    if spec.get("size").is_some() {
        let is_radial = |base: &&str| ["gaussian", "rbf", "laplace", "student"].contains(base);
        let is_plain = ["smooth", "bin", "shifts"]
            .iter()
            .all(|key| spec.get(key).is_none());
        ensure!(
            bases.iter().all(is_radial) && is_plain && inputs.kind() == Kind::Distribution,
            usage: "`size` is for bags of points under a gaussian, laplace or student base, \
                    without `smooth` or `bin`; leave it out"
        );
    }
    // Plain means need no scale, which spares a cohort its pilot.
    let geometry = if bases == ["linear"] && matches!(inputs, Inputs::Cohort(_)) {
        Geometry {
            distance: 1.0,
            norm: 1.0,
            largest: 1.0,
        }
    } else {
        spread::geometry(inputs, run)?
    };
    let grids = bases
        .iter()
        .map(|base| grid_of_base(spec, base, &geometry))
        .collect::<Result<_>>()?;
    finish_grids(spec, grids, &geometry, inputs, run)
}

/// Plain means compete unless the user asked for a base, a bandwidth or a density estimate.
fn competing_bases(spec: &Spec) -> Vec<&str> {
    let asks_for_shape = ["gamma", "smooth", "bin", "shifts", "size"]
        .iter()
        .any(|key| spec.get(key).is_some());
    match spec.values("base") {
        [] if asks_for_shape => vec!["gaussian"],
        [] => vec!["gaussian", "linear"],
        given => given.iter().map(String::as_str).collect(),
    }
}

/// Checks that the kernel `base` takes the parameter `key`, if `spec` gives it.
fn check_key(spec: &Spec, base: &str, key: &str) -> Result<()> {
    let mut kernel = Spec::new(base);
    if let Some(value) = spec.get(key) {
        kernel = kernel.with(key, value);
    }
    kernel::check(&kernel)
}

/// The candidates with one base.
fn grid_of_base(given: &Spec, base: &str, geometry: &Geometry) -> Result<Grid> {
    // Drop the parameters that were meant for another base.
    let mut spec = given.clone().with("base", base);
    for key in KERNEL_KEYS {
        if check_key(given, base, key).is_err() {
            spec = spec.without(key);
        }
    }
    let usual_kernel = kernel::grid(&kernel_of(&spec, base), &[*geometry])?.usual();

    let mut grid = Grid::new(&spec);
    grid = match base {
        // Plain means win a tie, but no more: they lose to a bandwidth that saves one example.
        "linear" => grid.rougher(-1.0),
        "taylor" => grid,
        _ => grid.ladder("gamma", gamma_ladder(base, &usual_kernel, geometry)?),
    };
    for key in KERNEL_KEYS {
        if let Some(value) = usual_kernel.get(key) {
            grid = grid.default(key, value);
        }
    }
    Ok(grid)
}

/// The values of gamma for a base that has one.
fn gamma_ladder(base: &str, usual_kernel: &Spec, geometry: &Geometry) -> Result<Ladder> {
    Ok(match base {
        // The median heuristic: at rung 0, the exponent is −1/2 at the median distance.
        "gaussian" | "rbf" | "student" => bandwidths(0.5 / geometry.distance, GAMMA_FACTOR),
        "laplace" => bandwidths(0.5 / geometry.distance.sqrt(), GAMMA_FACTOR),
        // A higher rung would leave the radius of convergence.
        "binomial" => Ladder {
            unit: usual_kernel.value("gamma")?,
            factor: GAMMA_FACTOR,
            start: -1..=0,
            reach: -3..=0,
        },
        _ => Ladder {
            unit: usual_kernel.value("gamma")?,
            factor: GAMMA_FACTOR,
            start: -1..=1,
            reach: -3..=2,
        },
    })
}

/// Completes the grids of `spec` with the binning that `mean` and `fourier` share, and says what
/// the first will take.
pub(super) fn finish_grids(
    spec: &Spec,
    mut grids: Vec<Grid>,
    geometry: &Geometry,
    inputs: &Inputs,
    run: &Run,
) -> Result<Vec<Grid>> {
    if spec.get("bin").is_some() || spec.get("shifts").is_some() {
        ensure!(
            !matches!(inputs, Inputs::Histograms(_)),
            usage: "`bin` and `shifts` make histograms of samples, but these are histograms \
                    already; leave them out"
        );
        // Half the typical difference between two points along one axis.
        let width = tidy((geometry.distance / inputs.width() as f64).sqrt() / 2.0);
        grids = grids
            .into_iter()
            .map(|grid| grid.default("bin", &width))
            .map(|grid| grid.default("shifts", DEFAULT_SHIFTS))
            .collect();
    }
    budget::announce(&grids[0].usual(), inputs, run)?;
    Ok(grids)
}
