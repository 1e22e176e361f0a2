//! Trees as their distinct subtrees, each with a scale that keeps Δ from overflowing.
//!
//! Δ(n, m) depends only on the subtrees under n and m, so equal subtrees are stored once.
//!
//! Δ grows exponentially with the size of the subtrees. So each has the scale s = √(1 + Δ(n, n)),
//! held as a logarithm, and only δ(n, m) = Δ(n, m)/(sₙ·sₘ) is computed. By the Cauchy-Schwarz
//! inequality, that is below 1. As Δ(n, n) = decay·Π s² over the children, the recurrence becomes
//!
//! ```text
//! δ(n, m) = rₙ·rₘ·Π (1/(s(c)·s(c′)) + δ(c, c′)),  where rₙ = √Δ(n, n)/sₙ
//! ```
//!
//! The product is over the children c of n, each with the child c′ of m in the same place.

use std::borrow::Borrow;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::data::Tree;
use crate::embedding::discrete::intern;
use crate::{Result, Run};

/// About the memory of a [`Subtree`] with its list of children.
const SUBTREE_BYTES: usize = 96;

#[derive(Clone, Copy)]
pub(super) struct Parameters {
    pub(super) decay: f64,
    /// Whether a leaf is a production of its own, so that trees also match by their words alone.
    pub(super) leaves: bool,
    /// Whether each tree's image is divided by the largest scale among its nodes, which keeps t
    /// finite. That is harmless only if images will be normalised.
    pub(super) rescale: bool,
}

/// What the values of δ are computed for, which decides how many are held at once.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Those of a node are dropped once its parent has its own.
    Compare,
    /// Those of every node are kept, each with a second number.
    Explain,
}

pub(super) struct Subtree {
    /// The id of its root's label.
    label: usize,
    /// The id of its root's production, unless it has none.
    pub(super) production: Option<usize>,
    /// Their indices in [`Forest::subtrees`].
    pub(super) children: Box<[usize]>,
    /// ln s.
    log_scale: f64,
    /// 1/s.
    pub(super) inverse_scale: f64,
    /// r.
    pub(super) scaled_norm: f64,
}

/// A node of one tree.
pub(super) struct Node {
    /// The index in [`Forest::subtrees`] of the subtree under it.
    pub(super) subtree: usize,
    /// Its s, over whatever its tree's image is divided by. A pair of nodes adds δ times both their
    /// weights to t.
    pub(super) weight: f64,
}

pub(super) struct Forest {
    /// A subtree comes after its children.
    pub(super) subtrees: Vec<Subtree>,
    /// The nodes of each tree in the order written, in which a node comes before its children.
    pub(super) trees: Vec<Vec<Node>>,
    /// Those that this forest was the first to have.
    pub(super) names: Names,
}

/// The ids of labels and productions.
#[derive(Default)]
pub(super) struct Names {
    labels: FxHashMap<String, usize>,
    /// By the label of a node, and then the labels of its children.
    productions: FxHashMap<Vec<usize>, usize>,
}

/// The id that `key` has among the `known`, or else a later one from `own`.
fn id_of<K, Q>(key: &Q, known: &FxHashMap<K, usize>, own: &mut FxHashMap<K, usize>) -> usize
where
    K: Borrow<Q> + Hash + Eq,
    Q: ToOwned<Owned = K> + Hash + Eq + ?Sized,
{
    if let Some(&id) = known.get(key).or_else(|| own.get(key)) {
        return id;
    }
    let id = known.len() + own.len();
    own.insert(key.to_owned(), id);
    id
}

impl Forest {
    /// Its productions have the ids that they have among the `known`, so that it can be compared
    /// with the forest of those.
    pub(super) fn new(
        trees: &[&Tree],
        known: &Names,
        parameters: Parameters,
        run: &Run,
    ) -> Result<Self> {
        let mut builder = Builder {
            parameters,
            subtrees: Vec::new(),
            known,
            names: Names::default(),
            subtree_ids: FxHashMap::default(),
        };
        let mut nodes = Vec::with_capacity(trees.len());
        for tree in trees {
            run.check()?;
            let subtrees = builder.add_tree(tree);
            nodes.push(builder.weigh(subtrees));
        }
        Ok(Self {
            subtrees: builder.subtrees,
            trees: nodes,
            names: builder.names,
        })
    }

    pub(super) fn node_count(&self) -> usize {
        self.trees.iter().map(Vec::len).sum()
    }

    /// About the memory that the forest itself holds.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Node>() * self.node_count() + SUBTREE_BYTES * self.subtrees.len()
    }

    /// The most memory that the values of δ take while one tree is compared with all of `others`.
    pub(super) fn peak_bytes(&self, others: &Self, purpose: Purpose) -> f64 {
        // A node has one δ for each distinct subtree with its production.
        let productions = others
            .subtrees
            .iter()
            .filter_map(|subtree| subtree.production);
        let mut group_sizes = vec![0.0; productions.clone().max().map_or(0, |last| last + 1)];
        for production in productions {
            group_sizes[production] += 1.0;
        }
        let delta_count = |subtree: usize| {
            let production = self.subtrees[subtree].production;
            *production
                .and_then(|it| group_sizes.get(it))
                .unwrap_or(&0.0)
        };

        let mut peak = 0.0_f64;
        for tree in &self.trees {
            let mut held = 0.0;
            for node in tree.iter().rev() {
                held += delta_count(node.subtree);
                peak = peak.max(held);
                if purpose == Purpose::Compare {
                    for &child in &self.subtrees[node.subtree].children {
                        held -= delta_count(child);
                    }
                }
            }
        }
        let numbers_per_delta = match purpose {
            Purpose::Compare => 1,
            Purpose::Explain => 2,
        };
        peak * (numbers_per_delta * size_of::<f64>()) as f64
    }
}

/// Finds the distinct subtrees of one tree after another.
struct Builder<'a> {
    parameters: Parameters,
    subtrees: Vec<Subtree>,
    known: &'a Names,
    names: Names,
    /// By the label of a node and the subtrees of its children.
    subtree_ids: FxHashMap<(usize, Box<[usize]>), usize>,
}

impl Builder<'_> {
    /// The subtree under each node of `tree`. There is no recursion, so depth is no limit.
    fn add_tree(&mut self, tree: &Tree) -> Vec<usize> {
        let mut subtrees = vec![0; tree.labels().len()];
        // The nodes whose parents are still to come. Going backwards, a node's children are on top
        // when it is reached, with the first child uppermost.
        let mut stack = Vec::<usize>::new();
        for (node, label) in tree.labels().iter().enumerate().rev() {
            let mut children = Vec::new();
            while let Some(child) = stack.pop_if(|child| tree.parents()[*child] == node) {
                children.push(subtrees[child]);
            }
            subtrees[node] = self.add_subtree(label, children.into());
            stack.push(node);
        }
        subtrees
    }

    /// The index of the subtree with this root and these children, which is stored if it is new.
    fn add_subtree(&mut self, label: &str, children: Box<[usize]>) -> usize {
        let label = id_of(label, &self.known.labels, &mut self.names.labels);
        let index = intern(&mut self.subtree_ids, (label, children.clone()));
        if index < self.subtrees.len() {
            return index;
        }

        let mut production = None;
        // ln Δ(n, n).
        let mut log_delta = f64::NEG_INFINITY;
        if self.parameters.leaves || !children.is_empty() {
            let below = || children.iter().map(|&child| &self.subtrees[child]);
            let mut labels = vec![label];
            labels.extend(below().map(|child| child.label));
            production = Some(id_of(
                &labels[..],
                &self.known.productions,
                &mut self.names.productions,
            ));
            let log_factors: f64 = below().map(|child| 2.0 * child.log_scale).sum();
            log_delta = libm::log(self.parameters.decay) + log_factors;
        }
        let log_scale = softplus(log_delta) / 2.0;
        self.subtrees.push(Subtree {
            label,
            production,
            children,
            log_scale,
            inverse_scale: libm::exp(-log_scale),
            scaled_norm: libm::exp(log_delta / 2.0 - log_scale),
        });
        index
    }

    /// The nodes of a tree, given the subtree under each.
    fn weigh(&self, subtrees: Vec<usize>) -> Vec<Node> {
        let log_scale = |subtree: usize| self.subtrees[subtree].log_scale;
        let log_divisor = if self.parameters.rescale {
            subtrees.iter().copied().map(log_scale).fold(0.0, f64::max)
        } else {
            0.0
        };
        let node = |subtree| Node {
            subtree,
            weight: libm::exp(log_scale(subtree) - log_divisor),
        };
        subtrees.into_iter().map(node).collect()
    }
}

/// ln(1 + eˣ), in a form that does not overflow.
fn softplus(x: f64) -> f64 {
    x.max(0.0) + libm::log1p(libm::exp(-x.abs()))
}
