//! A model's link, calibration and axes in the model file.

use serde::{Deserialize, Serialize};

use super::Head;
use crate::Result;
use crate::arrays::Arrays;
use crate::data::{Matrix, Task};
use crate::error::ensure;
use crate::learner::gp::{Posterior, Reduction};
use crate::learner::{Axes, Calibration, Link, nested};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SavedLink {
    Vote { first_wins: bool },
    Highest,
    Softmax,
    Value,
    Quantiles { levels: Vec<f64> },
    Density { log_volume: f64 },
    Novelty,
    Coordinates,
    Inlier { tolerance: f64 },
}

pub(super) fn store(head: &Head, axes: Option<&Axes>, arrays: &mut Arrays) -> SavedLink {
    match &head.calibration {
        Some(Calibration::Pairs(fits)) => arrays.put_matrix("calibration/pairs", fits.clone()),
        Some(Calibration::Errors(errors)) => {
            arrays.put_matrix("calibration/errors", errors.clone())
        }
        Some(Calibration::Posterior(Posterior {
            variances,
            reduction,
        })) => {
            arrays.put_matrix("posterior/variances", variances.clone());
            match reduction {
                Reduction::Exact(extra) => arrays.put_numbers("posterior/diagonal", extra),
                Reduction::LowRank(matrix) => {
                    arrays.put_matrix("posterior/reduction", matrix.clone())
                }
            }
        }
        None => {}
    }
    if let Some(Axes {
        eigenvalues,
        total,
        map,
    }) = axes
    {
        arrays.put_numbers("axes/eigenvalues", eigenvalues);
        arrays.put_numbers("axes/total", &[*total]);
        map.iter()
            .for_each(|map| arrays.put_matrix("axes/map", map.clone()));
    }
    match head.link.clone() {
        Link::Vote { first_wins, .. } => SavedLink::Vote { first_wins },
        Link::Highest => SavedLink::Highest,
        Link::Softmax => SavedLink::Softmax,
        Link::Value => SavedLink::Value,
        Link::Quantiles { levels } => SavedLink::Quantiles { levels },
        Link::Density { log_volume } => SavedLink::Density { log_volume },
        Link::Novelty => SavedLink::Novelty,
        Link::Coordinates => SavedLink::Coordinates,
        Link::Inlier { tolerance } => SavedLink::Inlier { tolerance },
    }
}

/// The matrix stored under `name`, if there is one. It must have these rows, and these columns unless they are `None`.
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

fn load_posterior(arrays: &Arrays, targets: usize, support: usize) -> Result<Option<Posterior>> {
    let exact = shaped(arrays, "posterior/diagonal", 1, Some(support))?
        .map(Matrix::into_values)
        .map(Reduction::Exact);
    let reduction = exact
        .or(shaped(arrays, "posterior/reduction", support, Some(support))?.map(Reduction::LowRank));
    let variances = shaped(arrays, "posterior/variances", targets, Some(2))?;
    Ok(variances
        .zip(reduction)
        .map(|(variances, reduction)| Posterior {
            variances,
            reduction,
        }))
}

fn load_axes(arrays: &Arrays, functions: usize) -> Result<Option<Axes>> {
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

/// The head and the axes of a model with this many functions and support examples.
pub(super) fn load(
    link: SavedLink,
    classes: Vec<String>,
    (functions, support): (usize, usize),
    arrays: &Arrays,
) -> Result<(Head, Option<Axes>)> {
    let (count, pairs) = (
        classes.len(),
        classes.len() * classes.len().saturating_sub(1) / 2,
    );
    let (expected, link) = match link {
        SavedLink::Vote { first_wins } => (
            pairs,
            Link::Vote {
                classes: count,
                first_wins,
            },
        ),
        SavedLink::Highest => (count, Link::Highest),
        SavedLink::Softmax => (count, Link::Softmax),
        SavedLink::Value => (functions, Link::Value),
        SavedLink::Quantiles { levels } => (levels.len(), Link::Quantiles { levels }),
        SavedLink::Density { log_volume } => (1, Link::Density { log_volume }),
        SavedLink::Novelty => (1, Link::Novelty),
        SavedLink::Coordinates => (functions, Link::Coordinates),
        SavedLink::Inlier { tolerance } => (1, Link::Inlier { tolerance }),
    };
    let (width, mut head) = (
        link.width(functions),
        Head {
            link,
            classes,
            calibration: None,
        },
    );
    let classified = if head.task() == Task::Classify {
        count >= 2
    } else {
        count == 0
    };
    ensure!(
        functions > 0 && functions == expected && classified,
        "it has {functions} functions for {count} classes"
    );
    head.calibration = match head.task() {
        Task::Classify => {
            shaped(arrays, "calibration/pairs", pairs, Some(2))?.map(Calibration::Pairs)
        }
        Task::Regress => {
            let rows = if head.link == Link::Value {
                width
            } else {
                nested(functions)
            };
            let errors = shaped(arrays, "calibration/errors", rows, None)?.map(Calibration::Errors);
            errors.or(load_posterior(arrays, width, support)?.map(Calibration::Posterior))
        }
        Task::Describe => None,
    };
    Ok((head, load_axes(arrays, functions)?))
}
