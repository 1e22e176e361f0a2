//! Bags of points in a long table, a row a point.

use std::cell::RefCell;

use mercer::Result;
use mercer::data::{Bags, Inputs, Matrix};

use super::features::{Features, Gaps};
use super::roster::check_weight;
use super::{Grouping, Layout, Span};
use crate::error::{counted, quoted};
use crate::examples::{About, Examples};
use crate::job::{DIALECT, Job, ROLES};
use crate::points::Preparation;

pub(super) fn read(mut layout: Layout) -> Result<Examples> {
    let job = layout.job;
    job.accept(
        "a table of points",
        &[DIALECT, ROLES, "columns time weight arcsinh subsample"],
    )?;
    if let Some(name) = job
        .settings
        .time
        .as_ref()
        .filter(|_| job.is_given("time") && job.earlier.is_none())
    {
        layout.roles.names.require(name, "time")?;
        job.note(&format!(
            "points have no axis, so {} is a column like any other (see --drop)",
            quoted(name)
        ));
    }
    let had_bins = job
        .earlier
        .as_ref()
        .is_some_and(|earlier| earlier.kind == "histogram");
    let weight = layout.roles.claim(
        &job.settings.weight,
        &[],
        "weight",
        job.is_given("weight") || !had_bins,
    )?;
    layout.mix("points", Span::Many)?;
    let mut features = Features::numbers(layout.values(&job.choice())?, Gaps::of(job));
    let mut weights = Vec::new();
    let scanned = layout.scan(Span::Many, &mut features, |row, _| {
        weight.iter().try_for_each(|&column| {
            weights.push(row.number(column)?);
            check_weight(row, column, weights[weights.len() - 1])
        })
    })?;
    let grouping = Grouping::new(&scanned.owners);
    let (rows, examples) = (scanned.owners.len(), grouping.offsets.len() - 1);
    if job.wanted_kind().is_none() && 10 * rows < 11 * examples {
        let repeats = counted(rows - examples, "row");
        job.warn(&format!(
            "only {repeats} of {rows} repeat an id; if each row is an example, give --kind vector"
        ));
    }
    let (points, columns) = features.finish(scanned.values, job)?;
    let values = grouping.apply(points.into_values(), columns.len());
    let weights = weight.map(|_| grouping.apply(weights, 1));
    assemble(
        values,
        weights,
        grouping.offsets,
        columns,
        scanned.about,
        job,
    )
}

/// Prepares points that are in memory as those in files are, and makes bags of them.
pub(crate) fn assemble(
    mut values: Vec<f64>,
    mut weights: Option<Vec<f64>>,
    mut offsets: Vec<usize>,
    columns: Vec<String>,
    about: About,
    job: &Job,
) -> Result<Examples> {
    let (preparation, width) = (Preparation::new(&columns, None, job)?, columns.len());
    if job.settings.subsample.is_some() {
        if let Some(mut places) = job.places.as_ref().map(RefCell::borrow_mut) {
            if places.is_empty() {
                *places = offsets
                    .windows(2)
                    .map(|ends| (0..ends[1] - ends[0]).collect())
                    .collect();
            }
            places
                .iter_mut()
                .for_each(|places| preparation.thin(places));
        }
        let mut kept = Vec::new();
        for ends in std::mem::replace(&mut offsets, vec![0]).windows(2) {
            let mut draw = preparation.draw(ends[1] - ends[0]);
            kept.extend((ends[0]..ends[1]).filter(|_| draw.keeps()));
            offsets.push(kept.len());
        }
        values = kept
            .iter()
            .flat_map(|row| &values[row * width..][..width])
            .copied()
            .collect();
        weights = weights.map(|weights| kept.iter().map(|&row| weights[row]).collect());
    }
    preparation.transform(&mut values);
    let bags = Bags::new(Matrix::new(values.len() / width, width, values)?, offsets)?;
    Ok(Examples {
        inputs: Inputs::Bags(weigh(bags, weights, &about)?),
        columns,
        about,
    })
}

pub(super) fn weigh(bags: Bags, weights: Option<Vec<f64>>, about: &About) -> Result<Bags> {
    let Some(weights) = weights else {
        return Ok(bags);
    };
    if let Some(bag) =
        (0..bags.len()).find(|&bag| weights[bags.range(bag)].iter().all(|&weight| weight == 0.0))
    {
        bail!(
            "the weights or counts of {} are all zero; drop it, or give it some mass",
            about.name(bag)
        );
    }
    bags.with_weights(weights)
}
