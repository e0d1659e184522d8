//! The executable and the libraries that the dynamic loader has mapped: reading them, and editing
//! them in memory. Only `takeover` uses this.
//!
//! # Safety
//!
//! The functions here are safe to call under this contract, which `takeover` keeps:
//!
//! - An [`Object`] is used only while no object can be unloaded or be half loaded: inside an ELF
//!   constructor, or at any time on musl. Its tables are trusted as far as the loader trusts them.
//! - Code, symbols and bindings are edited only so that a function of libuv's interface leads to
//!   another implementation of the same function, and only where none of that code is running.

mod bindings;
mod code;
mod object;
mod symbols;

pub use bindings::Binding;
pub use code::{CodeError, Edit, JumpTable, replace_code};
pub use object::{Object, load_count, objects};
pub use symbols::Symbol;

use std::ffi::{c_int, c_void};

use crate::sys::check;

/// The return addresses on this thread's stack, innermost first.
pub fn return_addresses() -> Vec<usize> {
    const MOST: usize = 32;
    type Visitor = unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int;
    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: Visitor, argument: *mut c_void) -> c_int;
        fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    }
    unsafe extern "C" fn collect(frame: *mut c_void, all: *mut c_void) -> c_int {
        // SAFETY: the unwinder describes a frame, and `all` is the vector passed below.
        let (address, all) = unsafe { (_Unwind_GetIP(frame), &mut *all.cast::<Vec<usize>>()) };
        all.push(address);
        (all.len() == MOST).into()
    }

    let mut all = Vec::new();
    // SAFETY: `all` outlives the call.
    unsafe { _Unwind_Backtrace(collect, (&raw mut all).cast()) };
    all
}

/// Whether this process has made an epoll descriptor, as every libuv loop does.
pub fn has_made_poller() -> bool {
    // A new descriptor takes the lowest free number, so none lies beyond a long gap.
    const LONGEST_GAP: i32 = 32;
    let (mut fd, mut last_open) = (0, 0);
    while fd - last_open < LONGEST_GAP {
        // SAFETY: F_GETFD takes no argument and changes nothing.
        if let Ok(flags) = check(unsafe { libc::fcntl(fd, libc::F_GETFD) }) {
            let kind = || std::fs::read_link(format!("/proc/self/fd/{fd}"));
            // A descriptor that was inherited is never close-on-exec. Without /proc, assume the worst.
            if flags & libc::FD_CLOEXEC != 0
                && kind().map_or(true, |it| it.as_os_str() == "anon_inode:[eventpoll]")
            {
                return true;
            }
            last_open = fd;
        }
        fd += 1;
    }
    false
}
