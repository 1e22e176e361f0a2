//! The embeddings that compete in a search when the user names none, chosen from what the examples
//! look like. A fit with no options may take a sum of their [`Family`](super::Family)'s views instead.

use super::profile::Profile;
use crate::Spec;
use crate::data::{Graph, Inputs};

/// Substrings of every length up to `k`. They suit text in any script, and names and codes.
const SUBSTRINGS: &str = "spectrum:from=1:sublinear=true:tfidf=true";
/// Rare words tell topics and common ones tell style, so tf-idf is tried both off and on.
const WORDS: &str = "words:ngrams=2:punctuation=true:sublinear=true:tfidf=false,true";

/// `mismatch`, `gapped` and `positional` make many features of each character, so they compete
/// only up to this many characters in all.
const MAX_CHARACTERS_FOR_COSTLY: usize = 500_000;
/// `shortest-path` competes only up to this many steps of breadth-first search in all.
const MAX_SEARCH_STEPS: f64 = 2e8;

/// The specs that compete. The first also serves where there are no labels to choose by.
pub(in crate::embedding) fn defaults(inputs: &Inputs) -> Vec<Spec> {
    let specs = match inputs {
        Inputs::Strings(strings) => for_strings(&Profile::of(strings)),
        Inputs::Graphs(graphs) => for_graphs(graphs),
        Inputs::Molecules(_) => {
            vec!["morgan:minmax=true"]
        }
        _ => vec!["subset-tree:leaves=true"],
    };
    specs
        .into_iter()
        .map(|spec| spec.parse().expect("the default specs are well formed"))
        .collect()
}

fn for_strings(profile: &Profile) -> Vec<&'static str> {
    let is_small = profile.characters <= MAX_CHARACTERS_FOR_COSTLY;
    let mut specs = Vec::new();
    if profile.is_nucleic() {
        // Whether the strand matters is a fact about the labels: it does for genes, and not for
        // most binding sites. Sublinear counts keep a repeat from drowning the rest of its string.
        specs.push("spectrum:sublinear=true:revcomp=false,true");
        if is_small {
            specs.push("mismatch:sublinear=true:revcomp=false,true");
        }
    } else if profile.is_protein() {
        specs.push("spectrum:from=1");
        // Over 20 letters, one gap says as much as 19 substitutions.
        if is_small {
            specs.push("gapped");
        }
    } else {
        specs.push(SUBSTRINGS);
        // Spelling carries some labels, and wording others.
        if profile.is_prose() {
            specs.push(WORDS);
        }
    }
    if profile.aligned && is_small {
        specs.push("positional");
    }
    specs
}

fn for_graphs(graphs: &[Graph]) -> Vec<&'static str> {
    if super::attributes::are_comparable(&Vec::from_iter(graphs)) {
        return vec!["sum(wl:sublinear=true;attributes)"];
    }
    // Plain counts are ruled by the commonest labels, which mostly tell a graph's size.
    let mut specs = vec!["wl:sublinear=true"];
    if can_search_paths(graphs) {
        specs.push("shortest-path:sublinear=true");
    }
    specs
}

/// Whether a breadth-first search from each node of `graphs` takes no more than seconds.
pub(super) fn can_search_paths(graphs: &[Graph]) -> bool {
    let steps = |graph: &Graph| {
        let nodes = graph.nodes().len();
        nodes as f64 * (nodes + graph.edges().len()) as f64
    };
    graphs.iter().map(steps).sum::<f64>() <= MAX_SEARCH_STEPS
}
