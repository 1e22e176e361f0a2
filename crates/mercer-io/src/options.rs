//! What the caller may say about a file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mercer::Result;
use mercer::data::Kind;

use crate::settings::Settings;

/// How to [`read`](crate::read) a file. Whatever is left unset is guessed, and the guess is reported.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// What one example is.
    pub kind: Option<Kind>,
    /// The embedding that the data is for, as a hint to the kind. With `input=` in it, the data is mixed.
    pub embedding: Option<String>,
    /// The seed of subsampling.
    pub seed: u64,
    /// Whether data without labels is an error.
    pub labels_needed: bool,
    /// Files that the caller is going to write. It is an error if a sample sheet or an option names one as an input.
    pub outputs: Vec<PathBuf>,
    pub(crate) given: BTreeMap<String, String>,
    pub(crate) precedent: Option<Precedent>,
}

/// Data that was read before, and that new data has to line up with.
#[derive(Clone, Debug)]
pub(crate) struct Precedent {
    pub(crate) kind: Kind,
    pub(crate) columns: Option<Vec<String>>,
    pub(crate) recipe: BTreeMap<String, String>,
}

impl ReadOptions {
    /// Sets the option that the command line calls `--name`; `_` may stand for `-`. Lists are comma-separated, and
    /// an empty value says that there is no such column.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let name = name.trim_start_matches('-').replace('_', "-");
        match name.as_str() {
            "kind" => self.kind = Some(value.parse()?),
            "embedding" => self.embedding = Some(value.to_owned()),
            "seed" => self.seed = crate::settings::whole("seed", value)?,
            _ => {
                Settings::default().set(&name, value)?;
                self.given.insert(name, value.to_owned());
            }
        }
        Ok(())
    }

    /// Reads new data as earlier data was read, given that data's kind, column names and
    /// [recipe](mercer::data::Dataset::recipe).
    ///
    /// Value columns are matched by name and come in the earlier order; others are ignored. Columns of labels, groups
    /// and example weights may be absent. Options that were [`set`](Self::set) win over the recipe.
    #[must_use]
    pub fn like(
        self,
        kind: Kind,
        columns: Option<&[String]>,
        recipe: &BTreeMap<String, String>,
    ) -> Self {
        let columns = columns
            .filter(|columns| !columns.is_empty())
            .map(<[String]>::to_vec);
        Self {
            precedent: Some(Precedent {
                kind,
                columns,
                recipe: recipe.clone(),
            }),
            ..self
        }
    }
}
