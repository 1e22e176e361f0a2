//! Pictures of strings: each character on the colour of its contribution.

use super::contributions::Contributions;
use crate::markup::{Markup, tag, text};

/// About twenty lines of the picture.
const MAX_CHARACTERS: usize = 1200;

/// The string, or the stretch of a long one around the character that contributes most.
pub(super) fn string(string: &str, parts: &Contributions) -> Markup {
    let characters: Vec<char> = string.chars().collect();
    let length = characters.len();
    let peak = (0..length)
        .max_by(|&a, &b| parts.value(a).total_cmp(&parts.value(b)))
        .unwrap_or(0);
    let latest_start = length.saturating_sub(MAX_CHARACTERS);
    let start = peak.saturating_sub(MAX_CHARACTERS / 2).min(latest_start);
    let positions: Vec<usize> = (start..length).take(MAX_CHARACTERS).collect();

    let mut spans = Vec::new();
    for run in positions.chunk_by(|&a, &b| parts.colour(a) == parts.colour(b)) {
        let colour = parts.colour(run[0]);
        let style = format!("background:{colour};color:{}", colour.text_colour());
        let content: String = run.iter().map(|&position| characters[position]).collect();
        spans.push(tag("span").set("style", style).text(content));
    }
    if positions.len() < length {
        spans.push(text(format!(" (from position {start} of {length})")));
    }
    tag("div").class("string").with(spans)
}
