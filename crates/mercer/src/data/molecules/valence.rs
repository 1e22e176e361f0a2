//! From atoms as written to atoms whose hydrogens, charges and double bonds are all stated.

use super::Element;
use super::matching::Matching;
use super::skeleton::{Bond, Link, Order, Skeleton};
use super::smiles::invalid;
use crate::Result;

/// Gives what is chemically impossible about the molecule, which is then left as written.
pub(super) fn settle(skeleton: &mut Skeleton) -> Result<Vec<String>> {
    confine_aromaticity_to_rings(skeleton)?;
    separate_charges(skeleton);
    let needs_double_bond = imply_hydrogens(skeleton);
    let mut faults = Vec::from_iter(kekulise(skeleton, &needs_double_bond));
    faults.extend(overfull_atom(skeleton));
    absorb_hydrogens(skeleton);
    Ok(faults)
}

/// A bond between two aromatic rings, as in `c1ccccc1c1ccccc1`, is a single one.
fn confine_aromaticity_to_rings(skeleton: &mut Skeleton) -> Result<()> {
    for bond in &mut skeleton.bonds {
        if bond.order == Order::Aromatic && bond.is_in_ring {
            // `C:C` may stand for `cc`.
            skeleton.atoms[bond.from].is_aromatic = true;
            skeleton.atoms[bond.to].is_aromatic = true;
        } else if bond.order == Order::Aromatic {
            bond.order = Order::Single;
        }
    }
    let mut atoms = skeleton.atoms.iter();
    match atoms.find(|atom| atom.is_aromatic && !atom.is_in_ring) {
        Some(atom) => {
            let label = atom.label();
            let fault = format!("`{label}` is aromatic but in no ring; write it as a capital");
            Err(invalid(atom.position, fault))
        }
        None => Ok(()),
    }
}

/// Nitro groups, N-oxides, azides and perchlorates are written both with extra bonds, `N(=O)=O`,
/// and with charges, `[N+](=O)[O-]`. This takes the first spelling to the second.
fn separate_charges(skeleton: &mut Skeleton) {
    for centre in 0..skeleton.atoms.len() {
        for link in surplus_bonds(skeleton, centre) {
            let bond = &mut skeleton.bonds[link.bond];
            bond.order = match bond.order {
                Order::Triple => Order::Double,
                _ => Order::Single,
            };
            skeleton.atoms[centre].charge += 1;
            skeleton.atoms[link.neighbour].charge -= 1;
        }
    }
}

/// The multiple bonds of `centre` that stand for a pair of charges.
fn surplus_bonds(skeleton: &Skeleton, centre: usize) -> Vec<Link> {
    let atom = &skeleton.atoms[centre];
    let element_at = |link: &Link| skeleton.atoms[link.neighbour].element;
    let to_oxygen = |link: &Link| element_at(link) == Element::OXYGEN;
    let multiple = || skeleton.multiple_bonds(centre).copied();
    // An aromatic atom has a double bond still to come.
    let valence = skeleton.used_valence(centre) + i32::from(atom.is_aromatic);
    if atom.charge != 0 {
        Vec::new()
    } else if atom.element == Element::NITROGEN && valence == 5 {
        let to_last_nitrogen = |link: &Link| {
            element_at(link) == Element::NITROGEN && skeleton.order(link) == Order::Triple
        };
        let surplus = multiple().find(to_oxygen);
        Vec::from_iter(surplus.or_else(|| multiple().find(to_last_nitrogen)))
    } else if atom.element.is_halogen() && skeleton.links[centre].iter().all(to_oxygen) {
        multiple().collect()
    } else {
        Vec::new()
    }
}

/// Fills the valence of each atom without brackets with hydrogens. An aromatic atom with room to
/// spare keeps one place for a double bond, and the result says which atoms did.
fn imply_hydrogens(skeleton: &mut Skeleton) -> Vec<bool> {
    let mut needs_double_bond = Vec::new();
    for index in 0..skeleton.atoms.len() {
        let used = skeleton.used_valence(index);
        let atom = &mut skeleton.atoms[index];
        let spare = atom.element.valence_for(atom.charge, used) - used;
        let keeps_a_place = atom.is_aromatic && spare > 0;
        if !atom.is_bracketed {
            atom.hydrogens = spare - i32::from(keeps_a_place);
        }
        needs_double_bond.push(keeps_a_place);
    }
    needs_double_bond
}

/// Makes the aromatic bonds single and double, so that each atom that needs a double bond has one.
/// If that cannot be done, they stay aromatic and this says why.
fn kekulise(skeleton: &mut Skeleton, needs_double_bond: &[bool]) -> Option<String> {
    let links = skeleton.links_where(|bond| {
        bond.order == Order::Aromatic && needs_double_bond[bond.from] && needs_double_bond[bond.to]
    });
    let mut matching = Matching::new(&links);
    matching.maximise();
    let is_left_over = |&atom: &usize| needs_double_bond[atom] && matching.partners[atom].is_none();
    if let Some(atom) = (0..links.len()).find(is_left_over) {
        let position = skeleton.atoms[atom].position;
        return Some(format!(
            "the aromatic ring at position {position} cannot have alternating bonds, as when \
             `[nH]` is written `n`"
        ));
    }
    for bond in &mut skeleton.bonds {
        if bond.order == Order::Aromatic {
            let is_paired = matching.partners[bond.from] == Some(bond.to);
            bond.order = if is_paired {
                Order::Double
            } else {
                Order::Single
            };
        }
    }
    for atom in &mut skeleton.atoms {
        atom.is_aromatic = false;
    }
    None
}

/// The first atom that has more bonds than its octet allows.
fn overfull_atom(skeleton: &Skeleton) -> Option<String> {
    skeleton.atoms.iter().enumerate().find_map(|(index, atom)| {
        let used = skeleton.used_valence(index);
        let most = atom.element.usual_valence(atom.charge)?;
        (atom.element.keeps_octet() && used > most).then(|| {
            let label = atom.label();
            let position = atom.position;
            format!("`{label}` at position {position} has {used} bonds, but can have only {most}")
        })
    })
}

/// Counts each `[H]` with the atom that bears it, as if it had been implied.
fn absorb_hydrogens(skeleton: &mut Skeleton) {
    let written = std::mem::take(skeleton);
    let is_hydrogen = |atom: usize| written.atoms[atom].element == Element::HYDROGEN;
    let is_absorbed = |index: usize| {
        let atom = &written.atoms[index];
        let has_bearer = matches!(written.links[index][..], [link] if !is_hydrogen(link.neighbour));
        is_hydrogen(index) && atom.isotope == 0 && atom.charge == 0 && has_bearer
    };
    let mut new_indices = Vec::new();
    for (index, atom) in written.atoms.iter().enumerate() {
        let links = written.links[index].iter();
        let mut atom = atom.clone();
        atom.hydrogens += links.filter(|link| is_absorbed(link.neighbour)).count() as i32;
        new_indices.push((!is_absorbed(index)).then(|| skeleton.add_atom(atom)));
    }
    for &bond in &written.bonds {
        if let (Some(from), Some(to)) = (new_indices[bond.from], new_indices[bond.to]) {
            skeleton.add_bond(Bond { from, to, ..bond });
        }
    }
}
