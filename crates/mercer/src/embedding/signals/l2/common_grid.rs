//! Curves whose knots all lie on one grid, as dense vectors.
//!
//! With values u and v on the grid, ∫ g g′ dµ = uᵀMv for a tridiagonal mass matrix M. Its Cholesky factor L is
//! bidiagonal, and Lᵀu is the vector. A derivative is constant between knots, so its mass matrix is diagonal.

use super::measure::Measure;
use crate::data::Signals;
use crate::embedding::signals::axis;
use crate::embedding::signals::curve::Curve;

/// A common grid may be this many times longer than the mean signal, which keeps memory linear in the readings.
const SLACK: usize = 8;

pub(super) struct Shared {
    grid: Vec<f64>,
    /// Feature k is `own[k]` times the value at knot k plus `next[k]` times the following one.
    own: Vec<f64>,
    next: Vec<f64>,
}

impl Shared {
    /// The union of the grids of all `sets`, unless they have too little in common.
    pub(super) fn new(sets: &[&Signals], derivative: bool, measure: &Measure) -> Option<Self> {
        let count: usize = sets.iter().map(|set| set.len()).sum();
        let readings: usize = sets.iter().map(|set| set.readings().rows()).sum();
        let most = SLACK * readings / count.max(1) + measure.density.knots.len();
        let (mut grid, mut last) = (measure.cut(&[]), &[][..]);
        for own in sets
            .iter()
            .flat_map(|set| (0..set.len()).map(|i| set.grid(i)))
        {
            if !Signals::same_grid(own, last) {
                (grid, last) = (axis::union(&grid, &measure.cut(own)), own);
                if grid.len() > most {
                    return None;
                }
            }
        }
        let density: Vec<f64> = measure
            .density
            .along(grid.iter().copied())
            .map(|line| line.0.max(0.0))
            .collect();
        let (mut own, mut next, mut carried) = (Vec::new(), Vec::new(), 0.0);
        for (ends, w) in grid.windows(2).zip(density.windows(2)) {
            let width = ends[1] - ends[0];
            let (diagonal, below) = if derivative {
                let root = (0.5 * (w[0] + w[1]) / width).sqrt();
                (-root, root)
            } else {
                let diagonal = (carried + width * (3.0 * w[0] + w[1]) / 12.0).sqrt();
                let below = if diagonal > 0.0 {
                    width * (w[0] + w[1]) / 12.0 / diagonal
                } else {
                    0.0
                };
                carried = (width * (w[0] + 3.0 * w[1]) / 12.0 - below * below).max(0.0);
                (diagonal, below)
            };
            own.push(diagonal);
            next.push(below);
        }
        own.push(carried.sqrt());
        Some(Self { grid, own, next })
    }

    /// The number of features of a curve.
    pub(super) fn len(&self) -> usize {
        self.grid.len()
    }

    pub(super) fn fill(&self, curve: &Curve, out: &mut [f64]) {
        let sampled: Vec<f64>;
        let values = if Signals::same_grid(&curve.knots, &self.grid) {
            &curve.values[..]
        } else {
            sampled = curve
                .along(self.grid.iter().copied())
                .map(|line| line.0)
                .collect();
            &sampled
        };
        let last = self.next.len();
        let terms = self
            .own
            .iter()
            .zip(values)
            .zip(self.next.iter().zip(&values[1..]));
        out.iter_mut()
            .zip(terms)
            .for_each(|(out, ((own, u), (next, v)))| *out = own * u + next * v);
        out[last] = self.own[last] * values[last];
    }
}
