//! Kernel discriminant analysis: linear discriminant analysis in the kernel's feature space, where every class has the
//! covariance (S + alpha·I)/N for the scatter S within classes and the total weight N.
//!
//! Its axes are combinations of the ridge regressions of the classes' indicators (optimal scoring).

use super::dense::{self, dot, product};
use super::{Axes, Expansion, Function, Learner, Link, Machine, Sample, ridge};
use crate::data::{Matrix, Task};
use crate::error::ensure;
use crate::gram::Gram;
use crate::spec::{Domain, Grid, Ladder};
use crate::stats::argmax;
use crate::{Result, Run, Spec};

pub(super) const DISCRIMINANT: Learner = Learner {
    name: "discriminant",
    task: Task::Classify,
    keys: &[
        ("alpha", Domain::Positive),
        ("components", Domain::Count(1, 1000)),
    ],
    cubic: true,
    grid: |spec, scales| {
        Grid::new(spec).ladder(
            "alpha",
            Ladder {
                unit: 0.3 * scales.spread,
                factor: 0.1,
                start: -1..=1,
                reach: -3..=5,
            },
        )
    },
    feasible: |spec, sample| {
        let (classes, asked) = (sample.classes()?.0.len(), spec.value_or("components", 0)?);
        ensure!(asked < classes, usage: "{classes} classes give at most {} discriminant components; ask for fewer", classes - 1);
        Ok(())
    },
    fit: |specs, gram, sample, run| {
        specs
            .iter()
            .map(|spec| fit(spec, gram, sample, run))
            .collect()
    },
};

/// The score of a class that the sample lacks.
const ABSENT: f64 = -1e30;

/// The combination of `functions` that each row of `weights` gives, plus its constant.
fn combine(
    functions: &[Function],
    weights: &Matrix,
    constants: &[f64],
    size: usize,
) -> Vec<Function> {
    let mut table = Matrix::zeros(functions.len(), size + 1);
    for (k, function) in functions.iter().enumerate() {
        function
            .terms
            .iter()
            .for_each(|&(row, alpha)| table.row_mut(k)[row] = alpha);
        table.row_mut(k)[size] = function.bias;
    }
    let function = |(own, constant): (&[f64], &f64)| {
        Function::new(
            own[..size].iter().copied().enumerate(),
            own[size] + constant,
        )
    };
    product(weights, &table)
        .iter()
        .zip(constants)
        .map(function)
        .collect()
}

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let ((names, codes), total) = (sample.classes()?, sample.weight(sample.rows));
    let priors: Vec<f64> = sample
        .by_class()?
        .iter()
        .map(|rows| sample.weight(rows) / total)
        .collect();
    let (classes, count) = (names.len(), names.len() - 1);
    // Centred indicators, each over the root of its prior, make the eigenproblem a symmetric one.
    let inverse: Vec<f64> = priors
        .iter()
        .map(|&prior| {
            if prior > 0.0 {
                prior.sqrt().recip()
            } else {
                0.0
            }
        })
        .collect();
    let targets = Matrix::from_fn(codes.len(), classes, |i, k| {
        (f64::from(codes[i] == k) - priors[k]) * inverse[k]
    });
    let solution = ridge::solve(
        gram,
        sample,
        &targets,
        (spec.value("alpha")?, true),
        &run.part(0.0, 0.9),
    )?;
    let (regressions, mut agreement) = (
        Expansion(solution.functions),
        Matrix::zeros(classes, classes),
    );
    for (&row, fitted) in sample.rows.iter().zip(
        regressions
            .evaluate(gram, sample.rows, &run.part(0.9, 1.0))?
            .iter(),
    ) {
        let share = sample.weights[row] / total * inverse[codes[row]];
        agreement
            .row_mut(codes[row])
            .iter_mut()
            .zip(fitted)
            .for_each(|(sum, fitted)| *sum += share * fitted);
    }
    let (values, mut vectors) = dense::eigen(agreement, run)?;
    // Along an axis of eigenvalue λ, the classes' means have the variance λ², and each class has λ(1 − λ).
    let values: Vec<f64> = values[..count]
        .iter()
        .map(|&v| if v > 1e-10 { v.min(1.0 - 1e-10) } else { 0.0 })
        .collect();
    let stretch = |j: usize| {
        if values[j] > 0.0 {
            (values[j] * (1.0 - values[j])).sqrt().recip()
        } else {
            0.0
        }
    };
    for j in 0..count {
        let sizes: Vec<f64> = vectors.row(j).iter().map(|x| x.abs()).collect();
        // Two classes keep their order along the axis; with more, the one that stands out most is on the right.
        let sign = vectors.row(j)[if classes == 2 { 1 } else { argmax(&sizes) }].signum();
        vectors.row_mut(j).iter_mut().for_each(|x| *x *= sign);
    }
    let axes = Matrix::from_fn(count, classes, |j, k| stretch(j) * vectors.row(j)[k]);
    let centres = Matrix::from_fn(classes, count, |k, j| {
        values[j] * axes.row(j)[k] * inverse[k]
    });
    let constant =
        |(centre, &prior): (&[f64], &f64)| (prior.ln() - 0.5 * dot(centre, centre)).max(ABSENT);
    let constants: Vec<f64> = centres.iter().zip(&priors).map(constant).collect();
    let functions = combine(
        &regressions.0,
        &product(&centres, &axes),
        &constants,
        codes.len(),
    );

    // The centres are orthogonal under the priors, so the classes' scores give the coordinates back.
    let mut eigenvalues: Vec<f64> = values.iter().map(|value| value / (1.0 - value)).collect();
    let back =
        |j: usize, k: usize| priors[k] * centres.row(k)[j] / eigenvalues[j].max(f64::MIN_POSITIVE);
    let map = Matrix::from_fn(spec.value_or("components", count)?, classes + 1, |j, k| {
        if k < classes {
            back(j, k)
        } else {
            -(0..classes).map(|k| back(j, k) * constants[k]).sum::<f64>()
        }
    });
    let total = eigenvalues.iter().sum();
    eigenvalues.truncate(map.rows());
    Ok(Machine {
        axes: Some(Axes {
            eigenvalues,
            total,
            map: Some(map),
        }),
        ..Machine::new(functions, Link::Highest)
    })
}
