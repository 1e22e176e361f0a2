//! Pairing atoms along bonds, each with at most one other. A Kekulé structure is such a matching:
//! its pairs are the double bonds.
//!
//! A matching grows along an *augmenting path*, which joins two unpaired atoms by bonds that are
//! in turn outside and inside the matching. Rings of odd size can hide such a path from a plain
//! search, so this is Edmonds's algorithm, which treats each one that it meets (a *blossom*) as a
//! single atom.

use super::skeleton::Link;

#[derive(Clone)]
pub(super) struct Matching<'a> {
    links: &'a [Vec<Link>],
    pub(super) partners: Vec<Option<usize>>,
}

impl<'a> Matching<'a> {
    /// No pairs yet.
    pub(super) fn new(links: &'a [Vec<Link>]) -> Self {
        let partners = vec![None; links.len()];
        Self { links, partners }
    }

    pub(super) fn pair(&mut self, a: usize, b: usize) {
        self.partners[a] = Some(b);
        self.partners[b] = Some(a);
    }

    /// Pairs as many atoms as can be.
    pub(super) fn maximise(&mut self) {
        for atom in 0..self.links.len() {
            if self.partners[atom].is_none() && !self.links[atom].is_empty() {
                self.augment(atom, &|_, _| true);
            }
        }
    }

    /// Whether the same atoms can be paired in another way, which has `a` with `b` if this does not
    /// and the reverse. Both must be paired.
    pub(super) fn can_shift(&self, a: usize, b: usize) -> bool {
        let mut other = self.clone();
        let (Some(a_partner), Some(b_partner)) = (self.partners[a], self.partners[b]) else {
            return false;
        };
        for atom in [a, b, a_partner, b_partner] {
            other.partners[atom] = None;
        }
        let is_end = |atom: usize| atom == a || atom == b;
        if a_partner == b {
            other.augment(a, &|from, to| !(is_end(from) && is_end(to)))
        } else {
            other.augment(a_partner, &|_, to| !is_end(to))
        }
    }

    /// Pairs `root` by an augmenting path of steps that are `allowed`, if there is one.
    fn augment(&mut self, root: usize, allowed: &dyn Fn(usize, usize) -> bool) -> bool {
        let mut tree = Tree::new(root, self.links.len());
        let mut head = 0;
        while let Some(&atom) = tree.even.get(head) {
            head += 1;
            for &Link { neighbour, .. } in &self.links[atom] {
                let is_inside = tree.bases[atom] == tree.bases[neighbour];
                if is_inside || self.partners[atom] == Some(neighbour) || !allowed(atom, neighbour)
                {
                    continue;
                }
                if tree.is_even[neighbour] {
                    tree.contract(atom, neighbour, &self.partners);
                } else if tree.parents[neighbour].is_none() {
                    tree.parents[neighbour] = Some(atom);
                    let Some(partner) = self.partners[neighbour] else {
                        self.flip(neighbour, &tree.parents);
                        return true;
                    };
                    tree.members.extend([neighbour, partner]);
                    tree.make_even(partner);
                }
            }
        }
        false
    }

    /// Swaps the paired and unpaired bonds of the path from `end` to the root.
    fn flip(&mut self, end: usize, parents: &[Option<usize>]) {
        let mut next = Some(end);
        while let Some(atom) = next
            && let Some(parent) = parents[atom]
        {
            next = self.partners[parent];
            self.pair(atom, parent);
        }
    }
}

/// The alternating paths from one unpaired atom. An atom is *even* if such a path reaches it by an
/// even number of bonds, so that the path may go on along any unpaired bond.
struct Tree {
    members: Vec<usize>,
    /// The even atoms, in the order in which they are searched from.
    even: Vec<usize>,
    is_even: Vec<bool>,
    /// The atom from which each was reached by an unpaired bond.
    parents: Vec<Option<usize>>,
    /// The atom that stands for each one's blossom, or else itself.
    bases: Vec<usize>,
}

impl Tree {
    fn new(root: usize, atoms: usize) -> Self {
        let mut tree = Self {
            members: vec![root],
            even: Vec::new(),
            is_even: vec![false; atoms],
            parents: vec![None; atoms],
            bases: (0..atoms).collect(),
        };
        tree.make_even(root);
        tree
    }

    fn make_even(&mut self, atom: usize) {
        if !std::mem::replace(&mut self.is_even[atom], true) {
            self.even.push(atom);
        }
    }

    /// The bases of the even atoms from `atom` up to the root.
    fn ancestors(&self, atom: usize, partners: &[Option<usize>]) -> Vec<usize> {
        let above = |&base: &usize| Some(self.bases[self.parents[partners[base]?]?]);
        std::iter::successors(Some(self.bases[atom]), above).collect()
    }

    /// Makes one blossom of the odd ring that the bond between two even atoms closes. Either way
    /// round it is open, so all of its atoms become even.
    fn contract(&mut self, a: usize, b: usize, partners: &[Option<usize>]) {
        let above_a = self.ancestors(a, partners);
        let above_b = self.ancestors(b, partners);
        let from_root = above_a.iter().rev().zip(above_b.iter().rev());
        let common = from_root.take_while(|(a, b)| a == b).last();
        let base = *common.expect("both paths end at the root").0;

        let mut is_absorbed = vec![false; self.bases.len()];
        for (mut atom, mut across) in [(a, b), (b, a)] {
            while self.bases[atom] != base
                && let Some(partner) = partners[atom]
                && let Some(above) = self.parents[partner]
            {
                is_absorbed[self.bases[atom]] = true;
                is_absorbed[self.bases[partner]] = true;
                self.parents[atom] = Some(across);
                across = partner;
                atom = above;
            }
        }
        for index in 0..self.members.len() {
            let member = self.members[index];
            if is_absorbed[self.bases[member]] {
                self.bases[member] = base;
                self.make_even(member);
            }
        }
    }
}
