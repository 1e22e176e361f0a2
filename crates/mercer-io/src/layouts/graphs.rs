//! A folder of graphs in the TU format.

use std::path::Path;

use mercer::Result;
use mercer::data::{Graph, Inputs};

use crate::job::Job;
use crate::readers::tu::{Collection, Edge};
use crate::schema::parts::{DatasetParts, Metadata};

/// The arguments of [`Graph::new`].
#[derive(Clone, Default)]
struct GraphParts {
    node_labels: Vec<String>,
    edges: Vec<(usize, usize, String)>,
}

pub(crate) fn read(folder: &Path, job: &Job) -> Result<DatasetParts> {
    job.allow_options("graphs", &[])?;
    let open = |path: &Path| job.open_source(path);
    let collection = Collection::find(folder, &open, job.context)?;
    let id_of_node = collection.graph_of_node()?;
    let edges = collection.edges(&id_of_node)?;
    let node_labels = collection.labels("node", id_of_node.len())?;
    let edge_labels = collection.labels("edge", edges.len())?;
    collection.note_unused_files();

    // The examples are in the order of their ids, which may skip numbers.
    let mut ids = id_of_node.clone();
    ids.sort_unstable();
    ids.dedup();
    let graph_of = |node: usize| ids.partition_point(|&id| id < id_of_node[node]);
    let mut parts = vec![GraphParts::default(); ids.len()];
    let mut index_in_graph = Vec::with_capacity(id_of_node.len());
    for (node, label) in node_labels.into_iter().enumerate() {
        let labels = &mut parts[graph_of(node)].node_labels;
        index_in_graph.push(labels.len());
        labels.push(label);
    }
    for (Edge { from, to }, label) in edges.into_iter().zip(edge_labels) {
        let edge = (index_in_graph[from], index_in_graph[to], label);
        parts[graph_of(from)].edges.push(edge);
    }
    let mut graphs = Vec::new();
    for graph in parts {
        graphs.push(Graph::new(graph.node_labels, graph.edges)?);
    }
    let labels = collection.graph_labels(&ids)?;
    let metadata = Metadata::new(ids.iter().map(usize::to_string).collect(), labels);
    Ok(DatasetParts::new(
        Inputs::Graphs(graphs),
        Vec::new(),
        metadata,
    ))
}
