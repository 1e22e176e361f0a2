//! Named arrays, the bulk of a model file.
//!
//! A file may be damaged, so every read fails if its array is absent or has another type.

use std::collections::BTreeMap;

use crate::data::Matrix;
use crate::{Error, Result};

/// One array, of one of the three types that a model file holds.
#[derive(Clone, Debug)]
pub(crate) enum Array {
    Numbers(Matrix),
    Counts(Vec<u64>),
    Bytes(Vec<u8>),
}

/// What an embedding or a learner has learned, in a form that a model file can hold.
#[derive(Clone, Debug, Default)]
pub struct Arrays(pub(crate) BTreeMap<String, Array>);

fn missing(name: &str) -> Error {
    Error::data(format!("the array `{name}` is missing or malformed"))
}

/// The name of the array that cuts the bytes under `name` into texts.
fn lengths_of(name: &str) -> String {
    format!("{name}-lengths")
}

impl Arrays {
    /// Stores a matrix under `name`.
    pub fn put_matrix(&mut self, name: &str, matrix: Matrix) {
        self.0.insert(name.to_owned(), Array::Numbers(matrix));
    }

    /// The matrix stored under `name`.
    pub fn matrix(&self, name: &str) -> Result<&Matrix> {
        match self.0.get(name) {
            Some(Array::Numbers(matrix)) => Ok(matrix),
            _ => Err(missing(name)),
        }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Stores numbers as a matrix of one row.
    pub(crate) fn put_numbers(&mut self, name: &str, numbers: &[f64]) {
        self.put_matrix(name, Matrix::from_fn(1, numbers.len(), |_, j| numbers[j]));
    }

    pub(crate) fn numbers(&self, name: &str) -> Result<&[f64]> {
        self.matrix(name).map(Matrix::values)
    }

    pub(crate) fn put_counts(&mut self, name: &str, counts: impl IntoIterator<Item = usize>) {
        let counts = counts.into_iter().map(|count| count as u64).collect();
        self.0.insert(name.to_owned(), Array::Counts(counts));
    }

    /// The whole numbers under `name`, which must all fit a `T`.
    pub(crate) fn counts<T: TryFrom<u64>>(&self, name: &str) -> Result<Vec<T>> {
        match self.0.get(name) {
            Some(Array::Counts(counts)) => counts
                .iter()
                .map(|&count| T::try_from(count).map_err(|_| missing(name)))
                .collect(),
            _ => Err(missing(name)),
        }
    }

    /// Stores texts as their bytes end to end, and their lengths.
    pub(crate) fn put_texts<S: AsRef<str>>(
        &mut self,
        name: &str,
        texts: impl IntoIterator<Item = S>,
    ) {
        let mut bytes = Vec::new();
        let mut lengths = Vec::new();
        for text in texts {
            bytes.extend_from_slice(text.as_ref().as_bytes());
            lengths.push(text.as_ref().len());
        }
        self.put_counts(&lengths_of(name), lengths);
        self.0.insert(name.to_owned(), Array::Bytes(bytes));
    }

    /// What [`put_texts`](Self::put_texts) stored.
    pub(crate) fn texts(&self, name: &str) -> Result<Vec<String>> {
        let Some(Array::Bytes(bytes)) = self.0.get(name) else {
            return Err(missing(name));
        };
        let mut rest = &bytes[..];
        let mut texts = Vec::new();
        for length in self.counts::<usize>(&lengths_of(name))? {
            let text = rest.split_off(..length).ok_or_else(|| missing(name))?;
            texts.push(String::from_utf8(text.to_vec()).map_err(|_| missing(name))?);
        }
        Ok(texts)
    }

    /// Stores all of `arrays` under `folder/`.
    pub(crate) fn put_folder(&mut self, folder: &str, arrays: Arrays) {
        for (name, array) in arrays.0 {
            self.0.insert(format!("{folder}/{name}"), array);
        }
    }

    /// Removes and returns what is under `folder/`.
    pub(crate) fn take_folder(&mut self, folder: &str) -> Arrays {
        let prefix = format!("{folder}/");
        let mut taken = Self::default();
        for (name, array) in std::mem::take(&mut self.0) {
            match name.strip_prefix(&prefix) {
                Some(inner_name) => taken.0.insert(inner_name.to_owned(), array),
                None => self.0.insert(name, array),
            };
        }
        taken
    }
}
