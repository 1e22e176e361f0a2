//! Comparing one tree with many, through an index by production.
//!
//! δ(n, m) is 0 unless n and m have one production. So the distinct subtrees of the indexed trees,
//! the columns, are put into a [`Group`] for each production, and a subtree's rank is its place in
//! its group. A node of the other tree meets only its own group, and gets a vector of δ by rank.
//! That vector follows from those of the node's children, so the tree is read from the leaves up.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::forest::{Forest, Node, Subtree};
use crate::Run;
use crate::gram::Fill;

/// The distinct subtrees of the columns that have one production.
#[derive(Default)]
pub(super) struct Group {
    /// The r of each, by rank.
    scaled_norms: Vec<f64>,
    /// `children[i][rank]` is child i of the subtree of that rank. All have equally many.
    pub(super) children: Vec<Vec<Child>>,
    /// Where they occur, by rising column.
    occurrences: Vec<Occurrence>,
}

/// A child of an indexed subtree.
pub(super) struct Child {
    production: Option<usize>,
    /// Its rank in the group of its own production, if it has one.
    pub(super) rank: usize,
    /// 1/s.
    pub(super) inverse_scale: f64,
}

impl Child {
    /// δ of this child with `subtree`, given the `deltas` of `subtree` with its own group.
    #[inline]
    pub(super) fn delta_with(&self, subtree: &Subtree, deltas: &[f64]) -> f64 {
        if subtree.production == self.production {
            // Two leaves without productions get here too, and have no deltas.
            deltas.get(self.rank).copied().unwrap_or(0.0)
        } else {
            0.0
        }
    }
}

/// All the nodes of one column that have one subtree under them.
pub(super) struct Occurrence {
    pub(super) rank: usize,
    pub(super) column: usize,
    /// The sum of the nodes' weights.
    pub(super) weight: f64,
}

/// Where an indexed subtree is in its group.
#[derive(Clone, Copy)]
struct Placement {
    rank: usize,
    /// An index into [`Group::occurrences`].
    latest_occurrence: usize,
}

/// By production.
pub(super) type Groups = FxHashMap<usize, Group>;

pub(super) struct Index<'a> {
    /// That of the trees to compare, which need not hold the columns.
    pub(super) forest: &'a Forest,
    pub(super) groups: Arc<Groups>,
    pub(super) columns: usize,
    pub(super) run: &'a Run,
}

impl<'a> Index<'a> {
    /// Indexes these trees of `forest` as the columns.
    pub(super) fn new(
        forest: &'a Forest,
        trees: impl ExactSizeIterator<Item = usize>,
        run: &'a Run,
    ) -> Self {
        let columns = trees.len();
        let mut groups = Groups::default();
        let mut placements = FxHashMap::default();
        for (column, tree) in trees.enumerate() {
            // Backwards, so that children have their ranks before their parent needs them.
            for node in forest.trees[tree].iter().rev() {
                Self::insert(forest, node, column, &mut groups, &mut placements);
            }
        }
        Self {
            forest,
            groups: Arc::new(groups),
            columns,
            run,
        }
    }

    /// Adds a node of `column`. `placements` knows every subtree that is indexed so far.
    fn insert(
        forest: &Forest,
        node: &Node,
        column: usize,
        groups: &mut Groups,
        placements: &mut FxHashMap<usize, Placement>,
    ) {
        let subtree = &forest.subtrees[node.subtree];
        let Some(production) = subtree.production else {
            return;
        };
        let group = groups.entry(production).or_default();
        let rank = match placements.get(&node.subtree) {
            Some(placement) => {
                let latest = &mut group.occurrences[placement.latest_occurrence];
                if latest.column == column {
                    latest.weight += node.weight;
                    return;
                }
                placement.rank
            }
            None => group.add_subtree(subtree, forest, placements),
        };
        let placement = Placement {
            rank,
            latest_occurrence: group.occurrences.len(),
        };
        placements.insert(node.subtree, placement);
        group.occurrences.push(Occurrence {
            rank,
            column,
            weight: node.weight,
        });
    }

    /// The indexed subtrees that have the production of `subtree`.
    pub(super) fn group(&self, subtree: &Subtree) -> Option<&Group> {
        self.groups.get(&subtree.production?)
    }

    /// δ of `subtree` with each subtree of its group, by rank, given the same for each of its
    /// children. It is empty if there is no such group, or if the job is cancelled.
    ///
    /// Each node of a fragment, other than its root, multiplies the fragment's weight by `damping`.
    /// That is 1 except in explanations.
    pub(super) fn deltas<'d>(
        &self,
        subtree: &Subtree,
        child_deltas: impl Iterator<Item = &'d Vec<f64>>,
        damping: f64,
    ) -> Vec<f64> {
        let Some(group) = self.group(subtree).filter(|_| !self.run.cancelled()) else {
            return Vec::new();
        };
        let factor = subtree.scaled_norm * damping.powi(subtree.children.len() as i32);
        let norms = group.scaled_norms.iter();
        let mut deltas: Vec<f64> = norms.map(|norm| factor * norm).collect();

        let children = subtree.children.iter().zip(child_deltas);
        for ((&child, child_deltas), partners) in children.zip(&group.children) {
            let child = &self.forest.subtrees[child];
            for (delta, partner) in deltas.iter_mut().zip(partners) {
                let stopping = child.inverse_scale * partner.inverse_scale;
                *delta *= stopping + partner.delta_with(child, child_deltas);
            }
        }
        deltas
    }

    /// Where the subtrees occur that the `deltas` of `subtree` are with.
    pub(super) fn occurrences(&self, subtree: &Subtree, deltas: &[f64]) -> &[Occurrence] {
        if deltas.is_empty() {
            return &[];
        }
        self.group(subtree).map_or(&[], |group| &group.occurrences)
    }

    /// Sets `out` to the inner products of a tree of the forest with the columns.
    pub(super) fn compare(&self, tree: usize, out: &mut [f64]) {
        out.fill(0.0);
        // The deltas of the nodes whose parents are still to come. Going backwards, a node's
        // children are on top when it is reached, with the first child uppermost.
        let mut stack: Vec<Vec<f64>> = Vec::new();
        for node in self.forest.trees[tree].iter().rev() {
            let subtree = &self.forest.subtrees[node.subtree];
            let deltas = self.deltas(subtree, stack.iter().rev(), 1.0);
            for occurrence in self.occurrences(subtree, &deltas) {
                out[occurrence.column] += node.weight * occurrence.weight * deltas[occurrence.rank];
            }
            stack.truncate(stack.len() - subtree.children.len());
            stack.push(deltas);
        }
    }
}

impl Group {
    /// Adds a subtree that the group does not have yet, and returns its rank.
    fn add_subtree(
        &mut self,
        subtree: &Subtree,
        forest: &Forest,
        placements: &FxHashMap<usize, Placement>,
    ) -> usize {
        self.children.resize_with(subtree.children.len(), Vec::new);
        for (by_rank, child) in self.children.iter_mut().zip(&subtree.children) {
            by_rank.push(Child {
                production: forest.subtrees[*child].production,
                rank: placements.get(child).map_or(0, |placement| placement.rank),
                inverse_scale: forest.subtrees[*child].inverse_scale,
            });
        }
        self.scaled_norms.push(subtree.scaled_norm);
        self.scaled_norms.len() - 1
    }
}

impl Fill for Index<'_> {
    type Native = f64;

    fn fill(&self, rows: &[usize], out: &mut [f64]) {
        for (products, &row) in out.chunks_mut(self.columns.max(1)).zip(rows) {
            self.compare(row, products);
        }
    }
}
