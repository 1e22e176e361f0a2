//! The random Fourier features of a signal's bags of windows.

use mercer_simd::waves::Waves;

use super::cutter::{Cutter, Source};
use super::views::{self, BLOCKS};
use crate::data::{Matrix, Signals};
use crate::embedding::signals::axis::{self, Stretches};
use crate::embedding::{Arrays, Piece};
use crate::error::ensure;
use crate::random::Random;
use crate::run::Meter;
use crate::stats::{median_positive, moments};
use crate::{Precision, Result, Run, parallel};

/// Training signals enough for steady bandwidths and spreads.
const SAMPLE: usize = 64;
/// Windows cut at a time.
const CHUNK: usize = 384;
/// A block that spreads the signals less than this is not magnified further, for it may hold only rounding.
const LEAST_SPREAD: f64 = 1e-5;

/// A signal's features are, for each cutter, the mean cosines and then the mean sines at its frequencies.
pub(super) struct Features {
    cutters: Vec<Cutter>,
    /// A row a frequency: cutter after cutter, and within each, block after block.
    frequencies: Matrix,
    /// What multiplies each block.
    amplitudes: Vec<f64>,
    /// A typical window, from which phases count.
    origin: Vec<f64>,
    /// The typical relative error of squared distances.
    pub(super) error: Option<f64>,
}

impl Features {
    /// Draws about `size` features for signals like these.
    pub(super) fn learn(
        cutters: Vec<Cutter>,
        signals: &Signals,
        gamma: f64,
        size: usize,
        run: &Run,
    ) -> Result<Self> {
        let sample =
            signals.select(&Random::new(run.seed, "windows").sample(signals.len(), SAMPLE));
        let (length, channels, blocks) = (
            cutters[0].length,
            signals.readings().columns(),
            cutters.len() * BLOCKS,
        );
        let (count, dim) = ((size / 2 / blocks).max(2), channels * length + 1);
        run.afford(
            28.0 * (blocks * count) as f64 * dim as f64,
            "`windows`",
            "lower `features` or `length`",
        )?;
        let sources: Vec<Source> = (0..sample.len()).map(|i| Source::new(&sample, i)).collect();
        let draw = |(k, cutter)| {
            let random = &mut Random::new(run.seed, &format!("windows {k}"));
            run.check()
                .map(|()| views::draw(cutter, &sources, gamma, count, random))
        };
        let frequencies = parallel::try_map(cutters.iter().enumerate(), draw)?.concat();
        let frequencies = Matrix::new(blocks * count, dim, frequencies)?;
        let level = |channel: usize| {
            moments(
                sample
                    .readings()
                    .iter()
                    .map(|reading| (reading[channel], 1.0))
                    .filter(|pair| !pair.0.is_nan()),
            )
            .0
        };
        let origin = (0..channels)
            .flat_map(|channel| vec![level(channel); length])
            .chain([0.5])
            .collect();
        let amplitudes = vec![(count as f64).sqrt().recip(); blocks];
        let mut features = Self {
            cutters,
            frequencies,
            amplitudes,
            origin,
            error: None,
        };
        features.balance(features.of(&sample, &run.untracked())?);
        Ok(features)
    }

    /// Gives every block an equal share of a total spread of 1 among the `images` of a sample, and estimates the error.
    fn balance(&mut self, images: Matrix) {
        let mut spreads = vec![0.0; self.amplitudes.len()];
        for (k, column) in images.transposed().iter().enumerate() {
            spreads[self.block(k)] += moments(column.iter().map(|&value| (value, 1.0))).1.powi(2);
        }
        let gains: Vec<f64> = spreads
            .iter()
            .map(|spread| 1.0 / (spread.max(LEAST_SPREAD) * spreads.len() as f64))
            .collect();
        self.amplitudes
            .iter_mut()
            .zip(&gains)
            .for_each(|(amplitude, gain)| *amplitude *= gain.sqrt());
        // The two halves of each block are independent draws, so their difference errs as much as their sum.
        let (count, gains) = (
            self.count(),
            (0..self.len())
                .map(|k| gains[self.block(k)])
                .collect::<Vec<_>>(),
        );
        let error = |i: usize| {
            let (mut sum, mut difference) = (0.0, 0.0);
            for (k, (a, b)) in images.row(i - 1).iter().zip(images.row(i)).enumerate() {
                let (term, half) = (gains[k] * (a - b) * (a - b), k % count / (count / 2));
                (sum, difference) = (sum + term, difference + term * [1.0, -1.0, 0.0][half]);
            }
            f64::abs(difference / sum)
        };
        self.error = median_positive((1..images.rows()).map(error).collect());
    }

    pub(super) fn save(&self) -> Arrays {
        let mut arrays = Arrays::default();
        arrays.put_matrix("frequencies", self.frequencies.clone());
        arrays.put_numbers("amplitudes", &self.amplitudes);
        arrays.put_numbers("origin", &self.origin);
        arrays.put_numbers("error", self.error.as_slice());
        arrays
    }

    pub(super) fn load(cutters: Vec<Cutter>, arrays: &Arrays) -> Result<Self> {
        let (frequencies, amplitudes) = (
            arrays.matrix("frequencies")?.clone(),
            arrays.numbers("amplitudes")?.to_vec(),
        );
        let (origin, blocks) = (arrays.numbers("origin")?.to_vec(), cutters.len() * BLOCKS);
        let (count, dim, length) = (frequencies.rows(), origin.len(), cutters[0].length);
        ensure!(
            amplitudes.len() == blocks
                && (count > 0 && count.is_multiple_of(blocks))
                && (dim == frequencies.columns() && dim > length && dim % length == 1),
            "the arrays of `windows` do not match its parameters"
        );
        Ok(Self {
            cutters,
            frequencies,
            amplitudes,
            origin,
            error: arrays.numbers("error")?.first().copied(),
        })
    }

    /// The number of features.
    pub(super) fn len(&self) -> usize {
        2 * self.frequencies.rows()
    }

    pub(super) fn channels(&self) -> usize {
        (self.origin.len() - 1) / self.cutters[0].length
    }

    /// The frequencies in a block.
    fn count(&self) -> usize {
        self.frequencies.rows() / self.amplitudes.len()
    }

    /// The block of feature `k`.
    fn block(&self, k: usize) -> usize {
        let run = k / self.count();
        run / (2 * BLOCKS) * BLOCKS + run % BLOCKS
    }

    fn amplify(&self, features: &mut [f64]) {
        for (run, values) in features.chunks_mut(self.count()).enumerate() {
            let amplitude = self.amplitudes[self.block(run * self.count())];
            values.iter_mut().for_each(|value| *value *= amplitude);
        }
    }

    /// Each cutter's frequencies, ready for use.
    pub(super) fn waves(&self, run: &Run) -> Vec<Waves> {
        let each = self
            .frequencies
            .values()
            .chunks(BLOCKS * self.count() * self.origin.len());
        parallel::map(each, |frequencies| {
            Waves::new(
                frequencies,
                &self.origin,
                run.precision == Precision::Double,
            )
        })
    }

    /// The features of `signals`, a row each.
    pub(super) fn of(&self, signals: &Signals, run: &Run) -> Result<Matrix> {
        let what = format!("`windows` on {} signals", signals.len());
        run.afford(
            12.0 * signals.len() as f64 * self.len() as f64,
            &what,
            "lower `windows:features`",
        )?;
        let (waves, half) = (self.waves(run), BLOCKS * self.count());
        let (mut features, meter) = (
            Matrix::zeros(signals.len(), self.len()),
            Meter::new(run, "embedding", signals.len()),
        );
        parallel::try_each(
            features.values_mut().chunks_mut(self.len()).enumerate(),
            |(i, out)| {
                let source = Source::new(signals, i);
                for ((cutter, waves), out) in self
                    .cutters
                    .iter()
                    .zip(&waves)
                    .zip(out.chunks_mut(2 * half))
                {
                    let (centres, (cosines, sines)) =
                        (cutter.centres(&source), out.split_at_mut(half));
                    let weights = [1.0 / centres.len() as f64; CHUNK];
                    for centres in centres.chunks(CHUNK) {
                        waves.add(
                            &cutter.cut(&source, centres),
                            &weights[..centres.len()],
                            cosines,
                            sines,
                        );
                        run.check()?;
                    }
                }
                self.amplify(out);
                meter.add(1)
            },
        )?;
        Ok(features)
    }

    /// Splits the product of `vector` with a weighted sum of the features of `sources` among the readings of signal `i`.
    /// A window goes to the readings at the same position, counted as a share of each signal's length.
    pub(super) fn pieces(
        &self,
        waves: &[Waves],
        sources: &[(f64, Source)],
        (signals, i): (&Signals, usize),
        vector: &[f64],
        run: &Run,
    ) -> Result<Vec<Piece>> {
        let ((first, last), mut stretches, mut vector) = (
            axis::ends(signals, i),
            Stretches::new(signals, i),
            vector.to_vec(),
        );
        self.amplify(&mut vector);
        let half = BLOCKS * self.count();
        for (weight, source) in sources {
            let stretch = if source.last > source.first {
                (last - first) / (source.last - source.first)
            } else {
                0.0
            };
            let place = |at: f64| first + (at - source.first) * stretch;
            for ((cutter, waves), vector) in
                self.cutters.iter().zip(waves).zip(vector.chunks(2 * half))
            {
                let centres = cutter.centres(source);
                let (mut products, share) =
                    (vec![0.0; centres.len()], weight / centres.len() as f64);
                for (centres, products) in centres.chunks(CHUNK).zip(products.chunks_mut(CHUNK)) {
                    waves.evaluate(
                        &cutter.cut(source, centres),
                        &vector[..half],
                        &vector[half..],
                        products,
                    );
                    run.check()?;
                }
                // A window stands for the stretch of the signal that is nearest its middle.
                let mut left = first;
                for (k, product) in products.iter().enumerate() {
                    let right = centres
                        .get(k + 1)
                        .map_or(last, |next| place(next.midpoint(centres[k])))
                        .max(left);
                    stretches.spread(left, right, Piece::new(share, share * product));
                    left = right;
                }
            }
        }
        Ok(stretches.finish())
    }
}
