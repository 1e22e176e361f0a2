//! Harrell's concordance: of the pairs of examples whose order of events is known, the share in
//! which the earlier had the higher risk. Equal risks count as half, so chance is 0.5.
//!
//! The order is known if one had its event while the other was still followed. An example that is
//! censored at the very time of an event outlived it.

use super::{Bounds, Case, HeldOut, Scorer, Style};
use crate::data::Task;
use crate::sort;

pub(crate) const SCORER: Scorer = Scorer {
    name: "concordance",
    title: "concordance",
    reported_for: Some(Task::Survival),
    style: Style::Fraction,
    bounds: Bounds::Share,
    higher_is_better: true,
    ranks: true,
    value,
    estimate: None,
};

/// Weighted counts of pairs.
#[derive(Default)]
struct Pairs {
    concordant: f64,
    comparable: f64,
}

/// Pairs are made within each fold, since two folds' risks are on different scales. Folds too small
/// to hold a pair, as when one example is left out at a time, are taken together.
fn value(held_out: &HeldOut) -> f64 {
    let mut pairs = Pairs::default();
    for fold in &held_out.folds {
        pairs.count(fold.iter().collect());
    }
    if pairs.comparable == 0.0 {
        pairs.count(held_out.cases().collect());
    }
    pairs.concordant / pairs.comparable
}

impl Pairs {
    /// Goes backwards in time, and compares each event with the cases that outlived it.
    fn count(&mut self, mut cases: Vec<&Case>) {
        let mut risks: Vec<f64> = cases.iter().map(|case| case.ranking[0]).collect();
        sort::numbers(&mut risks);
        let rank = |case: &Case| risks.partition_point(|&risk| risk < case.ranking[0]);

        let mut outlived = WeightsByRank::new(risks.len());
        sort::by_value(&mut cases, |case| -case.values[0]);
        for tied in cases.chunk_by(|a, b| a.values[0] == b.values[0]) {
            let events = || tied.iter().filter(|case| case.class == 1);
            for censored in tied.iter().filter(|case| case.class == 0) {
                outlived.add(rank(censored), censored.weight);
            }
            for event in events() {
                let lower = outlived.below(rank(event));
                let not_higher = outlived.below(rank(event) + 1);
                self.concordant += event.weight * (lower + not_higher) / 2.0;
                self.comparable += event.weight * outlived.below(risks.len());
            }
            for event in events() {
                outlived.add(rank(event), event.weight);
            }
        }
    }
}

/// A Fenwick tree. Node k, from 1, holds the weight at the ranks from k − b up to below k, where b
/// is the lowest set bit of k.
struct WeightsByRank(Vec<f64>);

impl WeightsByRank {
    fn new(ranks: usize) -> Self {
        Self(vec![0.0; ranks + 1])
    }

    fn add(&mut self, rank: usize, weight: f64) {
        let mut node = rank + 1;
        while node < self.0.len() {
            self.0[node] += weight;
            node += 1 << node.trailing_zeros();
        }
    }

    /// The weight at the ranks below `rank`.
    fn below(&self, rank: usize) -> f64 {
        let mut total = 0.0;
        let mut node = rank;
        while node > 0 {
            total += self.0[node];
            node -= 1 << node.trailing_zeros();
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Matrix, Targets};
    use crate::random::Random;

    #[test]
    fn it_equals_a_count_of_all_pairs_with_ties_and_weights() {
        let count = 60;
        let mut random = Random::new(0, "test");
        let mut draw = |levels: f64| -> Vec<f64> {
            let one = |_| (levels * random.uniform()).floor();
            (0..count).map(one).collect()
        };
        let times = draw(12.0);
        let risks = draw(8.0);
        let weights = draw(3.0);
        let events: Vec<bool> = draw(3.0).iter().map(|&level| level > 0.0).collect();

        let mut pairs = Pairs::default();
        for i in (0..count).filter(|&i| events[i]) {
            let is_later = |&j: &usize| times[j] > times[i] || (times[j] == times[i] && !events[j]);
            for j in (0..count).filter(is_later) {
                let credit =
                    (f64::from(risks[i] > risks[j]) + f64::from(risks[i] >= risks[j])) / 2.0;
                pairs.concordant += weights[i] * weights[j] * credit;
                pairs.comparable += weights[i] * weights[j];
            }
        }
        let wanted = pairs.concordant / pairs.comparable;

        let scores = Matrix::new(count, 1, risks).unwrap();
        let labels = Targets::Survival { times, events };
        let cases = Case::list(0..count, &scores, Some(&labels), &weights);
        let one_each = cases.iter().map(|&case| vec![case]).collect();
        assert_eq!(value(&HeldOut::new(vec![cases])), wanted);
        assert_eq!(value(&HeldOut::new(one_each)), wanted);
    }
}
