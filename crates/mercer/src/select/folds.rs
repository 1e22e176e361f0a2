//! Seeded folds that keep the balance of labels and never split a group.

use rustc_hash::FxHashMap;

use crate::data::Targets;
use crate::random::Random;

/// Numeric targets are balanced over this many quantile bins.
const BINS: usize = 8;

/// The rows to train on and to test on, ascending.
#[derive(Clone, Debug)]
pub(crate) struct Split {
    pub(crate) train: Vec<usize>,
    pub(crate) test: Vec<usize>,
}

/// The stratum of each of `rows`, and the number of strata.
fn strata(rows: &[usize], targets: Option<&Targets>) -> (Vec<usize>, usize) {
    match targets {
        Some(Targets::Classes { names, codes }) => (crate::data::pick(codes, rows), names.len()),
        Some(Targets::Values(values)) => {
            let (mut order, mut bins): (Vec<usize>, _) =
                ((0..rows.len()).collect(), vec![0; rows.len()]);
            order.sort_by(|&a, &b| values.row(rows[a])[0].total_cmp(&values.row(rows[b])[0]));
            order
                .iter()
                .enumerate()
                .for_each(|(rank, &place)| bins[place] = rank * BINS / rows.len());
            (bins, BINS)
        }
        _ => (vec![0; rows.len()], 1),
    }
}

/// Cuts `rows` into `count` folds, or into one for each group if there are fewer. A lone group gives none.
pub(crate) fn splits(
    rows: &[usize],
    targets: Option<&Targets>,
    groups: Option<&[String]>,
    count: usize,
    random: &mut Random,
) -> Vec<Split> {
    let (strata, kinds) = strata(rows, targets);
    let (mut units, mut numbers): (Vec<Vec<usize>>, _) = (Vec::new(), FxHashMap::default());
    for (place, &row) in rows.iter().enumerate() {
        let unit = groups.map_or(place, |groups| {
            *numbers.entry(&groups[row]).or_insert(units.len())
        });
        units.resize(units.len().max(unit + 1), Vec::new());
        units[unit].push(place);
    }
    let count = count.min(units.len());
    if count < 2 {
        return Vec::new();
    }
    random.shuffle(&mut units);
    units.sort_by_key(|unit| std::cmp::Reverse(unit.len()));
    let mut totals = vec![0.0_f64; kinds];
    strata.iter().for_each(|&stratum| totals[stratum] += 1.0);
    let (mut shares, mut sizes, mut folds) = (
        vec![vec![0.0; kinds]; count],
        vec![0; count],
        vec![0; rows.len()],
    );
    // Largest first, each unit goes where its strata are scarcest, which keeps the shares' squared deviation least.
    for unit in units {
        let crowding = |fold: usize| {
            unit.iter()
                .map(|&place| shares[fold][strata[place]] / totals[strata[place]].powi(2))
                .sum::<f64>()
        };
        let fold = (0..count)
            .min_by(|&a, &b| {
                crowding(a)
                    .total_cmp(&crowding(b))
                    .then(sizes[a].cmp(&sizes[b]))
            })
            .unwrap_or(0);
        sizes[fold] += unit.len();
        for place in unit {
            shares[fold][strata[place]] += 1.0;
            folds[place] = fold;
        }
    }
    let side = |fold, inside| {
        rows.iter()
            .zip(&folds)
            .filter(|pair| (*pair.1 == fold) == inside)
            .map(|pair| *pair.0)
            .collect()
    };
    (0..count)
        .map(|fold| Split {
            train: side(fold, false),
            test: side(fold, true),
        })
        .collect()
}

/// About `most` of `size` examples, ascending, in the labels' proportions but with no class left too thin to learn.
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
    let (strata, kinds) = strata(&all, targets);
    let mut members = vec![Vec::new(); kinds];
    all.iter().for_each(|&row| members[strata[row]].push(row));
    let mut take = |rows: &Vec<usize>| {
        crate::data::pick(
            rows,
            &random.sample(rows.len(), (rows.len() * most / size).max(10)),
        )
    };
    let mut chosen: Vec<usize> = members.iter().flat_map(&mut take).collect();
    chosen.sort_unstable();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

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
