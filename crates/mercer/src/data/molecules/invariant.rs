//! Telling whether two SMILES strings spell one molecule.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::rings::{self, UNREACHED};
use super::skeleton::{Link, Skeleton};

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// See [`Molecule::invariant`](super::Molecule::invariant).
pub(super) fn of(skeleton: &Skeleton) -> Vec<u64> {
    let Skeleton { atoms, links, .. } = skeleton;
    let labels: Vec<u64> = atoms
        .iter()
        .map(|it| hash((it.label(), it.hydrogens)))
        .collect();
    // Sums do not depend on the order of the atoms.
    let of_link = |link: &Link| hash((skeleton.order(link).symbol(), labels[link.neighbour]));
    let surroundings = |atom: usize| {
        links[atom]
            .iter()
            .map(of_link)
            .fold(labels[atom], u64::wrapping_add)
    };
    let surroundings: Vec<u64> = (0..atoms.len()).map(surroundings).collect();
    let seen_from = |atom: usize| {
        let mut distances = vec![UNREACHED; atoms.len()];
        rings::search(links, atom, usize::MAX, None, &mut distances);
        surroundings
            .iter()
            .zip(distances)
            .map(hash)
            .fold(0, u64::wrapping_add)
    };
    let mut invariant: Vec<u64> = (0..atoms.len()).map(seen_from).collect();
    invariant.sort_unstable();
    invariant
}
