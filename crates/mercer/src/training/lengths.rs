//! Whether a Gaussian process on vectors gives each column a length scale of its own.

use super::choice::Choice;
use super::job::Job;
use crate::data::{Inputs, pick};
use crate::embedding::{Applied, Images, scaled_by};
use crate::kernel::Kernel;
use crate::learner::gp::{Evidence, likeliest_lengths};
use crate::learner::{Sample, Tuning};
use crate::random::Random;
use crate::spec::tidy;
use crate::{Result, Run, Trial};

/// The most examples that the lengths are learned from, since each of some 30 steps inverts their
/// matrix.
const MOST_EXAMPLES: usize = 800;
/// With more columns than this, so few examples cannot tell their lengths.
const MOST_COLUMNS: usize = 200;

/// Puts a length for each column in place of the one bandwidth of `choice`, and gives the new
/// images, if the user left that open and the likelihood gains enough.
pub(super) fn choose<'j>(
    job: &'j Job,
    choice: &mut Choice,
    run: &Run,
) -> Result<Option<Images<'j>>> {
    let is_open = job.learner.tuning() == Tuning::Evidence
        && job.options.search
        && job.options.embedding.is_none()
        && job.kernel.get("gamma").is_none()
        && choice.composite.spec().name() == "identity"
        && matches!(choice.kernel.name(), "gaussian" | "rbf");
    let (true, Inputs::Dense(vectors), Some(score)) = (is_open, job.inputs(), choice.score) else {
        return Ok(None);
    };
    if !(2..=MOST_COLUMNS).contains(&vectors.columns()) {
        return Ok(None);
    }

    let sample = job.tuning_sample();
    let drawn = Random::new(run.seed, "lengths").sample(sample.rows.len(), MOST_EXAMPLES);
    let few = Sample {
        rows: &pick(sample.rows, &drawn),
        ..sample
    };
    let lengths = likeliest_lengths(vectors, &few, &job.learner_spec, run)?;
    let rounded: Vec<f64> = lengths
        .into_iter()
        .flat_map(|length| tidy(length).parse())
        .collect();

    let catalogue = job.options.catalogue();
    let Applied { composite, images } =
        catalogue.apply(&scaled_by(&rounded), job.inputs(), None, run)?;
    let kernel = choice.kernel.clone().with("gamma", 0.5);
    let gram = images.gram(&Kernel::new(&kernel)?, job.tile_precision)?;
    let (learner, likelihood) = Evidence::new(&*gram, &sample, run)?.maximise(&job.learner_spec)?;

    // Each further parameter must gain a log-likelihood of 1, by Akaike's criterion.
    let labels = sample.rows.len() * sample.values()?.columns();
    if (likelihood - score) * labels as f64 <= (vectors.columns() - 1) as f64 {
        return Ok(None);
    }
    choice.trials.push(Trial {
        embedding: composite.spec(),
        kernel: kernel.clone(),
        learner: learner.clone(),
        score: likelihood,
        complete: true,
    });
    choice.composite = composite;
    choice.kernel = kernel;
    choice.learner = Some(learner);
    choice.score = Some(likelihood);
    Ok(Some(images))
}
