//! Says how well predictions that come in blocks match the labels of their data.

use std::borrow::Cow;
use std::ops::Range;

use mercer::data::{Dataset, Matrix, Task};
use mercer::metrics::Scores;
use mercer::{Prediction, Result, message};

use crate::session::Session;
use crate::show;

/// The most scores that are kept, which take 32 MiB. If there are more, a sample is scored.
const MOST_SCORES: f64 = (1 << 22) as f64;
/// The fractional parts of this number's multiples spread evenly, and follow no period in a file.
const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;

/// The scores so far.
pub(crate) struct Scoring<'a> {
    data: &'a Dataset,
    /// The prediction for the last block of the data, once that has come.
    last: Option<Prediction>,
    /// The examples that are scored, and their rows of scores, end to end.
    examples: Vec<usize>,
    scores: Vec<f64>,
}

impl<'a> Scoring<'a> {
    pub(crate) fn new(data: &'a Dataset) -> Self {
        Self {
            data,
            last: None,
            examples: Vec::new(),
            scores: Vec::new(),
        }
    }

    /// Takes the `prediction` for the next `examples`.
    pub(crate) fn add(&mut self, examples: Range<usize>, prediction: Prediction) {
        if self.data.targets().is_none() {
            return;
        }
        let is_last = examples.end == self.data.inputs().len();
        let scores = prediction.scores();
        let share = MOST_SCORES / (self.data.inputs().len() * scores.columns()) as f64;
        for (example, row) in examples.zip(scores.iter()) {
            if (example as f64 * GOLDEN_RATIO).fract() < share {
                self.examples.push(example);
                self.scores.extend(row);
            }
        }
        self.last = is_last.then_some(prediction);
    }

    /// Prints the figures of a model of this `task`, if the data has labels and all was predicted.
    pub(crate) fn note(mut self, session: &Session, task: Task) {
        let Some(last) = self.last.take() else {
            return;
        };
        // A model that learnt without labels is scored only by those that it predicts, 1 and -1. Any
        // others just happen to be in the file, and deserve no warning.
        let unsupervised = task == Task::Describe;
        let predicted_classes = last.classes().len();
        let count = self.data.inputs().len();
        if unsupervised && predicted_classes == 0 {
            return;
        }
        let scored = self.examples.len();
        match self.into_scores(&last) {
            Ok(scores) if unsupervised && scores.classes.len() > predicted_classes => {}
            Ok(scores) => {
                scores.warn_of_new_classes(&session.context);
                let mut line = show::scores_line(&scores);
                if scored < count {
                    line += &format!(", on a sample of {scored} examples");
                }
                session.note(line);
            }
            Err(_) if unsupervised => {}
            Err(error) => {
                let reason = error.message().clone();
                session.warn(message!["the predictions are not scored: ", reason]);
            }
        }
    }

    fn into_scores(self, like: &Prediction) -> Result<Scores> {
        let rows = self.examples.len();
        let data = if rows == self.data.inputs().len() {
            Cow::Borrowed(self.data)
        } else {
            Cow::Owned(self.data.select(&self.examples))
        };
        let scores = Matrix::new(rows, self.scores.len() / rows, self.scores)?;
        Scores::of_matrix(scores, like, &data)
    }
}
