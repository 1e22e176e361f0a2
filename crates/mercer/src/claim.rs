//! What the theory proves about a model, and how closely it is computed.

use std::fmt;

/// Whether a property, such as universality, holds. Verdicts are ordered from `No` to `Yes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It is proved not to.
    No,
    /// Neither is proved.
    Unproved,
    /// It is proved to.
    Yes,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::No => "no",
            Self::Unproved => "unproved",
            Self::Yes => "yes",
        })
    }
}

/// What the theory says of a property, such as whether an embedding is injective, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim {
    /// Whether the property holds.
    pub verdict: Verdict,
    /// Why, as a clause without a capital or a full stop.
    pub reason: String,
}

impl Claim {
    /// A verdict with its reason.
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            verdict,
            reason: reason.into(),
        }
    }
}

/// Finitely many features that stand in for an exact computation, which would have cost more.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Approximation {
    /// The method's name, such as `nystrom` or `random-fourier`.
    pub method: String,
    /// The number of features.
    pub size: usize,
    /// The median relative error of squared distances, if it was measured on a sample.
    pub error: Option<f64>,
}

impl Approximation {
    /// An approximation by `method` with `size` features.
    pub fn new(method: &str, size: usize, error: Option<f64>) -> Self {
        Self {
            method: method.to_owned(),
            size,
            error,
        }
    }

    /// What a whole model approximates: its embedding may, and its learner does if it has a `rank`.
    pub(crate) fn with_rank(embedding: Option<Self>, rank: Option<usize>) -> Option<Self> {
        let Some(rank) = rank else {
            return embedding;
        };
        Some(match embedding {
            Some(embedding) => Self {
                method: format!("low-rank nystrom of rank {rank} over {}", embedding.method),
                ..embedding
            },
            None => Self::new("low-rank nystrom", rank, None),
        })
    }
}

impl fmt::Display for Approximation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {} features", self.method, self.size)?;
        if let Some(error) = self.error {
            write!(f, ", estimated error {error:.2e}")?;
        }
        Ok(())
    }
}
