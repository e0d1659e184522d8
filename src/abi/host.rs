//! What the machine and the process report about themselves.

use std::ffi::{c_char, c_int, c_long, c_ulong, c_void};

use super::{sockaddr_in, sockaddr_in6};

pub const UV_PRIORITY_LOW: c_int = 19;
pub const UV_PRIORITY_BELOW_NORMAL: c_int = 10;
pub const UV_PRIORITY_NORMAL: c_int = 0;
pub const UV_PRIORITY_ABOVE_NORMAL: c_int = -7;
pub const UV_PRIORITY_HIGH: c_int = -14;
pub const UV_PRIORITY_HIGHEST: c_int = -20;

/// The clock that `uv_clock_gettime` reads.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClockId {
    UV_CLOCK_MONOTONIC,
    UV_CLOCK_REALTIME,
}

/// A time in seconds and nanoseconds.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct uv_timespec64_t {
    pub tv_sec: i64,
    pub tv_nsec: i32,
}

/// A duration in seconds and microseconds.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct uv_timeval_t {
    pub tv_sec: c_long,
    pub tv_usec: c_long,
}

/// A time in seconds and microseconds.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct uv_timeval64_t {
    pub tv_sec: i64,
    pub tv_usec: i32,
}

/// Resources used, as in getrusage(2).
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct uv_rusage_t {
    pub ru_utime: uv_timeval_t,
    pub ru_stime: uv_timeval_t,
    pub ru_maxrss: u64,
    pub ru_ixrss: u64,
    pub ru_idrss: u64,
    pub ru_isrss: u64,
    pub ru_minflt: u64,
    pub ru_majflt: u64,
    pub ru_nswap: u64,
    pub ru_inblock: u64,
    pub ru_oublock: u64,
    pub ru_msgsnd: u64,
    pub ru_msgrcv: u64,
    pub ru_nsignals: u64,
    pub ru_nvcsw: u64,
    pub ru_nivcsw: u64,
}

/// Milliseconds that a CPU has spent in each state.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct uv_cpu_times_s {
    pub user: u64,
    pub nice: u64,
    pub sys: u64,
    pub idle: u64,
    pub irq: u64,
}

/// A CPU. `speed` is in MHz.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_cpu_info_s {
    pub model: *const c_char,
    pub speed: c_int,
    pub cpu_times: uv_cpu_times_s,
}

/// An address of either family.
#[repr(C)]
#[derive(Clone, Copy)]
pub union uv__address {
    pub address4: sockaddr_in,
    pub address6: sockaddr_in6,
}

/// A netmask of either family.
#[repr(C)]
#[derive(Clone, Copy)]
pub union uv__netmask {
    pub netmask4: sockaddr_in,
    pub netmask6: sockaddr_in6,
}

/// One address of a network interface.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_interface_address_s {
    pub name: *mut c_char,
    pub phys_addr: [c_char; 6],
    pub is_internal: c_int,
    pub address: uv__address,
    pub netmask: uv__netmask,
}

/// A user.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_passwd_s {
    pub username: *mut c_char,
    pub uid: c_ulong,
    pub gid: c_ulong,
    pub shell: *mut c_char,
    pub homedir: *mut c_char,
}

/// A group. `members` ends with a null pointer.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_group_s {
    pub groupname: *mut c_char,
    pub gid: c_ulong,
    pub members: *mut *mut c_char,
}

/// The system's names, as in uname(2).
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_utsname_s {
    pub sysname: [c_char; 256],
    pub release: [c_char; 256],
    pub version: [c_char; 256],
    pub machine: [c_char; 256],
}

/// An environment variable.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_env_item_s {
    pub name: *mut c_char,
    pub value: *mut c_char,
}

/// A shared library opened by `uv_dlopen`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct uv_lib_t {
    pub handle: *mut c_void,
    pub errmsg: *mut c_char,
}
