//! The measure µ on the axis: an interval, the domain, and a density on it.

use crate::embedding::signals::axis::{self, Span};
use crate::embedding::signals::curve::Curve;
use crate::error::ensure;
use crate::{Result, Spec};

#[derive(Clone)]
pub(super) struct Measure {
    /// Its first and last knots are the ends of the domain. It is not normalised.
    pub(super) density: Curve<'static>,
}

impl Measure {
    /// Reads `from`, `to` and `density`, whose values lie evenly from one to the other.
    pub(super) fn new(spec: &Spec) -> Result<Self> {
        let from: f64 = spec.value("from")?;
        let to: f64 = spec.value("to")?;
        ensure!(
            from < to && (to - from).is_finite(),
            usage: "`l2` cannot integrate from {from} to {to}; give a `from` below `to`, in the \
                    units of the axis"
        );

        let mut values = match spec.get("density") {
            Some(_) => spec.vector("density")?,
            None => vec![1.0],
        };
        super::check_weights("density", &values)?;
        // A constant density needs a knot at each end too.
        if let [constant] = values[..] {
            values.push(constant);
        }

        let intervals = values.len() - 1;
        let knot = |k: usize| from + (to - from) * (k as f64 / intervals as f64);
        // The last knot is not computed, so that rounding cannot move the end of the domain.
        let knots: Vec<f64> = (0..intervals).map(knot).chain([to]).collect();
        ensure!(
            knots.is_sorted_by(|a, b| a < b),
            usage: "the domain from {from} to {to} is too narrow for {} values of `density`; give \
                    fewer",
            values.len()
        );
        let density = Curve {
            knots: knots.into(),
            values: values.into(),
        };
        Ok(Self { density })
    }

    /// `count` places, 2 or more, from one end of the domain to the other.
    pub(super) fn even_places(&self, count: usize) -> Vec<f64> {
        let Span { first, last } = self.domain();
        let step = (last - first) / (count - 1) as f64;
        let place = |k: usize| (first + step * k as f64).min(last);
        (0..count - 1).map(place).chain([last]).collect()
    }

    pub(super) fn domain(&self) -> Span {
        let knots = &self.density.knots;
        Span {
            first: knots[0],
            last: knots[knots.len() - 1],
        }
    }

    /// Where to cut the domain so that both the density and a curve with the ascending `knots` are
    /// straight between the cuts. The ends of the domain are the first cut and the last.
    pub(super) fn cuts(&self, knots: &[f64]) -> Vec<f64> {
        let domain = self.domain();
        let start = knots.partition_point(|&knot| knot < domain.first);
        let end = knots.partition_point(|&knot| knot <= domain.last);
        axis::union(&self.density.knots, &knots[start..end])
    }
}
