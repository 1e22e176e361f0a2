//! The report on explanations.

use std::collections::BTreeMap;

use mercer::Model;
use mercer::data::Dataset;
use mercer::explain::Explanation;

use crate::page::{section, table};
use crate::sample::thin;
use crate::sections::model::facts;
use crate::words::{count, name, short, shown};
use crate::{Report, examples};

/// The most examples in the table of scores.
const LISTED: usize = 30;

impl Report {
    /// The report on an `explanation` that `model` gave for `data`.
    ///
    /// # Panics
    /// If the explanation is of other data.
    pub fn explanation(model: &Model, data: &Dataset, explanation: &Explanation) -> Self {
        let (all, mut classes) = (
            &explanation.examples,
            BTreeMap::<Option<&str>, Vec<usize>>::new(),
        );
        all.iter()
            .enumerate()
            .for_each(|(row, own)| classes.entry(own.class.as_deref()).or_default().push(row));
        classes
            .values_mut()
            .for_each(|rows| rows.sort_by(|&a, &b| all[a].score.total_cmp(&all[b].score)));
        let tally = |(class, rows): (&Option<&str>, &Vec<usize>)| match class {
            Some(class) => format!("class {} for {}", name(class), rows.len()),
            None => format!(
                "values from {} to {}",
                short(all[rows[0]].score),
                short(all[rows[rows.len() - 1]].score)
            ),
        };
        let outcome = match (&all[..], classes.len()) {
            ([only], _) => only
                .class
                .as_deref()
                .map_or_else(|| short(only.score), name),
            (_, ..=4) => classes.iter().map(tally).collect::<Vec<_>>().join(", "),
            (_, many) => format!("{many} different classes"),
        };
        let strongest = explanation.contrasts.first().map(|own| {
            let class = own
                .class
                .as_deref()
                .map(|class| format!(" for class {}", name(class)))
                .unwrap_or_default();
            let side = if own.effect > 0.0 { "higher" } else { "lower" };
            format!(
                " The points that count most{class} have {side} {}.",
                name(&own.column)
            )
        });
        let lead = format!(
            "On {}, the model predicts {outcome}.{}",
            count(all.len(), "example"),
            strongest.unwrap_or_default()
        );

        // Spread over the scores of each class, so that a single one is the median.
        let each = if all.len() <= 12 {
            12
        } else {
            (12 / classes.len()).max(1)
        };
        let rows = thin(
            &classes
                .values()
                .flat_map(|rows| thin(rows, each))
                .collect::<Vec<_>>(),
            examples::MOST,
        );
        let title = format!("Why: {}", shown(rows.len(), all.len()));
        let row = |(row, own): (usize, &mercer::explain::Explained)| {
            let similar: Vec<_> = own
                .similar
                .iter()
                .map(|(id, cosine)| format!("{} ({cosine:.2})", name(id)))
                .collect();
            let prediction = own.class.as_deref().map_or_else(|| short(own.score), name);
            vec![
                name(&data.id(row)),
                prediction,
                short(own.score),
                short(own.reference),
                similar.join(", "),
            ]
        };
        let header = [
            "Example",
            "Prediction",
            "Score",
            "Reference",
            "Most similar training examples (cosine)",
        ];
        let guide = if all.len() > LISTED {
            format!("The first {}.", shown(LISTED, all.len()))
        } else {
            String::new()
        };
        Self::new("Explanation", lead)
            .and([examples::gallery(&title, model, data, explanation, &rows)])
            .and(examples::contrasts(explanation))
            .and([
                section(
                    "Scores",
                    &guide,
                    [table(&header, all.iter().enumerate().take(LISTED).map(row))],
                ),
                facts(model),
            ])
    }
}
