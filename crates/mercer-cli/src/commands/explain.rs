//! `mercer explain`.

use std::path::PathBuf;

use clap::Args;
use mercer::Result;
use mercer::data::{Dataset, Inputs, Kind};
use mercer::explain::{Contrast, Explained, Explanation};
use mercer_report::Report;
use serde_json::{Value, json};

use super::report::ReportArgs;
use crate::args::{RunArgs, TableArgs};
use crate::output::number;
use crate::reading::ReadArgs;
use crate::session::{Session, load_model};
use crate::show::short;

/// The examples, and the columns, that get a note. `--json` has them all.
const NOTED: usize = 5;

/// Show what each point, bin, reading, character or node adds to a prediction, as CSV
///
/// An example's contributions add up to its score less the reference, the score of the mean training embedding.
/// Positive is towards the predicted class.
#[derive(Args)]
#[command(after_help = "Examples:
  mercer explain model.mercer new.csv -o contributions.csv
  mercer explain model.mercer new.csv -o contributions.csv --report why.html")]
pub(crate) struct Explain {
    /// A model saved by `mercer fit`
    model: PathBuf,
    /// The examples to explain
    data: PathBuf,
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
        let outputs = [self.table.output.as_ref(), self.report.path.as_ref()];
        let session = Session::new(&self.running, &[&self.model, &self.data], &outputs)?;
        let model = load_model(&self.model)?;
        let (data, places) = session.read_for_with(
            mercer_io::read_with_places,
            &self.data,
            &self.reading,
            &model,
        )?;
        let places = Places::new(&data, places);
        let explanation = session.work(&self.data, |context| model.explain(&data, context))?;
        if session.json {
            session.show(
                self.table.output.as_deref(),
                || object(&data, &explanation, &places),
                String::new,
            )?;
        } else {
            let columns = if model.kind() == Kind::Mixed { 7 } else { 6 };
            let header = [
                "id",
                "part",
                "contribution",
                "class",
                "score",
                "reference",
                "input",
            ]
            .map(str::to_owned);
            let rows = rows(&data, &explanation, &places).map(|row| row.into_iter().take(columns));
            session.csv(&self.table, header.into_iter().take(columns), rows)?;
            notes(&data, &explanation).for_each(|note| session.note(&note));
        }
        self.report.write(&session, ("explain", &self.data), |_| {
            Ok(Report::explanation(&model, &data, &explanation))
        })
    }
}

/// Where the parts of the main input lie in their file, if reading left some out.
struct Places {
    input: String,
    lists: Vec<Vec<usize>>,
}

impl Places {
    fn new(data: &Dataset, lists: Vec<Vec<usize>>) -> Self {
        let input = if let Inputs::Named(parts) = data.inputs() {
            parts[0].0.clone()
        } else {
            String::new()
        };
        Self { input, lists }
    }

    fn of(&self, example: usize, input: &str, part: usize) -> usize {
        self.lists
            .get(example)
            .filter(|_| input == self.input)
            .and_then(|list| list.get(part))
            .copied()
            .unwrap_or(part)
    }
}

fn rows<'a>(
    data: &'a Dataset,
    explanation: &'a Explanation,
    places: &'a Places,
) -> impl Iterator<Item = [String; 7]> + 'a {
    explanation
        .examples
        .iter()
        .enumerate()
        .flat_map(move |(i, own)| {
            own.contributions.iter().zip(&explanation.inputs).flat_map(
                move |(contributions, input)| {
                    let (id, class) = (data.id(i), own.class.clone().unwrap_or_default());
                    let (score, reference) = (number(own.score), number(own.reference));
                    contributions.iter().enumerate().map(move |(part, &value)| {
                        [
                            id.clone(),
                            places.of(i, input, part).to_string(),
                            number(value),
                            class.clone(),
                            score.clone(),
                            reference.clone(),
                            input.clone(),
                        ]
                    })
                },
            )
        })
}

fn notes<'a>(data: &'a Dataset, explanation: &'a Explanation) -> impl Iterator<Item = String> + 'a {
    let similar = |(i, own): (usize, &Explained)| {
        let ids: Vec<String> = own
            .similar
            .iter()
            .map(|(id, cosine)| format!("{id} (cosine {cosine:.3})"))
            .collect();
        (!ids.is_empty()).then(|| {
            format!(
                "{} is most like the training examples {}",
                data.id(i),
                ids.join(", ")
            )
        })
    };
    let contrast = |own: &Contrast| {
        let class = own
            .class
            .as_ref()
            .map(|class| format!(" to {class}"))
            .unwrap_or_default();
        let (top, rest) = (short(own.top), short(own.rest));
        format!(
            "the points that contribute most{class} have a mean {} of {top}, against {rest} in the rest",
            own.column
        )
    };
    let more = explanation.examples.len() > NOTED || explanation.contrasts.len() > NOTED;
    (explanation
        .examples
        .iter()
        .take(NOTED)
        .enumerate()
        .filter_map(similar))
    .chain(explanation.contrasts.iter().take(NOTED).map(contrast))
    .chain(more.then(|| "these are the first few; --json lists all".to_owned()))
}

fn object(data: &Dataset, explanation: &Explanation, places: &Places) -> Value {
    let example = |(i, own): (usize, &Explained)| {
        let inputs = explanation.inputs.iter().zip(&own.contributions);
        json!({
            "id": data.id(i),
            "class": own.class,
            "score": own.score,
            "reference": own.reference,
            "contributions": match data.inputs().kind() {
                Kind::Mixed => inputs.map(|(name, values)| (name, json!(values))).collect(),
                _ => json!(own.contributions[0]),
            },
            "parts": places.lists.get(i),
            "similar": own.similar.iter().map(|(id, cosine)| json!({"id": id, "cosine": cosine})).collect::<Value>(),
        })
    };
    let contrast = |own: &Contrast| json!({"class": own.class, "column": own.column, "top": own.top, "rest": own.rest, "effect": own.effect});
    json!({
        "examples": explanation.examples.iter().enumerate().map(example).collect::<Value>(),
        "contrasts": explanation.contrasts.iter().map(contrast).collect::<Value>(),
    })
}
