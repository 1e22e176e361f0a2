//! The subset-tree kernel of Collins and Duffy.
//!
//! A production is a node's label with those of all its children, and a fragment is a connected set of productions.
//! Each fragment that two trees share weighs decay^(its productions).

mod forest;
mod index;

use std::sync::Arc;

use super::{Item, shares};
use crate::data::{Inputs, Kind, Matrix, Tree};
use crate::embedding::{Embedded, Embedding, Entry, Piece};
use crate::error::ensure;
use crate::gram::{Gram, Strip, Traits};
use crate::spec::{Domain, Grid};
use crate::{Claim, Result, Run, Spec, parallel};
use forest::Forest;
use index::Index;

pub(super) const SUBSET_TREE: Entry = Entry {
    name: "subset-tree",
    kinds: &[Kind::Tree],
    keys: &[("decay", Domain::Fraction), ("leaves", Domain::Flag)],
    normalize: true,
    grids: |spec, _, _| {
        Ok(vec![Grid::new(spec).choices(
            "decay",
            &[0.05, 0.1, 0.2, 0.4, 0.7, 1.0],
            3..=3,
            3,
        )])
    },
    build: |spec, _| {
        let (decay, leaves) = (spec.value("decay")?, spec.value_or("leaves", false)?);
        Ok(Arc::new(SubsetTree {
            spec: spec.clone(),
            decay,
            leaves,
            rescale: spec.value_or("normalize", true)?,
        }))
    },
    sweep: None,
};

struct SubsetTree {
    spec: Spec,
    decay: f64,
    /// Whether a leaf is a production of its own, so that trees also match by their words alone.
    leaves: bool,
    /// Whether images will be normalised, so that each may have a unit of its own.
    rescale: bool,
}

impl SubsetTree {
    /// The rows and then the columns. Explanations keep every node's matches, twice over.
    fn forest(
        &self,
        rows: &Inputs,
        columns: Option<&Inputs>,
        explaining: bool,
        run: &Run,
    ) -> Result<Forest> {
        let forest = Forest::new(
            &Tree::chain(rows, columns)?,
            self.decay,
            self.leaves,
            self.rescale,
            run,
        )?;
        let bytes = forest.held(explaining) * if explaining { 16.0 } else { 8.0 };
        run.afford(
            bytes,
            "matching the nodes of the largest tree",
            "cut it into smaller trees",
        )?;
        Ok(forest)
    }
}

/// The inner products of the first `rows` trees of a forest with those from `first` on.
struct Products {
    forest: Forest,
    rows: usize,
    first: usize,
    norms: Vec<f64>,
    run: Run,
}

impl Gram for Products {
    fn shape(&self) -> (usize, usize) {
        (self.rows, self.forest.trees.len() - self.first)
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        Box::new(Index::new(
            &self.forest,
            columns.iter().map(|column| self.first + column),
            &self.run,
        ))
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.norms[i]
    }

    fn traits(&self) -> Traits {
        let nodes: usize = self.forest.trees.iter().map(Vec::len).sum();
        let cost = 5.0 + 0.02 * (nodes as f64 / self.forest.trees.len().max(1) as f64).powi(2);
        Traits {
            cost,
            width: 1024,
            double: true,
            bytes: 16 * nodes + 96 * self.forest.subtrees.len(),
        }
    }
}

impl Embedding for SubsetTree {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let forest = self.forest(rows, columns, false, run)?;
        let norm = |tree: usize| {
            let mut norm = [0.0];
            Index::new(&forest, tree..tree + 1, run).compare(tree, &mut norm);
            norm[0]
        };
        let norms: Vec<f64> = parallel::map(0..forest.trees.len(), norm);
        run.check()?;
        ensure!(
            norms.iter().all(|norm| *norm < 1e300),
            "a tree has too many fragments for `{}` to count; lower `decay`, or leave `normalize` on",
            self.spec
        );
        let (rows, first) = (rows.len(), columns.map_or(0, |_| rows.len()));
        let (own, new) = (norms[..rows].to_vec(), norms[first..].to_vec());
        Embedded::across(
            Arc::new(Products {
                forest,
                rows,
                first,
                norms,
                run: run.clone(),
            }),
            own,
            new,
        )
    }

    fn injective(&self, _: bool) -> Claim {
        super::confuses::<Tree>(SUBSET_TREE.name)
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let forest = self.forest(rows, Some(new), true, run)?;
        let index = Index::new(&forest, 0..rows.len(), run);
        let explain = |(j, tree): (usize, &Tree)| {
            let mut children = vec![Vec::new(); tree.size()];
            tree.parents()
                .iter()
                .enumerate()
                .skip(1)
                .for_each(|(node, &parent)| children[parent].push(node));
            let ((factors, own), tree) = (directions.row(j).split_at(rows.len()), rows.len() + j);
            let mut products = index.split(tree, &children, factors);
            let with_itself = Index::new(&forest, tree..tree + 1, run).split(tree, &children, own);
            products
                .iter_mut()
                .zip(with_itself)
                .for_each(|(sum, part)| *sum += part);
            run.check().map(|()| shares::pieces(&products))
        };
        parallel::try_map(Tree::all(new)?.iter().enumerate(), explain)
    }
}
