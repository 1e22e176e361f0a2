//! Embeddings that belong to no family. Each is a file here that defines an [`Entry`], and a line
//! in [`ENTRIES`]. It can then be named alone, or as a term of a sum.

use super::Entry;
use crate::register::register;

register! {
    /// Every embedding in this folder.
    ENTRIES: [ENTRY: Entry] = [
    ]
}
