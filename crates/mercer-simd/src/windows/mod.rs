//! Sliding a bank of short patterns along a signal, and pooling their responses.
//!
//! A register holds one response of many patterns, and the taps of a window are broadcast to it. So
//! a short signal wastes no lanes, and every sum runs along the signal in order, whatever the width
//! of the registers. A bank's arrays have a row for each tap or output, and a column a pattern.

mod filters;
mod shapelets;
#[cfg(test)]
mod tests;

use pulp::{Simd, WithSimd};

use crate::dispatch::dispatch;
pub use filters::Filters;
pub use shapelets::Shapelets;

/// The windows whose responses are summed together. With two registers of patterns, their sums fill
/// twelve of AVX2's sixteen registers.
const TILE: usize = 6;
/// The windows whose responses are computed before they are pooled. Those of a bank fit in the
/// first-level cache. Pooling within the tile would push its sums out of the registers.
pub const BLOCK: usize = 8 * TILE;

/// Evenly spaced windows of a signal.
#[derive(Clone, Copy)]
pub struct Windows<'a> {
    /// Coordinate d of window t is `values[starts[d] + t]`. Each start is followed by at least
    /// `count + BLOCK` values.
    pub values: &'a [f32],
    /// The taps of one channel after those of another.
    pub starts: &'a [usize],
    /// The number of taps on each channel.
    pub taps: usize,
    /// The number of windows.
    pub count: usize,
}

impl Windows<'_> {
    /// Window `t` as a vector.
    pub fn get(&self, t: usize) -> Vec<f32> {
        let coordinate = |start: &usize| self.values[start + t];
        self.starts.iter().map(coordinate).collect()
    }

    /// Writes the dot products of the [`BLOCK`] windows from `first` on with every pattern, a row a
    /// window, and returns the rows that lie within the signal.
    #[inline(always)]
    fn respond<'b, S: Simd>(
        &self,
        simd: S,
        first: usize,
        weights: &[S::f32s],
        block: &'b mut [S::f32s],
    ) -> &'b [S::f32s] {
        let width = block.len() / BLOCK;
        let count = BLOCK.min(self.count - first);
        for row in (0..count).step_by(TILE) {
            let values = &self.values[first + row..];
            for register in (0..width).step_by(2) {
                let mut sums = [[simd.splat_f32s(0.0); 2]; TILE];
                for (weights, &start) in weights.chunks_exact(width).zip(self.starts) {
                    let pair = [weights[register], weights[register + 1]];
                    let taps = &values[start..start + TILE];
                    for t in 0..TILE {
                        let tap = simd.splat_f32s(taps[t]);
                        sums[t][0] = simd.mul_add_e_f32s(tap, pair[0], sums[t][0]);
                        sums[t][1] = simd.mul_add_e_f32s(tap, pair[1], sums[t][1]);
                    }
                }
                for t in 0..TILE {
                    block[(row + t) * width + register..][..2].copy_from_slice(&sums[t]);
                }
            }
        }
        &block[..count * width]
    }
}

/// Sets `out[i]` to the mean of `width` values from number `i * stride` on, given their
/// `running_sums`.
pub fn moving_means(running_sums: &[f64], width: usize, stride: usize, out: &mut [f32]) {
    dispatch(MovingMeans {
        running_sums: &running_sums[..=(out.len() - 1) * stride + width],
        width,
        stride,
        out,
    });
}

struct MovingMeans<'a> {
    running_sums: &'a [f64],
    width: usize,
    stride: usize,
    out: &'a mut [f32],
}

impl WithSimd for MovingMeans<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let share = 1.0 / self.width as f64;
        let ends = self
            .running_sums
            .iter()
            .zip(&self.running_sums[self.width..]);
        let write = |(mean, (before, after)): (&mut f32, (&f64, &f64))| {
            *mean = ((after - before) * share) as f32;
        };
        // Only a loop without a stride vectorises.
        if self.stride == 1 {
            self.out.iter_mut().zip(ends).for_each(write);
        } else {
            let ends = ends.step_by(self.stride);
            self.out.iter_mut().zip(ends).for_each(write);
        }
    }
}
