//! Joining two lists of examples, as an explanation joins a model's support examples and its sample
//! of the others.

use super::{Bags, Histograms, Inputs, Matrix, Signals, Sparse, offsets};
use crate::{Error, Result};

impl Inputs {
    /// These examples and then those of `other`, which have the same form.
    pub(crate) fn chain(&self, other: &Self) -> Result<Self> {
        Ok(match (self, other) {
            (Self::Bags(a), Self::Bags(b)) => Self::Bags(chain_bags(a, b)?),
            (Self::Histograms(a), Self::Histograms(b)) => Self::Histograms(chain_histograms(a, b)?),
            (Self::Signals(a), Self::Signals(b)) => Self::Signals(chain_signals(a, b)?),
            (Self::Dense(a), Self::Dense(b)) => Self::Dense(stack(a, b)?),
            (Self::Sparse(a), Self::Sparse(b)) => Self::Sparse(chain_sparse(a, b)?),
            (Self::Strings(a), Self::Strings(b)) => Self::Strings([&a[..], b].concat()),
            (Self::Graphs(a), Self::Graphs(b)) => Self::Graphs([&a[..], b].concat()),
            (Self::Trees(a), Self::Trees(b)) => Self::Trees([&a[..], b].concat()),
            (Self::Molecules(a), Self::Molecules(b)) => Self::Molecules([&a[..], b].concat()),
            _ => {
                return Err(Error::usage(format!(
                    "{} data has no parts, so it cannot be explained",
                    self.kind()
                )));
            }
        })
    }
}

fn stack(top: &Matrix, bottom: &Matrix) -> Result<Matrix> {
    let values = [top.values(), bottom.values()].concat();
    Matrix::new(top.rows() + bottom.rows(), top.columns(), values)
}

fn chain_bags(a: &Bags, b: &Bags) -> Result<Bags> {
    let points = stack(a.points(), b.points())?;
    let bags = Bags::new(points, offsets::chain(a.offsets(), b.offsets()))?;
    // Masses serve as weights whether or not either side was given any.
    bags.with_weights([a.masses(), b.masses()].concat())
}

fn chain_histograms(a: &Histograms, b: &Histograms) -> Result<Histograms> {
    let centres = chain_bags(a.centres(), b.centres())?;
    Histograms::new(centres, stack(a.widths(), b.widths())?)
}

fn chain_signals(a: &Signals, b: &Signals) -> Result<Signals> {
    Signals::new(
        [a.axis(), b.axis()].concat(),
        stack(a.readings(), b.readings())?,
        offsets::chain(a.offsets(), b.offsets()),
    )
}

fn chain_sparse(a: &Sparse, b: &Sparse) -> Result<Sparse> {
    let (a_offsets, a_indices, a_values) = a.parts();
    let (b_offsets, b_indices, b_values) = b.parts();
    Sparse::new(
        offsets::chain(a_offsets, b_offsets),
        [a_indices, b_indices].concat(),
        [a_values, b_values].concat(),
    )
}
