//! `shapelets`: how near a signal's windows come to landmark windows from the training signals.
//!
//! Each landmark, or shapelet, gives its best match anywhere, its best match near its own position,
//! its best match upside down, its best match at its own size, and how often it occurs. The idea is
//! that of the random dilated shapelet transform, by Guillaume, Vrain and Elloumi.

use mercer_simd::windows::{Shapelets, Windows};

use super::banks::{self, Banks, Cut, Cuts};
use super::even::{EvenSignal, Sampler};
use super::{Source, Transform};
use crate::data::Kind;
use crate::embedding::{Arrays, Entry};
use crate::random::Random;
use crate::spec::{Domain, Grid};
use crate::{Result, Spec, parallel};

const DEFAULT_COUNT: usize = 1024;
/// A mix of lengths was more accurate than any one of them.
const TAPS: [usize; 5] = [9, 6, 12, 9, 18];
/// The signals that each bank is cut from.
const SIGNALS_PER_BANK: usize = 16;
/// Below its coordinates, each shapelet has its norm and its position.
const FURTHER_ROWS: usize = 2;

pub(in crate::embedding::signals) const SHAPELETS: Entry = Entry {
    name: "shapelets",
    kinds: &[Kind::Signal],
    keys: &[("count", Domain::Count(1, 1 << 16))],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec).default("count", DEFAULT_COUNT)]),
    build: |spec, origin| super::build(&SHAPELETS, make, spec, origin),
    sweep: None,
};

struct ShapeletBanks(Banks);

fn make(spec: &Spec, sampler: &Sampler, source: Source) -> Result<Box<dyn Transform>> {
    let banks = match source {
        Source::Saved(state) => Banks::restore(state, sampler, Shapelets::BANK, FURTHER_ROWS)?,
        Source::Sample(sample, run) => {
            let count = spec.value::<usize>("count")?.div_ceil(Shapelets::BANK);
            let random = &mut Random::new(run.seed(), "shapelets");
            let cuts = Cuts::draw(count, &TAPS, sampler, random);
            let matrices = parallel::try_map(cuts.0.iter().enumerate(), |(bank, cut)| {
                let random = &mut Random::new(run.seed(), &format!("shapelets {bank}"));
                run.check().map(|()| draw_bank(&cuts, cut, sample, random))
            })?;
            Banks { cuts, matrices }
        }
    };
    Ok(Box::new(ShapeletBanks(banks)))
}

fn draw_bank(cuts: &Cuts, cut: &Cut, sample: &[EvenSignal], random: &mut Random) -> Vec<f32> {
    let mut columns = Vec::new();
    for _ in 0..SIGNALS_PER_BANK {
        let mut cutter = cuts.cutter(&sample[random.below(sample.len())]);
        let windows = cutter.windows(cut);
        for _ in 0..Shapelets::BANK / SIGNALS_PER_BANK {
            let centre = random.below(windows.count);
            let mut column = windows.get(centre);
            let norm = banks::normalise(&mut column, cut.taps);
            let position = (centre as f32 + 0.5) / windows.count as f32;
            column.extend([norm, position]);
            columns.push(column);
        }
    }
    banks::by_rows(&columns)
}

const OUTPUTS_PER_BANK: usize = Shapelets::OUTPUTS * Shapelets::BANK;

fn pool(matrix: &[f32], windows: Windows, out: &mut [f32]) {
    let (shapes, further) = matrix.split_at(windows.starts.len() * Shapelets::BANK);
    let (norms, positions) = further.split_at(Shapelets::BANK);
    let shapelets = Shapelets {
        shapes,
        norms,
        positions,
    };
    shapelets.pool(windows, out);
}

impl Transform for ShapeletBanks {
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
