//! A graph with ids for labels, and its nodes indexed by label, ready for many products.

use rustc_hash::FxHashMap;

use crate::data::Graph;
use crate::embedding::discrete::adjacency::Adjacency;
use crate::embedding::discrete::intern;
use crate::sort;

pub(super) struct LabelledGraph {
    /// The label of each node.
    pub(super) labels: Vec<usize>,
    /// The nodes in the order of their labels.
    by_label: Vec<usize>,
    /// Each node's place among the nodes that have its label.
    pub(super) ranks: Vec<usize>,
    pub(super) adjacency: Adjacency<usize>,
}

impl LabelledGraph {
    /// A label gets the same id in all of `graphs`. Without `edge_labels`, all edges have one.
    pub(super) fn all(graphs: &[&Graph], edge_labels: bool) -> Vec<Self> {
        let mut ids = FxHashMap::default();
        let label = |graph| Self::new(graph, edge_labels, &mut ids);
        graphs.iter().copied().map(label).collect()
    }

    fn new<'a>(graph: &'a Graph, edge_labels: bool, ids: &mut FxHashMap<&'a str, usize>) -> Self {
        let texts = graph.nodes().iter();
        let labels: Vec<usize> = texts.map(|text| intern(ids, text.as_str())).collect();

        let mut by_label = Vec::from_iter(0..labels.len());
        sort::by_key(&mut by_label, |&node| labels[node]);
        let mut ranks = vec![0; labels.len()];
        for nodes in by_label.chunk_by(|&a, &b| labels[a] == labels[b]) {
            for (rank, &node) in nodes.iter().enumerate() {
                ranks[node] = rank;
            }
        }

        let edge_id = |text| intern(ids, if edge_labels { text } else { "" });
        Self {
            labels,
            by_label,
            ranks,
            adjacency: Adjacency::new(graph, edge_id),
        }
    }

    pub(super) fn node_count(&self) -> usize {
        self.labels.len()
    }

    pub(super) fn degree(&self, node: usize) -> usize {
        self.adjacency.links(node).len()
    }

    /// The nodes that have this label, by rank.
    pub(super) fn nodes_with(&self, label: usize) -> &[usize] {
        let start = |label| {
            self.by_label
                .partition_point(|&node| self.labels[node] < label)
        };
        &self.by_label[start(label)..start(label + 1)]
    }

    /// The number of nodes in this graph's product with itself.
    pub(super) fn self_product_nodes(&self) -> f64 {
        let partners = |&label: &usize| self.nodes_with(label).len() as f64;
        self.labels.iter().map(partners).sum()
    }

    /// The number of links in this graph's product with itself. Two links pair up if they agree in
    /// the labels of both their ends and of their edge.
    pub(super) fn self_product_links(&self) -> f64 {
        let mut counts = FxHashMap::<[usize; 3], f64>::default();
        for (node, &label) in self.labels.iter().enumerate() {
            for link in self.adjacency.links(node) {
                let labels = [label, link.label, self.labels[link.neighbour]];
                *counts.entry(labels).or_default() += 1.0;
            }
        }
        counts.values().map(|count| count * count).sum()
    }
}
