//! The kinds of example, and their names.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// What one example is, however it is stored. The kind decides which embeddings apply.
///
/// It prints as its name in lower case, such as `distribution`, and parses from that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A bag of points.
    Distribution,
    /// Counts in bins.
    Histogram,
    /// Readings along an axis.
    Signal,
    /// A row of numbers, dense or sparse.
    Vector,
    /// Text, or a biological sequence.
    String,
    /// A labelled graph.
    Graph,
    /// An ordered tree.
    Tree,
    /// A row of kernel values against the training examples.
    Precomputed,
    /// Several named inputs, such as a patient's cells and age.
    Mixed,
    /// A molecule, given as SMILES.
    Molecule,
}

impl Kind {
    /// The kinds that a user may ask for. `Mixed` comes about through other options.
    const SINGLE: [Self; 9] = [
        Self::Distribution,
        Self::Histogram,
        Self::Signal,
        Self::Vector,
        Self::String,
        Self::Graph,
        Self::Tree,
        Self::Molecule,
        Self::Precomputed,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Distribution => "distribution",
            Self::Histogram => "histogram",
            Self::Signal => "signal",
            Self::Vector => "vector",
            Self::String => "string",
            Self::Graph => "graph",
            Self::Tree => "tree",
            Self::Molecule => "molecule",
            Self::Precomputed => "precomputed",
            Self::Mixed => "mixed",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut all = Self::SINGLE.into_iter().chain([Self::Mixed]);
        all.find(|kind| kind.name() == text).ok_or_else(|| {
            let known = Self::SINGLE.map(Self::name).join(", ");
            Error::usage(format!("unknown kind `{text}`; use one of {known}"))
        })
    }
}
