//! The random Fourier features of a signal's bags of windows.
//!
//! Each frequency ω of a block gives two features, which are means over the windows w of its bag:
//!
//! ```text
//! amplitude·mean cos(ω·(w − origin))     and     amplitude·mean sin(ω·(w − origin))
//! ```
//!
//! As cos a·cos b + sin a·sin b = cos(a − b), the dot product of two signals' features is made of
//! the means of cos(ω·(w − w′)), which estimate those of the block's kernel.
//!
//! An image has a section for each cutter. A section holds all its cosines and then all its sines,
//! and each half holds one block after another:
//!
//! ```text
//! |                 cutter 0                  |                 cutter 1                  | …
//! |       cosines       |        sines        |       cosines       |        sines        | …
//! | block 0 … block 7   | block 0 … block 7   | block 8 … block 15  | block 8 … block 15  | …
//! ```

use mercer_simd::waves::Waves;

use super::cutter::{Curves, Cutter};
use super::frequencies::BASE_KERNELS;
use crate::data::{Matrix, Signals};
use crate::embedding::Arrays;
use crate::error::ensure;
use crate::run::Meter;
use crate::{Precision, Result, Run, parallel};

/// Windows are cut this many at a time, so that a long signal's never take much memory.
pub(super) const WINDOWS_PER_BATCH: usize = 384;
/// The memory of one feature of one signal: an f64, and the f32 that the tiles make of it.
const FEATURE_BYTES: f64 = 12.0;

/// The map from signals to images. All but the cutters is saved, under the names of these fields.
pub(super) struct Features {
    pub(super) cutters: Vec<Cutter>,
    /// A row for each frequency, block after block.
    pub(super) frequencies: Matrix,
    /// What multiplies the features of each block.
    pub(super) amplitudes: Vec<f64>,
    /// A typical window. It cancels out of inner products, but keeps the phases small and so exact.
    pub(super) origin: Vec<f64>,
    /// The typical relative error of a squared distance between images.
    pub(super) error: Option<f64>,
}

impl Features {
    pub(super) fn save(&self) -> Arrays {
        let mut state = Arrays::default();
        state.put_matrix("frequencies", self.frequencies.clone());
        state.put_numbers("amplitudes", &self.amplitudes);
        state.put_numbers("origin", &self.origin);
        state.put_numbers("error", self.error.as_slice());
        state
    }

    pub(super) fn restore(cutters: Vec<Cutter>, state: &Arrays) -> Result<Self> {
        let frequencies = state.matrix("frequencies")?.clone();
        let amplitudes = state.numbers("amplitudes")?.to_vec();
        let origin = state.numbers("origin")?.to_vec();

        let blocks = cutters.len() * BASE_KERNELS;
        let fills_blocks = frequencies.rows() > 0 && frequencies.rows().is_multiple_of(blocks);
        // A window is the taps of one channel or more, and a position.
        let length = cutters[0].length;
        let is_window = origin.len() > length && origin.len() % length == 1;
        ensure!(
            amplitudes.len() == blocks
                && fills_blocks
                && is_window
                && frequencies.columns() == origin.len(),
            "the arrays of `windows` do not match its parameters"
        );
        Ok(Self {
            cutters,
            frequencies,
            amplitudes,
            origin,
            error: state.numbers("error")?.first().copied(),
        })
    }

    /// The number of features in an image.
    pub(super) fn len(&self) -> usize {
        2 * self.frequencies.rows()
    }

    /// The number of features in one cutter's section of an image.
    pub(super) fn section_len(&self) -> usize {
        self.len() / self.cutters.len()
    }

    pub(super) fn frequencies_per_block(&self) -> usize {
        self.frequencies.rows() / self.amplitudes.len()
    }

    pub(super) fn channels(&self) -> usize {
        (self.origin.len() - 1) / self.cutters[0].length
    }

    /// The block that a feature belongs to.
    pub(super) fn block_of(&self, feature: usize) -> usize {
        let cutter = feature / self.section_len();
        let base_kernel = feature / self.frequencies_per_block() % BASE_KERNELS;
        cutter * BASE_KERNELS + base_kernel
    }

    /// Multiplies each feature by the amplitude of its block.
    pub(super) fn amplify(&self, features: &mut [f64]) {
        let per_block = self.frequencies_per_block();
        for (chunk, values) in features.chunks_mut(per_block).enumerate() {
            let amplitude = self.amplitudes[self.block_of(chunk * per_block)];
            for value in values {
                *value *= amplitude;
            }
        }
    }

    /// For each cutter, its frequencies as the vectorised code for cosines and sines takes them.
    pub(super) fn sinusoids(&self, run: &Run) -> Vec<Waves> {
        let values = self.frequencies.values();
        let by_cutter = values.chunks(values.len() / self.cutters.len());
        let double = run.precision() == Precision::Double;
        parallel::map(by_cutter, |frequencies| {
            Waves::new(frequencies, &self.origin, double)
        })
    }

    /// The images of `signals`, a row each.
    pub(super) fn images(&self, signals: &Signals, run: &Run) -> Result<Matrix> {
        run.afford(
            FEATURE_BYTES * signals.len() as f64 * self.len() as f64,
            &format!("`windows` on {} signals", signals.len()),
            "lower `windows:features`",
        )?;
        let sinusoids = self.sinusoids(run);
        let meter = Meter::new(run, "embedding", signals.len());
        let mut images = Matrix::zeros(signals.len(), self.len());
        let rows = images.values_mut().chunks_mut(self.len()).enumerate();
        parallel::try_each(rows, |(i, image)| {
            let signal = Curves::of(signals, i);
            for (k, section) in image.chunks_mut(self.section_len()).enumerate() {
                add_means(&signal, &self.cutters[k], &sinusoids[k], section, run)?;
            }
            self.amplify(image);
            meter.add(1)
        })?;
        Ok(images)
    }
}

/// Adds to `section` the mean cosines and the mean sines of one bag of windows.
fn add_means(
    signal: &Curves,
    cutter: &Cutter,
    sinusoids: &Waves,
    section: &mut [f64],
    run: &Run,
) -> Result<()> {
    let (cosines, sines) = section.split_at_mut(section.len() / 2);
    let centres = cutter.centres(signal);
    let weights = [1.0 / centres.len() as f64; WINDOWS_PER_BATCH];
    for batch in centres.chunks(WINDOWS_PER_BATCH) {
        let windows = cutter.cut(signal, batch);
        sinusoids.add(&windows, &weights[..batch.len()], cosines, sines);
        run.check()?;
    }
    Ok(())
}
