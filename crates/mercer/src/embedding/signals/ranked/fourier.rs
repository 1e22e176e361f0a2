//! The magnitudes of a discrete Fourier transform, by the radix-2 method of Cooley and Tukey.

use std::f64::consts::TAU;

#[derive(Clone, Copy)]
struct Complex {
    re: f64,
    im: f64,
}

pub(super) struct Fourier {
    /// exp(−2πik/size), for k below half the size.
    roots: Vec<Complex>,
}

impl Fourier {
    /// For `size` values, which must be a power of 2 and at least 2.
    pub(super) fn new(size: usize) -> Self {
        let root = |k: usize| {
            let (im, re) = (-TAU * k as f64 / size as f64).sin_cos();
            Complex { re, im }
        };
        Self {
            roots: (0..size / 2).map(root).collect(),
        }
    }

    /// The size of each frequency in `values`, from 0 cycles to half their number.
    pub(super) fn magnitudes(&self, values: &[f32]) -> Vec<f32> {
        let size = values.len();
        let unused_bits = usize::BITS - size.ilog2();
        let bit_reversed = |i: usize| Complex {
            re: values[i.reverse_bits() >> unused_bits].into(),
            im: 0.0,
        };
        let mut terms: Vec<Complex> = (0..size).map(bit_reversed).collect();

        // Each round joins the transforms of the even and of the odd values of a block.
        for half in (0..size.ilog2()).map(|round| 1 << round) {
            let root_stride = size / (2 * half);
            for block in terms.chunks_mut(2 * half) {
                let (evens, odds) = block.split_at_mut(half);
                for (k, (even, odd)) in evens.iter_mut().zip(odds).enumerate() {
                    let root = self.roots[k * root_stride];
                    let re = root.re * odd.re - root.im * odd.im;
                    let im = root.re * odd.im + root.im * odd.re;
                    odd.re = even.re - re;
                    odd.im = even.im - im;
                    even.re += re;
                    even.im += im;
                }
            }
        }
        let magnitude = |term: &Complex| (term.re * term.re + term.im * term.im).sqrt() as f32;
        terms[..=size / 2].iter().map(magnitude).collect()
    }
}
