//! The examples that were predicted worst, among which wrong labels and failed measurements show.

use mercer::Evaluation;
use mercer::data::Targets;
use mercer::metrics::Outcomes;

use crate::markup::{Markup, tag};
use crate::page::table;
use crate::words::{name, short};

const MAX_LISTED: usize = 10;

/// One held-out prediction that is wrong.
struct Miss<'a> {
    fold: &'a Outcomes,
    row: usize,
    /// The predicted class, or the target with the largest error.
    column: usize,
    /// How far the truth's score is below the highest, or the size of the error.
    size: f64,
}

impl<'a> Miss<'a> {
    fn new(fold: &'a Outcomes, row: usize) -> Option<Self> {
        let scores = fold.scores.row(row);
        // Of equals, `max_by` gives the last, so reversing gives the first.
        let highest = |values: &[f64]| {
            (0..values.len())
                .rev()
                .max_by(|&a, &b| values[a].total_cmp(&values[b]))
        };
        let (column, size) = match &fold.truth {
            Targets::Classes { codes, .. } => {
                let predicted = highest(scores).filter(|&class| class != codes[row])?;
                let strengths = fold
                    .probabilities
                    .as_ref()
                    .unwrap_or(&fold.ranking)
                    .row(row);
                let of_truth = strengths.get(codes[row]).unwrap_or(&f64::NEG_INFINITY);
                (predicted, strengths[predicted] - of_truth)
            }
            Targets::Values(values) => {
                let errors = scores
                    .iter()
                    .zip(values.row(row))
                    .map(|(score, truth)| (score - truth).abs());
                let errors: Vec<f64> = errors.collect();
                let target = highest(&errors)?;
                (target, errors[target])
            }
            _ => return None,
        };
        Some(Self {
            fold,
            row,
            column,
            size,
        })
    }

    fn cells(&self) -> Vec<String> {
        let Self {
            fold, row, column, ..
        } = *self;
        let mut cells = vec![name(&fold.ids[row])];
        match &fold.truth {
            Targets::Classes { names, codes } => {
                let mut predicted = name(&names[column]);
                if let Some(probabilities) = &fold.probabilities {
                    predicted += &format!(" (p = {})", short(probabilities.row(row)[column]));
                }
                cells.extend([name(&names[codes[row]]), predicted]);
            }
            Targets::Values(values) => {
                cells.extend([values, &fold.scores].map(|all| short(all.row(row)[column])))
            }
            _ => {}
        }
        cells
    }
}

/// Those of the first repeat, unless every prediction was right.
pub(super) fn examples(evaluation: &Evaluation) -> Option<Markup> {
    let mut misses = Vec::new();
    for fold in evaluation
        .scores
        .folds
        .iter()
        .filter(|fold| fold.repeat == 1)
    {
        misses.extend((0..fold.ids.len()).filter_map(|row| Miss::new(fold, row)));
    }
    misses.sort_by(|a, b| b.size.total_cmp(&a.size));
    let rows: Vec<_> = misses.iter().take(MAX_LISTED).map(Miss::cells).collect();
    (!rows.is_empty()).then(|| {
        let heading = tag("h3").text("Worst-predicted examples");
        tag("div").with([heading, table(&["Example", "True", "Predicted"], rows)])
    })
}
