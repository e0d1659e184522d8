//! What only FreeBSD has, or does in its own way.

mod files;
mod machine;
mod runtime;

use std::ffi::c_int;

pub use files::*;
pub use libc::{CLOCK_MONOTONIC as MONOTONIC_CLOCK, cpuset_t as CpuSet};
pub use machine::*;
pub use runtime::*;

pub use super::bsd::*;
pub use super::linux_freebsd::*;

/// The real-time ones are 65 to 126.
pub const SIGNALS: usize = 128;

pub const BALANCE_PORT: Option<c_int> = Some(libc::SO_REUSEPORT_LB);

/// Not every protocol's send heeds `MSG_DONTWAIT` alone.
pub const DONT_WAIT: c_int = libc::MSG_DONTWAIT | libc::MSG_NBIO;

/// Where a program is looked for if the child has no `PATH`: `_PATH_DEFPATH` in <paths.h>.
pub const DEFAULT_PATH: &[u8] = b"/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin";

/// Only a forked child can start a session.
pub const POSIX_SPAWN_SETSID: Option<c_int> = None;

pub const EXTRA_SPAWN_FLAGS: c_int = 0;
