//! The `l2` embedding of signals: its choice of route, its claims and what it saves.

use super::common_grid::CommonGrid;
use super::explain;
use super::segments::Segments;
use super::space::Space;
use crate::data::{Inputs, Matrix, Signals};
use crate::embedding::signals::coverage::Coverage;
use crate::embedding::signals::{as_signals, as_signals_with, canonical_spec, channel_count};
use crate::embedding::{Arrays, Embedded, Embedding, Origin, Piece};
use crate::{Claim, Result, Run, Spec, Verdict};

pub(super) struct Functions {
    spec: Spec,
    pub(super) space: Space,
    /// It tells whether the domain crops the training signals, and whether new ones lie elsewhere.
    pub(super) coverage: Coverage,
}

impl Functions {
    pub(super) fn new(spec: &Spec, origin: Origin) -> Result<Self> {
        let space = Space::new(spec)?;
        let coverage = match origin {
            Origin::Training(inputs, _) => Coverage::of(as_signals(inputs)?),
            Origin::Saved(state) => Coverage::restore(state)?,
        };
        Ok(Self {
            spec: canonical_spec(&super::L2, spec),
            space,
            coverage,
        })
    }

    /// The route for signals that are unsmoothed and have no grid in common.
    fn embed_pairwise<'a>(
        &self,
        rows: &Signals,
        columns: Option<&Signals>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        const NANOSECONDS_PER_PAIR: f64 = 20.0;
        const NANOSECONDS_PER_VALUE: f64 = 8.0;
        let mean_values = rows.readings().values().len() as f64 / rows.len().max(1) as f64;
        let nanoseconds = NANOSECONDS_PER_PAIR + NANOSECONDS_PER_VALUE * mean_values;

        let segments = |signals| self.space.all_segments(signals, run);
        let columns = columns.map(segments).transpose()?;
        let product = |x: &Vec<Segments>, y: &Vec<Segments>| {
            let channels = x.iter().zip(y);
            channels.map(|(x, y)| x.product(y)).sum()
        };
        Embedded::pairwise_costing(segments(rows)?, columns, product, nanoseconds, run)
    }
}

impl Embedding for Functions {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let space = &self.space;
        let rows = as_signals(rows)?;
        let like_rows = |inputs| as_signals_with(inputs, channel_count(rows));
        let columns = columns.map(like_rows).transpose()?;
        let mut sets = vec![rows];
        if let Some(columns) = columns {
            self.coverage.check(columns, run)?;
            sets.push(columns);
        }

        if space.is_smoothed() {
            let smoother = space.smoother(&sets, run)?;
            let images = |signals| space.smoothed_images(signals, &smoother, run);
            Embedded::dense(images(rows)?, columns.map(images).transpose()?)
        } else if let Some(grid) = CommonGrid::new(&sets, space.derivative == 1, &space.measure) {
            let images = |signals| space.images_on_grid(signals, &grid, run);
            Embedded::dense(images(rows)?, columns.map(images).transpose()?)
        } else {
            self.embed_pairwise(rows, columns, run)
        }
    }

    fn injective(&self, normalized: bool) -> Claim {
        let space = &self.space;
        let density = &space.measure.density.values;
        let skips_an_interval = !space.measure.domain().contains(self.coverage.span)
            || density.windows(2).any(|ends| ends == [0.0, 0.0]);

        if normalized {
            super::normalising_forgets_size()
        } else if space.derivative > 0 {
            Claim::new(Verdict::No, "a derivative forgets a signal's level")
        } else if space.snv {
            let reason = "the standard normal variate forgets a signal's level and size";
            Claim::new(Verdict::No, reason)
        } else if skips_an_interval && !space.is_smoothed() {
            Claim::new(Verdict::No, "the measure leaves out part of the signals")
        } else if skips_an_interval || density.contains(&0.0) {
            // Smoothing carries a trace of what is left out into the domain, and a zero at a single
            // place hides no interval. So these may still be injective.
            let reason = "the measure vanishes on part of the signals";
            Claim::new(Verdict::Unproved, reason)
        } else {
            let reason = "signals are taken as they are in L2 (Example 3)";
            Claim::new(Verdict::Yes, reason)
        }
    }

    fn state(&self) -> Arrays {
        let mut state = Arrays::default();
        self.coverage.save(&mut state);
        state
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        explain::split(&self.space, as_signals(rows)?, None, new, directions, run)
    }

    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let rows = as_signals(rows)?;
        let Some(reference) = explain::mean_signal(&self.space, rows, mean, run)? else {
            return Ok(None);
        };
        let pieces = explain::split(&self.space, rows, Some(&reference), new, directions, run)?;
        let products = |pieces: &Vec<Piece>| pieces.iter().map(|piece| piece.product).collect();
        Ok(Some(pieces.iter().map(products).collect()))
    }
}
