//! Explanations.

mod reference;

pub(crate) use reference::Reference;
