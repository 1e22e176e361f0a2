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

use super::by_column::ByColumn;
use super::remembered::Remembered;
use super::{Structure, not_injective, shares};
use crate::data::{Inputs, Kind, Matrix, Tree};
use crate::embedding::{Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::gram::{Gram, INDEXED_WIDTH, Strip, Traits};
use crate::spec::{Domain, Grid};
use crate::{Claim, Result, Run, Spec, parallel};
use forest::{Forest, Names, Parameters, Purpose};
use index::{Groups, Index};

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
    Ok(Arc::new(SubsetTree {
        spec,
        parameters,
        last_stored: Remembered::new(),
    }))
}

struct SubsetTree {
    spec: Spec,
    parameters: Parameters,
    last_stored: Remembered<Tree, Stored>,
}

/// A model's trees, ready for new ones to be compared with.
struct Stored {
    forest: Forest,
    groups: Arc<Groups>,
    squared_norms: Vec<f64>,
}

impl Stored {
    /// The index that compares the trees of `new` with these.
    fn index<'a>(&self, new: &'a Forest, run: &'a Run) -> Index<'a> {
        Index {
            forest: new,
            groups: self.groups.clone(),
            columns: self.forest.trees.len(),
            run,
        }
    }
}

impl SubsetTree {
    /// The forest of `inputs`, if there is memory to match their nodes with each other's and with
    /// those of any `stored` trees.
    fn forest(
        &self,
        inputs: &Inputs,
        stored: Option<&Stored>,
        purpose: Purpose,
        run: &Run,
    ) -> Result<Forest> {
        let others = stored.map(|stored| &stored.forest);
        let no_names = Names::default();
        let known = others.map_or(&no_names, |forest| &forest.names);
        let forest = Forest::new(&Tree::listed(inputs)?, known, self.parameters, run)?;
        for others in others.into_iter().chain([&forest]) {
            run.afford(
                forest.peak_bytes(others, purpose),
                "matching the nodes of the largest tree",
                "cut it into smaller trees",
            )?;
        }
        Ok(forest)
    }

    fn squared_norms(&self, forest: &Forest, run: &Run) -> Result<Vec<f64>> {
        let squared_norms: Vec<f64> = parallel::map(0..forest.trees.len(), |tree| {
            let mut product = [0.0];
            Index::new(forest, tree..tree + 1, run).compare(tree, &mut product);
            product[0]
        });
        run.check()?;
        ensure!(
            squared_norms.iter().all(|&norm| norm < MAX_SQUARED_NORM),
            "a tree has too many fragments for `{}` to count; lower `decay`, or leave \
             `normalize` on",
            self.spec
        );
        Ok(squared_norms)
    }

    fn stored(&self, rows: &Inputs, run: &Run) -> Result<Arc<Stored>> {
        self.last_stored.get_or_make(&Tree::listed(rows)?, || {
            let forest = self.forest(rows, None, Purpose::Compare, run)?;
            Ok(Stored {
                groups: Index::new(&forest, 0..rows.len(), run).groups,
                squared_norms: self.squared_norms(&forest, run)?,
                forest,
            })
        })
    }

    /// The images of stored trees, as `rows`, and of new ones.
    fn across(&self, rows: &Inputs, columns: &Inputs, run: &Run) -> Result<Embedded<'static>> {
        let stored = self.stored(rows, run)?;
        let new = self.forest(columns, Some(&stored), Purpose::Compare, run)?;
        let row_norms = stored.squared_norms.clone();
        let column_norms = self.squared_norms(&new, run)?;
        let run = run.clone();
        let products = ByColumn {
            shape: (rows.len(), columns.len()),
            cost: nanoseconds_per_entry(&stored.forest),
            bytes: stored.forest.bytes() + new.bytes(),
            column: Box::new(move |tree| {
                let mut products = vec![0.0; stored.forest.trees.len()];
                stored.index(&new, &run).compare(tree, &mut products);
                products
            }),
        };
        Embedded::across(Arc::new(products), row_norms, column_norms)
    }
}

fn nanoseconds_per_entry(forest: &Forest) -> f64 {
    const PER_ENTRY: f64 = 5.0;
    // Small, as most pairs of nodes differ in their productions and are never visited.
    const PER_NODE_PAIR: f64 = 0.02;
    let mean_nodes = forest.node_count() as f64 / forest.trees.len().max(1) as f64;
    PER_ENTRY + PER_NODE_PAIR * mean_nodes.powi(2)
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
        if let Some(columns) = columns {
            return self.across(rows, columns, run);
        }
        let forest = self.forest(rows, None, Purpose::Compare, run)?;
        let squared_norms = self.squared_norms(&forest, run)?;
        let products = Products {
            forest,
            squared_norms: squared_norms.clone(),
            run: run.clone(),
        };
        Embedded::across(Arc::new(products), squared_norms.clone(), squared_norms)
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
        let stored = self.stored(rows, run)?;
        let forest = self.forest(new, Some(&stored), Purpose::Explain, run)?;
        let row_index = stored.index(&forest, run);
        let new = Tree::from_inputs(new)?;
        parallel::try_map(0..new.len(), |tree| {
            let children = explain::children(&new[tree]);
            let (row_coefficients, self_coefficient) = directions.row(tree).split_at(rows.len());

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

/// The inner products of the trees of a forest with each other.
struct Products {
    forest: Forest,
    squared_norms: Vec<f64>,
    run: Run,
}

impl Gram for Products {
    fn shape(&self) -> (usize, usize) {
        (self.forest.trees.len(), self.forest.trees.len())
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        Box::new(Index::new(&self.forest, columns.iter().copied(), &self.run))
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.squared_norms[i]
    }

    fn traits(&self) -> Traits {
        Traits {
            cost: nanoseconds_per_entry(&self.forest),
            // The wider a strip is, the more of its trees share each subtree.
            width: INDEXED_WIDTH,
            double: true,
            bytes: self.forest.bytes(),
        }
    }
}
