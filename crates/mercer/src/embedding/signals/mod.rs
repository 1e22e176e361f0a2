//! Embeddings of signals: as functions in [`l2`], as distributions of their short [`windows`], and as
//! [`ranked`] features of their shapes.
//!
//! | Term | Meaning |
//! |---|---|
//! | axis | what a signal runs along, such as time or wavelength |
//! | place | a point on the axis |
//! | reading | the value of each channel at one place |
//! | grid | the places of one signal's readings |
//! | [`curve`] | one channel of one signal, as a function on the whole axis |
//! | knot | a place at which a curve may bend |
//! | [stretch](stretches) | the part of the axis that is nearest to one reading |

mod axis;
mod coverage;
mod curve;
mod defaults;
mod l2;
mod ranked;
mod stretches;
mod windows;

use mercer_linalg::{View, multiply};

pub(super) use defaults::defaults;
pub(crate) use l2::EvenGrid;

use super::Entry;
use crate::data::{Inputs, Matrix, Signals};
use crate::error::ensure;
use crate::{Error, Result, Spec, message, setting};

pub(super) const ENTRIES: &[&Entry] = &[
    &l2::L2,
    &windows::WINDOWS,
    &ranked::FILTERS,
    &ranked::SHAPELETS,
    &ranked::INTERVALS,
];

/// `given` with only the parameters that `entry` lists, in that order. Those that all embeddings
/// take, such as `weight`, are left out.
fn canonical_spec(entry: &Entry, given: &Spec) -> Spec {
    let mut spec = Spec::new(entry.name);
    for &(key, _) in entry.keys {
        if let Some(value) = given.get(key) {
            spec = spec.with(key, value);
        }
    }
    spec
}

/// The examples of `inputs`, which must be signals.
pub(crate) fn as_signals(inputs: &Inputs) -> Result<&Signals> {
    let Inputs::Signals(signals) = inputs else {
        let kind = inputs.kind();
        return Err(Error::data(message![
            "signals are needed, but this is {kind} data; set ",
            setting("kind").to("signal")
        ]));
    };
    Ok(signals)
}

/// The examples of `inputs`, which must be signals with this many channels.
fn as_signals_with(inputs: &Inputs, channels: usize) -> Result<&Signals> {
    let signals = as_signals(inputs)?;
    let found = channel_count(signals);
    ensure!(
        found == channels,
        "these signals have {found} channels, but the training signals have {channels}"
    );
    Ok(signals)
}

fn channel_count(signals: &Signals) -> usize {
    signals.readings().columns()
}

/// The vector v = Σ aᵢρ(rowsᵢ) + b·ρ(x) along which each new example x is explained, given the
/// images of both sets. A row of `directions` holds the aᵢ, and then b.
fn direction_vectors(row_images: &Matrix, new_images: &Matrix, directions: &Matrix) -> Matrix {
    let rows = row_images.rows();
    let new = new_images.rows();
    let features = row_images.columns();
    let row_coefficients = Matrix::from_fn(new, rows, |j, i| directions.row(j)[i]);
    let mut vectors = Matrix::zeros(new, features);
    multiply(
        View::new(row_coefficients.values(), new, rows),
        View::new(row_images.values(), rows, features),
        vectors.values_mut(),
    );
    for (j, image) in new_images.iter().enumerate() {
        let self_coefficient = directions.row(j)[rows];
        for (sum, feature) in vectors.row_mut(j).iter_mut().zip(image) {
            *sum += self_coefficient * feature;
        }
    }
    vectors
}

/// Σ weightsᵢ·imagesᵢ, the image of the reference that an explanation compares an example with.
fn mean_image(images: &Matrix, weights: &[f64]) -> Vec<f64> {
    let mut mean = vec![0.0; images.columns()];
    for (image, weight) in images.iter().zip(weights) {
        for (sum, feature) in mean.iter_mut().zip(image) {
            *sum += weight * feature;
        }
    }
    mean
}

#[cfg(test)]
mod testing;
