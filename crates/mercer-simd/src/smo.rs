//! The two passes of one step of sequential minimal optimisation.
//!
//! Each variable has a slope, and two barriers: `rise` is 0 if it may rise and −∞ if not; `fall` is 0 if it may fall
//! and +∞ if not. All slices have one length, a multiple of [`PAD`]. Ties go to the lowest index.

use pulp::{Simd, WithSimd};

use crate::lanes::dispatch;

/// The multiple to which callers pad, with variables that may neither rise nor fall.
pub const PAD: usize = 16;

/// The variables that violate optimality most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extremes {
    /// The variable of the highest slope among those that may rise.
    pub index: usize,
    /// That slope, or −∞.
    pub highest: f32,
    /// The lowest slope among those that may fall, or +∞.
    pub lowest: f32,
}

/// Keeps, for each lane, the best value so far and its index. Indices below 2²⁴ are exact in f32.
struct Best<S: Simd> {
    value: S::f32s,
    index: S::f32s,
    next: S::f32s,
}

impl<S: Simd> Best<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        const LANES: [f32; PAD] = [
            0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.,
        ];
        let next = S::as_simd_f32s(&LANES).0[0];
        Self {
            value: simd.splat_f32s(f32::NEG_INFINITY),
            index: next,
            next,
        }
    }

    #[inline(always)]
    fn offer(&mut self, simd: S, value: S::f32s) {
        self.index = simd.select_f32s(
            simd.greater_than_f32s(value, self.value),
            self.next,
            self.index,
        );
        self.value = simd.max_f32s(value, self.value);
        self.next = simd.add_f32s(self.next, simd.splat_f32s(S::F32_LANES as f32));
    }

    #[inline(always)]
    fn winner(&self, simd: S) -> (usize, f32) {
        let value = simd.reduce_max_f32s(self.value);
        let beaten = simd.less_than_f32s(self.value, simd.splat_f32s(value));
        (
            simd.reduce_min_f32s(simd.select_f32s(beaten, simd.splat_f32s(f32::MAX), self.index))
                as usize,
            value,
        )
    }
}

struct Update<'a> {
    slopes: &'a mut [f32],
    step: f32,
    inputs: [&'a [f32]; 4],
}

impl WithSimd for Update<'_> {
    type Output = Extremes;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Extremes {
        let slopes = S::as_mut_simd_f32s(self.slopes).0;
        let lanes = |k: usize| &S::as_simd_f32s(self.inputs[k]).0[..slopes.len()];
        let (risen, fallen, rise, fall) = (lanes(0), lanes(1), lanes(2), lanes(3));
        let (step, mut best, mut lowest) = (
            simd.splat_f32s(self.step),
            Best::new(simd),
            simd.splat_f32s(f32::INFINITY),
        );
        for k in 0..slopes.len() {
            let slope = simd.mul_add_e_f32s(step, simd.sub_f32s(fallen[k], risen[k]), slopes[k]);
            slopes[k] = slope;
            best.offer(simd, simd.add_f32s(slope, rise[k]));
            lowest = simd.min_f32s(simd.add_f32s(slope, fall[k]), lowest);
        }
        let (index, highest) = best.winner(simd);
        Extremes {
            index,
            highest,
            lowest: simd.reduce_min_f32s(lowest),
        }
    }
}

/// Updates the slopes after one variable rose by `step` and another fell by it, given their kernel rows.
pub fn update(
    slopes: &mut [f32],
    step: f32,
    risen: &[f32],
    fallen: &[f32],
    rise: &[f32],
    fall: &[f32],
) -> Extremes {
    dispatch(Update {
        slopes,
        step,
        inputs: [risen, fallen, rise, fall],
    })
}

struct Partner<'a> {
    slope: f32,
    own: f32,
    flattest: f32,
    inputs: [&'a [f32]; 4],
}

impl WithSimd for Partner<'_> {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let slopes = S::as_simd_f32s(self.inputs[0]).0;
        let lanes = |k: usize| &S::as_simd_f32s(self.inputs[k]).0[..slopes.len()];
        let (fall, row, diagonal) = (lanes(1), lanes(2), lanes(3));
        let (slope, own, flattest) = (
            simd.splat_f32s(self.slope),
            simd.splat_f32s(self.own),
            simd.splat_f32s(self.flattest),
        );
        let (zero, minus_two, mut best) =
            (simd.splat_f32s(0.0), simd.splat_f32s(-2.0), Best::new(simd));
        for k in 0..slopes.len() {
            let gap = simd.max_f32s(
                simd.sub_f32s(slope, simd.add_f32s(slopes[k], fall[k])),
                zero,
            );
            let curvature = simd.max_f32s(
                simd.mul_add_e_f32s(minus_two, row[k], simd.add_f32s(own, diagonal[k])),
                flattest,
            );
            best.offer(simd, simd.div_f32s(simd.mul_f32s(gap, gap), curvature));
        }
        best.winner(simd).0
    }
}

/// The variable whose fall gains most, to second order, against the rise of variable `i` with kernel row `row`.
/// Curvatures below `flattest`, as an indefinite matrix has, count as `flattest`.
pub fn partner(
    i: usize,
    slopes: &[f32],
    fall: &[f32],
    row: &[f32],
    diagonal: &[f32],
    flattest: f32,
) -> usize {
    dispatch(Partner {
        slope: slopes[i],
        own: diagonal[i],
        flattest,
        inputs: [slopes, fall, row, diagonal],
    })
}
