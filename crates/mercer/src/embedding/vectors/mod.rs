//! Embeddings of vectors and of given kernel values.

use std::borrow::Cow;
use std::sync::Arc;

use mercer_linalg::{View, multiply};

use super::embedded::Form;
use super::{Embedded, Embedding, Entry, Piece};
use crate::data::{Inputs, Kind, Matrix, Precomputed, Sparse};
use crate::error::ensure;
use crate::gram::Stored;
use crate::spec::{Domain, Grid};
use crate::{Claim, Error, Result, Run, Spec, Verdict};

pub(super) const ENTRIES: &[&Entry] = &[&IDENTITY, &MONOMIALS, &PRECOMPUTED];

const IDENTITY: Entry = Entry {
    name: "identity",
    kinds: &[Kind::Vector],
    keys: &[],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build: |_, _| Ok(Arc::new(Identity)),
    sweep: None,
};

/// ρ(x) = x.
struct Identity;

fn sparse(inputs: &Inputs) -> Result<Cow<'_, Sparse>> {
    match inputs {
        Inputs::Sparse(sparse) => Ok(Cow::Borrowed(sparse)),
        Inputs::Dense(matrix) => Ok(Cow::Owned(Sparse::from_dense(matrix))),
        _ => Err(Error::data(format!(
            "vectors are needed, but this is {} data",
            inputs.kind()
        ))),
    }
}

/// The rows, the new examples and their directions (see [`Embedding::pieces`]) as dense vectors of one length.
fn coordinates(rows: &Inputs, new: &Inputs, directions: &Matrix, run: &Run) -> Result<[Matrix; 3]> {
    let declared = rows.width().max(new.width());
    let (rows, new) = (sparse(rows)?, sparse(new)?);
    let (width, count) = (declared.max(rows.width()).max(new.width()), rows.len());
    let bytes = 8.0 * width as f64 * (count + 2 * new.len()) as f64;
    run.afford(
        bytes,
        &format!("explaining {width} coordinates"),
        "number the features from 0 without gaps",
    )?;
    let (rows, new, mut sums) = (
        rows.to_dense(width),
        new.to_dense(width),
        vec![0.0; directions.rows() * width],
    );
    let weights = directions.select_columns(&(0..count).collect::<Vec<_>>());
    multiply(
        View::new(weights.values(), new.rows(), count),
        View::new(rows.values(), count, width),
        &mut sums,
    );
    let directions = Matrix::from_fn(new.rows(), width, |i, j| {
        sums[i * width + j] + directions.row(i)[count] * new.row(i)[j]
    });
    Ok([rows, new, directions])
}

fn loses_length() -> Claim {
    Claim::new(Verdict::No, "normalising forgets an example's length")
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
            _ => Form::Sparse(sparse(rows)?, columns.map(sparse).transpose()?),
        }))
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
        let [_, new, directions] = coordinates(rows, new, directions, run)?;
        let pieces = |(x, v): (&[f64], &[f64])| {
            x.iter()
                .zip(v)
                .map(|(own, v)| Piece::new(1.0 / x.len() as f64, own * v))
                .collect()
        };
        Ok(new.iter().zip(directions.iter()).map(pieces).collect())
    }

    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let [rows, _, directions] = coordinates(rows, new, directions, run)?;
        let mut centre = vec![0.0; rows.columns()];
        multiply(
            View::new(mean, 1, rows.rows()),
            View::new(rows.values(), rows.rows(), rows.columns()),
            &mut centre,
        );
        Ok(Some(
            directions
                .iter()
                .map(|v| centre.iter().zip(v).map(|(m, v)| m * v).collect())
                .collect(),
        ))
    }
}

const MONOMIALS: Entry = Entry {
    name: "monomials",
    keys: &[("degree", Domain::Count(1, 20))],
    grids: |spec, _, _| Ok(vec![Grid::new(spec).default("degree", 2)]),
    build: |spec, _| Ok(Arc::new(Monomials(spec.value("degree")?))),
    ..IDENTITY
};

/// Every product of `degree` coordinates, times the root of its multinomial coefficient, so that t = (x·y)^degree.
struct Monomials(usize);

impl Monomials {
    /// Appends the monomials that continue `product`, whose last factor is `x[0]`, taken `repeats` times so far.
    fn extend(&self, x: &[f64], used: usize, repeats: usize, product: f64, out: &mut Vec<f64>) {
        if used == self.0 {
            return out.push(product);
        }
        for (skip, value) in x.iter().enumerate() {
            let repeats = if skip == 0 { repeats + 1 } else { 1 };
            self.extend(
                &x[skip..],
                used + 1,
                repeats,
                product * value * ((used + 1) as f64 / repeats as f64).sqrt(),
                out,
            );
        }
    }

    fn features(&self, vectors: &Sparse, dim: usize, run: &Run) -> Result<Matrix> {
        let count = (1..=self.0)
            .fold(1.0, |count, k| count * (dim + k - 1) as f64 / k as f64)
            .round();
        let what = format!("the explicit map to {count:.3e} monomials");
        run.afford(
            12.0 * count * vectors.len() as f64,
            &what,
            "use --kernel polynomial:offset=0, which is equal",
        )?;
        let mut values = Vec::with_capacity(count as usize * vectors.len());
        for x in vectors.to_dense(dim).iter() {
            run.check()?;
            self.extend(x, 0, 0, 1.0, &mut values);
        }
        Matrix::new(vectors.len(), count as usize, values)
    }
}

impl Embedding for Monomials {
    fn spec(&self) -> Spec {
        Spec::new(MONOMIALS.name).with("degree", self.0)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let (rows, columns) = (sparse(rows)?, columns.map(sparse).transpose()?);
        let dim = rows
            .width()
            .max(columns.as_deref().map_or(1, Sparse::width));
        Embedded::dense(
            self.features(&rows, dim, run)?,
            columns
                .map(|columns| self.features(&columns, dim, run))
                .transpose()?,
        )
    }

    /// By Euler's identity, (x·s)^degree splits among the coordinates of x as (x·s)^(degree − 1)·xⱼsⱼ.
    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let [stored, asked, _] = coordinates(rows, new, directions, run)?;
        let scaled = Matrix::from_fn(directions.rows(), directions.columns(), |j, i| {
            let other = if i < stored.rows() {
                stored.row(i)
            } else {
                asked.row(j)
            };
            directions.row(j)[i]
                * asked
                    .row(j)
                    .iter()
                    .zip(other)
                    .map(|(x, s)| x * s)
                    .sum::<f64>()
                    .powi(self.0 as i32 - 1)
        });
        Identity.pieces(rows, new, &scaled, run)
    }

    fn injective(&self, normalized: bool) -> Claim {
        match self.0 % 2 {
            _ if normalized => loses_length(),
            1 => Claim::new(Verdict::Yes, "monomials of an odd degree are injective"),
            _ => Claim::new(
                Verdict::No,
                "monomials of an even degree cannot tell x from −x",
            ),
        }
    }
}

const PRECOMPUTED: Entry = Entry {
    name: "precomputed",
    kinds: &[Kind::Precomputed],
    build: |_, _| Ok(Arc::new(Given)),
    ..IDENTITY
};

/// Inner products that the user supplies. Those of new examples with themselves are not known.
struct Given;

impl Embedding for Given {
    fn spec(&self) -> Spec {
        Spec::new(PRECOMPUTED.name)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let (Inputs::Precomputed(anchors), Inputs::Precomputed(asked)) =
            (rows, columns.unwrap_or(rows))
        else {
            return Err(Error::data(
                "the model needs precomputed kernel values; use --kind precomputed",
            ));
        };
        let (size, width) = (anchors.matrix.columns(), asked.matrix.columns());
        ensure!(
            width == size,
            "the kernel matrix has {width} columns; it needs one for each of the {size} training examples"
        );
        let shape = (anchors.members.len(), asked.members.len());
        let height = asked.matrix.rows();
        ensure!(
            columns.is_some() || height == size,
            "a kernel matrix for training must be square, but this is {height} × {size}"
        );
        run.afford(
            8.0 * shape.0 as f64 * shape.1 as f64,
            "the kernel matrix",
            "use fewer examples",
        )?;
        if columns.is_some() {
            let products = Matrix::from_fn(shape.0, shape.1, |i, j| {
                asked.matrix.row(asked.members[j])[anchors.members[i]]
            });
            return Embedded::across(
                Stored::shared(products),
                vec![0.0; shape.0],
                vec![0.0; shape.1],
            );
        }
        let entry = |i: usize, j: usize| anchors.matrix.row(anchors.members[i])[anchors.members[j]];
        let largest = anchors
            .matrix
            .values()
            .iter()
            .fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let pairs = (0..shape.0).flat_map(|i| (0..i).step_by(1 + i / 64).map(move |j| (i, j)));
        if let Some((i, j)) = pairs
            .into_iter()
            .find(|&(i, j)| (entry(i, j) - entry(j, i)).abs() > 1e-4 * largest)
        {
            run.warn(format!(
                "the kernel matrix is not symmetric, as at row {i}, column {j}; check the order of its columns"
            ));
        }
        Embedded::among(
            Stored::shared(Matrix::from_fn(shape.0, shape.0, entry)),
            run,
        )
    }

    fn keep(&self, support: Inputs, _: &Run) -> Result<Inputs> {
        let Inputs::Precomputed(Precomputed { matrix, members }) = support else {
            return Ok(support);
        };
        Ok(Inputs::Precomputed(Precomputed {
            matrix: Arc::new(Matrix::zeros(0, matrix.columns())),
            members,
        }))
    }

    fn injective(&self, _: bool) -> Claim {
        Claim::new(
            Verdict::Unproved,
            "nothing is known about a precomputed kernel",
        )
    }
}
