//! Kernel principal component analysis. Without centring, its axes are the empirical Mercer eigenfunctions.

use mercer_linalg::{Leading, leading_eigen};

use super::basis::Basis;
use super::dense::{self, INDEFINITE, Operator, ROUNDING, dot};
use super::{Axes, Function, Learner, Link, Machine, Sample};
use crate::data::{Matrix, Task};
use crate::error::ensure;
use crate::gram::{self, Gram};
use crate::random::Random;
use crate::spec::{Domain, Grid};
use crate::{Error, Result, Run, Spec};

pub(super) const PCA: Learner = Learner {
    name: "pca",
    task: Task::Describe,
    keys: &[
        ("components", Domain::Count(1, 100_000)),
        ("center", Domain::Flag),
        ("whiten", Domain::Flag),
    ],
    cubic: true,
    grid: |spec, _| Grid::new(spec).default("components", 2),
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| {
        specs
            .iter()
            .map(|spec| fit(spec, gram, sample, run))
            .collect()
    },
};

/// Up to this many examples, and ten more for each component, a full decomposition is quicker than a partial one.
const SMALL: usize = 200;
/// A full decomposition runs on one thread and shows no progress, so above this size it serves only for a large share
/// of all components.
const LARGE: usize = 1500;

/// Unit axes with their variances, largest first, and the total variance.
type Components = (Vec<(f64, Function)>, f64);

/// One analysis.
struct Analysis<'a> {
    gram: &'a dyn Gram,
    rows: &'a [usize],
    /// Each row's share of the weight.
    shares: Vec<f64>,
    count: usize,
    center: bool,
    run: &'a Run,
}

impl Analysis<'_> {
    /// The mean of k(x, x). Variances far below it are rounding.
    fn scale(&self) -> f64 {
        self.rows
            .iter()
            .zip(&self.shares)
            .map(|(&row, share)| share * self.gram.diagonal(row))
            .sum()
    }

    /// The eigenpairs of S·K·S, where S holds the roots of the shares, with K centred if that is wanted. `means` holds
    /// each row's mean kernel value, or else zeros, and `mean` the mean of those.
    fn eigenpairs(
        &self,
        operator: &Operator,
        roots: &[f64],
        means: &[f64],
        mean: f64,
    ) -> Result<Leading> {
        let (size, run) = (self.rows.len(), self.run);
        let what = format!("finding {} components of {size} examples", self.count);
        if size <= (SMALL + 10 * self.count).min(LARGE.max(5 * self.count)) {
            run.afford(
                48.0 * (size as f64).powi(2),
                &what,
                "set --rank, or ask for fewer",
            )?;
            let block = gram::block(self.gram, self.rows, self.rows, run)?;
            let entry = |i: usize, j: usize| {
                roots[i] * roots[j] * (block.row(i)[j] - means[i] - means[j] + mean)
            };
            let (values, vectors) = dense::eigen(Matrix::from_fn(size, size, entry), run)?;
            return Ok(Leading {
                least: values[size - 1],
                values,
                vectors: vectors.into_values(),
                converged: true,
            });
        }
        run.afford(
            32.0 * size as f64 * (4 * self.count + 160) as f64,
            &what,
            "set --rank, or ask for fewer",
        )?;
        let apply = |block: &[f64]| {
            let scaled = Matrix::from_fn(block.len() / size, size, |k, i| {
                roots[i] * block[k * size + i]
            });
            let mut images = operator.apply(&scaled, run)?;
            for (k, own) in scaled.iter().enumerate() {
                let (sum, pull) = (own.iter().sum::<f64>(), dot(own, means));
                for (i, image) in images.row_mut(k).iter_mut().enumerate() {
                    *image = roots[i] * (*image - (means[i] - mean) * sum - pull);
                }
            }
            Ok(images.into_values())
        };
        let mut random = Random::new(run.seed, "eigenvectors");
        leading_eigen(size, self.count, &mut || random.uniform() - 0.5, &apply)?
            .ok_or_else(|| Error::data(dense::OVERFLOW))
    }

    fn exact(&self) -> Result<Components> {
        let (size, scale, operator) = (
            self.rows.len(),
            self.scale(),
            Operator::new(self.gram, self.rows, self.run)?,
        );
        let roots: Vec<f64> = self.shares.iter().map(|share| share.sqrt()).collect();
        let shares = Matrix::from_fn(
            1,
            size,
            |_, i| if self.center { self.shares[i] } else { 0.0 },
        );
        let means = operator.apply(&shares, self.run)?.into_values();
        let mean = dot(&means, &self.shares);
        let Leading {
            values,
            vectors,
            least,
            converged,
        } = self.eigenpairs(&operator, &roots, &means, mean)?;
        ensure!(least >= -ROUNDING * scale.abs(), "{INDEFINITE}");
        if !converged {
            self.run.warn("the eigenvalues lie too close to tell apart, so the axes are approximate; lower gamma");
        }
        let component = |(&value, vector): (&f64, &[f64])| {
            let mut alphas: Vec<f64> = vector
                .iter()
                .zip(&roots)
                .map(|(x, root)| x * root / value.sqrt())
                .collect();
            // The centred features' coefficients, as coefficients of the plain ones.
            let sum: f64 = alphas.iter().sum();
            alphas
                .iter_mut()
                .zip(shares.values())
                .for_each(|(alpha, share)| *alpha -= sum * share);
            (
                value,
                Function::new(
                    self.rows.iter().copied().zip(alphas.iter().copied()),
                    -dot(&alphas, &means),
                ),
            )
        };
        let floor = (1e-13 * scale).max(-2.0 * least);
        let pairs = values
            .iter()
            .zip(vectors.chunks(size))
            .take(self.count)
            .take_while(|pair| *pair.0 > floor);
        Ok((pairs.map(component).collect(), scale - mean))
    }

    fn low_rank(&self, rank: usize) -> Result<Components> {
        let basis = Basis::random(self.gram, self.rows, rank, self.run)?;
        let weighted: Vec<(usize, f64)> = self
            .rows
            .iter()
            .copied()
            .zip(self.shares.iter().copied())
            .collect();
        let (rank, moments) = (
            basis.rank(),
            basis.moments(self.gram, &weighted, &Matrix::default(), self.run)?,
        );
        let means: Vec<f64> = moments.row(rank)[..rank]
            .iter()
            .map(|mean| mean * f64::from(self.center))
            .collect();
        let (values, vectors) = dense::eigen(
            Matrix::from_fn(rank, rank, |i, j| moments.row(i)[j] - means[i] * means[j]),
            self.run,
        )?;
        let scale = self.scale();
        let pairs = values
            .iter()
            .zip(vectors.iter())
            .take(self.count)
            .take_while(|pair| *pair.0 > 1e-11 * scale);
        let component = |(&value, vector): (&f64, &[f64])| {
            (value, basis.function(vector, -dot(vector, &means)))
        };
        Ok((pairs.map(component).collect(), scale - dot(&means, &means)))
    }
}

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let (count, whiten, weight) = (
        spec.value("components")?,
        spec.value_or("whiten", false)?,
        sample.weight(sample.rows),
    );
    let shares = sample
        .rows
        .iter()
        .map(|&row| sample.weights[row] / weight)
        .collect();
    let analysis = Analysis {
        gram,
        rows: sample.rows,
        shares,
        count,
        center: spec.value_or("center", true)?,
        run,
    };
    let (mut components, total) = sample
        .rank
        .map_or_else(|| analysis.exact(), |rank| analysis.low_rank(rank))?;
    if components.len() < count {
        run.note(format!(
            "the data has rank {}, so the later components are 0",
            components.len()
        ));
    }
    components.resize(count, (0.0, Function::default()));
    // The largest coefficient is made positive, as an eigenvector's sign is arbitrary.
    let function = |(variance, function): &(f64, Function)| {
        let largest = function
            .terms
            .iter()
            .map(|term| term.1)
            .max_by(|a, b| a.abs().total_cmp(&b.abs()));
        let unit = if whiten && *variance > 0.0 {
            variance.sqrt()
        } else {
            1.0
        };
        function.affine(largest.map_or(1.0, f64::signum) / unit, 0.0)
    };
    let axes = Axes {
        eigenvalues: components.iter().map(|component| component.0).collect(),
        total,
        map: None,
    };
    Ok(Machine {
        axes: Some(axes),
        ..Machine::new(components.iter().map(function).collect(), Link::Coordinates)
    })
}
