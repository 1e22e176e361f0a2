//! The `fourier` embedding by name: t(P, Q) = ∫ P̂ conj(Q̂) dµ, which is `mean` with µ's characteristic function as base.

use super::mean::{MEAN, bandwidths};
use super::{plan, spread};
use crate::data::Inputs;
use crate::embedding::Entry;
use crate::error::ensure;
use crate::spec::{Domain, Grid};
use crate::{Result, Run, Spec};

pub(super) const FOURIER: Entry = Entry {
    name: "fourier",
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

fn grids(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
    let own = spec.get("frequencies").is_some();
    ensure!(
        !own || spec.get("measure").or(spec.get("scale")).is_none(),
        usage: "`frequencies` are a measure of their own; leave out `measure` and `scale`"
    );
    ensure!(own || spec.get("weights").is_none(), usage: "`weights` belong to `frequencies`; give those too");
    let geometry = spread::geometry(inputs, run)?;
    // At rung 0, the kernel falls about as far over a typical distance as that of `mean` does.
    let grid = |measure: &str| {
        let unit = match measure {
            "cauchy" => 1.0 / (inputs.width() as f64).sqrt(),
            "laplace" => std::f64::consts::FRAC_1_SQRT_2,
            _ => 1.0,
        };
        Grid::new(&spec.clone().with("measure", measure))
            .ladder("scale", bandwidths(unit / geometry.distance.sqrt(), 2.0))
    };
    let grids = match spec.values("measure") {
        _ if own => vec![Grid::new(spec)],
        [] => vec![grid("gaussian")],
        measures => measures.iter().map(|measure| grid(measure)).collect(),
    };
    spread::finish(spec, grids, &geometry, inputs, run)
}
