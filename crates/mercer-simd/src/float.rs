//! Arithmetic that is generic over both the float type and the instruction set.

use std::marker::PhantomData;
use std::ops::{Add, Div, Mul, Neg, Sub};

use bytemuck::Pod;
use pulp::{Simd, WithSimd};

use crate::dispatch::dispatch;

/// The number of `T` in a register of `S`.
#[inline(always)]
pub(crate) const fn lanes<T: Float, S: Simd>() -> usize {
    size_of::<T::Vector<S>>() / size_of::<T>()
}

/// The number of `T` in a register of this processor.
pub(crate) fn native_lanes<T: Float>() -> usize {
    struct Lanes<T>(PhantomData<T>);

    impl<T: Float> WithSimd for Lanes<T> {
        type Output = usize;

        fn with_simd<S: Simd>(self, _: S) -> usize {
            lanes::<T, S>()
        }
    }

    dispatch(Lanes::<T>(PhantomData))
}

/// f32 or f64.
pub trait Float:
    Pod
    + Default
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// A register of these.
    type Vector<S: Simd>: Pod;
    /// The bits after the leading one.
    const MANTISSA_BITS: u32;
    /// Whether this is f32.
    const IS_SINGLE: bool = size_of::<Self>() == size_of::<f32>();

    /// Rounds an f64.
    fn of(value: f64) -> Self;
    /// Widens to f64.
    fn wide(self) -> f64;
    /// The square root.
    fn square_root(self) -> Self;
    /// The nearest whole number.
    fn nearest_integer(self) -> Self;
    /// `self * b + c`, fused where the hardware can.
    fn fused<S: Simd>(self, b: Self, c: Self) -> Self;
    /// `self`·2ⁿ, for the integer n in the low bits of the mantissa of `n`.
    fn add_to_exponent(self, n: Self) -> Self;
    /// Splits a positive number into e and m with `self` = m·2^e and √½ ≤ m < √2.
    fn exponent_and_mantissa(self) -> (Self, Self);

    /// Fills a register.
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    /// `a + b`.
    fn plus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// `a - b`.
    fn minus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// `|a|`.
    fn magnitude<S: Simd>(simd: S, a: Self::Vector<S>) -> Self::Vector<S>;
    /// `a * b + c`.
    fn times_plus<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

/// pulp names each operation after its float type, so the two implementations differ only in names.
macro_rules! impl_float {
    (
        $float:ident,
        signed: $signed:ident,
        vector: $vector:ident,
        operations: [$splat:ident, $add:ident, $sub:ident, $abs:ident, $mul_add:ident],
    ) => {
        impl Float for $float {
            type Vector<S: Simd> = S::$vector;
            const MANTISSA_BITS: u32 = $float::MANTISSA_DIGITS - 1;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn square_root(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn nearest_integer(self) -> Self {
                self.round_ties_even()
            }

            #[inline(always)]
            fn fused<S: Simd>(self, b: Self, c: Self) -> Self {
                // Without the instruction, `mul_add` calls a slow routine.
                if S::IS_SCALAR {
                    self * b + c
                } else {
                    self.mul_add(b, c)
                }
            }

            #[inline(always)]
            fn add_to_exponent(self, n: Self) -> Self {
                let increment = n.to_bits() << Self::MANTISSA_BITS;
                Self::from_bits(self.to_bits().wrapping_add(increment))
            }

            #[inline(always)]
            fn exponent_and_mantissa(self) -> (Self, Self) {
                // Counted from the bits of √½, the exponent's field steps at √2 and not at 2.
                let origin = std::$float::consts::FRAC_1_SQRT_2.to_bits();
                let distance = self.to_bits().wrapping_sub(origin) as $signed;
                let exponent = distance >> Self::MANTISSA_BITS;
                let decrement = (exponent << Self::MANTISSA_BITS).cast_unsigned();
                let mantissa = Self::from_bits(self.to_bits().wrapping_sub(decrement));
                // AVX2 converts no wider integer than i32.
                (exponent as i32 as $float, mantissa)
            }

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn plus<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$add(a, b)
            }

            #[inline(always)]
            fn minus<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$sub(a, b)
            }

            #[inline(always)]
            fn magnitude<S: Simd>(simd: S, a: S::$vector) -> S::$vector {
                simd.$abs(a)
            }

            #[inline(always)]
            fn times_plus<S: Simd>(
                simd: S,
                a: S::$vector,
                b: S::$vector,
                c: S::$vector,
            ) -> S::$vector {
                simd.$mul_add(a, b, c)
            }
        }
    };
}

impl_float! {
    f32,
    signed: i32,
    vector: f32s,
    operations: [splat_f32s, add_f32s, sub_f32s, abs_f32s, mul_add_e_f32s],
}

impl_float! {
    f64,
    signed: i64,
    vector: f64s,
    operations: [splat_f64s, add_f64s, sub_f64s, abs_f64s, mul_add_e_f64s],
}
