//! From examples to a LIBSVM model through the core, with the summary that LIBSVM prints on the way.

use std::collections::HashMap;
use std::path::Path;

use mercer::data::{Dataset, Inputs, Matrix, Precomputed, Sparse, Targets};
use mercer::{Error, Function, Result};

use super::examples::{Examples, stack};
use super::folds::Shuffler;
use super::model::{Answers, Svm, pairs};
use super::parameters::{Family, Formulation, Parameters};
use super::probability::Probability;
use super::text::print;
use crate::session::Session;

pub(super) struct Trainer<'a> {
    pub(super) parameters: &'a Parameters,
    pub(super) examples: &'a Examples,
    pub(super) path: &'a Path,
    pub(super) session: &'a Session,
    pub(super) quiet: bool,
    pub(super) shuffler: Shuffler,
}

/// The largest nu for which every pair of these classes has a solution.
pub(super) fn largest_nu(members: &[Vec<usize>]) -> f64 {
    let sizes = || members.iter().map(Vec::len);
    let (least, most) = (sizes().min().unwrap_or(1), sizes().max().unwrap_or(1));
    2.0 * least as f64 / (least + most) as f64
}

fn at_bound(alpha: f64, bound: f64) -> bool {
    alpha.abs() >= bound * (1.0 - 1e-9)
}

fn mass(function: &Function) -> f64 {
    function
        .terms
        .iter()
        .fold(0.0, |sum, term| sum + term.1.abs())
}

/// LIBSVM's lines on one solved problem. `bounds` limit the positive and the negative coefficients.
fn summary(function: &Function, extra: Option<(&str, f64)>, bounds: [f64; 2]) -> String {
    let extra = extra
        .map(|(name, value)| format!("{name} = {value:.6}\n"))
        .unwrap_or_default();
    let bounded = function
        .terms
        .iter()
        .filter(|term| at_bound(term.1, bounds[usize::from(term.1 < 0.0)]))
        .count();
    format!(
        "*\noptimization finished, #iter = {}\n{extra}obj = {:.6}, rho = {:.6}\nnSV = {}, nBSV = {bounded}\n",
        function.iterations,
        function.objective.unwrap_or(0.0),
        0.0 - function.bias,
        function.terms.len(),
    )
}

impl Trainer<'_> {
    pub(super) fn say(&self, text: &str) -> Result<()> {
        if self.quiet {
            Ok(())
        } else {
            print(self.session, text)
        }
    }

    pub(super) fn warn(&self, message: &str) {
        self.session.context.observer().warn(message);
    }

    pub(super) fn predict(
        &self,
        svm: &Svm,
        rows: &[usize],
        probabilities: bool,
    ) -> Result<Answers> {
        self.session.work(self.path, |context| {
            svm.predict(self.examples, rows, probabilities, context)
        })
    }

    pub(super) fn train(&mut self, rows: &[usize], probabilities: bool) -> Result<Svm> {
        if self.parameters.formulation.classifies() {
            self.classifier(rows, self.examples.classes(rows), probabilities)
        } else {
            self.single(rows, probabilities)
        }
    }

    /// The held-out prediction and the label of each of `rows`, fold after fold.
    pub(super) fn cross_validate(
        &mut self,
        rows: &[usize],
        folds: usize,
        probabilities: bool,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let (examples, classifies) = (self.examples, self.parameters.formulation.classifies());
        let stratified = classifies && folds < rows.len();
        let strata = if stratified {
            examples.members(rows, &examples.classes(rows))
        } else {
            vec![rows.to_vec()]
        };
        let (mut predicted, mut truth) = (Vec::new(), Vec::new());
        for fold in self.shuffler.folds(strata, folds.min(rows.len())) {
            if fold.train.is_empty() {
                let fault = "no class has two examples, so none can be held out; leave out -v, or regress with -s 3";
                return Err(Error::data(fault).at(self.path.display()));
            }
            let svm = self.train(&fold.train, probabilities && classifies)?;
            predicted.extend(
                self.predict(&svm, &fold.test, probabilities && classifies)?
                    .labels,
            );
            truth.extend(fold.test.iter().map(|&row| examples.labels[row]));
        }
        Ok((predicted, truth))
    }

    /// The support examples, in the order of `rows`, and the functions over them.
    fn solve(
        &self,
        rows: &[usize],
        targets: Targets,
        nu: f64,
    ) -> Result<(Vec<usize>, Vec<Function>)> {
        let (parameters, examples) = (self.parameters, self.examples);
        let model = self.session.work(self.path, |context| {
            let inputs = match parameters.kernel.family {
                Family::Precomputed => {
                    Inputs::Precomputed(Precomputed::new(examples.square(rows, context)?)?)
                }
                _ => Inputs::Sparse(examples.select(rows)?),
            };
            let weights = rows
                .iter()
                .map(|&row| parameters.weight(examples.class(row)))
                .collect();
            let data = Dataset::new(inputs)?
                .with_targets(targets)?
                .with_weights(weights)?;
            mercer::fit(&data, &parameters.options(nu), context)
        })?;
        let functions = model.expansion().functions().to_vec();
        // The core keeps one example even when no function uses any.
        let used = if functions.iter().all(|function| function.terms.is_empty()) {
            &[]
        } else {
            model.support()
        };
        Ok((used.iter().map(|&place| rows[place]).collect(), functions))
    }

    fn model(&self, support: &[usize], functions: Vec<Function>) -> Result<Svm> {
        let Parameters {
            formulation,
            kernel,
            ..
        } = *self.parameters;
        let support: Sparse = if kernel.family == Family::Precomputed {
            stack(
                support
                    .iter()
                    .map(|&row| Ok(([self.examples.serial(row)?], [1.0])))
                    .collect::<Result<Vec<_>>>()?,
            )?
        } else {
            self.examples.select(support)?
        };
        Ok(Svm {
            formulation,
            kernel,
            classes: Vec::new(),
            counts: Vec::new(),
            support,
            functions,
            probability: None,
        })
    }

    /// A function for each pair of `classes`, which are those of `rows`.
    pub(super) fn classifier(
        &mut self,
        rows: &[usize],
        classes: Vec<i32>,
        probabilities: bool,
    ) -> Result<Svm> {
        let (parameters, examples) = (self.parameters, self.examples);
        let members = examples.members(rows, &classes);
        // A nu that suits the whole data can be too large for a fold.
        let nu = parameters.nu.min(largest_nu(&members));
        let (support, functions) = if let [only] = classes[..] {
            self.warn(&format!(
                "every training example has the label {only}, so the model predicts nothing else"
            ));
            (Vec::new(), Vec::new())
        } else {
            let codes: HashMap<i32, usize> = classes.iter().copied().zip(0..).collect();
            let grouped = members.concat();
            let codes = grouped
                .iter()
                .map(|&row| codes[&examples.class(row)])
                .collect();
            self.solve(
                &grouped,
                Targets::Classes {
                    names: classes.iter().map(i32::to_string).collect(),
                    codes,
                },
                nu,
            )?
        };
        let mut sigmoids = Vec::new();
        for ((a, b), function) in pairs(classes.len()).zip(&functions) {
            let (pair, size) = (
                [classes[a], classes[b]],
                (members[a].len() + members[b].len()) as f64,
            );
            if probabilities {
                sigmoids.push(self.sigmoid([&members[a][..], &members[b]].concat(), pair)?);
            }
            self.say(&if parameters.formulation == Formulation::NuSvc {
                let cost = mass(function) / (nu * size);
                summary(function, Some(("C", cost)), [cost; 2])
            } else {
                let costs = pair.map(|class| parameters.cost * parameters.weight(class));
                summary(
                    function,
                    (costs[0] == costs[1]).then(|| ("nu", mass(function) / (costs[0] * size))),
                    costs,
                )
            })?;
        }
        self.say(&format!("Total nSV = {}\n", support.len()))?;
        let counts = examples
            .members(&support, &classes)
            .iter()
            .map(Vec::len)
            .collect();
        let probability = probabilities.then_some(Probability::Sigmoids(sigmoids));
        Ok(Svm {
            classes,
            counts,
            probability,
            ..self.model(&support, functions)?
        })
    }

    /// The one function of a regressor or a one-class model.
    fn single(&mut self, rows: &[usize], probabilities: bool) -> Result<Svm> {
        let Parameters {
            formulation,
            cost,
            nu,
            ..
        } = *self.parameters;
        let targets = Targets::Values(Matrix::from_fn(rows.len(), 1, |i, _| {
            self.examples.labels[rows[i]]
        }));
        let (support, functions) = self.solve(rows, targets, nu)?;
        let svm = self.model(&support, functions)?;
        let function = &svm.functions[0];
        let (extra, bound) = match formulation {
            Formulation::OneClass => (None, 1.0),
            Formulation::NuSvr if !self.quiet => {
                (Some(("epsilon", self.tube(&svm, &support)?)), cost)
            }
            _ => (
                Some(("nu", mass(function) / (cost * rows.len() as f64))),
                cost,
            ),
        };
        self.say(&summary(function, extra, [bound; 2]))?;
        let probability = match formulation {
            _ if !probabilities => None,
            Formulation::OneClass => self.marks(&svm, rows)?,
            _ => self.laplace(rows)?,
        };
        Ok(Svm { probability, ..svm })
    }

    /// The half-width that nu-SVR found: the error of its free support vectors, or else the least of the others'.
    fn tube(&self, svm: &Svm, support: &[usize]) -> Result<f64> {
        let free = svm.functions[0]
            .terms
            .iter()
            .filter(|term| !at_bound(term.1, self.parameters.cost));
        let free: Vec<usize> = free.map(|term| support[term.0]).collect();
        let rows = if free.is_empty() { support } else { &free };
        let values = self.predict(svm, rows, false)?.values;
        let errors = rows
            .iter()
            .zip(values)
            .map(|(&row, value)| (self.examples.labels[row] - value).abs());
        Ok(if free.is_empty() {
            errors.reduce(f64::min).unwrap_or(0.0)
        } else {
            errors.sum::<f64>() / free.len() as f64
        })
    }
}
