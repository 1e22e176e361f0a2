//! Which column is the id, the label, and so on.

use mercer::Result;
use mercer::data::Kind;

use crate::columns::{Names, Pick};
use crate::error::quoted;
use crate::formats::Format;
use crate::job::Job;
use crate::settings::{self, Settings};
use crate::source::Source;
use crate::table::Table;

pub(crate) struct Roles {
    pub(crate) names: Names,
    pub(super) id: Option<usize>,
    /// A first column without a name.
    pub(super) index: Option<usize>,
    pub(super) labels: Vec<usize>,
    pub(super) example_weight: Option<usize>,
    pub(super) group: Option<usize>,
    pub(super) file: Option<usize>,
    pub(super) text: Option<usize>,
    /// The further inputs of mixed data, each with its name.
    pub(super) covariates: Vec<(String, Vec<Pick>)>,
    /// Whether the table follows the UCR archive, with a label and a signal in each row.
    pub(super) ucr: bool,
    /// The columns that have no role yet.
    pub(crate) free: Vec<usize>,
}

impl Roles {
    /// The roles in a file that is one example, which has none but may repeat its id and label on every row.
    pub(crate) fn of_one(table: &Table) -> Result<Self> {
        let mut roles = Self::none(table);
        for name in ["id", "label"] {
            roles.claim(&None, &[name], name, false)?;
        }
        Ok(roles)
    }

    fn none(table: &Table) -> Self {
        let names = Names::new(table.header.names.clone(), Vec::new(), table.header.named);
        let free = (0..names.all.len())
            .filter(|&column| !names.all[column].is_empty())
            .collect();
        let is_used = |column: &usize| table.sample().any(|row| !row.bytes(*column).is_empty());
        let index = (0..names.all.len())
            .filter(|&column| names.all[column].is_empty())
            .find(is_used);
        let (labels, covariates) = Default::default();
        Self {
            names,
            id: None,
            index,
            labels,
            example_weight: None,
            group: None,
            file: None,
            text: None,
            covariates,
            ucr: false,
            free,
        }
    }

    /// Finds the columns that say something about a whole example.
    fn of_about(table: &Table, job: &Job, insist: bool) -> Result<Self> {
        let (mut roles, settings) = (Self::none(table), &job.settings);
        roles.id = roles.claim(&settings.id, &["id"], "id", insist && job.is_given("id"))?;
        roles.example_weight =
            roles.claim(&settings.example_weight, &[], "example-weight", insist)?;
        roles.group = roles.claim(&settings.group, &[], "group", insist)?;
        let named = match &settings.label {
            Some(name) if roles.names.find(name)?.is_some() => vec![Some(name.clone())],
            Some(names) => settings::list(names).into_iter().map(Some).collect(),
            None => vec![None],
        };
        let usual: &[&str] = if job.earlier.is_some() && settings.label.is_some() {
            &[]
        } else {
            &["label"]
        };
        let found = named
            .iter()
            .map(|name| roles.claim(name, usual, "label", insist));
        roles.labels = found.collect::<Result<Option<_>>>()?.unwrap_or_default();
        roles.labels.dedup();
        Ok(roles)
    }

    pub(super) fn of_labels(table: &Table, job: &Job) -> Result<Self> {
        let mut roles = Self::of_about(table, job, false)?;
        if roles.labels.is_empty() && roles.free.len() == 1 {
            roles.labels = std::mem::take(&mut roles.free);
        }
        ensure!(
            !roles.labels.is_empty(),
            "there is no label column; give --label one of {}",
            roles.names.listed()
        );
        Ok(roles)
    }

    pub(super) fn of_examples(table: &Table, source: &Source, job: &Job) -> Result<Self> {
        let settings = &job.settings;
        let mut roles = Self::of_about(
            table,
            job,
            job.earlier.is_none() && settings.labels.is_none(),
        )?;
        if roles.labels.is_empty() && settings.label.is_none() {
            roles.ucr = is_ucr(table, source, job);
            let place = match table.format {
                Format::Arff => roles.free.len().checked_sub(1),
                _ => roles.ucr.then_some(0),
            };
            roles.labels.extend(
                place
                    .filter(|_| !roles.free.is_empty())
                    .map(|place| roles.free.remove(place)),
            );
            if let Some(&label) = roles.labels.first() {
                job.note(&format!(
                    "took column {} as the label (see --label)",
                    quoted(&roles.names.all[label])
                ));
            }
        }
        if roles.labels.is_empty() && job.options.labels_needed && settings.labels.is_none() {
            let name = quoted(settings.label.as_deref().unwrap_or("label"));
            bail!(
                "there is no label column {name}; give --label one of {}",
                roles.names.listed()
            );
        }
        roles.claim_file(table, source, job)?;
        for name in settings
            .categorical
            .iter()
            .filter(|_| job.earlier.is_none())
        {
            roles.names.require(name, "categorical")?;
        }
        roles.claim_covariates(job)?;
        if job.earlier.is_some() {
            roles.warn_of_absent(job);
        }
        Ok(roles)
    }

    /// New data need not have the columns that options name, but a name may be mistyped.
    fn warn_of_absent(&self, job: &Job) {
        let Settings {
            id,
            label,
            example_weight,
            group,
            time,
            drop,
            labels,
            ..
        } = &job.settings;
        let about = [
            ("id", id),
            ("label", label),
            ("example-weight", example_weight),
            ("group", group),
        ];
        let about = about
            .into_iter()
            .filter(|_| labels.is_none())
            .flat_map(|(option, name)| Some((option, name.as_ref()?)));
        let values = time
            .iter()
            .map(|name| ("time", name))
            .chain(drop.iter().map(|name| ("drop", name)));
        let lacks = |name: &str| self.names.find(name).is_ok_and(|found| found.is_none());
        for (option, name) in about.chain(values.filter(|_| self.file.is_none())) {
            if job.is_given(option)
                && lacks(name)
                && settings::list(name).iter().any(|name| lacks(name))
            {
                job.warn(&format!(
                    "there is no column {}, so --{option} has no effect here",
                    quoted(name)
                ));
            }
        }
    }

    /// Whether the table names files.
    pub(super) fn is_sheet(table: &Table, source: &Source, job: &Job) -> bool {
        let mut roles = Self::none(table);
        roles.claim_file(table, source, job).is_ok() && roles.file.is_some()
    }

    fn claim_file(&mut self, table: &Table, source: &Source, job: &Job) -> Result<()> {
        let settings = &job.settings;
        let is_file = |column| {
            table
                .sample()
                .take(1)
                .any(|row| source.folder().join(&*row.text(column)).is_file())
        };
        for name in ["file", "filename", "file_name", "path"]
            .into_iter()
            .filter(|_| settings.file.is_none())
        {
            let is_dropped = settings
                .drop
                .iter()
                .any(|dropped| dropped.eq_ignore_ascii_case(name));
            let is_meant = |&column: &usize| {
                is_file(column) || (name == "file" && self.free.contains(&column))
            };
            self.file = self.file.or(self
                .names
                .find(name)?
                .filter(|column| !is_dropped && is_meant(column)));
        }
        if settings.file.is_some() {
            self.file = self.claim(&settings.file, &["file"], "file", job.is_given("file"))?;
        }
        self.free.retain(|&column| Some(column) != self.file);
        Ok(())
    }

    /// Takes the column that is `named`, or else the first of the `usual` ones.
    pub(crate) fn claim(
        &mut self,
        named: &Option<String>,
        usual: &[&str],
        option: &str,
        insist: bool,
    ) -> Result<Option<usize>> {
        let mut column = match named.as_deref() {
            Some("") => return Ok(None),
            Some(name) if insist => Some(self.names.require(name, option)?),
            Some(name) => self.names.find(name)?,
            None => None,
        };
        for name in usual {
            if column.is_none() {
                column = self
                    .names
                    .find(name)?
                    .filter(|column| self.free.contains(column));
            }
        }
        self.free.retain(|&free| Some(free) != column);
        Ok(column)
    }

    /// The column that `claim` would take.
    pub(crate) fn usual(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| {
            self.names
                .find(name)
                .ok()?
                .filter(|column| self.free.contains(column))
        })
    }

    fn claim_covariates(&mut self, job: &Job) -> Result<()> {
        let mut inputs = job
            .earlier
            .as_ref()
            .map_or_else(Vec::new, |earlier| earlier.covariates.clone());
        if job.earlier.is_none() {
            let mut rest = job.settings.covariates.clone();
            // A column that the embedding names is an input of its own.
            for name in job.named_inputs() {
                let is_main = ["text", "signal", "points", "vector", "covariates"].contains(&name);
                if !is_main
                    && self.usual(&[name]).is_some()
                    && inputs.iter().all(|input| input.0 != name)
                {
                    rest.retain(|other| !other.eq_ignore_ascii_case(name));
                    inputs.push((name.to_owned(), vec![name.to_owned()]));
                }
            }
            inputs.extend((!rest.is_empty()).then(|| ("covariates".to_owned(), rest)));
        }
        for (input, names) in inputs {
            let mut picks = Vec::new();
            for name in names {
                let column = self.names.require(&name, "covariates")?;
                ensure!(!self.labels.contains(&column), usage: "{} is the label, and cannot be a covariate too", quoted(&name));
                self.free.retain(|&free| free != column);
                picks.push((
                    column,
                    if job.earlier.is_some() {
                        name
                    } else {
                        self.names.all[column].clone()
                    },
                ));
            }
            self.covariates.push((input, picks));
        }
        Ok(())
    }

    /// Whether the data is to be mixed, and no column has been named as a covariate.
    pub(super) fn lacks_covariates(&self, job: &Job) -> bool {
        let has = |name: &str| self.covariates.iter().any(|input| input.0 == name);
        let inputs = job.named_inputs();
        let is_mixed = job.options.kind == Some(Kind::Mixed) || !inputs.is_empty();
        let is_wanted = inputs.contains(&"covariates") || (is_mixed && self.covariates.is_empty());
        job.earlier.is_none() && is_wanted && !has("covariates")
    }

    pub(super) fn add_covariates(&mut self, columns: Vec<usize>) {
        self.free.retain(|column| !columns.contains(column));
        let picks: Vec<Pick> = columns
            .into_iter()
            .map(|column| (column, self.names.all[column].clone()))
            .collect();
        self.covariates
            .extend((!picks.is_empty()).then(|| ("covariates".to_owned(), picks)));
    }

    /// The free columns that `--drop` leaves.
    pub(super) fn undropped(&self, job: &Job) -> Vec<usize> {
        let dropped: Vec<usize> = job
            .settings
            .drop
            .iter()
            .filter_map(|name| self.names.find(name).ok()?)
            .collect();
        self.free
            .iter()
            .copied()
            .filter(|column| !dropped.contains(column))
            .collect()
    }

    pub(super) fn check_values(&self, picks: &[Pick]) -> Result<()> {
        if let Some((_, name)) = picks.iter().find(|pick| self.labels.contains(&pick.0)) {
            bail!(
                "{} is the label, and cannot be a value too; check --columns and --label",
                quoted(name)
            );
        }
        Ok(())
    }
}

fn is_ucr(table: &Table, source: &Source, job: &Job) -> bool {
    let name = source.name();
    let is_split = ["_train", "_test"].iter().any(|end| {
        name.split('.')
            .next()
            .is_some_and(|stem| stem.ends_with(end))
    });
    let has_classes = || {
        table
            .sample()
            .all(|row| row.number(0).is_ok_and(|label| label.fract() == 0.0))
    };
    if table.format == Format::Arff {
        return is_split && table.header.names[0].starts_with("att");
    }
    let is_tsv = source.has_extension(&["tsv"]);
    !table.header.named
        && table.header.names.len() > 2
        && match job.wanted_kind() {
            Some(kind) => {
                (is_split && is_tsv)
                    || (kind == Kind::Signal && (is_split || (is_tsv && has_classes())))
            }
            None => is_tsv && (is_split || (table.header.names.len() > 12 && has_classes())),
        }
}
