//! How a child process is described.

use std::ffi::{c_char, c_int, c_uint};

use super::*;

/// Where one of a child's descriptors comes from. Directions are the child's.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StdioFlags {
    UV_IGNORE = 0,
    UV_CREATE_PIPE = 1,
    UV_INHERIT_FD = 2,
    UV_INHERIT_STREAM = 4,
    UV_READABLE_PIPE = 16,
    UV_WRITABLE_PIPE = 32,
    UV_NONBLOCK_PIPE = 64,
}

/// An older name for `UV_NONBLOCK_PIPE`.
pub const UV_OVERLAPPED_PIPE: StdioFlags = UV_NONBLOCK_PIPE;

/// Flags for `uv_spawn`. The Windows ones have no effect elsewhere.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum uv_process_flags {
    UV_PROCESS_SETUID = 1,
    UV_PROCESS_SETGID = 2,
    UV_PROCESS_WINDOWS_VERBATIM_ARGUMENTS = 4,
    UV_PROCESS_DETACHED = 8,
    UV_PROCESS_WINDOWS_HIDE = 16,
    UV_PROCESS_WINDOWS_HIDE_CONSOLE = 32,
    UV_PROCESS_WINDOWS_HIDE_GUI = 64,
    UV_PROCESS_WINDOWS_FILE_PATH_EXACT_NAME = 128,
}

/// The stream or descriptor that `flags` calls for.
#[repr(C)]
#[derive(Clone, Copy)]
pub union uv__stdio_source {
    pub stream: *mut uv_stream_t,
    pub fd: c_int,
}

/// One of a child's descriptors.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_stdio_container_s {
    pub flags: uv_stdio_flags,
    pub data: uv__stdio_source,
}

/// What `uv_spawn` starts.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_process_options_s {
    pub exit_cb: uv_exit_cb,
    pub file: *const c_char,
    pub args: *mut *mut c_char,
    pub env: *mut *mut c_char,
    pub cwd: *const c_char,
    pub flags: c_uint,
    pub stdio_count: c_int,
    pub stdio: *mut uv_stdio_container_t,
    pub uid: uv_uid_t,
    pub gid: uv_gid_t,
}
