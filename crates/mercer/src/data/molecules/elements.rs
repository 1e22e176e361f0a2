//! The chemical elements, and how many bonds each makes.

/// By atomic number. `*` is SMILES's atom of any element.
const SYMBOLS: [&str; 119] = [
    "*", "H", "He", "Li", "Be", "B", "C", "N", "O", "F", "Ne", "Na", "Mg", "Al", "Si", "P", "S",
    "Cl", "Ar", "K", "Ca", "Sc", "Ti", "V", "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Ga", "Ge",
    "As", "Se", "Br", "Kr", "Rb", "Sr", "Y", "Zr", "Nb", "Mo", "Tc", "Ru", "Rh", "Pd", "Ag", "Cd",
    "In", "Sn", "Sb", "Te", "I", "Xe", "Cs", "Ba", "La", "Ce", "Pr", "Nd", "Pm", "Sm", "Eu", "Gd",
    "Tb", "Dy", "Ho", "Er", "Tm", "Yb", "Lu", "Hf", "Ta", "W", "Re", "Os", "Ir", "Pt", "Au", "Hg",
    "Tl", "Pb", "Bi", "Po", "At", "Rn", "Fr", "Ra", "Ac", "Th", "Pa", "U", "Np", "Pu", "Am", "Cm",
    "Bk", "Cf", "Es", "Fm", "Md", "No", "Lr", "Rf", "Db", "Sg", "Bh", "Hs", "Mt", "Ds", "Rg", "Cn",
    "Nh", "Fl", "Mc", "Lv", "Ts", "Og",
];

/// An element, as its atomic number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element(pub(crate) u8);

impl Element {
    pub(crate) const HYDROGEN: Self = Self(1);
    pub(crate) const CARBON: Self = Self(6);
    pub(crate) const NITROGEN: Self = Self(7);
    pub(crate) const OXYGEN: Self = Self(8);
    pub(crate) const FLUORINE: Self = Self(9);
    pub(crate) const PHOSPHORUS: Self = Self(15);
    pub(crate) const SULFUR: Self = Self(16);

    pub(super) fn of_symbol(symbol: &str) -> Option<Self> {
        let number = SYMBOLS.iter().position(|&known| known == symbol)?;
        Some(Self(number as u8))
    }

    pub(crate) fn symbol(self) -> &'static str {
        SYMBOLS[usize::from(self.0)]
    }

    pub(crate) fn is_halogen(self) -> bool {
        self.outer_electrons() == Some(7)
    }

    /// The electrons in its outer shell, if it is a non-metal whose bonds follow from them.
    pub(super) fn outer_electrons(self) -> Option<i32> {
        match self.symbol() {
            "B" => Some(3),
            "C" | "Si" => Some(4),
            "N" | "P" | "As" => Some(5),
            "O" | "S" | "Se" | "Te" => Some(6),
            "F" | "Cl" | "Br" | "I" => Some(7),
            _ => None,
        }
    }

    /// The number of bonds that fills its octet at this `charge`, a double bond counting twice. An
    /// ion bonds like the neutral atom with as many electrons, so N⁺ makes four, as carbon does.
    pub(super) fn usual_valence(self, charge: i32) -> Option<i32> {
        let electrons = self.outer_electrons()? - charge;
        Some(electrons.min(8 - electrons).max(0))
    }

    /// The least valence that has room for `bonds`, or else `bonds` itself. Below the second row of
    /// the table, each lone pair can open into two more bonds, as in sulfones and phosphates.
    pub(super) fn valence_for(self, charge: i32, bonds: i32) -> i32 {
        let (Some(usual), Some(outer)) = (self.usual_valence(charge), self.outer_electrons())
        else {
            return bonds;
        };
        let most = if self.keeps_octet() {
            usual
        } else {
            outer - charge
        };
        let mut valences = (usual..=most).step_by(2);
        valences.find(|&valence| valence >= bonds).unwrap_or(bonds)
    }

    /// Whether it never has more than eight outer electrons.
    pub(super) fn keeps_octet(self) -> bool {
        self.0 <= Self::FLUORINE.0
    }

    /// Whether it draws the electrons of a double bond away from `other`. Electronegativity rises
    /// to the right of the table, and within a column upwards.
    pub(super) fn pulls_harder_than(self, other: Self) -> bool {
        (self.outer_electrons(), other.0) > (other.outer_electrons(), self.0)
    }
}
