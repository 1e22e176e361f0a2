//! Finding columns by name, and choosing those that hold the values.

use mercer::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{counted, listed, quoted};

/// The names of a file's columns or channels.
#[derive(Clone)]
pub(crate) struct Names {
    pub(crate) all: Vec<String>,
    /// Whether they come from the file.
    pub(crate) named: bool,
    /// Second names, such as markers, if there are any.
    aliases: Vec<String>,
    /// The columns that answer to each name in lower case.
    index: FxHashMap<String, Vec<usize>>,
}

/// A column, with the name that it goes by in the data set.
pub(crate) type Pick = (usize, String);

impl Names {
    pub(crate) fn new(all: Vec<String>, aliases: Vec<String>, named: bool) -> Self {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        for (column, name) in all.iter().enumerate().chain(aliases.iter().enumerate()) {
            let columns = index.entry(key(name)).or_default();
            if !name.is_empty() && !columns.iter().take(4).any(|&other| other == column) {
                columns.push(column);
            }
        }
        Self {
            all,
            named,
            aliases,
            index,
        }
    }

    /// `x1`, `x2` and so on, for a file without names.
    pub(crate) fn numbered(prefix: &str, count: usize) -> Self {
        Self::new(
            (1..=count)
                .map(|number| format!("{prefix}{number}"))
                .collect(),
            Vec::new(),
            false,
        )
    }

    /// The column of this name. Letter case matters only if it has to.
    pub(crate) fn find(&self, name: &str) -> Result<Option<usize>> {
        let alike = self.index.get(&key(name)).map_or(&[][..], Vec::as_slice);
        let exact: Vec<usize> = alike
            .iter()
            .copied()
            .filter(|&column| self.all[column] == name)
            .collect();
        match if exact.is_empty() { alike } else { &exact } {
            [a, b, ..] => bail!(
                "columns {} and {} are both called {}; rename one",
                a + 1,
                b + 1,
                quoted(name)
            ),
            found => Ok(found.first().copied()),
        }
    }

    /// The column that `--option` names.
    pub(crate) fn require(&self, name: &str, option: &str) -> Result<usize> {
        let Some(column) = self.find(name)? else {
            bail!(
                "there is no column {}; give --{option} one of {}",
                quoted(name),
                self.listed()
            );
        };
        Ok(column)
    }

    pub(crate) fn listed(&self) -> String {
        let alias = |column: usize| {
            self.aliases
                .get(column)
                .filter(|a| !a.is_empty() && **a != self.all[column])
        };
        let named = self
            .all
            .iter()
            .enumerate()
            .filter(|(_, name)| !name.is_empty());
        listed(named.map(|(column, name)| {
            alias(column).map_or(name.clone(), |alias| format!("{name} ({alias})"))
        }))
    }
}

/// What spellings of one name have in common.
fn key(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '\u{a0}'], "_")
}

/// How to choose value columns.
#[derive(Clone, Default)]
pub(crate) struct Choice {
    pub(crate) columns: Vec<String>,
    pub(crate) drop: Vec<String>,
    /// Whether a column to drop may be absent.
    pub(crate) lenient: bool,
    /// The columns of earlier data, and whether their names were made up.
    pub(crate) wanted: Option<Vec<String>>,
    pub(crate) made_up: bool,
    /// Those that it had beside them, and that were of no use.
    pub(crate) left_out: Vec<String>,
}

impl Choice {
    /// `free` holds the columns that are values unless the user says otherwise.
    pub(crate) fn pick(&self, names: &Names, free: &[usize]) -> Result<Vec<Pick>> {
        let Some(wanted) = &self.wanted else {
            let own = self.own(names, free)?;
            ensure!(
                !own.is_empty(),
                "no column is left to hold the values; the columns are {}",
                names.listed()
            );
            own.iter()
                .try_for_each(|(_, name)| names.find(name).map(drop))?;
            return Ok(own);
        };
        let found = wanted
            .iter()
            .map(|name| names.find(name))
            .collect::<Result<Vec<_>>>()?;
        if let Some(columns) = found
            .iter()
            .copied()
            .collect::<Option<Vec<usize>>>()
            .filter(|_| names.named)
        {
            return Ok(columns.into_iter().zip(wanted.clone()).collect());
        }
        if self.made_up || !names.named || !self.columns.is_empty() {
            let own = self.own(names, free)?;
            let is_used =
                |pick: &&Pick| own.len() == wanted.len() || !self.left_out.contains(&pick.1);
            if own.iter().filter(is_used).count() == wanted.len() {
                return Ok(own
                    .iter()
                    .filter(is_used)
                    .map(|pick| pick.0)
                    .zip(wanted.clone())
                    .collect());
            }
            ensure!(
                names.named && !self.made_up,
                "it has {}, where the earlier data has {}; give both the same, or choose with --columns",
                counted(own.len(), "value column"),
                wanted.len()
            );
        }
        let absent = wanted
            .iter()
            .zip(found)
            .filter(|(_, found)| found.is_none())
            .map(|(name, _)| name);
        bail!(
            "a column of the earlier data is missing: {}. The columns here are {}; rename them, or list the \
             right ones in order with --columns",
            listed(absent),
            names.listed()
        )
    }

    /// Makes later files line up with the first, which gave these `columns` and has `named` them or not.
    pub(crate) fn follow(&mut self, columns: &[String], named: bool) {
        if self.wanted.is_none() {
            (self.wanted, self.made_up, self.lenient) = (Some(columns.to_vec()), !named, true);
        }
    }

    /// The choice with no regard to earlier data.
    pub(crate) fn own(&self, names: &Names, free: &[usize]) -> Result<Vec<Pick>> {
        let mut dropped = FxHashSet::default();
        for name in &self.drop {
            dropped.extend(if self.lenient {
                names.find(name)?
            } else {
                Some(names.require(name, "drop")?)
            });
        }
        let (mut picks, mut seen) = (Vec::new(), FxHashSet::default());
        for name in &self.columns {
            let column = names.require(name, "columns")?;
            ensure!(seen.insert(column), usage: "--columns names {} twice; name it once", quoted(name));
            let own = &names.all[column];
            picks.push((
                column,
                if key(own) == key(name) { own } else { name }.clone(),
            ));
        }
        if self.columns.is_empty() {
            picks.extend(
                free.iter()
                    .map(|&column| (column, names.all[column].clone())),
            );
        }
        picks.retain(|pick| !dropped.contains(&pick.0));
        Ok(picks)
    }
}

pub(crate) fn names_of(picks: &[Pick]) -> Vec<String> {
    picks.iter().map(|pick| pick.1.clone()).collect()
}

pub(crate) fn places_of(picks: &[Pick]) -> Vec<usize> {
    picks.iter().map(|pick| pick.0).collect()
}

/// The picked columns of rows that are `width` wide.
pub(crate) fn select(values: Vec<f64>, width: usize, columns: &[usize]) -> Vec<f64> {
    if columns.iter().copied().eq(0..width) {
        return values;
    }
    let mut picked = Vec::with_capacity(values.len() / width * columns.len());
    values
        .chunks_exact(width)
        .for_each(|row| picked.extend(columns.iter().map(|&column| row[column])));
    picked
}
