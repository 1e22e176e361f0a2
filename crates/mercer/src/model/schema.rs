//! The form of a model's training data, and new data brought into that form.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::data::{Dataset, Inputs, Kind, Molecule, Sparse};
use crate::error::ensure;
use crate::{Error, Result, setting};

#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub(crate) kind: Kind,
    /// The number of value columns; 0 for sparse vectors and for data that has none.
    pub(crate) width: usize,
    pub(crate) columns: Option<Vec<String>>,
    /// The names of the inputs, if there are several.
    pub(crate) inputs: Vec<String>,
    pub(crate) recipe: BTreeMap<String, String>,
}

impl Schema {
    pub(crate) fn of(data: &Dataset) -> Self {
        Self {
            kind: data.inputs.kind(),
            width: data.inputs.width(),
            columns: data.columns.clone(),
            inputs: input_names(&data.inputs),
            recipe: data.recipe.clone(),
        }
    }

    /// The examples of `data` in this form. Columns are matched by name if both sides have names.
    pub(crate) fn conform<'a>(&self, data: &'a Dataset) -> Result<Cow<'a, Inputs>> {
        let inputs = &data.inputs;
        let kind = inputs.kind();
        let wanted_kind = self.kind;
        if let (Inputs::Strings(smiles), Kind::Molecule) = (inputs, wanted_kind) {
            return Ok(Cow::Owned(Inputs::Molecules(Molecule::parse_all(smiles)?)));
        }
        // Bags and histograms are both measures, and embed into the same space.
        let is_measure = |kind| matches!(kind, Kind::Distribution | Kind::Histogram);
        ensure!(
            kind == wanted_kind || (is_measure(kind) && is_measure(wanted_kind)),
            [
                "the model takes {wanted_kind} data, but this is {kind} data; set ",
                setting("kind")
            ]
        );
        if let Inputs::Named(parts) = inputs
            && input_names(inputs) != self.inputs
        {
            return self.pick_inputs(parts).map(Cow::Owned);
        }
        if self.width == 0 {
            return Ok(Cow::Borrowed(inputs));
        }
        if let Inputs::Sparse(sparse) = inputs {
            return self.densify(sparse).map(Cow::Owned);
        }
        let width = inputs.width();
        if let (Some(wanted), Some(given)) = (&self.columns, &data.columns)
            && kind == wanted_kind
            && wanted != given
            && width > 0
        {
            return pick_columns(inputs, given, wanted).map(Cow::Owned);
        }
        ensure!(
            width == self.width,
            "the data has {width} features, but the model is expecting {}",
            self.width
        );
        Ok(Cow::Borrowed(inputs))
    }

    /// The model's inputs from among `parts`, in the model's order.
    fn pick_inputs(&self, parts: &[(String, Inputs)]) -> Result<Inputs> {
        let mut picked = Vec::new();
        for wanted in &self.inputs {
            let Some(part) = parts.iter().find(|(name, _)| name == wanted) else {
                let all = self.inputs.join(", ");
                return Err(Error::data(format!("the model needs the inputs {all}")));
            };
            picked.push(part.clone());
        }
        Ok(Inputs::Named(picked))
    }

    /// Sparse vectors for a model that was trained on dense ones.
    fn densify(&self, sparse: &Sparse) -> Result<Inputs> {
        let last = sparse.width().saturating_sub(1);
        let width = self.width;
        ensure!(
            last < width,
            "the vectors use index {last}, but the model has {width} features, counted from 0"
        );
        Ok(Inputs::Dense(sparse.to_dense(width)))
    }
}

fn input_names(inputs: &Inputs) -> Vec<String> {
    match inputs {
        Inputs::Named(parts) => parts.iter().map(|(name, _)| name.clone()).collect(),
        _ => Vec::new(),
    }
}

/// The `wanted` columns of `inputs`, whose columns have the `given` names.
fn pick_columns(inputs: &Inputs, given: &[String], wanted: &[String]) -> Result<Inputs> {
    let mut places = Vec::new();
    for name in wanted {
        let Some(place) = given.iter().position(|column| column == name) else {
            return Err(Error::data(format!(
                "the model needs the column `{name}`, but the data has {}",
                given.join(", ")
            )));
        };
        places.push(place);
    }
    ensure!(
        inputs.table().is_some(),
        "the columns must come in the model's order: {}",
        wanted.join(", ")
    );
    Ok(inputs.map_table(|table, _| table.select_columns(&places)))
}
