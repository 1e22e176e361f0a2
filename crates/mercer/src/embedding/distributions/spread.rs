//! How far the points of some distributions spread. Ladders of bandwidths are set by it.

use super::pilot::Pilot;
use crate::data::{Bags, Inputs, Matrix};
use crate::distribution::atoms;
use crate::gram::points;
use crate::kernel::Geometry;
use crate::random::Random;
use crate::{Result, Run, stats};

/// The pairs of points that are drawn. Their median is far more precise than the rungs of a ladder.
const PAIRS: usize = 4000;

/// The median squared distance between points and their squared norms, from a sample.
pub(super) fn geometry(inputs: &Inputs, run: &Run) -> Result<Geometry> {
    if let Inputs::Cohort(_) = inputs {
        let of_pilot = geometry(&Pilot::draw(inputs, run)?.sample, run)?;
        // The points that were not drawn reach further.
        return Ok(Geometry {
            largest: 2.0 * of_pilot.largest,
            ..of_pilot
        });
    }
    let (bags, widths) = atoms::parts(inputs)?;
    let mut sampler = PointSampler::new(bags, widths, Random::new(run.seed, "bandwidth"));
    let mut distances = Vec::new();
    let mut mean_norm = 0.0;
    for _ in 0..PAIRS {
        let x = sampler.draw();
        let y = sampler.draw();
        distances.push(stats::squared_distance(&x, &y));
        mean_norm += stats::dot(&x, &x) / PAIRS as f64;
    }
    Ok(Geometry {
        distance: stats::median_positive(distances).unwrap_or(1.0),
        norm: mean_norm,
        largest: points::reach(bags.points(), &vec![0.0; bags.dim()]),
    })
}

/// Draws points from all distributions pooled.
struct PointSampler<'a> {
    centres: &'a Matrix,
    widths: Option<&'a Matrix>,
    /// The running total of the atoms' masses, or `None` if every atom is as likely.
    cumulative_masses: Option<Vec<f64>>,
    random: Random,
}

impl<'a> PointSampler<'a> {
    fn new(bags: &'a Bags, widths: Option<&'a Matrix>, random: Random) -> Self {
        let cumulative_masses = bags.weights().map(|_| {
            let mut masses = bags.masses();
            let mut total = 0.0;
            for mass in &mut masses {
                total += *mass;
                *mass = total;
            }
            masses
        });
        Self {
            centres: bags.points(),
            widths,
            cumulative_masses,
            random,
        }
    }

    fn draw_atom(&mut self) -> usize {
        let Some(cumulative) = &self.cumulative_masses else {
            return self.random.below(self.centres.rows());
        };
        let last = cumulative.len() - 1;
        let wanted = self.random.uniform() * cumulative[last];
        cumulative.partition_point(|&sum| sum < wanted).min(last)
    }

    /// A random atom, or if that is a box, a uniform point within it.
    fn draw(&mut self) -> Vec<f64> {
        let atom = self.draw_atom();
        let mut point = self.centres.row(atom).to_vec();
        if let Some(widths) = self.widths {
            for (x, width) in point.iter_mut().zip(widths.row(atom)) {
                *x += width * (self.random.uniform() - 0.5);
            }
        }
        point
    }
}
