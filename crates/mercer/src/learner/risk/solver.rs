//! The iteration that minimises a [regularised risk](super).

use super::hessian::Hessian;
use super::lbfgs::Lbfgs;
use super::line_search::line_search;
use super::total_loss::{Derivatives, TotalLoss};
use crate::data::Matrix;
use crate::error::ensure;
use crate::gram::Gram;
use crate::learner::Function;
use crate::learner::advice::scale_or_lower;
use crate::learner::basis::{Basis, Design};
use crate::learner::dense::{add_scaled, dot, inner_product};
use crate::{RemarkKind, Result, Run, message};

/// The iterations that one Hessian serves, if it covers every coordinate.
const COMPLETE_HESSIAN_ITERATIONS: usize = 12;
/// A partial one is kept for longer, as only the history of L-BFGS makes up for what it lacks.
const PARTIAL_HESSIAN_ITERATIONS: usize = 36;
/// A solve that takes this many iterations has stalled.
const MOST_ITERATIONS: usize = 1000;
/// Each pass rounds the kinks over a stretch this many times narrower than the last.
const NARROWING: f64 = 4.0;

/// The values that a loss sees at each example.
#[derive(Clone, Copy)]
pub(crate) struct Outputs {
    /// First the values of this many functions.
    pub(crate) functions: usize,
    /// Then this many free constants, which are the same at every example.
    pub(crate) constants: usize,
}

/// The widths over which a loss's kinks are rounded.
///
/// A nearly sharp kink gives a Hessian that holds only very near the current point. So the solver
/// starts with a wide one, and each solution starts a pass with a narrower.
#[derive(Clone, Copy)]
pub(crate) struct Smoothing {
    pub(crate) first: f64,
    pub(crate) last: f64,
}

impl Smoothing {
    /// For a loss without kinks.
    pub(crate) const NONE: Self = Self {
        first: 1.0,
        last: 1.0,
    };
}

/// A regularised risk, and the point that the solver has reached. A later call starts from there.
pub(crate) struct Risk<'a> {
    basis: &'a Basis,
    /// Φ.
    design: Design<'a>,
    /// How many of the outputs are functions.
    functions: usize,
    /// Whether the functions have biases.
    pub(crate) has_bias: bool,
    /// A row an output: its coordinates θ, and then its bias. A constant has only the bias.
    point: Matrix,
    /// The outputs at that point: a row an example, a column an output.
    values: Matrix,
    /// Those of the last call.
    iterations: usize,
    /// Whether the last call ran out of iterations.
    stalled: bool,
    run: &'a Run,
}

/// The loss term of one pass, C·Σ wᵢ·L.
#[derive(Clone, Copy)]
struct LossTerm<'a> {
    loss: &'a dyn TotalLoss,
    c: f64,
    smoothing: f64,
}

impl<'a> Risk<'a> {
    /// The risk of `outputs` that are all 0, on `rows` of `gram`.
    pub(crate) fn new(
        gram: &'a dyn Gram,
        basis: &'a Basis,
        rows: &'a [usize],
        outputs: Outputs,
        run: &'a Run,
    ) -> Result<Self> {
        let count = outputs.functions + outputs.constants;
        Ok(Self {
            basis,
            design: basis.design(gram, rows, run)?,
            functions: outputs.functions,
            has_bias: true,
            point: Matrix::zeros(count, basis.rank() + 1),
            values: Matrix::zeros(rows.len(), count),
            iterations: 0,
            stalled: false,
            run,
        })
    }

    /// Minimises ½‖f‖² + `c`·`loss`, until a step would gain less than the share `tolerance`
    /// of the objective. Gives each output as a function. A constant has only a bias.
    pub(crate) fn minimise(
        &mut self,
        loss: &dyn TotalLoss,
        c: f64,
        smoothing: Smoothing,
        tolerance: f64,
    ) -> Result<Vec<Function>> {
        let narrowings = if loss.has_kinks() {
            let needed = (smoothing.first / smoothing.last).ln() / NARROWING.ln();
            needed.ceil().max(0.0) as i32
        } else {
            0
        };
        // The passes before the last only provide a start, so they are solved loosely.
        let loose_tolerance = tolerance.max(1e-5) * 10.0;

        self.iterations = 0;
        for left in (0..=narrowings).rev() {
            let done = f64::from(narrowings - left) / f64::from(narrowings + 1);
            self.run.progress("solving", done);
            let term = LossTerm {
                loss,
                c,
                smoothing: smoothing.last * NARROWING.powi(left),
            };
            let tolerance = if left == 0 {
                tolerance
            } else {
                loose_tolerance
            };
            self.stalled = false;
            while !self.descend(term, tolerance)? && !self.stalled {
                self.stalled = self.iterations >= MOST_ITERATIONS;
            }
        }

        let rank = self.basis.rank();
        let function = |output: &[f64]| Function {
            iterations: self.iterations,
            ..self.basis.function(&output[..rank], output[rank])
        };
        Ok(self.point.iter().map(function).collect())
    }

    /// The outputs that the last call of [`Self::minimise`] reached, a row an example.
    pub(crate) fn values(&self) -> &Matrix {
        &self.values
    }

    /// Warns if the last call of [`Self::minimise`] stalled.
    pub(crate) fn report_stall(&self) {
        if self.stalled {
            let cure = scale_or_lower("c");
            let message = message!["the solver stalled before it reached its tolerance; ", cure];
            self.run.remark(RemarkKind::Stall, message);
        }
    }

    /// Takes the iterations that one Hessian serves, and says whether the tolerance is met.
    fn descend(&mut self, term: LossTerm, tolerance: f64) -> Result<bool> {
        let mut derivatives = self.derivatives(term);
        let hessian = self.hessian(term, &derivatives.curvatures)?;
        let iterations = if hessian.is_complete() {
            COMPLETE_HESSIAN_ITERATIONS
        } else {
            PARTIAL_HESSIAN_ITERATIONS
        };
        let mut lbfgs = Lbfgs::new(hessian);
        let mut gradient = self.gradient(&derivatives.gradients)?;
        for _ in 0..iterations {
            let direction = lbfgs.direction(&gradient);
            // The Newton decrement ∇ᵀH⁻¹∇, which is twice what a full step should gain.
            let decrement = inner_product(&gradient, &direction);
            ensure!(
                decrement.is_finite(),
                "the loss overflows on this data; scale the data and labels, or lower c"
            );
            let penalty = 0.5 * self.penalised_product(&self.point, &self.point);
            if decrement <= tolerance * (derivatives.total_loss.abs() + penalty) {
                return Ok(true);
            }

            let direction_values = self.values_of(&direction)?;
            let length = self.step_length(term, &direction, &direction_values, decrement);
            if length == 0.0 {
                // Rounding hides whatever is left to gain.
                return Ok(true);
            }
            add_scaled(&mut self.point, -length, &direction);
            add_scaled(&mut self.values, -length, &direction_values);

            derivatives = self.derivatives(term);
            let new_gradient = self.gradient(&derivatives.gradients)?;
            let mut step = Matrix::zeros(direction.rows(), direction.columns());
            add_scaled(&mut step, -length, &direction);
            lbfgs.record(step, &gradient, &new_gradient);
            gradient = new_gradient;
            self.iterations += 1;
        }
        Ok(false)
    }

    fn derivatives(&self, term: LossTerm) -> Derivatives {
        term.loss.derivatives(&self.values, term.c, term.smoothing)
    }

    /// The objective's gradient, laid out as the point is: θ + Φᵀg for coordinates, Σg for a bias.
    fn gradient(&self, loss_gradients: &Matrix) -> Result<Matrix> {
        let rank = self.basis.rank();
        let functions: Vec<usize> = (0..self.functions).collect();
        let by_coordinate = self
            .design
            .adjoint(&loss_gradients.select_columns(&functions))?;

        let mut gradient = Matrix::zeros(self.point.rows(), rank + 1);
        for k in 0..gradient.rows() {
            let row = gradient.row_mut(k);
            let is_function = k < self.functions;
            if is_function {
                let terms = self.point.row(k).iter().zip(by_coordinate.row(k));
                for (entry, (of_penalty, of_loss)) in row.iter_mut().zip(terms) {
                    *entry = of_penalty + of_loss;
                }
            }
            if self.has_bias || !is_function {
                row[rank] = loss_gradients.iter().map(|example| example[k]).sum();
            }
        }
        Ok(gradient)
    }

    fn hessian(&self, term: LossTerm, curvatures: &Matrix) -> Result<Hessian> {
        // Where no example is on a curved stretch, a bias still needs a finite step. So it gets the
        // curvature of one example on a kink, or a trace if the loss is smooth.
        let least_curvature = if term.loss.has_kinks() {
            1.0 / term.smoothing
        } else {
            1e-9
        };
        Hessian::new(
            &self.design,
            curvatures,
            self.functions,
            self.has_bias,
            term.c * term.loss.example_weight() * least_curvature,
            self.run,
        )
    }

    /// ⟨a, b⟩ over the coordinates, without the biases.
    fn penalised_product(&self, a: &Matrix, b: &Matrix) -> f64 {
        let rank = self.basis.rank();
        let outputs = a.iter().zip(b.iter());
        outputs.map(|(a, b)| dot(&a[..rank], &b[..rank])).sum()
    }

    /// The outputs at each example that `direction` would give if it were the point. They are
    /// linear in the point, so this one product serves every length of step.
    fn values_of(&self, direction: &Matrix) -> Result<Matrix> {
        let rank = self.basis.rank();
        let coordinates = Matrix::from_fn(self.functions, rank, |k, j| direction.row(k)[j]);
        let unbiased = self.design.apply(&coordinates)?;
        // A constant has no column there.
        let value =
            |i: usize, k: usize| unbiased.row(i).get(k).unwrap_or(&0.0) + direction.row(k)[rank];
        Ok(Matrix::from_fn(unbiased.rows(), direction.rows(), value))
    }

    /// How far to step against `direction` d. At the length s, the objective has the derivative
    /// s·⟨d, d⟩ − ⟨θ, d⟩ − C·Σ wᵢ·L′·d(xᵢ), which at 0 is −`decrement`.
    fn step_length(
        &self,
        term: LossTerm,
        direction: &Matrix,
        direction_values: &Matrix,
        decrement: f64,
    ) -> f64 {
        let with_point = self.penalised_product(&self.point, direction);
        let with_itself = self.penalised_product(direction, direction);
        let derivative_at = |length: f64| {
            let LossTerm { loss, c, smoothing } = term;
            let of_loss = loss.derivative_along(&self.values, direction_values, length, smoothing);
            length * with_itself - with_point - c * of_loss
        };
        line_search(&derivative_at, -decrement)
    }
}
