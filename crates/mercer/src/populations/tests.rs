//! Each step against a plain twin. python/tests/test_populations.py has whole studies.

use std::sync::Arc;

use super::clusters::{Clusters, nearest};
use super::design::{Design, Trend};
use super::outline::Outline;
use super::sample::{Points, Sample};
use super::tree::Tree;
use super::*;
use crate::data::{BagSource, Bags, ChunkSink, Cohort, Inputs, Targets};
use crate::random::Random;
use crate::stats::{argmax, squared_distance};

pub(super) fn run() -> Run {
    Options::default().run(&Context::default())
}

pub(super) fn outline_of(components: &[usize]) -> Outline {
    let trend = Trend {
        contrast: 0,
        rises: true,
    };
    Outline {
        components: components.to_vec(),
        trend,
        evidence: 1.0,
    }
}

/// Sixteen bags around 0. In the odd ones, every tenth point is far out in the first column.
fn blobs() -> Bags {
    let mut random = Random::new(0, "blobs");
    let bag = |i: usize| {
        Matrix::from_fn(100 + i, 2, |point, column| {
            let is_far = i % 2 == 1 && point % 10 == 0 && column == 0;
            random.normal() + if is_far { 9.0 } else { 0.0 }
        })
    };
    Bags::from_matrices(&(0..16).map(bag).collect::<Vec<_>>()).unwrap()
}

pub(super) fn sample_of_blobs() -> Sample {
    let points = Points::Held(&blobs());
    Sample::draw(points, points.sizes(), &run()).unwrap()
}

fn labelled(inputs: Inputs) -> Dataset {
    let labels = (0..inputs.len()).map(|i| ["well", "sick"][i % 2].to_owned());
    let targets = Targets::Text(labels.collect());
    Dataset::new(inputs).unwrap().with_targets(targets).unwrap()
}

/// Bags that come seven points at a time.
struct Trickle(Bags, Vec<usize>);

impl BagSource for Trickle {
    fn sizes(&self) -> &[usize] {
        &self.1
    }

    fn dim(&self) -> usize {
        2
    }

    fn stream(&self, bag: usize, take: &mut ChunkSink<'_>) -> Result<()> {
        let mut chunks = self.0.bag(bag).chunks(14);
        chunks.try_for_each(|it| take(Matrix::new(it.len() / 2, 2, it.to_vec())?, None))
    }
}

#[test]
fn streamed_bags_and_any_number_of_threads_give_the_same_populations() {
    let sizes = Points::Held(&blobs()).sizes();
    let streamed = Inputs::Cohort(Cohort::new(Arc::new(Trickle(blobs(), sizes))));
    let batches: Vec<String> = (0..16).map(|i| (i / 8).to_string()).collect();
    let [held, streamed] = [(Inputs::Bags(blobs()), 1), (streamed, 3)].map(|(inputs, threads)| {
        let data = labelled(inputs).with_batches(batches.clone()).unwrap();
        let context = Context::default().with_threads(threads);
        populations(&data, &Options::default(), 199, &context).unwrap()
    });
    assert_eq!(held.memberships, streamed.memberships);
    assert_eq!(held.list[0].gate, streamed.list[0].gate);
    assert_eq!(held.list[0].q_value, streamed.list[0].q_value);
    for (bag, numbers) in held.memberships.iter().enumerate() {
        let is_far = |point: usize| bag % 2 == 1 && point.is_multiple_of(10);
        assert!((0..numbers.len()).all(|point| (numbers[point] == 1) == is_far(point)));
    }
}

#[test]
fn a_large_study_is_sampled_evenly_and_a_small_bag_whole() {
    let sizes = [10, 300_000, 500_000, 7];
    let bag = |size: usize| Matrix::from_fn(size, 1, |point, _| point as f64 / size as f64);
    let bags = Bags::from_matrices(&sizes.map(bag)).unwrap();
    let points = Points::Held(&bags);
    let sample = Sample::draw(points, points.quotas(&[1.0, 1.0, 1.0, 0.0]), &run()).unwrap();
    assert_eq!(sample.sizes, [10, 199_995, 199_995, 0]);
    assert!((sample.means[0] - 0.5).abs() < 1e-4);
}

#[test]
fn the_nearest_centre_is_that_of_a_plain_search() {
    let sample = sample_of_blobs();
    let centres = Matrix::from_fn(9, 2, |i, j| (1.7 * (2 * i + j) as f64).sin() * 2.0);
    let rows: Vec<usize> = (0..sample.len()).collect();
    let found = nearest(&centres, &sample, &rows, &run()).unwrap();
    for (point, found) in sample.points.iter().zip(found) {
        let point: Vec<f64> = sample.standardised(point).collect();
        let closeness: Vec<f64> = centres
            .iter()
            .map(|it| -squared_distance(it, &point))
            .collect();
        assert_eq!(found.centre, argmax(&closeness));
        assert!((found.squared_distance + closeness[found.centre]).abs() < 1e-12);
    }
}

#[test]
fn the_tree_is_that_of_joining_the_cheapest_pair_each_time() {
    let clusters = Clusters::find(&sample_of_blobs(), &run()).unwrap();
    let squares = |group: &[usize]| {
        let size: f64 = group.iter().map(|&it| clusters.sizes[it]).sum();
        let sum = |k: usize| -> f64 {
            let term = |&it: &usize| clusters.sizes[it] * clusters.centres.row(it)[k];
            group.iter().map(term).sum()
        };
        (sum(0).powi(2) + sum(1).powi(2)) / size
    };
    let mut groups: Vec<Vec<usize>> = (0..clusters.sizes.len()).map(|it| vec![it]).collect();
    while groups.len() > 6 {
        let pairs = (0..groups.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let cost = |&(a, b): &(usize, usize)| {
            let joined = [&groups[a][..], &groups[b]].concat();
            squares(&groups[a]) + squares(&groups[b]) - squares(&joined)
        };
        let (a, b) = pairs.min_by(|x, y| cost(x).total_cmp(&cost(y))).unwrap();
        let joined = groups.remove(b);
        groups[a].extend(joined);
    }
    let tree = Tree::join(&clusters);
    let leaves = |&node: &usize| tree.leaves[tree.nodes[node].span.clone()].to_vec();
    let mut found: Vec<Vec<usize>> = tree.cut(6).iter().map(leaves).collect();
    for sets in [&mut found, &mut groups] {
        sets.iter_mut().for_each(|set| set.sort_unstable());
        sets.sort();
    }
    assert_eq!(found, groups);
}

#[test]
fn permutations_keep_groups_whole_pairs_paired_and_batches_apart() {
    // Eight groups of one label in two batches, and then two pairs of both labels.
    let names = |name: fn(usize) -> usize| (0..20).map(|i| name(i).to_string()).collect::<Vec<_>>();
    let label = |i: usize| {
        if i < 16 {
            usize::from(i % 8 < 2)
        } else {
            i % 2
        }
    };
    let targets = Targets::Classes {
        names: vec!["well".into(), "sick".into()],
        codes: (0..20).map(label).collect(),
    };
    let data = Dataset::new(Inputs::Dense(Matrix::zeros(20, 1))).unwrap();
    let data = data.with_groups(names(|i| i / 2)).unwrap();
    let design = Design::new(&data, targets, Some(&names(|i| i / 8)), 1).unwrap();
    let mut random = Random::new(0, "test");
    let mut seen = std::collections::BTreeSet::new();
    for _ in 0..1000 {
        let contrast = design.permuted(&mut random).remove(0);
        let is_sick: Vec<bool> = contrast.iter().map(|&it| it > 0.0).collect();
        for batch in is_sick[..16].chunks(8) {
            assert!(batch.chunks(2).all(|group| group[0] == group[1]));
            assert_eq!(batch.iter().filter(|&&it| it).count(), 2);
        }
        assert!(is_sick[16..].chunks(2).all(|pair| pair[0] != pair[1]));
        seen.insert(is_sick);
    }
    assert_eq!(seen.len(), 4 * 4 * 2 * 2);
}
