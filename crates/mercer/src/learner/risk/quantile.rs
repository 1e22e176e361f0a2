//! Quantile regression: a function for each level, by the pinball loss.

use super::learners::{STALLED, one_target};
use super::{Loss, Risk, ramp};
use crate::data::Task;
use crate::error::ensure;
use crate::gram::Gram;
use crate::learner::basis::Basis;
use crate::learner::svm::Problem;
use crate::learner::{Function, Learner, Link, Machine, Sample, each};
use crate::spec::Domain::{Positive, Vector};
use crate::spec::{Grid, Ladder};
use crate::{Result, Run, Spec, parallel};

pub(crate) const QUANTILE: Learner = Learner {
    name: "quantile",
    task: Task::Regress,
    keys: &[("levels", Vector), ("c", Positive), ("tol", Positive)],
    cubic: false,
    grid: |spec, scales| {
        let costs = Ladder {
            unit: 2.0 * scales.target / scales.spread,
            factor: 4.0,
            start: -1..=1,
            reach: -3..=6,
        };
        Grid::new(spec)
            .default("levels", "[0.05,0.5,0.95]")
            .ladder("c", costs)
    },
    feasible: |spec, sample| levels(spec).and(one_target(spec, sample)),
    fit: |specs, gram, sample, run| {
        let alike = specs.chunk_by(|a, b| a.get("levels") == b.get("levels"));
        alike
            .flat_map(|specs| each(specs.len(), fit(specs, gram, sample, run)))
            .collect()
    },
};

/// The levels, ascending.
fn levels(spec: &Spec) -> Result<Vec<f64>> {
    let mut levels = spec.vector("levels")?;
    levels.sort_by(f64::total_cmp);
    ensure!(
        levels.iter().all(|&level| level > 0.0 && level < 1.0) && levels.is_sorted_by(|a, b| a < b),
        usage: "the `levels` of `quantile` must be distinct and lie between 0 and 1, as in levels=[0.1,0.5,0.9]"
    );
    Ok(levels)
}

/// level·(y − f) where y is above f, and (1 − level)·(f − y) where it is below.
struct Pinball(f64);

impl Loss for Pinball {
    fn evaluate(
        &self,
        y: f64,
        values: &[f64],
        width: f64,
        slopes: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        let [over, slope, curvature] = ramp(values[0] - y, width);
        (slopes[0], curvatures[0]) = (slope - self.0, curvature);
        over + self.0 * (y - values[0])
    }

    fn has_kinks(&self) -> bool {
        true
    }
}

/// One level's function for each spec: in `basis` if there is one, and otherwise from the dual problem.
fn solve(
    level: f64,
    specs: &[Spec],
    (gram, basis): (&dyn Gram, Option<&Basis>),
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Function>>> {
    let (values, (mean, deviation)) = (sample.values()?, sample.moments(0)?);
    let target = |row: usize| values.row(row)[0] - mean;
    let functions: Vec<Result<Function>> = match basis {
        _ if deviation == 0.0 => vec![Ok(Function::default()); specs.len()],
        None => {
            let mut problem = Problem::new(gram, sample.rows.to_vec(), target, sample, run);
            let functions = specs
                .iter()
                .map(|spec| problem.quantile(spec, level))
                .collect();
            problem.doubt.inspect(|doubt| run.warn(*doubt));
            functions
        }
        Some(basis) => {
            let cases = sample
                .rows
                .iter()
                .map(|&row| (target(row), sample.weights[row]))
                .collect();
            let mut risk = Risk::new(gram, basis, sample.rows, cases, (1, 0), run)?;
            let solve = |spec: &Spec| {
                let tolerance = spec.value_or("tol", 1e-3)?;
                let widths = (deviation, 10.0 * tolerance * deviation);
                let mut functions =
                    risk.minimise(&Pinball(level), spec.value("c")?, widths, 1e-3 * tolerance)?;
                if risk.stalled {
                    run.warn(STALLED);
                }
                Ok(functions.remove(0))
            };
            specs.iter().map(solve).collect()
        }
    };
    Ok(functions
        .into_iter()
        .map(|function| Ok(function?.affine(1.0, mean)))
        .collect())
}

/// Fits `specs`, which have the same levels.
fn fit(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Machine>>> {
    let levels = levels(&specs[0])?;
    let basis = sample
        .rank
        .map(|rank| Basis::random(gram, sample.rows, rank, run))
        .transpose()?;
    let share = &run.less_memory(run.memory() - run.memory() / levels.len());
    let one = |&level: &f64| solve(level, specs, (gram, basis.as_ref()), sample, share);
    let solved = parallel::try_map(levels.iter(), one)?;
    let machine = |place: usize| {
        let functions = solved
            .iter()
            .map(|level| level[place].clone())
            .collect::<Result<_>>()?;
        Ok(Machine::new(
            functions,
            Link::Quantiles {
                levels: levels.clone(),
            },
        ))
    };
    Ok((0..specs.len()).map(machine).collect())
}
