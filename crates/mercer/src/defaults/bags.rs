//! The default for bags of points: the paper's mean embedding, and the views beside it.

use super::{Examples, VIEW_GAMMA, ViewSum, sharp_mean};
use crate::audit::{CommonSize, common_size};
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
/// The fine cells are small enough to give a rare population its own. The coarse ones are whole
/// populations, whose shares are known well even in a small bag.
const FINE_CELLS: usize = 512;
const COARSE_CELLS: usize = 40;
/// What a fine cell takes for each bag at the peak of a fit: eight numbers, between the three views,
/// the summaries that they rest on and their copies. That may be this share of the budget.
const CELL_BYTES: f64 = 64.0;
const CELLS_SHARE: f64 = 0.6;
/// The shares of two views, for each doubling of the columns.
const QUANTILES_SHARE: f64 = 0.5;
const SCREENED_SHARE: f64 = 0.25;
/// The screened view is fitted to the labels, so it never counts as much as another.
const MOST_SCREENED_SHARE: f64 = 0.75;

pub(super) fn compose(examples: &Examples, run: &Run) -> Result<ViewSum> {
    let size = piece_size(examples, run)?;
    let distance = median_squared_distance(examples.inputs, run)?;
    let mean = Spec::new("mean")
        .with("base", "gaussian")
        .with("gamma", tidy(MEAN_GAMMA / distance))
        .with("error", MEAN_ERROR);
    let fine_cells = affordable_cells(examples.inputs.len(), run);
    let on_fine_cells = |name: &str| Spec::new(name).with("count", fine_cells);
    let coarse = Spec::new("cells").with("count", COARSE_CELLS);
    let gaussian = Spec::new("gaussian").with("gamma", VIEW_GAMMA);

    // The more columns there are, the less a distance between whole points says of any one, and the
    // more is missed without the views of single columns. Two columns are mostly coordinates.
    let doublings = (examples.inputs.width().max(2) as f64).log2();
    let quantiles_share = QUANTILES_SHARE * doublings;
    let screened_share = (SCREENED_SHARE * doublings).min(MOST_SCREENED_SHARE);

    // Each view, its kernel and its share. Three views follow how much there is of each kind of point,
    // and only `nearest` whether there is any, so that one counts double.
    let terms = [
        (mean, &gaussian, 1.0),
        (on_fine_cells("cells"), &gaussian, 1.0),
        (coarse.with("view", "coarse"), &gaussian, 0.75),
        (on_fine_cells("nearest"), &gaussian, 2.0),
        (Spec::new("quantiles"), &gaussian, quantiles_share),
        (
            on_fine_cells("screened"),
            &Spec::new("linear"),
            screened_share,
        ),
    ];
    let mut views = Vec::new();
    let mut kernels = Vec::new();
    for (view, kernel, share) in terms {
        let name = view.get("view").unwrap_or(view.name());
        kernels.push(kernel.clone().with("view", name).with("weight", share));
        views.push(match &size {
            Some(size) => in_pieces(view, size),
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

/// The number of fine cells, which is lower where there are too many `bags` for the budget.
fn affordable_cells(bags: usize, run: &Run) -> usize {
    let affordable = CELLS_SHARE * run.memory() as f64 / (CELL_BYTES * bags as f64);
    (affordable as usize).clamp(COARSE_CELLS, FINE_CELLS)
}

/// Averaging over pieces wastes no points, and hides nearly all of a bag's size. One piece hides all
/// of it, which is needed where the size is decisive, or the view hunts for whatever tells.
fn in_pieces(view: Spec, common: &CommonSize) -> Spec {
    let view = view.with("size", common.size);
    if common.is_decisive || view.name() == "screened" {
        view.with("pieces", 1)
    } else {
        view
    }
}

/// The size of the pieces that bags must be cut into, if their sizes would give the label away.
fn piece_size(examples: &Examples, run: &Run) -> Result<Option<CommonSize>> {
    let Some(targets) = examples.sample.targets else {
        return Ok(None);
    };
    let sizes = atoms::sizes(examples.inputs)?;
    let units = examples.sample.groups.map(numbered);
    let size = common_size(&sizes, targets, units.as_deref());
    if let Some(CommonSize { size, .. }) = size {
        run.note(format!(
            "the number of points goes with the label, so bags are seen in pieces of {size} points; \
             if it is real information, add it as a covariate"
        ));
    }
    Ok(size)
}
