//! The named stages of a job, from which the progress bar is divided.

/// One stage of a job. [`Run::stages`](crate::Run) divides a job's progress among its stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code)]
pub(crate) enum Stage {
    /// Placing examples in their Hilbert space.
    Embed,
    /// Computing kernel values.
    Compare,
    /// Choosing the landmarks of a low-rank basis.
    ChooseLandmarks,
    /// Running a learner's solver, or a factorisation.
    Solve,
    /// Evaluating fitted functions at examples.
    Predict,
    /// Recomputing a statistic under shuffled labels.
    Permute,
    /// Sharing a prediction among the parts of its example.
    Explain,
}

impl Stage {
    /// The time that this stage usually takes, relative to the others.
    pub(crate) fn weight(self) -> f64 {
        match self {
            Self::ChooseLandmarks => 0.25,
            Self::Compare => 1.0,
            Self::Predict => 2.0,
            Self::Embed => 4.0,
            Self::Solve => 5.0,
            Self::Permute | Self::Explain => 6.0,
        }
    }
}
