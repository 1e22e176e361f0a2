//! Views of a bag beside its mean embedding. Each makes dense features of one or two [`Summary`]s.
//!
//! | Name | Features | Sees |
//! |---|---|---|
//! | `cells` | The root of the bag's share in each learned cell | Which populations it has, and how much of each |
//! | `nearest` | Each cell's distance from the nearest point | Whether it has any point of some kind |
//! | `quantiles` | Each column's quantiles and mean, ranked among the training bags | Shifts and tails of single columns |
//! | `screened` | Those of `cells` and `quantiles` that go with the label | A rare population |
//!
//! With a `size`, a larger bag's features are the mean over pieces of that size. Its blur is their
//! variance, which gives it the distances of a single piece.

mod explain;
mod ranks;
mod screen;
mod summaries;
#[cfg(test)]
mod tests;

use std::f64::consts::PI;
use std::sync::Arc;

use mercer_simd::Real;
use ranks::Ranks;
use screen::Screen;
use summaries::Summariser;

use super::kmeans::learn_cells;
use crate::data::{Inputs, Kind, Labels, Matrix};
use crate::distribution::summary::{Cut, Statistic, Summary};
use crate::embedding::{Arrays, Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::spec::{Domain, Grid, Key};
use crate::{Claim, Result, Run, Spec, Verdict, parallel, stats};

const USUAL_CELLS: usize = 256;
/// A rank r in [0, 1] gives the features cos(kπr)/k for k up to this. Summed over all k, their
/// squared differences are proportional to |r − s|, and three terms have 83% of that. Absolute
/// differences let no single column dominate.
const HARMONICS: usize = 3;

pub(super) const SIZE: Key = ("size", Domain::Count(1, 1 << 24));
pub(super) const PIECES: Key = ("pieces", Domain::Count(1, 256));

pub(super) const CELLS: Entry = Entry {
    name: "cells",
    kinds: &[Kind::Distribution],
    keys: &[("count", Domain::Count(1, 8192)), SIZE, PIECES],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec).default("count", USUAL_CELLS)]),
    build: |spec, origin| BagView::build(Features::Shares, spec, origin),
    sweep: None,
};

pub(super) const NEAREST: Entry = Entry {
    name: "nearest",
    build: |spec, origin| BagView::build(Features::Nearest, spec, origin),
    ..CELLS
};

pub(super) const QUANTILES: Entry = Entry {
    name: "quantiles",
    keys: &[SIZE, PIECES],
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build: |spec, origin| BagView::build(Features::Quantiles, spec, origin),
    ..CELLS
};

pub(super) const SCREENED: Entry = Entry {
    name: "screened",
    build: |spec, origin| BagView::build(Features::Screened, spec, origin),
    ..CELLS
};

/// Which of the views it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Features {
    Shares,
    Nearest,
    Quantiles,
    Screened,
}

#[derive(Clone)]
struct BagView {
    features: Features,
    spec: Spec,
    /// The number of coordinates of a point.
    dim: usize,
    /// Every view but `quantiles` has cells.
    cells: Option<Arc<Summariser>>,
    /// `quantiles` and `screened` have these.
    quantiles: Option<(Arc<Summariser>, Arc<Ranks>)>,
    /// Only `screened` has this.
    screen: Option<Screen>,
}

impl BagView {
    fn build(features: Features, given: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
        let mut spec = Spec::new(given.name());
        for key in ["count", "size", "pieces"] {
            if let Some(value) = given.get(key) {
                spec = spec.with(key, value);
            }
        }
        let mut view = Self {
            features,
            spec,
            dim: 0,
            cells: None,
            quantiles: None,
            screen: None,
        };
        match origin {
            Origin::Training(inputs, run) => view.learn(inputs, run)?,
            Origin::Saved(arrays) => view.restore(arrays.clone())?,
        }
        Ok(Arc::new(view))
    }

    fn has_cells(&self) -> bool {
        self.features != Features::Quantiles
    }

    fn has_quantiles(&self) -> bool {
        matches!(self.features, Features::Quantiles | Features::Screened)
    }

    fn summariser(&self, statistic: Statistic) -> Result<Arc<Summariser>> {
        let cut = Cut::of(&self.spec)?;
        Ok(Arc::new(Summariser::new(Summary { statistic, cut })))
    }

    fn learn(&mut self, inputs: &Inputs, run: &Run) -> Result<()> {
        // Progress is reported when the bags are embedded.
        let run = &run.untracked();
        self.dim = inputs.width();
        if self.has_cells() {
            let count = self.spec.value("count")?;
            let learn = || learn_cells(inputs, count, run);
            let cells = run.shared(inputs, &format!("{count} cells"), learn)?;
            self.cells = Some(self.summariser(Statistic::Cells((*cells).clone()))?);
        }
        if self.has_quantiles() {
            let summariser = self.summariser(Statistic::Quantiles)?;
            let ranks = Ranks::learn(&summariser.of(inputs, run)?);
            self.quantiles = Some((summariser, Arc::new(ranks)));
        }
        if self.features == Features::Screened {
            self.screen = Some(Screen::even(&*self.unscreened(inputs, run)?));
        }
        Ok(())
    }

    fn restore(&mut self, mut arrays: Arrays) -> Result<()> {
        self.dim = arrays.counts("dim")?.first().copied().unwrap_or(0);
        if self.has_cells() {
            let summary = Summary::restore(&arrays.take_folder("cells"))?;
            let fits = matches!(&summary.statistic, Statistic::Cells(cells)
                if cells.centres.columns() == self.dim);
            ensure!(fits, "the cells of the embedding are malformed");
            self.cells = Some(self.summariser(summary.statistic)?);
        }
        if self.has_quantiles() {
            let ranks = Ranks::restore(&arrays, self.dim)?;
            self.quantiles = Some((self.summariser(Statistic::Quantiles)?, Arc::new(ranks)));
        }
        if self.features == Features::Screened {
            self.screen = Some(Screen::restore(&arrays, self.len())?);
        }
        Ok(())
    }

    fn cell_count(&self) -> usize {
        let count = |cells: &Arc<Summariser>| cells.summary.len(self.dim) / 2;
        self.cells.as_ref().map_or(0, count)
    }

    /// The number of features.
    fn len(&self) -> usize {
        let ranks = self.quantiles.as_ref().map_or(0, |(_, ranks)| ranks.len());
        match self.features {
            Features::Quantiles => HARMONICS * ranks,
            _ => self.cell_count() + ranks,
        }
    }

    /// The features of one piece before any screen, from its rows of the two summaries.
    fn of_piece(&self, cells: &[f64], quantiles: &[f64]) -> Vec<f64> {
        let (shares, distances) = cells.split_at(cells.len() / 2);
        // Counts vary with their own root, so roots of shares are equally noisy in every cell.
        let roots = shares.iter().map(|share| share.sqrt());
        let ranks = self
            .quantiles
            .iter()
            .flat_map(|(_, ranks)| ranks.of(quantiles));
        let harmonics =
            |rank: f64| (1..=HARMONICS).map(move |k| (k as f64 * PI * rank).cos() / k as f64);
        match self.features {
            Features::Nearest => distances.to_vec(),
            Features::Quantiles => ranks.flat_map(harmonics).collect(),
            Features::Shares | Features::Screened => roots.chain(ranks).collect(),
        }
    }

    /// A row for each bag: its features before any screen, and then its blur.
    fn features(&self, bags: &Inputs, run: &Run) -> Result<Matrix> {
        super::check_width(self.dim, bags)?;
        let width = self.len();
        super::finite::afford(bags.len(), width, run)?;
        let cells = self.cells.as_ref().map(|cells| cells.of(bags, run));
        let cells = cells.transpose()?;
        let quantiles = self.quantiles.as_ref().map(|(of, _)| of.of(bags, run));
        let quantiles = quantiles.transpose()?;

        let mut features = Matrix::zeros(bags.len(), width + 1);
        let rows = features.values_mut().chunks_mut(width + 1).enumerate();
        parallel::try_each(rows, |(bag, out)| {
            let summaries = [&cells, &quantiles].map(|all| all.as_ref().map(|all| &all[bag]));
            let count = summaries.iter().flatten().map(|rows| rows.rows()).min();
            let piece = |number: usize| {
                let [cells, quantiles] =
                    summaries.map(|rows| rows.map_or(&[][..], |rows| rows.row(number)));
                self.of_piece(cells, quantiles)
            };
            let pieces: Vec<Vec<f64>> = (0..count.unwrap_or(0)).map(piece).collect();
            let share = 1.0 / pieces.len() as f64;
            for piece in &pieces {
                f64::combine(&[(share, piece)], &mut out[..width]);
            }
            let distances = pieces
                .iter()
                .map(|piece| stats::squared_distance(piece, out));
            out[width] = share * distances.sum::<f64>();
            run.check()
        })?;
        Ok(features)
    }

    /// The features that a screen is learned on and applied to. Every fold asks for them again.
    fn unscreened(&self, bags: &Inputs, run: &Run) -> Result<Arc<Matrix>> {
        let cells = self.cells.as_ref().map_or("", |cells| cells.key());
        let ranks = self
            .quantiles
            .as_ref()
            .map_or(0, |(_, ranks)| ranks.digest());
        let compute = || Ok(self.features(bags, run)?.split_last_column().0);
        run.shared(bags, &format!("unscreened {cells} {ranks}"), compute)
    }

    /// A row for each of some bags, or of what was kept of them: its image, and then its blur.
    fn images(&self, examples: &Inputs, run: &Run) -> Result<Matrix> {
        if let Inputs::Dense(kept) = examples {
            ensure!(
                kept.columns() == self.len() + 1,
                "the support examples do not match their embedding"
            );
            return Ok(kept.clone());
        }
        let Some(screen) = &self.screen else {
            return self.features(examples, run);
        };
        // This view is meant for the linear kernel, which noise does not bias. So it has no blur.
        let screened = screen.apply(&*self.unscreened(examples, run)?);
        Ok(screened.with_last_column(&vec![0.0; examples.len()]))
    }
}

impl Embedding for BagView {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let (rows, row_blurs) = self.images(rows, run)?.split_last_column();
        let Some(columns) = columns else {
            return Ok(Embedded::dense(rows, None)?.blurred(row_blurs.clone(), row_blurs));
        };
        let (columns, column_blurs) = self.images(columns, run)?.split_last_column();
        Ok(Embedded::dense(rows, Some(columns))?.blurred(row_blurs, column_blurs))
    }

    fn keep(&self, support: Inputs, run: &Run) -> Result<Inputs> {
        self.images(&support, run).map(Inputs::Dense)
    }

    fn keeps_images(&self) -> bool {
        true
    }

    fn supervise(
        &self,
        inputs: &Inputs,
        labels: Labels,
        run: &Run,
    ) -> Result<Option<Arc<dyn Embedding>>> {
        if self.screen.is_none() {
            return Ok(None);
        }
        let screen = Some(Screen::learn(&*self.unscreened(inputs, run)?, labels));
        Ok(Some(Arc::new(Self {
            screen,
            ..self.clone()
        })))
    }

    fn state(&self) -> Arrays {
        let mut arrays = Arrays::default();
        arrays.put_counts("dim", [self.dim]);
        if let Some(cells) = &self.cells {
            arrays.put_folder("cells", cells.summary.state());
        }
        if let Some((_, ranks)) = &self.quantiles {
            ranks.store(&mut arrays);
        }
        if let Some(screen) = &self.screen {
            screen.store(&mut arrays);
        }
        arrays
    }

    fn injective(&self, _: bool) -> Claim {
        let reason = format!(
            "`{}` keeps only finitely many numbers of a bag",
            self.spec.name()
        );
        Claim::new(Verdict::No, reason)
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let anchors = self.images(rows, run)?;
        let examples = self.images(new, run)?;
        parallel::try_map(0..new.len(), |bag| {
            let example = explain::Example::new(&anchors, examples.row(bag), directions.row(bag));
            explain::pieces(self, &example, new, bag, run)
        })
    }
}
