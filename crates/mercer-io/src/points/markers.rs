//! Lining up channels by what they are stained for.
//!
//! A panel may move a marker to another detector between runs. The marker is what was measured, so
//! where both sides name one, it outranks the channel's name.

use mercer::data::Markers;
use mercer::{Context, Message, message, setting};

use super::file::PointFile;
use crate::schema::columns::{ColumnNames, NamedColumn};
use crate::wording::{listed, quoted};

/// The markers of the `selected` columns of `file`.
pub(super) fn of_columns(file: &PointFile, selected: &[NamedColumn]) -> Markers {
    let mut markers = Markers::new();
    for column in selected {
        let marker = file.marker(column.index);
        // Some instruments repeat the name where the user gave no marker.
        if !marker.is_empty() && marker != column.name {
            markers.insert(column.name.clone(), marker.to_owned());
        }
    }
    markers
}

/// The names of the file's columns, with each `expected` marker that has moved to another channel
/// under the name that it had before.
pub(super) fn follow(file: &PointFile, expected: &Markers, context: &Context) -> ColumnNames {
    let channels = 0..file.names.all.len();
    let mut moves = Vec::new();
    for (name, marker) in expected {
        let carries = |&channel: &usize| is_same(file.marker(channel), marker);
        let carriers: Vec<usize> = channels.clone().filter(carries).collect();
        // A marker on several channels, such as a pulse's area and height, identifies none.
        let is_unique = expected.values().filter(|&other| other == marker).count() == 1;
        if let [channel] = carriers[..]
            && is_unique
            && file.names.get(name) != Some(channel)
        {
            moves.push((channel, name));
        }
    }
    if moves.is_empty() {
        return file.names.clone();
    }
    let moved = listed(moves.iter().map(|&(channel, _)| file.marker(channel)));
    context.warn(format!(
        "the markers {moved} are on other channels than before, and are matched by marker"
    ));
    let mut names = file.names.all.clone();
    for name in &mut names {
        if moves.iter().any(|&(_, taken)| taken == name) {
            name.push_str(" (another marker)");
        }
    }
    for (channel, name) in moves {
        names[channel].clone_from(name);
    }
    let aliases = channels.map(|channel| file.marker(channel).to_owned());
    ColumnNames::with_aliases(names, aliases.collect())
}

/// What to say of the first of the `selected` columns whose marker is not the `expected` one.
pub(super) fn conflict(
    file: &PointFile,
    selected: &[NamedColumn],
    expected: &Markers,
    expected_in: &str,
) -> Option<Message> {
    let found = of_columns(file, selected);
    found.iter().find_map(|(name, marker)| {
        let earlier = expected.get(name).filter(|it| !is_alike(marker, it))?;
        Some(message![
            quoted(name),
            " has the marker ",
            quoted(marker),
            ", but in {expected_in} ",
            quoted(earlier),
            "; if that is meant, list the channels in order with ",
            setting("columns")
        ])
    })
}

/// The runs of letters and digits, in lower case.
fn words(marker: &str) -> Vec<String> {
    let words = marker.split(|character: char| !character.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Whether two spellings differ only in case and punctuation, as `HLA-DR` and `hladr` do.
fn is_same(first: &str, second: &str) -> bool {
    !first.is_empty() && words(first).concat() == words(second).concat()
}

/// Whether they are the same, or one only adds words, such as the dye in `CD4 FITC`.
fn is_alike(first: &str, second: &str) -> bool {
    let is_within = |short, long| words(short).iter().all(|word| words(long).contains(word));
    is_same(first, second) || is_within(first, second) || is_within(second, first)
}
