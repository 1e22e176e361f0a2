//! The finding `drift`: too many new examples are unusual.
//!
//! Call a new example unusual if at most r − 1 of the n training examples measure as high. If both
//! come from one distribution, the number of unusual ones among m is beta-binomial (m, r, n + 1 − r).

use super::Novelty;
use crate::data::Dataset;
use crate::random::Random;
use crate::{Finding, Run, message, setting};

/// The share of ordinary examples that count as unusual.
const UNUSUAL: f64 = 0.05;
/// The share of unusual examples from which drift matters.
const LEAST_SHARE: f64 = 0.3;
/// Chance may give that many at most this often.
const RARITY: f64 = 0.002;
/// The most new examples that are measured, so that the check costs little beside predicting.
const MOST_WITNESSES: usize = 100;

/// The examples of `data` to judge by. They must be independent, so no two share a group.
pub(crate) fn witnesses(data: &Dataset, run: &Run) -> Vec<usize> {
    let mut firsts = Vec::new();
    for (example, unit) in data.units().into_iter().enumerate() {
        if unit == firsts.len() {
            firsts.push(example);
        }
    }
    let chosen = Random::new(run.seed, "drift").sample(firsts.len(), MOST_WITNESSES);
    crate::data::pick(&firsts, &chosen)
}

/// Whether so many `witnesses` would show drift if all were unusual.
pub(crate) fn could_show(witnesses: usize, novelty: &Novelty) -> bool {
    chance_of_at_least(witnesses, witnesses, novelty.held_out.len()) < RARITY
}

/// The finding, given the witnesses' `p_values`.
pub(crate) fn finding(p_values: &[f64], novelty: &Novelty) -> Option<Finding> {
    let trained = novelty.held_out.len();
    let expected = ranks(trained) as f64 / (trained + 1) as f64;
    let unusual = p_values.iter().filter(|&&p| p <= expected).count();
    let total = p_values.len();
    let is_clear = unusual as f64 >= LEAST_SHARE * total as f64
        && chance_of_at_least(unusual, total, trained) < RARITY;
    let percent = 100.0 * expected;
    is_clear.then(|| Finding {
        code: "drift",
        message: message![
            "{unusual} of {total} new examples are unlike the training data, where {percent:.0}% \
             would be usual, so their predictions may be wrong. Check that they were measured and \
             prepared alike, or train on examples like them; ",
            setting("novelty"),
            " shows which they are"
        ],
    })
}

/// r, for so many `trained` examples.
fn ranks(trained: usize) -> usize {
    ((UNUSUAL * (trained + 1) as f64) as usize).max(1)
}

/// The chance that at least `unusual` of `total` ordinary examples are unusual.
fn chance_of_at_least(unusual: usize, total: usize, trained: usize) -> f64 {
    let log_beta = |a: usize, b: usize| {
        libm::lgamma(a as f64) + libm::lgamma(b as f64) - libm::lgamma((a + b) as f64)
    };
    let above = ranks(trained);
    let below = trained + 1 - above;
    let chance_of = |count: usize| {
        let rest = total - count;
        let log_ways = -((total + 1) as f64).ln() - log_beta(count + 1, rest + 1);
        (log_ways + log_beta(count + above, rest + below) - log_beta(above, below)).exp()
    };
    (unusual..=total).map(chance_of).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chances_are_those_of_random_orders() {
        assert!((chance_of_at_least(0, 30, 99) - 1.0).abs() < 1e-10);
        // Three new examples above ten old ones is 1 of the 13·12·11/6 ways to place them.
        assert!((chance_of_at_least(3, 3, 10) - 1.0 / 286.0).abs() < 1e-12);
        assert!((chance_of_at_least(1, 1, 99) - 0.05).abs() < 1e-12);
    }
}
