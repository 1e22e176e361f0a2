//! Ordered, labelled trees and their bracket notation.

use std::fmt;
use std::str::FromStr;

use crate::error::ensure;
use crate::{Error, Result};

/// An ordered tree with a label on each node, parsed from `(S (N a))` or `(A(B)(C))`.
///
/// Nodes are numbered in the order written and stored flat, so depth is no limit. A tree prints
/// in the second notation.
///
/// ```
/// let tree: mercer::data::Tree = "(S (N dogs) (V bark))".parse()?;
/// assert_eq!(tree.labels(), ["S", "N", "dogs", "V", "bark"]);
/// assert_eq!(tree.parents(), [0, 0, 1, 0, 3]);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    labels: Vec<String>,
    parents: Vec<usize>,
}

impl Tree {
    /// The label of each node.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The parent of each node, which comes before it. The root, node 0, is its own parent.
    pub fn parents(&self) -> &[usize] {
        &self.parents
    }
}

/// Cuts `text` where the label at its start ends.
fn split_label(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| c == '(' || c == ')' || c.is_whitespace());
    text.split_at(end.unwrap_or(text.len()))
}

impl FromStr for Tree {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut tree = Self {
            labels: Vec::new(),
            parents: Vec::new(),
        };
        // The nodes whose brackets are still open, from the root down.
        let mut open = Vec::new();
        let mut rest = text.trim_start();
        ensure!(
            rest.starts_with('('),
            "a tree must start with `(`, as in (S (N a))"
        );
        while !rest.is_empty() {
            ensure!(
                tree.labels.is_empty() || !open.is_empty(),
                "the tree goes on at character {} after its last `)`; balance the brackets",
                text[..text.len() - rest.len()].chars().count() + 1
            );
            if let Some(after) = rest.strip_prefix(')') {
                open.pop();
                rest = after.trim_start();
                continue;
            }
            // Anything else starts a node: a bracket opens one, and a bare word is a leaf.
            tree.parents.push(open.last().copied().unwrap_or(0));
            if let Some(after) = rest.strip_prefix('(') {
                open.push(tree.labels.len());
                rest = after.trim_start();
            }
            let (label, after) = split_label(rest);
            tree.labels.push(label.to_owned());
            rest = after.trim_start();
        }
        ensure!(
            open.is_empty(),
            "the tree lacks {} closing `)`; balance the brackets",
            open.len()
        );
        Ok(tree)
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut open = Vec::new();
        for (node, (label, parent)) in self.labels.iter().zip(&self.parents).enumerate() {
            // Close the subtrees that ended before this node.
            while open.pop_if(|last| last != parent).is_some() {
                f.write_str(")")?;
            }
            write!(f, "({label}")?;
            open.push(node);
        }
        f.write_str(&")".repeat(open.len()))
    }
}
