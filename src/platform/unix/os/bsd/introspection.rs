//! What the monitor needs to know about the process.

use std::ffi::{CStr, c_void};

use gyre_page::Arena;

use crate::abi::{Error, Result};

/// The `gyre` command finds an arena through Linux's /proc, so none is made here.
pub fn create_arena() -> Result<&'static Arena> {
    Err(Error::ENOTSUP)
}

pub fn open_arena(_path: &str, _accept: impl FnOnce(&Arena) -> bool) -> Result<&'static Arena> {
    Err(Error::ENOTSUP)
}

/// Whether the process has privileges that whoever set its environment does not.
pub fn is_privileged() -> bool {
    // SAFETY: it takes no argument.
    unsafe { libc::issetugid() != 0 }
}

pub fn program_name() -> Vec<u8> {
    // SAFETY: the name is null or a C string that lasts as long as the process.
    unsafe { libc::getprogname().as_ref().map(|name| CStr::from_ptr(name).to_bytes().to_vec()) }
        .unwrap_or_default()
}

// These describe a process to the `gyre` command, which does not run here.

pub fn executable_name() -> Vec<u8> {
    Vec::new()
}

pub use executable_name as command_line;

pub fn pid_namespace() -> u64 {
    0
}

pub fn allow_tracer(_pid: u64) {}

pub use file_holding as mapped_file;

fn describe(address: usize) -> Option<libc::Dl_info> {
    // SAFETY: all zeros is a valid description, which the loader fills in. The address is not followed.
    unsafe {
        let mut description = std::mem::zeroed();
        (libc::dladdr(address as *const c_void, &mut description) != 0).then_some(description)
    }
}

/// The executable or library that `address` is in, and its distance from where that file is loaded.
pub fn file_holding(address: usize) -> Option<(Vec<u8>, u64)> {
    let file = describe(address).filter(|file| !file.dli_fname.is_null())?;
    // SAFETY: the name is a C string that lasts while the file is loaded.
    let path = unsafe { CStr::from_ptr(file.dli_fname) };
    Some((path.to_bytes().to_vec(), address.wrapping_sub(file.dli_fbase.addr()) as u64))
}

/// The name of the function that starts at `address`. FreeBSD's loader knows only those that are exported.
pub fn symbol_at(address: usize) -> Option<String> {
    let symbol = describe(address).filter(|it| it.dli_saddr.addr() == address && !it.dli_sname.is_null())?;
    // SAFETY: the name is a C string that lasts while the file is loaded.
    Some(unsafe { CStr::from_ptr(symbol.dli_sname) }.to_string_lossy().into_owned())
}
