//! What an embedding's spec hints about the data, which is read before the spec is checked.

use mercer::data::Kind;

/// The kind of example that the first telling term of an embedding is for.
pub fn kind_of_embedding(spec: &str) -> Option<Kind> {
    spec.split(['(', ';', ' ']).find_map(kind_of_term)
}

fn kind_of_term(term: &str) -> Option<Kind> {
    Some(match term.split([':', ')']).next()? {
        "mean" | "fourier" | "cells" | "nearest" | "quantiles" | "screened" => Kind::Distribution,
        "hellinger" | "chi-squared" => Kind::Histogram,
        // Quadrature weights belong to the columns of vectors.
        "l2" if term.contains(":weights=") => Kind::Vector,
        "l2" | "windows" | "filters" | "shapelets" | "intervals" => Kind::Signal,
        "spectrum" | "mismatch" | "gapped" | "positional" | "subsequence" | "words" => Kind::String,
        "wl" | "shortest-path" | "random-walk" | "attributes" => Kind::Graph,
        "morgan" | "atom-pairs" | "descriptors" => Kind::Molecule,
        "subset-tree" => Kind::Tree,
        _ => return None,
    })
}

/// The names after `input=`.
pub(crate) fn named_inputs(spec: &str) -> Vec<&str> {
    let tails = spec.split("input=").skip(1);
    tails
        .filter_map(|tail| tail.split([':', ';', ')', ' ']).next())
        .collect()
}
