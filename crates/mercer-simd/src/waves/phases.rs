//! Sums of the cosines and sines of a tile of phases, down its columns or along its rows.

use pulp::{Simd, WithSimd};

use crate::dispatch::dispatch;
use crate::elementary::cos_sin;
use crate::{Float, Metric, Panels, Real, Row};

/// The rows and the columns of a tile of phases, which fits the first-level cache even in f64.
pub(super) const TILE_POINTS: usize = 24;
pub(super) const TILE_FREQUENCIES: usize = 128;
/// The separate sums along a row. They do not depend on the instruction set, and fill any register.
const ROW_SUMS: usize = 16;

pub(super) fn dense_row<T: Real>(values: &[T]) -> Row<'_, T> {
    Row {
        values,
        indices: None,
        start: T::default(),
    }
}

/// The phases of up to [`TILE_POINTS`] points, a row each, in `tile`.
fn phases<'a, T: Real>(points: &[T], frequencies: &Panels<T>, tile: &'a mut [T]) -> &'a [T] {
    let dimension = frequencies.dimension();
    let height = points.len() / dimension;
    let mut rows = [dense_row(points); TILE_POINTS];
    for (row, point) in rows.iter_mut().zip(points.chunks_exact(dimension)) {
        *row = dense_row(point);
    }
    let phases = &mut tile[..height * TILE_FREQUENCIES];
    T::tile(Metric::Dot, &rows[..height], frequencies, phases);
    phases
}

/// [`Waves::add`](super::Waves::add) for one batch of scaled points.
pub(super) fn sum_over_points<T: Real>(
    tiles: &[Panels<T>],
    points: &[T],
    weights: &[f64],
    cosines: &mut [f64],
    sines: &mut [f64],
) {
    let dimension = points.len() / weights.len();
    let mut tile = [T::default(); TILE_POINTS * TILE_FREQUENCIES];
    let totals = cosines
        .chunks_mut(TILE_FREQUENCIES)
        .zip(sines.chunks_mut(TILE_FREQUENCIES));
    for (frequencies, (cosine_totals, sine_totals)) in tiles.iter().zip(totals) {
        let mut cosines = [T::default(); TILE_FREQUENCIES];
        let mut sines = [T::default(); TILE_FREQUENCIES];
        let groups = points.chunks(TILE_POINTS * dimension);
        for (points, weights) in groups.zip(weights.chunks(TILE_POINTS)) {
            dispatch(SumColumns {
                phases: phases(points, frequencies, &mut tile),
                weights,
                cosines: &mut cosines,
                sines: &mut sines,
            });
        }
        for (total, sum) in cosine_totals.iter_mut().zip(&cosines) {
            *total += sum.wide();
        }
        for (total, sum) in sine_totals.iter_mut().zip(&sines) {
            *total += sum.wide();
        }
    }
}

/// Adds the cosines and sines of each row of phases, times its weight, to the sums.
struct SumColumns<'a, T> {
    phases: &'a [T],
    weights: &'a [f64],
    cosines: &'a mut [T; TILE_FREQUENCIES],
    sines: &'a mut [T; TILE_FREQUENCIES],
}

impl<T: Float> WithSimd for SumColumns<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        // Local copies cannot alias the phases, so they may stay in registers.
        let mut cosines = *self.cosines;
        let mut sines = *self.sines;
        let rows = self.phases.as_chunks::<TILE_FREQUENCIES>().0;
        for (row, &weight) in rows.iter().zip(self.weights) {
            let weight = T::of(weight);
            for j in 0..TILE_FREQUENCIES {
                let (cosine, sine) = cos_sin::<T, S>(row[j]);
                cosines[j] = cosine.fused::<S>(weight, cosines[j]);
                sines[j] = sine.fused::<S>(weight, sines[j]);
            }
        }
        *self.cosines = cosines;
        *self.sines = sines;
    }
}

/// [`Waves::evaluate`](super::Waves::evaluate) for one batch of scaled points.
pub(super) fn sum_over_frequencies<T: Real>(
    tiles: &[Panels<T>],
    points: &[T],
    cosines: &[f64],
    sines: &[f64],
    totals: &mut [f64],
) {
    let dimension = points.len() / totals.len();
    let mut tile = [T::default(); TILE_POINTS * TILE_FREQUENCIES];
    let padded = |values: &[f64]| std::array::from_fn(|j| values.get(j).copied().unwrap_or(0.0));
    let coefficients = cosines
        .chunks(TILE_FREQUENCIES)
        .zip(sines.chunks(TILE_FREQUENCIES));
    for (frequencies, (cosines, sines)) in tiles.iter().zip(coefficients) {
        let cosines = &padded(cosines);
        let sines = &padded(sines);
        let groups = points.chunks(TILE_POINTS * dimension);
        for (points, totals) in groups.zip(totals.chunks_mut(TILE_POINTS)) {
            dispatch(SumRows {
                phases: phases(points, frequencies, &mut tile),
                cosines,
                sines,
                totals,
            });
        }
    }
}

/// Adds to the total of each row of phases its cosines and sines, times their coefficients.
struct SumRows<'a, T> {
    phases: &'a [T],
    cosines: &'a [f64; TILE_FREQUENCIES],
    sines: &'a [f64; TILE_FREQUENCIES],
    totals: &'a mut [f64],
}

impl<T: Float> WithSimd for SumRows<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let rows = self.phases.as_chunks::<TILE_FREQUENCIES>().0;
        for (row, total) in rows.iter().zip(self.totals) {
            let mut terms = [0.0; TILE_FREQUENCIES];
            for j in 0..TILE_FREQUENCIES {
                let (cosine, sine) = cos_sin::<T, S>(row[j]);
                let sine_term = sine.wide() * self.sines[j];
                terms[j] = cosine.wide().fused::<S>(self.cosines[j], sine_term);
            }
            let mut sums = [0.0; ROW_SUMS];
            for terms in terms.as_chunks::<ROW_SUMS>().0 {
                for (sum, term) in sums.iter_mut().zip(terms) {
                    *sum += term;
                }
            }
            *total += sums.iter().sum::<f64>();
        }
    }
}
