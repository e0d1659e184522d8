//! Handles as C sees them: libuv's public fields, then padding to libuv's size.
//!
//! cbindgen cannot see into macros, so the common fields are spelled out in each.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;

use super::*;

/// What every handle begins with.
#[repr(C)]
pub struct uv_handle_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
}

/// Runs a callback after a delay. `timeout` is its deadline in loop milliseconds.
#[repr(C)]
pub struct uv_timer_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub timer_cb: uv_timer_cb,
    private_queue: [usize; 3],
    pub timeout: u64,
    pub repeat: u64,
    private_state: [usize; UV__TIMER_WORDS],
}

/// Runs a callback every iteration, and keeps the loop from sleeping.
#[repr(C)]
pub struct uv_idle_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub idle_cb: uv_idle_cb,
    private_state: [usize; 2],
}

/// Runs a callback just before the loop polls.
#[repr(C)]
pub struct uv_prepare_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub prepare_cb: uv_prepare_cb,
    private_state: [usize; 2],
}

/// Runs a callback just after the loop polls.
#[repr(C)]
pub struct uv_check_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub check_cb: uv_check_cb,
    private_state: [usize; 2],
}

/// Lets another thread or a signal handler wake the loop.
#[repr(C)]
pub struct uv_async_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub async_cb: uv_async_cb,
    private_state: [usize; UV__ASYNC_WORDS],
}

/// Watches a descriptor that the caller owns.
#[repr(C)]
pub struct uv_poll_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub poll_cb: uv_poll_cb,
    #[cfg(not(windows))]
    pub io_watcher: uv__io_t,
    #[cfg(windows)]
    private_state: [usize; 39],
}

/// Runs a callback when a signal arrives.
#[repr(C)]
pub struct uv_signal_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub signal_cb: uv_signal_cb,
    pub signum: c_int,
    private_state: [usize; UV__SIGNAL_WORDS],
}

/// A child process.
#[repr(C)]
pub struct uv_process_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub exit_cb: uv_exit_cb,
    pub pid: c_int,
    private_state: [usize; UV__PROCESS_WORDS],
}

/// What TCP, pipe and TTY handles begin with.
#[repr(C)]
pub struct uv_stream_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub write_queue_size: usize,
    pub alloc_cb: uv_alloc_cb,
    pub read_cb: uv_read_cb,
    #[cfg(not(windows))]
    private_requests: [usize; 2],
    #[cfg(not(windows))]
    pub io_watcher: uv__io_t,
    #[cfg(windows)]
    pub reqs_pending: c_uint,
    private_stream: [usize; UV__STREAM_WORDS],
}

/// A TCP listener or connection.
#[repr(C)]
pub struct uv_tcp_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub write_queue_size: usize,
    pub alloc_cb: uv_alloc_cb,
    pub read_cb: uv_read_cb,
    #[cfg(not(windows))]
    private_requests: [usize; 2],
    #[cfg(not(windows))]
    pub io_watcher: uv__io_t,
    #[cfg(windows)]
    pub reqs_pending: c_uint,
    private_stream: [usize; UV__STREAM_WORDS],
    #[cfg(windows)]
    private_state: [usize; 6],
}

/// A pipe, FIFO or Unix domain socket. On Windows, a named pipe.
#[repr(C)]
pub struct uv_pipe_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub write_queue_size: usize,
    pub alloc_cb: uv_alloc_cb,
    pub read_cb: uv_read_cb,
    #[cfg(not(windows))]
    private_requests: [usize; 2],
    #[cfg(not(windows))]
    pub io_watcher: uv__io_t,
    #[cfg(windows)]
    pub reqs_pending: c_uint,
    private_stream: [usize; UV__STREAM_WORDS],
    pub ipc: c_int,
    #[cfg(not(windows))]
    pub pipe_fname: *const c_char,
    #[cfg(windows)]
    private_state: [usize; 37],
}

/// A terminal.
#[repr(C)]
pub struct uv_tty_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub write_queue_size: usize,
    pub alloc_cb: uv_alloc_cb,
    pub read_cb: uv_read_cb,
    #[cfg(not(windows))]
    private_requests: [usize; 2],
    #[cfg(not(windows))]
    pub io_watcher: uv__io_t,
    #[cfg(windows)]
    pub reqs_pending: c_uint,
    private_stream: [usize; UV__STREAM_WORDS],
    #[cfg(windows)]
    pub handle: uv_os_fd_t,
    private_state: [usize; UV__TTY_WORDS],
}

/// A datagram socket.
#[repr(C)]
pub struct uv_udp_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    pub send_queue_size: usize,
    pub send_queue_count: usize,
    #[cfg(not(windows))]
    pub alloc_cb: uv_alloc_cb,
    #[cfg(not(windows))]
    pub recv_cb: uv_udp_recv_cb,
    #[cfg(not(windows))]
    pub io_watcher: uv__io_t,
    private_state: [usize; UV__UDP_WORDS],
}

/// Reports changes to a file or directory as the system announces them.
#[repr(C)]
pub struct uv_fs_event_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    private_state: [usize; UV__FS_EVENT_WORDS],
}

/// Reports changes to a path by comparing its status at intervals.
#[repr(C)]
pub struct uv_fs_poll_s {
    pub data: *mut c_void,
    pub r#loop: *mut uv_loop_t,
    pub r#type: uv_handle_type,
    pub close_cb: uv_close_cb,
    private_handle: [usize; 7],
    pub flags: c_uint,
    private_spare: c_uint,
    private_state: [usize; 1],
}

/// Large enough for any handle.
#[repr(C)]
pub union uv_any_handle {
    pub r#async: ManuallyDrop<uv_async_s>,
    pub check: ManuallyDrop<uv_check_s>,
    pub fs_event: ManuallyDrop<uv_fs_event_s>,
    pub fs_poll: ManuallyDrop<uv_fs_poll_s>,
    pub handle: ManuallyDrop<uv_handle_s>,
    pub idle: ManuallyDrop<uv_idle_s>,
    pub pipe: ManuallyDrop<uv_pipe_s>,
    pub poll: ManuallyDrop<uv_poll_s>,
    pub prepare: ManuallyDrop<uv_prepare_s>,
    pub process: ManuallyDrop<uv_process_s>,
    pub stream: ManuallyDrop<uv_stream_s>,
    pub tcp: ManuallyDrop<uv_tcp_s>,
    pub timer: ManuallyDrop<uv_timer_s>,
    pub tty: ManuallyDrop<uv_tty_s>,
    pub udp: ManuallyDrop<uv_udp_s>,
    pub signal: ManuallyDrop<uv_signal_s>,
}
