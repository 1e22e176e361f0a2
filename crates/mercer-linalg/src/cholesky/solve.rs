//! Forward and back substitution with the factor, a band at a time, on vectors that are rows.

use mercer_simd::matrix::{Triangle, View, ViewMut, add_product, aligned};

use super::{BAND, Cholesky};
use crate::{parallel, triangular};

impl Cholesky {
    /// Replaces each row b of `vectors` by A⁻¹b.
    pub fn solve(&self, vectors: &mut [f64]) {
        self.forward(vectors);
        self.backward(vectors);
    }

    /// Replaces each row b of `vectors` by L⁻¹b.
    pub fn forward(&self, vectors: &mut [f64]) {
        self.forward_while(vectors, &|| true);
    }

    /// As [`forward`](Self::forward), but leaves `vectors` unfinished once `proceed` says no.
    pub fn forward_while(&self, vectors: &mut [f64], proceed: &(dyn Fn() -> bool + Sync)) {
        parallel::for_each_chunk(vectors, BAND * self.size, &|_, batch| {
            self.forward_batch(batch, 0, proceed);
        });
    }

    /// Replaces each row b of `vectors` by L⁻ᵀb.
    pub fn backward(&self, vectors: &mut [f64]) {
        parallel::for_each_chunk(vectors, BAND * self.size, &|_, batch| {
            self.backward_batch(batch);
        });
    }

    /// M = L⁻ᵀ, row after row, so that M·Mᵀ = A⁻¹. It is left unfinished once `proceed` says no.
    pub fn inverse_root(&self, proceed: &(dyn Fn() -> bool + Sync)) -> Vec<f64> {
        let mut root = crate::zeros(self.size * self.size);
        for i in 0..self.size {
            root[i * self.size + i] = 1.0;
        }
        parallel::for_each_chunk(&mut root, BAND * self.size, &|index, batch| {
            self.forward_batch(batch, index, proceed);
        });
        root
    }

    /// Forward substitution on vectors that are 0 before the band `first`.
    fn forward_batch(&self, batch: &mut [f64], first: usize, proceed: &dyn Fn() -> bool) {
        let count = batch.len() / self.size;
        let mut storage = Vec::new();
        for index in first..self.bands.len() {
            if !proceed() {
                return;
            }
            let (rows, band) = self.band(index);
            let height = rows.len();
            let (part, transposed) = two_buffers(&mut storage, count * height);
            let vectors = View::new(batch, count, self.size);
            let solved = first * BAND..rows.start;
            let mut target = ViewMut::new(part, count, height);
            target.copy_from(vectors.block(0..count, rows.clone()));
            let left = band.block(0..height, solved.clone());
            add_product(-1.0, vectors.block(0..count, solved), left.t(), target);

            let diagonal_block = band.block(0..height, rows.clone());
            let part = View::new(part, count, height);
            let solution = solve_rows(Triangle::Lower, diagonal_block, part, transposed);
            let mut vectors = ViewMut::new(batch, count, self.size);
            vectors.block(0..count, rows).copy_from(solution);
        }
    }

    fn backward_batch(&self, batch: &mut [f64]) {
        let count = batch.len() / self.size;
        let mut storage = Vec::new();
        for index in (0..self.bands.len()).rev() {
            let (rows, band) = self.band(index);
            let height = rows.len();
            let transposed = aligned(&mut storage, count * height);
            let diagonal_block = band.block(0..height, rows.clone());
            let part = View::new(batch, count, self.size).block(0..count, rows.clone());
            let solution = solve_rows(Triangle::Upper, diagonal_block.t(), part, transposed);

            let mut vectors = ViewMut::new(batch, count, self.size);
            let unsolved = 0..rows.start;
            vectors.block(0..count, rows).copy_from(solution);
            let left = band.block(0..height, unsolved.clone());
            add_product(-1.0, solution, left, vectors.block(0..count, unsolved));
        }
    }
}

fn two_buffers(storage: &mut Vec<f64>, len: usize) -> (&mut [f64], &mut [f64]) {
    aligned(storage, 2 * len).split_at_mut(len)
}

/// T⁻¹b for each row b of `vectors`. They are solved as the columns of `buffer`, where each step of
/// the substitution serves all of them at once.
fn solve_rows<'a>(
    triangle: Triangle,
    matrix: View<'_>,
    vectors: View<'_>,
    buffer: &'a mut [f64],
) -> View<'a> {
    ViewMut::new(buffer, vectors.columns(), vectors.rows()).copy_from(vectors.t());
    triangular::solve(triangle, matrix, buffer);
    View::new(buffer, vectors.columns(), vectors.rows()).t()
}
