//! A titled range of numbers, with round ticks.

use crate::words::clip;

#[derive(Clone)]
pub(crate) struct Axis {
    pub(super) title: String,
    low: f64,
    high: f64,
}

/// The least and the greatest of the finite values, or zeros.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values
        .into_iter()
        .filter(|value| value.is_finite())
        .map(|value| [value; 2]);
    finite
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        .unwrap_or_default()
}

impl Axis {
    /// The range of `values`, with a margin.
    pub(crate) fn over(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = extent(values);
        let flat = high - low <= (1e-12 * high.abs()).max(1e-200);
        let margin = if flat {
            0.5_f64.max(0.05 * high.abs())
        } else {
            0.06 * (high - low)
        };
        Self {
            title: clip(title, 44),
            low: low - margin,
            high: high + margin,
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

    /// At most `most + 1` round values, with their labels.
    pub(super) fn ticks(&self, most: f64) -> Vec<(f64, String)> {
        let least = (self.high - self.low) / most;
        let power = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|unit| unit * power)
            .into_iter()
            .find(|&step| step >= least);
        let step = step.unwrap_or(10.0 * power);
        let (first, place) = ((self.low / step).ceil(), (step.log10() + 1e-9).floor());
        let label = |value: f64| match value.abs() {
            0.0 => "0".into(),
            size if size < 1e6 && place >= -4.0 => {
                format!("{value:.*}", (-place).max(0.0) as usize)
            }
            size => format!(
                "{value:.*e}",
                (size.log10().floor() - place).max(0.0) as usize
            ),
        };
        let values = (0..=most as usize)
            .map(|k| (first + k as f64) * step)
            .filter(|&value| value <= self.high);
        values.map(|value| (value, label(value))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Axis;

    #[test]
    fn ticks_are_round_and_distinct_at_any_scale() {
        let labels = |ends: [f64; 2]| {
            Axis::over("", ends)
                .ticks(6.0)
                .into_iter()
                .map(|tick| tick.1)
                .collect::<Vec<_>>()
        };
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
