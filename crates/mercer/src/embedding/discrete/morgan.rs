//! `morgan`: the circular fingerprint of a molecule, also known as ECFP, as counts that are not
//! folded into bits.
//!
//! It is [`wl`](super::wl) with richer labels: an atom's isotope, element and charge, whether it is
//! aromatic or in a ring, and its numbers of neighbours and hydrogens. Round r counts the
//! environments of radius r.

use std::sync::Arc;

use super::counts::{self, MINMAX, Patterns, SUBLINEAR, Sink};
use super::wl::WeisfeilerLehman;
use crate::data::{Kind, Molecule};
use crate::embedding::{Embedding, Entry, Origin};
use crate::spec::{Domain, Grid};
use crate::{Result, Spec};

pub(super) const MORGAN: Entry = Entry {
    name: "morgan",
    kinds: &[Kind::Molecule],
    keys: &[("radius", Domain::Count(0, 100)), SUBLINEAR, MINMAX],
    normalize: true,
    grids: |spec, _, _| {
        Ok(vec![Grid::new(spec).choices(
            "radius",
            &[1, 2, 3],
            1..=1,
            1,
        )])
    },
    build,
    sweep: None,
};

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let rounds = WeisfeilerLehman {
        iterations: spec.value("radius")?,
        edge_labels: true,
    };
    counts::embedding(Environments(rounds), spec, origin)
}

/// The type of each atom, such as `cD2H1R` for a carbon of benzene, with its degree after the `D`.
pub(super) fn atom_types(molecule: &Molecule) -> Vec<String> {
    let skeleton = molecule.skeleton();
    let of_atom = |(index, label): (usize, &String)| {
        let atom = &skeleton.atoms[index];
        let ring = if atom.is_in_ring { "R" } else { "" };
        format!(
            "{label}D{}H{}{ring}",
            skeleton.links[index].len(),
            atom.hydrogens
        )
    };
    molecule
        .graph()
        .nodes()
        .iter()
        .enumerate()
        .map(of_atom)
        .collect()
}

struct Environments(WeisfeilerLehman);

impl Patterns for Environments {
    type Example = Molecule;

    const KEYS_HOLD_IDS: bool = true;

    fn find(&self, molecule: &Molecule, sink: &mut impl Sink) -> Result<()> {
        let mut labels = Vec::new();
        for (atom, text) in atom_types(molecule).iter().enumerate() {
            labels.push(sink.add(text.as_bytes(), || [atom])?);
        }
        self.0.refine(molecule.graph(), labels, sink)
    }
}
