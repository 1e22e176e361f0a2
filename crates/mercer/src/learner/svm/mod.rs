//! Support vector machines.

mod block;
mod problems;
mod solver;

use problems::Problem;
use rayon::prelude::*;

use super::{Function, Learner, Link, Machine, Sample, Scales, pairs};
use crate::context::Meter;
use crate::data::Task;
use crate::error::ensure;
use crate::gram::Gram;
use crate::spec::Domain::{Choice, Count, Fraction, NonNegative, Positive, Unbounded};
use crate::spec::{Grid, Key, Ladder, tidy};
use crate::{Result, Run, Spec};

const TOL: Key = ("tol", Positive);
const STEPS: Key = ("steps", Count(1, usize::MAX));
const TIES: Key = ("ties", Choice(&["margin", "first"]));
const NU: Key = ("nu", Fraction);

fn costs(scales: &Scales) -> Ladder {
    Ladder { unit: 2.0 * scales.target / scales.spread, factor: 4.0, start: -1..=2, reach: -3..=6 }
}

/// LIBSVM's tolerance is absolute, so targets that barely vary need a smaller one if their C is to be searched.
fn regression_grid(spec: &Spec, scales: &Scales) -> Grid {
    let grid = Grid::new(spec);
    if spec.get("c").is_none() && scales.target < 0.1 { grid.default("tol", tidy(1e-3 * scales.target)) } else { grid }
}

fn one_target(spec: &Spec, sample: &Sample) -> Result<()> {
    let targets = sample.values()?.columns();
    ensure!(targets == 1, usage: "`{}` predicts one target, but there are {targets}; use ridge", spec.name());
    Ok(())
}

pub(super) const SVC: Learner = Learner {
    name: "svc",
    task: Task::Classify,
    keys: &[("c", Unbounded), TOL, STEPS, TIES],
    cubic: false,
    grid: |spec, scales| Grid::new(spec).ladder("c", costs(scales)),
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| classify(specs, gram, sample, run, |problem, spec| problem.c_svc(spec)),
};

pub(super) const NU_SVC: Learner = Learner {
    name: "nu-svc",
    keys: &[NU, TOL, STEPS, TIES],
    grid: |spec, _| Grid::new(spec).choices("nu", &[0.8, 0.6, 0.4, 0.2, 0.1, 0.05, 0.02, 0.01, 0.003], 1..=6, 2),
    feasible: |spec, sample| {
        let mut weights: Vec<f64> = sample.by_class()?.iter().map(|rows| sample.weight(rows)).collect();
        weights.retain(|&weight| weight > 0.0);
        let (least, most) = weights.iter().fold((f64::INFINITY, 0.0), |(a, b): (f64, f64), &w| (a.min(w), b.max(w)));
        let (nu, largest) = (spec.value::<f64>("nu")?, 2.0 * least / (least + most));
        ensure!(
            nu <= largest * (1.0 + 1e-12),
            "nu = {nu} is infeasible for classes of {least} and {most} examples; the largest feasible nu is {}",
            (largest * 1e4 + 1e-6).floor() / 1e4
        );
        Ok(())
    },
    fit: |specs, gram, sample, run| classify(specs, gram, sample, run, |problem, spec| problem.nu_svc(spec)),
    ..SVC
};

pub(super) const SVR: Learner = Learner {
    name: "svr",
    task: Task::Regress,
    keys: &[("c", Positive), ("epsilon", NonNegative), TOL, STEPS],
    grid: |spec, scales| {
        let widths = Ladder { unit: 0.1 * scales.target, factor: 0.25, start: 0..=0, reach: -1..=2 };
        regression_grid(spec, scales).ladder("epsilon", widths).ladder("c", costs(scales))
    },
    feasible: one_target,
    fit: |specs, gram, sample, run| {
        single(specs, gram, sample, run, |problem, spec| problem.epsilon_svr(spec), |_| Ok(Link::Value))
    },
    ..SVC
};

pub(super) const NU_SVR: Learner = Learner {
    name: "nu-svr",
    keys: &[NU, ("c", Positive), TOL, STEPS],
    grid: |spec, scales| regression_grid(spec, scales).default("nu", 0.5).ladder("c", costs(scales)),
    fit: |specs, gram, sample, run| {
        single(specs, gram, sample, run, |problem, spec| problem.nu_svr(spec), |_| Ok(Link::Value))
    },
    ..SVR
};

pub(super) const ONE_CLASS: Learner = Learner {
    name: "one-class",
    task: Task::Describe,
    keys: &[NU, TOL, STEPS],
    grid: |spec, _| Grid::new(spec).default("nu", 0.1),
    fit: |specs, gram, sample, run| {
        let link = |spec: &Spec| Ok(Link::Inlier { tolerance: spec.value_or("tol", 1e-3)? });
        single(specs, gram, sample, run, |problem, spec| problem.one_class(spec), link)
    },
    ..SVC
};

type Recipe = fn(&mut Problem, &Spec) -> Result<Function>;

/// Solves one problem for each spec.
fn single(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
    recipe: Recipe,
    link: fn(&Spec) -> Result<Link>,
) -> Vec<Result<Machine>> {
    let values = sample.values().ok();
    let mut problem =
        Problem::new(gram, sample.rows.to_vec(), |row| values.map_or(0.0, |values| values.row(row)[0]), sample, run);
    let machines = specs.iter().map(|spec| Ok(Machine::new(vec![recipe(&mut problem, spec)?], link(spec)?))).collect();
    problem.doubt.inspect(|doubt| run.warn(doubt));
    machines
}

/// Solves a problem for each pair of classes and each spec.
fn classify(specs: &[Spec], gram: &dyn Gram, sample: &Sample, run: &Run, recipe: Recipe) -> Vec<Result<Machine>> {
    let (members, codes) = match (sample.by_class(), sample.classes()) {
        (Ok(members), Ok((_, codes))) => (members, codes),
        (Err(error), _) | (_, Err(error)) => return vec![Err(error); specs.len()],
    };
    let pairs: Vec<(usize, usize)> = pairs(members.len()).collect();
    let (meter, each) =
        (Meter::new(run, "solving", pairs.len()), if pairs.len() == 1 { run.clone() } else { run.part(0.0, 0.0) });
    let solve = |&(a, b): &(usize, usize)| {
        // A fold may lack a class, which then loses every vote.
        if members[a].is_empty() || members[b].is_empty() {
            let bias = f64::from(members[b].is_empty()) - f64::from(members[a].is_empty());
            return (vec![Ok(Function::new([], bias)); specs.len()], None);
        }
        let mut rows = [&members[a][..], &members[b]].concat();
        rows.sort();
        let mut problem = Problem::new(gram, rows, |row| if codes[row] == a { 1.0 } else { -1.0 }, sample, &each);
        let functions = specs.iter().map(|spec| recipe(&mut problem, spec)).collect();
        (meter.add(1).map_or_else(|error| vec![Err(error); specs.len()], |()| functions), problem.doubt)
    };
    let (solved, doubts): (Vec<Vec<Result<Function>>>, Vec<_>) = pairs.par_iter().with_max_len(4).map(solve).unzip();
    doubts.into_iter().flatten().take(1).for_each(|doubt| run.warn(doubt));
    let mut solved: Vec<_> = solved.into_iter().map(Vec::into_iter).collect();
    let machine = |spec: &Spec| {
        let functions: Vec<_> = solved.iter_mut().filter_map(Iterator::next).collect();
        let link = Link::Vote { classes: members.len(), first_wins: spec.get("ties") == Some("first") };
        Ok(Machine::new(functions.into_iter().collect::<Result<_>>()?, link))
    };
    specs.iter().map(machine).collect()
}
