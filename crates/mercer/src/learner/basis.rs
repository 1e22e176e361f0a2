//! Explicit coordinates in the span of some examples' kernel functions: the Nyström map φ(x) = L⁻¹k(landmarks, x).
//!
//! With every example as a landmark it is exact on them. With fewer it is the low-rank route.

use mercer_linalg::Cholesky;

use super::dense::{self, JITTERS, column_products, row_products};
use super::{Expansion, Function};
use crate::data::{Matrix, pick};
use crate::gram::{self, Gram, Value};
use crate::random::Random;
use crate::run::Meter;
use crate::{Result, Run, parallel};

/// Examples whose coordinates are held at once.
pub(crate) const BATCH: usize = 2048;
/// Curvature is estimated from this many examples for each coordinate.
const CURVATURE_SAMPLE: usize = 8;

pub(crate) struct Basis {
    /// The landmarks, as rows of the matrix.
    pub(crate) rows: Vec<usize>,
    /// L, with L·Lᵀ the landmarks' matrix plus a jitter just above its rounding error.
    pub(crate) factor: Cholesky,
}

impl Basis {
    /// Takes `rank` of `rows` at random as landmarks, ascending.
    pub(crate) fn random(gram: &dyn Gram, rows: &[usize], rank: usize, run: &Run) -> Result<Self> {
        Self::new(
            gram,
            pick(
                rows,
                &Random::new(run.seed, "landmarks").sample(rows.len(), rank),
            ),
            run,
        )
    }

    /// Takes all of `rows`, in a random order, so that the first coordinates carry most of the variance.
    pub(crate) fn exact(gram: &dyn Gram, rows: &[usize], run: &Run) -> Result<Self> {
        let mut rows = rows.to_vec();
        Random::new(run.seed, "landmarks").shuffle(&mut rows);
        Self::in_order(gram, rows, run)
    }

    /// Takes these landmarks, ascending, if the budget has room for a few matrices of their number.
    pub(crate) fn new(gram: &dyn Gram, mut rows: Vec<usize>, run: &Run) -> Result<Self> {
        rows.sort_unstable();
        let what = format!("a basis of {} examples", rows.len());
        run.afford(
            40.0 * (rows.len() as f64).powi(2),
            &what,
            "set a lower --rank",
        )?;
        Self::in_order(gram, rows, run)
    }

    fn in_order(gram: &dyn Gram, rows: Vec<usize>, run: &Run) -> Result<Self> {
        let jitters = &JITTERS[if gram.traits().double { 2 } else { 5 }..];
        Ok(Self {
            factor: dense::factor_gram(gram, &rows, &[], jitters, &run.untracked())?.0,
            rows,
        })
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
        let mut features = gram::block(gram, examples, &self.rows, run)?;
        self.factor
            .forward_while(features.values_mut(), &|| !run.cancelled());
        run.check().map(|()| features)
    }

    /// Σ wᵢvᵢvᵢᵀ over pairs (example, wᵢ ≥ 0), where v is φ, then 1, then the example's row of `targets`.
    pub(crate) fn moments(
        &self,
        gram: &dyn Gram,
        weighted: &[(usize, f64)],
        targets: &Matrix,
        run: &Run,
    ) -> Result<Matrix> {
        moments(
            weighted,
            self.rank(),
            targets,
            |examples| self.features(gram, examples, run),
            run,
        )
    }

    /// The function ⟨`weights`, φ(·)⟩ + `bias`.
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
        let bytes = 8 * examples.len() * self.rank();
        let store = if examples == self.rows {
            let head = (self.rank() / 8).clamp(192, 768).min(self.rank());
            Store::Factor(self.factor.column_squares().split_off(head))
        } else if bytes <= run.memory() / 3 && (gram.traits().cost > 2.5 || bytes < 64 << 20) {
            Store::Held(self.features(gram, examples, run)?)
        } else {
            Store::Kernel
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
    features: impl Fn(&[usize]) -> Result<Matrix>,
    run: &Run,
) -> Result<Matrix> {
    let (size, meter) = (
        rank + 1 + targets.columns(),
        Meter::new(run, "solving", weighted.len()),
    );
    let mut total = Matrix::zeros(size, size);
    for batch in weighted.chunks(BATCH) {
        let features = features(&batch.iter().map(|pair| pair.0).collect::<Vec<_>>())?;
        let mut scaled = Vec::with_capacity(batch.len() * size);
        for (own, &(example, weight)) in features.iter().zip(batch) {
            let root = weight.sqrt();
            scaled.extend(
                own.iter()
                    .chain(&[1.0])
                    .chain(targets.row(example))
                    .map(|value| root * value),
            );
        }
        let scaled = Matrix::new(batch.len(), size, scaled)?;
        let own = column_products(&scaled, &scaled);
        total
            .values_mut()
            .iter_mut()
            .zip(own.values())
            .for_each(|(total, own)| *total += own);
        meter.add(batch.len())?;
    }
    Ok(total)
}

/// Where the rows of Φ come from.
enum Store {
    /// The examples are the landmarks, so Φ is L. These are the squared lengths of its columns after the first few.
    Factor(Vec<f64>),
    Held(Matrix),
    /// They are computed on each use.
    Kernel,
}

/// The matrix Φ with a row φ(x) for each of some examples.
pub(crate) struct Design<'a> {
    basis: &'a Basis,
    gram: &'a dyn Gram,
    examples: &'a [usize],
    store: Store,
    run: &'a Run,
}

impl Design<'_> {
    /// Φw for each row w of `weights`: a row an example, a column a w.
    pub(crate) fn apply(&self, weights: &Matrix) -> Result<Matrix> {
        self.run.check()?;
        match &self.store {
            Store::Factor(_) => Matrix::new(
                self.examples.len(),
                weights.rows(),
                self.basis.factor.times(weights.values()),
            ),
            Store::Held(held) => Ok(row_products(held, weights)),
            Store::Kernel => {
                let functions = weights
                    .iter()
                    .map(|weights| self.basis.function(weights, 0.0))
                    .collect();
                Expansion(functions).evaluate(self.gram, self.examples, &self.run.untracked())
            }
        }
    }

    /// Φᵀs for each column s of `slopes`, a row each.
    pub(crate) fn adjoint(&self, slopes: &Matrix) -> Result<Matrix> {
        match &self.store {
            Store::Factor(_) => Matrix::new(
                slopes.columns(),
                self.basis.rank(),
                self.basis.factor.weigh_rows(slopes.values()),
            ),
            Store::Held(held) => Ok(column_products(slopes, held)),
            Store::Kernel => {
                let double = self.gram.traits().double;
                let mut sums = if double {
                    self.sums::<f64>(slopes)
                } else {
                    self.sums::<f32>(slopes)
                }?;
                self.basis.factor.forward(sums.values_mut());
                Ok(sums)
            }
        }
    }

    /// An estimate of Σ cᵢφᵢφᵢᵀ, given each example's curvature cᵢ: a matrix for the first coordinates and a last one
    /// of 1, and the diagonal for those that remain.
    pub(crate) fn curvature(&self, curvatures: &[f64]) -> Result<(Matrix, Vec<f64>)> {
        let mean = curvatures.iter().sum::<f64>() / curvatures.len() as f64;
        let tail: Vec<f64> = match &self.store {
            Store::Factor(squares) => squares.iter().map(|square| mean * square).collect(),
            _ => Vec::new(),
        };
        let head = self.basis.rank() - tail.len();
        // Examples are drawn in proportion to their curvature, and weighed by the inverse of their chance.
        let curved = curvatures
            .iter()
            .filter(|&&curvature| curvature > 0.0)
            .count();
        let wanted = CURVATURE_SAMPLE * head;
        let least = if curved > wanted {
            mean * curvatures.len() as f64 / wanted as f64
        } else {
            0.0
        };
        let mut random = Random::new(self.run.seed, "curvature");
        let drawn = curvatures
            .iter()
            .enumerate()
            .filter(|pair| *pair.1 > least * random.uniform());
        let drawn: Vec<(usize, f64)> = drawn
            .map(|(place, curvature)| (place, curvature.max(least)))
            .collect();
        let features = |places: &[usize]| match &self.store {
            Store::Factor(_) => Ok(Matrix::from_fn(places.len(), head, |i, j| {
                self.basis.factor.entry(places[i], j)
            })),
            Store::Held(held) => Ok(held.select(places)),
            Store::Kernel => self
                .basis
                .features(self.gram, &pick(self.examples, places), self.run),
        };
        Ok((
            moments(
                &drawn,
                head,
                &Matrix::default(),
                features,
                &self.run.untracked(),
            )?,
            tail,
        ))
    }

    /// Σ sᵢk(xᵢ, landmarks) for each column s, skipping the examples whose slopes are 0.
    fn sums<T: Value>(&self, slopes: &Matrix) -> Result<Matrix> {
        let (rank, outputs, width) = (
            self.basis.rank(),
            slopes.columns(),
            self.gram.traits().width,
        );
        let active: Vec<usize> = (0..slopes.rows())
            .filter(|&i| slopes.row(i).iter().any(|&slope| slope != 0.0))
            .collect();
        let strips: Vec<_> = self
            .basis
            .rows
            .chunks(width)
            .map(|part| (part.len(), self.gram.strip(part)))
            .collect();
        let share = |places: &[usize]| {
            let (mut sums, mut block) = (Matrix::zeros(outputs, rank), Vec::new());
            for band in places.chunks(self.gram.traits().height()) {
                let rows = pick(self.examples, band);
                for (index, (own, strip)) in strips.iter().enumerate() {
                    block.resize(band.len() * own, T::default());
                    T::fill(&**strip, &rows, &mut block);
                    for k in 0..outputs {
                        let terms: Vec<_> = band
                            .iter()
                            .map(|&i| slopes.row(i)[k])
                            .zip(block.chunks(*own))
                            .collect();
                        T::combine(&terms, &mut sums.row_mut(k)[index * width..][..*own]);
                    }
                }
                self.run.check()?;
            }
            Ok(sums)
        };
        let mut total = Matrix::zeros(outputs, rank);
        for sums in parallel::try_map(active.chunks(4 * BATCH), share)? {
            total
                .values_mut()
                .iter_mut()
                .zip(sums.values())
                .for_each(|(total, sum)| *total += sum);
        }
        Ok(total)
    }
}
