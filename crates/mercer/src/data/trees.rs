//! Ordered, labelled trees and their bracket notation.

use std::fmt;
use std::str::FromStr;

use crate::error::ensure;
use crate::{Error, Result};

/// An ordered tree with a label on each node, parsed from `(S (N a))` or `(A(B)(C))`.
///
/// Nodes are numbered in the order written and stored flat, so depth is no limit.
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

impl FromStr for Tree {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let word = |text: &str| {
            text.find(|c: char| c == '(' || c == ')' || c.is_whitespace())
                .unwrap_or(text.len())
        };
        let (mut tree, mut open) = (
            Self {
                labels: Vec::new(),
                parents: Vec::new(),
            },
            Vec::new(),
        );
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
            tree.parents.push(open.last().copied().unwrap_or(0));
            if let Some(after) = rest.strip_prefix('(') {
                open.push(tree.labels.len());
                rest = after.trim_start();
            }
            let (label, after) = rest.split_at(word(rest));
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
            while open.pop_if(|last| last != parent).is_some() {
                f.write_str(")")?;
            }
            write!(f, "({label}")?;
            open.push(node);
        }
        open.iter().try_for_each(|_| f.write_str(")"))
    }
}
