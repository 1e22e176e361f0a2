//! Support vector machines.

mod block;
mod primal;
mod problems;
mod selection;
mod solver;
mod state;

pub(super) use problems::Problem;

use super::basis::Basis;
use super::{Function, Learner, Link, Machine, Sample, Scales, pairs};
use crate::data::Task;
use crate::error::ensure;
use crate::gram::Gram;
use crate::random::Random;
use crate::run::Meter;
use crate::spec::Domain::{Choice, Count, Fraction, NonNegative, Positive, Unbounded};
use crate::spec::{Grid, Key, Ladder, tidy};
use crate::{Result, Run, Spec, parallel};

/// The low-rank route's pilot sample has this many examples for each landmark.
const PILOT: usize = 12;

const TOL: Key = ("tol", Positive);
const STEPS: Key = ("steps", Count(1, usize::MAX));
const TIES: Key = ("ties", Choice(&["margin", "first"]));
const NU: Key = ("nu", Fraction);

fn costs(scales: &Scales) -> Ladder {
    Ladder {
        unit: 2.0 * scales.target / scales.spread,
        factor: 4.0,
        start: -1..=2,
        reach: -3..=6,
    }
}

/// LIBSVM's tolerance is absolute, so targets that barely vary need a smaller one if their C is to be searched.
fn regression_grid(spec: &Spec, scales: &Scales) -> Grid {
    let grid = Grid::new(spec);
    if spec.get("c").is_none() && scales.target < 0.1 {
        grid.default("tol", tidy(1e-3 * scales.target))
    } else {
        grid
    }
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
    fit: |specs, gram, sample, run| fit(Formulation::CSvc, specs, gram, sample, run),
};

pub(super) const NU_SVC: Learner = Learner {
    name: "nu-svc",
    keys: &[NU, TOL, STEPS, TIES],
    grid: |spec, _| {
        Grid::new(spec).choices(
            "nu",
            &[0.8, 0.6, 0.4, 0.2, 0.1, 0.05, 0.02, 0.01, 0.003],
            1..=6,
            2,
        )
    },
    feasible: |spec, sample| {
        let mut weights: Vec<f64> = sample
            .by_class()?
            .iter()
            .map(|rows| sample.weight(rows))
            .collect();
        weights.retain(|&weight| weight > 0.0);
        let (least, most) = weights
            .iter()
            .fold((f64::INFINITY, 0.0), |(a, b): (f64, f64), &w| {
                (a.min(w), b.max(w))
            });
        let (nu, largest) = (spec.value::<f64>("nu")?, 2.0 * least / (least + most));
        ensure!(
            nu <= largest * (1.0 + 1e-12),
            "nu = {nu} is infeasible for classes of {least} and {most} examples; the largest feasible nu is {}",
            (largest * 1e4 + 1e-6).floor() / 1e4
        );
        Ok(())
    },
    fit: |specs, gram, sample, run| fit(Formulation::NuSvc, specs, gram, sample, run),
    ..SVC
};

pub(super) const SVR: Learner = Learner {
    name: "svr",
    task: Task::Regress,
    keys: &[("c", Positive), ("epsilon", NonNegative), TOL, STEPS],
    grid: |spec, scales| {
        let widths = Ladder {
            unit: 0.1 * scales.target,
            factor: 0.25,
            start: 0..=0,
            reach: -1..=2,
        };
        regression_grid(spec, scales)
            .ladder("epsilon", widths)
            .ladder("c", costs(scales))
    },
    feasible: one_target,
    fit: |specs, gram, sample, run| fit(Formulation::EpsilonSvr, specs, gram, sample, run),
    ..SVC
};

pub(super) const NU_SVR: Learner = Learner {
    name: "nu-svr",
    keys: &[NU, ("c", Positive), TOL, STEPS],
    grid: |spec, scales| {
        regression_grid(spec, scales)
            .default("nu", 0.5)
            .ladder("c", costs(scales))
    },
    fit: |specs, gram, sample, run| fit(Formulation::NuSvr, specs, gram, sample, run),
    ..SVR
};

pub(super) const ONE_CLASS: Learner = Learner {
    name: "one-class",
    task: Task::Describe,
    keys: &[NU, TOL, STEPS],
    grid: |spec, _| Grid::new(spec).default("nu", 0.1),
    fit: |specs, gram, sample, run| fit(Formulation::OneClass, specs, gram, sample, run),
    ..SVC
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Formulation {
    CSvc,
    NuSvc,
    EpsilonSvr,
    NuSvr,
    OneClass,
}

/// A function for each spec, and what, if anything, casts doubt on them.
type Solved = (Vec<Result<Function>>, Option<&'static str>);

/// One call of a learner.
struct Fit<'a> {
    formulation: Formulation,
    specs: &'a [Spec],
    gram: &'a dyn Gram,
    /// Set on the low-rank route.
    basis: Option<Basis>,
}

impl Fit<'_> {
    /// Solves one problem for each spec, where `target` gives each row's sign or value.
    fn solve(&self, sample: &Sample, target: impl Fn(usize) -> f64, run: &Run) -> Solved {
        if let Some(basis) = &self.basis {
            let solve = |spec| {
                primal::solve(
                    self.formulation,
                    spec,
                    self.gram,
                    basis,
                    sample,
                    &target,
                    run,
                )
            };
            return (self.specs.iter().map(solve).collect(), None);
        }
        let mut problem = Problem::new(self.gram, sample.rows.to_vec(), target, sample, run);
        let solve = |spec| match self.formulation {
            Formulation::CSvc => problem.c_svc(spec),
            Formulation::NuSvc => problem.nu_svc(spec),
            Formulation::EpsilonSvr => problem.epsilon_svr(spec),
            Formulation::NuSvr => problem.nu_svr(spec),
            Formulation::OneClass => problem.one_class(spec),
        };
        (self.specs.iter().map(solve).collect(), problem.doubt)
    }

    /// Solves one problem on the whole sample.
    fn single(&self, sample: &Sample, run: &Run) -> Result<Vec<Result<Machine>>> {
        let values = sample.values().ok();
        let (functions, doubt) = self.solve(
            sample,
            |row| values.map_or(1.0, |values| values.row(row)[0]),
            run,
        );
        doubt.inspect(|doubt| run.warn(*doubt));
        let link = |spec: &Spec| match self.formulation {
            Formulation::OneClass => Ok(Link::Inlier {
                tolerance: spec.value_or("tol", 1e-3)?,
            }),
            _ => Ok(Link::Value),
        };
        Ok(functions
            .into_iter()
            .zip(self.specs)
            .map(|(function, spec)| Ok(Machine::new(vec![function?], link(spec)?)))
            .collect())
    }

    /// Solves a problem for each pair of classes.
    fn pairwise(&self, sample: &Sample, run: &Run) -> Result<Vec<Result<Machine>>> {
        let (members, codes, count) = (sample.by_class()?, sample.classes()?.1, self.specs.len());
        let pairs: Vec<(usize, usize)> = pairs(members.len()).collect();
        let meter = Meter::new(run, "solving", pairs.len());
        let each = if pairs.len() == 1 {
            run.clone()
        } else {
            run.untracked().less_memory(run.memory() / 8 * 7)
        };
        let solve = |&(a, b): &(usize, usize)| {
            // A fold may lack a class, which then loses every vote.
            if members[a].is_empty() || members[b].is_empty() {
                let bias = f64::from(members[b].is_empty()) - f64::from(members[a].is_empty());
                return Ok((vec![Ok(Function::new([], bias)); count], None));
            }
            let mut rows = [&members[a][..], &members[b]].concat();
            rows.sort();
            let solved = self.solve(
                &Sample {
                    rows: &rows,
                    ..*sample
                },
                |row| if codes[row] == a { 1.0 } else { -1.0 },
                &each,
            );
            meter.add(1).map(|()| solved)
        };
        let solved: Vec<Solved> = parallel::try_map(pairs.iter(), solve)?;
        solved
            .iter()
            .find_map(|solved| solved.1)
            .inspect(|doubt| run.warn(*doubt));
        let mut solved: Vec<_> = solved
            .into_iter()
            .map(|solved| solved.0.into_iter())
            .collect();
        let machine = |spec: &Spec| {
            let functions: Vec<_> = solved.iter_mut().filter_map(Iterator::next).collect();
            let link = Link::Vote {
                classes: members.len(),
                first_wins: spec.get("ties") == Some("first"),
            };
            Ok(Machine::new(
                functions.into_iter().collect::<Result<_>>()?,
                link,
            ))
        };
        Ok(self.specs.iter().map(machine).collect())
    }

    fn run(&self, sample: &Sample, run: &Run) -> Result<Vec<Result<Machine>>> {
        match self.formulation {
            Formulation::CSvc | Formulation::NuSvc => self.pairwise(sample, run),
            _ => self.single(sample, run),
        }
    }

    /// `rank` landmarks, drawn from the support of an exact fit to a pilot sample before any others. They lie where the
    /// function needs detail.
    fn landmarks(&self, sample: &Sample, rank: usize, run: &Run) -> Result<Basis> {
        let mut random = Random::new(run.seed, "landmarks");
        let mut pilot =
            crate::data::pick(sample.rows, &random.sample(sample.rows.len(), PILOT * rank));
        let fitted = Fit {
            specs: &self.specs[..1],
            basis: None,
            ..*self
        }
        .run(
            &Sample {
                rows: &pilot,
                ..*sample
            },
            &run.quietly(),
        )?;
        let support = fitted
            .into_iter()
            .flatten()
            .flat_map(|machine| machine.expansion.support())
            .collect::<Vec<_>>();
        random.shuffle(&mut pilot);
        pilot.sort_by_key(|row| support.binary_search(row).is_err());
        pilot.truncate(rank);
        Basis::new(self.gram, pilot, run)
    }
}

fn fit(
    formulation: Formulation,
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Vec<Result<Machine>> {
    let exact = Fit {
        formulation,
        specs,
        gram,
        basis: None,
    };
    let machines = match sample.rank.filter(|_| !specs.is_empty()) {
        None => exact.run(sample, run),
        Some(rank) => exact
            .landmarks(sample, rank, &run.part(0.0, 0.05))
            .and_then(|basis| {
                Fit {
                    basis: Some(basis),
                    ..exact
                }
                .run(sample, &run.part(0.05, 1.0))
            }),
    };
    machines.unwrap_or_else(|error| vec![Err(error); specs.len()])
}
