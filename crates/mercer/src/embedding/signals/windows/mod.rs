//! A signal as the distribution of its short windows, at several scales.
//!
//! A [`Cutter`] turns a signal into a bag of windows. Each bag has a mean embedding under each of several base kernels,
//! held as a block of random Fourier features. ρ joins the blocks, scaled so that all spread the training signals alike.

mod cutter;
mod features;
mod views;

use std::sync::Arc;

use self::cutter::{Cutter, Source};
use self::features::Features;
use super::{axis, signals, signals_of, vectors};
use crate::data::{Inputs, Kind, Matrix};
use crate::embedding::{Arrays, Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::random::Random;
use crate::spec::{Domain, Grid};
use crate::stats::median_positive;
use crate::{Approximation, Claim, Result, Run, Spec, Verdict, parallel};

const LENGTH: usize = 9;
const FEATURES: usize = 8192;
const MOST_SCALES: usize = 24;
/// Training signals enough to tell an explanation what is usual at each position.
const PROFILE: usize = 48;

pub(super) const WINDOWS: Entry = Entry {
    name: "windows",
    kinds: &[Kind::Signal],
    keys: &[
        ("length", Domain::Count(2, 256)),
        ("step", Domain::Positive),
        ("scales", Domain::Count(1, MOST_SCALES)),
        ("gamma", Domain::Positive),
        ("features", Domain::Count(64, 1 << 22)),
    ],
    normalize: false,
    grids,
    build: |spec, origin| Ok(Arc::new(Windows::new(spec, origin)?)),
    sweep: None,
};

fn grids(spec: &Spec, inputs: &Inputs, _: &Run) -> Result<Vec<Grid>> {
    let signals = signals(inputs)?;
    // Nine digits drop the rounding error of a difference, and keep taps on the readings of a long signal.
    let spacing = format!("{:.8e}", axis::spacing(signals))
        .parse()
        .unwrap_or(1.0);
    let durations = (0..signals.len())
        .map(|i| axis::ends(signals, i))
        .map(|(first, last)| last - first);
    let finest = spec.value_or("step", spacing)? * (spec.value_or("length", LENGTH)? - 1) as f64;
    // Scales double for as long as a window fits into a typical signal.
    let doublings = (median_positive(durations.collect()).unwrap_or(0.0) / finest).log2() + 1e-6;
    let grid = Grid::new(spec)
        .default("length", LENGTH)
        .default("step", spacing);
    let grid = grid.default("scales", 1 + (doublings as usize).min(MOST_SCALES - 1));
    // With no parameter to tune and no need of alignment, windows are the safest of near ties.
    Ok(vec![
        grid.default("gamma", 1)
            .default("features", FEATURES)
            .rougher(-3.0),
    ])
}

struct Windows {
    spec: Spec,
    features: Features,
}

impl Windows {
    fn new(given: &Spec, origin: Origin) -> Result<Self> {
        let (step, scales): (f64, usize) = (given.value("step")?, given.value("scales")?);
        ensure!(step < 1e200, usage: "`windows:step` is too large; give it in the units of the axis, or leave it out");
        let cutters = Cutter::all(given.value("length")?, step, scales);
        let features = match origin {
            Origin::Training(inputs, run) => Features::learn(
                cutters,
                signals(inputs)?,
                given.value("gamma")?,
                given.value("features")?,
                run,
            )?,
            Origin::Saved(arrays) => Features::load(cutters, arrays)?,
        };
        Ok(Self {
            spec: super::own_keys(&WINDOWS, given),
            features,
        })
    }

    fn images(&self, inputs: &Inputs, run: &Run) -> Result<Matrix> {
        self.features
            .of(signals_of(inputs, self.features.channels())?, run)
    }
}

impl Embedding for Windows {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        others: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let share = rows.len() as f64 / (rows.len() + others.map_or(0, Inputs::len)) as f64;
        let columns = |columns| self.images(columns, &run.part(share, 1.0));
        Embedded::dense(
            self.images(rows, &run.part(0.0, share))?,
            others.map(columns).transpose()?,
        )
    }

    fn injective(&self, _: bool) -> Claim {
        Claim::new(
            Verdict::No,
            "windows forget where on the axis a signal lies",
        )
    }

    fn state(&self) -> Arrays {
        self.features.save()
    }

    fn approximation(&self) -> Option<Approximation> {
        Some(Approximation::new(
            "random-fourier",
            self.features.len(),
            self.features.error,
        ))
    }

    /// A reading's piece is its share of the windows whose middles are near it.
    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let silent = &run.untracked();
        let vectors = vectors(
            &self.images(rows, silent)?,
            &self.images(new, silent)?,
            directions,
        );
        let (new, waves) = (signals(new)?, self.features.waves(run));
        let split = |j| {
            self.features.pieces(
                &waves,
                &[(1.0, Source::new(new, j))],
                (new, j),
                vectors.row(j),
                run,
            )
        };
        parallel::try_map(0..new.len(), split)
    }

    /// The mean's windows go to the readings at their position. Some of its signals give that profile, and what they
    /// leave of the total is spread evenly.
    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let silent = &run.untracked();
        let images = self.images(rows, silent)?;
        let vectors = vectors(&images, &self.images(new, silent)?, directions);
        let centre: Vec<f64> = (0..images.columns())
            .map(|k| {
                images
                    .iter()
                    .zip(mean)
                    .map(|(row, mass)| mass * row[k])
                    .sum()
            })
            .collect();
        let (rows, new, waves) = (signals(rows)?, signals(new)?, self.features.waves(run));
        let sample = Random::new(run.seed, "profile").sample(rows.len(), PROFILE);
        let scale = mean.iter().sum::<f64>() / sample.iter().map(|&i| mean[i]).sum::<f64>();
        let sources: Vec<_> = sample
            .iter()
            .map(|&i| (mean[i] * scale, Source::new(rows, i)))
            .collect();
        let split = |j| {
            let pieces = self
                .features
                .pieces(&waves, &sources, (new, j), vectors.row(j), run)?;
            let total: f64 = centre.iter().zip(vectors.row(j)).map(|(m, v)| m * v).sum();
            let rest = total - pieces.iter().map(|piece| piece.product).sum::<f64>();
            Ok(pieces
                .iter()
                .map(|piece| piece.product + piece.share * rest)
                .collect())
        };
        parallel::try_map(0..new.len(), split).map(Some)
    }
}

#[cfg(test)]
mod tests;
