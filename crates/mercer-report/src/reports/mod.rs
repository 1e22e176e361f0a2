//! Each kind of report: its first sentence, and the sections that follow.

mod comparison;
mod explanation;
mod learning;
mod projection;

use std::sync::Arc;

use mercer::{Context, Observer};

struct Silent;
impl Observer for Silent {}

/// The fits behind the figures have nothing to tell the user.
fn silent(context: &Context) -> Context {
    context.clone().with_observer(Arc::new(Silent))
}
