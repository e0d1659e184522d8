//! What C sees: structs, enums, constants and error codes. cbindgen turns these into the headers.
//!
//! Types and sizes that differ between systems are in `os/`, and become `include/uv/os.h`. A field that only
//! Windows has, or only Unix, is marked `cfg(windows)` or `cfg(not(windows))`, which cbindgen turns into `#if`.

// The names are libuv's, and many exist only for the header.
#![allow(non_camel_case_types, dead_code, unused_imports)]

mod aliases;
mod callbacks;
mod error;
mod event_loop;
mod fs;
mod gyre;
mod handles;
mod host;
mod io;
mod kinds;
#[cfg_attr(target_os = "linux", path = "os/linux.rs")]
#[cfg_attr(target_os = "macos", path = "os/darwin.rs")]
#[cfg_attr(target_os = "freebsd", path = "os/freebsd.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
mod os;
mod process;
mod requests;
mod thread;
#[cfg(unix)]
#[path = "os/unix.rs"]
mod unix;
mod version;
#[cfg(windows)]
#[path = "os/winsock.rs"]
mod winsock;

pub use aliases::*;
pub use callbacks::*;
pub use error::{Error, Result};
pub use event_loop::{LoopOption::*, RunMode::*, *};
pub use fs::{DirentType::*, FsType::*, uv_fs_event::*, uv_fs_event_flags::*, *};
pub use gyre::*;
pub use handles::*;
pub use host::{ClockId::*, *};
pub use io::{
    Membership::*, TtyMode::*, VtermState::*, uv_poll_event::*, uv_tcp_flags::*, uv_udp_flags::*, *,
};
pub use kinds::{HandleType::*, RequestType::*, *};
#[cfg(unix)]
pub use libc::{
    AF_INET, AF_INET6, AF_UNSPEC, addrinfo, in_addr, in6_addr, sockaddr, sockaddr_in, sockaddr_in6,
};
pub use os::*;
pub use process::{StdioFlags::*, uv_process_flags::*, *};
pub use requests::*;
pub use thread::{uv_thread_create_flags::*, *};
#[cfg(unix)]
pub use unix::*;
pub use version::*;
#[cfg(windows)]
pub use winsock::*;
