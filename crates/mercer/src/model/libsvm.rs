//! What the LIBSVM drop-in needs of the core: models made of its files' functions, and
//! probabilities as it gives them.

use std::sync::Arc;

use super::{Encoder, Head, History, Model, Prediction, Schema};
use crate::data::{Dataset, Inputs, Kind, Matrix};
use crate::embedding::Catalogue;
use crate::error::ensure;
use crate::kernel::{self, Kernel};
use crate::learner::{Calibration, Expansion, Function, Link, pairs};
use crate::scaler::Scaler;
use crate::{Context, Precision, Result, Run, Spec, parallel};

/// Where LIBSVM stops its coupling. Stopping elsewhere changes the third decimal of a probability.
const COUPLING_TOLERANCE: f64 = 5e-3;

impl Model {
    /// A model of `functions` over unscaled `support` vectors, which predicts in double precision.
    ///
    /// With `classes`, the functions vote between the pairs (0, 1), (0, 2), ..., (1, 2), ..., and a
    /// tie goes to the earlier class. With none, each function's value is a prediction. `kernel`
    /// must give every parameter.
    #[doc(hidden)]
    pub fn from_functions(
        support: Inputs,
        kernel: &Spec,
        classes: Vec<String>,
        functions: Vec<Function>,
    ) -> Result<Self> {
        let kind = support.kind();
        let size = support.len();
        ensure!(
            kind == Kind::Vector,
            usage: "the support examples must be vectors, not {kind} data"
        );
        check_functions(&functions, classes.len(), size)?;
        kernel::check(kernel)?;
        let data = Dataset::new(support)?;
        let run = Run::new(&Context::default(), Precision::Double, 0);
        let encoder = Encoder {
            alignment: None,
            schema: Schema::of(&data),
            scaler: Scaler::None,
            composite: Catalogue(None).build(&Spec::new("identity"), &data.inputs, &run)?,
            kernel: Kernel::new(kernel)?,
            kept: vec![data.inputs].into(),
            precision: Precision::Double,
            tile_precision: Precision::Double,
            seed: 0,
        };
        let vote = Link::Vote {
            classes: classes.len(),
            first_wins: true,
        };
        let (learner, link) = if classes.is_empty() {
            ("svr", Link::Value)
        } else {
            ("svc", vote)
        };
        Ok(Self {
            encoder,
            learner: Spec::new(learner),
            expansion: Expansion(functions),
            head: Arc::new(Head::new(link, classes)),
            novelty: None,
            history: History {
                examples: size,
                support: (0..size).collect(),
                ..History::default()
            },
        })
    }
}

/// Checks that `functions` suit this many `classes` and `support` examples.
fn check_functions(functions: &[Function], classes: usize, support: usize) -> Result<()> {
    let count = functions.len();
    ensure!(count > 0, usage: "a model needs at least one function");
    ensure!(
        classes == 0 || classes.checked_mul(classes - 1) == Some(2 * count),
        usage: "{classes} classes need one function for each pair, but there are {count}"
    );
    for (place, Function { terms, bias, .. }) in functions.iter().enumerate() {
        let ascends = terms.is_sorted_by(|(a, _), (b, _)| a < b);
        let is_sound = |&(example, alpha): &(usize, f64)| example < support && alpha.is_finite();
        ensure!(
            bias.is_finite() && ascends && terms.iter().all(is_sound),
            "function {place} must have finite coefficients, \
             and name each of the {support} support examples at most once"
        );
    }
    Ok(())
}

impl Prediction {
    /// Platt's (slope, offset) for one pair of classes, from held-out pairs (decision value, is of
    /// the first class). The first class has probability σ(slope·value + offset).
    #[doc(hidden)]
    pub fn fit_sigmoid(held_out: &[(f64, bool)]) -> [f64; 2] {
        let (values, is_first): (Vec<f64>, Vec<bool>) = held_out.iter().copied().unzip();
        // Either class has this one margin against the other.
        let values = Matrix::from_fn(values.len(), 2, |i, _| values[i]);
        let codes: Vec<usize> = is_first.iter().map(|&first| usize::from(!first)).collect();
        match Calibration::of_pairs(&values, 2, &codes, &vec![1.0; codes.len()]) {
            Calibration::Pairs(sigmoids) => [sigmoids.row(0)[0], sigmoids.row(0)[1]],
            _ => unreachable!("pairs of classes are calibrated by sigmoids"),
        }
    }

    /// The probability of each class as LIBSVM gives it, from a [sigmoid](Self::fit_sigmoid) for
    /// each pair of classes. Unlike with [`probabilities`](Self::probabilities), the predicted
    /// class need not have the largest.
    #[doc(hidden)]
    pub fn couple(&self, sigmoids: &[[f64; 2]], context: &Context) -> Result<Matrix> {
        let classes = self.classes().len();
        let decisions = self.decisions();
        ensure!(
            sigmoids.len() == decisions.columns() && sigmoids.len() == pairs(classes).count(),
            usage: "coupling needs a function and a sigmoid for each pair of the {classes} classes"
        );
        let sigmoids = Matrix::from_rows(sigmoids)?;
        let couple_row = |(i, row): (usize, &mut [f64])| {
            Calibration::coupled(&sigmoids, decisions.row(i), COUPLING_TOLERANCE, row);
            context.check()
        };
        let mut probabilities = Matrix::zeros(decisions.rows(), classes);
        let rows = probabilities.values_mut().chunks_mut(classes);
        context.install(|| parallel::try_each(rows.enumerate(), couple_row))?;
        Ok(probabilities)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(values: &[f64]) -> Inputs {
        Inputs::Dense(Matrix::from_fn(values.len(), 1, |i, _| values[i]))
    }

    #[test]
    fn an_assembled_model_gives_its_formula_and_survives_saving() {
        let kernel = Spec::new("gaussian").with("gamma", 0.5);
        let classes = vec!["a".to_owned(), "b".to_owned()];
        let functions = vec![Function::new([(0, 2.0), (1, -1.0)], 0.25)];
        let model =
            Model::from_functions(points(&[0.0, 3.0]), &kernel, classes, functions).unwrap();
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let prediction = model
            .predict(
                &Dataset::new(points(&[1.0, 3.0])).unwrap(),
                &Context::default(),
            )
            .unwrap();
        let wanted = 2.0 * (-0.5_f64).exp() - (-2.0_f64).exp() + 0.25;
        assert!((prediction.decisions().row(0)[0] - wanted).abs() < 1e-13);
        assert_eq!([prediction.label(0), prediction.label(1)], ["a", "b"]);
        let probabilities = prediction
            .couple(&[[1.0, -5.0]], &Context::default())
            .unwrap();
        assert!((probabilities.row(0)[0] - 1.0 / (1.0 + (5.0 - wanted).exp())).abs() < 1e-13);
    }

    #[test]
    fn functions_that_do_not_fit_are_refused() {
        let build = |classes, term| {
            let functions = vec![Function::new([term], 0.0)];
            Model::from_functions(
                points(&[1.0]),
                &Spec::new("linear"),
                vec![String::new(); classes],
                functions,
            )
        };
        assert!(build(0, (0, 1.0)).is_ok());
        assert!(build(0, (1, 1.0)).is_err() && build(0, (0, f64::NAN)).is_err());
        assert!(build(1, (0, 1.0)).is_err() && build(3, (0, 1.0)).is_err());
    }
}
