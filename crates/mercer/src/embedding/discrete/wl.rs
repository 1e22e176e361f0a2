//! The Weisfeiler-Lehman subtree kernel of Shervashidze and others.

use super::adjacency::{Adjacency, EDGES};
use super::counts::{END, Patterns, SUBLINEAR, Sink, counted};
use crate::Result;
use crate::data::{Graph, Kind};
use crate::embedding::Entry;
use crate::spec::{Domain, Grid};

pub(super) const WL: Entry = Entry {
    name: "wl",
    kinds: &[Kind::Graph],
    keys: &[("iterations", Domain::Count(0, 100)), EDGES, SUBLINEAR],
    normalize: true,
    grids: |spec, _, _| {
        Ok(vec![Grid::new(spec).choices(
            "iterations",
            &[0, 1, 2, 3, 5, 8],
            3..=3,
            3,
        )])
    },
    build: |spec, origin| {
        counted(
            Refinement {
                iterations: spec.value("iterations")?,
                edges: spec.value_or(EDGES.0, true)?,
            },
            spec,
            origin,
        )
    },
    sweep: None,
};

/// The labels of rounds 0 to `iterations`. A round relabels each node by its own label and the multiset of its
/// neighbours', each with the label of the edge to it.
struct Refinement {
    iterations: usize,
    edges: bool,
}

impl Patterns for Refinement {
    type Item = Graph;

    const NESTED: bool = true;

    fn find(&self, graph: &Graph, sink: &mut impl Sink) -> Result<()> {
        let adjacency = Adjacency::labelled(graph, self.edges);
        let first = |(node, label): (usize, &String)| sink.add(label.as_bytes(), || [node]);
        let mut labels = graph
            .nodes()
            .iter()
            .enumerate()
            .map(first)
            .collect::<Result<Vec<_>>>()?;
        let (mut next, mut around, mut key) = (labels.clone(), Vec::new(), Vec::new());
        for round in 1..=self.iterations {
            for (node, next) in next.iter_mut().enumerate() {
                around.clear();
                around.extend(
                    adjacency
                        .links(node)
                        .iter()
                        .map(|&(neighbour, edge)| (labels[neighbour], edge)),
                );
                around.sort_unstable();
                // No label of round 0 begins with `END`, and a later one names its round through the label before it.
                key.clear();
                key.push(END);
                key.extend_from_slice(&labels[node].to_le_bytes());
                for (label, edge) in &around {
                    key.extend_from_slice(&label.to_le_bytes());
                    key.extend_from_slice(edge);
                    key.push(END);
                }
                *next = sink.add(&key, || adjacency.ball(node, round))?;
            }
            std::mem::swap(&mut labels, &mut next);
        }
        Ok(())
    }
}
