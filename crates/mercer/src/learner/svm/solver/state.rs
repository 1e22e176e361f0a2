//! The variables β of the [solver](super)'s problem, the function f that they make, and what can be
//! read from the two.

use crate::gram::Gram;

/// Which sum, of at most two that stay constant, a variable counts towards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Constraint {
    First,
    Second,
}

/// One βₖ.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    /// eₖ, as a place among the problem's examples.
    pub(crate) example: usize,
    /// tₖ, its coefficient in the linear part of the objective.
    pub(crate) target: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) constraint: Constraint,
    pub(crate) value: f64,
}

impl Variable {
    pub(super) fn may_rise(&self) -> bool {
        self.value < self.high
    }

    pub(super) fn may_fall(&self) -> bool {
        self.value > self.low
    }

    /// Whether it lies strictly between its bounds.
    pub(crate) fn is_free(&self) -> bool {
        self.may_rise() && self.may_fall()
    }
}

/// How much the coefficient of one example has changed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    pub(super) example: usize,
    pub(super) amount: f64,
}

/// The gradients of the worst violating pair of one constraint.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extremes {
    /// The highest gradient among the variables that may rise, or −∞.
    pub(super) highest: f64,
    /// The lowest among those that may fall, or +∞.
    pub(super) lowest: f64,
}

impl Extremes {
    /// Halfway between the two, or 0 if one is missing.
    pub(super) fn midpoint(self) -> f64 {
        let midpoint = (self.highest + self.lowest) / 2.0;
        if midpoint.is_finite() { midpoint } else { 0.0 }
    }
}

/// The gap of the constraint that is further from its optimum.
pub(super) fn largest_gap(extremes: [Extremes; 2]) -> f64 {
    let gaps = extremes.iter().map(|pair| pair.highest - pair.lowest);
    gaps.fold(f64::NEG_INFINITY, f64::max)
}

/// The gradients of the free variables of one constraint.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FreeGradients {
    pub(super) count: usize,
    sum: f64,
}

impl FreeGradients {
    /// Their mean, which estimates the constraint's multiplier.
    pub(super) fn mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

/// A sort key that sends neighbouring places far apart, so that the first few in its order are a
/// fair sample even of sorted data. The factor is a prime near 2³² over the golden ratio.
pub(crate) fn scatter(place: usize) -> u32 {
    (place as u32).wrapping_mul(2_654_435_761)
}

/// The point that the solver has reached.
pub(crate) struct State {
    pub(crate) variables: Vec<Variable>,
    /// Each example's row of the Gram matrix.
    pub(crate) rows: Vec<usize>,
    /// Each example's kernel value with itself.
    pub(super) diagonal: Vec<f32>,
    /// The largest of those in size.
    pub(crate) largest_diagonal: f32,
    /// The sum of each example's variables, as far as `fitted` reflects it.
    pub(crate) coefficients: Vec<f64>,
    /// f at each example. It is stale at those that shrinking has set aside.
    pub(super) fitted: Vec<f64>,
    /// Whether f was computed from kernel values in f64.
    pub(super) is_in_double: bool,
}

impl State {
    /// f = 0 on these `rows` of `gram`, with no variables yet.
    pub(super) fn new(gram: &dyn Gram, rows: Vec<usize>) -> Self {
        let diagonal: Vec<f32> = rows.iter().map(|&row| gram.diagonal(row) as f32).collect();
        Self {
            variables: Vec::new(),
            largest_diagonal: diagonal.iter().map(|entry| entry.abs()).fold(0.0, f32::max),
            diagonal,
            coefficients: vec![0.0; rows.len()],
            fitted: vec![0.0; rows.len()],
            is_in_double: false,
            rows,
        }
    }

    /// Multiplies β by `factor`. f is linear in β, so this costs no kernel values.
    pub(crate) fn scale(&mut self, factor: f64) {
        for variable in &mut self.variables {
            variable.value *= factor;
        }
        for value in self.coefficients.iter_mut().chain(&mut self.fitted) {
            *value *= factor;
        }
    }

    /// gₖ = tₖ − f(eₖ).
    pub(super) fn gradient(&self, k: usize) -> f64 {
        let variable = &self.variables[k];
        variable.target - self.fitted[variable.example]
    }

    /// Raises variable `up` and lowers variable `down` by `step`, or by as much as their bounds
    /// allow. Gives the amount moved.
    pub(super) fn exchange(&mut self, up: usize, down: usize, step: f64) -> f64 {
        let rising = self.variables[up];
        let falling = self.variables[down];
        let room_above = rising.high - rising.value;
        let room_below = falling.value - falling.low;
        let step = step.min(room_above).min(room_below);
        // A bound is met exactly, or rounding would leave the variable free by a hair.
        self.variables[up].value = if step == room_above {
            rising.high
        } else {
            rising.value + step
        };
        self.variables[down].value = if step == room_below {
            falling.low
        } else {
            falling.value - step
        };
        step
    }

    /// The worst violating pair among `members`, for each constraint.
    pub(super) fn extremes(&self, members: &[usize]) -> [Extremes; 2] {
        let mut extremes = [Extremes {
            highest: f64::NEG_INFINITY,
            lowest: f64::INFINITY,
        }; 2];
        for &k in members {
            let variable = &self.variables[k];
            let gradient = self.gradient(k);
            let Extremes { highest, lowest } = &mut extremes[variable.constraint as usize];
            // Storing either way lets these compile without branches, which would mispredict.
            let is_highest = variable.may_rise() && gradient > *highest;
            *highest = if is_highest { gradient } else { *highest };
            let is_lowest = variable.may_fall() && gradient < *lowest;
            *lowest = if is_lowest { gradient } else { *lowest };
        }
        extremes
    }

    /// The gradients of the free variables among `members`, for each constraint.
    pub(super) fn free_gradients(&self, members: &[usize]) -> [FreeGradients; 2] {
        let mut free = [FreeGradients::default(); 2];
        for &k in members {
            let variable = &self.variables[k];
            if variable.is_free() {
                let tally = &mut free[variable.constraint as usize];
                tally.count += 1;
                tally.sum += self.gradient(k);
            }
        }
        free
    }

    /// The examples of the ascending variables `members`, each once and ascending.
    pub(super) fn examples_of(&self, members: &[usize]) -> Vec<usize> {
        let mut examples: Vec<usize> = members.iter().map(|&k| self.variables[k].example).collect();
        examples.dedup();
        examples
    }

    /// Brings the coefficients of `examples` up to date with their variables. The caller must then
    /// apply the changes to f.
    pub(super) fn take_changes(&mut self, examples: &[usize]) -> Vec<Change> {
        let per_example = self.variables.len() / self.rows.len();
        let mut changes = Vec::new();
        for &example in examples {
            let variables = &self.variables[example * per_example..][..per_example];
            let coefficient: f64 = variables.iter().map(|variable| variable.value).sum();
            let amount = coefficient - self.coefficients[example];
            self.coefficients[example] = coefficient;
            if amount != 0.0 {
                changes.push(Change { example, amount });
            }
        }
        changes
    }

    /// The Lagrange multiplier of each constraint, at a solution.
    ///
    /// It is the gradient that the free variables share. Without any, every value between the
    /// extremes is optimal, so the middle is taken, or the one end that is finite.
    pub(crate) fn multipliers(&self) -> [f64; 2] {
        let all: Vec<usize> = (0..self.variables.len()).collect();
        let free = self.free_gradients(&all);
        let extremes = self.extremes(&all);
        [0, 1].map(|constraint| {
            let Extremes { highest, lowest } = extremes[constraint];
            let without_free = match (highest.is_finite(), lowest.is_finite()) {
                (true, true) => (highest + lowest) / 2.0,
                (true, false) => highest,
                (false, true) => lowest,
                (false, false) => 0.0,
            };
            free[constraint].mean().unwrap_or(without_free)
        })
    }

    /// ‖f‖² = βᵀKβ.
    pub(crate) fn squared_norm(&self) -> f64 {
        crate::stats::dot(&self.coefficients, &self.fitted)
    }

    /// −D(β), which is what LIBSVM minimises and reports.
    pub(crate) fn objective(&self) -> f64 {
        let terms = self.variables.iter();
        let linear: f64 = terms.map(|variable| variable.target * variable.value).sum();
        self.squared_norm() / 2.0 - linear
    }

    /// How far the rounding of kernel values may have moved f, judged by its largest term.
    pub(crate) fn rounding_error(&self) -> f64 {
        let terms = self.coefficients.iter().zip(&self.diagonal);
        let sizes = terms.map(|(coefficient, &entry)| (coefficient * f64::from(entry)).abs());
        let epsilon = if self.is_in_double {
            f64::EPSILON
        } else {
            f32::EPSILON.into()
        };
        sizes.fold(0.0, f64::max) * epsilon
    }
}
