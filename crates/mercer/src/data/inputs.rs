//! A list of examples of any one kind.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::{Bags, Cohort, Graph, Histograms, Matrix, Signals, Sparse, Tree};
use crate::error::ensure;
use crate::{Error, Result};

/// What one example is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A bag of points.
    Distribution,
    /// Counts in bins.
    Histogram,
    /// Readings along an axis.
    Signal,
    /// A row of numbers, dense or sparse.
    Vector,
    /// Text, or a biological sequence.
    String,
    /// A labelled graph.
    Graph,
    /// An ordered tree.
    Tree,
    /// A row of kernel values against the training examples.
    Precomputed,
    /// Several named inputs, such as a patient's cells and age.
    Mixed,
}

const KINDS: [(Kind, &str); 9] = [
    (Kind::Distribution, "distribution"),
    (Kind::Histogram, "histogram"),
    (Kind::Signal, "signal"),
    (Kind::Vector, "vector"),
    (Kind::String, "string"),
    (Kind::Graph, "graph"),
    (Kind::Tree, "tree"),
    (Kind::Precomputed, "precomputed"),
    (Kind::Mixed, "mixed"),
];

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            KINDS
                .iter()
                .find(|entry| entry.0 == *self)
                .map_or("", |entry| entry.1),
        )
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The last, `mixed`, comes about through other options.
        let known = || KINDS.map(|entry| entry.1)[..KINDS.len() - 1].join(", ");
        let found = KINDS.iter().find(|entry| entry.1 == text);
        found
            .map(|entry| entry.0)
            .ok_or_else(|| Error::usage(format!("unknown kind `{text}`; use one of {}", known())))
    }
}

/// Examples known only by their kernel values: a row an example, a column a training example.
#[derive(Clone, Debug, PartialEq)]
pub struct Precomputed {
    pub(crate) matrix: Arc<Matrix>,
    /// The rows of `matrix` that are in this selection. For training examples these are also their columns.
    pub(crate) members: Vec<usize>,
}

impl Precomputed {
    /// Wraps a matrix, which is square for training.
    pub fn new(matrix: Matrix) -> Result<Self> {
        matrix.check_values()?;
        Ok(Self {
            members: (0..matrix.rows()).collect(),
            matrix: Arc::new(matrix),
        })
    }

    /// The kernel values of these examples.
    pub fn to_matrix(&self) -> Matrix {
        // A model keeps only its support's places, and no values.
        if self.matrix.rows() == 0 {
            Matrix::zeros(0, self.matrix.columns())
        } else {
            self.matrix.select(&self.members)
        }
    }
}

/// A list of examples of one kind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Inputs {
    /// Bags of points in memory.
    Bags(Bags),
    /// Bags of points that are read when needed.
    Cohort(Cohort),
    /// Histograms.
    Histograms(Histograms),
    /// Signals.
    Signals(Signals),
    /// Vectors, a row each.
    Dense(Matrix),
    /// Sparse vectors.
    Sparse(Sparse),
    /// Strings.
    Strings(Vec<String>),
    /// Graphs.
    Graphs(Vec<Graph>),
    /// Trees.
    Trees(Vec<Tree>),
    /// Kernel values.
    Precomputed(Precomputed),
    /// Several named inputs for each example. The first is the main one.
    Named(Vec<(String, Inputs)>),
}

impl Inputs {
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
            Self::Precomputed(precomputed) => precomputed.members.len(),
            Self::Named(parts) => parts.first().map_or(0, |part| part.1.len()),
        }
    }

    /// Whether there are no examples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of value columns: coordinates, axes or channels, summed over named inputs. Sparse vectors,
    /// strings, graphs, trees and kernel values have none.
    pub fn width(&self) -> usize {
        match self {
            Self::Cohort(cohort) => cohort.dim(),
            Self::Named(parts) => parts.iter().map(|part| part.1.width()).sum(),
            _ => self.table().map_or(0, Matrix::columns),
        }
    }

    /// The number of points, bins, readings, characters or nodes in all; a vector counts as one point.
    pub fn points(&self) -> usize {
        match self {
            Self::Cohort(cohort) => cohort.sizes().sum(),
            Self::Strings(strings) => strings.iter().map(|text| text.chars().count()).sum(),
            Self::Graphs(graphs) => graphs.iter().map(|graph| graph.nodes().len()).sum(),
            Self::Trees(trees) => trees.iter().map(|tree| tree.labels().len()).sum(),
            Self::Named(parts) => parts.first().map_or(0, |part| part.1.points()),
            _ => self.table().map_or(self.len(), Matrix::rows),
        }
    }

    /// The values in memory that stand under the value columns.
    pub(crate) fn table(&self) -> Option<&Matrix> {
        match self {
            Self::Bags(bags) => Some(bags.points()),
            Self::Histograms(histograms) => Some(histograms.centres().points()),
            Self::Signals(signals) => Some(signals.readings()),
            Self::Dense(matrix) => Some(matrix),
            _ => None,
        }
    }

    /// The same examples with `change` applied to their [`table`](Self::table), and, told so, to the widths of bins.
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

    /// The examples at these places, in this order.
    ///
    /// # Panics
    /// If a place is out of range.
    #[must_use]
    pub fn select(&self, examples: &[usize]) -> Self {
        match self {
            Self::Bags(bags) => Self::Bags(bags.select(examples)),
            Self::Cohort(cohort) => Self::Cohort(cohort.select(examples)),
            Self::Histograms(histograms) => Self::Histograms(histograms.select(examples)),
            Self::Signals(signals) => Self::Signals(signals.select(examples)),
            Self::Dense(matrix) => Self::Dense(matrix.select(examples)),
            Self::Sparse(sparse) => Self::Sparse(sparse.select(examples)),
            Self::Strings(strings) => Self::Strings(super::pick(strings, examples)),
            Self::Graphs(graphs) => Self::Graphs(super::pick(graphs, examples)),
            Self::Trees(trees) => Self::Trees(super::pick(trees, examples)),
            Self::Precomputed(Precomputed { matrix, members }) => Self::Precomputed(Precomputed {
                matrix: matrix.clone(),
                members: super::pick(members, examples),
            }),
            Self::Named(parts) => Self::Named(
                parts
                    .iter()
                    .map(|(name, x)| (name.clone(), x.select(examples)))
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
            Self::Named(parts) => parts
                .iter()
                .enumerate()
                .try_for_each(|(place, (name, part))| {
                    ensure!(
                        part.kind() != Kind::Mixed,
                        "input `{name}` holds named inputs; list them side by side"
                    );
                    ensure!(
                        part.len() == self.len(),
                        "input `{name}` has {} examples, not {}",
                        part.len(),
                        self.len()
                    );
                    ensure!(
                        parts[..place].iter().all(|other| other.0 != *name),
                        "two inputs are named `{name}`; rename one"
                    );
                    part.check()
                        .map_err(|error| error.at(format!("input `{name}`")))
                }),
            _ => Ok(()),
        }
    }
}
