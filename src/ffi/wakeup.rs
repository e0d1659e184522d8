use std::ffi::c_int;

use super::convert::{object, status, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::handles::wakeup::Wakeup;

layout!(uv_async_t => Wakeup { async_cb: entry.on_wakeup });

/// Prepares and starts an async handle. `cb` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_async_init(
    r#loop: *mut uv_loop_t,
    handle: *mut uv_async_t,
    cb: uv_async_cb,
) -> c_int {
    status(|| unsafe { vacant(handle).map(|place| Wakeup::init(object(r#loop), place, cb)) })
}

/// Has the loop run the callback. Sends may merge. Safe from any thread and in a signal handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_async_send(handle: *mut uv_async_t) -> c_int {
    unsafe { object(handle) }.send();
    0
}
