use std::ffi::c_int;

use super::convert::{object, status, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::handles::watcher::Watcher;

layout!(uv_idle_t => Watcher<uv_idle_t> { idle_cb: on_phase });
layout!(uv_prepare_t => Watcher<uv_prepare_t> { prepare_cb: on_phase });
layout!(uv_check_t => Watcher<uv_check_t> { check_cb: on_phase });

/// Prepares an idle handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_idle_init(r#loop: *mut uv_loop_t, idle: *mut uv_idle_t) -> c_int {
    status(|| unsafe { vacant(idle).map(|place| Watcher::init(object(r#loop), place)) })
}

/// Calls `cb` once per iteration, and keeps the loop from sleeping.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_idle_start(idle: *mut uv_idle_t, cb: uv_idle_cb) -> c_int {
    status(|| unsafe { object(idle) }.start(cb))
}

/// Stops the handle, if it is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_idle_stop(idle: *mut uv_idle_t) -> c_int {
    unsafe { object(idle) }.stop();
    0
}

/// Prepares a prepare handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_prepare_init(r#loop: *mut uv_loop_t, prepare: *mut uv_prepare_t) -> c_int {
    status(|| unsafe { vacant(prepare).map(|place| Watcher::init(object(r#loop), place)) })
}

/// Calls `cb` just before each poll phase.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_prepare_start(prepare: *mut uv_prepare_t, cb: uv_prepare_cb) -> c_int {
    status(|| unsafe { object(prepare) }.start(cb))
}

/// Stops the handle, if it is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_prepare_stop(prepare: *mut uv_prepare_t) -> c_int {
    unsafe { object(prepare) }.stop();
    0
}

/// Prepares a check handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_check_init(r#loop: *mut uv_loop_t, check: *mut uv_check_t) -> c_int {
    status(|| unsafe { vacant(check).map(|place| Watcher::init(object(r#loop), place)) })
}

/// Calls `cb` just after each poll phase.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_check_start(check: *mut uv_check_t, cb: uv_check_cb) -> c_int {
    status(|| unsafe { object(check) }.start(cb))
}

/// Stops the handle, if it is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_check_stop(check: *mut uv_check_t) -> c_int {
    unsafe { object(check) }.stop();
    0
}
