//! Graphs in the TU collection's format: a folder of text files `NAME_*.txt`, with a line for each
//! node, edge or graph. Nodes are numbered from 1, through all graphs.

use std::path::{Path, PathBuf};

use mercer::data::{LARGEST, Matrix};
use mercer::{Context, Error, Result};

use super::source::Source;
use super::text::{self, Text};
use crate::error::unreadable;
use crate::wording::{counted, listed, quoted};

const INDICATOR: &str = "_graph_indicator.txt";

/// The files of one collection.
pub(crate) struct Collection<'a> {
    /// What the name of each file starts with.
    name: String,
    folder: &'a Path,
    open: &'a dyn Fn(&Path) -> Result<Source>,
    context: &'a Context,
}

/// An edge between two nodes, which are numbered from 0.
pub(crate) struct Edge {
    pub(crate) from: usize,
    pub(crate) to: usize,
}

impl<'a> Collection<'a> {
    /// The one collection in `folder`, whose files `open` opens.
    pub(crate) fn find(
        folder: &'a Path,
        open: &'a dyn Fn(&Path) -> Result<Source>,
        context: &'a Context,
    ) -> Result<Self> {
        let mut names = Vec::new();
        for entry in folder.read_dir().map_err(unreadable)?.flatten() {
            // macOS leaves a hidden twin of each file in archives.
            if let Ok(file) = entry.file_name().into_string()
                && !file.starts_with('.')
                && let Some(name) = file.trim_end_matches(".gz").strip_suffix(INDICATOR)
            {
                names.push(name.to_owned());
            }
        }
        names.sort_unstable();
        names.dedup();
        match &names[..] {
            [] => bail!(
                "this is a folder, but has no FCS files, and no NAME{INDICATOR} as graphs do; \
                 for other files, list them in a sample sheet"
            ),
            [name] => Ok(Self {
                name: name.clone(),
                folder,
                open,
                context,
            }),
            _ => bail!(
                "the folder holds the collections ",
                listed(&names),
                "; give each its own folder"
            ),
        }
    }

    /// The id of each node's graph.
    pub(crate) fn graph_of_node(&self) -> Result<Vec<usize>> {
        let ids = self.lines(INDICATOR, parse_whole)?.unwrap_or_default();
        let name = &self.name;
        ensure!(
            !ids.is_empty(),
            "{name}{INDICATOR} is empty; it needs a line for each node"
        );
        Ok(ids)
    }

    pub(crate) fn edges(&self, graph_of_node: &[usize]) -> Result<Vec<Edge>> {
        let Some(edges) = self.lines("_A.txt", |line| parse_edge(line, graph_of_node))? else {
            let name = &self.name;
            bail!("there is no {name}_A.txt with the edges; add it")
        };
        Ok(edges)
    }

    /// The label of each of `count` items, which are `node`s or `edge`s. Without a file of labels,
    /// all have the empty one.
    pub(crate) fn labels(&self, item: &str, count: usize) -> Result<Vec<String>> {
        let suffix = format!("_{item}_labels.txt");
        let Some(labels) = self.lines(&suffix, parse_label)? else {
            return Ok(vec![String::new(); count]);
        };
        self.check_one_each(&suffix, labels.len(), item, count)?;
        Ok(labels)
    }

    /// The numbers of each of `count` items, which are `node`s or `edge`s, if there are any.
    pub(crate) fn attributes(&self, item: &str, count: usize) -> Result<Option<Matrix>> {
        let suffix = format!("_{item}_attributes.txt");
        let Some(rows) = self.lines(&suffix, parse_numbers)? else {
            return Ok(None);
        };
        self.check_one_each(&suffix, rows.len(), item, count)?;
        let locate = |error: Error| error.at(format_args!("{}{suffix}", self.name));
        Matrix::from_rows(&rows).map(Some).map_err(locate)
    }

    fn check_one_each(&self, suffix: &str, lines: usize, item: &str, count: usize) -> Result<()> {
        let name = &self.name;
        let found = counted(lines, "line");
        let needed = counted(count, item);
        ensure!(
            lines == count,
            "{name}{suffix} has {found} for {needed}; give one each"
        );
        Ok(())
    }

    /// Collections for regression keep their targets as attributes.
    pub(crate) fn is_for_regression(&self) -> bool {
        self.path("_graph_labels.txt").is_none()
    }

    /// The labels of the graphs with these rising `ids`. Line i is the label of the graph with the
    /// id i, whether or not there is such a graph.
    pub(crate) fn graph_labels(&self, ids: &[usize]) -> Result<Option<Vec<String>>> {
        let suffix = if self.is_for_regression() {
            "_graph_attributes.txt"
        } else {
            "_graph_labels.txt"
        };
        let Some(labels) = self.lines(suffix, parse_label)? else {
            return Ok(None);
        };
        // Ids count from 1, unless there is a graph 0.
        let first = ids[0].min(1);
        let last = ids[ids.len() - 1];
        if last - first < labels.len() {
            if labels.len() > ids.len() {
                let empty = counted(labels.len() - ids.len(), "graph");
                let warning = format!("left out {empty} with a label but no nodes");
                self.context.warn(warning);
            }
            let by_id = ids.iter().map(|id| labels[id - first].clone());
            return Ok(Some(by_id.collect()));
        }
        let name = &self.name;
        let found = counted(labels.len(), "line");
        ensure!(
            labels.len() == ids.len(),
            "{name}{suffix} has {found}, but the graph ids run to {last}; give one each"
        );
        self.context.warn(
            "the graph ids skip some numbers and the labels do not, \
             so they are paired in ascending order",
        );
        Ok(Some(labels))
    }

    fn path(&self, suffix: &str) -> Option<PathBuf> {
        let path = |end| self.folder.join(format!("{}{suffix}{end}", self.name));
        ["", ".gz"]
            .map(path)
            .into_iter()
            .find(|path| path.is_file())
    }

    /// The parsed lines of a file, if it is there.
    fn lines<T>(&self, suffix: &str, parse: impl Fn(&[u8]) -> Result<T>) -> Result<Option<Vec<T>>> {
        let Some(path) = self.path(suffix) else {
            return Ok(None);
        };
        let mut items = Vec::new();
        let mut read = || {
            Text::open(&(self.open)(&path)?, None, self.context)?.for_each_line(|line| {
                items.push(parse(line)?);
                Ok(())
            })
        };
        read().map_err(|error| error.at(format_args!("{}{suffix}", self.name)))?;
        Ok(Some(items))
    }
}

fn parse_edge(line: &[u8], graph_of_node: &[usize]) -> Result<Edge> {
    let Some(cut) = line.iter().position(|byte| b", \t".contains(byte)) else {
        bail!(
            quoted(&text::decode(line)),
            " is no edge; write two nodes, as in `1, 2`"
        );
    };
    let rest = line[cut..].trim_ascii_start();
    let from = parse_whole(&line[..cut])?;
    let to = parse_whole(rest.strip_prefix(b",").unwrap_or(rest))?;
    let nodes = graph_of_node.len();
    ensure!(
        (1..=nodes).contains(&from) && (1..=nodes).contains(&to),
        "the edge {from}, {to} names a node outside 1 to {nodes}; mend it"
    );
    ensure!(
        graph_of_node[from - 1] == graph_of_node[to - 1],
        "the edge {from}, {to} joins two graphs; mend it"
    );
    Ok(Edge {
        from: from - 1,
        to: to - 1,
    })
}

fn parse_label(line: &[u8]) -> Result<String> {
    Ok(text::decode(line).into_owned())
}

/// Numbers that commas or spaces set apart.
fn parse_numbers(line: &[u8]) -> Result<Vec<f64>> {
    let line = text::decode(line);
    let mut numbers = Vec::new();
    for word in line.split([',', ' ', '\t']).filter(|word| !word.is_empty()) {
        match word.parse::<f64>() {
            Ok(number) if number.abs() <= LARGEST => numbers.push(number),
            _ => bail!(
                quoted(word),
                " is no finite number; mend it, or remove the file"
            ),
        }
    }
    Ok(numbers)
}

fn parse_whole(text: &[u8]) -> Result<usize> {
    let text = text::decode(text.trim_ascii());
    let Ok(number) = text.parse() else {
        bail!(quoted(&text), " is no whole number from 0 up; mend it")
    };
    Ok(number)
}
