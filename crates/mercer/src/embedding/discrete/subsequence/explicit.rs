//! The image of a string as a dense vector, with a feature for each string of k letters.
//!
//! One pass over the text keeps W(u) for every u of fewer than k letters: the weight of the
//! occurrences of u so far, with their spans run up to the current character. The empty string has
//! W = 1 throughout. With λ for the decay, reading the letter c does this:
//!
//! ```text
//! ρ(uc) += λ·W(u)               for each u of k − 1 letters
//! W(v) = λ·W(v)                 for each v, whose spans have all grown by one
//! W(uc) += λ·(W(u) as it was)   for each u of fewer than k − 1 letters
//! ```
//!
//! A string is indexed as a number whose digits are its letters, with the last as the highest. So
//! the strings uc of one length and one last letter lie side by side, in the order of u.

use super::{Subsequence, pairwise};
use crate::data::Matrix;
use crate::{Result, Run, parallel};

/// The most features that are listed. Each character of a text costs a pass over many of them.
const MAX_FEATURES: f64 = 8192.0;

/// The number of strings of k letters over `alphabet`, unless they are too many to list.
pub(super) fn feature_count(kernel: Subsequence, alphabet: &[char]) -> Option<usize> {
    let count = (alphabet.len() as f64).powi(kernel.k as i32);
    (count <= MAX_FEATURES).then_some(count as usize)
}

/// The images of `strings`, a row each. `alphabet` is that of the training strings, ascending.
///
/// A new string may have other letters. Subsequences with those add nothing to its products with
/// the training strings, but they add to its norm, so one extra feature holds their length.
pub(super) fn images(
    kernel: Subsequence,
    strings: &[Vec<char>],
    alphabet: &[char],
    run: &Run,
) -> Result<Matrix> {
    let width = alphabet.len().pow(kernel.k as u32) + 1;
    let mut images = Matrix::zeros(strings.len(), width);
    let rows = images.values_mut().chunks_mut(width);
    parallel::try_each(rows.zip(strings), |(image, text)| {
        add_features(kernel, text, alphabet, image, run)?;
        let is_foreign = |letter| alphabet.binary_search(letter).is_err();
        if text.iter().any(is_foreign) {
            let unlisted = squared_norm(kernel, text, run)? - sum_of_squares(image);
            image[width - 1] = unlisted.max(0.0).sqrt();
        }
        Ok(())
    })?;
    Ok(images)
}

/// Adds to `features` the weight of each subsequence of `text` over `alphabet`.
fn add_features(
    kernel: Subsequence,
    text: &[char],
    alphabet: &[char],
    features: &mut [f64],
    run: &Run,
) -> Result<()> {
    let Subsequence { k, decay, .. } = kernel;
    // W, by the length of the string and then by its index.
    let mut partial: Vec<Vec<f64>> = (0..k)
        .map(|length| vec![0.0; alphabet.len().pow(length as u32)])
        .collect();
    partial[0][0] = 1.0;

    for letter in text {
        run.check()?;
        // A letter from outside the alphabet only lengthens the spans.
        let digit = alphabet.binary_search(letter).ok();
        if let Some(digit) = digit {
            append_letter(features, &partial[k - 1], digit, decay);
        }
        // From long to short, so that the shorter strings are still as they were.
        for length in (1..k).rev() {
            let (shorter, longer) = partial.split_at_mut(length);
            for weight in &mut longer[0] {
                *weight *= decay;
            }
            if let Some(digit) = digit {
                append_letter(&mut longer[0], &shorter[length - 1], digit, decay);
            }
        }
    }
    Ok(())
}

/// `longer(uc) += decay·shorter(u)` for each string u, where c is the letter with this `digit`.
#[inline]
fn append_letter(longer: &mut [f64], shorter: &[f64], digit: usize, decay: f64) {
    let ending_in_letter = &mut longer[digit * shorter.len()..];
    for (sum, weight) in ending_in_letter.iter_mut().zip(shorter) {
        *sum += decay * weight;
    }
}

/// The product of `text` with itself, in linear time if its own alphabet is small.
fn squared_norm(kernel: Subsequence, text: &[char], run: &Run) -> Result<f64> {
    let alphabet = kernel.letters.alphabet(text.iter().copied());
    let Some(count) = feature_count(kernel, &alphabet) else {
        return Ok(pairwise::product(kernel, text, text, run));
    };
    let mut features = vec![0.0; count];
    add_features(kernel, text, &alphabet, &mut features, run)?;
    Ok(sum_of_squares(&features))
}

fn sum_of_squares(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum()
}
