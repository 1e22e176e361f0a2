//! From the best candidates to components of the mixture, and from those to populations.

use std::ops::Range;

use super::design::{Design, Trend};
use super::mixture::Summary;
use super::outline::Outline;
use super::tree::{Candidate, Tree, overlap};
use crate::sort;

/// The components that cover the sample evenly: at most so many, of about so many clusters each.
const EVEN_COMPONENTS: usize = 32;
const CLUSTERS_OF_A_COMPONENT: usize = 4;
/// The candidates that get components of their own, however small they are.
const SEEDS: usize = 10;
const MOST_POPULATIONS: usize = 20;
/// Two groups touch if their overlap is this share of the smaller. Two equal Gaussians do so within
/// about four deviations.
const TOUCHING: f64 = 0.035;

/// Where the mixture starts.
pub(super) struct Start {
    /// The component of each cluster.
    pub(super) of_cluster: Vec<usize>,
    /// For each component, the most evidence of any candidate that has some of its points.
    pub(super) evidence: Vec<f64>,
}

/// An even cut of the tree, which is cut further around the seeds. `candidates` has the one with the
/// most evidence first.
pub(super) fn first_components(tree: &Tree, candidates: &[Candidate], design: &Design) -> Start {
    let clusters = tree.leaves.len();
    let even = tree.cut((clusters / CLUSTERS_OF_A_COMPONENT).clamp(2, EVEN_COMPONENTS));
    let mut halves = Vec::new();
    for seed in seeds(candidates, design) {
        // The tree readily joins small clusters that are far apart, so a seed may hold two kinds.
        match tree.nodes[seed.node].children {
            Some(children) => halves.extend(children),
            None => halves.push(seed.node),
        }
    }
    let mut start = Start {
        of_cluster: vec![0; clusters],
        evidence: Vec::new(),
    };
    let mut known = Vec::new();
    for (place, &cluster) in tree.leaves.iter().enumerate() {
        let holds = |&node: &usize| tree.nodes[node].span.contains(&place);
        let key = (even.iter().position(holds), halves.iter().position(holds));
        let component = known.iter().position(|it| *it == key).unwrap_or_else(|| {
            known.push(key);
            start.evidence.push(0.0);
            known.len() - 1
        });
        start.of_cluster[cluster] = component;
        if let Some(best) = candidates.iter().find(|it| it.span.contains(&place)) {
            start.evidence[component] = best.evidence.max(start.evidence[component]);
        }
    }
    start
}

/// The best candidates that share no point. Every part of a population has about the same evidence,
/// so each gives way to the strongest candidate that holds it.
fn seeds<'a>(candidates: &'a [Candidate], design: &Design) -> Vec<&'a Candidate> {
    let mut seeds: Vec<&Candidate> = Vec::new();
    for peak in candidates {
        let is_free = |span: &Range<usize>| !seeds.iter().any(|seed| overlap(&seed.span, span));
        if seeds.len() == SEEDS || !is_free(&peak.span) {
            continue;
        }
        let holds_peak = |it: &&Candidate| {
            it.span.start <= peak.span.start && peak.span.end <= it.span.end && is_free(&it.span)
        };
        // A negative strength would only favour the largest.
        let strength = |it: &Candidate| design.strength(&it.shares, peak.trend).max(0.0);
        let mut seed = peak;
        for holder in candidates.iter().filter(holds_peak) {
            if strength(holder) > strength(seed) {
                seed = holder;
            }
        }
        seeds.push(seed);
    }
    seeds
}

/// Grows a population from the strongest component, then from the strongest that is left, and so on.
pub(super) fn grow(summary: &Summary, evidence: &[f64], design: &Design) -> Vec<Outline> {
    let of_component = |shares: &[f64]| {
        let trend = design.trend(&design.profile(shares));
        (trend, design.strength(shares, trend))
    };
    let (trends, strengths): (Vec<Trend>, Vec<f64>) =
        summary.shares.iter().map(of_component).unzip();
    let mut free: Vec<usize> = (0..trends.len()).collect();
    sort::by_value(&mut free, |&place| strengths[place]);

    let mut outlines: Vec<Outline> = Vec::new();
    while let Some(first) = free.pop().filter(|_| outlines.len() < MOST_POPULATIONS) {
        let trend = trends[first];
        let mut components = vec![first];
        while let Some(next) = best_neighbour(&components, &free, trend, summary, design) {
            free.retain(|&component| component != next);
            components.push(next);
        }
        // Around a population, its points mingle with others. That fringe is no second population.
        let excess = |components: &[usize]| design.excess(&summary.shares_of(components), trend);
        let has_it_as_fringe = |earlier: &Outline| {
            earlier.trend == trend
                && summary.touch(&earlier.components, &components)
                && excess(&earlier.components) > excess(&components)
        };
        if !outlines.iter().any(has_it_as_fringe) {
            outlines.push(Outline {
                evidence: components
                    .iter()
                    .map(|&it| evidence[it])
                    .fold(0.0, f64::max),
                components,
                trend,
            });
        }
    }
    outlines
}

/// The one of the `free` components that touches `components` and adds most to their strength.
fn best_neighbour(
    components: &[usize],
    free: &[usize],
    trend: Trend,
    summary: &Summary,
    design: &Design,
) -> Option<usize> {
    let strength = |components: &[usize]| design.strength(&summary.shares_of(components), trend);
    let mut most = strength(components).max(0.0);
    let mut best = None;
    for &next in free.iter().filter(|&&it| summary.touch(components, &[it])) {
        let with_next = strength(&[components, &[next]].concat());
        if with_next > most {
            most = with_next;
            best = Some(next);
        }
    }
    best
}

impl Summary {
    /// The share of each bag that these components have together.
    fn shares_of(&self, components: &[usize]) -> Vec<f64> {
        let of_bag = |bag: usize| components.iter().map(|&it| self.shares.row(it)[bag]).sum();
        (0..self.shares.columns()).map(of_bag).collect()
    }

    /// Whether no gap lies between two groups of components.
    fn touch(&self, first: &[usize], second: &[usize]) -> bool {
        let size = |group: &[usize]| {
            group
                .iter()
                .flat_map(|&it| self.overlaps.row(it))
                .sum::<f64>()
        };
        let with_second = |&a: &usize| second.iter().map(move |&b| self.overlaps.row(a)[b]);
        first.iter().flat_map(with_second).sum::<f64>() > TOUCHING * size(first).min(size(second))
    }
}
