//! What libuv's binary interface has of its own on FreeBSD.

use std::ffi::c_int;

use libc::{pthread_barrier_t, sem_t};

pub const UV_MAXHOSTNAMESIZE: usize = 257;

// Words of private space, which bring each struct to libuv's size.
pub const UV__LOOP_WORDS: usize = 81;
pub const UV__STREAM_WORDS: usize = 7;
pub const UV__TTY_WORDS: usize = 6;
pub const UV__FS_EVENT_WORDS: usize = 10;

pub type uv_barrier_t = pthread_barrier_t;
pub type uv_sem_t = sem_t;

/// Not part of the API, but some programs read `io_watcher.fd`. Prefer `uv_fileno`.
#[repr(C)]
pub struct uv__io_t {
    private_state: [usize; 6],
    pub fd: c_int,
    private_spare: [c_int; 2],
}
