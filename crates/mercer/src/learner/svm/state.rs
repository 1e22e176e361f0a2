//! The variables of the [solver](super::solver)'s problem, and the function that they make.

#[derive(Clone, Copy, Debug)]
pub(super) struct Variable {
    /// Its place among the problem's rows.
    pub(super) example: usize,
    pub(super) target: f64,
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) side: bool,
    pub(super) value: f64,
}

impl Variable {
    pub(super) fn may_rise(&self) -> bool {
        self.value < self.high
    }

    pub(super) fn may_fall(&self) -> bool {
        self.value > self.low
    }

    pub(super) fn is_free(&self) -> bool {
        self.may_rise() && self.may_fall()
    }
}

pub(super) struct State {
    pub(super) variables: Vec<Variable>,
    /// Each example's row of the whole matrix.
    pub(super) rows: Vec<usize>,
    pub(super) diagonal: Vec<f32>,
    /// Each example's total β, as far as `fitted` reflects it.
    pub(super) coefficients: Vec<f64>,
    /// f at each example. It is stale for those set aside.
    pub(super) fitted: Vec<f64>,
    /// The curvature that stands in for a smaller or negative one.
    pub(super) flattest: f32,
}

impl State {
    pub(super) fn slope(&self, k: usize) -> f64 {
        self.variables[k].target - self.fitted[self.variables[k].example]
    }

    /// Moves up to `step` from variable `down` to `up`, and gives the amount moved. A bound is met exactly.
    pub(super) fn exchange(&mut self, up: usize, down: usize, step: f64) -> f64 {
        let (rising, falling) = (self.variables[up], self.variables[down]);
        let (above, below) = (rising.high - rising.value, falling.value - falling.low);
        let step = step.min(above).min(below);
        self.variables[up].value = if step == above {
            rising.high
        } else {
            rising.value + step
        };
        self.variables[down].value = if step == below {
            falling.low
        } else {
            falling.value - step
        };
        step
    }

    /// For each side, the highest slope that may rise and the lowest that may fall.
    pub(super) fn extremes(&self, members: impl Iterator<Item = usize>) -> [(f64, f64); 2] {
        let mut extremes = [(f64::NEG_INFINITY, f64::INFINITY); 2];
        for k in members {
            let (variable, slope) = (&self.variables[k], self.slope(k));
            let (highest, lowest) = &mut extremes[usize::from(variable.side)];
            *highest = if variable.may_rise() && slope > *highest {
                slope
            } else {
                *highest
            };
            *lowest = if variable.may_fall() && slope < *lowest {
                slope
            } else {
                *lowest
            };
        }
        extremes
    }

    /// The examples of `members`, which are ascending as their examples are.
    pub(super) fn examples(&self, members: &[usize]) -> Vec<usize> {
        let mut examples: Vec<usize> = members.iter().map(|&k| self.variables[k].example).collect();
        examples.dedup();
        examples
    }

    /// Brings the coefficients of these examples up to date, and gives those that changed, with the change.
    pub(super) fn changes(&mut self, examples: &[usize]) -> Vec<(usize, f64)> {
        let each = self.variables.len() / self.rows.len();
        let change = |&example: &usize| {
            let total: f64 = self.variables[example * each..][..each]
                .iter()
                .map(|variable| variable.value)
                .sum();
            (
                example,
                total - std::mem::replace(&mut self.coefficients[example], total),
            )
        };
        examples
            .iter()
            .map(change)
            .filter(|change| change.1 != 0.0)
            .collect()
    }
}
