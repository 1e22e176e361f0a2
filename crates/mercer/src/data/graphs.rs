//! Graphs with labels, and perhaps numbers, on their nodes and edges.

use std::sync::Arc;

use super::Matrix;
use crate::Result;
use crate::error::ensure;
use crate::sort;

/// An undirected graph with a label on each node and edge. Unlabelled parts carry the empty label.
///
/// ```
/// // Water.
/// let atoms = ["O", "H", "H"].map(String::from).to_vec();
/// let bonds = vec![(0, 1, String::new()), (0, 2, String::new())];
/// assert_eq!(mercer::data::Graph::new(atoms, bonds)?.edges().len(), 2);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph(Arc<Parts>);

/// Clones share these, so a model knows its own graphs again without reading them.
#[derive(Debug, PartialEq)]
struct Parts {
    nodes: Vec<String>,
    edges: Vec<(usize, usize, String)>,
    node_attributes: Option<Matrix>,
    edge_attributes: Option<Matrix>,
}

// No attribute is NaN.
impl Eq for Parts {}

impl Graph {
    /// `nodes` holds the node labels, and `edges` (from, to, label) with nodes counted from 0. An
    /// edge that is listed twice with one label, or in both directions, is one edge.
    ///
    /// # Errors
    /// If there are no nodes, or an edge names a node that is not there.
    pub fn new(nodes: Vec<String>, edges: Vec<(usize, usize, String)>) -> Result<Self> {
        Self::attributed(nodes, edges, None, None)
    }

    /// As [`new`](Self::new), with a row of numbers for each node, for each of `edges`, or both.
    ///
    /// An edge's only attribute is its weight. An edge that is listed several times gets the mean
    /// of its rows.
    ///
    /// # Errors
    /// As for `new`, and if there are too few or too many rows, or a value is not finite.
    pub fn attributed(
        nodes: Vec<String>,
        mut edges: Vec<(usize, usize, String)>,
        node_attributes: Option<Matrix>,
        edge_attributes: Option<Matrix>,
    ) -> Result<Self> {
        ensure!(!nodes.is_empty(), "the graph has no nodes; drop it");
        for (from, to, _) in &mut edges {
            if from > to {
                std::mem::swap(from, to);
            }
            ensure!(
                *to < nodes.len(),
                "an edge names node {to}, but the graph has {} nodes",
                nodes.len()
            );
        }
        let node_attributes = checked(node_attributes, nodes.len(), "node")?;
        let edge_attributes = checked(edge_attributes, edges.len(), "edge")?
            .map(|attributes| of_distinct_edges(&attributes, &edges));
        edges.sort_unstable();
        edges.dedup();
        Ok(Self(Arc::new(Parts {
            nodes,
            edges,
            node_attributes,
            edge_attributes,
        })))
    }

    /// The label of each node.
    pub fn nodes(&self) -> &[String] {
        &self.0.nodes
    }

    /// Each edge once, as (from, to, label) with from ≤ to.
    pub fn edges(&self) -> &[(usize, usize, String)] {
        &self.0.edges
    }

    /// A row for each node.
    pub fn node_attributes(&self) -> Option<&Matrix> {
        self.0.node_attributes.as_ref()
    }

    /// A row for each of [`edges`](Self::edges).
    pub fn edge_attributes(&self) -> Option<&Matrix> {
        self.0.edge_attributes.as_ref()
    }

    /// Whether its nodes or its edges have attributes.
    pub fn has_attributes(&self) -> bool {
        self.0.node_attributes.is_some() || self.0.edge_attributes.is_some()
    }

    /// The weight of each edge, if edges have exactly one attribute.
    pub(crate) fn weights(&self) -> Option<&[f64]> {
        let attributes = self.edge_attributes()?;
        (attributes.columns() == 1).then(|| attributes.values())
    }
}

/// The `attributes` of `count` nodes or edges, unless there are no values at all.
fn checked(attributes: Option<Matrix>, count: usize, part: &str) -> Result<Option<Matrix>> {
    let Some(attributes) = attributes else {
        return Ok(None);
    };
    let rows = attributes.rows();
    ensure!(
        rows == count,
        "there are {rows} rows of attributes for {count} {part}s; give one each"
    );
    let locate = |error: crate::Error| error.at(format!("the {part} attributes"));
    attributes.check_values().map_err(locate)?;
    Ok((!attributes.values().is_empty()).then_some(attributes))
}

/// The mean `attributes` of each distinct one of `edges`, in the edges' sorted order.
fn of_distinct_edges(attributes: &Matrix, edges: &[(usize, usize, String)]) -> Matrix {
    let mut order: Vec<usize> = (0..edges.len()).collect();
    sort::by_key(&mut order, |&edge| &edges[edge]);
    let distinct: Vec<&[usize]> = order.chunk_by(|&a, &b| edges[a] == edges[b]).collect();
    Matrix::from_fn(distinct.len(), attributes.columns(), |edge, column| {
        let copies = distinct[edge];
        let values = copies.iter().map(|&copy| attributes.row(copy)[column]);
        values.sum::<f64>() / copies.len() as f64
    })
}
