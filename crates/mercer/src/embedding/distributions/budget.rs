//! What exact and approximate embeddings cost, and the error that is aimed for.
//!
//! Costs are nanoseconds of one core by a fixed model, so no choice depends on the machine or the thread count.

use super::base::{Base, Family};
use super::errors::QUARTILE;
use super::{atoms, exact, finite};
use crate::data::Inputs;
use crate::{Result, Run, Spec};

/// Unless an error is given, work stays exact up to this cost for each bandwidth.
const CHEAP: f64 = 5e9;
/// About what measuring an approximation costs.
const PILOT: f64 = 4e8;
/// The fewest landmarks or frequencies. Fewer may meet a median error and still miss a rare cluster.
pub(super) const FEWEST: usize = 128;
/// The most frequencies, if the error was left open and if it was given.
const MOST: [usize; 2] = [2048, 1 << 18];

/// An approximation that is worth looking for.
pub(super) struct Goal {
    pub(super) error: f64,
    /// Whether the user gave the error. If not, missing it is better than taking very long.
    pub(super) binding: bool,
    /// The cost of exact work, which is infinite if that does not fit in memory.
    pub(super) exact: f64,
}

/// The cost of comparing all examples through this many features.
fn comparing(inputs: &Inputs, features: usize) -> f64 {
    (inputs.len().min(10_000) * inputs.len()) as f64 * features as f64 * 0.02
}

pub(super) fn of_waves(inputs: &Inputs, base: &Base, count: usize) -> f64 {
    let dim = inputs.width() as f64;
    let shapes = if exact::has_boxes(inputs, base) {
        40.0 * dim
    } else {
        0.0
    };
    let each = inputs.points() as f64 * (0.3 + 0.02 * dim) + inputs.len() as f64 * (20.0 + shapes);
    count as f64 * (each + 500.0 * dim) + comparing(inputs, 2 * count)
}

pub(super) fn of_landmarks(inputs: &Inputs, base: &Base, count: usize) -> f64 {
    let (dim, size) = (inputs.width(), count as f64);
    let pairs =
        inputs.points() as f64 * exact::pair_cost(base, dim, exact::has_boxes(inputs, base));
    size * (pairs
        + inputs.len() as f64 * (30.0 + 5.0 * dim as f64 + 0.1 * size)
        + 0.05 * size * size)
        + comparing(inputs, count)
}

impl Goal {
    /// `None` if `spec` is to be exact on `inputs`.
    pub(super) fn of(spec: &Spec, base: &Base, inputs: &Inputs, run: &Run) -> Result<Option<Self>> {
        let given = spec
            .get("error")
            .map(|_| spec.value::<f64>("error"))
            .transpose()?;
        if given == Some(0.0) || !base.is_definite() {
            return Ok(None);
        }
        let fewest = of_waves(inputs, base, FEWEST).min(of_landmarks(inputs, base, FEWEST));
        let enough = fewest + if given.is_some() { PILOT } else { CHEAP };
        let fits = atoms::bytes(inputs) <= run.memory() as f64;
        let exact = if fits {
            exact::cost(inputs, base, enough, run)?
        } else {
            f64::INFINITY
        };
        let usual = if of_waves(inputs, base, MOST[0]) <= CHEAP / 2.0 {
            0.02
        } else {
            0.05
        };
        Ok((exact > enough).then_some(Self {
            error: given.unwrap_or(usual),
            binding: given.is_some(),
            exact,
        }))
    }

    pub(super) fn most_frequencies(&self) -> usize {
        MOST[usize::from(self.binding)]
    }
}

/// Says what embedding `inputs` under `spec` will take if that is long, and refuses at once what cannot fit.
pub(super) fn announce(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<()> {
    let (base, count) = (Base::new(spec)?, inputs.len());
    if matches!(base.family, Family::Linear | Family::Waves(..)) {
        return Ok(());
    }
    let (how, cost, bytes) = match Goal::of(spec, &base, inputs, run)? {
        Some(goal) => {
            let size = ((1.5 * QUARTILE / goal.error).powi(2) as usize)
                .clamp(FEWEST, goal.most_frequencies());
            finite::afford(count, FEWEST, run)?;
            let cost = PILOT + of_waves(inputs, &base, size).min(goal.exact);
            (
                format!("to an error of {}", goal.error),
                cost,
                5e7 + finite::bytes(count, 2 * size),
            )
        }
        None => {
            atoms::afford(inputs, run)?;
            let matrix = (8.0 * (count as f64).powi(2)).min(run.memory() as f64 / 3.0);
            (
                "exactly".into(),
                exact::cost(inputs, &base, 0.0, run)?,
                atoms::bytes(inputs) + matrix,
            )
        }
    };
    let seconds = cost / 1e9 / rayon::current_num_threads() as f64;
    if seconds >= 1.0 {
        let units = [(86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes")];
        let (unit, name) = units
            .into_iter()
            .find(|unit| seconds >= 2.0 * unit.0)
            .unwrap_or((1.0, "s"));
        run.note(format!(
            "embedding {count} distributions of {} points in all {how} takes about {:.0} {name} and {} for each \
             bandwidth",
            inputs.points(),
            seconds / unit,
            crate::memory::size(bytes)
        ));
    }
    Ok(())
}
