//! The base kernels on windows, as the frequencies of random Fourier features.
//!
//! Each is a Gaussian kernel on a linear view V of a window. As ω·Vx = Vᵀω·x, a view is folded into the frequencies,
//! and all views read the same windows.

use super::cutter::{Cutter, Source};
use crate::random::Random;
use crate::stats::median_positive;

/// What a view keeps of one channel's taps.
#[derive(Clone, Copy)]
enum View {
    Values,
    /// The values less their mean.
    Shape,
    /// The differences of neighbouring taps, and a last 0.
    Differences,
}

/// Each view, and whether it also sees the window's position.
const VIEWS: [(View, bool); 4] = [
    (View::Values, true),
    (View::Shape, false),
    (View::Differences, true),
    (View::Differences, false),
];
/// Each view's gammas, times the median squared distance between windows in that view.
const SHARPNESS: [f64; 2] = [1.0, 4.0];
/// The number of base kernels on one bag of windows.
pub(super) const BLOCKS: usize = VIEWS.len() * SHARPNESS.len();

/// The mean squared distance between two positions.
const POSITIONS: f64 = 1.0 / 6.0;
/// Pairs of windows enough for a steady median distance.
const PAIRS: usize = 1000;

impl View {
    /// Multiplies `taps` by V, or by Vᵀ.
    fn apply(self, taps: &mut [f64], transposed: bool) {
        let last = taps.len() - 1;
        match self {
            Self::Values => {}
            Self::Shape => {
                let mean = taps.iter().sum::<f64>() / taps.len() as f64;
                taps.iter_mut().for_each(|tap| *tap -= mean);
            }
            Self::Differences if transposed => {
                taps[last] = 0.0;
                (1..=last)
                    .rev()
                    .for_each(|k| taps[k] = taps[k - 1] - taps[k]);
                taps[0] = -taps[0];
            }
            Self::Differences => {
                (0..last).for_each(|k| taps[k] = taps[k + 1] - taps[k]);
                taps[last] = 0.0;
            }
        }
    }
}

/// Draws `count` frequencies for each of the [`BLOCKS`] kernels on the windows that `cutter` takes from `sources`.
pub(super) fn draw(
    cutter: &Cutter,
    sources: &[Source],
    gamma: f64,
    count: usize,
    random: &mut Random,
) -> Vec<f64> {
    let mut sample: Vec<Vec<f64>> = Vec::new();
    for source in sources {
        let all = cutter.centres(source);
        let some = crate::data::pick(
            &all,
            &random.sample(all.len(), PAIRS.div_ceil(sources.len())),
        );
        let windows = cutter.cut(source, &some);
        sample.extend(
            windows
                .chunks(windows.len() / some.len())
                .map(|window| window[..window.len() - 1].to_vec()),
        );
    }
    let square = |taps: &[f64]| taps.iter().map(|tap| tap * tap).sum::<f64>();
    // Windows that differ by rounding alone must not set a scale.
    let rounding =
        1e-22 * sample.iter().map(|taps| square(taps)).sum::<f64>() / sample.len() as f64;
    let mut frequencies = Vec::new();
    for (view, placed) in VIEWS {
        let distance = |_| {
            let (a, b) = (
                &sample[random.below(sample.len())],
                &sample[random.below(sample.len())],
            );
            let mut difference: Vec<f64> = a.iter().zip(b).map(|(a, b)| a - b).collect();
            difference
                .chunks_mut(cutter.length)
                .for_each(|taps| view.apply(taps, false));
            square(&difference)
        };
        let typical = median_positive(
            (0..PAIRS)
                .map(distance)
                .filter(|&distance| distance > rounding)
                .collect(),
        );
        for sharpness in SHARPNESS
            .into_iter()
            .flat_map(|sharpness| std::iter::repeat_n(sharpness, count))
        {
            let deviation = |distance: f64| (2.0 * gamma * sharpness / distance).sqrt();
            let (start, size) = (frequencies.len(), typical.map_or(0.0, deviation));
            frequencies.extend((0..sample[0].len()).map(|_| size * random.normal()));
            frequencies[start..]
                .chunks_mut(cutter.length)
                .for_each(|taps| view.apply(taps, true));
            frequencies.push(if placed {
                deviation(POSITIONS) * random.normal()
            } else {
                0.0
            });
        }
    }
    frequencies
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_folds_into_the_frequency() {
        let (window, frequency) = ([3.0, -1.0, 4.0, 1.5], [2.0, 7.0, -1.0, 8.0]);
        for (view, want) in [
            (View::Values, 7.0),
            (View::Shape, -23.0),
            (View::Differences, 29.5),
        ] {
            let dot = |a: [f64; 4], b: [f64; 4]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
            let (mut seen, mut folded) = (window, frequency);
            view.apply(&mut seen, false);
            view.apply(&mut folded, true);
            assert_eq!((dot(seen, frequency), dot(window, folded)), (want, want));
        }
    }
}
