//! `mercer inspect`, which describes a data file or a model.

use std::path::PathBuf;

use clap::Args;
use mercer::data::{Column, Dataset, Targets, Task};
use mercer::{Error, Options, Result};
use serde_json::{Value, json};

use crate::args::RunArgs;
use crate::input::{Labels, is_model, load_model};
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::show;
use crate::text::{Facts, aligned, short, short_list};

/// The most columns that the text lists. JSON has them all.
const MAX_COLUMNS: usize = 50;

/// Say what is in a data file or a model
#[derive(Args)]
#[command(
    after_help = "Examples:\n  mercer inspect cells.csv\n  mercer inspect model.mercer --json"
)]
pub(crate) struct Inspect {
    /// Data, or a model
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// Write the result to this file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The seed of --subsample [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Inspect {
    pub(super) fn run(self) -> Result<()> {
        let outputs = [self.output.as_ref()];
        let session = Session::for_files(&self.running, &[Some(&self.path)], &outputs)?;
        if is_model(&self.path) {
            self.inspect_model(&session)
        } else {
            self.inspect_data(&session)
        }
    }

    fn inspect_model(&self, session: &Session) -> Result<()> {
        if self.reading != ReadArgs::default() || self.seed.is_some() {
            return Err(Error::usage(
                "options for reading data have no effect on a model; leave them out",
            ));
        }
        let model = load_model(&self.path)?;
        let text = || {
            let columns = show::columns_clause(model.columns());
            let mut facts = Facts::default();
            facts.add(
                "Takes",
                format!("examples of kind {}{columns}", model.kind()),
            );
            show::add_model_facts(&mut facts, &model);
            facts.to_text()
        };
        session.show(self.output.as_deref(), || show::model_json(&model), text)
    }

    fn inspect_data(&self, session: &Session) -> Result<()> {
        let mut options = Options::default();
        options.seed = self.seed.unwrap_or(options.seed);
        let data = session.read(&self.path, &self.reading, &options, Labels::Optional)?;
        let columns = session.work(&self.path, |context| data.summary(context))?;
        session.show(
            self.output.as_deref(),
            || to_json(&data, &columns),
            || to_text(&data, &columns),
        )
    }
}

/// Each class with its number of examples, if the labels look like classes.
fn class_counts(data: &Dataset) -> Option<Vec<(String, usize)>> {
    let targets = data.targets()?;
    if targets.guess_task() != Task::Classify {
        return None;
    }
    let Ok(Targets::Classes { names, codes }) = targets.for_task(Task::Classify) else {
        return None;
    };
    let mut counts = vec![0; names.len()];
    for code in codes {
        counts[code] += 1;
    }
    Some(names.into_iter().zip(counts).collect())
}

fn to_json(data: &Dataset, columns: &[Column]) -> Value {
    let markers = data.markers();
    let column_json = |column: &Column| {
        let marker = markers.get(&column.name);
        let Column {
            name,
            mean,
            min,
            max,
            ..
        } = column;
        json!({"name": name, "marker": marker, "mean": mean, "min": min, "max": max})
    };
    json!({
        "kind": data.inputs().kind().to_string(),
        "examples": data.inputs().len(),
        "points": data.inputs().points(),
        "columns": columns.iter().map(column_json).collect::<Value>(),
        "task": data.targets().map(|targets| targets.guess_task().name()),
        "class_counts": class_counts(data).map(Value::from_iter),
    })
}

fn to_text(data: &Dataset, columns: &[Column]) -> String {
    let mut facts = Facts::default();
    facts.add("Read", show::data(data));
    facts.add("Labels", describe_labels(data));
    let mut text = facts.to_text();
    if !columns.is_empty() {
        let mut rows = vec![["column", "mean", "min", "max"].map(String::from).to_vec()];
        let markers = data.markers();
        for column in columns.iter().take(MAX_COLUMNS) {
            let mut row = vec![match markers.get(&column.name) {
                Some(marker) => format!("{marker} ({})", column.name),
                None => column.name.clone(),
            }];
            row.extend([column.mean, column.min, column.max].map(short));
            rows.push(row);
        }
        text.push('\n');
        text += &aligned(&rows, 1);
    }
    if columns.len() > MAX_COLUMNS {
        let more = columns.len() - MAX_COLUMNS;
        text += &format!("and {more} more; --json lists all\n");
    }
    text
}

fn describe_labels(data: &Dataset) -> String {
    match class_counts(data) {
        Some(classes) => {
            let describe = |(name, count): &(String, usize)| format!("{name} ({count})");
            short_list(&classes.iter().map(describe).collect::<Vec<_>>())
        }
        None if data.targets().is_some() => "not classes".to_owned(),
        None => "none".to_owned(),
    }
}
