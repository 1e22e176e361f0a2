//! How each bank of filters or shapelets cuts a signal into windows.
//!
//! A window has a few evenly spaced taps on up to three channels, and there is one around each
//! reading, or fewer where the taps are means of many readings. The spacings run from one reading to a window as long as a typical signal.
//!
//! Beyond its ends a signal is taken to be 0, its channel's mean. That shows a long window where it
//! is, and was a point more accurate than holding the end values.

use mercer_simd::windows::{BLOCK, Windows, moving_means};

use super::even::{EvenSignal, Sampler};
use super::malformed;
use crate::Result;
use crate::embedding::Arrays;
use crate::random::Random;

/// The most channels in one window. With more, it would hardly ever be seen twice.
const MAX_CHANNELS: usize = 3;
/// With fewer taps, all windows have one shape but for its sign.
const MIN_TAPS: usize = 3;
const MAX_TAPS: usize = 32;
/// Windows whose taps overlap by all but this share of their width would be much alike.
const STRIDES_PER_WIDTH: usize = 3;
/// A saved cut is its taps, spacing and width, and then its channels.
const SAVED_FIELDS: usize = 3;

/// One way to cut windows.
pub(super) struct Cut {
    pub(super) taps: usize,
    /// The number of readings from one tap to the next.
    spacing: usize,
    /// A tap is the mean of this many readings: 1, which keeps fine texture, or the spacing, which
    /// damps noise.
    width: usize,
    channels: Vec<usize>,
}

impl Cut {
    /// The number of coordinates of a window.
    pub(super) fn dimension(&self) -> usize {
        self.taps * self.channels.len()
    }

    /// The number of readings from one window to the next. It divides the spacing.
    fn stride(&self) -> usize {
        let longest = (self.width / STRIDES_PER_WIDTH).max(1);
        let divides = |stride: &usize| self.spacing.is_multiple_of(*stride);
        (1..=longest).rfind(divides).unwrap_or(1)
    }

    /// How many readings before its centre a window begins.
    fn lead(&self) -> usize {
        (self.taps - 1) * self.spacing / 2 + self.width / 2
    }
}

/// The cut of each bank.
pub(super) struct Cuts(pub(super) Vec<Cut>);

impl Cuts {
    /// Draws `count` cuts, which take the numbers of taps in `lengths` by turns.
    pub(super) fn draw(
        count: usize,
        lengths: &[usize],
        sampler: &Sampler,
        random: &mut Random,
    ) -> Self {
        let len = sampler.typical_len;
        let per_window = sampler.channels().min(MAX_CHANNELS);
        // Channels are dealt from a deck, so that all are seen about equally often.
        let mut deck = Vec::new();
        let mut cuts = Vec::new();
        for bank in 0..count {
            if deck.len() < per_window {
                deck = (0..sampler.channels()).collect();
                random.shuffle(&mut deck);
            }
            let taps = lengths[bank % lengths.len()].min(len).max(MIN_TAPS);
            let widest = ((len - 1) / (taps - 1)).max(1);
            // Each octave of spacings gets an equal share of the banks.
            let level = (bank as f64 + random.uniform()) / count as f64;
            let spacing = (((widest + 1) as f64).powf(level) as usize).min(widest);
            let width = if bank % 2 == 0 { spacing } else { 1 };
            // Rounding the spacing down lets the longest stride divide it.
            let spacing = spacing - spacing % (width / STRIDES_PER_WIDTH).max(1);
            cuts.push(Cut {
                taps,
                spacing,
                width: width.min(spacing),
                channels: deck.split_off(deck.len() - per_window),
            });
        }
        Self(cuts)
    }

    pub(super) fn save(&self, state: &mut Arrays) {
        let fields = |cut: &Cut| [&[cut.taps, cut.spacing, cut.width], &cut.channels[..]].concat();
        state.put_counts("cuts", self.0.iter().flat_map(fields));
    }

    pub(super) fn restore(state: &Arrays, sampler: &Sampler) -> Result<Self> {
        let saved: Vec<usize> = state.counts("cuts")?;
        let mut cuts = Vec::new();
        for fields in saved.chunks_exact(SAVED_FIELDS + sampler.channels().min(MAX_CHANNELS)) {
            let cut = Cut {
                taps: fields[0],
                spacing: fields[1],
                width: fields[2],
                channels: fields[SAVED_FIELDS..].to_vec(),
            };
            let is_sound = (MIN_TAPS..=MAX_TAPS).contains(&cut.taps)
                && cut.spacing <= sampler.typical_len
                && (1..=cut.spacing).contains(&cut.width)
                && cut.channels.iter().all(|&it| it < sampler.channels());
            if !is_sound {
                return Err(malformed("cuts"));
            }
            cuts.push(cut);
        }
        if cuts.is_empty() {
            return Err(malformed("cuts"));
        }
        Ok(Self(cuts))
    }

    /// Readies `signal` for any of these cuts.
    pub(super) fn cutter(&self, signal: &EvenSignal) -> Cutter {
        let longest_lead = self.0.iter().map(Cut::lead).max().unwrap_or(0);
        // A window may trail its centre by one reading more than it leads, and so may its last tap.
        let margin = longest_lead + 2;
        let running_sums = |channel: &[f32]| {
            let mut sums = vec![0.0; margin + 1];
            let mut sum = 0.0;
            sums.extend(channel.iter().map(|&value| {
                sum += f64::from(value);
                sum
            }));
            sums.resize(sums.len() + margin, sum);
            sums
        };
        Cutter {
            running_sums: signal.channels().map(running_sums).collect(),
            margin,
            len: signal.len,
            values: Vec::new(),
            starts: Vec::new(),
        }
    }
}

/// One signal, and room for its windows under one cut at a time.
pub(super) struct Cutter {
    /// Of each channel, with `margin` zeros at each end.
    running_sums: Vec<Vec<f64>>,
    margin: usize,
    len: usize,
    values: Vec<f32>,
    starts: Vec<usize>,
}

impl Cutter {
    pub(super) fn windows(&mut self, cut: &Cut) -> Windows<'_> {
        let stride = cut.stride();
        let count = self.len.div_ceil(stride);
        let gap = cut.spacing / stride;
        let means = count + (cut.taps - 1) * gap;
        // The last block of windows may run past the last channel.
        self.values.resize(means * cut.channels.len() + BLOCK, 0.0);
        self.starts.clear();
        for (place, &channel) in cut.channels.iter().enumerate() {
            let start = place * means;
            let sums = &self.running_sums[channel][self.margin - cut.lead()..];
            moving_means(sums, cut.width, stride, &mut self.values[start..][..means]);
            self.starts
                .extend((0..cut.taps).map(|tap| start + tap * gap));
        }
        Windows {
            values: &self.values,
            starts: &self.starts,
            taps: cut.taps,
            count,
        }
    }
}

/// Gives each channel of `pattern` a sum of 0 and the whole a length of 1, unless it is flat.
/// Returns the length that it had in between.
pub(super) fn normalise(pattern: &mut [f32], taps: usize) -> f32 {
    // In a standardised signal, a shape this faint is rounding.
    const FLAT: f32 = 1e-5;
    for channel in pattern.chunks_mut(taps) {
        let mean = channel.iter().map(|&x| f64::from(x)).sum::<f64>() / taps as f64;
        for value in channel {
            *value = (f64::from(*value) - mean) as f32;
        }
    }
    let norm = pattern.iter().map(|x| x * x).sum::<f32>().sqrt();
    let factor = if norm > FLAT { 1.0 / norm } else { 0.0 };
    pattern.iter_mut().for_each(|value| *value *= factor);
    norm
}

/// Lays out equally long `columns` row by row, as a bank holds its patterns.
pub(super) fn by_rows(columns: &[Vec<f32>]) -> Vec<f32> {
    let row = |row: usize| columns.iter().map(move |column| column[row]);
    (0..columns[0].len()).flat_map(row).collect()
}

/// The patterns of every bank: for each cut, a matrix with a column a pattern. Its rows are the
/// coordinates of a window, and then some further numbers about each pattern.
pub(super) struct Banks {
    pub(super) cuts: Cuts,
    pub(super) matrices: Vec<Vec<f32>>,
}

impl Banks {
    pub(super) fn save(&self, state: &mut Arrays) {
        self.cuts.save(state);
        super::put_singles(state, "patterns", &self.matrices.concat());
    }

    /// For banks of `size` patterns, each with `further_rows` numbers beside its coordinates.
    pub(super) fn restore(
        state: &Arrays,
        sampler: &Sampler,
        size: usize,
        further_rows: usize,
    ) -> Result<Self> {
        let cuts = Cuts::restore(state, sampler)?;
        let len = |cut: &Cut| (cut.dimension() + further_rows) * size;
        let total = cuts.0.iter().map(len).sum();
        let mut values = super::get_singles(state, "patterns", total)?.into_iter();
        let matrix = |cut: &Cut| values.by_ref().take(len(cut)).collect();
        let matrices = cuts.0.iter().map(matrix).collect();
        Ok(Self { cuts, matrices })
    }

    /// The `outputs` numbers that `pool` makes of each bank's matrix and the windows of `signal`.
    pub(super) fn pool(
        &self,
        signal: &EvenSignal,
        outputs: usize,
        pool: fn(&[f32], Windows, &mut [f32]),
    ) -> Vec<f32> {
        let mut cutter = self.cuts.cutter(signal);
        let mut features = vec![0.0; self.matrices.len() * outputs];
        let banks = self.cuts.0.iter().zip(&self.matrices);
        for ((cut, matrix), out) in banks.zip(features.chunks_mut(outputs)) {
            pool(matrix, cutter.windows(cut), out);
        }
        features
    }
}
