//! A data file as LIBSVM's programs see it: a number and a sparse vector on each line.
//!
//! With a precomputed kernel the vector is `0:SERIAL 1:K(x,x1) 2:K(x,x2) ...`, where the serial
//! number counts the training examples from 1.

use std::collections::HashSet;
use std::path::Path;

use mercer::data::{Matrix, Sparse};
use mercer::{Context, Error, ErrorKind, Result};

use crate::numbers::parse_real;
use crate::session::Session;

/// Sparse vectors that are being gathered, a row at a time.
pub(crate) struct SparseRows {
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl SparseRows {
    pub(crate) fn new() -> Self {
        Self {
            offsets: vec![0],
            indices: Vec::new(),
            values: Vec::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(crate) fn push(&mut self, indices: &[u32], values: &[f64]) {
        self.indices.extend_from_slice(indices);
        self.values.extend_from_slice(values);
        self.offsets.push(self.values.len());
    }

    /// Adds the vector that stands for a training example of a precomputed kernel. Its inner
    /// product with a row of kernel values is that row's value for the example.
    pub(crate) fn push_serial(&mut self, serial: u32) {
        self.push(&[serial], &[1.0]);
    }

    pub(crate) fn finish(self) -> Result<Sparse> {
        Sparse::new(self.offsets, self.indices, self.values)
    }
}

/// The serial number that a vector's first entry gives, if that entry is `0:SERIAL`.
pub(crate) fn leading_serial(indices: &[u32], values: &[f64]) -> Option<u32> {
    let (&[0, ..], &[value, ..]) = (indices, values) else {
        return None;
    };
    let serial = value as u32;
    (serial >= 1 && f64::from(serial) == value).then_some(serial)
}

pub(crate) struct Examples {
    pub(crate) labels: Vec<f64>,
    pub(crate) vectors: Sparse,
}

impl Examples {
    pub(crate) fn read(path: &Path, session: &Session) -> Result<Self> {
        let (labels, vectors) = mercer_io::read_libsvm(path, &session.context)?;
        let labels = session.work(path, |_| parse_labels(&labels))?;
        Ok(Self { labels, vectors })
    }

    pub(crate) fn all_rows(&self) -> Vec<usize> {
        (0..self.labels.len()).collect()
    }

    /// The number of `index:value` entries in the file.
    pub(crate) fn entry_count(&self) -> usize {
        let (_, indices, _) = self.vectors.parts();
        indices.len()
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Result<Sparse> {
        let mut selected = SparseRows::new();
        for &row in rows {
            let (indices, values) = self.vectors.row(row);
            selected.push(indices, values);
        }
        selected.finish()
    }

    /// LIBSVM cuts a class label to a whole number.
    pub(crate) fn class(&self, row: usize) -> i32 {
        self.labels[row] as i32
    }

    /// The classes of `rows` in the order first seen. If they are −1 and +1, then +1 comes first,
    /// so that a positive decision value means +1.
    pub(crate) fn classes(&self, rows: &[usize]) -> Vec<i32> {
        let mut seen = HashSet::new();
        let mut classes = Vec::new();
        for &row in rows {
            let class = self.class(row);
            if seen.insert(class) {
                classes.push(class);
            }
        }
        if classes == [-1, 1] {
            classes.reverse();
        }
        classes
    }

    /// Those of `rows` that are in each of `classes`.
    pub(crate) fn rows_by_class(&self, rows: &[usize], classes: &[i32]) -> Vec<Vec<usize>> {
        let rows_of = |&class: &i32| {
            let members = rows.iter().filter(|&&row| self.class(row) == class);
            members.copied().collect()
        };
        classes.iter().map(rows_of).collect()
    }

    /// For a precomputed kernel, the index under which all rows give their value with this one.
    pub(crate) fn serial(&self, row: usize) -> Result<u32> {
        let (indices, values) = self.vectors.row(row);
        leading_serial(indices, values).ok_or_else(|| {
            Error::data(format!(
                "example {} must begin with 0:SERIAL, its number counted from 1, \
                 as the kernel is precomputed",
                row + 1
            ))
        })
    }

    /// A precomputed kernel's value between `row` and the example numbered `serial`.
    pub(crate) fn kernel_value(&self, row: usize, serial: u32) -> Result<f64> {
        let (indices, values) = self.vectors.row(row);
        // In a full row each index is at its own position, which spares the search.
        if indices.get(serial as usize) == Some(&serial) {
            return Ok(values[serial as usize]);
        }
        match indices.binary_search(&serial) {
            Ok(position) => Ok(values[position]),
            Err(_) => Err(Error::data(format!(
                "example {} lacks index {serial}; \
                 a precomputed kernel needs all its values, zeros too",
                row + 1
            ))),
        }
    }

    /// A precomputed kernel's matrix among `rows`.
    pub(crate) fn kernel_matrix(&self, rows: &[usize], context: &Context) -> Result<Matrix> {
        let serials = rows.iter().map(|&row| self.serial(row));
        let serials: Vec<u32> = serials.collect::<Result<_>>()?;
        let mut values = Vec::new();
        for &row in rows {
            context.check()?;
            if values.len() > context.memory() / size_of::<f64>() {
                let message = "the kernel matrix is over the memory budget; raise -m";
                return Err(Error::new(ErrorKind::Memory, message));
            }
            for &serial in &serials {
                values.push(self.kernel_value(row, serial)?);
            }
        }
        Matrix::new(rows.len(), rows.len(), values)
    }
}

fn parse_labels(labels: &[String]) -> Result<Vec<f64>> {
    let mut numbers = Vec::with_capacity(labels.len());
    for (row, label) in labels.iter().enumerate() {
        let Some(number) = parse_real(label) else {
            let fault = match label.as_str() {
                "" => "no label".to_owned(),
                _ => format!("the label `{label}`"),
            };
            return Err(Error::data(format!(
                "example {} has {fault}; begin each line with a number, any if it is unknown",
                row + 1
            )));
        };
        numbers.push(number);
    }
    Ok(numbers)
}
