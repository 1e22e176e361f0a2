//! What the theory proves about a model, and how closely it is computed.

use std::fmt;

/// Whether a property holds.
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
        f.write_str(["no", "unproved", "yes"][*self as usize])
    }
}

/// A verdict with its reason.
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

/// A finite stand-in for an exact computation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Approximation {
    /// The method's name.
    pub method: String,
    /// The number of features.
    pub size: usize,
    /// The median relative error of squared distances, as measured on a sample.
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

    /// An embedding's `own` approximation, under the low-rank route if that has a `rank`.
    pub(crate) fn with_rank(own: Option<Self>, rank: Option<usize>) -> Option<Self> {
        match (own, rank) {
            (Some(own), Some(rank)) => Some(Self {
                method: format!("low-rank nystrom of rank {rank} over {}", own.method),
                ..own
            }),
            (own, rank) => own.or(rank.map(|rank| Self::new("low-rank nystrom", rank, None))),
        }
    }
}

impl fmt::Display for Approximation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {} features", self.method, self.size)?;
        self.error
            .map_or(Ok(()), |error| write!(f, ", estimated error {error:.2e}"))
    }
}
