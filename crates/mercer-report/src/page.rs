//! The page, and the blocks that it is made of.

use std::fmt::Display;

use mercer::{ErrorKind, Result};

use crate::markup::{Markup, tag, text};

/// Nothing may load or run. The policy comes first, as it binds only what follows it.
const HEAD: &str = concat!(
    "<meta charset=\"utf-8\">",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; ",
    "base-uri 'none'; form-action 'none'\">",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">",
    "<style>",
    include_str!("style.css"),
    "</style>"
);

/// One page of HTML that needs no script, no network and no other file.
#[derive(Clone, Debug)]
pub struct Report {
    title: String,
    /// The result, in a sentence.
    lead: String,
    body: Vec<Markup>,
}

impl Report {
    pub(crate) fn new(title: &str, lead: String) -> Self {
        Self {
            title: title.to_owned(),
            lead,
            body: Vec::new(),
        }
    }

    #[must_use]
    pub(crate) fn and(mut self, blocks: impl IntoIterator<Item = Markup>) -> Self {
        self.body.extend(blocks);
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
        let top = [
            tag("h1").text(&self.title),
            tag("p").class("lead").text(&self.lead),
        ];
        let foot = tag("footer").text(concat!("Made by Mercer ", env!("CARGO_PKG_VERSION")));
        let body = tag("body").with(
            top.into_iter()
                .chain(self.body.iter().cloned())
                .chain([foot]),
        );
        let page = [
            Markup::literal("<!DOCTYPE html>\n"),
            tag("html").set("lang", "en").with([head, body]),
            text('\n'),
        ];
        page.into_iter().collect::<Markup>().as_str().to_owned()
    }

    /// The page in a sandboxed `iframe`, to go inside another, such as a notebook.
    #[doc(hidden)]
    pub fn framed(&self) -> String {
        let frame = tag("iframe")
            .set("sandbox", "")
            .set("title", &self.title)
            .set("srcdoc", self.html());
        frame
            .set(
                "style",
                "width:100%;height:640px;border:1px solid #ddd;resize:vertical",
            )
            .empty()
            .as_str()
            .to_owned()
    }
}

/// A figure that cannot be made gives way to the reason, and costs the reader no other.
pub(crate) fn or_why<T: From<Markup>>(what: &str, made: Result<T>) -> Result<T> {
    made.or_else(|error| match error.kind() {
        ErrorKind::Interrupted => Err(error),
        _ => Ok(paragraph(format!("{what} cannot be shown: {error}.")).into()),
    })
}

pub(crate) fn paragraph(words: impl Display) -> Markup {
    tag("p").text(words)
}

/// A heading, how to read what follows, and blocks that flow side by side.
pub(crate) fn section(
    title: &str,
    guide: &str,
    blocks: impl IntoIterator<Item = Markup>,
) -> Markup {
    let guide = if guide.is_empty() {
        Markup::default()
    } else {
        paragraph(guide)
    };
    tag("section").with([
        tag("h2").text(title),
        guide,
        tag("div").class("flow").with(blocks),
    ])
}

pub(crate) fn figure(
    title: &str,
    content: impl IntoIterator<Item = Markup>,
    caption: &str,
) -> Markup {
    let parts = [tag("h3").text(title)].into_iter().chain(content);
    tag("figure").with(parts.chain([tag("figcaption").text(caption)]))
}

/// Rows that each begin with their name, under a header unless that is empty.
pub(crate) fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Markup {
    let header = (!header.is_empty())
        .then(|| tag("tr").with(header.iter().map(|name| tag("th").text(name))));
    let cell = |(place, cell)| tag(if place == 0 { "th" } else { "td" }).text(cell);
    let rows = rows
        .into_iter()
        .map(|row| tag("tr").with(row.into_iter().enumerate().map(cell)));
    tag("table").with(header.into_iter().chain(rows))
}
