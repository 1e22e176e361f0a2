//! Seeded folds that keep the balance of labels and never split a group.

use std::cmp::{Ordering, Reverse};

use rustc_hash::FxHashMap;

use crate::data::{Targets, pick};
use crate::random::Random;
use crate::sort;

/// Numeric targets are balanced over this many quantile bins.
const BINS: usize = 8;
/// A subsample keeps this many examples of each class that has them, so that it can be learned.
const FEWEST_OF_A_CLASS: usize = 10;
/// Where the classes are too many for that, it keeps one to hold out and one to learn from.
const FEWEST_OF_MANY_CLASSES: usize = 2;

/// The rows to train on and to test on, ascending.
#[derive(Clone, Debug)]
pub(crate) struct Split {
    pub(crate) train: Vec<usize>,
    pub(crate) test: Vec<usize>,
}

impl Split {
    /// The split that stands for a judgement on all of `rows` at once: by leaving out each group in
    /// turn, or by the marginal likelihood. Its result replaces those of any earlier splits.
    pub(crate) fn whole(rows: &[usize]) -> Self {
        Self {
            train: rows.to_vec(),
            test: rows.to_vec(),
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.train == self.test
    }
}

/// The classes, or the bins of a numeric target, that folds keep in balance.
struct Strata {
    /// The stratum of each row, by its place among the rows.
    of_place: Vec<usize>,
    count: usize,
}

impl Strata {
    fn new(rows: &[usize], targets: Option<&Targets>) -> Self {
        match targets {
            Some(Targets::Classes { names, codes }) => Self {
                of_place: pick(codes, rows),
                count: names.len(),
            },
            Some(Targets::Values(values)) => {
                let label = |place: usize| values.row(rows[place])[0];
                Self::by_rank(rows.len(), &|a, b| label(a).total_cmp(&label(b)))
            }
            // Each fold needs its share of the events, and of early and late ones.
            Some(Targets::Survival { times, events }) => Self::by_rank(rows.len(), &|a, b| {
                let by_event = events[rows[a]].cmp(&events[rows[b]]);
                by_event.then(times[rows[a]].total_cmp(&times[rows[b]]))
            }),
            _ => Self {
                of_place: vec![0; rows.len()],
                count: 1,
            },
        }
    }

    /// Equal bins of this many `places`, in their `order`.
    fn by_rank(places: usize, order: &dyn Fn(usize, usize) -> Ordering) -> Self {
        let ranked = sort::order_by(places, order);
        let mut of_place = vec![0; places];
        for (rank, place) in ranked.into_iter().enumerate() {
            of_place[place] = rank * BINS / places;
        }
        Self {
            of_place,
            count: BINS,
        }
    }
}

/// Cuts `rows` into `count` folds, or into one for each group if there are fewer. A lone group
/// gives none.
pub(crate) fn splits(
    rows: &[usize],
    targets: Option<&Targets>,
    groups: Option<&[String]>,
    count: usize,
    random: &mut Random,
) -> Vec<Split> {
    let mut units = units(rows, groups);
    let count = count.min(units.len());
    if count < 2 {
        return Vec::new();
    }
    random.shuffle(&mut units);
    // Small units come last, to even out what the large ones leave.
    sort::by_key(&mut units, |unit| Reverse(unit.len()));
    let fold_of_place = deal(&units, &Strata::new(rows, targets), count);
    let split = |fold: usize| {
        let mut train = Vec::new();
        let mut test = Vec::new();
        for (&row, &row_fold) in rows.iter().zip(&fold_of_place) {
            if row_fold == fold {
                test.push(row);
            } else {
                train.push(row);
            }
        }
        Split { train, test }
    };
    (0..count).map(split).collect()
}

/// The places among `rows` that must stay together: those of each group, or else each alone.
fn units(rows: &[usize], groups: Option<&[String]>) -> Vec<Vec<usize>> {
    let mut units: Vec<Vec<usize>> = Vec::new();
    let mut unit_of_group = FxHashMap::default();
    for (place, &row) in rows.iter().enumerate() {
        let unit = match groups {
            Some(groups) => *unit_of_group.entry(&groups[row]).or_insert(units.len()),
            None => place,
        };
        if unit == units.len() {
            units.push(Vec::new());
        }
        units[unit].push(place);
    }
    units
}

/// The fold of each place. Each unit in turn goes where its strata are scarcest, which adds least
/// to Σ(a fold's share of a stratum)²; of equals, to the smallest fold.
fn deal(units: &[Vec<usize>], strata: &Strata, folds: usize) -> Vec<usize> {
    let mut totals = vec![0.0_f64; strata.count];
    for &stratum in &strata.of_place {
        totals[stratum] += 1.0;
    }
    let mut dealt = vec![vec![0.0; strata.count]; folds];
    let mut sizes = vec![0; folds];
    let mut fold_of_place = vec![0; strata.of_place.len()];
    for unit in units {
        let crowding = |fold: usize| -> f64 {
            let unit_strata = unit.iter().map(|&place| strata.of_place[place]);
            unit_strata
                .map(|k| dealt[fold][k] / totals[k].powi(2))
                .sum()
        };
        let scarcer = |&a: &usize, &b: &usize| {
            let by_crowding = crowding(a).total_cmp(&crowding(b));
            by_crowding.then(sizes[a].cmp(&sizes[b]))
        };
        let fold = (0..folds).min_by(scarcer).unwrap_or(0);
        sizes[fold] += unit.len();
        for &place in unit {
            dealt[fold][strata.of_place[place]] += 1.0;
            fold_of_place[place] = fold;
        }
    }
    fold_of_place
}

/// About `most` of `size` examples, ascending, in the labels' proportions but with no class left
/// too thin to learn.
pub(crate) fn subsample(
    size: usize,
    most: usize,
    targets: Option<&Targets>,
    random: &mut Random,
) -> Vec<usize> {
    let all: Vec<usize> = (0..size).collect();
    if size <= most {
        return all;
    }
    let strata = Strata::new(&all, targets);
    let mut members = vec![Vec::new(); strata.count];
    for row in all {
        members[strata.of_place[row]].push(row);
    }
    let fewest = (most / strata.count).clamp(FEWEST_OF_MANY_CLASSES, FEWEST_OF_A_CLASS);
    let mut chosen = Vec::new();
    for rows in &members {
        let quota = (rows.len() * most / size).max(fewest);
        chosen.extend(pick(rows, &random.sample(rows.len(), quota)));
    }
    chosen.sort_unstable();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subsample_of_very_many_classes_keeps_its_size_and_two_of_each() {
        let codes: Vec<usize> = (0..5000).map(|row| row % 1000).collect();
        let targets = Targets::Classes {
            names: (0..1000).map(|class| class.to_string()).collect(),
            codes: codes.clone(),
        };
        let rows = subsample(5000, 2000, Some(&targets), &mut Random::new(0, "test"));
        let mut counts = [0; 1000];
        for row in rows {
            counts[codes[row]] += 1;
        }
        assert_eq!(counts, [2; 1000]);
    }

    #[test]
    fn folds_partition_the_rows_keep_groups_whole_and_balance_classes() {
        for seed in 0..20 {
            let mut random = Random::new(seed, "test");
            let rows: Vec<usize> = (0..120).collect();
            let groups: Vec<String> = rows.iter().map(|row| (row / 3).to_string()).collect();
            let codes: Vec<usize> = rows
                .iter()
                .map(|row| usize::from(row / 3 % 4 == 0))
                .collect();
            let targets = Targets::Classes {
                names: vec!["a".into(), "b".into()],
                codes: codes.clone(),
            };
            let splits = splits(&rows, Some(&targets), Some(&groups), 5, &mut random);
            let mut tested: Vec<usize> =
                splits.iter().flat_map(|split| split.test.clone()).collect();
            tested.sort_unstable();
            assert_eq!(tested, rows);
            for Split { train, test } in splits {
                assert!(
                    train
                        .iter()
                        .all(|&a| test.iter().all(|&b| groups[a] != groups[b]))
                );
                assert_eq!(
                    (
                        train.len(),
                        test.iter().map(|&row| codes[row]).sum::<usize>()
                    ),
                    (96, 6)
                );
            }
        }
    }
}
