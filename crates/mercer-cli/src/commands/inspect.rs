//! `mercer inspect`.

use std::path::PathBuf;

use clap::Args;
use mercer::data::{Column, Dataset, Targets, Task};
use mercer::{Error, Options, Result};
use serde_json::{Value, json};

use crate::args::RunArgs;
use crate::reading::ReadArgs;
use crate::session::{Session, is_model, load_model};
use crate::show;

/// The columns that the text lists; --json has all.
const LISTED: usize = 50;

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
        let (session, output) = (
            Session::new(&self.running, &[&self.path], &[self.output.as_ref()])?,
            self.output.as_deref(),
        );
        if is_model(&self.path) {
            if self.reading != ReadArgs::default() || self.seed.is_some() {
                return Err(Error::usage(
                    "options for reading data have no effect on a model; leave them out",
                ));
            }
            let model = load_model(&self.path)?;
            let columns = model
                .columns()
                .filter(|names| !names.is_empty())
                .map(|names| format!(", columns {}", show::some(names)));
            let takes = vec![(
                "Takes",
                format!(
                    "examples of kind {}{}",
                    model.kind(),
                    columns.unwrap_or_default()
                ),
            )];
            return session.show(
                output,
                || show::model_json(&model),
                || show::facts([takes, show::model(&model)].concat()),
            );
        }
        let mut options = Options::default();
        options.seed = self.seed.unwrap_or(options.seed);
        let data = session.read(&self.path, &self.reading, &options, false)?;
        let columns = session.work(&self.path, |context| data.summary(context))?;
        session.show(output, || object(&data, &columns), || text(&data, &columns))
    }
}

/// Each class with its number of examples, if the labels look like classes.
fn classes(data: &Dataset) -> Option<Vec<(String, usize)>> {
    let targets = data
        .targets()
        .filter(|targets| targets.guess_task() == Task::Classify)?;
    let Ok(Targets::Classes { names, codes }) = targets.for_task(Task::Classify) else {
        return None;
    };
    let mut counts = vec![0; names.len()];
    codes.into_iter().for_each(|code| counts[code] += 1);
    Some(names.into_iter().zip(counts).collect())
}

fn object(data: &Dataset, columns: &[Column]) -> Value {
    let column = |column: &Column| json!({"name": column.name, "mean": column.mean, "min": column.min, "max": column.max});
    json!({
        "kind": data.inputs().kind().to_string(),
        "examples": data.inputs().len(),
        "points": data.inputs().points(),
        "columns": columns.iter().map(column).collect::<Vec<_>>(),
        "task": data.targets().map(|targets| targets.guess_task().name()),
        "class_counts": classes(data).map(Value::from_iter),
    })
}

fn text(data: &Dataset, columns: &[Column]) -> String {
    let counted = |classes: Vec<(String, usize)>| {
        show::some(
            &classes
                .iter()
                .map(|(name, count)| format!("{name} ({count})"))
                .collect::<Vec<_>>(),
        )
    };
    let labels = classes(data)
        .map(counted)
        .unwrap_or_else(|| data.targets().map_or("none", |_| "not classes").to_owned());
    let mut text = show::facts(vec![("Read", show::data(data)), ("Labels", labels)]);
    if !columns.is_empty() {
        let row = |column: &Column| {
            [column.name.clone()]
                .into_iter()
                .chain([column.mean, column.min, column.max].map(show::short))
                .collect()
        };
        let header = ["column", "mean", "min", "max"].map(String::from).to_vec();
        text += &format!(
            "\n{}",
            show::aligned(
                &[header]
                    .into_iter()
                    .chain(columns.iter().take(LISTED).map(row))
                    .collect::<Vec<_>>(),
                1
            )
        );
    }
    if columns.len() > LISTED {
        text += &format!("and {} more; --json lists all\n", columns.len() - LISTED);
    }
    text
}
