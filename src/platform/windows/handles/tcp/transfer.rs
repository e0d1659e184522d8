//! Connecting, reading and writing.
//!
//! An idle connection holds no buffer: it has a read of zero bytes under way, and asks the program for a buffer
//! when that ends. A write is first tried without waiting, and what does not fit becomes an operation.

use std::cell::Cell;
use std::ffi::c_int;

use windows_sys::Win32::Foundation::ERROR_CONNECTION_ABORTED;
use windows_sys::Win32::Networking::WinSock::{INVALID_SOCKET, WSAECONNABORTED, WSAEWOULDBLOCK};

use super::Tcp;
use crate::abi::*;
use crate::engine::{Flags, Handle};
use crate::handles::stream::{State, Stream, Write};
use crate::platform::Transport;
use crate::platform::windows::handles::Channel;
use crate::platform::windows::handles::channel::Device;
use crate::raw::{Buffer, Ptr};
use crate::sys::address::SocketAddress;
use crate::sys::operation::{Completion, Operation};
use crate::sys::{WindowsError, socket, tcp};

/// Keeps one fast peer from holding the loop.
const READS_PER_COMPLETION: usize = 32;

pub struct Transfers {
    connect: Operation,
    read: Operation,
    write: Operation,
    /// The program has cancelled the write that is under way.
    is_withdrawn: Cell<bool>,
}

impl Default for Transfers {
    fn default() -> Self {
        Self {
            connect: Operation::new(|done| done.handle.owner::<Tcp>().on_connected(done)),
            read: Operation::new(|done| done.handle.owner::<Tcp>().on_readable(done)),
            write: Operation::new(|done| done.handle.owner::<Tcp>().on_sent(done)),
            is_withdrawn: Cell::new(false),
        }
    }
}

impl Device for Ptr<Tcp> {
    fn os_handle(self) -> Result<uv_os_fd_t> {
        self.socket().map(socket::as_handle)
    }

    /// A read that is under way has taken nothing, so it can stay.
    fn set_reading(self, is_on: bool) {
        if is_on {
            self.await_data();
        }
    }

    fn send_queued(self) {
        let (stream, transfers) = (self.part::<Stream>(), self.transfers());
        while !transfers.write.is_pending()
            && let Some(write) = stream.first_queued()
        {
            let outcome = match tcp::send(self.socket.get(), write.unsent()) {
                Ok(sent) => Ok(write.note_sent(sent)),
                Err(error) if error.is(WSAEWOULDBLOCK) => {
                    tcp::start_send(&transfers.write, self.part(), self.target(), write.unsent())
                }
                Err(error) => Err(error),
            };
            if outcome.is_err() || write.unsent().is_empty() && !transfers.write.is_pending() {
                stream.finish_write(write, outcome.map_err(Error::from));
                Channel::defer(stream);
            }
        }
    }

    fn try_send(self, buffers: &[Buffer]) -> Result<usize> {
        Ok(tcp::send(self.socket()?, buffers)?)
    }

    fn withdraw(self, write: Ptr<Write>) -> bool {
        let transfers = self.transfers();
        let is_under_way =
            transfers.write.is_pending() && self.part::<Stream>().first_queued() == Some(write);
        if is_under_way {
            transfers.is_withdrawn.set(true);
            transfers.write.cancel();
        }
        !is_under_way
    }

    fn shut_down(self) -> Result<()> {
        Ok(tcp::shut_down_writing(self.socket()?)?)
    }

    fn close(self) {
        let Ok(socket) = self.socket() else { return };
        // Closing under a pending read would reset the connection, and lose what the peer has yet to read.
        let transfers = self.transfers();
        [&transfers.connect, &transfers.read, &transfers.write].map(Operation::cancel);
        self.listener.get().inspect(|listener| listener.cancel());
        socket::close(socket);
        self.socket.set(INVALID_SOCKET);
    }

    fn listen(self, backlog: c_int, on_connection: uv_connection_cb) -> Result<()> {
        self.start_listener(backlog, on_connection)
    }

    fn accept(self, client: Ptr<Handle>) -> Result<()> {
        self.hand_over_connection(client.downcast().ok_or(Error::EINVAL)?)
    }
}

impl Ptr<Tcp> {
    fn transfers(self) -> Ptr<Transfers> {
        self.transfers.get().expect("they are made with the socket")
    }

    pub(super) fn start_connect(self, peer: &SocketAddress) -> Result<()> {
        Ok(tcp::start_connect(&self.transfers().connect, self.part(), self.target(), peer)?)
    }

    fn on_connected(self, done: Completion) {
        let stream: Ptr<Stream> = self.part();
        if stream.state() == State::Closing {
            return;
        }
        let outcome = done.outcome.and_then(|_| tcp::finish_connect(self.socket.get()));
        match outcome {
            Ok(()) => self.stream.handle.set(super::CONNECTED, true),
            Err(_) => self.stream.handle.set(Flags::DUPLEX, false),
        }
        stream.connected(outcome.map_err(Error::from));
        if stream.state() == State::Open {
            self.send_queued();
            self.await_data();
            // A write that was cancelled meanwhile has yet to get its callback.
            Channel::defer(stream);
        }
    }

    fn await_data(self) {
        let (stream, read) = (self.part::<Stream>(), &self.transfers().read);
        if stream.is_reading() && stream.state() == State::Open && !read.is_pending() {
            tcp::start_empty_read(read, self.part(), self.target())
                .unwrap_or_else(|error| read.fail_later(self.part(), error));
        }
    }

    fn on_readable(self, done: Completion) {
        let stream: Ptr<Stream> = self.part();
        // The system also cancels an operation when the thread that started it ends.
        if done.outcome != Err(WindowsError::ABORTED) {
            let receive = |buffer: &Buffer| match tcp::receive(self.socket.get(), buffer) {
                // The failure of the empty read may be all that is heard of a reset.
                Ok(0) => done.outcome,
                Err(error) => Err(done.outcome.err().unwrap_or(error)),
                received => received,
            };
            (0..READS_PER_COMPLETION).all(|_| stream.read_with(|buffer| receive(buffer).map_err(read_error)));
        }
        self.await_data();
    }

    fn on_sent(self, done: Completion) {
        let stream: Ptr<Stream> = self.part();
        let write = stream.first_queued().expect("a write stays queued while it is under way");
        let is_withdrawn = self.transfers().is_withdrawn.take();
        match done.outcome.map(|sent| write.note_sent(sent)) {
            Ok(()) if write.unsent().is_empty() => stream.finish_write(write, Ok(())),
            Ok(()) if is_withdrawn => stream.finish_write(write, Err(Error::ECANCELED)),
            Ok(()) => {}
            Err(_) if stream.state() == State::Closing => stream.finish_write(write, Err(Error::ECANCELED)),
            Err(error) => stream.finish_write(write, Err(error.into())),
        }
        if stream.state() != State::Closing {
            self.send_queued();
            stream.settle();
        }
    }
}

/// Windows tells two kinds of reset apart, and programs know only one.
fn read_error(error: WindowsError) -> Error {
    if error.is(WSAECONNABORTED) || error.is(ERROR_CONNECTION_ABORTED) {
        Error::ECONNRESET
    } else {
        error.into()
    }
}
