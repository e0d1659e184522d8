//! What the monitor needs to know about the process.

use gyre_page::Arena;
use windows_sys::Win32::System::Threading::GetCurrentThreadId;

/// The system's coarse clock starts from another moment, and the precise one is cheap enough.
pub use super::clock::now as coarse_now;
pub use super::image::file_holding as mapped_file;
use crate::abi::{Error, Result};

pub fn thread_id() -> u64 {
    // SAFETY: it takes no argument.
    unsafe { GetCurrentThreadId() }.into()
}

/// Windows has no set-user-id programs.
pub fn is_privileged() -> bool {
    false
}

/// The `gyre` command finds an arena through Linux's /proc, so none is made here.
pub fn create_arena() -> Result<&'static Arena> {
    Err(Error::ENOTSUP)
}

pub fn open_arena(_path: &str, _accept: impl FnOnce(&Arena) -> bool) -> Result<&'static Arena> {
    Err(Error::ENOTSUP)
}

// These describe a process to the `gyre` command, which does not run here.

pub fn executable_name() -> Vec<u8> {
    Vec::new()
}

pub use {executable_name as command_line, executable_name as program_name};

pub fn pid_namespace() -> u64 {
    0
}

pub fn allow_tracer(_pid: u64) {}
