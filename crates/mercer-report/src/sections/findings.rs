//! Reasons to doubt a result, which come before all else.

use mercer::Finding;

use crate::markup::{Markup, tag, text};
use crate::words::{MAX_FACT, clip};

pub(crate) fn list(findings: &[Finding]) -> Markup {
    let block = |finding: &Finding| {
        let heading = tag("b").text(format!("Warning ({}): ", finding.code));
        let message = clip(&finding.message.to_string(), MAX_FACT);
        tag("p")
            .class("finding")
            .with([heading, text(message + ".")])
    };
    findings.iter().map(block).collect()
}
