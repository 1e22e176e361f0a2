//! Curves whose knots all lie on one grid, as dense vectors with exact inner products.
//!
//! If two curves have the values u and v on the grid, then ∫ g·g′ dµ = uᵀMv, where M is the mass
//! matrix of finite elements. Each interval of the grid adds a block to M at its two knots. For a
//! width h, and a density that runs from w₀ to w₁, that block is
//!
//! ```text
//! h/12·⎡3w₀ + w₁   w₀ +  w₁⎤     or, for derivatives,     (w₀ + w₁)/2h·⎡ 1  −1⎤
//!      ⎣ w₀ + w₁   w₀ + 3w₁⎦                                           ⎣−1   1⎦
//! ```
//!
//! So M is tridiagonal, and M = LLᵀ for a bidiagonal L. The image of a curve is Lᵀu, as the dot
//! product of two of those is uᵀMv.

use super::measure::Measure;
use crate::data::Signals;
use crate::embedding::signals::axis;
use crate::embedding::signals::curve::Curve;

/// A common grid may be this many times as long as the mean signal, which keeps memory linear in
/// the readings.
const MAX_GROWTH: usize = 8;

pub(super) struct CommonGrid {
    knots: Vec<f64>,
    factor: Bidiagonal,
}

impl CommonGrid {
    /// The union of the grids of all `sets`, unless they have too little in common.
    pub(super) fn new(sets: &[&Signals], derivative: bool, measure: &Measure) -> Option<Self> {
        union_of_grids(sets, measure).map(|knots| Self::on(knots, derivative, measure))
    }

    /// The grid of these ascending `knots`.
    pub(super) fn on(knots: Vec<f64>, derivative: bool, measure: &Measure) -> Self {
        let density = measure.density.values_at(knots.iter().copied());
        // Rounding may take a density that falls to 0 just below it.
        let density: Vec<f64> = density.map(|value| value.max(0.0)).collect();
        let factor = if derivative {
            Bidiagonal::for_derivatives(&knots, &density)
        } else {
            Bidiagonal::for_values(&knots, &density)
        };
        Self { knots, factor }
    }

    /// The number of knots, which is also the number of features of a curve.
    pub(super) fn len(&self) -> usize {
        self.knots.len()
    }

    /// Writes the features of `curve` to `out`.
    pub(super) fn fill(&self, curve: &Curve, out: &mut [f64]) {
        if Signals::same_grid(&curve.knots, &self.knots) {
            self.factor.apply(&curve.values, out);
        } else {
            let values: Vec<f64> = curve.values_at(self.knots.iter().copied()).collect();
            self.factor.apply(&values, out);
        }
    }
}

/// Every knot within the domain, of the signals or of the density, unless they are too many.
fn union_of_grids(sets: &[&Signals], measure: &Measure) -> Option<Vec<f64>> {
    let signals: usize = sets.iter().map(|set| set.len()).sum();
    let readings: usize = sets.iter().map(|set| set.readings().rows()).sum();
    let max_knots = MAX_GROWTH * readings / signals.max(1) + measure.density.knots.len();

    let mut knots = measure.cuts(&[]);
    let mut previous: &[f64] = &[];
    for set in sets {
        for grid in (0..set.len()).map(|i| set.grid(i)) {
            if Signals::same_grid(grid, previous) {
                continue;
            }
            knots = axis::union(&knots, &measure.cuts(grid));
            if knots.len() > max_knots {
                return None;
            }
            previous = grid;
        }
    }
    Some(knots)
}

/// L, with a row and a column for each knot.
#[derive(Default)]
struct Bidiagonal {
    diagonal: Vec<f64>,
    /// The entries just below the diagonal, of which there is one fewer.
    below: Vec<f64>,
}

impl Bidiagonal {
    /// Cholesky's method, one interval at a time.
    fn for_values(knots: &[f64], density: &[f64]) -> Self {
        let mut factor = Self::default();
        // What the interval before has left of its block, on the diagonal at the knot that they
        // share.
        let mut remainder = 0.0;
        for (ends, w) in knots.windows(2).zip(density.windows(2)) {
            let width = ends[1] - ends[0];
            let left_mass = width * (3.0 * w[0] + w[1]) / 12.0;
            let cross_mass = width * (w[0] + w[1]) / 12.0;
            let right_mass = width * (w[0] + 3.0 * w[1]) / 12.0;

            let diagonal = (remainder + left_mass).sqrt();
            // Where the density is 0, M is singular.
            let below = if diagonal > 0.0 {
                cross_mass / diagonal
            } else {
                0.0
            };
            remainder = (right_mass - below * below).max(0.0);
            factor.diagonal.push(diagonal);
            factor.below.push(below);
        }
        factor.diagonal.push(remainder.sqrt());
        factor
    }

    /// A derivative is constant on each interval, so each feature is a scaled difference of two
    /// values. The last knot begins no interval, and its feature is 0.
    fn for_derivatives(knots: &[f64], density: &[f64]) -> Self {
        let mut factor = Self::default();
        for (ends, w) in knots.windows(2).zip(density.windows(2)) {
            let scale = (0.5 * (w[0] + w[1]) / (ends[1] - ends[0])).sqrt();
            factor.diagonal.push(-scale);
            factor.below.push(scale);
        }
        factor.diagonal.push(0.0);
        factor
    }

    /// Writes Lᵀ·`values` to `out`.
    fn apply(&self, values: &[f64], out: &mut [f64]) {
        let last = self.below.len();
        let here = self.diagonal.iter().zip(values);
        let next = self.below.iter().zip(&values[1..]);
        for (out, ((diagonal, value), (below, next_value))) in out.iter_mut().zip(here.zip(next)) {
            *out = diagonal * value + below * next_value;
        }
        out[last] = self.diagonal[last] * values[last];
    }
}
