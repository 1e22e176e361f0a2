//! L-BFGS with an exact line search, preconditioned by a recent Hessian.
//!
//! An iteration costs two passes over the examples, so time is linear in their number at a fixed rank.

use mercer_linalg::Cholesky;
use rayon::prelude::*;

use super::Loss;
use crate::data::Matrix;
use crate::gram::Gram;
use crate::learner::basis::{Basis, Design};
use crate::learner::{Function, dense};
use crate::{Error, Result, Run, parallel};

/// Iterations between new Hessians, if those cover every coordinate and if they cover only the first.
const MEMORY: [usize; 2] = [12, 36];
const MOST_ITERATIONS: usize = 1000;
const CHUNK: usize = 8192;

/// A regularised risk, and the point that the solver has reached. A later call starts from there.
pub(crate) struct Risk<'a> {
    basis: &'a Basis,
    design: Design<'a>,
    rows: &'a [usize],
    /// The target and the weight of each row.
    cases: Vec<(f64, f64)>,
    /// The values that the loss sees are those of this many functions, and then some free constants.
    functions: usize,
    /// Whether the functions have biases, which are not penalised.
    pub(crate) intercept: bool,
    /// For each value, its weights in the basis and then its bias.
    point: Matrix,
    /// A row an example, a column a value.
    values: Matrix,
    iterations: usize,
    /// Whether the last call ran out of iterations.
    pub(crate) stalled: bool,
    run: &'a Run,
}

/// The loss in force.
#[derive(Clone, Copy)]
struct Stage<'a> {
    loss: &'a dyn Loss,
    c: f64,
    smoothing: f64,
}

/// An estimate of the Hessian, which all functions share.
struct Hessian {
    /// For the first coordinates and the bias.
    factor: Cholesky,
    /// The diagonal for the other coordinates, without the penalty.
    tail: Vec<f64>,
    /// The curvature of each free constant.
    constants: Vec<f64>,
}

impl Hessian {
    /// Multiplies `direction` by the inverse.
    fn solve(&self, direction: &mut Matrix) {
        let (functions, rank) = (
            direction.rows() - self.constants.len(),
            direction.columns() - 1,
        );
        let head = rank - self.tail.len();
        let mut first = Matrix::from_fn(functions, head + 1, |k, j| {
            direction.row(k)[if j < head { j } else { rank }]
        });
        self.factor.solve(first.values_mut());
        for (k, solved) in first.iter().enumerate() {
            let own = direction.row_mut(k);
            own[..head].copy_from_slice(&solved[..head]);
            own[head..]
                .iter_mut()
                .zip(&self.tail)
                .for_each(|(own, curvature)| *own /= 1.0 + curvature);
            own[rank] = solved[head];
        }
        (functions..)
            .zip(&self.constants)
            .for_each(|(k, curvature)| direction.row_mut(k)[rank] /= curvature);
    }
}

fn dot(a: &Matrix, b: &Matrix) -> f64 {
    dense::dot(a.values(), b.values())
}

fn add(to: &mut Matrix, factor: f64, other: &Matrix) {
    to.values_mut()
        .iter_mut()
        .zip(other.values())
        .for_each(|(to, other)| *to += factor * other);
}

impl<'a> Risk<'a> {
    /// `cases` holds the target and weight of each of `rows`. The loss will see `functions` + `constants` values.
    pub(crate) fn new(
        gram: &'a dyn Gram,
        basis: &'a Basis,
        rows: &'a [usize],
        cases: Vec<(f64, f64)>,
        (functions, constants): (usize, usize),
        run: &'a Run,
    ) -> Result<Self> {
        let (point, values) = (
            Matrix::zeros(functions + constants, basis.rank() + 1),
            Matrix::zeros(rows.len(), functions + constants),
        );
        let design = basis.design(gram, rows, run)?;
        Ok(Self {
            basis,
            design,
            rows,
            cases,
            functions,
            intercept: true,
            point,
            values,
            iterations: 0,
            stalled: false,
            run,
        })
    }

    /// Minimises ½‖f‖² + `c`·Σ wᵢ·loss until a step would gain less than `tolerance` of the objective. Kinks are
    /// smoothed over `widths.0` at first and `widths.1` at last. Gives the functions, and then the constants as biases.
    pub(crate) fn minimise(
        &mut self,
        loss: &dyn Loss,
        c: f64,
        widths: (f64, f64),
        tolerance: f64,
    ) -> Result<Vec<Function>> {
        let stages = if loss.has_kinks() {
            ((widths.0 / widths.1).ln() / 4_f64.ln()).ceil().max(0.0) as i32
        } else {
            0
        };
        self.iterations = 0;
        for left in (0..=stages).rev() {
            self.run
                .progress("solving", f64::from(stages - left) / f64::from(stages + 1));
            let stage = Stage {
                loss,
                c,
                smoothing: widths.1 * 4_f64.powi(left),
            };
            self.stalled = false;
            while !self.descend(
                stage,
                if left == 0 {
                    tolerance
                } else {
                    tolerance.max(1e-5) * 10.0
                },
            )? && !self.stalled
            {
                self.stalled = self.iterations >= MOST_ITERATIONS;
            }
        }
        let (rank, iterations) = (self.basis.rank(), self.iterations);
        Ok(self
            .point
            .iter()
            .map(|own| Function {
                iterations,
                ..self.basis.function(&own[..rank], own[rank])
            })
            .collect())
    }

    /// The total loss at the current values, with its slopes and curvatures.
    fn derivatives(&self, stage: Stage) -> (f64, Matrix, Matrix) {
        let outputs = self.values.columns();
        let (mut slopes, mut curvatures) = (
            Matrix::zeros(self.rows.len(), outputs),
            Matrix::zeros(self.rows.len(), outputs),
        );
        let chunks = slopes
            .values_mut()
            .par_chunks_mut(CHUNK * outputs)
            .zip(curvatures.values_mut().par_chunks_mut(CHUNK * outputs));
        let chunk = |(index, (slopes, curvatures)): (usize, (&mut [f64], &mut [f64]))| {
            let one = |(i, (slopes, curvatures)): (usize, (&mut [f64], &mut [f64]))| {
                let (target, weight) = self.cases[i];
                let loss = stage.loss.evaluate(
                    target,
                    self.values.row(i),
                    stage.smoothing,
                    slopes,
                    curvatures,
                );
                slopes
                    .iter_mut()
                    .chain(curvatures)
                    .for_each(|derivative| *derivative *= stage.c * weight);
                stage.c * weight * loss
            };
            (index * CHUNK..)
                .zip(
                    slopes
                        .chunks_mut(outputs)
                        .zip(curvatures.chunks_mut(outputs)),
                )
                .map(one)
                .sum::<f64>()
        };
        (
            chunks
                .enumerate()
                .map(chunk)
                .collect::<Vec<_>>()
                .iter()
                .sum(),
            slopes,
            curvatures,
        )
    }

    /// ⟨a, b⟩ over the penalised coordinates.
    fn penalty(&self, a: &Matrix, b: &Matrix) -> f64 {
        let rank = self.basis.rank();
        a.iter()
            .zip(b.iter())
            .map(|(a, b)| a[..rank].iter().zip(b).map(|(a, b)| a * b).sum::<f64>())
            .sum()
    }

    fn gradient(&self, slopes: &Matrix) -> Result<Matrix> {
        let (rank, sums) = (
            self.basis.rank(),
            self.design
                .adjoint(&slopes.select_columns(&(0..self.functions).collect::<Vec<_>>()))?,
        );
        Ok(Matrix::from_fn(
            self.point.rows(),
            rank + 1,
            |k, j| match (k < self.functions, j < rank) {
                (true, true) => self.point.row(k)[j] + sums.row(k)[j],
                (true, false) if !self.intercept => 0.0,
                (false, true) => 0.0,
                (_, false) => slopes.iter().map(|slopes| slopes[k]).sum(),
            },
        ))
    }

    fn hessian(&self, curvatures: &Matrix, stage: Stage) -> Result<Hessian> {
        let mean = |own: &[f64]| own[..self.functions].iter().sum::<f64>() / self.functions as f64;
        let (moments, tail) = self
            .design
            .curvature(&curvatures.iter().map(mean).collect::<Vec<_>>())?;
        let bias = moments.rows() - 1;
        // Where no example is on a curved stretch, a bias still needs a finite step.
        let floor = stage.c
            * self.cases[0].1
            * if stage.loss.has_kinks() {
                1.0 / stage.smoothing
            } else {
                1e-9
            };
        let entry = |i: usize, j: usize| match (i == j, i.max(j) == bias) {
            (true, true) => moments.row(i)[j] * (1.0 + 1e-11) + floor,
            (true, false) => moments.row(i)[j] * (1.0 + 1e-11) + 1.0,
            (false, true) if !self.intercept => 0.0,
            (false, _) => moments.row(i)[j],
        };
        let overflow = || {
            Error::data(
                "the loss overflows or is not convex on this data; scale the data and labels, or lower c",
            )
        };
        let constant = |k: usize| curvatures.iter().map(|own| own[k]).sum::<f64>() + floor;
        let constants = (self.functions..self.point.rows()).map(constant).collect();
        Ok(Hessian {
            factor: dense::factor(bias + 1, entry, self.run)?.ok_or_else(overflow)?,
            tail,
            constants,
        })
    }

    /// Takes up to [`MEMORY`] steps under one Hessian, and says whether the tolerance is met.
    fn descend(&mut self, stage: Stage, tolerance: f64) -> Result<bool> {
        let (mut loss, mut slopes, curvatures) = self.derivatives(stage);
        let (hessian, rank) = (self.hessian(&curvatures, stage)?, self.basis.rank());
        let (mut gradient, mut history): (_, Vec<(Matrix, Matrix, f64)>) =
            (self.gradient(&slopes)?, Vec::new());
        for _ in 0..MEMORY[usize::from(!hessian.tail.is_empty())] {
            let (mut direction, mut shares) = (gradient.clone(), Vec::new());
            for (step, change, product) in history.iter().rev() {
                shares.push(dot(step, &direction) / product);
                add(&mut direction, -shares[shares.len() - 1], change);
            }
            hessian.solve(&mut direction);
            for ((step, change, product), share) in history.iter().zip(shares.into_iter().rev()) {
                let correction = share - dot(change, &direction) / product;
                add(&mut direction, correction, step);
            }
            let (promise, size) = (
                dot(&gradient, &direction),
                loss.abs() + 0.5 * self.penalty(&self.point, &self.point),
            );
            crate::error::ensure!(
                promise.is_finite(),
                "the loss overflows on this data; scale the data and labels, or lower c"
            );
            if promise <= tolerance * size {
                return Ok(true);
            }
            let moved = self
                .design
                .apply(&Matrix::from_fn(self.functions, rank, |k, j| {
                    direction.row(k)[j]
                }))?;
            let moved = Matrix::from_fn(moved.rows(), direction.rows(), |i, k| {
                moved.row(i).get(k).unwrap_or(&0.0) + direction.row(k)[rank]
            });
            let length = self.line_search(stage, &direction, &moved, promise);
            if length == 0.0 {
                return Ok(true);
            }
            add(&mut self.point, -length, &direction);
            add(&mut self.values, -length, &moved);
            (loss, slopes, _) = self.derivatives(stage);
            let (fresh, mut step) = (
                self.gradient(&slopes)?,
                Matrix::zeros(direction.rows(), rank + 1),
            );
            let mut change = fresh.clone();
            add(&mut change, -1.0, &gradient);
            add(&mut step, -length, &direction);
            let product = dot(&step, &change);
            history.extend((product > 0.0).then_some((step, change, product)));
            (gradient, self.iterations) = (fresh, self.iterations + 1);
        }
        Ok(false)
    }

    /// The length of the step against `direction` at which the objective stops falling. Its slope at 0 is −`promise`.
    fn line_search(&self, stage: Stage, direction: &Matrix, moved: &Matrix, promise: f64) -> f64 {
        let (across, along, outputs) = (
            self.penalty(&self.point, direction),
            self.penalty(direction, direction),
            direction.rows(),
        );
        let slope = |length: f64| {
            let chunk = |(index, cases): (usize, &[(f64, f64)])| {
                let [mut values, mut slopes, mut curvatures] = [(); 3].map(|()| vec![0.0; outputs]);
                let one = |(i, &(target, weight)): (usize, &(f64, f64))| {
                    values
                        .iter_mut()
                        .zip(self.values.row(i))
                        .zip(moved.row(i))
                        .for_each(|((out, at), by)| *out = at - length * by);
                    stage.loss.evaluate(
                        target,
                        &values,
                        stage.smoothing,
                        &mut slopes,
                        &mut curvatures,
                    );
                    weight
                        * slopes
                            .iter()
                            .zip(moved.row(i))
                            .map(|(slope, by)| slope * by)
                            .sum::<f64>()
                };
                (index * CHUNK..).zip(cases).map(one).sum::<f64>()
            };
            length * along
                - across
                - stage.c
                    * parallel::map(self.cases.chunks(CHUNK).enumerate(), chunk)
                        .iter()
                        .sum::<f64>()
        };
        let (mut low, mut high, mut length) = ((0.0, -promise), (f64::INFINITY, f64::NAN), 1.0);
        for round in 0..80 {
            match slope(length) {
                slope if slope.abs() <= 0.01 * promise => return length,
                slope if slope < 0.0 => low = (length, slope),
                slope => high = (length, slope),
            }
            // Secant steps alternate with halving, which also backs away from an overflow.
            let secant = low.0 + (high.0 - low.0) * low.1 / (low.1 - high.1);
            length = if high.0.is_infinite() {
                3.0 * length
            } else if round % 2 == 0 && secant > low.0 {
                secant
            } else {
                (low.0 + high.0) / 2.0
            };
        }
        low.0
    }
}
