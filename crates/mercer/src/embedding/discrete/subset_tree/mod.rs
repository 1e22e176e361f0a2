//! `subset-tree`: the tree kernel of Collins and Duffy.
//!
//! A production is the label of a node with the labels of all its children, and a fragment is a
//! connected set of productions. Each pair of equal fragments, one in each tree, adds
//! decay^(the number of its productions) to t. Grouping the pairs by their roots gives
//!
//! ```text
//! t = Σ Δ(n, m), over the nodes n of x and m of y
//! Δ(n, m) = decay·Πᵢ (1 + Δ(child i of n, child i of m)) if n and m have one production, else 0
//! ```
//!
//! In each factor, the 1 is for a fragment that stops at that child, and the Δ for those that go
//! on. A leaf has no production, unless `leaves=true`.
//!
//! [`forest`] merges equal subtrees, and rescales Δ so that it cannot overflow. [`index`] runs the
//! recurrence for one tree against many, and [`explain`] shares the result among the nodes.

mod explain;
mod forest;
mod index;

use std::sync::Arc;

use super::{Structure, not_injective, shares};
use crate::data::{Inputs, Kind, Matrix, Tree};
use crate::embedding::{Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::gram::{Gram, Strip, Traits};
use crate::spec::{Domain, Grid};
use crate::{Claim, Result, Run, Spec, parallel};
use forest::{Forest, Parameters, Purpose};
use index::Index;

/// A squared norm must stay below this, so that sums of a few are still finite.
const MAX_SQUARED_NORM: f64 = 1e300;

pub(super) const SUBSET_TREE: Entry = Entry {
    name: "subset-tree",
    kinds: &[Kind::Tree],
    keys: &[("decay", Domain::Fraction), ("leaves", Domain::Flag)],
    normalize: true,
    grids,
    build,
    sweep: None,
};

fn grids(spec: &Spec, _: &Inputs, _: &Run) -> Result<Vec<Grid>> {
    let decays = [0.05, 0.1, 0.2, 0.4, 0.7, 1.0];
    Ok(vec![Grid::new(spec).choices("decay", &decays, 3..=3, 3)])
}

fn build(spec: &Spec, _: Origin) -> Result<Arc<dyn Embedding>> {
    let parameters = Parameters {
        decay: spec.value("decay")?,
        leaves: spec.value_or("leaves", false)?,
        rescale: spec.value_or("normalize", true)?,
    };
    let spec = spec.clone();
    Ok(Arc::new(SubsetTree { spec, parameters }))
}

struct SubsetTree {
    spec: Spec,
    parameters: Parameters,
}

impl SubsetTree {
    /// The rows and then the columns, if there is memory to match their nodes.
    fn forest(
        &self,
        rows: &Inputs,
        columns: Option<&Inputs>,
        purpose: Purpose,
        run: &Run,
    ) -> Result<Forest> {
        let trees = Tree::rows_then_columns(rows, columns)?;
        let forest = Forest::new(&trees, self.parameters, run)?;
        run.afford(
            forest.peak_bytes(purpose),
            "matching the nodes of the largest tree",
            "cut it into smaller trees",
        )?;
        Ok(forest)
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
        let forest = self.forest(rows, columns, Purpose::Compare, run)?;
        let squared_norms: Vec<f64> = parallel::map(0..forest.trees.len(), |tree| {
            let mut product = [0.0];
            Index::new(&forest, tree..tree + 1, run).compare(tree, &mut product);
            product[0]
        });
        run.check()?;
        ensure!(
            squared_norms.iter().all(|&norm| norm < MAX_SQUARED_NORM),
            "a tree has too many fragments for `{}` to count; lower `decay`, or leave \
             `normalize` on",
            self.spec
        );

        // Without columns of their own, the rows are the columns too.
        let first_column = if columns.is_some() { rows.len() } else { 0 };
        let row_norms = squared_norms[..rows.len()].to_vec();
        let column_norms = squared_norms[first_column..].to_vec();
        let products = Products {
            forest,
            rows: rows.len(),
            first_column,
            squared_norms,
            run: run.clone(),
        };
        Embedded::across(Arc::new(products), row_norms, column_norms)
    }

    fn injective(&self, _: bool) -> Claim {
        not_injective(SUBSET_TREE.name, Kind::Tree)
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let forest = self.forest(rows, Some(new), Purpose::Explain, run)?;
        let row_index = Index::new(&forest, 0..rows.len(), run);
        let new = Tree::from_inputs(new)?;
        parallel::try_map(0..new.len(), |j| {
            let tree = rows.len() + j;
            let children = explain::children(&new[j]);
            let (row_coefficients, self_coefficient) = directions.row(j).split_at(rows.len());

            let mut products = explain::split(&row_index, tree, &children, row_coefficients);
            let self_index = Index::new(&forest, tree..tree + 1, run);
            let with_itself = explain::split(&self_index, tree, &children, self_coefficient);
            for (product, part) in products.iter_mut().zip(with_itself) {
                *product += part;
            }
            run.check()?;
            Ok(shares::pieces(&products))
        })
    }
}

/// The inner products of the first `rows` trees of a forest with those from `first_column` on.
struct Products {
    forest: Forest,
    rows: usize,
    first_column: usize,
    squared_norms: Vec<f64>,
    run: Run,
}

impl Gram for Products {
    fn shape(&self) -> (usize, usize) {
        (self.rows, self.forest.trees.len() - self.first_column)
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        let trees = columns.iter().map(|column| self.first_column + column);
        Box::new(Index::new(&self.forest, trees, &self.run))
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.squared_norms[i]
    }

    fn traits(&self) -> Traits {
        const NANOSECONDS_PER_ENTRY: f64 = 5.0;
        // Small, as most pairs of nodes differ in their productions and are never visited.
        const NANOSECONDS_PER_NODE_PAIR: f64 = 0.02;
        let mean_nodes = self.forest.node_count() as f64 / self.forest.trees.len().max(1) as f64;
        Traits {
            cost: NANOSECONDS_PER_ENTRY + NANOSECONDS_PER_NODE_PAIR * mean_nodes.powi(2),
            // The wider a strip is, the more of its trees share each subtree.
            width: 1024,
            double: true,
            bytes: self.forest.bytes(),
        }
    }
}
