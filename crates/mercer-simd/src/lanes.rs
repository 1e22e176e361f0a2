//! Vector arithmetic that is generic over both the instruction set and the float type.

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::OnceLock;

use bytemuck::Pod;
use pulp::{Arch, Simd, WithSimd};

/// Runs `op` with the best instruction set of this processor.
#[inline]
pub(crate) fn dispatch<Op: WithSimd>(op: Op) -> Op::Output {
    #[cfg(test)]
    match crate::tests::FORCED.get() {
        crate::tests::Forced::Scalar => return op.with_simd(pulp::Scalar),
        crate::tests::Forced::Bits128 => return op.with_simd(pulp::Scalar128b),
        crate::tests::Forced::Bits512 => return op.with_simd(pulp::Scalar512b),
        #[cfg(target_arch = "x86_64")]
        crate::tests::Forced::Avx2(simd) => return Simd::vectorize(simd, op),
        crate::tests::Forced::No => {}
    }
    static ARCH: OnceLock<Arch> = OnceLock::new();
    ARCH.get_or_init(Arch::new).dispatch(op)
}

/// Asks for the number of `T` in a vector.
pub(crate) struct Count<T>(pub(crate) std::marker::PhantomData<T>);

impl<T: Float> WithSimd for Count<T> {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        count::<T, S>()
    }
}

#[inline(always)]
pub(crate) const fn count<T: Float, S: Simd>() -> usize {
    size_of::<T::Vector<S>>() / size_of::<T>()
}

/// f32 or f64. Everything is inlined, so that it is compiled for the caller's instruction set.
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
    const MANTISSA: u32;

    /// Rounds an f64.
    fn of(value: f64) -> Self;
    /// Widens to f64.
    fn wide(self) -> f64;
    /// The square root.
    fn root(self) -> Self;
    /// `self * b + c`, fused where the hardware can.
    fn fused<S: Simd>(self, b: Self, c: Self) -> Self;
    /// Adds the integer in the low bits of `holder` to the exponent.
    fn shifted(self, holder: Self) -> Self;
    /// Splits a positive number into e and m with `self` = m·2^e and √½ ≤ m < √2.
    fn split(self) -> (Self, Self);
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

macro_rules! float {
    ($float:ident, $bits:ident, $vector:ident, $splat:ident, $add:ident, $sub:ident, $abs:ident, $fma:ident) => {
        impl Float for $float {
            type Vector<S: Simd> = S::$vector;
            const MANTISSA: u32 = $float::MANTISSA_DIGITS - 1;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }
            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn root(self) -> Self {
                self.sqrt()
            }
            #[inline(always)]
            fn fused<S: Simd>(self, b: Self, c: Self) -> Self {
                if S::IS_SCALAR {
                    self * b + c
                } else {
                    self.mul_add(b, c)
                }
            }
            #[inline(always)]
            fn shifted(self, holder: Self) -> Self {
                Self::from_bits(
                    self.to_bits()
                        .wrapping_add(holder.to_bits() << Self::MANTISSA),
                )
            }
            #[inline(always)]
            fn split(self) -> (Self, Self) {
                let offset = std::$float::consts::FRAC_1_SQRT_2.to_bits();
                let exponent = (self.to_bits().wrapping_sub(offset) as $bits) >> Self::MANTISSA;
                let mantissa = Self::from_bits(
                    self.to_bits()
                        .wrapping_sub((exponent << Self::MANTISSA) as _),
                );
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
                simd.$fma(a, b, c)
            }
        }
    };
}

float!(
    f32,
    i32,
    f32s,
    splat_f32s,
    add_f32s,
    sub_f32s,
    abs_f32s,
    mul_add_e_f32s
);
float!(
    f64,
    i64,
    f64s,
    splat_f64s,
    add_f64s,
    sub_f64s,
    abs_f64s,
    mul_add_e_f64s
);
