//! `mercer explain`, which splits each prediction among the parts of its example.

use std::io;
use std::path::PathBuf;

use clap::Args;
use mercer::data::{Dataset, Inputs, Kind};
use mercer::explain::{Contrast, Explained, Explanation};
use mercer::{Error, Result};
use mercer_io::Annotation;
use mercer_report::Report;
use serde_json::{Value, json};

use super::report::ReportArgs;
use crate::args::{RunArgs, TableArgs};
use crate::input::load_model;
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::table::CsvWriter;
use crate::text::{exact, short};

/// The most examples, and the most columns, that get a note. JSON has them all.
const MAX_NOTED: usize = 5;

/// Show what each part of an example adds to its prediction
///
/// The result is CSV, with a row for each point, bin, reading, character, node, atom or column.
/// An example's contributions add up to its score less the reference, the score of the mean
/// training embedding. Positive is towards the predicted class, or that of --class.
#[derive(Args)]
#[command(after_help = "Examples:
  mercer explain model.mercer new.csv -o contributions.csv
  mercer explain model.mercer new.csv -o contributions.csv --report why.html
  mercer explain model.mercer tubes/ --class sick -o contributions.csv --fcs scored/")]
pub(crate) struct Explain {
    /// A model saved by `mercer fit`
    model: PathBuf,
    /// The examples to explain
    data: PathBuf,
    /// Explain this class's score for every example, so that one sign holds across a study
    /// [default: each example's predicted class]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    class: Option<String>,
    /// Also copy the FCS files to this folder, with a channel of each event's contribution
    #[arg(long, value_name = "FOLDER")]
    fcs: Option<PathBuf>,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Explain {
    pub(super) fn run(self) -> Result<()> {
        let inputs = [Some(&self.model), Some(&self.data)];
        let outputs = [self.table.output.as_ref(), self.report.path.as_ref()];
        let session = Session::for_files(&self.running, &inputs, &outputs)?;
        let model = load_model(&self.model)?;
        let reading = self.reading.options_for_model(&model)?;
        let (data, origins) =
            session.read_with(mercer_io::read_with_origins, &self.data, reading)?;
        if let Some(folder) = &self.fcs {
            origins.check_fcs(folder, &session.context)?;
        }
        let explanation = session.work(&self.data, |context| match &self.class {
            Some(label) => model.explain_class(&data, label, context),
            None => model.explain(&data, context),
        })?;

        let listing = Listing {
            data: &data,
            explanation: &explanation,
            places: &origins.places,
        };
        if session.json {
            session.write_json(self.table.output.as_deref(), &listing.to_json())?;
        } else {
            let names_inputs = model.kind() == Kind::Mixed;
            session.write_csv(&self.table, |csv| listing.write(csv, names_inputs))?;
            listing.note_highlights(&session);
        }
        if let Some(folder) = &self.fcs {
            let input = listing.main_input();
            let Some(input) = explanation.inputs.iter().position(|name| name == input) else {
                return Err(Error::usage(
                    "the model does not use the events; leave out --fcs",
                ));
            };
            let values = |i: usize| explanation.examples[i].contributions[input].clone();
            origins.write_fcs(folder, Annotation::Contribution, &values, &session.context)?;
            session.note(format!("the copies are in {}", folder.display()));
        }
        self.report.write(&session, "explain", &self.data, |_| {
            Ok(Report::explanation(&model, &data, &explanation))
        })
    }
}

/// An explanation, with what ties it to the file that was read.
struct Listing<'a> {
    data: &'a Dataset,
    explanation: &'a Explanation,
    /// For each example, where the parts of its main input lie in the file. It is empty if reading
    /// left no part out.
    places: &'a [Vec<usize>],
}

impl Listing<'_> {
    fn main_input(&self) -> &str {
        match self.data.inputs() {
            Inputs::Named(inputs) => &inputs[0].0,
            _ => "",
        }
    }

    /// The class that an example's score and contributions are of.
    fn class_of<'a>(&'a self, example: &'a Explained) -> Option<&'a str> {
        let class = self.explanation.towards.as_ref().or(example.class.as_ref());
        class.map(String::as_str)
    }

    /// Where the parts of one input of an example lie in the file, if not at their own indices.
    fn places_of(&self, example: usize, input: &str) -> &[usize] {
        match self.places.get(example) {
            Some(places) if input == self.main_input() => places,
            _ => &[],
        }
    }

    /// A row for each part of each example.
    fn write(&self, csv: &mut CsvWriter, names_inputs: bool) -> io::Result<()> {
        for name in ["id", "part", "contribution", "class", "score", "reference"] {
            csv.text(name)?;
        }
        if names_inputs {
            csv.text("input")?;
        }
        csv.end_row()?;
        for (i, example) in self.explanation.examples.iter().enumerate() {
            let id = self.data.id(i);
            let score = exact(example.score);
            let reference = exact(example.reference);
            for (input, contributions) in self.explanation.inputs.iter().zip(&example.contributions)
            {
                let places = self.places_of(i, input);
                for (part, &contribution) in contributions.iter().enumerate() {
                    csv.text(&id)?;
                    csv.text(&places.get(part).unwrap_or(&part).to_string())?;
                    csv.number(contribution)?;
                    csv.text(self.class_of(example).unwrap_or_default())?;
                    csv.text(&score)?;
                    csv.text(&reference)?;
                    if names_inputs {
                        csv.text(input)?;
                    }
                    csv.end_row()?;
                }
            }
        }
        Ok(())
    }

    /// Notes the first of the similar examples and the contrasts, for which CSV has no place.
    fn note_highlights(&self, session: &Session) {
        let Explanation {
            examples,
            contrasts,
            ..
        } = self.explanation;
        for (i, example) in examples.iter().enumerate().take(MAX_NOTED) {
            let describe = |(id, cosine): &(String, f64)| format!("{id} (cosine {cosine:.3})");
            let similar: Vec<String> = example.similar.iter().map(describe).collect();
            if !similar.is_empty() {
                session.note(format!(
                    "{} is most like the training examples {}",
                    self.data.id(i),
                    similar.join(", ")
                ));
            }
        }
        for contrast in contrasts.iter().take(MAX_NOTED) {
            session.note(describe_contrast(contrast));
        }
        if examples.len().max(contrasts.len()) > MAX_NOTED {
            session.note("these are the first few; --json lists all");
        }
    }

    fn to_json(&self) -> Value {
        let examples = self.explanation.examples.iter().enumerate();
        let examples: Value = examples
            .map(|(i, example)| self.example_json(i, example))
            .collect();
        let contrasts: Value = self
            .explanation
            .contrasts
            .iter()
            .map(contrast_json)
            .collect();
        // `json!` would copy every contribution once more.
        Value::from_iter([("examples", examples), ("contrasts", contrasts)])
    }

    fn example_json(&self, index: usize, example: &Explained) -> Value {
        let contributions = if self.data.inputs().kind() == Kind::Mixed {
            let inputs = self.explanation.inputs.iter().zip(&example.contributions);
            inputs.map(|(name, values)| (name, json!(values))).collect()
        } else {
            json!(example.contributions[0])
        };
        let similar_json = |(id, cosine): &(String, f64)| json!({"id": id, "cosine": cosine});
        json!({
            "id": self.data.id(index),
            "class": self.class_of(example),
            "prediction": example.class,
            "score": example.score,
            "reference": example.reference,
            "contributions": contributions,
            "parts": self.places.get(index),
            "similar": example.similar.iter().map(similar_json).collect::<Value>(),
        })
    }
}

fn describe_contrast(contrast: &Contrast) -> String {
    let to_class = match &contrast.class {
        Some(class) => format!(" to {class}"),
        None => String::new(),
    };
    format!(
        "the points that contribute most{to_class} have a mean {} of {}, against {} in the rest",
        contrast.title(),
        short(contrast.top),
        short(contrast.rest)
    )
}

fn contrast_json(contrast: &Contrast) -> Value {
    json!({
        "class": contrast.class,
        "column": contrast.column,
        "marker": contrast.marker,
        "top": contrast.top,
        "rest": contrast.rest,
        "effect": contrast.effect,
    })
}
