//! The examples that a model keeps, in format 1. Loading goes through the data types' own checks.
//!
//! Molecules, and the weights of edges, came with format 2. No file of format 1 has them.

use std::sync::Arc;

use crate::arrays::Arrays;
use crate::data::{
    Bags, Graph, Histograms, Inputs, Matrix, Molecule, Precomputed, Signals, Sparse, Tree,
};
use crate::error::ensure;
use crate::{Error, Result};

/// Stores under `folder` what each term of the embedding keeps, and gives the name of each form.
pub(super) fn store_terms(
    folder: &str,
    kept: &[Inputs],
    arrays: &mut Arrays,
) -> Result<Vec<String>> {
    let mut forms = Vec::new();
    for (place, examples) in kept.iter().enumerate() {
        let mut term_arrays = Arrays::default();
        forms.push(store(examples, &mut term_arrays)?.to_owned());
        arrays.put_folder(&format!("{folder}/{place}"), term_arrays);
    }
    Ok(forms)
}

pub(super) fn load_terms(
    folder: &str,
    forms: &[String],
    arrays: &mut Arrays,
) -> Result<Vec<Inputs>> {
    let mut kept = Vec::new();
    for (place, form) in forms.iter().enumerate() {
        let examples = load(form, &arrays.take_folder(&format!("{folder}/{place}")))?;
        examples.check()?;
        kept.push(examples);
    }
    Ok(kept)
}

/// Gives the name of the form.
fn store(inputs: &Inputs, arrays: &mut Arrays) -> Result<&'static str> {
    match inputs {
        Inputs::Cohort(cohort) => store(&Inputs::Bags(cohort.load()?), arrays),
        Inputs::Bags(bags) => {
            store_bags(bags, arrays);
            Ok("bags")
        }
        Inputs::Histograms(histograms) => {
            store_bags(histograms.centres(), arrays);
            arrays.put_matrix("widths", histograms.widths().clone());
            Ok("histograms")
        }
        Inputs::Signals(signals) => {
            arrays.put_numbers("axis", &signals.axis());
            arrays.put_matrix("readings", signals.readings().clone());
            arrays.put_counts("offsets", signals.offsets().iter().copied());
            Ok("signals")
        }
        Inputs::Dense(matrix) => {
            arrays.put_matrix("vectors", matrix.clone());
            Ok("dense")
        }
        Inputs::Sparse(sparse) => {
            let (offsets, indices, values) = sparse.parts();
            arrays.put_counts("offsets", offsets.iter().copied());
            arrays.put_counts("indices", indices.iter().map(|&index| index as usize));
            arrays.put_numbers("values", values);
            Ok("sparse")
        }
        Inputs::Strings(strings) => {
            arrays.put_texts("texts", strings);
            Ok("strings")
        }
        Inputs::Trees(trees) => {
            arrays.put_texts("texts", trees.iter().map(Tree::to_string));
            Ok("trees")
        }
        Inputs::Graphs(graphs) => {
            store_graphs(graphs, arrays);
            Ok("graphs")
        }
        Inputs::Molecules(molecules) => {
            arrays.put_texts("texts", molecules.iter().map(Molecule::smiles));
            Ok("molecules")
        }
        // New examples bring their kernel values, so only the places of the support are needed.
        Inputs::Precomputed(precomputed) => {
            arrays.put_counts("members", precomputed.members.iter().copied());
            arrays.put_counts("width", [precomputed.matrix.columns()]);
            Ok("precomputed")
        }
        Inputs::Named(_) => Err(Error::data(
            "an embedding kept several named inputs; it may keep only its own",
        )),
    }
}

fn load(form: &str, arrays: &Arrays) -> Result<Inputs> {
    match form {
        "bags" => load_bags(arrays).map(Inputs::Bags),
        "histograms" => {
            let centres = load_bags(arrays)?;
            Histograms::new(centres, arrays.matrix("widths")?.clone()).map(Inputs::Histograms)
        }
        "signals" => {
            let axis = arrays.numbers("axis")?.to_vec();
            let readings = arrays.matrix("readings")?.clone();
            Signals::new(axis, readings, arrays.counts("offsets")?).map(Inputs::Signals)
        }
        "dense" => Ok(Inputs::Dense(arrays.matrix("vectors")?.clone())),
        "sparse" => {
            let offsets = arrays.counts("offsets")?;
            let indices = arrays.counts("indices")?;
            Sparse::new(offsets, indices, arrays.numbers("values")?.to_vec()).map(Inputs::Sparse)
        }
        "strings" => arrays.texts("texts").map(Inputs::Strings),
        "trees" => {
            let texts = arrays.texts("texts")?;
            let trees: Result<_> = texts.iter().map(|text| text.parse()).collect();
            trees.map(Inputs::Trees)
        }
        "graphs" => load_graphs(arrays).map(Inputs::Graphs),
        "molecules" => Molecule::parse_all(&arrays.texts("texts")?).map(Inputs::Molecules),
        "precomputed" => load_precomputed(arrays).map(Inputs::Precomputed),
        _ => Err(Error::data(format!(
            "its support examples have the unknown form `{form}`"
        ))),
    }
}

fn store_bags(bags: &Bags, arrays: &mut Arrays) {
    arrays.put_matrix("points", bags.points().clone());
    arrays.put_counts("offsets", bags.offsets().iter().copied());
    if let Some(weights) = bags.weights() {
        arrays.put_numbers("weights", weights);
    }
}

fn load_bags(arrays: &Arrays) -> Result<Bags> {
    let bags = Bags::new(arrays.matrix("points")?.clone(), arrays.counts("offsets")?)?;
    if arrays.has("weights") {
        bags.with_weights(arrays.numbers("weights")?.to_vec())
    } else {
        Ok(bags)
    }
}

/// `sizes` has each graph's numbers of nodes and of edges, and `ends` each edge's two nodes.
/// `nodes` and `edges` are their labels. If any edge has a weight, `weights` has one for each. No
/// embedding that keeps graphs uses their other attributes.
fn store_graphs(graphs: &[Graph], arrays: &mut Arrays) {
    let size = |graph: &Graph| [graph.nodes().len(), graph.edges().len()];
    let edges = || graphs.iter().flat_map(Graph::edges);
    arrays.put_counts("sizes", graphs.iter().flat_map(size));
    arrays.put_counts("ends", edges().flat_map(|&(from, to, _)| [from, to]));
    arrays.put_texts("nodes", graphs.iter().flat_map(Graph::nodes));
    arrays.put_texts("edges", edges().map(|(_, _, label)| label));
    if graphs.iter().any(|graph| graph.weights().is_some()) {
        let weights = |graph: &Graph| match graph.weights() {
            Some(weights) => weights.to_vec(),
            None => vec![1.0; graph.edges().len()],
        };
        arrays.put_numbers("weights", &Vec::from_iter(graphs.iter().flat_map(weights)));
    }
}

fn load_graphs(arrays: &Arrays) -> Result<Vec<Graph>> {
    let sizes: Vec<usize> = arrays.counts("sizes")?;
    let ends: Vec<usize> = arrays.counts("ends")?;
    let mut nodes = arrays.texts("nodes")?.into_iter();
    let labelled_ends = ends.chunks_exact(2).zip(arrays.texts("edges")?);
    let mut edges = labelled_ends.map(|(ends, label)| (ends[0], ends[1], label));
    let mut all_weights = arrays.numbers("weights").ok().map(|it| it.iter().copied());
    let mut graphs = Vec::new();
    for &[node_count, edge_count] in sizes.as_chunks().0 {
        let nodes = nodes.by_ref().take(node_count).collect();
        let edges = edges.by_ref().take(edge_count).collect();
        let weights = all_weights
            .as_mut()
            .map(|all| all.take(edge_count).collect());
        let weights = weights
            .map(|it| Matrix::new(edge_count, 1, it))
            .transpose()?;
        graphs.push(Graph::attributed(nodes, edges, None, weights)?);
    }
    Ok(graphs)
}

fn load_precomputed(arrays: &Arrays) -> Result<Precomputed> {
    let members: Vec<usize> = arrays.counts("members")?;
    let width = arrays.counts("width")?.first().copied().unwrap_or(0);
    ensure!(
        members.iter().all(|&member| member < width),
        "a support example lies outside the kernel matrix"
    );
    Ok(Precomputed {
        matrix: Arc::new(Matrix::zeros(0, width)),
        members,
    })
}
