//! System calls behind safe functions. What all the systems share is here, and the rest is in `os`.
//!
//! # What a system provides
//!
//! Each module of `os` exports these names, which are documented where Linux defines them. Every descriptor
//! that it makes is close-on-exec.
//!
//! | Part | Names | If the system lacks it |
//! |---|---|---|
//! | Descriptors | `pipe`, `nonblocking_pipe`, `socket_pair`, `nonblocking_socket`, `accept`, `duplicate_onto`, `RECEIVE_CLOSE_ON_EXEC`, `adopt_received` | Required |
//! | Reopening | `reopen_pipe`, `is_pty_master`, `resolve_controlling_terminal` | `reopen_pipe` gives any error; see [`lending`] |
//! | Sockets | `DONT_WAIT`, `TCP_KEEPIDLE`, `SHARE_DATAGRAM_PORT`, `BALANCE_PORT`, `IPV6_JOIN_GROUP`, `IPV6_LEAVE_GROUP`, `HAS_ABSTRACT_SOCKETS`, `LONGEST_LOCAL_NAME`, `LINK_FAMILY`, `hardware_address`, `free_send_space`, `lift_send_limits`, `EXTRA_RESOLVER_ERRORS` | `None`, or false |
//! | Datagrams | `datagram` | A batch may take a call for each datagram; the error queue stays empty |
//! | Files | `file_status`, `sync_file`, `sync_file_data`, `MOST_BUFFERS`, `LONGEST_READ` | Required |
//! | Shortcuts | `file_shortcuts` | `ENOTSUP`; reads go to the pool, and copies through memory |
//! | Processes | `spawn`, `DEFAULT_PATH`, `SIGNALS`, `give_title_to_kernel` | `Method::Vfork` may fork |
//! | Threads | `locks`, `name_this_thread`, `Thread::{affinity, set_affinity}`, `CpuMask`, `CPU_MASK_SIZE`, `current_cpu`, `usable_cpus`, `usage_of_this_thread`, `THREADS_HAVE_NICE_VALUES`, `CANCEL_DISABLED` | `ENOTSUP`, and a mask of size zero |
//! | The machine | `cpus`, `total_memory`, `free_memory`, `available_memory`, `resident_memory`, `MAXRSS_PER_KIBIBYTE`, `load_averages`, `uptime_seconds`, `with_executable_path`, `fill_random`, `MONOTONIC_CLOCK` | `None` or `ENOTSUP` |
//! | Confinement | `confined_memory`, `confined_memory_headroom`, `confined_cpus`, `is_sandboxed` | `None`, or false |
//! | The monitor | `create_arena`, `open_arena`, `coarse_now`, `thread_id`, `program_name`, `executable_name`, `command_line`, `pid_namespace`, `allow_tracer`, `is_privileged`, `mapped_file`, `symbol_at` | No arena and no name. `coarse_now` may be `clock::now`, and is never ahead of it |
//! | The C library | `errno`, `set_errno`, `environment_list`, `stderr_stream` | Required |

pub mod accounts;
pub mod address;
pub(super) mod cancellable;
pub mod clock;
pub mod datagram;
mod descriptor_passing;
pub mod dynamic_library;
pub mod environment;
pub mod fd;
pub mod fs;
pub mod identity;
pub mod interface;
mod interface_addresses;
#[cfg(any(not(target_os = "linux"), feature = "kqueue"))]
pub(super) mod kevent;
pub mod lending;
mod load_hooks;
pub mod locks;
pub mod multicast;
pub mod process;
pub mod resolver;
pub mod resources;
pub mod signal;
pub mod socket;
pub(super) mod spawn;
pub mod terminal;
pub mod thread;
pub mod time;
pub mod tsan;

use std::ffi::c_int;

pub use self::descriptor_passing::{receive_with_descriptors, send_with_descriptor};
pub use self::interface_addresses::{InterfaceAddress, interface_addresses};
pub(crate) use self::load_hooks::{at_exit, at_load};
pub use self::resources::Cpu;
pub use self::spawn::spawn;
pub use super::os::*;
use super::poller::Ready;
pub use crate::platform::portable::figures::clear_figures;
pub use crate::platform::portable::{process_lock, settings, worker_thread};

use crate::abi::{Error, Result};

/// The most bytes that one system call moves. libuv refuses a larger write.
pub const MOST_BYTES: usize = 0x7fff_f000;

/// For `uv_translate_sys_error`.
pub fn translate_error(errno: c_int) -> Error {
    Error::from_errno(errno)
}

/// Whether the system can take `text`. Here any bytes will do.
pub fn is_valid_text(_text: &std::ffi::CStr) -> bool {
    true
}

/// The system's words for `error`, to go in a warning.
pub fn explain(error: Error) -> String {
    std::io::Error::from_raw_os_error(-error.code()).to_string()
}

/// Writes in one piece and without taking a lock.
pub fn write_to_stderr(text: &str) {
    let _ = fs::write_bytes(libc::STDERR_FILENO, text.as_bytes());
}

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
