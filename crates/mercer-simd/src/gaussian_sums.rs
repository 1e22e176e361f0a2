//! Σᵢ wᵢ·exp(−γ‖xᵢ − yⱼ‖²) for each j, in f32, with distances that never leave the registers.

use std::f64::consts::LOG2_E;

use bytemuck::cast;
use pulp::{Simd, WithSimd};

use crate::dispatch::dispatch;
use crate::elementary::{EXP2_SINGLE, HALVINGS_SINGLE, LARGEST_RATE_SINGLE, rounding_offset};
use crate::float::Float;
use crate::panels::{LINE_REGISTERS, Line, Panels, Row, panel_width};
use crate::tile::{DOT, TALL, coordinates_of, tile_sums};

/// Dividing [`HALVINGS_SINGLE`] by a smaller rate would overflow f32.
const SMALLEST_RATE: f64 = 1e-35;

/// See [`SumGaussians`](crate::SumGaussians).
#[inline(never)]
pub(crate) fn sum_gaussians(
    gamma: f64,
    rows: &[Row<'_, f32>],
    weights: &[f32],
    panels: &Panels<f32>,
    sums: &mut [f32],
) {
    assert!(rows.len().is_multiple_of(TALL) && weights.len() == rows.len());
    dispatch(GaussianSums {
        gamma,
        groups: rows.as_chunks().0,
        weights: weights.as_chunks().0,
        panels,
        sums,
    });
}

struct GaussianSums<'a> {
    gamma: f64,
    groups: &'a [[Row<'a, f32>; TALL]],
    weights: &'a [[f32; TALL]],
    panels: &'a Panels<f32>,
    sums: &'a mut [f32],
}

impl WithSimd for GaussianSums<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // exp(−γx) = 2^(−γ·log₂e·x).
        let halving_rate = (self.gamma * LOG2_E).clamp(SMALLEST_RATE, LARGEST_RATE_SINGLE);
        let rate = simd.splat_f32s(-halving_rate as f32);
        let limit = simd.splat_f32s((HALVINGS_SINGLE / halving_rate) as f32);

        let panels = self.panels;
        let sums = &mut self.sums[..panels.len().next_multiple_of(panel_width::<f32, S>())];
        let sums = S::as_mut_simd_f32s(sums).0.as_chunks_mut().0;
        for (group, weights) in self.groups.iter().zip(self.weights) {
            let coordinates = coordinates_of(group, panels.dimension());
            for (panel, sums) in panels.iter::<S>().zip(&mut *sums) {
                let distances = tile_sums::<f32, S, DOT>(simd, group, &coordinates, panel);
                let mut totals: Line<f32, S> = *sums;
                for i in 0..TALL {
                    let kernels = decay(simd, rate, limit, distances[i]);
                    let weight = simd.splat_f32s(weights[i]);
                    totals[0] = simd.mul_add_e_f32s(kernels[0], weight, totals[0]);
                    totals[1] = simd.mul_add_e_f32s(kernels[1], weight, totals[1]);
                }
                *sums = totals;
            }
        }
    }
}

/// 2^(rate·min(x, limit)) for a line, a stage at a time so that its registers hide each other's
/// latency.
///
/// This is [`crate::elementary::decay`] in explicit vectors, which the compiler does not find by
/// itself here. To save a comparison, it holds tiny values at their floor where that gives 0.
#[inline(always)]
fn decay<S: Simd>(simd: S, rate: S::f32s, limit: S::f32s, x: Line<f32, S>) -> Line<f32, S> {
    let offset = simd.splat_f32s(rounding_offset::<f32>() as f32);
    let mut rounded = x;
    let mut fractions = x;
    for i in 0..LINE_REGISTERS {
        let x = simd.min_f32s(x[i], limit);
        rounded[i] = simd.mul_add_e_f32s(x, rate, offset);
        fractions[i] = simd.mul_add_e_f32s(x, rate, simd.sub_f32s(offset, rounded[i]));
    }

    let degree = EXP2_SINGLE.len() - 1;
    let mut powers = [simd.splat_f32s(EXP2_SINGLE[degree] as f32); LINE_REGISTERS];
    for k in (0..degree).rev() {
        let coefficient = simd.splat_f32s(EXP2_SINGLE[k] as f32);
        for i in 0..LINE_REGISTERS {
            powers[i] = simd.mul_add_e_f32s(powers[i], fractions[i], coefficient);
        }
    }

    for i in 0..LINE_REGISTERS {
        let shift = simd.splat_u32s(f32::MANTISSA_BITS);
        let exponent = simd.wrapping_dyn_shl_u32s(cast(rounded[i]), shift);
        powers[i] = cast(simd.add_u32s(cast(powers[i]), exponent));
    }
    powers
}
