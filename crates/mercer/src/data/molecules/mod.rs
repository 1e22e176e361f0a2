//! Molecules, read from SMILES.
//!
//! One molecule has many spellings: its atoms may come in any order, a ring may be written as
//! aromatic or with alternating bonds, and hydrogens may be implied or spelled out. Reading takes
//! them all to the same atoms and bonds, in these steps:
//!
//! 1. [`smiles`] gives the atoms and bonds as written.
//! 2. [`rings`] finds the bonds that lie in a ring.
//! 3. [`valence`] counts hydrogens, and turns aromatic rings into single and double bonds.
//! 4. [`aromaticity`] decides anew which rings are aromatic.

mod aromaticity;
mod elements;
mod invariant;
mod matching;
mod rings;
mod skeleton;
mod smiles;
mod valence;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::Graph;
use crate::{Error, Result};
pub(crate) use elements::Element;
pub(crate) use skeleton::{Atom, Order, Skeleton};

/// A molecule, or a salt or mixture of several. It parses from SMILES, and prints as it was given.
///
/// Its atoms are in the order written, which is that of an explanation's parts. A hydrogen is
/// counted by the atom that bears it, unless it is an isotope or stands alone. Stereo marks are
/// read and not used, so stereoisomers are alike to every embedding.
///
/// ```
/// use mercer::data::Molecule;
///
/// let aromatic: Molecule = "Oc1ccccc1".parse()?;
/// let kekule: Molecule = "[H]OC1=CC=CC=C1".parse()?;
/// assert_eq!(aromatic.graph(), kekule.graph());
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Molecule(Arc<Parsed>);

#[derive(Debug, PartialEq, Eq)]
struct Parsed {
    smiles: String,
    skeleton: Skeleton,
    graph: Graph,
    doubt: Option<String>,
}

impl Molecule {
    /// The text that it was read from.
    pub fn smiles(&self) -> &str {
        &self.0.smiles
    }

    /// Its atoms and bonds, as graph embeddings see them.
    ///
    /// A node's label is its isotope, element and charge, such as `C`, `13C` or `N+`, in lower case
    /// if it is aromatic. An edge's label is `-`, `=`, `#`, `$`, or `:` if it is aromatic.
    pub fn graph(&self) -> &Graph {
        &self.0.graph
    }

    /// What is chemically impossible about it and where, such as a carbon with five bonds.
    /// Published data has such strings, so they are read as written.
    pub fn doubt(&self) -> Option<&str> {
        self.0.doubt.as_deref()
    }

    /// Reads each of `texts`. An error names the one that failed, counted from 0.
    pub(crate) fn parse_all(texts: &[String]) -> Result<Vec<Self>> {
        let parse = |(i, text): (usize, &String)| {
            text.parse()
                .map_err(|error: Error| error.at(format!("molecule {i}")))
        };
        texts.iter().enumerate().map(parse).collect()
    }

    /// Numbers that all spellings of one molecule share, and that two molecules almost never do.
    /// Each is a hash of one atom's surroundings, and of its distances from all the others.
    pub(crate) fn invariant(&self) -> Vec<u64> {
        invariant::of(self.skeleton())
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.0.skeleton
    }
}

impl FromStr for Molecule {
    type Err = Error;

    /// An error gives the position of the fault, counted in characters from 1.
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let mut skeleton = smiles::parse(text)?;
        rings::mark(&mut skeleton);
        let faults = valence::settle(&mut skeleton)?;
        aromaticity::perceive(&mut skeleton);

        let nodes = skeleton.atoms.iter().map(Atom::label).collect();
        let bonds = skeleton.bonds.iter();
        let edges = bonds.map(|bond| (bond.from, bond.to, bond.order.symbol().to_owned()));
        Ok(Self(Arc::new(Parsed {
            smiles: text.to_owned(),
            graph: Graph::new(nodes, edges.collect())?,
            skeleton,
            doubt: faults.into_iter().next(),
        })))
    }
}

impl fmt::Display for Molecule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.smiles())
    }
}

#[cfg(test)]
mod tests;
