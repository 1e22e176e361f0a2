//! The one solver behind every SVM. It knows no kernels and no labels.
//!
//! # The problem
//!
//! ```text
//! maximise    D(β) = Σₖ tₖβₖ − ½ Σₖₗ βₖβₗ K(eₖ, eₗ)
//! subject to  lowₖ ≤ βₖ ≤ highₖ
//!             Σₖ βₖ stays as it starts, over the variables of each of one or two constraints
//! ```
//!
//! Variable k belongs to example eₖ and has the target tₖ. In LIBSVM's terms, βₖ = yₖαₖ. With the
//! fitted function f = Σₖ βₖK(eₖ, ·), the gradient is gₖ = ∂D/∂βₖ = tₖ − f(eₖ).
//!
//! # When it is solved
//!
//! The constraints allow one kind of move: a variable rises, and another of its constraint falls
//! by as much. That gains if the first has the higher gradient, and then the two are a *violating
//! pair*. So β is optimal when there is no such pair, that is, when for each constraint
//!
//! ```text
//! gap = max { gₖ : βₖ < highₖ } − min { gₖ : βₖ > lowₖ } ≤ 0
//! ```
//!
//! The solver stops when the gap of the whole problem is below a tolerance, as LIBSVM does. The
//! *free* variables, which are at neither bound, then share one gradient: the Lagrange multiplier
//! of their constraint, from which an SVM gets its bias.
//!
//! # How it is solved
//!
//! Most of the cost lies in keeping f up to date, as a change to one variable takes a kernel value
//! with every example. Three devices, each inside the next, spare most of those values.
//!
//! 1. **Sequential minimal optimisation** (SMO) moves one violating pair at a time, in a [`Block`]
//!    of variables whose kernel rows stay in the processor's cache.
//! 2. **Working sets.** When the variables are too many for one block, each round makes a block of
//!    the worst violators. Only its outcome is applied to f, in one batch of [`Columns`].
//! 3. **Shrinking.** Variables that are unlikely to move are set aside, and the rest are solved as
//!    a problem of their own. f is then brought up to date at the others, once.
//!
//! [`selection`] chooses the variables for the last two. Where f32 cannot resolve the problem,
//! [`pivoting`] is tried first.

mod block;
mod columns;
mod pivoting;
mod selection;
mod state;

use block::{Block, Goal};
use columns::Columns;
use state::{Change, Extremes, State, largest_gap};
pub(super) use state::{Constraint, Variable, scatter};

use crate::data::pick;
use crate::gram::Gram;
use crate::{Result, Run};

/// Up to this many variables make one block. All of its kernel rows take 9 MiB.
const LARGEST_BLOCK: usize = 1536;
/// The size of a working set, when there are more variables than that.
const WORKING_SET_SIZE: usize = 512;
/// Among this many variables or fewer, shrinking would cost more than it saves.
const TOO_FEW_TO_SHRINK: usize = 96;

/// Settled variables are looked at again once the gap has fallen to this share of what it was.
const SETTLED_GAP_SHARE: f64 = 0.03;
/// Variables outside a focus may still violate, so they are looked at again much sooner.
const FOCUS_GAP_SHARE: f64 = 0.3;

/// Unless the user sets a limit, a solve may take this many SMO steps for each variable.
const STEPS_PER_VARIABLE: usize = 400;
/// However few its variables, it may take this many, which a badly conditioned problem can need.
const LEAST_STEP_LIMIT: usize = 4_000_000;
/// The same for a trial, which is one of hundreds and will only be scored.
const LEAST_TRIAL_STEP_LIMIT: usize = 50_000;
/// A round may take at least this many steps, so that they outweigh the cost of setting it up.
const LEAST_ROUND_STEPS: usize = 1000;
/// The operations that pivoting may take for each step that SMO may, so that a failed attempt
/// costs about as long as a stall.
const PIVOT_WORK_PER_STEP: usize = 2000;

/// About the bytes that a solver allocates for this many `examples`: the kernel rows of its largest
/// block, and some 16 numbers an example.
pub(crate) fn workspace(examples: usize) -> usize {
    size_of::<f32>() * examples.min(LARGEST_BLOCK).pow(2) + 128 * examples
}

/// Solves a series of problems over the same examples, each from where the last one ended.
pub(super) struct Solver<'a> {
    gram: &'a dyn Gram,
    run: &'a Run,
    pub(super) state: State,
    /// The block of a problem that fits in one, kept with its kernel rows between solves.
    whole_block: Option<Block<'a>>,
    /// The SMO steps of the last solve.
    pub(super) steps: usize,
    /// Whether the steps ran out, or stopped making a difference, before the tolerance was met.
    pub(super) stalled: bool,
    step_limit: usize,
    least_step_limit: usize,
    /// The gap that this solve began with.
    first_gap: f64,
    /// The gap that it must get below.
    tolerance: f64,
}

/// The part of the problem that one level of shrinking works on.
struct ActiveSet<'s> {
    /// Ascending.
    variables: &'s [usize],
    /// The examples of those variables, ascending.
    examples: Vec<usize>,
    /// The gap that this level must get below.
    tolerance: f64,
}

/// How far an active set is from its optimum as a round begins.
struct Round {
    extremes: [Extremes; 2],
    gap: f64,
}

impl<'a> Solver<'a> {
    /// A solver for the examples at these `rows` of `gram`. A `trial` gives up sooner.
    pub(super) fn new(gram: &'a dyn Gram, rows: Vec<usize>, trial: bool, run: &'a Run) -> Self {
        let least_step_limit = if trial {
            LEAST_TRIAL_STEP_LIMIT
        } else {
            LEAST_STEP_LIMIT
        };
        Self {
            gram,
            run,
            state: State::new(gram, rows),
            whole_block: None,
            steps: 0,
            stalled: false,
            step_limit: 0,
            least_step_limit,
            first_gap: 0.0,
            tolerance: 0.0,
        }
    }

    /// Forgets the last solution, so that the next problem may have other constraints.
    pub(super) fn reset(&mut self) {
        self.state.scale(0.0);
        self.whole_block = None;
    }

    /// Solves from the feasible point in `variables`, until the gap is below `tolerance`.
    ///
    /// Every example has equally many variables, next to each other, and each variable keeps its
    /// constraint from one call to the next. Only what differs from the last solution costs kernel
    /// values.
    pub(super) fn solve(
        &mut self,
        variables: Vec<Variable>,
        tolerance: f64,
        step_limit: Option<usize>,
    ) -> Result<()> {
        let all: Vec<usize> = (0..variables.len()).collect();
        let usual_limit = (STEPS_PER_VARIABLE * all.len()).max(self.least_step_limit);
        self.steps = 0;
        self.stalled = false;
        // A limit that the user set counts the steps of SMO.
        if step_limit.is_none() && self.solve_by_pivoting(&variables, tolerance, usual_limit)? {
            return Ok(());
        }
        self.state.variables = variables;
        self.state.is_in_double = false;
        self.step_limit = step_limit.unwrap_or(usual_limit);
        self.tolerance = tolerance;

        let mut block = self.whole_block.take();
        if block.is_none() && all.len() <= LARGEST_BLOCK {
            block = Some(Block::new(self.gram, &self.state, &all));
        }

        // f still belongs to the last solution, so move it to the starting point.
        let examples = self.state.examples_of(&all);
        let changes = self.state.take_changes(&examples);
        if !changes.is_empty() {
            match &mut block {
                Some(block) => block.update_fitted(&mut self.state, &changes),
                None => self.update_fitted(&examples, &changes),
            }
        }

        self.first_gap = largest_gap(self.state.extremes(&all));
        self.solve_active(&all, &mut block, tolerance)?;
        self.whole_block = block;
        Ok(())
    }

    /// Says whether the problem needed pivoting, and was solved by it.
    fn solve_by_pivoting(
        &mut self,
        variables: &[Variable],
        tolerance: f64,
        step_limit: usize,
    ) -> Result<bool> {
        if !self.gram.traits().double || !pivoting::is_needed(&self.state, variables, tolerance) {
            return Ok(false);
        }
        let rows = &self.state.rows;
        let most_work = PIVOT_WORK_PER_STEP.saturating_mul(step_limit);
        let solution = pivoting::solve(self.gram, rows, variables, tolerance, most_work, self.run)?;
        let Some((state, pivots)) = solution else {
            return Ok(false);
        };
        self.state = state;
        self.steps = pivots;
        Ok(true)
    }

    /// Solves for `variables` with all others held still, and leaves f right at their examples.
    /// `block` is theirs if they fit in one, and is made when it is first needed.
    fn solve_active(
        &mut self,
        variables: &[usize],
        block: &mut Option<Block<'a>>,
        tolerance: f64,
    ) -> Result<()> {
        let active = ActiveSet {
            variables,
            examples: self.state.examples_of(variables),
            tolerance,
        };
        let mut columns = None;
        let mut working_set = Vec::new();
        // Before the first round the gradients say little of where the variables will end.
        let mut may_shrink = false;
        loop {
            self.run.check()?;
            let extremes = self.state.extremes(variables);
            let gap = largest_gap(extremes);
            if gap < tolerance || self.stalled {
                return Ok(());
            }
            self.report_progress(gap);
            let round = Round { extremes, gap };

            let unsettled = if may_shrink {
                selection::unsettled(&self.state, variables, extremes)
            } else {
                variables.to_vec()
            };
            may_shrink = variables.len() > TOO_FEW_TO_SHRINK;
            let focus = selection::focus(&self.state, &unsettled, variables.len(), extremes);
            let (kept, gap_share) = match focus {
                Some(focus) => (focus, FOCUS_GAP_SHARE),
                None => (unsettled, SETTLED_GAP_SHARE),
            };

            // A new level must compute its kernel rows afresh, which pays only if it drops 30%.
            if 10 * kept.len() <= 7 * variables.len() {
                self.solve_shrunk(&active, &kept, tolerance.max(gap * gap_share))?;
            } else if variables.len() <= LARGEST_BLOCK {
                let block =
                    block.get_or_insert_with(|| Block::new(self.gram, &self.state, variables));
                self.optimise_all(&active, block, &round);
            } else {
                working_set = selection::working_set(
                    &self.state,
                    &kept,
                    &working_set,
                    extremes,
                    WORKING_SET_SIZE,
                    self.steps,
                );
                let columns = columns
                    .get_or_insert_with(|| Columns::new(self.gram, &self.state, &active.examples));
                self.optimise_working_set(&active, &working_set, columns, &round);
            }
        }
    }

    /// Solves for the `kept` variables alone, and then updates f at the other active examples.
    ///
    /// A variable may move many times on the way. Those examples see only its net change.
    fn solve_shrunk(&mut self, active: &ActiveSet, kept: &[usize], tolerance: f64) -> Result<()> {
        let kept_examples = self.state.examples_of(kept);
        let coefficients_before = pick(&self.state.coefficients, &kept_examples);
        self.solve_active(kept, &mut None, tolerance)?;

        let mut changes = Vec::new();
        for (&example, before) in kept_examples.iter().zip(coefficients_before) {
            let amount = self.state.coefficients[example] - before;
            if amount != 0.0 {
                changes.push(Change { example, amount });
            }
        }
        // Both lists ascend, so one pass takes the kept examples out.
        let mut kept_examples = kept_examples.iter().peekable();
        let mut set_aside = active.examples.clone();
        set_aside.retain(|example| kept_examples.next_if_eq(&example).is_none());
        self.update_fitted(&set_aside, &changes);
        Ok(())
    }

    /// One round of SMO on a `block` that holds all the active variables.
    fn optimise_all(&mut self, active: &ActiveSet, block: &mut Block, round: &Round) {
        let goal = Goal {
            // The block's f32 gradients resolve only so small a share of the gap that they start
            // with. It aims just under the tolerance, so that rounding costs no further round.
            gap: (0.98 * active.tolerance).max(1e-4 * round.gap),
            // A few steps a variable, and then shrinking has another chance.
            step_limit: self.round_step_limit(2 * active.variables.len()),
        };
        let steps = block.optimise(&mut self.state, round.extremes, goal, self.run);
        let changes = self.state.take_changes(&active.examples);
        block.update_fitted(&mut self.state, &changes);
        self.finish_round(steps, &changes);
    }

    /// One round of SMO on a `working_set`. `columns` are those of all the active examples.
    fn optimise_working_set(
        &mut self,
        active: &ActiveSet,
        working_set: &[usize],
        columns: &Columns,
        round: &Round,
    ) {
        let goal = Goal {
            // The next working sets will disturb this one, so solving it closely would be wasted.
            gap: (0.5 * active.tolerance).max(0.1 * round.gap),
            step_limit: self.round_step_limit(4 * WORKING_SET_SIZE),
        };
        let mut block = Block::new(self.gram, &self.state, working_set);
        let steps = block.optimise(&mut self.state, round.extremes, goal, self.run);
        let examples = self.state.examples_of(working_set);
        let changes = self.state.take_changes(&examples);
        columns.update_fitted(&mut self.state, &changes, self.run);
        self.finish_round(steps, &changes);
    }

    /// Adds the effect of `changes` to f at `examples`.
    fn update_fitted(&mut self, examples: &[usize], changes: &[Change]) {
        let columns = Columns::new(self.gram, &self.state, examples);
        columns.update_fitted(&mut self.state, changes, self.run);
    }

    /// The steps that a round may take, if it would like `wanted`.
    fn round_step_limit(&self, wanted: usize) -> usize {
        let steps_left = self.step_limit.saturating_sub(self.steps);
        wanted.max(LEAST_ROUND_STEPS).min(steps_left)
    }

    /// Counts a round's `steps`, and notices if they led nowhere.
    fn finish_round(&mut self, steps: usize, changes: &[Change]) {
        self.steps += steps;
        // A step between the two variables of one example changes no coefficient. A short round
        // of those is progress, but a long one is going in circles.
        self.stalled = steps == 0 || (changes.is_empty() && steps >= LEAST_ROUND_STEPS);
    }

    /// The gap falls about geometrically, so progress is measured by its logarithm.
    fn report_progress(&self, gap: f64) {
        let done = (self.first_gap / gap).ln();
        let whole = (self.first_gap / self.tolerance).ln();
        self.run.progress("solving", done / whole);
    }
}
