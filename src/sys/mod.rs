//! System calls behind safe functions. POSIX is here; what only Linux has is in `linux/`.
//!
//! # What a back end provides
//!
//! A back end is a module that exports the same names as `linux/mod.rs`, each documented where Linux
//! defines it. Every descriptor that it makes is close-on-exec.
//!
//! | Part | Names | If the system lacks it |
//! |---|---|---|
//! | Readiness | `Poller`, `Waker`, `Event`, `PEER_CLOSED_EVENT` | Required |
//! | Descriptors | `pipe`, `nonblocking_pipe`, `socket_pair`, `nonblocking_socket`, `accept`, `duplicate_onto`, `send_with_descriptor`, `receive_with_descriptors` | Required |
//! | Reopening | `reopen_pipe`, `is_pty_master` | `reopen_pipe` gives any error; see [`lending`] |
//! | Datagrams | `datagram`, `multicast` | A batch may be one datagram; the error queue stays empty |
//! | Files | `file_status`, `file_notices` | Required |
//! | Shortcuts | `file_shortcuts` | `ENOTSUP`; reads go to the pool, and copies through memory |
//! | Processes | `spawn` | `Method::Vfork` may fork |
//! | Threads | `Thread::{with_name, affinity, set_affinity}`, `name_this_thread`, `CpuMask`, `current_cpu`, `usable_cpus`, `thread_nice_value`, `set_thread_nice_value` | `ENOTSUP`, where there is a `Result` |
//! | The machine | `cpus`, `interface_addresses`, `total_memory`, `free_memory`, `resident_memory`, `load_averages`, `uptime_seconds`, `with_executable_path`, `fill_random` | `None` or `ENOTSUP` |
//! | Confinement | `confined_memory`, `confined_memory_headroom`, `confined_cpus`, `is_sandboxed` | `None`, or false |
//! | The monitor | `create_arena`, `open_arena`, `clear_figures`, `coarse_now`, `thread_id`, `program_name`, `is_privileged`, `file_holding` | No arena and no file. `coarse_now` may be `clock::now`, and is never ahead of it |
//! | The C library | `errno`, `set_errno`, `environment_list`, `stderr_stream` | Required |
//! | Constants | `MOST_BUFFERS`, `MOST_BYTES`, `SIGNALS` (at most 64), `CPU_MASK_SIZE`, `USAGE_OF_THREAD`, `CANCEL_DISABLED`, `EXTRA_RESOLVER_ERRORS` | Required |
//!
//! `spawn` returns only once the child has executed its program or failed to, and reaps one that failed.
//! The loop relies on this of the poller:
//!
//! - Readiness is level-triggered: a descriptor is reported by every wait while it stays ready.
//!   Errors and hang-ups are reported whatever the interest.
//! - An `Event` carries the bits of poll(2), and a wait gives at most one for each descriptor.
//! - `Poller::watch` sets a descriptor's interest whether or not the poller knows it already, since
//!   programs remove descriptors from `uv_backend_fd` behind the loop's back. It may refuse a
//!   descriptor, such as a regular file, which the loop then asks directly.
//! - `Poller::wait` never returns before its timeout unless there is an event or a signal, for
//!   which it gives `EINTR`. It holds back the `blocked` signal only while it waits.
//! - `Waker::wake` works from any thread and in a signal handler, and makes the poller's own
//!   descriptor readable until the next wait.
//! - Dropping a poller changes nothing that a parent process can see, so a forked child can replace it.

pub mod accounts;
pub mod address;
mod cancellable;
pub mod clock;
pub mod dynamic_library;
pub mod environment;
pub mod fd;
pub mod fs;
pub mod identity;
mod interest;
pub mod interface;
pub mod lending;
#[cfg(target_os = "linux")]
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
#[cfg(target_os = "linux")]
pub use linux::*;

use crate::abi::{Error, Result};

#[cfg(not(target_os = "linux"))]
compile_error!("there is no back end for this system; the top of src/sys/mod.rs says what one provides");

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
