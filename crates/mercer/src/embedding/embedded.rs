//! Embedded examples, as explicit vectors or through their inner products.

use std::borrow::Cow;
use std::sync::Arc;

use crate::data::{Matrix, Sparse};
use crate::error::ensure;
use crate::gram::{self, Entrywise, Gram, Measure, Pairwise};
use crate::{Precision, Result, Run, parallel};

/// The images of one set of examples, the rows, and perhaps of a second, the columns.
pub struct Embedded<'a>(pub(crate) Form<'a>);

pub(crate) enum Form<'a> {
    Dense(Cow<'a, Matrix>, Option<Cow<'a, Matrix>>),
    Sparse(Cow<'a, Sparse>, Option<Cow<'a, Sparse>>),
    /// The inner products of rows with columns, and the squared norms of each.
    Products(Arc<dyn Gram>, Vec<f64>, Vec<f64>),
}

impl<'a> Embedded<'a> {
    /// Images that are dense vectors, a row an example.
    pub fn dense(rows: Matrix, columns: Option<Matrix>) -> Result<Self> {
        for matrix in std::iter::once(&rows).chain(&columns) {
            let (width, expected) = (matrix.columns(), rows.columns());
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

    /// Images known only through `product`, which must be a positive definite kernel on the items. There is an item
    /// for each of the `rows` and `columns` that [`Embedding::embed`](super::Embedding::embed) was given.
    pub fn pairwise<T: Send + Sync + 'static>(
        rows: Vec<T>,
        columns: Option<Vec<T>>,
        product: impl Fn(&T, &T) -> f64 + Send + Sync + 'static,
        run: &Run,
    ) -> Result<Self> {
        Self::pairwise_costing(rows, columns, product, 1000.0, run)
    }

    /// As [`pairwise`](Self::pairwise), where a product takes about `cost` nanoseconds.
    pub(crate) fn pairwise_costing<T: Send + Sync + 'static>(
        rows: Vec<T>,
        columns: Option<Vec<T>>,
        product: impl Fn(&T, &T) -> f64 + Send + Sync + 'static,
        cost: f64,
        run: &Run,
    ) -> Result<Self> {
        let norms = |items: &[T]| {
            parallel::try_map(items, |item| run.check().map(|()| product(item, item)))
        };
        let norms = columns
            .as_deref()
            .map(|columns| Ok((norms(&rows)?, norms(columns)?)))
            .transpose()?;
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

    /// Images known by the square matrix of their inner products, which is computed now if it fits in memory.
    pub(crate) fn among(products: Arc<dyn Gram>, run: &Run) -> Result<Self> {
        let size = products.shape().0;
        let store = products.traits().cost > 2.0 && Self::storable(size, 1, run);
        let products = if store {
            Arc::new(gram::materialise::<f64>(&*products, true, run)?)
        } else {
            products
        };
        let norms: Vec<f64> = parallel::map(0..size, |i| products.diagonal(i));
        run.check()?;
        Self::across(products, norms.clone(), norms)
    }

    /// Whether `count` square matrices of inner products leave room in the budget for what is derived from them.
    pub(crate) fn storable(size: usize, count: usize, run: &Run) -> bool {
        (size as f64).powi(2) * 8.0 * count as f64 <= run.memory() as f64 / 3.0
    }

    /// Images known by the inner products of rows with columns, and the squared norms of each.
    pub(crate) fn across(
        products: Arc<dyn Gram>,
        rows: Vec<f64>,
        columns: Vec<f64>,
    ) -> Result<Self> {
        ensure!(
            rows.iter().chain(&columns).all(|norm| norm.abs() < 1e300),
            "the embedding overflows, or gives NaN, on an example; scale the data or lower the embedding's parameters"
        );
        Ok(Self(Form::Products(products, rows, columns)))
    }

    /// The squared norms of the rows and of the columns.
    pub(crate) fn norms(&self) -> (Vec<f64>, Vec<f64>) {
        fn both<T: Clone>(
            rows: &T,
            columns: &Option<Cow<T>>,
            norms: impl Fn(&T) -> Vec<f64>,
        ) -> (Vec<f64>, Vec<f64>) {
            let own = norms(rows);
            (own.clone(), columns.as_deref().map_or(own, norms))
        }
        match &self.0 {
            Form::Dense(rows, columns) => both(&**rows, columns, |matrix| {
                matrix.iter().map(square).collect()
            }),
            Form::Sparse(rows, columns) => both(&**rows, columns, |x| {
                (0..x.len()).map(|i| square(x.row(i).1)).collect()
            }),
            Form::Products(_, rows, columns) => (rows.clone(), columns.clone()),
        }
    }

    /// The same images at unit length. An image of 0 stays 0.
    pub(crate) fn normalized(self) -> Self {
        let dense = |matrix: Cow<Matrix>| {
            let mut matrix = matrix.into_owned();
            for i in 0..matrix.rows() {
                let factor = shrink(square(matrix.row(i)));
                matrix.row_mut(i).iter_mut().for_each(|x| *x *= factor);
            }
            Cow::Owned(matrix)
        };
        let sparse = |x: Cow<Sparse>| {
            let row = |i| {
                let factor = shrink(square(x.row(i).1));
                x.entries(i)
                    .map(move |(index, value)| (index, value * factor))
            };
            Cow::Owned(Sparse::from_sorted((0..x.len()).map(row)))
        };
        Self(match self.0 {
            Form::Dense(rows, columns) => Form::Dense(dense(rows), columns.map(dense)),
            Form::Sparse(rows, columns) => Form::Sparse(sparse(rows), columns.map(sparse)),
            Form::Products(source, rows, columns) => {
                let each = |norms: &[f64], f: fn(f64) -> f64| {
                    norms.iter().copied().map(f).collect::<Vec<_>>()
                };
                let (unit, function): (fn(f64) -> f64, _) =
                    (|norm| f64::from(norm > 0.0), |t, a: f64, b: f64| t * a * b);
                let cosines = Entrywise {
                    source,
                    rows: each(&rows, shrink),
                    columns: each(&columns, shrink),
                    function,
                    double: true,
                };
                Form::Products(Arc::new(cosines), each(&rows, unit), each(&columns, unit))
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
            Form::Products(source, ..) if measure == Measure::Dot => source.clone(),
            Form::Products(source, rows, columns) => {
                let largest = rows.iter().copied().fold(0.0, f64::max);
                let double = precision == Precision::Double || !(1e-20..1e20).contains(&largest);
                let function = |t: f64, a: f64, b: f64| (a + b - 2.0 * t).max(0.0);
                Arc::new(Entrywise {
                    source: source.clone(),
                    rows: rows.clone(),
                    columns: columns.clone(),
                    function,
                    double,
                })
            }
        }
    }

    /// The squared distances among some of the rows, when there are no columns.
    pub(crate) fn distances(&self, sample: &[usize], run: &Run) -> Result<Matrix> {
        let (all, fine): (Vec<usize>, _) = (
            (0..sample.len()).collect(),
            Measure::FineDistance { rate: 0.0 },
        );
        match &self.0 {
            Form::Dense(rows, _) => gram::block(
                &*gram::of_dense(&rows.select(sample), None, fine, Precision::Double),
                &all,
                &all,
                run,
            ),
            Form::Sparse(rows, _) => gram::block(
                &*gram::of_sparse(&rows.select(sample), None, fine, Precision::Double),
                &all,
                &all,
                run,
            ),
            Form::Products(..) => {
                gram::block(&*self.measure(fine, Precision::Double), sample, sample, run)
            }
        }
    }

    /// The memory that this holds beyond the inputs, in bytes.
    pub(crate) fn bytes(&self) -> usize {
        match &self.0 {
            Form::Dense(Cow::Owned(rows), _) => 8 * rows.values().len(),
            Form::Sparse(Cow::Owned(rows), _) => 12 * rows.parts().2.len(),
            Form::Products(products, ..) => products.traits().bytes,
            _ => 0,
        }
    }
}

fn square(values: &[f64]) -> f64 {
    values.iter().map(|x| x * x).sum()
}

/// The factor that takes a vector of this squared norm to unit length.
fn shrink(norm: f64) -> f64 {
    if norm > 0.0 { 1.0 / norm.sqrt() } else { 0.0 }
}
