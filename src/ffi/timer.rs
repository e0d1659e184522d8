use std::ffi::c_int;

use super::convert::{object, status, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::handles::timer::Timer;

layout!(uv_timer_t => Timer { timer_cb: entry.on_due, timeout: entry.deadline.millis, repeat: entry.repeat });

/// Prepares a timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_timer_init(r#loop: *mut uv_loop_t, timer: *mut uv_timer_t) -> c_int {
    status(|| unsafe { vacant(timer).map(|place| Timer::init(object(r#loop), place)) })
}

/// Calls `cb` after `timeout` milliseconds, then every `repeat` if that is not zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_timer_start(
    timer: *mut uv_timer_t,
    cb: uv_timer_cb,
    timeout: u64,
    repeat: u64,
) -> c_int {
    status(|| unsafe { object(timer) }.start(cb, timeout, repeat))
}

/// Stops the timer, if it is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_timer_stop(timer: *mut uv_timer_t) -> c_int {
    unsafe { object(timer) }.stop();
    0
}

/// Restarts a repeating timer with its repeat as the timeout. `UV_EINVAL` if it was never started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_timer_again(timer: *mut uv_timer_t) -> c_int {
    status(|| unsafe { object(timer) }.again())
}

/// Sets the interval in milliseconds, which applies from the next time the timer fires.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_timer_set_repeat(timer: *mut uv_timer_t, repeat: u64) {
    unsafe { object(timer) }.set_repeat(repeat);
}

/// The interval in milliseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_timer_get_repeat(timer: *const uv_timer_t) -> u64 {
    unsafe { object(timer) }.repeat()
}

/// Milliseconds from `uv_now` to the timer's deadline, or zero if that has passed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_timer_get_due_in(timer: *const uv_timer_t) -> u64 {
    unsafe { object(timer) }.due_in()
}
