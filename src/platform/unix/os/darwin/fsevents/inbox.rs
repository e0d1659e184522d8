//! Carries events from the system's threads to a loop.

use std::ffi::{CStr, CString};
use std::mem::take;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::sync::{Arc, Mutex};

use crate::abi::{Error, Result};
use crate::raw::alloc::{try_c_string, try_push, with_system_allocator};
use crate::raw::lock;
use crate::sys::{fs, nonblocking_pipe};

/// If a loop leaves this many unread, later ones are dropped.
const MOST_WAITING: usize = 1 << 16;

/// Something happened to a file or directory. The system merges what happens close together.
pub struct Event {
    /// The number that its stream was started with.
    pub stream: u64,
    /// Absolute, and without symbolic links.
    pub path: CString,
    /// It rises with each event on the machine.
    pub id: u64,
    flags: u32,
}

impl Event {
    /// kFSEventStreamEventFlagItemCreated, ItemRemoved or ItemRenamed.
    pub fn is_rename(&self) -> bool {
        self.flags & (0x100 | 0x200 | 0x800) != 0
    }

    /// kFSEventStreamEventFlagMustScanSubDirs: events at or below the path were dropped.
    pub fn is_loss(&self) -> bool {
        self.flags & 0x1 != 0
    }
}

#[derive(Default)]
pub struct Arrivals {
    pub events: Vec<Event>,
    pub are_incomplete: bool,
}

pub struct Inbox {
    arrivals: Mutex<Arrivals>,
    reader: OwnedFd,
    writer: OwnedFd,
}

impl Inbox {
    /// A system thread may be the last to drop it, and must not call the program's allocator.
    pub fn open() -> Result<Arc<Self>> {
        let [reader, writer] = nonblocking_pipe()?;
        Ok(with_system_allocator(|| Arc::new(Self { arrivals: Mutex::default(), reader, writer })))
    }

    /// Readable while there is something to [`take`](Self::take).
    pub fn fd(&self) -> RawFd {
        self.reader.as_raw_fd()
    }

    pub fn take(&self) -> Arrivals {
        // Emptying the pipe first means that a later event always leaves it readable.
        _ = fs::read_bytes(self.fd(), &mut [0; 64], None);
        with_system_allocator(|| take(&mut *lock(&self.arrivals)))
    }

    pub(super) fn post(&self, stream: u64, path: &CStr, flags: u32, id: u64) {
        with_system_allocator(|| {
            let Arrivals { events, are_incomplete } = &mut *lock(&self.arrivals);
            if events.is_empty() {
                // A pipe that is full is readable already.
                _ = fs::write_bytes(self.writer.as_raw_fd(), &[0]);
            }
            let path =
                if events.len() < MOST_WAITING { try_c_string(path.to_bytes()) } else { Err(Error::ENOBUFS) };
            *are_incomplete |=
                path.and_then(|path| try_push(events, Event { stream, path, id, flags })).is_err();
        });
    }
}
