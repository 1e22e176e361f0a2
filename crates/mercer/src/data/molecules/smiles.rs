//! The syntax of SMILES: OpenSMILES, with the dative bonds and long ring numbers that RDKit writes.
//!
//! This gives the atoms and bonds as written, and knows no chemistry.

use std::collections::BTreeMap;

use super::Element;
use super::skeleton::{Atom, Bond, Order, Skeleton};
use crate::{Error, Result};

/// A protein of 500 residues has fewer. Some steps take time in the square of this.
const MAX_ATOMS: usize = 5000;
/// No isotope, charge or ring number needs more.
const MAX_DIGITS: usize = 5;

/// The atoms that need no brackets. Those of two letters come first, so that `Cl` is not `C`.
const BARE_SYMBOLS: [&str; 17] = [
    "Cl", "Br", "B", "C", "N", "O", "P", "S", "F", "I", "b", "c", "n", "o", "p", "s", "*",
];
const AROMATIC_SYMBOLS: [&str; 10] = ["se", "te", "as", "si", "b", "c", "n", "o", "p", "s"];
/// The shapes that may follow `@`, each with a number.
const STEREO_CLASSES: [&str; 5] = ["TH", "AL", "SP", "TB", "OH"];
/// `/` and `\` only mark the geometry of a double bond nearby, so they leave the order unsaid.
const BOND_SYMBOLS: [(&str, Option<Order>); 9] = [
    ("->", Some(Order::Dative)),
    ("<-", Some(Order::Dative)),
    ("-", Some(Order::Single)),
    ("=", Some(Order::Double)),
    ("#", Some(Order::Triple)),
    ("$", Some(Order::Quadruple)),
    (":", Some(Order::Aromatic)),
    ("/", None),
    ("\\", None),
];

/// The error for a `fault` at a position, in characters from 1.
pub(super) fn invalid(position: usize, fault: impl AsRef<str>) -> Error {
    let fault = fault.as_ref();
    Error::data(format!("invalid SMILES at position {position}: {fault}"))
}

/// White space ends the string. What follows is a name or a comment.
pub(super) fn parse(text: &str) -> Result<Skeleton> {
    let text = text.split([' ', '\t']).next().unwrap_or_default();
    let mut parser = Parser {
        length: text.len(),
        rest: text,
        skeleton: Skeleton::default(),
        branches: Vec::new(),
        rings: BTreeMap::new(),
    };
    parser.read_all()?;
    Ok(parser.skeleton)
}

/// A branch or ring that has been opened.
struct Opening {
    atom: usize,
    position: usize,
    /// The order of a ring's closing bond, if it was given here.
    order: Option<Order>,
}

struct Parser<'a> {
    length: usize,
    rest: &'a str,
    skeleton: Skeleton,
    branches: Vec<Opening>,
    /// By their numbers.
    rings: BTreeMap<u32, Opening>,
}

impl Parser<'_> {
    fn read_all(&mut self) -> Result<()> {
        // The atom that the next bond starts from.
        let mut current = self.atom()?;
        while !self.rest.is_empty() {
            let position = self.position();
            if self.take(")") {
                let unopened = || invalid(position, "`)` closes no branch; remove it or add a `(`");
                current = self.branches.pop().ok_or_else(unopened)?.atom;
                continue;
            }
            let opens_branch = self.take("(");
            if opens_branch {
                self.branches.push(Opening {
                    atom: current,
                    position,
                    order: None,
                });
            }
            if self.take(".") {
                current = self.atom()?;
                continue;
            }
            let order = self.bond_order();
            let position = self.position();
            if !opens_branch && let Some(number) = self.ring_number()? {
                let end = Opening {
                    atom: current,
                    position,
                    order,
                };
                self.open_or_close_ring(number, end)?;
            } else {
                let next = self.atom()?;
                self.join(current, next, order);
                current = next;
            }
        }
        if let Some(branch) = self.branches.last() {
            return Err(invalid(branch.position, "`(` is never closed; add a `)`"));
        }
        if let Some((number, ring)) = self.rings.first_key_value() {
            let fault = format!("ring {number} is never closed; repeat its number at the far end");
            return Err(invalid(ring.position, fault));
        }
        Ok(())
    }

    /// Only ASCII is ever taken, so bytes count characters.
    fn position(&self) -> usize {
        self.length - self.rest.len() + 1
    }

    /// Moves past `token`, if that comes next.
    fn take(&mut self, token: &str) -> bool {
        let after = self.rest.strip_prefix(token);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn take_any(&mut self, tokens: &[&'static str]) -> Option<&'static str> {
        tokens.iter().copied().find(|token| self.take(token))
    }

    /// Takes up to `most` digits.
    fn number(&mut self, most: usize) -> Option<u32> {
        let bytes = self.rest.bytes().take(most);
        let count = bytes.take_while(u8::is_ascii_digit).count();
        let (digits, after) = self.rest.split_at(count);
        self.rest = after;
        digits.parse().ok()
    }

    fn expected(&self, what: &str) -> Error {
        let found = match self.rest.chars().next() {
            Some(character) => format!("`{}`", character.escape_debug()),
            None => "the end".into(),
        };
        let fault = format!("expected {what}, but found {found}; mend the string");
        invalid(self.position(), fault)
    }

    fn bond_order(&mut self) -> Option<Order> {
        let written = BOND_SYMBOLS.iter().find(|(symbol, _)| self.take(symbol));
        written.and_then(|&(_, order)| order)
    }

    /// `1`, `%12` or `%(123)`.
    fn ring_number(&mut self) -> Result<Option<u32>> {
        if !self.take("%") {
            return Ok(self.number(1));
        }
        let number = if self.take("(") {
            self.number(MAX_DIGITS).filter(|_| self.take(")"))
        } else {
            self.number(2)
        };
        number
            .map(Some)
            .ok_or_else(|| self.expected("a ring number"))
    }

    fn open_or_close_ring(&mut self, number: u32, end: Opening) -> Result<()> {
        let Some(start) = self.rings.remove(&number) else {
            self.rings.insert(number, end);
            return Ok(());
        };
        let mut links = self.skeleton.links[end.atom].iter();
        if start.atom == end.atom || links.any(|link| link.neighbour == start.atom) {
            let fault = format!("ring {number} has fewer than three atoms; check its numbers");
            return Err(invalid(end.position, fault));
        }
        if start.order.zip(end.order).is_some_and(|(a, b)| a != b) {
            let fault = format!("the ends of ring {number} give different bonds; give one");
            return Err(invalid(end.position, fault));
        }
        self.join(start.atom, end.atom, start.order.or(end.order));
        Ok(())
    }

    fn join(&mut self, from: usize, to: usize, order: Option<Order>) {
        let atoms = &self.skeleton.atoms;
        let implied = if atoms[from].is_aromatic && atoms[to].is_aromatic {
            Order::Aromatic
        } else {
            Order::Single
        };
        self.skeleton.add_bond(Bond {
            from,
            to,
            order: order.unwrap_or(implied),
            is_in_ring: false,
        });
    }

    /// Reads an atom, and gives its index.
    fn atom(&mut self) -> Result<usize> {
        let position = self.position();
        if self.skeleton.atoms.len() == MAX_ATOMS {
            let fault = format!("there are over {MAX_ATOMS} atoms; give polymers as sequences");
            return Err(invalid(position, fault));
        }
        let atom = if self.take("[") {
            self.bracketed_atom(position)?
        } else {
            let symbol = self.take_any(&BARE_SYMBOLS);
            let atom = symbol.and_then(|symbol| atom_of(symbol, position));
            atom.ok_or_else(|| self.expected("an atom, such as `C` or `[Na+]`"))?
        };
        Ok(self.skeleton.add_atom(atom))
    }

    /// What follows `[`: isotope, element, stereo mark, hydrogens, charge and class, then `]`.
    fn bracketed_atom(&mut self, position: usize) -> Result<Atom> {
        let isotope = self.number(MAX_DIGITS).unwrap_or(0);
        let symbol = self.take_any(&AROMATIC_SYMBOLS).or_else(|| self.element());
        let atom = symbol.and_then(|symbol| atom_of(symbol, position));
        let mut atom = atom.ok_or_else(|| self.expected("an element"))?;
        atom.isotope = isotope;
        atom.is_bracketed = true;
        if self.take_any(&["@@", "@"]).is_some() && self.take_any(&STEREO_CLASSES).is_some() {
            self.number(2);
        }
        if self.take("H") {
            atom.hydrogens = self.number(1).unwrap_or(1) as i32;
        }
        atom.charge = self.charge();
        // A class maps atoms across a reaction, and says nothing of the molecule.
        if self.take(":") && self.number(MAX_DIGITS).is_none() {
            return Err(self.expected("the number of an atom class"));
        }
        if !self.take("]") {
            return Err(self.expected("`]`"));
        }
        Ok(atom)
    }

    /// Takes the symbol of an element, of two letters if there is one.
    fn element(&mut self) -> Option<&'static str> {
        let of_length = |length: usize| Element::of_symbol(self.rest.get(..length)?);
        let symbol = of_length(2).or_else(|| of_length(1))?.symbol();
        self.take(symbol);
        Some(symbol)
    }

    /// `+`, `++` or `+2`, and the same with `-`.
    fn charge(&mut self) -> i32 {
        let Some(sign) = self.take_any(&["+", "-"]) else {
            return 0;
        };
        let size = self.number(2).unwrap_or_else(|| {
            let repeats = std::iter::repeat_with(|| self.take(sign)).take(MAX_DIGITS);
            1 + repeats.take_while(|&is_repeated| is_repeated).count() as u32
        });
        if sign == "+" {
            size as i32
        } else {
            -(size as i32)
        }
    }
}

/// The neutral atom of a symbol, which is aromatic if it begins in lower case.
fn atom_of(symbol: &str, position: usize) -> Option<Atom> {
    let mut capitalised = symbol.to_owned();
    capitalised[..1].make_ascii_uppercase();
    Some(Atom {
        element: Element::of_symbol(&capitalised)?,
        isotope: 0,
        charge: 0,
        hydrogens: 0,
        is_aromatic: capitalised != symbol,
        is_in_ring: false,
        is_bracketed: false,
        position,
    })
}
