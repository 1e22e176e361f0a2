//! How much each column of a table matters to its model.

use rustc_hash::FxHashMap;

use super::Model;
use crate::data::SOURCES;
use crate::sort;

impl Model {
    /// The columns of the training table, each with its share of the model's squared gradient, the
    /// largest first. The shares add up to 1. A column that was encoded as several, such as a
    /// category, has the sum of theirs. Columns without names are `x1`, `x2` and so on.
    ///
    /// It is empty unless this is the default model of a table.
    pub fn importances(&self) -> Vec<(String, f64)> {
        let listed = self.recipe().get(SOURCES);
        let sources = listed.and_then(|list| serde_json::from_str::<Vec<String>>(list).ok());
        let names = sources.as_deref().or(self.columns()).unwrap_or_default();
        let mut places = FxHashMap::default();
        let mut shares: Vec<(String, f64)> = Vec::new();
        for (column, share) in self.column_importances().into_iter().flatten().enumerate() {
            let name = names.get(column).cloned();
            let name = name.unwrap_or_else(|| format!("x{}", column + 1));
            let place = *places.entry(name.clone()).or_insert(shares.len());
            if place == shares.len() {
                shares.push((name, 0.0));
            }
            shares[place].1 += share;
        }
        sort::by_value(&mut shares, |(_, share)| -share);
        shares
    }

    /// The same for each value column, in their order.
    #[doc(hidden)]
    pub fn column_importances(&self) -> Option<&[f64]> {
        self.history.importances.as_deref()
    }
}
