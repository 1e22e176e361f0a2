//! Kernel discriminant analysis: linear discriminant analysis in the kernel's feature space. Every
//! class has the covariance (S + alpha·I)/N, for the scatter S within classes and total weight N.
//!
//! It is computed by *optimal scoring*:
//!
//! 1. Ridge regression fits each class's indicator.
//! 2. The eigenvectors of the indicators' covariance with those fits combine the fits into axes.
//! 3. In the coordinates z along those axes every class has the covariance I. So a class with the
//!    centre μ and the prior π has the score ⟨μ, z⟩ − ½‖μ‖² + log π, its log-probability.

use super::dense::{self, dot, product};
use super::ridge::{self, Bias};
use super::{Axes, Expansion, Function, Learner, Link, Machine, Sample, Tuning, fit_each};
use crate::data::{Matrix, Task};
use crate::error::ensure;
use crate::gram::Gram;
use crate::spec::{Domain, Grid, Ladder};
use crate::stage::Stage;
use crate::stats::argmax;
use crate::{Result, Run, Spec};

/// The score of a class that the sample lacks. It stands in for log 0, and is finite.
const ABSENT_SCORE: f64 = -1e30;
/// Eigenvalues lie between 0 and 1. One this near to 0 is rounding, and one is kept this far from
/// 1, where a class would have no variance.
const EIGENVALUE_MARGIN: f64 = 1e-10;

pub(super) const DISCRIMINANT: Learner = Learner {
    name: "discriminant",
    task: Task::Classify,
    keys: &[
        ("alpha", Domain::Positive),
        ("components", Domain::Count(1, 1000)),
    ],
    cubic: true,
    tuning: Tuning::Folds,
    grid: |spec, scales| {
        let alphas = Ladder {
            unit: 0.3 * scales.spread,
            factor: 0.1,
            start: -1..=1,
            reach: -3..=5,
        };
        Grid::new(spec).ladder("alpha", alphas)
    },
    feasible: |spec, sample| {
        let (names, _) = sample.classes()?;
        let classes = names.len();
        ensure!(
            spec.value_or("components", 0)? < classes,
            usage: "{classes} classes give at most {} discriminant components; ask for fewer",
            classes - 1
        );
        Ok(())
    },
    fit: |specs, gram, sample, run| fit_each(fit, specs, gram, sample, run),
};

/// The classes of a sample.
struct Classes<'a> {
    /// The class of every row of the Gram matrix.
    codes: &'a [usize],
    /// π, each class's share of the weight.
    priors: Vec<f64>,
    /// 1/√π, or 0 for a class that the sample lacks. Indicators that are scaled by it make the
    /// eigenproblem a symmetric one.
    scales: Vec<f64>,
}

impl<'a> Classes<'a> {
    fn of(sample: &Sample<'a>) -> Result<Self> {
        let (_, codes) = sample.classes()?;
        let total_weight = sample.weight(sample.rows);
        let mut priors = Vec::new();
        let mut scales = Vec::new();
        for rows in sample.by_class()? {
            let prior = sample.weight(&rows) / total_weight;
            priors.push(prior);
            scales.push(if prior > 0.0 {
                prior.sqrt().recip()
            } else {
                0.0
            });
        }
        Ok(Self {
            codes,
            priors,
            scales,
        })
    }

    fn count(&self) -> usize {
        self.priors.len()
    }

    /// The centred and scaled indicators: a row an example, a column a class.
    fn indicators(&self) -> Matrix {
        Matrix::from_fn(self.codes.len(), self.count(), |i, class| {
            (f64::from(self.codes[i] == class) - self.priors[class]) * self.scales[class]
        })
    }

    /// The covariance of the indicators with their `fitted` values at the sample's rows. The fits
    /// have mean 0, so the indicators need no centring here.
    fn covariance_with(&self, fitted: &Matrix, sample: &Sample) -> Matrix {
        let mut covariance = Matrix::zeros(self.count(), self.count());
        for ((&row, share), fitted) in sample.rows.iter().zip(sample.shares()).zip(fitted.iter()) {
            let class = self.codes[row];
            let weight = share * self.scales[class];
            for (sum, value) in covariance.row_mut(class).iter_mut().zip(fitted) {
                *sum += weight * value;
            }
        }
        covariance
    }
}

/// The discriminant axes, which are one fewer than the classes.
struct Discriminants {
    /// A row an axis, with a weight for each class's regression.
    axes: Matrix,
    /// μ, a row a class.
    centres: Matrix,
    /// The variance of the centres along each axis, largest first.
    separations: Vec<f64>,
}

impl Discriminants {
    fn new(covariance: Matrix, classes: &Classes, run: &Run) -> Result<Self> {
        let axis_count = classes.count() - 1;
        let (mut eigenvalues, vectors) = dense::eigen(covariance, run)?;
        eigenvalues.truncate(axis_count);

        // Along an eigenvector with the eigenvalue λ, the centres have the variance λ², and each
        // class has λ(1 − λ). It is stretched to make that 1.
        let mut axes = Matrix::zeros(axis_count, classes.count());
        for (j, (eigenvalue, vector)) in eigenvalues.iter_mut().zip(vectors.iter()).enumerate() {
            let mut stretch = 0.0;
            if *eigenvalue > EIGENVALUE_MARGIN {
                *eigenvalue = eigenvalue.min(1.0 - EIGENVALUE_MARGIN);
                stretch = (*eigenvalue * (1.0 - *eigenvalue)).sqrt().recip();
            } else {
                *eigenvalue = 0.0;
            }
            let sign = orientation(vector);
            for (weight, entry) in axes.row_mut(j).iter_mut().zip(vector) {
                *weight = stretch * (entry * sign);
            }
        }
        let centres = Matrix::from_fn(classes.count(), axis_count, |class, j| {
            eigenvalues[j] * axes.row(j)[class] * classes.scales[class]
        });
        let separations = eigenvalues.iter().map(|value| value / (1.0 - value));
        Ok(Self {
            axes,
            centres,
            separations: separations.collect(),
        })
    }

    /// The first `count` axes, as functions of the classes' scores, which have these `offsets`.
    ///
    /// The model keeps only the scores. The centres are orthogonal under the priors, so coordinate
    /// j is Σ π·μⱼ·(score − offset) over the classes, divided by the axis's separation.
    fn projection(&self, count: usize, priors: &[f64], offsets: &[f64]) -> Axes {
        let classes = priors.len();
        let mut map = Matrix::zeros(count, classes + 1);
        for j in 0..count {
            let separation = self.separations[j].max(f64::MIN_POSITIVE);
            let row = map.row_mut(j);
            for (class, prior) in priors.iter().enumerate() {
                row[class] = prior * self.centres.row(class)[j] / separation;
            }
            row[classes] = -dot(&row[..classes], offsets);
        }
        Axes {
            eigenvalues: self.separations[..count].to_vec(),
            total: self.separations.iter().sum(),
            map: Some(map),
        }
    }
}

/// The sign to give an eigenvector, whose own is arbitrary. Two classes keep their order along the
/// axis. With more, the one that stands out most is on the right.
fn orientation(vector: &[f64]) -> f64 {
    let sizes: Vec<f64> = vector.iter().map(|entry| entry.abs()).collect();
    let rightmost = if vector.len() == 2 { 1 } else { argmax(&sizes) };
    vector[rightmost].signum()
}

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let [solving, predicting] = run.stages([Stage::Solve, Stage::Predict]);
    let classes = Classes::of(sample)?;
    let alpha = spec.value("alpha")?;
    let indicators = classes.indicators();
    let solution = ridge::solve(gram, sample, &indicators, alpha, Bias::Free, &solving)?;
    let regressions = Expansion(solution.functions);

    let fitted = regressions.evaluate(gram, sample.rows, &predicting)?;
    let covariance = classes.covariance_with(&fitted, sample);
    let discriminants = Discriminants::new(covariance, &classes, run)?;

    let mut offsets = Vec::new();
    for (centre, prior) in discriminants.centres.iter().zip(&classes.priors) {
        offsets.push((prior.ln() - 0.5 * dot(centre, centre)).max(ABSENT_SCORE));
    }
    let weights = product(&discriminants.centres, &discriminants.axes);
    let scores = combine(
        regressions.functions(),
        &weights,
        &offsets,
        indicators.rows(),
    );

    let components = spec.value_or("components", classes.count() - 1)?;
    Ok(Machine {
        axes: Some(discriminants.projection(components, &classes.priors, &offsets)),
        ..Machine::new(scores, Link::Highest)
    })
}

/// The combination of `functions` that each row of `weights` gives, plus its offset. Their terms
/// are numbered below `examples`.
fn combine(
    functions: &[Function],
    weights: &Matrix,
    offsets: &[f64],
    examples: usize,
) -> Vec<Function> {
    // A row a function: its coefficient at every example, and then its bias.
    let mut table = Matrix::zeros(functions.len(), examples + 1);
    for (k, function) in functions.iter().enumerate() {
        let row = table.row_mut(k);
        for &(example, alpha) in &function.terms {
            row[example] = alpha;
        }
        row[examples] = function.bias;
    }
    let mut combined = Vec::new();
    for (row, offset) in product(weights, &table).iter().zip(offsets) {
        let terms = row[..examples].iter().copied().enumerate();
        combined.push(Function::new(terms, row[examples] + offset));
    }
    combined
}
