//! `filters`: a signal's windows, seen through random linear filters.
//!
//! Each filter gives the share of windows whose response passes each of a few thresholds, as in
//! MiniRocket, and how much it wins against a few rival filters, as in Hydra (both by Dempster,
//! Schmidt and Webb). These are means over the bag of windows, so they do not depend on where in the
//! signal a shape lies.

use mercer_simd::windows::{Filters, Windows};

use super::banks::{self, Banks, Cut, Cuts};
use super::even::{EvenSignal, Sampler};
use super::{Source, Transform};
use crate::data::Kind;
use crate::embedding::{Arrays, Entry};
use crate::random::Random;
use crate::spec::{Domain, Grid};
use crate::{Result, Spec, parallel};

const DEFAULT_COUNT: usize = 1024;
const TAPS: usize = 9;
/// A filter's thresholds are quantiles of its response to this many windows of one signal.
const SAMPLED_WINDOWS: usize = 48;
/// Thresholds lie this far above the response that they came from. Otherwise rounding would decide
/// whether the many equal windows of a flat or stepped signal pass.
const CLEARANCE: f32 = 1e-5;
/// The signals that each bank draws its thresholds from.
const SIGNALS_PER_BANK: usize = 16;

pub(in crate::embedding::signals) const FILTERS: Entry = Entry {
    name: "filters",
    kinds: &[Kind::Signal],
    keys: &[("count", Domain::Count(1, 1 << 16))],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec).default("count", DEFAULT_COUNT)]),
    build: |spec, origin| super::build(&FILTERS, make, spec, origin),
    sweep: None,
};

/// Below its weights, each filter has its thresholds.
struct FilterBanks(Banks);

fn make(spec: &Spec, sampler: &Sampler, source: Source) -> Result<Box<dyn Transform>> {
    let banks = match source {
        Source::Saved(state) => Banks::restore(state, sampler, Filters::BANK, Filters::THRESHOLDS)?,
        Source::Sample(sample, run) => {
            let count = spec.value::<usize>("count")?.div_ceil(Filters::BANK);
            let random = &mut Random::new(run.seed(), "filters");
            let cuts = Cuts::draw(count, &[TAPS], sampler, random);
            let matrices = parallel::try_map(cuts.0.iter().enumerate(), |(bank, cut)| {
                let random = &mut Random::new(run.seed(), &format!("filters {bank}"));
                run.check().map(|()| draw_bank(&cuts, cut, sample, random))
            })?;
            Banks { cuts, matrices }
        }
    };
    Ok(Box::new(FilterBanks(banks)))
}

fn draw_bank(cuts: &Cuts, cut: &Cut, sample: &[EvenSignal], random: &mut Random) -> Vec<f32> {
    let mut columns = Vec::new();
    for _ in 0..SIGNALS_PER_BANK {
        let mut cutter = cuts.cutter(&sample[random.below(sample.len())]);
        let windows = cutter.windows(cut);
        let drawn: Vec<Vec<f32>> = (0..SAMPLED_WINDOWS)
            .map(|_| windows.get(random.below(windows.count)))
            .collect();
        for _ in 0..Filters::BANK / SIGNALS_PER_BANK {
            let mut column = draw_weights(cut, random);
            column.extend(draw_thresholds(&column, &drawn, random));
            columns.push(column);
        }
    }
    banks::by_rows(&columns)
}

/// Normal weights on one, some or all of the channels of `cut`.
fn draw_weights(cut: &Cut, random: &mut Random) -> Vec<f32> {
    let channels = cut.dimension() / cut.taps;
    let count = 1 + random.below(channels);
    let mut weights = vec![0.0; cut.dimension()];
    for channel in random.sample(channels, count) {
        weights[channel * cut.taps..][..cut.taps].fill_with(|| random.normal() as f32);
    }
    banks::normalise(&mut weights, cut.taps);
    weights
}

/// Evenly spaced quantiles, from a random start, of the responses to `windows`.
fn draw_thresholds(weights: &[f32], windows: &[Vec<f32>], random: &mut Random) -> Vec<f32> {
    let respond = |window: &Vec<f32>| window.iter().zip(weights).map(|(x, w)| x * w).sum();
    let mut responses: Vec<f32> = windows.iter().map(respond).collect();
    mercer_simd::sort(&mut responses);
    let stride = SAMPLED_WINDOWS / Filters::THRESHOLDS;
    let quantiles = responses[random.below(stride)..].iter().step_by(stride);
    quantiles.map(|quantile| quantile + CLEARANCE).collect()
}

const OUTPUTS_PER_BANK: usize = Filters::OUTPUTS * Filters::BANK;

fn pool(matrix: &[f32], windows: Windows, out: &mut [f32]) {
    let (weights, thresholds) = matrix.split_at(windows.starts.len() * Filters::BANK);
    let filters = Filters {
        weights,
        thresholds,
    };
    filters.pool(windows, out);
}

impl Transform for FilterBanks {
    fn len(&self) -> usize {
        self.0.matrices.len() * OUTPUTS_PER_BANK
    }

    fn features(&self, signal: &EvenSignal) -> Vec<f32> {
        self.0.pool(signal, OUTPUTS_PER_BANK, pool)
    }

    fn save(&self, state: &mut Arrays) {
        self.0.save(state);
    }
}
