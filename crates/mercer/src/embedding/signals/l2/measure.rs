//! The measure µ on the axis: an interval, and a density on it.

use crate::embedding::signals::curve::Curve;
use crate::error::ensure;
use crate::{Result, Spec};

#[derive(Clone)]
pub(super) struct Measure {
    /// Its first and last knots are the ends of the domain.
    pub(super) density: Curve<'static>,
}

impl Measure {
    /// Reads `from`, `to` and `density`, whose values lie evenly from one to the other.
    pub(super) fn new(spec: &Spec) -> Result<Self> {
        let (from, to): (f64, f64) = (spec.value("from")?, spec.value("to")?);
        ensure!(
            from < to && (to - from).is_finite(),
            usage: "`l2` cannot integrate from {from} to {to}; give a `from` below `to`, in the units of the axis"
        );
        let mut values = if spec.get("density").is_some() {
            spec.vector("density")?
        } else {
            vec![1.0]
        };
        super::check_weights("density", &values)?;
        if values.len() == 1 {
            values.push(values[0]);
        }
        let last = values.len() - 1;
        let knots: Vec<f64> = (0..last)
            .map(|k| from + (to - from) * (k as f64 / last as f64))
            .chain([to])
            .collect();
        ensure!(
            knots.is_sorted_by(|a, b| a < b),
            usage: "the domain from {from} to {to} is too narrow for {} values of `density`; give fewer", values.len()
        );
        Ok(Self {
            density: Curve {
                knots: knots.into(),
                values: values.into(),
            },
        })
    }

    pub(super) fn domain(&self) -> (f64, f64) {
        (
            self.density.knots[0],
            self.density.knots[self.density.knots.len() - 1],
        )
    }

    /// The ends of the domain, and the ascending `places` and the density's knots that lie between them.
    pub(super) fn cut(&self, places: &[f64]) -> Vec<f64> {
        let (from, to) = self.domain();
        let inside =
            places.partition_point(|&at| at < from)..places.partition_point(|&at| at <= to);
        crate::embedding::signals::axis::union(&self.density.knots, &places[inside])
    }
}
