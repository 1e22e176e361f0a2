//! Bandwidths by likelihood: the marginal one of a Gaussian process, and the held-out one of a
//! density.
//!
//! A likelihood is smooth in gamma, and telling enough to fix it between the rungs of the search's
//! ladder.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::choice::Choice;
use super::density::Volume;
use super::job::Job;
use super::lengths;
use crate::data::{Inputs, pick};
use crate::embedding::Images;
use crate::error::ensure;
use crate::kernel::{self, Kernel};
use crate::learner::gp::Evidence;
use crate::learner::tails::{self, Tails};
use crate::learner::{Sample, Tuning};
use crate::memory::Footprint;
use crate::select::{OutOfFold, Split};
use crate::spec::tidy;
use crate::stats::{argmax, moments};
use crate::{ErrorKind, Result, Run, Spec, Trial, parallel, select};

/// Gamma is multiplied and divided by this factor, at most this many times, while that helps.
struct Stride {
    factor: f64,
    steps: usize,
}

/// A density has had no search, so it first walks far enough to bracket the peak. From there on,
/// and for a Gaussian process from the start, each step is the square root of the one before.
const DENSITY_STRIDES: &[Stride] = &[
    Stride {
        factor: 4.0,
        steps: 8,
    },
    Stride {
        factor: 2.0,
        steps: 1,
    },
    Stride {
        factor: 1.41,
        steps: 1,
    },
    Stride {
        factor: 1.19,
        steps: 1,
    },
];
const EVIDENCE_STRIDES: &[Stride] = &[
    Stride {
        factor: 2.0,
        steps: 1,
    },
    Stride {
        factor: 1.41,
        steps: 1,
    },
];
/// Gammas within this ratio of each other are the same candidate, rounded differently.
const SAME_GAMMA: f64 = 0.03;

/// Gives the learner's best parameters under a kernel, and their likelihood.
type Likelihood<'a> = dyn Fn(&Spec, &Run) -> Result<(Spec, f64)> + Sync + 'a;

/// Settles in `choice` what a likelihood can, and gives the images under its embedding. Most
/// learners have none.
pub(super) fn refine<'j>(
    job: &'j Job,
    choice: &mut Choice,
    images: Images<'j>,
    run: &Run,
) -> Result<Images<'j>> {
    choose_bandwidth(job, choice, &images, run)?;
    match lengths::choose(job, choice, &run.quietly()) {
        Ok(scaled) => Ok(scaled.unwrap_or(images)),
        // One bandwidth for all columns is still a model.
        Err(error) if error.kind() == ErrorKind::Memory => Ok(images),
        Err(error) => Err(error),
    }
}

fn choose_bandwidth(job: &Job, choice: &mut Choice, images: &Images, run: &Run) -> Result<()> {
    let climb = Climb {
        job,
        choice,
        images,
        run: &run.quietly(),
    };
    let trials = match job.learner.tuning() {
        Tuning::Evidence => climb.by_evidence()?,
        Tuning::Likelihood => climb.by_held_out_density()?,
        _ => Vec::new(),
    };
    if let Some(best) = best_of(&trials) {
        choice.kernel = best.kernel.clone();
        choice.learner = Some(best.learner.clone());
        choice.score = Some(best.score);
        choice.trials.extend(trials);
    }
    Ok(())
}

/// The first of the likeliest.
fn best_of(trials: &[Trial]) -> Option<&Trial> {
    let scores: Vec<f64> = trials.iter().map(|trial| trial.score).collect();
    trials.get(argmax(&scores))
}

struct Climb<'a> {
    job: &'a Job<'a>,
    choice: &'a Choice,
    images: &'a Images<'a>,
    run: &'a Run,
}

impl Climb<'_> {
    /// Whether the kernel has a gamma that the user left to the data.
    fn is_gamma_open(&self) -> bool {
        self.job.options.search
            && self.job.kernel.get("gamma").is_none()
            && self.choice.kernel.get("gamma").is_some()
    }

    /// Finds a Gaussian process's noise and, after a search, a finer gamma.
    fn by_evidence(&self) -> Result<Vec<Trial>> {
        let job = self.job;
        let searched = self.choice.learner.as_ref();
        if searched.is_none() && job.learner_spec.get("noise").is_some() {
            return Ok(Vec::new());
        }
        let sample = job.tuning_sample();
        let likelihood = |kernel: &Spec, run: &Run| {
            let gram = self
                .images
                .gram(&Kernel::new(kernel)?, job.tile_precision)?;
            Evidence::new(&*gram, &sample, run)?.maximise(searched.unwrap_or(&job.learner_spec))
        };
        let moves = searched.is_some() && self.is_gamma_open();
        let strides = if moves { EVIDENCE_STRIDES } else { &[] };
        self.ascend(vec![self.choice.kernel.clone()], strides, &likelihood)
    }

    /// Finds the kernel under which a density gives held-out examples the highest likelihood.
    fn by_held_out_density(&self) -> Result<Vec<Trial>> {
        let job = self.job;
        let listed = job.kernel.listed();
        if !self.is_gamma_open() && listed.is_none() {
            return Ok(Vec::new());
        }
        let sample = job.tuning_sample();
        let duplicates = duplicate_groups(job.inputs(), sample.rows);
        let grouped = Sample {
            groups: sample.groups.or(Some(&duplicates)),
            ..sample
        };
        let folds = job.folds(&grouped, 1, "tuning", self.run);

        let volume = Volume::new(job, &self.choice.composite);
        let grid = kernel::grid(&job.kernel, &self.images.geometries(&job.kernel, self.run)?)?;
        let mut kernels: Vec<Spec> = grid.start().iter().map(|point| grid.at(point)).collect();
        kernels.retain(|kernel| volume.log_integral(kernel).is_some());
        if kernels.is_empty() || folds.is_empty() {
            ensure!(
                listed.is_none(),
                usage: "there is no likelihood to choose by; give `{}` one value",
                listed.unwrap_or_default()
            );
            return Ok(Vec::new());
        }

        let learner_spec = job.learner_outline().usual();
        let likelihood = |kernel: &Spec, run: &Run| {
            let mean_log = self.mean_log_mixture(kernel, &learner_spec, &sample, &folds, run)?;
            let log_integral = volume.log_integral(kernel).unwrap_or(0.0);
            Ok((learner_spec.clone(), mean_log - log_integral))
        };
        let strides = if self.is_gamma_open() {
            DENSITY_STRIDES
        } else {
            &[]
        };
        self.ascend(kernels, strides, &likelihood)
    }

    /// The weighted mean, over the examples that `folds` hold out, of the logarithm of a density's
    /// mixture.
    fn mean_log_mixture(
        &self,
        kernel: &Spec,
        learner_spec: &Spec,
        sample: &Sample,
        folds: &[Split],
        run: &Run,
    ) -> Result<f64> {
        let job = self.job;
        let gram_of = |kernel: &Kernel, precision| self.images.gram(kernel, precision);
        let gram = gram_of(&Kernel::new(kernel)?, job.tile_precision)?;
        let held_out = select::out_of_fold(job.learner, learner_spec, &*gram, sample, folds, run)?;
        let Some(OutOfFold { rows, values, .. }) = held_out else {
            return Ok(f64::MIN);
        };
        let mut logarithms = Vec::new();
        let mut far = FxHashSet::default();
        for (&row, &value) in rows.iter().zip(values.values()) {
            if tails::underflows(value) {
                far.insert(row);
            } else {
                logarithms.push((value.ln(), sample.weights[row]));
            }
        }
        if !far.is_empty() {
            // There the Parzen estimate stands in for a sparse one, whose centres are not kept.
            let tails = Tails::new(kernel, &gram_of)?;
            for Split { train, test } in folds {
                let total = sample.weight(train);
                let share = |&row: &usize| (row, sample.weights[row] / total);
                let terms: Vec<_> = train.iter().map(share).collect();
                let mut columns = test.clone();
                columns.retain(|row| far.contains(row));
                let found = tails.log_mixture(&terms, &columns, run)?;
                logarithms.extend(found.into_iter().zip(pick(sample.weights, &columns)));
            }
        }
        let (mean, _) = moments(logarithms.into_iter());
        Ok(mean)
    }

    /// Tries `kernels`, and then moves the best one's gamma by each of `strides` in turn.
    fn ascend(
        &self,
        kernels: Vec<Spec>,
        strides: &[Stride],
        likelihood: &Likelihood,
    ) -> Result<Vec<Trial>> {
        let results = self.try_kernels(&kernels, likelihood)?;
        let mut trials: Vec<Trial> = results.iter().flatten().cloned().collect();
        if trials.is_empty() {
            // They all failed, so this gives the first one's error.
            return results.into_iter().collect();
        }
        for stride in strides {
            for _ in 0..stride.steps {
                let kernels = untried_neighbours(&trials, stride.factor)?;
                // A gamma at which the kernel overflows or diverges is no candidate.
                trials.extend(
                    self.try_kernels(&kernels, likelihood)?
                        .into_iter()
                        .flatten(),
                );
            }
        }
        Ok(trials)
    }

    /// The trial of each kernel, or why it failed. Only cancellation fails them all.
    fn try_kernels(&self, kernels: &[Spec], likelihood: &Likelihood) -> Result<Vec<Result<Trial>>> {
        let try_kernel = |kernel: &Spec, run: &Run| {
            let trial = likelihood(kernel, run).map(|(learner, score)| Trial {
                embedding: self.choice.composite.spec(),
                kernel: kernel.clone(),
                learner,
                score,
                complete: true,
            });
            run.check()?;
            Ok(trial)
        };
        let footprint = Footprint {
            shared: self.images.bytes(),
            each: self.job.learner.workspace(self.job.tuning_rows.len()),
        };
        parallel::try_map_within(kernels, footprint, self.run, try_kernel)
    }
}

/// The best kernel of `trials` with its gamma multiplied and divided by `factor`, if not yet tried.
fn untried_neighbours(trials: &[Trial], factor: f64) -> Result<Vec<Spec>> {
    let mut kernels = Vec::new();
    let Some(best) = best_of(trials) else {
        return Ok(kernels);
    };
    let best_gamma: f64 = best.kernel.value("gamma")?;
    for gamma in [best_gamma * factor, best_gamma / factor] {
        let mut tried = trials
            .iter()
            .flat_map(|trial| trial.kernel.value::<f64>("gamma"));
        if !tried.any(|tried| (tried / gamma - 1.0).abs() < SAME_GAMMA) {
            kernels.push(best.kernel.clone().with("gamma", tidy(gamma)));
        }
    }
    Ok(kernels)
}

/// For each of `rows`, a name that equal vectors share. Holding those out together keeps the
/// likelihood of rounded data from growing without end as the bandwidth shrinks.
fn duplicate_groups(inputs: &Inputs, rows: &[usize]) -> Vec<String> {
    let mut names = vec![String::new(); inputs.len()];
    for &row in rows {
        let (indices, values) = match inputs {
            Inputs::Dense(matrix) => (&[][..], matrix.row(row)),
            Inputs::Sparse(sparse) => sparse.row(row),
            _ => continue,
        };
        let bits: Vec<u64> = values.iter().map(|value| value.to_bits()).collect();
        names[row] = FxBuildHasher.hash_one((indices, bits)).to_string();
    }
    names
}
