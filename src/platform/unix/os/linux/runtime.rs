//! What the C runtime keeps for the calling thread and process.

use std::ffi::{CStr, c_int};

pub use libc::{CLOCK_MONOTONIC as MONOTONIC_CLOCK, cpu_set_t as CpuSet};

use crate::sys::resources::online_cpus;

/// Each thread has a nice value, and process 0 means the calling thread.
pub const THREADS_HAVE_NICE_VALUES: bool = true;

pub fn errno() -> c_int {
    // SAFETY: the location is this thread's own.
    unsafe { *libc::__errno_location() }
}

pub fn set_errno(value: c_int) {
    // SAFETY: the location is this thread's own.
    unsafe { *libc::__errno_location() = value };
}

/// The kernel keeps the first 15 bytes.
pub fn name_this_thread(name: &CStr) {
    // SAFETY: PR_SET_NAME reads a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

/// Returns whether the kernel keeps a process title of its own. Here `ps` reads the process's arguments.
pub fn give_title_to_kernel(_title: &CStr) -> bool {
    false
}

/// How many CPUs this thread may run on.
pub fn usable_cpus() -> usize {
    // SAFETY: all zeros is an empty set, and its true size is passed.
    unsafe {
        let mut cpus: libc::cpu_set_t = std::mem::zeroed();
        match libc::sched_getaffinity(0, size_of_val(&cpus), &mut cpus) {
            0 => libc::CPU_COUNT(&cpus) as usize,
            _ => online_cpus(),
        }
    }
}

/// C's `stderr`.
pub fn stderr_stream() -> *mut libc::FILE {
    unsafe extern "C" {
        static mut stderr: *mut libc::FILE;
    }
    // SAFETY: the C library defines it before any of our code runs.
    unsafe { stderr }
}
