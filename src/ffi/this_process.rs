use std::ffi::c_int;

use super::convert::status;
use super::output::fill;
use crate::abi::*;
use crate::host::priority;
use crate::sys::{self, identity, resources};

/// This process's id.
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_getpid() -> uv_pid_t {
    identity::process_id()
}

/// The parent process's id.
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_getppid() -> uv_pid_t {
    identity::parent_process_id()
}

/// A process's nice value. A `pid` of 0 means the caller.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_getpriority(pid: uv_pid_t, priority: *mut c_int) -> c_int {
    status(|| unsafe { fill(priority, || identity::nice_value(pid)) })
}

/// Sets a process's nice value, from `UV_PRIORITY_HIGHEST` to `UV_PRIORITY_LOW`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_os_setpriority(pid: uv_pid_t, priority: c_int) -> c_int {
    status(|| priority::set_for_process(pid, priority))
}

/// The bytes of this process that are in physical memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_resident_set_memory(rss: *mut usize) -> c_int {
    status(|| unsafe { fill(rss, sys::resident_memory) })
}

/// What this process has used. `ru_maxrss` is in kibibytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_getrusage(rusage: *mut uv_rusage_t) -> c_int {
    status(|| unsafe { fill(rusage, resources::process_usage) })
}

/// What the calling thread has used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_getrusage_thread(rusage: *mut uv_rusage_t) -> c_int {
    status(|| unsafe { fill(rusage, resources::thread_usage) })
}
