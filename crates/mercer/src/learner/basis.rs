//! Explicit coordinates in the span of some examples' kernel functions: the Nyström map φ(x) = L⁻¹k(landmarks, x).
//!
//! With every example as a landmark it is exact on them. With fewer it is the low-rank route.

use mercer_linalg::{Cholesky, Failure, View, multiply};
use rayon::prelude::*;

use super::{Expansion, Function};
use crate::data::Matrix;
use crate::gram::{self, Gram, Value};
use crate::random::Random;
use crate::{Error, Result, Run};

/// Examples whose coordinates are held at once.
const BATCH: usize = 2048;

/// Factors the symmetric matrix whose lower triangle is `entry(i, j)`; `None` if it is not positive definite.
pub(crate) fn factor(size: usize, entry: impl Fn(usize, usize) -> f64 + Sync, run: &Run) -> Result<Option<Cholesky>> {
    let fill = |band: std::ops::Range<usize>, out: &mut [f64]| {
        for (j, out) in out.chunks_mut(band.len()).enumerate() {
            out.iter_mut().zip(band.clone()).for_each(|(out, i)| *out = entry(j, i));
        }
    };
    match Cholesky::new(size, &fill, &|_| !run.cancelled()) {
        Err(Failure::Stopped) => run.check().map(|()| None),
        result => Ok(result.ok()),
    }
}

pub(crate) struct Basis {
    /// The landmarks, as rows of the matrix, ascending.
    pub(crate) rows: Vec<usize>,
    /// L, with L·Lᵀ the landmarks' matrix plus a jitter just above its rounding error.
    pub(crate) factor: Cholesky,
}

impl Basis {
    /// Takes `rank` of `rows` at random as landmarks, or all of them.
    pub(crate) fn random(gram: &dyn Gram, rows: &[usize], rank: Option<usize>, run: &Run) -> Result<Self> {
        let places = Random::new(run.seed, "landmarks").sample(rows.len(), rank.unwrap_or(rows.len()));
        Self::new(gram, crate::data::pick(rows, &places), run)
    }

    pub(crate) fn new(gram: &dyn Gram, mut rows: Vec<usize>, run: &Run) -> Result<Self> {
        rows.sort_unstable();
        let size = rows.len();
        run.context.afford(
            40.0 * (size as f64).powi(2),
            &format!("a basis of {size} examples"),
            "set a lower --rank",
        )?;
        let block = gram::block(gram, &rows, &rows, run)?;
        let scale = (0..size).map(|i| block.row(i)[i]).fold(1e-300, f64::max);
        let shares = [1e-10, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3];
        for share in &shares[if gram.traits().double { 0 } else { 3 }..] {
            if let Some(factor) = factor(size, |i, j| block.row(i)[j] + share * scale * f64::from(i == j), run)? {
                return Ok(Self { rows, factor });
            }
        }
        Err(Error::data(
            "the kernel matrix is not positive definite; use a positive definite kernel, or an SVM with --rank exact",
        ))
    }

    pub(crate) fn rank(&self) -> usize {
        self.rows.len()
    }

    /// φ of each of `examples`, a row each.
    pub(crate) fn features(&self, gram: &dyn Gram, examples: &[usize], run: &Run) -> Result<Matrix> {
        let mut features = gram::block(gram, examples, &self.rows, run)?;
        self.factor.forward(features.values_mut());
        Ok(features)
    }

    /// Σ wᵢφᵢφᵢᵀ over pairs (example, wᵢ ≥ 0), where φ has a last coordinate of 1 for the bias.
    pub(crate) fn moments(&self, gram: &dyn Gram, weighted: &[(usize, f64)], run: &Run) -> Result<Matrix> {
        let size = self.rank() + 1;
        let (mut total, mut own) = (Matrix::zeros(size, size), vec![0.0; size * size]);
        for batch in weighted.chunks(BATCH) {
            let features = self.features(gram, &batch.iter().map(|pair| pair.0).collect::<Vec<_>>(), run)?;
            let roots: Vec<f64> = batch.iter().map(|pair| pair.1.sqrt()).collect();
            let scaled = Matrix::from_fn(batch.len(), size, |i, k| roots[i] * features.row(i).get(k).unwrap_or(&1.0));
            let view = View::new(scaled.values(), batch.len(), size);
            multiply(view.t(), view, &mut own);
            total.values_mut().iter_mut().zip(&own).for_each(|(total, own)| *total += own);
        }
        Ok(total)
    }

    /// The function ⟨`weights`, φ(·)⟩ + `bias`.
    pub(crate) fn function(&self, weights: &[f64], bias: f64) -> Function {
        let mut coefficients = weights.to_vec();
        self.factor.backward(&mut coefficients);
        Function::new(self.rows.iter().copied().zip(coefficients), bias)
    }

    /// Φ for these examples, as an operator. Its rows are held if they fit in a third of the budget, and otherwise
    /// come from the kernel on each use.
    pub(crate) fn design<'a>(&'a self, gram: &'a dyn Gram, examples: &'a [usize], run: &'a Run) -> Result<Design<'a>> {
        let bytes = 8 * examples.len() * self.rank();
        let hold = bytes <= run.context.memory() / 3 && (gram.traits().cost > 2.5 || bytes < 64 << 20);
        Ok(Design {
            basis: self,
            gram,
            examples,
            held: hold.then(|| self.features(gram, examples, run)).transpose()?,
            run,
        })
    }
}

/// The matrix Φ with a row φ(x) for each of some examples.
pub(crate) struct Design<'a> {
    basis: &'a Basis,
    gram: &'a dyn Gram,
    examples: &'a [usize],
    held: Option<Matrix>,
    run: &'a Run,
}

impl Design<'_> {
    /// Φw for each row w of `weights`: a row an example, a column a w.
    pub(crate) fn apply(&self, weights: &Matrix) -> Result<Matrix> {
        let (count, rank) = (self.examples.len(), self.basis.rank());
        let Some(held) = &self.held else {
            let functions = weights.iter().map(|weights| self.basis.function(weights, 0.0)).collect();
            return Expansion(functions).evaluate(self.gram, self.examples, &self.run.part(0.0, 0.0));
        };
        let mut values = Matrix::zeros(count, weights.rows());
        multiply(
            View::new(held.values(), count, rank),
            View::new(weights.values(), weights.rows(), rank).t(),
            values.values_mut(),
        );
        Ok(values)
    }

    /// Φᵀs for each column s of `slopes`, a row each.
    pub(crate) fn adjoint(&self, slopes: &Matrix) -> Result<Matrix> {
        let (count, rank) = (self.examples.len(), self.basis.rank());
        let Some(held) = &self.held else {
            let mut sums = if self.gram.traits().double { self.sums::<f64>(slopes) } else { self.sums::<f32>(slopes) }?;
            self.basis.factor.forward(sums.values_mut());
            return Ok(sums);
        };
        let mut sums = Matrix::zeros(slopes.columns(), rank);
        multiply(
            View::new(slopes.values(), count, slopes.columns()).t(),
            View::new(held.values(), count, rank),
            sums.values_mut(),
        );
        Ok(sums)
    }

    /// Σ sᵢk(xᵢ, landmarks) for each column s, skipping the examples whose slopes are 0.
    fn sums<T: Value>(&self, slopes: &Matrix) -> Result<Matrix> {
        let (rank, outputs, width) = (self.basis.rank(), slopes.columns(), self.gram.traits().width);
        let active: Vec<usize> =
            (0..slopes.rows()).filter(|&i| slopes.row(i).iter().any(|&slope| slope != 0.0)).collect();
        let strips: Vec<_> = self.basis.rows.chunks(width).map(|part| (part.len(), self.gram.strip(part))).collect();
        let share = |places: &[usize]| {
            let (mut sums, mut block) = (Matrix::zeros(outputs, rank), Vec::new());
            for band in places.chunks(self.gram.traits().height()) {
                let rows = crate::data::pick(self.examples, band);
                for (index, (own, strip)) in strips.iter().enumerate() {
                    block.resize(band.len() * own, T::default());
                    T::fill(&**strip, &rows, &mut block);
                    for k in 0..outputs {
                        let terms: Vec<_> = band.iter().map(|&i| slopes.row(i)[k]).zip(block.chunks(*own)).collect();
                        T::combine(&terms, &mut sums.row_mut(k)[index * width..][..*own]);
                    }
                }
                self.run.check()?;
            }
            Ok(sums)
        };
        let mut total = Matrix::zeros(outputs, rank);
        for sums in active.par_chunks(4 * BATCH).map(share).collect::<Result<Vec<_>>>()? {
            total.values_mut().iter_mut().zip(sums.values()).for_each(|(total, sum)| *total += sum);
        }
        Ok(total)
    }
}
