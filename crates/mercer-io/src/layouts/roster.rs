//! The examples that rows belong to, and what the rows say about them.

use std::borrow::Cow;

use mercer::data::LARGEST;
use mercer::{Error, Result};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::features::Features;
use super::{Roles, Span};
use crate::error::quoted;
use crate::examples::About;
use crate::job::Job;
use crate::settings::Missing;
use crate::source::Source;
use crate::table::{Row, Table, is_missing};
use crate::text;

pub(super) struct Roster<'a> {
    roles: &'a Roles,
    job: &'a Job<'a>,
    span: Span,
    id: Option<usize>,
    /// The example of each id, and that of the last row.
    index: FxHashMap<String, usize>,
    last: usize,
    /// The columns that an example's rows must agree on, and each example's cells in them.
    fixed: Vec<usize>,
    cells: Vec<Box<[u8]>>,
    count: usize,
    /// Whether each label column holds numbers, and whether they are all written as the table's values are.
    numeric: Vec<bool>,
    local: Vec<bool>,
    /// The first label column's cells with their stray spaces.
    spellings: FxHashSet<Vec<u8>>,
    covariates: Vec<(Features, Vec<f64>)>,
    about: About,
}

impl<'a> Roster<'a> {
    pub(super) fn new(
        table: &Table,
        roles: &'a Roles,
        span: Span,
        source: &Source,
        job: &'a Job,
    ) -> Result<Self> {
        let (mut about, mut id) = (About::default(), roles.id.or(roles.index));
        if span == Span::Many && roles.id.is_none() {
            // An index that counts the rows does not say which of them belong together.
            let distinct = |index| {
                table
                    .sample()
                    .map(|row| row.bytes(index))
                    .collect::<FxHashSet<_>>()
                    .len()
            };
            id = id.filter(|&index| distinct(index) < table.sample().len());
        }
        if span == Span::Many && id.is_none() {
            let differs = |&label: &usize| {
                table
                    .sample()
                    .map(|row| row.bytes(label))
                    .collect::<FxHashSet<_>>()
                    .len()
                    > 1
            };
            ensure!(
                !job.options.labels_needed && !roles.labels.iter().any(differs),
                "there is no column {} to say which rows belong together; give --id one of {}",
                quoted(job.settings.id.as_deref().unwrap_or("id")),
                roles.names.listed()
            );
            job.note("there is no id column, so all rows make one example (see --id)");
            about = About::lone(source.path());
        }
        about.labels = vec![Vec::new(); roles.labels.len()];
        let mut fixed = [
            &roles.labels[..],
            roles.group.as_slice(),
            roles.example_weight.as_slice(),
        ]
        .concat();
        let mut covariates = Vec::new();
        for (_, picks) in &roles.covariates {
            fixed.extend(picks.iter().map(|pick| pick.0));
            covariates.push((
                Features::with_text(picks.clone(), table, span == Span::One, job)?,
                Vec::new(),
            ));
        }
        let all = |holds: fn(Row, usize) -> bool| {
            let column = |&label: &usize| {
                table
                    .sample()
                    .all(|row| is_missing(row.bytes(label)) || holds(row, label))
            };
            roles.labels.iter().map(column).collect()
        };
        let (numeric, local) = (
            all(|row, label| row.is_numeric(label)),
            all(|row, label| row.number(label).is_ok()),
        );
        let (index, cells, spellings) = Default::default();
        Ok(Self {
            roles,
            job,
            span,
            id,
            index,
            last: 0,
            fixed,
            cells,
            count: 0,
            numeric,
            local,
            spellings,
            covariates,
            about,
        })
    }

    /// The row's id, which is empty if all rows make one example.
    pub(super) fn id_of<'r>(&self, row: Row<'r>) -> Cow<'r, str> {
        self.id.map(|id| row.text(id)).unwrap_or_default()
    }

    /// The example that the row belongs to, unless the row is dropped.
    pub(super) fn admit(&mut self, row: Row) -> Result<Option<usize>> {
        if self.span == Span::Many && self.count > 0 {
            let known = match self.id.map(|id| row.bytes(id)) {
                Some(id) if id != self.about.ids[self.last].as_bytes() => {
                    self.index.get(&*text::composed(id)).copied()
                }
                _ => Some(self.last),
            };
            if let Some(example) = known {
                self.last = example;
                return self.check_agreement(row, example);
            }
        }
        self.add(row)
    }

    fn check_agreement(&self, row: Row, example: usize) -> Result<Option<usize>> {
        for (&column, first) in self
            .fixed
            .iter()
            .zip(&self.cells[example * self.fixed.len()..])
        {
            if row.bytes(column) == &**first {
                continue;
            }
            let (here, first) = (row.text(column), text::composed(first));
            if here.is_empty() && self.job.settings.missing == Some(Missing::Drop) {
                return Ok(None);
            } else if here != first
                && here
                    .parse::<f64>()
                    .ok()
                    .is_none_or(|value| first.parse() != Ok(value))
            {
                let what = if self.roles.labels.contains(&column) {
                    "labels"
                } else {
                    "values"
                };
                let (name, first, here) = (self.about.name(example), quoted(&first), quoted(&here));
                let cure =
                    "all rows of one id must agree, so mend the cell or check --id and --kind";
                return Err(row.error(
                    column,
                    &format!("{name} has two {what}, {first} and {here}; {cure}"),
                ));
            }
        }
        Ok(Some(example))
    }

    fn add(&mut self, row: Row) -> Result<Option<usize>> {
        let roles = self.roles;
        let is_absent = |place: usize| {
            let cell = row.bytes(roles.labels[place]);
            cell.is_empty() || (self.numeric[place] && is_missing(cell))
        };
        let absent = (0..roles.labels.len())
            .find(|&place| is_absent(place))
            .map(|place| roles.labels[place]);
        // Data to predict may leave blank what only training needs.
        let is_training = self.job.earlier.is_none() || self.job.options.labels_needed;
        let is_strict = self
            .job
            .settings
            .missing
            .is_some_and(|missing| missing != Missing::Impute);
        let needed = [
            roles.id,
            roles.text.filter(|_| is_strict),
            roles.group.filter(|_| is_training),
        ];
        let lacking = needed
            .into_iter()
            .flatten()
            .find(|&column| row.bytes(column).is_empty());
        if let Some(column) = lacking.or(absent.filter(|_| self.job.options.labels_needed)) {
            let is_dropped = self.job.settings.missing == Some(Missing::Drop);
            return if is_dropped {
                Ok(None)
            } else {
                Err(row.missing(column, "fill it in, or give --missing drop"))
            };
        }
        for place in 0..self.covariates.len() {
            let (features, values) = &mut self.covariates[place];
            if !features.push(row, values)? {
                self.covariates
                    .iter_mut()
                    .for_each(|(features, values)| values.truncate(self.count * features.len()));
                return Ok(None);
            }
        }
        if let Some(column) = roles.example_weight {
            let weight = row.number(column)?;
            if is_training || !weight.is_nan() {
                check_weight(row, column, weight)?;
            }
            self.about.weights.push(weight);
        }
        self.about
            .groups
            .extend(roles.group.map(|column| row.text(column).into_owned()));
        for ((labels, &column), &local) in self
            .about
            .labels
            .iter_mut()
            .zip(&roles.labels)
            .zip(&self.local)
        {
            labels.push(if absent.is_some() {
                String::new()
            } else {
                row.label(column, local).into_owned()
            });
        }
        if let Some(&label) = roles.labels.first().filter(|_| !self.numeric[0])
            && !self.spellings.contains(row.raw(label))
        {
            self.spellings.insert(row.raw(label).to_vec());
        }
        self.about
            .ids
            .extend(self.id.map(|id| row.text(id).into_owned()));
        if self.span == Span::Many {
            self.index
                .extend(self.id.map(|id| (row.text(id).into_owned(), self.count)));
            self.cells
                .extend(self.fixed.iter().map(|&column| row.bytes(column).into()));
        }
        (self.last, self.count) = (self.count, self.count + 1);
        Ok(Some(self.last))
    }

    pub(super) fn finish(mut self) -> Result<About> {
        let (job, mut seen) = (
            self.job,
            FxHashSet::with_capacity_and_hasher(self.about.ids.len(), FxBuildHasher),
        );
        if let Some(id) = self
            .about
            .ids
            .iter()
            .find(|id| self.roles.id.is_some() && !seen.insert(id.as_str()))
        {
            job.warn(&format!(
                "the id {} is on several rows, and each is taken as an example of its own",
                quoted(id)
            ));
        }
        let mut spellings: Vec<&[u8]> = self
            .spellings
            .iter()
            .map(|spelling| spelling.trim_ascii())
            .collect();
        spellings.sort_unstable();
        if let Some([label, _]) = spellings
            .windows(2)
            .find(|pair| pair[0] == pair[1] && !pair[0].is_empty())
        {
            let label = quoted(&text::decode(label));
            job.warn(&format!("the label {label} comes with and without spaces round it, and is taken as one class"));
        }
        for ((features, values), (input, _)) in
            self.covariates.into_iter().zip(&self.roles.covariates)
        {
            job.learn()
                .covariates
                .push((input.clone(), features.names()));
            let (matrix, names) = features.finish(values, job)?;
            self.about.covariates.push((input.clone(), matrix, names));
        }
        Ok(self.about)
    }
}

/// Refuses a weight or count that is negative or missing.
pub(super) fn check_weight(row: Row, column: usize, weight: f64) -> Result<()> {
    let error = || -> Error {
        let why = format!(
            "{} is no fit weight or count; it must be 0 or more, not negative",
            quoted(&row.text(column))
        );
        if weight.is_nan() {
            row.missing(column, "give every weight or count")
        } else {
            row.error(column, &why)
        }
    };
    if (0.0..=LARGEST).contains(&weight) {
        Ok(())
    } else {
        Err(error())
    }
}
