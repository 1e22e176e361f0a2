//! Ward's tree over the clusters. Its nodes are the candidates for populations, at every size.

use std::ops::Range;

use super::clusters::Clusters;
use super::design::{Design, Trend};
use super::sample::Sample;
use crate::stats::squared_distance;
use crate::{Result, Run, sort};

/// A larger group of points is no population, but what is left beside some.
const LARGEST_SHARE: f64 = 0.5;

pub(super) struct Node {
    /// Its clusters, as a stretch of [`Tree::leaves`].
    pub(super) span: Range<usize>,
    pub(super) children: Option<[usize; 2]>,
    /// What joining the children adds to the sum of squares.
    cost: f64,
}

/// The first nodes are the clusters. Each other comes after its children, and the last is the root.
pub(super) struct Tree {
    pub(super) nodes: Vec<Node>,
    /// The clusters, in an order that keeps those of each node together.
    pub(super) leaves: Vec<usize>,
}

/// A node that is tested.
pub(super) struct Candidate {
    pub(super) node: usize,
    pub(super) span: Range<usize>,
    /// Its share of each example.
    pub(super) shares: Vec<f64>,
    /// Those as the test takes them: see [`Design::profile`].
    pub(super) profile: Vec<f64>,
    pub(super) trend: Trend,
    /// The correlation of `profile` with the labels, along `trend`.
    pub(super) evidence: f64,
}

/// Whether two nodes share a cluster. One then holds the other.
pub(super) fn overlap(first: &Range<usize>, second: &Range<usize>) -> bool {
    first.start < second.end && second.start < first.end
}

impl Tree {
    /// Follows chains of nearest neighbours, and joins two nodes that are each other's.
    pub(super) fn join(clusters: &Clusters) -> Self {
        let mut centres: Vec<Vec<f64>> = clusters.centres.iter().map(<[f64]>::to_vec).collect();
        let mut sizes = clusters.sizes.clone();
        let leaf = |_| Node {
            span: 0..1,
            children: None,
            cost: 0.0,
        };
        let mut nodes: Vec<Node> = sizes.iter().map(leaf).collect();
        let mut unjoined: Vec<usize> = (0..nodes.len()).collect();
        let mut chain = Vec::new();
        while unjoined.len() > 1 {
            let last = chain.pop().unwrap_or(unjoined[0]);
            let cost = |other: usize| {
                let weight = sizes[last] * sizes[other] / (sizes[last] + sizes[other]);
                weight * squared_distance(&centres[last], &centres[other])
            };
            // Of equals the first wins. That is the link before, or the chain could run in circles.
            let others = chain.last().into_iter().chain(&unjoined);
            let costs = others.filter(|&&it| it != last).map(|&it| (it, cost(it)));
            let Some((nearest, cost)) = costs.min_by(|a, b| a.1.total_cmp(&b.1)) else {
                break;
            };
            if chain.pop_if(|&mut before| before == nearest).is_none() {
                chain.extend([last, nearest]);
                continue;
            }
            let size = sizes[last] + sizes[nearest];
            let pairs = centres[last].iter().zip(&centres[nearest]);
            let centre = pairs.map(|(a, b)| (sizes[last] * a + sizes[nearest] * b) / size);
            centres.push(centre.collect());
            sizes.push(size);
            unjoined.retain(|&node| node != last && node != nearest);
            unjoined.push(nodes.len());
            nodes.push(Node {
                span: 0..nodes[last].span.len() + nodes[nearest].span.len(),
                children: Some([last, nearest]),
                cost,
            });
        }
        Self::with_leaves_in_order(nodes, clusters.sizes.len())
    }

    /// Moves the spans of `nodes`, which have the right lengths, to their places.
    fn with_leaves_in_order(mut nodes: Vec<Node>, clusters: usize) -> Self {
        let mut leaves = vec![0; clusters];
        for node in (0..nodes.len()).rev() {
            let Range { start, end } = nodes[node].span;
            match nodes[node].children {
                Some([left, right]) => {
                    let middle = start + nodes[left].span.len();
                    nodes[left].span = start..middle;
                    nodes[right].span = middle..end;
                }
                None => leaves[start] = node,
            }
        }
        Self { nodes, leaves }
    }

    /// At most `count` nodes that hold all the clusters, with the costliest joins undone.
    pub(super) fn cut(&self, count: usize) -> Vec<usize> {
        let mut cut = vec![self.nodes.len() - 1];
        while cut.len() < count {
            sort::by_value(&mut cut, |&node| self.nodes[node].cost);
            let Some(children) = self.nodes[cut[cut.len() - 1]].children else {
                break;
            };
            cut.pop();
            cut.extend(children);
        }
        cut
    }

    /// The nodes that are small enough, the one with the most evidence first.
    pub(super) fn candidates(
        &self,
        clusters: &Clusters,
        sample: &Sample,
        design: &Design,
        run: &Run,
    ) -> Result<Vec<Candidate>> {
        // Shares, profiles, and the profiles again as one matrix.
        let bytes = 3 * size_of::<f64>() * self.nodes.len() * sample.sizes.len();
        run.afford(bytes as f64, "the candidates' shares", "use fewer examples")?;
        let of_clusters = sample.shares(self.leaves.len(), &|row| clusters.of_point[row]);
        let mut all_shares: Vec<Vec<f64>> = of_clusters.iter().map(<[f64]>::to_vec).collect();
        for [left, right] in self.nodes.iter().filter_map(|node| node.children) {
            let pairs = all_shares[left].iter().zip(&all_shares[right]);
            all_shares.push(pairs.map(|(a, b)| a + b).collect());
        }
        let mut candidates = Vec::new();
        for (node, shares) in all_shares.into_iter().enumerate() {
            if design.mean(&shares) <= LARGEST_SHARE {
                let profile = design.profile(&shares);
                let trend = design.trend(&profile);
                candidates.push(Candidate {
                    node,
                    span: self.nodes[node].span.clone(),
                    shares,
                    evidence: design.correlation(&profile, trend),
                    profile,
                    trend,
                });
            }
        }
        sort::by_value(&mut candidates, |candidate| -candidate.evidence);
        Ok(candidates)
    }
}
