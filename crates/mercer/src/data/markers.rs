//! The markers of value columns.
//!
//! A cytometer names a column after its detector, such as `FL1-A`, and people know it by what it
//! is stained for, such as `CD4`. Columns are matched by their names and shown by their markers.
//! The markers are an entry of the recipe, so that they reach the model and every front end.

use std::collections::BTreeMap;

use super::Dataset;

const RECIPE_KEY: &str = "markers";

/// The marker of each column that has one, by the column's name.
pub type Markers = BTreeMap<String, String>;

/// The markers that a recipe holds.
pub fn markers_in(recipe: &BTreeMap<String, String>) -> Markers {
    let parse = |json: &String| serde_json::from_str(json).ok();
    recipe.get(RECIPE_KEY).and_then(parse).unwrap_or_default()
}

impl Dataset {
    /// Says what the columns of these names are stained for.
    #[must_use]
    pub fn with_markers(self, markers: &BTreeMap<String, String>) -> Self {
        match serde_json::to_string(markers) {
            Ok(json) if !markers.is_empty() => self.with_recipe(RECIPE_KEY, json),
            _ => self,
        }
    }

    /// The marker of each column that has one, by the column's name.
    pub fn markers(&self) -> BTreeMap<String, String> {
        markers_in(self.recipe())
    }

    /// What to call each value column before a reader: its marker, or else its name, or else its
    /// 0-based position. Columns that share a marker get both, as in `CD3 (FITC-A)`.
    pub fn column_titles(&self) -> Vec<String> {
        let markers = self.markers();
        let columns = 0..self.inputs().width();
        let names: Vec<String> = columns.map(|index| self.column_name(index)).collect();
        let mut uses = BTreeMap::<&String, usize>::new();
        for name in &names {
            *uses.entry(markers.get(name).unwrap_or(name)).or_default() += 1;
        }
        let title = |name: &String| match markers.get(name) {
            Some(marker) if uses[marker] == 1 => marker.clone(),
            Some(marker) if marker != name => format!("{marker} ({name})"),
            _ => name.clone(),
        };
        names.iter().map(title).collect()
    }
}
