//! Sharing a tree's product with a combination of columns among the tree's nodes.
//!
//! Each shared fragment gives equal parts of its weight to its nodes. [`shares::by_quadrature`]
//! does the dividing, given for each node the weight of the fragments that cover it. That takes two
//! passes, as the inside-outside algorithm does: δ is computed from the leaves up, and then the
//! weight of the fragments is handed down from their roots.

use super::index::Index;
use crate::data::Tree;
use crate::embedding::discrete::shares;

/// The shares are exact for fragments of up to twice as many nodes.
const QUADRATURE_POINTS: usize = 16;

/// The children of each node of `tree`, in order.
pub(super) fn children(tree: &Tree) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); tree.parents().len()];
    // The root comes first, and is listed as its own parent.
    for (node, &parent) in tree.parents().iter().enumerate().skip(1) {
        children[parent].push(node);
    }
    children
}

/// Shares ⟨ρ(tree), Σ coefficientsᵢ·ρ(columnᵢ)⟩ among the nodes of a tree of the index's forest.
pub(super) fn split(
    index: &Index,
    tree: usize,
    children: &[Vec<usize>],
    coefficients: &[f64],
) -> Vec<f64> {
    let mut products = vec![0.0; index.columns];
    index.compare(tree, &mut products);
    let terms = products.iter().zip(coefficients);
    let total = terms.map(|(product, factor)| product * factor).sum();
    shares::by_quadrature(total, children.len(), QUADRATURE_POINTS, |damping| {
        coverage(index, tree, children, coefficients, damping)
    })
}

/// For each node, the damped weight of the shared fragments that cover it.
fn coverage(
    index: &Index,
    tree: usize,
    children: &[Vec<usize>],
    coefficients: &[f64],
    damping: f64,
) -> Vec<f64> {
    let nodes = &index.forest.trees[tree];
    let subtree = |node: usize| &index.forest.subtrees[nodes[node].subtree];

    let mut deltas = vec![Vec::new(); nodes.len()];
    for node in (0..nodes.len()).rev() {
        let child_deltas = children[node].iter().map(|&child| &deltas[child]);
        deltas[node] = index.deltas(subtree(node), child_deltas, damping);
    }

    // `masses[node][rank]` is the weight of the fragments that hold the node's production, matched
    // with that of the subtree of this rank. They have their root at the node, or come from above.
    let mut masses: Vec<Vec<f64>> = deltas.iter().map(|row| vec![0.0; row.len()]).collect();
    let mut coverage = vec![0.0; nodes.len()];
    for node in 0..nodes.len() {
        if index.run.cancelled() {
            break;
        }
        let Some(group) = index.group(subtree(node)) else {
            continue;
        };
        // Those from above are in already, and the parent has counted them as covering this node.
        let mut node_masses = std::mem::take(&mut masses[node]);
        for occurrence in index.occurrences(subtree(node), &deltas[node]) {
            let rooted_here = coefficients[occurrence.column]
                * nodes[node].weight
                * occurrence.weight
                * deltas[node][occurrence.rank];
            node_masses[occurrence.rank] += rooted_here;
            coverage[node] += rooted_here;
        }

        // A production covers all its children. The child's factor in δ has two terms, and they say
        // how much of the mass stops at the child, and how much goes on into its production.
        for (&child, partners) in children[node].iter().zip(&group.children) {
            for (mass, partner) in node_masses.iter().zip(partners) {
                coverage[child] += mass;
                let going_on = partner.delta_with(subtree(child), &deltas[child]);
                if going_on > 0.0 {
                    let stopping = subtree(child).inverse_scale * partner.inverse_scale;
                    masses[child][partner.rank] += mass * (going_on / (going_on + stopping));
                }
            }
        }
    }
    coverage
}
