//! Turning signals into elements of L2(µ), in the form that each route to the integral needs.

use super::bridge::bridged;
use super::common_grid::CommonGrid;
use super::measure::Measure;
use super::segments::{Segment, Segments};
use super::smooth::{Node, Smoother};
use crate::data::{Matrix, Signals};
use crate::embedding::signals::curve::Curve;
use crate::embedding::signals::{axis, channel_count};
use crate::error::ensure;
use crate::{Result, Run, Spec, parallel};

/// The signals in one parallel task. Those of a task that lie on one grid are smoothed together.
const SIGNALS_PER_TASK: usize = 32;
/// A curve whose deviation is below this share of its mean varies by rounding alone.
const ROUNDING: f64 = 1e-12;

/// The measure, and what is done to a curve before it is integrated: `snv`, then smoothing, and
/// then the derivative.
#[derive(Clone)]
pub(super) struct Space {
    /// Whether each curve first gets mean 0 and deviation 1: the standard normal variate.
    pub(super) snv: bool,
    /// The deviation of the normal that each curve is convolved with, or 0 for none.
    smooth: f64,
    /// Whether gaps that the smoothing would not hide are first [`bridged`].
    cubic: bool,
    /// 0, 1 or 2. Without smoothing, 0 or 1.
    pub(super) derivative: usize,
    pub(super) measure: Measure,
}

impl Space {
    pub(super) fn new(spec: &Spec) -> Result<Self> {
        let derivative = spec.value("derivative")?;
        let smooth = spec.value("smooth")?;
        ensure!(
            derivative < 2 || smooth > 0.0,
            usage: "straight lines have no second derivative; give `smooth` a value above 0, or \
                    leave it out"
        );
        let cubic = spec.value_or("cubic", false)?;
        ensure!(
            !cubic || (smooth > 0.0 && spec.get("features").is_some()),
            usage: "`cubic` of `l2` needs `features`, and `smooth` above 0; give both, or leave it out"
        );
        Ok(Self {
            cubic,
            snv: spec.value_or("snv", false)?,
            smooth,
            derivative,
            measure: Measure::new(spec)?,
        })
    }

    pub(super) fn is_smoothed(&self) -> bool {
        self.smooth > 0.0
    }

    /// The same space, for signals that have been through `snv` already.
    pub(super) fn without_snv(&self) -> Self {
        Self {
            snv: false,
            ..self.clone()
        }
    }

    /// One channel of signal `i`, after `snv` but before smoothing.
    pub(super) fn curve<'a>(&self, signals: &'a Signals, i: usize, channel: usize) -> Curve<'a> {
        let mut curve = Curve::of(signals, i, channel);
        if self.cubic {
            curve = bridged(curve, self.smooth / 2.0);
        }
        if self.snv {
            self.standardise(&mut curve);
        }
        curve
    }

    /// Gives `curve` mean 0 and deviation 1 under µ. A constant curve becomes 0.
    fn standardise(&self, curve: &mut Curve) {
        let segments = |curve: &Curve| Segments::new(curve, false, &curve.knots, &self.measure);
        let one = Segments::one(&[], &self.measure);
        let total_mass = one.product(&one);

        let mean = segments(curve).product(&one) / total_mass;
        for value in curve.values.to_mut() {
            *value -= mean;
        }

        let centred = segments(curve);
        let deviation = (centred.product(&centred) / total_mass).sqrt();
        let varies = deviation > ROUNDING * mean.abs();
        let factor = if varies { 1.0 / deviation } else { 0.0 };
        for value in curve.values.to_mut() {
            *value *= factor;
        }
    }

    /// The smoother, if it fits in memory together with the images of all `sets`.
    pub(super) fn smoother(&self, sets: &[&Signals], run: &Run) -> Result<Smoother> {
        let curves: usize = sets.iter().map(|set| set.len() * channel_count(set)).sum();
        let bytes_per_node = size_of::<Node>() + curves * size_of::<f64>();
        run.afford(
            Smoother::node_count(self.smooth, &self.measure) * bytes_per_node as f64,
            &format!("`l2:smooth={}` over this domain", self.smooth),
            "raise `smooth`, set it to 0, or narrow the domain",
        )?;
        Ok(Smoother::new(self.smooth, self.derivative, &self.measure))
    }

    /// The smoother with so many evenly spaced `nodes`.
    pub(super) fn midpoint_smoother(&self, nodes: usize) -> Smoother {
        Smoother::at_midpoints(self.smooth, self.derivative, &self.measure, nodes)
    }

    pub(super) fn smoothed_images(
        &self,
        signals: &Signals,
        smoother: &Smoother,
        run: &Run,
    ) -> Result<Matrix> {
        let fill = |curves: &[Curve], out: &mut [f64]| smoother.fill(curves, out, run);
        self.images(signals, smoother.nodes.len(), &fill, run)
    }

    pub(super) fn images_on_grid(
        &self,
        signals: &Signals,
        grid: &CommonGrid,
        run: &Run,
    ) -> Result<Matrix> {
        let fill = |curves: &[Curve], out: &mut [f64]| {
            for (curve, features) in curves.iter().zip(out.chunks_mut(grid.len())) {
                grid.fill(curve, features);
            }
        };
        self.images(signals, grid.len(), &fill, run)
    }

    /// A row for each signal, which holds the `width` features of one channel after another.
    fn images(&self, signals: &Signals, width: usize, fill: &Fill, run: &Run) -> Result<Matrix> {
        let channels = channel_count(signals);
        let mut images = Matrix::zeros(signals.len(), channels * width);
        let task_length = SIGNALS_PER_TASK * channels * width;
        let tasks = images.values_mut().chunks_mut(task_length).enumerate();
        parallel::try_each(tasks, |(task, out)| {
            let first_signal = task * SIGNALS_PER_TASK;
            let curves: Vec<Curve> = (0..out.len() / width)
                .map(|k| self.curve(signals, first_signal + k / channels, k % channels))
                .collect();
            fill(&curves, out);
            run.check()
        })?;
        Ok(images)
    }

    /// Each channel of signal `i`, unsmoothed. Segments end at its knots, and also at `borders`.
    pub(super) fn segments(&self, signals: &Signals, i: usize, borders: &[f64]) -> Vec<Segments> {
        let of_channel = |channel| {
            let curve = self.curve(signals, i, channel);
            let cuts = axis::union(&curve.knots, borders);
            Segments::new(&curve, self.derivative == 1, &cuts, &self.measure)
        };
        (0..channel_count(signals)).map(of_channel).collect()
    }

    /// The [`segments`](Self::segments) of every signal, if they fit in memory.
    pub(super) fn all_segments(&self, signals: &Signals, run: &Run) -> Result<Vec<Vec<Segments>>> {
        // A curve is cut at its own knots, and at those of the density.
        let cuts = signals.readings().rows() + signals.len() * self.measure.density.knots.len();
        run.afford(
            (channel_count(signals) * cuts * size_of::<Segment>()) as f64,
            "`l2` on these grids",
            "use fewer readings",
        )?;
        parallel::try_map(0..signals.len(), |i| {
            run.check()?;
            Ok(self.segments(signals, i, &[]))
        })
    }
}

/// Writes the features of each curve of a list, one curve after another.
type Fill<'a> = dyn Fn(&[Curve], &mut [f64]) + Sync + 'a;
