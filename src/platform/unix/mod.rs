//! The back end for systems that report readiness: Linux, macOS and FreeBSD.
//!
//! `unsafe` is allowed only in the modules that wrap system calls: `sys`, `os` and `poller`.

#[forbid(unsafe_code)]
mod fs;
#[forbid(unsafe_code)]
mod fs_event;
#[forbid(unsafe_code)]
mod handles;
#[forbid(unsafe_code)]
mod reactor;
#[forbid(unsafe_code)]
mod writers;

mod os;
mod poller;
pub mod sys;

pub use fs::Files as SystemFiles;
pub use fs_event::FsEvent;
pub use handles::{Descriptor as SystemTransport, Pipe, Poll, Process, SendRequest, Signal, Tcp, Tty, Udp};
pub use poller::SystemWaker;
pub use reactor::Reactor as SystemDriver;
