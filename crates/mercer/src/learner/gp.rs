//! Gaussian process regression. The standardised targets have the covariance amplitude·K + noise·W⁻¹.

use std::f64::consts::TAU;

use super::dense::{self, JITTERS, Spectrum, dot, product};
use super::ridge::{self, System};
use super::{Function, Learner, Link, Machine, Sample};
use crate::data::{Matrix, Task};
use crate::gram::{self, Gram};
use crate::run::Meter;
use crate::spec::{Domain, Grid, tidy};
use crate::{Result, Run, Spec};

pub(super) const GP: Learner = Learner {
    name: "gp",
    task: Task::Regress,
    keys: &[
        ("noise", Domain::NonNegative),
        ("amplitude", Domain::Positive),
        ("normalize", Domain::Flag),
    ],
    cubic: true,
    grid: |spec, _| Grid::new(spec),
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| {
        specs
            .iter()
            .map(|spec| fit(spec, gram, sample, run))
            .collect()
    },
};

/// How far the support examples lower the variance at x, which is kᵀBk for their kernel values k with x.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reduction {
    /// B is the inverse of their matrix with these added to its diagonal. It is factored when needed, as a model file
    /// would be quadratic in size if it held that.
    Exact(Vec<f64>),
    /// B itself.
    LowRank(Matrix),
}

/// What a Gaussian process's variances need.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Posterior {
    /// For each target a row: the amplitude and the noise, as variances in its own units.
    pub(crate) variances: Matrix,
    pub(crate) reduction: Reduction,
}

impl Posterior {
    /// The deviation of each target's function at each column of `across`, whose rows are the support examples.
    /// `own` holds each column's kernel value with itself, and `among` gives the support's own matrix.
    pub(crate) fn deviations(
        &self,
        across: &dyn Gram,
        mut own: Vec<f64>,
        among: impl FnOnce(&Run) -> Result<std::sync::Arc<dyn Gram>>,
        run: &Run,
    ) -> Result<Matrix> {
        let [support, asked] =
            [across.shape().0, own.len()].map(|count| (0..count).collect::<Vec<_>>());
        let explained: Box<dyn Fn(Matrix) -> Vec<f64>> = match &self.reduction {
            Reduction::Exact(extra) => {
                let among = among(&run.part(0.0, 0.1))?;
                let factor =
                    dense::factor_gram(&*among, &support, extra, &JITTERS, &run.part(0.1, 0.5))?.0;
                Box::new(move |mut values| {
                    factor.forward_while(values.values_mut(), &|| !run.cancelled());
                    values.iter().map(|row| dot(row, row)).collect()
                })
            }
            Reduction::LowRank(matrix) => Box::new(|values| {
                product(&values, matrix)
                    .iter()
                    .zip(values.iter())
                    .map(|(a, b)| dot(a, b))
                    .collect()
            }),
        };
        let batch = (run.memory() / 128 / support.len()).clamp(1, 1536);
        let rest = run.part(0.5, 1.0);
        let meter = Meter::new(&rest, "predicting", asked.len());
        for (columns, own) in asked.chunks(batch).zip(own.chunks_mut(batch)) {
            let explained = explained(gram::block(across, &support, columns, run)?.transposed());
            own.iter_mut()
                .zip(explained)
                .for_each(|(own, explained)| *own = (*own - explained).max(0.0));
            meter.add(columns.len())?;
        }
        Ok(Matrix::from_fn(own.len(), self.variances.rows(), |i, k| {
            (self.variances.row(k)[0] * own[i]).sqrt()
        }))
    }
}

/// The targets at mean 0 and deviation 1, unless `spec` says not to, with the mean and deviation that undo that.
fn standardised(spec: &Spec, sample: &Sample) -> Result<(Matrix, Vec<(f64, f64)>)> {
    let (values, normalize) = (sample.values()?, spec.value_or("normalize", true)?);
    let moments = |target| {
        let (mean, deviation) = if normalize {
            sample.moments(target)?
        } else {
            (0.0, 1.0)
        };
        Ok((
            mean,
            if deviation > 1e-14 * mean.abs() {
                deviation
            } else {
                1.0
            },
        ))
    };
    let moments = (0..values.columns())
        .map(moments)
        .collect::<Result<Vec<_>>>()?;
    Ok((
        Matrix::from_fn(values.rows(), moments.len(), |i, k| {
            (values.row(i)[k] - moments[k].0) / moments[k].1
        }),
        moments,
    ))
}

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let (targets, moments) = standardised(spec, sample)?;
    let (amplitude, noise): (f64, f64) = (spec.value_or("amplitude", 1.0)?, spec.value("noise")?);
    let solution = ridge::solve(gram, sample, &targets, (noise / amplitude, false), run)?;
    let volume = solution.log_determinant + sample.rows.len() as f64 * (TAU * amplitude).ln();
    let function =
        |((own, energy), &(mean, deviation)): ((&Function, &f64), &(f64, f64))| Function {
            objective: Some(0.5 * (energy / amplitude + volume)),
            ..own.affine(deviation, mean)
        };
    let functions = solution
        .functions
        .iter()
        .zip(&solution.energies)
        .zip(&moments)
        .map(function)
        .collect();
    let (reduction, rows) = match solution.system {
        System::Exact(extra) => (Reduction::Exact(extra), sample.rows.to_vec()),
        System::LowRank(basis, factor, alpha) => {
            // B = L⁻ᵀ(I − alpha·A⁻¹)L⁻¹, where A is the factored matrix.
            let rank = basis.rank();
            let mut inverse = Matrix::from_fn(rank, rank, |i, j| f64::from(i == j));
            factor.solve(inverse.values_mut());
            let mut matrix = Matrix::from_fn(rank, rank, |i, j| {
                f64::from(i == j) - alpha * inverse.row(i)[j]
            });
            for _ in 0..2 {
                run.check()?;
                basis.factor.backward(matrix.values_mut());
                matrix = matrix.transposed();
            }
            (Reduction::LowRank(matrix), basis.rows)
        }
    };
    let variances = Matrix::from_fn(moments.len(), 2, |k, part| {
        [amplitude, noise][part] * moments[k].1.powi(2)
    });
    Ok(Machine {
        posterior: Some((
            Posterior {
                variances,
                reduction,
            },
            rows,
        )),
        ..Machine::new(functions, Link::Value)
    })
}

/// The place in `low..high` where `cost` is least: the best of a scan, and then of ever finer scans around it.
fn scan(mut low: f64, mut high: f64, cost: impl Fn(f64) -> f64) -> f64 {
    for steps in [48, 12, 12, 12] {
        let step = (high - low) / f64::from(steps);
        let places = (0..=steps)
            .map(|k| low + f64::from(k) * step)
            .map(|place| (cost(place), place));
        let best = places
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(low, |best| best.1);
        (low, high) = (low.max(best - step), high.min(best + step));
    }
    (low + high) / 2.0
}

/// An amplitude and a noise for each value of the number that is scanned.
type Path<'a> = Box<dyn Fn(f64) -> (f64, f64) + 'a>;

/// The marginal likelihood of one kernel matrix, at any amplitude and noise.
pub(crate) struct Evidence<'a> {
    spectrum: Spectrum,
    sample: &'a Sample<'a>,
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(gram: &dyn Gram, sample: &'a Sample<'a>, run: &Run) -> Result<Self> {
        Ok(Self {
            spectrum: Spectrum::new(gram, sample, run)?,
            sample,
        })
    }

    /// `spec` with what it leaves open at its most likely, and the log marginal likelihood for each example and target.
    pub(crate) fn maximise(&self, spec: &Spec) -> Result<(Spec, f64)> {
        let (
            Spectrum {
                values,
                vectors,
                roots,
                floor,
            },
            rows,
        ) = (&self.spectrum, self.sample.rows);
        let targets = standardised(spec, self.sample)?.0;
        let weighed = Matrix::from_fn(rows.len(), targets.columns(), |i, k| {
            roots[i] * targets.row(rows[i])[k]
        });
        let squares: Vec<f64> = product(vectors, &weighed)
            .iter()
            .map(|row| dot(row, row) / row.len() as f64)
            .collect();
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            values
                .iter()
                .zip(&squares)
                .map(|(&value, &square)| term(value, square))
                .sum::<f64>()
                / rows.len() as f64
        };
        let cost = |(amplitude, noise): (f64, f64)| {
            let noise = noise.max(amplitude * floor);
            mean(&|value, square| {
                (TAU * (amplitude * value + noise)).ln() + square / (amplitude * value + noise)
            }) / 2.0
        };
        let given = |key| spec.get(key).map(|_| spec.value::<f64>(key)).transpose();
        let (size, power) = (
            mean(&|value, _| value).max(*floor),
            mean(&|_, square| square).max(1e-12),
        );
        // One number is scanned. If both are open it is their ratio, at which the best amplitude has a closed form.
        let (range, at): (_, Path) = match (given("amplitude")?, given("noise")?) {
            (Some(amplitude), Some(noise)) => ((1.0, 1.0), Box::new(move |_| (amplitude, noise))),
            (Some(amplitude), None) => (
                (amplitude * floor, 10.0 * power),
                Box::new(move |noise| (amplitude, noise)),
            ),
            (None, Some(noise)) => (
                (1e-6 * power / size, 1e8 * power / size),
                Box::new(move |own| (own, noise)),
            ),
            (None, None) => {
                let best = |ratio: f64| {
                    mean(&|value, square| square / (value + ratio)).max(1e-12 / (size + ratio))
                };
                (
                    (*floor, 1e5 * size),
                    Box::new(move |ratio| (best(ratio), best(ratio) * ratio)),
                )
            }
        };
        let best = at(scan(range.0.min(range.1).ln(), range.1.ln(), |place| {
            cost(at(place.exp()))
        })
        .exp());
        let complete = Grid::new(spec)
            .default("noise", tidy(best.1))
            .default("amplitude", tidy(best.0))
            .usual();
        Ok((
            complete,
            roots.iter().map(|root| root.ln()).sum::<f64>() / rows.len() as f64 - cost(best),
        ))
    }
}
