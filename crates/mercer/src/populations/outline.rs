//! A population before it is counted.

use super::design::Trend;

/// The components of the mixture that make one population.
#[derive(Clone)]
pub(super) struct Outline {
    pub(super) components: Vec<usize>,
    pub(super) trend: Trend,
    /// That of the best candidate that it grew from.
    pub(super) evidence: f64,
}
