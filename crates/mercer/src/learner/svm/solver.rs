//! One solver for every SVM. It knows no kernels and no labels, and solves
//!
//! ```text
//! maximise  Σ tₖβₖ − ½ Σ βₖβₗ K(eₖ, eₗ)    subject to  lowₖ ≤ βₖ ≤ highₖ,  and Σ βₖ constant on each side.
//! ```
//!
//! Variable k belongs to example eₖ. Its slope is tₖ − f(eₖ), where f = Kβ. The solution is optimal to a tolerance
//! when, on each side, no variable that may rise has a slope that much above one that may fall. That is LIBSVM's rule,
//! and it is checked on the whole problem.
//!
//! Each round optimises a working set as a [`Block`], then updates f in one batch on all threads. Variables that sit
//! firmly at a bound, or that matter least, are set aside while the rest is solved the same way, and are then brought up to date at once.

use mercer_simd::Real;
use rayon::prelude::*;

use super::block::Block;
use super::state::{State, Variable};
use crate::gram::{Gram, Strip};
use crate::{Result, Run};

/// Up to this many variables are optimised together.
const WHOLE: usize = 1536;
/// The size of a working set among more.
const WORKING: usize = 512;
/// Settled variables are looked at again each time the gap has shrunk by this factor.
const REFRESH: f64 = 0.03;
/// Likewise for those that are merely out of focus.
const FOCUSED: f64 = 0.3;

/// Some examples as columns, ready for batched updates of f.
struct Columns<'a>(Vec<(Vec<usize>, Box<dyn Strip + 'a>)>);

pub(super) struct Solver<'a> {
    gram: &'a dyn Gram,
    run: &'a Run,
    pub(super) state: State,
    /// The block of a problem that fits in one, kept with its rows from one solve to the next.
    whole: Option<Block<'a>>,
    pub(super) steps: usize,
    /// Set when the steps ran out, or stopped making a difference, before the tolerance was met.
    pub(super) stalled: bool,
    limit: usize,
    /// The steps that even a small problem may take.
    patience: usize,
    /// The first gap and the tolerance of this solve, between which progress is measured.
    span: (f64, f64),
}

fn gap(extremes: [(f64, f64); 2]) -> f64 {
    extremes
        .iter()
        .map(|(highest, lowest)| highest - lowest)
        .fold(f64::NEG_INFINITY, f64::max)
}

impl<'a> Solver<'a> {
    /// A `trial` is one of hundreds that will only be scored, so it gives up sooner on a badly conditioned problem.
    pub(super) fn new(gram: &'a dyn Gram, rows: Vec<usize>, trial: bool, run: &'a Run) -> Self {
        let diagonal: Vec<f32> = rows.iter().map(|&row| gram.diagonal(row) as f32).collect();
        let flattest = (1e-12
            * diagonal
                .iter()
                .fold(0.0, |largest: f32, value| largest.max(value.abs())))
        .max(1e-30);
        let zeros = vec![0.0; rows.len()];
        let state = State {
            variables: Vec::new(),
            rows,
            diagonal,
            coefficients: zeros.clone(),
            fitted: zeros,
            flattest,
        };
        let patience = if trial { 50_000 } else { 4_000_000 };
        Self {
            gram,
            run,
            state,
            whole: None,
            steps: 0,
            stalled: false,
            limit: 0,
            patience,
            span: (0.0, 0.0),
        }
    }

    /// Multiplies the last solution by `factor`, which costs no kernel values.
    pub(super) fn scale(&mut self, factor: f64) {
        self.state
            .variables
            .iter_mut()
            .for_each(|variable| variable.value *= factor);
        self.state
            .coefficients
            .iter_mut()
            .chain(&mut self.state.fitted)
            .for_each(|value| *value *= factor);
    }

    /// Forgets the last solution, so that the next may have other sides.
    pub(super) fn reset(&mut self) {
        self.scale(0.0);
        self.whole = None;
    }

    /// Solves from the feasible point in `variables`. Every example has equally many, next to each other, and their
    /// sides are the same from one call to the next. Only what differs from the last solution costs kernel values.
    pub(super) fn solve(
        &mut self,
        variables: Vec<Variable>,
        tolerance: f64,
        limit: Option<usize>,
    ) -> Result<()> {
        self.state.variables = variables;
        let all: Vec<usize> = (0..self.state.variables.len()).collect();
        (self.steps, self.stalled, self.limit) = (
            0,
            false,
            limit.unwrap_or((400 * all.len()).max(self.patience)),
        );
        let examples = self.state.examples(&all);
        let changes = self.state.changes(&examples);
        let mut block = self
            .whole
            .take()
            .or_else(|| (all.len() <= WHOLE).then(|| Block::new(self.gram, &self.state, &all)));
        match &mut block {
            _ if changes.is_empty() => {}
            Some(block) => block.apply(&mut self.state, &changes),
            None => self.apply(&self.columns(&examples), &changes),
        }
        self.span = (gap(self.state.extremes(all.iter().copied())), tolerance);
        self.descend(&all, &mut block, tolerance)?;
        self.whole = block;
        Ok(())
    }

    fn columns(&self, examples: &[usize]) -> Columns<'a> {
        let (gram, rows) = (self.gram, &self.state.rows);
        let strip = |part: &[usize]| (part.to_vec(), gram.strip(&crate::data::pick(rows, part)));
        Columns(
            examples
                .par_chunks(gram.traits().width)
                .with_min_len(4)
                .map(strip)
                .collect(),
        )
    }

    /// Adds the effect of `changes` to f at `columns`.
    fn apply(&mut self, columns: &Columns, changes: &[(usize, f64)]) {
        let (run, traits) = (self.run, self.gram.traits());
        for changes in changes.chunks(2048) {
            let rows: Vec<usize> = changes
                .iter()
                .map(|change| self.state.rows[change.0])
                .collect();
            self.gram.prefetch(&rows);
            let sum = |block: &mut Vec<f32>, (part, strip): &(Vec<usize>, Box<dyn Strip + '_>)| {
                let (width, mut sums) = (part.len(), vec![0.0; part.len()]);
                for (rows, changes) in rows
                    .chunks(traits.height())
                    .zip(changes.chunks(traits.height()))
                    .take_while(|_| !run.cancelled())
                {
                    block.resize(rows.len() * width, 0.0);
                    strip.single(rows, block);
                    f32::combine(
                        &changes
                            .iter()
                            .map(|change| change.1)
                            .zip(block.chunks(width))
                            .collect::<Vec<_>>(),
                        &mut sums,
                    );
                }
                sums
            };
            let least = 1 + (3e4 / (traits.cost * (rows.len() * traits.width) as f64)) as usize;
            let sums: Vec<Vec<f64>> = columns
                .0
                .par_iter()
                .with_min_len(least)
                .map_init(Vec::new, sum)
                .collect();
            for ((part, _), sums) in columns.0.iter().zip(sums) {
                part.iter()
                    .zip(sums)
                    .for_each(|(&example, sum)| self.state.fitted[example] += sum);
            }
        }
    }

    /// Solves for the variables `active` to `tolerance`, leaving f right at their examples.
    fn descend(
        &mut self,
        active: &[usize],
        whole: &mut Option<Block<'a>>,
        tolerance: f64,
    ) -> Result<()> {
        let (examples, mut columns, mut working) = (self.state.examples(active), None, Vec::new());
        let mut rounds = 0;
        loop {
            self.run.check()?;
            let extremes = self.state.extremes(active.iter().copied());
            let gap = gap(extremes);
            if gap < tolerance || self.stalled {
                return Ok(());
            }
            self.run.progress(
                "solving",
                (self.span.0 / gap).ln() / (self.span.0 / self.span.1).ln(),
            );
            let centres = extremes.map(|(highest, lowest)| {
                Some((highest + lowest) / 2.0)
                    .filter(|x| x.is_finite())
                    .unwrap_or(0.0)
            });
            let kept = if rounds > 0 && active.len() > 96 {
                self.state.unsettled(active, extremes)
            } else {
                active.to_vec()
            };
            rounds += 1;
            let (kept, share) = match self.state.focus(&kept, active.len(), centres) {
                Some(focus) => (focus, FOCUSED),
                None => (kept, REFRESH),
            };
            if 10 * kept.len() <= 7 * active.len() {
                let inner = self.state.examples(&kept);
                let before = crate::data::pick(&self.state.coefficients, &inner);
                self.descend(&kept, &mut None, tolerance.max(gap * share))?;
                let change = |(&example, before): (&usize, f64)| {
                    (example, self.state.coefficients[example] - before)
                };
                let changes: Vec<_> = inner
                    .iter()
                    .zip(before)
                    .map(change)
                    .filter(|change| change.1 != 0.0)
                    .collect();
                let mut inner = inner.iter().peekable();
                let outer: Vec<usize> = examples
                    .iter()
                    .filter(|example| inner.next_if_eq(example).is_none())
                    .copied()
                    .collect();
                self.apply(&self.columns(&outer), &changes);
            } else if active.len() <= WHOLE {
                let block = whole.get_or_insert_with(|| Block::new(self.gram, &self.state, active));
                let (goal, limit) = (
                    (0.98 * tolerance).max(1e-4 * gap),
                    self.allowance(2 * active.len()),
                );
                let steps = block.optimise(&mut self.state, centres, goal, limit, self.run);
                let changes = self.state.changes(&examples);
                block.apply(&mut self.state, &changes);
                self.count(steps, &changes);
            } else {
                working = self
                    .state
                    .working_set(&kept, &working, extremes, WORKING, self.steps);
                let mut block = Block::new(self.gram, &self.state, &working);
                let (goal, limit) = (
                    (0.5 * tolerance).max(0.1 * gap),
                    self.allowance(4 * WORKING),
                );
                let steps = block.optimise(&mut self.state, centres, goal, limit, self.run);
                let changes = self.state.changes(&self.state.examples(&working));
                let columns = columns.get_or_insert_with(|| self.columns(&examples));
                self.apply(columns, &changes);
                self.count(steps, &changes);
            }
        }
    }

    fn allowance(&self, steps: usize) -> usize {
        steps.max(1000).min(self.limit.saturating_sub(self.steps))
    }

    fn count(&mut self, steps: usize, changes: &[(usize, f64)]) {
        self.steps += steps;
        // A round may only shift weight between the two variables of one example, but not for all its steps.
        self.stalled = steps == 0 || (changes.is_empty() && steps >= 1000);
    }

    /// The slope that the free variables of each side share at the optimum; without any, the middle of its range.
    pub(super) fn levels(&self) -> [f64; 2] {
        let (state, all) = (&self.state, 0..self.state.variables.len());
        let extremes = state.extremes(all.clone());
        [false, true].map(|side| {
            let free = all
                .clone()
                .filter(|&k| state.variables[k].side == side && state.variables[k].is_free());
            let (count, sum) = free.fold((0.0, 0.0), |(count, sum), k| {
                (count + 1.0, sum + state.slope(k))
            });
            match extremes[usize::from(side)] {
                _ if count > 0.0 => sum / count,
                (highest, lowest) if highest.is_finite() && lowest.is_finite() => {
                    (highest + lowest) / 2.0
                }
                (highest, lowest) => [highest, lowest]
                    .into_iter()
                    .find(|end| end.is_finite())
                    .unwrap_or(0.0),
            }
        })
    }

    /// βᵀKβ, the squared norm of the fitted function.
    pub(super) fn energy(&self) -> f64 {
        self.state
            .coefficients
            .iter()
            .zip(&self.state.fitted)
            .map(|(beta, f)| beta * f)
            .sum()
    }

    /// The negated objective, which LIBSVM minimises.
    pub(super) fn objective(&self) -> f64 {
        self.energy() / 2.0
            - self
                .state
                .variables
                .iter()
                .map(|variable| variable.target * variable.value)
                .sum::<f64>()
    }

    /// How far the rounding of kernel values to f32 may have moved f.
    pub(super) fn noise(&self) -> f64 {
        let terms = self.state.coefficients.iter().zip(&self.state.diagonal);
        terms
            .map(|(beta, &own)| (beta * f64::from(own)).abs())
            .fold(0.0, f64::max)
            * f64::from(f32::EPSILON)
    }
}
