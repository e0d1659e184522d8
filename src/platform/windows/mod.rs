//! The back end for Windows, which reports completion: an operation is started, and the loop hears when it has ended.
//!
//! `unsafe` is allowed only in `sys`, which wraps the system's calls.

#[forbid(unsafe_code)]
mod fs;
#[forbid(unsafe_code)]
mod fs_event;
#[forbid(unsafe_code)]
mod handles;
#[forbid(unsafe_code)]
mod proactor;

pub mod sys;

pub use fs::Files as SystemFiles;
pub use fs_event::FsEvent;
pub use handles::{Channel as SystemTransport, Pipe, Poll, Process, SendRequest, Signal, Tcp, Tty, Udp};
pub use proactor::Proactor as SystemDriver;
pub use sys::port::Poster as SystemWaker;
