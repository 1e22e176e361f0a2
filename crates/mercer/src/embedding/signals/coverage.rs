//! Refusing new signals that do not lie on the axis of the training signals.
//!
//! Such a signal is all but constant on the training axis, or is read at another scale, so an
//! answer for it would be a guess.

use super::axis::{self, Span};
use crate::data::Signals;
use crate::embedding::Arrays;
use crate::{Error, Result, Run};

/// A signal barely overlaps the training axis if it covers less than this share of what the
/// shortest training signal does.
const LEAST_OVERLAP: f64 = 0.25;
/// The share of an axis that counts as all of it.
const MOST: f64 = 0.9;
/// A signal is in another unit if its duration and the spacing of its readings are both this many
/// times too large, or too small. One that is only longer is a longer recording.
const LEAST_UNIT_RATIO: f64 = 5.0;

/// Where the training signals lie.
#[derive(Default)]
pub(super) struct Coverage {
    pub(super) span: Span,
    /// Models of release 0.1 lack it.
    extent: Option<Extent>,
}

/// The sizes of the training signals, in units of the axis.
#[derive(Clone, Copy)]
struct Extent {
    shortest: f64,
    longest: f64,
    spacing: f64,
    /// The length of axis that all of them cover, or 0.
    common: f64,
}

impl Extent {
    fn of(signals: &Signals) -> Self {
        let mut common = Span::of_all(signals);
        let mut shortest = common.length();
        let mut longest = 0.0_f64;
        for i in 0..signals.len() {
            let span = Span::of(signals, i);
            common.first = common.first.max(span.first);
            common.last = common.last.min(span.last);
            shortest = shortest.min(span.length());
            longest = longest.max(span.length());
        }
        Self {
            shortest,
            longest,
            spacing: axis::spacing(signals),
            common: common.length().max(0.0),
        }
    }

    /// Recordings of different days are not aligned, and new ones are expected to lie elsewhere too.
    fn is_aligned(self) -> bool {
        self.common > self.shortest / 2.0
    }

    fn is_in_another_unit(self, signals: &Signals, i: usize) -> bool {
        let duration = Span::of(signals, i).length();
        // This is NaN for a lone reading, which has no unit to tell.
        let spacing = duration / (signals.unpadded(i).len() - 1) as f64;
        let are_far_above = |a: f64, b: f64| b > 0.0 && a > LEAST_UNIT_RATIO * b;
        (are_far_above(duration, self.longest) && are_far_above(spacing, self.spacing))
            || (are_far_above(self.shortest, duration) && are_far_above(self.spacing, spacing))
    }
}

impl Coverage {
    pub(super) fn of(signals: &Signals) -> Self {
        Self {
            span: Span::of_all(signals),
            extent: Some(Extent::of(signals)),
        }
    }

    pub(super) fn save(&self, state: &mut Arrays) {
        state.put_numbers("span", &[self.span.first, self.span.last]);
        if let Some(it) = self.extent {
            state.put_numbers("extent", &[it.shortest, it.longest, it.spacing, it.common]);
        }
    }

    pub(super) fn restore(state: &Arrays) -> Result<Self> {
        let malformed = |name: &str| Error::data(format!("the array `{name}` is malformed"));
        let &[first, last] = state.numbers("span")? else {
            return Err(malformed("span"));
        };
        let extent = match state.numbers("extent") {
            Ok(&[shortest, longest, spacing, common]) => Some(Extent {
                shortest,
                longest,
                spacing,
                common,
            }),
            Ok(_) => return Err(malformed("extent")),
            Err(_) => None,
        };
        let span = Span { first, last };
        Ok(Self { span, extent })
    }

    /// Checks `new` for an embedding that gives each place on the axis a meaning.
    pub(super) fn check(&self, new: &Signals, run: &Run) -> Result<()> {
        self.check_unit(new, run)?;
        if let Some(extent) = self.extent.filter(|extent| extent.is_aligned()) {
            let least = LEAST_OVERLAP * extent.shortest;
            let is_off = |i: usize| Span::of(new, i).overlap(self.span) < least;
            self.object("barely overlaps the training axis", new, &is_off, run)?;
            if extent.common >= MOST * self.span.length() {
                self.warn_of_cropping(new, least, run);
            }
            return Ok(());
        }
        let span = Span::of_all(new);
        if span.overlap(self.span) < 0.0 {
            run.warn(format!(
                "these signals lie from {} to {}, wholly outside the training signals' {} to {}; \
                 give both the same axis",
                span.first, span.last, self.span.first, self.span.last
            ));
        }
        Ok(())
    }

    /// Warns of signals that overlap the training axis by the `least` that is allowed, but lack a
    /// part that every training signal had.
    fn warn_of_cropping(&self, new: &Signals, least: f64, run: &Run) {
        let partly = least..MOST * self.span.length();
        let is_cropped = |&i: &usize| partly.contains(&Span::of(new, i).overlap(self.span));
        if let Some(example) = (0..new.len()).find(is_cropped) {
            let span = Span::of(new, example);
            run.warn(format!(
                "signal {example} runs from {} to {}, and lacks part of the training axis from {} \
                 to {}, so its end values are held there; crop the training signals alike",
                span.first, span.last, self.span.first, self.span.last
            ));
        }
    }

    /// Checks `new` for an embedding that does not mind where on the axis a signal begins.
    pub(super) fn check_unit(&self, new: &Signals, run: &Run) -> Result<()> {
        let is_off = |i: usize| self.extent.is_some_and(|it| it.is_in_another_unit(new, i));
        self.object("seems to be in another unit", new, &is_off, run)
    }

    /// Refuses `new` if most of its signals have this `fault`, and warns if some do.
    fn object(
        &self,
        fault: &str,
        new: &Signals,
        has_fault: &dyn Fn(usize) -> bool,
        run: &Run,
    ) -> Result<()> {
        let faulty: Vec<usize> = (0..new.len()).filter(|&i| has_fault(i)).collect();
        let Some(&example) = faulty.first() else {
            return Ok(());
        };
        let span = Span::of(new, example);
        let message = format!(
            "the axis of {} of the {} signals {fault}: signal {example} runs from {} to {}, and \
             the training signals from {} to {}; give the axis in the unit, and from the origin, \
             that it had in training",
            faulty.len(),
            new.len(),
            span.first,
            span.last,
            self.span.first,
            self.span.last
        );
        if 2 * faulty.len() > new.len() {
            return Err(Error::data(message));
        }
        run.warn(message);
        Ok(())
    }
}
