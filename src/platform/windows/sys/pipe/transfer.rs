//! Reading and writing pipes.

use std::cell::{Cell, OnceCell, UnsafeCell};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{dangling_mut, null, null_mut};
use std::task::Poll;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::{FlushFileBuffers, ReadFile, WriteFile};
use windows_sys::Win32::System::IO::{CancelIoEx, OVERLAPPED};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, WaitForSingleObject};
use windows_sys::core::BOOL;

use crate::abi::{Error, Result};
use crate::engine::Handle;
use crate::raw::alloc::try_vec;
use crate::raw::{Buffer, Ptr};
use crate::sys::operation::{Operation, Target, queued};
use crate::sys::{Outcome, WindowsError, check};

/// How many bytes a read would get now.
pub fn available(file: HANDLE) -> Outcome {
    let mut count = 0;
    // SAFETY: the count is writable, and the rest is optional.
    check(unsafe { PeekNamedPipe(file, null_mut(), 0, null_mut(), &mut count, null_mut()) })
        .map(|()| count as usize)
}

/// Blocks until the peer has read all that was written.
pub fn flush(file: HANDLE) -> Outcome {
    // SAFETY: it takes no pointer.
    check(unsafe { FlushFileBuffers(file) }).map(|()| 0)
}

/// Reads no bytes, so it needs no buffer, and ends when there are some or the peer has gone.
pub fn start_empty_read(operation: &Operation, handle: Ptr<Handle>, target: Target) -> Outcome<()> {
    operation.start(handle, target, |overlapped| {
        // SAFETY: nothing is written.
        queued(unsafe { ReadFile(target.file, dangling_mut(), 0, null_mut(), overlapped) } != 0)
    })
}

/// Where a read puts its bytes.
pub struct Room<'a> {
    start: *mut u8,
    len: u32,
    memory: std::marker::PhantomData<&'a mut [u8]>,
}

impl<'a> Room<'a> {
    fn new(start: *mut u8, len: usize) -> Self {
        Self { start, len: len.try_into().unwrap_or(u32::MAX), memory: std::marker::PhantomData }
    }

    pub fn in_slice(bytes: &'a mut [u8]) -> Self {
        Self::new(bytes.as_mut_ptr(), bytes.len())
    }

    pub fn in_buffer(buffer: &'a Buffer, at_most: usize) -> Self {
        Self::new(buffer.base(), buffer.len().min(at_most))
    }

    /// A message that does not fit fills the room, and its rest comes with the next read.
    fn filled(&self, outcome: Outcome) -> Outcome {
        outcome.or_else(|error| if error.is(ERROR_MORE_DATA) { Ok(self.len as usize) } else { Err(error) })
    }
}

/// For a file that is not overlapped.
pub fn read_blocking(file: HANDLE, room: Room) -> Outcome {
    let mut count = 0;
    // SAFETY: the room is writable.
    let outcome = check(unsafe { ReadFile(file, room.start, room.len, &mut count, null_mut()) });
    room.filled(outcome.map(|()| count as usize))
}

/// The bytes of one write, in one piece: pipes have no gathering write, and each call is a message of its own.
///
/// It falls under the contract of operations, and must not change while a call has it.
#[derive(Default)]
pub struct Outgoing {
    start: Cell<*const u8>,
    len: Cell<u32>,
    copy: Cell<Vec<u8>>,
}

impl Outgoing {
    /// Copies `header` and `buffers`, unless there is only one piece.
    pub fn gather(&self, header: &[u8], buffers: &[Buffer]) -> Result<()> {
        let len = header.len().saturating_add(Buffer::total_len(buffers));
        self.len.set(len.try_into().map_err(|_| Error::ENOBUFS)?);
        if let Some(whole) = buffers.iter().find(|buffer| buffer.len() == len) {
            self.start.set(whole.base());
            return Ok(());
        }
        let mut copy = try_vec(len)?;
        copy.extend_from_slice(header);
        for buffer in buffers.iter().filter(|buffer| !buffer.is_empty()) {
            // SAFETY: a `Buffer` is valid memory.
            copy.extend_from_slice(unsafe { std::slice::from_raw_parts(buffer.base(), buffer.len()) });
        }
        // Only a null buffer that claims a length makes it shorter.
        if copy.len() < len {
            return Err(Error::EFAULT);
        }
        self.start.set(copy.as_ptr());
        self.copy.set(copy);
        Ok(())
    }

    /// Frees the copy, and returns how many bytes there were.
    pub fn clear(&self) -> usize {
        self.copy.take();
        self.len.take() as usize
    }

    /// For a file that is not overlapped.
    pub fn write_blocking(&self, file: HANDLE) -> Outcome {
        let mut count = 0;
        // SAFETY: `gather` described the copy, or a buffer whose write has yet to get its callback.
        check(unsafe { WriteFile(file, self.start.get(), self.len.get(), &mut count, null_mut()) })
            .map(|()| count as usize)
    }
}

/// An overlapped call that signals an event and brings no packet.
///
/// Most calls on a pipe end at once. Unlike an [`Operation`], this is then ready for the next.
#[derive(Default)]
pub struct Transfer {
    overlapped: UnsafeCell<OVERLAPPED>,
    event: OnceCell<OwnedHandle>,
}

impl Transfer {
    /// Reads what is there now, which is nothing if another reader of the pipe was faster.
    pub fn read(&self, file: HANDLE, room: Room) -> Outcome {
        // SAFETY: the room is writable, and the call has ended when this returns.
        let read = |overlapped| unsafe { ReadFile(file, room.start, room.len, null_mut(), overlapped) };
        room.filled(match self.start(read) {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => {
                self.cancel(file);
                self.wait().or_else(|error| if error == WindowsError::ABORTED { Ok(0) } else { Err(error) })
            }
        })
    }

    /// If it is pending, [`Self::wait`] must come before anything else is done with either argument.
    pub fn write(&self, file: HANDLE, bytes: &Outgoing) -> Poll<Outcome> {
        // SAFETY: `gather` described the copy, or a buffer whose write has yet to get its callback.
        self.start(|overlapped| unsafe {
            WriteFile(file, bytes.start.get(), bytes.len.get(), null_mut(), overlapped)
        })
    }

    /// It is signalled when a pending call ends.
    pub fn event(&self) -> HANDLE {
        self.event.get().map_or(null_mut(), AsRawHandle::as_raw_handle)
    }

    pub fn cancel(&self, file: HANDLE) {
        // SAFETY: the pointer is only compared. The call fails if the other has just ended.
        unsafe { CancelIoEx(file, self.overlapped.get()) };
    }

    /// The outcome of the pending call.
    pub fn wait(&self) -> Outcome {
        // SAFETY: it takes no pointer.
        unsafe { WaitForSingleObject(self.event(), INFINITE) };
        self.outcome()
    }

    fn outcome(&self) -> Outcome {
        // SAFETY: the kernel has done with it.
        let overlapped = unsafe { &*self.overlapped.get() };
        match overlapped.Internal as NTSTATUS {
            0.. => Ok(overlapped.InternalHigh),
            status => Err(WindowsError::from_status(status)),
        }
    }

    fn start(&self, call: impl FnOnce(*mut OVERLAPPED) -> BOOL) -> Poll<Outcome> {
        if self.event.get().is_none() {
            // SAFETY: the event has no attributes and no name.
            let event = unsafe { CreateEventW(null(), 1, 0, null()) };
            check((!event.is_null()).into())?;
            // SAFETY: the handle is new.
            _ = self.event.set(unsafe { OwnedHandle::from_raw_handle(event) });
        }
        // The low bit keeps the packet from the port that the file belongs to.
        let overlapped =
            OVERLAPPED { hEvent: self.event().map_addr(|address| address | 1), ..OVERLAPPED::default() };
        // SAFETY: the kernel is not using it yet.
        unsafe { self.overlapped.get().write(overlapped) };
        match check(call(self.overlapped.get())) {
            Err(error) if error.is(ERROR_IO_PENDING) => Poll::Pending,
            ended => Poll::Ready(ended.and_then(|()| self.outcome())),
        }
    }
}
