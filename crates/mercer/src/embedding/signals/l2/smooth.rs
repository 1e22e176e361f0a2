//! Curves convolved with a normal of deviation h, as dense vectors whatever their grids.
//!
//! A curve is a constant plus a ramp from each knot, as steep as the slope bends there, and a smoothed ramp has a
//! closed form. The result varies no faster than the normal does, so Gauss–Legendre panels 2h wide integrate products
//! to about nine digits. A curve's vector is its values at their nodes, times the roots of the weights.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use super::measure::Measure;
use crate::Run;
use crate::embedding::signals::curve::Curve;

/// The positive nodes of the eight-point rule on [−1, 1], with their weights.
const RULE: [(f64, f64); 4] = [
    (0.183_434_642_495_649_8, 0.362_683_783_378_362),
    (0.525_532_409_916_329, 0.313_706_645_877_887_3),
    (0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
    (0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
];
/// Knots more than this many deviations away are not felt.
const REACH: f64 = 7.5;

pub(super) struct Node {
    at: f64,
    /// The length of axis that it stands for. These lengths tile the domain in order.
    pub(super) width: f64,
    /// Its weight under µ.
    pub(super) mass: f64,
}

pub(super) struct Smoother {
    deviation: f64,
    derivative: usize,
    pub(super) nodes: Vec<Node>,
}

fn panels(ends: &[f64], deviation: f64) -> f64 {
    ((ends[1] - ends[0]) / (2.0 * deviation)).ceil().max(1.0)
}

impl Smoother {
    /// The number of nodes, which may be too many to build.
    pub(super) fn size(deviation: f64, measure: &Measure) -> f64 {
        measure
            .density
            .knots
            .windows(2)
            .map(|ends| 8.0 * panels(ends, deviation))
            .sum()
    }

    pub(super) fn new(deviation: f64, derivative: usize, measure: &Measure) -> Self {
        let rule: Vec<(f64, f64)> = RULE
            .iter()
            .rev()
            .map(|&(x, weight)| (-x, weight))
            .chain(RULE)
            .collect();
        let mut nodes = Vec::new();
        for (k, ends) in measure.density.knots.windows(2).enumerate() {
            let count = panels(ends, deviation);
            let half = 0.5 * (ends[1] - ends[0]) / count;
            for (panel, (x, weight)) in
                (0..count as usize).flat_map(|panel| rule.iter().map(move |node| (panel, node)))
            {
                let (at, width) = (
                    ends[0] + half * (2.0 * panel as f64 + 1.0 + x),
                    half * weight,
                );
                nodes.push(Node {
                    at,
                    width,
                    mass: width * measure.density.line(k + 1, at).0.max(0.0),
                });
            }
        }
        Self {
            deviation,
            derivative,
            nodes,
        }
    }

    /// What smoothing adds to a unit ramp, or to its derivative, at `offset` past its knot.
    fn rounding(&self, offset: f64) -> f64 {
        let z = offset.abs() / self.deviation;
        let (bell, tail) = (
            || (-0.5 * z * z).exp() / TAU.sqrt(),
            || 0.5 * libm::erfc(z * FRAC_1_SQRT_2),
        );
        match self.derivative {
            0 => self.deviation * (bell() - z * tail()),
            1 if offset > 0.0 => -tail(),
            1 => tail(),
            _ => bell() / self.deviation,
        }
    }

    /// Fills `out` with the vector of each of `curves`. Neighbours on one grid share the costly part.
    pub(super) fn fill(&self, curves: &[Curve], mut out: &mut [f64], run: &Run) {
        let (size, reach, mut weights) = (self.nodes.len(), REACH * self.deviation, Vec::new());
        for batch in curves.chunk_by(|a, b| a.knots == b.knots) {
            let knots = &batch[0].knots[..];
            let bends = |curve: &Curve| {
                (0..knots.len())
                    .map(|k| curve.slope(k + 1) - curve.slope(k))
                    .collect()
            };
            let bends: Vec<Vec<f64>> = batch.iter().map(bends).collect();
            for (place, node) in self
                .nodes
                .iter()
                .enumerate()
                .take_while(|_| !run.cancelled())
            {
                let [first, next, last] = [-reach, 0.0, reach]
                    .map(|offset| knots.partition_point(|&knot| knot - node.at < offset));
                weights.clear();
                weights.extend(
                    knots[first..last]
                        .iter()
                        .map(|knot| self.rounding(node.at - knot)),
                );
                for (i, (curve, bends)) in batch.iter().zip(&bends).enumerate() {
                    let (value, slope) = curve.line(next, node.at);
                    let rounding: f64 = weights
                        .iter()
                        .zip(&bends[first..])
                        .map(|(weight, bend)| weight * bend)
                        .sum();
                    out[i * size + place] =
                        node.mass.sqrt() * ([value, slope, 0.0][self.derivative] + rounding);
                }
            }
            out = &mut out[batch.len() * size..];
        }
    }
}
