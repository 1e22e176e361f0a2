//! Powers, logarithms, tanh, cosines and sines, as polynomials.
//!
//! Each is written for one number, without branches or calls, so that the compiler vectorises the
//! loop around it. f32 gets shorter polynomials than f64.

use std::f64::consts::{LN_2, LOG2_E, TAU};

use pulp::Simd;

use crate::float::Float;

/// The polynomial with these coefficients, lowest first, by Horner's rule.
#[inline(always)]
fn horner<T: Float, S: Simd, const N: usize>(coefficients: &[f64; N], x: T) -> T {
    let mut sum = T::of(coefficients[N - 1]);
    for k in (0..N - 1).rev() {
        sum = sum.fused::<S>(x, T::of(coefficients[k]));
    }
    sum
}

/// The constant that suits `T`.
#[inline(always)]
fn by_precision<T: Float>(single: f64, double: f64) -> T {
    T::of(if T::IS_SINGLE { single } else { double })
}

/// The minimax polynomial for 2^r on [−½, ½] that is exact at 0. Its relative error is 1e-7.
#[allow(clippy::approx_constant)]
pub(crate) const EXP2_SINGLE: [f64; 6] = [
    1.0,
    0.693_147_0,
    0.240_222_42,
    0.055_507_336,
    0.009_671_513,
    0.001_326_472_7,
];

/// The Taylor series of 2^r, which reaches the precision of f64 on [−½, ½].
const EXP2_DOUBLE: [f64; 14] = {
    let mut terms = [1.0; 14];
    let mut k = 1;
    while k < terms.len() {
        terms[k] = terms[k - 1] * LN_2 / k as f64;
        k += 1;
    }
    terms
};

/// A decay ends after this many halvings, as subnormal numbers would slow every later sum.
pub(crate) const HALVINGS_SINGLE: f64 = 90.0;
const HALVINGS_DOUBLE: f64 = 900.0;

/// A rate beyond the type's range would be infinite, and turn a distance of 0 into NaN.
pub(crate) const LARGEST_RATE_SINGLE: f64 = 1e37;
const LARGEST_RATE_DOUBLE: f64 = 1e300;

/// The nearest rate that `T` holds.
#[inline(always)]
pub(crate) fn finite_rate<T: Float>(rate: f64) -> T {
    by_precision(
        rate.clamp(-LARGEST_RATE_SINGLE, LARGEST_RATE_SINGLE),
        rate.clamp(-LARGEST_RATE_DOUBLE, LARGEST_RATE_DOUBLE),
    )
}

/// Adding this rounds a small number to an integer, and leaves it in the low bits of the mantissa.
#[inline(always)]
pub(crate) const fn rounding_offset<T: Float>() -> f64 {
    1.5 * (1_u64 << T::MANTISSA_BITS) as f64
}

/// 2^(rate·x) for a product that is not positive, as 2ⁿ·2^r with a whole n and |r| ≤ ½. It is 0
/// beyond the last halving.
#[inline(always)]
pub(crate) fn decay<T: Float, S: Simd>(rate: T, x: T) -> T {
    let offset = T::of(rounding_offset::<T>());
    let rounded = x.fused::<S>(rate, offset);
    let fraction = x.fused::<S>(rate, offset - rounded);
    let power = if T::IS_SINGLE {
        horner::<T, S, _>(&EXP2_SINGLE, fraction)
    } else {
        horner::<T, S, _>(&EXP2_DOUBLE, fraction)
    };
    if rounded > offset - by_precision(HALVINGS_SINGLE, HALVINGS_DOUBLE) {
        power.add_to_exponent(rounded)
    } else {
        T::default()
    }
}

/// The series in z² of 2·log₂e·artanh(z)/z, to `N` terms.
const fn artanh_series<const N: usize>() -> [f64; N] {
    let mut terms = [0.0; N];
    let mut k = 0;
    while k < N {
        terms[k] = 2.0 * LOG2_E / (2 * k + 1) as f64;
        k += 1;
    }
    terms
}

/// With |z| < 0.18, these many terms reach each type's precision.
const ARTANH_SINGLE: [f64; 5] = artanh_series();
const ARTANH_DOUBLE: [f64; 11] = artanh_series();

/// log₂(1 + x) for x ≥ 0. With 1 + x = m·2^e and z = (m − 1)/(m + 1), it is e + 2·log₂e·artanh(z).
#[inline(always)]
pub(crate) fn log2_1p<T: Float, S: Simd>(x: T) -> T {
    let one = T::of(1.0);
    let (exponent, mantissa) = (one + x).exponent_and_mantissa();
    // Where m is 1 + x, x itself keeps the digits that the sum lost.
    let excess = if exponent > T::default() {
        mantissa - one
    } else {
        x
    };
    let z = excess / (excess + T::of(2.0));
    let series = if T::IS_SINGLE {
        horner::<T, S, _>(&ARTANH_SINGLE, z * z)
    } else {
        horner::<T, S, _>(&ARTANH_DOUBLE, z * z)
    };
    z.fused::<S>(series, exponent)
}

/// `base` to a whole power, by repeated squaring.
#[inline(always)]
pub(crate) fn power<T: Float>(mut base: T, mut degree: u32) -> T {
    let mut product = T::of(1.0);
    while degree > 0 {
        if degree % 2 == 1 {
            product = product * base;
        }
        base = base * base;
        degree /= 2;
    }
    product
}

/// The Taylor series in x² of tanh(x)/x.
const TANH_SERIES: [f64; 6] = [
    1.0,
    -1.0 / 3.0,
    2.0 / 15.0,
    -17.0 / 315.0,
    62.0 / 2835.0,
    -1382.0 / 155925.0,
];

/// The |x| up to which that series reaches each type's precision.
const TANH_REACH_SINGLE: f64 = 0.3;
const TANH_REACH_DOUBLE: f64 = 0.07;

/// tanh |x| = (1 − t)/(1 + t) with t = exp(−2|x|). Near 0 that cancels, and the series serves.
#[inline(always)]
pub(crate) fn tanh<T: Float, S: Simd>(x: T) -> T {
    let one = T::of(1.0);
    let size = if x < T::default() { -x } else { x };
    let tail = decay::<T, S>(T::of(-2.0 * LOG2_E), size);
    let quotient = (one - tail) / (one + tail);
    if size < by_precision(TANH_REACH_SINGLE, TANH_REACH_DOUBLE) {
        x * horner::<T, S, _>(&TANH_SERIES, x * x)
    } else if x < T::default() {
        -quotient
    } else {
        quotient
    }
}

/// The least-squares polynomial in r² for sin(2πr)/r on [−½, ½]. The sine errs by 6e-6.
#[allow(clippy::approx_constant)]
const SINE_SINGLE: [f64; 5] = [
    6.283_054_06,
    -41.331_121_1,
    81.365_467_7,
    -74.470_789_3,
    32.768_525_9,
];

/// Likewise for cos(2πr). It errs by 8e-7.
const COSINE_SINGLE: [f64; 6] = [
    0.999_999_213,
    -19.738_980_5,
    64.928_659_6,
    -85.271_635_1,
    58.790_521_1,
    -21.071_111_3,
];

struct TaylorSeries {
    sine: [f64; 15],
    cosine: [f64; 15],
}

/// The Taylor series of the same two functions, which reach the precision of f64.
const SERIES_DOUBLE: TaylorSeries = {
    let mut sine = [TAU; 15];
    let mut cosine = [1.0; 15];
    let mut k = 1;
    while k < sine.len() {
        cosine[k] = -sine[k - 1] * TAU / (2 * k) as f64;
        sine[k] = cosine[k] * TAU / (2 * k + 1) as f64;
        k += 1;
    }
    TaylorSeries { sine, cosine }
};

/// The cosine and the sine of 2π·`turns`.
#[inline(always)]
pub(crate) fn cos_sin<T: Float, S: Simd>(turns: T) -> (T, T) {
    let r = turns - turns.nearest_integer();
    if T::IS_SINGLE {
        let cosine = horner::<T, S, _>(&COSINE_SINGLE, r * r);
        (cosine, r * horner::<T, S, _>(&SINE_SINGLE, r * r))
    } else {
        let cosine = horner::<T, S, _>(&SERIES_DOUBLE.cosine, r * r);
        (cosine, r * horner::<T, S, _>(&SERIES_DOUBLE.sine, r * r))
    }
}
