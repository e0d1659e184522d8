//! What libuv's binary interface has of its own on 64-bit Windows.

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_ulong};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::Networking::WinSock::SOCKET;
use windows_sys::Win32::System::Threading::CRITICAL_SECTION;

pub const UV_MAXHOSTNAMESIZE: usize = 256;

// Words of private space, which bring each struct to libuv's size.
pub const UV__LOOP_WORDS: usize = 47;
pub const UV__STREAM_WORDS: usize = 18;
pub const UV__TTY_WORDS: usize = 8;
pub const UV__FS_EVENT_WORDS: usize = 22;
pub const UV__TIMER_WORDS: usize = 2;
pub const UV__ASYNC_WORDS: usize = 15;
pub const UV__SIGNAL_WORDS: usize = 19;
pub const UV__PROCESS_WORDS: usize = 19;
pub const UV__UDP_WORDS: usize = 39;
pub const UV__DIR_WORDS: usize = 80;
pub const UV__REQUEST_WORDS: usize = 12;
pub const UV__WRITE_WORDS: usize = 5;
pub const UV__GETADDRINFO_WORDS: usize = 10;

pub type uv_os_sock_t = SOCKET;
pub type uv_os_fd_t = HANDLE;

pub type uv_pid_t = c_int;
pub type uv_uid_t = c_uchar;
pub type uv_gid_t = c_uchar;

pub type uv_thread_t = HANDLE;
pub type uv_sem_t = HANDLE;
pub type uv_mutex_t = CRITICAL_SECTION;

#[repr(C)]
pub struct uv_cond_t {
    private_state: [usize; 8],
}

#[repr(C)]
pub struct uv_rwlock_t {
    private_state: [usize; 10],
}

#[repr(C)]
pub struct uv_barrier_t {
    private_state: [usize; 8],
}

/// `UV_ONCE_INIT` is all zeros.
#[repr(C)]
pub struct uv_once_t {
    private_state: [usize; 2],
}

#[repr(C)]
pub struct uv_key_t {
    pub tls_index: c_ulong,
}

/// A span of memory, laid out like `WSABUF`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_buf_t {
    pub len: c_ulong,
    pub base: *mut c_char,
}

/// Not part of the API, but libuv's tests read `file.pathw` of a file request.
#[repr(C)]
#[derive(Clone, Copy)]
pub union uv__fs_file {
    pub pathw: *mut u16,
    pub fd: c_int,
}

#[repr(C)]
pub struct uv__fs_info {
    private_mode: c_int,
    pub new_pathw: *mut u16,
    private_numbers: [c_uint; 3],
    pub bufs: *mut uv_buf_t,
    private_state: [usize; 9],
}

/// Not part of the API, but libuv's tests read `fs.info.new_pathw` and `fs.info.bufs` of a file request.
#[repr(C)]
pub struct uv__fs_arguments {
    pub info: uv__fs_info,
}
