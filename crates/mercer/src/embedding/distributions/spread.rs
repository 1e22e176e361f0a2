//! How the points of some distributions lie. Ladders of bandwidths are set by it.

use super::pilot::Pilot;
use super::{atoms, budget};
use crate::data::Inputs;
use crate::error::ensure;
use crate::kernel::Geometry;
use crate::random::Random;
use crate::spec::{Grid, tidy};
use crate::{Result, Run, Spec};

/// The pairs of points that are drawn.
const PAIRS: usize = 4000;

/// The median squared distance between points and their squared norms, from a sample.
pub(super) fn geometry(inputs: &Inputs, run: &Run) -> Result<Geometry> {
    if let Inputs::Cohort(_) = inputs {
        let pilot = geometry(&Pilot::draw(inputs, run)?.sample, run)?;
        // The points that were not drawn reach further.
        return Ok(Geometry {
            largest: 2.0 * pilot.largest,
            ..pilot
        });
    }
    let ((bags, widths), mut random) = (atoms::parts(inputs)?, Random::new(run.seed, "bandwidth"));
    let (points, mut total) = (bags.points(), 0.0);
    let add = |mass| {
        total += mass;
        total
    };
    let totals: Option<Vec<f64>> = bags
        .weights()
        .map(|_| bags.masses().into_iter().map(add).collect());
    let mut draw = || -> Vec<f64> {
        let atom = match &totals {
            None => random.below(points.rows()),
            Some(totals) => {
                let wanted = random.uniform() * total;
                totals
                    .partition_point(|&sum| sum < wanted)
                    .min(points.rows() - 1)
            }
        };
        let within = |(axis, x): (usize, &f64)| {
            x + widths.map_or(0.0, |all| all.row(atom)[axis] * (random.uniform() - 0.5))
        };
        points.row(atom).iter().enumerate().map(within).collect()
    };
    let (mut distances, mut norm) = (Vec::new(), 0.0);
    for _ in 0..PAIRS {
        let (a, b) = (draw(), draw());
        distances.push(a.iter().zip(&b).map(|(a, b)| (a - b) * (a - b)).sum());
        norm += a.iter().map(|a| a * a).sum::<f64>() / PAIRS as f64;
    }
    let largest = crate::gram::points::reach(points, &vec![0.0; bags.dim()]);
    Ok(Geometry {
        distance: crate::stats::median_positive(distances).unwrap_or(1.0),
        norm,
        largest,
    })
}

/// Completes the grids of `spec` with what `mean` and `fourier` share, and says what the first will take.
pub(super) fn finish(
    spec: &Spec,
    grids: Vec<Grid>,
    geometry: &Geometry,
    inputs: &Inputs,
    run: &Run,
) -> Result<Vec<Grid>> {
    let binned = spec.get("bin").or(spec.get("shifts")).is_some();
    ensure!(
        !(binned && matches!(inputs, Inputs::Histograms(_))),
        usage: "`bin` and `shifts` make histograms of samples, but these are histograms already; leave them out"
    );
    let width = tidy((geometry.distance / inputs.width() as f64).sqrt() / 2.0);
    let complete = |grid: Grid| {
        if binned {
            grid.default("bin", &width).default("shifts", 5)
        } else {
            grid
        }
    };
    let grids: Vec<Grid> = grids.into_iter().map(complete).collect();
    budget::announce(&grids[0].usual(), inputs, run)?;
    Ok(grids)
}
