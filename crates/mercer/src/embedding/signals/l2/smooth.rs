//! Curves convolved with a normal of deviation h, as dense vectors whatever their grids.
//!
//! **Smoothing is exact.** A curve is a constant plus a ramp max(0, x − knot) from each knot, times
//! the bend there, which is the change of slope. Smoothing rounds off the corner of each ramp. With
//! z = |x − knot|/h, the normal density φ and its upper tail Q, it adds:
//!
//! | To | This |
//! |---|---|
//! | the ramp | h·(φ(z) − z·Q(z)) |
//! | its first derivative | Q(z) before the knot, and −Q(z) after it |
//! | its second derivative, which was 0 | φ(z)/h |
//!
//! All three die away within a few h, so only the nearby knots count.
//!
//! **Integration is by quadrature.** A smoothed curve varies no faster than the normal does. So the
//! domain is cut into panels at most 2h wide, and on each the eight-point Gauss–Legendre rule gives
//! ∫ g·g′ dµ ≈ Σ massₖ·g(xₖ)·g′(xₖ) to about eight digits. Feature k of a curve is √massₖ·g(xₖ),
//! which makes that sum a dot product.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use super::measure::Measure;
use crate::Run;
use crate::embedding::signals::curve::Curve;

/// The (node, weight) pairs of the eight-point Gauss–Legendre rule on [−1, 1].
const RULE: [(f64, f64); 8] = [
    (-0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
    (-0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
    (-0.525_532_409_916_329, 0.313_706_645_877_887_3),
    (-0.183_434_642_495_649_8, 0.362_683_783_378_362),
    (0.183_434_642_495_649_8, 0.362_683_783_378_362),
    (0.525_532_409_916_329, 0.313_706_645_877_887_3),
    (0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
    (0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
];
/// The greatest width of a panel, in deviations.
const PANEL_WIDTH: f64 = 2.0;
/// Knots more than this many deviations away are left out. There, φ is below 10⁻¹².
const REACH: f64 = 7.5;

/// A node of the quadrature.
pub(super) struct Node {
    at: f64,
    /// The length of axis that it stands for. These lengths tile the domain in order.
    pub(super) width: f64,
    /// Its width times the density of µ.
    pub(super) mass: f64,
}

pub(super) struct Smoother {
    /// h.
    deviation: f64,
    derivative: usize,
    pub(super) nodes: Vec<Node>,
}

/// How many panels cover an interval of this length.
fn panel_count(length: f64, deviation: f64) -> f64 {
    (length / (PANEL_WIDTH * deviation)).ceil().max(1.0)
}

impl Smoother {
    /// The number of nodes. It is a float, as they may be far too many to build.
    pub(super) fn node_count(deviation: f64, measure: &Measure) -> f64 {
        let nodes = |ends: &[f64]| RULE.len() as f64 * panel_count(ends[1] - ends[0], deviation);
        measure.density.knots.windows(2).map(nodes).sum()
    }

    pub(super) fn new(deviation: f64, derivative: usize, measure: &Measure) -> Self {
        let density = &measure.density;
        let mut nodes = Vec::new();
        // No panel spans a knot of the density, as the rule needs a smooth integrand.
        for (knot, ends) in density.knots.windows(2).enumerate() {
            let length = ends[1] - ends[0];
            let panels = panel_count(length, deviation);
            let half_width = 0.5 * length / panels;
            for panel in 0..panels as usize {
                for (offset, weight) in RULE {
                    let at = ends[0] + half_width * (2.0 * panel as f64 + 1.0 + offset);
                    let width = half_width * weight;
                    // Rounding may take a density that falls to 0 just below it.
                    let mass = width * density.line(knot + 1, at).value.max(0.0);
                    nodes.push(Node { at, width, mass });
                }
            }
        }
        Self {
            deviation,
            derivative,
            nodes,
        }
    }

    /// With a node in the middle of each of `count` equal parts of the domain.
    pub(super) fn at_midpoints(
        deviation: f64,
        derivative: usize,
        measure: &Measure,
        count: usize,
    ) -> Self {
        let domain = measure.domain();
        let width = domain.length() / count as f64;
        let places = (0..count).map(|k| domain.first + width * (k as f64 + 0.5));
        let densities = measure.density.values_at(places.clone());
        let node = |(at, density): (f64, f64)| Node {
            at,
            width,
            mass: width * density.max(0.0),
        };
        Self {
            deviation,
            derivative,
            nodes: places.zip(densities).map(node).collect(),
        }
    }

    /// What smoothing adds to a unit ramp, or to its derivative, at `offset` past its knot.
    fn ramp_correction(&self, offset: f64) -> f64 {
        let z = offset.abs() / self.deviation;
        match self.derivative {
            0 => self.deviation * (normal_density(z) - z * normal_tail(z)),
            1 if offset > 0.0 => -normal_tail(z),
            1 => normal_tail(z),
            _ => normal_density(z) / self.deviation,
        }
    }

    /// Writes the features of each of `curves` to `out`, one curve after another.
    pub(super) fn fill(&self, curves: &[Curve], mut out: &mut [f64], run: &Run) {
        for batch in curves.chunk_by(|a, b| a.knots == b.knots) {
            self.fill_on_one_grid(batch, out, run);
            out = &mut out[batch.len() * self.nodes.len()..];
        }
    }

    /// The corrections are the costly part. They depend only on the knots, so these curves share
    /// them.
    fn fill_on_one_grid(&self, curves: &[Curve], out: &mut [f64], run: &Run) {
        let knots = &curves[0].knots[..];
        let bends: Vec<Vec<f64>> = curves.iter().map(bends).collect();
        let reach = REACH * self.deviation;
        let mut corrections = Vec::new();
        for (k, node) in self.nodes.iter().enumerate() {
            if run.cancelled() {
                return;
            }
            let knots_before = |offset| knots.partition_point(|&knot| knot - node.at < offset);
            let next_knot = knots_before(0.0);
            let first_near = knots_before(-reach);
            let near = knots[first_near..knots_before(reach)].iter();
            corrections.clear();
            corrections.extend(near.map(|knot| self.ramp_correction(node.at - knot)));

            for (i, (curve, bends)) in curves.iter().zip(&bends).enumerate() {
                let line = curve.line(next_knot, node.at);
                let unsmoothed = [line.value, line.slope, 0.0][self.derivative];
                let terms = corrections.iter().zip(&bends[first_near..]);
                let correction: f64 = terms.map(|(unit, bend)| unit * bend).sum();
                out[i * self.nodes.len() + k] = node.mass.sqrt() * (unsmoothed + correction);
            }
        }
    }
}

/// The change of slope at each knot of `curve`.
fn bends(curve: &Curve) -> Vec<f64> {
    let bend = |knot| curve.slope(knot + 1) - curve.slope(knot);
    (0..curve.knots.len()).map(bend).collect()
}

/// φ(z).
fn normal_density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

/// Q(z), the chance that a standard normal exceeds z.
fn normal_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z * FRAC_1_SQRT_2)
}
