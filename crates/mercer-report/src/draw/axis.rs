//! A titled range of numbers, with round ticks.

use crate::words::clip;

/// The most characters of a title, which is about what fits under the smallest plot.
const MAX_TITLE: usize = 44;
const MAX_CATEGORY: usize = 12;
/// The room beyond each end of the values, as a share of their range.
const MARGIN: f64 = 0.06;

/// The least and the greatest of the finite values, or zeros.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let mut finite = values.into_iter().filter(|value| value.is_finite());
    let first = finite.next().unwrap_or(0.0);
    finite.fold([first; 2], |[low, high], value| {
        [low.min(value), high.max(value)]
    })
}

#[derive(Clone)]
pub(crate) struct Axis {
    pub(super) title: String,
    low: f64,
    high: f64,
    /// What lies at 0, 1, 2 and so on, if the axis is one of categories.
    categories: Vec<String>,
}

pub(super) struct Tick {
    pub(super) value: f64,
    pub(super) label: String,
}

impl Axis {
    /// The range of `values`, with a margin.
    pub(crate) fn over(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = extent(values);
        // Values that differ only by rounding have no range in which to place distinct ticks.
        let is_flat = high - low <= (1e-12 * high.abs()).max(1e-200);
        let margin = if is_flat {
            0.5_f64.max(0.05 * high.abs())
        } else {
            MARGIN * (high - low)
        };
        Self {
            title: clip(title, MAX_TITLE),
            low: low - margin,
            high: high + margin,
            categories: Vec::new(),
        }
    }

    /// An axis with `names` at 0, 1, 2 and so on.
    pub(crate) fn of_categories(title: &str, names: &[String]) -> Self {
        Self {
            title: clip(title, MAX_TITLE),
            low: -0.5,
            high: names.len() as f64 - 0.5,
            categories: names.iter().map(|name| clip(name, MAX_CATEGORY)).collect(),
        }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub(super) fn fraction(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    /// The value that lies this far along.
    pub(crate) fn value(&self, fraction: f64) -> f64 {
        self.low + fraction * (self.high - self.low)
    }

    /// Round values that cut the axis into at most `max_steps` steps.
    pub(super) fn ticks(&self, max_steps: f64) -> Vec<Tick> {
        if !self.categories.is_empty() {
            let tick = |(place, name): (usize, &String)| Tick {
                value: place as f64,
                label: name.clone(),
            };
            let step = (self.categories.len() as f64 / max_steps).ceil() as usize;
            return self
                .categories
                .iter()
                .enumerate()
                .step_by(step)
                .map(tick)
                .collect();
        }
        let step = round_step((self.high - self.low) / max_steps);
        let first_multiple = (self.low / step).ceil();
        (0..=max_steps as usize)
            .map(|k| (first_multiple + k as f64) * step)
            .filter(|&value| value <= self.high)
            .map(|value| Tick {
                value,
                label: tick_label(value, step),
            })
            .collect()
    }
}

/// The smallest of 1, 2 and 5 times a power of ten that is at least `least`.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    let candidates = [power, 2.0 * power, 5.0 * power];
    candidates
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(10.0 * power)
}

/// `value` with just the digits that tell it from the ticks one `step` away.
fn tick_label(value: f64, step: f64) -> String {
    // The nudge keeps a power of ten from being rounded into the decade below.
    let step_exponent = (step.log10() + 1e-9).floor();
    let size = value.abs();
    if size == 0.0 {
        "0".into()
    } else if size < 1e6 && step_exponent >= -4.0 {
        let decimals = (-step_exponent).max(0.0) as usize;
        format!("{value:.decimals$}")
    } else {
        let decimals = (size.log10().floor() - step_exponent).max(0.0) as usize;
        format!("{value:.decimals$e}")
    }
}

#[cfg(test)]
mod tests {
    use super::Axis;

    fn labels(ends: [f64; 2]) -> Vec<String> {
        let ticks = Axis::over("", ends).ticks(6.0);
        ticks.into_iter().map(|tick| tick.label).collect()
    }

    #[test]
    fn ticks_are_round_and_distinct_at_any_scale() {
        assert_eq!(labels([0.0, 1.0]), ["0", "0.2", "0.4", "0.6", "0.8", "1.0"]);
        for ends in [
            [5.0, 5.0],
            [1e-30, 3e-30],
            [-1e100, 1e100],
            [1e9, 1e9 + 1.0],
            [f64::NAN; 2],
        ] {
            let labels = labels(ends);
            assert!(
                labels.len() >= 2 && labels.windows(2).all(|pair| pair[0] != pair[1]),
                "{labels:?}"
            );
        }
    }
}
