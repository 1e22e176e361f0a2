//! The exact mean embedding: t(P, Q) = ∬ k(x, y) dP(x) dQ(y).

use std::borrow::Cow;

use crate::backend::{self, PairSums};
use crate::data::{Inputs, Matrix, pick};
use crate::distribution::atoms::{self, Atoms};
use crate::distribution::base::Base;
use crate::distribution::products;
use crate::embedding::{Embedded, Embedding, Piece};
use crate::{Claim, Result, Run, Spec, parallel};

/// The images of `rows`, and of `columns` if given, under each base. All bases have one binning.
pub(super) fn images(
    rows: &Inputs,
    columns: Option<&Inputs>,
    bases: &[&Base],
    run: &Run,
) -> Result<Vec<Embedded<'static>>> {
    let mut images = Vec::new();
    for sums in backend::pair_sums(
        &PairSums {
            rows,
            columns,
            bases,
        },
        run,
    )? {
        images.push(Embedded::across(
            sums.products,
            sums.row_norms,
            sums.column_norms,
        )?);
    }
    Ok(images)
}

/// The mean embedding, with every pair of atoms compared. A model keeps its support distributions
/// whole.
pub(super) struct Exact(pub(super) Base);

impl Exact {
    /// The pieces of `example` along Σ aᵢρ(anchorsᵢ) + b·ρ(example), where `direction` is a and
    /// then b.
    fn pieces_of(
        &self,
        example: &Inputs,
        anchors: &Atoms,
        direction: &[f64],
        run: &Run,
    ) -> Result<Vec<Piece>> {
        let base = &self.0;
        let (of_anchors, of_itself) = direction.split_at(anchors.len());
        let example = atoms::loaded(example, run)?;
        let atoms = Atoms::of(&example, base.binning)?;
        let mut values = products::at_atoms(&atoms, of_itself, &atoms, base, run)?;
        // In a model of many classes, most anchors have no part in a given direction.
        let used: Vec<usize> = (0..anchors.len())
            .filter(|&i| of_anchors[i] != 0.0)
            .collect();
        if !used.is_empty() {
            let coefficients = pick(of_anchors, &used);
            let from_anchors =
                products::at_atoms(&anchors.select(&used), &coefficients, &atoms, base, run)?;
            for (value, term) in values.iter_mut().zip(from_anchors) {
                *value += term;
            }
        }
        let masses = atoms.centres.masses().into_iter();
        Ok(masses
            .zip(values)
            .map(|(mass, value)| Piece::new(mass, mass * value))
            .collect())
    }
}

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
        if let Some(columns) = columns {
            super::check_width(rows.width(), columns)?;
        }
        Ok(images(rows, columns, &[&self.0], run)?.remove(0))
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
        let rows = atoms::loaded(rows, run)?;
        super::check_width(rows.width(), new)?;
        let anchors = Atoms::of(&rows, self.0.binning)?;
        parallel::try_map(0..new.len(), |j| {
            self.pieces_of(&new.select(&[j]), &anchors, directions.row(j), run)
        })
    }
}
