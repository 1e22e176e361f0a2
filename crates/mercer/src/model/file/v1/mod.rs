//! Model format 1. It is frozen: when the run-time types change, the conversions here follow them,
//! but no name, shape or meaning on disk ever changes.
//!
//! | Arrays | Hold |
//! |---|---|
//! | `support/T/*` | What term T of the embedding keeps of the support examples |
//! | `origins` | Each support example's place in the training data |
//! | `embedding/T/*` | What term T drew or learned |
//! | `functions/*` | The functions Σ αᵢk(xᵢ, ·) + b |
//! | `calibration/*`, `posterior/*` | What gives probabilities or intervals |
//! | `axes/*` | The axes of a projection |
//! | `others/T/*`, `reference/*` | The mean training embedding, for explanations |
//!
//! A file may be damaged in a way that its checksums miss, so reading checks every size that
//! prediction relies on.

mod examples;
mod functions;
mod head;
mod manifest;

use std::io;
use std::sync::Arc;

use super::archive::{self, Archive};
use super::{FORMAT, damaged};
use crate::arrays::Arrays;
use crate::data::Inputs;
use crate::embedding::Catalogue;
use crate::error::ensure;
use crate::kernel::{self, Kernel};
use crate::model::{Encoder, History, Reference, Schema};
use crate::{Error, Model, Result, Spec, learner};
use manifest::{Manifest, SavedScaler, SavedTrial};

pub(super) const VERSION: u64 = 1;

/// Writes `model` beside `arrays`, which are what the later format `version` adds to this one.
pub(super) fn write(model: &Model, version: u64, mut arrays: Arrays) -> Result<Vec<u8>> {
    let encoder = &model.encoder;
    let history = &model.history;
    let support = examples::store_terms("support", &encoder.kept, &mut arrays)?;
    arrays.put_counts("origins", history.support.iter().copied());
    for (place, term) in encoder.composite.terms.iter().enumerate() {
        arrays.put_folder(&format!("embedding/{place}"), term.embedding.state());
    }
    functions::store(&model.expansion, &mut arrays);
    let link = head::store(&model.head, &mut arrays);
    if let Some(axes) = &history.axes {
        head::store_axes(axes, &mut arrays);
    }
    let others = examples::store_terms("others", &history.reference.others, &mut arrays)?;
    arrays.put_numbers("reference/masses", &history.reference.masses);
    arrays.put_texts("reference/ids", &history.reference.ids);

    let schema = &encoder.schema;
    let manifest = Manifest {
        format: FORMAT.into(),
        version,
        kind: schema.kind.to_string(),
        width: schema.width,
        columns: schema.columns.clone(),
        inputs: schema.inputs.clone(),
        recipe: schema.recipe.clone(),
        scaling: SavedScaler::of(&encoder.scaler),
        embedding: model.embedding().to_string(),
        kernel: model.kernel().to_string(),
        learner: model.learner.to_string(),
        precision: [
            encoder.precision.name().into(),
            encoder.tile_precision.name().into(),
        ],
        seed: encoder.seed,
        support,
        others,
        link,
        classes: model.head.classes.clone(),
        examples: history.examples,
        rank: history.rank,
        search_score: history.score,
        trials: history.trials.iter().map(SavedTrial::of).collect(),
        arrays: arrays.0.keys().cloned().collect(),
    };
    serde_json::to_vec(&manifest)
        .map_err(io::Error::from)
        .and_then(|json| archive::pack(&json, &arrays))
        .map_err(|error| Error::data(format!("cannot encode the model: {error}")))
}

/// The model, and the file's arrays, among which a later format finds its own.
pub(super) fn read(
    json: &[u8],
    archive: &mut Archive,
    catalogue: &Catalogue,
) -> Result<(Model, Arrays)> {
    let manifest: Manifest = serde_json::from_slice(json).map_err(damaged)?;
    let embedding: Spec = manifest.embedding.parse().map_err(damaged)?;
    // An embedding can be added without a new version, so an unknown one is no sign of damage.
    if let Err(error) = catalogue.check(&embedding) {
        return Err(Error::data(format!(
            "the model is from a newer release, or has an embedding of its maker's own: {error}"
        )));
    }
    let mut arrays = archive.arrays(&manifest.arrays).map_err(damaged)?;
    let model = restore(manifest, &embedding, &mut arrays, catalogue).map_err(damaged)?;
    Ok((model, arrays))
}

fn restore(
    manifest: Manifest,
    embedding: &Spec,
    arrays: &mut Arrays,
    catalogue: &Catalogue,
) -> Result<Model> {
    let kernel: Spec = manifest.kernel.parse()?;
    let learner: Spec = manifest.learner.parse()?;
    kernel::check(&kernel)?;
    learner::find(&learner)?;

    let terms = embedding.leaves().len();
    let take_state = |place| arrays.take_folder(&format!("embedding/{place}"));
    let states: Vec<Arrays> = (0..terms).map(take_state).collect();
    let kept = examples::load_terms("support", &manifest.support, arrays)?;
    let support: Vec<usize> = arrays.counts("origins")?;
    ensure!(
        !support.is_empty() && kept.len() == terms && all_have(&kept, support.len()),
        "its support examples are incomplete"
    );
    let reference = load_reference(&manifest.others, terms, support.len(), arrays)?;
    let expansion = functions::load(arrays, support.len())?;
    let functions = expansion.0.len();
    let head = head::load(
        manifest.link,
        manifest.classes,
        functions,
        support.len(),
        arrays,
    )?;

    let trials = manifest.trials.iter().map(SavedTrial::restore);
    let history = History {
        examples: manifest.examples,
        rank: manifest.rank,
        support,
        score: manifest.search_score,
        axes: head::load_axes(arrays, functions)?,
        trials: trials.collect::<Result<_>>()?,
        reference,
        ..History::default()
    };
    let [precision, tile_precision] = &manifest.precision;
    let encoder = Encoder {
        alignment: None,
        schema: Schema {
            kind: manifest.kind.parse()?,
            width: manifest.width,
            columns: manifest.columns,
            inputs: manifest.inputs,
            recipe: manifest.recipe,
        },
        scaler: manifest.scaling.restore(),
        composite: catalogue.restore(embedding, &states)?,
        kernel: Kernel::new(&kernel)?,
        kept: kept.into(),
        precision: precision.parse()?,
        tile_precision: tile_precision.parse()?,
        seed: manifest.seed,
    };
    Ok(Model {
        encoder,
        learner,
        expansion,
        novelty: None,
        head: Arc::new(head),
        history,
    })
}

/// The reference of a model with this many `terms` and `support` examples.
fn load_reference(
    forms: &[String],
    terms: usize,
    support: usize,
    arrays: &mut Arrays,
) -> Result<Reference> {
    let others = examples::load_terms("others", forms, arrays)?;
    let masses = arrays.numbers("reference/masses")?.to_vec();
    let ids = arrays.texts("reference/ids")?;
    let count = others.first().map_or(0, Inputs::len);
    let terms_agree = others.is_empty() || (others.len() == terms && all_have(&others, count));
    let masses_agree = masses.is_empty() || masses.len() == support + count;
    ensure!(
        terms_agree && masses_agree && ids.len() == masses.len(),
        "its reference examples are incomplete"
    );
    Ok(Reference {
        others,
        masses,
        ids,
    })
}

/// Whether each term keeps `count` examples.
fn all_have(kept: &[Inputs], count: usize) -> bool {
    kept.iter().all(|examples| examples.len() == count)
}
