//! How a Gaussian process's errors at several examples go together.

use super::Model;
use crate::data::{Dataset, Matrix};
use crate::learner::Calibration;
use crate::stage::Stage;
use crate::{Context, Error, Result, Run, gram};

/// The matrices of f64, with an entry for each pair of new examples, beside one for each target.
const MATRICES: usize = 2;

impl Model {
    /// The posterior covariance of a Gaussian process's function between the examples of `data`,
    /// without the noise. There is a matrix for each target.
    pub fn covariances(&self, data: &Dataset, context: &Context) -> Result<Vec<Matrix>> {
        let Some(Calibration::Posterior(posterior)) = &self.head.calibration else {
            return Err(Error::usage(
                "this model has no posterior; that needs the learner `gp`, \
                 and examples that are not precomputed kernel values",
            ));
        };
        let encoder = &self.encoder;
        let run = &encoder.run(context);
        let count = data.inputs.len();
        let columns = (MATRICES + posterior.variances.rows()) * count + 2 * self.support().len();
        run.afford(
            8.0 * count as f64 * columns as f64,
            &format!("the covariance of {count} examples"),
            "ask for fewer at once",
        )?;
        let [embedding, solving] = run.stages([Stage::EmbedNew, Stage::Solve]);
        let all: Vec<usize> = (0..count).collect();
        let untracked = &run.untracked();
        context.install(|| {
            encoder.prepare(data, untracked, |inputs| {
                let across = encoder.gram(inputs, &embedding)?;
                let images = encoder.composite.embed(inputs, untracked)?;
                let among_new = images.gram(&encoder.kernel, encoder.tile_precision)?;
                let prior = gram::entries(&*among_new, &all, &all, true, untracked)?;
                let among_support = |run: &Run| encoder.among_support(run);
                posterior.covariances(&*across, prior, among_support, &solving)
            })
        })
    }
}
