//! A kernel matrix to multiply by again and again, whether or not it fits in memory.

use super::dense::row_products;
use crate::data::Matrix;
use crate::gram::{self, Gram};
use crate::{Result, Run};

/// The rows that are computed, held and multiplied together.
const BAND: usize = 384;

/// Some rows and the same columns of a kernel matrix K.
pub(crate) struct Operator<'a> {
    gram: &'a dyn Gram,
    rows: &'a [usize],
    /// The first bands, as many as fit in a third of the budget. The rest are computed on each use.
    held: Vec<Matrix>,
}

impl<'a> Operator<'a> {
    pub(crate) fn new(gram: &'a dyn Gram, rows: &'a [usize], run: &Run) -> Result<Self> {
        let band_bytes = size_of::<f64>() * BAND * rows.len();
        let mut held = Vec::new();
        for band in rows.chunks(BAND).take(run.memory() / 3 / band_bytes) {
            held.push(gram::block(gram, band, rows, run)?);
        }
        Ok(Self { gram, rows, held })
    }

    /// K·v for each row v of `vectors`, a row each.
    pub(crate) fn apply(&self, vectors: &Matrix, run: &Run) -> Result<Matrix> {
        let mut products = Vec::with_capacity(vectors.values().len());
        for (index, band) in self.rows.chunks(BAND).enumerate() {
            run.check()?;
            let band_products = match self.held.get(index) {
                Some(held) => row_products(held, vectors),
                None => row_products(&gram::block(self.gram, band, self.rows, run)?, vectors),
            };
            products.extend(band_products.into_values());
        }
        Ok(Matrix::new(self.rows.len(), vectors.rows(), products)?.transposed())
    }
}
