//! One reading under way: the options in force, and what earlier data and this data teach.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mercer::data::{Dataset, Kind};
use mercer::{Context, Message, Result, setting};

use crate::options::ReadOptions;
use crate::readers::source::Source;
use crate::readers::table::{HeaderHints, Table};
use crate::recipe::{self, Learned};
use crate::settings::{self, Dialect, Missing, Settings};
use crate::{batch, embedding, write};

/// The options on how a table is written.
pub(crate) const DIALECT_OPTIONS: &[&str] = &[
    "delimiter",
    "decimal",
    "encoding",
    "quotes",
    "skip",
    "header",
    "worksheet",
];
/// The options that name a column about a whole example. A file of labels may have those too.
pub(crate) const METADATA_OPTIONS: &[&str] = &[
    "id",
    "label",
    "event",
    "example-weight",
    "group",
    "batch",
    "fold-column",
    "order",
];
/// The further options that every layout of a table takes.
const FEATURE_OPTIONS: &[&str] = &["drop", "covariates", "categorical", "missing", "dates"];

/// So many of the earlier data's columns are enough to know its header by.
const HINTED_COLUMNS: usize = 20;

/// For each example, which of its rows in the file were kept, counted from its first.
pub(crate) type KeptRows = Vec<Vec<usize>>;

pub(crate) struct Job<'a> {
    pub(crate) options: &'a ReadOptions,
    /// The options of the earlier data's recipe, and over them those that were given.
    pub(crate) settings: Settings,
    /// How the table to read is written. For a sample sheet, `settings` has its files' dialect.
    pub(crate) dialect: Dialect,
    pub(crate) context: &'a Context,
    /// What was learned from the data that this has to line up with.
    pub(crate) earlier: Option<Learned>,
    /// Present if the caller asks for them.
    pub(crate) kept_rows: Option<RefCell<KeptRows>>,
    /// The files of each bag, if bags have files of their own.
    pub(crate) point_files: RefCell<Vec<Vec<PathBuf>>>,
    /// `settings` as text, for the recipe.
    in_force: BTreeMap<String, String>,
    learned: RefCell<Learned>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(options: &'a ReadOptions, context: &'a Context) -> Result<Self> {
        let mut in_force = BTreeMap::new();
        let mut earlier = None;
        if let Some(data) = &options.earlier {
            in_force = recipe::replayed(&data.recipe);
            earlier = Some(data.learned()?);
        }
        in_force.extend(options.given.clone());
        let mut settings = Settings::default();
        for (name, value) in &in_force {
            settings.set(name, value)?;
        }
        Ok(Self {
            options,
            dialect: settings.dialect.clone(),
            settings,
            context,
            earlier,
            kept_rows: None,
            point_files: RefCell::default(),
            in_force,
            learned: RefCell::default(),
        })
    }

    /// Whether the data has to line up with earlier data, such as a model's training file.
    pub(crate) fn is_replay(&self) -> bool {
        self.earlier.is_some()
    }

    /// Whether examples without a label are left out, if others have one.
    pub(crate) fn leaves_out_unlabelled(&self) -> bool {
        let wants_labels = self.options.labels_needed || self.options.prefers_labels;
        wants_labels && self.settings.missing != Some(Missing::Refuse)
    }

    /// What this data's recipe will hold.
    pub(crate) fn learn(&self) -> RefMut<'_, Learned> {
        self.learned.borrow_mut()
    }

    /// Stores all that [`ReadOptions::like`] needs.
    pub(crate) fn attach_recipe(&self, data: Dataset) -> Result<Dataset> {
        recipe::attach(data, &self.in_force, &self.learned.borrow())
    }

    pub(crate) fn note(&self, message: impl Into<Message>) {
        self.context.note(message);
    }

    pub(crate) fn warn(&self, message: impl Into<Message>) {
        self.context.warn(message);
    }

    /// The context with no one listening, for a look at what will be read again.
    pub(crate) fn quiet(&self) -> Context {
        batch::silenced(self.context)
    }

    /// Whether the user set the option, as opposed to a recipe.
    pub(crate) fn is_given(&self, option: &str) -> bool {
        let value = self.options.given.get(option);
        value.is_some_and(|value| !value.is_empty())
    }

    /// Refuses every option that is not `allowed`, as it would not act on `what`.
    pub(crate) fn allow_options(&self, what: &str, allowed: &[&str]) -> Result<()> {
        // The options of the earlier data come along to the next file, whatever that is.
        if self.is_replay() {
            return Ok(());
        }
        for option in self.options.given.keys().map(String::as_str) {
            let is_for_labels = option == "labels"
                || (self.settings.labels.is_some() && METADATA_OPTIONS.contains(&option));
            if self.is_given(option) && !is_for_labels && !allowed.contains(&option) {
                bail_usage!(
                    setting(option),
                    " has no effect on {what}; leave it out, or check ",
                    setting("kind")
                );
            }
        }
        Ok(())
    }

    /// As [`Self::allow_options`], for the options of every table and some `more`.
    pub(crate) fn allow_table_options(&self, what: &str, more: &[&str]) -> Result<()> {
        let allowed = [DIALECT_OPTIONS, METADATA_OPTIONS, FEATURE_OPTIONS, more].concat();
        self.allow_options(what, &allowed)
    }

    /// The kind that the user stated for the main input.
    pub(crate) fn stated_kind(&self) -> Option<Kind> {
        self.options.kind.filter(|&kind| kind != Kind::Mixed)
    }

    /// The kind that the user stated, that the earlier data had, or that the embedding is for.
    pub(crate) fn wanted_kind(&self) -> Option<Kind> {
        self.stated_kind()
            .or_else(|| self.earlier.as_ref()?.kind.parse().ok())
            .or_else(|| embedding::kind_of_embedding(self.options.embedding.as_ref()?))
    }

    /// The inputs that the embedding names.
    pub(crate) fn named_inputs(&self) -> Vec<&str> {
        embedding::named_inputs(self.options.embedding.as_deref().unwrap_or_default())
    }

    /// Opens a file that the data or an option names, unless the caller is going to overwrite it.
    pub(crate) fn open_source(&self, path: &Path) -> Result<Source> {
        for output in &self.options.outputs {
            write::check_distinct(output, path)?;
        }
        Source::new(path, self.context)
    }

    /// Opens a table for a look, with no notes or warnings.
    pub(crate) fn peek_table(&self, source: &Source, dialect: &Dialect) -> Result<Table> {
        Table::open(source, dialect, &self.header_hints(), &self.quiet())
    }

    /// The column names that a table's header can be known by.
    pub(crate) fn header_hints(&self) -> HeaderHints {
        let settings = &self.settings;
        let roles = [
            &settings.id,
            &settings.label,
            &settings.event,
            &settings.time,
            &settings.weight,
            &settings.group,
            &settings.batch,
            &settings.fold_column,
            &settings.order,
            &settings.text,
            &settings.smiles,
            &settings.file,
        ];
        let mut hints = HeaderHints::default();
        for names in roles.into_iter().flatten().chain(&settings.columns) {
            hints.roles.extend(settings::list(&names.to_lowercase()));
        }
        let usual = ["id", "label", "file", "text", "smiles"];
        hints.roles.extend(usual.map(str::to_owned));
        if let Some(earlier) = &self.earlier {
            let names = earlier.value_columns.iter().take(HINTED_COLUMNS);
            hints.earlier = names.map(|name| name.to_lowercase()).collect();
        }
        hints
    }
}
