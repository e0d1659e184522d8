//! Ticks, microtasks, immediates and sliced jobs.

use std::ffi::{c_int, c_void};

use crate::abi::uv_loop_t;

/// A callback to be run soon. It needs no close, and may be freed or queued again in its callback.
#[repr(C)]
pub struct gyre_task_t {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    private_state: [usize; 10],
}

/// Runs a tick, microtask or immediate. `task` is the one that was queued. It is idle again, so the callback may
/// queue it anew or free it.
pub type gyre_task_cb = Option<extern "C-unwind" fn(task: *mut gyre_task_t)>;

/// Told that ticks and microtasks have kept `loop` from its events for `nanoseconds`.
/// `culprit` is the callback that ran last, and `arg` is what was given with this hook.
pub type gyre_starvation_cb = Option<
    extern "C-unwind" fn(r#loop: *mut uv_loop_t, culprit: gyre_task_cb, nanoseconds: u64, arg: *mut c_void),
>;

/// Long work on the loop's thread, done a slice at a time. It may be freed in its last callback.
#[repr(C)]
pub struct gyre_sliced_job_t {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    private_state: [usize; 18],
}

/// From a step function: the job is complete.
pub const GYRE_STEP_DONE: c_int = 0;
/// From a step function: there is more to do.
pub const GYRE_STEP_MORE: c_int = 1;

/// Does a little of the work of `job`. Returns `GYRE_STEP_MORE`, `GYRE_STEP_DONE`, or a negative error that ends the job.
pub type gyre_step_cb = Option<extern "C-unwind" fn(job: *mut gyre_sliced_job_t) -> c_int>;

/// Called once, when `job` has ended and may be freed. `status` is zero, the step function's error, or
/// `UV_ECANCELED`.
pub type gyre_sliced_done_cb = Option<extern "C-unwind" fn(job: *mut gyre_sliced_job_t, status: c_int)>;
