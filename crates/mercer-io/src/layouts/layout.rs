//! The steps that all layouts of a table share: choosing its columns, and scanning its rows.

use mercer::data::Task;
use mercer::{Result, message, setting};
use rustc_hash::FxHashMap;

use crate::job::{Job, KeptRows};
use crate::limits;
use crate::readers::source::Source;
use crate::readers::table::{Row, Table};
use crate::schema::columns::{self, EarlierColumns, NamedColumn, Selector};
use crate::schema::example_index::{ExampleIndex, Span};
use crate::schema::features::Features;
use crate::schema::parts::Metadata;
use crate::schema::roles::Roles;
use crate::wording::{all_dropped, counted, left_out_unlabelled, listed, quoted};

/// A column that counts for fewer rows may be a measurement.
const MIN_COUNTED_ROWS: usize = 20;

/// A table whose columns have their roles.
pub(super) struct Layout<'a> {
    pub(super) source: &'a Source,
    pub(super) table: Table,
    pub(super) roles: Roles,
    pub(super) job: &'a Job<'a>,
}

/// The rows that were kept.
pub(super) struct Scanned {
    pub(super) example_of_row: Vec<usize>,
    /// The features of each row.
    pub(super) values: Vec<f64>,
    pub(super) metadata: Metadata,
}

/// The value columns of a wide table.
pub(super) struct WideColumns<T> {
    pub(super) columns: Vec<NamedColumn>,
    /// Where each lies, if its heading says. Otherwise they lie at 0, 1, 2 and so on.
    pub(super) positions: Option<Vec<T>>,
}

impl<'a> Layout<'a> {
    pub(super) fn open(source: &'a Source, job: &'a Job) -> Result<Self> {
        let table = Table::open(source, &job.dialect, &job.header_hints(), job.context)?;
        Ok(Self {
            source,
            roles: Roles::of_examples(&table, source, job)?,
            table,
            job,
        })
    }

    /// The table from its start, without a second round of notes.
    pub(super) fn reopen(&self) -> Result<Table> {
        self.job.peek_table(self.source, &self.job.dialect)
    }

    /// Names the main input. If the data is to be mixed and no covariate is named, this takes as
    /// covariates the columns that can be.
    pub(super) fn settle_inputs(&mut self, main_input: &str, span: Span) -> Result<()> {
        let job = self.job;
        job.learn().main_input = match &job.earlier {
            Some(earlier) => earlier.main_input.clone(),
            None => main_input.to_owned(),
        };
        if !self.roles.lacks_covariates(job) {
            return Ok(());
        }
        let available = self.roles.undropped(job);
        let candidates = match self.roles.id {
            Some(id) if span == Span::ManyRows => self.constant_per_id(id, available.clone())?,
            _ => available.clone(),
        };
        // Files and texts have their column already. Any other input needs some to be left.
        if matches!(main_input, "file" | "text" | "molecule") || candidates != available {
            self.roles.add_covariates(&candidates);
        }
        if self.roles.covariates.is_empty() {
            bail_usage!(
                "`input=` needs mixed data; give ",
                setting("covariates"),
                " some of ",
                self.roles.names.listed()
            );
        }
        Ok(())
    }

    /// Those of `columns` in which all rows of each id agree.
    fn constant_per_id(&self, id: usize, mut columns: Vec<usize>) -> Result<Vec<usize>> {
        let width = self.roles.names.all.len();
        let mut table = self.reopen()?;
        let mut first_rows = FxHashMap::<Vec<u8>, Vec<Vec<u8>>>::default();
        while let Some(row) = table.next()?
            && !columns.is_empty()
        {
            let cell = |column| row.bytes(column).to_vec();
            let entry = first_rows.entry(cell(id));
            let first = entry.or_insert_with(|| (0..width).map(cell).collect());
            columns.retain(|&column| first[column] == row.bytes(column));
        }
        Ok(columns)
    }

    /// Notes the columns that are left over, in a layout that has no value columns.
    pub(super) fn note_unused(&self) {
        let unused = self.roles.undropped(self.job);
        if !unused.is_empty() && !self.job.is_replay() {
            self.job.note(message![
                "not used: ",
                listed(unused.iter().map(|&column| &self.roles.names.all[column])),
                " (see ",
                setting("covariates"),
                " and ",
                setting("group"),
                ")"
            ]);
        }
    }

    /// Chooses the value columns, and puts the choice in the recipe.
    pub(super) fn choose_value_columns(&self) -> Result<Vec<NamedColumn>> {
        let columns = Selector::of(self.job).select(&self.roles.names, &self.roles.free)?;
        self.roles.check_values(&columns)?;
        self.job.learn().value_columns = columns::names_of(&columns);
        self.job.learn().unnamed = !self.roles.names.named;
        Ok(columns)
    }

    /// As [`Self::choose_value_columns`], where a counter among them is going to be kept.
    pub(super) fn value_columns(&self) -> Result<Vec<NamedColumn>> {
        let columns = self.choose_value_columns()?;
        let takes_all = Selector::of(self.job).takes_all();
        if columns.len() > 1 && takes_all && self.counts_rows(columns[0].index) {
            self.job.warn(message![
                "the column ",
                quoted(&columns[0].name),
                " counts the rows, and is taken as a value; if it is an index, ",
                setting("drop"),
                " it, or name it with ",
                setting("id")
            ]);
        }
        Ok(columns)
    }

    /// Whether a column goes 0, 1, 2 or 1, 2, 3.
    fn counts_rows(&self, column: usize) -> bool {
        let counts_from = |start: u32| {
            let mut rows = self.table.sample().zip(start..);
            rows.all(|(row, count)| row.number(column).is_ok_and(|x| x == f64::from(count)))
        };
        self.table.sample().len() >= MIN_COUNTED_ROWS && (counts_from(0) || counts_from(1))
    }

    /// Chooses the columns of a wide table. `locate` tells from their headings where they lie. If
    /// it cannot, new data has to have the same headings.
    pub(super) fn wide_columns<T>(
        &self,
        locate: impl Fn(&[String]) -> Option<Vec<T>>,
    ) -> Result<WideColumns<T>> {
        let names = &self.roles.names;
        let mut selector = Selector::of(self.job);
        selector.earlier = match &self.job.earlier {
            Some(earlier) if names.named && !earlier.headings.is_empty() => Some(EarlierColumns {
                names: earlier.headings.clone(),
                named: true,
                left_out: earlier.left_out.clone(),
            }),
            _ => None,
        };
        let columns = selector.select(names, &self.roles.free)?;
        self.roles.check_values(&columns)?;
        let headings = columns::names_of(&columns);
        let mut positions = None;
        if names.named && selector.earlier.is_none() {
            positions = locate(&headings);
        }
        if names.named && positions.is_none() {
            self.job.learn().headings = headings;
        }
        Ok(WideColumns { columns, positions })
    }

    /// Reads the `features` of all rows.
    pub(super) fn scan(&mut self, span: Span, features: &mut Features) -> Result<Scanned> {
        self.scan_with(span, features, &mut |_, _| Ok(()))
    }

    /// As [`Self::scan`], and shows each row that is kept to `visit`, with its features.
    pub(super) fn scan_with(
        &mut self,
        span: Span,
        features: &mut Features,
        visit: &mut dyn FnMut(Row, &[f64]) -> Result<()>,
    ) -> Result<Scanned> {
        let job = self.job;
        let mut examples = ExampleIndex::new(&self.table, &self.roles, span, self.source, job)?;
        let mut only_numbers = features.numeric_columns();
        only_numbers.retain(|&column| !examples.reads(column));
        self.table.omit_text(&only_numbers);

        // The rows of a file of labels may share ids too, but they are no points.
        let rows_are_points = span == Span::ManyRows && features.len() > 0;
        let kept_rows = job.kept_rows.as_ref().filter(|_| rows_are_points);
        let mut tracker = RowTracker::default();
        let mut example_of_row = Vec::new();
        let mut values = Vec::new();
        let mut dropped_rows = Vec::new();
        while let Some(row) = self.table.next()? {
            let start = values.len();
            let mut example = None;
            if features.push(row, &mut values)? {
                example = examples.assign(row)?;
            }
            if kept_rows.is_some() {
                tracker.push(examples.id_of(row).into_owned(), example);
            }
            if let Some(example) = example {
                visit(row, &values[start..])?;
                example_of_row.push(example);
                limits::check_memory(values.len(), job.context)?;
            } else {
                values.truncate(start);
                dropped_rows.push(example_of_row.len() + dropped_rows.len());
            }
        }
        let unlabelled = examples.unlabelled_rows();
        ensure!(
            !example_of_row.is_empty() || unlabelled < dropped_rows.len(),
            "no row has a label; fill the labels in, or check ",
            setting("label")
        );
        ensure!(!example_of_row.is_empty(), all_dropped("row"));
        if unlabelled > 0 {
            job.warn(left_out_unlabelled(unlabelled, "row"));
        }
        if dropped_rows.len() > unlabelled {
            let rows = counted(dropped_rows.len() - unlabelled, "row");
            job.warn(format!("dropped {rows} with missing values"));
        }
        if let Some(kept_rows) = kept_rows {
            kept_rows.replace(tracker.kept);
        }
        let mut metadata = examples.finish()?;
        if let [label] = self.roles.labels[..]
            && self.table.declares_categories(label)
        {
            metadata.task = Some(Task::Classify);
        }
        if span == Span::OneRow {
            metadata.dropped = dropped_rows;
        }
        Ok(Scanned {
            example_of_row,
            values,
            metadata,
        })
    }
}

/// Works out which of each example's rows are kept.
#[derive(Default)]
struct RowTracker {
    /// By id, as an example has no number until one of its rows is kept.
    rows_seen: FxHashMap<String, usize>,
    kept: KeptRows,
}

impl RowTracker {
    /// `example` is `None` for a row that is dropped.
    fn push(&mut self, id: String, example: Option<usize>) {
        let seen = self.rows_seen.entry(id).or_default();
        if let Some(example) = example {
            if example >= self.kept.len() {
                self.kept.resize_with(example + 1, Vec::new);
            }
            self.kept[example].push(*seen);
        }
        *seen += 1;
    }
}
