//! Matrices whose entries are functions of other matrices' entries.

use std::sync::Arc;

use mercer_simd::{Real, Shape};

use super::{Fill, Gram, Strip, Traits, Value};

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
            Self::Plain(function) => values
                .iter_mut()
                .for_each(|value| *value = T::of(function(value.wide()))),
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

struct MappedStrip<'a, T>(
    Box<dyn Strip + 'a>,
    &'a Function,
    std::marker::PhantomData<T>,
);

impl<T: Value> Fill for MappedStrip<'_, T> {
    type Native = T;

    fn fill(&self, rows: &[usize], out: &mut [T]) {
        T::fill(&*self.0, rows, out);
        self.1.map(out);
    }
}

impl Gram for Mapped {
    fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        let strip = self.source.strip(columns);
        if self.source.traits().double {
            Box::new(MappedStrip::<f64>(
                strip,
                &self.function,
                Default::default(),
            ))
        } else {
            Box::new(MappedStrip::<f32>(
                strip,
                &self.function,
                Default::default(),
            ))
        }
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.function.at(self.source.diagonal(i))
    }

    fn traits(&self) -> Traits {
        let source = self.source.traits();
        let own = match self.function {
            Function::Shape(_) if source.double => 1.2,
            Function::Shape(_) => 0.3,
            Function::Plain(_) => 10.0,
        };
        Traits {
            cost: source.cost + own,
            ..source
        }
    }

    fn prefetch(&self, rows: &[usize]) {
        self.source.prefetch(rows);
    }
}

/// `function(entry, row's number, column's number)`, in f64. It turns inner products and norms into distances or
/// cosines.
pub(crate) struct Entrywise<F> {
    pub(crate) source: Arc<dyn Gram>,
    pub(crate) rows: Vec<f64>,
    pub(crate) columns: Vec<f64>,
    pub(crate) function: F,
    /// See [`Traits::double`].
    pub(crate) double: bool,
}

impl<F: Fn(f64, f64, f64) -> f64 + Send + Sync> Fill
    for (&Entrywise<F>, Box<dyn Strip + '_>, Vec<f64>)
{
    type Native = f64;

    fn fill(&self, rows: &[usize], out: &mut [f64]) {
        let (matrix, strip, columns) = self;
        strip.double(rows, out);
        for (out, &row) in out.chunks_mut(columns.len().max(1)).zip(rows) {
            let own = matrix.rows[row];
            out.iter_mut()
                .zip(columns)
                .for_each(|(entry, &other)| *entry = (matrix.function)(*entry, own, other));
        }
    }
}

impl<F: Fn(f64, f64, f64) -> f64 + Send + Sync> Gram for Entrywise<F> {
    fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        Box::new((
            self,
            self.source.strip(columns),
            crate::data::pick(&self.columns, columns),
        ))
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
    pub(crate) terms: Vec<(f64, Arc<dyn Gram>)>,
    pub(crate) multiply: bool,
}

impl Combined {
    fn join(&self, total: f64, term: f64) -> f64 {
        if self.multiply {
            total * term
        } else {
            total + term
        }
    }
}

impl Fill for (&Combined, Vec<Box<dyn Strip + '_>>) {
    type Native = f64;

    fn fill(&self, rows: &[usize], out: &mut [f64]) {
        let (matrix, mut term) = (self.0, vec![0.0; out.len()]);
        out.fill(f64::from(matrix.multiply));
        for (strip, (weight, _)) in self.1.iter().zip(&matrix.terms) {
            strip.double(rows, &mut term);
            out.iter_mut()
                .zip(&term)
                .for_each(|(total, term)| *total = matrix.join(*total, weight * term));
        }
    }
}

impl Gram for Combined {
    fn shape(&self) -> (usize, usize) {
        self.terms[0].1.shape()
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        Box::new((
            self,
            self.terms
                .iter()
                .map(|term| term.1.strip(columns))
                .collect::<Vec<_>>(),
        ))
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.terms
            .iter()
            .fold(self.multiply.into(), |total, (weight, term)| {
                self.join(total, weight * term.diagonal(i))
            })
    }

    fn traits(&self) -> Traits {
        self.terms.iter().map(|term| term.1.traits()).fold(
            Traits {
                cost: 0.0,
                width: usize::MAX,
                double: false,
                bytes: 0,
            },
            |all, term| Traits {
                cost: all.cost + term.cost + 1.0,
                width: all.width.min(term.width),
                double: all.double || term.double,
                bytes: all.bytes + term.bytes,
            },
        )
    }

    fn prefetch(&self, rows: &[usize]) {
        self.terms.iter().for_each(|term| term.1.prefetch(rows));
    }
}
