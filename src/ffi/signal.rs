use std::ffi::c_int;

use super::convert::{object, status, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::platform::{Signal, SignalHandle};
use crate::raw::Ptr;

layout!(uv_signal_t => Signal { signal_cb: on_signal, signum: signum });

/// Prepares a signal handle. A loop's first one needs two descriptors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_signal_init(r#loop: *mut uv_loop_t, signal: *mut uv_signal_t) -> c_int {
    status(|| unsafe { vacant(signal).map(|place| Ptr::<Signal>::init(object(r#loop), place)) })
}

/// Calls `cb` on the loop each time the process catches `signum`, on whichever thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_signal_start(signal: *mut uv_signal_t, cb: uv_signal_cb, signum: c_int) -> c_int {
    status(|| unsafe { object(signal) }.start(cb, signum, false))
}

/// As `uv_signal_start`, but stops after one call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_signal_start_oneshot(
    signal: *mut uv_signal_t,
    cb: uv_signal_cb,
    signum: c_int,
) -> c_int {
    status(|| unsafe { object(signal) }.start(cb, signum, true))
}

/// Stops watching. A signal's last watcher puts back the disposition that it had before.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_signal_stop(signal: *mut uv_signal_t) -> c_int {
    unsafe { object(signal) }.stop();
    0
}
