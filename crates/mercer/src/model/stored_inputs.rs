//! Support examples as arrays. Loading goes through the data types' own checks.

use std::sync::Arc;

use crate::arrays::Arrays;
use crate::data::{Bags, Graph, Histograms, Inputs, Matrix, Precomputed, Signals, Sparse, Tree};
use crate::error::ensure;
use crate::{Error, Result};

fn put_bags(arrays: &mut Arrays, bags: &Bags) {
    arrays.put_matrix("points", bags.points().clone());
    arrays.put_counts("offsets", bags.offsets().iter().copied());
    bags.weights()
        .inspect(|weights| arrays.put_numbers("weights", weights));
}

fn bags(arrays: &Arrays) -> Result<Bags> {
    let bags = Bags::new(arrays.matrix("points")?.clone(), arrays.counts("offsets")?)?;
    if arrays.has("weights") {
        bags.with_weights(arrays.numbers("weights")?.to_vec())
    } else {
        Ok(bags)
    }
}

/// The name of the form, and the arrays.
pub(super) fn store(inputs: &Inputs) -> Result<(&'static str, Arrays)> {
    let mut arrays = Arrays::default();
    let form = match inputs {
        Inputs::Cohort(cohort) => return store(&Inputs::Bags(cohort.load()?)),
        Inputs::Named(_) => {
            return Err(Error::data(
                "an embedding kept several named inputs; it may keep only its own",
            ));
        }
        Inputs::Bags(bags) => {
            put_bags(&mut arrays, bags);
            "bags"
        }
        Inputs::Histograms(histograms) => {
            put_bags(&mut arrays, histograms.centres());
            arrays.put_matrix("widths", histograms.widths().clone());
            "histograms"
        }
        Inputs::Signals(signals) => {
            arrays.put_numbers("axis", &signals.axis());
            arrays.put_matrix("readings", signals.readings().clone());
            arrays.put_counts("offsets", signals.offsets().iter().copied());
            "signals"
        }
        Inputs::Dense(matrix) => {
            arrays.put_matrix("vectors", matrix.clone());
            "dense"
        }
        Inputs::Sparse(sparse) => {
            let (offsets, indices, values) = sparse.parts();
            arrays.put_counts("offsets", offsets.iter().copied());
            arrays.put_counts("indices", indices.iter().map(|&index| index as usize));
            arrays.put_numbers("values", values);
            "sparse"
        }
        Inputs::Strings(strings) => {
            arrays.put_texts("texts", strings);
            "strings"
        }
        Inputs::Trees(trees) => {
            arrays.put_texts("texts", trees.iter().map(Tree::to_string));
            "trees"
        }
        Inputs::Graphs(graphs) => {
            let edges = || graphs.iter().flat_map(Graph::edges);
            arrays.put_counts(
                "sizes",
                graphs
                    .iter()
                    .flat_map(|graph| [graph.nodes().len(), graph.edges().len()]),
            );
            arrays.put_counts("ends", edges().flat_map(|edge| [edge.0, edge.1]));
            arrays.put_texts("nodes", graphs.iter().flat_map(Graph::nodes));
            arrays.put_texts("edges", edges().map(|edge| &edge.2));
            "graphs"
        }
        Inputs::Precomputed(Precomputed { matrix, members }) => {
            arrays.put_counts("members", members.iter().copied());
            arrays.put_counts("width", [matrix.columns()]);
            "precomputed"
        }
    };
    Ok((form, arrays))
}

fn graphs(arrays: &Arrays) -> Result<Vec<Graph>> {
    let (sizes, ends): (Vec<usize>, Vec<usize>) = (arrays.counts("sizes")?, arrays.counts("ends")?);
    let mut nodes = arrays.texts("nodes")?.into_iter();
    let mut edges = ends
        .chunks_exact(2)
        .zip(arrays.texts("edges")?)
        .map(|(ends, label)| (ends[0], ends[1], label));
    sizes
        .chunks_exact(2)
        .map(|size| {
            Graph::new(
                nodes.by_ref().take(size[0]).collect(),
                edges.by_ref().take(size[1]).collect(),
            )
        })
        .collect()
}

pub(super) fn load(form: &str, arrays: &Arrays) -> Result<Inputs> {
    let inputs = match form {
        "bags" => Inputs::Bags(bags(arrays)?),
        "histograms" => Inputs::Histograms(Histograms::new(
            bags(arrays)?,
            arrays.matrix("widths")?.clone(),
        )?),
        "signals" => Inputs::Signals(Signals::new(
            arrays.numbers("axis")?.to_vec(),
            arrays.matrix("readings")?.clone(),
            arrays.counts("offsets")?,
        )?),
        "dense" => Inputs::Dense(arrays.matrix("vectors")?.clone()),
        "sparse" => Inputs::Sparse(Sparse::new(
            arrays.counts("offsets")?,
            arrays.counts("indices")?,
            arrays.numbers("values")?.to_vec(),
        )?),
        "strings" => Inputs::Strings(arrays.texts("texts")?),
        "trees" => Inputs::Trees(
            arrays
                .texts("texts")?
                .iter()
                .map(|text| text.parse())
                .collect::<Result<_>>()?,
        ),
        "graphs" => Inputs::Graphs(graphs(arrays)?),
        "precomputed" => {
            let (members, width): (Vec<usize>, _) = (
                arrays.counts("members")?,
                arrays.counts("width")?.first().copied().unwrap_or(0),
            );
            ensure!(
                members.iter().all(|&member| member < width),
                "a support example lies outside the kernel matrix"
            );
            Inputs::Precomputed(Precomputed {
                matrix: Arc::new(Matrix::zeros(0, width)),
                members,
            })
        }
        _ => {
            return Err(Error::data(format!(
                "its support examples have the unknown form `{form}`"
            )));
        }
    };
    inputs.check()?;
    Ok(inputs)
}
