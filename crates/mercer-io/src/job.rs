//! One reading under way: the options in force, what earlier data taught, and what this data teaches.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use mercer::data::{Dataset, Kind};
use mercer::{Context, Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::columns::Choice;
use crate::fcs::Spillover;
use crate::formats::fasta::Heading;
use crate::options::ReadOptions;
use crate::remarks::Remarks;
use crate::settings::{self, Dialect, Settings};
use crate::source::Source;
use crate::table::{Known, Table};

/// The options that go into a recipe. Those on how a file is written stay out, as the next file may differ.
const REPLAYED: &str = "id label time weight example-weight group text file drop missing case compensate arcsinh subsample";

/// The options on how a table is written, and those that every layout of a table takes.
pub(crate) const DIALECT: &str = "delimiter decimal encoding quotes skip header worksheet";
pub(crate) const ROLES: &str = "id label example-weight group drop covariates categorical missing";

/// The recipe's key for [`Learned`].
const LEARNED: &str = "learned";

/// What was taken from the data itself. Models keep it as JSON, so fields may be added but not changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Learned {
    /// The kind of the main input.
    pub(crate) kind: String,
    /// The value columns of the main input, before any encoding.
    pub(crate) values: Vec<String>,
    /// Whether the file had no names for those.
    pub(crate) made_up: bool,
    /// The columns of names that were left out.
    pub(crate) left_out: Vec<String>,
    /// The columns of a wide table, if their names say nothing about where they lie.
    pub(crate) places: Vec<String>,
    /// The name of the main input of mixed data, and of each other input with its columns.
    pub(crate) main: String,
    pub(crate) covariates: Vec<(String, Vec<String>)>,
    /// The categories of each text column.
    pub(crate) levels: BTreeMap<String, Vec<String>>,
    /// What stands in for a missing value: a number, or the place of a category.
    pub(crate) fills: BTreeMap<String, f64>,
    pub(crate) spillover: Option<Spillover>,
    pub(crate) cofactors: Vec<f64>,
    pub(crate) upper_case: bool,
    pub(crate) heading: Option<Heading>,
    pub(crate) seed: Option<u64>,
}

/// A list of places for each example.
pub(crate) type Places = Vec<Vec<usize>>;

pub(crate) struct Job<'a> {
    pub(crate) options: &'a ReadOptions,
    pub(crate) settings: Settings,
    /// How the file to read is written. If that is a sample sheet, the dialect in `settings` is its files'.
    pub(crate) dialect: Dialect,
    pub(crate) context: &'a Context,
    /// What the data that this has to line up with taught.
    pub(crate) earlier: Option<Learned>,
    /// If the caller asks for them, the place in its example of each row that was kept.
    pub(crate) places: Option<RefCell<Places>>,
    replayed: BTreeMap<String, String>,
    learned: RefCell<Learned>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(options: &'a ReadOptions, context: &'a Context) -> Result<Self> {
        let (mut replayed, mut earlier) = (BTreeMap::new(), None);
        if let Some(precedent) = &options.precedent {
            replayed = precedent.recipe.clone();
            earlier = Some(match replayed.get(LEARNED) {
                Some(json) => serde_json::from_str(json).map_err(|why| {
                    Error::data(format!(
                        "the model's recipe is damaged ({why}); fit it again"
                    ))
                })?,
                None => {
                    let why = "the model's named inputs were not read from a file; pass new ones as the first were";
                    ensure!(precedent.kind != Kind::Mixed, "{why}");
                    let values = precedent.columns.clone().unwrap_or_default();
                    Learned {
                        kind: precedent.kind.to_string(),
                        values,
                        ..Learned::default()
                    }
                }
            });
        }
        replayed.retain(|name, _| has(REPLAYED, name));
        let mut settings = Settings::default();
        for (name, value) in replayed.iter().chain(&options.given) {
            settings.set(name, value)?;
        }
        replayed.extend(
            options
                .given
                .clone()
                .into_iter()
                .filter(|(name, _)| has(REPLAYED, name)),
        );
        let dialect = settings.dialect.clone();
        Ok(Self {
            options,
            settings,
            dialect,
            context,
            earlier,
            places: None,
            replayed,
            learned: RefCell::default(),
        })
    }

    pub(crate) fn learn(&self) -> RefMut<'_, Learned> {
        self.learned.borrow_mut()
    }

    /// Stores all that [`ReadOptions::like`] needs.
    pub(crate) fn record(&self, data: Dataset) -> Result<Dataset> {
        let learned = serde_json::to_string(&*self.learned.borrow())
            .map_err(|why| Error::data(why.to_string()))?;
        let data = self.replayed.iter().fold(data, |data, (name, value)| {
            data.with_recipe(name, value.clone())
        });
        Ok(data.with_recipe(LEARNED, learned))
    }

    pub(crate) fn note(&self, message: &str) {
        self.context.observer().note(message);
    }

    pub(crate) fn warn(&self, message: &str) {
        self.context.observer().warn(message);
    }

    /// The context with no one listening, for a look at what will be read again.
    pub(crate) fn quiet(&self) -> Context {
        self.context
            .clone()
            .with_observer(Arc::new(Remarks::default()))
    }

    /// Whether the user set the option, as opposed to a recipe.
    pub(crate) fn is_given(&self, name: &str) -> bool {
        self.options
            .given
            .get(name)
            .is_some_and(|value| !value.is_empty())
    }

    /// Refuses every option but those `taken`, as it would not act on `what`.
    pub(crate) fn accept(&self, what: &str, taken: &[&str]) -> Result<()> {
        let for_labels = if self.settings.labels.is_some() {
            "id label example-weight group"
        } else {
            ""
        };
        let is_taken = |name: &str| {
            name == "labels" || has(for_labels, name) || taken.iter().any(|all| has(all, name))
        };
        match self
            .options
            .given
            .keys()
            .find(|name| self.is_given(name) && !is_taken(name))
        {
            // The options of the earlier data come along to the next file, whatever that is.
            Some(name) if self.earlier.is_none() => {
                bail!(usage: "--{name} has no effect on {what}; leave it out, or check --kind")
            }
            _ => Ok(()),
        }
    }

    /// The kind that the user stated.
    pub(crate) fn stated_kind(&self) -> Option<Kind> {
        self.options.kind.filter(|&kind| kind != Kind::Mixed)
    }

    /// The kind that the user stated, that the earlier data had, or that the embedding is for.
    pub(crate) fn wanted_kind(&self) -> Option<Kind> {
        let earlier = || self.earlier.as_ref()?.kind.parse().ok();
        let terms = self
            .options
            .embedding
            .iter()
            .flat_map(|spec| spec.split(['(', ';', ' ']));
        let mut hints = terms.filter_map(|term| match term.split([':', ')']).next()? {
            "mean" | "fourier" => Some(Kind::Distribution),
            "hellinger" | "chi-squared" => Some(Kind::Histogram),
            // Quadrature weights belong to the columns of vectors.
            "l2" if term.contains(":weights=") => Some(Kind::Vector),
            "l2" | "windows" => Some(Kind::Signal),
            "spectrum" | "mismatch" | "gapped" | "positional" | "subsequence" | "words" => {
                Some(Kind::String)
            }
            "wl" | "shortest-path" | "random-walk" => Some(Kind::Graph),
            "subset-tree" => Some(Kind::Tree),
            _ => None,
        });
        self.stated_kind().or_else(earlier).or_else(|| hints.next())
    }

    /// The names after `input=` in the embedding.
    pub(crate) fn named_inputs(&self) -> Vec<&str> {
        let after = self
            .options
            .embedding
            .iter()
            .flat_map(|spec| spec.split("input=").skip(1));
        after
            .filter_map(|rest| rest.split([':', ';', ')', ' ']).next())
            .collect()
    }

    /// How to choose the value columns.
    pub(crate) fn choice(&self) -> Choice {
        let earlier = self
            .earlier
            .as_ref()
            .filter(|earlier| !earlier.values.is_empty());
        Choice {
            columns: self.settings.columns.clone(),
            drop: self.settings.drop.clone(),
            lenient: self.earlier.is_some(),
            wanted: earlier.map(|earlier| earlier.values.clone()),
            made_up: earlier.is_some_and(|earlier| earlier.made_up),
            left_out: earlier.map_or(Vec::new(), |earlier| earlier.left_out.clone()),
        }
    }

    /// Opens a file that the data or an option names.
    pub(crate) fn source(&self, path: &Path) -> Result<Source> {
        self.options
            .outputs
            .iter()
            .try_for_each(|output| crate::write::check_distinct(output, path))?;
        Source::new(path, self.context)
    }

    pub(crate) fn table(&self, source: &Source) -> Result<Table> {
        Table::open(source, &self.dialect, &self.known_names(), self.context)
    }

    pub(crate) fn known_names(&self) -> Known {
        let Settings {
            id,
            label,
            time,
            weight,
            group,
            text,
            file,
            columns,
            ..
        } = &self.settings;
        let roles = [id, label, time, weight, group, text, file]
            .into_iter()
            .flatten();
        let earlier = self
            .earlier
            .iter()
            .flat_map(|earlier| earlier.values.iter().take(20));
        let named = roles
            .chain(columns)
            .flat_map(|names| settings::list(&names.to_lowercase()));
        Known {
            roles: named
                .chain(["id", "label", "file", "text"].map(str::to_owned))
                .collect(),
            earlier: earlier.map(|name| name.to_lowercase()).collect(),
        }
    }
}

fn has(names: &str, name: &str) -> bool {
    names.split(' ').any(|each| each == name)
}

/// Refuses at once to hold more numbers than the memory budget has room for.
pub(crate) fn afford(numbers: usize, context: &Context) -> Result<()> {
    if numbers <= context.memory() / 8 {
        return Ok(());
    }
    let message = format!(
        "the values need at least {} MiB, over the memory budget of {} MiB; raise --memory, use fewer --columns, \
         or give each bag its own file in a sample sheet",
        numbers.div_ceil(1 << 17),
        context.memory() >> 20
    );
    Err(Error::new(ErrorKind::Memory, message))
}
