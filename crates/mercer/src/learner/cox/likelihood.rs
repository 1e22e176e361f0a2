//! Cox's partial likelihood, with Efron's rule for ties.
//!
//! Example i has the mass mᵢ = wᵢ·exp fᵢ. At a time with d events, let R be the mass of the examples
//! still at risk, T that of the d, and w̄ their mean weight. The events came in some unknown order,
//! so Efron takes an equal part of T out of R for each. The loss is
//!
//! ```text
//! Σ over times [ w̄·Σₗ log(R − T·l/d) − Σ over its events wᵢ·fᵢ ]      l = 0, …, d − 1
//! ```
//!
//! Its derivative by fᵢ is the events that were expected of example i, less those that it had.
//! Masses are kept as logarithms, since risks may differ by more than an f64's range.

use crate::Result;
use crate::data::{Matrix, pick};
use crate::learner::Sample;
use crate::learner::dense::dot;
use crate::learner::risk::{Derivatives, TotalLoss};
use crate::sort;

/// The partial likelihood of some examples, as a function of their risks.
pub(crate) struct PartialLikelihood {
    weights: Vec<f64>,
    /// Ascending.
    times: Vec<Time>,
}

/// The examples whose follow-up ends at one time.
struct Time {
    time: f64,
    events: Vec<usize>,
    censored: Vec<usize>,
}

/// What the cumulative baseline hazard gains at one time, as logarithms.
#[derive(Clone, Copy)]
struct Jump {
    /// w̄·Σₗ 1/(R − T·l/d).
    whole: f64,
    /// w̄·Σₗ (1 − l/d)/(R − T·l/d), for the d themselves, which leave part of the way through.
    for_events: f64,
}

/// log(exp a + exp b).
fn log_add(a: f64, b: f64) -> f64 {
    let larger = a.max(b);
    if larger == f64::NEG_INFINITY {
        return larger;
    }
    larger + (-(a - b).abs()).exp().ln_1p()
}

impl PartialLikelihood {
    /// That of the rows of `sample`, whose risks then come in the order of those rows.
    pub(crate) fn of(sample: &Sample) -> Result<Self> {
        let (times, events) = sample.survival()?;
        let time_of = |place: usize| times[sample.rows[place]];
        let mut order: Vec<usize> = (0..sample.rows.len()).collect();
        sort::by_value(&mut order, |&place| time_of(place));
        let gather = |tied: &[usize]| {
            let has_event = |place: &usize| events[sample.rows[*place]];
            let (events, censored) = tied.iter().copied().partition(has_event);
            Time {
                time: time_of(tied[0]),
                events,
                censored,
            }
        };
        let ties = order.chunk_by(|&a, &b| time_of(a) == time_of(b));
        Ok(Self {
            weights: pick(sample.weights, sample.rows),
            times: ties.map(gather).collect(),
        })
    }

    pub(super) fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The loss at `risks`, and the jump of the hazard at each time.
    fn loss_and_jumps(&self, risks: &[f64]) -> (f64, Vec<Jump>) {
        let add_mass = |sum: f64, &i: &usize| log_add(sum, self.weights[i].ln() + risks[i]);
        let no_jump = Jump {
            whole: f64::NEG_INFINITY,
            for_events: f64::NEG_INFINITY,
        };
        let mut jumps = vec![no_jump; self.times.len()];
        let mut loss = 0.0;
        let mut log_at_risk = f64::NEG_INFINITY;
        // Backwards in time, each set at risk is the last one and some more.
        for (time, jump) in self.times.iter().zip(&mut jumps).rev() {
            log_at_risk = time.censored.iter().fold(log_at_risk, add_mass);
            if time.events.is_empty() {
                continue;
            }
            let log_tied = time.events.iter().fold(f64::NEG_INFINITY, add_mass);
            log_at_risk = log_add(log_at_risk, log_tied);
            let tied_share = (log_tied - log_at_risk).exp();

            let count = time.events.len() as f64;
            let mean_weight = time.events.iter().map(|&i| self.weights[i]).sum::<f64>() / count;
            let mut whole = 0.0;
            let mut for_events = 0.0;
            for (l, &i) in time.events.iter().enumerate() {
                let gone = l as f64 / count;
                // R − T·l/d as a share of R.
                let left = 1.0 - gone * tied_share;
                loss += mean_weight * (log_at_risk + left.ln()) - self.weights[i] * risks[i];
                whole += mean_weight / left;
                for_events += mean_weight * (1.0 - gone) / left;
            }
            *jump = Jump {
                whole: whole.ln() - log_at_risk,
                for_events: for_events.ln() - log_at_risk,
            };
        }
        (loss, jumps)
    }

    /// The loss at `risks`, and the weight of the events that were expected of each example.
    fn loss_and_expected(&self, risks: &[f64]) -> (f64, Vec<f64>) {
        let (loss, jumps) = self.loss_and_jumps(risks);
        let mut expected = self.weights.clone();
        let mut log_hazard = f64::NEG_INFINITY;
        for (time, jump) in self.times.iter().zip(jumps) {
            let for_events = log_add(log_hazard, jump.for_events);
            log_hazard = log_add(log_hazard, jump.whole);
            for &i in &time.events {
                expected[i] *= (risks[i] + for_events).exp();
            }
            for &i in &time.censored {
                expected[i] *= (risks[i] + log_hazard).exp();
            }
        }
        (loss, expected)
    }

    /// `expected` less the events that were seen.
    fn excess(&self, mut expected: Vec<f64>) -> Vec<f64> {
        for &i in self.times.iter().flat_map(|time| &time.events) {
            expected[i] -= self.weights[i];
        }
        expected
    }

    /// The derivative of the loss by each of `risks`.
    pub(super) fn gradient(&self, risks: &[f64]) -> Vec<f64> {
        let (_, expected) = self.loss_and_expected(risks);
        self.excess(expected)
    }

    /// Each time of an event, with the logarithm of the cumulative hazard up to it at a risk of 0.
    pub(super) fn log_hazards(&self, risks: &[f64]) -> Vec<(f64, f64)> {
        let (_, jumps) = self.loss_and_jumps(risks);
        let mut steps = Vec::new();
        let mut log_hazard = f64::NEG_INFINITY;
        for (time, jump) in self.times.iter().zip(jumps) {
            if !time.events.is_empty() {
                log_hazard = log_add(log_hazard, jump.whole);
                steps.push((time.time, log_hazard));
            }
        }
        steps
    }
}

impl TotalLoss for PartialLikelihood {
    fn derivatives(&self, values: &Matrix, c: f64, _smoothing: f64) -> Derivatives {
        let (loss, expected) = self.loss_and_expected(values.values());
        let column = |entries: &[f64]| Matrix::from_fn(entries.len(), 1, |i, _| c * entries[i]);
        Derivatives {
            total_loss: c * loss,
            // The Hessian is this diagonal less an outer product for each event.
            curvatures: column(&expected),
            gradients: column(&self.excess(expected)),
        }
    }

    fn derivative_along(&self, values: &Matrix, direction: &Matrix, length: f64, _: f64) -> f64 {
        let pairs = values.values().iter().zip(direction.values());
        let risks: Vec<f64> = pairs.map(|(now, along)| now - length * along).collect();
        dot(&self.gradient(&risks), direction.values())
    }

    fn has_kinks(&self) -> bool {
        false
    }

    fn example_weight(&self) -> f64 {
        self.weights[0]
    }
}
