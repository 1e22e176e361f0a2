//! The figures by which LIBSVM scores predictions.

/// Predictions beside the labels of the same examples.
#[derive(Default)]
pub(crate) struct Outcomes {
    pub(crate) predicted: Vec<f64>,
    pub(crate) truth: Vec<f64>,
}

impl Outcomes {
    fn pairs(&self) -> impl Iterator<Item = (f64, f64)> {
        self.predicted
            .iter()
            .copied()
            .zip(self.truth.iter().copied())
    }

    /// The mean of a function of the prediction and the label.
    fn mean(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        let terms = self
            .pairs()
            .map(|(predicted, truth)| term(predicted, truth));
        terms.sum::<f64>() / self.truth.len() as f64
    }

    pub(crate) fn correct(&self) -> usize {
        self.pairs()
            .filter(|(predicted, truth)| predicted == truth)
            .count()
    }

    pub(crate) fn percent_correct(&self) -> f64 {
        self.correct() as f64 / self.truth.len() as f64 * 100.0
    }

    pub(crate) fn absolute_errors(&self) -> Vec<f64> {
        self.pairs()
            .map(|(predicted, truth)| (predicted - truth).abs())
            .collect()
    }

    pub(crate) fn mean_squared_error(&self) -> f64 {
        self.mean(|predicted, truth| (predicted - truth).powi(2))
    }

    /// The square of Pearson's correlation.
    pub(crate) fn squared_correlation(&self) -> f64 {
        let predicted_mean = self.mean(|predicted, _| predicted);
        let true_mean = self.mean(|_, truth| truth);
        let covariance =
            self.mean(|predicted, truth| (predicted - predicted_mean) * (truth - true_mean));
        let predicted_variance = self.mean(|predicted, _| (predicted - predicted_mean).powi(2));
        let true_variance = self.mean(|_, truth| (truth - true_mean).powi(2));
        covariance * covariance / (predicted_variance * true_variance)
    }
}
