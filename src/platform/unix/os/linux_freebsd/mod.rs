//! What Linux and FreeBSD do alike, mostly with the parts of POSIX that macOS lacks.

mod descriptors;
mod files;
pub mod locks;
mod thread;

use std::ffi::c_char;

pub use descriptors::*;
pub use files::*;
pub use libc::TCP_KEEPIDLE;
pub use thread::*;

/// The longest name of a local socket, if it may run past the end of `sun_path`.
pub const LONGEST_LOCAL_NAME: Option<usize> = None;

pub const MAXRSS_PER_KIBIBYTE: u64 = 1;

/// C's `environ`.
pub fn environment_list() -> *mut *mut c_char {
    // The libc crate declares it for glibc only.
    unsafe extern "C" {
        static mut environ: *mut *mut c_char;
    }
    // SAFETY: the C library defines it before any of our code runs.
    unsafe { environ }
}
