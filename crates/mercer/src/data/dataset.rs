//! Examples together with their ids, labels, weights and groups.

use std::collections::BTreeMap;

use super::{Inputs, Targets};
use crate::Result;
use crate::error::ensure;

/// Examples, and what is known about each.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub(crate) inputs: Inputs,
    pub(crate) columns: Option<Vec<String>>,
    pub(crate) ids: Option<Vec<String>>,
    pub(crate) targets: Option<Targets>,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) groups: Option<Vec<String>>,
    pub(crate) recipe: BTreeMap<String, String>,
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
            recipe: BTreeMap::new(),
        })
    }

    /// Names the [value columns](Inputs::width), so that a model can match them by name.
    pub fn with_columns(self, columns: Vec<String>) -> Result<Self> {
        ensure!(
            columns.len() == self.inputs.width(),
            "{} names for {} columns",
            columns.len(),
            self.inputs.width()
        );
        Ok(Self {
            columns: Some(columns),
            ..self
        })
    }

    /// Names the examples.
    pub fn with_ids(self, ids: Vec<String>) -> Result<Self> {
        self.one_each(ids.len(), "ids")?;
        Ok(Self {
            ids: Some(ids),
            ..self
        })
    }

    /// Labels the examples.
    pub fn with_targets(self, targets: Targets) -> Result<Self> {
        self.one_each(targets.len(), "labels")?;
        targets.check()?;
        Ok(Self {
            targets: Some(targets),
            ..self
        })
    }

    /// Weighs the examples: 0 is as if removed, and 2 as if repeated.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        self.one_each(weights.len(), "example weights")?;
        for (i, weight) in weights.iter().enumerate() {
            ensure!(
                (0.0..=super::LARGEST).contains(weight),
                "example {} has the weight {weight}; example weights must be finite and not negative",
                self.id(i)
            );
        }
        ensure!(
            weights.iter().any(|&weight| weight > 0.0),
            "the example weights are all zero; some must be positive"
        );
        Ok(Self {
            weights: Some(weights),
            ..self
        })
    }

    /// Puts each example in a unit, such as a donor, that no fold may split.
    pub fn with_groups(self, groups: Vec<String>) -> Result<Self> {
        self.one_each(groups.len(), "groups")?;
        Ok(Self {
            groups: Some(groups),
            ..self
        })
    }

    /// Records a fact about how the examples were read or prepared. A model keeps these, so that the reader can
    /// prepare new examples the same way.
    #[must_use]
    pub fn with_recipe(mut self, key: &str, value: String) -> Self {
        self.recipe.insert(key.to_owned(), value);
        self
    }

    fn one_each(&self, count: usize, what: &str) -> Result<()> {
        ensure!(
            count == self.inputs.len(),
            "there are {count} {what} for {} examples; give one each",
            self.inputs.len()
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
        self.ids
            .as_ref()
            .map_or_else(|| i.to_string(), |ids| ids[i].clone())
    }

    /// The labels.
    pub fn targets(&self) -> Option<&Targets> {
        self.targets.as_ref()
    }

    /// The example weights.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The groups.
    pub fn groups(&self) -> Option<&[String]> {
        self.groups.as_deref()
    }

    /// What [`with_recipe`](Self::with_recipe) recorded.
    pub fn recipe(&self) -> &BTreeMap<String, String> {
        &self.recipe
    }

    /// The examples at these places, in this order. If they have no ids, they are numbered from 0 again.
    ///
    /// # Panics
    /// If a place is out of range.
    #[must_use]
    pub fn select(&self, examples: &[usize]) -> Self {
        Self {
            inputs: self.inputs.select(examples),
            columns: self.columns.clone(),
            ids: self.ids.as_ref().map(|ids| super::pick(ids, examples)),
            targets: self
                .targets
                .as_ref()
                .map(|targets| targets.select(examples)),
            weights: self
                .weights
                .as_ref()
                .map(|weights| super::pick(weights, examples)),
            groups: self
                .groups
                .as_ref()
                .map(|groups| super::pick(groups, examples)),
            recipe: self.recipe.clone(),
        }
    }
}
