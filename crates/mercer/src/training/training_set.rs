//! The examples that a fit learns from: labels in the task's form, and positive weights.

use std::borrow::Cow;

use crate::alignment::Alignment;
use crate::data::{Dataset, Inputs, Targets, Task, class_key, pick};
use crate::error::ensure;
use crate::learner::Sample;
use crate::{ClassWeights, Error, Options, Result, Run, setting};

pub(crate) struct TrainingSet<'a> {
    pub(crate) inputs: Cow<'a, Inputs>,
    pub(crate) targets: Option<Targets>,
    /// The user's example weights: how many examples each one stands for.
    pub(crate) counts: Vec<f64>,
    /// Those times the class weights.
    pub(crate) weights: Vec<f64>,
    pub(crate) groups: Option<Vec<String>>,
    /// Each example's place in the user's data, where those of weight 0 still count.
    pub(crate) origins: Vec<usize>,
}

/// How many units a class has, where a unit is a group, or else an example.
#[derive(Clone, Copy, PartialEq)]
enum Units {
    None,
    /// One, which holds this row.
    One(usize),
    Several,
}

impl<'a> TrainingSet<'a> {
    pub(crate) fn new(data: &'a Dataset, task: Task, options: &Options) -> Result<Self> {
        let targets = match data.targets() {
            Some(targets) if task != Task::Describe => Some(targets.for_task(task)?),
            _ => None,
        };
        let counts = data.weights_or_ones();
        let mut weights = counts.clone();
        if let Some(class_weights) = &options.class_weights {
            let Some(Targets::Classes { names, codes }) = &targets else {
                return Err(Error::usage(
                    "class weights apply to classifiers only; leave them out",
                ));
            };
            let factors = match class_weights {
                ClassWeights::Balanced => balanced_weights(names.len(), codes, &counts),
                ClassWeights::Given(given) => given_weights(given, names)?,
            };
            for (weight, &class) in weights.iter_mut().zip(codes) {
                *weight *= factors[class];
            }
        }
        let positive: Vec<usize> = (0..weights.len()).filter(|&i| weights[i] > 0.0).collect();
        ensure!(
            !positive.is_empty(),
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
        if positive.len() == all.origins.len() {
            return Ok(all);
        }
        Ok(all.select(&positive))
    }

    /// Aligns the batches of `data`, from which this was made, and gives what aligns new examples.
    pub(crate) fn align(
        &mut self,
        data: &Dataset,
        task: Task,
        run: &Run,
    ) -> Result<Option<Alignment>> {
        let (aligned, alignment) = Alignment::learn_and_apply(data, task, run)?;
        if alignment.is_some() {
            self.inputs = Cow::Owned(aligned.select(&self.origins));
        }
        Ok(alignment)
    }

    /// These rows as a learner sees them, for exact training.
    pub(crate) fn sample<'s>(&'s self, rows: &'s [usize], options: &'s Options) -> Sample<'s> {
        Sample {
            rows,
            targets: self.targets.as_ref(),
            weights: &self.weights,
            groups: self.groups.as_deref(),
            trial: false,
            rank: None,
            loss: options.loss.as_deref(),
        }
    }

    /// The same examples as these `inputs`, each with the label of its entry in `sources`.
    pub(super) fn relabelled<'i>(&self, inputs: &'i Inputs, sources: &[usize]) -> TrainingSet<'i> {
        // An example keeps its own weight, and the weight of a class goes with the label.
        let weight =
            |(count, &source): (&f64, &usize)| count * (self.weights[source] / self.counts[source]);
        TrainingSet {
            inputs: Cow::Borrowed(inputs),
            targets: self.targets.as_ref().map(|targets| targets.select(sources)),
            counts: self.counts.clone(),
            weights: self.counts.iter().zip(sources).map(weight).collect(),
            groups: self.groups.clone(),
            origins: self.origins.clone(),
        }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> TrainingSet<'static> {
        TrainingSet {
            inputs: Cow::Owned(self.inputs.select(rows)),
            targets: self.targets.as_ref().map(|targets| targets.select(rows)),
            counts: pick(&self.counts, rows),
            weights: pick(&self.weights, rows),
            groups: self.groups.as_ref().map(|groups| pick(groups, rows)),
            origins: pick(&self.origins, rows),
        }
    }

    /// Refuses a single class, and speaks up about classes that no fold can both learn and test. If
    /// folds are needed for `validating` and groups leave nothing to validate, that is an error.
    pub(crate) fn check_classes(&self, validating: bool, run: &Run) -> Result<()> {
        let Some(Targets::Classes { names, codes }) = &self.targets else {
            return Ok(());
        };
        let units = self.units_by_class(names.len(), codes);
        let present = units.iter().filter(|&&units| units != Units::None).count();
        ensure!(
            present >= 2,
            "every example has the label `{}`, which is only one class; \
             a classifier needs at least two",
            names[codes[0]]
        );
        let Some(&Units::One(row)) = units.iter().find(|units| matches!(units, Units::One(_)))
        else {
            return Ok(());
        };
        let name = &names[codes[row]];
        if let Some(groups) = &self.groups {
            let fact = format!(
                "all examples of class `{name}` come from one group, `{}`, \
                 so no fold can both learn and test it",
                groups[row]
            );
            let testable = units.iter().filter(|&&units| units == Units::Several);
            ensure!(
                !validating || testable.count() >= 2,
                [
                    "{fact}; add examples from other groups, or leave out ",
                    setting("group")
                ]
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

    fn units_by_class(&self, classes: usize, codes: &[usize]) -> Vec<Units> {
        let groups = self.groups.as_ref();
        let same_unit = |a: usize, b: usize| groups.is_some_and(|groups| groups[a] == groups[b]);
        let mut units = vec![Units::None; classes];
        for (row, &class) in codes.iter().enumerate() {
            units[class] = match units[class] {
                Units::None => Units::One(row),
                Units::One(first) if same_unit(first, row) => Units::One(first),
                _ => Units::Several,
            };
        }
        units
    }
}

/// The weight of each class that gives them all the same total, and keeps the sum of the totals.
fn balanced_weights(classes: usize, codes: &[usize], counts: &[f64]) -> Vec<f64> {
    let mut totals = vec![0.0; classes];
    for (&class, count) in codes.iter().zip(counts) {
        totals[class] += count;
    }
    let present = totals.iter().filter(|&&total| total > 0.0).count();
    let even_total = totals.iter().sum::<f64>() / present as f64;
    let weight = |&total: &f64| if total > 0.0 { even_total / total } else { 1.0 };
    totals.iter().map(weight).collect()
}

/// The weight of each of the classes `names`: what is `given` for its label, or else 1.
fn given_weights(given: &[(String, f64)], names: &[String]) -> Result<Vec<f64>> {
    let mut weights = vec![1.0; names.len()];
    for (label, weight) in given {
        ensure!(
            weight.is_finite() && *weight >= 0.0,
            usage: "the weight of class `{label}` is {weight}; it must be finite and not negative"
        );
        let is_alike = |name: &String| class_key(name) == class_key(label);
        let same = names.iter().position(|name| name == label);
        let Some(class) = same.or_else(|| names.iter().position(is_alike)) else {
            return Err(Error::usage(format!(
                "there is a weight for class `{label}`, but the classes are {}",
                names.join(", ")
            )));
        };
        weights[class] = *weight;
    }
    Ok(weights)
}
