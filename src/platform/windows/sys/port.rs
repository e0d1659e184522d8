//! An I/O completion port: the queue in which the kernel puts a packet for each operation that ends.

use std::cell::Cell;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE, WAIT_TIMEOUT};
use windows_sys::Win32::System::IO::*;
use windows_sys::Win32::System::Threading::INFINITE;

use super::{Outcome, WindowsError, check};
use crate::platform::Waker;

/// The key of a packet from the kernel. One that we post has an error code in its key, or zero, plus one.
const FROM_KERNEL: usize = 0;

#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub struct Packet(OVERLAPPED_ENTRY);

impl Packet {
    /// Null for a wake-up.
    pub(super) fn overlapped(self) -> *mut OVERLAPPED {
        self.0.lpOverlapped
    }

    /// `None` if the outcome is in the `OVERLAPPED`.
    pub(super) fn posted_outcome(self) -> Option<Outcome> {
        Some(match self.0.lpCompletionKey.checked_sub(1)? {
            0 => Ok(self.0.dwNumberOfBytesTransferred as usize),
            code => Err(WindowsError(code as u32)),
        })
    }
}

/// How the end of an operation on some file, pipe or socket reaches the loop.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Route {
    /// The kernel queues the packet.
    #[default]
    Port,
    /// An open file belongs to one port for life, and this one came with another, perhaps in another process.
    /// So each operation signals an event, and a system thread then posts the packet.
    Event,
}

pub struct Port(OwnedHandle);

impl Port {
    pub fn new() -> Outcome<Self> {
        // The last argument limits how many threads may be running. A thread that has handed its loop on would count.
        // SAFETY: it takes no pointer.
        let port = unsafe { CreateIoCompletionPort(INVALID_HANDLE_VALUE, null_mut(), 0, u32::MAX) };
        // SAFETY: the handle is new.
        check((!port.is_null()).into()).map(|()| Self(unsafe { OwnedHandle::from_raw_handle(port) }))
    }

    /// Call it once for each overlapped `file`, before its first operation.
    pub fn associate(&self, file: HANDLE) -> Route {
        // SAFETY: the kernel checks both handles.
        let port = unsafe { CreateIoCompletionPort(file, self.0.as_raw_handle(), FROM_KERNEL, 0) };
        if port.is_null() { Route::Event } else { Route::Port }
    }

    /// Fills the start of `packets`, and returns how many there are. It may return up to a clock tick early.
    pub fn wait(&self, packets: &[Cell<Packet>], millis: Option<u64>) -> usize {
        let timeout = millis.map_or(INFINITE, |millis| millis.min((INFINITE - 1).into()) as u32);
        let (port, room, mut count) = (self.0.as_raw_handle(), packets.as_ptr().cast_mut().cast(), 0);
        // SAFETY: the cells are writable, and a `Packet` is an `OVERLAPPED_ENTRY`.
        match check(unsafe {
            GetQueuedCompletionStatusEx(port, room, packets.len() as u32, &mut count, timeout, 0)
        }) {
            Ok(()) => count as usize,
            Err(error) if error.is(WAIT_TIMEOUT) => 0,
            Err(error) => panic!("cannot wait on the loop's port (error {}); was it closed?", error.0),
        }
    }

    pub fn poster(&self) -> Poster {
        Poster(self.0.as_raw_handle() as usize)
    }
}

/// Queues packets from any thread. The loop outlives everyone who has one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Poster(usize);

impl Poster {
    /// `None` says that the outcome is in the `OVERLAPPED`.
    pub(super) fn post(self, overlapped: *const OVERLAPPED, outcome: Option<Outcome>) {
        let (key, bytes) = match outcome {
            None => (FROM_KERNEL, 0),
            Some(Ok(bytes)) => (1, bytes as u32),
            Some(Err(error)) => (1 + error.0 as usize, 0),
        };
        // SAFETY: the kernel only passes the pointer on.
        let posted = check(unsafe { PostQueuedCompletionStatus(self.0 as HANDLE, bytes, key, overlapped) });
        // Going on would leave the loop waiting for ever. libuv ends the process too.
        posted.expect("cannot post to the loop's port");
    }
}

impl Waker for Poster {
    fn wake(&self) {
        self.post(null_mut(), Some(Ok(0)));
    }
}
