//! Reading.
//!
//! An idle pipe holds no buffer: it has a read of zero bytes under way, on a thread if need be. When that ends, the
//! loop reads what is there into the program's buffers. So bytes leave the pipe only for a callback, and after
//! `uv_read_stop` all the rest is still there for whoever reads next, such as a child that inherits it.

use std::cell::Cell;

use windows_sys::Win32::Foundation::{ERROR_BROKEN_PIPE, ERROR_MORE_DATA, HANDLE};

use super::Pipe;
use super::connection::{Connection, Mode};
use crate::abi::{Error, Result};
use crate::handles::stream::{State, Stream};
use crate::raw::{Buffer, Ptr, embeds};
use crate::sys::WindowsError;
use crate::sys::operation::{Completion, Operation, Target};
use crate::sys::pipe::{self, Room, Transfer};

/// Keeps one fast peer from holding the loop.
const READS_PER_COMPLETION: usize = 32;

#[repr(C)]
pub struct Reader {
    /// Ends when there is something to read.
    operation: Operation,
    /// For the thread.
    file: Cell<HANDLE>,
    transfer: Transfer,
}

embeds!(Reader, operation: Operation);

impl Default for Reader {
    fn default() -> Self {
        Self {
            operation: Operation::new(|done| done.handle.owner::<Pipe>().on_readable(done)),
            file: Cell::default(),
            transfer: Transfer::default(),
        }
    }
}

impl Reader {
    pub fn cancel(&self) {
        self.operation.cancel();
    }
}

impl Connection {
    /// How many bytes can be read without blocking, or `EOF`.
    pub fn available(&self) -> Result<usize> {
        match self.mode.get() {
            _ if self.is_occupied() => Ok(0),
            Mode::Disk => Ok(usize::MAX),
            _ => pipe::available(self.file()).map_err(read_error),
        }
    }

    /// Reads bytes that [`Self::available`] has just counted. `EAGAIN` if there are none after all.
    pub fn read(&self, room: Room) -> Result<usize> {
        let outcome = match self.mode.get() {
            Mode::Overlapped(_) => self.reader.transfer.read(self.file(), room),
            Mode::Synchronous | Mode::Disk => pipe::read_blocking(self.file(), room),
        };
        match outcome.map_err(read_error)? {
            0 if self.mode.get() == Mode::Disk => Err(Error::EOF),
            0 => Err(Error::EAGAIN),
            count => Ok(count),
        }
    }

    /// The same, after the program's `alloc_cb`, which may have started a write or read from the pipe itself.
    fn read_into(&self, buffer: &Buffer, at_most: usize) -> Result<usize> {
        self.make_way();
        if !self.is_overlapped() && self.available()? == 0 {
            return Err(Error::EAGAIN);
        }
        self.read(Room::in_buffer(buffer, at_most))
    }
}

impl Ptr<Pipe> {
    pub(super) fn await_data(self) {
        let Some(connection) = self.reading_connection() else { return };
        connection.ending.restart_timer();
        let (Reader { operation, file, .. }, handle) = (&connection.reader, self.part());
        if operation.is_pending() || connection.is_occupied() {
            return;
        }
        file.set(connection.file());
        let started = match connection.mode.get() {
            Mode::Overlapped(route) => {
                pipe::start_empty_read(operation, handle, Target { file: file.get(), route })
            }
            Mode::Synchronous => operation.start_on_thread(handle, |operation| {
                pipe::read_blocking(operation.owner::<Reader>().file.get(), Room::in_slice(&mut []))
            }),
            Mode::Disk => {
                operation.await_post(handle);
                return operation.post(Ok(0));
            }
        };
        started.unwrap_or_else(|error| operation.fail_later(handle, error));
    }

    /// A blocked read would keep every other process that shares the file from using it.
    pub(super) fn stop_awaiting_data(self) {
        if let Some(connection) = self.connection.get() {
            connection.reader.cancel();
            connection.ending.stop_timer();
        }
    }

    fn reading_connection(self) -> Option<Ptr<Connection>> {
        let stream: Ptr<Stream> = self.part();
        self.open_connection().filter(|_| stream.is_reading() && stream.state() == State::Open)
    }

    fn on_readable(self, done: Completion) {
        match done.outcome {
            Err(WindowsError::ABORTED) => {}
            Err(error) if !error.is(ERROR_MORE_DATA) => _ = self.report_read(|_| Err(read_error(error))),
            _ => self.read_available(),
        }
        self.await_data();
    }

    pub(super) fn read_available(self) {
        (0..READS_PER_COMPLETION).all(|_| self.reading_connection().is_some_and(|it| self.read_once(&it)));
    }

    /// Returns whether there is more. Bytes that have come meanwhile will end the next wait at once.
    fn read_once(self, connection: &Connection) -> bool {
        // A callback that stopped and started the stream has set a thread waiting again.
        connection.make_way();
        let taken = connection
            .available()
            .and_then(|available| Ok((1..available).contains(&self.take(connection, available)?)));
        if let Err(error) = taken
            && error != Error::EAGAIN
        {
            self.report_read(|_| Err(error));
        }
        taken == Ok(true)
    }

    /// Reads some of the `available` bytes, and returns how many. An error is yet to be reported.
    fn take(self, connection: &Connection, available: usize) -> Result<usize> {
        Ok(match connection.ipc.payload_left() {
            _ if available == 0 => 0,
            _ if !self.is_ipc() => self.report_read(|buffer| connection.read_into(buffer, available)),
            0 => connection.read_frame_header(available)?,
            left => self.report_read(|buffer| {
                let read = connection.read_into(buffer, available.min(left));
                read.inspect(|&count| connection.ipc.note_read(count))
            }),
        })
    }

    /// Runs the program's callbacks, and returns how many bytes `receive` gave it.
    pub(super) fn report_read(self, receive: impl FnOnce(&Buffer) -> Result<usize>) -> usize {
        let mut given = 0;
        self.part::<Stream>().read_with(|buffer| match receive(buffer) {
            Err(Error::EOF) => Ok(0),
            received => received.inspect(|&count| given = count),
        });
        given
    }
}

fn read_error(error: WindowsError) -> Error {
    if error.is(ERROR_BROKEN_PIPE) { Error::EOF } else { error.into() }
}
