//! The report on explanations.

use std::collections::BTreeMap;

use mercer::Model;
use mercer::data::Dataset;
use mercer::explain::{Explained, Explanation};

use crate::examples::{self, MAX_PICTURES, prediction};
use crate::markup::Markup;
use crate::page::{Report, section, table};
use crate::sample::thin;
use crate::sections::model::facts;
use crate::words::{count, examples_shown, name, short};

/// The most examples in the table of scores.
const MAX_LISTED: usize = 30;
/// The most classes whose counts the first sentence gives.
const MAX_COUNTED_CLASSES: usize = 4;
/// The number of examples that are drawn, unless more classes than this were predicted.
const DRAWN_EXAMPLES: usize = 12;

/// The rows of each predicted class, by rising score. A regressor's are all under `None`.
type RowsByClass<'a> = BTreeMap<Option<&'a str>, Vec<usize>>;

impl Report {
    /// The report on an `explanation` that `model` gave for `data`.
    ///
    /// # Panics
    /// If the explanation is of other data.
    pub fn explanation(model: &Model, data: &Dataset, explanation: &Explanation) -> Self {
        let explained = &explanation.examples;
        let classes = rows_by_class(explained);
        let rows = rows_to_draw(&classes, explained.len());
        let title = format!("Why: {}", examples_shown(rows.len(), explained.len()));
        Self::new("Explanation", lead(explanation, &classes))
            .and([examples::gallery(&title, model, data, explanation, &rows)])
            .and(examples::contrasts(explanation))
            .and([scores_section(data, explained), facts(model)])
    }
}

fn rows_by_class(explained: &[Explained]) -> RowsByClass<'_> {
    let mut classes = RowsByClass::new();
    for (row, example) in explained.iter().enumerate() {
        classes
            .entry(example.class.as_deref())
            .or_default()
            .push(row);
    }
    for rows in classes.values_mut() {
        rows.sort_by(|&a, &b| explained[a].score.total_cmp(&explained[b].score));
    }
    classes
}

/// Examples that are spread over the scores of each class, so that a single one is the median.
fn rows_to_draw(classes: &RowsByClass, total: usize) -> Vec<usize> {
    let per_class = if total <= DRAWN_EXAMPLES {
        total
    } else {
        (DRAWN_EXAMPLES / classes.len()).max(1)
    };
    let rows: Vec<usize> = classes
        .values()
        .flat_map(|rows| thin(rows, per_class))
        .collect();
    thin(&rows, MAX_PICTURES)
}

fn lead(explanation: &Explanation, classes: &RowsByClass) -> String {
    let explained = &explanation.examples;
    let mut lead = format!(
        "On {}, the model predicts {}.",
        count(explained.len(), "example"),
        summary_of_predictions(explained, classes)
    );
    if let Some(strongest) = explanation.contrasts.first() {
        lead += " The points that count most";
        if let Some(class) = &strongest.class {
            lead += &format!(" for class {}", name(class));
        }
        let side = if strongest.effect > 0.0 {
            "higher"
        } else {
            "lower"
        };
        lead += &format!(" have {side} {}.", name(strongest.title()));
    }
    lead
}

fn summary_of_predictions(explained: &[Explained], classes: &RowsByClass) -> String {
    if let [only] = explained {
        return prediction(only);
    }
    if classes.len() > MAX_COUNTED_CLASSES {
        return format!("{} different classes", classes.len());
    }
    let mut clauses = Vec::new();
    for (class, rows) in classes {
        clauses.push(match class {
            Some(class) => format!("class {} for {}", name(class), rows.len()),
            None => {
                let lowest = short(explained[rows[0]].score);
                let highest = short(explained[rows[rows.len() - 1]].score);
                format!("values from {lowest} to {highest}")
            }
        });
    }
    clauses.join(", ")
}

fn scores_section(data: &Dataset, explained: &[Explained]) -> Markup {
    let header = [
        "Example",
        "Prediction",
        "Score",
        "Reference",
        "Most similar training examples (cosine)",
    ];
    let mut rows = Vec::new();
    for (row, example) in explained.iter().enumerate().take(MAX_LISTED) {
        let describe = |(id, cosine): &(String, f64)| format!("{} ({cosine:.2})", name(id));
        let similar: Vec<String> = example.similar.iter().map(describe).collect();
        rows.push(vec![
            name(&data.id(row)),
            prediction(example),
            short(example.score),
            short(example.reference),
            similar.join(", "),
        ]);
    }
    let guide = if explained.len() > MAX_LISTED {
        format!("The first {}.", examples_shown(MAX_LISTED, explained.len()))
    } else {
        String::new()
    };
    section("Scores", &guide, [table(&header, rows)])
}
