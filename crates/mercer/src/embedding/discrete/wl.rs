//! `wl`: the Weisfeiler-Lehman subtree kernel of Shervashidze and others.
//!
//! In round 0 each node has the label that it was given. Each further round relabels all nodes:
//!
//! ```text
//! new label(v) = (label(v), the multiset of (label(u), label of the edge) over neighbours u)
//! t = Σ count(l in x)·count(l in y)
//! ```
//!
//! The sum is over the labels l of rounds 0 to `iterations`. A label of round r describes all that
//! lies within r steps of its node.

use std::sync::Arc;

use super::adjacency::{Adjacency, EDGES};
use super::counts::{self, LABEL_END, MINMAX, Patterns, SUBLINEAR, Sink};
use crate::data::{Graph, Inputs, Kind};
use crate::embedding::{Embedding, Entry, Origin};
use crate::spec::{Domain, Grid};
use crate::{Result, Run, Spec};

pub(super) const WL: Entry = Entry {
    name: "wl",
    kinds: &[Kind::Graph, Kind::Molecule],
    keys: &[
        ("iterations", Domain::Count(0, 100)),
        EDGES,
        SUBLINEAR,
        MINMAX,
    ],
    normalize: true,
    grids,
    build,
    sweep: None,
};

fn grids(spec: &Spec, _: &Inputs, _: &Run) -> Result<Vec<Grid>> {
    let grid = Grid::new(spec).choices("iterations", &[0, 1, 2, 3, 5, 8], 3..=3, 3);
    Ok(vec![grid])
}

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let labels = WeisfeilerLehman {
        iterations: spec.value("iterations")?,
        edge_labels: spec.value_or("edges", true)?,
    };
    counts::embedding(labels, spec, origin)
}

/// The labels of every round. Spelled out, they would grow exponentially with the round, so a key
/// names the labels of the round before by the ids that the sink gave them.
pub(super) struct WeisfeilerLehman {
    pub(super) iterations: usize,
    pub(super) edge_labels: bool,
}

impl Patterns for WeisfeilerLehman {
    type Example = Graph;

    const KEYS_HOLD_IDS: bool = true;

    fn find(&self, graph: &Graph, sink: &mut impl Sink) -> Result<()> {
        let mut labels = Vec::with_capacity(graph.nodes().len());
        for (node, text) in graph.nodes().iter().enumerate() {
            labels.push(sink.add(text.as_bytes(), || [node])?);
        }
        self.refine(graph, labels, sink)
    }
}

impl WeisfeilerLehman {
    /// Reports the rounds after 0, given the ids of that round's `labels`. Their keys must not
    /// begin with [`LABEL_END`].
    pub(super) fn refine(
        &self,
        graph: &Graph,
        mut labels: Vec<u32>,
        sink: &mut impl Sink,
    ) -> Result<()> {
        let adjacency = Adjacency::with_bytes(graph, self.edge_labels);
        let mut new_labels = labels.clone();
        let mut neighbours = Vec::new();
        let mut key = Vec::new();
        for round in 1..=self.iterations {
            for (node, new_label) in new_labels.iter_mut().enumerate() {
                let links = adjacency.links(node).iter();
                neighbours.clear();
                neighbours.extend(links.map(|link| (labels[link.neighbour], link.label)));
                // Sorting makes the list a multiset.
                neighbours.sort_unstable();

                // Rounds never share a key. No text of round 0 begins with this byte, and a later
                // key holds the id of a label of the round before it.
                key.clear();
                key.push(LABEL_END);
                key.extend_from_slice(&labels[node].to_le_bytes());
                for (label, edge_label) in &neighbours {
                    key.extend_from_slice(&label.to_le_bytes());
                    key.extend_from_slice(edge_label);
                    key.push(LABEL_END);
                }
                *new_label = sink.add(&key, || adjacency.ball(node, round))?;
            }
            std::mem::swap(&mut labels, &mut new_labels);
        }
        Ok(())
    }
}
