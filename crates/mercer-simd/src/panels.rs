//! Points packed so that one load fetches the same coordinate of several.
//!
//! A panel holds as many points as fill two registers. It is a list of lines, each with one number
//! for each of those points: first their starting values, and then each coordinate in turn.
//!
//! ```text
//!           point 0  point 1  …
//! line 0    start    start
//! line 1    x₀       x₀
//! line 2    x₁       x₁
//! ```

use pulp::Simd;

use crate::float::{Float, lanes, native_lanes};

/// The registers in a line.
pub(crate) const LINE_REGISTERS: usize = 2;
/// The panels that a lone row meets at once, to have 8 sums in flight. Panels of zeros pad the
/// storage to a multiple of this.
pub(crate) const PANEL_GROUP: usize = 4;
/// The bytes in a cache line. A load that straddles two lines costs twice as much.
pub(crate) const CACHE_LINE: usize = 64;

/// One number for each point of a panel.
pub(crate) type Line<T, S> = [<T as Float>::Vector<S>; LINE_REGISTERS];

/// The points in a panel.
#[inline(always)]
pub(crate) const fn panel_width<T: Float, S: Simd>() -> usize {
    LINE_REGISTERS * lanes::<T, S>()
}

/// One point.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a, T> {
    /// The coordinates.
    pub values: &'a [T],
    /// Their indices, if the row is sparse. Sparse rows suit [`Metric::Dot`](crate::Metric) only.
    pub indices: Option<&'a [u32]>,
    /// Added to every result of this point.
    pub start: T,
}

/// The points on the column side of a tile, packed.
pub struct Panels<T> {
    storage: Vec<T>,
    /// Where in `storage` the first panel begins, at a cache line.
    offset: usize,
    /// The points in a panel.
    width: usize,
    len: usize,
    dimension: usize,
}

impl<T: Float> Panels<T> {
    /// Packs `len` points of `dimension` coordinates, each multiplied by `factor`.
    pub fn new<'a>(
        len: usize,
        dimension: usize,
        factor: T,
        point: impl Fn(usize) -> Row<'a, T>,
    ) -> Self {
        let width = LINE_REGISTERS * native_lanes::<T>();
        let lines = dimension + 1;
        let padded_len = len.next_multiple_of(width * PANEL_GROUP);
        let mut storage = vec![T::default(); padded_len * lines + CACHE_LINE];
        let offset = storage.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        for j in 0..len {
            let row = point(j);
            let panel_start = offset + (j / width) * width * lines;
            // This point's numbers are `width` apart from here on.
            let column = &mut storage[panel_start + j % width..];
            column[0] = row.start;
            if let Some(indices) = row.indices {
                for (&k, &value) in indices.iter().zip(row.values) {
                    column[(k as usize + 1) * width] = factor * value;
                }
            } else {
                for (k, &value) in row.values.iter().enumerate() {
                    column[(k + 1) * width] = factor * value;
                }
            }
        }
        Self {
            storage,
            offset,
            width,
            len,
            dimension,
        }
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn dimension(&self) -> usize {
        self.dimension
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// The lines of each panel that holds a point.
    #[inline(always)]
    pub(crate) fn iter<S: Simd>(&self) -> impl Iterator<Item = &[Line<T, S>]> {
        let lines = self.dimension + 1;
        let size = self.len.next_multiple_of(panel_width::<T, S>()) * lines;
        bytemuck::cast_slice(&self.storage[self.offset..][..size]).chunks_exact(lines)
    }

    /// The lines of one panel, which may be padding.
    #[inline(always)]
    pub(crate) fn panel<S: Simd>(&self, index: usize) -> &[Line<T, S>] {
        let lines = self.dimension + 1;
        let size = panel_width::<T, S>() * lines;
        &bytemuck::cast_slice(&self.storage[self.offset + index * size..][..size])[..lines]
    }
}
