//! The product of two strings, by dynamic programming.
//!
//! A common subsequence is a subsequence with one occurrence in x and one in y, and it weighs
//! decay^(both spans together). With λ for the decay, three sums of such weights are kept:
//!
//! | Sum | Over the common subsequences of l characters that | With spans that run up to |
//! |---|---|---|
//! | Eₗ(i, j) | end at `x[i]` and at `y[j]` | their own ends |
//! | Rₗ(i, j) | end at `x[i]`, and anywhere in `y[..=j]` | `x[i]` and `y[j]` |
//! | Pₗ(i, j) | lie anywhere in `x[..=i]` and `y[..=j]` | `x[i]` and `y[j]` |
//!
//! As the spans in P already run up to (i, j), a further match adds just one character to each:
//!
//! ```text
//! Eₗ(i, j) = λ²·Pₗ₋₁(i − 1, j − 1) if x[i] = y[j], and otherwise 0
//! Rₗ(i, j) = λ·Rₗ(i, j − 1) + Eₗ(i, j)
//! Pₗ(i, j) = λ·Pₗ(i − 1, j) + Rₗ(i, j),  where P₀ = 1 everywhere
//! t = Σᵢⱼ Eₖ(i, j)
//! ```

use super::Subsequence;
use crate::{Result, Run};

/// Eₗ(i, j), at a pair of equal characters.
struct Ending {
    /// l, from 1 to k.
    length: usize,
    i: usize,
    j: usize,
    weight: f64,
}

/// About how long one product takes, for strings of this length.
pub(super) fn nanoseconds(kernel: Subsequence, length: f64) -> f64 {
    const PER_PAIR: f64 = 50.0;
    const PER_STEP: f64 = 2.0;
    PER_PAIR + PER_STEP * kernel.k as f64 * length.powi(2)
}

/// Runs the recurrence, and shows `visit` each E. It stops early if the job is cancelled.
fn for_each_ending(
    kernel: Subsequence,
    x: &[char],
    y: &[char],
    run: &Run,
    mut visit: impl FnMut(Ending),
) {
    let Subsequence { k, decay, .. } = kernel;
    // P is held for one i at a time. Row l has Pₗ(i, j) at j + 1, after an entry for no part of y.
    let width = y.len() + 1;
    let mut prefix_sums = vec![0.0; (k + 1) * width];
    prefix_sums[..width].fill(1.0);

    for (i, x_letter) in x.iter().enumerate() {
        if run.cancelled() {
            return;
        }
        let is_known = !kernel.letters.is_unknown(*x_letter);
        // From long to short, so that the row of the shorter length is still that of i − 1.
        for shorter_length in (0..k).rev() {
            let (shorter, longer) = prefix_sums[shorter_length * width..].split_at_mut(width);
            let cells = y.iter().zip(&*shorter).zip(&mut longer[1..]);
            // R.
            let mut row_sum = 0.0;
            for (j, ((y_letter, before), prefix_sum)) in cells.enumerate() {
                row_sum *= decay;
                if x_letter == y_letter && is_known {
                    let weight = decay * decay * before;
                    visit(Ending {
                        length: shorter_length + 1,
                        i,
                        j,
                        weight,
                    });
                    row_sum += weight;
                }
                *prefix_sum = decay * *prefix_sum + row_sum;
            }
        }
    }
}

/// t.
pub(super) fn product(kernel: Subsequence, x: &[char], y: &[char], run: &Run) -> f64 {
    let mut sum = 0.0;
    for_each_ending(kernel, x, y, run, |ending| {
        let is_complete = ending.length == kernel.k;
        sum += if is_complete { ending.weight } else { 0.0 };
    });
    sum
}

/// t, shared among the characters of `x`.
///
/// A common subsequence whose l-th match is (i, j) has a head of l characters that ends there, and
/// a tail of k − l + 1 that starts there. The heads weigh Eₗ(i, j) together, and the tails are the
/// E of the reversed strings.
pub(super) fn split(kernel: Subsequence, x: &[char], y: &[char], run: &Run) -> Result<Vec<f64>> {
    let Subsequence { k, decay, .. } = kernel;
    let x_length = x.len();
    let y_length = y.len();
    run.afford(
        size_of::<f64>() as f64 * k as f64 * x_length as f64 * y_length as f64,
        &format!("explaining a string of {x_length} characters by `subsequence`"),
        "use `gapped`",
    )?;

    let cell = |length: usize, i: usize, j: usize| (i * k + length - 1) * y_length + j;
    let mut heads = vec![0.0; k * x_length * y_length];
    for_each_ending(kernel, x, y, run, |head| {
        heads[cell(head.length, head.i, head.j)] = head.weight;
    });

    // Head and tail both count the match that they share, and it gets one of k equal parts.
    let divisor = decay * decay * k as f64;
    let mut products = vec![0.0; x_length];
    for_each_ending(kernel, &reversed(x), &reversed(y), run, |tail| {
        let i = x_length - 1 - tail.i;
        let j = y_length - 1 - tail.j;
        products[i] += tail.weight / divisor * heads[cell(k + 1 - tail.length, i, j)];
    });
    Ok(products)
}

fn reversed(text: &[char]) -> Vec<char> {
    text.iter().rev().copied().collect()
}
