//! The atoms and bonds of a molecule.

use super::Element;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Atom {
    pub(crate) element: Element,
    /// The mass number, or 0 for the natural mixture.
    pub(crate) isotope: u32,
    pub(crate) charge: i32,
    pub(crate) hydrogens: i32,
    pub(crate) is_aromatic: bool,
    pub(crate) is_in_ring: bool,
    /// Whether it was written in brackets, where no hydrogens are implied.
    pub(super) is_bracketed: bool,
    /// Where it was written, in characters from 1.
    pub(super) position: usize,
}

impl Atom {
    /// Its isotope, element and charge, as SMILES writes them.
    pub(crate) fn label(&self) -> String {
        let mut label = self.element.symbol().to_owned();
        if self.is_aromatic {
            label.make_ascii_lowercase();
        }
        if self.isotope > 0 {
            label.insert_str(0, &self.isotope.to_string());
        }
        match self.charge {
            0 => label,
            1 => label + "+",
            -1 => label + "-",
            charge => format!("{label}{charge:+}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    /// One atom gives both electrons, as a ligand does to a metal.
    Dative,
    Single,
    Double,
    Triple,
    Quadruple,
    Aromatic,
}

impl Order {
    pub(super) fn symbol(self) -> &'static str {
        match self {
            // Most writers spell a dative bond as a single one.
            Self::Dative | Self::Single => "-",
            Self::Double => "=",
            Self::Triple => "#",
            Self::Quadruple => "$",
            Self::Aromatic => ":",
        }
    }

    /// How much of an atom's valence it takes. For an aromatic bond that is the least it may take.
    pub(crate) fn valence(self) -> i32 {
        match self {
            Self::Dative => 0,
            Self::Single | Self::Aromatic => 1,
            Self::Double => 2,
            Self::Triple => 3,
            Self::Quadruple => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bond {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) order: Order,
    pub(crate) is_in_ring: bool,
}

/// A bond as seen from one of its atoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    pub(crate) neighbour: usize,
    pub(crate) bond: usize,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Skeleton {
    pub(crate) atoms: Vec<Atom>,
    pub(crate) bonds: Vec<Bond>,
    /// The bonds of each atom.
    pub(crate) links: Vec<Vec<Link>>,
}

impl Skeleton {
    /// Gives the new atom's index.
    pub(super) fn add_atom(&mut self, atom: Atom) -> usize {
        self.atoms.push(atom);
        self.links.push(Vec::new());
        self.atoms.len() - 1
    }

    pub(super) fn add_bond(&mut self, bond: Bond) {
        for (atom, neighbour) in [(bond.from, bond.to), (bond.to, bond.from)] {
            let bond = self.bonds.len();
            self.links[atom].push(Link { neighbour, bond });
        }
        self.bonds.push(bond);
    }

    pub(crate) fn order(&self, link: &Link) -> Order {
        self.bonds[link.bond].order
    }

    /// The valence that an atom's bonds and hydrogens take.
    pub(super) fn used_valence(&self, atom: usize) -> i32 {
        let links = self.links[atom].iter();
        let of_bonds: i32 = links.map(|link| self.order(link).valence()).sum();
        of_bonds + self.atoms[atom].hydrogens
    }

    /// An atom's double and triple bonds.
    pub(crate) fn multiple_bonds(&self, atom: usize) -> impl Iterator<Item = &Link> {
        let links = self.links[atom].iter();
        links.filter(|link| self.order(link).valence() > 1)
    }

    /// For each atom, its links along the bonds that pass `test`.
    pub(super) fn links_where(&self, test: impl Fn(&Bond) -> bool) -> Vec<Vec<Link>> {
        let passes = |link: &Link| test(&self.bonds[link.bond]);
        let of_atom = |links: &Vec<Link>| links.iter().copied().filter(passes).collect();
        self.links.iter().map(of_atom).collect()
    }
}
