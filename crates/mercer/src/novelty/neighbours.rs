//! An example's mean squared distance, in the model's feature space, to its nearest support examples.

use super::{Examples, NewExamples};
use crate::data::pick;
use crate::random::Random;
use crate::{Result, Run, gram};

/// More than one, so that a copy or a lone outlier does not decide.
const NEAREST: usize = 3;
/// The most support examples that are searched.
const MOST_SEARCHED: usize = 400;
/// The examples whose kernel values are held at a time.
const CHUNK: usize = 2048;
/// Distances below this share of a kernel value are rounding errors, and count as equal.
const RESOLUTION: f64 = 1e-5;

#[derive(Clone)]
pub(crate) struct Neighbours {
    /// Places among the support examples.
    pub(crate) rows: Vec<usize>,
    /// k(s, s) for each of them.
    pub(crate) diagonal: Vec<f64>,
}

impl Neighbours {
    /// Also gives the measure of each of the training examples `held_out`, without its own group.
    pub(super) fn learn(
        examples: &Examples,
        held_out: &[usize],
        run: &Run,
    ) -> Result<(Self, Vec<f64>)> {
        let Examples {
            gram,
            support,
            units,
            ..
        } = *examples;
        let rows = Random::new(run.seed, "neighbours").sample(support.len(), MOST_SEARCHED);
        let searched = pick(support, &rows);
        let diagonal = searched.iter().map(|&row| gram.diagonal(row)).collect();
        let neighbours = Self { rows, diagonal };
        let values = gram::block(gram, &searched, held_out, run)?.transposed();
        let measure = |(&example, values): (&usize, &[f64])| {
            let is_other = |place: usize| units[searched[place]] != units[example];
            neighbours.distance(gram.diagonal(example), values, &is_other)
        };
        let measures = held_out.iter().zip(values.iter()).map(measure).collect();
        Ok((neighbours, measures))
    }

    pub(super) fn measure(
        &self,
        new: &NewExamples,
        places: &[usize],
        run: &Run,
    ) -> Result<Vec<f64>> {
        let mut measures = Vec::new();
        for chunk in places.chunks(CHUNK) {
            let values = gram::block(new.gram, &self.rows, chunk, run)?.transposed();
            for (&example, values) in chunk.iter().zip(values.iter()) {
                measures.push(self.distance(new.diagonal[example], values, &|_| true));
            }
        }
        Ok(measures)
    }

    /// The measure of an example with these kernel `values` against the rows that `count`.
    fn distance(&self, with_itself: f64, values: &[f64], counts: &dyn Fn(usize) -> bool) -> f64 {
        let squared_distance = |place: usize| {
            let norms = with_itself + self.diagonal[place];
            (norms - 2.0 * values[place]).max(RESOLUTION * self.diagonal[0].abs())
        };
        let places = (0..values.len()).filter(|&place| counts(place));
        let mut distances: Vec<f64> = places.map(squared_distance).collect();
        if distances.len() > NEAREST {
            distances.select_nth_unstable_by(NEAREST, f64::total_cmp);
            distances.truncate(NEAREST);
        }
        distances.iter().sum::<f64>() / distances.len().max(1) as f64
    }
}
