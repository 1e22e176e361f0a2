//! The five SVMs, each as a short recipe for the [`Solver`]. Signs and scales follow LIBSVM.

use super::solver::Solver;
use super::state::Variable;
use crate::error::ensure;
use crate::gram::Gram;
use crate::learner::{Function, Sample};
use crate::{Result, Run, Spec};

/// One two-class, regression or one-class problem, solved for one spec after another.
pub(crate) struct Problem<'a> {
    solver: Solver<'a>,
    /// ±1 for two classes, or the value to predict.
    targets: Vec<f64>,
    weights: Vec<f64>,
    /// The C of the last solution, if the next may start from it.
    warm: Option<f64>,
    /// What, if anything, went wrong with a solution that is still worth giving.
    pub(crate) doubt: Option<&'static str>,
}

const OUT_OF_STEPS: &str = "the solver stalled before it reached its tolerance, so the model may be poor; \
                            scale the data (--scale standard), or lower c";
const NOISY: &str = "the solver stalled, as the kernel values are too large for it to resolve their differences; \
                     scale the data (--scale standard), or lower c";

/// A variable between 0 and `bound`, which is negative for a negative one.
fn variable(example: usize, target: f64, bound: f64, side: bool) -> Variable {
    Variable {
        example,
        target,
        low: bound.min(0.0),
        high: bound.max(0.0),
        side,
        value: 0.0,
    }
}

/// Shares `total` out among the variables of each sign, filling them in a scattered order so that sorted data
/// starts from a fair sample.
fn share_out(variables: &mut [Variable], total: f64) {
    let mut order: Vec<usize> = (0..variables.len()).collect();
    order.sort_by_key(|&k| (variables[k].example as u32).wrapping_mul(2_654_435_761));
    let mut left = [total; 2];
    for k in order {
        let (bound, variable) = (variables[k].low + variables[k].high, &mut variables[k]);
        let left = &mut left[usize::from(bound < 0.0)];
        variable.value = left.min(bound.abs()).copysign(bound);
        *left -= variable.value.abs();
    }
}

impl<'a> Problem<'a> {
    pub(crate) fn new(
        gram: &'a dyn Gram,
        rows: Vec<usize>,
        target: impl Fn(usize) -> f64,
        sample: &Sample,
        run: &'a Run,
    ) -> Self {
        let (targets, weights) = rows
            .iter()
            .map(|&row| (target(row), sample.weights[row]))
            .unzip();
        Self {
            solver: Solver::new(gram, rows, sample.trial, run),
            targets,
            weights,
            warm: None,
            doubt: None,
        }
    }

    fn examples(&self) -> impl Iterator<Item = (usize, f64, f64)> + Clone {
        self.targets
            .iter()
            .zip(&self.weights)
            .enumerate()
            .map(|(i, (&y, &weight))| (i, y, weight))
    }

    fn solve(&mut self, variables: Vec<Variable>, tolerance: f64, spec: &Spec) -> Result<[f64; 2]> {
        let limit = spec.get("steps").map(|_| spec.value("steps")).transpose()?;
        self.solver.solve(variables, tolerance, limit)?;
        Ok(self.solver.levels())
    }

    /// Starts from the last solution, if there is one. When most of its support sits at the bound, that support will
    /// sit at the new bound too, so the solution is scaled up; otherwise it is already close.
    fn warm_start(&mut self, variables: &mut [Variable], c: f64) {
        let Some(last) = self.warm.replace(c) else {
            return;
        };
        let support = self
            .solver
            .state
            .variables
            .iter()
            .filter(|variable| variable.value != 0.0);
        let bounded: Vec<bool> = support.map(|variable| !variable.is_free()).collect();
        let scaled =
            c < last || 2 * bounded.iter().filter(|&&bounded| bounded).count() > bounded.len();
        let was_free: Vec<bool> = self
            .solver
            .state
            .variables
            .iter()
            .map(Variable::is_free)
            .collect();
        self.solver.scale(if scaled { c / last } else { 1.0 });
        for ((variable, old), free) in variables
            .iter_mut()
            .zip(&self.solver.state.variables)
            .zip(was_free)
        {
            let at_bound = scaled && !free && old.value != 0.0;
            variable.value = if at_bound && old.value > 0.0 {
                variable.high
            } else if at_bound {
                variable.low
            } else {
                old.value.clamp(variable.low, variable.high)
            };
        }
    }

    /// The solution divided by `margin`. `unit` is the size of a meaningful difference in its values.
    fn function(&mut self, bias: f64, margin: f64, unit: f64) -> Result<Function> {
        let state = &self.solver.state;
        let terms = state
            .rows
            .iter()
            .zip(&state.coefficients)
            .map(|(&row, beta)| (row, beta / margin));
        let function = Function::new(terms, bias / margin);
        ensure!(
            function.bias.is_finite() && function.terms.iter().all(|term| term.1.is_finite()),
            "the solver overflowed; scale the data (--scale standard), or lower c"
        );
        let noisy = self.solver.noise() > 0.25 * unit * margin;
        self.doubt = noisy
            .then_some(NOISY)
            .or(self.solver.stalled.then_some(OUT_OF_STEPS))
            .or(self.doubt);
        Ok(Function {
            iterations: self.solver.steps,
            objective: Some(self.solver.objective() / (margin * margin)),
            ..function
        })
    }

    /// C-SVC: 0 ≤ αᵢ ≤ C·wᵢ, with β = yα.
    pub(super) fn c_svc(&mut self, spec: &Spec) -> Result<Function> {
        let c: f64 = spec.value("c")?;
        if c.is_infinite() {
            return self.hard_margin(spec);
        }
        let mut variables: Vec<_> = self
            .examples()
            .map(|(i, y, weight)| variable(i, y, y * c * weight, false))
            .collect();
        self.warm_start(&mut variables, c);
        let [bias, _] = self.solve(variables, spec.value_or("tol", 1e-3)?, spec)?;
        self.function(bias, 1.0, 1.0)
    }

    /// The hard margin, as the nearest points of the two classes' convex hulls. Unlike the usual dual, that problem
    /// stays bounded when the hulls meet, so the solver can tell.
    fn hard_margin(&mut self, spec: &Spec) -> Result<Function> {
        self.solver.reset();
        self.warm = None;
        let mut variables: Vec<_> = self
            .examples()
            .map(|(i, y, _)| variable(i, 0.0, y * 2.0, y < 0.0))
            .collect();
        share_out(&mut variables, 1.0);
        let scale = self
            .solver
            .state
            .diagonal
            .iter()
            .fold(0.0, |largest: f64, &own| largest.max(own.abs().into()));
        let (wanted, mut tolerance, mut steps): (f64, _, _) =
            (spec.value_or("tol", 1e-3)?, 0.1 * scale, 0);
        loop {
            let [first, second] = self.solve(variables, tolerance.max(1e-300), spec)?;
            let (margin, distance) = ((second - first) / 2.0, self.solver.energy());
            steps += self.solver.steps;
            ensure!(
                distance > 2e-7 * scale && (margin > 0.0 || !self.solver.stalled),
                "the classes cannot be separated with this kernel, so there is no hard margin; give c a finite value"
            );
            if tolerance <= wanted * margin || self.solver.stalled {
                let function = self.function((first + second) / 2.0, margin, 1.0)?;
                self.solver.reset();
                return Ok(Function {
                    iterations: steps,
                    objective: function.objective.map(|half| half - 2.0 / margin),
                    ..function
                });
            }
            (variables, tolerance) = (
                self.solver.state.variables.clone(),
                (tolerance / 8.0).min(distance).max(0.4 * wanted * margin),
            );
        }
    }

    /// nu-SVC: 0 ≤ αᵢ ≤ wᵢ, summing to nu·Σw/2 in each class; then scaled to a margin of 1.
    pub(super) fn nu_svc(&mut self, spec: &Spec) -> Result<Function> {
        let mut variables: Vec<_> = self
            .examples()
            .map(|(i, y, weight)| variable(i, 0.0, y * weight, y < 0.0))
            .collect();
        share_out(
            &mut variables,
            spec.value::<f64>("nu")? * self.weights.iter().sum::<f64>() / 2.0,
        );
        let [first, second] = self.solve(variables, spec.value_or("tol", 1e-3)?, spec)?;
        let margin = (second - first) / 2.0;
        ensure!(
            margin != 0.0,
            "`{spec}` leaves no margin between the classes; raise nu, or use svc"
        );
        if margin < 0.0 {
            self.doubt = Some(
                "nu is too small to leave a margin between the classes, so the model may be poor; raise it",
            );
        }
        self.function((first + second) / 2.0, margin.abs(), 1.0)
    }

    /// Two variables an example: one pulls f up to y − epsilon, the other down to y + epsilon.
    fn tube(&self, c: f64, epsilon: f64, sided: bool) -> Vec<Variable> {
        let both = |(i, y, weight): (usize, f64, f64)| {
            [1.0, -1.0].map(|s| variable(i, y - s * epsilon, s * c * weight, sided && s < 0.0))
        };
        self.examples().flat_map(both).collect()
    }

    fn deviation(&self) -> f64 {
        crate::stats::moments(self.examples().map(|(_, y, weight)| (y, weight))).1
    }

    /// epsilon-SVR.
    pub(super) fn epsilon_svr(&mut self, spec: &Spec) -> Result<Function> {
        let c = spec.value("c")?;
        let mut variables = self.tube(c, spec.value("epsilon")?, false);
        self.warm_start(&mut variables, c);
        let [bias, _] = self.solve(variables, spec.value_or("tol", 1e-3)?, spec)?;
        self.function(bias, 1.0, self.deviation())
    }

    /// nu-SVR: the variables of each sign sum to C·nu·Σw/2, and the tube's width follows.
    pub(super) fn nu_svr(&mut self, spec: &Spec) -> Result<Function> {
        let c = spec.value("c")?;
        let mut variables = self.tube(c, 0.0, true);
        share_out(
            &mut variables,
            c * spec.value::<f64>("nu")? * self.weights.iter().sum::<f64>() / 2.0,
        );
        let [above, below] = self.solve(variables, spec.value_or("tol", 1e-3)?, spec)?;
        self.function((above + below) / 2.0, 1.0, self.deviation())
    }

    /// The pinball loss at `level`, whose dual has the same form: C·wᵢ·(level − 1) ≤ βᵢ ≤ C·wᵢ·level.
    pub(crate) fn quantile(&mut self, spec: &Spec, level: f64) -> Result<Function> {
        let c: f64 = spec.value("c")?;
        let one = |(i, y, weight): (usize, f64, f64)| Variable {
            low: c * weight * (level - 1.0),
            ..variable(i, y, c * weight * level, false)
        };
        let mut variables: Vec<_> = self.examples().map(one).collect();
        self.warm_start(&mut variables, c);
        let deviation = self.deviation();
        let [bias, _] = self.solve(
            variables,
            (spec.value_or("tol", 1e-3)? * deviation).max(1e-300),
            spec,
        )?;
        self.function(bias, 1.0, deviation)
    }

    /// One-class SVM: 0 ≤ αᵢ ≤ wᵢ, summing to nu·Σw.
    pub(super) fn one_class(&mut self, spec: &Spec) -> Result<Function> {
        let mut variables: Vec<_> = self
            .examples()
            .map(|(i, _, weight)| variable(i, 0.0, weight, false))
            .collect();
        share_out(
            &mut variables,
            spec.value::<f64>("nu")? * self.weights.iter().sum::<f64>(),
        );
        let [bias, _] = self.solve(variables, spec.value_or("tol", 1e-3)?, spec)?;
        self.function(bias, 1.0, bias.abs().max(1.0))
    }
}
