//! The outer folds of an evaluation, by each of the schemes that a user may ask for.

use rustc_hash::FxHashSet;

use super::protocol::{Folds, Protocol};
use crate::data::{Dataset, Targets, numbered, pick};
use crate::error::ensure;
use crate::random::Random;
use crate::select::{self, Split};
use crate::{Error, Result, Run, message, setting, sort};

const USUAL_COUNT: usize = 5;
/// More batches than this are left out several at a time.
const MOST_BATCH_FOLDS: usize = 10;

/// The examples that one model is trained on and tested on.
#[derive(Clone)]
pub(super) struct Fold {
    pub(super) train: Vec<usize>,
    pub(super) test: Vec<usize>,
    /// From 1.
    pub(super) repeat: usize,
    pub(super) name: String,
}

/// Folds, and how they came about, as in `5-fold cross-validation`.
pub(super) struct Scheme {
    pub(super) folds: Vec<Fold>,
    pub(super) description: String,
}

/// Cuts folds from the examples of `data` that have a weight.
pub(super) struct Cutter<'a> {
    pub(super) data: &'a Dataset,
    pub(super) rows: Vec<usize>,
    pub(super) run: &'a Run,
}

impl Cutter<'_> {
    /// At least one fold, as `protocol` asks.
    pub(super) fn cut(&self, protocol: &Protocol) -> Result<Scheme> {
        let Protocol { folds, repeats, .. } = protocol;
        let count = match folds {
            Folds::Count(count) => *count,
            _ => USUAL_COUNT,
        };
        let scheme = match (folds, self.data.folds(), self.data.order()) {
            (Folds::Usual | Folds::Count(_), None, None) => return self.at_random(count, *repeats),
            (Folds::Usual | Folds::Count(_), None, Some(times)) => self.forward(times, count),
            (Folds::Usual, Some(names), None) => self.by_name(names),
            (Folds::LeaveOneOut, None, None) => self.leave_one_out(),
            (Folds::Given(given), ..) => self.as_given(given)?,
            (Folds::TestSet(test), None, None) => self.test_set(test),
            (_, names, _) => {
                let option = if names.is_some() {
                    "fold-column"
                } else {
                    "order"
                };
                return Err(Error::usage(message![
                    setting(option),
                    " settles the folds, and another option does too; leave one of them out"
                ]));
            }
        };
        ensure!(
            *repeats == 1,
            usage: ["these folds are the same each time, so leave out ", setting("repeats")]
        );
        ensure!(
            !scheme.folds.is_empty(),
            "no fold has both test examples and training examples to learn from; \
             there must be at least two examples, groups, folds or times"
        );
        Ok(scheme)
    }

    fn at_random(&self, count: usize, repeats: usize) -> Result<Scheme> {
        let data = self.data;
        let random = &mut Random::new(self.run.seed, "evaluation");
        let mut folds = Vec::new();
        for repeat in 1..=repeats {
            let splits = select::splits(&self.rows, data.targets(), data.groups(), count, random);
            folds.extend(numbered_folds(splits, repeat));
        }
        ensure!(
            !folds.is_empty(),
            [
                "there is only one example or group, so nothing can be held out; add more, or use ",
                setting("test")
            ]
        );
        let cut = folds.len() / repeats;
        if cut < count {
            self.run.note(format!(
                "using {cut} folds, as there are no more examples or groups"
            ));
        }
        let mut description = format!("{cut}-fold cross-validation, stratified by label");
        if data.groups().is_some() {
            description += ", with each group kept in one fold";
        }
        if repeats > 1 {
            description += &format!(", repeated {repeats} times");
        }
        Ok(Scheme { folds, description })
    }

    /// A split for each value of `parts`, which has one for each of the rows, from 0 up.
    fn leave_out_each(&self, parts: &[usize]) -> Vec<Split> {
        let count = parts.iter().max().map_or(0, |last| last + 1);
        let split = |part: usize| Split {
            train: self.rows_where(&|place| parts[place] != part),
            test: self.rows_where(&|place| parts[place] == part),
        };
        (0..count).filter(|_| count > 1).map(split).collect()
    }

    fn rows_where(&self, holds: &dyn Fn(usize) -> bool) -> Vec<usize> {
        let places = (0..self.rows.len()).filter(|&place| holds(place));
        places.map(|place| self.rows[place]).collect()
    }

    fn leave_one_out(&self) -> Scheme {
        let units = numbered(&pick(&self.data.units(), &self.rows));
        let unit = if self.data.groups().is_some() {
            "group"
        } else {
            "example"
        };
        Scheme {
            folds: numbered_folds(self.leave_out_each(&units), 1),
            description: format!("cross-validation that leaves out one {unit} at a time"),
        }
    }

    fn by_name(&self, names: &[String]) -> Scheme {
        let splits = self.leave_out_each(&numbered(&pick(names, &self.rows)));
        let mut folds = numbered_folds(splits, 1);
        for fold in &mut folds {
            fold.name.clone_from(&names[fold.test[0]]);
        }
        self.warn_of_split_group(&folds);
        let description = format!("cross-validation on {} given folds", folds.len());
        Scheme { folds, description }
    }

    fn as_given(&self, given: &[(Vec<usize>, Vec<usize>)]) -> Result<Scheme> {
        let size = self.data.inputs.len();
        let has_weight = |row: &usize| self.rows.binary_search(row).is_ok();
        let mut folds: Vec<Fold> = Vec::new();
        let mut tested_in_repeat = FxHashSet::default();
        let mut repeat = 1;
        for (place, (train, test)) in given.iter().enumerate() {
            let number = place + 1;
            if let Some(row) = train.iter().chain(test).find(|&&row| row >= size) {
                let why = format!("fold {number} names example {row}, but there are only {size}");
                return Err(Error::usage(why));
            }
            let trained: FxHashSet<&usize> = train.iter().collect();
            if let Some(row) = test.iter().find(|row| trained.contains(row)) {
                let why = format!(
                    "fold {number} both trains and tests on example {row}; keep them apart"
                );
                return Err(Error::usage(why));
            }
            let train: Vec<usize> = train.iter().copied().filter(has_weight).collect();
            let test: Vec<usize> = test.iter().copied().filter(has_weight).collect();
            ensure!(!train.is_empty(), usage: "fold {number} has no training examples");
            if test.iter().any(|row| tested_in_repeat.contains(row)) {
                tested_in_repeat.clear();
                repeat += 1;
            }
            tested_in_repeat.extend(test.iter().copied());
            let earlier = folds
                .iter()
                .rev()
                .take_while(|fold| fold.repeat == repeat)
                .count();
            let name = (earlier + 1).to_string();
            if !test.is_empty() {
                folds.push(Fold {
                    train,
                    test,
                    repeat,
                    name,
                });
            }
        }
        self.warn_of_split_group(&folds);
        let description = format!("cross-validation on {} given folds", folds.len());
        Ok(Scheme { folds, description })
    }

    /// Cuts time into `count` + 1 spans of about equally many examples. Each but the first is
    /// tested, by a model of all that came before it.
    fn forward(&self, times: &[f64], count: usize) -> Scheme {
        let times = pick(times, &self.rows);
        let mut sorted = times.clone();
        sort::numbers(&mut sorted);
        let spans = count.min(sorted.len() - 1) + 1;
        // Examples of one time are never parted, so some spans may merge.
        let mut starts: Vec<f64> = (1..spans)
            .map(|span| sorted[span * sorted.len() / spans])
            .collect();
        starts.dedup();
        starts.push(f64::INFINITY);
        let split = |span: &[f64]| Split {
            train: self.rows_where(&|place| times[place] < span[0]),
            test: self.rows_where(&|place| (span[0]..span[1]).contains(&times[place])),
        };
        let folds = numbered_folds(self.learnable(starts.windows(2).map(split).collect()), 1);
        if (1..count).contains(&folds.len()) {
            self.run.note(format!(
                "using {} folds, as the others would have too little of the past to learn from",
                folds.len()
            ));
        }
        let description = format!(
            "{} folds forward in time, each trained on the past only",
            folds.len()
        );
        Scheme { folds, description }
    }

    /// Folds of whole batches, if the data has any that can be left out.
    pub(super) fn by_batch(&self) -> Option<Scheme> {
        let batches = numbered(&pick(self.data.batches()?, &self.rows));
        let parts: Vec<usize> = batches
            .iter()
            .map(|batch| batch % MOST_BATCH_FOLDS)
            .collect();
        let folds = numbered_folds(self.learnable(self.leave_out_each(&parts)), 1);
        let description = format!("{} folds of whole batches", folds.len());
        (!folds.is_empty()).then_some(Scheme { folds, description })
    }

    /// Takes each tested group out of training, and keeps the splits that can then still learn.
    fn learnable(&self, mut splits: Vec<Split>) -> Vec<Split> {
        let units = self.data.units();
        for Split { train, test } in &mut splits {
            let tested: FxHashSet<usize> = test.iter().map(|&row| units[row]).collect();
            train.retain(|&row| !tested.contains(&units[row]));
        }
        splits.retain(|Split { train, .. }| match self.data.targets() {
            Some(Targets::Classes { codes, .. }) => {
                train.iter().any(|&row| codes[row] != codes[train[0]])
            }
            _ => train.len() > 1,
        });
        splits
    }

    fn test_set(&self, test: &Dataset) -> Scheme {
        if let (Some(trained), Some(tested)) = (self.data.groups(), test.groups()) {
            self.warn_of_shared_group(trained.iter().collect(), tested.iter().collect());
        }
        let size = test.inputs.len();
        let split = Split {
            train: self.rows.clone(),
            test: (0..size).collect(),
        };
        Scheme {
            folds: numbered_folds(vec![split], 1),
            description: format!("a test set of {size} examples"),
        }
    }

    fn warn_of_split_group(&self, folds: &[Fold]) {
        let Some(groups) = self.data.groups() else {
            return;
        };
        let of = |rows: &[usize]| rows.iter().map(|&row| &groups[row]).collect();
        folds
            .iter()
            .any(|fold| self.warn_of_shared_group(of(&fold.train), of(&fold.test)));
    }

    /// Gives whether there is one.
    fn warn_of_shared_group(&self, trained: Vec<&String>, tested: Vec<&String>) -> bool {
        let trained: FxHashSet<&String> = trained.into_iter().collect();
        let shared = tested.into_iter().find(|group| trained.contains(group));
        if let Some(group) = shared {
            self.run.warn(format!(
                "group `{group}` is in both the training and the test data, \
                 so the score may be optimistic"
            ));
        }
        shared.is_some()
    }
}

fn numbered_folds(splits: Vec<Split>, repeat: usize) -> Vec<Fold> {
    let fold = |(place, Split { train, test }): (usize, Split)| Fold {
        train,
        test,
        repeat,
        name: (place + 1).to_string(),
    };
    splits.into_iter().enumerate().map(fold).collect()
}
