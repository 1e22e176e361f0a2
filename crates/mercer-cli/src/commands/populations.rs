//! `mercer populations`, which names the groups of points that differ between classes.

use std::io;
use std::path::PathBuf;

use clap::Args;
use mercer::data::{Dataset, Task};
use mercer::{Options, Population, Result};
use mercer_io::Annotation;
use mercer_report::Report;
use serde_json::{Map, Value, json};

use super::report::ReportArgs;
use crate::args::{RunArgs, TableArgs};
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::spelling::parsed;
use crate::table::{CsvWriter, ids};

/// Find the kinds of cell, or point, that go with the label
///
/// A population is a group of points whose share differs between classes, or follows a number. The
/// result is CSV. Each row is a population, the most significant first, with the class that it favours, a q-value
/// from permuting whole examples or groups, a gate that picks it out, and its medians.
#[derive(Args)]
#[command(after_help = "Examples:
  mercer populations cells.csv --points points.csv
  mercer populations tubes/ --labels labels.csv --arcsinh 150 --report which.html --fcs gated/")]
pub(crate) struct Populations {
    /// Labelled bags of points
    data: PathBuf,
    /// Also write `id,part,population` for every point; 0 is no population
    #[arg(long, value_name = "FILE")]
    points: Option<PathBuf>,
    /// Also copy the FCS files to this folder, with a channel of each event's population
    #[arg(long, value_name = "FOLDER")]
    fcs: Option<PathBuf>,
    /// The number of random relabellings; the least q-value is 1/(N + 1)
    #[arg(long, value_name = "N", default_value_t = 999)]
    permutations: usize,
    /// classify or regress [default: guessed from the labels]
    #[arg(long, value_parser = parsed::<Task>)]
    task: Option<Task>,
    /// The seed of every random choice [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Populations {
    pub(super) fn run(self) -> Result<()> {
        let outputs = [&self.table.output, &self.points, &self.report.path].map(Option::as_ref);
        let session = Session::for_files(&self.running, &[Some(&self.data)], &outputs)?;
        let mut options = Options::default();
        options.task = self.task;
        options.seed = self.seed.unwrap_or(options.seed);
        let mut reading = self.reading.options()?;
        reading.seed = options.seed;
        reading.labels_needed = true;
        let (data, origins) =
            session.read_with(mercer_io::read_with_origins, &self.data, reading)?;
        if let Some(folder) = &self.fcs {
            origins.check_fcs(folder, &session.context)?;
        }
        let found = session.work(&self.data, |context| {
            mercer::populations(&data, &options, self.permutations, context)
        })?;

        if session.json {
            session.write_json(self.table.output.as_deref(), &to_json(&found, &data))?;
        } else {
            session.write_csv(&self.table, |csv| write_table(&found, csv))?;
        }
        if self.points.is_some() {
            let table = TableArgs {
                output: self.points.clone(),
                ..self.table
            };
            session.write_csv(&table, |csv| {
                write_points(&found, &data, &origins.places, csv)
            })?;
        }
        if let Some(folder) = &self.fcs {
            let numbers = |i: usize| found.memberships[i].iter().map(|&it| it.into()).collect();
            origins.write_fcs(folder, Annotation::Population, &numbers, &session.context)?;
            session.note(format!("the copies are in {}", folder.display()));
        }
        self.report.write(&session, "populations", &self.data, |_| {
            Ok(Report::populations(&found, &data))
        })
    }
}

/// The headings of [`Population::mean_shares`].
fn share_names(found: &mercer::Populations) -> Vec<String> {
    if found.classes.is_empty() {
        return vec!["share".to_owned()];
    }
    let name = |class: &String| format!("share_{class}");
    found.classes.iter().map(name).collect()
}

fn write_table(found: &mercer::Populations, csv: &mut CsvWriter) -> io::Result<()> {
    for name in ["population", "favours", "effect", "q_value", "gate"] {
        csv.text(name)?;
    }
    for name in share_names(found).iter().chain(&found.columns) {
        csv.text(name)?;
    }
    csv.text("gate_precision")?;
    csv.text("gate_recall")?;
    csv.end_row()?;
    for (population, number) in found.list.iter().zip(1..) {
        let gate = &population.gate;
        csv.number(number.into())?;
        csv.text(&population.favours)?;
        csv.number(population.effect)?;
        csv.number(population.q_value)?;
        csv.text(&gate.to_string())?;
        let values = population.mean_shares.iter().chain(&population.medians);
        for &value in values.chain([&gate.precision, &gate.recall]) {
            csv.number(value)?;
        }
        csv.end_row()?;
    }
    Ok(())
}

/// `places` is that of [`mercer_io::Origins`].
fn write_points(
    found: &mercer::Populations,
    data: &Dataset,
    places: &[Vec<usize>],
    csv: &mut CsvWriter,
) -> io::Result<()> {
    for name in ["id", "part", "population"] {
        csv.text(name)?;
    }
    csv.end_row()?;
    for (example, numbers) in found.memberships.iter().enumerate() {
        let id = data.id(example);
        let places = places.get(example).map_or(&[][..], Vec::as_slice);
        for (part, number) in numbers.iter().enumerate() {
            csv.text(&id)?;
            csv.text(&places.get(part).unwrap_or(&part).to_string())?;
            csv.text(&number.to_string())?;
            csv.end_row()?;
        }
    }
    Ok(())
}

fn to_json(found: &mercer::Populations, data: &Dataset) -> Value {
    let describe = |(population, number): (&Population, u8)| {
        let medians = found.columns.iter().zip(&population.medians);
        let medians: Map<_, _> = medians
            .map(|(name, it)| (name.clone(), json!(it)))
            .collect();
        let mut object = json!({
            "population": number,
            "favours": population.favours,
            "effect": population.effect,
            "q_value": population.q_value,
            "gate": population.gate.to_string(),
            "gate_precision": population.gate.precision,
            "gate_recall": population.gate.recall,
            "points": population.points,
            "medians": medians,
            "shares": population.shares,
        });
        for (name, share) in share_names(found).iter().zip(&population.mean_shares) {
            object[name] = json!(share);
        }
        object
    };
    json!({
        "populations": found.list.iter().zip(1..).map(describe).collect::<Vec<_>>(),
        "ids": ids(data),
        "classes": found.classes,
        "permutations": found.permutations,
        "aligned": found.is_aligned,
    })
}
