//! The `fourier` embedding, t(P, Q) = ∫ P̂ conj(Q̂) dµ for a measure µ on frequencies: its
//! parameters, and the values of them that a search tries.
//!
//! It is `mean` with µ's characteristic function as its base, and is computed as that.

use super::mean::{MEAN, bandwidths, finish_grids};
use super::{plan, spread};
use crate::data::Inputs;
use crate::distribution::base::FOURIER_NAME;
use crate::embedding::Entry;
use crate::error::ensure;
use crate::kernel::Geometry;
use crate::spec::{Domain, Grid};
use crate::{Result, Run, Spec};

/// The ratio of neighbouring scales, which halves the bandwidth.
const SCALE_FACTOR: f64 = 2.0;

pub(super) const FOURIER: Entry = Entry {
    name: FOURIER_NAME,
    keys: &[
        (
            "measure",
            Domain::Choice(&["gaussian", "cauchy", "laplace"]),
        ),
        ("scale", Domain::Positive),
        ("frequencies", Domain::Vector),
        ("weights", Domain::Vector),
        ("smooth", Domain::NonNegative),
        ("bin", Domain::Positive),
        ("shifts", Domain::Count(1, 64)),
        ("error", Domain::NonNegative),
    ],
    grids,
    build: plan::build,
    ..MEAN
};

/// A grid for each measure that competes.
fn grids(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
    let gives = |key| spec.get(key).is_some();
    if gives("frequencies") {
        ensure!(
            !gives("measure") && !gives("scale"),
            usage: "`frequencies` are a measure of their own; leave out `measure` and `scale`"
        );
    } else {
        ensure!(!gives("weights"), usage: "`weights` belong to `frequencies`; give those too");
    }
    let geometry = spread::geometry(inputs, run)?;
    let grid = |measure: &str| grid_of_measure(spec, measure, &geometry, inputs.width());
    let grids = match spec.values("measure") {
        _ if gives("frequencies") => vec![Grid::new(spec)],
        [] => vec![grid("gaussian")],
        measures => measures.iter().map(|measure| grid(measure)).collect(),
    };
    finish_grids(spec, grids, &geometry, inputs, run)
}

/// The candidates with one measure, for points of `dim` coordinates.
fn grid_of_measure(spec: &Spec, measure: &str, geometry: &Geometry, dim: usize) -> Grid {
    // At rung 0, the kernel falls about as far over a typical distance as that of `mean` does.
    let unit = match measure {
        "cauchy" => 1.0 / (dim as f64).sqrt(),
        "laplace" => std::f64::consts::FRAC_1_SQRT_2,
        _ => 1.0,
    };
    let scales = bandwidths(unit / geometry.distance.sqrt(), SCALE_FACTOR);
    Grid::new(&spec.clone().with("measure", measure)).ladder("scale", scales)
}
