use std::ffi::{c_int, c_void};

use crate::abi::*;
use crate::ffi::convert::{required, status, vacant};
use crate::ffi::layout::layout;
use crate::tasks::{self, SlicedJob, Task};

layout!(gyre_task_t => Task { data: data, r#loop: event_loop });
layout!(gyre_sliced_job_t => SlicedJob { data: task.data, r#loop: task.event_loop });

/// Ties a task that is not queued to a loop. Its `data` is left as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_task_init(r#loop: *mut uv_loop_t, task: *mut gyre_task_t) -> c_int {
    status(|| unsafe {
        Task::init(required(r#loop)?, vacant(task)?);
        Ok(())
    })
}

/// `sizeof(gyre_task_t)`.
#[unsafe(no_mangle)]
pub extern "C" fn gyre_task_size() -> usize {
    size_of::<gyre_task_t>()
}

/// Runs `cb` as soon as the current callback returns, before any microtask or event.
/// `UV_EBUSY` if the task is queued already, `UV_EINVAL` if `cb` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_next_tick(task: *mut gyre_task_t, cb: gyre_task_cb) -> c_int {
    status(|| unsafe { required(task) }?.queue(GYRE_SOURCE_TICK, cb))
}

/// As `gyre_next_tick`, but once no tick is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_queue_microtask(task: *mut gyre_task_t, cb: gyre_task_cb) -> c_int {
    status(|| unsafe { required(task) }?.queue(GYRE_SOURCE_MICROTASK, cb))
}

/// As `gyre_next_tick`, but in the next check phase, after the loop has polled for I/O.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_set_immediate(task: *mut gyre_task_t, cb: gyre_task_cb) -> c_int {
    status(|| unsafe { required(task) }?.queue(GYRE_SOURCE_IMMEDIATE, cb))
}

/// Takes the task off its queue, if it is on one. Its callback will not run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_task_cancel(task: *mut gyre_task_t) -> c_int {
    status(|| unsafe { required(task) }.map(|task| task.cancel()))
}

/// Whether the task is waiting to run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_task_is_queued(task: *const gyre_task_t) -> c_int {
    unsafe { required(task) }.is_ok_and(|task| task.is_queued()).into()
}

/// Lets the task, as an immediate, keep the loop alive and awake. It does so at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_task_ref(task: *mut gyre_task_t) -> c_int {
    status(|| unsafe { required(task) }.map(|task| task.set_referenced(true)))
}

/// Has the task, as an immediate, run only when something else turns the loop. Ticks are unaffected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_task_unref(task: *mut gyre_task_t) -> c_int {
    status(|| unsafe { required(task) }.map(|task| task.set_referenced(false)))
}

/// Whether the task is referenced.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_task_has_ref(task: *const gyre_task_t) -> c_int {
    unsafe { required(task) }.is_ok_and(|task| task.is_referenced()).into()
}

/// Has ticks and microtasks give way to timers and I/O after running for that long, then resume in
/// order. With zero, the default, they run until none is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_set_tick_budget(r#loop: *mut uv_loop_t, nanoseconds: u64) -> c_int {
    status(|| unsafe { required(r#loop) }.map(|event_loop| tasks::set_budget(event_loop, nanoseconds)))
}

/// Calls `cb` once for each run of ticks and microtasks that lasts a second. NULL restores the
/// default, a line on stderr.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_set_starvation_hook(
    r#loop: *mut uv_loop_t,
    cb: gyre_starvation_cb,
    arg: *mut c_void,
) -> c_int {
    status(|| unsafe { required(r#loop) }.map(|event_loop| tasks::set_starvation_hook(event_loop, cb, arg)))
}

/// Calls `step` for `slice_nanoseconds` in each check phase, at least once, until it ends the job.
/// Then calls `done`, which may be NULL. The job must not be running already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_sliced_job_start(
    r#loop: *mut uv_loop_t,
    job: *mut gyre_sliced_job_t,
    slice_nanoseconds: u64,
    step: gyre_step_cb,
    done: gyre_sliced_done_cb,
) -> c_int {
    status(|| unsafe { SlicedJob::start(required(r#loop)?, vacant(job)?, slice_nanoseconds, step, done) })
}

/// Runs no further step, and has `done` get `UV_ECANCELED`. `UV_EINVAL` if the job has ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gyre_sliced_job_cancel(job: *mut gyre_sliced_job_t) -> c_int {
    status(|| unsafe { required(job) }?.cancel())
}

/// `sizeof(gyre_sliced_job_t)`.
#[unsafe(no_mangle)]
pub extern "C" fn gyre_sliced_job_size() -> usize {
    size_of::<gyre_sliced_job_t>()
}
