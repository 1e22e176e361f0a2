//! Finding columns by name, and choosing those that hold the values.

use std::borrow::Cow;

use mercer::{Result, setting};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::job::Job;
use crate::wording::{counted, listed, quoted};

/// The names of a file's columns or channels.
#[derive(Clone)]
pub(crate) struct ColumnNames {
    pub(crate) all: Vec<String>,
    /// Whether they come from the file.
    pub(crate) named: bool,
    /// Second names, such as markers, if there are any.
    aliases: Vec<String>,
    /// The columns that answer to each name, by its [`key`].
    index: FxHashMap<String, Vec<usize>>,
}

/// A column of a file, with the name that it goes by in the data set.
#[derive(Clone)]
pub(crate) struct NamedColumn {
    pub(crate) index: usize,
    pub(crate) name: String,
}

impl ColumnNames {
    pub(crate) fn new(all: Vec<String>, named: bool) -> Self {
        Self {
            named,
            ..Self::with_aliases(all, Vec::new())
        }
    }

    pub(crate) fn with_aliases(all: Vec<String>, aliases: Vec<String>) -> Self {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        index.reserve(all.len());
        for (column, name) in all.iter().enumerate() {
            if !name.is_empty() {
                index
                    .entry(key(name).into_owned())
                    .or_default()
                    .push(column);
            }
        }
        for (column, alias) in aliases.iter().enumerate() {
            if !alias.is_empty() && key(alias) != key(&all[column]) {
                index
                    .entry(key(alias).into_owned())
                    .or_default()
                    .push(column);
            }
        }
        Self {
            all,
            named: true,
            aliases,
            index,
        }
    }

    /// `x1`, `x2` and so on, for a file without names.
    pub(crate) fn numbered(prefix: &str, count: usize) -> Self {
        let names = (1..=count).map(|number| format!("{prefix}{number}"));
        Self::new(names.collect(), false)
    }

    /// A column under its own name.
    pub(crate) fn column(&self, index: usize) -> NamedColumn {
        let name = self.all[index].clone();
        NamedColumn { index, name }
    }

    /// The column of this name. Letter case matters only if it has to.
    pub(crate) fn find(&self, name: &str) -> Result<Option<usize>> {
        let alike = self.index.get(&*key(name)).map_or(&[][..], Vec::as_slice);
        if let [only] = *alike {
            return Ok(Some(only));
        }
        let mut exact = alike.to_vec();
        exact.retain(|&column| self.all[column] == name);
        let found = if exact.is_empty() { alike } else { &exact };
        if let [first, second, ..] = found {
            let columns = format!("columns {} and {}", first + 1, second + 1);
            bail!("{columns} are both called ", quoted(name), "; rename one");
        }
        Ok(found.first().copied())
    }

    /// The column of this name, if there is exactly one.
    pub(crate) fn get(&self, name: &str) -> Option<usize> {
        self.find(name).ok().flatten()
    }

    /// Whether no column at all has this name.
    pub(crate) fn lacks(&self, name: &str) -> bool {
        !self.index.contains_key(&*key(name))
    }

    /// The column that `option` names.
    pub(crate) fn require(&self, name: &str, option: &str) -> Result<usize> {
        let Some(column) = self.find(name)? else {
            bail!("there is no column ", quoted(name), self.offer(option));
        };
        Ok(column)
    }

    /// The end of a message, which lists the columns that `option` could name.
    pub(crate) fn offer(&self, option: &str) -> mercer::Message {
        mercer::message!["; give ", setting(option), " one of ", self.listed()]
    }

    pub(crate) fn listed(&self) -> String {
        let with_alias = |column: usize| {
            let name = &self.all[column];
            match self.aliases.get(column) {
                Some(alias) if !alias.is_empty() && alias != name => format!("{name} ({alias})"),
                _ => name.clone(),
            }
        };
        let named = (0..self.all.len()).filter(|&column| !self.all[column].is_empty());
        listed(named.map(with_alias))
    }
}

/// What spellings of one name have in common.
fn key(name: &str) -> Cow<'_, str> {
    // A table may have a million names, and most need no change.
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !byte.is_ascii_uppercase();
    if name.bytes().all(is_plain) {
        return name.into();
    }
    name.trim()
        .to_lowercase()
        .replace([' ', '\u{a0}'], "_")
        .into()
}

/// How to choose value columns.
#[derive(Clone, Default)]
pub(crate) struct Selector {
    /// The options of these names.
    pub(crate) columns: Vec<String>,
    pub(crate) drop: Vec<String>,
    /// Whether a column to drop may be absent.
    pub(crate) is_lenient: bool,
    /// The columns that the choice has to line up with.
    pub(crate) earlier: Option<EarlierColumns>,
}

/// The value columns of a model's training data, or of the first file of a sample sheet.
#[derive(Clone)]
pub(crate) struct EarlierColumns {
    pub(crate) names: Vec<String>,
    /// Whether the names came from the file.
    pub(crate) named: bool,
    /// The columns that it had beside them, and that were of no use.
    pub(crate) left_out: Vec<String>,
}

impl Selector {
    pub(crate) fn of(job: &Job) -> Self {
        let learned = job.earlier.as_ref();
        let learned = learned.filter(|learned| !learned.value_columns.is_empty());
        Self {
            columns: job.settings.columns.clone(),
            drop: job.settings.drop.clone(),
            is_lenient: job.is_replay(),
            earlier: learned.map(|learned| EarlierColumns {
                names: learned.value_columns.clone(),
                named: !learned.unnamed,
                left_out: learned.left_out.clone(),
            }),
        }
    }

    /// Makes later files line up with the first, which gave these columns, unless all have to line
    /// up with earlier data. Says whether the names that they line up with came from a file.
    pub(crate) fn follow(&mut self, names: &[String], named: bool) -> bool {
        self.is_lenient = true;
        let earlier = self.earlier.get_or_insert_with(|| EarlierColumns {
            names: names.to_vec(),
            named,
            left_out: Vec::new(),
        });
        earlier.named
    }

    /// Whether the user and the earlier data leave the choice open.
    pub(crate) fn takes_all(&self) -> bool {
        self.columns.is_empty() && self.earlier.is_none()
    }

    /// `free` holds the columns that are values unless the user says otherwise.
    pub(crate) fn select(&self, names: &ColumnNames, free: &[usize]) -> Result<Vec<NamedColumn>> {
        if let Some(earlier) = &self.earlier {
            return self.line_up(earlier, names, free);
        }
        let selected = self.select_afresh(names, free)?;
        ensure!(
            !selected.is_empty(),
            "no column is left to hold the values; the columns are ",
            names.listed()
        );
        // New data is going to be matched by name, so each name has to be unambiguous.
        for column in &selected {
            names.find(&column.name)?;
        }
        Ok(selected)
    }

    /// Chooses among `width` columns that have no names, and are called `prefix` and a number.
    pub(crate) fn select_numbered(&self, prefix: &str, width: usize) -> Result<Vec<NamedColumn>> {
        let all: Vec<usize> = (0..width).collect();
        self.select(&ColumnNames::numbered(prefix, width), &all)
    }

    /// The choice with no regard to earlier data.
    pub(crate) fn select_afresh(
        &self,
        names: &ColumnNames,
        free: &[usize],
    ) -> Result<Vec<NamedColumn>> {
        let mut dropped = FxHashSet::default();
        for name in &self.drop {
            if self.is_lenient {
                dropped.extend(names.find(name)?);
            } else {
                dropped.insert(names.require(name, "drop")?);
            }
        }
        let mut selected = Vec::new();
        if self.columns.is_empty() {
            selected.extend(free.iter().map(|&index| names.column(index)));
        }
        let mut seen = FxHashSet::default();
        for name in &self.columns {
            let mut column = names.column(names.require(name, "columns")?);
            if !seen.insert(column.index) {
                let name = quoted(name);
                bail_usage!(setting("columns"), " names {name} twice; name it once");
            }
            // A channel that the user calls by its marker goes by that.
            if key(&column.name) != key(name) {
                column.name.clone_from(name);
            }
            selected.push(column);
        }
        selected.retain(|column| !dropped.contains(&column.index));
        Ok(selected)
    }

    /// Matches the earlier columns by name, or else by position where that cannot mislead.
    fn line_up(
        &self,
        earlier: &EarlierColumns,
        names: &ColumnNames,
        free: &[usize],
    ) -> Result<Vec<NamedColumn>> {
        let wanted = &earlier.names;
        let under_earlier_names = |indices: Vec<usize>| {
            let pairs = indices.into_iter().zip(wanted.iter().cloned());
            Ok(pairs
                .map(|(index, name)| NamedColumn { index, name })
                .collect())
        };
        let mut found = Vec::new();
        let mut absent = Vec::new();
        for name in wanted {
            match names.find(name)? {
                Some(index) => found.push(index),
                None => absent.push(name),
            }
        }
        if absent.is_empty() && names.named {
            return under_earlier_names(found);
        }
        let are_both_named = names.named && earlier.named;
        if !are_both_named || !self.columns.is_empty() {
            let mut present = self.select_afresh(names, free)?;
            let present_count = counted(present.len(), "value column");
            let wanted_count = wanted.len();
            if present.len() != wanted_count {
                present.retain(|column| !earlier.left_out.contains(&column.name));
            }
            if present.len() == wanted_count {
                return under_earlier_names(indices_of(&present));
            }
            ensure!(
                are_both_named,
                "it has {present_count}, where the earlier data has {wanted_count}; \
                 give both the same, or choose with ",
                setting("columns")
            );
        }
        bail!(
            "a column of the earlier data is missing: ",
            listed(absent),
            ". The columns here are ",
            names.listed(),
            "; rename them, or list the right ones in order with ",
            setting("columns")
        )
    }
}

pub(crate) fn names_of(columns: &[NamedColumn]) -> Vec<String> {
    columns.iter().map(|column| column.name.clone()).collect()
}

pub(crate) fn indices_of(columns: &[NamedColumn]) -> Vec<usize> {
    columns.iter().map(|column| column.index).collect()
}

/// These `columns` of rows that are `width` wide.
pub(crate) fn gather(values: Vec<f64>, width: usize, columns: &[usize]) -> Vec<f64> {
    if columns.iter().copied().eq(0..width) {
        return values;
    }
    let mut gathered = Vec::with_capacity(values.len() / width * columns.len());
    for row in values.chunks_exact(width) {
        gathered.extend(columns.iter().map(|&column| row[column]));
    }
    gathered
}
