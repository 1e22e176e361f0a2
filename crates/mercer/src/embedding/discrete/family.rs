//! The views that may go into a default sum, chosen from what the examples look like.

use super::attributes;
use super::counts::ENTRY_BYTES;
use super::defaults::can_search_paths;
use super::path_lengths::GRIDS;
use super::profile::Profile;
use crate::data::{Graph, Inputs, are_nucleic};
use crate::{Result, Spec};

/// The counts of one view may take this share of the memory budget. The kernel matrix copies them.
const MEMORY_SHARE: f64 = 0.25;
/// Past this many counts in one view, a fit takes minutes.
const MAX_ENTRIES: f64 = 4e7;
/// Past this many, there are strings enough for `gapped` to do as well as `mismatch`, in a third of
/// the time.
const MAX_MISMATCH_ENTRIES: f64 = 2e7;

/// The examples for which there are views. Proteins, names and codes have none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    Nucleic,
    Prose,
    Graphs,
    AttributedGraphs,
    Trees,
}

impl Family {
    pub(crate) fn of(inputs: &Inputs) -> Option<Self> {
        match inputs {
            Inputs::Strings(strings) if are_nucleic(strings) => Some(Self::Nucleic),
            Inputs::Strings(strings) => Profile::of(strings).is_prose().then_some(Self::Prose),
            Inputs::Graphs(graphs) if attributes::are_comparable(&Vec::from_iter(graphs)) => {
                Some(Self::AttributedGraphs)
            }
            Inputs::Graphs(_) => Some(Self::Graphs),
            Inputs::Trees(_) => Some(Self::Trees),
            _ => None,
        }
    }

    /// The views of strings, graphs or trees that fit in so many bytes of `memory`. Those that
    /// share an embedding each have a `view` of their own.
    pub(crate) fn views(inputs: &Inputs, memory: usize) -> Result<Vec<Spec>> {
        let max_entries = MAX_ENTRIES.min(MEMORY_SHARE * memory as f64 / ENTRY_BYTES as f64);
        let views = match inputs {
            Inputs::Strings(strings) if are_nucleic(strings) => {
                of_nucleic(&Profile::of(strings), max_entries)
            }
            Inputs::Strings(strings) => of_prose(&Profile::of(strings)),
            Inputs::Graphs(graphs) => of_graphs(graphs, max_entries),
            _ => vec![
                "subset-tree:leaves=true:decay=0.1:view=small".into(),
                "subset-tree:leaves=true:decay=0.4:view=large".into(),
            ],
        };
        views.iter().map(|view| view.parse()).collect()
    }
}

fn of_nucleic(profile: &Profile, max_entries: f64) -> Vec<String> {
    let informative = profile.informative_length();
    // A motif's copies differ, so it is best seen by long patterns that allow a change. Each
    // substring has 3k + 1 variants with a mismatch, and k with a gap.
    let k = (informative + 3).min(profile.median_length);
    let shorter = (informative + 2).min(k);
    let entries = |variants: usize| (variants * profile.characters) as f64;
    let motifs = if k > 2 && entries(3 * k + 1) <= max_entries.min(MAX_MISMATCH_ENTRIES) {
        format!("mismatch:k={k}:m=1")
    } else if k > 2 && entries(shorter) <= max_entries {
        format!("gapped:k={shorter}:gaps=1")
    } else {
        format!("spectrum:k={shorter}")
    };
    // The strand matters for genes, and not for most binding sites. Sublinear counts keep a repeat
    // from drowning the rest of its string.
    let mut views = vec![
        format!("{motifs}:sublinear=true:view=motifs"),
        format!("{motifs}:sublinear=true:revcomp=true:view=either-strand"),
        format!("spectrum:from=1:k={informative}:sublinear=true:view=composition"),
    ];
    if profile.aligned {
        views.push("positional:k=3".into());
    }
    views
}

fn of_prose(profile: &Profile) -> Vec<String> {
    let k = profile.informative_length() + 1;
    // Rare words tell topics and common ones tell style.
    let words = "words:ngrams=2:punctuation=true:sublinear=true";
    vec![
        format!("spectrum:from=1:k={k}:sublinear=true:tfidf=true"),
        format!("{words}:view=style"),
        format!("{words}:tfidf=true:view=topics"),
    ]
}

fn of_graphs(graphs: &[Graph], max_entries: f64) -> Vec<String> {
    let mut views = vec!["wl:iterations=3:minmax=true".to_owned()];
    // The min-max kernel writes a coordinate for each path that it counts.
    let paths = |graph: &Graph| {
        let grids = graph.weights().map_or(1, |_| GRIDS);
        (graph.nodes().len() as f64).powi(2) * f64::from(grids)
    };
    if can_search_paths(graphs) && graphs.iter().map(paths).sum::<f64>() <= max_entries {
        views.push("shortest-path:minmax=true".into());
    }
    if attributes::are_comparable(&Vec::from_iter(graphs)) {
        views.push("attributes".into());
    }
    views
}
