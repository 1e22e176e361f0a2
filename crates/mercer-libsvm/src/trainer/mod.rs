//! From examples to a LIBSVM model through the core, with the summary that LIBSVM prints meanwhile.

mod calibration;
mod summary;

use std::path::Path;

use mercer::data::{Dataset, Inputs, Matrix, Precomputed, Sparse, Targets};
use mercer::{Error, Function, Result};

use crate::examples::{Examples, SparseRows};
use crate::folds::Shuffler;
use crate::model::{Predictions, Svm, class_pairs};
use crate::parameters::{Parameters, SvmType};
use crate::probability::Probability;
use crate::scores::Outcomes;
use crate::session::Session;

pub(crate) struct Trainer<'a> {
    pub(crate) parameters: &'a Parameters,
    pub(crate) examples: &'a Examples,
    /// The file of the examples, for errors to name.
    pub(crate) path: &'a Path,
    pub(crate) session: &'a Session,
    /// One stream for the whole run, as in LIBSVM, so the order of the draws matters.
    pub(crate) shuffler: Shuffler,
}

/// What the core's solver found.
#[derive(Default)]
struct Solution {
    /// The rows of the support vectors, in the order that they were given.
    support: Vec<usize>,
    /// Their terms are indices into `support`.
    functions: Vec<Function>,
}

/// The largest nu for which every pair of classes has a solution. A pair of sizes m ≤ n needs
/// nu ≤ 2m/(m + n), so the smallest and the largest class decide.
pub(crate) fn largest_nu(rows_by_class: &[Vec<usize>]) -> f64 {
    let smallest = rows_by_class.iter().map(Vec::len).min().unwrap_or(1);
    let largest = rows_by_class.iter().map(Vec::len).max().unwrap_or(1);
    2.0 * smallest as f64 / (smallest + largest) as f64
}

impl Trainer<'_> {
    pub(crate) fn train(&mut self, rows: &[usize], probabilities: bool) -> Result<Svm> {
        if self.parameters.svm_type.classifies() {
            self.train_classifier(rows, self.examples.classes(rows), probabilities)
        } else {
            self.train_one_function(rows, probabilities)
        }
    }

    /// The held-out prediction and the label of each of `rows`, fold after fold.
    pub(crate) fn cross_validate(
        &mut self,
        rows: &[usize],
        folds: usize,
        probabilities: bool,
    ) -> Result<Outcomes> {
        let examples = self.examples;
        let classifies = self.parameters.svm_type.classifies();
        // Probabilities can change a classifier's labels, but no other model's.
        let probabilities = probabilities && classifies;
        // Leave-one-out has nothing to stratify.
        let strata = if classifies && folds < rows.len() {
            examples.rows_by_class(rows, &examples.classes(rows))
        } else {
            vec![rows.to_vec()]
        };
        let mut outcomes = Outcomes::default();
        for fold in self.shuffler.folds(strata, folds.min(rows.len())) {
            if fold.train.is_empty() {
                let fault = "no class has two examples, so none can be held out; \
                             leave out -v, or regress with -s 3";
                return Err(Error::data(fault).at(self.path.display()));
            }
            let svm = self.train(&fold.train, probabilities)?;
            let predictions = self.predict(&svm, &fold.test, probabilities)?;
            let truth = fold.test.iter().map(|&row| examples.labels[row]);
            outcomes.predicted.extend(predictions.labels);
            outcomes.truth.extend(truth);
        }
        Ok(outcomes)
    }

    fn predict(&self, svm: &Svm, rows: &[usize], probabilities: bool) -> Result<Predictions> {
        self.session.work(self.path, |context| {
            svm.predict(self.examples, rows, probabilities, context)
        })
    }

    /// A function for each pair of `classes`, which are those of `rows`.
    fn train_classifier(
        &mut self,
        rows: &[usize],
        classes: Vec<i32>,
        probabilities: bool,
    ) -> Result<Svm> {
        let members = self.examples.rows_by_class(rows, &classes);
        // A nu that suits the whole data can be too large for a fold.
        let nu = self.parameters.nu.min(largest_nu(&members));
        let Solution { support, functions } = self.solve_pairs(&classes, &members, nu)?;

        let mut sigmoids = Vec::new();
        for ((a, b), function) in class_pairs(classes.len()).zip(&functions) {
            let pair = [classes[a], classes[b]];
            if probabilities {
                let pair_rows = [&members[a][..], &members[b]].concat();
                sigmoids.push(self.fit_sigmoid(pair_rows, pair)?);
            }
            let pair_size = members[a].len() + members[b].len();
            self.print_pair_summary(function, pair, pair_size, nu)?;
        }
        let total = format!("Total nSV = {}\n", support.len());
        self.session.print_summary(&total)?;

        let support_by_class = self.examples.rows_by_class(&support, &classes);
        Ok(Svm {
            svm_type: self.parameters.svm_type,
            kernel: self.parameters.kernel,
            classes,
            support_counts: support_by_class.iter().map(Vec::len).collect(),
            support: self.support_vectors(&support)?,
            functions,
            probability: probabilities.then_some(Probability::Sigmoids(sigmoids)),
        })
    }

    /// Solves every pair of `classes`, whose rows are `members`. The support comes class by class.
    fn solve_pairs(&self, classes: &[i32], members: &[Vec<usize>], nu: f64) -> Result<Solution> {
        if let [only] = classes {
            self.session.warn(format!(
                "every training example has the label {only}, so the model predicts nothing else"
            ));
            return Ok(Solution::default());
        }
        let names = classes.iter().map(i32::to_string).collect();
        let mut codes = Vec::new();
        for (code, rows) in members.iter().enumerate() {
            codes.extend(std::iter::repeat_n(code, rows.len()));
        }
        self.solve(&members.concat(), Targets::Classes { names, codes }, nu)
    }

    /// A regressor or a one-class model.
    fn train_one_function(&mut self, rows: &[usize], probabilities: bool) -> Result<Svm> {
        let labels = Matrix::from_fn(rows.len(), 1, |i, _| self.examples.labels[rows[i]]);
        let solution = self.solve(rows, Targets::Values(labels), self.parameters.nu)?;
        let mut svm = Svm {
            svm_type: self.parameters.svm_type,
            kernel: self.parameters.kernel,
            classes: Vec::new(),
            support_counts: Vec::new(),
            support: self.support_vectors(&solution.support)?,
            functions: solution.functions,
            probability: None,
        };
        self.print_one_function_summary(&svm, &solution.support, rows.len())?;
        if probabilities {
            svm.probability = match svm.svm_type {
                SvmType::OneClass => self.fit_marks(&svm, rows)?,
                _ => self.fit_laplace(rows)?,
            };
        }
        Ok(svm)
    }

    fn solve(&self, rows: &[usize], targets: Targets, nu: f64) -> Result<Solution> {
        let Self {
            parameters,
            examples,
            ..
        } = *self;
        let model = self.session.work(self.path, |context| {
            let inputs = if parameters.kernel.is_precomputed() {
                Inputs::Precomputed(Precomputed::new(examples.kernel_matrix(rows, context)?)?)
            } else {
                Inputs::Sparse(examples.select(rows)?)
            };
            let weight = |&row: &usize| parameters.weight(examples.class(row));
            let weights = rows.iter().map(weight).collect();
            let data = Dataset::new(inputs)?
                .with_targets(targets)?
                .with_weights(weights)?;
            mercer::fit(&data, &parameters.options(nu), context)
        })?;
        let functions = model.expansion().functions().to_vec();
        // The core keeps one example even when no function uses any.
        let support = if functions.iter().all(|function| function.terms.is_empty()) {
            Vec::new()
        } else {
            model.support().iter().map(|&i| rows[i]).collect()
        };
        Ok(Solution { support, functions })
    }

    /// The examples at `rows`, as a model holds them.
    fn support_vectors(&self, rows: &[usize]) -> Result<Sparse> {
        if !self.parameters.kernel.is_precomputed() {
            return self.examples.select(rows);
        }
        let mut vectors = SparseRows::new();
        for &row in rows {
            vectors.push_serial(self.examples.serial(row)?);
        }
        vectors.finish()
    }
}
