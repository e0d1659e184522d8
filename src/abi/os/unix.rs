//! What libuv's binary interface has on every Unix, and not on Windows.

use std::ffi::{c_char, c_int};

use libc::{
    gid_t, pid_t, pthread_cond_t, pthread_key_t, pthread_mutex_t, pthread_rwlock_t, pthread_t, uid_t,
};

use super::pthread_once_t;

// Words of private space, which bring each struct to libuv's size.
pub const UV__TIMER_WORDS: usize = 1;
pub const UV__ASYNC_WORDS: usize = 3;
pub const UV__SIGNAL_WORDS: usize = 5;
pub const UV__PROCESS_WORDS: usize = 3;
pub const UV__UDP_WORDS: usize = 4;
pub const UV__DIR_WORDS: usize = 5;
pub const UV__REQUEST_WORDS: usize = 6;
pub const UV__WRITE_WORDS: usize = 13;
pub const UV__GETADDRINFO_WORDS: usize = 9;

pub type uv_os_sock_t = c_int;
pub type uv_os_fd_t = c_int;

pub type uv_pid_t = pid_t;
pub type uv_uid_t = uid_t;
pub type uv_gid_t = gid_t;

pub type uv_cond_t = pthread_cond_t;
pub type uv_key_t = pthread_key_t;
pub type uv_mutex_t = pthread_mutex_t;
pub type uv_once_t = pthread_once_t;
pub type uv_rwlock_t = pthread_rwlock_t;
pub type uv_thread_t = pthread_t;

/// A span of memory, laid out like `struct iovec`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_buf_t {
    pub base: *mut c_char,
    pub len: usize,
}
