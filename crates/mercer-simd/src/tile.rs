//! Dot products and distances between a few rows and many packed points, held in registers.

use std::marker::PhantomData;

use pulp::{Simd, WithSimd};

use crate::lanes::{Count, Float, count, dispatch};

/// The rows that share the loads of one panel: 6 × 2 accumulators fit 16 registers.
pub const TALL: usize = 6;
/// Panels that a lone row takes at once, to have 8 accumulators in flight.
const WIDE: usize = 4;

/// What is summed over the coordinates of a pair, on top of the two starting values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// a·b. With points packed as −2b and squared norms as starting values, this is the squared distance.
    Dot,
    /// (a − b)², which stays accurate for close points far from the origin.
    Squares,
    /// |a − b|.
    Absolute,
    /// No sum, but ∏(1 + (a − b)²) − 1. The starting values must be 0.
    Product,
}

/// One point on the row side.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a, T> {
    /// The coordinates.
    pub values: &'a [T],
    /// Their indices, if the row is sparse. Sparse rows suit [`Metric::Dot`] only.
    pub indices: Option<&'a [u32]>,
    /// Added to every result of this row.
    pub start: T,
}

/// Points on the column side, packed so that one load fetches the same coordinate of several.
pub struct Panels<T> {
    storage: Vec<T>,
    /// Where the aligned part of `storage` begins.
    skip: usize,
    /// Points in a panel: two registers' worth.
    width: usize,
    len: usize,
    dim: usize,
}

impl<T: Float> Panels<T> {
    /// Packs `len` points of `dim` coordinates, each multiplied by `factor`.
    pub fn new<'a>(len: usize, dim: usize, factor: T, point: impl Fn(usize) -> Row<'a, T>) -> Self {
        let width = 2 * dispatch(Count::<T>(PhantomData));
        // A panel is its starting values and then a line for each coordinate.
        let mut storage = vec![T::default(); len.next_multiple_of(width * WIDE) * (dim + 1) + 64];
        let skip = storage.as_ptr().align_offset(64).min(64);
        for j in 0..len {
            let (row, lane) = (
                point(j),
                &mut storage[skip + (j / width) * width * (dim + 1) + j % width..],
            );
            lane[0] = row.start;
            match row.indices {
                None => row
                    .values
                    .iter()
                    .enumerate()
                    .for_each(|(k, &x)| lane[(k + 1) * width] = factor * x),
                Some(at) => at
                    .iter()
                    .zip(row.values)
                    .for_each(|(&k, &x)| lane[(k as usize + 1) * width] = factor * x),
            }
        }
        Self {
            storage,
            skip,
            width,
            len,
            dim,
        }
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn dim(&self) -> usize {
        self.dim
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Each panel in turn.
    #[inline(always)]
    pub(crate) fn each<S: Simd>(&self) -> impl Iterator<Item = &[[T::Vector<S>; 2]]> {
        let size = self.len.next_multiple_of(2 * count::<T, S>()) * (self.dim + 1);
        bytemuck::cast_slice(&self.storage[self.skip..][..size]).chunks_exact(self.dim + 1)
    }

    #[inline(always)]
    fn panel<S: Simd>(&self, index: usize) -> &[[T::Vector<S>; 2]] {
        let size = 2 * count::<T, S>() * (self.dim + 1);
        &bytemuck::cast_slice(&self.storage[self.skip + index * size..][..size])[..self.dim + 1]
    }
}

pub(crate) struct Tile<'a, T> {
    pub(crate) metric: Metric,
    pub(crate) rows: &'a [Row<'a, T>],
    pub(crate) panels: &'a Panels<T>,
    pub(crate) out: &'a mut [T],
}

impl<T: Float> WithSimd for Tile<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        assert_eq!(self.panels.width, 2 * count::<T, S>());
        assert_eq!(self.out.len(), self.rows.len() * self.panels.len);
        match self.metric {
            Metric::Dot => self.run::<S, { Metric::Dot as u8 }>(simd),
            Metric::Squares => self.run::<S, { Metric::Squares as u8 }>(simd),
            Metric::Absolute => self.run::<S, { Metric::Absolute as u8 }>(simd),
            Metric::Product => self.run::<S, { Metric::Product as u8 }>(simd),
        }
    }
}

/// Adds one coordinate to the sums of a row and a panel.
#[inline(always)]
fn step<T: Float, S: Simd, const METRIC: u8>(
    simd: S,
    sums: &mut [T::Vector<S>; 2],
    a: T,
    line: &[T::Vector<S>; 2],
) {
    let a = T::splat(simd, a);
    for (sum, &b) in sums.iter_mut().zip(line) {
        let difference = T::minus(simd, a, b);
        *sum = if METRIC == Metric::Dot as u8 {
            T::times_plus(simd, a, b, *sum)
        } else if METRIC == Metric::Squares as u8 {
            T::times_plus(simd, difference, difference, *sum)
        } else if METRIC == Metric::Absolute as u8 {
            T::plus(simd, T::magnitude(simd, difference), *sum)
        } else {
            // In this form, a product that overflows stays infinite and never becomes NaN.
            let one = T::splat(simd, T::of(1.0));
            let factor = T::times_plus(simd, difference, difference, one);
            T::times_plus(
                simd,
                T::plus(simd, *sum, one),
                factor,
                T::splat(simd, T::of(-1.0)),
            )
        };
    }
}

#[inline(always)]
fn begin<T: Float, S: Simd>(simd: S, start: T, line: &[T::Vector<S>; 2]) -> [T::Vector<S>; 2] {
    let start = T::splat(simd, start);
    [T::plus(simd, start, line[0]), T::plus(simd, start, line[1])]
}

/// Writes the sums of panel `panel` into a row of the output, leaving out the padding.
#[inline(always)]
fn store<T: Float, S: Simd>(row: &mut [T], panel: usize, sums: [T::Vector<S>; 2]) {
    let width = 2 * count::<T, S>();
    if let Some(whole) = row.get_mut(panel * width..(panel + 1) * width) {
        whole.copy_from_slice(bytemuck::cast_slice(&sums));
    } else if let Some(rest) = row.get_mut(panel * width..) {
        let copy = sums;
        rest.copy_from_slice(&bytemuck::cast_slice(&copy)[..rest.len()]);
    }
}

/// The coordinates of [`TALL`] dense rows, cut to one length so that the loops over them need no checks.
#[inline(always)]
pub(crate) fn coordinates<'a, T>(group: &[Row<'a, T>; TALL], dim: usize) -> [&'a [T]; TALL] {
    let row = |i: usize| &group[i].values[..dim];
    [row(0), row(1), row(2), row(3), row(4), row(5)]
}

/// The sums of those rows against one panel.
#[inline(always)]
pub(crate) fn tall<T: Float, S: Simd, const METRIC: u8>(
    simd: S,
    group: &[Row<'_, T>; TALL],
    values: &[&[T]; TALL],
    panel: &[[T::Vector<S>; 2]],
) -> [[T::Vector<S>; 2]; TALL] {
    let (starts, lines) = (&panel[0], &panel[1..][..values[0].len()]);
    let mut sums = [*starts; TALL];
    for i in 0..TALL {
        sums[i] = begin::<T, S>(simd, group[i].start, starts);
    }
    // Four coordinates a turn, as a core that is shared with another thread runs out of instruction slots first.
    let fours = lines.as_chunks::<4>().0;
    for (turn, four) in fours.iter().enumerate() {
        #[allow(clippy::needless_range_loop)]
        for k in 0..4 {
            for i in 0..TALL {
                step::<T, S, METRIC>(
                    simd,
                    &mut sums[i],
                    values[i].as_chunks::<4>().0[turn][k],
                    &four[k],
                );
            }
        }
    }
    for k in 4 * fours.len()..lines.len() {
        for i in 0..TALL {
            step::<T, S, METRIC>(simd, &mut sums[i], values[i][k], &lines[k]);
        }
    }
    sums
}

impl<T: Float> Tile<'_, T> {
    /// Both routes add the coordinates in the same order, so a pair's value does not depend on its neighbours.
    #[inline(always)]
    fn run<S: Simd, const METRIC: u8>(self, simd: S) {
        let Self {
            rows, panels, out, ..
        } = self;
        let (len, dim) = (panels.len, panels.dim);
        let dense = if rows.iter().all(|row| row.indices.is_none()) {
            rows.len() / TALL * TALL
        } else {
            0
        };
        for panel in 0..if dense > 0 {
            len.div_ceil(panels.width)
        } else {
            0
        } {
            let lines = panels.panel::<S>(panel);
            for (group, out) in rows[..dense]
                .as_chunks::<TALL>()
                .0
                .iter()
                .zip(out.chunks_exact_mut(TALL * len))
            {
                let sums = tall::<T, S, METRIC>(simd, group, &coordinates(group, dim), lines);
                for i in 0..TALL {
                    store::<T, S>(&mut out[i * len..][..len], panel, sums[i]);
                }
            }
        }
        for first in (0..len.div_ceil(panels.width)).step_by(WIDE) {
            let panel = |p: usize| &panels.panel::<S>(first + p)[..dim + 1];
            let group = [panel(0), panel(1), panel(2), panel(3)];
            for (row, out) in rows[dense..]
                .iter()
                .zip(out[dense * len..].chunks_exact_mut(len))
            {
                let mut sums = [group[0][0]; WIDE];
                for p in 0..WIDE {
                    sums[p] = begin::<T, S>(simd, row.start, &group[p][0]);
                }
                for (k, &a) in row.values.iter().enumerate() {
                    let k = row.indices.map_or(k, |indices| indices[k] as usize) + 1;
                    for p in 0..WIDE {
                        step::<T, S, METRIC>(simd, &mut sums[p], a, &group[p][k]);
                    }
                }
                for (p, &sums) in sums.iter().enumerate() {
                    store::<T, S>(out, first + p, sums);
                }
            }
        }
    }
}
