//! Embeddings of strings, graphs, trees and molecules.
//!
//! Each has a file or folder of its own, which opens with its formula. There, ρ(x) is the image of
//! the example x, and t = ⟨ρ(x), ρ(y)⟩ is the inner product of two images before they are
//! normalised.
//!
//! Most count patterns, such as substrings. Those say only how to find their patterns, and
//! [`counts`] turns that into sparse vectors and explanations; [`words`] is a short one to start
//! from. [`attributes`] and [`descriptors`] give dense vectors. The other three, [`subsequence`], [`random_walk`] and [`subset_tree`], may have too many
//! features to list, so they compute t by a recurrence.

// The embeddings.
mod atom_pairs;
mod attributes;
mod descriptors;
mod gapped;
mod mismatch;
mod morgan;
mod positional;
mod random_walk;
mod shortest_path;
mod spectrum;
mod subsequence;
mod subset_tree;
mod wl;
mod words;

// What they share.
mod adjacency;
mod by_column;
mod counts;
mod defaults;
mod family;
mod letters;
mod path_lengths;
mod profile;
mod remembered;
mod shares;
mod strands;
mod variants;

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub(super) use attributes::warn_of_unused_attributes;
pub(super) use defaults::defaults;
pub(crate) use family::Family;

use super::Entry;
use crate::data::{Graph, Inputs, Kind, Molecule, Tree};
use crate::{Claim, Error, Result, Verdict};

pub(super) const ENTRIES: &[&Entry] = &[
    &spectrum::SPECTRUM,
    &mismatch::MISMATCH,
    &gapped::GAPPED,
    &positional::POSITIONAL,
    &subsequence::SUBSEQUENCE,
    &words::WORDS,
    &wl::WL,
    &shortest_path::SHORTEST_PATH,
    &random_walk::RANDOM_WALK,
    &attributes::ATTRIBUTES,
    &subset_tree::SUBSET_TREE,
    &morgan::MORGAN,
    &atom_pairs::ATOM_PAIRS,
    &descriptors::DESCRIPTORS,
];

/// An example that is a string, a graph, a tree or a molecule.
trait Structure: Clone + PartialEq + Send + Sync {
    const KIND: Kind;

    /// The examples of `inputs`, if they are of this kind.
    fn downcast(inputs: &Inputs) -> Option<&[Self]>;

    /// The number of its positions, which are its characters or its nodes.
    fn size(&self) -> usize;

    /// The examples of `inputs`, which must be of this kind.
    fn from_inputs(inputs: &Inputs) -> Result<&[Self]> {
        Self::downcast(inputs).ok_or_else(|| {
            let needed = Self::KIND;
            let found = inputs.kind();
            Error::data(format!("{needed}s are needed, but this is {found} data"))
        })
    }

    /// As [`from_inputs`](Self::from_inputs), where examples of another kind may stand for these.
    fn listed(inputs: &Inputs) -> Result<Vec<&Self>> {
        Self::from_inputs(inputs).map(Vec::from_iter)
    }

    /// Both sets in one list, so that their labels and patterns can be numbered alike.
    fn rows_then_columns<'a>(
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
    ) -> Result<Vec<&'a Self>> {
        let mut examples = Self::listed(rows)?;
        if let Some(columns) = columns {
            examples.extend(Self::listed(columns)?);
        }
        Ok(examples)
    }
}

impl Structure for String {
    const KIND: Kind = Kind::String;

    fn downcast(inputs: &Inputs) -> Option<&[Self]> {
        match inputs {
            Inputs::Strings(strings) => Some(strings),
            _ => None,
        }
    }

    fn size(&self) -> usize {
        self.chars().count()
    }
}

impl Structure for Graph {
    const KIND: Kind = Kind::Graph;

    fn downcast(inputs: &Inputs) -> Option<&[Self]> {
        match inputs {
            Inputs::Graphs(graphs) => Some(graphs),
            _ => None,
        }
    }

    fn size(&self) -> usize {
        self.nodes().len()
    }

    fn listed(inputs: &Inputs) -> Result<Vec<&Self>> {
        match inputs {
            Inputs::Molecules(molecules) => Ok(molecules.iter().map(Molecule::graph).collect()),
            _ => Self::from_inputs(inputs).map(Vec::from_iter),
        }
    }
}

impl Structure for Molecule {
    const KIND: Kind = Kind::Molecule;

    fn downcast(inputs: &Inputs) -> Option<&[Self]> {
        match inputs {
            Inputs::Molecules(molecules) => Some(molecules),
            _ => None,
        }
    }

    fn size(&self) -> usize {
        self.graph().size()
    }
}

impl Structure for Tree {
    const KIND: Kind = Kind::Tree;

    fn downcast(inputs: &Inputs) -> Option<&[Self]> {
        match inputs {
            Inputs::Trees(trees) => Some(trees),
            _ => None,
        }
    }

    fn size(&self) -> usize {
        self.labels().len()
    }
}

/// The claim of an embedding that gives distinct examples one image.
fn not_injective(name: &str, kind: Kind) -> Claim {
    let reason = format!("`{name}` gives some distinct {kind}s the same image");
    Claim::new(Verdict::No, reason)
}

/// The id of `key`, where ids count from 0 in the order that keys are first seen.
fn intern<K: Hash + Eq>(ids: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = ids.len();
    *ids.entry(key).or_insert(next)
}

/// The byte at which each character of `text` begins, and last the byte at which the text ends.
fn char_boundaries(text: &str) -> Vec<usize> {
    let starts = text.char_indices().map(|(byte, _)| byte);
    starts.chain([text.len()]).collect()
}

#[cfg(test)]
mod tests;
