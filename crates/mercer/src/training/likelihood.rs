//! Bandwidths by likelihood: the marginal one of a Gaussian process, and the held-out one of a density.
//!
//! A likelihood is smooth in gamma, and telling enough to fix it between the rungs of the search's ladder.

use std::f64::consts::PI;
use std::hash::BuildHasher;

use libm::lgamma;

use super::job::Job;
use crate::data::Inputs;
use crate::embedding::{Composite, Images};
use crate::kernel::{self, Kernel};
use crate::learner::gp::Evidence;
use crate::learner::{Link, Sample, Scales, Tuning};
use crate::scaler::Scaler;
use crate::spec::tidy;
use crate::{ErrorKind, Result, Run, Spec, Trial, parallel, select};

/// The most steps of one size that a climb takes.
const STEPS: usize = 8;

/// The space that a density lives in: its dimension, and the logarithm of what scaling multiplies volumes by. Only
/// plain vectors have one.
pub(super) struct Volume(Option<(f64, f64)>);

impl Volume {
    pub(super) fn new(inputs: &Inputs, scaler: &Scaler, composite: &Composite) -> Self {
        let plain = matches!(&composite.terms[..], [term] if term.spec.name() == "identity" && !term.normalize && term.weight == 1.0);
        let stretch = match scaler {
            Scaler::Columns(columns) => columns.iter().map(|column| column.1.ln()).sum(),
            Scaler::Indices(factors) => factors.values().map(|factor| factor.ln()).sum(),
            _ => 0.0,
        };
        Self(match inputs {
            Inputs::Dense(matrix) if plain => Some((matrix.columns() as f64, stretch)),
            Inputs::Sparse(sparse) if plain => Some((
                sparse
                    .parts()
                    .1
                    .iter()
                    .collect::<rustc_hash::FxHashSet<_>>()
                    .len() as f64,
                stretch,
            )),
            _ => None,
        })
    }

    /// The logarithm of the integral of `kernel` in the data's own units, if that is finite.
    fn of(&self, kernel: &Spec) -> Option<f64> {
        let ((dim, stretch), gamma) = (self.0?, kernel.value::<f64>("gamma").ok()?);
        let normal = dim / 2.0 * (PI / gamma).ln();
        let scaled = match kernel.name() {
            "gaussian" | "rbf" => normal,
            "laplace" => {
                normal - dim / 2.0 * gamma.ln() + lgamma(dim + 1.0) - lgamma(dim / 2.0 + 1.0)
            }
            "student" => {
                let alpha = kernel
                    .value::<f64>("alpha")
                    .ok()
                    .filter(|&alpha| alpha > dim / 2.0)?;
                normal + lgamma(alpha - dim / 2.0) - lgamma(alpha)
            }
            _ => return None,
        };
        Some(scaled - stretch)
    }

    /// What turns a mixture of `kernel` into a density, or else into a novelty score.
    pub(super) fn link(&self, kernel: &Spec, run: &Run) -> Link {
        let Some(log_volume) = self.of(kernel) else {
            run.note("a density needs plain vectors and a kernel with a finite integral, so this model gives a novelty score");
            return Link::Novelty;
        };
        Link::Density { log_volume }
    }
}

/// For each of `rows`, a name that equal vectors share. Holding those out together keeps the likelihood of rounded data
/// from growing without end as the bandwidth shrinks.
fn twins(inputs: &Inputs, rows: &[usize]) -> Vec<String> {
    let mut names = vec![String::new(); inputs.len()];
    for &row in rows {
        let (indices, values) = match inputs {
            Inputs::Dense(matrix) => (&[][..], matrix.row(row)),
            Inputs::Sparse(sparse) => sparse.row(row),
            _ => continue,
        };
        let bits: Vec<u64> = values.iter().map(|value| value.to_bits()).collect();
        names[row] = rustc_hash::FxBuildHasher
            .hash_one((indices, bits))
            .to_string();
    }
    names
}

/// The kernels that were tried, each with its learner and its likelihood. There is at least one.
pub(super) struct Tuned(Vec<(Spec, Spec, f64)>);

impl Tuned {
    fn best(&self) -> usize {
        crate::stats::argmax(&self.0.iter().map(|tried| tried.2).collect::<Vec<_>>())
    }

    /// The best, and all.
    pub(super) fn into_trials(self, embedding: &Spec) -> (Trial, Vec<Trial>) {
        let trial = |(kernel, learner, score)| Trial {
            embedding: embedding.clone(),
            kernel,
            learner,
            score,
            complete: true,
        };
        let (best, trials) = (
            self.best(),
            self.0.into_iter().map(trial).collect::<Vec<_>>(),
        );
        (trials[best].clone(), trials)
    }

    /// Scores `kernels`. Then, for each of `factors` in turn, it multiplies or divides gamma by that while it helps.
    fn climb(
        kernels: Vec<Spec>,
        factors: &[f64],
        score: impl Fn(&Spec) -> Result<(Spec, f64)> + Sync,
    ) -> Result<Self> {
        let one = |kernel: Spec| score(&kernel).map(|(learner, score)| (kernel, learner, score));
        let mut tuned = Self(parallel::try_map(kernels, one)?);
        for (round, factor) in factors.iter().enumerate() {
            // After the first round the peak is bracketed, so one step of each smaller size is enough.
            for _ in 0..if round == 0 && *factor > 2.0 {
                STEPS
            } else {
                1
            } {
                let kernel = &tuned.0[tuned.best()].0;
                let gamma: f64 = kernel.value("gamma")?;
                let near = |tried: &Spec, own: f64| {
                    tried
                        .value::<f64>("gamma")
                        .is_ok_and(|g| (g / own - 1.0).abs() < 0.03)
                };
                let fresh = [gamma * factor, gamma / factor].into_iter();
                let fresh = fresh.filter(|&own| !tuned.0.iter().any(|tried| near(&tried.0, own)));
                let fresh: Vec<Spec> = fresh
                    .map(|own| kernel.clone().with("gamma", tidy(own)))
                    .collect();
                for result in parallel::map(fresh, one) {
                    match result {
                        // A gamma at which the kernel overflows or diverges is no candidate.
                        Err(error) if error.kind() == ErrorKind::Data => {}
                        result => tuned.0.push(result?),
                    }
                }
            }
        }
        Ok(tuned)
    }
}

impl Job<'_> {
    /// Settles what a likelihood can, given the kernel so far and the learner that a search chose, if one ran.
    pub(super) fn maximise_likelihood(
        &self,
        (kernel, chosen): (&Spec, Option<&Spec>),
        (inputs, images): (&Inputs, &Images),
        volume: &Volume,
        sample: &Sample,
        run: &Run,
    ) -> Result<Option<Tuned>> {
        let ((learner, given), run) = (&self.learner, &run.quietly());
        let open = self.options.search
            && self.kernel.get("gamma").is_none()
            && kernel.get("gamma").is_some();
        let factors = |all: &'static [f64]| if open { all } else { &[] };
        let gram = |kernel: &Spec| images.gram(&Kernel::new(kernel)?, self.precision);
        match learner.tuning() {
            Tuning::Evidence if chosen.is_some() || given.get("noise").is_none() => {
                let score = |kernel: &Spec| {
                    Evidence::new(&*gram(kernel)?, sample, run)?.maximise(chosen.unwrap_or(given))
                };
                let factors = if chosen.is_some() {
                    factors(&[2.0, 1.41])
                } else {
                    &[]
                };
                Tuned::climb(vec![kernel.clone()], factors, score).map(Some)
            }
            Tuning::Likelihood if open || self.kernel.listed().is_some() => {
                let twins = twins(inputs, sample.rows);
                let folds = self.folds(
                    &Sample {
                        groups: sample.groups.or(Some(&twins)),
                        ..*sample
                    },
                    1,
                    "tuning",
                    run,
                );
                let spec = (learner.grid)(
                    given,
                    &Scales {
                        spread: 1.0,
                        target: 1.0,
                    },
                )
                .usual();
                let grid = kernel::grid(&self.kernel, &images.geometries(&self.kernel, run)?)?;
                let mut kernels: Vec<Spec> =
                    grid.start().iter().map(|point| grid.at(point)).collect();
                kernels.retain(|kernel| volume.of(kernel).is_some() && !folds.is_empty());
                if kernels.is_empty() {
                    let listed = self.kernel.listed();
                    crate::error::ensure!(listed.is_none(), usage: "there is no likelihood to choose by; give `{}` one value", listed.unwrap_or_default());
                    return Ok(None);
                }
                let score = |kernel: &Spec| {
                    let held = select::out_of_fold(
                        (learner, &spec),
                        &*gram(kernel)?,
                        sample,
                        &folds,
                        run,
                    )?;
                    let mean = held.map_or(f64::MIN, |(_, rows, values)| {
                        let logs = values.values().iter().map(|value| value.max(1e-300).ln());
                        crate::stats::moments(logs.zip(rows.iter().map(|&row| sample.weights[row])))
                            .0
                    });
                    Ok((spec.clone(), mean - volume.of(kernel).unwrap_or(0.0)))
                };
                Tuned::climb(kernels, factors(&[4.0, 2.0, 1.41, 1.19]), score).map(Some)
            }
            _ => Ok(None),
        }
    }
}
