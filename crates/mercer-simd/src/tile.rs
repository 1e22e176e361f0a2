//! Dot products and distances between a few rows and many packed points.
//!
//! A tile is the results of [`TALL`] rows against one panel. Its sums stay in registers while the
//! coordinates stream past, so each load from the panel serves every row. Sparse rows, and rows
//! left over, go one at a time against a group of panels.
//!
//! Both routes add the coordinates in the same order, so a pair's value does not depend on its
//! neighbours.

use pulp::{Simd, WithSimd};

use crate::float::Float;
use crate::panels::{Line, PANEL_GROUP, Panels, Row, panel_width};

/// The rows in a tile. Its 6 × 2 sums, a line and a coordinate fit the 16 registers of AVX2.
pub const TALL: usize = 6;
/// The coordinates in one turn of the loop. A core that is shared with another thread runs out of
/// instruction slots first, and unrolling saves those of the counter.
const UNROLL: usize = 4;

/// What is summed over the coordinates of a pair, on top of the two starting values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// a·b. With points packed as −2b and squared norms as starts, this is the squared distance.
    Dot,
    /// (a − b)², which stays accurate for close points far from the origin.
    Squares,
    /// |a − b|.
    Absolute,
    /// No sum, but ∏(1 + (a − b)²) − 1. The starting values must be 0.
    Product,
}

// Each metric gets a loop of its own through a const parameter, which cannot be an enum.
pub(crate) const DOT: u8 = Metric::Dot as u8;
const SQUARES: u8 = Metric::Squares as u8;
const ABSOLUTE: u8 = Metric::Absolute as u8;
const PRODUCT: u8 = Metric::Product as u8;

/// The loop of [`Real::tile`](crate::Real::tile).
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
        assert_eq!(self.panels.width(), panel_width::<T, S>());
        assert_eq!(self.out.len(), self.rows.len() * self.panels.len());
        match self.metric {
            Metric::Dot => self.fill::<S, DOT>(simd),
            Metric::Squares => self.fill::<S, SQUARES>(simd),
            Metric::Absolute => self.fill::<S, ABSOLUTE>(simd),
            Metric::Product => self.fill::<S, PRODUCT>(simd),
        }
    }
}

impl<T: Float> Tile<'_, T> {
    #[inline(always)]
    fn fill<S: Simd, const METRIC: u8>(self, simd: S) {
        let is_dense = self.rows.iter().all(|row| row.indices.is_none());
        let (groups, lone_rows) = if is_dense {
            self.rows.as_chunks::<TALL>()
        } else {
            (&[][..], self.rows)
        };
        let (tiled_out, lone_out) = self
            .out
            .split_at_mut(groups.len() * TALL * self.panels.len());
        if !groups.is_empty() {
            fill_tiles::<T, S, METRIC>(simd, groups, self.panels, tiled_out);
        }
        fill_lone_rows::<T, S, METRIC>(simd, lone_rows, self.panels, lone_out);
    }
}

/// The tiles need all but one of AVX2's registers, so each metric has a function to itself.
#[inline(never)]
fn fill_tiles<T: Float, S: Simd, const METRIC: u8>(
    simd: S,
    groups: &[[Row<'_, T>; TALL]],
    panels: &Panels<T>,
    out: &mut [T],
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let len = panels.len();
            // Each panel stays in the first-level cache while all rows meet it.
            for index in 0..len.div_ceil(panel_width::<T, S>()) {
                let panel = panels.panel::<S>(index);
                for (group, out) in groups.iter().zip(out.chunks_exact_mut(TALL * len)) {
                    let coordinates = coordinates_of(group, panels.dimension());
                    let sums = tile_sums::<T, S, METRIC>(simd, group, &coordinates, panel);
                    for i in 0..TALL {
                        store::<T, S>(&mut out[i * len..][..len], index, sums[i]);
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn fill_lone_rows<T: Float, S: Simd, const METRIC: u8>(
    simd: S,
    rows: &[Row<'_, T>],
    panels: &Panels<T>,
    out: &mut [T],
) {
    let len = panels.len();
    for first in (0..len.div_ceil(panel_width::<T, S>())).step_by(PANEL_GROUP) {
        // With lengths known to be equal, one bounds check serves the whole group.
        let panel = |p: usize| &panels.panel::<S>(first + p)[..panels.dimension() + 1];
        let group = [panel(0), panel(1), panel(2), panel(3)];
        for (row, out) in rows.iter().zip(out.chunks_exact_mut(len)) {
            let mut sums = [group[0][0]; PANEL_GROUP];
            for p in 0..PANEL_GROUP {
                sums[p] = starting_sums::<T, S>(simd, row.start, &group[p][0]);
            }
            for (k, &value) in row.values.iter().enumerate() {
                let line = row.indices.map_or(k, |indices| indices[k] as usize) + 1;
                for p in 0..PANEL_GROUP {
                    accumulate::<T, S, METRIC>(simd, &mut sums[p], value, &group[p][line]);
                }
            }
            for p in 0..PANEL_GROUP {
                store::<T, S>(out, first + p, sums[p]);
            }
        }
    }
}

/// The coordinates of dense rows, cut to one length so that loops over them need no bounds checks.
#[inline(always)]
pub(crate) fn coordinates_of<'a, T>(
    group: &[Row<'a, T>; TALL],
    dimension: usize,
) -> [&'a [T]; TALL] {
    let row = |i: usize| &group[i].values[..dimension];
    [row(0), row(1), row(2), row(3), row(4), row(5)]
}

/// The results of a group of rows, with these `coordinates`, against one panel.
#[inline(always)]
pub(crate) fn tile_sums<T: Float, S: Simd, const METRIC: u8>(
    simd: S,
    group: &[Row<'_, T>; TALL],
    coordinates: &[&[T]; TALL],
    panel: &[Line<T, S>],
) -> [Line<T, S>; TALL] {
    let starts = &panel[0];
    let lines = &panel[1..][..coordinates[0].len()];
    let mut sums = [*starts; TALL];
    for i in 0..TALL {
        sums[i] = starting_sums::<T, S>(simd, group[i].start, starts);
    }
    let turns = lines.as_chunks::<UNROLL>().0;
    for (turn, turn_lines) in turns.iter().enumerate() {
        for k in 0..UNROLL {
            for i in 0..TALL {
                let value = coordinates[i].as_chunks::<UNROLL>().0[turn][k];
                accumulate::<T, S, METRIC>(simd, &mut sums[i], value, &turn_lines[k]);
            }
        }
    }
    for k in UNROLL * turns.len()..lines.len() {
        for i in 0..TALL {
            accumulate::<T, S, METRIC>(simd, &mut sums[i], coordinates[i][k], &lines[k]);
        }
    }
    sums
}

/// The starting value of a row plus that of each point of a panel.
#[inline(always)]
fn starting_sums<T: Float, S: Simd>(simd: S, start: T, starts: &Line<T, S>) -> Line<T, S> {
    let start = T::splat(simd, start);
    [
        T::plus(simd, start, starts[0]),
        T::plus(simd, start, starts[1]),
    ]
}

/// Adds the term of one coordinate, which is `value` in the row and `line` in the panel.
#[inline(always)]
fn accumulate<T: Float, S: Simd, const METRIC: u8>(
    simd: S,
    sums: &mut Line<T, S>,
    value: T,
    line: &Line<T, S>,
) {
    let a = T::splat(simd, value);
    for (sum, &b) in sums.iter_mut().zip(line) {
        let difference = T::minus(simd, a, b);
        *sum = if METRIC == DOT {
            T::times_plus(simd, a, b, *sum)
        } else if METRIC == SQUARES {
            T::times_plus(simd, difference, difference, *sum)
        } else if METRIC == ABSOLUTE {
            T::plus(simd, T::magnitude(simd, difference), *sum)
        } else {
            // As (sum + 1)·(1 + d²) − 1, a product that overflows stays infinite, and is never NaN.
            let one = T::splat(simd, T::of(1.0));
            let minus_one = T::splat(simd, T::of(-1.0));
            let factor = T::times_plus(simd, difference, difference, one);
            T::times_plus(simd, T::plus(simd, *sum, one), factor, minus_one)
        };
    }
}

/// Writes the sums of the panel `index` into a row of the output, leaving out the padding.
#[inline(always)]
fn store<T: Float, S: Simd>(row: &mut [T], index: usize, sums: Line<T, S>) {
    let width = panel_width::<T, S>();
    if let Some(whole) = row.get_mut(index * width..(index + 1) * width) {
        whole.copy_from_slice(bytemuck::cast_slice(&sums));
    } else if let Some(rest) = row.get_mut(index * width..) {
        // Taking the address of `sums` itself here would keep it out of the registers.
        let spilled = sums;
        rest.copy_from_slice(&bytemuck::cast_slice(&spilled)[..rest.len()]);
    }
}
