//! What the columns of a table mean, and the examples that its rows make.

pub(crate) mod arrays;
pub(crate) mod bags;
pub(crate) mod features;
mod guess;
mod histograms;
pub(crate) mod recordings;
mod roles;
mod roster;
pub(crate) mod sheet;
pub(crate) mod signals;
pub(crate) mod strings;
mod vectors;

use std::cell::RefCell;

use mercer::Result;
use mercer::data::Kind;
use rustc_hash::FxHashMap;

use self::features::{Features, Gaps};
pub(crate) use self::roles::Roles;
use self::roster::Roster;
use crate::columns::{self, Choice, Pick};
use crate::error::{counted, listed, quoted};
use crate::examples::{About, Examples};
use crate::job::{self, Job};
use crate::settings::Dialect;
use crate::source::Source;
use crate::table::{Known, Row, Table};

/// A table whose columns have their roles.
struct Layout<'a> {
    source: &'a Source,
    table: Table,
    roles: Roles,
    job: &'a Job<'a>,
}

/// How many rows make an example.
#[derive(Clone, Copy, PartialEq)]
enum Span {
    One,
    /// All that have its id.
    Many,
}

/// The rows that were kept.
struct Scanned {
    /// The example that each belongs to.
    owners: Vec<usize>,
    values: Vec<f64>,
    about: About,
}

pub(crate) fn read(source: &Source, job: &Job) -> Result<Examples> {
    let table = job.table(source)?;
    let roles = Roles::of_examples(&table, source, job)?;
    let layout = Layout {
        source,
        table,
        roles,
        job,
    };
    if layout.roles.file.is_some() {
        return sheet::read(layout);
    }
    match guess::kind(&layout)? {
        Kind::Distribution => bags::read(layout),
        Kind::Histogram => histograms::read(layout),
        Kind::Signal => signals::read(layout),
        kind @ (Kind::String | Kind::Tree) => strings::read(layout, kind),
        Kind::Vector => vectors::read(layout),
        Kind::Precomputed => vectors::read_precomputed(layout),
        kind => bail!(
            "a table cannot hold examples of kind {kind}; graphs come as a folder in the TU format"
        ),
    }
}

/// A table of nothing but what is known about `count` examples.
pub(crate) fn label_table(source: &Source, count: usize, job: &Job) -> Result<About> {
    let open = |header| {
        let table = Table::open(
            source,
            &Dialect {
                header,
                ..Dialect::default()
            },
            &job.known_names(),
            job.context,
        )?;
        let roles = Roles::of_labels(&table, job)?;
        let span = if roles.id.is_some() {
            Span::Many
        } else {
            Span::One
        };
        let mut nothing = Features::numbers(Vec::new(), Gaps::Kept);
        Ok(Layout {
            source,
            table,
            roles,
            job,
        }
        .scan(span, &mut nothing, |_, _| Ok(()))?
        .about)
    };
    // In a bare list of words, only the count tells a heading from the first label.
    let about: About = open(None)?;
    let is_short =
        about.ids.is_empty() && about.labels.len() == 1 && about.labels[0].len() + 1 == count;
    let is_label = |word: &String| about.labels[0].contains(word);
    let first = Table::open(source, &Dialect::default(), &Known::default(), &job.quiet())?
        .header
        .names;
    if is_short && first.iter().all(is_label) {
        open(Some(false))
    } else {
        Ok(about)
    }
}

impl Layout<'_> {
    /// The table from its start, without a second round of notes.
    fn reopen(&self) -> Result<Table> {
        Table::open(
            self.source,
            &self.job.dialect,
            &self.job.known_names(),
            &self.job.quiet(),
        )
    }

    /// Names the main input, and if the data is to be mixed, takes as covariates the columns that may be.
    fn mix(&mut self, main: &str, span: Span) -> Result<()> {
        let earlier = self
            .job
            .earlier
            .as_ref()
            .map(|earlier| earlier.main.as_str());
        self.job.learn().main = earlier.unwrap_or(main).to_owned();
        if !self.roles.lacks_covariates(self.job) {
            return Ok(());
        }
        let mut columns = self.roles.undropped(self.job);
        if let Some(id) = self.roles.id.filter(|_| span == Span::Many) {
            let (mut table, mut firsts) = (
                self.reopen()?,
                FxHashMap::<Vec<u8>, Vec<Vec<u8>>>::default(),
            );
            while let Some(row) = table.next()?.filter(|_| !columns.is_empty()) {
                let cells = || {
                    (0..self.roles.names.all.len())
                        .map(|column| row.bytes(column).to_vec())
                        .collect()
                };
                let first = firsts.entry(row.bytes(id).to_vec()).or_insert_with(cells);
                columns.retain(|&column| first[column] == row.bytes(column));
            }
        }
        let is_all = main != "file" && main != "text" && columns == self.roles.undropped(self.job);
        if !is_all {
            self.roles.add_covariates(columns);
        }
        ensure!(
            !self.roles.covariates.is_empty(),
            usage: "`input=` needs mixed data; give --covariates some of {}", self.roles.names.listed()
        );
        Ok(())
    }

    /// Notes the columns that are left over.
    fn note_unused(&self, used: &[usize]) {
        let unused = self
            .roles
            .undropped(self.job)
            .into_iter()
            .filter(|column| !used.contains(column));
        let names = listed(unused.map(|column| &self.roles.names.all[column]));
        if !names.is_empty() && self.job.earlier.is_none() {
            self.job
                .note(&format!("not used: {names} (see --covariates and --group)"));
        }
    }

    /// Chooses the value columns, and stores the choice.
    fn values(&self, choice: &Choice) -> Result<Vec<Pick>> {
        let picks = choice.pick(&self.roles.names, &self.roles.free)?;
        self.roles.check_values(&picks)?;
        if let [(column, name), _, ..] = &picks[..]
            && choice.columns.is_empty()
            && choice.wanted.is_none()
            && self.counts_rows(*column)
        {
            let cure = "if it is an index, --drop it, or name it with --id";
            self.job.warn(&format!(
                "the column {} counts the rows, and is taken as a value; {cure}",
                quoted(name)
            ));
        }
        self.job.learn().values = columns::names_of(&picks);
        self.job.learn().made_up = !self.roles.names.named;
        Ok(picks)
    }

    /// Whether a column goes 0, 1, 2 or 1, 2, 3 for long enough to be no measurement.
    fn counts_rows(&self, column: usize) -> bool {
        let rows = || self.table.sample().map(|row| row.number(column).ok());
        rows().len() >= 20
            && (0..2).any(|start| {
                rows()
                    .zip(start..)
                    .all(|(value, n)| value == Some(f64::from(n)))
            })
    }

    /// The columns of a wide table, in which `place` tells from its name where each lies. If it cannot, they are
    /// matched by name and lie at 0, 1, 2 and so on.
    fn wide<T>(
        &self,
        place: impl Fn(&[String]) -> Option<Vec<T>>,
    ) -> Result<(Vec<Pick>, Option<Vec<T>>)> {
        let (names, earlier) = (&self.roles.names, self.job.earlier.as_ref());
        let wanted = earlier
            .map(|earlier| earlier.places.clone())
            .filter(|places| names.named && !places.is_empty());
        let by_name = wanted.is_some();
        let picks = Choice {
            wanted,
            made_up: false,
            ..self.job.choice()
        }
        .pick(names, &self.roles.free)?;
        self.roles.check_values(&picks)?;
        let headings = columns::names_of(&picks);
        let places = if names.named && !by_name {
            place(&headings)
        } else {
            None
        };
        if places.is_none() && names.named {
            self.job.learn().places = headings;
        }
        Ok((picks, places))
    }

    /// Reads all rows. `each` sees those that are kept, with their values.
    fn scan(
        &mut self,
        span: Span,
        features: &mut Features,
        mut each: impl FnMut(Row, &[f64]) -> Result<()>,
    ) -> Result<Scanned> {
        let mut roster = Roster::new(&self.table, &self.roles, span, self.source, self.job)?;
        let (mut owners, mut values, mut dropped) = (Vec::new(), Vec::new(), 0);
        let mut places = self
            .job
            .places
            .as_ref()
            .filter(|_| span == Span::Many)
            .map(RefCell::borrow_mut);
        let mut rows_of = FxHashMap::<String, usize>::default();
        while let Some(row) = self.table.next()? {
            let start = values.len();
            let owner = if features.push(row, &mut values)? {
                roster.admit(row)?
            } else {
                None
            };
            if let Some(places) = &mut places {
                let seen = rows_of.entry(roster.id_of(row).into_owned()).or_default();
                if let Some(owner) = owner {
                    let count = places.len().max(owner + 1);
                    places.resize_with(count, Vec::new);
                    places[owner].push(*seen);
                }
                *seen += 1;
            }
            if let Some(owner) = owner {
                each(row, &values[start..])?;
                owners.push(owner);
                job::afford(values.len(), self.job.context)?;
            } else {
                values.truncate(start);
                dropped += 1;
            }
        }
        ensure!(
            !owners.is_empty(),
            "every row has a missing value; --drop the empty column, or give --missing impute"
        );
        if dropped > 0 {
            self.job.warn(&format!(
                "dropped {} with missing values",
                counted(dropped, "row")
            ));
        }
        Ok(Scanned {
            owners,
            values,
            about: roster.finish()?,
        })
    }
}

/// Brings the rows of each example together, keeping their order.
struct Grouping {
    offsets: Vec<usize>,
    /// The rows in their new order, unless they are in it already.
    order: Option<Vec<usize>>,
}

impl Grouping {
    fn new(owners: &[usize]) -> Self {
        let mut offsets = vec![0; owners.iter().max().map_or(1, |last| last + 2)];
        owners.iter().for_each(|&owner| offsets[owner + 1] += 1);
        (1..offsets.len()).for_each(|example| offsets[example] += offsets[example - 1]);
        let order = (!owners.is_sorted()).then(|| {
            let (mut order, mut next) = (vec![0; owners.len()], offsets.clone());
            for (row, &owner) in owners.iter().enumerate() {
                order[next[owner]] = row;
                next[owner] += 1;
            }
            order
        });
        Self { offsets, order }
    }

    fn apply(&self, values: Vec<f64>, width: usize) -> Vec<f64> {
        let Some(order) = &self.order else {
            return values;
        };
        let mut grouped = Vec::with_capacity(values.len());
        order
            .iter()
            .for_each(|&row| grouped.extend_from_slice(&values[row * width..][..width]));
        grouped
    }
}
