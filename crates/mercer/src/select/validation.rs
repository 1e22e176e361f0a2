//! Training on some rows of a kernel matrix and judging on others.

use super::Split;
use crate::data::{Matrix, Targets};
use crate::gram::Gram;
use crate::learner::gp::Evidence;
use crate::learner::{
    Calibration, Expansion, Learner, Link, Machine, Sample, Tuning, leave_out, softmax,
};
use crate::stats::argmax;
use crate::{Result, Run, Spec, parallel};

impl Split {
    /// The split that stands for a judgement on all of `rows` at once: by leaving out each group in turn, or by the
    /// marginal likelihood. Its loss takes the place of any from earlier splits.
    pub(crate) fn whole(rows: &[usize]) -> Self {
        Self {
            train: rows.to_vec(),
            test: rows.to_vec(),
        }
    }

    fn is_whole(&self) -> bool {
        self.train == self.test
    }
}

/// Weighted sums of the losses of held-out examples.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Loss {
    pub(super) count: f64,
    weight: f64,
    sum: f64,
    squares: f64,
    /// Whether it is from [`Split::whole`].
    whole: bool,
}

impl Loss {
    fn of(loss: f64, weight: f64) -> Self {
        Self {
            count: 1.0,
            weight,
            sum: weight * loss,
            squares: weight * loss * loss,
            whole: false,
        }
    }

    pub(super) fn merge(self, other: Self) -> Self {
        if other.whole {
            return other;
        }
        Self {
            count: self.count + other.count,
            weight: self.weight + other.weight,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
            whole: false,
        }
    }

    /// 1 less the score that [`metric`] names.
    pub(super) fn mean(&self) -> f64 {
        self.sum / self.weight
    }

    /// The variance of one example's loss.
    pub(super) fn variance(&self) -> f64 {
        (self.squares / self.weight - self.mean().powi(2)).max(0.0)
    }
}

/// For each spec, its link and the values of its functions at the split's test rows.
fn held_out(
    learner: &Learner,
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    split: &Split,
    run: &Run,
) -> Result<Vec<Result<(Link, Matrix)>>> {
    let sample = &Sample {
        rows: &split.train,
        trial: true,
        ..*sample
    };
    if split.is_whole() {
        let predictions = leave_out::predictions(specs, gram, sample, run);
        return run.check().map(|()| {
            predictions
                .into_iter()
                .map(|values| Ok((Link::Value, values?)))
                .collect()
        });
    }
    let feasible: Vec<Result<()>> = specs
        .iter()
        .map(|spec| (learner.feasible)(spec, sample))
        .collect();
    let tried: Vec<Spec> = specs
        .iter()
        .zip(&feasible)
        .filter(|pair| pair.1.is_ok())
        .map(|pair| pair.0.clone())
        .collect();
    let mut fitted = (learner.fit)(&tried, gram, sample, run).into_iter();
    // All functions are evaluated together, so that each kernel value is computed once.
    let mut functions = Vec::new();
    let mut place = |Machine {
                         expansion, link, ..
                     }: Machine| {
        let start = functions.len();
        functions.extend(expansion.0);
        (link, (start..functions.len()).collect::<Vec<_>>())
    };
    let placed: Vec<Result<_>> = feasible
        .into_iter()
        .filter_map(|ok| ok.map(|()| fitted.next()).transpose())
        .map(|fit| Ok(place(fit??)))
        .collect();
    run.check()?;
    let values = Expansion(functions).evaluate(gram, &split.test, run)?;
    Ok(placed
        .into_iter()
        .map(|own| own.map(|(link, columns)| (link, values.select_columns(&columns))))
        .collect())
}

/// What a search's scores are, for this learner and its link.
pub(crate) fn metric(learner: &Learner, link: &Link) -> &'static str {
    match link {
        _ if matches!(learner.tuning(), Tuning::Evidence | Tuning::Likelihood) => "log_likelihood",
        Link::Softmax => "one_minus_brier",
        Link::Quantiles { .. } => "pinball_d2",
        Link::Value if learner.takes_loss() => "one_minus_loss",
        Link::Value => "r2",
        _ => "accuracy",
    }
}

/// The summed pinball loss of `quantiles` at `levels`.
fn pinball(levels: &[f64], quantiles: &[f64], truth: f64) -> f64 {
    levels
        .iter()
        .zip(quantiles)
        .map(|(level, own)| (level * (truth - own)).max((1.0 - level) * (own - truth)))
        .sum()
}

/// For each target, the mean loss of the best constant prediction, or 1 if that has none.
fn baselines(link: &Link, sample: &Sample) -> Result<Vec<f64>> {
    let losses = match (link, sample.values()) {
        (Link::Quantiles { levels }, Ok(values)) => {
            let mut sorted: Vec<f64> = sample.rows.iter().map(|&row| values.row(row)[0]).collect();
            sorted.sort_by(f64::total_cmp);
            let constants: Vec<f64> = levels
                .iter()
                .map(|l| sorted[(l * (sorted.len() - 1) as f64) as usize])
                .collect();
            let each = sample.rows.iter().map(|&i| {
                (
                    pinball(levels, &constants, values.row(i)[0]),
                    sample.weights[i],
                )
            });
            vec![crate::stats::moments(each).0]
        }
        (_, Ok(values)) => (0..values.columns())
            .map(|k| Ok(sample.moments(k)?.1.powi(2)))
            .collect::<Result<_>>()?,
        _ => Vec::new(),
    };
    Ok(losses
        .into_iter()
        .map(|loss| if loss > 0.0 { loss } else { 1.0 })
        .collect())
}

/// The loss of the functions' `values` at `rows`.
fn judge(link: &Link, values: &Matrix, rows: &[usize], sample: &Sample) -> Result<Loss> {
    let (baselines, mut scores) = (
        baselines(link, sample)?,
        vec![0.0; link.width(values.columns())],
    );
    let each = rows.iter().zip(values.iter()).map(|(&row, values)| {
        link.scores(values, &mut scores);
        let loss = match (sample.targets, link, sample.loss) {
            (Some(Targets::Classes { codes, .. }), Link::Softmax, _) => {
                softmax(&mut scores);
                scores[codes[row]] -= 1.0;
                scores.iter().map(|error| error * error).sum::<f64>() / 2.0
            }
            (Some(Targets::Classes { codes, .. }), ..) => f64::from(argmax(&scores) != codes[row]),
            (Some(Targets::Values(truth)), Link::Quantiles { levels }, _) => {
                let mut sorted = values.to_vec();
                sorted.sort_by(f64::total_cmp);
                pinball(levels, &sorted, truth.row(row)[0]) / baselines[0]
            }
            (Some(Targets::Values(truth)), _, Some(loss)) => loss.evaluate(
                truth.row(row)[0],
                values,
                1e-6 * baselines[0].sqrt(),
                &mut [0.0],
                &mut [0.0],
            ),
            (Some(Targets::Values(truth)), ..) => {
                let errors = scores.iter().zip(truth.row(row)).zip(&baselines);
                errors
                    .map(|((predicted, truth), variance)| (predicted - truth).powi(2) / variance)
                    .sum::<f64>()
                    / baselines.len() as f64
            }
            _ => 0.0,
        };
        Loss::of(loss, sample.weights[row])
    });
    Ok(each.fold(Loss::default(), Loss::merge))
}

/// Each spec's loss on one split.
pub(super) fn losses(
    learner: &Learner,
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    split: &Split,
    run: &Run,
) -> Result<Vec<Result<Loss>>> {
    let losses: Vec<Result<Loss>> = if learner.tuning() == Tuning::Evidence {
        let evidence = Evidence::new(gram, sample, run);
        let loss = |spec| {
            Ok(Loss::of(
                1.0 - evidence.as_ref().map_err(Clone::clone)?.maximise(spec)?.1,
                1.0,
            ))
        };
        specs.iter().map(loss).collect()
    } else {
        let loss = |(link, values): (Link, Matrix)| judge(&link, &values, &split.test, sample);
        held_out(learner, specs, gram, sample, split, run)?
            .into_iter()
            .map(|own| own.and_then(loss))
            .collect()
    };
    run.check()?;
    Ok(losses
        .into_iter()
        .map(|loss| {
            Ok(Loss {
                whole: split.is_whole(),
                ..loss?
            })
        })
        .collect())
}

/// The link of `spec`, the test rows of `splits`, and its functions' values at each when trained without it. Splits on
/// which it cannot be fitted are left out.
pub(crate) fn out_of_fold(
    (learner, spec): (&Learner, &Spec),
    gram: &dyn Gram,
    sample: &Sample,
    splits: &[Split],
    run: &Run,
) -> Result<Option<(Link, Vec<usize>, Matrix)>> {
    let (meter, quiet) = (
        crate::run::Meter::new(run, "calibrating", splits.len()),
        &run.untracked().quietly(),
    );
    let one = |split: &Split| {
        let values = held_out(
            learner,
            std::slice::from_ref(spec),
            gram,
            sample,
            split,
            quiet,
        )?
        .remove(0);
        meter.add(1).map(|()| values.ok())
    };
    let results = parallel::try_map(splits.iter(), one)?;
    let (mut rows, mut values, mut link) = (Vec::new(), Vec::new(), None);
    for (split, (own, held)) in splits
        .iter()
        .zip(&results)
        .filter_map(|(split, result)| Some((split, result.as_ref()?)))
    {
        rows.extend(&split.test);
        values.extend(held.iter());
        link = Some(own);
    }
    link.map(|link| Ok((link.clone(), rows, Matrix::from_rows(&values)?)))
        .transpose()
}

/// Learns probabilities or intervals from the held-out predictions of a learner with this spec.
pub(crate) fn calibrate(
    learner: (&Learner, &Spec),
    gram: &dyn Gram,
    sample: &Sample,
    splits: &[Split],
    run: &Run,
) -> Result<Option<Calibration>> {
    let Some((link, rows, values)) = out_of_fold(learner, gram, sample, splits, run)? else {
        return Ok(None);
    };
    Ok(match sample.targets {
        Some(Targets::Classes { names, codes }) => {
            let margins = match link {
                Link::Vote { .. } => values,
                _ => Matrix::from_rows(
                    &values
                        .iter()
                        .map(|own| link.margins(own))
                        .collect::<Vec<_>>(),
                )?,
            };
            let (codes, weights) = (
                crate::data::pick(codes, &rows),
                crate::data::pick(sample.weights, &rows),
            );
            Some(Calibration::of_pairs(
                &margins,
                names.len(),
                &codes,
                &weights,
            ))
        }
        Some(Targets::Values(truth)) => Some(match link {
            Link::Quantiles { .. } => {
                Calibration::of_quantiles(values, truth.select(&rows).values())
            }
            _ => Calibration::of_errors(&values, &truth.select(&rows)),
        }),
        _ => None,
    })
}
