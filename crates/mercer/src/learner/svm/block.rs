//! Second-order SMO on a set of variables small enough for its kernel rows to stay in cache.
//!
//! Slopes are f32 and centred on the optimality gap, so their rounding error shrinks with it. The caller keeps the
//! true slopes in f64 and corrects them after each call.

use mercer_simd::Real;
use mercer_simd::smo::{self, Extremes, PAD};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::state::{State, Variable};
use crate::Run;
use crate::gram::{Gram, Strip};

const ABSENT: u32 = u32::MAX;

pub(super) struct Block<'a> {
    /// The variable in each slot. Each side's slots are padded to a multiple of [`PAD`] with `None`.
    slots: Vec<Option<usize>>,
    /// Where the second side's slots begin.
    split: usize,
    /// Each slot's row of the whole matrix.
    rows: Vec<usize>,
    diagonal: Vec<f32>,
    strip: Box<dyn Strip + 'a>,
    /// Kernel rows are computed when first needed. This is each slot's place in `computed`.
    places: Vec<u32>,
    computed: Vec<f32>,
}

impl<'a> Block<'a> {
    pub(super) fn new(gram: &'a dyn Gram, state: &State, members: &[usize]) -> Self {
        let (mut slots, mut split) = (Vec::with_capacity(members.len() + 2 * PAD), 0);
        for side in [false, true] {
            split = slots.len();
            slots.extend(
                members
                    .iter()
                    .filter(|&&k| state.variables[k].side == side)
                    .map(|&k| Some(k)),
            );
            slots.resize(slots.len().next_multiple_of(PAD), None);
        }
        let examples = slots
            .iter()
            .map(|slot| state.variables[slot.unwrap_or(members[0])].example);
        let (rows, diagonal): (Vec<usize>, _) = examples
            .map(|example| (state.rows[example], state.diagonal[example]))
            .unzip();
        gram.prefetch(&rows);
        let computed = Vec::with_capacity(slots.len() * slots.len().min(256));
        Self {
            strip: gram.strip(&rows),
            places: vec![ABSENT; slots.len()],
            slots,
            split,
            rows,
            diagonal,
            computed,
        }
    }

    /// Makes sure that the kernel row of `slot` is computed, and gives where it lies.
    fn row(&mut self, slot: usize) -> std::ops::Range<usize> {
        let size = self.slots.len();
        if self.places[slot] == ABSENT {
            let start = self.computed.len();
            self.places[slot] = (start / size) as u32;
            self.computed.resize(start + size, 0.0);
            self.strip
                .single(&self.rows[slot..=slot], &mut self.computed[start..]);
        }
        let start = self.places[slot] as usize * size;
        start..start + size
    }

    /// Improves these variables until their gap is below `tolerance`, or for `limit` steps. Gives the steps taken.
    pub(super) fn optimise(
        &mut self,
        state: &mut State,
        centres: [f64; 2],
        tolerance: f64,
        limit: usize,
        run: &Run,
    ) -> usize {
        let barriers = |variable: &Variable| {
            (
                if variable.may_rise() {
                    0.0
                } else {
                    f32::NEG_INFINITY
                },
                if variable.may_fall() {
                    0.0
                } else {
                    f32::INFINITY
                },
            )
        };
        let padding = (0.0, (f32::NEG_INFINITY, f32::INFINITY));
        let start = |k: usize| {
            (
                (state.slope(k) - centres[usize::from(state.variables[k].side)]) as f32,
                barriers(&state.variables[k]),
            )
        };
        let (mut slopes, (mut rise, mut fall)): (Vec<f32>, (Vec<f32>, Vec<f32>)) = self
            .slots
            .iter()
            .map(|slot| slot.map_or(padding, start))
            .unzip();
        let sides = [0..self.split, self.split..self.slots.len()];
        let (mut steps, mut step, mut risen, mut fallen) = (0, 0.0, 0..0, 0..0);
        loop {
            let mut worst: Option<(&std::ops::Range<usize>, Extremes)> = None;
            for side in sides.iter().filter(|side| !side.is_empty()) {
                // Before the first step there are no rows, and a step of 0 may read any finite ones.
                let row = |at: &std::ops::Range<usize>| {
                    &(if steps == 0 {
                        &self.diagonal[..]
                    } else {
                        &self.computed[at.clone()]
                    })[side.clone()]
                };
                let found = smo::update(
                    &mut slopes[side.clone()],
                    step,
                    row(&risen),
                    row(&fallen),
                    &rise[side.clone()],
                    &fall[side.clone()],
                );
                if worst.is_none_or(|(_, worst)| {
                    found.highest - found.lowest > worst.highest - worst.lowest
                }) {
                    worst = Some((side, found));
                }
            }
            let Some((side, found)) =
                worst.filter(|(_, found)| f64::from(found.highest - found.lowest) >= tolerance)
            else {
                break;
            };
            if steps == limit || (steps % 16 == 0 && run.cancelled()) {
                break;
            }
            let i = side.start + found.index;
            risen = self.row(i);
            let (row, diagonal) = (
                &self.computed[risen.clone()][side.clone()],
                &self.diagonal[side.clone()],
            );
            let partner = smo::partner(
                found.index,
                &slopes[side.clone()],
                &fall[side.clone()],
                row,
                diagonal,
                state.flattest,
            );
            let (j, gap) = (
                side.start + partner,
                f64::from(slopes[i] - slopes[side.start + partner] - fall[side.start + partner]),
            );
            let (Some(up), Some(down), true) = (self.slots[i], self.slots[j], gap > 0.0) else {
                break;
            };
            let curvature = f64::from(diagonal[found.index]) + f64::from(diagonal[partner])
                - 2.0 * f64::from(row[partner]);
            step = state.exchange(up, down, gap / curvature.max(state.flattest.into())) as f32;
            fallen = self.row(j);
            (rise[i], fall[i]) = barriers(&state.variables[up]);
            (rise[j], fall[j]) = barriers(&state.variables[down]);
            steps += 1;
        }
        steps
    }

    /// Adds the effect of `changes`, pairs of an example and its change, to the fitted values of this block's examples.
    pub(super) fn apply(&mut self, state: &mut State, changes: &[(usize, f64)]) {
        let mut slot_of = FxHashMap::with_capacity_and_hasher(self.slots.len(), FxBuildHasher);
        for (slot, k) in self
            .slots
            .iter()
            .enumerate()
            .filter_map(|(slot, k)| Some((slot, (*k)?)))
        {
            // An example with two variables has two slots, and the one whose row is there serves both.
            let known = slot_of.entry(state.variables[k].example).or_insert(slot);
            *known = if self.places[*known] == ABSENT {
                slot
            } else {
                *known
            };
        }
        let places: Vec<_> = changes
            .iter()
            .map(|(example, change)| (*change, self.row(slot_of[example])))
            .collect();
        let mut sums = vec![0.0; self.slots.len()];
        f32::combine(
            &places
                .into_iter()
                .map(|(change, at)| (change, &self.computed[at]))
                .collect::<Vec<_>>(),
            &mut sums,
        );
        slot_of
            .into_iter()
            .for_each(|(example, slot)| state.fitted[example] += sums[slot]);
    }
}
