//! The system's allocator, except that running out of memory is an error like any other. Rust
//! itself would abort, with no cure and with temporary files left behind.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Long enough for another thread to finish its report and end the process.
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct ExitWhenFull;

// SAFETY: each method passes its arguments to `System` and gives back its result, or never returns.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        or_exit(unsafe { System.realloc(pointer, layout, size) }, size)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[inline]
fn or_exit(pointer: *mut u8, bytes: usize) -> *mut u8 {
    if pointer.is_null() {
        exit(bytes);
    }
    pointer
}

/// Allocates nothing.
#[cold]
fn exit(bytes: usize) -> ! {
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    if IS_EXITING.swap(true, Ordering::Relaxed) {
        std::thread::sleep(PATIENCE);
    } else {
        let _ = writeln!(
            std::io::stderr(),
            "error: out of memory, as the system refused a further {} MiB; \
             set --memory below what is free, or use less data",
            bytes.div_ceil(1 << 20)
        );
        mercer_io::remove_temporary_files();
    }
    std::process::exit(1)
}
