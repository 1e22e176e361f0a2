//! The notation `NAME[:KEY=VALUE]...` for embeddings, kernels and learners.

mod grid;
mod key;

use std::fmt;
use std::str::FromStr;

pub(crate) use grid::{Grid, Ladder, tidy};
pub(crate) use key::{Domain, Key, unknown};

use crate::error::ensure;
use crate::{Error, Result};

/// One of a model's three choices, as plain data.
///
/// One value fixes a parameter, a list is searched, and what is left out is chosen from the data. A vector takes
/// brackets, and terms combine as `sum(A;B)`.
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
    parameters: Vec<(String, Vec<String>)>,
}

impl Spec {
    /// A choice with no parameters.
    pub fn new(name: &str) -> Self {
        Self::combine(name, Vec::new())
    }

    pub(crate) fn combine(name: &str, terms: Vec<Spec>) -> Self {
        Self {
            name: name.to_owned(),
            terms,
            parameters: Vec::new(),
        }
    }

    /// Fixes `key` at `value`.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl fmt::Display) -> Self {
        let values = vec![value.to_string()];
        match self
            .parameters
            .iter_mut()
            .find(|parameter| parameter.0 == key)
        {
            Some(parameter) => parameter.1 = values,
            None => self.parameters.push((key.to_owned(), values)),
        }
        self
    }

    pub(crate) fn without(mut self, key: &str) -> Self {
        self.parameters.retain(|parameter| parameter.0 != key);
        self
    }

    /// The name before the first colon.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The terms of a sum or product.
    pub fn terms(&self) -> &[Spec] {
        &self.terms
    }

    /// The terms, or the spec itself if it has none.
    pub(crate) fn leaves(&self) -> &[Spec] {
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
            .find(|parameter| parameter.0 == key)
            .map_or(&[], |parameter| &parameter.1)
    }

    /// The value of `key`, or the first of its list.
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
        let vector = self.get(key).and_then(key::numbers);
        vector.ok_or_else(|| {
            Error::usage(format!(
                "`{}` needs `{key}=[...]`, a bracketed list of numbers",
                self.name
            ))
        })
    }

    /// The first key that holds a list to search.
    pub(crate) fn listed(&self) -> Option<&str> {
        let own = self
            .parameters
            .iter()
            .find(|parameter| parameter.1.len() > 1)
            .map(|parameter| &*parameter.0);
        own.or_else(|| self.terms.iter().find_map(Self::listed))
    }

    fn parse(text: &str, nested: bool) -> Result<Self> {
        let parts = split(text, ':')?;
        let mut spec = match parts[0].split_once('(') {
            None => Self::new(&parts[0].to_lowercase()),
            Some((name, rest)) => {
                ensure!(!nested, usage: "sums and products cannot be nested; list all terms in one");
                let inside = rest
                    .strip_suffix(')')
                    .ok_or_else(|| Error::usage("only `:KEY=VALUE` may follow `)`"))?;
                let terms = split(inside, ';')?
                    .into_iter()
                    .map(|term| Self::parse(term, true));
                Self::combine(&name.trim().to_lowercase(), terms.collect::<Result<_>>()?)
            }
        };
        ensure!(!spec.name.is_empty(), usage: "a name is missing; write NAME[:KEY=VALUE]...");
        for part in &parts[1..] {
            let (key, values) = part.split_once('=').unwrap_or((part, ""));
            let (key, values) = (key.trim().to_lowercase(), split(values, ',')?);
            ensure!(values.iter().all(|value| !value.is_empty()), usage: "`{part}` lacks a value; write KEY=VALUE");
            ensure!(spec.get(&key).is_none(), usage: "`{key}` is given twice; to search both, write {key}=A,B");
            spec.parameters
                .push((key, values.into_iter().map(str::to_owned).collect()));
        }
        Ok(spec)
    }
}

/// Cuts `text` at each `separator` outside brackets.
fn split(text: &str, separator: char) -> Result<Vec<&str>> {
    let (mut parts, mut start, mut open) = (Vec::new(), 0, Vec::new());
    for (at, character) in text.char_indices() {
        match character {
            '(' => open.push(')'),
            '[' => open.push(']'),
            ')' | ']' => {
                ensure!(open.pop() == Some(character), usage: "`{character}` closes no bracket");
            }
            _ if character == separator && open.is_empty() => {
                parts.push(text[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    ensure!(open.is_empty(), usage: "a bracket is not closed");
    parts.push(text[start..].trim());
    Ok(parts)
}

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, false).map_err(|error| error.at(format!("`{text}`")))
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if !self.terms.is_empty() {
            write!(
                f,
                "({})",
                self.terms
                    .iter()
                    .map(Self::to_string)
                    .collect::<Vec<_>>()
                    .join(";")
            )?;
        }
        self.parameters
            .iter()
            .try_for_each(|(key, values)| write!(f, ":{key}={}", values.join(",")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_survives_a_round_trip() {
        for text in [
            "mean",
            "svc:c=1,10:tol=1e-3",
            "taylor:coefficients=[1,1,0.5]",
            "sum(l2:weight=2;windows)",
        ] {
            assert_eq!(text.parse::<Spec>().unwrap().to_string(), text);
        }
        assert_eq!(
            " SVC : C = 1 , 2".parse::<Spec>().unwrap().to_string(),
            "svc:c=1,2"
        );
    }

    #[test]
    fn malformed_text_is_refused() {
        for text in [
            "",
            ":c=1",
            "svc:c",
            "svc:c=",
            "svc:c=1:c=2",
            "sum(a;b",
            "sum(a)x",
            "sum()",
            "a:v=[1)",
            "sum(sum(a))",
        ] {
            assert!(text.parse::<Spec>().is_err(), "{text}");
        }
    }
}
