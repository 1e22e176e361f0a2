//! Splitting the integral ⟨f, v⟩ = ∫ f·v dµ along the axis.
//!
//! The direction v is a combination of the training signals and the new signal. The function f is
//! the new signal itself, or the reference that it is compared with. Each reading of the new signal
//! gets the integral over its stretch as its product, and the measure of that stretch as its share.

use super::segments::Segments;
use super::space::Space;
use crate::data::{Inputs, Matrix, Signals};
use crate::embedding::Piece;
use crate::embedding::signals::stretches::Stretches;
use crate::embedding::signals::{as_signals_with, axis, channel_count, direction_vectors};
use crate::{Result, Run, parallel};

/// A mean signal has the knots of all its signals, and may always have this many.
const MAX_KNOTS: usize = 16384;
/// It may have more, up to this many times those of its longest signal.
const MAX_GROWTH: usize = 8;

/// Σ weightsᵢ·rowsᵢ, after `snv`, as one signal. `None` if their grids have too little in common.
pub(super) fn mean_signal(
    space: &Space,
    rows: &Signals,
    weights: &[f64],
    run: &Run,
) -> Result<Option<Signals>> {
    let grid = axis::union(&rows.axis(), &[]);
    let longest = (0..rows.len()).map(|i| rows.range(i).len()).max();
    if grid.len() > MAX_KNOTS.max(MAX_GROWTH * longest.unwrap_or(0)) {
        return Ok(None);
    }

    let channels = channel_count(rows);
    let mut sums = Matrix::zeros(channels, grid.len());
    for (i, weight) in weights.iter().enumerate() {
        for channel in 0..channels {
            let curve = space.curve(rows, i, channel);
            let values = curve.values_at(grid.iter().copied());
            for (sum, value) in sums.row_mut(channel).iter_mut().zip(values) {
                *sum += weight * value;
            }
        }
        run.check()?;
    }
    let offsets = vec![0, grid.len()];
    Signals::new(grid, sums.transposed(), offsets).map(Some)
}

/// The pieces of each of `new`, where f is the `reference` from [`mean_signal`], or else that new
/// signal itself.
pub(super) fn split(
    space: &Space,
    rows: &Signals,
    reference: Option<&Signals>,
    new: &Inputs,
    directions: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    let new = as_signals_with(new, channel_count(rows))?;
    if space.is_smoothed() {
        split_smoothed(space, rows, reference, new, directions, run)
    } else {
        split_unsmoothed(space, rows, reference, new, directions, run)
    }
}

/// The integral is a sum over quadrature nodes. Each term is spread over its node's width.
fn split_smoothed(
    space: &Space,
    rows: &Signals,
    reference: Option<&Signals>,
    new: &Signals,
    directions: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    // Each new signal takes memory twice, for its image and for its direction.
    let smoother = space.smoother(&[rows, new, new], run)?;
    let new_images = space.smoothed_images(new, &smoother, run)?;
    let reference_image = reference
        .map(|signal| space.without_snv().smoothed_images(signal, &smoother, run))
        .transpose()?;
    let row_images = space.smoothed_images(rows, &smoother, run)?;
    let vectors = direction_vectors(&row_images, &new_images, directions);
    drop(row_images);

    parallel::try_map(0..new.len(), |j| {
        let image = match &reference_image {
            Some(reference) => reference.row(0),
            None => new_images.row(j),
        };
        let mut stretches = Stretches::new(new, j);
        let mut left = space.measure.domain().first;
        for (k, node) in smoother.nodes.iter().enumerate() {
            let features = image[k..].iter().zip(&vectors.row(j)[k..]);
            let channels = features.step_by(smoother.nodes.len());
            let product = channels.map(|(f, v)| f * v).sum();
            stretches.spread(left, left + node.width, Piece::new(node.mass, product));
            left += node.width;
        }
        run.check()?;
        Ok(stretches.into_pieces())
    })
}

/// f is also cut at the borders of the stretches, so that each of its segments lies in just one.
fn split_unsmoothed(
    space: &Space,
    rows: &Signals,
    reference: Option<&Signals>,
    new: &Signals,
    directions: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    let rows = space.all_segments(rows, run)?;
    parallel::try_map(0..new.len(), |j| {
        let mut stretches = Stretches::new(new, j);
        let borders = &stretches.borders;
        let signal = space.segments(new, j, borders);
        let reference = reference.map(|mean| space.without_snv().segments(mean, 0, borders));

        for (channel, function) in reference.as_ref().unwrap_or(&signal).iter().enumerate() {
            let readings = nearest_readings(function, &stretches);
            for (term, coefficient) in rows.iter().chain([&signal]).zip(directions.row(j)) {
                function.integrate_with(&term[channel], |segment, integral| {
                    stretches.pieces[readings[segment]].product += coefficient * integral;
                });
                run.check()?;
            }
        }
        add_shares(space, &mut stretches);
        Ok(stretches.into_pieces())
    })
}

/// Gives each reading the measure of its stretch, which is ∫ 1·1 dµ over it.
fn add_shares(space: &Space, stretches: &mut Stretches) {
    let one = Segments::one(&stretches.borders, &space.measure);
    let readings = nearest_readings(&one, stretches);
    one.integrate_with(&Segments::one(&[], &space.measure), |segment, mass| {
        stretches.pieces[readings[segment]].share += mass;
    });
}

/// For each segment of `function`, the reading in whose stretch it lies.
fn nearest_readings(function: &Segments, stretches: &Stretches) -> Vec<usize> {
    let ends = function.ends();
    ends.map(|end| stretches.nearest_reading(end)).collect()
}
