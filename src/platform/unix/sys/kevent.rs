//! The `kqueue` and `kevent` calls: the system's own, or on Linux libkqueue's.

use std::ffi::c_int;
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::ptr::null;

#[cfg(not(target_os = "linux"))]
pub use libc as names;

use super::fd::owned;
use super::identity::process_id;
use super::thread::uncancellable;
use super::{check, fs};
use crate::abi::Result;

/// From libkqueue's `<sys/event.h>`. The Makefile links it.
#[cfg(target_os = "linux")]
pub mod names {
    use std::ffi::{c_int, c_void};

    #[repr(C)]
    #[derive(Clone, Copy)]
    #[allow(non_camel_case_types)]
    pub struct kevent {
        pub ident: usize,
        pub filter: i16,
        pub flags: u16,
        pub fflags: u32,
        pub data: isize,
        pub udata: *mut c_void,
    }

    pub const EVFILT_READ: i16 = -1;
    pub const EVFILT_WRITE: i16 = -2;
    pub const EVFILT_PROC: i16 = -5;
    pub const EVFILT_USER: i16 = -11;
    pub const EV_ADD: u16 = 0x1;
    pub const EV_DELETE: u16 = 0x2;
    pub const EV_ONESHOT: u16 = 0x10;
    pub const EV_CLEAR: u16 = 0x20;
    pub const EV_RECEIPT: u16 = 0x40;
    pub const EV_ERROR: u16 = 0x4000;
    pub const EV_EOF: u16 = 0x8000;
    pub const NOTE_TRIGGER: u32 = 0x0100_0000;
    pub const NOTE_EXIT: u32 = 0x8000_0000;

    unsafe extern "C" {
        pub fn kqueue() -> c_int;
    }
}

pub use names::kevent as Kevent;

unsafe extern "C-unwind" {
    /// A cancellation point on FreeBSD, so it may unwind: see `cancellable`.
    #[link_name = "kevent"]
    fn kevent_call(
        queue: c_int,
        changes: *const Kevent,
        change_count: c_int,
        events: *mut Kevent,
        room: c_int,
        timeout: *const libc::timespec,
    ) -> c_int;
}

/// An entry of a change list.
pub fn change(ident: usize, filter: i16, flags: u16, fflags: u32) -> Kevent {
    // SAFETY: zero is valid for every field. FreeBSD has more of them than the others.
    let mut change: Kevent = unsafe { std::mem::zeroed() };
    (change.ident, change.filter, change.flags, change.fflags) = (ident, filter, flags, fflags);
    change
}

/// Applies `changes`, and then waits up to `millis` to fill the start of `events`.
///
/// A change that fails comes back in `events` with `EV_ERROR`, and then the call does not wait. If there is no room
/// for it, the call fails. With `EINTR`, every change has been applied.
pub fn kevent(queue: RawFd, changes: &[Kevent], events: &mut [Kevent], millis: Option<u64>) -> Result<usize> {
    // macOS refuses more than `c_int::MAX` seconds. The loop waits again if it has woken too soon.
    let timeout = millis.map(|millis| millis.min(c_int::MAX as u64)).map(|millis| libc::timespec {
        tv_sec: (millis / 1000) as _,
        tv_nsec: (millis % 1000 * 1_000_000) as _,
    });
    let timeout = timeout.as_ref().map_or(null(), std::ptr::from_ref);
    let (change_count, room) = (changes.len() as c_int, events.len() as c_int);
    // SAFETY: each pointer is to as many entries as its count says, and `timeout` is null or a `timespec`.
    check(unsafe { kevent_call(queue, changes.as_ptr(), change_count, events.as_mut_ptr(), room, timeout) })
        .map(|count| count as usize)
}

/// Applies one change at once.
pub fn apply(queue: RawFd, change: Kevent) -> Result<()> {
    uncancellable(|| kevent(queue, &[change], &mut [], Some(0))).map(drop)
}

/// Owns a kqueue's descriptor.
pub struct Queue {
    fd: RawFd,
    creator: libc::pid_t,
}

impl Queue {
    pub fn new() -> Result<Self> {
        // SAFETY: the descriptor is new, and F_SETFD takes an integer.
        unsafe {
            let queue = owned(names::kqueue())?;
            check(libc::fcntl(queue.as_raw_fd(), libc::F_SETFD, libc::FD_CLOEXEC))?;
            Ok(Self { fd: queue.into_raw_fd(), creator: process_id() })
        }
    }

    pub fn fd(&self) -> RawFd {
        self.fd
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // A forked child does not inherit a kqueue, and may have used its number for something else.
        if self.creator == process_id() {
            _ = fs::close(self.fd);
        }
    }
}
