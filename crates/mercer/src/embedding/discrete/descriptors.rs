//! `descriptors`: a molecule's size and make-up, as a short dense vector.
//!
//! ```text
//! ρ(x)ⱼ = √(descriptor j of x) / sⱼ
//! ```
//!
//! Each descriptor is a sum over the atoms, and sⱼ is the deviation of its root over the training
//! molecules. Fingerprints are compared as shares, and so hardly see size. These do, and they set
//! bulk properties such as solubility. The root makes a first halogen count for more than a tenth.

use std::sync::Arc;

use super::{Structure, not_injective, shares};
use crate::data::molecules::{Atom, Element, Order, Skeleton};
use crate::data::{Inputs, Kind, Matrix, Molecule};
use crate::embedding::{Arrays, Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::spec::Grid;
use crate::{Claim, Result, Run, Spec, parallel, stats};

const COUNT: usize = 20;
/// The least sⱼ, so that a descriptor which few molecules have does not rule the distances.
const MIN_DEVIATION: f64 = 0.5;

pub(super) const DESCRIPTORS: Entry = Entry {
    name: "descriptors",
    kinds: &[Kind::Molecule],
    keys: &[],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build,
    sweep: None,
};

/// What one atom adds to each descriptor. None is negative.
fn of_atom(skeleton: &Skeleton, index: usize) -> [f64; COUNT] {
    let Skeleton {
        atoms,
        bonds,
        links,
    } = skeleton;
    let atom = &atoms[index];
    let own_links = || links[index].iter();
    let is_polar = |atom: &Atom| matches!(atom.element, Element::NITROGEN | Element::OXYGEN);
    let has_polar_neighbour = own_links().any(|link| is_polar(&atoms[link.neighbour]));
    let has_multiple_bond = skeleton.multiple_bonds(index).next().is_some();
    let ring_bonds = own_links()
        .filter(|link| bonds[link.bond].is_in_ring)
        .count();
    // Turning a bond to an end atom changes nothing.
    let rotatable_bonds = own_links()
        .filter(|link| skeleton.order(link) == Order::Single && !bonds[link.bond].is_in_ring)
        .filter(|link| links[index].len() > 1 && links[link.neighbour].len() > 1)
        .count();
    let is = |element: Element| atom.element == element;
    let is_carbon = is(Element::CARBON);
    let hydrogens = f64::from(atom.hydrogens);
    [
        // Size: atoms, and protons, which follow the mass.
        1.0,
        f64::from(atom.element.0) + hydrogens,
        // Elements.
        f64::from(is_carbon && !has_polar_neighbour),
        f64::from(is_carbon && has_polar_neighbour),
        f64::from(is(Element::NITROGEN)),
        f64::from(is(Element::OXYGEN)),
        f64::from(is(Element::FLUORINE)),
        f64::from(atom.element.is_halogen() && !is(Element::FLUORINE)),
        f64::from(is(Element::PHOSPHORUS) || is(Element::SULFUR)),
        // Donors of hydrogen bonds, and charges.
        hydrogens * f64::from(is(Element::NITROGEN)),
        hydrogens * f64::from(is(Element::OXYGEN)),
        f64::from(atom.charge > 0),
        f64::from(atom.charge < 0),
        // Saturation.
        f64::from(atom.is_aromatic),
        f64::from(atom.is_aromatic && !is_carbon),
        f64::from(is_carbon && !atom.is_aromatic && !has_multiple_bond),
        f64::from(has_multiple_bond),
        // Shape: atoms of other rings, fusions of rings, and bonds that turn. Each of the last two
        // is shared between two atoms.
        f64::from(atom.is_in_ring && !atom.is_aromatic),
        ring_bonds.saturating_sub(2) as f64 / 2.0,
        rotatable_bonds as f64 / 2.0,
    ]
}

/// The square root of each descriptor, a row a molecule.
fn roots(inputs: &Inputs) -> Result<Matrix> {
    let molecules = Molecule::from_inputs(inputs)?;
    let mut roots = Matrix::zeros(molecules.len(), COUNT);
    for (row, molecule) in molecules.iter().enumerate() {
        let mut sums = [0.0; COUNT];
        for atom in 0..molecule.size() {
            shares::add_scaled(&mut sums, 1.0, &of_atom(molecule.skeleton(), atom));
        }
        roots.row_mut(row).copy_from_slice(&sums.map(f64::sqrt));
    }
    Ok(roots)
}

fn build(_: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let deviations: Vec<f64> = match origin {
        Origin::Training(inputs, _) => {
            let roots = roots(inputs)?;
            let deviation = |j: usize| stats::moments(roots.iter().map(|row| (row[j], 1.0))).1;
            (0..COUNT)
                .map(|j| deviation(j).max(MIN_DEVIATION))
                .collect()
        }
        Origin::Saved(state) => state.numbers("deviations")?.to_vec(),
    };
    ensure!(
        deviations.len() == COUNT,
        "the saved deviations do not match the descriptors"
    );
    Ok(Arc::new(Descriptors { deviations }))
}

struct Descriptors {
    deviations: Vec<f64>,
}

impl Descriptors {
    /// `inputs` are molecules, or the images that a model kept.
    fn images(&self, inputs: &Inputs) -> Result<Matrix> {
        if let Inputs::Dense(images) = inputs {
            ensure!(images.columns() == COUNT, "the saved images are damaged");
            return Ok(images.clone());
        }
        let roots = roots(inputs)?;
        let scaled = |i: usize, j: usize| roots.row(i)[j] / self.deviations[j];
        Ok(Matrix::from_fn(roots.rows(), COUNT, scaled))
    }
}

impl Embedding for Descriptors {
    fn spec(&self) -> Spec {
        Spec::new(DESCRIPTORS.name)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        _: &Run,
    ) -> Result<Embedded<'a>> {
        let columns = columns.map(|columns| self.images(columns)).transpose()?;
        Embedded::dense(self.images(rows)?, columns)
    }

    fn injective(&self, _: bool) -> Claim {
        not_injective(DESCRIPTORS.name, Kind::Molecule)
    }

    fn keep(&self, support: Inputs, _: &Run) -> Result<Inputs> {
        self.images(&support).map(Inputs::Dense)
    }

    fn keeps_images(&self) -> bool {
        true
    }

    fn state(&self) -> Arrays {
        let mut state = Arrays::default();
        state.put_numbers("deviations", &self.deviations);
        state
    }

    /// Each descriptor's term goes to the atoms in proportion to what they add to it.
    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        _: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let row_images = self.images(rows)?;
        let new_images = self.images(new)?;
        let molecules = Molecule::from_inputs(new)?;
        Ok(parallel::map(0..molecules.len(), |i| {
            let image = new_images.row(i);
            let direction = shares::direction(&row_images, image, directions.row(i));
            // With ρ = √d/s, a unit of the descriptor d is worth ρ/d = 1/(ρ·s²).
            let worth = |j: usize| match image[j] {
                0.0 => 0.0,
                coordinate => direction[j] / (coordinate * self.deviations[j].powi(2)),
            };
            let worths: Vec<f64> = (0..COUNT).map(worth).collect();
            let product = |atom| stats::dot(&of_atom(molecules[i].skeleton(), atom), &worths);
            shares::pieces(&Vec::from_iter((0..molecules[i].size()).map(product)))
        }))
    }
}
