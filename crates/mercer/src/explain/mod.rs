//! Why a model scored an example as it did.
//!
//! [`Model::explain`] shares each score among the parts of its example: the points of a bag, the
//! readings of a signal, the characters of a string, and so on. These contributions add up to the
//! score less a reference score, whatever the kernel.
//!
//! ```
//! use mercer::data::{Dataset, Inputs, Matrix, Targets};
//! use mercer::{Context, Options};
//!
//! let vectors = Matrix::from_fn(20, 2, |i, axis| (i * (axis + 2) % 7) as f64);
//! let labels = vectors.iter().map(|x| (x[0] > 3.0).to_string()).collect();
//! let data = Dataset::new(Inputs::Dense(vectors))?.with_targets(Targets::Text(labels))?;
//! let context = Context::default();
//! let model = mercer::fit(&data, &Options::default(), &context)?;
//!
//! let first = &model.explain(&data, &context)?.examples[0];
//! let total: f64 = first.contributions[0].iter().sum();
//! assert!((first.reference + total - first.score).abs() < 1e-3);
//! # Ok::<(), mercer::Error>(())
//! ```
//!
//! The method is integrated gradients in the embedding's Hilbert space. The score's gradient is
//! integrated along the line from the mean training embedding to the example's. That gives one
//! direction, and each part of the example contributes its inner product with it.

mod contrast;
mod explainer;
mod path;
mod products;
mod term;

pub use contrast::Contrast;

use self::explainer::Explainer;
use crate::data::{Dataset, Kind, Task, class_key};
use crate::error::ensure;
use crate::learner::{Link, pairs};
use crate::stage::Stage;
use crate::{Context, Error, Model, Prediction, Result, Run, stats};

/// Examples explained at once, which bounds the memory.
const BATCH_SIZE: usize = 256;

/// The explanation of one example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explained {
    /// The predicted label; `None` for a regressor.
    pub class: Option<String>,
    /// The explained class's mean margin over the others, or the predicted value. That class is
    /// [`Explanation::towards`], or else the predicted one.
    pub score: f64,
    /// The same score at the mean training embedding: what a typical example would get.
    pub reference: f64,
    /// For each of [`Explanation::inputs`], the contribution of each point, bin, reading,
    /// character, node or coordinate, in the order read. Positive is towards the explained class,
    /// or a higher value. All together add up to `score − reference`.
    pub contributions: Vec<Vec<f64>>,
    /// The ids of the most similar training examples that the model holds, most similar first, with
    /// the kernel's cosine to each.
    pub similar: Vec<(String, f64)>,
}

/// The explanations that [`Model::explain`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The names of the inputs that the model uses. Data with one input has one empty name.
    pub inputs: Vec<String>,
    /// The class that every score is of, if [`Model::explain_class`] was given one.
    pub towards: Option<String>,
    /// One for each example, in order.
    pub examples: Vec<Explained>,
    /// For bags, the columns that set the points with the highest contributions apart, strongest
    /// first.
    pub contrasts: Vec<Contrast>,
}

impl Model {
    /// Explains the prediction for each example of `data`. The [module's page](crate::explain) has
    /// an example.
    ///
    /// The mean training embedding is exact if at most 64 training examples are not support
    /// examples. Otherwise a seeded sample of 64 stands for those. Of a model that gives several
    /// values an example, only the first is explained.
    ///
    /// # Errors
    /// If the model cannot predict for `data`, or its examples have no parts, as with precomputed
    /// kernel values.
    pub fn explain(&self, data: &Dataset, context: &Context) -> Result<Explanation> {
        self.explain_towards(data, None, context)
    }

    /// As [`explain`](Self::explain), but explains the score of the class `label` for every example,
    /// whichever is predicted. One sign then holds across a study.
    ///
    /// # Errors
    /// Also if the model has no such class.
    pub fn explain_class(
        &self,
        data: &Dataset,
        label: &str,
        context: &Context,
    ) -> Result<Explanation> {
        let classes = self.classes();
        ensure!(
            !classes.is_empty(),
            usage: "this model predicts no classes, so it cannot explain the class `{label}`"
        );
        let same = classes.iter().position(|class| class == label);
        let is_alike = |class: &String| class_key(class) == class_key(label);
        let Some(class) = same.or_else(|| classes.iter().position(is_alike)) else {
            let classes = classes.join(", ");
            let why = format!("the model has no class `{label}`; its classes are {classes}");
            return Err(Error::usage(why));
        };
        self.explain_towards(data, Some(class), context)
    }

    fn explain_towards(
        &self,
        data: &Dataset,
        class: Option<usize>,
        context: &Context,
    ) -> Result<Explanation> {
        ensure!(
            self.kind() != Kind::Precomputed,
            usage: "precomputed kernel values have no parts, so they cannot be explained"
        );
        ensure!(
            !self.history.reference.masses.is_empty(),
            usage: "this model does not know its training mean, so it cannot be explained"
        );
        let run = self.encoder.run(context);
        context.install(|| explain(self, data, class, &run))
    }
}

fn explain(model: &Model, data: &Dataset, class: Option<usize>, run: &Run) -> Result<Explanation> {
    let [predicting, embedding, explaining] =
        run.stages([Stage::Predict, Stage::Embed, Stage::Explain]);

    let prediction = model.predict_in(data, &predicting)?;
    let is_classifier = !prediction.classes().is_empty();
    let targets = prediction.scores().columns();
    if !is_classifier && targets > 1 {
        run.warn(format!(
            "the model gives {targets} values an example, and only the first is explained"
        ));
    }

    let explainer = Explainer::new(model, &embedding)?;
    let all: Vec<usize> = (0..data.inputs().len()).collect();
    let mut examples = Vec::new();
    // What there is to say of the examples was said when they were predicted.
    let inputs = model
        .encoder
        .prepare(data, &run.quietly(), |inputs| Ok(inputs.clone()))?;
    for batch in all.chunks(BATCH_SIZE) {
        let weights: Vec<Vec<f64>> = batch
            .iter()
            .map(|&i| function_weights(model, &prediction, i, class))
            .collect();
        let attributions = explainer.explain(&inputs.select(batch), &weights, &run.untracked())?;
        for ((&i, weights), attribution) in batch.iter().zip(&weights).zip(attributions) {
            examples.push(Explained {
                class: is_classifier.then(|| prediction.label(i)),
                score: stats::dot(weights, prediction.decisions().row(i)),
                reference: attribution.reference,
                contributions: attribution.contributions,
                similar: attribution.similar,
            });
        }
        explaining.progress("explaining", examples.len() as f64 / all.len() as f64);
    }

    let mut explanation = Explanation {
        inputs: explainer.input_names,
        towards: class.map(|class| model.classes()[class].clone()),
        examples,
        contrasts: Vec::new(),
    };
    explanation.contrasts = contrast::contrasts(data, &explanation);
    Ok(explanation)
}

/// The weight of each of the model's functions in the score of example `i` for `class`, or else for
/// the predicted one.
fn function_weights(
    model: &Model,
    prediction: &Prediction,
    i: usize,
    class: Option<usize>,
) -> Vec<f64> {
    let decisions = prediction.decisions().row(i);
    let functions = 0..decisions.len();
    let classes = prediction.classes().len();
    if classes == 0 {
        // The function whose value is the prediction: the first target, or the middle quantile.
        let gap = |k: usize| (decisions[k] - prediction.scores().row(i)[0]).abs();
        let nearest = functions.clone().min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
        return functions.map(|k| f64::from(Some(k) == nearest)).collect();
    }
    let class = class.unwrap_or_else(|| prediction.class(i));
    let rivals = (classes - 1) as f64;
    if model.task() == Task::Describe {
        // One function, which is positive for inliers.
        vec![if class == 1 { 1.0 } else { -1.0 }]
    } else if matches!(model.head.link, Link::Vote { .. }) {
        // A function for each pair of classes, which is positive for the first of them.
        pairs(classes)
            .map(|(a, b)| (f64::from(a == class) - f64::from(b == class)) / rivals)
            .collect()
    } else {
        // A function for each class.
        functions
            .map(|k| if k == class { 1.0 } else { -1.0 / rivals })
            .collect()
    }
}
