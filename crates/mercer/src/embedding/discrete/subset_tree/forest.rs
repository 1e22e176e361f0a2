//! Trees as their distinct subtrees, each with a scale that keeps counts of fragments from overflowing.
//!
//! Δ(n, m), the weight of the fragments that the nodes n and m share at their roots, is 0 unless they have one
//! production, and then decay·Π(1 + Δ) over their children. It grows exponentially with the size of the trees. So each
//! subtree has the scale s = √(1 + Δ(n, n)), held as a logarithm, and only Δ(n, m)/(sₙsₘ) is computed, which is below 1.

use rustc_hash::FxHashMap;

use crate::data::Tree;
use crate::{Result, Run};

pub(super) struct Subtree {
    /// The number of its root's label together with its children's, unless it is the root of no fragment.
    pub(super) production: Option<usize>,
    pub(super) children: Box<[usize]>,
    /// ln s.
    scale: f64,
    /// 1/s.
    pub(super) cut: f64,
    /// √Δ(n, n)/s.
    pub(super) whole: f64,
    label: usize,
}

/// A node of one tree.
pub(super) struct Node {
    pub(super) subtree: usize,
    /// What brings its scaled Δ back to the unit of its tree's image.
    pub(super) weight: f64,
}

pub(super) struct Forest {
    pub(super) subtrees: Vec<Subtree>,
    /// The nodes of each tree in the order written.
    pub(super) trees: Vec<Vec<Node>>,
}

fn number<K: std::hash::Hash + Eq>(numbers: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

impl Subtree {
    fn new(
        label: usize,
        production: Option<usize>,
        children: Box<[usize]>,
        decay: f64,
        all: &[Subtree],
    ) -> Self {
        let below: f64 = children.iter().map(|&child| 2.0 * all[child].scale).sum();
        let own = if production.is_some() {
            libm::log(decay) + below
        } else {
            f64::NEG_INFINITY
        };
        let scale = (own.max(0.0) + libm::log1p(libm::exp(-own.abs()))) / 2.0;
        Self {
            production,
            children,
            scale,
            cut: libm::exp(-scale),
            whole: libm::exp(own / 2.0 - scale),
            label,
        }
    }
}

impl Forest {
    /// With `leaves`, a leaf has a production too. With `rescale`, each tree's image is divided by its largest scale.
    pub(super) fn new(
        trees: &[&Tree],
        decay: f64,
        leaves: bool,
        rescale: bool,
        run: &Run,
    ) -> Result<Self> {
        let (mut labels, mut productions, mut shapes) = Default::default();
        let mut forest = Self {
            subtrees: Vec::new(),
            trees: Vec::new(),
        };
        for tree in trees {
            run.check()?;
            let (mut own, mut waiting) = (vec![0; tree.labels().len()], Vec::<usize>::new());
            // Backwards, a node comes right after its children, and they wait with the first on top.
            for (node, text) in tree.labels().iter().enumerate().rev() {
                let children =
                    std::iter::from_fn(|| waiting.pop_if(|child| tree.parents()[*child] == node));
                let children: Box<[usize]> = children.map(|child| own[child]).collect();
                let (label, all) = (number(&mut labels, text.as_str()), &mut forest.subtrees);
                own[node] = number(&mut shapes, (label, children.clone()));
                if own[node] == all.len() {
                    let key = (
                        label,
                        children
                            .iter()
                            .map(|&child| all[child].label)
                            .collect::<Vec<_>>(),
                    );
                    let production =
                        (leaves || !children.is_empty()).then(|| number(&mut productions, key));
                    all.push(Subtree::new(label, production, children, decay, all));
                }
                waiting.push(node);
            }
            let scale = |subtree: usize| forest.subtrees[subtree].scale;
            let unit = if rescale {
                own.iter()
                    .map(|&subtree| scale(subtree))
                    .fold(0.0, f64::max)
            } else {
                0.0
            };
            let node = |subtree| Node {
                subtree,
                weight: libm::exp(scale(subtree) - unit),
            };
            forest.trees.push(own.into_iter().map(node).collect());
        }
        Ok(forest)
    }

    /// The most values of Δ that comparing one tree with all the others holds at once: if every node's are `kept`, or
    /// if a node's are dropped once its parent has its own.
    pub(super) fn held(&self, kept: bool) -> f64 {
        let mut alike = vec![0.0; self.subtrees.len()];
        self.subtrees
            .iter()
            .filter_map(|subtree| subtree.production)
            .for_each(|production| alike[production] += 1.0);
        let size = |subtree: usize| {
            self.subtrees[subtree]
                .production
                .map_or(0.0, |production| alike[production])
        };
        let mut most = 0.0_f64;
        for tree in &self.trees {
            let mut held = 0.0;
            for node in tree.iter().rev() {
                held += size(node.subtree);
                most = most.max(held);
                held -= self.subtrees[node.subtree]
                    .children
                    .iter()
                    .filter(|_| !kept)
                    .map(|&child| size(child))
                    .sum::<f64>();
            }
        }
        most
    }
}
