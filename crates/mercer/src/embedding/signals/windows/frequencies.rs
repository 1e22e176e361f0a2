//! The base kernels on windows, as the frequencies of random Fourier features.
//!
//! Each is a Gaussian kernel on a linear [`Transform`] T of the taps, and some also see the
//! window's position p:
//!
//! ```text
//! k(w, w′) = exp(−γ·‖Tw − Tw′‖² − γₚ·(p − p′)²)
//! ```
//!
//! Each γ is the user's `gamma`, times a sharpness, over a typical value of what it multiplies.
//!
//! By Bochner's theorem, exp(−γ‖d‖²) is the mean of cos(ω·d) over frequencies ω whose coordinates
//! are normal with variance 2γ. As ω·Tw = Tᵀω·w, the transform is applied once to each frequency
//! and never to a window. So all the kernels read the same windows.
//!
//! A seed must always give the same model, so the order of the random draws is fixed.

use super::cutter::{Curves, Cutter};
use crate::data::pick;
use crate::random::Random;
use crate::stats::{dot, median_positive};

/// What a base kernel sees of one channel's taps.
#[derive(Clone, Copy)]
enum Transform {
    /// The taps as they are.
    Identity,
    /// The taps less their mean, which is a shape at any level.
    Centre,
    /// The difference from each tap to the next, and then a 0 that keeps the length.
    Difference,
}

/// What a base kernel sees of a window.
struct Representation {
    transform: Transform,
    has_position: bool,
}

const REPRESENTATIONS: [Representation; 4] = [
    Representation {
        transform: Transform::Identity,
        has_position: true,
    },
    Representation {
        transform: Transform::Centre,
        has_position: false,
    },
    Representation {
        transform: Transform::Difference,
        has_position: true,
    },
    Representation {
        transform: Transform::Difference,
        has_position: false,
    },
];
/// Each representation has a kernel at the bandwidth of the median heuristic, and a sharper one.
const SHARPNESSES: [f64; 2] = [1.0, 4.0];
/// The number of base kernels on each bag of windows.
pub(super) const BASE_KERNELS: usize = REPRESENTATIONS.len() * SHARPNESSES.len();

/// The mean squared distance between two positions that are uniform on (0, 1).
const TYPICAL_POSITION_DISTANCE: f64 = 1.0 / 6.0;
/// This many windows, and as many pairs of them, give a steady median distance.
const SAMPLE_SIZE: usize = 1000;
/// Windows whose squared distance is below this share of their squared length differ by rounding
/// alone, and must not set a bandwidth.
const ROUNDING: f64 = 1e-22;

impl Transform {
    /// Multiplies `taps` by T.
    fn apply(self, taps: &mut [f64]) {
        match self {
            Self::Identity => {}
            Self::Centre => {
                let mean = taps.iter().sum::<f64>() / taps.len() as f64;
                for tap in taps {
                    *tap -= mean;
                }
            }
            Self::Difference => {
                let last = taps.len() - 1;
                for k in 0..last {
                    taps[k] = taps[k + 1] - taps[k];
                }
                taps[last] = 0.0;
            }
        }
    }

    /// Multiplies `frequency` by Tᵀ.
    fn apply_transposed(self, frequency: &mut [f64]) {
        match self {
            // These are symmetric.
            Self::Identity | Self::Centre => self.apply(frequency),
            // Tap k is added in difference k − 1 and subtracted in difference k, if those exist.
            Self::Difference => {
                let last = frequency.len() - 1;
                frequency[last] = 0.0;
                for k in (1..=last).rev() {
                    frequency[k] = frequency[k - 1] - frequency[k];
                }
                frequency[0] = -frequency[0];
            }
        }
    }
}

/// Draws `count` frequencies for each of the [`BASE_KERNELS`] on the windows that `cutter` takes
/// from `signals`. They come one after another, each as long as a window.
pub(super) fn draw(
    cutter: &Cutter,
    signals: &[Curves],
    gamma: f64,
    count: usize,
    random: &mut Random,
) -> Vec<f64> {
    let sample = WindowSample::draw(cutter, signals, random);
    let mut frequencies = Vec::new();
    for representation in REPRESENTATIONS {
        let transform = representation.transform;
        let typical_distance = sample.median_squared_distance(transform, random);
        for sharpness in SHARPNESSES {
            let deviation = |typical: f64| (2.0 * gamma * sharpness / typical).sqrt();
            // If all the windows look alike, the kernel ignores their taps.
            let tap_deviation = typical_distance.map_or(0.0, deviation);
            for _ in 0..count {
                let start = frequencies.len();
                frequencies.extend((0..sample.taps()).map(|_| tap_deviation * random.normal()));
                for channel in frequencies[start..].chunks_mut(cutter.length) {
                    transform.apply_transposed(channel);
                }
                frequencies.push(if representation.has_position {
                    deviation(TYPICAL_POSITION_DISTANCE) * random.normal()
                } else {
                    0.0
                });
            }
        }
    }
    frequencies
}

/// Some training windows, from which the bandwidths are set.
struct WindowSample {
    /// The taps of each, without its position.
    windows: Vec<Vec<f64>>,
    /// The number of taps on each channel.
    length: usize,
    /// The squared distance up to which two windows count as equal.
    noise_floor: f64,
}

impl WindowSample {
    /// Takes equally many windows from each of `signals`, or all that a short one has.
    fn draw(cutter: &Cutter, signals: &[Curves], random: &mut Random) -> Self {
        let per_signal = SAMPLE_SIZE.div_ceil(signals.len());
        let mut windows = Vec::new();
        for signal in signals {
            let centres = cutter.centres(signal);
            let chosen = pick(&centres, &random.sample(centres.len(), per_signal));
            let cut = cutter.cut(signal, &chosen);
            let dimension = cut.len() / chosen.len();
            for window in cut.chunks(dimension) {
                windows.push(window[..dimension - 1].to_vec());
            }
        }
        let squared_lengths: f64 = windows.iter().map(|taps| dot(taps, taps)).sum();
        Self {
            noise_floor: ROUNDING * squared_lengths / windows.len() as f64,
            windows,
            length: cutter.length,
        }
    }

    /// The number of taps in a window, over all channels.
    fn taps(&self) -> usize {
        self.windows[0].len()
    }

    /// The median of ‖Tw − Tw′‖² over random pairs of windows that differ, if any do.
    fn median_squared_distance(&self, transform: Transform, random: &mut Random) -> Option<f64> {
        let mut distances = Vec::new();
        for _ in 0..SAMPLE_SIZE {
            let first = &self.windows[random.below(self.windows.len())];
            let second = &self.windows[random.below(self.windows.len())];
            let mut difference: Vec<f64> = first.iter().zip(second).map(|(a, b)| a - b).collect();
            for channel in difference.chunks_mut(self.length) {
                transform.apply(channel);
            }
            let distance = dot(&difference, &difference);
            if distance > self.noise_floor {
                distances.push(distance);
            }
        }
        median_positive(distances)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transform_can_move_from_the_window_to_the_frequency() {
        let window = [3.0, -1.0, 4.0, 1.5];
        let frequency = [2.0, 7.0, -1.0, 8.0];
        for (transform, want) in [
            (Transform::Identity, 7.0),
            (Transform::Centre, -23.0),
            (Transform::Difference, 29.5),
        ] {
            let mut transformed_window = window;
            transform.apply(&mut transformed_window);
            assert_eq!(dot(&transformed_window, &frequency), want);

            let mut transformed_frequency = frequency;
            transform.apply_transposed(&mut transformed_frequency);
            assert_eq!(dot(&window, &transformed_frequency), want);
        }
    }
}
