//! The embeddings that compete when the user names none, chosen from what the examples look like.

use super::letters::Profile;
use crate::Spec;
use crate::data::{Graph, Inputs};

/// The most characters for which inexact matches compete. Each takes a few dozen counts.
const INEXACT: usize = 1_000_000;
/// The most steps of breadth-first search for which shortest paths compete.
const SEARCHES: f64 = 2e8;

/// The specs that compete. The first also serves where there are no labels to choose by.
pub(in super::super) fn defaults(inputs: &Inputs) -> Vec<Spec> {
    let specs = match inputs {
        Inputs::Strings(strings) => for_strings(&Profile::of(strings)),
        Inputs::Graphs(graphs) => for_graphs(graphs),
        _ => vec!["subset-tree:leaves=true"],
    };
    specs.into_iter().map(|spec| spec.parse().expect("the default specs are well formed")).collect()
}

fn for_strings(profile: &Profile) -> Vec<&'static str> {
    let inexact = profile.total <= INEXACT;
    let mut specs = if profile.is_nucleic() {
        vec!["spectrum:revcomp=false,true"]
    } else {
        vec!["spectrum:from=1:tfidf=true:sublinear=true"]
    };
    specs.extend(inexact.then_some("gapped"));
    specs.extend(profile.aligned.then_some("positional"));
    specs
}

fn for_graphs(graphs: &[Graph]) -> Vec<&'static str> {
    let steps = |graph: &Graph| graph.nodes().len() as f64 * (graph.nodes().len() + graph.edges().len()) as f64;
    let mut specs = vec!["wl"];
    specs.extend((graphs.iter().map(steps).sum::<f64>() <= SEARCHES).then_some("shortest-path"));
    specs
}
