//! A large ridge system in about half the time: a factor with most products in f32, and then
//! iterative refinement to the accuracy of f64.
//!
//! If M is near A, then x ← x + M⁻¹(b − A·x) converges on A⁻¹b. Each step computes the kernel
//! matrix again, as only its factor is held.

use mercer_linalg::Cholesky;

use super::dense::{self, add_scaled, dot};
use super::{Expansion, Function};
use crate::backend::{Block, Operator};
use crate::data::Matrix;
use crate::gram::Gram;
use crate::{Result, Run};

/// The nanoseconds that an entry of the matrix may cost for each of its rows. At twice that, two
/// steps of refinement take as long as f32 saves.
const MOST_COST_PER_ROW: f64 = 1e-3;
/// The same for the multiplications of an entry, one for each right side.
const COST_PER_SIDE: f64 = 0.2;
/// A smaller factorisation is quick as it is.
const FEWEST_ROWS: usize = 2000;
/// A penalty below this share of its diagonal entry is lost in f32, and would cost a failed attempt.
const LEAST_PENALTY: f64 = 1e-5;
/// The relative error at which refinement ends.
const TOLERANCE: f64 = 1e-11;
/// A step that leaves more of the error than this shows that f32 is too rough for the matrix.
const SLOWEST_RATE: f64 = 0.03;

/// The system (K + D)·x = b on some rows of a kernel matrix, for a diagonal D.
pub(super) struct System<'a> {
    pub(super) gram: &'a dyn Gram,
    pub(super) rows: &'a [usize],
    pub(super) added_diagonal: &'a [f64],
}

impl System<'_> {
    /// Whether refinement is likely to be quicker than an exact factor, for so many right `sides`.
    pub(super) fn gains_by_refinement(&self, sides: usize) -> bool {
        let traits = self.gram.traits();
        let cost = traits.cost + COST_PER_SIDE * sides as f64;
        let size = self.rows.len();
        let is_seen =
            |(&row, &added): (&usize, &f64)| added > LEAST_PENALTY * self.gram.diagonal(row);
        traits.double
            && size >= FEWEST_ROWS
            && cost <= MOST_COST_PER_ROW * size as f64
            && self.rows.iter().zip(self.added_diagonal).all(is_seen)
    }

    /// A rough factor, and the solution for each row of `right_sides`; or `None` if f32 is too rough.
    pub(super) fn refine(
        &self,
        right_sides: &Matrix,
        run: &Run,
    ) -> Result<Option<(Cholesky, Matrix)>> {
        let Some(factor) = dense::rough_factor(self.gram, self.rows, self.added_diagonal, run)?
        else {
            return Ok(None);
        };
        let mut solutions = right_sides.clone();
        factor.solve(solutions.values_mut());
        let mut last_change = 1.0;
        loop {
            let mut corrections = right_sides.clone();
            add_scaled(&mut corrections, -1.0, &self.times(&solutions, run)?);
            factor.solve(corrections.values_mut());
            add_scaled(&mut solutions, 1.0, &corrections);

            let share = |(correction, solution): (&[f64], &[f64])| {
                (dot(correction, correction) / dot(solution, solution).max(f64::MIN_POSITIVE))
                    .sqrt()
            };
            let shares: Vec<f64> = corrections
                .iter()
                .zip(solutions.iter())
                .map(share)
                .collect();
            let change = shares.iter().copied().fold(0.0, f64::max);
            // The error shrinks by about the same rate in every step.
            let rate = change / last_change;
            if rate > SLOWEST_RATE || shares.iter().any(|share| share.is_nan()) {
                return Ok(None);
            }
            if change * rate < TOLERANCE {
                return Ok(Some((factor, solutions)));
            }
            last_change = change;
        }
    }

    /// (K + D)·x for each row x of `vectors`.
    fn times(&self, vectors: &Matrix, run: &Run) -> Result<Matrix> {
        let function =
            |x: &[f64]| Function::new(self.rows.iter().copied().zip(x.iter().copied()), 0.0);
        let functions = Expansion(vectors.iter().map(function).collect());
        // The threads' own product is in f64, which a GPU's need not be.
        let block = Block::new(self.gram, self.rows, self.rows);
        let products = block.apply(&functions.terms(), &run.untracked())?;
        Ok(Matrix::from_fn(vectors.rows(), self.rows.len(), |k, i| {
            products.row(i)[k] + self.added_diagonal[i] * vectors.row(k)[i]
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gram::Stored;
    use crate::random::Random;
    use crate::{Context, Precision};

    #[test]
    fn refinement_gives_the_exact_factors_solution_or_nothing() {
        // This many rows have four bands, of which the last takes products in f32.
        let size = 900;
        let mut random = Random::new(0, "test");
        let points = Matrix::from_fn(size, 4, |_, _| random.normal());
        let gram = Stored::shared(Matrix::from_fn(size, size, |i, j| {
            let (a, b) = (points.row(i), points.row(j));
            (dot(a, b) - 0.5 * (dot(a, a) + dot(b, b))).exp()
        }));
        let run = &Run::new(&Context::default(), Precision::Double, 0);
        let rows = &Vec::from_iter(0..size);
        let right_sides = Matrix::from_fn(2, size, |_, _| random.normal());
        let refine = |added: f64| {
            let added_diagonal = &vec![added; size];
            let system = System {
                gram: &*gram,
                rows,
                added_diagonal,
            };
            system.refine(&right_sides, run).unwrap()
        };

        let (rough, refined) = refine(1e-3).unwrap();
        let (exact, _) = dense::factor_gram(&*gram, rows, &vec![1e-3; size], &[0.0], run).unwrap();
        let mut wanted = right_sides.clone();
        exact.solve(wanted.values_mut());
        add_scaled(&mut wanted, -1.0, &refined);
        assert!(
            dense::inner_product(&wanted, &wanted)
                < 1e-20 * dense::inner_product(&refined, &refined)
        );
        let gap = |(a, b): (f64, f64)| (a / b).ln();
        let half_gap: f64 = rough
            .diagonal()
            .into_iter()
            .zip(exact.diagonal())
            .map(gap)
            .sum();
        assert!(half_gap != 0.0 && half_gap.abs() < 1e-5, "{half_gap}");
        assert!(refine(-0.5).is_none());
    }
}
