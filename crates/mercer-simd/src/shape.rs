//! The functions that turn a dot product or a distance into a kernel value, and loops over them.

use std::f64::consts::LOG2_E;

use pulp::{Simd, WithSimd};

use crate::elementary::{decay, finite_rate, log2_1p, power, tanh};
use crate::float::Float;

/// The values that a loop takes at once. The compiler then interleaves several registers, which
/// hides the polynomials' latency.
const CHUNK: usize = 32;

/// A function of x, a dot product or a squared distance. A negative distance is read as 0.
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

/// A loop that can be built around any function of one number.
trait Loop<T> {
    fn run<S: Simd>(self, function: impl Fn(T) -> T);
}

/// Runs `body` around the function of `shape`, so that the choice is made outside the loop.
#[inline(always)]
fn run_with<T: Float, S: Simd>(shape: Shape, body: impl Loop<T>) {
    match shape {
        Shape::Identity => body.run::<S>(
            #[inline(always)]
            |x| x,
        ),
        Shape::Gaussian(gamma) => {
            let rate = finite_rate(-gamma * LOG2_E);
            body.run::<S>(
                #[inline(always)]
                |x| decay::<T, S>(rate, positive_part(x)),
            )
        }
        Shape::Laplace(gamma) => {
            let rate = finite_rate(-gamma * LOG2_E);
            body.run::<S>(
                #[inline(always)]
                |x| decay::<T, S>(rate, positive_part(x).square_root()),
            )
        }
        Shape::Student(gamma, alpha) => {
            let gamma: T = finite_rate(gamma);
            let rate = finite_rate(-alpha);
            body.run::<S>(
                #[inline(always)]
                |x| decay::<T, S>(rate, log2_1p::<T, S>(gamma * positive_part(x))),
            )
        }
        // A constant degree unrolls the squaring, so the usual ones have loops of their own.
        Shape::Polynomial(gamma, offset, 2) => run_polynomial::<T, S>(gamma, offset, 2, body),
        Shape::Polynomial(gamma, offset, 3) => run_polynomial::<T, S>(gamma, offset, 3, body),
        Shape::Polynomial(gamma, offset, n) => run_polynomial::<T, S>(gamma, offset, n, body),
        Shape::Sigmoid(gamma, offset) => {
            let gamma = T::of(gamma);
            let offset = T::of(offset);
            body.run::<S>(
                #[inline(always)]
                |x| tanh::<T, S>(x.fused::<S>(gamma, offset)),
            )
        }
    }
}

#[inline(always)]
fn run_polynomial<T: Float, S: Simd>(gamma: f64, offset: f64, degree: u32, body: impl Loop<T>) {
    let gamma = T::of(gamma);
    let offset = T::of(offset);
    body.run::<S>(
        #[inline(always)]
        |x| power(x.fused::<S>(gamma, offset), degree),
    )
}

#[inline(always)]
fn positive_part<T: Float>(x: T) -> T {
    if x > T::default() { x } else { T::default() }
}

/// The loop of [`Real::map`](crate::Real::map).
pub(crate) struct Map<'a, T> {
    pub(crate) shape: Shape,
    pub(crate) values: &'a mut [T],
}

impl<T: Float> WithSimd for Map<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        run_with::<T, S>(self.shape, self)
    }
}

impl<T: Float> Loop<T> for Map<'_, T> {
    #[inline(always)]
    fn run<S: Simd>(self, function: impl Fn(T) -> T) {
        let (chunks, rest) = self.values.as_chunks_mut::<CHUNK>();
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

/// The loop of [`Real::map_and_sum`](crate::Real::map_and_sum).
pub(crate) struct MapAndSum<'a, T> {
    pub(crate) shape: Shape,
    pub(crate) block: &'a [T],
    pub(crate) weights: &'a [T],
    pub(crate) sums: &'a mut [T],
}

impl<T: Float> WithSimd for MapAndSum<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        run_with::<T, S>(self.shape, self)
    }
}

impl<T: Float> Loop<T> for MapAndSum<'_, T> {
    #[inline(always)]
    fn run<S: Simd>(self, function: impl Fn(T) -> T) {
        let rows = self.block.chunks_exact(self.sums.len().max(1));
        for (row, &weight) in rows.zip(self.weights) {
            for (sum, &value) in self.sums.iter_mut().zip(row) {
                *sum = function(value).fused::<S>(weight, *sum);
            }
        }
    }
}
