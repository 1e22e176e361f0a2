//! Which variables the [solver](super) works on next. Every list of variables here is ascending.
//!
//! These choices affect only its speed. Whatever they leave out is checked again before it stops.

use super::state::{Extremes, State, scatter};

/// A focus holds one in this many of the active variables.
const FOCUS_DIVISOR: usize = 4;
/// A smaller focus is not worth a level of its own.
const SMALLEST_FOCUS: usize = 1024;
/// The number of worst violators that are added to every focus.
const FOCUS_VIOLATORS: usize = 64;

/// A sort key for variable `k` that puts the largest `urgency` first, and scatters equals.
fn sort_key(urgency: f64, k: usize) -> u64 {
    // Subtracting from 0 reverses the order, and gives both zeros the same sign.
    let bits = (0.0 - urgency as f32).to_bits();
    // Floats order as these integers do: negative ones with all bits flipped, others with the sign.
    let is_negative = bits >> 31 == 1;
    let ordered = if is_negative { !bits } else { bits | 1 << 31 };
    u64::from(ordered) << 32 | u64::from(scatter(k))
}

/// Shrinking, by LIBSVM's rule: the `active` variables that could be in a violating pair now.
///
/// One at its lower bound can only rise, which gains only against a variable with a lower gradient
/// that may fall. If there is none it is *settled*, and will most likely stay at that bound. The
/// same holds, mirrored, at the upper bound.
pub(super) fn unsettled(state: &State, active: &[usize], extremes: [Extremes; 2]) -> Vec<usize> {
    let is_unsettled = |&k: &usize| {
        let variable = &state.variables[k];
        let gradient = state.gradient(k);
        let Extremes { highest, lowest } = extremes[variable.constraint as usize];
        // `&` and `|` make no branches, which would mispredict here.
        (variable.may_rise() & (gradient >= lowest)) | (variable.may_fall() & (gradient <= highest))
    };
    active.iter().copied().filter(is_unsettled).collect()
}

/// Bolder shrinking, for when few variables have settled: the `candidates` that matter most.
///
/// Those are the free variables, and then the ones whose gradients lie furthest on the wrong side
/// of the multiplier. At the start, when gradients are equal, that is a fair sample. Solving it
/// first spares the other examples its trial moves, as they see only the outcome.
///
/// Gives `None` where that would not pay. `extremes` are those of all `active_count` variables.
pub(super) fn focus(
    state: &State,
    candidates: &[usize],
    active_count: usize,
    extremes: [Extremes; 2],
) -> Option<Vec<usize>> {
    let size = active_count / FOCUS_DIVISOR;
    if size < SMALLEST_FOCUS || candidates.len() <= 2 * size {
        return None;
    }
    // A focus that is mostly free variables would have little room for the violators.
    let free = state.free_gradients(candidates);
    if 2 * (free[0].count + free[1].count) > size {
        return None;
    }

    let multipliers = [0, 1].map(|constraint| {
        let midpoint = extremes[constraint].midpoint();
        free[constraint].mean().unwrap_or(midpoint)
    });
    let key_of = |&k: &usize| {
        let variable = &state.variables[k];
        let excess = state.gradient(k) - multipliers[variable.constraint as usize];
        let urgency = if variable.is_free() {
            f64::INFINITY
        } else if variable.may_rise() {
            excess
        } else {
            -excess
        };
        sort_key(urgency, k)
    };
    let keys: Vec<u64> = candidates.iter().map(key_of).collect();
    let last_key = *keys.clone().select_nth_unstable(size).1;
    let mut chosen = Vec::new();
    for (&k, key) in candidates.iter().zip(keys) {
        if key <= last_key {
            chosen.push(k);
        }
    }

    // The worst violating pair is always in, so that the focus has something to solve.
    let worst = state.extremes(candidates);
    let violators = working_set(state, candidates, &[], worst, FOCUS_VIOLATORS, 0);
    chosen.extend(violators);
    chosen.sort_unstable();
    chosen.dedup();
    Some(chosen)
}

/// A variable that is in some violating pair.
#[derive(Clone, Copy)]
struct Violator {
    variable: usize,
    /// The worst violators have the smallest.
    key: u64,
}

/// At most `size` variables to optimise together.
///
/// Up to half are the free variables of the `previous` set, without which the two sets would undo
/// each other's work. `turn` varies which of those stay when there are too many. The rest are the
/// worst violators among the `candidates`, equally many for each direction and constraint, as a
/// step needs one variable that rises and one that falls.
pub(super) fn working_set(
    state: &State,
    candidates: &[usize],
    previous: &[usize],
    extremes: [Extremes; 2],
    size: usize,
    turn: usize,
) -> Vec<usize> {
    let is_free = |&k: &usize| state.variables[k].is_free();
    let free: Vec<usize> = previous.iter().copied().filter(is_free).collect();
    let stride = free.len().div_ceil(size / 2).max(1);
    let staying = free.into_iter().skip(turn % stride).step_by(stride);
    let mut chosen: Vec<usize> = staying.collect();

    // For each constraint, those that should rise and those that should fall.
    let mut lists: [[Vec<Violator>; 2]; 2] = Default::default();
    for &k in candidates {
        let variable = &state.variables[k];
        let gradient = state.gradient(k);
        let Extremes { highest, lowest } = extremes[variable.constraint as usize];
        let [rising, falling] = &mut lists[variable.constraint as usize];
        // Urgency is measured from the extreme, so that f32 tells the worst ones apart.
        if variable.may_rise() && gradient > lowest {
            let key = sort_key(gradient - highest, k);
            rising.push(Violator { variable: k, key });
        }
        if variable.may_fall() && gradient < highest {
            let key = sort_key(lowest - gradient, k);
            falling.push(Violator { variable: k, key });
        }
    }

    let lists = lists.as_flattened_mut();
    let lists_in_use = lists.iter().filter(|list| !list.is_empty()).count();
    let quota = (size - chosen.len()) / lists_in_use.max(1);
    for list in lists {
        if list.len() > quota {
            list.select_nth_unstable_by_key(quota, |violator| violator.key);
        }
        chosen.extend(list.iter().take(quota).map(|violator| violator.variable));
    }
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}
