//! What `-b 1` adds to a model.

/// The number of marks on a one-class model's decision values.
pub(crate) const MARKS: usize = 10;

/// How LIBSVM announces a regressor's error model. Sigma follows.
pub(crate) const LAPLACE_HEADING: &str = "\
    Prob. model for test data: target value = predicted value + z,\n\
    z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma=";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Probability {
    /// Platt's `[slope, offset]` for each pair of classes. Model files hold their negatives.
    Sigmoids(Vec<[f64; 2]>),
    /// The scale of a regressor's errors.
    Laplace(f64),
    /// Rising decision values, at each of which the probability of being normal goes up by a tenth
    /// (Que and Lin).
    Marks(Vec<f64>),
}

/// The probability that an example with this one-class decision value is normal.
pub(crate) fn normal_probability(marks: &[f64], decision: f64) -> f64 {
    // Beyond the outer marks, LIBSVM stops just short of certainty.
    match marks.iter().position(|&mark| decision < mark) {
        Some(0) => 0.001,
        Some(passed) => passed as f64 / MARKS as f64,
        None => 0.999,
    }
}
