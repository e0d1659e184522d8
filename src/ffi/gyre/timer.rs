use std::ffi::c_int;

use crate::abi::*;
use crate::ffi::convert::{required, status};

/// As `uv_timer_start`, in nanoseconds counted from this moment rather than from `uv_now`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_timer_start_ns(
    timer: *mut uv_timer_t,
    cb: uv_timer_cb,
    timeout: u64,
    repeat: u64,
) -> c_int {
    status(|| unsafe { required(timer) }?.start_in_nanoseconds(cb, timeout, repeat))
}
