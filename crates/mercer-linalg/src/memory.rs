//! Allocation of large matrices.

use bytemuck::Zeroable;

/// What [`zeros`] unwinds with if the system refuses it.
#[derive(Clone, Copy, Debug)]
pub struct OutOfMemory {
    /// The size that was asked for.
    pub bytes: usize,
}

/// `len` zeros. On Linux a large vector asks for huge pages, which makes the first touch several
/// times faster, but takes memory even for parts that are never written.
pub fn zeros<T: Zeroable>(len: usize) -> Vec<T> {
    let Ok(mut values) = bytemuck::try_zeroed_vec(len) else {
        let bytes = len.saturating_mul(size_of::<T>());
        // Unlike a panic, this prints nothing. Whoever started the job makes an error of it.
        std::panic::resume_unwind(Box::new(OutOfMemory { bytes }));
    };
    ask_for_huge_pages(&mut values);
    values
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let bytes = size_of_val(values);
    let start = values.as_mut_ptr().cast::<u8>();
    let offset = start.align_offset(HUGE_PAGE);
    let length = bytes.saturating_sub(offset) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within `values`, and this advice changes neither its contents nor
        // its permissions. A system that refuses it keeps small pages, so the result is ignored.
        unsafe { libc::madvise(start.add(offset).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages<T>(_: &mut [T]) {}

#[cfg(test)]
mod tests {
    #[test]
    fn small_and_large_vectors_hold_zeros() {
        for len in [0, 1, 700_001] {
            assert_eq!(super::zeros::<f64>(len), vec![0.0; len]);
        }
    }
}
