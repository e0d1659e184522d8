//! What the monitor reports. Times are in nanoseconds.

use std::ffi::{c_char, c_int, c_void};

use crate::abi::uv_loop_t;

/// A histogram of event-loop delay, or a snapshot of one.
pub struct gyre_delay_t {
    _opaque: (),
}

/// Where a loop's time goes.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum gyre_phase {
    /// Between calls of `uv_run`.
    GYRE_PHASE_OUTSIDE,
    GYRE_PHASE_TIMERS,
    GYRE_PHASE_PENDING,
    GYRE_PHASE_IDLE,
    GYRE_PHASE_PREPARE,
    /// Waiting for an event, with nothing to do.
    GYRE_PHASE_WAITING,
    GYRE_PHASE_POLL,
    GYRE_PHASE_CHECK,
    GYRE_PHASE_CLOSE,
}

/// What a callback belongs to.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum gyre_source {
    GYRE_SOURCE_HANDLE,
    GYRE_SOURCE_REQUEST,
    GYRE_SOURCE_TICK,
    GYRE_SOURCE_MICROTASK,
    GYRE_SOURCE_IMMEDIATE,
    GYRE_SOURCE_SLICED_JOB,
}

/// What a pool job does.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum gyre_job_kind {
    /// `uv_queue_work`.
    GYRE_JOB_WORK,
    GYRE_JOB_FILE,
    /// `uv_getaddrinfo` and `uv_getnameinfo`.
    GYRE_JOB_LOOKUP,
    GYRE_JOB_RANDOM,
}

/// One loop's pool jobs of one kind. Times are in nanoseconds.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct gyre_job_stats_t {
    pub queued: u64,
    pub running: u64,
    pub finished: u64,
    /// Spent in the queue, by all jobs that have started.
    pub wait_time: u64,
    pub longest_wait: u64,
    /// Spent running, by all jobs that have finished.
    pub run_time: u64,
    pub longest_run: u64,
    pub reserved: [u64; 5],
}

/// Totals over the time that the loop was measured. Times are in nanoseconds.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct gyre_loop_stats_t {
    /// In `uv_run` and not waiting. Utilisation is `active_time / (active_time + idle_time)`.
    pub active_time: u64,
    pub idle_time: u64,
    pub iterations: u64,
    pub callbacks: u64,
    /// Indexed by `gyre_phase`.
    pub phase_time: [u64; 16],
    /// Indexed by `gyre_job_kind`.
    pub jobs: [gyre_job_stats_t; 8],
    pub reserved: [u64; 12],
}

/// A callback that ran for too long. Later releases may add fields at the end.
#[repr(C)]
pub struct gyre_stall_t {
    pub phase: gyre_phase,
    pub source: gyre_source,
    /// The `uv_handle_type` or `uv_req_type`, if the source has one.
    pub r#type: c_int,
    /// Such as "timer", "write" or "tick".
    pub type_name: *const c_char,
    /// The callback. `gyre_function_name` names it.
    pub function: *const c_void,
    /// On the clock of `uv_hrtime`.
    pub started_at: u64,
    /// In nanoseconds.
    pub duration: u64,
}

/// Called on the thread of `loop`, just after a callback that ran for too long. `stall` describes that callback, and
/// is valid only during this call. `arg` is what was given with this hook.
pub type gyre_stall_cb =
    Option<extern "C-unwind" fn(r#loop: *mut uv_loop_t, stall: *const gyre_stall_t, arg: *mut c_void)>;

/// Something that keeps a loop alive. Later releases may add fields at the end.
#[repr(C)]
pub struct gyre_holder_t {
    pub source: gyre_source,
    /// The `uv_handle_type` or `uv_req_type`, if the source has one.
    pub r#type: c_int,
    /// Such as "timer", "write" or "tick".
    pub type_name: *const c_char,
    /// The handle, request, task or sliced job.
    pub object: *mut c_void,
}

/// Called for each thing that keeps a loop alive. `holder` describes it, and is valid only during this call. `arg` is
/// what was given with this callback.
pub type gyre_holder_cb = Option<extern "C-unwind" fn(holder: *const gyre_holder_t, arg: *mut c_void)>;
