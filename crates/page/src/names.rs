//! What the page's codes stand for.

/// `outside` is the time between calls of `uv_run`; `waiting` is the only idle one.
pub const PHASES: [&str; 9] =
    ["outside", "timers", "pending", "idle", "prepare", "waiting", "poll", "check", "close"];

pub const JOB_KINDS: [&str; 4] = ["work", "file", "lookup", "random"];

/// Indexed by `uv_handle_type`.
const HANDLES: [&str; 17] = [
    "unknown", "async", "check", "fs_event", "fs_poll", "handle", "idle", "pipe", "poll", "prepare",
    "process", "stream", "tcp", "timer", "tty", "udp", "signal",
];

/// Indexed by `uv_req_type`.
const REQUESTS: [&str; 11] = [
    "unknown",
    "req",
    "connect",
    "write",
    "shutdown",
    "udp_send",
    "fs",
    "work",
    "getaddrinfo",
    "getnameinfo",
    "random",
];

/// Indexed by `gyre_source`.
const SOURCES: [&[&str]; 6] =
    [&HANDLES, &REQUESTS, &["tick"], &["microtask"], &["immediate"], &["sliced job"]];

/// What a callback belongs to: a `gyre_source`, and the type if that is a handle or a request.
#[inline]
pub fn subject_code(source: u32, kind: u32) -> u64 {
    u64::from(source) << 32 | u64::from(kind)
}

pub fn subject_name(code: u64) -> &'static str {
    SOURCES.get((code >> 32) as usize).and_then(|kinds| kinds.get(code as u32 as usize)).unwrap_or(&"unknown")
}
