//! The two passes of one step of sequential minimal optimisation (SMO).
//!
//! A step raises one variable and lowers another by as much. [`update`] finds the first, that of
//! the highest gradient, and [`partner`] the second.
//!
//! Bounds enter without branches, as barriers that are added to the gradient. A variable's rise
//! barrier is 0 if it may rise and −∞ if not. Its fall barrier is 0 if it may fall and +∞ if not.
//! All slices have one length, a multiple of [`PAD`]. Ties go to the lowest index.

use pulp::{Simd, WithSimd};

use crate::dispatch::dispatch;

/// The multiple to which callers pad, with variables that may neither rise nor fall. It is the
/// number of f32 in the widest register.
pub const PAD: usize = 16;

/// The variables that violate optimality most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extremes {
    /// The variable of the highest gradient among those that may rise.
    pub index: usize,
    /// That gradient, or −∞.
    pub highest: f32,
    /// The lowest gradient among those that may fall, or +∞.
    pub lowest: f32,
}

/// Updates the gradient after one variable rose by `step` and another fell by it, given their
/// kernel rows.
pub fn update(
    gradient: &mut [f32],
    step: f32,
    risen_row: &[f32],
    fallen_row: &[f32],
    rise_barriers: &[f32],
    fall_barriers: &[f32],
) -> Extremes {
    dispatch(Update {
        gradient,
        step,
        risen_row,
        fallen_row,
        rise_barriers,
        fall_barriers,
    })
}

struct Update<'a> {
    gradient: &'a mut [f32],
    step: f32,
    risen_row: &'a [f32],
    fallen_row: &'a [f32],
    rise_barriers: &'a [f32],
    fall_barriers: &'a [f32],
}

impl WithSimd for Update<'_> {
    type Output = Extremes;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Extremes {
        let gradient = S::as_mut_simd_f32s(self.gradient).0;
        let len = gradient.len();
        let risen_row = registers::<S>(self.risen_row, len);
        let fallen_row = registers::<S>(self.fallen_row, len);
        let rise_barriers = registers::<S>(self.rise_barriers, len);
        let fall_barriers = registers::<S>(self.fall_barriers, len);
        let step = simd.splat_f32s(self.step);

        let mut highest = ArgMax::new(simd);
        let mut lowest = simd.splat_f32s(f32::INFINITY);
        for k in 0..len {
            let change = simd.sub_f32s(fallen_row[k], risen_row[k]);
            let updated = simd.mul_add_e_f32s(step, change, gradient[k]);
            gradient[k] = updated;
            highest.push(simd, simd.add_f32s(updated, rise_barriers[k]));
            lowest = simd.min_f32s(simd.add_f32s(updated, fall_barriers[k]), lowest);
        }
        Extremes {
            index: highest.index(simd),
            highest: highest.value(simd),
            lowest: simd.reduce_min_f32s(lowest),
        }
    }
}

/// The variable j whose fall gains most against the rise of variable `i`, whose kernel row is
/// `row`. To second order the gain is (gᵢ − gⱼ)² over twice the curvature Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ.
///
/// Curvatures below `least_curvature`, as an indefinite matrix has, count as that.
pub fn partner(
    i: usize,
    gradient: &[f32],
    fall_barriers: &[f32],
    row: &[f32],
    diagonal: &[f32],
    least_curvature: f32,
) -> usize {
    dispatch(Partner {
        gradient_i: gradient[i],
        diagonal_i: diagonal[i],
        least_curvature,
        gradient,
        fall_barriers,
        row,
        diagonal,
    })
}

struct Partner<'a> {
    gradient_i: f32,
    diagonal_i: f32,
    least_curvature: f32,
    gradient: &'a [f32],
    fall_barriers: &'a [f32],
    row: &'a [f32],
    diagonal: &'a [f32],
}

impl WithSimd for Partner<'_> {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let gradient = S::as_simd_f32s(self.gradient).0;
        let len = gradient.len();
        let fall_barriers = registers::<S>(self.fall_barriers, len);
        let row = registers::<S>(self.row, len);
        let diagonal = registers::<S>(self.diagonal, len);
        let gradient_i = simd.splat_f32s(self.gradient_i);
        let diagonal_i = simd.splat_f32s(self.diagonal_i);
        let least_curvature = simd.splat_f32s(self.least_curvature);
        let zero = simd.splat_f32s(0.0);
        let minus_two = simd.splat_f32s(-2.0);

        let mut gains = ArgMax::new(simd);
        for k in 0..len {
            let gap = simd.sub_f32s(gradient_i, simd.add_f32s(gradient[k], fall_barriers[k]));
            let gap = simd.max_f32s(gap, zero);
            let diagonals = simd.add_f32s(diagonal_i, diagonal[k]);
            let curvature = simd.mul_add_e_f32s(minus_two, row[k], diagonals);
            let curvature = simd.max_f32s(curvature, least_curvature);
            gains.push(simd, simd.div_f32s(simd.mul_f32s(gap, gap), curvature));
        }
        gains.index(simd)
    }
}

/// The first `len` registers of `values`. With lengths known to be equal, loops need no checks.
#[inline(always)]
fn registers<S: Simd>(values: &[f32], len: usize) -> &[S::f32s] {
    &S::as_simd_f32s(values).0[..len]
}

/// The largest value so far in each lane, and its index. Indices below 2²⁴ are exact in f32.
struct ArgMax<S: Simd> {
    values: S::f32s,
    indices: S::f32s,
    next_indices: S::f32s,
}

impl<S: Simd> ArgMax<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        const FIRST_INDICES: [f32; PAD] = [
            0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.,
        ];
        let indices = S::as_simd_f32s(&FIRST_INDICES).0[0];
        Self {
            values: simd.splat_f32s(f32::NEG_INFINITY),
            indices,
            next_indices: indices,
        }
    }

    /// Takes the next register of values.
    #[inline(always)]
    fn push(&mut self, simd: S, values: S::f32s) {
        let is_larger = simd.greater_than_f32s(values, self.values);
        self.indices = simd.select_f32s(is_larger, self.next_indices, self.indices);
        self.values = simd.max_f32s(values, self.values);
        self.next_indices = simd.add_f32s(self.next_indices, simd.splat_f32s(S::F32_LANES as f32));
    }

    #[inline(always)]
    fn value(&self, simd: S) -> f32 {
        simd.reduce_max_f32s(self.values)
    }

    /// The lowest index of the largest value.
    #[inline(always)]
    fn index(&self, simd: S) -> usize {
        let is_beaten = simd.less_than_f32s(self.values, simd.splat_f32s(self.value(simd)));
        let contenders = simd.select_f32s(is_beaten, simd.splat_f32s(f32::MAX), self.indices);
        simd.reduce_min_f32s(contenders) as usize
    }
}
