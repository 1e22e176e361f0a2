//! The exact mean embedding: t(P, Q) = ∬ k(x, y) dP(x) dQ(y).

use std::borrow::Cow;

use super::atoms::{self, Atoms};
use super::base::Base;
use super::tiled::Tiled;
use super::{distinct, pairs, remote, table};
use crate::data::{Inputs, Matrix};
use crate::embedding::{Embedded, Embedding, Piece};
use crate::gram::Stored;
use crate::{Claim, Result, Run, Spec, parallel};

/// The form of `base` for the pair loop, if that can compare these sides.
fn tiled(base: &Base, rows: &Atoms, columns: Option<&Atoms>) -> Option<Tiled> {
    let points = rows.widths.is_none() && columns.is_none_or(|columns| columns.widths.is_none());
    base.tiled(rows.centres.dim()).filter(|_| points)
}

/// For each base, the inner products of `rows` with `columns`, or among the rows. Bases that can share a pass do.
pub(super) fn products(
    rows: &Atoms,
    columns: Option<&Atoms>,
    bases: &[&Base],
    run: &Run,
) -> Result<Vec<Matrix>> {
    let (mut all, count) = (Vec::new(), bases.len() as f64);
    let share = |a: &&Base, b: &&Base| {
        tiled(a, rows, columns)
            .zip(tiled(b, rows, columns))
            .is_some_and(|(a, b)| a.shares_tiles(&b))
    };
    for group in bases.chunk_by(share) {
        let run = &run.part(
            all.len() as f64 / count,
            (all.len() + group.len()) as f64 / count,
        );
        for base in group {
            std::iter::once(rows)
                .chain(columns)
                .try_for_each(|atoms| base.check(atoms))?;
        }
        let Some(tiles) = group
            .iter()
            .map(|base| tiled(base, rows, columns))
            .collect::<Option<Vec<_>>>()
        else {
            all.push(table::products(rows, columns, group[0], run)?);
            continue;
        };
        let few = if columns.is_none() {
            distinct::among(&rows.centres, &tiles, run)?
        } else {
            None
        };
        let matrices = match few {
            Some(matrices) => matrices,
            None => pairs::matrices(
                &rows.centres,
                columns.map(|columns| &*columns.centres),
                &tiles,
                run,
            )?,
        };
        for stored in matrices {
            all.push(Matrix::new(stored.rows, stored.columns, stored.values)?);
        }
    }
    Ok(all)
}

/// [`products`] for one base.
pub(super) fn product(
    rows: &Atoms,
    columns: Option<&Atoms>,
    base: &Base,
    run: &Run,
) -> Result<Matrix> {
    Ok(products(rows, columns, &[base], run)?.remove(0))
}

/// About how many nanoseconds of one core the kernel between two points, or two `boxes`, takes.
pub(super) fn pair_cost(base: &Base, dim: usize, boxes: bool) -> f64 {
    match base.tiled(dim) {
        Some(_) if !boxes => 0.3 + 0.025 * dim as f64,
        _ => table::pair_cost(base, dim, boxes),
    }
}

/// Whether the atoms of `inputs` under `base` have a width.
pub(super) fn has_boxes(inputs: &Inputs, base: &Base) -> bool {
    base.binning.is_some() || matches!(inputs, Inputs::Histograms(_))
}

/// About how many nanoseconds of one core the inner products among `inputs` take. Unless that is within `enough`,
/// repeated atoms are looked for, which make it less.
pub(super) fn cost(inputs: &Inputs, base: &Base, enough: f64, run: &Run) -> Result<f64> {
    let count = inputs.points() as f64;
    let plain = count * count / 2.0 * pair_cost(base, inputs.width(), has_boxes(inputs, base));
    if plain <= enough || matches!(inputs, Inputs::Cohort(_)) {
        return Ok(plain);
    }
    let atoms = Atoms::of(inputs, base.binning)?;
    Ok(match tiled(base, &atoms, None) {
        None => table::cost(&atoms, base),
        Some(_) => distinct::number(&atoms.centres, 1, run).map_or(plain, |(distinct, _)| {
            count
                * (distinct.len() as f64 * pair_cost(base, inputs.width(), false)
                    + 0.15 * inputs.len() as f64)
        }),
    })
}

/// The images of `inputs` under each base, all of one binning.
pub(super) fn among(inputs: &Inputs, bases: &[&Base], run: &Run) -> Result<Vec<Embedded<'static>>> {
    let stored = |matrices: Vec<Matrix>| {
        matrices
            .into_iter()
            .map(|own| Embedded::among(Stored::shared(own), run))
            .collect()
    };
    let storable = Embedded::storable(inputs.len(), bases.len(), run);
    if let Some(executor) = run.context.executor().filter(|_| storable) {
        return stored(remote::products(executor, (inputs, None), bases, run)?);
    }
    let inputs = atoms::loaded(inputs, run)?;
    let atoms = Atoms::of(&inputs, bases[0].binning)?;
    if storable {
        return stored(products(&atoms, None, bases, run)?);
    }
    bases
        .iter()
        .map(|base| images(&atoms, None, base, run))
        .collect()
}

/// Images whose inner products are computed when they are asked for, if the pair loop can.
fn images(
    rows: &Atoms,
    columns: Option<&Atoms>,
    base: &Base,
    run: &Run,
) -> Result<Embedded<'static>> {
    if let Some(tiles) = tiled(base, rows, columns) {
        std::iter::once(rows)
            .chain(columns)
            .try_for_each(|atoms| base.check(atoms))?;
        return pairs::lazy(
            &rows.centres,
            columns.map(|columns| &*columns.centres),
            tiles,
            run,
        );
    }
    let products = Stored::shared(product(rows, columns, base, run)?);
    let Some(columns) = columns else {
        return Embedded::among(products, run);
    };
    Embedded::across(
        products,
        norms(rows, base, run)?,
        norms(columns, base, run)?,
    )
}

/// The inner product of each distribution with itself.
pub(super) fn norms(atoms: &Atoms, base: &Base, run: &Run) -> Result<Vec<f64>> {
    let norm = |i| Ok(product(&atoms.select(&[i]), None, base, &run.untracked())?.row(0)[0]);
    parallel::try_map(0..atoms.len(), norm)
}

/// For each atom of `atoms`, Σᵢ `coefficients[i]`·⟨ρ(anchorsᵢ), ρ(atom)⟩.
pub(super) fn at_atoms(
    anchors: &Atoms,
    coefficients: &[f64],
    atoms: &Atoms,
    base: &Base,
    run: &Run,
) -> Result<Vec<f64>> {
    let (singles, mut values) = (atoms.singles()?, vec![0.0; atoms.count()]);
    let block = ((1 << 20) / anchors.len().max(1)).clamp(64, 2048);
    parallel::try_each(values.chunks_mut(block).enumerate(), |(place, out)| {
        let some = singles.select(&(place * block..place * block + out.len()).collect::<Vec<_>>());
        let products = product(anchors, Some(&some), base, &run.untracked())?;
        <f64 as mercer_simd::Real>::combine(
            &coefficients
                .iter()
                .copied()
                .zip(products.iter())
                .collect::<Vec<_>>(),
            out,
        );
        Ok(())
    })?;
    Ok(values)
}

/// The mean embedding, with every pair of atoms compared. A model keeps its support distributions whole.
pub(super) struct Exact(pub(super) Base);

impl Embedding for Exact {
    fn spec(&self) -> Spec {
        self.0.spec.clone().with("error", 0)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let Some(columns) = columns else {
            return Ok(among(rows, &[&self.0], run)?.remove(0));
        };
        super::check_width(rows.width(), columns)?;
        if let Some(executor) = run.context.executor() {
            let products =
                remote::products(executor, (rows, Some(columns)), &[&self.0], run)?.remove(0);
            let norms = |inputs| remote::norms(executor, inputs, &self.0, run);
            return Embedded::across(Stored::shared(products), norms(rows)?, norms(columns)?);
        }
        let (rows, columns, binning) = (
            atoms::loaded(rows, run)?,
            atoms::loaded(columns, run)?,
            self.0.binning,
        );
        images(
            &Atoms::of(&rows, binning)?,
            Some(&Atoms::of(&columns, binning)?),
            &self.0,
            run,
        )
    }

    fn keep(&self, support: Inputs, run: &Run) -> Result<Inputs> {
        Ok(match atoms::loaded(&support, run)? {
            Cow::Owned(loaded) => loaded,
            Cow::Borrowed(_) => support,
        })
    }

    fn injective(&self, _: bool) -> Claim {
        self.0.injective()
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let (base, rows) = (&self.0, atoms::loaded(rows, run)?);
        super::check_width(rows.width(), new)?;
        let anchors = Atoms::of(&rows, base.binning)?;
        let example = |j: usize| {
            let (one, (own, itself)) =
                (new.select(&[j]), directions.row(j).split_at(anchors.len()));
            let one = atoms::loaded(&one, run)?;
            let atoms = Atoms::of(&one, base.binning)?;
            // In a model of many classes, most anchors have no part in a given direction.
            let used: Vec<usize> = (0..own.len()).filter(|&i| own[i] != 0.0).collect();
            let mut values = at_atoms(&atoms, itself, &atoms, base, run)?;
            if !used.is_empty() {
                let others = at_atoms(
                    &anchors.select(&used),
                    &crate::data::pick(own, &used),
                    &atoms,
                    base,
                    run,
                )?;
                values
                    .iter_mut()
                    .zip(others)
                    .for_each(|(value, other)| *value += other);
            }
            Ok(atoms
                .centres
                .masses()
                .into_iter()
                .zip(values)
                .map(|(mass, value)| Piece::new(mass, mass * value))
                .collect())
        };
        parallel::try_map(0..new.len(), example)
    }
}
