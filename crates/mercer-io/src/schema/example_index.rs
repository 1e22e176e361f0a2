//! The examples that rows belong to, and what the rows say about them.

use std::borrow::Cow;

use mercer::data::LARGEST;
use mercer::{Result, message, setting};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::features::{Features, Purpose};
use super::parts::{Covariate, Metadata};
use super::roles::Roles;
use crate::job::Job;
use crate::readers::axis::Axis;
use crate::readers::source::Source;
use crate::readers::table::{Row, Table, is_missing};
use crate::readers::text;
use crate::settings::Missing;
use crate::wording::{quoted, see};

/// How many rows make an example.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Span {
    OneRow,
    /// All that have its id.
    ManyRows,
}

pub(crate) struct ExampleIndex<'a> {
    roles: &'a Roles,
    job: &'a Job<'a>,
    span: Span,
    id_column: Option<usize>,
    example_of_id: FxHashMap<String, usize>,
    /// The example of the last row, which is most often that of the next.
    last_example: usize,
    count: usize,
    /// The columns that an example's rows must agree on, and each example's first cells in them.
    constant_columns: Vec<usize>,
    constant_cells: Vec<Box<[u8]>>,
    label_columns: Vec<LabelColumn>,
    /// Whether rows without a label are left out, and how many were.
    leaves_out_unlabelled: bool,
    unlabelled_rows: usize,
    /// The first label column's cells, with their stray spaces.
    label_spellings: FxHashSet<Vec<u8>>,
    covariates: Vec<CovariateValues>,
    order: Axis,
    metadata: Metadata,
}

struct LabelColumn {
    index: usize,
    /// Whether its cells are numbers, under either decimal mark.
    is_numeric: bool,
    /// Whether they are abbreviations in capitals, of which `NA` may be one.
    is_abbreviated: bool,
    /// Whether they are all written as the table's values are.
    has_table_format: bool,
}

impl LabelColumn {
    /// Among words, `null` may be a class, and so may `NA` beside `EU` and `SA`.
    fn is_absent(&self, row: Row) -> bool {
        let cell = row.bytes(self.index);
        let may_be_class = cell.eq_ignore_ascii_case(b"null")
            || (cell.eq_ignore_ascii_case(b"na") && (self.is_abbreviated || cell != b"NA"));
        is_missing(cell) && (self.is_numeric || !may_be_class)
    }
}

fn is_abbreviation(cell: &[u8]) -> bool {
    cell.len() > 1 && cell.iter().all(u8::is_ascii_uppercase)
}

struct CovariateValues {
    features: Features,
    values: Vec<f64>,
}

impl<'a> ExampleIndex<'a> {
    pub(crate) fn new(
        table: &Table,
        roles: &'a Roles,
        span: Span,
        source: &Source,
        job: &'a Job,
    ) -> Result<Self> {
        // An index that counts the rows does not say which of them belong together.
        let is_id = |&index: &usize| {
            span == Span::OneRow || table.distinct_in_sample(index) < table.sample().len()
        };
        let id_column = roles.id.or_else(|| roles.index.filter(is_id));
        let mut metadata = Metadata::default();
        if span == Span::ManyRows && id_column.is_none() {
            check_is_one_example(table, roles, job)?;
            metadata = Metadata::of_file(source.path());
        }
        metadata.labels = vec![Vec::new(); roles.labels.len()];

        let mut constant_columns = roles.labels.clone();
        constant_columns.extend(roles.group);
        constant_columns.extend(roles.batch);
        constant_columns.extend(roles.fold);
        constant_columns.extend(roles.order);
        constant_columns.extend(roles.example_weight);
        let mut covariates = Vec::new();
        for input in &roles.covariates {
            constant_columns.extend(input.columns.iter().map(|column| column.index));
            let columns = input.columns.clone();
            let is_labelled = roles.are_labelled(job);
            covariates.push(CovariateValues {
                features: Features::with_roles(
                    columns,
                    Purpose::Covariates,
                    table,
                    is_labelled,
                    job,
                ),
                values: Vec::new(),
            });
        }
        let label_column = |&index: &usize| {
            let known = || table.sample().filter(|row| !is_missing(row.bytes(index)));
            LabelColumn {
                index,
                is_numeric: known().all(|row| row.is_numeric(index)),
                is_abbreviated: known().all(|row| is_abbreviation(row.bytes(index))),
                has_table_format: known().all(|row| row.number(index).is_ok()),
            }
        };
        let label_columns: Vec<LabelColumn> = roles.labels.iter().map(label_column).collect();
        // Data to predict may have a label column with nothing in it.
        let has_label = |row| label_columns.iter().all(|column| !column.is_absent(row));
        let leaves_out_unlabelled = job.leaves_out_unlabelled()
            && !roles.keeps_unlabelled
            && (job.options.labels_needed || table.sample().any(has_label));
        Ok(Self {
            roles,
            job,
            span,
            id_column,
            example_of_id: FxHashMap::default(),
            last_example: 0,
            count: 0,
            constant_columns,
            constant_cells: Vec::new(),
            label_columns,
            leaves_out_unlabelled,
            unlabelled_rows: 0,
            label_spellings: FxHashSet::default(),
            covariates,
            order: Axis::new(job.settings.dates),
            metadata,
        })
    }

    /// Whether this reads the column's text.
    pub(crate) fn reads(&self, column: usize) -> bool {
        self.id_column == Some(column) || self.constant_columns.contains(&column)
    }

    /// The row's id, which is empty if all rows make one example.
    pub(crate) fn id_of<'r>(&self, row: Row<'r>) -> Cow<'r, str> {
        let id = self.id_column.map(|column| row.text(column));
        id.unwrap_or_default()
    }

    /// The example that the row belongs to, unless the row is dropped.
    pub(crate) fn assign(&mut self, row: Row) -> Result<Option<usize>> {
        let example = if let Some(example) = self.known_example(row) {
            self.last_example = example;
            self.agrees_with(example, row)?.then_some(example)
        } else if self.leaves_out_unlabelled && self.absent_label(row).is_some() {
            self.unlabelled_rows += 1;
            None
        } else if self.is_complete(row)? && self.push_covariates(row)? {
            Some(self.add_example(row)?)
        } else {
            None
        };
        Ok(example)
    }

    /// How many rows were left out for want of a label.
    pub(crate) fn unlabelled_rows(&self) -> usize {
        self.unlabelled_rows
    }

    fn known_example(&self, row: Row) -> Option<usize> {
        if self.span == Span::OneRow || self.count == 0 {
            return None;
        }
        match self.id_column.map(|column| row.bytes(column)) {
            Some(id) if id != self.metadata.ids[self.last_example].as_bytes() => {
                self.example_of_id.get(&*text::normalize(id)).copied()
            }
            _ => Some(self.last_example),
        }
    }

    /// Refuses a row that contradicts its example's first. Gives `false` if the row is dropped.
    fn agrees_with(&self, example: usize, row: Row) -> Result<bool> {
        let first_cells = &self.constant_cells[example * self.constant_columns.len()..];
        for (&column, first) in self.constant_columns.iter().zip(first_cells) {
            if row.bytes(column) == &**first {
                continue;
            }
            let first = text::normalize(first);
            let here = row.text(column);
            if here.is_empty() && self.job.settings.missing == Some(Missing::Drop) {
                return Ok(false);
            }
            let is_same_number = here.parse::<f64>().is_ok_and(|x| first.parse() == Ok(x));
            if here != first && !is_same_number {
                let is_label = self.roles.labels.contains(&column);
                let what = if is_label { "labels" } else { "values" };
                let both = format!("{} and {}", quoted(&first), quoted(&here));
                let why = message![
                    self.metadata.describe(example),
                    " has two {what}, {both}; \
                     all rows of one id must agree, so mend the cell or check ",
                    setting("id"),
                    " and ",
                    setting("kind")
                ];
                return Err(row.error(column, why));
            }
        }
        Ok(true)
    }

    /// Data to predict may leave blank what only training needs.
    fn is_training(&self) -> bool {
        !self.job.is_replay() || self.job.options.labels_needed
    }

    /// The first label column in which the row has no label.
    fn absent_label(&self, row: Row) -> Option<usize> {
        let absent = self.label_columns.iter().find(|it| it.is_absent(row));
        absent.map(|label| label.index)
    }

    /// Refuses a row that lacks what a new example needs. Gives `false` if it is dropped instead.
    fn is_complete(&self, row: Row) -> Result<bool> {
        let job = self.job;
        // That training dropped its incomplete rows is no reason to leave one unpredicted.
        let is_inherited_drop = |how| how == Missing::Drop && !job.is_given("missing");
        let missing = job.settings.missing.filter(|&how| !is_inherited_drop(how));
        // An empty string is an example like any other, and a row of its own needs no id, unless
        // the user says what to do with them.
        let is_strict = matches!(missing, Some(Missing::Refuse | Missing::Drop));
        let needed = [
            self.roles
                .id
                .filter(|_| is_strict || self.span == Span::ManyRows),
            self.roles.text.filter(|_| is_strict),
            self.roles.group.filter(|_| self.is_training()),
            self.roles.batch,
            self.roles.fold,
            self.roles.order,
        ];
        let mut needed = needed.into_iter().flatten();
        let mut lacking = needed.find(|&column| row.bytes(column).is_empty());
        if lacking.is_none() && job.options.labels_needed && missing == Some(Missing::Refuse) {
            lacking = self.absent_label(row);
        }
        match lacking {
            None => Ok(true),
            Some(_) if missing == Some(Missing::Drop) => Ok(false),
            Some(column) => {
                let cure = message!["fill it in, or give ", setting("missing").to("drop")];
                Err(row.missing(column, cure))
            }
        }
    }

    /// Gives `false`, and keeps nothing of the row, if it is dropped.
    fn push_covariates(&mut self, row: Row) -> Result<bool> {
        let mut is_kept = true;
        for input in &mut self.covariates {
            is_kept = is_kept && input.features.push(row, &mut input.values)?;
        }
        if !is_kept {
            for input in &mut self.covariates {
                input.values.truncate(self.count * input.features.len());
            }
        }
        Ok(is_kept)
    }

    fn add_example(&mut self, row: Row) -> Result<usize> {
        let example = self.count;
        if let Some(column) = self.roles.example_weight {
            let weight = row.number(column)?;
            if self.is_training() || !weight.is_nan() {
                check_weight(row, column, weight)?;
            }
            self.metadata.weights.push(weight);
        }
        if let Some(column) = self.roles.group {
            self.metadata.groups.push(row.text(column).into_owned());
        }
        if let Some(column) = self.roles.batch {
            self.metadata.batches.push(row.text(column).into_owned());
        }
        if let Some(column) = self.roles.fold {
            self.metadata.folds.push(row.text(column).into_owned());
        }
        if let Some(column) = self.roles.order {
            self.order
                .push_cell(row, column, "every example needs its time")?;
        }
        self.push_labels(row);
        if let Some(column) = self.id_column {
            let id = row.text(column).into_owned();
            if self.span == Span::ManyRows {
                self.example_of_id.insert(id.clone(), example);
            }
            self.metadata.ids.push(id);
        }
        if self.span == Span::ManyRows {
            for &column in &self.constant_columns {
                self.constant_cells.push(row.bytes(column).into());
            }
        }
        self.last_example = example;
        self.count += 1;
        Ok(example)
    }

    fn push_labels(&mut self, row: Row) {
        let is_labelled = self.absent_label(row).is_none();
        for (labels, column) in self.metadata.labels.iter_mut().zip(&self.label_columns) {
            labels.push(if is_labelled {
                let label = row.label(column.index, column.has_table_format);
                label.into_owned()
            } else {
                String::new()
            });
        }
        if let Some(first) = self.label_columns.first()
            && !first.is_numeric
            && !self.label_spellings.contains(row.raw(first.index))
        {
            self.label_spellings.insert(row.raw(first.index).to_vec());
        }
    }

    pub(crate) fn finish(mut self) -> Result<Metadata> {
        self.warn_of_repeated_id();
        self.warn_of_spaced_label();
        let job = self.job;
        self.metadata.order = self.order.finish(&job.quiet())?;
        for (input, columns) in self.covariates.into_iter().zip(&self.roles.covariates) {
            let name = columns.input.clone();
            let features = input.features.encode(input.values, job)?;
            if !features.names.is_empty() {
                let learned = (name.clone(), features.used_columns());
                job.learn().covariates.push(learned);
                self.metadata.covariates.push(Covariate { name, features });
            }
        }
        Ok(self.metadata)
    }

    fn warn_of_repeated_id(&self) {
        let Some(column) = self.roles.id else {
            return;
        };
        let ids = &self.metadata.ids;
        let mut seen = FxHashSet::with_capacity_and_hasher(ids.len(), FxBuildHasher);
        if let Some(id) = ids
            .iter()
            .find(|id| !id.is_empty() && !seen.insert(id.as_str()))
        {
            let mut warning = message![
                "the id ",
                quoted(id),
                " is on several rows, and each is taken as an example of its own"
            ];
            if !self.job.is_replay() && self.roles.group.is_none() {
                let group = setting("group").to(&self.roles.names.all[column]);
                warning = warning.then(message!["; ", group, " keeps them in one fold"]);
            }
            self.job.warn(warning);
        }
    }

    fn warn_of_spaced_label(&self) {
        let mut seen = FxHashSet::default();
        let labels = self.label_spellings.iter().map(|raw| raw.trim_ascii());
        let repeated = labels.filter(|label| !label.is_empty() && !seen.insert(*label));
        if let Some(label) = repeated.min() {
            self.job.warn(format!(
                "the label {} comes with and without spaces round it, and is taken as one class",
                quoted(&text::decode(label))
            ));
        }
    }
}

/// Without ids, a long table can only be one example, which is too few to train on.
fn check_is_one_example(table: &Table, roles: &Roles, job: &Job) -> Result<()> {
    let varies = |&column: &usize| table.distinct_in_sample(column) > 1;
    ensure!(
        !job.options.labels_needed && !roles.labels.iter().any(varies),
        "there is no column ",
        quoted(job.settings.id.as_deref().unwrap_or("id")),
        " to say which rows belong together",
        roles.names.offer("id")
    );
    job.note(message![
        "there is no id column, so all rows make one example",
        see("id")
    ]);
    Ok(())
}

/// Refuses a weight or count that is negative or missing.
pub(crate) fn check_weight(row: Row, column: usize, weight: f64) -> Result<()> {
    if (0.0..=LARGEST).contains(&weight) {
        return Ok(());
    }
    if weight.is_nan() {
        return Err(row.missing(column, "give every weight or count"));
    }
    let cell = quoted(&row.text(column));
    let why = format!("{cell} is no fit weight or count; it must be 0 or more, not negative");
    Err(row.error(column, why))
}
