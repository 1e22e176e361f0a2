//! Views of smooth spectra: the usual preprocessings, each under a linear and a Gaussian kernel.
//!
//! A spectrum is seen raw and as its standard normal variate, which undoes scatter. Each is also
//! differentiated once and twice, which undoes a baseline. Which of these serves depends on the
//! instrument and the analyte, so equal shares lose, and the [`likelihood`] sets them.

use crate::defaults::{Examples, ViewSum, likelihood};
use crate::embedding::signals::{EvenGrid, as_signals};
use crate::kernel::Kernel;
use crate::learner::Sample;
use crate::random::Random;
use crate::{Precision, Result, Run, Spec, gram};

/// The smoothing of the derivatives, in steps of the grid: for narrow bands and for broad ones.
const SMOOTHINGS: [(&str, f64); 2] = [("fine", 2.0), ("broad", 8.0)];
/// Two kernels on each view. The raw and the normal variate each give one view, and two for each
/// smoothing.
pub(super) const KERNELS: usize = 2 * 2 * (1 + 2 * SMOOTHINGS.len());
const GAMMA: f64 = 0.25;
/// The first kernel, a Gaussian on the raw curve, keeps this share. It makes the sum universal.
const LEAST_UNIVERSAL_SHARE: f64 = 1e-6;

/// This many signals show whether they share a shape.
const SIGNALS_TO_LOOK_AT: usize = 24;
/// They do if their normal variates have at least this mean correlation. Spectra of one material
/// have 0.7 and more.
const LEAST_CORRELATION: f64 = 0.5;

/// Whether this family is worth a try: always for numbers, and for classes if the signals are much
/// alike. Where they are not, their shapes tell the classes apart better.
pub(super) fn are_plausible(examples: &Examples, run: &Run) -> Result<bool> {
    if examples.sample.classes().is_err() {
        return Ok(true);
    }
    let random = &mut Random::new(run.seed, "likeness");
    let drawn = random.sample(examples.inputs.len(), SIGNALS_TO_LOOK_AT);
    let inputs = examples.inputs.select(&drawn);
    let variate = EvenGrid::of(as_signals(&inputs)?).curve().with("snv", true);
    let run = &run.untracked();
    let applied = examples.catalogue.apply(&variate, &inputs, None, run)?;
    let linear = Kernel::new(&Spec::new("linear"))?;
    let matrix = applied.images.gram(&linear, Precision::Double)?;
    let all: Vec<usize> = (0..drawn.len()).collect();
    let products = gram::block(&*matrix, &all, &all, run)?;
    let trace: f64 = all.iter().map(|&i| products.row(i)[i]).sum();
    let total: f64 = products.values().iter().sum();
    Ok(total > LEAST_CORRELATION * trace * all.len() as f64)
}

/// Every view, with equal shares.
pub(super) fn compose(examples: &Examples, run: &Run) -> Result<ViewSum> {
    let grid = EvenGrid::of(as_signals(examples.inputs)?);
    let mut views = Vec::new();
    let mut kernels = Vec::new();
    for base in ["raw", "snv"] {
        let mut add = |mut view: Spec, name: String| {
            if base == "snv" {
                view = view.with("snv", true);
            }
            views.push(view.with("view", &name));
            let gaussian = Spec::new("gaussian").with("view", &name);
            kernels.push(gaussian.with("gamma", GAMMA));
            kernels.push(Spec::new("linear").with("view", &name));
        };
        add(grid.curve(), base.to_owned());
        for derivative in [1, 2] {
            for (bands, steps) in SMOOTHINGS {
                let name = format!("{base}-d{derivative}-{bands}");
                add(grid.derivative(derivative, steps), name);
            }
        }
    }
    let embedding = Spec::combine("sum", views);
    ViewSum::new(examples, &embedding, &Spec::combine("sum", kernels), run)
}

/// The share that each kernel of what [`compose`] gave should have.
pub(super) fn shares(sum: &ViewSum, sample: &Sample, run: &Run) -> Result<Vec<f64>> {
    let mut shares = likelihood::likeliest_shares(&sum.term_grams()?, sample, run)?;
    shares[0] = shares[0].max(LEAST_UNIVERSAL_SHARE);
    Ok(shares)
}
