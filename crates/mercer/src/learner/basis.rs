//! Explicit coordinates in the span of some examples' kernel functions: the Nyström map
//! φ(x) = L⁻¹k(landmarks, x).
//!
//! With every example as a landmark it is exact on them. With fewer it is the low-rank route.

use mercer_linalg::{Cholesky, View, add_lower_square};

use super::dense::{self, JITTERS, column_products, row_products};
use super::expansion::{Expansion, Function};
use crate::backend::{self, Block, Operator, Usage};
use crate::data::{Matrix, pick};
use crate::gram::{self, Gram};
use crate::random::Random;
use crate::run::Meter;
use crate::{Result, Run, message, setting};

/// Examples whose coordinates are held at once.
pub(crate) const BATCH: usize = 2048;
/// Curvature is estimated from this many examples for each coordinate.
const CURVATURE_SAMPLE: usize = 8;
/// About how many products with Φ or Φᵀ a solver asks for.
const SOLVER_PRODUCTS: usize = 50;

pub(crate) struct Basis {
    /// The landmarks, as rows of the matrix.
    pub(crate) rows: Vec<usize>,
    /// L, with L·Lᵀ the landmarks' matrix plus a jitter just above its rounding error.
    pub(crate) factor: Cholesky,
}

impl Basis {
    /// Takes `rank` of `rows` at random as landmarks, ascending.
    pub(crate) fn random(gram: &dyn Gram, rows: &[usize], rank: usize, run: &Run) -> Result<Self> {
        let places = Random::new(run.seed, "landmarks").sample(rows.len(), rank);
        Self::new(gram, pick(rows, &places), run)
    }

    /// Takes all of `rows`, in a random order, so that the first coordinates carry most of the
    /// variance.
    pub(crate) fn exact(gram: &dyn Gram, rows: &[usize], run: &Run) -> Result<Self> {
        let mut rows = rows.to_vec();
        Random::new(run.seed, "landmarks").shuffle(&mut rows);
        Self::in_order(gram, rows, run)
    }

    /// Takes these landmarks, ascending, if the budget has room for five matrices of their number.
    pub(crate) fn new(gram: &dyn Gram, mut rows: Vec<usize>, run: &Run) -> Result<Self> {
        rows.sort_unstable();
        let bytes = 5.0 * size_of::<f64>() as f64 * (rows.len() as f64).powi(2);
        let what = format!("a basis of {} examples", rows.len());
        run.afford(bytes, &what, message!["set a lower ", setting("rank")])?;
        Self::in_order(gram, rows, run)
    }

    fn in_order(gram: &dyn Gram, rows: Vec<usize>, run: &Run) -> Result<Self> {
        // Jitters below the rounding error of the kernel values would only fail.
        let least_jitter = if gram.traits().double { 2 } else { 5 };
        let (factor, _) =
            dense::factor_gram(gram, &rows, &[], &JITTERS[least_jitter..], &run.untracked())?;
        Ok(Self { rows, factor })
    }

    pub(crate) fn rank(&self) -> usize {
        self.rows.len()
    }

    /// φ of each of `examples`, a row each.
    pub(crate) fn features(
        &self,
        gram: &dyn Gram,
        examples: &[usize],
        run: &Run,
    ) -> Result<Matrix> {
        let mut features =
            backend::entries(Block::new(gram, examples, &self.rows), &run.untracked())?;
        self.factor
            .forward_while(features.values_mut(), &|| !run.cancelled());
        run.check()?;
        Ok(features)
    }

    /// Σ wᵢvᵢvᵢᵀ over pairs (example, wᵢ ≥ 0), where v is φ, then 1, then the example's row of
    /// `targets`.
    pub(crate) fn moments(
        &self,
        gram: &dyn Gram,
        weighted: &[(usize, f64)],
        targets: &Matrix,
        run: &Run,
    ) -> Result<Matrix> {
        let features = |examples: &[usize]| self.features(gram, examples, run);
        moments(weighted, self.rank(), targets, &features, run)
    }

    /// The function ⟨`weights`, φ(·)⟩ + `bias`, whose coefficients are L⁻ᵀ·`weights`.
    pub(crate) fn function(&self, weights: &[f64], bias: f64) -> Function {
        let mut coefficients = weights.to_vec();
        self.factor.backward(&mut coefficients);
        Function::new(self.rows.iter().copied().zip(coefficients), bias)
    }

    /// Φ for these examples, as an operator.
    pub(crate) fn design<'a>(
        &'a self,
        gram: &'a dyn Gram,
        examples: &'a [usize],
        run: &'a Run,
    ) -> Result<Design<'a>> {
        let bytes = size_of::<f64>() * examples.len() * self.rank();
        // Cheap kernel values are computed again faster than a large Φ is read from memory.
        let is_worth_holding = gram.traits().cost > 2.5 || bytes < 64 << 20;
        let store = if examples == self.rows {
            let leading = (self.rank() / 8).clamp(192, 768).min(self.rank());
            Store::Factor {
                tail_squares: self.factor.column_squares().split_off(leading),
            }
        } else if is_worth_holding && bytes <= run.memory() / 3 {
            Store::Held(self.features(gram, examples, run)?)
        } else {
            let usage = Usage {
                functions: 1,
                products: SOLVER_PRODUCTS,
            };
            Store::Kernel(backend::operator(
                Block::new(gram, &self.rows, examples),
                usage,
                run,
            )?)
        };
        Ok(Design {
            basis: self,
            gram,
            examples,
            store,
            run,
        })
    }
}

/// As [`Basis::moments`], where `features` gives `rank` coordinates for each of some examples.
fn moments(
    weighted: &[(usize, f64)],
    rank: usize,
    targets: &Matrix,
    features: &dyn Fn(&[usize]) -> Result<Matrix>,
    run: &Run,
) -> Result<Matrix> {
    let size = rank + 1 + targets.columns();
    let meter = Meter::new(run, "solving", weighted.len());
    let mut total = Matrix::zeros(size, size);
    for batch in weighted.chunks(BATCH) {
        let examples: Vec<usize> = batch.iter().map(|&(example, _)| example).collect();
        // With rows √wᵢ·vᵢ, the sum is the matrix's transpose times itself.
        let mut scaled = Vec::with_capacity(batch.len() * size);
        for (phi, &(example, weight)) in features(&examples)?.iter().zip(batch) {
            let root = weight.sqrt();
            let vector = phi.iter().chain(&[1.0]).chain(targets.row(example));
            scaled.extend(vector.map(|value| root * value));
        }
        add_lower_square(View::new(&scaled, batch.len(), size), total.values_mut());
        meter.add(batch.len())?;
    }
    gram::mirror(total.values_mut(), size);
    Ok(total)
}

/// Where the rows of Φ come from.
enum Store<'a> {
    /// The examples are the landmarks, so Φ is L. It has the squared lengths of L's columns after
    /// the leading ones, which stand in for their curvature.
    Factor {
        tail_squares: Vec<f64>,
    },
    Held(Matrix),
    /// The kernel values of landmarks and examples are computed on each use.
    Kernel(Box<dyn Operator + 'a>),
}

/// The matrix Φ with a row φ(x) for each of some examples.
pub(crate) struct Design<'a> {
    basis: &'a Basis,
    gram: &'a dyn Gram,
    examples: &'a [usize],
    store: Store<'a>,
    run: &'a Run,
}

impl Design<'_> {
    /// Φw for each row w of `weights`: a row an example, a column a w.
    pub(crate) fn apply(&self, weights: &Matrix) -> Result<Matrix> {
        self.run.check()?;
        match &self.store {
            Store::Factor { .. } => {
                let values = self.basis.factor.times(weights.values());
                Matrix::new(self.examples.len(), weights.rows(), values)
            }
            Store::Held(held) => Ok(row_products(held, weights)),
            Store::Kernel(operator) => {
                let functions = weights
                    .iter()
                    .map(|weights| self.basis.function(weights, 0.0));
                operator.apply(
                    &Expansion(functions.collect()).terms(),
                    &self.run.untracked(),
                )
            }
        }
    }

    /// Φᵀg for each column g of `derivatives`, a row each.
    pub(crate) fn adjoint(&self, derivatives: &Matrix) -> Result<Matrix> {
        match &self.store {
            Store::Factor { .. } => {
                let values = self.basis.factor.weigh_rows(derivatives.values());
                Matrix::new(derivatives.columns(), self.basis.rank(), values)
            }
            Store::Held(held) => Ok(column_products(derivatives, held)),
            Store::Kernel(operator) => {
                let mut sums = operator.adjoint(derivatives, self.run)?;
                self.basis.factor.forward(sums.values_mut());
                Ok(sums)
            }
        }
    }

    /// An estimate of Σ cᵢφᵢφᵢᵀ, given each example's curvature cᵢ: a matrix for the leading
    /// coordinates and a last one of 1, and the diagonal for those that remain.
    pub(crate) fn curvature(&self, curvatures: &[f64]) -> Result<(Matrix, Vec<f64>)> {
        let mean = curvatures.iter().sum::<f64>() / curvatures.len() as f64;
        let tail: Vec<f64> = match &self.store {
            Store::Factor { tail_squares } => {
                tail_squares.iter().map(|square| mean * square).collect()
            }
            _ => Vec::new(),
        };
        let leading = self.basis.rank() - tail.len();

        // Examples are drawn in proportion to their curvature, and weighed by the inverse of their
        // chance. One above the threshold is certain to be drawn.
        let curved = curvatures
            .iter()
            .filter(|&&curvature| curvature > 0.0)
            .count();
        let wanted = CURVATURE_SAMPLE * leading;
        let threshold = if curved > wanted {
            mean * curvatures.len() as f64 / wanted as f64
        } else {
            0.0
        };
        let mut random = Random::new(self.run.seed, "curvature");
        let mut drawn = Vec::new();
        for (place, &curvature) in curvatures.iter().enumerate() {
            if curvature > threshold * random.uniform() {
                drawn.push((place, curvature.max(threshold)));
            }
        }

        let features = |places: &[usize]| match &self.store {
            Store::Factor { .. } => Ok(Matrix::from_fn(places.len(), leading, |i, j| {
                self.basis.factor.entry(places[i], j)
            })),
            Store::Held(held) => Ok(held.select(places)),
            Store::Kernel(_) => {
                self.basis
                    .features(self.gram, &pick(self.examples, places), self.run)
            }
        };
        let head = moments(
            &drawn,
            leading,
            &Matrix::default(),
            &features,
            &self.run.untracked(),
        )?;
        Ok((head, tail))
    }
}
