//! What libuv's binary interface has of its own on macOS.

use std::ffi::{c_int, c_uint, c_void};

pub const UV_MAXHOSTNAMESIZE: usize = 257;

// Words of private space, which bring each struct to libuv's size.
pub const UV__LOOP_WORDS: usize = 119;
pub const UV__STREAM_WORDS: usize = 8;
pub const UV__TTY_WORDS: usize = 10;
pub const UV__FS_EVENT_WORDS: usize = 26;

/// A Mach `semaphore_t`, because macOS has no unnamed POSIX semaphores.
pub type uv_sem_t = c_uint;

/// macOS has no `pthread_barrier_t`, so this points to a barrier on the heap.
#[repr(C)]
pub struct uv_barrier_t {
    private_state: *mut c_void,
}

/// Not part of the API, but some programs read `io_watcher.fd`. Prefer `uv_fileno`.
#[repr(C)]
pub struct uv__io_t {
    private_state: [usize; 6],
    pub fd: c_int,
    private_spare: [c_int; 2],
}
