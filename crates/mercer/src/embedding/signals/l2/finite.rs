//! `l2` with a fixed number of features a channel, at evenly spaced places.
//!
//! An image then has the same coordinates whatever it is compared with. So a model keeps the images
//! of its examples, and time is linear in the number of signals even if each has a grid of its own.
//!
//! | Curves | Become | That is exact |
//! |---|---|---|
//! | unsmoothed | the straight lines between their values at those places | if their readings lie there |
//! | smoothed | the terms of the midpoint rule | to about a percent, if the places are at most `smooth` apart |

use std::borrow::Cow;

use super::common_grid::CommonGrid;
use super::functions::Functions;
use super::smooth::Smoother;
use crate::data::{Inputs, Matrix, Signals};
use crate::embedding::embedded::Form;
use crate::embedding::signals::stretches::Stretches;
use crate::embedding::signals::{
    as_signals, as_signals_with, channel_count, direction_vectors, mean_image,
};
use crate::embedding::{Arrays, Embedded, Embedding, Origin, Piece};
use crate::error::ensure;
use crate::{Approximation, Claim, Error, Result, Run, Spec, parallel};

/// A reading lies on a place if it is within this share of the distance between places.
const ON_GRID: f64 = 1e-6;

enum Rule {
    Lines(CommonGrid),
    Midpoints(Smoother),
}

pub(super) struct Finite {
    /// What this stands in for.
    exact: Functions,
    rule: Rule,
    /// The number of features of one channel.
    width: usize,
    channels: usize,
    /// Whether the training signals lost nothing.
    is_exact: bool,
}

impl Finite {
    pub(super) fn new(spec: &Spec, origin: Origin) -> Result<Self> {
        let exact = Functions::new(spec, origin)?;
        let space = &exact.space;
        let width = spec.value("features")?;
        let places = space.measure.even_places(width);
        ensure!(
            places.is_sorted_by(|a, b| a < b),
            usage: "the domain of `{spec}` is too narrow for so many `features`; give fewer"
        );
        let (channels, is_exact) = match origin {
            Origin::Training(inputs, _) => {
                let signals = as_signals(inputs)?;
                let is_plain = !space.is_smoothed() && space.measure.density.knots.len() == 2;
                (channel_count(signals), is_plain && lie_on(signals, &places))
            }
            Origin::Saved(state) => match state.counts::<u32>("layout")?[..] {
                [channels @ (1..), is_exact] => (channels as usize, is_exact == 1),
                _ => return Err(Error::data("the array `layout` is malformed")),
            },
        };
        let rule = if space.is_smoothed() {
            Rule::Midpoints(space.midpoint_smoother(width))
        } else {
            let is_derivative = space.derivative == 1;
            Rule::Lines(CommonGrid::on(places, is_derivative, &space.measure))
        };
        Ok(Self {
            exact,
            rule,
            width,
            channels,
            is_exact,
        })
    }

    /// The image of each example, be it a signal or what [`Embedding::keep`] made of one.
    fn images<'a>(&self, inputs: &'a Inputs, run: &Run) -> Result<Cow<'a, Matrix>> {
        let features = self.width as f64 * self.channels as f64;
        if let Inputs::Dense(images) = inputs {
            ensure!(
                images.columns() as f64 == features,
                "the kept features do not fit `{}`",
                self.spec()
            );
            return Ok(Cow::Borrowed(images));
        }
        let signals = as_signals_with(inputs, self.channels)?;
        run.afford(
            features * (signals.len() * size_of::<f64>()) as f64,
            &format!("`{}`", self.spec()),
            "use fewer signals or features",
        )?;
        let space = &self.exact.space;
        let images = match &self.rule {
            Rule::Lines(grid) => space.images_on_grid(signals, grid, run)?,
            Rule::Midpoints(smoother) => space.smoothed_images(signals, smoother, run)?,
        };
        images
            .check_values()
            .map_err(|error| error.at("the embedding's output"))?;
        Ok(Cow::Owned(images))
    }

    /// Splits the product of two images among the readings of signal `j` of `new`. Feature k stands
    /// for the k-th of as many equal parts of the domain.
    fn split(&self, image: &[f64], vector: &[f64], new: &Signals, j: usize) -> Vec<Piece> {
        let domain = self.exact.space.measure.domain();
        let border = |k: usize| domain.first + domain.length() * (k as f64 / self.width as f64);
        let mut stretches = Stretches::new(new, j);
        for k in 0..self.width {
            let channels = image[k..].iter().zip(&vector[k..]).step_by(self.width);
            let product = channels.map(|(f, v)| f * v).sum();
            stretches.spread(border(k), border(k + 1), Piece::new(1.0, product));
        }
        stretches.into_pieces()
    }
}

/// Whether every reading lies on one of the evenly spaced `places`.
fn lie_on(signals: &Signals, places: &[f64]) -> bool {
    let step = (places[places.len() - 1] - places[0]) / (places.len() - 1) as f64;
    let is_on = |at: &f64| {
        let steps = (at - places[0]) / step;
        (steps - steps.round()).abs() < ON_GRID
    };
    let is_new = |&i: &usize| i == 0 || !Signals::same_grid(signals.grid(i), signals.grid(i - 1));
    let mut distinct = (0..signals.len()).filter(is_new);
    distinct.all(|i| signals.grid(i).iter().all(is_on))
}

impl Embedding for Finite {
    fn spec(&self) -> Spec {
        self.exact.spec()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        if let Some(Inputs::Signals(new)) = columns {
            self.exact.coverage.check(new, run)?;
        }
        let columns = columns.map(|new| self.images(new, run)).transpose()?;
        Ok(Embedded(Form::Dense(self.images(rows, run)?, columns)))
    }

    fn injective(&self, normalized: bool) -> Claim {
        self.exact.injective(normalized)
    }

    fn keep(&self, support: Inputs, run: &Run) -> Result<Inputs> {
        Ok(Inputs::Dense(self.images(&support, run)?.into_owned()))
    }

    fn keeps_images(&self) -> bool {
        true
    }

    fn state(&self) -> Arrays {
        let mut state = self.exact.state();
        state.put_counts("layout", [self.channels, usize::from(self.is_exact)]);
        state
    }

    fn approximation(&self) -> Option<Approximation> {
        let size = self.width * self.channels;
        (!self.is_exact).then(|| Approximation::new("even-grid", size, None))
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let images = self.images(new, run)?;
        let vectors = direction_vectors(&*self.images(rows, run)?, &images, directions);
        let new = as_signals(new)?;
        let split = |j: usize| self.split(images.row(j), vectors.row(j), new, j);
        Ok(parallel::map(0..new.len(), split))
    }

    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let row_images = self.images(rows, run)?;
        let vectors = direction_vectors(&row_images, &*self.images(new, run)?, directions);
        let reference = mean_image(&row_images, mean);
        let new = as_signals(new)?;
        Ok(Some(parallel::map(0..new.len(), |j| {
            let pieces = self.split(&reference, vectors.row(j), new, j);
            pieces.iter().map(|piece| piece.product).collect()
        })))
    }
}
