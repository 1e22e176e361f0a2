//! The named stages of a job, from which the progress bar is divided.

/// One stage of a job. [`Run::stages`](crate::Run) divides a job's progress among its stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Learning how to scale the examples.
    Prepare,
    /// All the rest of a fit.
    Train,
    /// Computing the views of a default, and putting their kernels on one scale.
    Compose,
    /// Trying candidates for the open parameters.
    Search,
    /// Trying the neighbours of a search's first leader.
    Climb,
    /// Placing examples in their Hilbert space.
    Embed,
    /// Doing so for new examples, whose inner products are mostly left until they are asked for.
    EmbedNew,
    /// Computing kernel values.
    Compare,
    /// Choosing the landmarks of a low-rank basis.
    ChooseLandmarks,
    /// Running a learner's solver, or a factorisation.
    Solve,
    /// Solving exactly for so many examples, in cubic time.
    Factorise(usize),
    /// Fitting again on folds, for probabilities or intervals.
    Calibrate,
    /// Evaluating fitted functions at examples.
    Predict,
    /// Fitting the simple model that an evaluation compares with.
    Baseline,
    /// Recomputing a statistic under shuffled labels.
    Permute,
    /// Sharing a prediction among the parts of its example.
    Explain,
    /// Stands for a stage that this job does not need.
    Skipped,
}

impl Stage {
    /// This stage if it is `needed`, or else one that takes no time.
    pub(crate) fn only_if(self, needed: bool) -> Self {
        if needed { self } else { Self::Skipped }
    }

    /// The time that this stage usually takes, relative to the others.
    pub(crate) fn weight(self) -> f64 {
        match self {
            Self::Skipped => 0.0,
            Self::ChooseLandmarks => 0.25,
            Self::EmbedNew => 0.5,
            Self::Compare => 1.0,
            Self::Prepare | Self::Predict => 2.0,
            Self::Embed | Self::Calibrate => 4.0,
            Self::Solve => 5.0,
            // The other stages tune on a sample, and so take hardly longer as the examples grow.
            Self::Factorise(examples) => Self::Solve.weight().max((examples as f64).powi(3) / 1e11),
            Self::Permute | Self::Explain => 6.0,
            Self::Compose | Self::Climb | Self::Baseline => 20.0,
            Self::Search | Self::Train => 80.0,
        }
    }
}
