//! Views of the shapes that a signal holds, under one Gaussian kernel.
//!
//! The weights are fixed. On public sets the mean accuracy barely moves with them, and a search among
//! them would overfit sets of a few dozen signals.

use crate::defaults::{Examples, ViewSum};
use crate::embedding::signals::{EvenGrid, as_signals};
use crate::{Result, Run, Spec};

/// The number of filters, and of shapelets. More shapelets were no more accurate.
const PATTERNS: usize = 1024;
/// So many patterns see this many channels well. More channels get more patterns, up to a limit.
const CHANNELS_SERVED: usize = 16;
const MAX_GROWTH: usize = 4;

const WINDOWS_WEIGHT: f64 = 1.5;
const INTERVALS_WEIGHT: f64 = 0.33;
/// The curve itself adds little accuracy, but it makes the sum injective, and the model universal.
const CURVE_WEIGHT: f64 = 0.1;
/// Over so many features, a kernel that is nearly linear does best.
const GAMMA: f64 = 0.2;

pub(super) fn compose(examples: &Examples, run: &Run) -> Result<ViewSum> {
    let signals = as_signals(examples.inputs)?;
    let channels = signals.readings().columns();
    let growth = channels.div_ceil(CHANNELS_SERVED).min(MAX_GROWTH);
    let windows = |name: &str| {
        let patterns = Spec::new(name).with("count", growth * PATTERNS);
        patterns.with("weight", WINDOWS_WEIGHT)
    };
    let intervals = |series: &str| {
        let quantiles = Spec::new("intervals").with("of", series);
        quantiles.with("weight", INTERVALS_WEIGHT)
    };
    let views = vec![
        windows("filters"),
        windows("shapelets"),
        intervals("values"),
        intervals("slopes"),
        intervals("spectrum"),
        EvenGrid::of(signals).curve().with("weight", CURVE_WEIGHT),
    ];
    let kernel = Spec::new("gaussian").with("gamma", GAMMA);
    ViewSum::new(examples, &Spec::combine("sum", views), &kernel, run)
}
