//! Each kind of report: its first sentence, and the sections that follow.

mod comparison;
mod explanation;
mod learning;
mod populations;
mod projection;

use std::sync::Arc;

use mercer::{Context, Observer};

/// What cannot be shown if the Gram matrix of a sample cannot be computed.
const KERNEL_VIEW: &str = "The kernel's view of the data";

struct Silent;

impl Observer for Silent {}

/// A context for the fits behind the figures, which have nothing to tell the user.
fn silent(context: &Context) -> Context {
    context.clone().with_observer(Arc::new(Silent))
}
