//! The built-in embeddings by name, and those that each kind of input gets by default.

use super::{Entry, discrete, distributions, signals, vectors, views};
use crate::data::Inputs;
use crate::error::ensure;
use crate::spec::unknown;
use crate::{Error, Result, Spec};

const FAMILIES: [&[&Entry]; 5] = [
    vectors::ENTRIES,
    distributions::ENTRIES,
    signals::ENTRIES,
    discrete::ENTRIES,
    views::ENTRIES,
];

/// Every built-in embedding.
pub(super) fn entries() -> impl Iterator<Item = &'static Entry> {
    FAMILIES.into_iter().flatten().copied()
}

/// The built-in embedding of this `name`.
pub(super) fn find(name: &str) -> Result<&'static Entry> {
    entries().find(|entry| entry.name == name).ok_or_else(|| {
        let known = entries().map(|entry| entry.name).chain(["sum"]);
        unknown("embedding", name, known)
    })
}

/// The specs that compete when the user names no embedding.
pub(super) fn defaults(inputs: &Inputs) -> Vec<Spec> {
    match inputs {
        Inputs::Named(parts) => {
            let term = |(name, part): &(String, Inputs)| usual_embedding(part).with("input", name);
            vec![Spec::combine("sum", parts.iter().map(term).collect())]
        }
        Inputs::Bags(_) | Inputs::Cohort(_) | Inputs::Histograms(_) => vec![Spec::new("mean")],
        Inputs::Signals(signals) => signals::defaults(signals),
        Inputs::Strings(_) | Inputs::Graphs(_) | Inputs::Trees(_) | Inputs::Molecules(_) => {
            discrete::defaults(inputs)
        }
        Inputs::Precomputed(_) => vec![Spec::new("precomputed")],
        Inputs::Dense(_) | Inputs::Sparse(_) => vec![Spec::new("identity")],
    }
}

/// The one embedding that an input gets beside others, where competing choices would multiply.
pub(crate) fn usual_embedding(inputs: &Inputs) -> Spec {
    defaults(inputs)[0].leaves()[0].clone()
}

/// The input that an embedding takes.
pub(super) struct Input<'a> {
    /// Its name, if the data has several.
    pub(super) name: Option<&'a str>,
    pub(super) examples: &'a Inputs,
}

/// The input that `spec` names, or else the first of a kind that it takes.
pub(super) fn input_of<'a>(spec: &Spec, inputs: &'a Inputs) -> Result<Input<'a>> {
    let Inputs::Named(parts) = inputs else {
        ensure!(
            spec.get("input").is_none(),
            usage: "`{spec}` names an input, but the data has only one; leave out `input`"
        );
        return Ok(Input {
            name: None,
            examples: inputs,
        });
    };
    for (name, part) in parts {
        let is_match = match spec.get("input") {
            Some(wanted) => name == wanted,
            // The user's own embedding has no entry, and may take any kind.
            None => find(spec.name()).map_or(true, |entry| entry.kinds.contains(&part.kind())),
        };
        if is_match {
            return Ok(Input {
                name: Some(name),
                examples: part,
            });
        }
    }
    let describe = |(name, part): &(String, Inputs)| format!("{name} ({})", part.kind());
    let given = parts.iter().map(describe).collect::<Vec<_>>().join(", ");
    Err(Error::usage(format!(
        "`{spec}` matches no input; the data has {given}"
    )))
}
