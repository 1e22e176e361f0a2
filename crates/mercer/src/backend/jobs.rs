//! The jobs that a backend is offered.

use std::sync::OnceLock;

use crate::data::{Inputs, Matrix};
use crate::distribution::base::Base;
use crate::distribution::features::FeatureMap;
use crate::distribution::summary::Summary;
use crate::gram::{self, Gram};
use crate::{Result, Run};

/// The exact inner products of distributions, under bases that all have one binning.
pub(crate) struct PairSums<'a> {
    pub(crate) rows: &'a Inputs,
    /// `None` if they are the rows.
    pub(crate) columns: Option<&'a Inputs>,
    pub(crate) bases: &'a [&'a Base],
}

impl PairSums<'_> {
    /// The distributions of the columns.
    pub(super) fn columns(&self) -> &Inputs {
        self.columns.unwrap_or(self.rows)
    }

    /// The entries of the matrices of all bases.
    pub(super) fn entries(&self) -> f64 {
        self.rows.len() as f64 * self.columns().len() as f64 * self.bases.len() as f64
    }

    /// Whether the budget has room to store those matrices.
    pub(super) fn is_storable(&self, run: &Run) -> bool {
        gram::is_storable(self.entries(), run)
    }
}

/// Hears the means of a bag under a map, by their numbers, as soon as they are computed.
type OnComputed<'a> = &'a (dyn Fn(usize, usize, &[f64]) -> Result<()> + Sync);

/// The means of some distributions under some feature maps, as a table that backends fill in.
pub(crate) struct FeatureMeans<'a> {
    pub(super) inputs: &'a Inputs,
    pub(super) maps: &'a [&'a FeatureMap],
    /// By bag and then by map.
    table: Vec<Vec<OnceLock<Vec<f64>>>>,
    on_computed: OnComputed<'a>,
}

impl<'a> FeatureMeans<'a> {
    /// `known` has the means that are at hand, by bag and then by map.
    pub(crate) fn new(
        inputs: &'a Inputs,
        maps: &'a [&'a FeatureMap],
        known: Vec<Vec<Option<Vec<f64>>>>,
        on_computed: OnComputed<'a>,
    ) -> Self {
        let cell = |means: Option<Vec<f64>>| means.map_or_else(OnceLock::new, OnceLock::from);
        let table = known
            .into_iter()
            .map(|row| row.into_iter().map(cell).collect())
            .collect();
        Self {
            inputs,
            maps,
            table,
            on_computed,
        }
    }

    /// The maps under which this bag has no means yet.
    pub(super) fn missing_maps(&self, bag: usize) -> Vec<usize> {
        (0..self.maps.len())
            .filter(|&map| self.table[bag][map].get().is_none())
            .collect()
    }

    /// The bags that lack the means under some map.
    pub(super) fn unfinished_bags(&self) -> Vec<usize> {
        (0..self.table.len())
            .filter(|&bag| !self.missing_maps(bag).is_empty())
            .collect()
    }

    /// Enters the means of a bag under a map, unless it has them.
    pub(super) fn enter(&self, bag: usize, map: usize, means: Vec<f64>) -> Result<()> {
        (self.on_computed)(bag, map, self.table[bag][map].get_or_init(|| means))
    }

    /// The finished table as a matrix for each map. Rows are freed as they are copied.
    pub(super) fn into_matrices(mut self) -> Result<Vec<Matrix>> {
        let mut matrices = Vec::new();
        for (number, map) in self.maps.iter().enumerate() {
            let width = map.len(self.inputs.width());
            let mut values = Vec::with_capacity(self.table.len() * width);
            for row in &mut self.table {
                values.extend(row[number].take().unwrap_or_default());
            }
            matrices.push(Matrix::new(self.table.len(), width, values)?);
        }
        Ok(matrices)
    }
}

/// A [`Summary`] of some bags, as a list that backends fill in.
pub(crate) struct Summaries<'a> {
    pub(super) inputs: &'a Inputs,
    pub(super) summary: &'a Summary,
    /// For each bag, a row for each of its pieces.
    list: Vec<OnceLock<Matrix>>,
    /// Hears a bag's number and its rows as soon as they are computed.
    on_computed: &'a (dyn Fn(usize, &Matrix) -> Result<()> + Sync),
}

impl<'a> Summaries<'a> {
    /// `known` has the rows of the bags that are at hand.
    pub(crate) fn new(
        inputs: &'a Inputs,
        summary: &'a Summary,
        known: Vec<Option<Matrix>>,
        on_computed: &'a (dyn Fn(usize, &Matrix) -> Result<()> + Sync),
    ) -> Self {
        let cell = |rows: Option<Matrix>| rows.map_or_else(OnceLock::new, OnceLock::from);
        Self {
            inputs,
            summary,
            list: known.into_iter().map(cell).collect(),
            on_computed,
        }
    }

    pub(super) fn unfinished_bags(&self) -> Vec<usize> {
        let is_missing = |&bag: &usize| self.list[bag].get().is_none();
        (0..self.list.len()).filter(is_missing).collect()
    }

    pub(super) fn enter(&self, bag: usize, rows: Matrix) -> Result<()> {
        (self.on_computed)(bag, self.list[bag].get_or_init(|| rows))
    }

    pub(super) fn into_list(self) -> Vec<Matrix> {
        self.list
            .into_iter()
            .filter_map(OnceLock::into_inner)
            .collect()
    }
}

/// Some rows and columns of a Gram matrix.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub(crate) gram: &'a dyn Gram,
    pub(crate) rows: &'a [usize],
    pub(crate) columns: &'a [usize],
    /// Whether the rows and the columns are the same examples in the same order. Such a block takes
    /// half the work, and comes out exactly symmetric.
    pub(crate) symmetric: bool,
}

impl<'a> Block<'a> {
    pub(crate) fn new(gram: &'a dyn Gram, rows: &'a [usize], columns: &'a [usize]) -> Self {
        Self {
            gram,
            rows,
            columns,
            symmetric: false,
        }
    }
}

/// How much an [`Operator`] will be used, which decides whether it is worth moving to a GPU.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(crate) struct Usage {
    /// The functions in one product.
    pub(crate) functions: usize,
    /// About how many products there will be.
    pub(crate) products: usize,
}

/// The pairs (i, αᵢ) of a function Σ αᵢk(xᵢ, ·), by ascending row i of the Gram matrix.
pub(crate) type Terms<'a> = &'a [(usize, f64)];

/// A [`Block`] whose entries are computed anew for each product, and never stored.
pub(crate) trait Operator: Send + Sync {
    /// The values of `functions`, whose terms are among the block's rows, at the block's columns: a
    /// row for each of those columns, and a column for each function.
    fn apply(&self, functions: &[Terms], run: &Run) -> Result<Matrix>;

    /// Σⱼ wⱼk(xᵢ, xⱼ) over the block's columns j, at each of its rows i. It gives a row for each
    /// column w of `weights`. The Gram matrix must be that of some examples with themselves.
    fn adjoint(&self, weights: &Matrix, run: &Run) -> Result<Matrix>;
}
