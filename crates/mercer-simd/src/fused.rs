//! Weighted sums of Gaussian kernel values, in a loop whose distances never leave the registers.

use std::f64::consts::LOG2_E;

use bytemuck::cast;
use pulp::{Simd, WithSimd};

use crate::lanes::dispatch;
use crate::shape::{FLOOR, SHORT, magic};
use crate::tile::{TALL, coordinates, tall};
use crate::{Metric, Panels, Row};

struct Fused<'a> {
    gamma: f64,
    rows: &'a [[Row<'a, f32>; TALL]],
    weights: &'a [[f32; TALL]],
    panels: &'a Panels<f32>,
    sums: &'a mut [f32],
}

/// 2^(rate·x) for two registers, a stage at a time so that they hide each other's latency.
///
/// This is `shape::decay` in explicit vectors, which the compiler does not find by itself here. To save a comparison,
/// it holds tiny values at the [`FLOOR`] where that gives 0.
#[inline(always)]
fn decay<S: Simd>(simd: S, rate: S::f32s, limit: S::f32s, mut x: [S::f32s; 2]) -> [S::f32s; 2] {
    let (magic, mut holders, mut values) = (
        simd.splat_f32s(magic(23) as f32),
        x,
        [simd.splat_f32s(SHORT[5] as f32); 2],
    );
    for i in 0..2 {
        x[i] = simd.min_f32s(x[i], limit);
        holders[i] = simd.mul_add_e_f32s(x[i], rate, magic);
        x[i] = simd.mul_add_e_f32s(x[i], rate, simd.sub_f32s(magic, holders[i]));
    }
    for k in (0..5).rev() {
        for i in 0..2 {
            values[i] = simd.mul_add_e_f32s(values[i], x[i], simd.splat_f32s(SHORT[k] as f32));
        }
    }
    for i in 0..2 {
        let exponent = simd.wrapping_dyn_shl_u32s(cast(holders[i]), simd.splat_u32s(23));
        values[i] = cast(simd.add_u32s(cast(values[i]), exponent));
    }
    values
}

impl WithSimd for Fused<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self {
            gamma,
            rows,
            weights,
            panels,
            sums,
        } = self;
        let rate = (gamma * LOG2_E).clamp(1e-35, 1e37);
        let (rate, limit) = (
            simd.splat_f32s(-rate as f32),
            simd.splat_f32s((FLOOR / rate) as f32),
        );
        let sums = &mut sums[..panels.len().next_multiple_of(2 * S::F32_LANES)];
        let sums = S::as_mut_simd_f32s(sums).0.as_chunks_mut::<2>().0;
        for (group, weights) in rows.iter().zip(weights) {
            let values = coordinates(group, panels.dim());
            for (panel, sums) in panels.each::<S>().zip(&mut *sums) {
                let tile = tall::<f32, S, { Metric::Dot as u8 }>(simd, group, &values, panel);
                let mut totals = *sums;
                for i in 0..TALL {
                    let (kernels, weight) = (
                        decay(simd, rate, limit, tile[i]),
                        simd.splat_f32s(weights[i]),
                    );
                    totals[0] = simd.mul_add_e_f32s(kernels[0], weight, totals[0]);
                    totals[1] = simd.mul_add_e_f32s(kernels[1], weight, totals[1]);
                }
                *sums = totals;
            }
        }
    }
}

/// See [`SumGaussians`](crate::SumGaussians).
#[inline(never)]
pub(crate) fn sum(
    gamma: f64,
    rows: &[Row<'_, f32>],
    weights: &[f32],
    panels: &Panels<f32>,
    sums: &mut [f32],
) {
    assert!(rows.len().is_multiple_of(TALL) && weights.len() == rows.len());
    dispatch(Fused {
        gamma,
        rows: rows.as_chunks().0,
        weights: weights.as_chunks().0,
        panels,
        sums,
    });
}
