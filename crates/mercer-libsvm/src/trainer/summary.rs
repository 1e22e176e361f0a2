//! The lines that LIBSVM prints on each problem that it solves.
//!
//! Each formulation also reports the parameter with which its twin has the same solution. For n
//! examples the two are tied by Σ|αᵢ| = C·nu·n.

use mercer::{Function, Result};

use super::Trainer;
use crate::model::Svm;
use crate::parameters::SvmType;

/// A coefficient that is within this share of its bound differs from it only by rounding.
const BOUND_TOLERANCE: f64 = 1e-9;

/// The parameter of the twin formulation.
struct Equivalent {
    name: &'static str,
    value: f64,
}

impl Equivalent {
    fn nu(function: &Function, cost: f64, examples: usize) -> Self {
        let value = absolute_sum(function) / (cost * examples as f64);
        Self { name: "nu", value }
    }
}

fn absolute_sum(function: &Function) -> f64 {
    let mut sum = 0.0;
    for (_, coefficient) in &function.terms {
        sum += coefficient.abs();
    }
    sum
}

fn is_at_bound(coefficient: f64, bound: f64) -> bool {
    coefficient.abs() >= bound * (1.0 - BOUND_TOLERANCE)
}

/// `bounds` limit the positive and the negative coefficients.
fn summary(function: &Function, equivalent: Option<Equivalent>, bounds: [f64; 2]) -> String {
    let mut bounded = 0;
    for &(_, coefficient) in &function.terms {
        let bound = bounds[usize::from(coefficient < 0.0)];
        bounded += usize::from(is_at_bound(coefficient, bound));
    }
    let objective = function.objective.unwrap_or(0.0);
    // Subtracting from 0 keeps a zero from being printed with a sign.
    let rho = 0.0 - function.bias;
    let mut text = format!(
        "*\noptimization finished, #iter = {}\n",
        function.iterations
    );
    if let Some(Equivalent { name, value }) = equivalent {
        text += &format!("{name} = {value:.6}\n");
    }
    text += &format!("obj = {objective:.6}, rho = {rho:.6}\n");
    text += &format!("nSV = {}, nBSV = {bounded}\n", function.terms.len());
    text
}

impl Trainer<'_> {
    /// For the `function` of a `pair` of classes that have this many `examples` between them.
    pub(super) fn print_pair_summary(
        &self,
        function: &Function,
        pair: [i32; 2],
        examples: usize,
        nu: f64,
    ) -> Result<()> {
        let parameters = self.parameters;
        let text = if parameters.svm_type == SvmType::NuSvc {
            let cost = absolute_sum(function) / (nu * examples as f64);
            let equivalent = Equivalent {
                name: "C",
                value: cost,
            };
            summary(function, Some(equivalent), [cost; 2])
        } else {
            let costs = pair.map(|class| parameters.cost * parameters.weight(class));
            // No nu matches classes that have different costs.
            let equivalent =
                (costs[0] == costs[1]).then(|| Equivalent::nu(function, costs[0], examples));
            summary(function, equivalent, costs)
        };
        self.session.print_summary(&text)
    }

    /// For a regressor or a one-class model that was trained on this many `examples`.
    pub(super) fn print_one_function_summary(
        &self,
        svm: &Svm,
        support: &[usize],
        examples: usize,
    ) -> Result<()> {
        // The width of the tube costs a prediction, which a quiet run is spared.
        if self.session.quiet {
            return Ok(());
        }
        let function = &svm.functions[0];
        let cost = self.parameters.cost;
        let text = match svm.svm_type {
            SvmType::OneClass => summary(function, None, [1.0; 2]),
            SvmType::NuSvr => {
                let equivalent = Equivalent {
                    name: "epsilon",
                    value: self.tube_half_width(svm, support)?,
                };
                summary(function, Some(equivalent), [cost; 2])
            }
            _ => {
                let equivalent = Equivalent::nu(function, cost, examples);
                summary(function, Some(equivalent), [cost; 2])
            }
        };
        self.session.print_summary(&text)
    }

    /// The epsilon that nu-SVR found. Free support vectors lie on the tube's edge, so it is their
    /// mean error. Bounded ones lie outside, so without free ones it is their least error.
    fn tube_half_width(&self, svm: &Svm, support: &[usize]) -> Result<f64> {
        let mut free = Vec::new();
        for &(vector, coefficient) in &svm.functions[0].terms {
            if !is_at_bound(coefficient, self.parameters.cost) {
                free.push(support[vector]);
            }
        }
        let rows = if free.is_empty() { support } else { &free };
        let predicted = self.predict(svm, rows, false)?.decisions;
        let truth = rows.iter().map(|&row| self.examples.labels[row]);
        let errors = truth
            .zip(predicted)
            .map(|(truth, predicted)| (truth - predicted).abs());
        Ok(if free.is_empty() {
            errors.reduce(f64::min).unwrap_or(0.0)
        } else {
            errors.sum::<f64>() / free.len() as f64
        })
    }
}
