//! An active-set method in f64, for problems that SMO cannot resolve.
//!
//! A linear kernel on unscaled columns has values near 10⁹ whose differences of 1 matter. f32 loses
//! those, and pairs of variables zigzag for ever along the one steep direction. But a kernel of low
//! rank leaves few free variables, so Newton's method can move them all at once. Each pivot either
//! pins one of them to a bound, or finds them optimal and frees the worst violator.

use super::state::{State, Variable, largest_gap};
use crate::gram::{Gram, Strip};
use crate::learner::dense;
use crate::{Result, Run};

/// With more free variables than this, the kernel is not of low rank, and SMO is quicker.
const MOST_FREE: usize = 256;
/// The pivots for each variable. A solution takes about three for each support vector.
const PIVOTS_PER_VARIABLE: usize = 20;
/// SMO is trusted while the rounding of its largest possible term is within so many tolerances.
const TRUSTED_ROUNDING: f64 = 100.0;
/// A bound above this stands for a hard margin, and says nothing of how large coefficients get.
const HARD_MARGIN: f64 = 1e5;
/// The Hessian is singular once the free variables outnumber the rank. This share of the largest
/// kernel value on its diagonal gives such a direction a long step, which a bound then ends.
const RIDGE: f64 = 64.0 * f64::EPSILON;

/// Whether the terms of f may be too large for f32 to meet `tolerance`, and not for f64.
pub(super) fn is_needed(state: &State, variables: &[Variable], tolerance: f64) -> bool {
    let ranges = variables
        .iter()
        .map(|variable| variable.high - variable.low);
    let range = ranges.fold(0.0, f64::max);
    let term = |coefficient: f64| coefficient * f64::from(state.largest_diagonal);
    term(range.min(HARD_MARGIN)) * f64::from(f32::EPSILON) > TRUSTED_ROUNDING * tolerance
        && term(range) * f64::EPSILON < tolerance
}

/// A variable that may move, with its example's kernel values.
struct Member {
    variable: usize,
    kernel_row: Vec<f64>,
}

struct Pivoting<'a> {
    state: State,
    /// The columns of all the examples.
    strip: Box<dyn Strip + 'a>,
    members: Vec<Member>,
    run: &'a Run,
}

/// The solution for the examples at `rows` of `gram`, from the feasible point in `variables`, and
/// the pivots that it took. There is none if it would take more than about `most_work` operations.
pub(super) fn solve(
    gram: &dyn Gram,
    rows: &[usize],
    variables: &[Variable],
    tolerance: f64,
    most_work: usize,
    run: &Run,
) -> Result<Option<(State, usize)>> {
    let all: Vec<usize> = (0..variables.len()).collect();
    let most_members = MOST_FREE.min(run.memory() / size_of::<f64>() / rows.len());
    let mut free = all.clone();
    free.retain(|&k| variables[k].is_free());
    if free.len() > most_members {
        return Ok(None);
    }
    let mut pivoting = Pivoting::new(gram, rows, variables, run)?;
    for variable in free {
        pivoting.admit(variable);
    }

    let mut work = 0;
    for pivots in 0..PIVOTS_PER_VARIABLE * all.len() {
        let members = pivoting.members.len();
        work += (members + 4) * all.len() + members.pow(3) / 3;
        if members > most_members || work > most_work {
            break;
        }
        let Some(direction) = pivoting.newton_direction()? else {
            break;
        };
        if pivoting.step(&direction) {
            continue;
        }
        if largest_gap(pivoting.state.extremes(&all)) < tolerance {
            let mut state = pivoting.state;
            state.take_changes(&state.examples_of(&all));
            state.is_in_double = true;
            return Ok(Some((state, pivots)));
        }
        pivoting.admit_worst_violator(&all);
    }
    Ok(None)
}

impl<'a> Pivoting<'a> {
    fn new(
        gram: &'a dyn Gram,
        rows: &[usize],
        variables: &[Variable],
        run: &'a Run,
    ) -> Result<Self> {
        let mut pivoting = Self {
            state: State::new(gram, rows.to_vec()),
            strip: gram.strip(rows),
            members: Vec::new(),
            run,
        };
        pivoting.state.variables = variables.to_vec();
        for variable in variables.iter().filter(|variable| variable.value != 0.0) {
            let kernel_row = pivoting.kernel_row(variable.example);
            add_multiple(&mut pivoting.state.fitted, variable.value, &kernel_row);
            run.check()?;
        }
        Ok(pivoting)
    }

    fn kernel_row(&self, example: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.state.rows.len()];
        self.strip.double(&[self.state.rows[example]], &mut values);
        values
    }

    fn admit(&mut self, variable: usize) {
        if self
            .members
            .iter()
            .all(|member| member.variable != variable)
        {
            let kernel_row = self.kernel_row(self.state.variables[variable].example);
            self.members.push(Member {
                variable,
                kernel_row,
            });
        }
    }

    /// Frees the variable that violates most, or a pair if its constraint has no free variable.
    fn admit_worst_violator(&mut self, all: &[usize]) {
        let state = &self.state;
        self.members
            .retain(|member| state.variables[member.variable].is_free());
        let extremes = state.extremes(all);
        let gap = |constraint: usize| extremes[constraint].highest - extremes[constraint].lowest;
        let constraint = usize::from(gap(1) > gap(0));
        let worst = extremes[constraint];
        let find = |may_move: fn(&Variable) -> bool, gradient: f64| {
            all.iter().copied().find(|&k| {
                let variable = &state.variables[k];
                variable.constraint as usize == constraint
                    && may_move(variable)
                    && state.gradient(k) == gradient
            })
        };
        let rising = find(Variable::may_rise, worst.highest);
        let falling = find(Variable::may_fall, worst.lowest);
        let admitted = match state.free_gradients(all)[constraint].mean() {
            Some(multiplier) if multiplier < worst.midpoint() => [rising, None],
            Some(_) => [falling, None],
            None => [rising, falling],
        };
        for variable in admitted.into_iter().flatten() {
            self.admit(variable);
        }
    }

    /// The change of each member that makes them optimal if no bound is in the way.
    ///
    /// The first member of each constraint takes up what the others change by, which leaves those
    /// unconstrained.
    fn newton_direction(&self) -> Result<Option<Vec<f64>>> {
        self.run.check()?;
        let Self { state, members, .. } = self;
        let variable = |member: usize| &state.variables[members[member].variable];
        let mut first_of_constraint = [None; 2];
        let mut moves = Vec::new();
        for member in 0..members.len() {
            let first = &mut first_of_constraint[variable(member).constraint as usize];
            match *first {
                Some(first) => moves.push((member, first)),
                None => *first = Some(member),
            }
        }
        let mut direction = vec![0.0; members.len()];
        if moves.is_empty() {
            return Ok(Some(direction));
        }

        let kernel = |a: usize, b: usize| members[a].kernel_row[variable(b).example];
        let ridge = RIDGE * f64::from(state.largest_diagonal);
        let curvature = |i: usize, j: usize| {
            let (up, down) = moves[i];
            let along = |b: usize| kernel(up, b) - kernel(down, b);
            along(moves[j].0) - along(moves[j].1) + ridge * f64::from(i == j)
        };
        let Some(factor) = dense::factor(moves.len(), curvature, self.run)? else {
            return Ok(None);
        };
        let gradient = |member: usize| state.gradient(members[member].variable);
        let gain = |&(up, down): &(usize, usize)| gradient(up) - gradient(down);
        let mut amounts: Vec<f64> = moves.iter().map(gain).collect();
        factor.solve(&mut amounts);
        for (&(up, down), amount) in moves.iter().zip(amounts) {
            direction[up] += amount;
            direction[down] -= amount;
        }
        Ok(Some(direction))
    }

    /// Moves the members along `direction`, and says whether a bound cut that short. The member
    /// that met it then leaves.
    fn step(&mut self, direction: &[f64]) -> bool {
        let state = &mut self.state;
        let bound_ahead = |variable: &Variable, change: f64| {
            if change > 0.0 {
                variable.high
            } else {
                variable.low
            }
        };
        let mut length = 1.0;
        let mut blocked = None;
        for (place, (member, &change)) in self.members.iter().zip(direction).enumerate() {
            let variable = &state.variables[member.variable];
            let room = (bound_ahead(variable, change) - variable.value) / change;
            if change != 0.0 && room < length {
                length = room;
                blocked = Some(place);
            }
        }
        for (place, (member, &change)) in self.members.iter().zip(direction).enumerate() {
            let variable = &mut state.variables[member.variable];
            let value = if blocked == Some(place) {
                bound_ahead(variable, change)
            } else {
                (variable.value + length * change).clamp(variable.low, variable.high)
            };
            add_multiple(
                &mut state.fitted,
                value - variable.value,
                &member.kernel_row,
            );
            variable.value = value;
        }
        if let Some(place) = blocked {
            self.members.remove(place);
        }
        blocked.is_some()
    }
}

fn add_multiple(sums: &mut [f64], factor: f64, terms: &[f64]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += factor * term;
    }
}
