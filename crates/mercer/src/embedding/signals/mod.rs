//! Embeddings of signals: as functions in L2, and as distributions of their short windows.

mod axis;
mod curve;
mod l2;
mod windows;

use mercer_linalg::{View, multiply};

use self::curve::Curve;
use super::Entry;
use crate::data::{Inputs, Matrix, Signals};
use crate::error::ensure;
use crate::spec::tidy;
use crate::stats::moments;
use crate::{Error, Result, Spec};

pub(super) const ENTRIES: &[&Entry] = &[&l2::L2, &windows::WINDOWS];

/// The spread that L2 adds to the windows' in their default sum. It is small, as windows with a position see much the
/// same, but it makes the sum injective.
const L2_SHARE: f64 = 0.1;

/// The specs that compete when the user names no embedding.
///
/// `l2` and its derivatives suit aligned signals, and windows those that shift. Weights and bandwidths within the sum
/// are fixed, because sets of signals are often too small to choose among many candidates.
pub(super) fn defaults(signals: &Signals) -> Vec<Spec> {
    let weight = Some(L2_SHARE / spread(signals))
        .filter(|weight| weight.is_normal())
        .unwrap_or(1.0);
    let plain = Spec::new("l2")
        .with("derivative", 0)
        .with("weight", tidy(weight));
    vec![
        Spec::new("l2"),
        Spec::combine("sum", vec![Spec::new("windows"), plain]),
    ]
}

/// The mean squared L2 distance of signals from their mean, estimated from some signals at some places.
fn spread(signals: &Signals) -> f64 {
    const SAMPLE: usize = 128;
    let (first, last) = axis::span(signals);
    let width = (last - first) / SAMPLE as f64;
    let channel = |channel| {
        let places = || (0..SAMPLE).map(|k| first + width * (k as f64 + 0.5));
        let values = |i| {
            Curve::of(signals, i, channel)
                .along(places())
                .map(|line| line.0)
                .collect()
        };
        let table: Vec<Vec<f64>> = (0..signals.len())
            .step_by(1 + signals.len() / SAMPLE)
            .map(values)
            .collect();
        (0..SAMPLE)
            .map(|k| {
                width
                    * moments(table.iter().map(|values| (values[k], 1.0)))
                        .1
                        .powi(2)
            })
            .sum::<f64>()
    };
    (0..signals.readings().columns()).map(channel).sum()
}

/// The parameters of `given` that are `entry`'s own, in its order.
fn own_keys(entry: &Entry, given: &Spec) -> Spec {
    let values = entry
        .keys
        .iter()
        .filter_map(|&(key, _)| Some((key, given.get(key)?)));
    values.fold(Spec::new(entry.name), |spec, (key, value)| {
        spec.with(key, value)
    })
}

fn signals(inputs: &Inputs) -> Result<&Signals> {
    match inputs {
        Inputs::Signals(signals) => Ok(signals),
        _ => Err(Error::data(format!(
            "signals are needed, but this is {} data; set --kind signal",
            inputs.kind()
        ))),
    }
}

/// The signals of `inputs`, which must have this many channels.
fn signals_of(inputs: &Inputs, channels: usize) -> Result<&Signals> {
    let signals = signals(inputs)?;
    let own = signals.readings().columns();
    ensure!(
        own == channels,
        "these signals have {own} channels, but the training signals have {channels}"
    );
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
        vectors
            .row_mut(j)
            .iter_mut()
            .zip(own)
            .for_each(|(v, x)| *v += directions.row(j)[count] * x);
    }
    vectors
}

#[cfg(test)]
mod testing;
