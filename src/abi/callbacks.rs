//! The functions that C hands to the library.
//!
//! They are safe to call: the export that accepts one is `unsafe`, and vouches for it. They may
//! unwind, because C++ programs throw through the loop.

use std::ffi::{c_char, c_int, c_uint, c_void};

use libc::ssize_t;

use super::*;

pub type uv_alloc_cb =
    Option<extern "C-unwind" fn(handle: *mut uv_handle_t, suggested_size: usize, buf: *mut uv_buf_t)>;
pub type uv_read_cb =
    Option<extern "C-unwind" fn(stream: *mut uv_stream_t, nread: ssize_t, buf: *const uv_buf_t)>;
pub type uv_write_cb = Option<extern "C-unwind" fn(req: *mut uv_write_t, status: c_int)>;
pub type uv_connect_cb = Option<extern "C-unwind" fn(req: *mut uv_connect_t, status: c_int)>;
pub type uv_shutdown_cb = Option<extern "C-unwind" fn(req: *mut uv_shutdown_t, status: c_int)>;
pub type uv_connection_cb = Option<extern "C-unwind" fn(server: *mut uv_stream_t, status: c_int)>;
pub type uv_close_cb = Option<extern "C-unwind" fn(handle: *mut uv_handle_t)>;
pub type uv_poll_cb = Option<extern "C-unwind" fn(handle: *mut uv_poll_t, status: c_int, events: c_int)>;
pub type uv_timer_cb = Option<extern "C-unwind" fn(handle: *mut uv_timer_t)>;
pub type uv_async_cb = Option<extern "C-unwind" fn(handle: *mut uv_async_t)>;
pub type uv_prepare_cb = Option<extern "C-unwind" fn(handle: *mut uv_prepare_t)>;
pub type uv_check_cb = Option<extern "C-unwind" fn(handle: *mut uv_check_t)>;
pub type uv_idle_cb = Option<extern "C-unwind" fn(handle: *mut uv_idle_t)>;
pub type uv_exit_cb =
    Option<extern "C-unwind" fn(process: *mut uv_process_t, exit_status: i64, term_signal: c_int)>;
pub type uv_walk_cb = Option<extern "C-unwind" fn(handle: *mut uv_handle_t, arg: *mut c_void)>;
pub type uv_fs_cb = Option<extern "C-unwind" fn(req: *mut uv_fs_t)>;
pub type uv_work_cb = Option<extern "C-unwind" fn(req: *mut uv_work_t)>;
pub type uv_after_work_cb = Option<extern "C-unwind" fn(req: *mut uv_work_t, status: c_int)>;
pub type uv_getaddrinfo_cb =
    Option<extern "C-unwind" fn(req: *mut uv_getaddrinfo_t, status: c_int, addresses: *mut addrinfo)>;
pub type uv_getnameinfo_cb = Option<
    extern "C-unwind" fn(
        req: *mut uv_getnameinfo_t,
        status: c_int,
        host: *const c_char,
        service: *const c_char,
    ),
>;
pub type uv_random_cb =
    Option<extern "C-unwind" fn(req: *mut uv_random_t, status: c_int, buf: *mut c_void, length: usize)>;
pub type uv_fs_event_cb = Option<
    extern "C-unwind" fn(handle: *mut uv_fs_event_t, filename: *const c_char, events: c_int, status: c_int),
>;
pub type uv_fs_poll_cb = Option<
    extern "C-unwind" fn(
        handle: *mut uv_fs_poll_t,
        status: c_int,
        previous: *const uv_stat_t,
        current: *const uv_stat_t,
    ),
>;
pub type uv_signal_cb = Option<extern "C-unwind" fn(handle: *mut uv_signal_t, signum: c_int)>;
pub type uv_udp_send_cb = Option<extern "C-unwind" fn(req: *mut uv_udp_send_t, status: c_int)>;
pub type uv_udp_recv_cb = Option<
    extern "C-unwind" fn(
        handle: *mut uv_udp_t,
        nread: ssize_t,
        buf: *const uv_buf_t,
        sender: *const sockaddr,
        flags: c_uint,
    ),
>;
pub type uv_thread_cb = Option<extern "C-unwind" fn(arg: *mut c_void)>;

pub type uv_malloc_func = Option<unsafe extern "C" fn(size: usize) -> *mut c_void>;
pub type uv_realloc_func = Option<unsafe extern "C" fn(block: *mut c_void, size: usize) -> *mut c_void>;
pub type uv_calloc_func = Option<unsafe extern "C" fn(count: usize, size: usize) -> *mut c_void>;
pub type uv_free_func = Option<unsafe extern "C" fn(block: *mut c_void)>;
