//! The embeddings that compete when the user names none, chosen from what the examples look like.

use super::letters::Profile;
use crate::Spec;
use crate::data::{Graph, Inputs};

/// For text in any script, and for names and codes.
const CHARACTERS: &str = "spectrum:from=1:sublinear=true:tfidf=true";
/// The most characters for which embeddings compete that take many counts for each.
const INEXACT: usize = 500_000;
/// The most steps of breadth-first search for which shortest paths compete.
const SEARCHES: f64 = 2e8;

/// The specs that compete. The first also serves where there are no labels to choose by.
pub(in super::super) fn defaults(inputs: &Inputs) -> Vec<Spec> {
    let specs = match inputs {
        Inputs::Strings(strings) => for_strings(&Profile::of(strings)),
        Inputs::Graphs(graphs) => for_graphs(graphs),
        _ => vec!["subset-tree:leaves=true"],
    };
    specs
        .into_iter()
        .map(|spec| spec.parse().expect("the default specs are well formed"))
        .collect()
}

fn for_strings(profile: &Profile) -> Vec<&'static str> {
    let is_protein =
        profile.share(|letter| letter.is_ascii_uppercase() || "-*".contains(letter)) >= 0.99;
    let (mut specs, inexact) = if profile.is_nucleic() {
        // Whether the strand matters is a fact about the labels: it does for genes, and not for most binding sites.
        // Sublinear counts keep a repeat from drowning the rest of its sequence.
        (
            vec!["spectrum:sublinear=true:revcomp=false,true"],
            Some("mismatch:sublinear=true:revcomp=false,true"),
        )
    } else if is_protein {
        // Over 20 letters a gap says as much as 19 substitutions.
        (vec!["spectrum:from=1"], Some("gapped"))
    } else if profile.share(char::is_whitespace) >= 0.05 {
        // Spelling carries some labels and wording others. Rare terms tell topics, and common ones tell style.
        (
            vec![
                CHARACTERS,
                "words:ngrams=2:punctuation=true:sublinear=true:tfidf=false,true",
            ],
            None,
        )
    } else {
        (vec![CHARACTERS], None)
    };
    specs.extend(inexact.filter(|_| profile.total <= INEXACT));
    specs.extend((profile.aligned && profile.total <= INEXACT).then_some("positional"));
    specs
}

fn for_graphs(graphs: &[Graph]) -> Vec<&'static str> {
    let steps = |graph: &Graph| {
        graph.nodes().len() as f64 * (graph.nodes().len() + graph.edges().len()) as f64
    };
    // Plain counts are ruled by the commonest labels, which mostly tell a graph's size.
    let mut specs = vec!["wl:sublinear=true"];
    specs.extend(
        (graphs.iter().map(steps).sum::<f64>() <= SEARCHES)
            .then_some("shortest-path:sublinear=true"),
    );
    specs
}
