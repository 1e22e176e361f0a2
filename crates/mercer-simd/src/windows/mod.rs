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

/// The windows whose responses are summed together. Eight sums hide the latency of a fused
/// multiply-add on two ports.
pub const TILE: usize = 8;

/// The windows of a signal, one at each reading.
#[derive(Clone, Copy)]
pub struct Windows<'a> {
    /// Coordinate d of window t is `values[starts[d] + t]`. Each start is followed by at least
    /// `count + TILE` values.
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

    /// The dot products of the windows from `first` on with the patterns in one register of each
    /// row of `weights`, whose rows are `width` registers long.
    #[inline(always)]
    fn responses<S: Simd>(
        &self,
        simd: S,
        first: usize,
        weights: &[S::f32s],
        width: usize,
        register: usize,
    ) -> [S::f32s; TILE] {
        let mut sums = [simd.splat_f32s(0.0); TILE];
        for (row, start) in self.starts.iter().enumerate() {
            let weight = weights[row * width + register];
            let taps = &self.values[start + first..][..TILE];
            for t in 0..TILE {
                sums[t] = simd.mul_add_e_f32s(simd.splat_f32s(taps[t]), weight, sums[t]);
            }
        }
        sums
    }
}

/// Sets `out[i]` to the mean of `width` values from the i-th on, given their `running_sums`.
pub fn moving_means(running_sums: &[f64], width: usize, out: &mut [f32]) {
    dispatch(MovingMeans {
        running_sums: &running_sums[..out.len() + width],
        width,
        out,
    });
}

struct MovingMeans<'a> {
    running_sums: &'a [f64],
    width: usize,
    out: &'a mut [f32],
}

impl WithSimd for MovingMeans<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let share = 1.0 / self.width as f64;
        let afters = &self.running_sums[self.width..];
        for ((mean, before), after) in self.out.iter_mut().zip(self.running_sums).zip(afters) {
            *mean = ((after - before) * share) as f32;
        }
    }
}
