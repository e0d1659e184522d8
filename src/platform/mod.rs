//! All that differs between operating systems.
//!
//! A back end implements the traits in [`contract`] and exports the names below. The engine, the streams and
//! `ffi` use nothing else of it, apart from `sys`: the system calls that work alike everywhere, such as clocks,
//! threads, locks and facts about the host.

#[forbid(unsafe_code)]
mod contract;
mod portable;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use contract::*;
#[cfg(unix)]
pub use unix::{
    FsEvent, Pipe, Poll, Process, SendRequest, Signal, SystemDriver, SystemFiles, SystemTransport,
    SystemWaker, Tcp, Tty, Udp, sys,
};

#[cfg(windows)]
pub use windows::{
    FsEvent, Pipe, Poll, Process, SendRequest, Signal, SystemDriver, SystemFiles, SystemTransport,
    SystemWaker, Tcp, Tty, Udp, sys,
};

#[cfg(not(any(unix, windows)))]
compile_error!("there is no back end for this system; src/platform/contract says what one provides");
