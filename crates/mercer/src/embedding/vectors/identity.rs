//! The `identity` embedding of vectors: ρ(x) = x.

use std::borrow::Cow;
use std::sync::Arc;

use mercer_linalg::{View, multiply};

use crate::data::{Inputs, Kind, Matrix, Sparse};
use crate::embedding::embedded::Form;
use crate::embedding::{Embedded, Embedding, Entry, Piece};
use crate::spec::Grid;
use crate::{Claim, Error, Result, Run, Spec, Verdict};

pub(super) const IDENTITY: Entry = Entry {
    name: "identity",
    kinds: &[Kind::Vector],
    keys: &[],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build: |_, _| Ok(Arc::new(Identity)),
    sweep: None,
};

pub(super) struct Identity;

/// Vectors of either form as sparse ones, which need not agree on a width.
pub(super) fn as_sparse(inputs: &Inputs) -> Result<Cow<'_, Sparse>> {
    match inputs {
        Inputs::Sparse(sparse) => Ok(Cow::Borrowed(sparse)),
        Inputs::Dense(matrix) => Ok(Cow::Owned(Sparse::from_dense(matrix))),
        _ => Err(Error::data(format!(
            "vectors are needed, but this is {} data",
            inputs.kind()
        ))),
    }
}

/// Why no embedding of vectors is injective once it is normalised.
pub(super) fn loses_length() -> Claim {
    Claim::new(Verdict::No, "normalising forgets an example's length")
}

/// The examples of an explanation, as dense vectors of one length.
pub(super) struct Coordinates {
    /// The examples that the model stores.
    pub(super) rows: Matrix,
    /// The examples that are explained.
    pub(super) new: Matrix,
}

impl Coordinates {
    pub(super) fn of(rows: &Inputs, new: &Inputs, run: &Run) -> Result<Self> {
        // The last dense columns may hold only zeros, which the sparse form would forget.
        let dense_width = rows.width().max(new.width());
        let rows = as_sparse(rows)?;
        let new = as_sparse(new)?;
        let width = dense_width.max(rows.width()).max(new.width());
        // A new example also gets a direction.
        let vectors = rows.len() + 2 * new.len();
        run.afford(
            8.0 * width as f64 * vectors as f64,
            &format!("explaining {width} coordinates"),
            "number the features from 0 without gaps",
        )?;
        Ok(Self {
            rows: rows.to_dense(width),
            new: new.to_dense(width),
        })
    }

    /// For each new example x, the vector Σ aᵢ·rowsᵢ + b·x, from its row (a, b) of `coefficients`.
    fn directions(&self, coefficients: &Matrix) -> Matrix {
        let stored = self.rows.rows();
        let width = self.rows.columns();
        let of_rows = coefficients.select_columns(&(0..stored).collect::<Vec<_>>());
        let mut sums = vec![0.0; coefficients.rows() * width];
        multiply(
            View::new(of_rows.values(), self.new.rows(), stored),
            View::new(self.rows.values(), stored, width),
            &mut sums,
        );
        Matrix::from_fn(self.new.rows(), width, |i, k| {
            sums[i * width + k] + coefficients.row(i)[stored] * self.new.row(i)[k]
        })
    }

    /// Splits x·v into its terms xₖvₖ, for each new example x and the direction v that its row of
    /// `coefficients` gives.
    pub(super) fn pieces(&self, coefficients: &Matrix) -> Vec<Vec<Piece>> {
        let share = 1.0 / self.new.columns() as f64;
        let mut pieces = Vec::new();
        for (example, direction) in self.new.iter().zip(self.directions(coefficients).iter()) {
            let terms = example.iter().zip(direction);
            pieces.push(terms.map(|(x, v)| Piece::new(share, x * v)).collect());
        }
        pieces
    }
}

impl Embedding for Identity {
    fn spec(&self) -> Spec {
        Spec::new(IDENTITY.name)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        _: &Run,
    ) -> Result<Embedded<'a>> {
        Ok(Embedded(match (rows, columns) {
            (Inputs::Dense(rows), None) => Form::Dense(Cow::Borrowed(rows), None),
            (Inputs::Dense(rows), Some(Inputs::Dense(columns)))
                if rows.columns() == columns.columns() =>
            {
                Form::Dense(Cow::Borrowed(rows), Some(Cow::Borrowed(columns)))
            }
            _ => Form::Sparse(as_sparse(rows)?, columns.map(as_sparse).transpose()?),
        }))
    }

    fn has_fixed_features(&self) -> bool {
        true
    }

    fn injective(&self, normalized: bool) -> Claim {
        if normalized {
            loses_length()
        } else {
            Claim::new(Verdict::Yes, "the identity is injective")
        }
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        Ok(Coordinates::of(rows, new, run)?.pieces(directions))
    }

    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let coordinates = Coordinates::of(rows, new, run)?;
        let rows = &coordinates.rows;
        let mut mean_vector = vec![0.0; rows.columns()];
        multiply(
            View::new(mean, 1, rows.rows()),
            View::new(rows.values(), rows.rows(), rows.columns()),
            &mut mean_vector,
        );
        let mut pieces = Vec::new();
        for direction in coordinates.directions(directions).iter() {
            let terms = mean_vector.iter().zip(direction);
            pieces.push(terms.map(|(m, v)| m * v).collect());
        }
        Ok(Some(pieces))
    }
}
