//! Random reassignments of the labels that leave the design of a study as it is.
//!
//! Stratified folds were cut by looking at the labels. So labels move only within a *block*, whose
//! examples have the same role in every fold, and each fold keeps its balance of classes. Where
//! blocks are too small for that, labels move anywhere and take their roles with them.
//!
//! The examples of a group move together. Groups of one label trade it with each other. A group of
//! several labels, such as a donor before and after, trades them with another of its size, and
//! deals them among its examples.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::folds::Fold;
use crate::data::{Dataset, Targets};
use crate::random::Random;

pub(super) struct Shuffler {
    /// Sets of units that trade their labels. A unit is the rows of a group, or one example.
    pools: Vec<Vec<Vec<usize>>>,
    /// Whether labels may leave their block.
    crosses_blocks: bool,
    size: usize,
    seed: u64,
}

impl Shuffler {
    /// For these `rows` of the labelled `data`, which `folds` cut up. With no folds, any two units may
    /// trade.
    pub(super) fn new(
        data: &Dataset,
        rows: &[usize],
        targets: &Targets,
        folds: &[Fold],
        seed: u64,
    ) -> Self {
        let size = data.inputs.len();
        let mut blocks = blocks(folds, size);
        let units = data.units();
        let gather = |blocks: &[usize]| {
            let mut members: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
            for &row in rows {
                members
                    .entry((blocks[row], units[row]))
                    .or_default()
                    .push(row);
            }
            members
        };
        let mut members = gather(&blocks);
        // Blocks of one or two units, as in leave-one-out, would allow too few labellings.
        let mut used_blocks: Vec<usize> = members.keys().map(|&(block, _)| block).collect();
        used_blocks.dedup();
        let crosses_blocks = members.len() < 3 * used_blocks.len();
        if crosses_blocks {
            blocks.fill(0);
            members = gather(&blocks);
        }

        let mut pools: BTreeMap<(usize, Option<usize>), Vec<Vec<usize>>> = BTreeMap::new();
        for ((block, _), unit) in members {
            let first = targets.select(&unit[..1]);
            let is_mixed = unit.chunks(1).any(|row| targets.select(row) != first);
            pools
                .entry((block, is_mixed.then_some(unit.len())))
                .or_default()
                .push(unit);
        }
        Self {
            pools: pools.into_values().collect(),
            crosses_blocks,
            size,
            seed,
        }
    }

    /// For each example, the one whose label it gets in the shuffle of this `number`.
    pub(super) fn draw(&self, number: usize) -> Vec<usize> {
        let mut random = Random::new(self.seed, &format!("label permutation {number}"));
        let mut sources: Vec<usize> = (0..self.size).collect();
        for pool in &self.pools {
            let mut givers = pool.clone();
            random.shuffle(&mut givers);
            for (taker, giver) in pool.iter().zip(&mut givers) {
                random.shuffle(giver);
                // Units of one label differ in size, and any of the giver's rows will do.
                for (&row, &source) in taker.iter().zip(giver.iter().cycle()) {
                    sources[row] = source;
                }
            }
        }
        sources
    }

    /// The `folds` under a shuffle, in which each example has the role of its entry in `sources`.
    /// Folds that lost their balance would score below chance, and flatter the true labels.
    pub(super) fn follow<'f>(&self, folds: &'f [Fold], sources: &[usize]) -> Cow<'f, [Fold]> {
        if !self.crosses_blocks {
            return Cow::Borrowed(folds);
        }
        let takers = |givers: &[usize]| -> Vec<usize> {
            let mut gives = vec![false; self.size];
            for &giver in givers {
                gives[giver] = true;
            }
            (0..self.size).filter(|&row| gives[sources[row]]).collect()
        };
        let follow = |fold: &Fold| Fold {
            train: takers(&fold.train),
            test: takers(&fold.test),
            ..fold.clone()
        };
        // If the user's folds part a group, a smaller one may take none of a fold's labels.
        let is_usable = |fold: &Fold| !fold.train.is_empty() && !fold.test.is_empty();
        folds.iter().map(follow).filter(is_usable).collect()
    }
}

/// A number for each of `size` examples, which two share if every fold uses them alike.
fn blocks(folds: &[Fold], size: usize) -> Vec<usize> {
    let mut blocks = vec![0; size];
    for fold in folds {
        let mut roles: Vec<usize> = blocks.iter().map(|block| 3 * block).collect();
        for (side, rows) in [(1, &fold.train), (2, &fold.test)] {
            for &row in rows {
                roles[row] = 3 * blocks[row] + side;
            }
        }
        blocks = crate::data::numbered(&roles);
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Inputs, Matrix, pick};

    #[test]
    fn groups_move_whole_and_each_fold_keeps_its_labels() {
        // Twelve groups of one label, and then six pairs of both labels.
        let group = |row: usize| if row < 36 { row / 3 } else { row / 2 };
        let codes: Vec<usize> = (0..48)
            .map(|row| if row < 36 { row / 6 % 2 } else { row % 2 })
            .collect();
        let data = Dataset::new(Inputs::Dense(Matrix::zeros(48, 1))).unwrap();
        let data = data
            .with_groups((0..48).map(|row| group(row).to_string()).collect())
            .unwrap();
        let fold = |side: usize| {
            let (test, train) = (0..48).partition(|&row| group(row) % 2 == side);
            Fold {
                train,
                test,
                repeat: 1,
                name: String::new(),
            }
        };
        let folds = [fold(0), fold(1)];
        let names = vec!["a".into(), "b".into()];
        let targets = Targets::Classes {
            names,
            codes: codes.clone(),
        };
        let shuffler = Shuffler::new(&data, &Vec::from_iter(0..48), &targets, &folds, 0);
        let mut changes = [0; 48];
        for number in 0..100 {
            let shuffled = pick(&codes, &shuffler.draw(number));
            assert!(shuffled[..36].chunks(3).all(|group| group == [group[0]; 3]));
            assert!(shuffled[36..].chunks(2).all(|pair| pair[0] != pair[1]));
            assert_eq!(pick(&shuffled, &folds[0].test).iter().sum::<usize>(), 12);
            for row in 0..48 {
                changes[row] += usize::from(shuffled[row] != codes[row]);
            }
        }
        assert!(
            changes.iter().all(|count| (30..70).contains(count)),
            "{changes:?}"
        );
    }

    #[test]
    fn folds_of_two_examples_stay_balanced_while_labels_move_between_them() {
        let data = Dataset::new(Inputs::Dense(Matrix::zeros(10, 1))).unwrap();
        let fold = |number: usize| {
            let (test, train) = (0..10).partition(|&row| row / 2 == number);
            Fold {
                train,
                test,
                repeat: 1,
                name: String::new(),
            }
        };
        let folds: Vec<Fold> = (0..5).map(fold).collect();
        let names = vec!["a".into(), "b".into()];
        let codes: Vec<usize> = (0..10).map(|row| row % 2).collect();
        let targets = Targets::Classes {
            names,
            codes: codes.clone(),
        };
        let shuffler = Shuffler::new(&data, &Vec::from_iter(0..10), &targets, &folds, 0);
        let mut labellings = std::collections::BTreeSet::new();
        for number in 0..100 {
            let sources = shuffler.draw(number);
            let shuffled = pick(&codes, &sources);
            for fold in shuffler.follow(&folds, &sources).iter() {
                let count = |rows: &[usize]| pick(&shuffled, rows).iter().sum::<usize>();
                assert_eq!([count(&fold.test), count(&fold.train)], [1, 4]);
            }
            labellings.insert(shuffled);
        }
        // Within the folds there are only 2⁵.
        assert!(labellings.len() > 32);
    }
}
