//! What ridge regression would predict for each example or group if it were left out, without
//! fitting again.
//!
//! With G = (K + alpha·W⁻¹)⁻¹, the errors on a left-out group g are (G_gg)⁻¹·(G·y)_g. For a single
//! example i that is (G·y)ᵢ/Gᵢᵢ. G is never formed: a *root* M with M·Mᵀ = G gives what is needed.

use rustc_hash::FxHashMap;

use super::dense::{self, column_products, dot, product, row_products};
use super::ridge::{Centred, Factorised};
use super::spectrum::Spectrum;
use super::{Sample, or_all_fail};
use crate::data::Matrix;
use crate::gram::Gram;
use crate::{Error, Result, Run, Spec};

/// An eigendecomposition, which serves every penalty, costs about as much as this many Cholesky
/// factors with their inverses.
const FACTORS_PER_SPECTRUM: usize = 6;

/// For each spec of `ridge`, the predictions for the sample's rows.
pub(crate) fn predictions(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Vec<Result<Matrix>> {
    if specs.len() < FACTORS_PER_SPECTRUM {
        let predict = |spec| by_factor(spec, gram, sample, run);
        specs.iter().map(predict).collect()
    } else {
        or_all_fail(specs.len(), by_spectrum(specs, gram, sample, run))
    }
}

/// From the root M = L⁻ᵀ, where L is the Cholesky factor for this spec's penalty.
fn by_factor(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Matrix> {
    let size = sample.rows.len();
    // A triangle and a square of f64.
    run.afford(
        12.0 * (size as f64).powi(2),
        &format!("tuning on {size} examples"),
        "fix alpha",
    )?;
    let root = Factorised::new(gram, sample, spec.value("alpha")?, run)?
        .factor
        .inverse_root(&|| !run.cancelled());
    from_root(spec, &Matrix::new(size, size, root)?, sample, run)
}

/// From the roots M = W^½·V·(Λ + alpha)^−½, which share one [`Spectrum`].
fn by_spectrum(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Matrix>>> {
    let size = sample.rows.len();
    let spectrum = Spectrum::new(gram, sample, run)?;
    let vectors = spectrum.vectors.transposed();
    let predict = |spec: &Spec| {
        let alpha = spec.value::<f64>("alpha")?.max(spectrum.least_penalty);
        let inverse_root = |value: &f64| (value + alpha).sqrt().recip();
        let inverse_roots: Vec<f64> = spectrum.values.iter().map(inverse_root).collect();
        let root = Matrix::from_fn(size, size, |i, j| {
            spectrum.root_weights[i] * vectors.row(i)[j] * inverse_roots[j]
        });
        from_root(spec, &root, sample, run)
    };
    Ok(specs.iter().map(predict).collect())
}

/// The places in the sample of each group's examples. Without groups, each example is its own.
fn group_members(sample: &Sample) -> Vec<Vec<usize>> {
    let Some(groups) = sample.groups else {
        return (0..sample.rows.len()).map(|place| vec![place]).collect();
    };
    let mut members: Vec<Vec<usize>> = Vec::new();
    let mut numbers = FxHashMap::default();
    for (place, &row) in sample.rows.iter().enumerate() {
        let number = *numbers.entry(&groups[row]).or_insert(members.len());
        if number == members.len() {
            members.push(Vec::new());
        }
        members[number].push(place);
    }
    members
}

/// The predictions, given the `root` M.
fn from_root(spec: &Spec, root: &Matrix, sample: &Sample, run: &Run) -> Result<Matrix> {
    run.check()?;
    let rows = sample.rows;
    let Centred { targets, .. } = Centred::new(spec, sample)?;
    let centres = spec.value_or("center", true)?;
    let target_count = targets.columns();
    let total_weight = sample.weight(rows);

    // A column for each target and then a column of ones, and G times those.
    let ones = target_count;
    let right_sides = Matrix::from_fn(rows.len(), ones + 1, |i, k| {
        *targets.row(rows[i]).get(k).unwrap_or(&1.0)
    });
    let solved = product(root, &column_products(root, &right_sides));

    let mut predicted = sample.values()?.select(rows);
    for group in group_members(sample) {
        // Leaving the group out also lowers the mean that each target is centred on. That adds a
        // shift to y, and so the shift times G·1 to G·y.
        let mut shifts = vec![0.0; target_count];
        if centres {
            let weighted_sum = |k: usize| {
                let term = |&i: &usize| sample.weights[rows[i]] * right_sides.row(i)[k];
                group.iter().map(term).sum::<f64>()
            };
            for (k, shift) in shifts.iter_mut().enumerate() {
                *shift = weighted_sum(k) / (total_weight - weighted_sum(ones));
            }
        }
        let mut errors = Matrix::from_fn(target_count, group.len(), |k, member| {
            let solved = solved.row(group[member]);
            solved[k] + shifts[k] * solved[ones]
        });
        divide_by_block(&mut errors, root, &group, run)?;

        for (member, &i) in group.iter().enumerate() {
            for (value, errors) in predicted.row_mut(i).iter_mut().zip(errors.iter()) {
                *value -= errors[member];
            }
        }
    }
    Ok(predicted)
}

/// Multiplies each row of `vectors` by (G_gg)⁻¹, for the examples g of `group`.
fn divide_by_block(vectors: &mut Matrix, root: &Matrix, group: &[usize], run: &Run) -> Result<()> {
    if let [i] = *group {
        let diagonal = dot(root.row(i), root.row(i));
        for value in vectors.values_mut() {
            *value /= diagonal;
        }
        return Ok(());
    }
    let group_root = root.select(group);
    let block = row_products(&group_root, &group_root);
    let singular = || Error::data("the kernel matrix is singular at this penalty; raise alpha");
    let factor = dense::factor(group.len(), |i, j| block.row(i)[j], run)?.ok_or_else(singular)?;
    factor.solve(vectors.values_mut());
    Ok(())
}
