//! The model file. Its types are apart from the run-time ones, so that those can change while old files still open.
//!
//! Whatever changes the meaning of a file raises [`VERSION`], and gets a migration here and a fixture in the tests.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::archive::{self, Archive};
use super::stored_head::{self, SavedLink};
use super::stored_terms::{load_expansion, load_kept, load_reference, store_expansion, store_kept};
use super::{Encoder, History, Model, Schema};
use crate::arrays::Arrays;
use crate::embedding::{Catalogue, Embedding};
use crate::error::ensure;
use crate::kernel::{self, Kernel};
use crate::learner;
use crate::scaler::Scaler;
use crate::{Error, Result, Spec, Trial};

const FORMAT: &str = "mercer-model";
const VERSION: u64 = 1;

#[derive(Deserialize)]
struct Stamp {
    format: String,
    version: u64,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: String,
    version: u64,
    kind: String,
    width: usize,
    columns: Option<Vec<String>>,
    inputs: Vec<String>,
    recipe: BTreeMap<String, String>,
    scaling: Scaling,
    embedding: String,
    kernel: String,
    learner: String,
    /// That of the embedding, and that of explicit vectors' tiles.
    precision: [String; 2],
    seed: u64,
    /// The form of what each term of the embedding keeps.
    support: Vec<String>,
    /// Likewise for the other examples that stand in the reference of explanations.
    others: Vec<String>,
    link: SavedLink,
    classes: Vec<String>,
    examples: usize,
    rank: Option<usize>,
    search_score: Option<f64>,
    /// Embedding, kernel, learner, score, and whether all folds were run.
    trials: Vec<(String, String, String, f64, bool)>,
    arrays: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Scaling {
    None,
    /// (shift, factor) for each column.
    Columns(Vec<(f64, f64)>),
    /// (index, factor) for each index.
    Indices(Vec<(u32, f64)>),
    Parts(Vec<Scaling>),
}

impl Scaling {
    fn of(scaler: &Scaler) -> Self {
        match scaler {
            Scaler::None => Self::None,
            Scaler::Columns(columns) => Self::Columns(columns.clone()),
            Scaler::Indices(factors) => Self::Indices(factors.clone().into_iter().collect()),
            Scaler::Parts(parts) => Self::Parts(parts.iter().map(Self::of).collect()),
        }
    }

    fn restore(self) -> Scaler {
        match self {
            Self::None => Scaler::None,
            Self::Columns(columns) => Scaler::Columns(columns),
            Self::Indices(factors) => Scaler::Indices(factors.into_iter().collect()),
            Self::Parts(parts) => Scaler::Parts(parts.into_iter().map(Self::restore).collect()),
        }
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::data(format!(
        "the model file is damaged ({cause}); copy it again, or fit the model again"
    ))
}

impl Model {
    /// The contents of a `.mercer` file. The same model always gives the same bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (
            Encoder {
                schema,
                composite,
                kept,
                precision,
                ..
            },
            history,
        ) = (&self.encoder, &self.history);
        let mut arrays = Arrays::default();
        let support = store_kept("support", kept, &mut arrays)?;
        let others = store_kept("others", &history.reference.others, &mut arrays)?;
        arrays.put_numbers("reference/masses", &history.reference.masses);
        arrays.put_texts("reference/ids", &history.reference.ids);
        for (place, term) in composite.terms.iter().enumerate() {
            arrays.put_folder(&format!("embedding/{place}"), term.embedding.state());
        }
        store_expansion(&self.expansion, &mut arrays);
        arrays.put_counts("origins", history.support.iter().copied());
        let trial = |t: &Trial| {
            (
                t.embedding.to_string(),
                t.kernel.to_string(),
                t.learner.to_string(),
                t.score,
                t.complete,
            )
        };
        let manifest = Manifest {
            format: FORMAT.into(),
            version: VERSION,
            kind: schema.kind.to_string(),
            width: schema.width,
            columns: schema.columns.clone(),
            inputs: schema.inputs.clone(),
            recipe: schema.recipe.clone(),
            scaling: Scaling::of(&self.encoder.scaler),
            embedding: self.embedding().to_string(),
            kernel: self.kernel().to_string(),
            learner: self.learner.to_string(),
            precision: [precision.0, precision.1].map(|precision| precision.name().into()),
            seed: self.encoder.seed,
            support,
            others,
            link: stored_head::store(&self.head, history.axes.as_ref(), &mut arrays),
            classes: self.head.classes.clone(),
            examples: history.examples,
            rank: history.rank,
            search_score: history.score,
            trials: history.trials.iter().map(trial).collect(),
            arrays: arrays.0.keys().cloned().collect(),
        };
        let packed = serde_json::to_vec(&manifest)
            .map_err(std::io::Error::from)
            .and_then(|json| archive::pack(&json, &arrays));
        packed.map_err(|error| Error::data(format!("cannot encode the model: {error}")))
    }

    /// Whether `start`, the first 64 bytes or more of a file, looks like a model file's.
    #[doc(hidden)]
    pub fn is_model(start: &[u8]) -> bool {
        start.starts_with(b"PK\x03\x04")
            && start
                .get(30..)
                .is_some_and(|name| name.starts_with(b"manifest.json"))
    }

    /// Opens the contents of a `.mercer` file saved by this release or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::open(bytes, &Catalogue(None))
    }

    /// As [`from_bytes`](Self::from_bytes), for a model that was fitted with your own `embedding`.
    pub fn from_bytes_with(bytes: &[u8], embedding: Arc<dyn Embedding>) -> Result<Self> {
        Self::open(bytes, &Catalogue(Some(embedding)))
    }

    fn open(bytes: &[u8], catalogue: &Catalogue) -> Result<Self> {
        let foreign = "this is not a Mercer model file; make one with `mercer fit`";
        let short = "the model file is cut short or damaged; copy it again, or fit the model again";
        let begun = Self::is_model(bytes)
            || (bytes.len() < 64 && bytes.iter().zip(b"PK\x03\x04").all(|(a, b)| a == b));
        let mut archive =
            Archive::open(bytes).map_err(|_| Error::data(if begun { short } else { foreign }))?;
        let json = archive.manifest().map_err(|error| {
            if begun {
                damaged(error)
            } else {
                Error::data(foreign)
            }
        })?;
        let Stamp { format, version } =
            serde_json::from_slice(&json).map_err(|_| Error::data(foreign))?;
        ensure!(format == FORMAT, "{foreign}");
        ensure!(
            version <= VERSION,
            "the model file has format version {version}, from a newer release; this one reads up to {VERSION}, so upgrade Mercer"
        );
        let manifest: Manifest = serde_json::from_slice(&json).map_err(damaged)?;
        let embedding: Spec = manifest.embedding.parse().map_err(damaged)?;
        let unknown = |error| {
            Error::data(format!(
                "the model is from a newer release, or has an embedding of its maker's own: {error}"
            ))
        };
        catalogue.check(&embedding).map_err(unknown)?;
        let arrays = archive.arrays(&manifest.arrays).map_err(damaged)?;
        Self::restore(manifest, &embedding, arrays, catalogue).map_err(damaged)
    }

    fn restore(
        manifest: Manifest,
        embedding: &Spec,
        mut arrays: Arrays,
        catalogue: &Catalogue,
    ) -> Result<Self> {
        let (kernel, learner, terms) = (
            manifest.kernel.parse()?,
            manifest.learner.parse()?,
            embedding.leaves().len(),
        );
        kernel::check(&kernel)?;
        learner::find(&learner)?;
        let states: Vec<Arrays> = (0..terms)
            .map(|place| arrays.take_folder(&format!("embedding/{place}")))
            .collect();
        let kept = load_kept("support", &manifest.support, &mut arrays)?;
        let support: Vec<usize> = arrays.counts("origins")?;
        let agree = kept.len() == terms && kept.iter().all(|kept| kept.len() == support.len());
        ensure!(
            agree && !support.is_empty(),
            "its support examples are incomplete"
        );
        let reference = load_reference(&manifest.others, (terms, support.len()), &mut arrays)?;
        let expansion = load_expansion(&arrays, support.len())?;
        let (head, axes) = stored_head::load(
            manifest.link,
            manifest.classes,
            (expansion.0.len(), support.len()),
            &arrays,
        )?;
        let trial =
            |(embedding, kernel, learner, score, complete): (String, String, String, f64, bool)| {
                Ok(Trial {
                    embedding: embedding.parse()?,
                    kernel: kernel.parse()?,
                    learner: learner.parse()?,
                    score,
                    complete,
                })
            };
        let trials = manifest
            .trials
            .into_iter()
            .map(trial)
            .collect::<Result<_>>()?;
        let Manifest {
            width,
            columns,
            inputs,
            recipe,
            precision,
            seed,
            ..
        } = manifest;
        let encoder = Encoder {
            schema: Schema {
                kind: manifest.kind.parse()?,
                width,
                columns,
                inputs,
                recipe,
            },
            scaler: manifest.scaling.restore(),
            composite: catalogue.restore(embedding, &states)?,
            kernel: Kernel::new(&kernel)?,
            kept,
            precision: (precision[0].parse()?, precision[1].parse()?),
            seed,
        };
        let history = History {
            examples: manifest.examples,
            rank: manifest.rank,
            support,
            score: manifest.search_score,
            trials,
            axes,
            reference,
        };
        Ok(Self {
            encoder,
            learner,
            expansion,
            head: Arc::new(head),
            history,
        })
    }
}
