//! `atom-pairs`: the fingerprint of Carhart and others, as counts.
//!
//! A molecule holds (a, b, d) once for each unordered pair of atoms that have the types a and b and
//! lie d bonds apart. The types are those of [`morgan`](super::morgan), which sees only what lies
//! near an atom. Pairs tell how the distant parts are arranged.

use super::counts::{self, LABEL_END, MINMAX, Patterns, SUBLINEAR, Sink};
use super::morgan::atom_types;
use super::shortest_path::BreadthFirstSearch;
use crate::Result;
use crate::data::{Kind, Molecule};
use crate::embedding::Entry;
use crate::spec::Grid;

/// In bonds. Few molecules are longer, and the pairs of a polymer would grow as its size squared.
const MAX_DISTANCE: usize = 30;

pub(super) const ATOM_PAIRS: Entry = Entry {
    name: "atom-pairs",
    kinds: &[Kind::Molecule],
    keys: &[SUBLINEAR, MINMAX],
    normalize: true,
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build: |spec, origin| counts::embedding(AtomPairs, spec, origin),
    sweep: None,
};

/// A key is the distance, and then the lesser and the greater type.
struct AtomPairs;

impl Patterns for AtomPairs {
    type Example = Molecule;

    fn find(&self, molecule: &Molecule, sink: &mut impl Sink) -> Result<()> {
        let types = atom_types(molecule);
        let mut search = BreadthFirstSearch::new(molecule.graph(), false);
        let mut key = Vec::new();
        for source in 0..types.len() {
            search.explore(source);
            for &target in search.reached.iter().filter(|&&target| target > source) {
                let distance = search.distances[target];
                if distance > MAX_DISTANCE {
                    break;
                }
                let mut ends = [&types[source], &types[target]];
                ends.sort_unstable();
                key.clear();
                key.push(distance as u8);
                for end in ends {
                    key.extend_from_slice(end.as_bytes());
                    key.push(LABEL_END);
                }
                sink.add(&key, || [source, target])?;
            }
        }
        Ok(())
    }
}
