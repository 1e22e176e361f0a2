//! The examples that a fit learns from: labels in the task's form, and positive weights.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use crate::data::{Dataset, Inputs, Targets, Task, class_key, pick};
use crate::error::ensure;
use crate::learner::Sample;
use crate::{ClassWeights, Error, Options, Result, Run};

pub(crate) struct Examples<'a> {
    pub(crate) inputs: Cow<'a, Inputs>,
    pub(crate) targets: Option<Targets>,
    /// The user's example weights.
    pub(crate) counts: Vec<f64>,
    /// Those times the class weights.
    pub(crate) weights: Vec<f64>,
    pub(crate) groups: Option<Vec<String>>,
    /// Each example's place in the user's data, where those of weight 0 still count.
    pub(crate) origins: Vec<usize>,
}

impl<'a> Examples<'a> {
    pub(crate) fn new(data: &'a Dataset, task: Task, options: &Options) -> Result<Self> {
        let targets = data
            .targets()
            .filter(|_| task != Task::Describe)
            .map(|targets| targets.for_task(task))
            .transpose()?;
        let counts = data
            .weights
            .clone()
            .unwrap_or_else(|| vec![1.0; data.inputs.len()]);
        let mut weights = counts.clone();
        if let Some(class_weights) = &options.class_weights {
            let Some(Targets::Classes { names, codes }) = &targets else {
                return Err(Error::usage(
                    "class weights apply to classifiers only; leave them out",
                ));
            };
            let factors = factors(class_weights, names, codes, &counts)?;
            weights
                .iter_mut()
                .zip(codes)
                .for_each(|(weight, &code)| *weight *= factors[code]);
        }
        let origins: Vec<usize> = (0..weights.len()).filter(|&i| weights[i] > 0.0).collect();
        ensure!(
            !origins.is_empty(),
            "the weights are all zero; some must be positive"
        );
        let all = Self {
            inputs: Cow::Borrowed(&data.inputs),
            targets,
            counts,
            weights,
            groups: data.groups.clone(),
            origins: (0..data.inputs.len()).collect(),
        };
        Ok(if origins.len() == all.origins.len() {
            all
        } else {
            all.select(&origins)
        })
    }

    /// These rows, for exact training.
    pub(crate) fn sample<'s>(&'s self, rows: &'s [usize], options: &'s Options) -> Sample<'s> {
        let (targets, groups, loss) = (
            self.targets.as_ref(),
            self.groups.as_deref(),
            options.loss.as_deref(),
        );
        Sample {
            rows,
            targets,
            weights: &self.weights,
            groups,
            trial: false,
            rank: None,
            loss,
        }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Examples<'static> {
        Examples {
            inputs: Cow::Owned(self.inputs.select(rows)),
            targets: self.targets.as_ref().map(|targets| targets.select(rows)),
            counts: pick(&self.counts, rows),
            weights: pick(&self.weights, rows),
            groups: self.groups.as_ref().map(|groups| pick(groups, rows)),
            origins: pick(&self.origins, rows),
        }
    }

    /// Refuses a single class, and speaks up about classes that no fold can both learn and test. If folds are needed
    /// for `validating` and groups leave nothing to validate, that is an error.
    pub(crate) fn check_classes(&self, validating: bool, run: &Run) -> Result<()> {
        let Some(Targets::Classes { names, codes }) = &self.targets else {
            return Ok(());
        };
        let mut units = vec![FxHashSet::default(); names.len()];
        for (row, &code) in codes.iter().enumerate() {
            if units[code].len() < 2 {
                units[code].insert(
                    self.groups
                        .as_ref()
                        .map_or_else(|| row.to_string(), |groups| groups[row].clone()),
                );
            }
        }
        let with = |least: usize| units.iter().filter(|units| units.len() >= least).count();
        ensure!(
            with(1) >= 2,
            "every example has the label `{}`, which is only one class; a classifier needs at least two",
            names[codes[0]]
        );
        let Some(class) = units.iter().position(|units| units.len() == 1) else {
            return Ok(());
        };
        let (name, unit) = (
            &names[class],
            units[class].iter().next().cloned().unwrap_or_default(),
        );
        if self.groups.is_some() {
            let fact = format!(
                "all examples of class `{name}` come from one group, `{unit}`, so no fold can both learn and test it"
            );
            ensure!(
                !validating || with(2) >= 2,
                "{fact}; add examples from other groups, or leave out --group"
            );
            run.warn(format!(
                "{fact}; the model may learn the group and not the class"
            ));
        } else if validating {
            run.warn(format!(
                "class `{name}` has one example to train on, so no fold can both learn and test it"
            ));
        }
        Ok(())
    }
}

/// The weight of each class.
fn factors(
    class_weights: &ClassWeights,
    names: &[String],
    codes: &[usize],
    counts: &[f64],
) -> Result<Vec<f64>> {
    let mut factors = vec![1.0; names.len()];
    match class_weights {
        ClassWeights::Balanced => {
            let mut totals = vec![0.0; names.len()];
            codes
                .iter()
                .zip(counts)
                .for_each(|(&code, count)| totals[code] += count);
            let even = totals.iter().sum::<f64>()
                / totals.iter().filter(|&&total| total > 0.0).count() as f64;
            factors
                .iter_mut()
                .zip(totals)
                .filter(|pair| pair.1 > 0.0)
                .for_each(|(factor, total)| *factor = even / total);
        }
        ClassWeights::Given(given) => {
            for (label, weight) in given {
                ensure!(weight.is_finite() && *weight >= 0.0, usage: "the weight of class `{label}` is {weight}; it must be finite and not negative");
                let class = names.iter().position(|name| name == label).or_else(|| {
                    names
                        .iter()
                        .position(|name| class_key(name) == class_key(label))
                });
                let unknown = || {
                    Error::usage(format!(
                        "there is a weight for class `{label}`, but the classes are {}",
                        names.join(", ")
                    ))
                };
                factors[class.ok_or_else(unknown)?] = *weight;
            }
        }
    }
    Ok(factors)
}
