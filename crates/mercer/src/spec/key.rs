//! The parameters that a choice takes, and the check of a spec against them.

use super::{Parameter, Spec};
use crate::error::ensure;
use crate::{Error, Result};

/// The values that a parameter may take.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Domain {
    /// Any finite number.
    Real,
    Positive,
    /// Positive, or `inf`.
    Unbounded,
    NonNegative,
    /// Above 0 and at most 1.
    Fraction,
    /// A whole number between these two, inclusive.
    Count(usize, usize),
    /// One of these words.
    Choice(&'static [&'static str]),
    /// `true` or `false`.
    Flag,
    /// Numbers in brackets.
    Vector,
    /// Anything, such as an input's name.
    Text,
}

/// A parameter's name and domain.
pub(crate) type Key = (&'static str, Domain);

/// The numbers of a value such as `[1,0.5]`, if they are all finite.
pub(super) fn parse_vector(text: &str) -> Option<Vec<f64>> {
    let inside = text.strip_prefix('[')?.strip_suffix(']')?;
    let finite = |item: &str| item.trim().parse().ok().filter(|x: &f64| x.is_finite());
    inside.split(',').map(finite).collect()
}

impl Domain {
    fn allows(self, text: &str) -> bool {
        // NaN fails every comparison below.
        let number = text.parse::<f64>().unwrap_or(f64::NAN);
        match self {
            Self::Real => number.is_finite(),
            Self::Positive => number > 0.0 && number.is_finite(),
            Self::Unbounded => number > 0.0,
            Self::NonNegative => number >= 0.0 && number.is_finite(),
            Self::Fraction => number > 0.0 && number <= 1.0,
            Self::Count(least, most) => text
                .parse()
                .is_ok_and(|count| (least..=most).contains(&count)),
            Self::Choice(choices) => choices.contains(&text),
            Self::Flag => matches!(text, "true" | "false"),
            Self::Vector => parse_vector(text).is_some(),
            Self::Text => true,
        }
    }

    /// What is allowed, to follow "must be".
    fn describe(self) -> String {
        match self {
            Self::Real => "a finite number".into(),
            Self::Positive => "a finite number above 0".into(),
            Self::Unbounded => "a number above 0, or inf".into(),
            Self::NonNegative => "a finite number of 0 or more".into(),
            Self::Fraction => "a number above 0 and at most 1".into(),
            Self::Count(least, most) => format!("a whole number from {least} to {most}"),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Flag => "true or false".into(),
            Self::Vector => "numbers in brackets, such as [1,0.5]".into(),
            Self::Text => "a name".into(),
        }
    }
}

impl Spec {
    /// Refuses any parameter that is not in one of the lists of `keys`, and any value outside its
    /// domain.
    pub(crate) fn check(&self, keys: &[&[Key]]) -> Result<()> {
        let keys = keys.concat();
        let name = &self.name;
        ensure!(
            self.terms.is_empty(),
            usage: "`{name}` takes no terms in brackets; write {name}:KEY=VALUE"
        );
        for Parameter { key, values } in &self.parameters {
            let Some((_, domain)) = keys.iter().find(|(known, _)| known == key) else {
                return Err(unknown_parameter(name, key, &keys));
            };
            for value in values {
                ensure!(
                    domain.allows(value),
                    usage: "`{name}:{key}={value}` is out of range; `{key}` must be {}",
                    domain.describe()
                );
            }
        }
        Ok(())
    }

    /// Refuses a sum or product that has no terms, or has parameters of its own.
    pub(crate) fn check_bare(&self) -> Result<()> {
        let name = &self.name;
        ensure!(!self.terms.is_empty(), usage: "`{name}` needs terms; write {name}(A;B)");
        ensure!(
            self.parameters.is_empty(),
            usage: "`{name}` takes no parameters; put them on its terms"
        );
        Ok(())
    }
}

fn unknown_parameter(name: &str, key: &str, keys: &[Key]) -> Error {
    let known: Vec<&str> = keys.iter().map(|&(known, _)| known).collect();
    let known = if known.is_empty() {
        "none".into()
    } else {
        known.join(", ")
    };
    Error::usage(format!(
        "`{name}` has no parameter `{key}`; it takes {known}"
    ))
}

/// The error for a `role`, such as a kernel, whose name is not among the `known` ones.
pub(crate) fn unknown<'a>(role: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known = known.collect::<Vec<_>>().join(", ");
    Error::usage(format!("unknown {role} `{name}`; use one of {known}"))
}
