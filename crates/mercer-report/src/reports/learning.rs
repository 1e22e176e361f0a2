//! Reports on a model, on a fit and on an evaluation.

use mercer::data::{Dataset, Kind, Matrix};
use mercer::{Context, ErrorKind, Evaluation, Model, Options, Result};

use super::{KERNEL_VIEW, silent};
use crate::examples::{self, MAX_PICTURES};
use crate::markup::Markup;
use crate::page::{Report, or_reason, paragraph};
use crate::sample::{Labels, runs_by_class, spaced_indices, thin};
use crate::sections::importances::importances;
use crate::sections::{findings, geometry, model::facts, regions::regions, result, search::search};
use crate::words::count;

/// The number of typical examples, unless there are more classes than this.
const TYPICAL_EXAMPLES: usize = 6;
/// They are chosen among so many, of which those that the model gets right come first.
const TRIED_EXAMPLES: usize = 20;

impl Report {
    /// What a model holds by itself: its settings, its search and whether it is universal.
    pub fn model(model: &Model) -> Self {
        Self::new("Model", describe(model))
            .and([findings::list(model.findings()), facts(model)])
            .and(importances(model))
            .and(search(model))
    }

    /// The report on a `model` that was fitted to `data` with `options`.
    ///
    /// For an honest score it runs [`mercer::evaluate`] with 5 folds. That takes about five times as
    /// long as the fit, unless no label chose the model's views and kernel, which the folds then
    /// share. If there can be no score, the report says why.
    pub fn fit(
        model: &Model,
        data: &Dataset,
        options: &Options,
        context: &Context,
    ) -> Result<Self> {
        let mut calibrated = options.clone();
        calibrated.calibrate = true;
        let report = match mercer::evaluate_fitted(model, data, &calibrated, context) {
            Ok(evaluation) => {
                Self::new("Model", result::lead(&evaluation)).and(result::blocks(&evaluation))
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            Err(error) => {
                let reason = paragraph(format!("There is no score: {error}."));
                Self::new("Model", describe(model)).and([findings::list(model.findings()), reason])
            }
        };
        Ok(report.and(model_sections(model, data, options, context)?))
    }

    /// The report on an `evaluation` of `options` on `data`. It shows calibration if
    /// `options.calibrate` was set.
    pub fn evaluation(
        evaluation: &Evaluation,
        data: &Dataset,
        options: &Options,
        context: &Context,
    ) -> Result<Self> {
        let mut report =
            Self::new("Evaluation", result::lead(evaluation)).and(result::blocks(evaluation));
        if evaluation.choices.len() > 1 {
            report = report.and([paragraph("What follows shows the model of the first fold.")]);
        }
        Ok(report.and(model_sections(&evaluation.model, data, options, context)?))
    }
}

fn describe(model: &Model) -> String {
    format!(
        "A model of kind {}, trained on {} with the {} kernel and the learner {}.",
        model.kind(),
        count(model.examples(), "example"),
        model.kernel().name(),
        model.learner().name()
    )
}

/// `options`, with all that they left open fixed as `model` has it.
fn pinned_options(options: &Options, model: &Model) -> Options {
    let mut pinned = options.clone();
    pinned.embedding = Some(model.embedding());
    pinned.kernel = Some(model.kernel().clone());
    pinned.learner = Some(model.learner().clone());
    pinned.search = false;
    pinned.calibrate = false;
    pinned
}

/// How `model` sees `data`, and how it came about.
fn model_sections(
    model: &Model,
    data: &Dataset,
    options: &Options,
    context: &Context,
) -> Result<Vec<Markup>> {
    let options = &pinned_options(options, model);
    let context = &silent(context);
    let labels = Labels::of(data, model.task());
    let rows = labels.sample(data, geometry::MAX_SAMPLE);
    let labels = labels.select(&rows);
    // Examples without ids go by their rows, which must stay those of the whole data.
    let ids = rows.iter().map(|&row| data.id(row)).collect();
    let sample = data.select(&rows).with_ids(ids)?;

    let regions = regions(model, data, options, context);
    let mut blocks = vec![or_reason("The decision regions", regions)?];
    blocks.extend(importances(model));
    let kept = model.kernel_among(data, &rows, context).transpose();
    let anew = || Ok(mercer::gram(&sample, None, options, context)?.values);
    match kept.unwrap_or_else(anew) {
        Ok(gram) => {
            // Kernel values have no parts to explain.
            if model.kind() != Kind::Precomputed {
                let gallery = typical_gallery(model, &sample, &gram, &labels, context);
                blocks.push(or_reason("Contributions", gallery)?);
            }
            let total = data.inputs().len();
            blocks.push(geometry::view(&gram, &labels, total, context)?);
        }
        Err(error) => blocks.push(or_reason(KERNEL_VIEW, Err(error))?),
    }
    blocks.extend(search(model));
    blocks.push(facts(model));
    Ok(blocks)
}

/// Typical examples of a `sample` that is ordered by label, explained.
fn typical_gallery(
    model: &Model,
    sample: &Dataset,
    gram: &Matrix,
    labels: &Labels,
    context: &Context,
) -> Result<Markup> {
    // Predicting embeds each example again, so only the likely ones are tried.
    let tried = typical_rows(gram, labels, TRIED_EXAMPLES, &|_| true);
    let prediction = model.predict(&sample.select(&tried), context)?;
    let is_right = |i: usize| match (labels, tried.iter().position(|&row| row == i)) {
        (Labels::Classes { names, codes }, Some(place)) => {
            names[codes[i]] == prediction.label(place)
        }
        (_, place) => place.is_some(),
    };
    let typical = sample.select(&typical_rows(gram, labels, TYPICAL_EXAMPLES, &is_right));
    let explanation = model.explain(&typical, context)?;
    let rows = spaced_indices(typical.inputs().len(), MAX_PICTURES);
    let title = "Typical examples, and why";
    Ok(examples::gallery(
        title,
        model,
        &typical,
        &explanation,
        &rows,
    ))
}

/// About `count` examples nearest to the mean of their class, or of their range of values, in feature
/// space. One that is not `preferred` is taken only where there is no other.
fn typical_rows(
    gram: &Matrix,
    labels: &Labels,
    count: usize,
    preferred: &dyn Fn(usize) -> bool,
) -> Vec<usize> {
    let rows: Vec<usize> = (0..gram.rows()).collect();
    let groups: Vec<&[usize]> = match labels {
        Labels::Classes { codes, .. } => thin(&runs_by_class(&rows, codes), MAX_PICTURES),
        Labels::Values(_) => rows.chunks(rows.len().div_ceil(TYPICAL_EXAMPLES)).collect(),
        Labels::Unknown => vec![&rows],
    };
    let mut typical = Vec::new();
    for group in &groups {
        // ‖φ(xᵢ) − μ‖² = k(xᵢ, xᵢ) − 2·meanⱼ k(xᵢ, xⱼ) + ‖μ‖², whose last term is the same for all.
        let distance = |i: usize| {
            let sum: f64 = group.iter().map(|&j| gram.row(i)[j]).sum();
            gram.row(i)[i] - 2.0 * sum / group.len() as f64
        };
        let mut ranked: Vec<(usize, f64)> = group.iter().map(|&i| (i, distance(i))).collect();
        ranked.sort_by(|&(a, a_distance), &(b, b_distance)| {
            let preferred_first = preferred(b).cmp(&preferred(a));
            preferred_first.then(a_distance.total_cmp(&b_distance))
        });
        ranked.truncate((count / groups.len()).max(1));
        typical.extend(ranked.into_iter().map(|(row, _)| row));
    }
    typical
}
