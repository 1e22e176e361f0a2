//! A list of examples of any one kind.

use super::{
    Bags, Cohort, Graph, Histograms, Kind, Matrix, Molecule, Precomputed, Signals, Sparse, Tree,
    pick,
};
use crate::Result;
use crate::error::ensure;

/// A list of examples of one [`Kind`]. [`Dataset::new`](super::Dataset::new) takes it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Inputs {
    /// Bags of points in memory.
    Bags(Bags),
    /// Bags of points that are read when needed.
    Cohort(Cohort),
    /// Counts in bins, a histogram an example.
    Histograms(Histograms),
    /// Readings along an axis, such as time or wavelength.
    Signals(Signals),
    /// Vectors, a row each.
    Dense(Matrix),
    /// Vectors of which most entries are zero.
    Sparse(Sparse),
    /// Texts, or biological sequences.
    Strings(Vec<String>),
    /// Labelled graphs, such as networks.
    Graphs(Vec<Graph>),
    /// Ordered trees, such as parses.
    Trees(Vec<Tree>),
    /// Molecules, which every embedding of graphs takes too.
    Molecules(Vec<Molecule>),
    /// Kernel values that were computed elsewhere.
    Precomputed(Precomputed),
    /// Several inputs for each example, as (name, inputs). All list the same examples in the same
    /// order, and the first is the main one.
    Named(Vec<(String, Inputs)>),
}

impl Inputs {
    /// Each of the named inputs, or else the only one.
    pub(crate) fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Named(parts) => parts.iter().map(|(_, part)| part).collect(),
            inputs => vec![inputs],
        }
    }

    /// What one example is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Bags(_) | Self::Cohort(_) => Kind::Distribution,
            Self::Histograms(_) => Kind::Histogram,
            Self::Signals(_) => Kind::Signal,
            Self::Dense(_) | Self::Sparse(_) => Kind::Vector,
            Self::Strings(_) => Kind::String,
            Self::Graphs(_) => Kind::Graph,
            Self::Trees(_) => Kind::Tree,
            Self::Molecules(_) => Kind::Molecule,
            Self::Precomputed(_) => Kind::Precomputed,
            Self::Named(_) => Kind::Mixed,
        }
    }

    /// The number of examples.
    pub fn len(&self) -> usize {
        match self {
            Self::Bags(bags) => bags.len(),
            Self::Cohort(cohort) => cohort.sizes().len(),
            Self::Histograms(histograms) => histograms.centres().len(),
            Self::Signals(signals) => signals.len(),
            Self::Dense(matrix) => matrix.rows(),
            Self::Sparse(sparse) => sparse.len(),
            Self::Strings(strings) => strings.len(),
            Self::Graphs(graphs) => graphs.len(),
            Self::Trees(trees) => trees.len(),
            Self::Molecules(molecules) => molecules.len(),
            Self::Precomputed(precomputed) => precomputed.members.len(),
            Self::Named(parts) => parts.first().map_or(0, |(_, part)| part.len()),
        }
    }

    /// Whether there are no examples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of value columns: coordinates, axes or channels, summed over named inputs. Sparse
    /// vectors, strings, graphs, trees, molecules and kernel values have none.
    pub fn width(&self) -> usize {
        match self {
            Self::Cohort(cohort) => cohort.dim(),
            Self::Named(parts) => parts.iter().map(|(_, part)| part.width()).sum(),
            _ => self.table().map_or(0, Matrix::columns),
        }
    }

    /// The number of points, bins, readings, characters, nodes or atoms in all. A vector counts as one
    /// point, and of named inputs only the main one counts.
    pub fn points(&self) -> usize {
        match self {
            Self::Cohort(cohort) => cohort.sizes().sum(),
            Self::Strings(strings) => strings.iter().map(|text| text.chars().count()).sum(),
            Self::Graphs(graphs) => graphs.iter().map(|graph| graph.nodes().len()).sum(),
            Self::Trees(trees) => trees.iter().map(|tree| tree.labels().len()).sum(),
            Self::Molecules(all) => all.iter().map(|it| it.graph().nodes().len()).sum(),
            Self::Named(parts) => parts.first().map_or(0, |(_, part)| part.points()),
            _ => self.table().map_or(self.len(), Matrix::rows),
        }
    }

    /// The matrix of the value columns, with a row for each point, if it is in memory.
    pub(crate) fn table(&self) -> Option<&Matrix> {
        match self {
            Self::Bags(bags) => Some(bags.points()),
            Self::Histograms(histograms) => Some(histograms.centres().points()),
            Self::Signals(signals) => Some(signals.readings()),
            Self::Dense(matrix) => Some(matrix),
            _ => None,
        }
    }

    /// The same examples with `change(matrix, is_widths)` applied to their [`table`](Self::table)
    /// and to the widths of their bins. Widths are told apart, as a shift must not move them.
    pub(crate) fn map_table(&self, change: impl Fn(&Matrix, bool) -> Matrix) -> Self {
        match self {
            Self::Bags(bags) => Self::Bags(bags.with_points(change(bags.points(), false))),
            Self::Histograms(bins) => Self::Histograms(bins.with_bins(
                change(bins.centres().points(), false),
                change(bins.widths(), true),
            )),
            Self::Signals(signals) => {
                Self::Signals(signals.with_readings(change(signals.readings(), false)))
            }
            Self::Dense(matrix) => Self::Dense(change(matrix, false)),
            other => other.clone(),
        }
    }

    /// The examples at these indices, in this order.
    ///
    /// # Panics
    /// If an index is out of range.
    #[must_use]
    pub fn select(&self, examples: &[usize]) -> Self {
        match self {
            Self::Bags(bags) => Self::Bags(bags.select(examples)),
            Self::Cohort(cohort) => Self::Cohort(cohort.select(examples)),
            Self::Histograms(histograms) => Self::Histograms(histograms.select(examples)),
            Self::Signals(signals) => Self::Signals(signals.select(examples)),
            Self::Dense(matrix) => Self::Dense(matrix.select(examples)),
            Self::Sparse(sparse) => Self::Sparse(sparse.select(examples)),
            Self::Strings(strings) => Self::Strings(pick(strings, examples)),
            Self::Graphs(graphs) => Self::Graphs(pick(graphs, examples)),
            Self::Trees(trees) => Self::Trees(pick(trees, examples)),
            Self::Molecules(molecules) => Self::Molecules(pick(molecules, examples)),
            Self::Precomputed(precomputed) => Self::Precomputed(precomputed.select(examples)),
            Self::Named(parts) => Self::Named(
                parts
                    .iter()
                    .map(|(name, part)| (name.clone(), part.select(examples)))
                    .collect(),
            ),
        }
    }

    /// Checks what the variants' own types cannot.
    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Dense(matrix) => {
                ensure!(
                    matrix.columns() > 0,
                    "the vectors have 0 features; give at least one value column"
                );
                matrix.check_values()
            }
            Self::Named(parts) => check_named(parts, self.len()),
            _ => Ok(()),
        }
    }
}

/// Checks that named inputs are flat, have distinct names, and hold `examples` each.
fn check_named(parts: &[(String, Inputs)], examples: usize) -> Result<()> {
    for (index, (name, part)) in parts.iter().enumerate() {
        ensure!(
            part.kind() != Kind::Mixed,
            "input `{name}` holds named inputs; list them side by side"
        );
        ensure!(
            part.len() == examples,
            "input `{name}` has {} examples, not {examples}",
            part.len()
        );
        ensure!(
            parts[..index].iter().all(|(earlier, _)| earlier != name),
            "two inputs are named `{name}`; rename one"
        );
        part.check()
            .map_err(|error| error.at(format!("input `{name}`")))?;
    }
    Ok(())
}
