//! What a built-in embedding tells the registry about itself.

use std::sync::Arc;

use super::{Embedded, Embedding};
use crate::arrays::Arrays;
use crate::data::{Inputs, Kind};
use crate::spec::{Grid, Key};
use crate::{Result, Run, Spec};

/// A built-in embedding.
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    /// The kinds of input that it embeds, the usual one first.
    pub(crate) kinds: &'static [Kind],
    /// Its parameters. Every embedding also takes `normalize` and `input`, and as a term `view` and
    /// `weight`.
    pub(crate) keys: &'static [Key],
    /// Whether `normalize` is on unless the user turns it off.
    pub(crate) normalize: bool,
    /// The candidates that a checked spec leaves open. The first grid's usual point serves when
    /// nothing is searched.
    pub(crate) grids: fn(&Spec, &Inputs, &Run) -> Result<Vec<Grid>>,
    /// The embedding at one point of such a grid, or of a spec that it once reported.
    pub(crate) build: fn(&Spec, Origin) -> Result<Arc<dyn Embedding>>,
    /// Builds and applies several candidates at once, if that shares work; or declines with `None`.
    pub(crate) sweep: Option<Sweep>,
}

/// Where an embedding gets what its spec does not say.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// It learns from the scaled training examples.
    Training(&'a Inputs, &'a Run),
    /// It reads what [`Embedding::state`] saved. The arrays may be damaged, so their shapes must be
    /// checked.
    Saved(&'a Arrays),
}

type Sweep = fn(&[Spec], &Inputs, &Run) -> Result<Option<Swept>>;

/// Several embeddings, each with its images of the training examples.
pub(crate) type Swept = Vec<(Arc<dyn Embedding>, Embedded<'static>)>;
