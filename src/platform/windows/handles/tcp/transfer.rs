//! Connecting, reading and writing.
//!
//! An idle connection holds no buffer: it has a read of zero bytes under way, and asks the program for a buffer
//! when that ends. A write is first tried without waiting, and what does not fit becomes an overlapped send.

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
use crate::platform::windows::proactor::Deferred;
use crate::raw::{Buffer, Ptr, embeds};
use crate::sys::address::SocketAddress;
use crate::sys::operation::{Completion, Operation};
use crate::sys::{WindowsError, socket, tcp};

/// Keeps one fast peer from holding the loop.
const READS_PER_COMPLETION: usize = 32;

#[repr(C)]
pub struct Transfers {
    connect: Operation,
    read: Operation,
    write: Operation,
    /// The program has cancelled the write that is under way.
    is_withdrawn: Cell<bool>,
    /// Due during a callback after which there is more to start, in case it throws or runs the loop again.
    resume: Deferred,
    /// Set when `resume` is due.
    tcp: Cell<Option<Ptr<Tcp>>>,
}

embeds!(Transfers, resume: Deferred);

impl Default for Transfers {
    fn default() -> Self {
        Self {
            connect: Operation::new(|done| done.handle.owner::<Tcp>().on_connected(done)),
            read: Operation::new(|done| done.handle.owner::<Tcp>().on_readable(done)),
            write: Operation::new(|done| done.handle.owner::<Tcp>().on_sent(done)),
            is_withdrawn: Cell::new(false),
            resume: Deferred::new(|it| it.owner::<Self>().tcp.get().into_iter().for_each(Ptr::<Tcp>::resume)),
            tcp: Cell::new(None),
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
        let (stream, operation) = (self.part::<Stream>(), &self.transfers().write);
        while !operation.is_pending()
            && let Some(write) = stream.first_queued()
        {
            let outcome = match tcp::send(self.socket.get(), write.unsent()) {
                Err(error) if error.is(WSAEWOULDBLOCK) => {
                    tcp::start_send(operation, self.part(), self.target(), write.unsent())
                }
                sent => sent.map(|count| write.note_sent(count)),
            };
            if outcome.is_err() || write.unsent().is_empty() && !operation.is_pending() {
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
        for operation in [&transfers.connect, &transfers.read, &transfers.write] {
            operation.cancel();
        }
        transfers.resume.cancel();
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
        let socket = self.socket.get();
        let outcome = socket::outcome_of(done, socket).and_then(|_| tcp::finish_connect(socket));
        match outcome {
            Ok(()) => self.stream.handle.set(super::CONNECTED, true),
            Err(_) => self.stream.handle.set(Flags::DUPLEX, false),
        }
        self.resume_after(|| stream.connected(outcome.map_err(Error::from)));
        // A write that was cancelled meanwhile has yet to get its callback.
        Channel::defer(stream);
    }

    fn resume_after(self, callbacks: impl FnOnce()) {
        let transfers = self.transfers();
        transfers.tcp.set(Some(self));
        self.stream.event_loop().defer(&transfers.resume);
        callbacks();
        transfers.resume.cancel();
        self.resume();
    }

    fn resume(self) {
        if self.stream.state() == State::Open {
            self.send_queued();
            self.await_data();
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
        if done.outcome == Err(WindowsError::ABORTED) || !stream.is_reading() {
            return self.resume();
        }
        let empty_read = socket::outcome_of(done, self.socket.get());
        let receive = |buffer: &Buffer| match tcp::receive(self.socket.get(), buffer) {
            // The failure of the empty read may be all that is heard of a reset.
            Ok(0) => empty_read,
            Err(error) => Err(empty_read.err().unwrap_or(error)),
            received => received,
        };
        let read = |_| stream.read_with(|buffer| receive(buffer).map_err(read_error));
        self.resume_after(|| _ = (0..READS_PER_COMPLETION).all(read));
    }

    fn on_sent(self, done: Completion) {
        let stream: Ptr<Stream> = self.part();
        let write = stream.first_queued().expect("a write stays queued while it is under way");
        let is_closing = stream.state() == State::Closing;
        let is_given_up = self.transfers().is_withdrawn.take() || is_closing;
        write.note_sent(done.operation.bytes_moved());
        match socket::outcome_of(done, self.socket.get()) {
            Ok(_) if write.unsent().is_empty() => stream.finish_write(write, Ok(())),
            _ if is_given_up => stream.finish_write(write, Err(Error::ECANCELED)),
            Ok(_) => {}
            Err(error) => stream.finish_write(write, Err(error.into())),
        }
        if !is_closing {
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
