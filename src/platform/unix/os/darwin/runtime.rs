//! What the C runtime keeps for the process.

use std::ffi::{CStr, c_char};

/// The cheaper clock stands still for as long as a thread keeps its CPU.
pub use crate::sys::clock::now as coarse_now;

/// `ru_maxrss` is in bytes.
pub const MAXRSS_PER_KIBIBYTE: u64 = 1024;

/// C's `environ`, which a shared library cannot name.
pub fn environment_list() -> *mut *mut c_char {
    // SAFETY: the C library defines it before any of our code runs.
    unsafe { *libc::_NSGetEnviron() }
}

/// `ps` reads the arguments from the process's own memory, so there is nothing to tell the kernel.
pub fn give_title_to_kernel(_title: &CStr) -> bool {
    false
}
