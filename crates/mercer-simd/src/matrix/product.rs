//! The matrix product C += factor·A·B, blocked for the caches.
//!
//! A block of B is packed into panels, each a few registers wide, and stays in the second-level
//! cache. A few rows of A stay in the first-level cache and meet each panel in turn. The tile of C
//! that they make stays in registers.

use std::cell::RefCell;

use pulp::{Simd, WithSimd};

use super::thin;
use super::view::{View, ViewMut, aligned};
use crate::dispatch::dispatch;

/// The rows of a tile. With 2 registers a row it fits 16 registers, and with 4 it fits 32.
const TILE_ROWS: usize = 6;
const MOST_REGISTERS: usize = 4;
/// The most rows and columns of a packed block of B, which then takes 650 kB.
const PACKED_SIZE: usize = 288;
/// With up to this many columns, reading A bounds the speed, and longer runs of it come faster.
const NARROW: usize = 32;
const NARROW_DEPTH: usize = 4 * PACKED_SIZE;
/// The rows of a transposed A that are copied at once, to read whole cache lines of it.
const COPIED_ROWS: usize = 8 * TILE_ROWS;

thread_local! {
    /// Kept between calls, as clearing fresh memory would cost a small product as much as packing.
    static SCRATCH: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

/// Adds `factor`·a·b to `out`.
pub fn add_product(factor: f64, a: View<'_>, b: View<'_>, mut out: ViewMut<'_>) {
    let depth = a.columns();
    assert!(depth == b.rows() && out.rows == a.rows() && out.columns == b.columns());
    if depth == 0 || out.rows == 0 || out.columns == 0 {
        return;
    }
    if out.rows.min(out.columns) <= thin::LIMIT {
        return thin::add_product(factor, a, b, out);
    }
    let most_depth = if out.columns <= NARROW && !a.is_transposed() {
        NARROW_DEPTH
    } else {
        PACKED_SIZE
    };
    // Equal parts, as a shallow last one would spend its time on loading and storing C.
    let part_depth = depth.div_ceil(depth.div_ceil(most_depth));
    SCRATCH.with_borrow_mut(|scratch| {
        for first_column in (0..out.columns).step_by(PACKED_SIZE) {
            let columns = first_column..out.columns.min(first_column + PACKED_SIZE);
            for start in (0..depth).step_by(part_depth) {
                let part = start..depth.min(start + part_depth);
                dispatch(BlockProduct {
                    factor,
                    a: a.block(0..a.rows(), part.clone()),
                    b: b.block(part, columns.clone()),
                    out: out.block(0..a.rows(), columns.clone()),
                    scratch,
                });
            }
        }
    });
}

/// The product for one block of B.
struct BlockProduct<'a> {
    factor: f64,
    a: View<'a>,
    b: View<'a>,
    out: ViewMut<'a>,
    scratch: &'a mut Vec<f64>,
}

impl WithSimd for BlockProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let depth = self.b.rows();
        let columns = self.b.columns();
        let packed_len = depth * columns.next_multiple_of(S::F64_LANES);
        let scratch = aligned(self.scratch, packed_len + COPIED_ROWS * depth);
        let (packed, copied) = scratch.split_at_mut(packed_len);
        pack::<S>(self.b, packed);

        for first in (0..self.a.rows()).step_by(COPIED_ROWS) {
            let height = COPIED_ROWS.min(self.a.rows() - first);
            let mut a = self.a.block(first..first + height, 0..depth);
            if a.is_transposed() {
                let copied = &mut copied[..height * depth];
                ViewMut::new(copied, height, depth).copy_from(a);
                a = View::new(copied, height, depth);
            }
            for start in (0..height).step_by(TILE_ROWS) {
                let end = height.min(start + TILE_ROWS);
                let out = self.out.block(first + start..first + end, 0..columns);
                add_tiles(
                    simd,
                    self.factor,
                    a.block(start..end, 0..depth),
                    packed,
                    out,
                );
            }
        }
    }
}

/// The registers across a whole panel.
const fn panel_registers<S: Simd>() -> usize {
    if S::REGISTER_COUNT >= 32 {
        MOST_REGISTERS
    } else {
        2
    }
}

/// Lays out `b` panel after panel, each row after row. The last is padded to whole registers.
#[inline(always)]
fn pack<S: Simd>(b: View<'_>, packed: &mut [f64]) {
    let depth = b.rows();
    let width = panel_registers::<S>() * S::F64_LANES;
    // Reading whole rows in order lets the processor fetch ahead.
    let mut done = 0;
    if !b.is_transposed() {
        done = b.columns() / width * width;
        for k in 0..depth {
            for (panel, line) in b.row(k).chunks_exact(width).enumerate() {
                packed[(panel * depth + k) * width..][..width].copy_from_slice(line);
            }
        }
    }
    for first in (done..b.columns()).step_by(width) {
        let used = width.min(b.columns() - first);
        let padded = used.next_multiple_of(S::F64_LANES);
        let panel = &mut packed[first * depth..][..padded * depth];
        if used < padded {
            // Its sums are dropped, but a stale subnormal number there would slow them.
            panel.fill(0.0);
        }
        ViewMut::new(panel, depth, padded)
            .block(0..depth, 0..used)
            .copy_from(b.block(0..depth, first..first + used));
    }
}

/// Multiplies up to [`TILE_ROWS`] rows by every panel.
#[inline(always)]
fn add_tiles<S: Simd>(simd: S, factor: f64, a: View<'_>, packed: &[f64], mut out: ViewMut<'_>) {
    let depth = a.columns();
    // A short tile repeats its first row, and drops those sums.
    let mut rows = [a.row(0); TILE_ROWS];
    for (i, row) in rows.iter_mut().enumerate().take(a.rows()) {
        *row = a.row(i);
    }
    let width = panel_registers::<S>() * S::F64_LANES;
    let mut tile = [[simd.splat_f64s(0.0); MOST_REGISTERS]; TILE_ROWS];
    for first in (0..out.columns).step_by(width) {
        let used = width.min(out.columns - first);
        let registers = used.div_ceil(S::F64_LANES);
        let panel = &S::as_simd_f64s(&packed[first * depth..]).0[..registers * depth];
        match registers {
            1 => multiply_tile::<S, 1>(simd, &rows, panel, &mut tile),
            2 => multiply_tile::<S, 2>(simd, &rows, panel, &mut tile),
            _ if const { panel_registers::<S>() == 2 } => unreachable!(),
            3 => multiply_tile::<S, 3>(simd, &rows, panel, &mut tile),
            _ => multiply_tile::<S, 4>(simd, &rows, panel, &mut tile),
        }
        for (i, sums) in tile[..a.rows()].iter().enumerate() {
            add_sums(simd, factor, sums, &mut out.row(i)[first..first + used]);
        }
    }
}

/// The sums of a tile. A narrow panel uses only the first registers of each row.
type Tile<S> = [[<S as Simd>::f64s; MOST_REGISTERS]; TILE_ROWS];

/// Sets `tile` to the product of `rows` and `panel`.
///
/// The loop needs all but one of AVX2's registers, so it has a function to itself.
#[inline(never)]
fn multiply_tile<S: Simd, const REGISTERS: usize>(
    simd: S,
    rows: &[&[f64]; TILE_ROWS],
    panel: &[S::f64s],
    tile: &mut Tile<S>,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            let lines = panel.as_chunks::<REGISTERS>().0;
            // With lengths known to be equal, the loop needs no bounds checks.
            let row = |i: usize| &rows[i][..lines.len()];
            let rows = [row(0), row(1), row(2), row(3), row(4), row(5)];
            let mut sums = [[simd.splat_f64s(0.0); REGISTERS]; TILE_ROWS];
            for k in 0..lines.len() {
                for i in 0..TILE_ROWS {
                    let a = simd.splat_f64s(rows[i][k]);
                    for j in 0..REGISTERS {
                        sums[i][j] = simd.mul_add_e_f64s(a, lines[k][j], sums[i][j]);
                    }
                }
            }
            for i in 0..TILE_ROWS {
                tile[i][..REGISTERS].copy_from_slice(&sums[i]);
            }
        },
    );
}

/// Adds `factor` times as many of `sums` as `out` has room for.
#[inline(always)]
fn add_sums<S: Simd>(simd: S, factor: f64, sums: &[S::f64s; MOST_REGISTERS], out: &mut [f64]) {
    let factor = simd.splat_f64s(factor);
    let (registers, rest) = S::as_mut_simd_f64s(out);
    for (register, &sum) in registers.iter_mut().zip(sums) {
        *register = simd.mul_add_e_f64s(factor, sum, *register);
    }
    if !rest.is_empty() {
        let old = simd.partial_load_f64s(rest);
        simd.partial_store_f64s(
            rest,
            simd.mul_add_e_f64s(factor, sums[registers.len()], old),
        );
    }
}
