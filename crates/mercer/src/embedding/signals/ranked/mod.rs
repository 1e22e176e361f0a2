//! Embeddings that summarise a signal by thousands of numbers, each taken as its rank among the
//! training signals.
//!
//! ```text
//! t = the mean over the features of rank(x)·rank(y), with ranks from 0 to 1
//! ```
//!
//! A signal is first read on an [`even`] grid. A [`Transform`] then gives its features: [`filters`],
//! [`shapelets`] or [`intervals`]. Ranks put those on one scale, whatever their units and outliers.
//!
//! A rank has seven bits, so a signal's image is a word of ASCII letters. A model keeps those words
//! in place of its support signals. They take a byte a feature, their products are exact, and
//! predicting transforms only the new signals.

mod banks;
mod even;
mod explain;
mod filters;
mod fourier;
mod intervals;
mod shapelets;

use std::sync::Arc;

use mercer_simd::{SORTED_COLUMNS, ranks};
use rustc_hash::FxHashMap;

pub(super) use filters::FILTERS;
pub(super) use intervals::INTERVALS;
pub(super) use shapelets::SHAPELETS;

use super::coverage::Coverage;
use super::{as_signals, as_signals_with, canonical_spec};
use crate::data::{Inputs, Matrix, Signals};
use crate::embedding::{Arrays, Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::gram::Pairwise;
use crate::random::Random;
use crate::run::Meter;
use crate::{Claim, Error, Result, Run, Spec, Verdict, parallel};
use even::{EvenSignal, Sampler};

/// Ranks are interpolated between this many quantiles. More gave no better accuracy.
const QUANTILES: usize = 9;
/// This many training signals give steady quantiles, and varied thresholds and shapelets.
const SAMPLE_SIZE: usize = 192;
/// The words of a fit are held by the embedding, by its Gram matrix and by the model.
const COPIES_OF_WORDS: usize = 3;
/// The products of more signals than this are computed on demand. A fit then needs each about once,
/// or on the low-rank route only a few of them.
const MOST_STORED: usize = 3000;
/// About how many ranks a dot product takes in a nanosecond.
const RANKS_PER_NANOSECOND: f64 = 50.0;

/// A way to summarise a signal.
trait Transform: Send + Sync {
    /// The number of features, which is at least 1.
    fn len(&self) -> usize;

    fn features(&self, signal: &EvenSignal) -> Vec<f32>;

    /// Stores what was drawn from the training signals.
    fn save(&self, state: &mut Arrays);
}

/// Where a [`Transform`] gets its parameters.
#[derive(Clone, Copy)]
enum Source<'a> {
    /// It draws them from a sample of the training signals.
    Sample(&'a [EvenSignal], &'a Run),
    Saved(&'a Arrays),
}

type MakeTransform = fn(&Spec, &Sampler, Source) -> Result<Box<dyn Transform>>;

struct Ranked {
    spec: Spec,
    coverage: Coverage,
    sampler: Sampler,
    transform: Box<dyn Transform>,
    /// A row for each of the [`QUANTILES`], and a column a feature.
    quantiles: Vec<f32>,
    /// The training signals that an explanation compares a signal with.
    references: Vec<EvenSignal>,
    /// The words of the signals that gave the quantiles, and of the other training signals, by the
    /// bits of their values. A fit asks for them several times.
    training_words: FxHashMap<Vec<u32>, String>,
}

/// The embedding of `entry` whose features `make` gives.
fn build(
    entry: &Entry,
    make: MakeTransform,
    spec: &Spec,
    origin: Origin,
) -> Result<Arc<dyn Embedding>> {
    let spec = canonical_spec(entry, spec);
    Ok(Arc::new(match origin {
        Origin::Training(inputs, run) => Ranked::learn(spec, make, as_signals(inputs)?, run)?,
        Origin::Saved(state) => Ranked::restore(spec, make, state)?,
    }))
}

impl Ranked {
    fn learn(spec: Spec, make: MakeTransform, signals: &Signals, run: &Run) -> Result<Self> {
        let sampler = Sampler::learn(signals);
        let mut order: Vec<usize> = (0..signals.len()).collect();
        Random::new(run.seed(), "ranks").shuffle(&mut order);
        let even = parallel::map(order, |i| sampler.read(signals, i));
        let (sample, others) = even.split_at(even.len().min(SAMPLE_SIZE));
        let transform = make(&spec, &sampler, Source::Sample(sample, run))?;
        let bytes_per_feature = COPIES_OF_WORDS * even.len() + size_of::<f32>() * sample.len();
        run.afford(
            bytes_per_feature as f64 * transform.len() as f64,
            &format!("`{spec}`"),
            "use fewer signals or features",
        )?;

        let meter = Meter::new(run, "transforming signals", even.len());
        let features = parallel::try_map(sample, |signal| {
            meter.add(1).map(|()| transform.features(signal))
        })?;
        let mut ranked = Self {
            spec,
            coverage: Coverage::of(signals),
            sampler,
            transform,
            quantiles: quantiles_of(&features),
            references: sample.iter().take(explain::REFERENCES).cloned().collect(),
            training_words: FxHashMap::default(),
        };
        let mut words = parallel::map(features, |features| ranked.word_of_features(&features));
        words.extend(parallel::try_map(others, |signal| {
            meter.add(1).map(|()| ranked.word(signal))
        })?);
        let bits = |signal: &EvenSignal| signal.bits().to_vec();
        ranked.training_words = even.iter().map(bits).zip(words).collect();
        Ok(ranked)
    }

    fn restore(spec: Spec, make: MakeTransform, state: &Arrays) -> Result<Self> {
        let sampler = Sampler::restore(state)?;
        let transform = make(&spec, &sampler, Source::Saved(state))?;
        Ok(Self {
            quantiles: get_singles(state, "quantiles", QUANTILES * transform.len())?,
            references: EvenSignal::restore_all(state, sampler.channels())?,
            training_words: FxHashMap::default(),
            coverage: Coverage::restore(state)?,
            spec,
            sampler,
            transform,
        })
    }

    fn word_of_features(&self, features: &[f32]) -> String {
        // Seven bits are always ASCII.
        String::from_utf8(ranks::ranks(features, &self.quantiles)).unwrap_or_default()
    }

    fn word(&self, signal: &EvenSignal) -> String {
        match self.training_words.get(signal.bits()) {
            Some(word) => word.clone(),
            None => self.word_of_features(&self.transform.features(signal)),
        }
    }

    /// The word of each example, be it a signal or what [`Embedding::keep`] made of one.
    fn words(&self, inputs: &Inputs, run: &Run) -> Result<Vec<String>> {
        if let Inputs::Strings(words) = inputs {
            ensure!(
                words.iter().all(|word| word.len() == self.transform.len()),
                "the kept features do not fit `{}`",
                self.spec
            );
            return Ok(words.clone());
        }
        let signals = as_signals_with(inputs, self.sampler.channels())?;
        let meter = Meter::new(run, "transforming signals", signals.len());
        parallel::try_map(0..signals.len(), |i| {
            meter.add(1)?;
            Ok(self.word(&self.sampler.read(signals, i)))
        })
    }

    /// What turns a dot product of two words into an inner product of images.
    fn product_scale(&self) -> f64 {
        1.0 / (f64::from(ranks::TOP).powi(2) * self.transform.len() as f64)
    }
}

impl Embedding for Ranked {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        if let Some(Inputs::Signals(new)) = columns {
            self.coverage.check_unit(new, run)?;
        }
        let rows = self.words(rows, &run.untracked())?;
        let columns = columns.map(|new| self.words(new, run)).transpose()?;
        let scale = self.product_scale();
        let product =
            move |a: &String, b: &String| scale * ranks::dot(a.as_bytes(), b.as_bytes()) as f64;
        let nanoseconds = self.transform.len() as f64 / RANKS_PER_NANOSECOND;
        if columns.is_some() || rows.len() <= MOST_STORED {
            return Embedded::pairwise_costing(rows, columns, product, nanoseconds, run);
        }
        let norms = parallel::map(&rows, |word| product(word, word));
        let products = Arc::new(Pairwise {
            rows,
            columns,
            function: product,
            cost: nanoseconds,
            run: run.clone(),
        });
        Embedded::across(products, norms.clone(), norms)
    }

    fn injective(&self, _: bool) -> Claim {
        let reason = "finitely many ranks cannot tell all signals apart";
        Claim::new(Verdict::No, reason)
    }

    fn keep(&self, support: Inputs, run: &Run) -> Result<Inputs> {
        self.words(&support, &run.untracked()).map(Inputs::Strings)
    }

    fn state(&self) -> Arrays {
        let mut state = Arrays::default();
        self.coverage.save(&mut state);
        self.sampler.save(&mut state);
        self.transform.save(&mut state);
        put_singles(&mut state, "quantiles", &self.quantiles);
        EvenSignal::save_all(&self.references, &mut state);
        state
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let rows = self.words(rows, &run.untracked())?;
        let new = as_signals_with(new, self.sampler.channels())?;
        parallel::try_map(0..new.len(), |j| {
            explain::pieces(self, &rows, new, j, directions.row(j), run)
        })
    }
}

/// The [`QUANTILES`] of each feature among some signals, from the least value to the greatest.
fn quantiles_of(features: &[Vec<f32>]) -> Vec<f32> {
    let len = features[0].len();
    let last = features.len() - 1;
    let parts = parallel::map((0..len).step_by(SORTED_COLUMNS), |first| {
        let part = first..len.min(first + SORTED_COLUMNS);
        let mut rows = vec![[0.0; SORTED_COLUMNS]; features.len()];
        for (row, signal) in rows.iter_mut().zip(features) {
            row[..part.len()].copy_from_slice(&signal[part.clone()]);
        }
        mercer_simd::sort_columns(&mut rows);
        let at_level = |level: usize| rows[nearest_index(level, QUANTILES - 1, last)];
        std::array::from_fn::<_, QUANTILES, _>(at_level)
    });
    let mut quantiles = Vec::new();
    for level in 0..QUANTILES {
        for part in &parts {
            quantiles.extend_from_slice(&part[level]);
        }
        quantiles.truncate((level + 1) * len);
    }
    quantiles
}

/// The index that lies nearest to `step` of `steps` along the way from 0 to `last`.
fn nearest_index(step: usize, steps: usize, last: usize) -> usize {
    (step * last + steps / 2) / steps
}

fn put_singles(state: &mut Arrays, name: &str, values: &[f32]) {
    let wide: Vec<f64> = values.iter().copied().map(f64::from).collect();
    state.put_numbers(name, &wide);
}

/// What [`put_singles`] stored, which must be `len` numbers.
fn get_singles(state: &Arrays, name: &str, len: usize) -> Result<Vec<f32>> {
    let wide = state.numbers(name)?;
    if wide.len() != len {
        return Err(malformed(name));
    }
    Ok(wide.iter().map(|&value| value as f32).collect())
}

fn malformed(name: &str) -> Error {
    Error::data(format!("the array `{name}` is malformed"))
}

#[cfg(test)]
mod tests;
