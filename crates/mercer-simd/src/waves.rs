//! Cosines and sines of ω·x, for many frequencies ω and many points x.

use std::f64::consts::TAU;

use pulp::{Simd, WithSimd};

use crate::lanes::{Float, dispatch};
use crate::{Metric, Panels, Real, Row};

/// Points in a tile of phases.
const HEIGHT: usize = 24;
/// Frequencies in a tile of phases.
const WIDTH: usize = 128;
/// The most points that are summed in the tiles' own precision.
const FOLD: usize = 16 * HEIGHT;
/// Beyond this many typical wavelengths from the origin, f32 no longer resolves a phase.
const REACH: f64 = 1e3;

/// Least-squares polynomials in r² for sin(2πr)/r and cos(2πr) on [−½, ½]. They err by 6e-6 and 8e-7.
#[allow(clippy::approx_constant)]
const SHORT: ([f64; 5], [f64; 6]) = (
    [
        6.283_054_06,
        -41.331_121_1,
        81.365_467_7,
        -74.470_789_3,
        32.768_525_9,
    ],
    [
        0.999_999_213,
        -19.738_980_5,
        64.928_659_6,
        -85.271_635_1,
        58.790_521_1,
        -21.071_111_3,
    ],
);

/// Their Taylor series, which reach the precision of f64.
const LONG: ([f64; 15], [f64; 15]) = {
    let (mut sine, mut cosine, mut k) = ([TAU; 15], [1.0; 15], 1);
    while k < sine.len() {
        cosine[k] = -sine[k - 1] * TAU / (2 * k) as f64;
        sine[k] = cosine[k] * TAU / (2 * k + 1) as f64;
        k += 1;
    }
    (sine, cosine)
};

#[inline(always)]
fn horner<T: Float, S: Simd, const N: usize>(coefficients: &[f64; N], x: T) -> T {
    let mut sum = T::of(coefficients[N - 1]);
    for k in (0..N - 1).rev() {
        sum = sum.fused::<S>(x, T::of(coefficients[k]));
    }
    sum
}

/// A float type that phases are held in, as turns.
trait Phase: Real {
    /// The cosine and the sine.
    fn wave<S: Simd>(self) -> (Self, Self);
}

macro_rules! phase {
    ($float:ty, $series:expr) => {
        impl Phase for $float {
            #[inline(always)]
            fn wave<S: Simd>(self) -> (Self, Self) {
                let r = self - self.round_ties_even();
                (
                    horner::<_, S, _>(&$series.1, r * r),
                    r * horner::<_, S, _>(&$series.0, r * r),
                )
            }
        }
    };
}

phase!(f32, SHORT);
phase!(f64, LONG);

/// Adds each row of phases, as cosines and sines, to the sums.
struct Add<'a, T> {
    phases: &'a [T],
    weights: &'a [f64],
    cosines: &'a mut [T; WIDTH],
    sines: &'a mut [T; WIDTH],
}

impl<T: Phase> WithSimd for Add<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let (mut cosines, mut sines) = (*self.cosines, *self.sines);
        for (row, &weight) in self.phases.as_chunks::<WIDTH>().0.iter().zip(self.weights) {
            let weight = T::of(weight);
            for j in 0..WIDTH {
                let (cosine, sine) = row[j].wave::<S>();
                cosines[j] = cosine.fused::<S>(weight, cosines[j]);
                sines[j] = sine.fused::<S>(weight, sines[j]);
            }
        }
        (*self.cosines, *self.sines) = (cosines, sines);
    }
}

/// Adds to each row's total its cosines and sines, times their coefficients.
struct Evaluate<'a, T> {
    phases: &'a [T],
    cosines: &'a [f64; WIDTH],
    sines: &'a [f64; WIDTH],
    totals: &'a mut [f64],
}

impl<T: Phase> WithSimd for Evaluate<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        for (row, total) in self.phases.as_chunks::<WIDTH>().0.iter().zip(self.totals) {
            let (mut terms, mut lanes) = ([0.0; WIDTH], [0.0; 16]);
            for j in 0..WIDTH {
                let (cosine, sine) = row[j].wave::<S>();
                terms[j] = cosine
                    .wide()
                    .fused::<S>(self.cosines[j], sine.wide() * self.sines[j]);
            }
            for terms in terms.as_chunks::<16>().0 {
                lanes
                    .iter_mut()
                    .zip(terms)
                    .for_each(|(lane, term)| *lane += term);
            }
            *total += lanes.iter().sum::<f64>();
        }
    }
}

/// A list of frequencies, packed for the tiles.
pub struct Waves {
    origin: Vec<f64>,
    /// Turns per unit of length at a typical frequency. Points are multiplied by it, and frequencies divided.
    unit: f64,
    /// Empty if f64 was asked for.
    single: Vec<Panels<f32>>,
    double: Vec<Panels<f64>>,
}

/// Packs whole tiles, filling up the last with frequencies of 0.
fn pack<T: Real>(frequencies: &[f64], dim: usize, unit: f64) -> Vec<Panels<T>> {
    let tile = |block: &[f64]| {
        let mut turns: Vec<T> = block
            .iter()
            .map(|x| T::of((x / TAU / unit).clamp(-1e20, 1e20)))
            .collect();
        turns.resize(WIDTH * dim, T::default());
        Panels::new(WIDTH, dim, T::of(1.0), |j| row(&turns[j * dim..][..dim]))
    };
    frequencies.chunks(WIDTH * dim).map(tile).collect()
}

fn row<T: Real>(values: &[T]) -> Row<'_, T> {
    Row {
        values,
        indices: None,
        start: T::default(),
    }
}

/// The phases of up to [`HEIGHT`] points.
fn phases<'a, T: Real>(points: &[T], dim: usize, panels: &Panels<T>, tile: &'a mut [T]) -> &'a [T] {
    let (mut rows, height) = ([row(points); HEIGHT], points.len() / dim);
    rows.iter_mut()
        .zip(points.chunks_exact(dim))
        .for_each(|(out, point)| *out = row(point));
    T::tile(
        Metric::Dot,
        &rows[..height],
        panels,
        &mut tile[..height * WIDTH],
    );
    &tile[..height * WIDTH]
}

impl Waves {
    /// `frequencies` holds one vector after another, in radians. Phases count from `origin`. They are computed in f64
    /// if `double` is set, and also for points that f32 cannot resolve.
    pub fn new(frequencies: &[f64], origin: &[f64], double: bool) -> Self {
        let dim = origin.len();
        let mut sizes: Vec<f64> = frequencies
            .iter()
            .map(|x| x.abs() / TAU)
            .filter(|size| size.is_normal())
            .collect();
        let middle = sizes.len() / 2;
        let unit = if sizes.is_empty() {
            1.0
        } else {
            *sizes.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        let single = if double {
            Vec::new()
        } else {
            pack(frequencies, dim, unit)
        };
        Self {
            origin: origin.to_vec(),
            unit,
            single,
            double: pack(frequencies, dim, unit),
        }
    }

    /// The points in wavelengths from the origin, unless one is further than `reach`.
    fn place<T: Real>(&self, points: &[f64], reach: f64) -> Option<Vec<T>> {
        let (mut placed, mut near, dim) =
            (vec![T::default(); points.len()], true, self.origin.len());
        for (out, point) in placed.chunks_exact_mut(dim).zip(points.chunks_exact(dim)) {
            for ((out, x), origin) in out.iter_mut().zip(point).zip(&self.origin) {
                let turns = (x - origin) * self.unit;
                (*out, near) = (
                    T::of(turns.clamp(-1e200, 1e200)),
                    near & (turns.abs() <= reach),
                );
            }
        }
        near.then_some(placed)
    }

    fn near(&self, points: &[f64]) -> Option<Vec<f32>> {
        if self.single.is_empty() {
            None
        } else {
            self.place(points, REACH)
        }
    }

    fn anywhere(&self, points: &[f64]) -> Vec<f64> {
        self.place(points, f64::INFINITY).unwrap_or_default()
    }

    /// Adds Σᵢ `weights[i]`·cos(ωⱼ·xᵢ) to `cosines[j]`, and likewise to `sines[j]`. Weights are at most 1.
    pub fn add(&self, points: &[f64], weights: &[f64], cosines: &mut [f64], sines: &mut [f64]) {
        let dim = self.origin.len();
        for (points, weights) in points.chunks(FOLD * dim).zip(weights.chunks(FOLD)) {
            match self.near(points) {
                Some(points) => add(&self.single, &points, weights, cosines, sines),
                None => add(
                    &self.double,
                    &self.anywhere(points),
                    weights,
                    cosines,
                    sines,
                ),
            }
        }
    }

    /// Adds Σⱼ `cosines[j]`·cos(ωⱼ·xᵢ) + `sines[j]`·sin(ωⱼ·xᵢ) to `totals[i]`.
    pub fn evaluate(&self, points: &[f64], cosines: &[f64], sines: &[f64], totals: &mut [f64]) {
        for (points, totals) in points
            .chunks(FOLD * self.origin.len())
            .zip(totals.chunks_mut(FOLD))
        {
            match self.near(points) {
                Some(points) => evaluate(&self.single, &points, cosines, sines, totals),
                None => evaluate(&self.double, &self.anywhere(points), cosines, sines, totals),
            }
        }
    }
}

fn add<T: Phase>(
    tiles: &[Panels<T>],
    points: &[T],
    weights: &[f64],
    cosines: &mut [f64],
    sines: &mut [f64],
) {
    let (dim, mut tile) = (points.len() / weights.len(), [T::default(); HEIGHT * WIDTH]);
    for (panels, (all_cosines, all_sines)) in tiles
        .iter()
        .zip(cosines.chunks_mut(WIDTH).zip(sines.chunks_mut(WIDTH)))
    {
        let (cosines, sines) = (&mut [T::default(); WIDTH], &mut [T::default(); WIDTH]);
        for (points, weights) in points.chunks(HEIGHT * dim).zip(weights.chunks(HEIGHT)) {
            dispatch(Add {
                phases: phases(points, dim, panels, &mut tile),
                weights,
                cosines,
                sines,
            });
        }
        all_cosines
            .iter_mut()
            .zip(cosines)
            .for_each(|(total, sum)| *total += sum.wide());
        all_sines
            .iter_mut()
            .zip(sines)
            .for_each(|(total, sum)| *total += sum.wide());
    }
}

fn evaluate<T: Phase>(
    tiles: &[Panels<T>],
    points: &[T],
    cosines: &[f64],
    sines: &[f64],
    totals: &mut [f64],
) {
    let (dim, mut tile) = (points.len() / totals.len(), [T::default(); HEIGHT * WIDTH]);
    let padded = |values: &[f64]| std::array::from_fn(|j| values.get(j).copied().unwrap_or(0.0));
    for (panels, (cosines, sines)) in tiles
        .iter()
        .zip(cosines.chunks(WIDTH).zip(sines.chunks(WIDTH)))
    {
        let (cosines, sines) = (&padded(cosines), &padded(sines));
        for (points, totals) in points.chunks(HEIGHT * dim).zip(totals.chunks_mut(HEIGHT)) {
            dispatch(Evaluate {
                phases: phases(points, dim, panels, &mut tile),
                cosines,
                sines,
                totals,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{FORCED, Forced};

    /// Compares both loops with the standard library's cosine and sine.
    fn check(
        (points, count, dim): (usize, usize, usize),
        spread: f64,
        double: bool,
        tolerance: f64,
    ) {
        let numbers = |len: usize, seed: usize, size: f64| -> Vec<f64> {
            (0..len)
                .map(|i| (((i + 1) * (i + seed)) as f64 * 0.7391).sin() * size)
                .collect()
        };
        let (x, omega, origin) = (
            numbers(points * dim, 3, spread),
            numbers(count * dim, 4, 3.0),
            numbers(dim, 5, 1.0),
        );
        let phase = |i: usize, j: usize| {
            (0..dim)
                .map(|k| (x[i * dim + k] - origin[k]) * omega[j * dim + k])
                .sum::<f64>()
        };
        let (waves, weights) = (
            Waves::new(&omega, &origin, double),
            numbers(points, 6, 1.0 / points as f64),
        );
        let (mut cosines, mut sines, mut totals) =
            (vec![0.0; count], vec![0.0; count], vec![0.0; points]);
        waves.add(&x, &weights, &mut cosines, &mut sines);
        for j in 0..count {
            let mean = |wave: fn(f64) -> f64| {
                (0..points)
                    .map(|i| weights[i] * wave(phase(i, j)))
                    .sum::<f64>()
            };
            assert!(
                (cosines[j] - mean(f64::cos)).abs() < tolerance
                    && (sines[j] - mean(f64::sin)).abs() < tolerance
            );
        }
        let (a, b) = (
            numbers(count, 7, 1.0 / count as f64),
            numbers(count, 8, 1.0 / count as f64),
        );
        waves.evaluate(&x, &a, &b, &mut totals);
        for (i, total) in totals.iter().enumerate() {
            let want: f64 = (0..count)
                .map(|j| a[j] * phase(i, j).cos() + b[j] * phase(i, j).sin())
                .sum();
            assert!((total - want).abs() < tolerance);
        }
    }

    #[test]
    fn waves_match_the_library_at_every_width() {
        for forced in [Forced::No, Forced::Scalar, Forced::Bits128, Forced::Bits512] {
            FORCED.set(forced);
            for shape in [(1, 1, 1), (25, 129, 3), (400, 70, 16)] {
                check(shape, 2.0, false, 1e-5);
                check(shape, 2.0, true, 1e-13);
                check(shape, 1e6, false, 1e-7);
            }
        }
    }
}
