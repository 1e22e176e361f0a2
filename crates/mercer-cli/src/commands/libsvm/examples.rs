//! A data file as LIBSVM's programs see it: a number and a sparse vector on each line.

use std::collections::HashSet;
use std::path::Path;

use mercer::data::{Matrix, Sparse};
use mercer::{Context, Error, ErrorKind, Result};

use super::text::Real;
use crate::session::Session;

pub(super) struct Examples {
    pub(super) labels: Vec<f64>,
    pub(super) vectors: Sparse,
}

/// Sparse vectors from rows of (indices, values).
pub(super) fn stack<I: AsRef<[u32]>, V: AsRef<[f64]>>(
    rows: impl IntoIterator<Item = (I, V)>,
) -> Result<Sparse> {
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in rows {
        indices.extend_from_slice(row.0.as_ref());
        values.extend_from_slice(row.1.as_ref());
        offsets.push(values.len());
    }
    Sparse::new(offsets, indices, values)
}

impl Examples {
    pub(super) fn read(path: &Path, session: &Session) -> Result<Self> {
        let (labels, vectors) = mercer_io::read_libsvm(path, &session.context)?;
        let number = |(i, label): (usize, &String)| {
            label.parse().map(|Real(value)| value).map_err(|()| {
                let fault = if label.is_empty() {
                    "no label".into()
                } else {
                    format!("the label `{label}`")
                };
                Error::data(format!(
                    "example {} has {fault}; begin each line with a number, any if it is unknown",
                    i + 1
                ))
            })
        };
        let labels = session.work(path, |_| labels.iter().enumerate().map(number).collect())?;
        Ok(Self { labels, vectors })
    }

    pub(super) fn all(&self) -> Vec<usize> {
        (0..self.labels.len()).collect()
    }

    pub(super) fn select(&self, rows: &[usize]) -> Result<Sparse> {
        stack(rows.iter().map(|&row| self.vectors.row(row)))
    }

    /// LIBSVM cuts a class label to a whole number.
    pub(super) fn class(&self, row: usize) -> i32 {
        self.labels[row] as i32
    }

    /// The classes of `rows` in the order first seen, except that +1 comes first if the only other is −1.
    pub(super) fn classes(&self, rows: &[usize]) -> Vec<i32> {
        let mut seen = HashSet::new();
        let classes: Vec<i32> = rows
            .iter()
            .map(|&row| self.class(row))
            .filter(|&class| seen.insert(class))
            .collect();
        if classes == [-1, 1] {
            vec![1, -1]
        } else {
            classes
        }
    }

    /// Those of `rows` that are in each of `classes`.
    pub(super) fn members(&self, rows: &[usize], classes: &[i32]) -> Vec<Vec<usize>> {
        classes
            .iter()
            .map(|&class| {
                rows.iter()
                    .copied()
                    .filter(|&row| self.class(row) == class)
                    .collect()
            })
            .collect()
    }

    /// For a precomputed kernel, the index under which all rows give their value with this one.
    pub(super) fn serial(&self, row: usize) -> Result<u32> {
        match self.vectors.row(row) {
            ([0, ..], &[serial, ..]) if serial >= 1.0 && f64::from(serial as u32) == serial => {
                Ok(serial as u32)
            }
            _ => Err(Error::data(format!(
                "example {} must begin with 0:SERIAL, its number counted from 1, as the kernel is precomputed",
                row + 1
            ))),
        }
    }

    /// A precomputed kernel's value between `row` and the example numbered `serial`.
    pub(super) fn given(&self, row: usize, serial: u32) -> Result<f64> {
        let (indices, values) = self.vectors.row(row);
        let direct = Some(serial as usize).filter(|&place| indices.get(place) == Some(&serial));
        direct.or_else(|| indices.binary_search(&serial).ok()).map(|place| values[place]).ok_or_else(|| {
            Error::data(format!(
                "example {} lacks index {serial}; a precomputed kernel needs all its values, zeros too",
                row + 1
            ))
        })
    }

    /// A precomputed kernel's matrix among `rows`.
    pub(super) fn square(&self, rows: &[usize], context: &Context) -> Result<Matrix> {
        let serials = rows
            .iter()
            .map(|&row| self.serial(row))
            .collect::<Result<Vec<_>>>()?;
        let mut values = Vec::new();
        for &row in rows {
            context.check()?;
            if values.len() > context.memory() / size_of::<f64>() {
                return Err(Error::new(
                    ErrorKind::Memory,
                    "the kernel matrix is over the memory budget; raise -m",
                ));
            }
            serials
                .iter()
                .try_for_each(|&serial| self.given(row, serial).map(|value| values.push(value)))?;
        }
        Matrix::new(rows.len(), rows.len(), values)
    }
}
