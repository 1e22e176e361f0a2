//! From a sample to SVMs: one problem for each pair of classes, or else one for the whole sample.

use super::dual::{Doubt, Dual};
use super::{Formulation, inlier_tolerance, primal, workspace};
use crate::data::pick;
use crate::gram::Gram;
use crate::learner::basis::Basis;
use crate::learner::{Function, Link, Machine, Sample, or_all_fail, pairs};
use crate::memory::Footprint;
use crate::random::Random;
use crate::run::Meter;
use crate::stage::Stage;
use crate::{Result, Run, Spec, parallel, sort};

/// The low-rank route's pilot sample has this many examples for each landmark.
const PILOT_PER_LANDMARK: usize = 12;
/// On the low-rank route, the memory budget is cut into at most this many shares. Each pair of
/// classes keeps its examples' coordinates if they fit in its share.
const LOW_RANK_SHARES: usize = 8;

/// The bytes of a function apart from its terms, while it is gathered and once it is kept.
const FUNCTION_BYTES: usize = 256;
/// The bytes of a term, and of its share of the copy that evaluating makes.
const TERM_BYTES: usize = 24;

/// About the bytes of a classifier's functions. Each example may support all pairs with its class.
pub(in crate::learner) fn pairs_bytes(sample: &Sample) -> usize {
    let classes = sample.classes().map_or(1, |(names, _)| names.len());
    let functions = classes * (classes - 1) / 2;
    let terms = match sample.rank {
        Some(rank) => functions * rank,
        None => sample.rows.len() * (classes - 1),
    };
    FUNCTION_BYTES * functions + TERM_BYTES * terms
}

/// A machine for each of `specs`.
pub(super) fn fit(
    formulation: Formulation,
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Vec<Result<Machine>> {
    let trainer = Trainer {
        formulation,
        specs,
        gram,
        basis: None,
    };
    let machines = match sample.rank {
        Some(rank) if !specs.is_empty() => trainer.low_rank_machines(sample, rank, run),
        _ => trainer.machines(sample, run),
    };
    or_all_fail(specs.len(), machines)
}

/// What all the problems of one fit share.
#[derive(Clone, Copy)]
struct Trainer<'a> {
    formulation: Formulation,
    specs: &'a [Spec],
    gram: &'a dyn Gram,
    /// Set on the low-rank route.
    basis: Option<&'a Basis>,
}

/// One problem, solved for every spec.
struct Solutions {
    functions: Vec<Result<Function>>,
    doubt: Option<Doubt>,
}

impl Trainer<'_> {
    fn machines(&self, sample: &Sample, run: &Run) -> Result<Vec<Result<Machine>>> {
        match self.formulation {
            Formulation::CSvc | Formulation::NuSvc => self.one_against_one(sample, run),
            _ => Ok(self.single_function(sample, run)),
        }
    }

    fn low_rank_machines(
        &self,
        sample: &Sample,
        rank: usize,
        run: &Run,
    ) -> Result<Vec<Result<Machine>>> {
        let [choosing, solving] = run.stages([Stage::ChooseLandmarks, Stage::Solve]);
        let basis = self.choose_landmarks(sample, rank, &choosing)?;
        let low_rank = Trainer {
            basis: Some(&basis),
            ..*self
        };
        low_rank.machines(sample, &solving)
    }

    /// A basis of `rank` landmarks. The support vectors of an exact fit to a pilot sample are taken
    /// before any others, as they lie where the function needs detail.
    fn choose_landmarks(&self, sample: &Sample, rank: usize, run: &Run) -> Result<Basis> {
        let mut random = Random::new(run.seed, "landmarks");
        let drawn = random.sample(sample.rows.len(), PILOT_PER_LANDMARK * rank);
        let mut pilot_rows = pick(sample.rows, &drawn);
        let pilot = Trainer {
            specs: &self.specs[..1],
            ..*self
        };
        let machines = pilot.machines(&sample.with_rows(&pilot_rows), &run.quietly())?;
        // If the pilot fails, the landmarks are simply random.
        let support = match machines.first() {
            Some(Ok(machine)) => machine.expansion.support(),
            _ => Vec::new(),
        };

        // The sort is stable, so the support vectors and the others each stay shuffled.
        random.shuffle(&mut pilot_rows);
        sort::by_key(&mut pilot_rows, |row| support.binary_search(row).is_err());
        pilot_rows.truncate(rank);
        Basis::new(self.gram, pilot_rows, run)
    }

    /// Regression and the one-class SVM, which are one problem on the whole sample.
    fn single_function(&self, sample: &Sample, run: &Run) -> Vec<Result<Machine>> {
        // The one-class SVM has no labels, and puts every example in the positive class.
        let values = sample.values().ok();
        let target = |row: usize| values.map_or(1.0, |values| values.row(row)[0]);
        let Solutions { functions, doubt } = self.solve(sample, &target, run);
        if let Some(doubt) = doubt {
            doubt.report(run);
        }

        let machine = |(function, spec): (Result<Function>, &Spec)| {
            let function = function?;
            let link = match self.formulation {
                Formulation::OneClass => {
                    let diagonal = sample.rows.iter().map(|&row| self.gram.diagonal(row));
                    let total = spec.value::<f64>("nu")? * sample.weight(sample.rows);
                    let reach = total * diagonal.fold(0.0, f64::max);
                    let tolerance = inlier_tolerance(spec, function.bias, reach)?;
                    Link::Inlier { tolerance }
                }
                _ => Link::Value,
            };
            Ok(Machine::new(vec![function], link))
        };
        functions.into_iter().zip(self.specs).map(machine).collect()
    }

    /// Classification, which is a problem for each pair of classes. They run side by side.
    fn one_against_one(&self, sample: &Sample, run: &Run) -> Result<Vec<Result<Machine>>> {
        let members = sample.by_class()?;
        if members.len() > 2 {
            run.afford(
                (self.specs.len() * pairs_bytes(sample)) as f64,
                &format!("an SVM for each pair of {} classes", members.len()),
                "use the learner `logistic` or `discriminant`, which have one function a class",
            )?;
        }
        let class_pairs: Vec<(usize, usize)> = pairs(members.len()).collect();
        let meter = Meter::new(run, "solving", class_pairs.len());
        // A lone pair shows its solver's progress. Several are counted as they finish.
        let pairs_run = if class_pairs.len() == 1 {
            run.clone()
        } else {
            run.untracked()
        };
        let footprint = self.pair_footprint(&members, run);
        let solve_pair = |&(first, second): &(usize, usize), run: &Run| {
            if members[first].is_empty() || members[second].is_empty() {
                return Ok(self.walkover(&members[first], &members[second]));
            }
            let (_, codes) = sample.classes()?;
            let sign = |row: usize| if codes[row] == first { 1.0 } else { -1.0 };
            let mut rows = [&members[first][..], &members[second]].concat();
            rows.sort_unstable();
            let solutions = self.solve(&sample.with_rows(&rows), &sign, run);
            meter.add(1)?;
            Ok(solutions)
        };
        let by_pair = parallel::try_map_within(&class_pairs, footprint, &pairs_run, solve_pair)?;
        if let Some(doubt) = by_pair.iter().find_map(|solutions| solutions.doubt) {
            doubt.report(run);
        }

        let mut by_spec = vec![Vec::new(); self.specs.len()];
        for solutions in by_pair {
            for (functions, function) in by_spec.iter_mut().zip(solutions.functions) {
                functions.push(function);
            }
        }
        let machine = |(functions, spec): (Vec<Result<Function>>, &Spec)| {
            let functions = functions.into_iter().collect::<Result<_>>()?;
            let link = Link::Vote {
                classes: members.len(),
                first_wins: spec.get("ties") == Some("first"),
            };
            Ok(Machine::new(functions, link))
        };
        Ok(by_spec.into_iter().zip(self.specs).map(machine).collect())
    }

    /// The memory that one pair takes at most, given the `members` of each class.
    fn pair_footprint(&self, members: &[Vec<usize>], run: &Run) -> Footprint {
        let largest_class = members.iter().map(Vec::len).max().unwrap_or(0);
        let each = match self.basis {
            Some(_) => run.memory() / LOW_RANK_SHARES,
            None => workspace(2 * largest_class),
        };
        Footprint { shared: 0, each }
    }

    /// A fold may lack a class. Its pairs get a constant function, so that it loses every vote.
    fn walkover(&self, first_rows: &[usize], second_rows: &[usize]) -> Solutions {
        let bias = f64::from(second_rows.is_empty()) - f64::from(first_rows.is_empty());
        Solutions {
            functions: vec![Ok(Function::new([], bias)); self.specs.len()],
            doubt: None,
        }
    }

    /// Solves one problem for each spec, where `target` gives each row's sign or value.
    fn solve(&self, sample: &Sample, target: &dyn Fn(usize) -> f64, run: &Run) -> Solutions {
        let Self {
            formulation, gram, ..
        } = *self;
        if let Some(basis) = self.basis {
            let solve = |spec| primal::solve(formulation, spec, gram, basis, sample, target, run);
            return Solutions {
                functions: self.specs.iter().map(solve).collect(),
                doubt: None,
            };
        }
        let mut dual = Dual::new(gram, sample, target, run);
        let solve = |spec| match formulation {
            Formulation::CSvc => dual.c_svc(spec),
            Formulation::NuSvc => dual.nu_svc(spec),
            Formulation::EpsilonSvr => dual.epsilon_svr(spec),
            Formulation::NuSvr => dual.nu_svr(spec),
            Formulation::OneClass => dual.one_class(spec),
        };
        Solutions {
            functions: self.specs.iter().map(solve).collect(),
            doubt: dual.doubt,
        }
    }
}
