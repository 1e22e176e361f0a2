//! Sharing points among cells, given their squared distances to each cell's centre.

use std::f64::consts::LOG2_E;

use pulp::{Simd, WithSimd};

use crate::elementary::{decay, finite_rate};
use crate::float::Float;

/// The cells must be a multiple of this. A minimum or a sum over them is kept in so many separate
/// parts, which lets the compiler put those in registers.
pub const CELL_GROUP: usize = 16;

/// The loop of [`Real::share_cells`](crate::Real::share_cells).
pub(crate) struct ShareCells<'a, T> {
    pub(crate) rate: f64,
    pub(crate) block: &'a mut [T],
    pub(crate) nearest: &'a mut [T],
}

#[inline(always)]
fn least<T: Float>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

impl<T: Float> WithSimd for ShareCells<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let cells = self.nearest.len();
        assert!(cells.is_multiple_of(CELL_GROUP));
        let rate = finite_rate::<T>(-self.rate * LOG2_E);
        let (nearest, _) = self.nearest.as_chunks_mut::<CELL_GROUP>();
        for row in self.block.chunks_exact_mut(cells) {
            let (groups, _) = row.as_chunks_mut::<CELL_GROUP>();
            let mut lows = groups[0];
            for (group, nearest) in groups.iter().zip(nearest.iter_mut()) {
                for k in 0..CELL_GROUP {
                    lows[k] = least(lows[k], group[k]);
                    nearest[k] = least(nearest[k], group[k]);
                }
            }
            // Measuring from the nearest centre changes no share, and keeps the sum at 1 or more.
            let low = lows.into_iter().fold(lows[0], least);
            for value in groups.as_flattened_mut() {
                *value = decay::<T, S>(rate, *value - low);
            }
            let mut sums = [T::default(); CELL_GROUP];
            for group in groups.iter() {
                for k in 0..CELL_GROUP {
                    sums[k] = sums[k] + group[k];
                }
            }
            let factor = T::of(1.0) / sums.into_iter().fold(T::default(), |a, b| a + b);
            for value in groups.as_flattened_mut() {
                *value = *value * factor;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Real;
    use crate::dispatch::forced::at_every_width;

    #[test]
    fn shares_are_the_softmax_of_the_distances() {
        let distances: Vec<f64> = (0..96).map(|k| f64::from(k * k % 37) + 500.0).collect();
        at_every_width(|| {
            let mut block: Vec<f32> = distances.iter().map(|&d| d as f32).collect();
            let mut nearest = [510.0; 32];
            f32::share_cells(0.3, &mut block, &mut nearest);
            for (shares, distances) in block.chunks(32).zip(distances.chunks(32)) {
                let total: f64 = distances.iter().map(|d| (-0.3 * d).exp()).sum();
                for (&share, distance) in shares.iter().zip(distances) {
                    assert!((f64::from(share) - (-0.3 * distance).exp() / total).abs() < 1e-6);
                }
            }
            for (cell, &found) in nearest.iter().enumerate() {
                let column = distances.iter().skip(cell).step_by(32);
                assert_eq!(f64::from(found), column.fold(510.0, |a: f64, &b| a.min(b)));
            }
        });
    }
}
