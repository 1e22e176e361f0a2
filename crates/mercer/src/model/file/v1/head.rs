//! A model's link, calibration and axes in format 1.

use super::manifest::SavedLink;
use crate::Result;
use crate::arrays::Arrays;
use crate::data::{Matrix, Task};
use crate::error::ensure;
use crate::learner::gp::{Posterior, Reduction};
use crate::learner::{Axes, Calibration, Link, nested};
use crate::model::Head;

/// Stores the calibration, and gives the link for the manifest.
pub(super) fn store(head: &Head, arrays: &mut Arrays) -> SavedLink {
    match head.calibration.clone() {
        Some(Calibration::Pairs(sigmoids)) => arrays.put_matrix("calibration/pairs", sigmoids),
        Some(Calibration::Errors(errors)) => arrays.put_matrix("calibration/errors", errors),
        Some(Calibration::Posterior(posterior)) => {
            arrays.put_matrix("posterior/variances", posterior.variances);
            match posterior.reduction {
                Reduction::Exact(diagonal) => arrays.put_numbers("posterior/diagonal", &diagonal),
                Reduction::LowRank(matrix) => arrays.put_matrix("posterior/reduction", matrix),
            }
        }
        // A section of format 2 holds a hazard, and makes a risk of the value.
        Some(Calibration::Hazard(_)) | None => {}
    }
    match head.link.clone() {
        Link::Vote { first_wins, .. } => SavedLink::Vote { first_wins },
        Link::Highest => SavedLink::Highest,
        Link::Softmax => SavedLink::Softmax,
        Link::Value | Link::Risk => SavedLink::Value,
        Link::Quantiles { levels } => SavedLink::Quantiles { levels },
        Link::Density { log_volume } => SavedLink::Density { log_volume },
        Link::Novelty => SavedLink::Novelty,
        Link::Coordinates => SavedLink::Coordinates,
        Link::Inlier { tolerance } => SavedLink::Inlier { tolerance },
    }
}

/// The head of a model with this many `functions` and `support` examples.
pub(super) fn load(
    link: SavedLink,
    classes: Vec<String>,
    functions: usize,
    support: usize,
    arrays: &Arrays,
) -> Result<Head> {
    let class_count = classes.len();
    let pair_count = class_count * class_count.saturating_sub(1) / 2;
    let mut head = Head::new(restore_link(link, class_count), classes);
    let functions_needed = match &head.link {
        Link::Vote { .. } => pair_count,
        Link::Highest | Link::Softmax => class_count,
        Link::Value | Link::Coordinates => functions,
        Link::Quantiles { levels } => levels.len(),
        Link::Density { .. } | Link::Novelty | Link::Inlier { .. } | Link::Risk => 1,
    };
    let classes_suit_task = match head.task() {
        Task::Classify => class_count >= 2,
        _ => class_count == 0,
    };
    ensure!(
        functions > 0 && functions == functions_needed && classes_suit_task,
        "it has {functions} functions for {class_count} classes"
    );
    head.calibration = match head.task() {
        Task::Classify => {
            shaped(arrays, "calibration/pairs", pair_count, Some(2))?.map(Calibration::Pairs)
        }
        Task::Regress => {
            // Errors have a row for each target, or for each nested pair of quantiles.
            let targets = head.link.width(functions);
            let rows = match head.link {
                Link::Value => targets,
                _ => nested(functions),
            };
            let errors = shaped(arrays, "calibration/errors", rows, None)?.map(Calibration::Errors);
            errors.or(load_posterior(arrays, targets, support)?.map(Calibration::Posterior))
        }
        Task::Describe | Task::Survival => None,
    };
    Ok(head)
}

fn restore_link(link: SavedLink, classes: usize) -> Link {
    match link {
        SavedLink::Vote { first_wins } => Link::Vote {
            classes,
            first_wins,
        },
        SavedLink::Highest => Link::Highest,
        SavedLink::Softmax => Link::Softmax,
        SavedLink::Value => Link::Value,
        SavedLink::Quantiles { levels } => Link::Quantiles { levels },
        SavedLink::Density { log_volume } => Link::Density { log_volume },
        SavedLink::Novelty => Link::Novelty,
        SavedLink::Coordinates => Link::Coordinates,
        SavedLink::Inlier { tolerance } => Link::Inlier { tolerance },
    }
}

fn load_posterior(arrays: &Arrays, targets: usize, support: usize) -> Result<Option<Posterior>> {
    let diagonal = shaped(arrays, "posterior/diagonal", 1, Some(support))?;
    let low_rank = shaped(arrays, "posterior/reduction", support, Some(support))?;
    let variances = shaped(arrays, "posterior/variances", targets, Some(2))?;
    let reduction = match (diagonal, low_rank) {
        (Some(diagonal), _) => Reduction::Exact(diagonal.into_values()),
        (None, Some(matrix)) => Reduction::LowRank(matrix),
        (None, None) => return Ok(None),
    };
    Ok(variances.map(|variances| Posterior {
        variances,
        reduction,
    }))
}

pub(super) fn store_axes(axes: &Axes, arrays: &mut Arrays) {
    arrays.put_numbers("axes/eigenvalues", &axes.eigenvalues);
    arrays.put_numbers("axes/total", &[axes.total]);
    if let Some(map) = &axes.map {
        arrays.put_matrix("axes/map", map.clone());
    }
}

/// The axes of a model with this many `functions`, if it has any.
pub(super) fn load_axes(arrays: &Arrays, functions: usize) -> Result<Option<Axes>> {
    let Some(total) = shaped(arrays, "axes/total", 1, Some(1))? else {
        return Ok(None);
    };
    let eigenvalues = arrays.numbers("axes/eigenvalues")?.to_vec();
    let map = shaped(arrays, "axes/map", eigenvalues.len(), Some(functions + 1))?;
    ensure!(
        map.is_some() || eigenvalues.len() == functions,
        "its axes do not match its functions"
    );
    Ok(Some(Axes {
        eigenvalues,
        total: total.values()[0],
        map,
    }))
}

/// The matrix stored under `name`, if there is one. It must have these `rows`, and these `columns`
/// unless they are `None`.
fn shaped(
    arrays: &Arrays,
    name: &str,
    rows: usize,
    columns: Option<usize>,
) -> Result<Option<Matrix>> {
    let Ok(matrix) = arrays.matrix(name) else {
        return Ok(None);
    };
    let fits = matrix.rows() == rows && columns.is_none_or(|columns| matrix.columns() == columns);
    ensure!(fits, "the array `{name}` has the wrong shape");
    Ok(Some(matrix.clone()))
}
