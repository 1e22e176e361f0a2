//! Reading a spec from text.
//!
//! ```text
//! spec      = name [ "(" term { ";" term } ")" ] { ":" parameter }
//! term      = name { ":" parameter }
//! parameter = key "=" value { "," value }
//! ```
//!
//! Names and keys are read in lower case, and space around any part is dropped.

use std::str::FromStr;

use super::{Parameter, Spec};
use crate::error::ensure;
use crate::{Error, Result};

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text, Level::Top).map_err(|error| error.at(format!("`{text}`")))
    }
}

/// Where a spec stands in the text.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Top,
    /// Within the brackets of a sum or product.
    Term,
}

fn parse(text: &str, level: Level) -> Result<Spec> {
    let parts = split(text, ':')?;
    let mut spec = parse_head(parts[0], level)?;
    ensure!(!spec.name.is_empty(), usage: "a name is missing; write NAME[:KEY=VALUE]...");
    for part in &parts[1..] {
        let parameter = parse_parameter(part)?;
        let key = &parameter.key;
        ensure!(
            spec.get(key).is_none(),
            usage: "`{key}` is given twice; to search both, write {key}=A,B"
        );
        spec.parameters.push(parameter);
    }
    Ok(spec)
}

/// The name and the terms, which come before any parameter.
fn parse_head(text: &str, level: Level) -> Result<Spec> {
    let Some((name, rest)) = text.split_once('(') else {
        return Ok(Spec::new(&text.to_lowercase()));
    };
    ensure!(
        level == Level::Top,
        usage: "sums and products cannot be nested; list all terms in one"
    );
    let Some(inside) = rest.strip_suffix(')') else {
        return Err(Error::usage("only `:KEY=VALUE` may follow `)`"));
    };
    let mut terms = Vec::new();
    for term in split(inside, ';')? {
        terms.push(parse(term, Level::Term)?);
    }
    Ok(Spec::combine(&name.trim().to_lowercase(), terms))
}

fn parse_parameter(text: &str) -> Result<Parameter> {
    let (key, values) = text.split_once('=').unwrap_or((text, ""));
    let values = split(values, ',')?;
    ensure!(
        values.iter().all(|value| !value.is_empty()),
        usage: "`{text}` lacks a value; write KEY=VALUE"
    );
    Ok(Parameter {
        key: key.trim().to_lowercase(),
        values: values.into_iter().map(str::to_owned).collect(),
    })
}

/// Cuts `text` at each `separator` outside brackets, and trims the parts. There is at least one.
fn split(text: &str, separator: char) -> Result<Vec<&str>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut awaited_brackets = Vec::new();
    for (at, character) in text.char_indices() {
        match character {
            '(' => awaited_brackets.push(')'),
            '[' => awaited_brackets.push(']'),
            ')' | ']' => {
                let awaited = awaited_brackets.pop();
                ensure!(awaited == Some(character), usage: "`{character}` closes no bracket");
            }
            _ if character == separator && awaited_brackets.is_empty() => {
                parts.push(text[start..at].trim());
                start = at + separator.len_utf8();
            }
            _ => {}
        }
    }
    ensure!(awaited_brackets.is_empty(), usage: "a bracket is not closed");
    parts.push(text[start..].trim());
    Ok(parts)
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
