//! Descriptors, and the flags of sockets, pipes and terminals.

use std::ffi::{c_int, c_uint};

pub type uv_file = c_int;

/// What a poll handle waits for.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum uv_poll_event {
    UV_READABLE = 1,
    UV_WRITABLE = 2,
    UV_DISCONNECT = 4,
    UV_PRIORITIZED = 8,
}

/// Flags for `uv_tcp_bind`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum uv_tcp_flags {
    UV_TCP_IPV6ONLY = 1,
    UV_TCP_REUSEPORT = 2,
}

/// Flags for creating and binding UDP handles, and for received datagrams.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum uv_udp_flags {
    UV_UDP_IPV6ONLY = 1,
    UV_UDP_PARTIAL = 2,
    UV_UDP_REUSEADDR = 4,
    UV_UDP_MMSG_CHUNK = 8,
    UV_UDP_MMSG_FREE = 16,
    UV_UDP_LINUX_RECVERR = 32,
    UV_UDP_REUSEPORT = 64,
    UV_UDP_RECVMMSG = 256,
}

/// Whether to leave or join a multicast group.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    UV_LEAVE_GROUP,
    UV_JOIN_GROUP,
}

/// How a terminal treats input and output.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TtyMode {
    UV_TTY_MODE_NORMAL,
    UV_TTY_MODE_RAW,
    UV_TTY_MODE_IO,
    UV_TTY_MODE_RAW_VT,
}

/// Whether a Windows console handles escape sequences.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VtermState {
    UV_TTY_SUPPORTED,
    UV_TTY_UNSUPPORTED,
}

/// Refuse a socket path that is too long, rather than cut it short.
pub const UV_PIPE_NO_TRUNCATE: c_uint = 1;

pub const UV_IF_NAMESIZE: usize = 17;
