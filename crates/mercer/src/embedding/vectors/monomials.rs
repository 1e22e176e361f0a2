//! The `monomials` embedding of vectors: the explicit feature map of t = (x·y)^degree.
//!
//! Its features are all products of `degree` coordinates, each times the root of its multinomial
//! coefficient.

use std::sync::Arc;

use super::identity::{Coordinates, IDENTITY, as_sparse, loses_length};
use crate::data::{Inputs, Matrix, Sparse};
use crate::embedding::{Embedded, Embedding, Entry, Piece};
use crate::spec::{Domain, Grid};
use crate::{Claim, Result, Run, Spec, Verdict, message, setting, stats};

pub(super) const MONOMIALS: Entry = Entry {
    name: "monomials",
    keys: &[("degree", Domain::Count(1, 20))],
    grids: |spec, _, _| Ok(vec![Grid::new(spec).default("degree", 2)]),
    build: |spec, _| {
        let degree = spec.value("degree")?;
        Ok(Arc::new(Monomials { degree }))
    },
    ..IDENTITY
};

/// A feature is held as an f64, and again as an f32 for the tiles.
const BYTES_PER_FEATURE: f64 = 12.0;

struct Monomials {
    degree: usize,
}

impl Monomials {
    /// The number of monomials in `dim` coordinates: dim + degree − 1 choose degree.
    fn count(&self, dim: usize) -> f64 {
        let mut count = 1.0;
        for k in 1..=self.degree {
            count = count * (dim + k - 1) as f64 / k as f64;
        }
        count.round()
    }

    /// Appends every monomial that continues `product` with coordinates from `x`.
    ///
    /// The product has `factors` factors so far, of which the last `repeats` are `x[0]`. The
    /// multinomial coefficient is degree! / Π repeats!, so each factor brings its part of that.
    fn append(&self, x: &[f64], factors: usize, repeats: usize, product: f64, out: &mut Vec<f64>) {
        if factors == self.degree {
            out.push(product);
            return;
        }
        for (skipped, value) in x.iter().enumerate() {
            let repeats = if skipped == 0 { repeats + 1 } else { 1 };
            let product = product * value * ((factors + 1) as f64 / repeats as f64).sqrt();
            self.append(&x[skipped..], factors + 1, repeats, product, out);
        }
    }

    fn features(&self, vectors: &Sparse, dim: usize, run: &Run) -> Result<Matrix> {
        let count = self.count(dim);
        let equal_kernel = setting("kernel").to("polynomial:offset=0");
        run.afford(
            BYTES_PER_FEATURE * count * vectors.len() as f64,
            &format!("the explicit map to {count:.3e} monomials"),
            message!["use ", equal_kernel, ", which is equal"],
        )?;
        let mut values = Vec::with_capacity(count as usize * vectors.len());
        for x in vectors.to_dense(dim).iter() {
            run.check()?;
            self.append(x, 0, 0, 1.0, &mut values);
        }
        Matrix::new(vectors.len(), count as usize, values)
    }
}

impl Embedding for Monomials {
    fn spec(&self) -> Spec {
        Spec::new(MONOMIALS.name).with("degree", self.degree)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let rows = as_sparse(rows)?;
        let columns = columns.map(as_sparse).transpose()?;
        let column_width = columns.as_deref().map_or(1, Sparse::width);
        let dim = rows.width().max(column_width);
        let features = |vectors: &Sparse| self.features(vectors, dim, run);
        Embedded::dense(
            features(&rows)?,
            columns.as_deref().map(features).transpose()?,
        )
    }

    /// By Euler's identity, (x·s)^degree splits among the coordinates of x as
    /// (x·s)^(degree − 1)·xₖsₖ. So these are the identity's pieces with other coefficients.
    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let coordinates = Coordinates::of(rows, new, run)?;
        let coefficients = Matrix::from_fn(directions.rows(), directions.columns(), |j, i| {
            let x = coordinates.new.row(j);
            // The last coefficient is that of the example itself.
            let s = if i < coordinates.rows.rows() {
                coordinates.rows.row(i)
            } else {
                x
            };
            directions.row(j)[i] * stats::dot(x, s).powi(self.degree as i32 - 1)
        });
        Ok(coordinates.pieces(&coefficients))
    }

    fn injective(&self, normalized: bool) -> Claim {
        if normalized {
            loses_length()
        } else if self.degree % 2 == 1 {
            Claim::new(Verdict::Yes, "monomials of an odd degree are injective")
        } else {
            let reason = "monomials of an even degree cannot tell x from −x";
            Claim::new(Verdict::No, reason)
        }
    }
}
