//! The first stage: scaled examples, the candidates for them, and the checks that need no kernel
//! values.

use std::borrow::Cow;

use super::training_set::TrainingSet;
use crate::alignment::Alignment;
use crate::data::{Dataset, Inputs, Task, pick};
use crate::defaults::{self, Compose};
use crate::error::ensure;
use crate::kernel::{self, Kernel};
use crate::learner::{Learner, Sample, Scales, Tuning};
use crate::random::Random;
use crate::scaler::Scaler;
use crate::scoring::Goal;
use crate::select::{self, Split};
use crate::spec::Grid;
use crate::stage::Stage;
use crate::stats::dot;
use crate::{Options, Precision, Rank, Result, Run, Scale, Spec};

/// The most examples that a search or a calibration uses, so that it takes seconds.
const MOST_TUNED: usize = 6000;
/// The same for a learner whose time is cubic in the examples.
const MOST_TUNED_CUBIC: usize = 1500;
/// The same where only ridge's penalty is tuned, by one eigendecomposition.
const MOST_TUNED_PENALTY: usize = 2000;
/// The bytes that it takes for each entry of its matrix, with the matrix itself.
const PENALTY_BYTES: usize = 56;
/// With fewer examples, a fold has too little to learn from for its score to mean anything.
const FEWEST_EXAMPLES: usize = 4;
/// The inner products of vectors of a larger squared norm lose more than 0.01 to f32.
const LONGEST_IN_SINGLE: f64 = 1e5;

/// Whether these are vectors whose inner products f32 cannot resolve, as with unscaled columns.
fn has_long_vectors(inputs: &Inputs) -> bool {
    let is_long = |values: &[f64]| dot(values, values) > LONGEST_IN_SINGLE;
    match inputs {
        Inputs::Dense(matrix) => matrix.iter().any(is_long),
        Inputs::Sparse(sparse) => (0..sparse.len()).any(|i| is_long(sparse.row(i).1)),
        _ => false,
    }
}

/// A fit that is ready to start. Once its views are composed, no stage changes it.
pub(super) struct Job<'a> {
    pub(super) data: &'a Dataset,
    pub(super) options: &'a Options,
    pub(super) training_set: TrainingSet<'a>,
    /// The number of examples with a weight above 0, before any copies were merged.
    pub(super) examples: usize,
    pub(super) goal: Goal,
    pub(super) alignment: Option<Alignment>,
    pub(super) scaler: Scaler,
    /// The training set's inputs after scaling, if that changes them.
    scaled: Option<Inputs>,
    /// The rows that it learns from: all those of the training set, unless it is
    /// [made for some](Self::on_rows).
    rows: Vec<usize>,
    /// Those that tune and calibrate: all, unless they are too many.
    pub(super) tuning_rows: Vec<usize>,
    /// What makes the embedding and the kernel, if they are the default sum of views.
    pub(super) composer: Option<Compose>,
    /// The grids of the embeddings that compete. A sum of views has none until it is composed.
    pub(super) embeddings: Vec<Grid>,
    /// The kernel, with what the user left open still open.
    pub(super) kernel: Spec,
    pub(super) learner: &'static Learner,
    /// The learner's parameters, likewise.
    pub(super) learner_spec: Spec,
    /// The rank of the low-rank route, or `None` for exact training.
    pub(super) rank: Option<usize>,
    /// The precision of explicit vectors' tiles.
    pub(super) tile_precision: Precision,
    /// Whether there are several candidates to choose from by cross-validation.
    pub(super) needs_search: bool,
    /// Whether those differ in their embedding or kernel, and not only in the learner.
    is_space_open: bool,
    /// Whether ridge's penalty is left to a stage of its own.
    pub(super) tunes_penalty: bool,
    /// Whether that stage raises the rank for as long as it pays.
    pub(super) grows_rank: bool,
}

impl<'a> Job<'a> {
    pub(super) fn prepare(data: &'a Dataset, options: &'a Options, run: &Run) -> Result<Self> {
        Self::new(data, options, options.search, run)
    }

    /// The same with a row for each example that has a weight, in their order. Merged copies could
    /// not take different labels or folds.
    pub(super) fn prepare_unmerged(
        data: &'a Dataset,
        options: &'a Options,
        run: &Run,
    ) -> Result<Self> {
        Self::new(data, options, false, run)
    }

    fn new(
        data: &'a Dataset,
        options: &'a Options,
        merges_copies: bool,
        run: &Run,
    ) -> Result<Self> {
        let task = options.task_for(data, run)?;
        // A table's views scale its columns themselves, and are weighed for ridge. Whoever names a
        // scale or a learner gets the vectors as they are.
        let is_table = matches!(data.inputs, Inputs::Dense(_));
        let wants_vectors = is_table && (options.scale.is_some() || options.learner.is_some());
        let takes_default = options.leaves_space_open()
            && (task != Task::Describe || options.describes_by_views)
            && !wants_vectors;
        let composer = takes_default
            .then(|| defaults::composer(&data.inputs))
            .flatten();
        let on_views =
            composer.is_some() || options.kernel.as_ref().is_some_and(Kernel::is_on_views);
        let (learner, learner_spec) = options.learner_for(task, on_views)?;
        let is_ridge = learner.tuning() == Tuning::LeaveOut;
        let tunes_penalty = options.search && is_ridge && (on_views || task == Task::Classify);
        let mut training_set = TrainingSet::new(data, learner.task, options)?;
        let alignment = training_set.align(data, learner.task, run)?;
        let examples = training_set.inputs.len();
        // To a likelihood, a weight is a precision and no count.
        if merges_copies && matches!(learner.tuning(), Tuning::Folds | Tuning::LeaveOut) {
            training_set = training_set.merge_copies(data.weights().is_some());
        }
        let goal = options.goal(
            learner.task,
            training_set.targets.as_ref(),
            &training_set.counts,
        )?;
        let size = training_set.inputs.len();
        let may_grow = options.search && is_ridge;
        let rank = if may_grow {
            options.rank.resolve_growing(size, run)
        } else {
            options.rank.resolve(size, learner.cubic, run)
        };

        let scaler = Scaler::learn(
            &training_set.inputs,
            &training_set.counts,
            options
                .scale
                .or((is_table && takes_default).then_some(Scale::None)),
            run,
        )?;
        let scaled = match scaler.apply(&training_set.inputs)? {
            Cow::Owned(scaled) => Some(scaled),
            Cow::Borrowed(_) => None,
        };
        let inputs = scaled.as_ref().unwrap_or(&training_set.inputs);
        let kernel = options.kernel_for(inputs.kind())?;
        let may_search = options.search && learner.task != Task::Describe;
        let embedding = options.embedding.as_ref();
        let catalogue = options.catalogue();
        let embeddings = match composer {
            Some(_) => Vec::new(),
            None => catalogue.grids(embedding, inputs, may_search, &run.untracked())?,
        };

        let most_tuned = if tunes_penalty {
            MOST_TUNED_PENALTY.min((run.memory() / PENALTY_BYTES).isqrt())
        } else if learner.cubic {
            MOST_TUNED_CUBIC
        } else {
            MOST_TUNED
        };
        let targets = training_set.targets.as_ref();
        let random = &mut Random::new(run.seed, "subsample");
        let tuning_rows = select::subsample(size, most_tuned, targets, random);

        // A factorisation magnifies the rounding of f32, and the tails of a density underflow in
        // it. The low-rank route of a sum of views drops far more than that rounding.
        let is_factorised = learner.cubic && !(tunes_penalty && rank.is_some());
        let needs_double = is_factorised
            || learner.tuning() == Tuning::Likelihood
            || (kernel.name() == "linear" && has_long_vectors(inputs));
        let mut job = Self {
            data,
            options,
            training_set,
            examples,
            goal,
            alignment,
            scaler,
            scaled,
            rows: (0..size).collect(),
            tuning_rows,
            composer,
            embeddings,
            kernel,
            learner,
            learner_spec,
            rank,
            tile_precision: if needs_double {
                Precision::Double
            } else {
                run.precision
            },
            needs_search: false,
            is_space_open: false,
            tunes_penalty,
            grows_rank: may_grow && options.rank == Rank::Auto && rank.is_some(),
        };
        job.check_learner()?;
        if may_search {
            job.is_space_open = !job.is_space_fixed()?;
            job.needs_search = job.is_space_open || !job.is_learner_fixed();
        } else {
            job.refuse_lists()?;
        }
        let needs_folds = job.needs_search || job.tunes_penalty || options.calibrate;
        job.training_set.check_classes(needs_folds, run)?;
        Ok(job)
    }

    /// The same job on only these `rows`, where each row has the label of its entry in `sources`.
    pub(super) fn on_rows(&self, rows: Vec<usize>, sources: &[usize], run: &Run) -> Job<'_> {
        let training_set = self.training_set.relabelled(self.inputs(), sources);
        let targets = training_set
            .targets
            .as_ref()
            .map(|targets| targets.select(&rows));
        let random = &mut Random::new(run.seed, "subsample");
        let tuned = select::subsample(rows.len(), self.tuning_rows.len(), targets.as_ref(), random);
        Job {
            training_set,
            alignment: None,
            scaler: Scaler::None,
            scaled: None,
            tuning_rows: pick(&rows, &tuned),
            rows,
            embeddings: Vec::new(),
            kernel: self.kernel.clone(),
            learner_spec: self.learner_spec.clone(),
            ..*self
        }
    }

    /// Whether labels choose among embeddings or kernels, apart from what a default does as it
    /// composes its views.
    pub(super) fn searches_kernel(&self) -> bool {
        self.is_space_open || self.learner.tuning() == Tuning::Evidence
    }

    /// Whether all the rows that it learns from also tune it.
    pub(super) fn tunes_on_all(&self) -> bool {
        self.tuning_rows.len() == self.rows.len()
    }

    /// The examples, scaled.
    pub(super) fn inputs(&self) -> &Inputs {
        self.scaled.as_ref().unwrap_or(&self.training_set.inputs)
    }

    /// What the model is trained on.
    pub(super) fn sample(&self) -> Sample<'_> {
        Sample {
            rank: self.rank,
            ..self.training_set.sample(&self.rows, self.options)
        }
    }

    /// What it is tuned and calibrated on, always by exact training.
    pub(super) fn tuning_sample(&self) -> Sample<'_> {
        self.training_set.sample(&self.tuning_rows, self.options)
    }

    /// The stage that trains on all the examples.
    pub(super) fn solving_stage(&self) -> Stage {
        match self.rank {
            None if self.learner.cubic => Stage::Factorise(self.rows.len()),
            _ => Stage::Solve,
        }
    }

    pub(super) fn needs_calibration(&self) -> bool {
        self.options.calibrate && self.learner.task != Task::Describe
    }

    /// Whether there are examples and groups enough to hold some out. If not, it says so.
    pub(super) fn can_hold_out(&self, run: &Run) -> bool {
        let sample = self.tuning_sample();
        let can = sample.rows.len() >= FEWEST_EXAMPLES
            && !self.folds(&sample, 1, "tuning", run).is_empty();
        if !can {
            run.warn(
                "there are too few examples or groups to cross-validate, \
                 so open parameters take their usual values",
            );
        }
        can
    }

    /// Cuts `sample` into folds, `repeats` times over. Each `purpose` has its own random stream.
    pub(super) fn folds(
        &self,
        sample: &Sample,
        repeats: usize,
        purpose: &str,
        run: &Run,
    ) -> Vec<Split> {
        let Sample {
            rows,
            targets,
            groups,
            ..
        } = *sample;
        let random = &mut Random::new(run.seed, purpose);
        let mut splits = Vec::new();
        for _ in 0..repeats {
            splits.extend(select::splits(
                rows,
                targets,
                groups,
                self.options.folds,
                random,
            ));
        }
        splits
    }

    /// The learner's grid before any kernel values give it a scale. Its shape is the final one.
    pub(super) fn learner_outline(&self) -> Grid {
        let unit_scales = Scales {
            spread: 1.0,
            target: 1.0,
        };
        (self.learner.grid)(&self.learner_spec, &unit_scales)
    }

    /// Refuses a learner that cannot work with this kernel, loss or sample.
    fn check_learner(&self) -> Result<()> {
        let name = self.learner.name;
        let kernels = kernel::outline(&self.kernel)?;
        ensure!(
            !self.learner.cubic || Kernel::new(&kernels.usual())?.is_definite(),
            usage: "`{name}` needs a positive definite kernel, which `{}` is not; \
                    use another kernel, or an SVM learner",
            self.kernel
        );
        ensure!(
            self.options.loss.is_none() || self.learner.takes_loss(),
            usage: "`{name}` has a loss of its own; \
                    to use yours, set the learner to `risk` or `risk-classifier`"
        );
        let learners = self.learner_outline();
        if learners.is_fixed() {
            (self.learner.feasible)(&learners.usual(), &self.sample())?;
        }
        Ok(())
    }

    fn is_space_fixed(&self) -> Result<bool> {
        Ok(self.composer.is_some()
            || (self.embeddings.len() == 1
                && self.embeddings[0].is_fixed()
                && kernel::outline(&self.kernel)?.is_fixed()))
    }

    fn is_learner_fixed(&self) -> bool {
        if self.tunes_penalty {
            let others = self.learner_spec.clone().without("alpha");
            others.listed().is_none()
        } else {
            self.learner_outline().is_fixed()
        }
    }

    /// Refuses a list of values that nothing will choose from.
    fn refuse_lists(&self) -> Result<()> {
        // A density chooses its kernel by likelihood, which needs no labels.
        let chooses_kernel = self.options.search && self.learner.tuning() == Tuning::Likelihood;
        let specs = [
            self.options.embedding.as_ref(),
            Some(&self.kernel).filter(|_| !chooses_kernel),
            Some(&self.learner_spec),
        ];
        let listed = specs.into_iter().flatten().find_map(Spec::listed);
        ensure!(
            listed.is_none(),
            usage: "`{}` is fitted without a search, which needs labels and a self-tuning fit; \
                    give `{}` one value",
            self.learner.name,
            listed.unwrap_or_default()
        );
        Ok(())
    }
}
