//! Exact inner products of distributions, t(P, Q) = ∬ k(x, y) dP(x) dQ(y), and what they cost.
//!
//! Points go through the pair loop, or through their distinct values if those are few. Boxes, and
//! bases that the pair loop lacks, go through tables of integrals.

use mercer_simd::Real;

use super::atoms::Atoms;
use super::base::Base;
use super::distinct::{self, Distinct};
use super::factored;
use super::pairs::{self, InnerProducts};
use super::table::{self, Side};
use super::tiled::Tiled;
use crate::data::{Inputs, Matrix};
use crate::gram::Stored;
use crate::{Result, Run, parallel};

/// The form of `base` for the pair loop, if that can compare these sides.
fn tiled(base: &Base, rows: &Atoms, columns: Option<&Atoms>) -> Option<Tiled> {
    let are_points =
        rows.widths.is_none() && columns.is_none_or(|columns| columns.widths.is_none());
    base.tiled(rows.centres.dim()).filter(|_| are_points)
}

fn check(base: &Base, rows: &Atoms, columns: Option<&Atoms>) -> Result<()> {
    base.check(rows)?;
    columns.map_or(Ok(()), |columns| base.check(columns))
}

/// For each base, the inner products of `rows` with `columns`, or among the rows. Bases that can
/// share a pass do.
pub(crate) fn matrices(
    rows: &Atoms,
    columns: Option<&Atoms>,
    bases: &[&Base],
    run: &Run,
) -> Result<Vec<Matrix>> {
    let tiled = |base: &&Base| tiled(base, rows, columns);
    let share_a_pass = |a: &&Base, b: &&Base| {
        tiled(a)
            .zip(tiled(b))
            .is_some_and(|(a, b)| a.shares_tiles(&b))
    };
    let mut matrices = Vec::new();
    for group in bases.chunk_by(share_a_pass) {
        let run = &run.steps(matrices.len()..matrices.len() + group.len(), bases.len());
        for base in group {
            check(base, rows, columns)?;
        }
        let Some(ladder) = group.iter().map(tiled).collect::<Option<Vec<_>>>() else {
            matrices.push(table::products(rows, columns, group[0], run)?);
            continue;
        };
        let layers = match columns {
            Some(columns) => pairs::matrices(&rows.centres, Some(&columns.centres), &ladder, run)?,
            None => match distinct::among(&rows.centres, &ladder, run)? {
                Some(layers) => layers,
                None => pairs::matrices(&rows.centres, None, &ladder, run)?,
            },
        };
        for layer in layers {
            matrices.push(Matrix::new(layer.rows, layer.columns, layer.values)?);
        }
    }
    Ok(matrices)
}

/// [`matrices`] for one base.
pub(crate) fn matrix(
    rows: &Atoms,
    columns: Option<&Atoms>,
    base: &Base,
    run: &Run,
) -> Result<Matrix> {
    Ok(matrices(rows, columns, &[base], run)?.remove(0))
}

impl InnerProducts {
    /// Those of some distributions with themselves.
    pub(crate) fn among(products: Matrix) -> Self {
        let norms: Vec<f64> = (0..products.rows()).map(|i| products.row(i)[i]).collect();
        Self::across(products, norms.clone(), norms)
    }

    /// Those of two sets of distributions.
    pub(crate) fn across(products: Matrix, row_norms: Vec<f64>, column_norms: Vec<f64>) -> Self {
        Self {
            products: Stored::shared(products),
            row_norms,
            column_norms,
        }
    }
}

/// Inner products that are computed when they are asked for, if the pair loop or two small factors
/// can give them, or else now.
pub(crate) fn lazy(
    rows: &Atoms,
    columns: Option<&Atoms>,
    base: &Base,
    run: &Run,
) -> Result<InnerProducts> {
    if let Some(tiled) = tiled(base, rows, columns) {
        check(base, rows, columns)?;
        return pairs::lazy(
            &rows.centres,
            columns.map(|columns| &*columns.centres),
            tiled,
            run,
        );
    }
    let row_side = Side::new(rows);
    let column_side = columns.map(Side::new);
    let sides: Vec<&Side> = [&row_side].into_iter().chain(&column_side).collect();
    if factored::suit(&sides, run) {
        check(base, rows, columns)?;
        return factored::products(&row_side, column_side.as_ref(), base, run);
    }
    let products = matrix(rows, columns, base, run)?;
    Ok(match columns {
        None => InnerProducts::among(products),
        Some(columns) => InnerProducts::across(
            products,
            squared_norms(rows, base, run)?,
            squared_norms(columns, base, run)?,
        ),
    })
}

/// The inner product of each distribution with itself.
pub(crate) fn squared_norms(atoms: &Atoms, base: &Base, run: &Run) -> Result<Vec<f64>> {
    let run = &run.untracked();
    parallel::try_map(0..atoms.len(), |i| {
        Ok(matrix(&atoms.select(&[i]), None, base, run)?.row(0)[0])
    })
}

/// For each atom of `atoms`, Σᵢ `coefficients[i]`·⟨ρ(anchorsᵢ), ρ(atom)⟩.
pub(crate) fn at_atoms(
    anchors: &Atoms,
    coefficients: &[f64],
    atoms: &Atoms,
    base: &Base,
    run: &Run,
) -> Result<Vec<f64>> {
    let singles = atoms.singles()?;
    let mut values = vec![0.0; atoms.count()];
    // A batch's products with all anchors are about a million numbers.
    let batch = ((1 << 20) / anchors.len().max(1)).clamp(64, 2048);
    parallel::try_each(values.chunks_mut(batch).enumerate(), |(number, out)| {
        let places: Vec<usize> = (number * batch..number * batch + out.len()).collect();
        let products = matrix(
            anchors,
            Some(&singles.select(&places)),
            base,
            &run.untracked(),
        )?;
        let terms: Vec<_> = coefficients.iter().copied().zip(products.iter()).collect();
        f64::combine(&terms, out);
        Ok(())
    })?;
    Ok(values)
}

/// Whether the atoms of `inputs` under `base` have a width.
pub(crate) fn has_boxes(inputs: &Inputs, base: &Base) -> bool {
    base.binning.is_some() || matches!(inputs, Inputs::Histograms(_))
}

/// About how many nanoseconds of one core the kernel between two points, or two `boxes`, takes.
pub(crate) fn pair_cost(base: &Base, dim: usize, boxes: bool) -> f64 {
    match base.tiled(dim) {
        Some(_) if !boxes => pairs::pair_cost(dim),
        _ => table::pair_cost(base, dim, boxes),
    }
}

/// About how many nanoseconds of one core the inner products among `inputs` take. Unless that is
/// within `enough`, repeated atoms are looked for, which make it less.
pub(crate) fn cost(inputs: &Inputs, base: &Base, enough: f64, run: &Run) -> Result<f64> {
    let points = inputs.points() as f64;
    let pair_cost = pair_cost(base, inputs.width(), has_boxes(inputs, base));
    let all_pairs = points * points / 2.0 * pair_cost;
    if all_pairs <= enough || matches!(inputs, Inputs::Cohort(_)) {
        return Ok(all_pairs);
    }
    let atoms = Atoms::of(inputs, base.binning)?;
    if tiled(base, &atoms, None).is_none() {
        return Ok(table::cost(&atoms, base));
    }
    Ok(match Distinct::find(&atoms.centres, 1, run) {
        // Each point meets every distinct one, and then adds a value for each bag.
        Some(distinct) => {
            points * (distinct.first_places.len() as f64 * pair_cost + 0.15 * inputs.len() as f64)
        }
        None => all_pairs,
    })
}
