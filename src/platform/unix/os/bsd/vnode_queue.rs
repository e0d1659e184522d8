//! Notices of changes to open files, through a kqueue of their own.

use std::ffi::{CStr, c_int};
use std::os::fd::{OwnedFd, RawFd};

use libc::{NOTE_ATTRIB, NOTE_DELETE, NOTE_EXTEND, NOTE_LINK, NOTE_RENAME, NOTE_REVOKE, NOTE_WRITE};

use crate::abi::Result;
use crate::sys::kevent::{self, Queue, change};
use crate::sys::thread::uncancellable;
use crate::sys::{OPEN_TO_WATCH, fs};

const CONTENT: u32 = NOTE_WRITE | NOTE_EXTEND;
const ATTRIBUTES: u32 = NOTE_ATTRIB | NOTE_LINK;
const DEPARTURE: u32 = NOTE_DELETE | NOTE_RENAME | NOTE_REVOKE;

/// Opens what `path` leads to, without waiting for a FIFO's writer or adopting a terminal.
pub fn open_to_watch(path: &CStr) -> Result<OwnedFd> {
    const QUIETLY: c_int = libc::O_NONBLOCK | libc::O_NOCTTY;
    uncancellable(|| fs::open(path, OPEN_TO_WATCH | QUIETLY, 0))
}

/// All that has happened to one file since its last notice.
#[derive(Clone, Copy)]
pub struct Notice {
    pub file: RawFd,
    notes: u32,
}

impl Notice {
    /// The file itself was removed, renamed or unmounted.
    pub fn is_departure(self) -> bool {
        self.notes & DEPARTURE != 0
    }

    /// For a directory, this means that an entry came or went.
    pub fn is_write(self) -> bool {
        self.notes & CONTENT != 0
    }
}

/// Its descriptor is readable while notices wait.
pub struct VnodeQueue(Queue);

impl VnodeQueue {
    pub fn new() -> Result<Self> {
        Queue::new().map(Self)
    }

    pub fn fd(&self) -> RawFd {
        self.0.fd()
    }

    /// The watch ends, and its notice is withdrawn, when `file` is closed.
    pub fn watch(&self, file: RawFd) -> Result<()> {
        let (flags, notes) = (libc::EV_ADD | libc::EV_CLEAR, CONTENT | ATTRIBUTES | DEPARTURE);
        kevent::apply(self.fd(), change(file as usize, libc::EVFILT_VNODE, flags, notes))
    }

    /// Takes the oldest notice, without waiting.
    pub fn next_notice(&self) -> Option<Notice> {
        let mut events = [change(0, 0, 0, 0)];
        let count = uncancellable(|| kevent::kevent(self.fd(), &[], &mut events, Some(0)));
        (count == Ok(1)).then_some(Notice { file: events[0].ident as RawFd, notes: events[0].fflags })
    }
}
