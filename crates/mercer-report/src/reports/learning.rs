//! Reports on a fit and on an evaluation.

use mercer::data::{Dataset, Kind, Matrix};
use mercer::{Context, ErrorKind, Evaluation, Model, Options, Result};

use super::silent;
use crate::markup::Markup;
use crate::page::{or_why, paragraph};
use crate::sample::{Labels, places, thin};
use crate::sections::{geometry, model::facts, regions::regions, result, search::search};
use crate::words::count;
use crate::{Report, examples};

impl Report {
    /// What a model holds by itself: its settings, its search and whether it is universal.
    pub fn model(model: &Model) -> Self {
        let lead = format!(
            "A model of kind {}, trained on {} with the {} kernel and the learner {}.",
            model.kind(),
            count(model.examples(), "example"),
            model.kernel().name(),
            model.learner().name()
        );
        Self::new("Model", lead)
            .and([facts(model)])
            .and(search(model))
    }

    /// The report on a `model` that was fitted to `data` with `options`.
    ///
    /// For an honest score it runs [`mercer::evaluate`] with 5 folds, which takes about five times as long as the fit.
    /// If there can be no score, the report says why.
    pub fn fit(
        model: &Model,
        data: &Dataset,
        options: &Options,
        context: &Context,
    ) -> Result<Self> {
        let mut calibrated = options.clone();
        calibrated.calibrate = true;
        let report = match mercer::evaluate(data, &calibrated, 5, 1, context) {
            Ok(evaluation) => {
                Self::new("Model", result::lead(&evaluation)).and(result::blocks(&evaluation))
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            Err(error) => Self::new("Model", Self::model(model).lead().to_owned())
                .and([paragraph(format!("There is no score: {error}."))]),
        };
        Ok(report.and(portrait(model, data, options, context)?))
    }

    /// The report on an `evaluation` of `options` on `data`. It shows calibration if `options.calibrate` was set.
    pub fn evaluation(
        evaluation: &Evaluation,
        data: &Dataset,
        options: &Options,
        context: &Context,
    ) -> Result<Self> {
        let which = (evaluation.choices.len() > 1)
            .then(|| paragraph("What follows shows the model of the first fold."));
        let report = Self::new("Evaluation", result::lead(evaluation))
            .and(result::blocks(evaluation))
            .and(which);
        Ok(report.and(portrait(&evaluation.model, data, options, context)?))
    }
}

/// How `model` sees `data`, and how it came about.
fn portrait(
    model: &Model,
    data: &Dataset,
    options: &Options,
    context: &Context,
) -> Result<Vec<Markup>> {
    let (mut options, context) = (options.clone(), &silent(context));
    (options.embedding, options.kernel) = (Some(model.embedding()), Some(model.kernel().clone()));
    (options.learner, options.search, options.calibrate) =
        (Some(model.learner().clone()), false, false);
    let (labels, all) = (Labels::of(data, model.task()), data.inputs().len());
    let rows = labels.sample(data, geometry::SAMPLE);
    let ids = rows.iter().map(|&row| data.id(row)).collect();
    let (sample, labels) = (data.select(&rows).with_ids(ids)?, labels.select(&rows));
    let mut blocks = Vec::from_iter(or_why(
        "The decision regions",
        regions(model, data, &options, context),
    )?);
    match mercer::gram(&sample, None, &options, context).map(|gram| gram.values) {
        Ok(gram) => {
            if model.kind() != Kind::Precomputed {
                blocks.push(or_why(
                    "Contributions",
                    gallery(model, &sample, &gram, &labels, context),
                )?);
            }
            blocks.push(geometry::view(&gram, &labels, all, context)?);
        }
        Err(error) => blocks.push(or_why("The kernel's view of the data", Err(error))?),
    }
    Ok(blocks
        .into_iter()
        .chain(search(model))
        .chain([facts(model)])
        .collect())
}

/// Typical examples of a `sample` that is ordered by label, explained.
fn gallery(
    model: &Model,
    sample: &Dataset,
    gram: &Matrix,
    labels: &Labels,
    context: &Context,
) -> Result<Markup> {
    let prediction = model.predict(sample, context)?;
    let missed = |i: usize| matches!(labels, Labels::Classes { names, codes } if names[codes[i]] != prediction.label(i));
    let typical = sample.select(&typical(gram, labels, missed));
    let (explanation, rows) = (
        model.explain(&typical, context)?,
        places(typical.inputs().len(), examples::MOST),
    );
    Ok(examples::gallery(
        "Typical examples, and why",
        model,
        &typical,
        &explanation,
        &rows,
    ))
}

/// The examples nearest to the mean of their class, those `missed` coming last. Values are cut into ranges.
fn typical(gram: &Matrix, labels: &Labels, missed: impl Fn(usize) -> bool) -> Vec<usize> {
    let rows = places(gram.rows(), usize::MAX);
    let groups: Vec<&[usize]> = match labels {
        Labels::Classes { codes, .. } => thin(
            &rows
                .chunk_by(|&a, &b| codes[a] == codes[b])
                .collect::<Vec<_>>(),
            examples::MOST,
        ),
        Labels::Values(_) => rows.chunks(rows.len().div_ceil(6)).collect(),
        Labels::Unknown => vec![&rows],
    };
    let central = |group: &&[usize]| {
        let distance = |i: usize| {
            gram.row(i)[i]
                - 2.0 * group.iter().map(|&j| gram.row(i)[j]).sum::<f64>() / group.len() as f64
        };
        let mut ranked: Vec<(f64, usize)> = group.iter().map(|&i| (distance(i), i)).collect();
        ranked.sort_by(|a, b| missed(a.1).cmp(&missed(b.1)).then(a.0.total_cmp(&b.0)));
        ranked
            .into_iter()
            .take((6 / groups.len()).max(1))
            .map(|pair| pair.1)
    };
    groups.iter().flat_map(central).collect()
}
