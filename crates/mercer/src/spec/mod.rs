//! The notation `NAME[:KEY=VALUE]...` for embeddings, kernels and learners.

mod grid;
mod key;
mod parse;

use std::fmt;
use std::str::FromStr;

pub(crate) use grid::{Grid, Ladder, tidy};
pub(crate) use key::{Domain, Key, unknown};

use crate::{Error, Result};

/// One of a model's three choices, as plain data: its embedding, its kernel or its learner.
///
/// A spec is parsed from text and prints as text.
///
/// | Text | Meaning |
/// |---|---|
/// | `svc` | Every parameter is chosen from the data. |
/// | `svc:c=10` | `c` is fixed. |
/// | `svc:c=1,10` | `c` is searched over this list. |
/// | `taylor:coefficients=[1,1,0.5]` | One value, which is a vector. |
/// | `sum(l2:weight=2;windows)` | Two terms are combined. |
///
/// Parsing checks only the notation. Names and ranges are checked when the spec is used.
///
/// ```
/// let spec: mercer::Spec = "svc:c=1,10".parse()?;
/// assert_eq!(spec.with("tol", 0.01).to_string(), "svc:c=1,10:tol=0.01");
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spec {
    name: String,
    terms: Vec<Spec>,
    /// In the order in which they were given, which is the order in which they print.
    parameters: Vec<Parameter>,
}

/// A key with its one value, or with the list that is to be searched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Parameter {
    key: String,
    values: Vec<String>,
}

impl Parameter {
    fn is_list(&self) -> bool {
        self.values.len() > 1
    }
}

impl Spec {
    /// A choice with no parameters.
    pub fn new(name: &str) -> Self {
        Self::combine(name, Vec::new())
    }

    /// The spec `name(A;B)` of these terms.
    pub(crate) fn combine(name: &str, terms: Vec<Spec>) -> Self {
        Self {
            name: name.to_owned(),
            terms,
            parameters: Vec::new(),
        }
    }

    /// Fixes `key` at `value`, in place of any value or list that it had.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl fmt::Display) -> Self {
        self.set(key, value.to_string());
        self
    }

    fn set(&mut self, key: &str, value: String) {
        let values = vec![value];
        match self.parameters.iter_mut().find(|given| given.key == key) {
            Some(given) => given.values = values,
            None => self.parameters.push(Parameter {
                key: key.to_owned(),
                values,
            }),
        }
    }

    /// Gives `key` this list of values to search.
    pub(crate) fn with_values(self, key: &str, values: &[String]) -> Self {
        let mut spec = self.without(key);
        spec.parameters.push(Parameter {
            key: key.to_owned(),
            values: values.to_vec(),
        });
        spec
    }

    /// Leaves `key` open.
    pub(crate) fn without(mut self, key: &str) -> Self {
        self.parameters.retain(|given| given.key != key);
        self
    }

    /// The name before the first colon or bracket.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The terms of a sum or product. Any other spec has none.
    pub fn terms(&self) -> &[Spec] {
        &self.terms
    }

    /// The terms, or the spec itself if it has none.
    #[doc(hidden)]
    pub fn leaves(&self) -> &[Spec] {
        if self.terms.is_empty() {
            std::slice::from_ref(self)
        } else {
            &self.terms
        }
    }

    /// The values given for `key`.
    pub(crate) fn values(&self, key: &str) -> &[String] {
        self.parameters
            .iter()
            .find(|given| given.key == key)
            .map_or(&[], |given| &given.values)
    }

    /// The value of `key`, or the first of its list. `None` if it was left open.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values(key).first().map(String::as_str)
    }

    /// The value of `key`, which a checked and complete spec has.
    pub(crate) fn value<T: FromStr>(&self, key: &str) -> Result<T> {
        let value = self.get(key).and_then(|text| text.parse().ok());
        value.ok_or_else(|| Error::usage(format!("`{}` needs a value for `{key}`", self.name)))
    }

    /// The value of `key`, or `default` if there is none.
    pub(crate) fn value_or<T: FromStr>(&self, key: &str, default: T) -> Result<T> {
        if self.get(key).is_some() {
            self.value(key)
        } else {
            Ok(default)
        }
    }

    /// The numbers of a bracketed value.
    pub(crate) fn vector(&self, key: &str) -> Result<Vec<f64>> {
        let vector = self.get(key).and_then(key::parse_vector);
        vector.ok_or_else(|| {
            Error::usage(format!(
                "`{}` needs `{key}=[...]`, a bracketed list of numbers",
                self.name
            ))
        })
    }

    /// The first key that holds a list to search.
    pub(crate) fn listed(&self) -> Option<&str> {
        match self.parameters.iter().find(|given| given.is_list()) {
            Some(given) => Some(&given.key),
            None => self.terms.iter().find_map(Self::listed),
        }
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if !self.terms.is_empty() {
            let terms: Vec<String> = self.terms.iter().map(Self::to_string).collect();
            write!(f, "({})", terms.join(";"))?;
        }
        for Parameter { key, values } in &self.parameters {
            write!(f, ":{key}={}", values.join(","))?;
        }
        Ok(())
    }
}
