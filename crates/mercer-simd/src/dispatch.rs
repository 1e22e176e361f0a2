//! The choice of an instruction set at run time.

use std::sync::OnceLock;

use pulp::{Arch, WithSimd};

/// Runs `job` with the best instruction set of this processor.
#[inline]
pub(crate) fn dispatch<Job: WithSimd>(job: Job) -> Job::Output {
    #[cfg(test)]
    match forced::CHOICE.get() {
        forced::Choice::Best => {}
        forced::Choice::Scalar => return job.with_simd(pulp::Scalar),
        forced::Choice::Bits128 => return job.with_simd(pulp::Scalar128b),
        forced::Choice::Bits512 => return job.with_simd(pulp::Scalar512b),
        #[cfg(target_arch = "x86_64")]
        forced::Choice::Avx2(simd) => return pulp::Simd::vectorize(simd, job),
    }
    static ARCH: OnceLock<Arch> = OnceLock::new();
    ARCH.get_or_init(Arch::new).dispatch(job)
}

/// Lets a test choose the instruction set.
#[cfg(test)]
pub(crate) mod forced {
    use std::cell::Cell;

    #[derive(Clone, Copy)]
    pub(super) enum Choice {
        Best,
        Scalar,
        Bits128,
        Bits512,
        #[cfg(target_arch = "x86_64")]
        Avx2(pulp::x86::V3),
    }

    thread_local!(pub(super) static CHOICE: Cell<Choice> = const { Cell::new(Choice::Best) });

    /// Runs `test` on this processor's instructions, on scalars, and on emulated registers as wide
    /// as NEON's and AVX-512's.
    pub(crate) fn at_every_width(test: impl Fn()) {
        for choice in [
            Choice::Best,
            Choice::Scalar,
            Choice::Bits128,
            Choice::Bits512,
        ] {
            CHOICE.set(choice);
            test();
        }
        // A processor that has AVX-512 would otherwise leave this build untested.
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            CHOICE.set(Choice::Avx2(simd));
            test();
        }
    }
}
