//! The types of handles and requests.

use std::ffi::{CStr, c_uint};

use super::*;

/// The `type` of a handle.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleType {
    UV_UNKNOWN_HANDLE,
    UV_ASYNC,
    UV_CHECK,
    UV_FS_EVENT,
    UV_FS_POLL,
    UV_HANDLE,
    UV_IDLE,
    UV_NAMED_PIPE,
    UV_POLL,
    UV_PREPARE,
    UV_PROCESS,
    UV_STREAM,
    UV_TCP,
    UV_TIMER,
    UV_TTY,
    UV_UDP,
    UV_SIGNAL,
    UV_FILE,
    UV_HANDLE_TYPE_MAX,
}

impl HandleType {
    /// The name of the type that has this number, and the size of its struct.
    pub fn describe(number: c_uint) -> Option<(&'static CStr, usize)> {
        const TYPES: [(HandleType, &CStr, usize); 17] = [
            (HandleType::UV_ASYNC, c"async", size_of::<uv_async_t>()),
            (HandleType::UV_CHECK, c"check", size_of::<uv_check_t>()),
            (HandleType::UV_FS_EVENT, c"fs_event", size_of::<uv_fs_event_t>()),
            (HandleType::UV_FS_POLL, c"fs_poll", size_of::<uv_fs_poll_t>()),
            (HandleType::UV_HANDLE, c"handle", size_of::<uv_handle_t>()),
            (HandleType::UV_IDLE, c"idle", size_of::<uv_idle_t>()),
            (HandleType::UV_NAMED_PIPE, c"pipe", size_of::<uv_pipe_t>()),
            (HandleType::UV_POLL, c"poll", size_of::<uv_poll_t>()),
            (HandleType::UV_PREPARE, c"prepare", size_of::<uv_prepare_t>()),
            (HandleType::UV_PROCESS, c"process", size_of::<uv_process_t>()),
            (HandleType::UV_STREAM, c"stream", size_of::<uv_stream_t>()),
            (HandleType::UV_TCP, c"tcp", size_of::<uv_tcp_t>()),
            (HandleType::UV_TIMER, c"timer", size_of::<uv_timer_t>()),
            (HandleType::UV_TTY, c"tty", size_of::<uv_tty_t>()),
            (HandleType::UV_UDP, c"udp", size_of::<uv_udp_t>()),
            (HandleType::UV_SIGNAL, c"signal", size_of::<uv_signal_t>()),
            (HandleType::UV_FILE, c"file", usize::MAX),
        ];
        TYPES.iter().find(|&&(kind, ..)| kind as c_uint == number).map(|&(_, name, size)| (name, size))
    }
}

/// The `type` of a request.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestType {
    UV_UNKNOWN_REQ,
    UV_REQ,
    UV_CONNECT,
    UV_WRITE,
    UV_SHUTDOWN,
    UV_UDP_SEND,
    UV_FS,
    UV_WORK,
    UV_GETADDRINFO,
    UV_GETNAMEINFO,
    UV_RANDOM,
    /// The numbers up to this one are reserved.
    #[cfg(windows)]
    UV__LAST_PRIVATE_REQ = 18,
    UV_REQ_TYPE_MAX,
}

impl RequestType {
    /// The name of the type that has this number, and the size of its struct.
    pub fn describe(number: c_uint) -> Option<(&'static CStr, usize)> {
        const TYPES: [(RequestType, &CStr, usize); 10] = [
            (RequestType::UV_REQ, c"req", size_of::<uv_req_t>()),
            (RequestType::UV_CONNECT, c"connect", size_of::<uv_connect_t>()),
            (RequestType::UV_WRITE, c"write", size_of::<uv_write_t>()),
            (RequestType::UV_SHUTDOWN, c"shutdown", size_of::<uv_shutdown_t>()),
            (RequestType::UV_UDP_SEND, c"udp_send", size_of::<uv_udp_send_t>()),
            (RequestType::UV_FS, c"fs", size_of::<uv_fs_t>()),
            (RequestType::UV_WORK, c"work", size_of::<uv_work_t>()),
            (RequestType::UV_GETADDRINFO, c"getaddrinfo", size_of::<uv_getaddrinfo_t>()),
            (RequestType::UV_GETNAMEINFO, c"getnameinfo", size_of::<uv_getnameinfo_t>()),
            (RequestType::UV_RANDOM, c"random", size_of::<uv_random_t>()),
        ];
        TYPES.iter().find(|&&(kind, ..)| kind as c_uint == number).map(|&(_, name, size)| (name, size))
    }
}
