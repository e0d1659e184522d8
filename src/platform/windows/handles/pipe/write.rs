//! Writing. Each request is one call, and one call is under way at a time.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

use windows_sys::Win32::Foundation::{ERROR_BROKEN_PIPE, ERROR_NO_DATA, ERROR_PIPE_NOT_CONNECTED, HANDLE};

use super::Pipe;
use super::connection::Connection;
use crate::abi::{Error, Result};
use crate::engine::Flags;
use crate::handles::stream::{State, Stream, Write};
use crate::platform::Transport;
use crate::platform::windows::handles::Channel;
use crate::raw::{Ptr, embeds};
use crate::sys::clock::{self, NANOS_PER_SECOND};
use crate::sys::operation::{Completion, Operation};
use crate::sys::pipe::{Outgoing, Transfer};
use crate::sys::time::wait_until;
use crate::sys::{Outcome, WindowsError};

#[repr(C)]
pub struct Writer {
    /// Awaits `transfer`, or runs the call on a thread.
    operation: Operation,
    transfer: Transfer,
    bytes: Outgoing,
    /// How many of the bytes are a frame's header, and not the program's.
    header_len: Cell<usize>,
    /// The program has cancelled the write that is under way.
    is_withdrawn: Cell<bool>,
    /// For the thread.
    file: Cell<HANDLE>,
    has_thread_begun: AtomicBool,
}

embeds!(Writer, operation: Operation);

impl Default for Writer {
    fn default() -> Self {
        Self {
            operation: Operation::new(|done| done.handle.owner::<Pipe>().on_sent(done)),
            transfer: Transfer::default(),
            bytes: Outgoing::default(),
            header_len: Cell::new(0),
            is_withdrawn: Cell::new(false),
            file: Cell::default(),
            has_thread_begun: AtomicBool::new(false),
        }
    }
}

impl Writer {
    pub fn is_under_way(&self) -> bool {
        self.operation.is_pending()
    }
}

impl Connection {
    /// Cancels the write that is under way, if it has to wait. One that fits in the pipe gets there, as programs
    /// close right after their last write.
    pub fn abandon_write(&self) {
        let writer = &self.writer;
        if writer.is_under_way() && !writer.is_withdrawn.get() {
            let deadline = clock::now() + NANOS_PER_SECOND;
            let has_begun = || self.is_overlapped() || writer.has_thread_begun.load(Ordering::Relaxed);
            wait_until(|| has_begun() || clock::now() > deadline);
            self.cancel_write();
        }
    }

    fn cancel_write(&self) {
        self.writer.is_withdrawn.set(true);
        if self.is_overlapped() {
            self.writer.transfer.cancel(self.file())
        } else {
            self.writer.operation.cancel()
        }
    }
}

impl Ptr<Pipe> {
    pub(super) fn send_writes(self) {
        let (stream, Some(connection)) = (self.part::<Stream>(), self.open_connection()) else { return };
        while !connection.writer.is_under_way()
            && let Some(write) = stream.first_queued()
        {
            match self.prepare(&connection, write).map(|()| self.start_write(&connection)) {
                Ok(Poll::Pending) => return,
                Ok(Poll::Ready(outcome)) => self.conclude(&connection.writer, write, outcome),
                Err(error) => stream.finish_write(write, Err(error)),
            }
            Channel::defer(stream);
        }
    }

    pub(super) fn withdraw_write(self, write: Ptr<Write>) -> bool {
        let Some(connection) = self.connection.get() else { return true };
        let is_under_way =
            connection.writer.is_under_way() && self.part::<Stream>().first_queued() == Some(write);
        if is_under_way {
            connection.cancel_write()
        } else {
            connection.ipc.forget(write)
        }
        !is_under_way
    }

    fn prepare(self, connection: &Connection, write: Ptr<Write>) -> Result<()> {
        let header = if self.is_ipc() { connection.ipc.header_for(write)? } else { Vec::new() };
        connection.writer.header_len.set(header.len());
        connection.writer.bytes.gather(&header, write.unsent())
    }

    fn start_write(self, connection: &Connection) -> Poll<Outcome> {
        let (writer, file) = (&connection.writer, connection.file());
        let is_blocking = self.stream.handle.has(Flags::BLOCKING_WRITES);
        if connection.is_overlapped() {
            let Writer { transfer, operation, .. } = writer;
            return match transfer.write(file, &writer.bytes) {
                Poll::Pending if is_blocking => Poll::Ready(transfer.wait()),
                Poll::Pending => match operation.await_object(self.part(), transfer.event()) {
                    Ok(()) => Poll::Pending,
                    Err(error) => {
                        transfer.cancel(file);
                        Poll::Ready(transfer.wait().or(Err(error)))
                    }
                },
                ended => ended,
            };
        }
        connection.make_way();
        if is_blocking {
            return Poll::Ready(writer.bytes.write_blocking(file));
        }
        writer.file.set(file);
        writer.has_thread_begun.store(false, Ordering::Relaxed);
        writer.operation.start_on_thread(self.part(), |operation| {
            let writer = operation.owner::<Writer>();
            writer.has_thread_begun.store(true, Ordering::Relaxed);
            writer.bytes.write_blocking(writer.file.get())
        })?;
        Poll::Pending
    }

    /// Finishes `write`, unless a part of it is still to be sent.
    fn conclude(self, writer: &Writer, write: Ptr<Write>, outcome: Outcome) {
        let (len, is_withdrawn) = (writer.bytes.clear(), writer.is_withdrawn.take());
        let outcome = outcome.inspect(|sent| write.note_sent(sent.saturating_sub(writer.header_len.get())));
        let outcome = match outcome {
            Ok(sent) if sent == len => Ok(()),
            _ if is_withdrawn => Err(Error::ECANCELED),
            Ok(1..) if !self.is_ipc() => return,
            // Someone who shares the file has told it not to wait. The rest of a frame cannot be framed anew.
            Ok(_) => Err(Error::EAGAIN),
            Err(error) => Err(write_error(error)),
        };
        self.part::<Stream>().finish_write(write, outcome);
    }

    fn on_sent(self, done: Completion) {
        let (stream, connection) = (self.part::<Stream>(), self.connection.get().expect("it was writing"));
        let write = stream.first_queued().expect("a write stays queued while it is under way");
        let outcome =
            if connection.is_overlapped() { connection.writer.transfer.wait() } else { done.outcome };
        self.conclude(&connection.writer, write, outcome);
        if !connection.is_overlapped() && stream.is_reading() {
            // Reads get their turn now, or a run of writes would keep them from the file. The write's callback is
            // deferred first, in case one of theirs does not return.
            Channel::defer(stream);
            self.read_available();
        }
        if stream.state() != State::Closing {
            self.send_writes();
            stream.settle();
            self.await_data();
        }
    }
}

fn write_error(error: WindowsError) -> Error {
    match error.0 {
        ERROR_BROKEN_PIPE | ERROR_NO_DATA | ERROR_PIPE_NOT_CONNECTED => Error::EPIPE,
        _ => error.into(),
    }
}
