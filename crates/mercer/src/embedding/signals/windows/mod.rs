//! `windows`: a signal as the distribution of its short windows, at several scales.
//!
//! ```text
//! t = Σ weight·(the mean of k(w, w′), over the windows w of x and w′ of y)
//! ```
//!
//! The sum is over blocks. A block is one way to cut a signal into a bag of windows ([`cutter`]),
//! with one Gaussian kernel k on those windows ([`frequencies`]). So each term is the inner product
//! of two mean embeddings. The weights give all blocks the same variance among the training signals
//! ([`learn`]).
//!
//! No pair of windows is ever compared. Each mean embedding is held as random Fourier
//! [`features`], so the time is linear in a signal's length.

mod cutter;
mod explain;
mod features;
mod frequencies;
mod learn;

use std::sync::Arc;

use super::axis::{self, Span};
use super::coverage::Coverage;
use super::{as_signals, as_signals_with, canonical_spec, direction_vectors, mean_image};
use crate::data::{Inputs, Kind, Matrix, Signals};
use crate::embedding::{Arrays, Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::spec::{Domain, Grid};
use crate::stats::median_positive;
use crate::{Approximation, Claim, Result, Run, Spec, Verdict};
use cutter::Cutter;
use features::Features;

const DEFAULT_LENGTH: usize = 9;
const DEFAULT_FEATURES: usize = 8192;
const MAX_SCALES: usize = 24;
/// Below this, the distance between taps stays finite at every scale.
const MAX_STEP: f64 = 1e200;
/// With no parameter to tune and no need of alignment, `windows` is the safest of near ties. So the
/// search ranks it as this many rungs smoother than its rivals.
const HEAD_START: f64 = 3.0;

pub(super) const WINDOWS: Entry = Entry {
    name: "windows",
    kinds: &[Kind::Signal],
    keys: &[
        ("length", Domain::Count(2, 256)),
        ("step", Domain::Positive),
        ("scales", Domain::Count(1, MAX_SCALES)),
        ("gamma", Domain::Positive),
        ("features", Domain::Count(64, 1 << 22)),
    ],
    normalize: false,
    grids,
    build: |spec, origin| Ok(Arc::new(Windows::new(spec, origin)?)),
    sweep: None,
};

/// One candidate, as nothing is searched.
fn grids(spec: &Spec, inputs: &Inputs, _: &Run) -> Result<Vec<Grid>> {
    let signals = as_signals(inputs)?;
    // Nine digits drop the rounding error of a difference between places, and are still enough to
    // keep the taps on the readings of a long signal.
    let spacing = format!("{:.8e}", axis::spacing(signals));
    let spacing: f64 = spacing.parse().unwrap_or(1.0);
    let step = spec.value_or("step", spacing)?;
    let length = spec.value_or("length", DEFAULT_LENGTH)?;
    let grid = Grid::new(spec)
        .default("length", DEFAULT_LENGTH)
        .default("step", spacing)
        .default("scales", scales_that_fit(signals, step, length))
        .default("gamma", 1)
        .default("features", DEFAULT_FEATURES)
        .rougher(-HEAD_START);
    Ok(vec![grid])
}

/// The number of scales at which a window fits into a signal of median duration, and at least 1.
fn scales_that_fit(signals: &Signals, step: f64, length: usize) -> usize {
    // It keeps rounding from losing a scale that fits exactly.
    const ALLOWANCE: f64 = 1e-6;
    let durations = (0..signals.len()).map(|i| Span::of(signals, i).length());
    let median_duration = median_positive(durations.collect()).unwrap_or(0.0);
    let finest_window = step * (length - 1) as f64;
    let doublings = (median_duration / finest_window).log2() + ALLOWANCE;
    1 + (doublings as usize).min(MAX_SCALES - 1)
}

struct Windows {
    spec: Spec,
    features: Features,
    coverage: Coverage,
}

impl Windows {
    fn new(spec: &Spec, origin: Origin) -> Result<Self> {
        let step: f64 = spec.value("step")?;
        let scales = spec.value("scales")?;
        ensure!(
            step < MAX_STEP,
            usage: "`windows:step` is too large; give it in the units of the axis, or leave it out"
        );
        let cutters = Cutter::all(spec.value("length")?, step, scales);
        let features = match origin {
            Origin::Training(inputs, run) => {
                let signals = as_signals(inputs)?;
                let gamma = spec.value("gamma")?;
                learn::features(cutters, signals, gamma, spec.value("features")?, run)?
            }
            Origin::Saved(state) => Features::restore(cutters, state)?,
        };
        let coverage = match origin {
            Origin::Training(inputs, _) => Coverage::of(as_signals(inputs)?),
            Origin::Saved(state) if state.has("span") => Coverage::restore(state)?,
            // Release 0.1 saved none.
            Origin::Saved(_) => Coverage::default(),
        };
        Ok(Self {
            spec: canonical_spec(&WINDOWS, spec),
            features,
            coverage,
        })
    }

    fn images(&self, inputs: &Inputs, run: &Run) -> Result<Matrix> {
        let signals = as_signals_with(inputs, self.features.channels())?;
        self.features.images(signals, run)
    }
}

impl Embedding for Windows {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        if let Some(new) = columns {
            self.coverage.check_unit(as_signals(new)?, run)?;
        }
        let total = rows.len() + columns.map_or(0, Inputs::len);
        let row_images = self.images(rows, &run.steps(0..rows.len(), total))?;
        let column_images = columns
            .map(|columns| self.images(columns, &run.steps(rows.len()..total, total)))
            .transpose()?;
        Embedded::dense(row_images, column_images)
    }

    fn injective(&self, _: bool) -> Claim {
        let reason = "windows forget where on the axis a signal lies";
        Claim::new(Verdict::No, reason)
    }

    fn state(&self) -> Arrays {
        let mut state = self.features.save();
        self.coverage.save(&mut state);
        state
    }

    fn approximation(&self) -> Option<Approximation> {
        let size = self.features.len();
        let error = self.features.error;
        Some(Approximation::new("random-fourier", size, error))
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let vectors = direction_vectors(
            &self.images(rows, &run.untracked())?,
            &self.images(new, &run.untracked())?,
            directions,
        );
        explain::pieces(&self.features, as_signals(new)?, &vectors, run)
    }

    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let row_images = self.images(rows, &run.untracked())?;
        let vectors = direction_vectors(
            &row_images,
            &self.images(new, &run.untracked())?,
            directions,
        );
        let reference = explain::Reference {
            signals: as_signals(rows)?,
            weights: mean,
            image: mean_image(&row_images, mean),
        };
        let new = as_signals(new)?;
        explain::reference_pieces(&self.features, &reference, new, &vectors, run).map(Some)
    }
}

#[cfg(test)]
mod tests;
