//! Computing whole matrices and blocks on all threads.

use mercer_simd::Real;
use rayon::prelude::*;

use super::stored::Stored;
use super::{Gram, Value};
use crate::data::{Matrix, pick};
use crate::run::Meter;
use crate::{Result, Run, parallel};

/// How a job of one or more equally shaped matrices is cut into blocks.
pub(crate) struct Plan {
    /// The rows and the columns of each matrix.
    pub(crate) shape: (usize, usize),
    /// The number of matrices.
    pub(crate) layers: usize,
    /// If so, only blocks that touch the lower triangle are computed.
    pub(crate) symmetric: bool,
    /// The rows in a band, and the columns in a strip. A block is where the two cross.
    pub(crate) height: usize,
    pub(crate) width: usize,
}

/// Some rows, with their stretch of each layer's matrix.
struct Band<'a, T> {
    rows: &'a [usize],
    layers: Vec<&'a mut [T]>,
}

/// Computes the matrices of `plan`. `prepare` makes a strip of columns, and `fill` sets a block for
/// each layer, one after the other.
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
    let indices: Vec<usize> = (0..rows.max(columns)).collect();
    let strips = parallel::map(indices[..columns].chunks(width), |part| {
        (part, prepare(part))
    });
    let strips_needed = |band: &Band<T>| match band.rows.last() {
        Some(last) if symmetric => (last + 1).div_ceil(width),
        _ => strips.len(),
    };

    let mut matrices: Vec<Vec<T>> = (0..layers)
        .map(|_| mercer_linalg::zeros(rows * columns))
        .collect();
    let mut bands: Vec<Band<T>> = indices[..rows]
        .chunks(height)
        .map(|rows| Band {
            rows,
            layers: Vec::new(),
        })
        .collect();
    for matrix in &mut matrices {
        for (band, stretch) in bands
            .iter_mut()
            .zip(matrix.chunks_mut((height * columns).max(1)))
        {
            band.layers.push(stretch);
        }
    }

    let meter = Meter::new(
        run,
        "comparing examples",
        bands.iter().map(strips_needed).sum(),
    );
    // Threads draw bands from the bottom, where a triangle's are longest, so that they finish
    // together.
    parallel::try_each_in_turn(bands.into_iter().rev(), |mut band| {
        let mut block = Vec::new();
        for (part, strip) in &strips[..strips_needed(&band)] {
            let layer_size = band.rows.len() * part.len();
            block.resize(layers * layer_size, T::default());
            fill(strip, band.rows, &mut block);
            for (stretch, layer) in band.layers.iter_mut().zip(block.chunks(layer_size)) {
                for (out, row) in stretch.chunks_mut(columns).zip(layer.chunks(part.len())) {
                    out[part[0]..][..part.len()].copy_from_slice(row);
                }
            }
            meter.add(1)?;
        }
        Ok(())
    })?;
    if symmetric {
        parallel::map(&mut matrices, |matrix| mirror(matrix, columns));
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

/// Copies the lower triangle of a square matrix of this `size` to the upper.
pub(crate) fn mirror<T: Real>(values: &mut [T], size: usize) {
    let mut rows: Vec<&mut [T]> = values.chunks_mut(size.max(1)).collect();
    mirror_rows(&mut rows, 0);
}

/// [`mirror`] within the diagonal block whose `rows` begin at row `first`.
///
/// Halving it leaves a rectangle that is read from the lower rows and written to the upper ones, so
/// threads can share it safely, and two smaller diagonal blocks.
fn mirror_rows<T: Real>(rows: &mut [&mut [T]], first: usize) {
    // A square of this side is transposed within the first-level cache.
    const TILE: usize = 16;
    // Fewer rows than this are not worth another thread.
    const TASK_ROWS: usize = 128;
    if rows.len() < 2 {
        return;
    }
    let (upper, lower) = rows.split_at_mut(rows.len() / 2);
    let middle = first + upper.len();
    upper
        .par_chunks_mut(TILE)
        .with_min_len(TASK_ROWS / TILE)
        .enumerate()
        .for_each(|(down, targets)| {
            for (across, sources) in lower.chunks(TILE).enumerate() {
                for (target, column) in targets.iter_mut().zip(first + down * TILE..) {
                    for (out, source) in target[middle + across * TILE..].iter_mut().zip(sources) {
                        *out = source[column];
                    }
                }
            }
        });
    if lower.len() > TASK_ROWS {
        rayon::join(|| mirror_rows(upper, first), || mirror_rows(lower, middle));
    } else {
        mirror_rows(upper, first);
        mirror_rows(lower, middle);
    }
}

/// The entries of `gram` at these rows and columns, as `T`.
fn store<T: Value>(
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    symmetric: bool,
    run: &Run,
) -> Result<Stored<T>> {
    let traits = gram.traits();
    let plan = Plan {
        shape: (rows.len(), columns.len()),
        layers: 1,
        symmetric,
        height: traits.height(),
        width: traits.width,
    };
    let mut layers = assemble(
        &plan,
        |part| gram.strip(&pick(columns, part)),
        // A band is consecutive places among the rows.
        |strip, band, out| T::fill(&**strip, &rows[band[0]..][..band.len()], out),
        run,
    )?;
    Ok(layers.remove(0))
}

/// Stores all of `gram`. A `symmetric` one takes half the work, and comes out exactly symmetric.
pub(crate) fn materialise<T: Value>(
    gram: &dyn Gram,
    symmetric: bool,
    run: &Run,
) -> Result<Stored<T>> {
    let (height, width) = gram.shape();
    let bytes = height as f64 * width as f64 * size_of::<T>() as f64;
    run.afford(
        bytes,
        &format!("a matrix of {height} × {width} examples"),
        "use fewer examples",
    )?;
    let indices: Vec<usize> = (0..height.max(width)).collect();
    store(gram, &indices[..height], &indices[..width], symmetric, run)
}

/// The entries of `gram` at these rows and columns, which are the same if it is `symmetric`.
pub(crate) fn entries(
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    symmetric: bool,
    run: &Run,
) -> Result<Matrix> {
    let stored = store::<f64>(gram, rows, columns, symmetric, run)?;
    Matrix::new(stored.rows, stored.columns, stored.values)
}

/// The entries of `gram` at these rows and columns, as a step too brief to report progress.
pub(crate) fn block(
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    run: &Run,
) -> Result<Matrix> {
    entries(gram, rows, columns, false, &run.untracked())
}
