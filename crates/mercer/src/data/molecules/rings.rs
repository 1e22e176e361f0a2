//! The rings of a molecule.

use std::collections::BTreeSet;

use super::skeleton::{Link, Skeleton};

/// The depth of an atom that a search has not reached.
pub(super) const UNREACHED: usize = usize::MAX;

/// Marks the atoms and bonds that lie in a ring.
///
/// Each bond outside a spanning forest closes a ring with the forest's path between its ends, and
/// every ring bond is on one of those rings.
pub(super) fn mark(skeleton: &mut Skeleton) {
    let Skeleton {
        atoms,
        bonds,
        links,
    } = skeleton;
    let mut depths = vec![UNREACHED; atoms.len()];
    for root in 0..atoms.len() {
        if depths[root] == UNREACHED {
            search(links, root, usize::MAX, None, &mut depths);
        }
    }
    let to_parent = |atom: usize| {
        let mut links = links[atom].iter();
        links.find(|link| depths[link.neighbour] < depths[atom])
    };
    for index in 0..bonds.len() {
        let mut ends = [bonds[index].from, bonds[index].to];
        let is_in_forest = |&end: &usize| to_parent(end).is_some_and(|link| link.bond == index);
        if ends.iter().any(is_in_forest) {
            continue;
        }
        bonds[index].is_in_ring = true;
        // The deeper end climbs until the two meet.
        while ends[0] != ends[1] {
            let deeper = usize::from(depths[ends[1]] > depths[ends[0]]);
            let link = to_parent(ends[deeper]).expect("only the root has no parent");
            bonds[link.bond].is_in_ring = true;
            ends[deeper] = link.neighbour;
        }
    }
    for bond in bonds.iter().filter(|bond| bond.is_in_ring) {
        atoms[bond.from].is_in_ring = true;
        atoms[bond.to].is_in_ring = true;
    }
}

/// A breadth-first search of up to `reach` steps that never crosses the bond `barred`. It sets the
/// `depths` of the atoms that it reaches, and lists them.
pub(super) fn search(
    links: &[Vec<Link>],
    root: usize,
    reach: usize,
    barred: Option<usize>,
    depths: &mut [usize],
) -> Vec<usize> {
    let mut reached = vec![root];
    depths[root] = 0;
    let mut head = 0;
    while let Some(&atom) = reached.get(head).filter(|&&atom| depths[atom] < reach) {
        head += 1;
        for link in &links[atom] {
            if depths[link.neighbour] == UNREACHED && Some(link.bond) != barred {
                depths[link.neighbour] = depths[atom] + 1;
                reached.push(link.neighbour);
            }
        }
    }
    reached
}

/// Every smallest ring through each bond of `links`, of up to `largest` atoms. A ring is its bonds
/// in ascending order.
///
/// The usual "smallest set of smallest rings" would break ties by the order of the atoms, and so
/// depend on the spelling.
pub(super) fn smallest(links: &[Vec<Link>], largest: usize) -> Vec<Vec<usize>> {
    let mut rings = BTreeSet::new();
    let mut depths = vec![UNREACHED; links.len()];
    for (atom, own_links) in links.iter().enumerate() {
        for closing in own_links.iter().filter(|link| link.neighbour > atom) {
            let reached = search(links, atom, largest - 1, Some(closing.bond), &mut depths);
            // Each shortest way back from the bond's far end goes one step nearer every time.
            let mut paths = vec![(closing.neighbour, vec![closing.bond])];
            while let Some((end, mut bonds)) = paths.pop() {
                if end == atom {
                    bonds.sort_unstable();
                    rings.insert(bonds);
                    continue;
                }
                for link in links[end].iter().filter(|link| link.bond != closing.bond) {
                    if depths[end] != UNREACHED && depths[link.neighbour] < depths[end] {
                        paths.push((link.neighbour, [&bonds[..], &[link.bond]].concat()));
                    }
                }
            }
            for atom in reached {
                depths[atom] = UNREACHED;
            }
        }
    }
    Vec::from_iter(rings)
}
