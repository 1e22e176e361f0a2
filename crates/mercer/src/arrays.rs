//! Named arrays, the bulk of a model file.

use std::collections::BTreeMap;

use crate::data::Matrix;
use crate::{Error, Result};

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

    pub(crate) fn put_numbers(&mut self, name: &str, numbers: &[f64]) {
        self.put_matrix(name, Matrix::from_fn(1, numbers.len(), |_, j| numbers[j]));
    }

    pub(crate) fn numbers(&self, name: &str) -> Result<&[f64]> {
        self.matrix(name).map(Matrix::values)
    }

    pub(crate) fn put_counts(&mut self, name: &str, counts: impl IntoIterator<Item = usize>) {
        self.0.insert(
            name.to_owned(),
            Array::Counts(counts.into_iter().map(|count| count as u64).collect()),
        );
    }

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
        let append = |text: S| {
            bytes.extend_from_slice(text.as_ref().as_bytes());
            text.as_ref().len()
        };
        self.put_counts(&format!("{name}-lengths"), texts.into_iter().map(append));
        self.0.insert(name.to_owned(), Array::Bytes(bytes));
    }

    pub(crate) fn texts(&self, name: &str) -> Result<Vec<String>> {
        let Some(Array::Bytes(bytes)) = self.0.get(name) else {
            return Err(missing(name));
        };
        let mut rest = &bytes[..];
        let take = |length: usize| String::from_utf8(rest.split_off(..length)?.to_vec()).ok();
        let texts: Option<_> = self
            .counts(&format!("{name}-lengths"))?
            .into_iter()
            .map(take)
            .collect();
        texts.ok_or_else(|| missing(name))
    }

    /// Stores all of `arrays` under `folder/`.
    pub(crate) fn put_folder(&mut self, folder: &str, arrays: Arrays) {
        self.0.extend(
            arrays
                .0
                .into_iter()
                .map(|(name, array)| (format!("{folder}/{name}"), array)),
        );
    }

    /// Removes and returns what is under `folder/`.
    pub(crate) fn take_folder(&mut self, folder: &str) -> Arrays {
        let prefix = format!("{folder}/");
        let (inside, outside): (BTreeMap<_, _>, _) = std::mem::take(&mut self.0)
            .into_iter()
            .partition(|entry| entry.0.starts_with(&prefix));
        self.0 = outside;
        Self(
            inside
                .into_iter()
                .map(|(name, array)| (name[prefix.len()..].to_owned(), array))
                .collect(),
        )
    }
}
