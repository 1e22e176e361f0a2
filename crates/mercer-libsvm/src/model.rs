//! What a LIBSVM model holds, and its predictions.

use mercer::data::{Dataset, Inputs, Sparse};
use mercer::{Context, Function, Model, Prediction, Result};

use crate::examples::{Examples, SparseRows};
use crate::parameters::{Kernel, SvmType};
use crate::probability::{Probability, normal_probability};

/// The most decision values that are held at once: 128 MiB of them.
const BATCH_VALUES: usize = 1 << 24;

/// The pairs of classes, in the order of a model's functions.
pub(crate) fn class_pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |a| (a + 1..classes).map(move |b| (a, b)))
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Svm {
    pub(crate) svm_type: SvmType,
    pub(crate) kernel: Kernel,
    /// A classifier's labels.
    pub(crate) classes: Vec<i32>,
    /// The number of support vectors of each class. They come class by class.
    pub(crate) support_counts: Vec<usize>,
    /// For a precomputed kernel, see [`SparseRows::push_serial`].
    pub(crate) support: Sparse,
    /// One for each pair of classes, or else just one.
    pub(crate) functions: Vec<Function>,
    pub(crate) probability: Option<Probability>,
}

/// What a model says of some examples.
#[derive(Default)]
pub(crate) struct Predictions {
    pub(crate) labels: Vec<f64>,
    /// The value of the first function.
    pub(crate) decisions: Vec<f64>,
    /// A row an example, if they were asked for and the model is no regressor.
    pub(crate) probabilities: Vec<Vec<f64>>,
}

impl Svm {
    /// Predicts for `rows`. With `probabilities`, a classifier's label is its most probable one,
    /// which may not be the vote's.
    pub(crate) fn predict(
        &self,
        examples: &Examples,
        rows: &[usize],
        probabilities: bool,
        context: &Context,
    ) -> Result<Predictions> {
        if let [only_class] = self.classes[..] {
            return Ok(Predictions {
                labels: vec![only_class.into(); rows.len()],
                decisions: vec![0.0; rows.len()],
                probabilities: vec![vec![1.0]; if probabilities { rows.len() } else { 0 }],
            });
        }
        if self.kernel.is_precomputed() {
            self.check_kernel_values(examples, rows)?;
        }
        let model = self.core_model()?;
        let probability = self.probability.as_ref().filter(|_| probabilities);
        let mut predictions = Predictions::default();
        for batch in rows.chunks((BATCH_VALUES / self.functions.len()).max(1)) {
            let data = Dataset::new(Inputs::Sparse(examples.select(batch)?))?;
            let prediction = model.predict(&data, context)?;
            self.append(&prediction, probability, context, &mut predictions)?;
        }
        Ok(predictions)
    }

    /// Refuses rows that lack a support vector's kernel value, which would silently count as 0.
    fn check_kernel_values(&self, examples: &Examples, rows: &[usize]) -> Result<()> {
        let (_, serials, _) = self.support.parts();
        for &row in rows {
            for &serial in serials {
                examples.kernel_value(row, serial)?;
            }
        }
        Ok(())
    }

    fn core_model(&self) -> Result<Model> {
        let support = if self.support.is_empty() {
            // A constant function has no support, but the core needs a vector to compare with.
            let mut origin = SparseRows::new();
            origin.push(&[], &[]);
            origin.finish()?
        } else {
            self.support.clone()
        };
        let classes = self.classes.iter().map(i32::to_string).collect();
        Model::from_functions(
            Inputs::Sparse(support),
            &self.kernel.spec(),
            classes,
            self.functions.clone(),
        )
    }

    /// Adds the core's `prediction` for one batch to `predictions`.
    fn append(
        &self,
        prediction: &Prediction,
        probability: Option<&Probability>,
        context: &Context,
        predictions: &mut Predictions,
    ) -> Result<()> {
        let coupled = match probability {
            Some(Probability::Sigmoids(sigmoids)) => Some(prediction.couple(sigmoids, context)?),
            _ => None,
        };
        for (i, decisions) in prediction.decisions().iter().enumerate() {
            let decision = decisions[0];
            let class_probabilities = coupled.as_ref().map(|coupled| coupled.row(i));
            let label = match self.svm_type {
                SvmType::EpsilonSvr | SvmType::NuSvr => decision,
                SvmType::OneClass if decision > 0.0 => 1.0,
                SvmType::OneClass => -1.0,
                SvmType::CSvc | SvmType::NuSvc => {
                    let class = class_probabilities.map_or_else(|| prediction.class(i), argmax);
                    self.classes[class].into()
                }
            };
            predictions.decisions.push(decision);
            predictions.labels.push(label);
            if let Some(row) = class_probabilities {
                predictions.probabilities.push(row.to_vec());
            }
            if let Some(Probability::Marks(marks)) = probability {
                let normal = normal_probability(marks, decision);
                predictions.probabilities.push(vec![normal, 1.0 - normal]);
            }
        }
        Ok(())
    }
}

/// The index of the largest value; of equals, the first.
fn argmax(values: &[f64]) -> usize {
    let mut best = 0;
    for (i, &value) in values.iter().enumerate() {
        if value > values[best] {
            best = i;
        }
    }
    best
}
