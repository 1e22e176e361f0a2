//! Pieces of messages.

use mercer::{Message, message, setting};

/// A cell may be a whole document, and a table may have a million columns.
const MAX_QUOTED_CHARACTERS: usize = 60;
const MAX_LISTED_NAMES: usize = 16;

/// Text from a file in backticks, short and printable enough for a message.
pub(crate) fn quoted(text: &str) -> String {
    let mut characters = text.chars();
    let mut shown = String::new();
    for character in characters.by_ref().take(MAX_QUOTED_CHARACTERS) {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    if characters.next().is_some() {
        shown.push_str("...");
    }
    format!("`{shown}`")
}

/// The first few names, and how many more there are.
pub(crate) fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    listed_up_to(names, MAX_LISTED_NAMES)
}

pub(crate) fn listed_up_to<S: AsRef<str>>(
    names: impl IntoIterator<Item = S>,
    limit: usize,
) -> String {
    let mut names = names.into_iter();
    let mut shown = Vec::new();
    for name in names.by_ref().take(limit) {
        shown.push(quoted(name.as_ref()));
    }
    let shown = shown.join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// A count with its noun, such as `1 row` or `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The end of a note on a guess, which names the option that overrides it.
pub(crate) fn see(option: &str) -> Message {
    message![" (see ", setting(option), ")"]
}

/// The cure for a missing value.
pub(crate) fn missing_value_cure() -> Message {
    message![
        "fill it in, or give ",
        setting("missing").to("drop"),
        " or ",
        setting("missing").to("impute")
    ]
}

/// What to say of `count` of some `item` (a row or an example) that have no label.
pub(crate) fn left_out_unlabelled(count: usize, item: &str) -> Message {
    let items = counted(count, item);
    message!["left out {items} with no label", see("missing")]
}

/// What to say when dropping each `item` (a row or a point) that lacks a value has left none.
pub(crate) fn all_dropped(item: &str) -> Message {
    message![
        "every {item} has a missing value; ",
        setting("drop"),
        " the empty column, or give ",
        setting("missing").to("impute")
    ]
}
