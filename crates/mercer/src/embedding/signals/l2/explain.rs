//! Splitting an inner product along the axis. A reading's piece is the stretch of the domain that is nearest to it.

use super::functions::Functions;
use super::segments::Segments;
use crate::data::{Inputs, Matrix, Signals};
use crate::embedding::Piece;
use crate::embedding::signals::axis::{self, Stretches};
use crate::embedding::signals::{signals_of, vectors};
use crate::{Result, Run, parallel};

/// The most knots in a mean signal, unless one of its signals has more than an eighth as many.
const KNOTS: usize = 16384;

/// Σ weightsᵢ·rowsᵢ after any correction, as one signal, unless their grids have too little in common.
pub(super) fn mean(
    l2: &Functions,
    rows: &Signals,
    weights: &[f64],
    run: &Run,
) -> Result<Option<Signals>> {
    let (grid, channels) = (axis::union(&rows.axis(), &[]), rows.readings().columns());
    if grid.len()
        > (0..rows.len())
            .map(|i| 8 * rows.range(i).len())
            .fold(KNOTS, usize::max)
    {
        return Ok(None);
    }
    let mut sums = Matrix::zeros(channels, grid.len());
    for (i, weight) in weights.iter().enumerate() {
        for channel in 0..channels {
            let curve = l2.curve(rows, i, channel);
            let lines = curve.along(grid.iter().copied());
            sums.row_mut(channel)
                .iter_mut()
                .zip(lines)
                .for_each(|(sum, line)| *sum += weight * line.0);
        }
        run.check()?;
    }
    Signals::new(grid, sums.transposed(), vec![0, sums.columns()]).map(Some)
}

/// For each of `new`, the product of its direction with the `mean` signal, or else with itself, stretch by stretch.
pub(super) fn split(
    l2: &Functions,
    rows: &Signals,
    mean: Option<&Signals>,
    new: &Inputs,
    directions: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    let split = if l2.smooth > 0.0 { smoothed } else { plain };
    split(
        l2,
        rows,
        mean,
        signals_of(new, rows.readings().columns())?,
        directions,
        run,
    )
}

fn smoothed(
    l2: &Functions,
    rows: &Signals,
    mean: Option<&Signals>,
    new: &Signals,
    directions: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    let smoother = l2.smoother(&[rows, new, new], run)?;
    let own = l2.smoothed(new, &smoother, run)?;
    let mean = mean
        .map(|mean| l2.uncorrected().smoothed(mean, &smoother, run))
        .transpose()?;
    let vectors = vectors(&l2.smoothed(rows, &smoother, run)?, &own, directions);
    let split = |j: usize| {
        let (mut stretches, mut left) = (Stretches::new(new, j), l2.measure.domain().0);
        let factor = mean.as_ref().map_or(own.row(j), Matrix::values);
        for (k, node) in smoother.nodes.iter().enumerate() {
            let channels = factor[k..]
                .iter()
                .zip(&vectors.row(j)[k..])
                .step_by(smoother.nodes.len());
            stretches.spread(
                left,
                left + node.width,
                Piece::new(node.mass, channels.map(|(x, v)| x * v).sum()),
            );
            left += node.width;
        }
        run.check().map(|()| stretches.finish())
    };
    parallel::try_map(0..new.len(), split)
}

fn plain(
    l2: &Functions,
    rows: &Signals,
    mean: Option<&Signals>,
    new: &Signals,
    directions: &Matrix,
    run: &Run,
) -> Result<Vec<Vec<Piece>>> {
    let (rows, one) = (l2.all_segments(rows, run)?, Segments::one(&[], &l2.measure));
    let split = |j: usize| {
        let mut stretches = Stretches::new(new, j);
        let owners = |cut: &Segments, stretches: &Stretches| -> Vec<usize> {
            cut.list
                .iter()
                .map(|segment| stretches.owner(segment.end))
                .collect()
        };
        let own = l2.segments(new, j, &stretches.borders);
        let mean = mean.map(|mean| l2.uncorrected().segments(mean, 0, &stretches.borders));
        for (channel, factor) in mean.as_ref().unwrap_or(&own).iter().enumerate() {
            let owners = owners(factor, &stretches);
            for (other, weight) in rows.iter().chain([&own]).zip(directions.row(j)) {
                factor.walk(&other[channel], |k, part| {
                    stretches.pieces[owners[k]].product += weight * part
                });
                run.check()?;
            }
        }
        let cut = Segments::one(&stretches.borders, &l2.measure);
        let owners = owners(&cut, &stretches);
        cut.walk(&one, |k, mass| stretches.pieces[owners[k]].share += mass);
        Ok(stretches.finish())
    };
    parallel::try_map(0..new.len(), split)
}
