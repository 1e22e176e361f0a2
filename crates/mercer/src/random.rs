//! Seeded random numbers whose stream is the same in every release.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// A stream of random numbers.
///
/// The distributions are written out here, and not taken from a library, so that a seed gives the
/// same model after that library changes its methods.
pub(crate) struct Random(ChaCha8Rng);

impl Random {
    /// Each `purpose` gets its own stream, so that one use of a seed does not disturb another.
    pub(crate) fn new(seed: u64, purpose: &str) -> Self {
        // A polynomial hash, which unlike the standard library's is fixed.
        let mut stream: u64 = 0;
        for byte in purpose.bytes() {
            stream = stream.wrapping_mul(131).wrapping_add(byte.into());
        }
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream);
        Self(generator)
    }

    /// Uniform on (0, 1).
    pub(crate) fn uniform(&mut self) -> f64 {
        // The middle of one of 2⁵² equal cells, which is exact in an f64 and never 0 or 1.
        let cell = self.0.next_u64() >> 12;
        (cell as f64 + 0.5) / (1_u64 << 52) as f64
    }

    /// Uniform on `0..bound`.
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        // The high word of the product. Its bias is below bound / 2⁶⁴, so nothing is rejected.
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Standard normal, by the Box–Muller transform.
    pub(crate) fn normal(&mut self) -> f64 {
        let radius = (-2.0 * self.uniform().ln()).sqrt();
        let angle = std::f64::consts::TAU * self.uniform();
        radius * angle.cos()
    }

    /// The Fisher–Yates shuffle.
    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// Up to `count` distinct numbers from `0..bound`, ascending.
    pub(crate) fn sample(&mut self, bound: usize, count: usize) -> Vec<usize> {
        let mut all: Vec<usize> = (0..bound).collect();
        if count < bound {
            // The first steps of a shuffle.
            for next in 0..count {
                all.swap(next, next + self.below(bound - next));
            }
            all.truncate(count);
            all.sort_unstable();
        }
        all
    }
}
