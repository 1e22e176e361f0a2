//! The upper triangle of a square matrix, a narrow band of columns at a time, as a factorisation
//! wants it.

use std::ops::Range;

use super::{Gram, INDEXED_WIDTH, Strip};
use crate::{Run, parallel};

/// The rows of kernel values that are computed between two looks at whether the job is cancelled.
const HEIGHT: usize = 24;

/// Some `rows` of a symmetric matrix, and the same columns.
pub(crate) struct Bands<'a> {
    gram: &'a dyn Gram,
    rows: &'a [usize],
    /// Wide strips of all the columns, or none if each band is a strip of its own.
    shared: Vec<Box<dyn Strip + 'a>>,
}

impl<'a> Bands<'a> {
    /// It may take `room` bytes.
    pub(crate) fn new(gram: &'a dyn Gram, rows: &'a [usize], room: usize) -> Self {
        let traits = gram.traits();
        // Indexes of all the columns take about as much memory as the source does.
        let shares_strips = traits.is_indexed() && 2 * traits.bytes <= room;
        let mut shared = Vec::new();
        if shares_strips {
            shared = parallel::map(rows.chunks(INDEXED_WIDTH), |columns| gram.strip(columns));
        }
        Self { gram, rows, shared }
    }

    /// Fills `out`, row after row, with the columns in `band`, down to the band's last row. A
    /// cancelled job leaves it unfinished.
    pub(crate) fn fill(&self, band: Range<usize>, out: &mut [f64], run: &Run) {
        if self.shared.is_empty() {
            self.fill_by_columns(band, out, run);
        } else {
            self.fill_by_rows(band, out, run);
        }
    }

    fn fill_by_columns(&self, band: Range<usize>, out: &mut [f64], run: &Run) {
        let strip = self.gram.strip(&self.rows[band.clone()]);
        let tiles = out.chunks_mut(HEIGHT * band.len());
        for (rows, tile) in self.rows[..band.end].chunks(HEIGHT).zip(tiles) {
            if run.cancelled() {
                return;
            }
            strip.double(rows, tile);
        }
    }

    /// By symmetry, the band's columns are also rows against the shared strips.
    fn fill_by_rows(&self, band: Range<usize>, out: &mut [f64], run: &Run) {
        let mut tile = Vec::new();
        let outs = out.chunks_mut(INDEXED_WIDTH * band.len());
        let strips = self.shared.iter().zip(self.rows.chunks(INDEXED_WIDTH));
        for ((strip, columns), out) in strips.zip(outs) {
            for (part, rows) in self.rows[band.clone()].chunks(HEIGHT).enumerate() {
                if run.cancelled() {
                    return;
                }
                tile.resize(rows.len() * columns.len(), 0.0);
                strip.double(rows, &mut tile);
                for (column, out) in out.chunks_mut(band.len()).enumerate() {
                    let values = tile[column..].iter().step_by(columns.len());
                    for (out, value) in out[part * HEIGHT..].iter_mut().zip(values) {
                        *out = *value;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Sparse;
    use crate::gram::{self, Measure};
    use crate::random::Random;
    use crate::{Context, Precision};

    #[test]
    fn shared_strips_give_what_each_bands_own_does() {
        let size = INDEXED_WIDTH + 100;
        let mut random = Random::new(0, "bands");
        let vector = |_| {
            let indices = random.sample(1000, 8).into_iter();
            Vec::from_iter(indices.map(|index| (index as u32, random.normal())))
        };
        let vectors = Sparse::from_sorted(Vec::from_iter((0..size).map(vector)));
        let gram = gram::of_sparse(&vectors, None, Measure::Dot, Precision::Double);
        let rows: Vec<usize> = (0..size).rev().collect();
        let run = Run::new(&Context::default(), Precision::Double, 0);

        let shared = Bands::new(&*gram, &rows, usize::MAX);
        let plain = Bands::new(&*gram, &rows, 0);
        assert_eq!((shared.shared.len(), plain.shared.len()), (2, 0));
        for band in [
            0..50,
            INDEXED_WIDTH - 30..INDEXED_WIDTH + 30,
            size - 7..size,
        ] {
            let [found, expected] = [&shared, &plain].map(|bands| {
                let mut out = vec![f64::NAN; band.end * band.len()];
                bands.fill(band.clone(), &mut out, &run);
                out
            });
            assert_eq!(found, expected);
        }
    }
}
