//! The default for bags of points: the paper's mean embedding, and the views beside it.

use super::{Examples, VIEW_GAMMA, ViewSum, sharp_mean};
use crate::audit::common_size;
use crate::data::numbered;
use crate::distribution::atoms;
use crate::embedding::distributions::median_squared_distance;
use crate::spec::tidy;
use crate::{Result, Run, Spec};

/// The gamma of the mean embedding, times the median squared distance between points. Narrower
/// kernels add little, as the cells see the detail.
const MEAN_GAMMA: f64 = 2.0;
/// The error that it is allowed in its squared distances, where exact work would be slow.
const MEAN_ERROR: f64 = 0.05;
/// The screened view is fitted to the labels, so it has half the share of the others.
const SCREENED_SHARE: f64 = 0.5;

pub(super) fn compose(examples: &Examples, run: &Run) -> Result<ViewSum> {
    let size = piece_size(examples, run)?;
    let distance = median_squared_distance(examples.inputs, run)?;
    let mean = Spec::new("mean")
        .with("base", "gaussian")
        .with("gamma", tidy(MEAN_GAMMA / distance))
        .with("error", MEAN_ERROR);

    let mut views = Vec::new();
    let mut kernels = Vec::new();
    let others = ["cells", "nearest", "quantiles", "screened"].map(Spec::new);
    for view in [mean].into_iter().chain(others) {
        let kernel = match view.name() {
            "screened" => Spec::new("linear").with("weight", SCREENED_SHARE),
            _ => Spec::new("gaussian").with("gamma", VIEW_GAMMA),
        };
        kernels.push(kernel.with("view", view.name()));
        views.push(match size {
            Some(size) => view.with("size", size),
            None => view,
        });
    }
    let [views, kernels] = [views, kernels].map(|terms| Spec::combine("sum", terms));
    let sum = ViewSum::new(examples, &views, &kernels, run)?;
    match size {
        None => sharp_mean::compete(sum, examples, distance, &run.untracked()),
        // The pieces only hide what the sizes tell, so no label leaks through them.
        Some(_) => Ok(sum.label_free()),
    }
}

/// The size of the pieces that bags must be cut into, if their sizes would give the label away.
fn piece_size(examples: &Examples, run: &Run) -> Result<Option<usize>> {
    let Some(targets) = examples.sample.targets else {
        return Ok(None);
    };
    let sizes = atoms::sizes(examples.inputs)?;
    let units = examples.sample.groups.map(numbered);
    let size = common_size(&sizes, targets, units.as_deref());
    if let Some(size) = size {
        run.note(format!(
            "the number of points goes with the label, so bags are seen in pieces of {size} points; \
             if it is real information, add it as a covariate"
        ));
    }
    Ok(size)
}
