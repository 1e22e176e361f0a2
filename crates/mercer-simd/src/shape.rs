//! The functions that turn a dot product or a distance into a kernel value.
//!
//! They are written for one number, without branches or calls, so that the compiler vectorises the loops around them.

use std::f64::consts::{LN_2, LOG2_E};

use pulp::{Simd, WithSimd};

use crate::lanes::Float;

/// A function of x, a dot product or a squared distance. Those of a distance read a negative x as 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// x.
    Identity,
    /// exp(−γx), given γ.
    Gaussian(f64),
    /// exp(−γ√x), given γ.
    Laplace(f64),
    /// (1 + γx)^−α, given γ and α.
    Student(f64, f64),
    /// (γx + c)^n, given γ, c and n.
    Polynomial(f64, f64, u32),
    /// tanh(γx + c), given γ and c.
    Sigmoid(f64, f64),
}

/// The minimax polynomial for 2^r on [−½, ½] that is exact at 0. Its relative error is 1e-7.
#[allow(clippy::approx_constant)]
pub(crate) const SHORT: [f64; 6] = [
    1.0,
    0.693_147_0,
    0.240_222_42,
    0.055_507_336,
    0.009_671_513,
    0.001_326_472_7,
];

/// In f32, kernel values end at 2 to minus this, as subnormal numbers would slow every later sum.
pub(crate) const FLOOR: f64 = 90.0;

/// Adding this rounds to a whole number and leaves it in the low bits of a mantissa of so many `bits`.
pub(crate) const fn magic(bits: u32) -> f64 {
    1.5 * (1_u64 << bits) as f64
}

/// The Taylor series of 2^r, which reaches the precision of f64 on [−½, ½].
const LONG: [f64; 14] = {
    let (mut terms, mut k) = ([1.0; 14], 1);
    while k < terms.len() {
        terms[k] = terms[k - 1] * LN_2 / k as f64;
        k += 1;
    }
    terms
};

#[inline(always)]
fn single<T: Float>() -> bool {
    size_of::<T>() == 4
}

#[inline(always)]
fn horner<T: Float, S: Simd, const N: usize>(coefficients: &[f64; N], x: T) -> T {
    let mut sum = T::of(coefficients[N - 1]);
    for k in (0..N - 1).rev() {
        sum = sum.fused::<S>(x, T::of(coefficients[k]));
    }
    sum
}

/// 2^(rate·x) for a product that is not positive. Results below the [`FLOOR`], or its like in f64, become 0.
#[inline(always)]
fn decay<T: Float, S: Simd>(rate: T, x: T) -> T {
    let magic = T::of(magic(T::MANTISSA));
    let holder = x.fused::<S>(rate, magic);
    let fraction = x.fused::<S>(rate, magic - holder);
    let value = if single::<T>() {
        horner::<T, S, 6>(&SHORT, fraction)
    } else {
        horner::<T, S, 14>(&LONG, fraction)
    };
    if holder > magic - T::of(if single::<T>() { FLOOR } else { 900.0 }) {
        value.shifted(holder)
    } else {
        T::default()
    }
}

/// log₂(1 + x) for x ≥ 0, from the series of artanh.
#[inline(always)]
fn log2_1p<T: Float, S: Simd>(x: T) -> T {
    const ODD: [f64; 11] = {
        let (mut terms, mut k) = ([0.0; 11], 0);
        while k < terms.len() {
            terms[k] = 2.0 * LOG2_E / (2 * k + 1) as f64;
            k += 1;
        }
        terms
    };
    let one = T::of(1.0);
    let (exponent, mantissa) = (one + x).split();
    let excess = if exponent > T::default() {
        mantissa - one
    } else {
        x
    };
    let z = excess / (excess + T::of(2.0));
    let series = if single::<T>() {
        horner::<T, S, 5>(&[ODD[0], ODD[1], ODD[2], ODD[3], ODD[4]], z * z)
    } else {
        horner::<T, S, 11>(&ODD, z * z)
    };
    z.fused::<S>(series, exponent)
}

#[inline(always)]
fn positive<T: Float>(x: T) -> T {
    if x > T::default() { x } else { T::default() }
}

/// A loop that can be built around any function of one number.
pub(crate) trait Loop<T> {
    fn run<S: Simd>(self, function: impl Fn(T) -> T);
}

pub(crate) struct InPlace<'a, T>(pub(crate) &'a mut [T]);

impl<T: Float> Loop<T> for InPlace<'_, T> {
    #[inline(always)]
    fn run<S: Simd>(self, function: impl Fn(T) -> T) {
        // Whole chunks let the compiler interleave several registers, which hides the polynomial's latency.
        let (chunks, rest) = self.0.as_chunks_mut::<32>();
        for chunk in chunks {
            for value in chunk {
                *value = function(*value);
            }
        }
        for value in rest {
            *value = function(*value);
        }
    }
}

pub(crate) struct Summed<'a, T> {
    pub(crate) block: &'a [T],
    pub(crate) weights: &'a [T],
    pub(crate) sums: &'a mut [T],
}

impl<T: Float> Loop<T> for Summed<'_, T> {
    #[inline(always)]
    fn run<S: Simd>(self, function: impl Fn(T) -> T) {
        for (row, &weight) in self
            .block
            .chunks_exact(self.sums.len().max(1))
            .zip(self.weights)
        {
            for (sum, &value) in self.sums.iter_mut().zip(row) {
                *sum = function(value).fused::<S>(weight, *sum);
            }
        }
    }
}

pub(crate) struct Shaped<L>(pub(crate) Shape, pub(crate) L);

macro_rules! shaped {
    ($name:ident) => {
        impl<T: Float> WithSimd for Shaped<$name<'_, T>> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, _: S) {
                run::<T, S>(self.0, self.1)
            }
        }
    };
}

shaped!(InPlace);
shaped!(Summed);

#[inline(always)]
#[rustfmt::skip]
fn run<T: Float, S: Simd>(shape: Shape, body: impl Loop<T>) {
    // A rate beyond the type's range would turn a distance of 0 into NaN.
    let finite = |rate: f64| T::of(if single::<T>() { rate.clamp(-1e37, 1e37) } else { rate.clamp(-1e300, 1e300) });
    match shape {
        Shape::Identity => body.run::<S>(#[inline(always)] |x| x),
        Shape::Gaussian(gamma) => {
            let rate = finite(-gamma * LOG2_E);
            body.run::<S>(#[inline(always)] |x| decay::<T, S>(rate, positive(x)))
        }
        Shape::Laplace(gamma) => {
            let rate = finite(-gamma * LOG2_E);
            body.run::<S>(#[inline(always)] |x| decay::<T, S>(rate, positive(x).root()))
        }
        Shape::Student(gamma, alpha) => {
            let (gamma, rate) = (finite(gamma), finite(-alpha));
            body.run::<S>(#[inline(always)] |x| decay::<T, S>(rate, log2_1p::<T, S>(gamma * positive(x))))
        }
        Shape::Polynomial(gamma, offset, degree) => {
            let (gamma, offset) = (T::of(gamma), T::of(offset));
            match degree {
                2 => body.run::<S>(#[inline(always)] |x| power(x.fused::<S>(gamma, offset), 2)),
                3 => body.run::<S>(#[inline(always)] |x| power(x.fused::<S>(gamma, offset), 3)),
                _ => body.run::<S>(#[inline(always)] |x| power(x.fused::<S>(gamma, offset), degree)),
            }
        }
        Shape::Sigmoid(gamma, offset) => {
            let (gamma, offset) = (T::of(gamma), T::of(offset));
            body.run::<S>(#[inline(always)] |x| tanh::<T, S>(x.fused::<S>(gamma, offset)))
        }
    }
}

#[inline(always)]
fn power<T: Float>(mut base: T, mut degree: u32) -> T {
    let mut product = T::of(1.0);
    while degree > 0 {
        if degree % 2 == 1 {
            product = product * base;
        }
        (base, degree) = (base * base, degree / 2);
    }
    product
}

#[inline(always)]
fn tanh<T: Float, S: Simd>(x: T) -> T {
    const SERIES: [f64; 6] = [
        1.0,
        -1.0 / 3.0,
        2.0 / 15.0,
        -17.0 / 315.0,
        62.0 / 2835.0,
        -1382.0 / 155925.0,
    ];
    let (one, size) = (T::of(1.0), if x < T::default() { -x } else { x });
    let tail = decay::<T, S>(T::of(-2.0 * LOG2_E), size);
    let far = (one - tail) / (one + tail);
    // Near 0 that subtraction cancels.
    let near = size < T::of(if single::<T>() { 0.3 } else { 0.07 });
    if near {
        x * horner::<T, S, 6>(&SERIES, x * x)
    } else if x < T::default() {
        -far
    } else {
        far
    }
}
