//! The page, and the blocks that it is made of.

use std::fmt::Display;

use mercer::{ErrorKind, Result};

use crate::markup::{Markup, tag, text};

/// Nothing may load or run. The policy comes first, as it binds only what follows it.
const HEAD: &str = concat!(
    "<meta charset=\"utf-8\">",
    "<meta http-equiv=\"Content-Security-Policy\" ",
    "content=\"default-src 'none'; style-src 'unsafe-inline'; ",
    "base-uri 'none'; form-action 'none'\">",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">",
    "<style>",
    include_str!("style.css"),
    "</style>"
);
const FRAME_STYLE: &str = "width:100%;height:640px;border:1px solid #ddd;resize:vertical";

/// One page of HTML that needs no script, no network and no other file.
#[derive(Clone, Debug)]
pub struct Report {
    title: String,
    /// The result, in a sentence.
    lead: String,
    blocks: Vec<Markup>,
}

impl Report {
    pub(crate) fn new(title: &str, lead: String) -> Self {
        Self {
            title: title.to_owned(),
            lead,
            blocks: Vec::new(),
        }
    }

    /// The same page, with `blocks` at its end.
    #[must_use]
    pub(crate) fn and(mut self, blocks: impl IntoIterator<Item = Markup>) -> Self {
        self.blocks.extend(blocks);
        self
    }

    /// Names the data in the title, and ends the page with the command that makes it again.
    #[must_use]
    pub fn with_origin(mut self, data: &str, command: &str) -> Self {
        self.title = format!("{} of {data}", self.title);
        self.and([section("To reproduce this", "", [tag("pre").text(command)])])
    }

    /// The result, in a sentence of plain text.
    pub fn lead(&self) -> &str {
        &self.lead
    }

    /// The whole page.
    pub fn html(&self) -> String {
        let head = tag("head").with([Markup::literal(HEAD), tag("title").text(&self.title)]);
        let mut body = vec![
            tag("h1").text(&self.title),
            tag("p").class("lead").text(&self.lead),
        ];
        body.extend_from_slice(&self.blocks);
        body.push(tag("footer").text(concat!("Made by Mercer ", env!("CARGO_PKG_VERSION"))));
        let html = tag("html")
            .set("lang", "en")
            .with([head, tag("body").with(body)]);
        Markup::from_iter([Markup::literal("<!DOCTYPE html>\n"), html, text('\n')]).into_string()
    }

    /// The page in a sandboxed `iframe`, to go inside another, such as a notebook.
    #[doc(hidden)]
    pub fn framed(&self) -> String {
        tag("iframe")
            .set("sandbox", "")
            .set("title", &self.title)
            .set("srcdoc", self.html())
            .set("style", FRAME_STYLE)
            .empty()
            .into_string()
    }
}

/// A block, or else a paragraph on why `subject` cannot be shown. One figure's failure must not
/// cost the reader the others, so only an interruption is passed on.
pub(crate) fn or_reason(subject: &str, block: Result<Markup>) -> Result<Markup> {
    match block {
        Err(error) if error.kind() != ErrorKind::Interrupted => {
            Ok(paragraph(format!("{subject} cannot be shown: {error}.")))
        }
        block => block,
    }
}

pub(crate) fn paragraph(words: impl Display) -> Markup {
    tag("p").text(words)
}

/// A heading, a guide to what follows unless that is empty, and blocks that flow side by side.
pub(crate) fn section(
    title: &str,
    guide: &str,
    blocks: impl IntoIterator<Item = Markup>,
) -> Markup {
    let mut parts = vec![tag("h2").text(title)];
    if !guide.is_empty() {
        parts.push(paragraph(guide));
    }
    parts.push(tag("div").class("flow").with(blocks));
    tag("section").with(parts)
}

pub(crate) fn figure(
    title: &str,
    content: impl IntoIterator<Item = Markup>,
    caption: &str,
) -> Markup {
    tag("figure").with([
        tag("h3").text(title),
        Markup::from_iter(content),
        tag("figcaption").text(caption),
    ])
}

/// Rows that each begin with their name, under a header unless that is empty.
pub(crate) fn table(header: &[&str], rows: Vec<Vec<String>>) -> Markup {
    let mut lines = Vec::new();
    if !header.is_empty() {
        lines.push(tag("tr").with(header.iter().map(|name| tag("th").text(name))));
    }
    for row in rows {
        let cell = |(column, cell)| tag(if column == 0 { "th" } else { "td" }).text(cell);
        lines.push(tag("tr").with(row.into_iter().enumerate().map(cell)));
    }
    tag("table").with(lines)
}
