//! A folder of graphs in the TU format.

use std::path::Path;

use mercer::Result;
use mercer::data::{Graph, Inputs, Matrix, Task};

use crate::job::Job;
use crate::readers::tu::{Collection, Edge};
use crate::schema::parts::{DatasetParts, Metadata};

/// The arguments of [`Graph::attributed`].
#[derive(Clone, Default)]
struct GraphParts<'a> {
    node_labels: Vec<String>,
    edges: Vec<(usize, usize, String)>,
    node_attributes: Vec<&'a [f64]>,
    edge_attributes: Vec<&'a [f64]>,
}

impl GraphParts<'_> {
    fn into_graph(self) -> Result<Graph> {
        let matrix = |rows: &[&[f64]]| (!rows.is_empty()).then(|| Matrix::from_rows(rows));
        let of_nodes = matrix(&self.node_attributes).transpose()?;
        let of_edges = matrix(&self.edge_attributes).transpose()?;
        Graph::attributed(self.node_labels, self.edges, of_nodes, of_edges)
    }
}

pub(crate) fn read(folder: &Path, job: &Job) -> Result<DatasetParts> {
    job.allow_options("graphs", &[])?;
    let open = |path: &Path| job.open_source(path);
    let collection = Collection::find(folder, &open, job.context)?;
    let id_of_node = collection.graph_of_node()?;
    let edges = collection.edges(&id_of_node)?;
    let node_labels = collection.labels("node", id_of_node.len())?;
    let edge_labels = collection.labels("edge", edges.len())?;
    let node_attributes = collection.attributes("node", id_of_node.len())?;
    let edge_attributes = collection.attributes("edge", edges.len())?;

    // The examples are in the order of their ids, which may skip numbers.
    let mut ids = id_of_node.clone();
    ids.sort_unstable();
    ids.dedup();
    let graph_of = |node: usize| ids.partition_point(|&id| id < id_of_node[node]);
    let mut parts = vec![GraphParts::default(); ids.len()];
    let mut index_in_graph = Vec::with_capacity(id_of_node.len());
    for (node, label) in node_labels.into_iter().enumerate() {
        let graph = &mut parts[graph_of(node)];
        index_in_graph.push(graph.node_labels.len());
        graph.node_labels.push(label);
        graph
            .node_attributes
            .extend(node_attributes.as_ref().map(|it| it.row(node)));
    }
    for (edge, (Edge { from, to }, label)) in edges.into_iter().zip(edge_labels).enumerate() {
        let graph = &mut parts[graph_of(from)];
        graph
            .edges
            .push((index_in_graph[from], index_in_graph[to], label));
        graph
            .edge_attributes
            .extend(edge_attributes.as_ref().map(|it| it.row(edge)));
    }
    let graphs: Result<_> = parts.into_iter().map(GraphParts::into_graph).collect();

    let labels = collection.graph_labels(&ids)?;
    let mut metadata = Metadata::new(ids.iter().map(usize::to_string).collect(), labels);
    if collection.is_for_regression() && job.settings.labels.is_none() {
        metadata.task = Some(Task::Regress);
        metadata.labels = metadata
            .labels
            .iter()
            .flat_map(|it| split_targets(it))
            .collect();
    }
    Ok(DatasetParts::new(
        Inputs::Graphs(graphs?),
        Vec::new(),
        metadata,
    ))
}

/// A list for each target, given lines that have commas between them. A short line lacks its last.
fn split_targets(lines: &[String]) -> Vec<Vec<String>> {
    let count = lines.iter().map(|line| line.split(',').count()).max();
    let of_target = |target: usize| {
        let cell = |line: &String| line.split(',').nth(target).unwrap_or("").trim().to_owned();
        lines.iter().map(cell).collect()
    };
    (0..count.unwrap_or(0)).map(of_target).collect()
}
