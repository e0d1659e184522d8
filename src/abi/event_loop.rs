//! The loop, its options and its counters.

use std::ffi::{c_uint, c_void};

use super::{UV__LOOP_WORDS, uv_mutex_t};

/// How long `uv_run` runs.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunMode {
    UV_RUN_DEFAULT,
    UV_RUN_ONCE,
    UV_RUN_NOWAIT,
}

/// What `uv_loop_configure` sets.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopOption {
    UV_LOOP_BLOCK_SIGNAL,
    UV_METRICS_IDLE_TIME,
    UV_LOOP_USE_IO_URING_SQPOLL,
}

/// Requests that have not had their callback yet.
#[repr(C)]
#[derive(Clone, Copy)]
pub union uv__request_count {
    pub unused: *mut c_void,
    pub count: c_uint,
}

/// An event loop. It must not move between `uv_loop_init` and `uv_loop_close`.
#[repr(C)]
pub struct uv_loop_s {
    pub data: *mut c_void,
    pub active_handles: c_uint,
    private_handles: [usize; 2],
    pub active_reqs: uv__request_count,
    private_core: usize,
    pub stop_flag: c_uint,
    private_state: [usize; UV__LOOP_WORDS],
    // Only its size matters, which differs between architectures as that of libuv's loop does.
    private_tail: uv_mutex_t,
}

/// What `uv_metrics_info` reports.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct uv_metrics_s {
    pub loop_count: u64,
    pub events: u64,
    pub events_waiting: u64,
    pub reserved: [usize; 13],
}
