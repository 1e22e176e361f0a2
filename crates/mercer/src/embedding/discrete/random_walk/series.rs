//! The sum over all the walks in the product of two graphs.
//!
//! With A for the product's adjacency matrix, both methods are the geometric series
//!
//! ```text
//! t = start·1ᵀ Σₗ (rate·D⁻¹A)ˡ e = start·1ᵀ (D − rate·A)⁻¹ D e
//! ```
//!
//! A walk weighs `start` for its first node, `rate` over an entry of the diagonal matrix D for each
//! step, and an entry of e for its last node. For graphs of n and n′ nodes, these are:
//!
//! | Method | start | rate | D at a pair of nodes | e at a pair |
//! |---|---|---|---|---|
//! | geometric | 1 | decay | 1 | 1 |
//! | marginalised | 1/(n·n′) | (1 − stop)² | their degrees, multiplied | P(both stop) |
//!
//! The form on the right has a symmetric matrix, which conjugate gradients need.

use super::labelled::LabelledGraph;
use super::product::ProductGraph;
use crate::Run;
use crate::embedding::discrete::shares;

/// An explanation's shares are exact for walks of up to twice as many nodes.
const QUADRATURE_POINTS: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Method {
    Geometric { decay: f64 },
    Marginalised { stop: f64 },
}

/// About the memory that the series of `graph` with itself takes. A product of two graphs has no
/// more nodes, and no more links, than the larger of their products with themselves.
pub(super) fn bytes(graph: &LabelledGraph) -> f64 {
    // A node is in the product and in each of the solver's vectors.
    const PER_NODE: f64 = 96.0;
    // A link is one index, in a list that may have room for twice as many.
    const PER_LINK: f64 = 16.0;
    PER_NODE * graph.self_product_nodes() + PER_LINK * graph.self_product_links()
}

/// About how long one sum takes, for graphs of so many nodes.
pub(super) fn nanoseconds(nodes: f64) -> f64 {
    const PER_SERIES: f64 = 500.0;
    const PER_NODE_PAIR: f64 = 100.0;
    PER_SERIES + PER_NODE_PAIR * nodes * nodes
}

pub(super) struct Series {
    product: ProductGraph,
    start: f64,
    rate: f64,
    /// D.
    diagonal: Vec<f64>,
    /// D·e.
    right_side: Vec<f64>,
}

impl Series {
    pub(super) fn new(x: &LabelledGraph, y: &LabelledGraph, method: Method) -> Self {
        match method {
            Method::Geometric { decay } => Self::geometric(x, y, decay),
            Method::Marginalised { stop } => Self::marginalised(x, y, stop),
        }
    }

    fn geometric(x: &LabelledGraph, y: &LabelledGraph, decay: f64) -> Self {
        let product = ProductGraph::new(x, y);
        Self {
            start: 1.0,
            rate: decay,
            diagonal: vec![1.0; product.pairs.len()],
            right_side: vec![1.0; product.pairs.len()],
            product,
        }
    }

    fn marginalised(x: &LabelledGraph, y: &LabelledGraph, stop: f64) -> Self {
        // One node's factors in D and in D·e. A walk from a node without neighbours can only stop.
        let in_diagonal = |degree: usize| degree.max(1) as f64;
        let in_right_side = |degree: usize| match degree {
            0 => 1.0,
            _ => degree as f64 * stop,
        };
        let product = ProductGraph::new(x, y);
        let mut diagonal = Vec::with_capacity(product.pairs.len());
        let mut right_side = Vec::with_capacity(product.pairs.len());
        for pair in &product.pairs {
            let x_degree = x.degree(pair.x);
            let y_degree = y.degree(pair.y);
            diagonal.push(in_diagonal(x_degree) * in_diagonal(y_degree));
            right_side.push(in_right_side(x_degree) * in_right_side(y_degree));
        }
        Self {
            product,
            start: 1.0 / (x.node_count() as f64 * y.node_count() as f64),
            rate: (1.0 - stop).powi(2),
            diagonal,
            right_side,
        }
    }

    /// (D − rate·A)⁻¹·`right_side`, with each step's weight multiplied by `damping`.
    fn solve(&self, right_side: &[f64], damping: f64, run: &Run) -> Vec<f64> {
        let rate = damping * self.rate;
        self.product.solve(&self.diagonal, rate, right_side, run)
    }

    /// t.
    pub(super) fn sum(&self, run: &Run) -> f64 {
        self.start * self.solve(&self.right_side, 1.0, run).iter().sum::<f64>()
    }

    /// t, shared among the `nodes` nodes of the first graph.
    ///
    /// A walk that visits a pair is a walk that arrives there, joined to one that leaves. Those
    /// that leave pair i weigh entry i of (D − rate·A)⁻¹De. By symmetry, those that arrive weigh
    /// Dᵢ times entry i of (D − rate·A)⁻¹(start·1).
    pub(super) fn split(&self, nodes: usize, run: &Run) -> Vec<f64> {
        let starts = vec![self.start; self.product.pairs.len()];
        shares::by_quadrature(self.sum(run), nodes, QUADRATURE_POINTS, |damping| {
            let arriving = self.solve(&starts, damping, run);
            let leaving = self.solve(&self.right_side, damping, run);
            let mut visiting = vec![0.0; nodes];
            for (i, pair) in self.product.pairs.iter().enumerate() {
                visiting[pair.x] += self.diagonal[i] * arriving[i] * leaving[i];
            }
            visiting
        })
    }
}
