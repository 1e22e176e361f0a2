//! The only code that writes `<`. Names of tags and attributes are literals, and everything else is
//! escaped.

use std::fmt::{Display, Write};

/// HTML or SVG in which no outside text is markup.
#[derive(Clone, Debug, Default)]
pub(crate) struct Markup(String);

impl Markup {
    pub(crate) fn into_string(self) -> String {
        self.0
    }

    /// Markup that is part of the program.
    pub(crate) fn literal(markup: &'static str) -> Self {
        Self(markup.to_owned())
    }
}

impl FromIterator<Markup> for Markup {
    fn from_iter<I: IntoIterator<Item = Markup>>(parts: I) -> Self {
        Self(parts.into_iter().map(Markup::into_string).collect())
    }
}

/// Text, safe between tags and inside a quoted attribute.
pub(crate) fn text(text: impl Display) -> Markup {
    let mut escaped = String::new();
    for character in text.to_string().chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            // HTML has no place for these.
            _ if character.is_control() && !character.is_ascii_whitespace() => {
                escaped.push(char::REPLACEMENT_CHARACTER)
            }
            _ => escaped.push(character),
        }
    }
    Markup(escaped)
}

/// An element whose start tag is still open.
pub(crate) struct Tag {
    name: &'static str,
    start: String,
}

pub(crate) fn tag(name: &'static str) -> Tag {
    Tag {
        name,
        start: format!("<{name}"),
    }
}

impl Tag {
    pub(crate) fn set(mut self, attribute: &'static str, value: impl Display) -> Self {
        let _ = write!(self.start, " {attribute}=\"{}\"", text(value).0);
        self
    }

    pub(crate) fn class(self, class: &'static str) -> Self {
        self.set("class", class)
    }

    /// Sets an attribute to a length, to a tenth of a pixel.
    pub(crate) fn pixels(self, attribute: &'static str, length: f64) -> Self {
        self.set(attribute, format_args!("{length:.1}"))
    }

    pub(crate) fn with(self, children: impl IntoIterator<Item = Markup>) -> Markup {
        let Self { name, start } = self;
        let Markup(content) = children.into_iter().collect();
        Markup(format!("{start}>{content}</{name}>"))
    }

    pub(crate) fn text(self, content: impl Display) -> Markup {
        self.with([text(content)])
    }

    pub(crate) fn empty(self) -> Markup {
        self.with([])
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_and_attributes_are_escaped() {
        let markup = super::tag("p").set("title", "\"><b>").text("</p>&amp;\0");
        assert_eq!(
            markup.into_string(),
            "<p title=\"&quot;&gt;&lt;b&gt;\">&lt;/p&gt;&amp;amp;\u{fffd}</p>"
        );
    }
}
