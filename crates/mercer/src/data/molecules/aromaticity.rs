//! Which atoms and bonds are aromatic.
//!
//! By Hückel's rule, a ring is aromatic if all its atoms are flat and it has 4n + 2 π electrons. So
//! is the rim of a few fused rings, as in azulene. Electrons are counted as RDKit counts them.
//!
//! The same molecule may be drawn with its double bonds in several places, and the result must not
//! depend on which. An atom's count does not, since it asks only whether the atom has a double bond
//! in some ring. Any other bond that is double in one drawing and single in another is marked as
//! aromatic too.

use std::collections::{BTreeMap, BTreeSet};

use super::matching::Matching;
use super::rings;
use super::skeleton::{Bond, Order, Skeleton};

/// Larger rings are too floppy to be flat.
const LARGEST_RING: usize = 24;
/// The rings that may share a rim, and the atoms in each of them. The sets to try multiply with
/// both.
const MOST_FUSED_RINGS: usize = 4;
const LARGEST_FUSED_RING: usize = 8;

pub(super) fn perceive(skeleton: &mut Skeleton) {
    let by_huckel = huckel_bonds(skeleton);
    let shifting = shifting_bonds(skeleton, &by_huckel);
    for &index in by_huckel.iter().chain(&shifting) {
        skeleton.bonds[index].order = Order::Aromatic;
    }
    for &index in &by_huckel {
        let bond = skeleton.bonds[index];
        skeleton.atoms[bond.from].is_aromatic = true;
        skeleton.atoms[bond.to].is_aromatic = true;
    }
}

/// The π electrons that an atom gives its ring, or `None` if it cannot be part of an aromatic one.
fn pi_electrons(skeleton: &Skeleton, index: usize) -> Option<usize> {
    let atom = &skeleton.atoms[index];
    let used = skeleton.used_valence(index);
    let is_flat = skeleton.links[index].len() as i32 + atom.hydrogens <= 3;
    let fills_octet = used == atom.element.usual_valence(atom.charge)?;
    // Atoms that are still aromatic had no Kekulé structure, and so have no count.
    if !is_flat || !fills_octet || atom.is_aromatic || atom.element.is_halogen() {
        return None;
    }
    let mut multiple = skeleton.multiple_bonds(index);
    match (multiple.next(), multiple.next()) {
        (Some(link), None) => {
            // The oxygen of a ring's C=O takes the carbon's electron.
            let neighbour = skeleton.atoms[link.neighbour].element;
            let leaves_ring = !skeleton.bonds[link.bond].is_in_ring;
            let is_taken = leaves_ring && neighbour.pulls_harder_than(atom.element);
            Some(usize::from(!is_taken))
        }
        (None, _) => {
            // A lone pair, as in pyrrole, or an empty orbital, as in borole.
            let unshared = atom.element.outer_electrons()? - atom.charge - used;
            Some(if unshared >= 2 { 2 } else { 0 })
        }
        _ => None,
    }
}

/// The bonds of the rings and rims that obey Hückel's rule.
fn huckel_bonds(skeleton: &Skeleton) -> BTreeSet<usize> {
    let atoms = 0..skeleton.atoms.len();
    let electrons: Vec<_> = atoms.map(|atom| pi_electrons(skeleton, atom)).collect();
    let links = skeleton.links_where(|bond| {
        bond.is_in_ring && electrons[bond.from].is_some() && electrons[bond.to].is_some()
    });
    let rings = rings::smallest(&links, LARGEST_RING);
    let obeys_rule = |rim: &[usize]| {
        let ends = |&bond: &usize| [skeleton.bonds[bond].from, skeleton.bonds[bond].to];
        let atoms: BTreeSet<usize> = rim.iter().flat_map(ends).collect();
        let count: usize = atoms.iter().filter_map(|&atom| electrons[atom]).sum();
        count % 4 == 2
    };

    let mut aromatic = BTreeSet::new();
    // Sets of fused rings. Each grows from a ring that is not aromatic by itself.
    let mut systems = BTreeSet::new();
    for (index, ring) in rings.iter().enumerate() {
        if obeys_rule(ring) {
            aromatic.extend(ring);
        } else {
            systems.insert(BTreeSet::from([index]));
        }
    }
    let fused = fused_neighbours(&rings);
    for _ in 1..MOST_FUSED_RINGS {
        let mut larger = BTreeSet::new();
        for system in &systems {
            let neighbours = system.iter().flat_map(|&ring| &fused[ring]);
            for &neighbour in neighbours.filter(|ring| !system.contains(ring)) {
                larger.insert(system | &BTreeSet::from([neighbour]));
            }
        }
        let rims = larger.iter().map(|system| rim(system, &rings));
        aromatic.extend(rims.filter(|rim| obeys_rule(rim)).flatten());
        systems = larger;
    }
    aromatic
}

/// For each small ring, the small rings that share exactly one bond with it.
fn fused_neighbours(rings: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let is_small = |&ring: &usize| rings[ring].len() <= LARGEST_FUSED_RING;
    let small: Vec<usize> = (0..rings.len()).filter(is_small).collect();
    let mut fused = vec![Vec::new(); rings.len()];
    for &ring in &small {
        for &other in &small {
            let shared = rings[ring].iter().filter(|it| rings[other].contains(it));
            if shared.count() == 1 {
                fused[ring].push(other);
            }
        }
    }
    fused
}

/// The bonds that lie in just one ring of a `system`.
fn rim(system: &BTreeSet<usize>, rings: &[Vec<usize>]) -> Vec<usize> {
    let mut counts = BTreeMap::<usize, usize>::new();
    for &bond in system.iter().flat_map(|&ring| &rings[ring]) {
        *counts.entry(bond).or_default() += 1;
    }
    counts.retain(|_, count| *count == 1);
    counts.into_keys().collect()
}

/// The bonds that are double in some Kekulé structures and single in others, beyond those `known`
/// to be aromatic.
fn shifting_bonds(skeleton: &Skeleton, known: &BTreeSet<usize>) -> Vec<usize> {
    let has_one_multiple_bond = |atom: usize| skeleton.multiple_bonds(atom).count() == 1;
    let is_movable = |bond: &&Bond| {
        let is_ring_double = bond.is_in_ring && bond.order == Order::Double;
        is_ring_double && has_one_multiple_bond(bond.from) && has_one_multiple_bond(bond.to)
    };
    let double_bonds = || skeleton.bonds.iter().filter(is_movable);
    let mut is_paired = vec![false; skeleton.atoms.len()];
    for bond in double_bonds() {
        is_paired[bond.from] = true;
        is_paired[bond.to] = true;
    }
    let is_conjugated = |bond: &Bond| bond.is_in_ring && is_paired[bond.from] && is_paired[bond.to];
    let links = skeleton.links_where(is_conjugated);
    let mut matching = Matching::new(&links);
    for bond in double_bonds() {
        matching.pair(bond.from, bond.to);
    }
    let shifts = |index: &usize| {
        let bond = &skeleton.bonds[*index];
        is_conjugated(bond) && !known.contains(index) && matching.can_shift(bond.from, bond.to)
    };
    (0..skeleton.bonds.len()).filter(shifts).collect()
}
