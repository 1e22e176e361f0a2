//! The `l2` embedding of signals, and its choice among three ways to integrate.

use super::measure::Measure;
use super::pieces;
use super::segments::{Segment, Segments};
use super::shared::Shared;
use super::smooth::Smoother;
use crate::data::{Inputs, Matrix, Signals};
use crate::embedding::signals::axis;
use crate::embedding::signals::curve::Curve;
use crate::embedding::signals::{own_keys, signals, signals_of};
use crate::embedding::{Arrays, Embedded, Embedding, Origin, Piece};
use crate::error::ensure;
use crate::{Claim, Error, Result, Run, Spec, Verdict, parallel};

/// Signals in one task.
const BATCH: usize = 16;

#[derive(Clone)]
pub(super) struct Functions {
    spec: Spec,
    derivative: usize,
    pub(super) smooth: f64,
    snv: bool,
    pub(super) measure: Measure,
    /// The span of the training signals, which tells whether the domain crops them.
    span: (f64, f64),
}

impl Functions {
    pub(super) fn new(given: &Spec, origin: Origin) -> Result<Self> {
        let (derivative, smooth) = (given.value("derivative")?, given.value("smooth")?);
        ensure!(
            derivative < 2 || smooth > 0.0,
            usage: "straight lines have no second derivative; give `smooth` a value above 0, or leave it out"
        );
        let span = match origin {
            Origin::Training(inputs, _) => axis::span(signals(inputs)?),
            Origin::Saved(arrays) => match arrays.numbers("span")? {
                &[first, last] => (first, last),
                _ => return Err(Error::data("the array `span` is malformed")),
            },
        };
        let spec = own_keys(&super::L2, given);
        Ok(Self {
            spec,
            derivative,
            smooth,
            snv: given.value_or("snv", false)?,
            measure: Measure::new(given)?,
            span,
        })
    }

    /// The same embedding for signals that are corrected already.
    pub(super) fn uncorrected(&self) -> Self {
        Self {
            snv: false,
            ..self.clone()
        }
    }

    /// One channel of signal `i`, corrected if that was asked for.
    pub(super) fn curve<'a>(&self, signals: &'a Signals, i: usize, channel: usize) -> Curve<'a> {
        let mut curve = Curve::of(signals, i, channel);
        if self.snv {
            let one = Segments::one(&[], &self.measure);
            let segments = |curve: &Curve| Segments::new(curve, false, &curve.knots, &self.measure);
            let mean = segments(&curve).product(&one) / one.product(&one);
            curve
                .values
                .to_mut()
                .iter_mut()
                .for_each(|value| *value -= mean);
            let centred = segments(&curve);
            let deviation = (centred.product(&centred) / one.product(&one)).sqrt();
            // A curve that varies by rounding alone is constant.
            let factor = if deviation > 1e-12 * mean.abs() {
                1.0 / deviation
            } else {
                0.0
            };
            curve
                .values
                .to_mut()
                .iter_mut()
                .for_each(|value| *value *= factor);
        }
        curve
    }

    /// The vectors of `signals`, where `fill` writes `size` features for each curve of a list.
    fn features(
        &self,
        signals: &Signals,
        size: usize,
        fill: impl Fn(&[Curve], &mut [f64]) + Sync,
        run: &Run,
    ) -> Result<Matrix> {
        let channels = signals.readings().columns();
        let mut features = Matrix::zeros(signals.len(), channels * size);
        parallel::try_each(
            features
                .values_mut()
                .chunks_mut(BATCH * channels * size)
                .enumerate(),
            |(batch, out)| {
                let curve = |k| self.curve(signals, batch * BATCH + k / channels, k % channels);
                fill(&(0..out.len() / size).map(curve).collect::<Vec<_>>(), out);
                run.check()
            },
        )?;
        Ok(features)
    }

    /// The smoother, if the vectors of all `sets` fit in memory.
    pub(super) fn smoother(&self, sets: &[&Signals], run: &Run) -> Result<Smoother> {
        let curves: usize = sets
            .iter()
            .map(|set| set.len() * set.readings().columns())
            .sum();
        let bytes = Smoother::size(self.smooth, &self.measure) * (24.0 + 8.0 * curves as f64);
        let what = format!("`l2:smooth={}` over this domain", self.smooth);
        run.afford(
            bytes,
            &what,
            "raise `smooth`, set it to 0, or narrow the domain",
        )?;
        Ok(Smoother::new(self.smooth, self.derivative, &self.measure))
    }

    pub(super) fn smoothed(
        &self,
        signals: &Signals,
        smoother: &Smoother,
        run: &Run,
    ) -> Result<Matrix> {
        self.features(
            signals,
            smoother.nodes.len(),
            |curves, out| smoother.fill(curves, out, run),
            run,
        )
    }

    /// The unsmoothed channels of signal `i`, also cut at `borders`.
    pub(super) fn segments(&self, signals: &Signals, i: usize, borders: &[f64]) -> Vec<Segments> {
        let channel = |channel| {
            let curve = self.curve(signals, i, channel);
            Segments::new(
                &curve,
                self.derivative == 1,
                &axis::union(&curve.knots, borders),
                &self.measure,
            )
        };
        (0..signals.readings().columns()).map(channel).collect()
    }

    pub(super) fn all_segments(&self, signals: &Signals, run: &Run) -> Result<Vec<Vec<Segments>>> {
        let count = signals.readings().columns()
            * (signals.readings().rows() + signals.len() * self.measure.density.knots.len());
        run.afford(
            (count * size_of::<Segment>()) as f64,
            "`l2` on these grids",
            "use fewer readings",
        )?;
        parallel::try_map(0..signals.len(), |i| {
            run.check().map(|()| self.segments(signals, i, &[]))
        })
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
        let rows = signals(rows)?;
        let columns = columns
            .map(|columns| signals_of(columns, rows.readings().columns()))
            .transpose()?;
        if let Some((first, last)) = columns
            .map(axis::span)
            .filter(|new| new.0 > self.span.1 || new.1 < self.span.0)
        {
            let (from, to) = self.span;
            run.warn(format!(
                "these signals lie from {first} to {last}, wholly outside the training signals' {from} to {to}; \
                 give both the same axis"
            ));
        }
        let sets: Vec<&Signals> = [rows].into_iter().chain(columns).collect();
        let dense = |features: &dyn Fn(&Signals) -> Result<Matrix>| {
            Embedded::dense(features(rows)?, columns.map(features).transpose()?)
        };
        if self.smooth > 0.0 {
            let smoother = self.smoother(&sets, run)?;
            return dense(&|signals| self.smoothed(signals, &smoother, run));
        }
        if let Some(shared) = Shared::new(&sets, self.derivative == 1, &self.measure) {
            let fill = |curves: &[Curve], out: &mut [f64]| {
                curves
                    .iter()
                    .zip(out.chunks_mut(shared.len()))
                    .for_each(|(curve, out)| shared.fill(curve, out));
            };
            return dense(&|signals| self.features(signals, shared.len(), fill, run));
        }
        let cost = 20.0 + 8.0 * rows.readings().values().len() as f64 / rows.len().max(1) as f64;
        let product =
            |a: &Vec<Segments>, b: &Vec<Segments>| a.iter().zip(b).map(|(a, b)| a.product(b)).sum();
        let columns = columns
            .map(|columns| self.all_segments(columns, run))
            .transpose()?;
        Embedded::pairwise_costing(self.all_segments(rows, run)?, columns, product, cost, run)
    }

    fn injective(&self, normalized: bool) -> Claim {
        let ((from, to), density) = (self.measure.domain(), &self.measure.density.values);
        let blind = from > self.span.0
            || to < self.span.1
            || density.windows(2).any(|pair| pair == [0.0, 0.0]);
        let (verdict, reason) = match () {
            () if normalized => return super::loses_size(),
            () if self.derivative > 0 => (Verdict::No, "a derivative forgets a signal's level"),
            () if self.snv => (
                Verdict::No,
                "the standard normal variate forgets a signal's level and size",
            ),
            () if blind && self.smooth == 0.0 => {
                (Verdict::No, "the measure leaves out part of the signals")
            }
            () if blind || density.contains(&0.0) => (
                Verdict::Unproved,
                "the measure vanishes on part of the signals",
            ),
            () => (
                Verdict::Yes,
                "signals are taken as they are in L2 (Example 3)",
            ),
        };
        Claim::new(verdict, reason)
    }

    fn state(&self) -> Arrays {
        let mut arrays = Arrays::default();
        arrays.put_numbers("span", &[self.span.0, self.span.1]);
        arrays
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        pieces::split(self, signals(rows)?, None, new, directions, run)
    }

    fn reference_pieces(
        &self,
        rows: &Inputs,
        mean: &[f64],
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let rows = signals(rows)?;
        let split = |mean: Signals| pieces::split(self, rows, Some(&mean), new, directions, run);
        let products = |pieces: &Vec<Piece>| pieces.iter().map(|piece| piece.product).collect();
        Ok(pieces::mean(self, rows, mean, run)?
            .map(split)
            .transpose()?
            .map(|all| all.iter().map(products).collect()))
    }
}
