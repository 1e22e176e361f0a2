//! Functions of the form Σ αᵢk(xᵢ, ·) + b, which is what every learner gives (the representer theorem).

use crate::data::Matrix;
use crate::gram::{Gram, Value};
use crate::run::Meter;
use crate::{Result, Run, parallel};

/// One function Σ αᵢk(xᵢ, ·) + b.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Function {
    /// Each (i, αᵢ) with αᵢ ≠ 0, by ascending i. In a model, i counts its support examples.
    pub terms: Vec<(usize, f64)>,
    /// b.
    pub bias: f64,
    /// The steps that the solver took.
    pub iterations: usize,
    /// For an SVM, the dual objective at the solution, with LIBSVM's sign and scale. For a Gaussian process, the
    /// negative log marginal likelihood of its target.
    pub objective: Option<f64>,
}

impl Function {
    /// Σ αᵢk(xᵢ, ·) + `bias` from pairs (i, αᵢ), each i once.
    #[doc(hidden)]
    pub fn new(terms: impl IntoIterator<Item = (usize, f64)>, bias: f64) -> Self {
        let mut terms: Vec<_> = terms.into_iter().filter(|term| term.1 != 0.0).collect();
        terms.sort_unstable_by_key(|term| term.0);
        Self {
            terms,
            bias,
            iterations: 0,
            objective: None,
        }
    }

    /// The same function times `factor`, plus `shift`.
    pub(crate) fn affine(&self, factor: f64, shift: f64) -> Self {
        let terms = self.terms.iter().map(|&(i, alpha)| (i, factor * alpha));
        Self {
            iterations: self.iterations,
            ..Self::new(terms, factor * self.bias + shift)
        }
    }
}

/// Several functions over the same examples.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expansion(pub(crate) Vec<Function>);

impl Expansion {
    /// The functions: one for each pair of classes, class, target or level.
    pub fn functions(&self) -> &[Function] {
        &self.0
    }

    /// The examples that any function uses, ascending.
    pub(crate) fn support(&self) -> Vec<usize> {
        let size = self
            .0
            .iter()
            .filter_map(|function| function.terms.last())
            .map(|term| term.0 + 1)
            .max();
        let mut used = vec![false; size.unwrap_or(0)];
        self.0
            .iter()
            .flat_map(|function| &function.terms)
            .for_each(|term| used[term.0] = true);
        (0..used.len()).filter(|&i| used[i]).collect()
    }

    /// Renumbers the examples by their place in `support`, which holds all that are used.
    pub(crate) fn renumber(&mut self, support: &[usize]) {
        let mut place = vec![0; support.last().map_or(0, |last| last + 1)];
        support
            .iter()
            .enumerate()
            .for_each(|(new, &old)| place[old] = new);
        self.0
            .iter_mut()
            .flat_map(|function| &mut function.terms)
            .for_each(|term| term.0 = place[term.0]);
    }

    /// Every function's value at these columns of `gram`: a row an example, a column a function.
    pub(crate) fn evaluate(&self, gram: &dyn Gram, columns: &[usize], run: &Run) -> Result<Matrix> {
        if gram.traits().double {
            self.evaluate_as::<f64>(gram, columns, run)
        } else {
            self.evaluate_as::<f32>(gram, columns, run)
        }
    }

    fn evaluate_as<T: Value>(
        &self,
        gram: &dyn Gram,
        columns: &[usize],
        run: &Run,
    ) -> Result<Matrix> {
        let (support, traits, count) = (self.support(), gram.traits(), self.0.len());
        let height = traits.height().max(if count > 4 { 48 } else { 1 });
        // For each band of support rows, the (function, row in the band, coefficient) that it feeds.
        let mut feeds: Vec<Vec<(usize, usize, f64)>> =
            vec![Vec::new(); support.len().div_ceil(height)];
        let mut place = vec![0; support.last().map_or(0, |last| last + 1)];
        support
            .iter()
            .enumerate()
            .for_each(|(new, &old)| place[old] = new);
        for (index, function) in self.0.iter().enumerate() {
            function.terms.iter().for_each(|&(i, alpha)| {
                feeds[place[i] / height].push((index, place[i] % height, alpha))
            });
        }
        let mut values = Matrix::zeros(columns.len(), count);
        let width = traits.width.min(if count > 64 || columns.len() < 2048 {
            128
        } else {
            256
        });
        let meter = Meter::new(
            run,
            "predicting",
            columns.len().div_ceil(width) * feeds.len(),
        );
        let parts = columns
            .chunks(width)
            .zip(values.values_mut().chunks_mut((width * count).max(1)));
        parallel::try_each(parts, |(part, out)| {
            let (strip, width) = (gram.strip(part), part.len());
            let (mut block, mut sums) =
                (vec![T::default(); height * width], vec![0.0; count * width]);
            for (band, feed) in support.chunks(height).zip(&feeds) {
                T::fill(&*strip, band, &mut block[..band.len() * width]);
                let rows: Vec<(f64, &[T])> = feed
                    .iter()
                    .map(|&(_, row, alpha)| (alpha, &block[row * width..][..width]))
                    .collect();
                let mut rest = &rows[..];
                for own in feed.chunk_by(|a, b| a.0 == b.0) {
                    T::combine(
                        rest.split_off(..own.len()).unwrap_or_default(),
                        &mut sums[own[0].0 * width..][..width],
                    );
                }
                meter.add(1)?;
            }
            for (column, out) in out.chunks_mut(count).enumerate() {
                out.iter_mut()
                    .zip(&self.0)
                    .enumerate()
                    .for_each(|(k, (out, f))| *out = sums[k * width + column] + f.bias);
            }
            Ok(())
        })?;
        Ok(values)
    }
}
