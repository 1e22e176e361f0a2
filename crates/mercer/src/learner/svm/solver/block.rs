//! Sequential minimal optimisation (SMO) on a set of variables whose kernel rows stay in cache.
//!
//! If variable i rises by s and variable j falls by s, the objective gains
//!
//! ```text
//! s·(gᵢ − gⱼ) − ½s²·aᵢⱼ,   with the curvature   aᵢⱼ = Kᵢᵢ + Kⱼⱼ − 2Kᵢⱼ
//! ```
//!
//! That peaks at s = (gᵢ − gⱼ)/aᵢⱼ, where it is (gᵢ − gⱼ)²/2aᵢⱼ. So one step of SMO is:
//!
//! 1. Choose i, with the highest gradient among the variables that may rise.
//! 2. Choose j, with the highest peak among those that may fall. This is LIBSVM's second-order
//!    rule. It takes far fewer steps than choosing the lowest gradient, and needs only row i.
//! 3. Move both by s, or until one meets its bound.
//! 4. Update every gradient: gₖ ← gₖ − s·(Kᵢₖ − Kⱼₖ).
//!
//! Parts 4 and 1 share one vectorised pass, and part 2 is another. Both run in f32, for twice the
//! lanes. The true gradients stay in f64, and are corrected after each round.

use std::ops::Range;

use mercer_simd::Real;
use mercer_simd::smo::{self, PAD};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::state::{Change, Constraint, Extremes, State, Variable};
use crate::Run;
use crate::gram::{Gram, Strip};

/// Marks a slot whose kernel row has not been needed yet.
const NOT_COMPUTED: u32 = u32::MAX;
/// Room for this many kernel rows is reserved at first, as many blocks need no more.
const RESERVED_ROWS: usize = 256;
/// The steps between two looks at whether the job is cancelled.
const CANCEL_INTERVAL: usize = 16;

/// When a round of SMO ends.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    /// Once the block's gap is below this.
    pub(super) gap: f64,
    /// Or after this many steps.
    pub(super) step_limit: usize,
}

/// Some variables, laid out for the vectorised passes, and the kernel values among them.
pub(super) struct Block<'a> {
    /// The variable in each slot. Those of one constraint lie together, and are padded with `None`
    /// to a multiple of [`PAD`].
    slots: Vec<Option<usize>>,
    /// The slots of each constraint.
    spans: [Range<usize>; 2],
    /// Each slot's row of the Gram matrix.
    rows: Vec<usize>,
    /// Each slot's kernel value with itself.
    diagonal: Vec<f32>,
    /// Stands in for a smaller curvature. Equal examples have a curvature of 0, and an indefinite
    /// kernel may give a negative one. Either way the step should run to a bound.
    least_curvature: f32,
    strip: Box<dyn Strip + 'a>,
    /// The kernel rows that have been needed so far, end to end. Most variables never move.
    kernel_rows: Vec<f32>,
    /// Which of those rows is each slot's, or [`NOT_COMPUTED`].
    row_numbers: Vec<u32>,
}

/// What the passes read for each slot.
///
/// A *barrier* is 0 if the variable may move that way, and infinite if not. Added to the gradient,
/// it takes the variable out of the running without a branch.
struct Lanes {
    /// Each gradient less the middle of its constraint's gap. Only differences matter, and so the
    /// rounding error of f32 shrinks with the gap.
    gradients: Vec<f32>,
    /// 0 or −∞.
    rise_barriers: Vec<f32>,
    /// 0 or +∞.
    fall_barriers: Vec<f32>,
}

impl Lanes {
    fn new(slots: &[Option<usize>], state: &State, extremes: [Extremes; 2]) -> Self {
        let centres = extremes.map(Extremes::midpoint);
        // Padding may neither rise nor fall.
        let mut lanes = Self {
            gradients: vec![0.0; slots.len()],
            rise_barriers: vec![f32::NEG_INFINITY; slots.len()],
            fall_barriers: vec![f32::INFINITY; slots.len()],
        };
        for (slot, &k) in slots.iter().enumerate() {
            let Some(k) = k else { continue };
            let variable = &state.variables[k];
            let centre = centres[variable.constraint as usize];
            lanes.gradients[slot] = (state.gradient(k) - centre) as f32;
            lanes.set_barriers(slot, variable);
        }
        lanes
    }

    #[inline]
    fn set_barriers(&mut self, slot: usize, variable: &Variable) {
        let barrier = |may_move: bool, blocked: f32| if may_move { 0.0 } else { blocked };
        self.rise_barriers[slot] = barrier(variable.may_rise(), f32::NEG_INFINITY);
        self.fall_barriers[slot] = barrier(variable.may_fall(), f32::INFINITY);
    }
}

/// The variable i that should rise next.
struct Violator {
    /// The slots of its constraint.
    span: Range<usize>,
    /// Its place among those.
    index: usize,
    /// The gap of its constraint.
    gap: f32,
}

/// A move that the gradients do not reflect yet.
struct Step {
    /// s.
    size: f32,
    /// Where the rows of i and j lie in [`Block::kernel_rows`].
    risen_row: Range<usize>,
    fallen_row: Range<usize>,
}

impl<'a> Block<'a> {
    /// A block of the variables `members`, of which there is at least one.
    pub(super) fn new(gram: &'a dyn Gram, state: &State, members: &[usize]) -> Self {
        let mut slots = Vec::with_capacity(members.len() + 2 * PAD);
        let spans = [Constraint::First, Constraint::Second].map(|constraint| {
            let start = slots.len();
            for &k in members {
                if state.variables[k].constraint == constraint {
                    slots.push(Some(k));
                }
            }
            slots.resize(slots.len().next_multiple_of(PAD), None);
            start..slots.len()
        });

        let size = slots.len();
        let mut rows = Vec::with_capacity(size);
        let mut diagonal = Vec::with_capacity(size);
        for slot in &slots {
            // Padding borrows a real example, so that its kernel values are finite.
            let example = state.variables[slot.unwrap_or(members[0])].example;
            rows.push(state.rows[example]);
            diagonal.push(state.diagonal[example]);
        }
        gram.prefetch(&rows);
        Self {
            // LIBSVM's τ = 1e-12, but relative to the size of the kernel values, and never 0.
            least_curvature: (1e-12 * state.largest_diagonal).max(1e-30),
            kernel_rows: Vec::with_capacity(size * size.min(RESERVED_ROWS)),
            strip: gram.strip(&rows),
            row_numbers: vec![NOT_COMPUTED; size],
            slots,
            spans,
            rows,
            diagonal,
        }
    }

    /// Where the kernel row of `slot` lies in `kernel_rows`. It is computed if it is not there yet.
    fn kernel_row(&mut self, slot: usize) -> Range<usize> {
        let size = self.slots.len();
        if self.row_numbers[slot] == NOT_COMPUTED {
            let start = self.kernel_rows.len();
            self.row_numbers[slot] = (start / size) as u32;
            self.kernel_rows.resize(start + size, 0.0);
            let out = &mut self.kernel_rows[start..];
            self.strip.single(&self.rows[slot..=slot], out);
        }
        let start = self.row_numbers[slot] as usize * size;
        start..start + size
    }

    /// Takes SMO steps until the `goal` is met, and gives their number. `extremes` are those of the
    /// active set. The variables move, but f does not.
    pub(super) fn optimise(
        &mut self,
        state: &mut State,
        extremes: [Extremes; 2],
        goal: Goal,
        run: &Run,
    ) -> usize {
        let mut lanes = Lanes::new(&self.slots, state, extremes);
        let mut last_step = None;
        let mut steps = 0;
        while let Some(violator) = self.next_violator(&mut lanes, last_step.as_ref()) {
            // A gap of NaN, from an overflow, ends the round too.
            let unsolved = f64::from(violator.gap) >= goal.gap;
            let cancelled = steps % CANCEL_INTERVAL == 0 && run.cancelled();
            if !unsolved || cancelled || steps == goal.step_limit {
                break;
            }
            last_step = self.step(state, &mut lanes, violator);
            if last_step.is_none() {
                break;
            }
            steps += 1;
        }
        steps
    }

    /// Parts 4 and 1: applies `last_step` to the gradients, and chooses i from the constraint with
    /// the larger gap.
    #[inline]
    fn next_violator(&self, lanes: &mut Lanes, last_step: Option<&Step>) -> Option<Violator> {
        let (size, risen_row, fallen_row) = match last_step {
            Some(step) => (
                step.size,
                &self.kernel_rows[step.risen_row.clone()],
                &self.kernel_rows[step.fallen_row.clone()],
            ),
            // There are no rows before the first step, but a step of 0 may read any finite values.
            None => (0.0, &self.diagonal[..], &self.diagonal[..]),
        };
        let mut worst: Option<Violator> = None;
        for span in self.spans.iter().filter(|span| !span.is_empty()) {
            let found = smo::update(
                &mut lanes.gradients[span.clone()],
                size,
                &risen_row[span.clone()],
                &fallen_row[span.clone()],
                &lanes.rise_barriers[span.clone()],
                &lanes.fall_barriers[span.clone()],
            );
            let gap = found.highest - found.lowest;
            if worst.as_ref().is_none_or(|worst| gap > worst.gap) {
                worst = Some(Violator {
                    span: span.clone(),
                    index: found.index,
                    gap,
                });
            }
        }
        worst
    }

    /// Parts 2 and 3: chooses j, and moves the pair. Gives `None` if no partner would gain.
    #[inline]
    fn step(&mut self, state: &mut State, lanes: &mut Lanes, violator: Violator) -> Option<Step> {
        let Violator { span, index, .. } = violator;
        let i = span.start + index;
        let risen_row = self.kernel_row(i);
        let row = &self.kernel_rows[risen_row.clone()];
        let partner = smo::partner(
            index,
            &lanes.gradients[span.clone()],
            &lanes.fall_barriers[span.clone()],
            &row[span.clone()],
            &self.diagonal[span.clone()],
            self.least_curvature,
        );
        let j = span.start + partner;

        // If every gain underflows to 0, the pass names its first slot, which may be anything.
        let up = self.slots[i]?;
        let down = self.slots[j]?;
        let violation = f64::from(lanes.gradients[i] - lanes.gradients[j] - lanes.fall_barriers[j]);
        let gains = violation > 0.0;
        if !gains {
            return None;
        }

        let curvature =
            f64::from(self.diagonal[i]) + f64::from(self.diagonal[j]) - 2.0 * f64::from(row[j]);
        let peak = violation / curvature.max(self.least_curvature.into());
        let size = state.exchange(up, down, peak) as f32;
        lanes.set_barriers(i, &state.variables[up]);
        lanes.set_barriers(j, &state.variables[down]);
        Some(Step {
            size,
            risen_row,
            fallen_row: self.kernel_row(j),
        })
    }

    /// Adds the effect of `changes` to f at this block's examples, from its own kernel rows.
    pub(super) fn update_fitted(&mut self, state: &mut State, changes: &[Change]) {
        let mut slot_of = FxHashMap::with_capacity_and_hasher(self.slots.len(), FxBuildHasher);
        for (slot, &k) in self.slots.iter().enumerate() {
            let Some(k) = k else { continue };
            // An example with two variables has two slots. One whose row is there serves both.
            let chosen = slot_of.entry(state.variables[k].example).or_insert(slot);
            if self.row_numbers[*chosen] == NOT_COMPUTED {
                *chosen = slot;
            }
        }

        let rows: Vec<Range<usize>> = changes
            .iter()
            .map(|change| self.kernel_row(slot_of[&change.example]))
            .collect();
        let terms: Vec<(f64, &[f32])> = changes
            .iter()
            .zip(rows)
            .map(|(change, row)| (change.amount, &self.kernel_rows[row]))
            .collect();
        let mut sums = vec![0.0; self.slots.len()];
        f32::combine(&terms, &mut sums);
        for (example, slot) in slot_of {
            state.fitted[example] += sums[slot];
        }
    }
}
