//! Ridge's penalty on a fixed kernel, by closed-form leave-one-out.
//!
//! One eigendecomposition serves every penalty and every class. So unlike the search, this can
//! afford a fine ladder.

use crate::data::{Matrix, pick};
use crate::gram::Gram;
use crate::learner::{Bias, Learner, Logits, RidgePath, Sample, Scales, ridge_link};
use crate::scoring::{Case, Goal, HeldOut};
use crate::spec::tidy;
use crate::{Result, Run, Spec, sort};

/// The first penalties tried are these powers of ten, times the spread of the examples. The largest
/// leaves almost a constant, and the smallest almost interpolates.
const DECADES: std::ops::RangeInclusive<i32> = -8..=3;
/// Then the best one is multiplied and divided by these powers of ten in turn.
const REFINEMENTS: [f64; 2] = [0.5, 0.25];

/// The loss flattens out towards a penalty of 0. Asking for this share of it in gain stops short of
/// there, which is steadier and as accurate.
const LEAST_GAIN: f64 = 1e-3;

/// What is to be tuned.
pub(crate) struct PenaltySearch<'a> {
    pub(crate) learner: &'static Learner,
    /// Its `alpha` may be open, one value or a list.
    pub(crate) spec: &'a Spec,
    pub(crate) sample: Sample<'a>,
    /// Unless it names a metric, the squared error decides, which is far steadier than a count of
    /// mistakes.
    pub(crate) goal: Goal,
}

/// One penalty that was tried.
pub(crate) struct Penalty {
    /// The learner, with every parameter.
    pub(crate) spec: Spec,
    /// Its score by the metric that the model reports.
    pub(crate) score: f64,
    /// What it is chosen by. Lower is better.
    pub(crate) loss: f64,
    alpha: f64,
}

/// The outcome of a [`PenaltySearch`].
pub(crate) struct Penalties {
    /// From the largest to the smallest.
    pub(crate) tried: Vec<Penalty>,
    /// The winner's place among them.
    pub(crate) best: usize,
    /// Its prediction for each row of the sample, with that row or its group left out.
    pub(crate) held_out: Matrix,
}

impl PenaltySearch<'_> {
    /// The sample must have two groups or more.
    pub(crate) fn run(&self, gram: &dyn Gram, run: &Run) -> Result<Penalties> {
        let path = RidgePath::new(Bias::of(self.spec)?, gram, &self.sample, run)?;
        let mut penalties = Penalties {
            tried: Vec::new(),
            best: 0,
            held_out: Matrix::default(),
        };
        let listed = self.spec.values("alpha");
        if listed.is_empty() {
            let spread = Scales::of(gram, &self.sample, run)?.spread;
            let decades = DECADES.rev().map(|power| spread * 10_f64.powi(power));
            let usable = decades.filter(|&alpha| alpha >= path.least_penalty.min(spread));
            self.enter(&path, usable.map(tidy).collect(), &mut penalties, run)?;
            for power in REFINEMENTS {
                let best = penalties.tried[penalties.best].alpha;
                let near = [power, -power].map(|power| best * 10_f64.powf(power));
                let usable = near
                    .into_iter()
                    .filter(|&alpha| alpha >= path.least_penalty);
                self.enter(&path, usable.map(tidy).collect(), &mut penalties, run)?;
            }
        } else {
            self.enter(&path, listed.to_vec(), &mut penalties, run)?;
        }
        let best = penalties.tried[penalties.best].alpha;
        sort::by_value(&mut penalties.tried, |penalty| -penalty.alpha);
        penalties.best = penalties.tried.partition_point(|tried| tried.alpha > best);
        Ok(penalties)
    }

    /// Scores the penalties of these `texts`. One takes the lead only by being clearly better.
    fn enter(
        &self,
        path: &RidgePath,
        texts: Vec<String>,
        penalties: &mut Penalties,
        run: &Run,
    ) -> Result<()> {
        let with_alpha = |text| self.spec.clone().with("alpha", text);
        let specs: Vec<Spec> = texts.into_iter().map(with_alpha).collect();
        let alphas = specs.iter().map(|spec| spec.value("alpha"));
        let alphas = alphas.collect::<Result<Vec<f64>>>()?;
        let predictions = path.predict(&alphas, run)?;
        for ((spec, alpha), predicted) in specs.into_iter().zip(alphas).zip(predictions) {
            let penalty = self.judge(spec, alpha, &predicted)?;
            let leader = penalties.tried.get(penalties.best);
            if leader.is_none_or(|leader| {
                penalty.loss < leader.loss - LEAST_GAIN * leader.loss.abs() || leader.loss.is_nan()
            }) {
                penalties.best = penalties.tried.len();
                penalties.held_out = predicted;
            }
            penalties.tried.push(penalty);
        }
        Ok(())
    }

    /// The metric that the model reports, of what ridge `predicted` for these held-out `rows`.
    pub(crate) fn score(&self, rows: &[usize], predicted: &Matrix) -> f64 {
        let sample = &self.sample;
        let mut scores = predicted.clone();
        // The user's metric may need probabilities, so it sees the scores as the model will give them.
        if let (Some(_), Ok((_, codes))) = (self.goal.metric, sample.classes()) {
            let weights = pick(sample.weights, rows);
            Logits::fit(predicted, &pick(codes, rows), &weights).apply(&mut scores);
        }
        let cases = Case::list(
            rows.iter().copied(),
            &scores,
            sample.targets,
            sample.weights,
        );
        let mut held_out = HeldOut::new(vec![cases]);
        held_out.sample = Some(sample);
        let metric = super::metric_for(self.goal, self.learner, &ridge_link(sample.targets));
        self.goal.judge(metric, held_out).score()
    }

    fn judge(&self, spec: Spec, alpha: f64, predicted: &Matrix) -> Result<Penalty> {
        let sample = &self.sample;
        let score = self.score(sample.rows, predicted);
        let loss = match self.goal.metric {
            Some(metric) if metric.higher_is_better => -score,
            Some(_) => score,
            None => squared_error(sample, sample.rows, predicted)?,
        };
        Ok(Penalty {
            spec,
            score,
            loss,
            alpha,
        })
    }
}

/// The weighted squared error of what was `predicted` for `rows`, as a share of a constant's.
/// Several numeric targets count equally, whatever their units.
pub(crate) fn squared_error(sample: &Sample, rows: &[usize], predicted: &Matrix) -> Result<f64> {
    let truth = sample.targets_as_numbers(rows)?;
    let mut errors = Vec::new();
    let mut variances = Vec::new();
    for k in 0..truth.columns() {
        let column = || {
            rows.iter()
                .zip(truth.iter())
                .map(|(&row, y)| (y[k], sample.weights[row]))
        };
        let (_, deviation) = crate::stats::moments(column());
        let squares = column().zip(predicted.iter());
        let error: f64 = squares
            .map(|((y, weight), f)| weight * (y - f[k]).powi(2))
            .sum();
        errors.push(error / sample.weight(rows));
        variances.push(deviation * deviation);
    }
    let share = |error: f64, variance: f64| {
        if variance > 0.0 {
            error / variance
        } else {
            0.0
        }
    };
    if sample.classes().is_ok() {
        return Ok(share(errors.iter().sum(), variances.iter().sum()));
    }
    let shares = errors.iter().zip(&variances).map(|(&e, &v)| share(e, v));
    Ok(shares.sum::<f64>() / errors.len() as f64)
}
