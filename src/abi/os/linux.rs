//! What libuv's binary interface has of its own on Linux.

use std::ffi::c_int;

use libc::{pthread_barrier_t, sem_t};

pub const UV_MAXHOSTNAMESIZE: usize = 65;

// Words of private space, which bring each struct to libuv's size.
pub const UV__LOOP_WORDS: usize = 94;
pub const UV__STREAM_WORDS: usize = 7;
pub const UV__TTY_WORDS: usize = 8;
pub const UV__FS_EVENT_WORDS: usize = 5;

pub type uv_barrier_t = pthread_barrier_t;
pub type uv_sem_t = sem_t;

/// Not part of the API, but some programs read `io_watcher.fd`. Prefer `uv_fileno`.
#[repr(C)]
pub struct uv__io_t {
    private_state: [usize; 6],
    pub fd: c_int,
}
