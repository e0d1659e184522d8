//! What only macOS has, or does in its own way.

mod descriptors;
mod files;
pub mod fsevents;
pub mod locks;
mod mach;
mod machine;
mod runtime;
mod terminal;
mod thread;

use std::ffi::c_int;

pub use descriptors::*;
pub use files::*;
pub use libc::TCP_KEEPALIVE as TCP_KEEPIDLE;
pub use machine::*;
pub use runtime::*;
pub use terminal::*;
pub use thread::*;

pub use super::bsd::*;

pub const SIGNALS: usize = 31;

/// `mach_continuous_time`, which counts through sleep. `CLOCK_MONOTONIC` has only microseconds, and is
/// worked out from the date.
pub const MONOTONIC_CLOCK: libc::clockid_t = libc::CLOCK_MONOTONIC_RAW;

/// The kernel accepts a `sockaddr_un` of up to 255 bytes, although the struct is shorter.
pub const LONGEST_LOCAL_NAME: Option<usize> = Some(253);

/// `SO_REUSEPORT` would give all the traffic to one socket.
pub const BALANCE_PORT: Option<c_int> = None;

/// A send ignores `MSG_DONTWAIT` when the socket's buffer is full. It heeds `MSG_NBIO`, from
/// xnu's socket_private.h.
pub const DONT_WAIT: c_int = libc::MSG_DONTWAIT | 0x2_0000;

/// Where a program is looked for if the child has no `PATH`.
pub const DEFAULT_PATH: &[u8] = b"/usr/bin:/bin";

pub const POSIX_SPAWN_SETSID: Option<c_int> = Some(0x400);

/// The child gets only the descriptors that it is given. Another thread may have made one just now, and
/// not yet marked it close-on-exec.
pub const EXTRA_SPAWN_FLAGS: c_int = libc::POSIX_SPAWN_CLOEXEC_DEFAULT;
