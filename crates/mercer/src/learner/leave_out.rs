//! What ridge regression would predict for each example or group if it were left out, without fitting again.
//!
//! With G = (K + alpha·W⁻¹)⁻¹, the errors on a left-out group g are (G_gg)⁻¹·(G·y)_g.

use rustc_hash::FxHashMap;

use super::dense::{self, Spectrum, column_products, dot, product, row_products};
use super::{Sample, each, ridge};
use crate::data::Matrix;
use crate::gram::Gram;
use crate::{Error, Result, Run, Spec};

/// An eigendecomposition, which serves every penalty, costs about as much as this many Cholesky factors with inverses.
const SHARED: usize = 6;

/// For each spec of `ridge`, the predictions for the sample's rows.
pub(crate) fn predictions(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Vec<Result<Matrix>> {
    let size = sample.rows.len();
    if specs.len() < SHARED {
        let one = |spec: &Spec| {
            run.afford(
                12.0 * (size as f64).powi(2),
                &format!("tuning on {size} examples"),
                "fix alpha",
            )?;
            let root = ridge::factor(gram, sample, spec.value("alpha")?, run)?
                .0
                .inverse_root(&|| !run.cancelled());
            from_root(spec, &Matrix::new(size, size, root)?, sample, run)
        };
        return specs.iter().map(one).collect();
    }
    let all = |Spectrum {
                   values,
                   vectors,
                   roots,
                   floor,
               }| {
        let vectors = Matrix::transposed(&vectors);
        let one = |spec: &Spec| {
            let alpha = spec.value::<f64>("alpha")?.max(floor);
            let shrink: Vec<f64> = values
                .iter()
                .map(|value: &f64| (value + alpha).sqrt().recip())
                .collect();
            from_root(
                spec,
                &Matrix::from_fn(size, size, |i, k| roots[i] * vectors.row(i)[k] * shrink[k]),
                sample,
                run,
            )
        };
        specs.iter().map(one).collect()
    };
    each(specs.len(), Spectrum::new(gram, sample, run).map(all))
}

/// The places in the sample of each group's examples.
fn units(sample: &Sample) -> Vec<Vec<usize>> {
    let (mut units, mut numbers): (Vec<Vec<usize>>, _) = (Vec::new(), FxHashMap::default());
    for (place, &row) in sample.rows.iter().enumerate() {
        let unit = sample.groups.map_or(place, |groups| {
            *numbers.entry(&groups[row]).or_insert(units.len())
        });
        units.resize(units.len().max(unit + 1), Vec::new());
        units[unit].push(place);
    }
    units
}

/// The predictions, given a `root` M with M·Mᵀ = G.
fn from_root(spec: &Spec, root: &Matrix, sample: &Sample, run: &Run) -> Result<Matrix> {
    run.check()?;
    let ((targets, means), rows, center) = (
        ridge::centred(spec, sample)?,
        sample.rows,
        spec.value_or("center", true)?,
    );
    let (count, total) = (means.len(), sample.weight(rows));
    let wanted = Matrix::from_fn(rows.len(), count + 1, |i, k| {
        *targets.row(rows[i]).get(k).unwrap_or(&1.0)
    });
    let (solved, mut predicted) = (
        product(root, &column_products(root, &wanted)),
        sample.values()?.select(rows),
    );
    for unit in units(sample) {
        // The mean that the targets are centred on also changes when the group is left out.
        let weighed = |k: usize| {
            unit.iter()
                .map(|&i| sample.weights[rows[i]] * wanted.row(i)[k])
                .sum::<f64>()
        };
        let shift = |k: usize| {
            if center {
                weighed(k) / (total - weighed(count))
            } else {
                0.0
            }
        };
        let shifts: Vec<f64> = (0..count).map(shift).collect();
        let error = |k: usize, own: &[f64]| own[k] + shifts[k] * own[count];
        let mut errors = Matrix::from_fn(count, unit.len(), |k, j| error(k, solved.row(unit[j])));
        if let [i] = unit[..] {
            let own = dot(root.row(i), root.row(i));
            errors
                .values_mut()
                .iter_mut()
                .for_each(|error| *error /= own);
        } else {
            let own = root.select(&unit);
            let block = row_products(&own, &own);
            let singular =
                || Error::data("the kernel matrix is singular at this penalty; raise alpha");
            dense::factor(unit.len(), |i, j| block.row(i)[j], run)?
                .ok_or_else(singular)?
                .solve(errors.values_mut());
        }
        for (j, &i) in unit.iter().enumerate() {
            predicted
                .row_mut(i)
                .iter_mut()
                .zip(errors.iter())
                .for_each(|(value, errors)| *value -= errors[j]);
        }
    }
    Ok(predicted)
}
