//! Examples together with their ids, labels, weights and groups.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Inputs, LARGEST, Targets, numbered, pick};
use crate::error::ensure;
use crate::feature::{Feature, FeatureMark, Point};
use crate::{Error, Result};

/// The entry of a recipe that holds the list of [`Dataset::with_sources`], as JSON.
pub(crate) const SOURCES: &str = "sources";

/// Examples, and what is known about each.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub(crate) inputs: Inputs,
    pub(crate) columns: Option<Vec<String>>,
    pub(crate) ids: Option<Vec<String>>,
    pub(crate) targets: Option<Targets>,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) groups: Option<Vec<String>>,
    pub(crate) batches: Option<Vec<String>>,
    pub(crate) folds: Option<Vec<String>>,
    pub(crate) order: Option<Vec<f64>>,
    pub(crate) recipe: BTreeMap<String, String>,
    /// The columns whose values the reader learned from all the examples.
    pub(crate) features: Vec<Feature>,
}

impl Dataset {
    /// Unlabelled examples.
    pub fn new(inputs: Inputs) -> Result<Self> {
        ensure!(
            !inputs.is_empty(),
            "there are no examples (0 samples); at least one is needed"
        );
        inputs.check()?;
        Ok(Self {
            inputs,
            columns: None,
            ids: None,
            targets: None,
            weights: None,
            groups: None,
            batches: None,
            folds: None,
            order: None,
            recipe: BTreeMap::new(),
            features: Vec::new(),
        })
    }

    /// Names the [value columns](Inputs::width), so that a model can match them by name.
    pub fn with_columns(mut self, columns: Vec<String>) -> Result<Self> {
        let width = self.inputs.width();
        ensure!(
            columns.len() == width,
            "{} names for {width} columns",
            columns.len()
        );
        self.columns = Some(columns);
        Ok(self)
    }

    /// Records the column of the user's table that each value column was made from, such as `sex`
    /// for `sex=f`. The value columns must have their names already.
    #[doc(hidden)]
    #[must_use]
    pub fn with_sources(mut self, sources: &[String]) -> Self {
        if self.columns().is_some_and(|columns| columns != sources) {
            let list = serde_json::Value::from(sources).to_string();
            self.recipe.insert(SOURCES.to_owned(), list);
        }
        self
    }

    /// Names the examples.
    pub fn with_ids(mut self, ids: Vec<String>) -> Result<Self> {
        self.check_one_each(ids.len(), "ids")?;
        self.ids = Some(ids);
        Ok(self)
    }

    /// Labels the examples.
    pub fn with_targets(mut self, targets: Targets) -> Result<Self> {
        self.check_one_each(targets.len(), "labels")?;
        targets.check()?;
        self.targets = Some(targets);
        Ok(self)
    }

    /// Weighs the examples: 0 is as if removed, and 2 as if repeated.
    pub fn with_weights(mut self, weights: Vec<f64>) -> Result<Self> {
        self.check_one_each(weights.len(), "example weights")?;
        for (i, weight) in weights.iter().enumerate() {
            ensure!(
                (0.0..=LARGEST).contains(weight),
                "example {} has the weight {weight}; \
                 example weights must be finite and not negative",
                self.id(i)
            );
        }
        ensure!(
            weights.iter().any(|&weight| weight > 0.0),
            "the example weights are all zero; some must be positive"
        );
        self.weights = Some(weights);
        Ok(self)
    }

    /// Puts each example in a unit, such as a donor, that no fold may split.
    pub fn with_groups(mut self, groups: Vec<String>) -> Result<Self> {
        self.check_one_each(groups.len(), "groups")?;
        self.groups = Some(groups);
        Ok(self)
    }

    /// Names the run, plate or site in which each example was measured. A fit then aligns the
    /// batches' columns, and the model does so for new examples.
    pub fn with_batches(mut self, batches: Vec<String>) -> Result<Self> {
        self.check_one_each(batches.len(), "batches")?;
        self.batches = Some(batches);
        Ok(self)
    }

    /// Names the fold in which an evaluation holds out each example.
    pub fn with_folds(mut self, folds: Vec<String>) -> Result<Self> {
        self.check_one_each(folds.len(), "folds")?;
        self.folds = Some(folds);
        Ok(self)
    }

    /// Gives each example a time, so that an evaluation trains on the past only.
    pub fn with_order(mut self, times: Vec<f64>) -> Result<Self> {
        self.check_one_each(times.len(), "times")?;
        if let Some(i) = times.iter().position(|time| !time.is_finite()) {
            let id = self.id(i);
            return Err(Error::data(format!(
                "example {id} has no time to be ordered by; give it one"
            )));
        }
        self.order = Some(times);
        Ok(self)
    }

    /// Records a fact about how the examples were read or prepared. A model keeps these, so that
    /// the reader can prepare new examples the same way.
    #[must_use]
    pub fn with_recipe(mut self, key: &str, value: String) -> Self {
        self.recipe.insert(key.to_owned(), value);
        self
    }

    /// Records that a reader filled in these `rows` of a value column with the column's mean, so
    /// that cross-validation can fill them from each fold's training examples alone. A row is an
    /// example of vectors, or a point of bags.
    #[doc(hidden)]
    pub fn with_imputed(mut self, column: usize, rows: &[usize]) -> Result<Self> {
        let feature = self.numeric_feature(column..column.saturating_add(1), rows)?;
        self.features.push(feature);
        Ok(self)
    }

    /// Records that these value columns encode one category as 0 and 1, and that a reader filled in
    /// `imputed_rows` with the commonest. See [`with_imputed`](Self::with_imputed).
    #[doc(hidden)]
    pub fn with_category(mut self, columns: Range<usize>, imputed_rows: &[usize]) -> Result<Self> {
        let mut feature = self.numeric_feature(columns, imputed_rows)?;
        feature.is_categorical = true;
        self.features.push(feature);
        Ok(self)
    }

    /// What [`with_imputed`](Self::with_imputed) and [`with_category`](Self::with_category) must be
    /// given to mark a copy of this dataset as it is marked.
    #[doc(hidden)]
    pub fn feature_marks(&self) -> Vec<FeatureMark> {
        let parts = self.parts();
        let mut marks = Vec::new();
        for feature in &self.features {
            let earlier_parts = parts[..feature.input].iter();
            let offset: usize = earlier_parts.map(|part| part.width()).sum();
            marks.push(FeatureMark {
                columns: offset + feature.columns.start..offset + feature.columns.end,
                is_categorical: feature.is_categorical,
                imputed_rows: self.imputed_rows(feature),
            });
        }
        marks
    }

    /// The rows of its input's values in which `feature` was missing, in rising order.
    pub(crate) fn imputed_rows(&self, feature: &Feature) -> Vec<usize> {
        let inputs = self.parts()[feature.input];
        let row_of = |gap: &Point| match inputs {
            Inputs::Bags(bags) => bags.range(gap.example).start + gap.row,
            _ => gap.example,
        };
        feature.imputed.iter().map(row_of).collect()
    }

    /// Finds the input that holds `columns`, and the example that holds each of `imputed_rows`.
    fn numeric_feature(&self, columns: Range<usize>, imputed_rows: &[usize]) -> Result<Feature> {
        let mut first_column = 0;
        for (input, part) in self.parts().into_iter().enumerate() {
            let end = first_column + part.width();
            if first_column <= columns.start && !columns.is_empty() && columns.end <= end {
                return Ok(Feature {
                    input,
                    columns: columns.start - first_column..columns.end - first_column,
                    is_categorical: false,
                    imputed: points_at(part, imputed_rows)?,
                });
            }
            first_column = end;
        }
        Err(Error::data(format!(
            "no one input has the value columns {columns:?}"
        )))
    }

    /// Each of the named inputs, or else the only one.
    pub(crate) fn parts(&self) -> Vec<&Inputs> {
        self.inputs.parts()
    }

    fn check_one_each(&self, count: usize, what: &str) -> Result<()> {
        let examples = self.inputs.len();
        ensure!(
            count == examples,
            "there are {count} {what} for {examples} examples; give one each"
        );
        Ok(())
    }

    /// The examples.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// The names of the value columns.
    pub fn columns(&self) -> Option<&[String]> {
        self.columns.as_deref()
    }

    /// The name of example `i`, or else its 0-based place.
    pub fn id(&self, i: usize) -> String {
        match &self.ids {
            Some(ids) => ids[i].clone(),
            None => i.to_string(),
        }
    }

    /// The labels.
    pub fn targets(&self) -> Option<&Targets> {
        self.targets.as_ref()
    }

    /// The example weights.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The example weights, or 1 for each if there are none.
    pub(crate) fn weights_or_ones(&self) -> Vec<f64> {
        let ones = || vec![1.0; self.inputs.len()];
        self.weights.clone().unwrap_or_else(ones)
    }

    /// The groups.
    pub fn groups(&self) -> Option<&[String]> {
        self.groups.as_deref()
    }

    /// The batch of each example.
    pub fn batches(&self) -> Option<&[String]> {
        self.batches.as_deref()
    }

    /// The fold of each example.
    pub fn folds(&self) -> Option<&[String]> {
        self.folds.as_deref()
    }

    /// The time of each example.
    pub fn order(&self) -> Option<&[f64]> {
        self.order.as_deref()
    }

    /// The independent unit of each example, from 0 up: its group, or else itself.
    pub(crate) fn units(&self) -> Vec<usize> {
        self.groups()
            .map_or_else(|| (0..self.inputs.len()).collect(), numbered)
    }

    /// What [`with_recipe`](Self::with_recipe) recorded.
    pub fn recipe(&self) -> &BTreeMap<String, String> {
        &self.recipe
    }

    /// The examples at these places, in this order. If they have no ids, they are numbered from 0
    /// again.
    ///
    /// # Panics
    /// If a place is out of range.
    #[must_use]
    pub fn select(&self, examples: &[usize]) -> Self {
        let features = self.features.iter();
        Self {
            inputs: self.inputs.select(examples),
            columns: self.columns.clone(),
            ids: self.ids.as_ref().map(|ids| pick(ids, examples)),
            targets: self.targets().map(|targets| targets.select(examples)),
            weights: self.weights().map(|weights| pick(weights, examples)),
            groups: self.groups().map(|groups| pick(groups, examples)),
            batches: self.batches().map(|batches| pick(batches, examples)),
            folds: self.folds().map(|folds| pick(folds, examples)),
            order: self.order().map(|order| pick(order, examples)),
            recipe: self.recipe.clone(),
            features: features.map(|feature| feature.select(examples)).collect(),
        }
    }
}

/// The points at these rows of the values of `inputs`, in rising order.
fn points_at(inputs: &Inputs, rows: &[usize]) -> Result<Vec<Point>> {
    ensure!(
        matches!(inputs, Inputs::Dense(_) | Inputs::Bags(_)),
        "only vectors and bags in memory can have categories or imputed values"
    );
    let count = inputs.points();
    let mut points = Vec::with_capacity(rows.len());
    for &row in rows {
        ensure!(row < count, "row {row} is imputed, but there are {count}");
        points.push(match inputs {
            Inputs::Bags(bags) => {
                let example = bags.offsets().partition_point(|&start| start <= row) - 1;
                let row = row - bags.range(example).start;
                Point { example, row }
            }
            _ => Point {
                example: row,
                row: 0,
            },
        });
    }
    points.sort_unstable();
    points.dedup();
    Ok(points)
}
