//! From risks to survival curves. An example of risk f has no event up to the time t with the
//! probability
//!
//! ```text
//! S(t) = exp(−H₀(t)·exp(slope·f))
//! ```
//!
//! H₀ is the cumulative baseline hazard, which rises in a step at each time of an event.

/// What turns a risk into a survival curve.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BaselineHazard {
    /// The distinct times of events, ascending.
    pub(crate) times: Vec<f64>,
    /// log H₀ from each of those on.
    pub(crate) log_hazards: Vec<f64>,
    pub(crate) slope: f64,
}

impl BaselineHazard {
    /// The probability that an example of this `risk` has no event up to and including `time`.
    pub(crate) fn survival(&self, risk: f64, time: f64) -> f64 {
        let steps = self.times.partition_point(|&step| step <= time);
        match self.log_hazards[..steps].last() {
            Some(log_hazard) => (-(log_hazard + self.slope * risk).exp()).exp(),
            None => 1.0,
        }
    }
}
