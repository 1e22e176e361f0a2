//! A Cholesky factor that stores the lower triangle only.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::reborrow::ReborrowMut;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

/// Rows in a band of the matrix.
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

impl Cholesky {
    /// Factors a symmetric matrix. `fill(band, out)` sets `out`, row after row, to the rows `0..band.end` of the
    /// columns `band`. `proceed` is told the fraction done and may stop the work.
    pub fn new(
        size: usize,
        fill: &(dyn Fn(std::ops::Range<usize>, &mut [f64]) + Sync),
        proceed: &(dyn Fn(f64) -> bool + Sync),
    ) -> Result<Self, Failure> {
        let band = |index: usize| {
            let rows = index * BAND..size.min((index + 1) * BAND);
            let mut values = crate::zeros(rows.len() * rows.end);
            proceed(0.0)
                .then(|| fill(rows, &mut values))
                .ok_or(Failure::Stopped)?;
            Ok(values)
        };
        let bands = (0..size.div_ceil(BAND))
            .into_par_iter()
            .with_max_len(1)
            .map(band)
            .collect::<Result<_, _>>()?;
        let mut factor = Self { size, bands };
        for index in 0..factor.bands.len() {
            factor.eliminate(index, proceed)?;
        }
        Ok(factor)
    }

    /// Finishes the block column `index`, given those to its left.
    fn eliminate(
        &mut self,
        index: usize,
        proceed: &(dyn Fn(f64) -> bool + Sync),
    ) -> Result<(), Failure> {
        let (size, start) = (self.size, index * BAND);
        let height = |band: usize| BAND.min(size - band * BAND);
        let width = height(index);
        let (pivot, below) = self.bands[index..]
            .split_first_mut()
            .expect("the band exists");
        let (left, block) = pivot.split_at_mut(width * start);
        let left = MatRef::from_column_major_slice(left, width, start);
        // Every band below is multiplied by this. faer reads it in place, which is far quicker along its columns.
        let right = left.transpose().to_owned();
        let mut block = MatMut::from_column_major_slice_mut(block, width, width);
        let share = start as f64 / size as f64;
        let reduce = |(offset, band): (usize, &mut Vec<f64>)| {
            let rows = height(index + 1 + offset);
            let (own_left, own) = band.split_at_mut(rows * start);
            let own = MatMut::from_column_major_slice_mut(&mut own[..rows * width], rows, width);
            proceed(share * share * (3.0 - 2.0 * share))
                .then_some(())
                .ok_or(Failure::Stopped)?;
            matmul(
                own,
                Accum::Add,
                MatRef::from_column_major_slice(own_left, rows, start),
                &right,
                -1.0,
                Par::Seq,
            );
            Ok(())
        };
        let factor_block = || {
            matmul(block.rb_mut(), Accum::Add, left, &right, -1.0, Par::Seq);
            let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(
                width,
                Par::Seq,
                Default::default(),
            ));
            let stack = MemStack::new(&mut scratch);
            cholesky_in_place(
                block.rb_mut(),
                Default::default(),
                Par::Seq,
                stack,
                Default::default(),
            )
            .is_ok()
        };
        let (definite, reduced) = rayon::join(factor_block, || {
            below
                .par_iter_mut()
                .enumerate()
                .with_max_len(1)
                .try_for_each(reduce)
        });
        reduced?;
        definite.then_some(()).ok_or(Failure::Indefinite)?;
        (1..width).for_each(|column| {
            block
                .rb_mut()
                .col_mut(column)
                .subrows_mut(0, column)
                .fill(0.0)
        });
        below.par_iter_mut().enumerate().for_each(|(offset, band)| {
            let rows = height(index + 1 + offset);
            let own = MatMut::from_column_major_slice_mut(
                &mut band[rows * start..][..rows * width],
                rows,
                width,
            );
            solve_lower_triangular_in_place(block.as_ref(), own.transpose_mut(), Par::Seq);
        });
        Ok(())
    }

    /// Where band `index` starts, its part left of the diagonal, and its diagonal block.
    fn band(&self, index: usize) -> (usize, MatRef<'_, f64>, MatRef<'_, f64>) {
        let start = index * BAND;
        let rows = BAND.min(self.size - start);
        let (left, block) = MatRef::from_column_major_slice(&self.bands[index], rows, start + rows)
            .split_at_col(start);
        (start, left, block)
    }

    /// The diagonal of L.
    pub fn diagonal(&self) -> Vec<f64> {
        (0..self.size).map(|i| self.entry(i, i)).collect()
    }

    /// Entry (i, j) of L.
    pub fn entry(&self, i: usize, j: usize) -> f64 {
        if j > i {
            0.0
        } else {
            self.bands[i / BAND][j * BAND.min(self.size - i / BAND * BAND) + i % BAND]
        }
    }

    /// Replaces each row b of `vectors` by L⁻¹b.
    pub fn forward(&self, vectors: &mut [f64]) {
        self.forward_while(vectors, &|| true);
    }

    /// As [`forward`](Self::forward), but leaves `vectors` unfinished once `proceed` says no.
    pub fn forward_while(&self, vectors: &mut [f64], proceed: &(dyn Fn() -> bool + Sync)) {
        self.in_batches(vectors, &|_, batch| self.substitute(batch, 0, proceed));
    }

    /// Forward substitution on columns that are 0 above the band `first`.
    fn substitute(
        &self,
        mut batch: MatMut<'_, f64>,
        first: usize,
        proceed: &(dyn Fn() -> bool + Sync),
    ) {
        for index in (first..self.bands.len()).take_while(|_| proceed()) {
            let (start, left, block) = self.band(index);
            let (done, rest) = batch.rb_mut().split_at_row_mut(start);
            let (mut own, skip) = (rest.subrows_mut(0, block.nrows()), first * BAND);
            let (left, done) = (
                left.subcols(skip, start - skip),
                done.as_ref().subrows(skip, start - skip),
            );
            matmul(own.rb_mut(), Accum::Add, left, done, -1.0, Par::Seq);
            solve_lower_triangular_in_place(block, own, Par::Seq);
        }
    }

    /// M = L⁻ᵀ, row after row, so that M·Mᵀ = A⁻¹. It is left unfinished once `proceed` says no.
    pub fn inverse_root(&self, proceed: &(dyn Fn() -> bool + Sync)) -> Vec<f64> {
        let mut root = crate::zeros(self.size * self.size);
        root.iter_mut()
            .step_by(self.size + 1)
            .for_each(|entry| *entry = 1.0);
        self.in_batches(&mut root, &|index, batch| {
            self.substitute(batch, index, proceed)
        });
        root
    }

    /// The rows of L in band `index`, without the zeros to their right.
    fn rows(&self, index: usize) -> MatRef<'_, f64> {
        let rows = BAND.min(self.size - index * BAND);
        MatRef::from_column_major_slice(&self.bands[index], rows, index * BAND + rows)
    }

    /// L·Wᵀ, row after row, for the matrix W whose rows are `vectors`.
    pub fn times(&self, vectors: &[f64]) -> Vec<f64> {
        let count = vectors.len() / self.size;
        let (vectors, mut out) = (
            MatRef::from_column_major_slice(vectors, self.size, count),
            vec![0.0; vectors.len()],
        );
        out.par_chunks_mut(BAND * count)
            .enumerate()
            .with_max_len(1)
            .for_each(|(index, out)| {
                let rows = self.rows(index);
                let mut own = Mat::zeros(rows.nrows(), count);
                matmul(
                    own.as_mut(),
                    Accum::Replace,
                    rows,
                    vectors.subrows(0, rows.ncols()),
                    1.0,
                    Par::Seq,
                );
                MatMut::from_row_major_slice_mut(out, rows.nrows(), count).copy_from(own);
            });
        out
    }

    /// Sᵀ·L, row after row, for the matrix S that has a row of `values` for each row of L.
    pub fn weigh_rows(&self, values: &[f64]) -> Vec<f64> {
        let count = values.len() / self.size;
        let weights = MatRef::from_row_major_slice(values, self.size, count).to_owned();
        let columns = |column: usize| {
            let width = BAND.min(self.size - column * BAND);
            let mut sums = Mat::zeros(width, count);
            for index in column..self.bands.len() {
                let block = self.rows(index).subcols(column * BAND, width);
                let weights = weights.subrows(index * BAND, block.nrows());
                matmul(
                    sums.as_mut(),
                    Accum::Add,
                    block.transpose(),
                    weights,
                    1.0,
                    Par::Seq,
                );
            }
            sums
        };
        let parts: Vec<Mat<f64>> = (0..self.bands.len())
            .into_par_iter()
            .with_max_len(1)
            .map(columns)
            .collect();
        (0..count)
            .flat_map(|k| parts.iter().flat_map(move |part| part.col_as_slice(k)))
            .copied()
            .collect()
    }

    /// The squared length of each column of L.
    pub fn column_squares(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.size];
        for (index, band) in self.bands.iter().enumerate() {
            let columns = band.chunks(self.rows(index).nrows());
            sums.iter_mut()
                .zip(columns)
                .for_each(|(sum, column)| *sum += column.iter().map(|x| x * x).sum::<f64>());
        }
        sums
    }

    /// Replaces each row b of `vectors` by L⁻ᵀb.
    pub fn backward(&self, vectors: &mut [f64]) {
        self.in_batches(vectors, &|_, mut batch| {
            for index in (0..self.bands.len()).rev() {
                let (start, left, block) = self.band(index);
                let (above, rest) = batch.rb_mut().split_at_row_mut(start);
                let mut own = rest.subrows_mut(0, block.nrows());
                solve_upper_triangular_in_place(block.transpose(), own.rb_mut(), Par::Seq);
                matmul(
                    above,
                    Accum::Add,
                    left.transpose(),
                    own.as_ref(),
                    -1.0,
                    Par::Seq,
                );
            }
        });
    }

    /// Replaces each row b of `vectors` by A⁻¹b.
    pub fn solve(&self, vectors: &mut [f64]) {
        self.forward(vectors);
        self.backward(vectors);
    }

    fn in_batches(&self, vectors: &mut [f64], work: &(dyn Fn(usize, MatMut<'_, f64>) + Sync)) {
        vectors
            .par_chunks_mut((self.size * BAND).max(1))
            .enumerate()
            .with_max_len(1)
            .for_each(|(index, batch)| {
                let count = batch.len() / self.size;
                work(
                    index,
                    MatMut::from_column_major_slice_mut(batch, self.size, count),
                );
            });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factor(
        size: usize,
        entry: impl Fn(usize, usize) -> f64 + Sync,
        proceed: bool,
    ) -> Result<Cholesky, Failure> {
        let fill = |band: std::ops::Range<usize>, out: &mut [f64]| {
            out.iter_mut()
                .enumerate()
                .for_each(|(at, x)| *x = entry(at / band.len(), band.start + at % band.len()));
        };
        Cholesky::new(size, &fill, &|_| proceed)
    }

    #[test]
    fn solves_across_band_edges() {
        let entry = |i: usize, j: usize| (-(i.abs_diff(j) as f64) / 50.0).exp() + f64::from(i == j);
        for size in [1, 5, BAND, 2 * BAND + 17] {
            let wanted: Vec<f64> = (0..2 * size).map(|i| (i as f64).cos()).collect();
            let mut solved = wanted.clone();
            factor(size, entry, true).unwrap().solve(&mut solved);
            for (at, want) in wanted.iter().enumerate() {
                let got: f64 = (0..size)
                    .map(|j| entry(at % size, j) * solved[at / size * size + j])
                    .sum();
                assert!((got - want).abs() < 1e-10);
            }
        }
    }

    #[test]
    fn products_and_the_inverse_root_match_their_formulas() {
        let entry = |i: usize, j: usize| (-(i.abs_diff(j) as f64) / 50.0).exp() + f64::from(i == j);
        let size = 2 * BAND + 17;
        let (factor, x) = (
            factor(size, entry, true).unwrap(),
            (0..2 * size).map(|i| (i as f64).cos()),
        );
        let x: Vec<f64> = x.collect();
        let (root, times, weighed) = (
            factor.inverse_root(&|| true),
            factor.times(&x),
            factor.weigh_rows(&x),
        );
        let sum = |term: &dyn Fn(usize) -> f64| (0..size).map(term).sum::<f64>();
        for i in [0, 7, BAND, size - 1] {
            assert!((times[2 * i + 1] - sum(&|j| factor.entry(i, j) * x[size + j])).abs() < 1e-12);
            assert!(
                (weighed[size + i] - sum(&|j| factor.entry(j, i) * x[2 * j + 1])).abs() < 1e-12
            );
            assert!(
                (factor.column_squares()[i] - sum(&|j| factor.entry(j, i).powi(2))).abs() < 1e-12
            );
            for k in [0, 200, size - 1] {
                assert!(
                    (entry(i, k) - sum(&|j| factor.entry(i, j) * factor.entry(k, j))).abs() < 1e-12
                );
                assert!(
                    (f64::from(i == k) - sum(&|j| factor.entry(i, j) * root[k * size + j])).abs()
                        < 1e-12
                );
            }
        }
    }

    #[test]
    fn says_why_it_failed() {
        assert_eq!(
            factor(3, |i, j| if i == j { 1.0 } else { 2.0 }, true).err(),
            Some(Failure::Indefinite)
        );
        assert_eq!(
            factor(3, |i, j| f64::from(i == j), false).err(),
            Some(Failure::Stopped)
        );
    }
}
