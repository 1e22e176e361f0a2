//! The `manifest.json` of format 1. The names and the order of its fields are part of the format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::scaler::{Affine, Scaler};
use crate::{Result, Trial};

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) format: String,
    pub(super) version: u64,
    pub(super) kind: String,
    pub(super) width: usize,
    pub(super) columns: Option<Vec<String>>,
    pub(super) inputs: Vec<String>,
    pub(super) recipe: BTreeMap<String, String>,
    pub(super) scaling: SavedScaler,
    pub(super) embedding: String,
    pub(super) kernel: String,
    pub(super) learner: String,
    /// That of the embedding, and that of explicit vectors' tiles.
    pub(super) precision: [String; 2],
    pub(super) seed: u64,
    /// The form of what each term of the embedding keeps of the support examples.
    pub(super) support: Vec<String>,
    /// Likewise for the other examples that stand in the reference of explanations.
    pub(super) others: Vec<String>,
    pub(super) link: SavedLink,
    pub(super) classes: Vec<String>,
    pub(super) examples: usize,
    pub(super) rank: Option<usize>,
    pub(super) search_score: Option<f64>,
    pub(super) trials: Vec<SavedTrial>,
    /// The names of the arrays beside the manifest.
    pub(super) arrays: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SavedLink {
    Vote { first_wins: bool },
    Highest,
    Softmax,
    Value,
    Quantiles { levels: Vec<f64> },
    Density { log_volume: f64 },
    Novelty,
    Coordinates,
    Inlier { tolerance: f64 },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SavedScaler {
    None,
    /// (shift, factor) for each column.
    Columns(Vec<(f64, f64)>),
    /// (index, factor) for each index.
    Indices(Vec<(u32, f64)>),
    Parts(Vec<SavedScaler>),
}

impl SavedScaler {
    pub(super) fn of(scaler: &Scaler) -> Self {
        match scaler {
            Scaler::None => Self::None,
            Scaler::Columns(columns) => {
                let pair = |column: &Affine| (column.shift, column.factor);
                Self::Columns(columns.iter().map(pair).collect())
            }
            Scaler::Indices(factors) => Self::Indices(factors.clone().into_iter().collect()),
            Scaler::Parts(parts) => Self::Parts(parts.iter().map(Self::of).collect()),
        }
    }

    pub(super) fn restore(self) -> Scaler {
        match self {
            Self::None => Scaler::None,
            Self::Columns(columns) => {
                let affine = |(shift, factor)| Affine { shift, factor };
                Scaler::Columns(columns.into_iter().map(affine).collect())
            }
            Self::Indices(factors) => Scaler::Indices(factors.into_iter().collect()),
            Self::Parts(parts) => Scaler::Parts(parts.into_iter().map(Self::restore).collect()),
        }
    }
}

/// A JSON array of the embedding, the kernel, the learner, the score, and whether all folds ran.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedTrial(String, String, String, f64, bool);

impl SavedTrial {
    pub(super) fn of(trial: &Trial) -> Self {
        Self(
            trial.embedding.to_string(),
            trial.kernel.to_string(),
            trial.learner.to_string(),
            trial.score,
            trial.complete,
        )
    }

    pub(super) fn restore(&self) -> Result<Trial> {
        let Self(embedding, kernel, learner, score, complete) = self;
        Ok(Trial {
            embedding: embedding.parse()?,
            kernel: kernel.parse()?,
            learner: learner.parse()?,
            score: *score,
            complete: *complete,
        })
    }
}
