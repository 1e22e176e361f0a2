//! Some trees indexed by production, so that comparing a tree with all of them visits only the nodes that match.

use rustc_hash::FxHashMap;

use super::forest::{Forest, Subtree};
use crate::Run;
use crate::embedding::discrete::shares;
use crate::gram::Fill;

/// A child of an indexed subtree.
struct Child {
    production: Option<usize>,
    /// Its place in its own production's group.
    rank: usize,
    cut: f64,
}

/// The indexed trees' occurrences of one subtree, merged within each tree.
struct Holder {
    rank: usize,
    column: usize,
    weight: f64,
}

/// The distinct subtrees that have one production.
#[derive(Default)]
struct Group {
    wholes: Vec<f64>,
    /// For each place among the children, that child of each subtree.
    children: Vec<Vec<Child>>,
    holders: Vec<Holder>,
}

pub(super) struct Index<'a> {
    forest: &'a Forest,
    groups: FxHashMap<usize, Group>,
    columns: usize,
    run: &'a Run,
}

impl<'a> Index<'a> {
    /// Indexes these trees of `forest` as columns.
    pub(super) fn new(
        forest: &'a Forest,
        trees: impl ExactSizeIterator<Item = usize>,
        run: &'a Run,
    ) -> Self {
        let (columns, mut groups) = (trees.len(), FxHashMap::<usize, Group>::default());
        // The rank of each subtree, and the place of its last holder.
        let mut known = FxHashMap::<usize, (usize, usize)>::default();
        for (column, tree) in trees.enumerate() {
            for node in forest.trees[tree].iter().rev() {
                let subtree = &forest.subtrees[node.subtree];
                let Some(group) = subtree
                    .production
                    .map(|production| groups.entry(production).or_default())
                else {
                    continue;
                };
                let rank = match known.get(&node.subtree) {
                    Some(&(_, last)) if group.holders[last].column == column => {
                        group.holders[last].weight += node.weight;
                        continue;
                    }
                    Some(&(rank, _)) => rank,
                    None => {
                        group.children.resize_with(subtree.children.len(), Vec::new);
                        for (list, child) in group.children.iter_mut().zip(&subtree.children) {
                            let Subtree {
                                production, cut, ..
                            } = forest.subtrees[*child];
                            list.push(Child {
                                production,
                                rank: known.get(child).map_or(0, |entry| entry.0),
                                cut,
                            });
                        }
                        group.wholes.push(subtree.whole);
                        group.wholes.len() - 1
                    }
                };
                known.insert(node.subtree, (rank, group.holders.len()));
                group.holders.push(Holder {
                    rank,
                    column,
                    weight: node.weight,
                });
            }
        }
        Self {
            forest,
            groups,
            columns,
            run,
        }
    }

    fn group(&self, subtree: &Subtree) -> Option<&Group> {
        self.groups.get(&subtree.production?)
    }

    /// The scaled Δ of `subtree` with each subtree of its group, given that of each of its `children`. Each child
    /// multiplies a fragment's weight by `damping`.
    fn deltas<'d>(
        &self,
        subtree: &Subtree,
        children: impl Iterator<Item = &'d Vec<f64>>,
        damping: f64,
    ) -> Vec<f64> {
        let Some(group) = self.group(subtree).filter(|_| !self.run.cancelled()) else {
            return Vec::new();
        };
        let own = subtree.whole * damping.powi(subtree.children.len() as i32);
        let mut deltas: Vec<f64> = group.wholes.iter().map(|whole| own * whole).collect();
        for ((&child, below), others) in subtree.children.iter().zip(children).zip(&group.children)
        {
            let child = &self.forest.subtrees[child];
            for (delta, other) in deltas.iter_mut().zip(others) {
                *delta *= child.cut * other.cut + shared(child, other, below);
            }
        }
        deltas
    }

    /// Sets `out` to the inner products of a tree of the forest with the columns.
    pub(super) fn compare(&self, tree: usize, out: &mut [f64]) {
        out.fill(0.0);
        let mut waiting: Vec<Vec<f64>> = Vec::new();
        for node in self.forest.trees[tree].iter().rev() {
            let subtree = &self.forest.subtrees[node.subtree];
            let deltas = self.deltas(subtree, waiting.iter().rev(), 1.0);
            for holder in self.holders(subtree, &deltas) {
                out[holder.column] += node.weight * holder.weight * deltas[holder.rank];
            }
            waiting.truncate(waiting.len() - subtree.children.len());
            waiting.push(deltas);
        }
    }

    /// The holders of the subtrees that `deltas` are with.
    fn holders(&self, subtree: &Subtree, deltas: &[f64]) -> &[Holder] {
        if deltas.is_empty() {
            &[]
        } else {
            self.group(subtree).map_or(&[], |group| &group.holders)
        }
    }

    /// Shares the inner product of a tree with Σ `factors`·columns among the nodes of its fragments. `children` lists
    /// those of each node.
    pub(super) fn split(&self, tree: usize, children: &[Vec<usize>], factors: &[f64]) -> Vec<f64> {
        let mut products = vec![0.0; self.columns];
        self.compare(tree, &mut products);
        let total = products
            .iter()
            .zip(factors)
            .map(|(product, factor)| product * factor)
            .sum();
        shares::evenly(total, children.len(), 16, |damping| {
            self.through(tree, children, factors, damping)
        })
    }

    /// For each node, the damped weight of the fragments that have it.
    fn through(
        &self,
        tree: usize,
        children: &[Vec<usize>],
        factors: &[f64],
        damping: f64,
    ) -> Vec<f64> {
        let nodes = &self.forest.trees[tree];
        let subtree = |node: usize| &self.forest.subtrees[nodes[node].subtree];
        let mut deltas = vec![Vec::new(); nodes.len()];
        for node in (0..nodes.len()).rev() {
            deltas[node] = self.deltas(
                subtree(node),
                children[node].iter().map(|&child| &deltas[child]),
                damping,
            );
        }
        // For each match of a node, the weight of the fragments that have its production: from above, or as their root.
        let mut masses: Vec<Vec<f64>> = deltas.iter().map(|own| vec![0.0; own.len()]).collect();
        let mut through = vec![0.0; nodes.len()];
        for node in (0..nodes.len()).take_while(|_| !self.run.cancelled()) {
            let Some(group) = self.group(subtree(node)) else {
                continue;
            };
            let mut own = std::mem::take(&mut masses[node]);
            for holder in self.holders(subtree(node), &own) {
                let rooted = factors[holder.column]
                    * nodes[node].weight
                    * holder.weight
                    * deltas[node][holder.rank];
                own[holder.rank] += rooted;
                through[node] += rooted;
            }
            for (&child, others) in children[node].iter().zip(&group.children) {
                for (mass, other) in own.iter().zip(others) {
                    through[child] += mass;
                    let deeper = shared(subtree(child), other, &deltas[child]);
                    if deeper > 0.0 {
                        masses[child][other.rank] +=
                            mass * (deeper / (deeper + subtree(child).cut * other.cut));
                    }
                }
            }
        }
        through
    }
}

/// The scaled Δ of two children, given the `deltas` of the first.
fn shared(child: &Subtree, other: &Child, deltas: &[f64]) -> f64 {
    if child.production == other.production {
        deltas.get(other.rank).copied().unwrap_or(0.0)
    } else {
        0.0
    }
}

impl Fill for Index<'_> {
    type Native = f64;

    fn fill(&self, rows: &[usize], out: &mut [f64]) {
        out.chunks_mut(self.columns.max(1))
            .zip(rows)
            .for_each(|(out, &row)| self.compare(row, out));
    }
}
