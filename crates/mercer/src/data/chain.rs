//! Joining two lists of examples.

use super::{Bags, Histograms, Inputs, Matrix, Signals, Sparse};
use crate::{Error, Result};

fn stack(a: &Matrix, b: &Matrix) -> Result<Matrix> {
    Matrix::new(
        a.rows() + b.rows(),
        a.columns(),
        [a.values(), b.values()].concat(),
    )
}

fn offsets(a: &[usize], b: &[usize]) -> Vec<usize> {
    a.iter()
        .copied()
        .chain(b[1..].iter().map(|offset| offset + a[a.len() - 1]))
        .collect()
}

fn bags(a: &Bags, b: &Bags) -> Result<Bags> {
    Bags::new(
        stack(a.points(), b.points())?,
        offsets(a.offsets(), b.offsets()),
    )?
    .with_weights([a.masses(), b.masses()].concat())
}

impl Inputs {
    /// These examples and then those of `other`, which have the same form.
    pub(crate) fn chain(&self, other: &Self) -> Result<Self> {
        Ok(match (self, other) {
            (Self::Bags(a), Self::Bags(b)) => Self::Bags(bags(a, b)?),
            (Self::Histograms(a), Self::Histograms(b)) => Self::Histograms(Histograms::new(
                bags(a.centres(), b.centres())?,
                stack(a.widths(), b.widths())?,
            )?),
            (Self::Signals(a), Self::Signals(b)) => {
                let (axis, readings) = (
                    [a.axis(), b.axis()].concat(),
                    stack(a.readings(), b.readings())?,
                );
                Self::Signals(Signals::new(
                    axis,
                    readings,
                    offsets(a.offsets(), b.offsets()),
                )?)
            }
            (Self::Dense(a), Self::Dense(b)) => Self::Dense(stack(a, b)?),
            (Self::Sparse(a), Self::Sparse(b)) => {
                let (a, b) = (a.parts(), b.parts());
                Self::Sparse(Sparse::new(
                    offsets(a.0, b.0),
                    [a.1, b.1].concat(),
                    [a.2, b.2].concat(),
                )?)
            }
            (Self::Strings(a), Self::Strings(b)) => Self::Strings([&a[..], b].concat()),
            (Self::Graphs(a), Self::Graphs(b)) => Self::Graphs([&a[..], b].concat()),
            (Self::Trees(a), Self::Trees(b)) => Self::Trees([&a[..], b].concat()),
            _ => {
                return Err(Error::usage(format!(
                    "{} data has no parts, so it cannot be explained",
                    self.kind()
                )));
            }
        })
    }
}
