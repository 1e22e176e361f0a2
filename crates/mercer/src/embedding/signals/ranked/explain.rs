//! Sharing the product of an image with a direction v among the readings of a signal.
//!
//! Ranks, quantiles and best matches are no sums over readings, so the signal is changed instead. It
//! is faded into a training signal, a stretch at a time, and each stretch is credited with the fall
//! in ⟨ρ, v⟩ that it causes. The falls add up to ⟨ρ(x) − ρ(reference), v⟩. Their mean over several
//! references, from either end by turns, estimates the Shapley value of each stretch.

use super::Ranked;
use super::even::EvenSignal;
use crate::data::Signals;
use crate::embedding::Piece;
use crate::embedding::signals::axis::Span;
use crate::embedding::signals::stretches::Stretches;
use crate::{Result, Run};

/// The number of training signals that a model keeps as references.
pub(super) const REFERENCES: usize = 12;
/// The number of steps in one fade. Each costs a transform.
const STEPS: usize = 10;

/// The pieces of signal `j` of `new`. `direction` has a coefficient for the image of each of `rows`,
/// and last one for the signal's own.
pub(super) fn pieces(
    ranked: &Ranked,
    rows: &[String],
    new: &Signals,
    j: usize,
    direction: &[f64],
    run: &Run,
) -> Result<Vec<Piece>> {
    let signal = ranked.sampler.read(new, j);
    let own_word = ranked.word(&signal);
    let mut vector = vec![0.0; own_word.len()];
    for (word, coefficient) in rows.iter().chain([&own_word]).zip(direction) {
        let weight = coefficient * ranked.product_scale();
        for (sum, rank) in vector.iter_mut().zip(word.bytes()) {
            *sum += weight * f64::from(rank);
        }
    }
    let product = |word: &str| -> f64 {
        let terms = vector.iter().zip(word.bytes());
        terms.map(|(weight, rank)| weight * f64::from(rank)).sum()
    };

    let count = ranked.references.len() as f64;
    let mut credits = vec![0.0; signal.len];
    for (turn, reference) in ranked.references.iter().enumerate() {
        let fade = Fade {
            from: &signal,
            to: reference.stretched(signal.len),
            is_backwards: turn % 2 == 1,
            stagger: turn as f64 / count,
        };
        let mut before = product(&own_word);
        for step in 1..=STEPS {
            run.check()?;
            let after = product(&ranked.word(&fade.after(step)));
            fade.credit(step, (before - after) / count, &mut credits);
            before = after;
        }
        // What is left is the reference's own product, which no reading accounts for.
        let left = before / count / signal.len as f64;
        credits.iter_mut().for_each(|credit| *credit += left);
    }

    let span = Span::of(new, j);
    let spacing = span.length() / (signal.len - 1).max(1) as f64;
    let mut stretches = Stretches::new(new, j);
    for (k, credit) in credits.into_iter().enumerate() {
        let border =
            |offset: f64| (span.first + spacing * (k as f64 + offset)).clamp(span.first, span.last);
        stretches.spread(border(-0.5), border(0.5), Piece::new(1.0, credit));
    }
    Ok(stretches.into_pieces())
}

/// The gradual change of one signal into another of its length.
struct Fade<'a> {
    from: &'a EvenSignal,
    to: EvenSignal,
    is_backwards: bool,
    /// From 0 to 1. It shifts the stretches, so that those of different fades do not coincide.
    stagger: f64,
}

impl Fade<'_> {
    /// How far reading `k` has changed after `step` steps, from 0 to 1. It takes a whole step to
    /// change, because a sharp seam would be a feature of its own.
    fn progress(&self, step: usize, k: usize) -> f64 {
        let position = (k as f64 + 0.5) / self.from.len as f64;
        let position = if self.is_backwards {
            1.0 - position
        } else {
            position
        };
        let start = position * (STEPS - 2) as f64 + self.stagger;
        (step as f64 - start).clamp(0.0, 1.0)
    }

    fn after(&self, step: usize) -> EvenSignal {
        let mut signal = self.from.clone();
        for (i, (value, to)) in signal.values.iter_mut().zip(&self.to.values).enumerate() {
            *value += self.progress(step, i % signal.len) as f32 * (to - *value);
        }
        signal
    }

    /// Shares `amount` among the readings by how much `step` changed each.
    fn credit(&self, step: usize, amount: f64, credits: &mut [f64]) {
        let mut changes = vec![0.0; credits.len()];
        for (i, (from, to)) in self.from.values.iter().zip(&self.to.values).enumerate() {
            let k = i % credits.len();
            let progress = self.progress(step, k) - self.progress(step - 1, k);
            changes[k] += progress * f64::from(to - from).powi(2);
        }
        // If nothing changed, the amount is 0 too.
        let total = changes.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        for (credit, change) in credits.iter_mut().zip(changes) {
            *credit += amount * (change / total);
        }
    }
}
