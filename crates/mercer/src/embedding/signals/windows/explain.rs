//! Sharing the product of an image with a direction v among the readings of a signal.
//!
//! An image is made of means over windows, so each window has a term of its own in the product. A
//! window stands for the part of the axis that is nearer to its centre than to any other, and its
//! term goes to the readings there.

use mercer_simd::waves::Waves;

use super::cutter::{Curves, Cutter};
use super::features::{Features, WINDOWS_PER_BATCH};
use crate::data::{Matrix, Signals};
use crate::embedding::Piece;
use crate::embedding::signals::axis::Span;
use crate::embedding::signals::stretches::Stretches;
use crate::random::Random;
use crate::stats::dot;
use crate::{Result, Run, parallel};

/// This many signals of a reference are enough to tell what is usual at each position.
const SAMPLE_SIZE: usize = 48;

/// The weighted mean of training signals that new ones are compared with.
pub(super) struct Reference<'a> {
    pub(super) signals: &'a Signals,
    pub(super) weights: &'a [f64],
    pub(super) image: Vec<f64>,
}

/// The pieces of each of `new`, along its row of `vectors`.
pub(super) fn pieces(
    features: &Features,
    new: &Signals,
    vectors: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    let sinusoids = features.sinusoids(run);
    parallel::try_map(0..new.len(), |j| {
        let mut attribution = Attribution::new(features, &sinusoids, new, j, vectors.row(j));
        attribution.add(&Curves::of(new, j), 1.0, run)?;
        Ok(attribution.stretches.into_pieces())
    })
}

/// Splits the product of `reference` with each row of `vectors` over the readings of that one of
/// `new`. A sample of the reference's signals says how much falls at each position, and what that
/// misses of the exact total is spread evenly.
pub(super) fn reference_pieces(
    features: &Features,
    reference: &Reference,
    new: &Signals,
    vectors: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<f64>>> {
    let Reference {
        signals, weights, ..
    } = *reference;
    let sinusoids = features.sinusoids(run);
    let chosen = Random::new(run.seed(), "profile").sample(signals.len(), SAMPLE_SIZE);
    let sample: Vec<Curves> = chosen.iter().map(|&i| Curves::of(signals, i)).collect();
    // The sample is made to weigh as much as the whole.
    let scale = weights.iter().sum::<f64>() / chosen.iter().map(|&i| weights[i]).sum::<f64>();

    parallel::try_map(0..new.len(), |j| {
        let mut attribution = Attribution::new(features, &sinusoids, new, j, vectors.row(j));
        for (signal, &i) in sample.iter().zip(&chosen) {
            attribution.add(signal, weights[i] * scale, run)?;
        }
        let pieces = attribution.stretches.into_pieces();
        let found: f64 = pieces.iter().map(|piece| piece.product).sum();
        let missed = dot(&reference.image, vectors.row(j)) - found;
        let product = |piece: &Piece| piece.product + piece.share * missed;
        Ok(pieces.iter().map(product).collect())
    })
}

/// What the readings of one new signal have been credited with.
struct Attribution<'a> {
    features: &'a Features,
    sinusoids: &'a [Waves],
    /// v times the amplitudes: the coefficient of each cosine and sine in a window's term.
    coefficients: Vec<f64>,
    span: Span,
    stretches: Stretches,
}

impl<'a> Attribution<'a> {
    /// For signal `j` of `new`, along `vector`.
    fn new(
        features: &'a Features,
        sinusoids: &'a [Waves],
        new: &Signals,
        j: usize,
        vector: &[f64],
    ) -> Self {
        let mut coefficients = vector.to_vec();
        features.amplify(&mut coefficients);
        Self {
            features,
            sinusoids,
            coefficients,
            span: Span::of(new, j),
            stretches: Stretches::new(new, j),
        }
    }

    /// Adds `weight`·⟨ρ(signal), v⟩. If that is not the new signal itself, it is first stretched to
    /// the same span, so that its windows keep their positions from 0 to 1.
    fn add(&mut self, signal: &Curves, weight: f64, run: &Run) -> Result<()> {
        let span = self.span;
        let magnification = if signal.span.length() > 0.0 {
            span.length() / signal.span.length()
        } else {
            0.0
        };
        let moved = |at: f64| span.first + (at - signal.span.first) * magnification;

        let sections = self.coefficients.chunks(self.features.section_len());
        let bags = self.features.cutters.iter().zip(self.sinusoids);
        for ((cutter, sinusoids), section) in bags.zip(sections) {
            let centres = cutter.centres(signal);
            let terms = window_terms(signal, &centres, cutter, sinusoids, section, run)?;
            let share = weight / centres.len() as f64;
            let mut left = span.first;
            for (k, term) in terms.iter().enumerate() {
                let border = match centres.get(k + 1) {
                    Some(next) => moved(next.midpoint(centres[k])),
                    None => span.last,
                };
                let right = border.max(left);
                let piece = Piece::new(share, share * term);
                self.stretches.spread(left, right, piece);
                left = right;
            }
        }
        Ok(())
    }
}

/// For the window at each of `centres`, the dot product of its cosines and sines with `section`.
fn window_terms(
    signal: &Curves,
    centres: &[f64],
    cutter: &Cutter,
    sinusoids: &Waves,
    section: &[f64],
    run: &Run,
) -> Result<Vec<f64>> {
    let (of_cosines, of_sines) = section.split_at(section.len() / 2);
    let mut terms = vec![0.0; centres.len()];
    let batches = centres.chunks(WINDOWS_PER_BATCH);
    for (batch, out) in batches.zip(terms.chunks_mut(WINDOWS_PER_BATCH)) {
        sinusoids.evaluate(&cutter.cut(signal, batch), of_cosines, of_sines, out);
        run.check()?;
    }
    Ok(terms)
}
