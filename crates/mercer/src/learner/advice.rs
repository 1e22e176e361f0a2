//! The cure that every solver names when its numbers grow too large.

use crate::{Message, message, setting};

/// Advice to scale the data, or else to lower the parameter `key`.
pub(super) fn scale_or_lower(key: &str) -> Message {
    let scale = setting("scale").to("standard");
    message!["scale the data (", scale, "), or lower {key}"]
}
