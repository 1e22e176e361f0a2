//! Computing whole matrices and blocks on all threads.

use std::ops::Range;

use mercer_simd::Real;
use rayon::prelude::*;

use super::{Gram, Stored, Value};
use crate::data::Matrix;
use crate::run::Meter;
use crate::{Result, Run, parallel};

/// How a job of one or more equally shaped matrices is cut into blocks.
pub(crate) struct Plan {
    pub(crate) shape: (usize, usize),
    pub(crate) layers: usize,
    /// If so, only blocks that touch the lower triangle are computed.
    pub(crate) symmetric: bool,
    pub(crate) height: usize,
    pub(crate) width: usize,
}

/// Computes the matrices of `plan`. `prepare` makes a strip of columns, and `fill` sets a block for each layer, one
/// after the other.
pub(crate) fn assemble<T: Real, S: Send + Sync>(
    plan: &Plan,
    prepare: impl Fn(&[usize]) -> S + Sync,
    fill: impl Fn(&S, &[usize], &mut [T]) + Sync,
    run: &Run,
) -> Result<Vec<Stored<T>>> {
    let &Plan {
        shape: (rows, columns),
        layers,
        symmetric,
        height,
        width,
    } = plan;
    let all: Vec<usize> = (0..rows.max(columns)).collect();
    let strips: Vec<(&[usize], S)> =
        parallel::map(all[..columns].chunks(width), |part| (part, prepare(part)));
    let needed = |band: &[usize]| {
        if symmetric {
            (band[band.len() - 1] + 1).div_ceil(width)
        } else {
            strips.len()
        }
    };
    let mut matrices: Vec<Vec<T>> = (0..layers)
        .map(|_| mercer_linalg::zeros(rows * columns))
        .collect();
    let mut bands: Vec<(&[usize], Vec<&mut [T]>)> = all[..rows]
        .chunks(height)
        .map(|band| (band, Vec::new()))
        .collect();
    for matrix in &mut matrices {
        bands
            .iter_mut()
            .zip(matrix.chunks_mut((height * columns).max(1)))
            .for_each(|(band, out)| band.1.push(out));
    }
    let meter = Meter::new(
        run,
        "comparing examples",
        bands.iter().map(|band| needed(band.0)).sum(),
    );
    // Threads draw bands from the bottom, where a triangle's are longest, so that they finish together.
    bands.into_iter().rev().par_bridge().try_for_each_init(
        Vec::new,
        |block, (band, mut outs)| {
            for (part, strip) in &strips[..needed(band)] {
                block.resize(layers * band.len() * part.len(), T::default());
                fill(strip, band, block);
                for (out, layer) in outs.iter_mut().zip(block.chunks(band.len() * part.len())) {
                    for (out, row) in out.chunks_mut(columns).zip(layer.chunks(part.len())) {
                        out[part[0]..][..part.len()].copy_from_slice(row);
                    }
                }
                meter.add(1)?;
            }
            Ok(())
        },
    )?;
    if symmetric {
        matrices.par_iter_mut().for_each(|matrix| {
            mirror(
                &mut matrix.chunks_mut(columns.max(1)).collect::<Vec<_>>(),
                0,
            )
        });
    }
    run.check()?;
    Ok(matrices
        .into_iter()
        .map(|values| Stored {
            rows,
            columns,
            values,
        })
        .collect())
}

/// Copies the lower triangle to the upper, within the `rows` that begin at row `first`.
fn mirror<T: Real>(rows: &mut [&mut [T]], first: usize) {
    const TILE: usize = 16;
    if rows.len() < 2 {
        return;
    }
    let (upper, lower) = rows.split_at_mut(rows.len() / 2);
    let middle = first + upper.len();
    upper
        .par_chunks_mut(TILE)
        .with_min_len(8)
        .enumerate()
        .for_each(|(index, targets)| {
            let from: Range<usize> = first + index * TILE..first + index * TILE + targets.len();
            for (step, sources) in lower.chunks(TILE).enumerate() {
                for (target, column) in targets.iter_mut().zip(from.clone()) {
                    target[middle + step * TILE..]
                        .iter_mut()
                        .zip(sources)
                        .for_each(|(out, source)| *out = source[column]);
                }
            }
        });
    if lower.len() > 128 {
        rayon::join(|| mirror(upper, first), || mirror(lower, middle));
    } else {
        mirror(upper, first);
        mirror(lower, middle);
    }
}

/// Stores all of `gram`. A `symmetric` one takes half the work, and comes out exactly symmetric.
pub(crate) fn materialise<T: Value>(
    gram: &dyn Gram,
    symmetric: bool,
    run: &Run,
) -> Result<Stored<T>> {
    let (traits, shape) = (gram.traits(), gram.shape());
    let what = format!("a matrix of {} × {} examples", shape.0, shape.1);
    run.afford(
        shape.0 as f64 * shape.1 as f64 * size_of::<T>() as f64,
        &what,
        "use fewer examples",
    )?;
    let plan = Plan {
        shape,
        layers: 1,
        symmetric,
        height: traits.height(),
        width: traits.width,
    };
    let mut stored = assemble(
        &plan,
        |part| gram.strip(part),
        |strip, rows, out| T::fill(&**strip, rows, out),
        run,
    )?;
    Ok(stored.remove(0))
}

/// The entries of `gram` at these rows and columns.
pub(crate) fn block(
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    run: &Run,
) -> Result<Matrix> {
    let traits = gram.traits();
    let (shape, pick) = ((rows.len(), columns.len()), crate::data::pick::<usize>);
    let plan = Plan {
        shape,
        layers: 1,
        symmetric: false,
        height: traits.height(),
        width: traits.width,
    };
    let prepare = |part: &[usize]| gram.strip(&pick(columns, part));
    let mut stored = assemble(
        &plan,
        prepare,
        |strip, band, out| strip.double(&pick(rows, band), out),
        &run.untracked(),
    )?;
    Matrix::new(shape.0, shape.1, stored.remove(0).values)
}
