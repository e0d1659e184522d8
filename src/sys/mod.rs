//! System calls behind safe functions. POSIX is here; what only Linux has is in `linux/`.
//!
//! # What a back end provides
//!
//! A back end is a module that exports the same names as `linux/mod.rs`. The loop needs only its
//! `Poller`, `Waker` and `Event`, which must behave like this:
//!
//! - Readiness is level-triggered: a descriptor is reported by every wait while it stays ready.
//!   Errors and hang-ups are reported whatever the interest.
//! - `Poller::watch` sets a descriptor's interest whether or not the poller knows it already, since
//!   programs remove descriptors from `uv_backend_fd` behind the loop's back.
//! - `Poller::wait` never returns before its timeout unless there is an event or a signal.
//! - `Waker::wake` works from any thread and in a signal handler, and makes the poller's own
//!   descriptor readable until the next wait.
//! - Dropping a poller changes nothing that a parent process can see, so a forked child can replace it.

pub mod accounts;
pub mod address;
pub mod clock;
pub mod dynamic_library;
pub mod environment;
pub mod fd;
pub mod fs;
pub mod identity;
mod interest;
pub mod interface;
pub mod lending;
mod linux;
pub mod locks;
pub mod process;
pub mod process_lock;
pub mod resolver;
pub mod resources;
pub mod settings;
pub mod signal;
pub mod socket;
pub mod terminal;
pub mod thread;
pub mod time;
pub mod worker_thread;

use std::ffi::c_int;

pub use interest::Ready;
pub use linux::*;

use crate::abi::{Error, Result};

pub fn last_error() -> Error {
    Error::from_errno(errno())
}

/// Turns a system call's -1 into the error in `errno`.
#[inline]
pub fn check<T: From<i8> + PartialEq>(returned: T) -> Result<T> {
    if returned == T::from(-1) { Err(last_error()) } else { Ok(returned) }
}

/// As [`check`], but repeats a call that a signal interrupted.
#[inline]
pub fn retry<T: From<i8> + PartialEq>(mut call: impl FnMut() -> T) -> Result<T> {
    loop {
        match check(call()) {
            Err(Error::EINTR) => {}
            result => return result,
        }
    }
}

/// For the pthread functions, which return their error.
pub fn check_returned(error: c_int) -> Result<()> {
    if error == 0 { Ok(()) } else { Err(Error::from_errno(error)) }
}

/// Runs `action` without changing `errno`, as code in a signal handler must.
pub fn preserving_errno<T>(action: impl FnOnce() -> T) -> T {
    let saved = errno();
    let result = action();
    set_errno(saved);
    result
}

/// Has `before` run ahead of every `fork`, and one of the others after it.
pub fn around_forks(
    before: extern "C" fn(),
    in_parent: extern "C" fn(),
    in_child: extern "C" fn(),
) -> Result<()> {
    // SAFETY: the handlers are plain functions, and the library is never unloaded.
    check_returned(unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) })
}

/// Has `handler` run in the child after every `fork`.
pub fn in_forked_children(handler: extern "C" fn()) -> Result<()> {
    // SAFETY: the handler is a plain function, and the library is never unloaded.
    check_returned(unsafe { libc::pthread_atfork(None, None, Some(handler)) })
}
