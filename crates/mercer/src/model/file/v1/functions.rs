//! A model's functions in format 1.
//!
//! `sizes`, `biases`, `iterations` and `objectives` have an entry for each function. `examples` and
//! `coefficients` hold the terms of all functions, end to end.

use crate::Result;
use crate::arrays::Arrays;
use crate::error::ensure;
use crate::learner::{Expansion, Function};

pub(super) fn store(expansion: &Expansion, arrays: &mut Arrays) {
    let mut sizes = Vec::new();
    let mut biases = Vec::new();
    let mut iterations = Vec::new();
    let mut objectives = Vec::new();
    let mut examples = Vec::new();
    let mut coefficients = Vec::new();
    for function in expansion.functions() {
        sizes.push(function.terms.len());
        biases.push(function.bias);
        iterations.push(function.iterations);
        objectives.push(function.objective.unwrap_or(f64::NAN));
        for &(example, coefficient) in &function.terms {
            examples.push(example);
            coefficients.push(coefficient);
        }
    }
    arrays.put_counts("functions/sizes", sizes);
    arrays.put_numbers("functions/biases", &biases);
    arrays.put_counts("functions/iterations", iterations);
    arrays.put_numbers("functions/objectives", &objectives);
    arrays.put_counts("functions/examples", examples);
    arrays.put_numbers("functions/coefficients", &coefficients);
}

/// The functions of a model with this many `support` examples.
pub(super) fn load(arrays: &Arrays, support: usize) -> Result<Expansion> {
    let sizes: Vec<usize> = arrays.counts("functions/sizes")?;
    let examples: Vec<usize> = arrays.counts("functions/examples")?;
    ensure!(
        examples.iter().all(|&example| example < support),
        "a function uses an example that it does not hold"
    );
    let coefficients = arrays.numbers("functions/coefficients")?;
    let iterations: Vec<usize> = arrays.counts("functions/iterations")?;
    let objectives = arrays.numbers("functions/objectives")?;
    let biases = arrays.numbers("functions/biases")?;
    ensure!(
        [iterations.len(), objectives.len(), biases.len()] == [sizes.len(); 3],
        "its functions are incomplete"
    );
    let mut terms = examples.into_iter().zip(coefficients.iter().copied());
    let mut functions = Vec::new();
    for (place, size) in sizes.into_iter().enumerate() {
        let mut function = Function::new(terms.by_ref().take(size), biases[place]);
        function.iterations = iterations[place];
        function.objective = Some(objectives[place]).filter(|objective| !objective.is_nan());
        functions.push(function);
    }
    Ok(Expansion(functions))
}
