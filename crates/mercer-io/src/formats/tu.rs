//! Graphs in the TU collection's format: a folder of text files with a line for each node, edge or graph.

use std::path::{Path, PathBuf};

use mercer::Result;
use mercer::data::{Graph, Inputs};

use crate::error::{counted, listed, quoted, unreadable};
use crate::examples::{About, Examples};
use crate::job::Job;
use crate::text::{self, Text};

const INDICATOR: &str = "_graph_indicator.txt";

/// The files of one collection.
struct Folder<'a> {
    /// The path of each, up to its `_`.
    stem: String,
    folder: &'a Path,
    job: &'a Job<'a>,
}

pub(crate) fn read(folder: &Path, job: &Job) -> Result<Examples> {
    job.accept("graphs", &[])?;
    let names = folder
        .read_dir()
        .map_err(unreadable)?
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let stem = |name: String| {
        Some(
            name.trim_end_matches(".gz")
                .strip_suffix(INDICATOR)?
                .to_owned(),
        )
    };
    let mut stems: Vec<String> = names
        .filter(|name| !name.starts_with('.'))
        .filter_map(stem)
        .collect();
    stems.sort_unstable();
    stems.dedup();
    ensure!(
        stems.len() < 2,
        "the folder holds the collections {}; give each its own folder",
        listed(&stems)
    );
    let Some(stem) = stems.pop() else {
        bail!(
            "this is a folder, but has no NAME{INDICATOR} as graphs do; for other files, list them in a sample sheet"
        );
    };
    let files = Folder { stem, folder, job };

    let owners = files.lines(INDICATOR, whole)?.unwrap_or_default();
    ensure!(
        !owners.is_empty(),
        "{}{INDICATOR} is empty; it needs a line for each node",
        files.stem
    );
    let edge = |line: &[u8]| {
        let Some(cut) = line.iter().position(|byte| b", \t".contains(byte)) else {
            bail!(
                "{} is no edge; write two nodes, as in `1, 2`",
                quoted(&text::decode(line))
            );
        };
        let to = line[cut..].trim_ascii_start();
        let (from, to) = (
            whole(&line[..cut])?,
            whole(to.strip_prefix(b",").unwrap_or(to))?,
        );
        let is_node = |node| (1..=owners.len()).contains(&node);
        ensure!(
            is_node(from) && is_node(to),
            "the edge {from}, {to} names a node outside 1 to {}; mend it",
            owners.len()
        );
        ensure!(
            owners[from - 1] == owners[to - 1],
            "the edge {from}, {to} joins two graphs; mend it"
        );
        Ok((from - 1, to - 1))
    };
    let Some(edges) = files.lines("_A.txt", edge)? else {
        bail!("there is no {}_A.txt with the edges; add it", files.stem)
    };
    let node_labels = files.labels("_node_labels.txt", owners.len(), "node")?;
    let edge_labels = files.labels("_edge_labels.txt", edges.len(), "edge")?;
    for name in ["_node_attributes.txt", "_edge_attributes.txt"]
        .into_iter()
        .filter(|name| files.path(name).is_some())
    {
        job.note(&format!(
            "{}{name} is not used, as graph kernels compare labels",
            files.stem
        ));
    }

    let mut ids = owners.clone();
    ids.sort_unstable();
    ids.dedup();
    let graph_of = |node: usize| ids.partition_point(|&id| id < owners[node]);
    let (mut parts, mut places) = (
        vec![(Vec::new(), Vec::new()); ids.len()],
        Vec::with_capacity(owners.len()),
    );
    for (node, label) in node_labels.into_iter().enumerate() {
        let nodes = &mut parts[graph_of(node)].0;
        places.push(nodes.len());
        nodes.push(label);
    }
    for ((from, to), label) in edges.into_iter().zip(edge_labels) {
        parts[graph_of(from)]
            .1
            .push((places[from], places[to], label));
    }
    let graphs = parts
        .into_iter()
        .map(|(nodes, edges)| Graph::new(nodes, edges))
        .collect::<Result<_>>()?;
    let labels = files.graph_labels(&ids)?.into_iter().collect();
    let about = About {
        ids: ids.iter().map(usize::to_string).collect(),
        labels,
        ..About::default()
    };
    Ok(Examples {
        inputs: Inputs::Graphs(graphs),
        columns: Vec::new(),
        about,
    })
}

impl Folder<'_> {
    fn path(&self, name: &str) -> Option<PathBuf> {
        ["", ".gz"]
            .map(|end| self.folder.join(format!("{}{name}{end}", self.stem)))
            .into_iter()
            .find(|path| path.is_file())
    }

    /// The lines of a file, if it is there.
    fn lines<T>(&self, name: &str, parse: impl Fn(&[u8]) -> Result<T>) -> Result<Option<Vec<T>>> {
        let Some(path) = self.path(name) else {
            return Ok(None);
        };
        let mut all = Vec::new();
        let text = self
            .job
            .source(&path)
            .and_then(|source| Text::open(&source, None, self.job.context));
        text.and_then(|text| {
            text::for_each_line(text, |line| parse(line).map(|item| all.push(item)))
        })
        .map_err(|error| error.at(format_args!("{}{name}", self.stem)))?;
        Ok(Some(all))
    }

    fn labels(&self, name: &str, count: usize, what: &str) -> Result<Vec<String>> {
        let labels = self
            .lines(name, label)?
            .unwrap_or_else(|| vec![String::new(); count]);
        let (found, needed) = (counted(labels.len(), "line"), counted(count, what));
        ensure!(
            labels.len() == count,
            "{}{name} has {found} for {needed}; give one each",
            self.stem
        );
        Ok(labels)
    }

    /// Line i is the label of the graph with the id i, whether or not there is such a graph.
    fn graph_labels(&self, ids: &[usize]) -> Result<Option<Vec<String>>> {
        let name = if self.path("_graph_labels.txt").is_some() {
            "_graph_labels.txt"
        } else {
            "_graph_attributes.txt"
        };
        let Some(labels) = self.lines(name, label)? else {
            return Ok(None);
        };
        let (first, last) = (ids[0].min(1), ids[ids.len() - 1]);
        if last - first < labels.len() {
            if labels.len() > ids.len() {
                self.job.warn(&format!(
                    "left out {} with a label but no nodes",
                    counted(labels.len() - ids.len(), "graph")
                ));
            }
            return Ok(Some(
                ids.iter().map(|id| labels[id - first].clone()).collect(),
            ));
        }
        let found = counted(labels.len(), "line");
        ensure!(
            labels.len() == ids.len(),
            "{}{name} has {found}, but the graph ids run to {last}; give one each",
            self.stem
        );
        self.job.warn("the graph ids skip some numbers and the labels do not, so they are paired in ascending order");
        Ok(Some(labels))
    }
}

fn label(line: &[u8]) -> Result<String> {
    Ok(text::decode(line).into_owned())
}

fn whole(text: &[u8]) -> Result<usize> {
    let text = text::decode(text.trim_ascii());
    let Ok(number) = text.parse() else {
        bail!("{} is no whole number from 0 up; mend it", quoted(&text))
    };
    Ok(number)
}
