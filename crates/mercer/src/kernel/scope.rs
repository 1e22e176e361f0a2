//! Which terms of an embedding a term of a kernel compares.

use std::fmt;

use crate::Spec;

/// The terms of an embedding that a term of a kernel sees. The default is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope<'a> {
    /// Only those on this named input.
    pub(crate) input: Option<&'a str>,
    /// Only those of this view.
    pub(crate) view: Option<&'a str>,
}

/// The name by which a kernel knows a term of an embedding: its `view`, or else its own.
fn view_name(embedding_term: &Spec) -> &str {
    embedding_term.get("view").unwrap_or(embedding_term.name())
}

impl<'a> Scope<'a> {
    pub(crate) fn of(kernel_term: &'a Spec) -> Self {
        Self {
            input: kernel_term.get("input"),
            view: kernel_term.get("view"),
        }
    }

    pub(crate) fn sees(&self, embedding_term: &Spec) -> bool {
        let is_on_input = self.input.is_none() || self.input == embedding_term.get("input");
        let is_in_view = self
            .view
            .is_none_or(|view| view == view_name(embedding_term));
        is_on_input && is_in_view
    }
}

impl fmt::Display for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.view, self.input) {
            (Some(view), Some(input)) => write!(f, "the view `{view}` of the input `{input}`"),
            (Some(view), None) => write!(f, "the view `{view}`"),
            (None, Some(input)) => write!(f, "the input `{input}`"),
            (None, None) => write!(f, "every term"),
        }
    }
}
