//! Matrices whose entries are functions of other matrices' entries.

use std::marker::PhantomData;
use std::sync::Arc;

use mercer_simd::{Real, Shape};

use super::{DenseDistances, Fill, Gram, Strip, Traits, Value};
use crate::data::pick;

/// A function of one number.
#[derive(Clone)]
pub(crate) enum Function {
    /// One that is vectorised.
    Shape(Shape),
    Plain(Arc<dyn Fn(f64) -> f64 + Send + Sync>),
}

impl Function {
    pub(crate) fn map<T: Real>(&self, values: &mut [T]) {
        match self {
            Self::Shape(Shape::Identity) => {}
            Self::Shape(shape) => T::map(*shape, values),
            Self::Plain(function) => {
                for value in values {
                    *value = T::of(function(value.wide()));
                }
            }
        }
    }

    pub(crate) fn at(&self, value: f64) -> f64 {
        let mut values = [value];
        self.map(&mut values);
        values[0]
    }
}

/// `function` of each entry of `source`.
pub(crate) struct Mapped {
    pub(crate) source: Arc<dyn Gram>,
    pub(crate) function: Function,
}

/// A strip of a [`Mapped`] that computes in `T`.
struct MappedStrip<'a, T> {
    source: Box<dyn Strip + 'a>,
    function: &'a Function,
    float: PhantomData<T>,
}

impl<T: Value> Fill for MappedStrip<'_, T> {
    type Native = T;

    fn fill(&self, rows: &[usize], out: &mut [T]) {
        T::fill(&*self.source, rows, out);
        self.function.map(out);
    }
}

impl Mapped {
    fn strip_in<T: Value>(&self, columns: &[usize]) -> Box<dyn Strip + '_> {
        Box::new(MappedStrip::<T> {
            source: self.source.strip(columns),
            function: &self.function,
            float: PhantomData,
        })
    }
}

impl Gram for Mapped {
    fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        if self.source.traits().double {
            self.strip_in::<f64>(columns)
        } else {
            self.strip_in::<f32>(columns)
        }
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.function.at(self.source.diagonal(i))
    }

    fn traits(&self) -> Traits {
        let source = self.source.traits();
        let function_cost = match self.function {
            Function::Shape(_) if source.double => 1.2,
            Function::Shape(_) => 0.3,
            Function::Plain(_) => 10.0,
        };
        Traits {
            cost: source.cost + function_cost,
            ..source
        }
    }

    fn prefetch(&self, rows: &[usize]) {
        self.source.prefetch(rows);
    }

    fn dense_distances(&self) -> Option<DenseDistances<'_>> {
        let distances = self.source.dense_distances()?;
        match (distances.shape, &self.function) {
            (Shape::Identity, &Function::Shape(shape)) => {
                Some(DenseDistances { shape, ..distances })
            }
            _ => None,
        }
    }
}

/// `function(entry, row's number, column's number)`, in f64. It turns inner products and norms into
/// distances or cosines.
pub(crate) struct Entrywise<F> {
    pub(crate) source: Arc<dyn Gram>,
    pub(crate) rows: Vec<f64>,
    pub(crate) columns: Vec<f64>,
    pub(crate) function: F,
    /// See [`Traits::double`].
    pub(crate) double: bool,
}

struct EntrywiseStrip<'a, F> {
    matrix: &'a Entrywise<F>,
    source: Box<dyn Strip + 'a>,
    /// The number of each of the strip's columns.
    columns: Vec<f64>,
}

impl<F: Fn(f64, f64, f64) -> f64 + Send + Sync> Fill for EntrywiseStrip<'_, F> {
    type Native = f64;

    fn fill(&self, rows: &[usize], out: &mut [f64]) {
        self.source.double(rows, out);
        for (out, &row) in out.chunks_mut(self.columns.len().max(1)).zip(rows) {
            let of_row = self.matrix.rows[row];
            for (entry, &of_column) in out.iter_mut().zip(&self.columns) {
                *entry = (self.matrix.function)(*entry, of_row, of_column);
            }
        }
    }
}

impl<F: Fn(f64, f64, f64) -> f64 + Send + Sync> Gram for Entrywise<F> {
    fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        Box::new(EntrywiseStrip {
            matrix: self,
            source: self.source.strip(columns),
            columns: pick(&self.columns, columns),
        })
    }

    fn diagonal(&self, i: usize) -> f64 {
        (self.function)(self.source.diagonal(i), self.rows[i], self.columns[i])
    }

    fn traits(&self) -> Traits {
        let source = self.source.traits();
        Traits {
            cost: source.cost + 2.0,
            double: self.double,
            ..source
        }
    }
}

/// The weighted sum, or the product, of several matrices.
pub(crate) struct Combined {
    /// Each matrix after its weight.
    pub(crate) terms: Vec<(f64, Arc<dyn Gram>)>,
    pub(crate) multiply: bool,
}

impl Combined {
    /// The sum, or the product, of no terms.
    fn neutral(&self) -> f64 {
        if self.multiply { 1.0 } else { 0.0 }
    }

    fn join(&self, total: f64, term: f64) -> f64 {
        if self.multiply {
            total * term
        } else {
            total + term
        }
    }
}

struct CombinedStrip<'a> {
    matrix: &'a Combined,
    terms: Vec<Box<dyn Strip + 'a>>,
}

impl Fill for CombinedStrip<'_> {
    type Native = f64;

    fn fill(&self, rows: &[usize], out: &mut [f64]) {
        let mut entries = vec![0.0; out.len()];
        out.fill(self.matrix.neutral());
        for (strip, (weight, _)) in self.terms.iter().zip(&self.matrix.terms) {
            strip.double(rows, &mut entries);
            for (total, entry) in out.iter_mut().zip(&entries) {
                *total = self.matrix.join(*total, weight * entry);
            }
        }
    }
}

impl Gram for Combined {
    fn shape(&self) -> (usize, usize) {
        let (_, first) = &self.terms[0];
        first.shape()
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        let terms = self
            .terms
            .iter()
            .map(|(_, term)| term.strip(columns))
            .collect();
        Box::new(CombinedStrip {
            matrix: self,
            terms,
        })
    }

    fn diagonal(&self, i: usize) -> f64 {
        let mut total = self.neutral();
        for (weight, term) in &self.terms {
            total = self.join(total, weight * term.diagonal(i));
        }
        total
    }

    fn traits(&self) -> Traits {
        let mut whole = Traits {
            cost: 0.0,
            width: usize::MAX,
            double: false,
            bytes: 0,
        };
        for (_, term) in &self.terms {
            let term = term.traits();
            // Joining an entry to the total takes about a nanosecond.
            whole.cost = whole.cost + term.cost + 1.0;
            whole.width = whole.width.min(term.width);
            whole.double |= term.double;
            whole.bytes += term.bytes;
        }
        whole
    }

    fn prefetch(&self, rows: &[usize]) {
        for (_, term) in &self.terms {
            term.prefetch(rows);
        }
    }
}
