//! Features as ranks of seven bits, and the dot products of those.

use pulp::{Simd, WithSimd};

use crate::dispatch::dispatch;

/// The rank of a value above all quantiles. One below them all has rank 0.
pub const TOP: u8 = 127;
/// Quantiles closer than this, and than this share of their size, differ by rounding alone.
const LEAST_GAP: f32 = 1e-7;
const LEAST_RELATIVE_GAP: f32 = 1e-6;
/// The most products of two bytes whose sum is sure to fit an i32.
const PRODUCTS_PER_SUM: usize = 1 << 15;

/// The rank of each of `features` among its `quantiles`, which have a row for each of some evenly
/// spaced levels and a column a feature. Ranks rise linearly from one quantile to the next, and a
/// value that equals several gets the middle of their ranks.
pub fn ranks(features: &[f32], quantiles: &[f32]) -> Vec<u8> {
    dispatch(Ranks {
        features,
        quantiles,
    })
}

struct Ranks<'a> {
    features: &'a [f32],
    quantiles: &'a [f32],
}

impl WithSimd for Ranks<'_> {
    type Output = Vec<u8>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Vec<u8> {
        let len = self.features.len();
        let gaps = self.quantiles.len() / len - 1;
        let mut passed = vec![0.0_f32; len];
        for gap in 0..gaps {
            let lows = &self.quantiles[gap * len..][..len];
            let highs = &self.quantiles[(gap + 1) * len..][..len];
            for j in 0..len {
                let middle = 0.5 * (lows[j] + highs[j]);
                let width = highs[j] - lows[j] + LEAST_GAP + LEAST_RELATIVE_GAP * middle.abs();
                passed[j] += 0.5 + ((self.features[j] - middle) / width).clamp(-0.5, 0.5);
            }
        }
        // Adding 2²³ rounds to a whole number in the low bits, and unlike a cast it vectorises.
        const ROUNDER: f32 = 8_388_608.0;
        let scale = f32::from(TOP) / gaps as f32;
        let mut ranks = vec![0; len];
        for j in 0..len {
            ranks[j] = (passed[j] * scale + ROUNDER).to_bits() as u8 & TOP;
        }
        ranks
    }
}

/// The exact dot product of two lists of ranks.
pub fn dot(a: &[u8], b: &[u8]) -> u64 {
    assert_eq!(a.len(), b.len());
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        return Simd::vectorize(simd, Avx2Dot { simd, a, b });
    }
    dispatch(Dot { a, b })
}

/// AVX2 multiplies 32 pairs of bytes at once and adds neighbours in 16 bits, which is exact for
/// seven-bit ranks. The compiler cannot know that they are so small.
#[cfg(target_arch = "x86_64")]
struct Avx2Dot<'a> {
    simd: pulp::x86::V3,
    a: &'a [u8],
    b: &'a [u8],
}

#[cfg(target_arch = "x86_64")]
impl WithSimd for Avx2Dot<'_> {
    type Output = u64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> u64 {
        let avx2 = self.simd.avx2;
        let (a_registers, a) = self.a.as_chunks::<32>();
        let (b_registers, b) = self.b.as_chunks::<32>();
        let mut total = Dot { a, b }.with_simd(simd);
        let ones = bytemuck::cast([1_i16; 16]);
        let parts = a_registers.chunks(PRODUCTS_PER_SUM / 32);
        for (a, b) in parts.zip(b_registers.chunks(PRODUCTS_PER_SUM / 32)) {
            let mut sums = bytemuck::cast([0_u32; 8]);
            for (&a, &b) in a.iter().zip(b) {
                let pairs = avx2._mm256_maddubs_epi16(bytemuck::cast(a), bytemuck::cast(b));
                sums = avx2._mm256_add_epi32(sums, avx2._mm256_madd_epi16(pairs, ones));
            }
            let sums: [u32; 8] = bytemuck::cast(sums);
            total += sums.map(u64::from).iter().sum::<u64>();
        }
        total
    }
}

struct Dot<'a> {
    a: &'a [u8],
    b: &'a [u8],
}

impl WithSimd for Dot<'_> {
    type Output = u64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> u64 {
        let mut total = 0;
        let parts = self.a.chunks(PRODUCTS_PER_SUM);
        for (a, b) in parts.zip(self.b.chunks(PRODUCTS_PER_SUM)) {
            let mut sum = 0_i32;
            for (&a, &b) in a.iter().zip(b) {
                sum += i32::from(a) * i32::from(b);
            }
            total += sum as u64;
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dispatch::forced::at_every_width;

    #[test]
    fn ranks_interpolate_between_quantiles_and_share_ties() {
        at_every_width(|| {
            let rank = |value, quantiles: [f32; 3]| {
                let rows = quantiles.map(|quantile| [quantile; 37]);
                ranks(&[value; 37], rows.as_flattened())[20]
            };
            let found = [-9.0, 0.5, 3.0, 9.0].map(|value| rank(value, [0.0, 1.0, 5.0]));
            assert_eq!(found, [0, 32, 95, 127]);
            assert_eq!(rank(0.0, [0.0, 0.0, 5.0]), 32);
        });
    }

    #[test]
    fn a_dot_product_is_exact_beyond_32_bits() {
        let a: Vec<u8> = (0..400_001).map(|i| TOP - (i % 5) as u8).collect();
        let want: u64 = a.iter().map(|&rank| u64::from(rank).pow(2)).sum();
        assert_eq!(dot(&a, &a), want);
        at_every_width(|| assert_eq!(dispatch(Dot { a: &a, b: &a }), want));
    }
}
