//! Requests as C sees them: libuv's public fields, then padding to libuv's size.

use std::ffi::{c_char, c_int, c_uint, c_ulong, c_void};
use std::mem::ManuallyDrop;

#[cfg(not(windows))]
use libc::mode_t;
use libc::ssize_t;

use super::*;

/// What every request begins with.
#[repr(C)]
pub struct uv_req_s {
    pub data: *mut c_void,
    pub r#type: uv_req_type,
    private_request: [usize; UV__REQUEST_WORDS],
}

/// Connects a stream.
#[repr(C)]
pub struct uv_connect_s {
    pub data: *mut c_void,
    pub r#type: uv_req_type,
    private_request: [usize; UV__REQUEST_WORDS],
    pub cb: uv_connect_cb,
    pub handle: *mut uv_stream_t,
    #[cfg(not(windows))]
    private_state: [usize; 2],
}

/// Writes to a stream.
#[repr(C)]
pub struct uv_write_s {
    pub data: *mut c_void,
    pub r#type: uv_req_type,
    private_request: [usize; UV__REQUEST_WORDS],
    pub cb: uv_write_cb,
    pub send_handle: *mut uv_stream_t,
    pub handle: *mut uv_stream_t,
    private_state: [usize; UV__WRITE_WORDS],
}

/// Ends the writing side of a stream.
#[repr(C)]
pub struct uv_shutdown_s {
    pub data: *mut c_void,
    pub r#type: uv_req_type,
    private_request: [usize; UV__REQUEST_WORDS],
    pub handle: *mut uv_stream_t,
    pub cb: uv_shutdown_cb,
}

/// Sends a datagram.
#[repr(C)]
pub struct uv_udp_send_s {
    pub data: *mut c_void,
    pub r#type: uv_req_type,
    private_request: [usize; UV__REQUEST_WORDS],
    pub handle: *mut uv_udp_t,
    pub cb: uv_udp_send_cb,
    #[cfg(not(windows))]
    private_state: [usize; 30],
}

/// A file system operation.
#[repr(C)]
pub struct uv_fs_s {
    pub data: *mut c_void,
    pub r#type: uv_req_type,
    private_request: [usize; UV__REQUEST_WORDS],
    pub fs_type: uv_fs_type,
    pub r#loop: *mut uv_loop_t,
    pub cb: uv_fs_cb,
    pub result: ssize_t,
    pub ptr: *mut c_void,
    pub path: *const c_char,
    pub statbuf: uv_stat_t,
    #[cfg(not(windows))]
    pub new_path: *const c_char,
    #[cfg(not(windows))]
    pub file: uv_file,
    #[cfg(not(windows))]
    pub flags: c_int,
    #[cfg(not(windows))]
    pub mode: mode_t,
    #[cfg(not(windows))]
    pub nbufs: c_uint,
    #[cfg(not(windows))]
    pub bufs: *mut uv_buf_t,
    #[cfg(not(windows))]
    private_state: [usize; 17],
    #[cfg(windows)]
    private_state: [usize; 5],
    #[cfg(windows)]
    pub flags: c_int,
    #[cfg(windows)]
    pub sys_errno_: c_ulong,
    #[cfg(windows)]
    pub file: uv__fs_file,
    #[cfg(windows)]
    pub fs: uv__fs_arguments,
}

/// Runs a function on the thread pool.
#[repr(C)]
pub struct uv_work_s {
    pub data: *mut c_void,
    pub r#type: uv_req_type,
    private_request: [usize; UV__REQUEST_WORDS],
    pub r#loop: *mut uv_loop_t,
    pub work_cb: uv_work_cb,
    pub after_work_cb: uv_after_work_cb,
    private_state: [usize; 5],
}

/// Looks up the addresses of a name.
#[repr(C)]
pub struct uv_getaddrinfo_s {
    pub data: *mut c_void,
    pub r#type: uv_req_type,
    private_request: [usize; UV__REQUEST_WORDS],
    pub r#loop: *mut uv_loop_t,
    private_lookup: [usize; UV__GETADDRINFO_WORDS],
    pub addrinfo: *mut addrinfo,
    private_state: [usize; 1],
}

/// Looks up the name of an address.
#[repr(C)]
pub struct uv_getnameinfo_s {
    pub data: *mut c_void,
    pub r#type: uv_req_type,
    private_request: [usize; UV__REQUEST_WORDS],
    pub r#loop: *mut uv_loop_t,
    private_lookup: [usize; 22],
    pub flags: c_int,
    pub host: [c_char; 1025],
    pub service: [c_char; 32],
    pub retcode: c_int,
}

/// Fills a buffer with random bytes.
#[repr(C)]
pub struct uv_random_s {
    pub data: *mut c_void,
    pub r#type: uv_req_type,
    private_request: [usize; UV__REQUEST_WORDS],
    pub r#loop: *mut uv_loop_t,
    private_state: [usize; 9],
}

/// Large enough for any request.
#[repr(C)]
pub union uv_any_req {
    pub req: ManuallyDrop<uv_req_s>,
    pub connect: ManuallyDrop<uv_connect_s>,
    pub write: ManuallyDrop<uv_write_s>,
    pub shutdown: ManuallyDrop<uv_shutdown_s>,
    pub udp_send: ManuallyDrop<uv_udp_send_s>,
    pub fs: ManuallyDrop<uv_fs_s>,
    pub work: ManuallyDrop<uv_work_s>,
    pub getaddrinfo: ManuallyDrop<uv_getaddrinfo_s>,
    pub getnameinfo: ManuallyDrop<uv_getnameinfo_s>,
    pub random: ManuallyDrop<uv_random_s>,
}
