//! Which column is the id, the label, and so on.

use mercer::data::Kind;
use mercer::{Result, message, setting};

use super::columns::{ColumnNames, NamedColumn};
use super::ucr;
use crate::job::Job;
use crate::readers::format::Format;
use crate::readers::source::Source;
use crate::readers::table::{ARFF_WEIGHT, Table};
use crate::settings;
use crate::wording::{quoted, see};

/// The input that holds all covariates which are not an input of their own.
const COVARIATES: &str = "covariates";
/// The names that inputs have without being named after a column.
const STANDARD_INPUTS: [&str; 6] = ["text", "molecule", "signal", "points", "vector", COVARIATES];

pub(crate) struct Roles {
    pub(crate) names: ColumnNames,
    pub(crate) id: Option<usize>,
    /// A first column without a name.
    pub(crate) index: Option<usize>,
    /// With the option `event`, the times and then the events.
    pub(crate) labels: Vec<usize>,
    event: Option<usize>,
    pub(crate) example_weight: Option<usize>,
    pub(crate) group: Option<usize>,
    pub(crate) batch: Option<usize>,
    pub(crate) fold: Option<usize>,
    pub(crate) order: Option<usize>,
    pub(crate) file: Option<usize>,
    pub(crate) text: Option<usize>,
    pub(crate) covariates: Vec<CovariateColumns>,
    /// Whether the table follows the UCR archive.
    pub(crate) is_ucr: bool,
    /// Whether rows without a label stay for now, as their places matter. Their examples are left
    /// out of the finished data set.
    pub(crate) keeps_unlabelled: bool,
    /// The columns that have no role yet.
    pub(crate) free: Vec<usize>,
}

/// The columns of one further input of mixed data.
pub(crate) struct CovariateColumns {
    pub(crate) input: String,
    pub(crate) columns: Vec<NamedColumn>,
}

/// How to find the column for one role.
pub(crate) struct Claim<'a> {
    /// The option for the role, and its value. An empty one says that there is no such column.
    pub(crate) option: &'a str,
    pub(crate) name: &'a Option<String>,
    /// Whether it is an error if no column has that name.
    pub(crate) is_required: bool,
    /// The names to fall back on.
    pub(crate) usual: &'a [&'a str],
}

impl Roles {
    fn unassigned(table: &Table) -> Self {
        let names = &table.header.names;
        let (nameless, free): (Vec<_>, _) = (0..names.len()).partition(|&at| names[at].is_empty());
        let is_used = |&column: &usize| table.sample().any(|row| !row.bytes(column).is_empty());
        Self {
            names: ColumnNames::new(names.clone(), table.header.named),
            id: None,
            index: nameless.into_iter().find(is_used),
            labels: Vec::new(),
            event: None,
            example_weight: None,
            group: None,
            batch: None,
            fold: None,
            order: None,
            file: None,
            text: None,
            covariates: Vec::new(),
            is_ucr: false,
            keeps_unlabelled: false,
            free,
        }
    }

    /// The roles in a file that is one example. It has none, but may repeat its id and label on
    /// every row, and those are no values.
    pub(crate) fn of_one_example(table: &Table) -> Result<Self> {
        let mut roles = Self::unassigned(table);
        for name in ["id", "label"] {
            let column = roles.names.find(name)?;
            roles.reserve(column.as_slice());
        }
        Ok(roles)
    }

    /// The roles in a file of labels.
    pub(crate) fn of_labels(table: &Table, job: &Job) -> Result<Self> {
        let mut roles = Self::unassigned(table);
        roles.keeps_unlabelled = true;
        roles.claim_metadata(job, false)?;
        // New examples have no labels yet, but may need the file to say their batches.
        if roles.labels.is_empty() && roles.batch.is_some() && job.is_replay() {
            return Ok(roles);
        }
        if roles.labels.is_empty() && roles.free.len() == 1 {
            roles.labels = std::mem::take(&mut roles.free);
        }
        ensure!(
            !roles.labels.is_empty(),
            "there is no label column",
            roles.names.offer("label")
        );
        roles.add_event_to_labels(job)?;
        Ok(roles)
    }

    /// The roles in the table that the user named.
    pub(crate) fn of_examples(table: &Table, source: &Source, job: &Job) -> Result<Self> {
        let settings = &job.settings;
        let mut roles = Self::unassigned(table);
        roles.claim_metadata(job, !job.is_replay() && settings.labels.is_none())?;
        if roles.labels.is_empty() && settings.label.is_none() {
            roles.claim_label_by_position(table, source, job);
        }
        ensure!(
            !roles.labels.is_empty() || !job.options.labels_needed || settings.labels.is_some(),
            "there is no label column ",
            quoted(settings.label.as_deref().unwrap_or("label")),
            roles.names.offer("label")
        );
        if settings.labels.is_none() {
            roles.add_event_to_labels(job)?;
        }
        roles.claim_file(table, source, job)?;
        if let Some(earlier) = &job.earlier {
            for (input, names) in &earlier.covariates {
                roles.claim_covariate(input, names, job)?;
            }
            roles.warn_of_absent_columns(job);
        } else {
            for name in &settings.categorical {
                roles.names.require(name, "categorical")?;
            }
            roles.claim_new_covariates(job)?;
        }
        Ok(roles)
    }

    /// Whether the examples have labels, in the table or elsewhere.
    pub(crate) fn are_labelled(&self, job: &Job) -> bool {
        !self.labels.is_empty() || job.settings.labels.is_some() || job.options.rows_are_examples
    }

    /// Whether the table names files.
    pub(crate) fn is_sample_sheet(table: &Table, source: &Source, job: &Job) -> bool {
        let mut roles = Self::unassigned(table);
        roles.claim_file(table, source, job).is_ok() && roles.file.is_some()
    }

    /// Finds the column for a role, which is then no longer free.
    pub(crate) fn claim(&mut self, claim: Claim) -> Result<Option<usize>> {
        let mut column = match claim.name.as_deref() {
            Some("") => return Ok(None),
            Some(name) if claim.is_required => Some(self.names.require(name, claim.option)?),
            Some(name) => self.names.find(name)?,
            None => None,
        };
        for name in claim.usual {
            if column.is_none() {
                column = self.names.find(name)?.filter(|it| self.free.contains(it));
            }
        }
        self.reserve(column.as_slice());
        Ok(column)
    }

    /// Keeps these columns from being values.
    pub(crate) fn reserve(&mut self, columns: &[usize]) {
        self.free.retain(|column| !columns.contains(column));
    }

    /// The free column with the first of these names that has one.
    pub(crate) fn find_free(&self, names: &[&str]) -> Option<usize> {
        let mut columns = names.iter().filter_map(|name| self.names.get(name));
        columns.find(|column| self.free.contains(column))
    }

    /// The free columns that the option `drop` leaves.
    pub(crate) fn undropped(&self, job: &Job) -> Vec<usize> {
        let names = job.settings.drop.iter();
        let dropped: Vec<usize> = names.filter_map(|name| self.names.get(name)).collect();
        let mut columns = self.free.clone();
        columns.retain(|column| !dropped.contains(column));
        columns
    }

    pub(crate) fn check_values(&self, columns: &[NamedColumn]) -> Result<()> {
        for column in columns {
            ensure!(
                !self.labels.contains(&column.index),
                quoted(&column.name),
                " is the label, and cannot be a value too; check ",
                setting("columns"),
                " and ",
                setting("label")
            );
        }
        Ok(())
    }

    /// Finds the columns that say something about a whole example.
    fn claim_metadata(&mut self, job: &Job, is_required: bool) -> Result<()> {
        let settings = &job.settings;
        let only_by_name = |option, name| Claim {
            option,
            name,
            is_required,
            usual: &[],
        };
        self.id = self.claim(Claim {
            option: "id",
            name: &settings.id,
            is_required: is_required && job.is_given("id"),
            usual: &["id"],
        })?;
        self.example_weight = self.claim(Claim {
            usual: &[ARFF_WEIGHT],
            ..only_by_name("example-weight", &settings.example_weight)
        })?;
        self.group = self.claim(only_by_name("group", &settings.group))?;
        self.batch = self.claim(only_by_name("batch", &settings.batch))?;
        self.event = self.claim(only_by_name("event", &settings.event))?;
        self.fold = self.claim(only_by_name("fold-column", &settings.fold_column))?;
        self.order = self.claim(only_by_name("order", &settings.order))?;
        self.labels = self.claim_labels(job, is_required)?;
        Ok(())
    }

    /// A time says nothing without its event, so the two are read together or not at all.
    fn add_event_to_labels(&mut self, job: &Job) -> Result<()> {
        let Some(name) = job.settings.event_column() else {
            return Ok(());
        };
        let is_optional = job.is_replay() && !job.options.labels_needed;
        if self.labels.is_empty() || (self.event.is_none() && is_optional) {
            self.labels.clear();
            return Ok(());
        }
        let event = self.names.require(name, "event")?;
        if self.labels.contains(&event) {
            bail_usage!(
                quoted(name),
                " cannot be both the time and the event; name the column of times with ",
                setting("label")
            );
        }
        self.labels.push(event);
        Ok(())
    }

    /// Gives all label columns, or none.
    fn claim_labels(&mut self, job: &Job, is_required: bool) -> Result<Vec<usize>> {
        let label = &job.settings.label;
        let names = match label {
            // The option is a list, unless a column has all of it as its name, commas included.
            Some(list) if self.names.find(list)?.is_none() => {
                settings::list(list).into_iter().map(Some).collect()
            }
            _ => vec![label.clone()],
        };
        // A column `label` is not what a model with another target predicts.
        let is_other_target = job.is_replay() && label.is_some();
        let is_value = job.options.rows_are_examples || was_value("label", job);
        let usual: &[&str] = if is_other_target || is_value {
            &[]
        } else {
            &["label"]
        };
        let mut columns = Vec::new();
        for name in &names {
            let claim = Claim {
                option: "label",
                name,
                is_required,
                usual,
            };
            match self.claim(claim)? {
                Some(column) => columns.push(column),
                None => return Ok(Vec::new()),
            }
        }
        columns.dedup();
        Ok(columns)
    }

    /// ARFF has its label last, and the UCR archive first.
    fn claim_label_by_position(&mut self, table: &Table, source: &Source, job: &Job) {
        self.is_ucr = ucr::is_ucr(table, source, job);
        let label = match table.format {
            Format::Arff => self.free.last(),
            _ if self.is_ucr => self.free.first(),
            _ => None,
        };
        if let Some(&label) = label {
            self.labels.push(label);
            self.reserve(&[label]);
            let name = quoted(&self.names.all[label]);
            job.note(message!["took column {name} as the label", see("label")]);
        }
    }

    fn claim_file(&mut self, table: &Table, source: &Source, job: &Job) -> Result<()> {
        let settings = &job.settings;
        if settings.file.is_some() {
            self.file = self.claim(Claim {
                option: "file",
                name: &settings.file,
                is_required: job.is_given("file"),
                usual: &["file"],
            })?;
            return Ok(());
        }
        let names_a_file = |column| {
            let first = table.sample().next();
            first.is_some_and(|row| source.folder().join(&*row.text(column)).is_file())
        };
        for name in ["file", "filename", "file_name", "path"] {
            let Some(column) = self.names.find(name)? else {
                continue;
            };
            let is_dropped = settings.drop.iter().any(|it| it.eq_ignore_ascii_case(name));
            // The other names may just say where a row came from, so there the file has to exist.
            let is_meant = (name == "file" && self.free.contains(&column)) || names_a_file(column);
            if self.file.is_none() && is_meant && !is_dropped {
                self.file = Some(column);
                self.reserve(&[column]);
            }
        }
        Ok(())
    }

    /// A column that the embedding names is an input of its own. The other covariates share one.
    fn claim_new_covariates(&mut self, job: &Job) -> Result<()> {
        let mut lone_inputs = Vec::new();
        for name in job.named_inputs() {
            let is_column = !STANDARD_INPUTS.contains(&name) && self.find_free(&[name]).is_some();
            if is_column && !lone_inputs.contains(&name) {
                lone_inputs.push(name);
            }
        }
        let mut shared = job.settings.covariates.clone();
        for name in lone_inputs {
            shared.retain(|other| !other.eq_ignore_ascii_case(name));
            self.claim_covariate(name, &[name.to_owned()], job)?;
        }
        if !shared.is_empty() {
            self.claim_covariate(COVARIATES, &shared, job)?;
        }
        Ok(())
    }

    fn claim_covariate(&mut self, input: &str, names: &[String], job: &Job) -> Result<()> {
        let mut columns = Vec::new();
        for name in names {
            let mut column = self.names.column(self.names.require(name, "covariates")?);
            if self.labels.contains(&column.index) {
                bail_usage!(quoted(name), " is the label, and cannot be a covariate too");
            }
            // The recipe knows its categories and fills by the earlier spelling.
            if job.is_replay() {
                column.name.clone_from(name);
            }
            self.reserve(&[column.index]);
            columns.push(column);
        }
        let input = input.to_owned();
        self.covariates.push(CovariateColumns { input, columns });
        Ok(())
    }

    /// Whether the data is to be mixed, and no column has been named as a covariate.
    pub(crate) fn lacks_covariates(&self, job: &Job) -> bool {
        let inputs = job.named_inputs();
        let is_mixed = job.options.kind == Some(Kind::Mixed) || !inputs.is_empty();
        let are_wanted = inputs.contains(&COVARIATES) || (is_mixed && self.covariates.is_empty());
        let are_named = self.covariates.iter().any(|it| it.input == COVARIATES);
        are_wanted && !are_named && !job.is_replay()
    }

    pub(crate) fn add_covariates(&mut self, columns: &[usize]) {
        if !columns.is_empty() {
            self.reserve(columns);
            self.covariates.push(CovariateColumns {
                input: COVARIATES.to_owned(),
                columns: columns.iter().map(|&it| self.names.column(it)).collect(),
            });
        }
    }

    /// New data need not have the columns that options name, but a name may be mistyped.
    fn warn_of_absent_columns(&self, job: &Job) {
        let settings = &job.settings;
        let lacks = |name: &String| self.names.lacks(name);
        let check = |option: &str, value: Option<&String>| {
            if let Some(value) = value
                && job.is_given(option)
                && lacks(value)
                && settings::list(value).iter().any(lacks)
            {
                job.warn(message![
                    "there is no column ",
                    quoted(value),
                    ", so ",
                    setting(option),
                    " has no effect here"
                ]);
            }
        };
        // A file of labels may have these columns, and the files of a sample sheet the next.
        if settings.labels.is_none() {
            check("id", settings.id.as_ref());
            check("label", settings.label.as_ref());
            check("example-weight", settings.example_weight.as_ref());
            check("group", settings.group.as_ref());
            check("event", settings.event.as_ref());
            check("batch", settings.batch.as_ref());
        }
        if self.file.is_none() {
            check("time", settings.time.as_ref());
            for name in &settings.drop {
                check("drop", Some(name));
            }
        }
    }
}

/// Whether the earlier data had a value column of this name.
fn was_value(name: &str, job: &Job) -> bool {
    let mut columns = job.earlier.iter().flat_map(|it| &it.value_columns);
    columns.any(|column| column.eq_ignore_ascii_case(name))
}
