//! All that is needed to read the files of a cohort again, and get the same points.

use serde::{Deserialize, Serialize};

use super::compensation::Compensation;
use super::transform::Transform;
use crate::readers::source::Source;
use crate::readers::table::HeaderHints;
use crate::settings::{Dialect, Missing};

/// How every file is read.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) dialect: Dialect,
    pub(super) hints: HeaderHints,
    /// The column of the points' weights.
    pub(super) weight: Option<String>,
    pub(super) compensation: Compensation,
    pub(super) missing: Missing,
    /// The name of each coordinate.
    pub(super) columns: Vec<String>,
    /// What stands in for a missing value of each coordinate, if those are imputed.
    pub(super) fills: Vec<f64>,
    pub(super) transform: Transform,
}

/// One file of a cohort.
pub(super) struct Member {
    pub(super) source: Source,
    pub(super) contents: Contents,
}

/// What a file held when it was first seen.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Contents {
    /// The names of all its columns.
    pub(super) names: Vec<String>,
    /// The columns of the coordinates, and then that of the weight if it `is_weighted`.
    pub(super) columns: Vec<usize>,
    pub(super) is_weighted: bool,
    /// Its points, after dropping and before subsampling.
    pub(super) count: usize,
}
