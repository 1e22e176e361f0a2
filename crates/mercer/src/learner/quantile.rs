//! Quantile regression. For each level τ, a function minimises ½‖f‖² + C·Σ wᵢ·pinball, where
//!
//! ```text
//! pinball = τ·(y − f) where y is above f, and (1 − τ)·(f − y) where it is below
//! ```
//!
//! Its dual has the form of an SVM's, so the exact route uses that solver.

use super::basis::Basis;
use super::loss::{Loss, Ramp};
use super::risk::{Outputs, Risk, Smoothing, SumOfLosses};
use super::svm::{self, Dual};
use super::{Function, Learner, Link, Machine, Sample, Tuning, or_all_fail};
use crate::data::Task;
use crate::error::ensure;
use crate::gram::Gram;
use crate::memory::Footprint;
use crate::spec::Domain::{Positive, Vector};
use crate::spec::{Grid, Ladder};
use crate::{Result, Run, Spec, parallel, sort};

pub(super) const QUANTILE: Learner = Learner {
    name: "quantile",
    task: Task::Regress,
    keys: &[("levels", Vector), ("c", Positive), ("tol", Positive)],
    cubic: false,
    tuning: Tuning::Folds,
    grid: |spec, scales| {
        // Each candidate costs a solve for every level, so the search starts with fewer.
        let costs = Ladder {
            start: -1..=1,
            ..svm::cost_ladder(scales)
        };
        Grid::new(spec)
            .default("levels", "[0.05,0.5,0.95]")
            .ladder("c", costs)
    },
    feasible: |spec, sample| {
        levels(spec)?;
        sample.check_one_target(spec, "ridge or gp")
    },
    fit: |specs, gram, sample, run| {
        let mut machines = Vec::new();
        for alike in specs.chunk_by(|a, b| a.get("levels") == b.get("levels")) {
            machines.extend(or_all_fail(alike.len(), fit(alike, gram, sample, run)));
        }
        machines
    },
};

/// The levels, ascending.
fn levels(spec: &Spec) -> Result<Vec<f64>> {
    let mut levels = spec.vector("levels")?;
    sort::numbers(&mut levels);
    let in_range = levels.iter().all(|&level| level > 0.0 && level < 1.0);
    let distinct = levels.is_sorted_by(|a, b| a < b);
    ensure!(
        in_range && distinct,
        usage: "the `levels` of `quantile` must be distinct and lie between 0 and 1, \
                as in levels=[0.1,0.5,0.9]"
    );
    Ok(levels)
}

/// The pinball loss, as max(0, f − y) + τ·(y − f).
struct Pinball {
    level: f64,
}

impl Loss for Pinball {
    fn evaluate(
        &self,
        y: f64,
        values: &[f64],
        smoothing: f64,
        gradient: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        let overshoot = Ramp::at(values[0] - y, smoothing);
        gradient[0] = overshoot.derivative - self.level;
        curvatures[0] = overshoot.curvature;
        overshoot.value + self.level * (y - values[0])
    }

    fn has_kinks(&self) -> bool {
        true
    }
}

/// Fits `specs`, which have the same levels. The levels run side by side.
fn fit(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Machine>>> {
    let levels = levels(&specs[0])?;
    let basis = match sample.rank {
        Some(rank) => Some(Basis::random(gram, sample.rows, rank, run)?),
        None => None,
    };
    let footprint = Footprint {
        shared: 0,
        each: match basis {
            // The risk solver makes do with whatever share it gets.
            Some(_) => 1,
            None => svm::workspace(sample.rows.len()),
        },
    };
    let by_level = parallel::try_map_within(&levels, footprint, run, |&level, run| {
        solve_level(level, specs, gram, basis.as_ref(), sample, run)
    })?;

    let machine = |spec_index: usize| {
        let functions = by_level.iter().map(|by_spec| by_spec[spec_index].clone());
        let functions = functions.collect::<Result<_>>()?;
        let levels = levels.clone();
        Ok(Machine::new(functions, Link::Quantiles { levels }))
    };
    Ok((0..specs.len()).map(machine).collect())
}

/// One level's function for each spec: in `basis` if there is one, and otherwise from the dual.
fn solve_level(
    level: f64,
    specs: &[Spec],
    gram: &dyn Gram,
    basis: Option<&Basis>,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Function>>> {
    let values = sample.values()?;
    let (mean, deviation) = sample.moments(0)?;
    // Both solvers start from f = 0, which is near the answer only for centred targets.
    let centred = |row: usize| values.row(row)[0] - mean;

    let functions: Vec<Result<Function>> = if deviation == 0.0 {
        vec![Ok(Function::default()); specs.len()]
    } else if let Some(basis) = basis {
        let outputs = Outputs {
            functions: 1,
            constants: 0,
        };
        let observations = sample.observations(&centred);
        let pinball = Pinball { level };
        let loss = SumOfLosses::new(&pinball, &observations);
        let mut risk = Risk::new(gram, basis, sample.rows, outputs, run)?;
        let solve = |spec| solve_primal(&mut risk, &loss, spec, deviation);
        specs.iter().map(solve).collect()
    } else {
        let mut dual = Dual::new(gram, sample, &centred, run);
        let solve = |spec| dual.quantile(spec, level);
        let functions = specs.iter().map(solve).collect();
        if let Some(doubt) = dual.doubt {
            doubt.report(run);
        }
        functions
    };
    let uncentred = |function: Result<Function>| Ok(function?.affine(1.0, mean));
    Ok(functions.into_iter().map(uncentred).collect())
}

/// Minimises `risk` under the `loss` of one level, for targets of this standard `deviation`.
fn solve_primal(
    risk: &mut Risk,
    loss: &SumOfLosses,
    spec: &Spec,
    deviation: f64,
) -> Result<Function> {
    // By default the kink ends 1% of the deviation wide, and the objective is right to 1e-6.
    let tolerance = svm::tolerance(spec)?;
    let smoothing = Smoothing {
        first: deviation,
        last: 10.0 * tolerance * deviation,
    };
    let c = spec.value("c")?;
    let mut functions = risk.minimise(loss, c, smoothing, 1e-3 * tolerance)?;
    risk.report_stall();
    Ok(functions.remove(0))
}
