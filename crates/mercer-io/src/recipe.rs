//! How data was read. A model keeps this recipe, so that new data can be read in the same way.
//!
//! A recipe maps names to text. It has an entry for each option that is replayed, and one with
//! all that was learned from the data itself, as JSON. Model files hold both, so entries and JSON
//! keys may be added, but never changed.

use std::collections::{BTreeMap, BTreeSet};

use mercer::data::{Dataset, Kind, Markers, markers_in};
use mercer::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::readers::spillover::Spillover;
use crate::settings::DateOrder;

/// The options that go into a recipe. Those on how a file is written stay out, as the next file
/// may differ.
const REPLAYED_OPTIONS: &[&str] = &[
    "id",
    "label",
    "event",
    "time",
    "weight",
    "example-weight",
    "group",
    "batch",
    "text",
    "smiles",
    "file",
    "drop",
    "missing",
    "case",
    "compensate",
    "arcsinh",
    "subsample",
];

/// The entry that holds [`Learned`].
const LEARNED: &str = "learned";
/// The entry that says that files of points with one id make one example. Release 0.1 had none.
const POOLS_FILES: &str = "pools-files";

/// What was taken from the data itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Learned {
    /// The kind of the main input.
    pub(crate) kind: String,
    /// The value columns of the main input, before any encoding.
    #[serde(rename = "values")]
    pub(crate) value_columns: Vec<String>,
    /// Whether the file had no names for those.
    #[serde(rename = "made_up")]
    pub(crate) unnamed: bool,
    /// The columns that were left out, such as ids and constants.
    pub(crate) left_out: Vec<String>,
    /// The columns of a wide table whose header is no axis, or the one column of strings.
    #[serde(rename = "places")]
    pub(crate) headings: Vec<String>,
    /// The name that the main input has in mixed data.
    #[serde(rename = "main")]
    pub(crate) main_input: String,
    /// The name of each other input, with its columns.
    pub(crate) covariates: Vec<(String, Vec<String>)>,
    /// The categories of each text column.
    pub(crate) levels: BTreeMap<String, Vec<String>>,
    /// What stands in for a missing value of each column: a number, or the index of a category.
    pub(crate) fills: BTreeMap<String, f64>,
    /// Whether every column of the examples has a fill, so that new data may have gaps anywhere.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_all_fills: bool,
    /// The columns whose gaps are marked in a further column.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) marked: BTreeSet<String>,
    /// The vocabulary of each column of free text.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) words: BTreeMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) dates: BTreeMap<String, DateColumn>,
    /// How the cells of each column of quantities are written, with `#` for the number.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) cell_units: BTreeMap<String, String>,
    /// The matrix that was given in place of each file's own.
    pub(crate) spillover: Option<Spillover>,
    /// The arcsinh cofactor of each value column.
    pub(crate) cofactors: Vec<f64>,
    /// Whether the strings were sequences, and so were read in upper case.
    pub(crate) upper_case: bool,
    #[serde(rename = "heading")]
    pub(crate) fasta_header: Option<FastaHeader>,
    /// The seed of subsampling.
    pub(crate) seed: Option<u64>,
    /// The unit that the headings of a wide table of signals named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) axis_unit: Option<String>,
    /// The recipe has these in an entry of their own, which the core reads too.
    #[serde(skip)]
    pub(crate) markers: Markers,
}

/// How a column of dates or times is read and encoded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DateColumn {
    /// Unknown if no date depended on it.
    pub(crate) order: Option<DateOrder>,
    pub(crate) cycles: Vec<Cycle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cycle {
    Year,
    Week,
    Day,
}

/// What the line that opens a FASTA record holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FastaHeader {
    Label,
    /// An id first and a label last, set apart by spaces or bars.
    IdAndLabel,
    Id,
}

/// Data that was read before, and that new data has to line up with.
#[derive(Clone, Debug)]
pub(crate) struct EarlierData {
    pub(crate) kind: Kind,
    pub(crate) columns: Vec<String>,
    pub(crate) recipe: BTreeMap<String, String>,
}

impl EarlierData {
    /// Whether it was read when each row of a sample sheet was an example, whatever its id.
    pub(crate) fn keeps_files_apart(&self) -> bool {
        self.recipe.contains_key(LEARNED) && !self.recipe.contains_key(POOLS_FILES)
    }

    pub(crate) fn learned(&self) -> Result<Learned> {
        Ok(Learned {
            markers: markers_in(&self.recipe),
            ..self.learned_entry()?
        })
    }

    fn learned_entry(&self) -> Result<Learned> {
        if let Some(json) = self.recipe.get(LEARNED) {
            return serde_json::from_str(json).map_err(|why| {
                Error::data(format!(
                    "the model's recipe is damaged ({why}); fit it again"
                ))
            });
        }
        // Data that was built in memory has no recipe, but still has a kind and columns.
        ensure!(
            self.kind != Kind::Mixed,
            "the model's named inputs were not read from a file; pass new ones as the first were"
        );
        Ok(Learned {
            kind: self.kind.to_string(),
            value_columns: self.columns.clone(),
            ..Learned::default()
        })
    }
}

/// Those of `options` that a recipe keeps.
pub(crate) fn replayed(options: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let mut kept = options.clone();
    kept.retain(|name, _| REPLAYED_OPTIONS.contains(&name.as_str()));
    kept
}

/// Gives `data` the recipe of a reading with these `options`.
pub(crate) fn attach(
    mut data: Dataset,
    options: &BTreeMap<String, String>,
    learned: &Learned,
) -> Result<Dataset> {
    for (name, value) in replayed(options) {
        data = data.with_recipe(&name, value);
    }
    let json = serde_json::to_string(learned).map_err(|why| Error::data(why.to_string()))?;
    if learned.kind == Kind::Distribution.to_string() {
        data = data.with_recipe(POOLS_FILES, "yes".to_owned());
    }
    let data = data.with_markers(&learned.markers);
    Ok(data.with_recipe(LEARNED, json))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_json_of_saved_models_is_read_and_written_unchanged() {
        let json = concat!(
            r#"{"kind":"vector","values":["x"],"made_up":true,"left_out":["name"],"#,
            r#""places":["p"],"main":"file","covariates":[["covariates",["sex"]]],"#,
            r#""levels":{"sex":["f","m"]},"fills":{"x":0.5},"#,
            r#""spillover":{"channels":["a"],"values":[1.0]},"cofactors":[5.0],"#,
            r#""upper_case":true,"heading":"id-and-label","seed":7}"#
        );
        let learned: Learned = serde_json::from_str(json).unwrap();
        assert_eq!(serde_json::to_string(&learned).unwrap(), json);
    }
}
