//! Embedded examples, as explicit vectors or through their inner products.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::data::{Inputs, Matrix, Sparse, pick};
use crate::error::ensure;
use crate::gram::{self, Anchors, Entrywise, Gram, Measure, Pairwise, Side, Stored};
use crate::stats::squared_norm;
use crate::{Precision, Result, Run, parallel};

/// The nanoseconds that a product of the user's is taken to cost, which makes it worth storing.
const USER_PRODUCT_COST: f64 = 1000.0;
/// Inner products that cost more nanoseconds than this are fetched faster than they are computed.
const WORTH_STORING: f64 = 2.0;
/// Squared norms below this can be added and subtracted without overflow.
const LARGEST_NORM: f64 = 1e300;
/// Squared norms in this range leave f32 room for the distances and for what a kernel does to them.
const SINGLE_RANGE: Range<f64> = 1e-20..1e20;

/// The images of one set of examples, the rows, and perhaps of a second, the columns.
#[derive(Clone)]
pub struct Embedded<'a>(pub(crate) Form<'a>);

#[derive(Clone)]
pub(crate) enum Form<'a> {
    Dense(Cow<'a, Matrix>, Option<Cow<'a, Matrix>>),
    Sparse(Cow<'a, Sparse>, Option<Cow<'a, Sparse>>),
    /// A model's support examples, and new ones.
    Anchored(Arc<Anchors>, Side<'a>),
    /// The inner products of rows with columns, and the squared norms of each.
    Products(Arc<dyn Gram>, Vec<f64>, Vec<f64>),
    /// Images that stand for a cloud around them, with the variance of each row's and column's. That
    /// *blur* adds to squared norms and distances, and leaves inner products as they are.
    Blurred(Box<Embedded<'a>>, Vec<f64>, Vec<f64>),
}

/// Images that are vectors, made ready to be the rows for any number of new examples.
pub(super) struct Rows {
    anchors: Arc<Anchors>,
    /// Empty unless they are blurred.
    blurs: Vec<f64>,
}

impl<'a> Embedded<'a> {
    /// Images that are dense vectors, a row an example.
    pub fn dense(rows: Matrix, columns: Option<Matrix>) -> Result<Self> {
        for matrix in std::iter::once(&rows).chain(&columns) {
            let width = matrix.columns();
            let expected = rows.columns();
            ensure!(
                width == expected,
                "the embedding gave {width} features for new examples but {expected} in training"
            );
            matrix
                .check_values()
                .map_err(|error| error.at("the embedding's output"))?;
        }
        Ok(Self(Form::Dense(Cow::Owned(rows), columns.map(Cow::Owned))))
    }

    /// Images that are sparse vectors.
    pub fn sparse(rows: Sparse, columns: Option<Sparse>) -> Self {
        Self(Form::Sparse(Cow::Owned(rows), columns.map(Cow::Owned)))
    }

    /// Images known only through `product`, which must be a positive definite kernel on the items.
    /// There is an item for each of the `rows` and `columns` that
    /// [`Embedding::embed`](super::Embedding::embed) was given.
    pub fn pairwise<T: Send + Sync + 'static>(
        rows: Vec<T>,
        columns: Option<Vec<T>>,
        product: impl Fn(&T, &T) -> f64 + Send + Sync + 'static,
        run: &Run,
    ) -> Result<Self> {
        Self::pairwise_costing(rows, columns, product, USER_PRODUCT_COST, run)
    }

    /// As [`pairwise`](Self::pairwise), where a product takes about `cost` nanoseconds.
    pub(crate) fn pairwise_costing<T: Send + Sync + 'static>(
        rows: Vec<T>,
        columns: Option<Vec<T>>,
        product: impl Fn(&T, &T) -> f64 + Send + Sync + 'static,
        cost: f64,
        run: &Run,
    ) -> Result<Self> {
        let norms_of = |items: &[T]| {
            parallel::try_map(items, |item| run.check().map(|()| product(item, item)))
        };
        // Without columns, the norms are the diagonal of the matrix.
        let norms = match &columns {
            Some(columns) => Some((norms_of(&rows)?, norms_of(columns)?)),
            None => None,
        };
        let gram = Arc::new(Pairwise {
            rows,
            columns,
            function: product,
            cost,
            run: run.clone(),
        });
        match norms {
            Some((rows, columns)) => Self::across(gram, rows, columns),
            None => Self::among(gram, run),
        }
    }

    /// Images known by the square matrix of their inner products, which is computed now if it fits
    /// in memory.
    pub(crate) fn among(products: Arc<dyn Gram>, run: &Run) -> Result<Self> {
        let (size, _) = products.shape();
        let store =
            products.traits().cost > WORTH_STORING && gram::is_storable((size as f64).powi(2), run);
        let products = if store {
            Arc::new(gram::materialise::<f64>(&*products, true, run)?)
        } else {
            products
        };
        let norms: Vec<f64> = parallel::map(0..size, |i| products.diagonal(i));
        run.check()?;
        Self::across(products, norms.clone(), norms)
    }

    /// Images known by the inner products of rows with columns, and the squared norms of each.
    pub(crate) fn across(
        products: Arc<dyn Gram>,
        rows: Vec<f64>,
        columns: Vec<f64>,
    ) -> Result<Self> {
        ensure!(
            rows.iter()
                .chain(&columns)
                .all(|norm| norm.abs() < LARGEST_NORM),
            "the embedding overflows, or gives NaN, on an example; \
             scale the data or lower the embedding's parameters"
        );
        Ok(Self(Form::Products(products, rows, columns)))
    }

    /// The same images, with these blurs of the rows and of the columns.
    pub(crate) fn blurred(self, rows: Vec<f64>, columns: Vec<f64>) -> Self {
        Self(Form::Blurred(Box::new(self), rows, columns))
    }

    /// The squared norms of the rows and of the columns.
    pub(crate) fn norms(&self) -> (Vec<f64>, Vec<f64>) {
        let dense = |matrix: &Matrix| Side::Dense(Cow::Borrowed(matrix)).squared_norms();
        let sparse = |vectors: &Sparse| Side::Sparse(Cow::Borrowed(vectors)).squared_norms();
        let (rows, columns) = match &self.0 {
            Form::Dense(rows, columns) => (dense(rows), columns.as_deref().map(dense)),
            Form::Sparse(rows, columns) => (sparse(rows), columns.as_deref().map(sparse)),
            Form::Anchored(rows, columns) => {
                (rows.squared_norms.clone(), Some(columns.squared_norms()))
            }
            Form::Products(_, rows, columns) => (rows.clone(), Some(columns.clone())),
            Form::Blurred(sharp, row_blurs, column_blurs) => {
                let add = |norms: Vec<f64>, blurs: &[f64]| {
                    norms
                        .iter()
                        .zip(blurs)
                        .map(|(norm, blur)| norm + blur)
                        .collect()
                };
                let (rows, columns) = sharp.norms();
                (add(rows, row_blurs), Some(add(columns, column_blurs)))
            }
        };
        let columns = columns.unwrap_or_else(|| rows.clone());
        (rows, columns)
    }

    /// The same images at unit length. An image of 0 stays 0.
    pub(crate) fn normalized(self) -> Self {
        let products = |blurred: &Self| {
            let (rows, columns) = blurred.norms();
            Self(Form::Products(
                blurred.measure(Measure::Dot, Precision::Double),
                rows,
                columns,
            ))
        };
        Self(match self.0 {
            Form::Blurred(..) | Form::Anchored(..) => return products(&self).normalized(),
            Form::Dense(rows, columns) => Form::Dense(unit_dense(rows), columns.map(unit_dense)),
            Form::Sparse(rows, columns) => {
                Form::Sparse(unit_sparse(&rows), columns.as_deref().map(unit_sparse))
            }
            Form::Products(source, rows, columns) => {
                let factors = |norms: &[f64]| norms.iter().copied().map(unit_factor).collect();
                let unit_norms =
                    |norms: &[f64]| norms.iter().map(|&norm| f64::from(norm > 0.0)).collect();
                let cosines = Entrywise {
                    source,
                    rows: factors(&rows),
                    columns: factors(&columns),
                    function: |product: f64, row: f64, column: f64| product * row * column,
                    double: true,
                };
                Form::Products(Arc::new(cosines), unit_norms(&rows), unit_norms(&columns))
            }
        })
    }

    /// The matrix of `measure` between the rows and the columns.
    pub(crate) fn measure(&self, measure: Measure, precision: Precision) -> Arc<dyn Gram> {
        match &self.0 {
            Form::Dense(rows, columns) => {
                gram::of_dense(rows, columns.as_deref(), measure, precision)
            }
            Form::Sparse(rows, columns) => {
                gram::of_sparse(rows, columns.as_deref(), measure, precision)
            }
            Form::Anchored(rows, columns) => rows.gram(columns, measure, precision),
            Form::Blurred(sharp, rows, columns) => {
                let source = sharp.measure(measure, precision);
                let is_sharp = rows.iter().chain(columns).all(|&blur| blur == 0.0);
                if is_sharp || measure == Measure::Dot {
                    return source;
                }
                Arc::new(Entrywise {
                    double: source.traits().double,
                    source,
                    rows: rows.clone(),
                    columns: columns.clone(),
                    function: |distance: f64, row: f64, column: f64| distance + row + column,
                })
            }
            Form::Products(source, ..) if measure == Measure::Dot => source.clone(),
            Form::Products(source, rows, columns) => {
                let largest = rows.iter().copied().fold(0.0, f64::max);
                // ‖a − b‖² = ‖a‖² + ‖b‖² − 2⟨a, b⟩, which rounding may take below 0.
                let distance = |product: f64, a: f64, b: f64| (a + b - 2.0 * product).max(0.0);
                Arc::new(Entrywise {
                    source: source.clone(),
                    rows: rows.clone(),
                    columns: columns.clone(),
                    function: distance,
                    double: precision == Precision::Double || !SINGLE_RANGE.contains(&largest),
                })
            }
        }
    }

    /// The squared distances among some of the rows, when there are no columns.
    pub(crate) fn distances(&self, sample: &[usize], run: &Run) -> Result<Matrix> {
        self.block(Measure::FineDistance { rate: 0.0 }, sample, run)
    }

    /// Some of the rows, known by their stored inner products.
    pub(crate) fn stored_among(&self, sample: &[usize], run: &Run) -> Result<Embedded<'static>> {
        if let Form::Blurred(sharp, blurs, _) = &self.0 {
            let blurs = pick(blurs, sample);
            return Ok(sharp
                .stored_among(sample, run)?
                .blurred(blurs.clone(), blurs));
        }
        let products = self.block(Measure::Dot, sample, run)?;
        let norms: Vec<f64> = (0..sample.len()).map(|i| products.row(i)[i]).collect();
        Embedded::across(Stored::shared(products), norms.clone(), norms)
    }

    /// The matrix of `measure` among some of the rows, when there are no columns.
    fn block(&self, measure: Measure, sample: &[usize], run: &Run) -> Result<Matrix> {
        let precision = Precision::Double;
        // Vectors are packed for the tiles, so it pays to select the sample first.
        let among_sample = match &self.0 {
            Form::Dense(rows, _) => gram::of_dense(&rows.select(sample), None, measure, precision),
            Form::Sparse(rows, _) => {
                gram::of_sparse(&rows.select(sample), None, measure, precision)
            }
            Form::Anchored(..) | Form::Products(..) | Form::Blurred(..) => {
                return gram::block(&*self.measure(measure, precision), sample, sample, run);
            }
        };
        let all: Vec<usize> = (0..sample.len()).collect();
        gram::block(&*among_sample, &all, &all, run)
    }

    /// The same images, which no longer borrow from the examples.
    pub(crate) fn into_owned(self) -> Embedded<'static> {
        fn owned<T: Clone>(vectors: Cow<T>) -> Cow<'static, T> {
            Cow::Owned(vectors.into_owned())
        }
        Embedded(match self.0 {
            Form::Dense(rows, columns) => Form::Dense(owned(rows), columns.map(owned)),
            Form::Sparse(rows, columns) => Form::Sparse(owned(rows), columns.map(owned)),
            Form::Anchored(rows, columns) => Form::Anchored(rows, columns.into_owned()),
            Form::Products(products, rows, columns) => Form::Products(products, rows, columns),
            Form::Blurred(sharp, rows, columns) => {
                return sharp.into_owned().blurred(rows, columns);
            }
        })
    }

    /// The rows, if they are explicit vectors. Any blur is their last column.
    pub(crate) fn into_vectors(self) -> Option<Inputs> {
        match self.0 {
            Form::Dense(rows, _) => Some(Inputs::Dense(rows.into_owned())),
            Form::Sparse(rows, _) => Some(Inputs::Sparse(rows.into_owned())),
            Form::Anchored(..) | Form::Products(..) => None,
            Form::Blurred(sharp, blurs, _) => match sharp.0 {
                Form::Dense(rows, _) => Some(Inputs::Dense(rows.with_last_column(&blurs))),
                _ => None,
            },
        }
    }

    /// The rows, if they are explicit vectors, for [`with_rows`](Self::with_rows).
    pub(super) fn into_rows(self) -> Option<Rows> {
        let vectors = match self.0 {
            Form::Dense(rows, _) => Side::Dense(rows),
            Form::Sparse(rows, _) => Side::Sparse(rows),
            Form::Blurred(sharp, blurs, _) => {
                return sharp.into_rows().map(|rows| Rows { blurs, ..rows });
            }
            Form::Anchored(..) | Form::Products(..) => return None,
        };
        Some(Rows {
            anchors: Arc::new(Anchors::new(vectors.into_owned())),
            blurs: Vec::new(),
        })
    }

    /// The same columns against other `rows` of the same space, if both are vectors of one form.
    pub(super) fn with_rows(self, rows: &Rows) -> Option<Self> {
        let columns = match self.0 {
            Form::Dense(_, columns) => Side::Dense(columns?),
            Form::Sparse(_, columns) => Side::Sparse(columns?),
            Form::Blurred(sharp, _, blurs) => {
                return Some(sharp.with_rows(rows)?.blurred(rows.blurs.clone(), blurs));
            }
            Form::Anchored(..) | Form::Products(..) => return None,
        };
        let anchors = rows.anchors.clone();
        (anchors.suit(&columns)).then(|| Self(Form::Anchored(anchors, columns)))
    }

    /// The memory that this holds beyond the inputs, in bytes.
    pub(crate) fn bytes(&self) -> usize {
        match &self.0 {
            Form::Dense(Cow::Owned(rows), _) => size_of_val(rows.values()),
            Form::Sparse(Cow::Owned(rows), _) => {
                let (_, indices, values) = rows.parts();
                size_of_val(indices) + size_of_val(values)
            }
            Form::Products(products, ..) => products.traits().bytes,
            Form::Blurred(sharp, ..) => sharp.bytes(),
            _ => 0,
        }
    }
}

/// The factor that takes a vector of this squared norm to unit length.
fn unit_factor(norm: f64) -> f64 {
    if norm > 0.0 { 1.0 / norm.sqrt() } else { 0.0 }
}

fn unit_dense(vectors: Cow<Matrix>) -> Cow<'static, Matrix> {
    let mut vectors = vectors.into_owned();
    for i in 0..vectors.rows() {
        let factor = unit_factor(squared_norm(vectors.row(i)));
        for value in vectors.row_mut(i) {
            *value *= factor;
        }
    }
    Cow::Owned(vectors)
}

fn unit_sparse(vectors: &Sparse) -> Cow<'static, Sparse> {
    let unit_row = |i: usize| {
        let factor = unit_factor(squared_norm(vectors.row(i).1));
        let entries = vectors.entries(i);
        entries.map(move |(index, value)| (index, value * factor))
    };
    Cow::Owned(Sparse::from_sorted((0..vectors.len()).map(unit_row)))
}
