//! Threads and locks, which are the C library's own types. Barriers and semaphores are in `os/`.

use std::ffi::{c_int, c_uint};

use libc::{pthread_cond_t, pthread_key_t, pthread_mutex_t, pthread_rwlock_t, pthread_t};

use super::pthread_once_t;

pub type uv_cond_t = pthread_cond_t;
pub type uv_key_t = pthread_key_t;
pub type uv_mutex_t = pthread_mutex_t;
pub type uv_once_t = pthread_once_t;
pub type uv_rwlock_t = pthread_rwlock_t;
pub type uv_thread_t = pthread_t;

pub const UV_THREAD_PRIORITY_HIGHEST: c_int = 2;
pub const UV_THREAD_PRIORITY_ABOVE_NORMAL: c_int = 1;
pub const UV_THREAD_PRIORITY_NORMAL: c_int = 0;
pub const UV_THREAD_PRIORITY_BELOW_NORMAL: c_int = -1;
pub const UV_THREAD_PRIORITY_LOWEST: c_int = -2;

/// Which fields of `uv_thread_options_t` are set.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum uv_thread_create_flags {
    UV_THREAD_NO_FLAGS,
    UV_THREAD_HAS_STACK_SIZE,
}

/// Options for `uv_thread_create_ex`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_thread_options_s {
    pub flags: c_uint,
    pub stack_size: usize,
}
