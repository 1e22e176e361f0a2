//! The left-looking blocked factorisation. For each block column j in turn, and each band i > j:
//!
//! ```text
//! Lⱼⱼ·Lⱼⱼᵀ = Aⱼⱼ − Σₖ Lⱼₖ·Lⱼₖᵀ      Lⱼⱼ·Lᵢⱼᵀ = Aᵢⱼᵀ − Σₖ Lⱼₖ·Lᵢₖᵀ      (k < j)
//! ```

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mercer_simd::matrix::{Triangle, View, ViewMut, add_product, add_rough_product};

use super::{BAND, Cholesky, Failure, band_rows};
use crate::{parallel, triangular};

/// A diagonal block is updated in strips of this many columns, each only down to the diagonal.
const STRIP: usize = BAND / 3;
/// The rows of a diagonal block that share one matrix product: two of its tiles.
const PIVOT_ROWS: usize = 12;

impl Cholesky {
    /// Factors a symmetric matrix. `fill(band, out)` sets `out`, row after row, to the rows
    /// `0..band.end` of the columns `band`. `proceed` is told the fraction done, and may stop it.
    pub fn new(
        size: usize,
        fill: &(dyn Fn(Range<usize>, &mut [f64]) + Sync),
        proceed: &(dyn Fn(f64) -> bool + Sync),
    ) -> Result<Self, Failure> {
        Self::factor(size, size, fill, proceed)
    }

    /// As [`new`](Self::new) in about half the time, with most products in f32. Those of the first
    /// band of columns stay in f64, as in a kernel matrix they are by far the largest.
    pub fn rough(
        size: usize,
        fill: &(dyn Fn(Range<usize>, &mut [f64]) + Sync),
        proceed: &(dyn Fn(f64) -> bool + Sync),
    ) -> Result<Self, Failure> {
        Self::factor(size, BAND, fill, proceed)
    }

    /// Only products of the first `exact` columns of L need be in f64.
    fn factor(
        size: usize,
        exact: usize,
        fill: &(dyn Fn(Range<usize>, &mut [f64]) + Sync),
        proceed: &(dyn Fn(f64) -> bool + Sync),
    ) -> Result<Self, Failure> {
        let mut bands = Vec::new();
        for index in 0..size.div_ceil(BAND) {
            let rows = band_rows(index, size);
            bands.push(crate::zeros(rows.len() * rows.end));
        }
        let mut factor = Self { size, bands };
        factor.for_each_band(0, &|| proceed(0.0), &|rows, band| fill(rows, band))?;
        for index in 0..factor.bands.len() {
            // Column x of n costs x·(n − x), whose integral up to the share s is 3s² − 2s³.
            let share = (index * BAND) as f64 / size as f64;
            factor.eliminate(index, exact, &|| {
                proceed(share * share * (3.0 - 2.0 * share))
            })?;
        }
        Ok(factor)
    }

    /// Calls `work`, in parallel, with the rows and the values of each band from `first` on.
    fn for_each_band(
        &mut self,
        first: usize,
        proceed: &(dyn Fn() -> bool + Sync),
        work: &(dyn Fn(Range<usize>, &mut [f64]) + Sync),
    ) -> Result<(), Failure> {
        let stopped = AtomicBool::new(false);
        let bands = self.bands[first..].iter_mut().map(Vec::as_mut_slice);
        parallel::for_each(bands.collect(), &|offset, band| {
            if proceed() {
                work(band_rows(first + offset, self.size), band);
            } else {
                stopped.store(true, Relaxed);
            }
        });
        if stopped.into_inner() {
            return Err(Failure::Stopped);
        }
        Ok(())
    }

    /// Finishes the block column `index`, given those to its left.
    fn eliminate(
        &mut self,
        index: usize,
        exact: usize,
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Result<(), Failure> {
        let (columns, pivot_band) = self.band(index);
        let start = columns.start;
        let width = columns.len();
        // Every band is multiplied by these rows of L, which are read fastest if contiguous.
        let pivot_rows = pivot_band.block(0..width, 0..start).to_vec();
        let pivot_rows = View::new(&pivot_rows, width, start);

        let is_definite = AtomicBool::new(false);
        self.for_each_band(index, proceed, &|rows, band| {
            let (finished, rest) = band.split_at_mut(start * rows.len());
            let finished = View::new(finished, start, rows.len());
            let block = &mut rest[..width * rows.len()];
            if rows == columns {
                subtract_upper_product(pivot_rows, finished, block);
                is_definite.store(factor_block(block, width), Relaxed);
            } else {
                let left = |depth: Range<usize>| pivot_rows.block(0..width, depth);
                let right = |depth: Range<usize>| finished.block(depth, 0..rows.len());
                let split = exact.min(start);
                let out = ViewMut::new(block, width, rows.len());
                add_product(-1.0, left(0..split), right(0..split), out);
                if split < start {
                    let out = ViewMut::new(block, width, rows.len());
                    add_rough_product(-1.0, left(split..start), right(split..start), out);
                }
            }
        })?;
        if !is_definite.into_inner() {
            return Err(Failure::Indefinite);
        }

        let (above, below) = self.bands.split_at_mut(index + 1);
        let diagonal_block = View::new(&above[index][start * width..], width, width).t();
        let bands = below.iter_mut().map(Vec::as_mut_slice);
        parallel::for_each(bands.collect(), &|offset, band| {
            let height = band_rows(index + 1 + offset, self.size).len();
            let block = &mut band[start * height..][..width * height];
            triangular::solve(Triangle::Lower, diagonal_block, block);
        });
        Ok(())
    }
}

/// Subtracts a·b from the square `block`, at least on and above its diagonal.
fn subtract_upper_product(a: View<'_>, b: View<'_>, block: &mut [f64]) {
    let size = a.rows();
    let depth = a.columns();
    let mut block = ViewMut::new(block, size, size);
    for start in (0..size).step_by(STRIP) {
        let end = size.min(start + STRIP);
        let out = block.block(0..end, start..end);
        add_product(
            -1.0,
            a.block(0..end, 0..depth),
            b.block(0..depth, start..end),
            out,
        );
    }
}

/// Replaces a symmetric block, given by its upper triangle, by the upper triangular U for which it
/// is Uᵀ·U. Says whether there is one.
fn factor_block(block: &mut [f64], size: usize) -> bool {
    // Subtracts from the `rows` what the finished rows `done` contribute to them.
    let subtract = |block: &mut [f64], done: Range<usize>, rows: Range<usize>| {
        let (above, rest) = block.split_at_mut(rows.start * size);
        let above = View::new(above, rows.start, size);
        let mut rest = ViewMut::new(rest, size - rows.start, size);
        add_product(
            -1.0,
            above.block(done.clone(), rows.clone()).t(),
            above.block(done, rows.start..size),
            rest.block(0..rows.len(), rows.start..size),
        );
    };
    for start in (0..size).step_by(PIVOT_ROWS) {
        let end = size.min(start + PIVOT_ROWS);
        subtract(block, 0..start, start..end);
        for i in start..end {
            subtract(block, start..i, i..i + 1);
            let (lower, upper) = block[i * size..][..size].split_at_mut(i);
            let pivot = upper[0];
            if !(pivot.is_finite() && pivot > 0.0) {
                return false;
            }
            lower.fill(0.0);
            let reciprocal = pivot.sqrt().recip();
            for entry in &mut upper[1..] {
                *entry *= reciprocal;
            }
            upper[0] = pivot.sqrt();
        }
    }
    true
}
