//! Embeddings of signals: as functions in L2, and as distributions of their short windows.

mod axis;
mod curve;
mod l2;

use mercer_linalg::{View, multiply};

use super::Entry;
use crate::data::{Inputs, Matrix, Signals};
use crate::error::ensure;
use crate::{Error, Result, Spec};

pub(super) const ENTRIES: &[&Entry] = &[&l2::L2];

/// The specs that compete when the user names no embedding.
pub(super) fn defaults(_: &Signals) -> Vec<Spec> {
    vec![Spec::new("l2")]
}

fn signals(inputs: &Inputs) -> Result<&Signals> {
    match inputs {
        Inputs::Signals(signals) => Ok(signals),
        _ => Err(Error::data(format!("signals are needed, but this is {} data; set --kind signal", inputs.kind()))),
    }
}

/// The signals of `inputs`, which must have this many channels.
fn signals_of(inputs: &Inputs, channels: usize) -> Result<&Signals> {
    let signals = signals(inputs)?;
    let own = signals.readings().columns();
    ensure!(own == channels, "these signals have {own} channels, but the training signals have {channels}");
    Ok(signals)
}

/// The vector v = Σ aᵢρ(rowsᵢ) + b·ρ(x) of each new example x, given the features of both.
fn vectors(rows: &Matrix, new: &Matrix, directions: &Matrix) -> Matrix {
    let (count, size) = (rows.rows(), rows.columns());
    let weights = Matrix::from_fn(new.rows(), count, |j, i| directions.row(j)[i]);
    let mut vectors = Matrix::zeros(new.rows(), size);
    multiply(
        View::new(weights.values(), new.rows(), count),
        View::new(rows.values(), count, size),
        vectors.values_mut(),
    );
    for (j, own) in new.iter().enumerate() {
        vectors.row_mut(j).iter_mut().zip(own).for_each(|(v, x)| *v += directions.row(j)[count] * x);
    }
    vectors
}

#[cfg(test)]
mod testing;
