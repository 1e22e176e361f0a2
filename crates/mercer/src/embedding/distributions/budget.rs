//! What exact and approximate embeddings cost, and the error that is aimed for.
//!
//! Costs are nanoseconds of one core by a fixed model, so no choice depends on the machine or the
//! thread count. The factors in the formulas are the nanoseconds of one step of each loop.

use super::accuracy::NORMAL_QUARTILE;
use super::finite;
use crate::data::Inputs;
use crate::distribution::base::{Base, Family};
use crate::distribution::{atoms, products};
use crate::{Result, Run, Spec, memory};

/// Unless an error is given, work stays exact up to this cost for each bandwidth.
const CHEAP_COST: f64 = 5e9;
/// About what measuring an approximation on the pilot costs.
const PILOT_COST: f64 = 4e8;
/// About what the pilot and the buffers of a pass hold, in bytes.
const PILOT_BYTES: f64 = 5e7;

/// The fewest landmarks or frequencies. Fewer may meet a median error and still miss a rare
/// cluster.
pub(super) const FEWEST_FEATURES: usize = 128;
/// The most frequencies if the error was left open.
const MOST_FREQUENCIES_IF_OPEN: usize = 2048;
/// The most frequencies if the user gave the error.
const MOST_FREQUENCIES_IF_GIVEN: usize = 1 << 18;

/// The error that is aimed for by default where even the most frequencies are cheap.
const FINE_ERROR: f64 = 0.02;
/// The error that is aimed for by default on larger data.
const COARSE_ERROR: f64 = 0.05;

/// An approximation that is worth looking for.
pub(super) struct Goal {
    /// The median relative error of squared distances that is allowed.
    pub(super) error: f64,
    /// Whether the user gave the error. If not, missing it is better than taking very long.
    pub(super) is_binding: bool,
    /// The cost of exact work, which is infinite if that does not fit in memory.
    pub(super) exact_cost: f64,
}

/// The cost of comparing all examples through this many features.
fn comparison_cost(inputs: &Inputs, features: usize) -> f64 {
    // A learner on more examples than this does not compute the whole Gram matrix.
    const MOST_ROWS: usize = 10_000;
    let entries = inputs.len().min(MOST_ROWS) * inputs.len();
    entries as f64 * features as f64 * 0.02
}

/// The cost of embedding and comparing `inputs` through `count` random frequencies.
pub(super) fn fourier_cost(inputs: &Inputs, base: &Base, count: usize) -> f64 {
    let dim = inputs.width() as f64;
    // A box multiplies each feature by its own characteristic function, an axis at a time.
    let box_factors = if products::has_boxes(inputs, base) {
        40.0 * dim
    } else {
        0.0
    };
    let at_points = inputs.points() as f64 * (0.3 + 0.02 * dim);
    let at_examples = inputs.len() as f64 * (20.0 + box_factors);
    let drawing = 500.0 * dim;
    count as f64 * (at_points + at_examples + drawing) + comparison_cost(inputs, 2 * count)
}

/// The cost of embedding and comparing `inputs` through `count` landmarks.
pub(super) fn nystrom_cost(inputs: &Inputs, base: &Base, count: usize) -> f64 {
    let dim = inputs.width();
    let landmarks = count as f64;
    let pair_cost = products::pair_cost(base, dim, products::has_boxes(inputs, base));
    let at_points = inputs.points() as f64 * pair_cost;
    // Each example has the landmarks packed for it, and its means whitened.
    let at_examples = inputs.len() as f64 * (30.0 + 5.0 * dim as f64 + 0.1 * landmarks);
    let factoring = 0.05 * landmarks * landmarks;
    landmarks * (at_points + at_examples + factoring) + comparison_cost(inputs, count)
}

impl Goal {
    /// `None` if `spec` is to be exact on `inputs`.
    pub(super) fn of(spec: &Spec, base: &Base, inputs: &Inputs, run: &Run) -> Result<Option<Self>> {
        let given_error: Option<f64> = match spec.get("error") {
            Some(_) => Some(spec.value("error")?),
            None => None,
        };
        if given_error == Some(0.0) || !base.is_definite() {
            return Ok(None);
        }

        let least_fourier = fourier_cost(inputs, base, FEWEST_FEATURES);
        let least_nystrom = nystrom_cost(inputs, base, FEWEST_FEATURES);
        let least_saving = match given_error {
            Some(_) => PILOT_COST,
            None => CHEAP_COST,
        };
        let break_even = least_fourier.min(least_nystrom) + least_saving;
        let exact_cost = if atoms::bytes(inputs) <= run.memory() as f64 {
            products::cost(inputs, base, break_even, run)?
        } else {
            f64::INFINITY
        };

        let is_small = fourier_cost(inputs, base, MOST_FREQUENCIES_IF_OPEN) <= CHEAP_COST / 2.0;
        let default_error = if is_small { FINE_ERROR } else { COARSE_ERROR };
        Ok((exact_cost > break_even).then_some(Self {
            error: given_error.unwrap_or(default_error),
            is_binding: given_error.is_some(),
            exact_cost,
        }))
    }

    pub(super) fn most_frequencies(&self) -> usize {
        if self.is_binding {
            MOST_FREQUENCIES_IF_GIVEN
        } else {
            MOST_FREQUENCIES_IF_OPEN
        }
    }
}

/// What embedding the examples will take for one bandwidth.
struct Estimate {
    /// "exactly", or the error that is aimed for.
    accuracy: String,
    cost: f64,
    bytes: f64,
}

impl Estimate {
    fn approximate(goal: &Goal, base: &Base, inputs: &Inputs, run: &Run) -> Result<Self> {
        finite::afford(inputs.len(), FEWEST_FEATURES, run)?;
        // One frequency's share of a squared distance deviates by about 1.5 times its mean, and the
        // error of their average falls with the root of their number.
        let needed = (1.5 * NORMAL_QUARTILE / goal.error).powi(2) as usize;
        let frequencies = needed.clamp(FEWEST_FEATURES, goal.most_frequencies());
        Ok(Self {
            accuracy: format!("to an error of {}", goal.error),
            cost: PILOT_COST + fourier_cost(inputs, base, frequencies).min(goal.exact_cost),
            bytes: PILOT_BYTES + finite::bytes(inputs.len(), 2 * frequencies),
        })
    }

    fn exact(base: &Base, inputs: &Inputs, run: &Run) -> Result<Self> {
        atoms::afford(inputs, run)?;
        // A matrix of inner products that would take more of the budget is not stored whole.
        let whole_matrix = 8.0 * (inputs.len() as f64).powi(2);
        let stored = whole_matrix.min(run.memory() as f64 / 3.0);
        Ok(Self {
            accuracy: "exactly".into(),
            cost: products::cost(inputs, base, 0.0, run)?,
            bytes: atoms::bytes(inputs) + stored,
        })
    }
}

/// Says what embedding `inputs` under `spec` will take if that is long, and refuses at once what
/// cannot fit.
pub(super) fn announce(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<()> {
    let base = Base::new(spec)?;
    if matches!(base.family, Family::Linear | Family::GivenFrequencies(..)) {
        return Ok(());
    }
    let estimate = match Goal::of(spec, &base, inputs, run)? {
        Some(goal) => Estimate::approximate(&goal, &base, inputs, run)?,
        None => Estimate::exact(&base, inputs, run)?,
    };
    let seconds = estimate.cost / 1e9 / rayon::current_num_threads() as f64;
    if seconds >= 1.0 {
        run.note(format!(
            "embedding {} distributions of {} points in all {} takes about {} and {} for each \
             bandwidth",
            inputs.len(),
            inputs.points(),
            estimate.accuracy,
            duration(seconds),
            memory::size(estimate.bytes)
        ));
    }
    Ok(())
}

/// A time in the largest unit of which it has at least two.
fn duration(seconds: f64) -> String {
    for (unit, name) in [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")] {
        if seconds >= 2.0 * unit {
            return format!("{:.0} {name}", seconds / unit);
        }
    }
    format!("{seconds:.0} s")
}
