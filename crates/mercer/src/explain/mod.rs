//! Why a model scored an example as it did.
//!
//! The score's gradient is integrated along the line from the mean training embedding to the example's. That gives one
//! direction in the Hilbert space, and each part of the example contributes its inner product with it. So the
//! contributions add up to the score less the reference score, whatever the kernel.

mod contrast;
mod path;
mod reference;

pub use contrast::Contrast;
pub(crate) use reference::Reference;

use crate::data::{Dataset, Kind, Task};
use crate::error::ensure;
use crate::learner::pairs;
use crate::{Context, Model, Prediction, Result};

/// Examples explained at once, which bounds the memory.
const BATCH: usize = 256;
/// The similar training examples listed for each.
const SIMILAR: usize = 3;

/// The explanation of one example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explained {
    /// The predicted label; `None` for a regressor.
    pub class: Option<String>,
    /// The predicted class's mean margin over the others, or the predicted value.
    pub score: f64,
    /// The same score at the mean training embedding.
    pub reference: f64,
    /// For each of [`Explanation::inputs`], the contribution of each point, bin, reading, character, node or
    /// coordinate, in the order read. Positive is towards the predicted class.
    pub contributions: Vec<Vec<f64>>,
    /// The ids of the most similar training examples that the model holds, with the kernel's cosine to each.
    pub similar: Vec<(String, f64)>,
}

/// Explanations of some examples.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The names of the inputs that the model uses. Data with one input has one empty name.
    pub inputs: Vec<String>,
    /// One for each example, in order.
    pub examples: Vec<Explained>,
    /// For bags, the columns that set the points with the highest contributions apart, strongest first.
    pub contrasts: Vec<Contrast>,
}

/// The weight of each of the model's functions in the score of example `i`.
fn blend(model: &Model, prediction: &Prediction, i: usize) -> Vec<f64> {
    let (functions, classes) = (prediction.decisions().columns(), prediction.classes().len());
    if classes == 0 {
        // The function whose value is the prediction: the first target, or the middle quantile.
        let gap =
            |k: usize| (prediction.decisions().row(i)[k] - prediction.scores().row(i)[0]).abs();
        let nearest = (0..functions).min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
        return (0..functions)
            .map(|k| f64::from(Some(k) == nearest))
            .collect();
    }
    let (class, others) = (prediction.class(i), (classes - 1) as f64);
    if model.task() == Task::Describe {
        vec![if class == 1 { 1.0 } else { -1.0 }]
    } else if matches!(model.head.link, crate::learner::Link::Vote { .. }) {
        pairs(classes)
            .map(|(a, b)| (f64::from(a == class) - f64::from(b == class)) / others)
            .collect()
    } else {
        (0..functions)
            .map(|k| if k == class { 1.0 } else { -1.0 / others })
            .collect()
    }
}

impl Model {
    /// Explains the prediction for each example of `data`.
    ///
    /// The mean training embedding is exact if at most 64 training examples are not support examples. Otherwise a
    /// seeded sample of 64 stands for those.
    pub fn explain(&self, data: &Dataset, context: &Context) -> Result<Explanation> {
        let (encoder, run) = (&self.encoder, &self.encoder.run(context));
        ensure!(self.kind() != Kind::Precomputed, usage: "precomputed kernel values have no parts, so they cannot be explained");
        ensure!(!self.history.reference.masses.is_empty(), usage: "this model does not know its training mean, so it cannot be explained");
        context.install(|| {
            let prediction = self.predict_in(data, &run.part(0.0, 0.2))?;
            if let targets @ 2.. = prediction.scores().columns()
                && prediction.classes().is_empty()
            {
                run.warn(format!(
                    "the model gives {targets} values an example, and only the first is explained"
                ));
            }
            let line = path::Line::new(self, &run.part(0.2, 0.4))?;
            let (all, mut examples): (Vec<usize>, _) =
                ((0..data.inputs.len()).collect(), Vec::new());
            for batch in all.chunks(BATCH) {
                let blends: Vec<Vec<f64>> =
                    batch.iter().map(|&i| blend(self, &prediction, i)).collect();
                let explained = encoder.prepare(&data.select(batch), |inputs| {
                    line.explain(inputs, &blends, &run.untracked())
                })?;
                for ((&i, blend), own) in batch.iter().zip(&blends).zip(explained) {
                    let score = blend
                        .iter()
                        .zip(prediction.decisions().row(i))
                        .map(|(weight, value)| weight * value)
                        .sum();
                    examples.push(Explained {
                        class: (!prediction.classes().is_empty()).then(|| prediction.label(i)),
                        score,
                        ..own
                    });
                }
                run.progress(
                    "explaining",
                    0.4 + 0.6 * examples.len() as f64 / all.len() as f64,
                );
            }
            let contrasts = contrast::of(data, &line.inputs, &examples);
            Ok(Explanation {
                inputs: line.inputs,
                examples,
                contrasts,
            })
        })
    }
}
