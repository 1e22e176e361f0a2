//! Embeddings of strings, graphs and trees.
//!
//! Most count patterns, and say only how to find them; [`counts`] makes sparse vectors and explanations of that. The
//! others have too many features to list, and compute inner products.

mod adjacency;
mod counts;
mod defaults;
mod idf;
mod letters;
mod mismatch;
mod paths;
mod shares;
mod spectrum;
mod subsequence;
mod subset_tree;
mod walks;
mod wl;
mod words;

pub(super) use defaults::defaults;

use super::Entry;
use crate::data::{Graph, Inputs, Kind, Tree};
use crate::{Claim, Error, Result, Verdict};

pub(super) const ENTRIES: &[&Entry] = &[
    &spectrum::SPECTRUM,
    &mismatch::MISMATCH,
    &mismatch::GAPPED,
    &spectrum::POSITIONAL,
    &subsequence::SUBSEQUENCE,
    &words::WORDS,
    &wl::WL,
    &paths::SHORTEST_PATH,
    &walks::RANDOM_WALK,
    &subset_tree::SUBSET_TREE,
];

/// A string, a graph or a tree.
trait Item: Sized + Sync {
    const KIND: Kind;

    fn within(inputs: &Inputs) -> Option<&[Self]>;

    /// The number of its characters or nodes.
    fn size(&self) -> usize;

    fn all(inputs: &Inputs) -> Result<&[Self]> {
        let wrong = || {
            Error::data(format!(
                "{}s are needed, but this is {} data",
                Self::KIND,
                inputs.kind()
            ))
        };
        Self::within(inputs).ok_or_else(wrong)
    }

    /// The rows, and after them the columns.
    fn chain<'a>(rows: &'a Inputs, columns: Option<&'a Inputs>) -> Result<Vec<&'a Self>> {
        Ok(Self::all(rows)?
            .iter()
            .chain(columns.map(Self::all).transpose()?.unwrap_or_default())
            .collect())
    }
}

impl Item for String {
    const KIND: Kind = Kind::String;

    fn within(inputs: &Inputs) -> Option<&[Self]> {
        if let Inputs::Strings(strings) = inputs {
            Some(strings)
        } else {
            None
        }
    }

    fn size(&self) -> usize {
        self.chars().count()
    }
}

impl Item for Graph {
    const KIND: Kind = Kind::Graph;

    fn within(inputs: &Inputs) -> Option<&[Self]> {
        if let Inputs::Graphs(graphs) = inputs {
            Some(graphs)
        } else {
            None
        }
    }

    fn size(&self) -> usize {
        self.nodes().len()
    }
}

impl Item for Tree {
    const KIND: Kind = Kind::Tree;

    fn within(inputs: &Inputs) -> Option<&[Self]> {
        if let Inputs::Trees(trees) = inputs {
            Some(trees)
        } else {
            None
        }
    }

    fn size(&self) -> usize {
        self.labels().len()
    }
}

/// The claim of an embedding that is not injective.
fn confuses<T: Item>(name: &str) -> Claim {
    Claim::new(
        Verdict::No,
        format!("`{name}` gives some distinct {}s the same image", T::KIND),
    )
}

#[cfg(test)]
mod tests;
