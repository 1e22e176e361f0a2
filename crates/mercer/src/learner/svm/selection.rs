//! Which variables to work on next.

use super::state::State;

/// Fewer variables than this are not worth a level of their own.
const SMALLEST_FOCUS: usize = 1024;

/// A sort key that puts the largest `urgency` first. Equals are scattered, so that sorted data gives a fair sample.
fn key(urgency: f64, k: usize) -> u64 {
    let bits = (0.0 - urgency as f32).to_bits();
    let ordered = if bits >> 31 == 1 {
        !bits
    } else {
        bits | 1 << 31
    };
    u64::from(ordered) << 32 | u64::from((k as u32).wrapping_mul(2_654_435_761))
}

impl State {
    /// The variables that can be part of a violating pair now.
    pub(super) fn unsettled(&self, active: &[usize], extremes: [(f64, f64); 2]) -> Vec<usize> {
        let unsettled = |&k: &usize| {
            let (variable, slope) = (&self.variables[k], self.slope(k));
            let (highest, lowest) = extremes[usize::from(variable.side)];
            (variable.may_rise() & (slope >= lowest)) | (variable.may_fall() & (slope <= highest))
        };
        active.iter().copied().filter(unsettled).collect()
    }

    /// The part of many `candidates` that matters most: the free variables, and those whose slopes are furthest on the
    /// wrong side of the level. At the start, when slopes are equal, it is a fair sample. Solving it first means that
    /// the variables' trial moves are not applied to all examples, only their outcome.
    pub(super) fn focus(
        &self,
        candidates: &[usize],
        active: usize,
        centres: [f64; 2],
    ) -> Option<Vec<usize>> {
        let size = active / 4;
        if size < SMALLEST_FOCUS || candidates.len() <= 2 * size {
            return None;
        }
        let mut free = [(0.0, 0.0); 2];
        for &k in candidates.iter().filter(|&&k| self.variables[k].is_free()) {
            let (count, sum) = &mut free[usize::from(self.variables[k].side)];
            (*count, *sum) = (*count + 1.0, *sum + self.slope(k));
        }
        if 2.0 * (free[0].0 + free[1].0) > size as f64 {
            return None;
        }
        let levels = [0, 1].map(|side| {
            if free[side].0 > 0.0 {
                free[side].1 / free[side].0
            } else {
                centres[side]
            }
        });
        let rank = |&k: &usize| {
            let (variable, excess) = (
                &self.variables[k],
                self.slope(k) - levels[usize::from(self.variables[k].side)],
            );
            key(
                if variable.is_free() {
                    f64::INFINITY
                } else if variable.may_rise() {
                    excess
                } else {
                    -excess
                },
                k,
            )
        };
        let mut ranks: Vec<u64> = candidates.iter().map(rank).collect();
        let last = *ranks.clone().select_nth_unstable(size).1;
        let mut chosen: Vec<usize> = candidates
            .iter()
            .zip(ranks.drain(..))
            .filter(|pair| pair.1 <= last)
            .map(|pair| *pair.0)
            .collect();
        // The worst violating pair is always in, so that the part has something to solve.
        chosen.extend(self.working_set(
            candidates,
            &[],
            self.extremes(candidates.iter().copied()),
            64,
            0,
        ));
        chosen.sort();
        chosen.dedup();
        Some(chosen)
    }

    /// The worst violators in each direction, and the free variables of the `previous` set, which stop the two from
    /// undoing each other's work. `turn` varies which of those stay when there are too many.
    pub(super) fn working_set(
        &self,
        candidates: &[usize],
        previous: &[usize],
        extremes: [(f64, f64); 2],
        size: usize,
        turn: usize,
    ) -> Vec<usize> {
        let mut chosen: Vec<usize> = previous
            .iter()
            .copied()
            .filter(|&k| self.variables[k].is_free())
            .collect();
        let every = chosen.len().div_ceil(size / 2).max(1);
        chosen = chosen
            .into_iter()
            .skip(turn % every)
            .step_by(every)
            .collect();
        let mut lists: [Vec<(u64, usize)>; 4] = Default::default();
        for &k in candidates {
            let (variable, slope, side) = (
                &self.variables[k],
                self.slope(k),
                usize::from(self.variables[k].side),
            );
            if variable.may_rise() && slope > extremes[side].1 {
                lists[2 * side].push((key(slope - extremes[side].0, k), k));
            }
            if variable.may_fall() && slope < extremes[side].0 {
                lists[2 * side + 1].push((key(extremes[side].1 - slope, k), k));
            }
        }
        let share =
            (size - chosen.len()) / lists.iter().filter(|list| !list.is_empty()).count().max(1);
        for list in &mut lists {
            if list.len() > share {
                list.select_nth_unstable_by_key(share, |entry| entry.0);
            }
            chosen.extend(list.iter().take(share).map(|entry| entry.1));
        }
        chosen.sort_unstable();
        chosen.dedup();
        chosen
    }
}
