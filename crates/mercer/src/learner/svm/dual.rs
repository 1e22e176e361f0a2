//! The dual problems of the five SVMs and of quantile regression, each as a recipe for the
//! [solver](super::solver). Signs and scales follow LIBSVM.
//!
//! For an example with the label y and the weight w, where W is the total weight:
//!
//! | Problem | Target t | β lies between | Constant sums |
//! |---|---|---|---|
//! | C-SVC | y | 0 and y·C·w | 0 in all |
//! | Hard margin | 0 | 0 and y·∞ | ±1 in each class |
//! | nu-SVC | 0 | 0 and y·w | ±nu·W/2 in each class |
//! | epsilon-SVR | y ∓ epsilon | 0 and ±C·w | 0 in all |
//! | nu-SVR | y | 0 and ±C·w | ±C·nu·W/2 for each sign |
//! | One-class | 0 | 0 and w | nu·W in all |
//! | Quantile at level τ | y | (τ − 1)·C·w and τ·C·w | 0 in all |
//!
//! The SVRs have two variables an example, one of each sign.

use super::solver::{Constraint, Solver, Variable, scatter};
use super::{ensure_margin, inlier_tolerance, tolerance};
use crate::error::ensure;
use crate::gram::Gram;
use crate::learner::advice::scale_or_lower;
use crate::learner::sample::{Observation, target_deviation};
use crate::learner::{Function, Sample};
use crate::{RemarkKind, Result, Run, Spec, message};

/// The gap must fall strictly below the tolerance, so a tolerance of 0 could never be met.
const LEAST_TOLERANCE: f64 = 1e-300;
/// Convex hulls meet if their squared distance is below this share of the largest kernel value,
/// which is about the rounding error of f32.
const TOUCHING_HULLS: f64 = 2e-7;
/// A solution is in doubt once rounding may have moved f by this share of a meaningful difference.
const TOLERABLE_ROUNDING: f64 = 0.25;

/// What went wrong with a solution that is still worth giving.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Doubt {
    OutOfSteps,
    SwampedByRounding,
    NegativeMargin,
}

impl Doubt {
    pub(crate) fn report(self, run: &Run) {
        let stall = |symptom: &str| {
            let message = message!["the solver stalled{symptom}; ", scale_or_lower("c")];
            run.remark(RemarkKind::Stall, message);
        };
        match self {
            Self::OutOfSteps => stall(" before it reached its tolerance, so the model may be poor"),
            Self::SwampedByRounding => {
                stall(", as the kernel values are too large for it to resolve their differences");
            }
            Self::NegativeMargin => run.warn(
                "nu is too small to leave a margin between the classes, so the model may be poor; \
                 raise it",
            ),
        }
    }
}

/// One set of examples, whose dual is solved for one spec after another.
pub(crate) struct Dual<'a> {
    solver: Solver<'a>,
    /// Each example's ±1 for two classes, or its value to predict, and its weight.
    observations: Vec<Observation>,
    /// The C of the last solution, if the next may start from it.
    last_c: Option<f64>,
    /// The latest doubt about any of the solutions.
    pub(crate) doubt: Option<Doubt>,
}

/// A variable of the first constraint that lies between 0 and `bound`, and starts at 0.
fn variable(example: usize, target: f64, bound: f64) -> Variable {
    Variable {
        example,
        target,
        low: bound.min(0.0),
        high: bound.max(0.0),
        constraint: Constraint::First,
        value: 0.0,
    }
}

/// `variable` in the constraint of its `sign`, for problems where each sign keeps its own sum.
fn constrained_by_sign(variable: Variable, sign: f64) -> Variable {
    let constraint = if sign < 0.0 {
        Constraint::Second
    } else {
        Constraint::First
    };
    Variable {
        constraint,
        ..variable
    }
}

/// Makes the variables of each sign sum to ±`total`, by filling one after another to its bound.
/// They go in a scattered order, so that sorted data starts from a fair sample.
fn share_out(variables: &mut [Variable], total: f64) {
    let mut order: Vec<usize> = (0..variables.len()).collect();
    order.sort_by_key(|&k| scatter(variables[k].example));
    let mut left_by_sign = [total; 2];
    for k in order {
        let variable = &mut variables[k];
        // One of the two bounds is 0.
        let bound = variable.low + variable.high;
        let left = &mut left_by_sign[usize::from(bound < 0.0)];
        variable.value = left.min(bound.abs()).copysign(bound);
        *left -= variable.value.abs();
    }
}

/// What turns the solver's f into the model's function, (f + bias)/margin.
#[derive(Clone, Copy)]
struct Boundary {
    bias: f64,
    margin: f64,
}

impl Boundary {
    /// For a problem that has the scale of its model already.
    fn at(bias: f64) -> Self {
        Self { bias, margin: 1.0 }
    }

    /// From the multipliers of two classes that have a constraint each. With targets of 0, those
    /// are −f at each class's free support vectors, where the function should be +1 and −1.
    fn between([positive, negative]: [f64; 2]) -> Self {
        Self {
            bias: (positive + negative) / 2.0,
            margin: (negative - positive) / 2.0,
        }
    }
}

impl<'a> Dual<'a> {
    /// The examples of `sample`, where `target` gives each row's sign or value.
    pub(crate) fn new(
        gram: &'a dyn Gram,
        sample: &Sample,
        target: &dyn Fn(usize) -> f64,
        run: &'a Run,
    ) -> Self {
        Self {
            solver: Solver::new(gram, sample.rows.to_vec(), sample.trial, run),
            observations: sample.observations(target),
            last_c: None,
            doubt: None,
        }
    }

    /// C-SVC, where C is the cost of a margin error.
    pub(super) fn c_svc(&mut self, spec: &Spec) -> Result<Function> {
        let c: f64 = spec.value("c")?;
        if c.is_infinite() {
            return self.hard_margin(spec);
        }
        let mut variables = self.variables(|i, y, weight| variable(i, y, y * c * weight));
        self.warm_start(&mut variables, c);
        let [bias, _] = self.solve(variables, tolerance(spec)?, spec)?;
        self.function(Boundary::at(bias), 1.0)
    }

    /// The hard margin, as the nearest points of the two classes' convex hulls. Unlike the usual
    /// dual, that problem stays bounded when the hulls meet, so the solver can tell that they do.
    fn hard_margin(&mut self, spec: &Spec) -> Result<Function> {
        self.solver.reset();
        self.last_c = None;
        // Each class sums to 1, so a bound of 2 is never met.
        let mut variables =
            self.variables(|i, y, _| constrained_by_sign(variable(i, 0.0, y * 2.0), y));
        share_out(&mut variables, 1.0);

        // The user's tolerance is a share of the margin, which is not known yet. So begin loosely,
        // and tighten as the margin comes into view.
        let relative_tolerance = tolerance(spec)?;
        let kernel_scale = f64::from(self.solver.state.largest_diagonal);
        let mut gap = 0.1 * kernel_scale;
        let mut steps = 0;
        loop {
            let multipliers = self.solve(variables, gap.max(LEAST_TOLERANCE), spec)?;
            let boundary = Boundary::between(multipliers);
            let margin = boundary.margin;
            let squared_distance = self.solver.state.squared_norm();
            let stalled = self.solver.stalled;
            steps += self.solver.steps;
            ensure!(
                squared_distance > TOUCHING_HULLS * kernel_scale && (margin > 0.0 || !stalled),
                "the classes cannot be separated with this kernel, so there is no hard margin; \
                 give c a finite value"
            );
            if gap <= relative_tolerance * margin || stalled {
                let mut function = self.function(boundary, 1.0)?;
                function.iterations = steps;
                // The usual dual has the further term −Σα, and here Σα = 2/margin.
                function.objective = function.objective.map(|half_norm| half_norm - 2.0 / margin);
                self.solver.reset();
                return Ok(function);
            }
            variables = self.solver.state.variables.clone();
            // The last aim is well below what is needed, as the margin will still move a little.
            let last_aim = 0.4 * relative_tolerance * margin;
            gap = (gap / 8.0).min(squared_distance).max(last_aim);
        }
    }

    /// nu-SVC, where nu bounds the share of margin errors. It is then scaled to a margin of 1.
    pub(super) fn nu_svc(&mut self, spec: &Spec) -> Result<Function> {
        let nu: f64 = spec.value("nu")?;
        let mut variables =
            self.variables(|i, y, weight| constrained_by_sign(variable(i, 0.0, y * weight), y));
        share_out(&mut variables, nu * self.total_weight() / 2.0);
        let mut boundary = Boundary::between(self.solve(variables, tolerance(spec)?, spec)?);
        ensure_margin(boundary.margin != 0.0, spec)?;
        if boundary.margin < 0.0 {
            self.doubt = Some(Doubt::NegativeMargin);
        }
        boundary.margin = boundary.margin.abs();
        self.function(boundary, 1.0)
    }

    /// epsilon-SVR, where errors within a tube of half-width epsilon cost nothing.
    pub(super) fn epsilon_svr(&mut self, spec: &Spec) -> Result<Function> {
        let c = spec.value("c")?;
        let mut variables = self.tube(c, spec.value("epsilon")?, Constraint::First);
        self.warm_start(&mut variables, c);
        let [bias, _] = self.solve(variables, tolerance(spec)?, spec)?;
        self.function(Boundary::at(bias), target_deviation(&self.observations))
    }

    /// nu-SVR, where nu bounds the share of examples outside the tube, and its width follows.
    pub(super) fn nu_svr(&mut self, spec: &Spec) -> Result<Function> {
        let c: f64 = spec.value("c")?;
        let nu: f64 = spec.value("nu")?;
        let mut variables = self.tube(c, 0.0, Constraint::Second);
        share_out(&mut variables, c * nu * self.total_weight() / 2.0);
        // The multipliers are y − f at the two edges of the tube.
        let [above, below] = self.solve(variables, tolerance(spec)?, spec)?;
        let middle = Boundary::at((above + below) / 2.0);
        self.function(middle, target_deviation(&self.observations))
    }

    /// The one-class SVM, where nu bounds the share of outliers.
    pub(super) fn one_class(&mut self, spec: &Spec) -> Result<Function> {
        let nu: f64 = spec.value("nu")?;
        let mut variables = self.variables(|i, _, weight| variable(i, 0.0, weight));
        share_out(&mut variables, nu * self.total_weight());
        let reach = nu * self.total_weight() * f64::from(self.solver.state.largest_diagonal);

        // The gap that is needed depends on the threshold, which is at most f's reach.
        let mut gap = inlier_tolerance(spec, reach, reach)?;
        let mut steps = 0;
        loop {
            let [bias, _] = self.solve(variables, gap, spec)?;
            steps += self.solver.steps;
            let needed_gap = inlier_tolerance(spec, bias, reach)?;
            if gap <= needed_gap || self.solver.stalled {
                let function = self.function(Boundary::at(bias), bias.abs().max(1.0))?;
                return Ok(Function {
                    iterations: steps,
                    ..function
                });
            }
            variables = self.solver.state.variables.clone();
            // The threshold will still move a little.
            gap = needed_gap / 2.0;
        }
    }

    /// The pinball loss at `level`. Its tolerance is a share of the targets' deviation.
    pub(crate) fn quantile(&mut self, spec: &Spec, level: f64) -> Result<Function> {
        let c: f64 = spec.value("c")?;
        let mut variables = self.variables(|i, y, weight| Variable {
            low: c * weight * (level - 1.0),
            ..variable(i, y, c * weight * level)
        });
        self.warm_start(&mut variables, c);
        let deviation = target_deviation(&self.observations);
        let gap = (tolerance(spec)? * deviation).max(LEAST_TOLERANCE);
        let [bias, _] = self.solve(variables, gap, spec)?;
        self.function(Boundary::at(bias), deviation)
    }

    /// One variable an example, which `make` builds from its place, label and weight.
    fn variables(&self, make: impl Fn(usize, f64, f64) -> Variable) -> Vec<Variable> {
        let observations = self.observations.iter().enumerate();
        observations
            .map(|(i, observation)| make(i, observation.target, observation.weight))
            .collect()
    }

    /// Two variables an example. The positive one pulls f up to y − `epsilon`. The negative one
    /// pulls it down to y + `epsilon`, and belongs to `negative_constraint`.
    fn tube(&self, c: f64, epsilon: f64, negative_constraint: Constraint) -> Vec<Variable> {
        let mut variables = Vec::with_capacity(2 * self.observations.len());
        for (i, &Observation { target, weight }) in self.observations.iter().enumerate() {
            variables.push(variable(i, target - epsilon, c * weight));
            variables.push(Variable {
                constraint: negative_constraint,
                ..variable(i, target + epsilon, -c * weight)
            });
        }
        variables
    }

    fn total_weight(&self) -> f64 {
        let observations = self.observations.iter();
        observations.map(|observation| observation.weight).sum()
    }

    /// Moves `variables`, whose bounds are those of `c`, to the last solution if there is one.
    fn warm_start(&mut self, variables: &mut [Variable], c: f64) {
        let Some(last_c) = self.last_c.replace(c) else {
            return;
        };
        let state = &mut self.solver.state;
        let was_free: Vec<bool> = state.variables.iter().map(Variable::is_free).collect();
        let support = state.variables.iter().filter(|last| last.value != 0.0);
        let bounded = support.clone().filter(|last| !last.is_free());

        // Under a lower C the last solution is feasible only if it is scaled down. Under a higher
        // one, support vectors at the bound will mostly move to the new bound, so it is scaled up
        // if they are the majority. Otherwise it is already close.
        let rescale = c < last_c || 2 * bounded.count() > support.count();
        state.scale(if rescale { c / last_c } else { 1.0 });

        for (k, variable) in variables.iter_mut().enumerate() {
            let value = state.variables[k].value;
            // Scaling may miss the new bound by a rounding error.
            let stays_at_bound = rescale && !was_free[k] && value != 0.0;
            variable.value = if !stays_at_bound {
                value.clamp(variable.low, variable.high)
            } else if value > 0.0 {
                variable.high
            } else {
                variable.low
            };
        }
    }

    /// Solves until the gap is below `gap`, and gives the multiplier of each constraint.
    fn solve(&mut self, variables: Vec<Variable>, gap: f64, spec: &Spec) -> Result<[f64; 2]> {
        let step_limit = spec.get("steps").map(|_| spec.value("steps")).transpose()?;
        self.solver.solve(variables, gap, step_limit)?;
        Ok(self.solver.state.multipliers())
    }

    /// The solution as a function. `unit` is the size of a meaningful difference in its values.
    fn function(&mut self, Boundary { bias, margin }: Boundary, unit: f64) -> Result<Function> {
        let state = &self.solver.state;
        let coefficients = state.coefficients.iter().map(|beta| beta / margin);
        let terms = state.rows.iter().copied().zip(coefficients);
        let mut function = Function::new(terms, bias / margin);
        function.iterations = self.solver.steps;
        function.objective = Some(state.objective() / (margin * margin));

        let finite_terms = function.terms.iter().all(|(_, alpha)| alpha.is_finite());
        ensure!(
            finite_terms && function.bias.is_finite(),
            ["the solver overflowed; ", scale_or_lower("c")]
        );
        if state.rounding_error() > TOLERABLE_ROUNDING * unit * margin {
            self.doubt = Some(Doubt::SwampedByRounding);
        } else if self.solver.stalled {
            self.doubt = Some(Doubt::OutOfSteps);
        }
        Ok(function)
    }
}
