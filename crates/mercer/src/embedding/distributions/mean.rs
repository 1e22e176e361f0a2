//! The `mean` embedding by name: its parameters and their ladders.

use super::base::{KERNEL_KEYS, kernel_of};
use super::{plan, spread};
use crate::data::{Inputs, Kind};
use crate::embedding::Entry;
use crate::kernel::{self, Geometry};
use crate::spec::{Domain, Grid, Ladder};
use crate::{Result, Run, Spec};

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

/// Checks that the kernel `base` has the parameter `key`, if `spec` gives it.
fn takes(spec: &Spec, base: &str, key: &str) -> Result<()> {
    kernel::check(
        &spec
            .get(key)
            .into_iter()
            .fold(Spec::new(base), |kernel, value| kernel.with(key, value)),
    )
}

fn grid(spec: &Spec, base: &str, geometry: &Geometry) -> Result<Grid> {
    let theirs = KERNEL_KEYS
        .into_iter()
        .filter(|key| takes(spec, base, key).is_err());
    let spec = theirs.fold(spec.clone().with("base", base), Spec::without);
    let (grid, usual) = (
        Grid::new(&spec),
        kernel::grid(&kernel_of(&spec, base), &[*geometry])?.usual(),
    );
    let grid = match base {
        // Plain means win a tie, but no more: they lose to a bandwidth that saves one example.
        "linear" => grid.rougher(-1.0),
        "taylor" => grid,
        "gaussian" | "rbf" | "student" => {
            grid.ladder("gamma", bandwidths(0.5 / geometry.distance, 4.0))
        }
        "laplace" => grid.ladder("gamma", bandwidths(0.5 / geometry.distance.sqrt(), 4.0)),
        // A higher rung would leave the radius of convergence.
        "binomial" => grid.ladder(
            "gamma",
            Ladder {
                unit: usual.value("gamma")?,
                factor: 4.0,
                start: -1..=0,
                reach: -3..=0,
            },
        ),
        _ => grid.ladder(
            "gamma",
            Ladder {
                unit: usual.value("gamma")?,
                factor: 4.0,
                start: -1..=1,
                reach: -3..=2,
            },
        ),
    };
    let defaults = KERNEL_KEYS
        .into_iter()
        .filter_map(|key| Some((key, usual.get(key)?)));
    Ok(defaults.fold(grid, |grid, (key, value)| grid.default(key, value)))
}

fn grids(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
    // Plain means compete unless the user asked for a base, a bandwidth or a density estimate.
    let plain = ["gamma", "smooth", "bin", "shifts"]
        .iter()
        .all(|key| spec.get(key).is_none());
    let bases: Vec<&str> = match spec.values("base") {
        [] if plain => vec!["gaussian", "linear"],
        [] => vec!["gaussian"],
        given => given.iter().map(String::as_str).collect(),
    };
    for key in KERNEL_KEYS {
        let taken = bases
            .iter()
            .rev()
            .map(|base| takes(spec, base, key))
            .reduce(Result::or);
        taken
            .transpose()
            .map_err(|error| error.at("the base of `mean`"))?;
    }
    // Plain means need no scale, which spares a cohort its pilot.
    let geometry = match (&bases[..], inputs) {
        (["linear"], Inputs::Cohort(_)) => Geometry {
            distance: 1.0,
            norm: 1.0,
            largest: 1.0,
        },
        _ => spread::geometry(inputs, run)?,
    };
    let grids = bases
        .iter()
        .map(|base| grid(spec, base, &geometry))
        .collect::<Result<_>>()?;
    spread::finish(spec, grids, &geometry, inputs, run)
}
