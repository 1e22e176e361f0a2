//! What the caller may say about a file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mercer::Result;
use mercer::data::Kind;

use crate::recipe::EarlierData;
use crate::settings::{self, Settings};

/// How to [`read`](crate::read) a file. Whatever is left unset is guessed, and the guess is
/// reported.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// What one example is.
    pub kind: Option<Kind>,
    /// The embedding that the data is for, as a hint to the kind. With `input=` in it, the data is
    /// mixed.
    pub embedding: Option<String>,
    /// The seed of subsampling.
    pub seed: u64,
    /// Whether data without labels is an error.
    pub labels_needed: bool,
    /// Whether to leave out the examples without a label, if others have one.
    #[doc(hidden)]
    pub prefers_labels: bool,
    /// Whether the caller holds a label for each row of a table, so that each row is one example.
    #[doc(hidden)]
    pub rows_are_examples: bool,
    /// Files that the caller is going to write. It is an error if a sample sheet or an option names
    /// one as an input.
    pub outputs: Vec<PathBuf>,
    /// The other options, as they were [`set`](Self::set).
    pub(crate) given: BTreeMap<String, String>,
    pub(crate) earlier: Option<EarlierData>,
}

impl ReadOptions {
    /// Sets an option, which is named as the command's flag is; `_` may stand for `-`. Lists are
    /// comma-separated, and an empty value says that there is no such column.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let name = name.trim_start_matches('-').replace('_', "-");
        match name.as_str() {
            "kind" => self.kind = Some(value.parse()?),
            "embedding" => self.embedding = Some(value.to_owned()),
            "seed" => self.seed = settings::whole_number("seed", value)?,
            _ => {
                // Parse it now, so that a bad value is refused where it is given.
                Settings::default().set(&name, value)?;
                self.given.insert(name, value.to_owned());
            }
        }
        Ok(())
    }

    /// Reads new data as earlier data was read, given that data's kind, column names and
    /// [recipe](mercer::data::Dataset::recipe).
    ///
    /// Value columns are matched by name and come in the earlier order; others are ignored. Columns
    /// of labels, groups and example weights may be absent. Options that were [`set`](Self::set)
    /// win over the recipe.
    #[must_use]
    pub fn like(
        self,
        kind: Kind,
        columns: Option<&[String]>,
        recipe: &BTreeMap<String, String>,
    ) -> Self {
        let earlier = Some(EarlierData {
            kind,
            columns: columns.unwrap_or_default().to_vec(),
            recipe: recipe.clone(),
        });
        Self { earlier, ..self }
    }
}
