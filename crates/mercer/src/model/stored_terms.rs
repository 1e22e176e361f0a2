//! A model's functions, and the examples that it keeps, in the model file.

use super::stored_inputs;
use crate::Result;
use crate::arrays::Arrays;
use crate::data::Inputs;
use crate::error::ensure;
use crate::learner::{Expansion, Function};
use crate::model::Reference;

/// Stores what each term of the embedding keeps under `folder`, and gives their forms.
pub(super) fn store_kept(
    folder: &str,
    kept: &[Inputs],
    arrays: &mut Arrays,
) -> Result<Vec<String>> {
    let store = |(place, kept)| {
        let (form, own) = stored_inputs::store(kept)?;
        arrays.put_folder(&format!("{folder}/{place}"), own);
        Ok(form.to_owned())
    };
    kept.iter().enumerate().map(store).collect()
}

pub(super) fn load_kept(
    folder: &str,
    forms: &[String],
    arrays: &mut Arrays,
) -> Result<Vec<Inputs>> {
    let load = |(place, form): (usize, &String)| {
        stored_inputs::load(form, &arrays.take_folder(&format!("{folder}/{place}")))
    };
    forms.iter().enumerate().map(load).collect()
}

/// The reference of a model with this many terms and support examples.
pub(super) fn load_reference(
    forms: &[String],
    (terms, support): (usize, usize),
    arrays: &mut Arrays,
) -> Result<Reference> {
    let others = load_kept("others", forms, arrays)?;
    let (masses, ids) = (
        arrays.numbers("reference/masses")?.to_vec(),
        arrays.texts("reference/ids")?,
    );
    let count = others.first().map_or(0, Inputs::len);
    let alike = [0, terms].contains(&others.len()) && others.iter().all(|own| own.len() == count);
    let weighed = [0, support + count].contains(&masses.len()) && ids.len() == masses.len();
    ensure!(alike && weighed, "its reference examples are incomplete");
    Ok(Reference {
        others,
        masses,
        ids,
    })
}

pub(super) fn store_expansion(expansion: &Expansion, arrays: &mut Arrays) {
    let (functions, terms) = (
        expansion.0.iter(),
        expansion.0.iter().flat_map(|function| &function.terms),
    );
    arrays.put_counts(
        "functions/sizes",
        functions.clone().map(|function| function.terms.len()),
    );
    arrays.put_counts(
        "functions/iterations",
        functions.clone().map(|function| function.iterations),
    );
    arrays.put_numbers(
        "functions/biases",
        &functions
            .clone()
            .map(|function| function.bias)
            .collect::<Vec<_>>(),
    );
    arrays.put_numbers(
        "functions/objectives",
        &functions
            .map(|function| function.objective.unwrap_or(f64::NAN))
            .collect::<Vec<_>>(),
    );
    arrays.put_counts("functions/examples", terms.clone().map(|term| term.0));
    arrays.put_numbers(
        "functions/coefficients",
        &terms.map(|term| term.1).collect::<Vec<_>>(),
    );
}

pub(super) fn load_expansion(arrays: &Arrays, support: usize) -> Result<Expansion> {
    let (sizes, examples): (Vec<usize>, Vec<usize>) = (
        arrays.counts("functions/sizes")?,
        arrays.counts("functions/examples")?,
    );
    ensure!(
        examples.iter().all(|&example| example < support),
        "a function uses an example that it does not hold"
    );
    let mut terms = examples
        .into_iter()
        .zip(arrays.numbers("functions/coefficients")?.iter().copied());
    let facts = arrays
        .counts("functions/iterations")?
        .into_iter()
        .zip(arrays.numbers("functions/objectives")?);
    let function =
        |((size, &bias), (iterations, &objective)): ((usize, &f64), (usize, &f64))| Function {
            iterations,
            objective: Some(objective).filter(|objective| !objective.is_nan()),
            ..Function::new(terms.by_ref().take(size), bias)
        };
    Ok(Expansion(
        sizes
            .into_iter()
            .zip(arrays.numbers("functions/biases")?)
            .zip(facts)
            .map(function)
            .collect(),
    ))
}
