//! The Cholesky factor L of a positive definite matrix A = L·Lᵀ, in half the memory of A.
//!
//! L is cut into bands of rows. Each is stored transposed and ends with its diagonal block, so the
//! zeros beyond that block take no room. `factor` computes L, and `solve` applies its inverse.

mod factor;
mod solve;
#[cfg(test)]
mod tests;

use std::ops::Range;

use mercer_simd::matrix::{View, ViewMut, add_product};

use crate::parallel;

/// The rows in a band. It is a whole number of product tiles each way, and one packed block.
const BAND: usize = 288;

/// Why there is no factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The matrix is not positive definite.
    Indefinite,
    /// The caller asked to stop.
    Stopped,
}

/// The lower triangular L with L·Lᵀ = A.
pub struct Cholesky {
    size: usize,
    /// Each band holds its rows up to the end of its diagonal block, column after column.
    bands: Vec<Vec<f64>>,
}

/// The rows of band `index` in a matrix of this `size`.
fn band_rows(index: usize, size: usize) -> Range<usize> {
    index * BAND..size.min((index + 1) * BAND)
}

impl Cholesky {
    /// The rows of band `index`, and L there, without the zeros beyond the diagonal block.
    fn band(&self, index: usize) -> (Range<usize>, View<'_>) {
        let rows = band_rows(index, self.size);
        let band = View::new(&self.bands[index], rows.end, rows.len()).t();
        (rows, band)
    }

    /// The diagonal of L.
    pub fn diagonal(&self) -> Vec<f64> {
        (0..self.size).map(|i| self.entry(i, i)).collect()
    }

    /// Entry (i, j) of L.
    pub fn entry(&self, i: usize, j: usize) -> f64 {
        if j > i {
            return 0.0;
        }
        let height = band_rows(i / BAND, self.size).len();
        self.bands[i / BAND][j * height + i % BAND]
    }

    /// L·Wᵀ, row after row, for the matrix W whose rows are `vectors`.
    pub fn times(&self, vectors: &[f64]) -> Vec<f64> {
        let count = vectors.len() / self.size;
        let mut product = vec![0.0; vectors.len()];
        let vectors = View::new(vectors, count, self.size);
        parallel::for_each_chunk(&mut product, BAND * count, &|index, out| {
            // W·Lᵀ reads the band as it is stored, and is small enough to transpose afterwards.
            let (rows, band) = self.band(index);
            let mut sums = vec![0.0; out.len()];
            let target = ViewMut::new(&mut sums, count, rows.len());
            add_product(1.0, vectors.block(0..count, 0..rows.end), band.t(), target);
            let sums = View::new(&sums, count, rows.len());
            ViewMut::new(out, rows.len(), count).copy_from(sums.t());
        });
        product
    }

    /// Sᵀ·L, row after row, for the matrix S that has a row of `values` for each row of L.
    pub fn weigh_rows(&self, values: &[f64]) -> Vec<f64> {
        let count = values.len() / self.size;
        let weights = View::new(values, self.size, count);
        // Lᵀ·S reads the bands as they are stored, and gives each task rows of its own.
        let mut transposed = vec![0.0; values.len()];
        parallel::for_each_chunk(&mut transposed, BAND * count, &|first, out| {
            let columns = band_rows(first, self.size);
            for index in first..self.bands.len() {
                let (rows, band) = self.band(index);
                let block = band.block(0..rows.len(), columns.clone());
                let out = ViewMut::new(out, columns.len(), count);
                add_product(1.0, block.t(), weights.block(rows, 0..count), out);
            }
        });
        View::new(&transposed, self.size, count).t().to_vec()
    }

    /// The squared length of each column of L.
    pub fn column_squares(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.size];
        for (index, band) in self.bands.iter().enumerate() {
            let columns = band.chunks(band_rows(index, self.size).len());
            for (sum, column) in sums.iter_mut().zip(columns) {
                *sum += column.iter().map(|x| x * x).sum::<f64>();
            }
        }
        sums
    }
}
