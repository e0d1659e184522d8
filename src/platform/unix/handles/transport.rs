//! A stream's transport: a non-blocking descriptor, read and written when the reactor finds it ready.

use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd, RawFd};

use crate::abi::{Error, Result, UV_TCP};
use crate::engine::{Flags, Handle};
use crate::handles::stream::{State, Stream, Write};
use crate::platform::Transport;
use crate::platform::unix::poller::Ready;
use crate::platform::unix::reactor::IoWatcher;
use crate::platform::unix::writers;
use crate::raw::{Buffer, Ptr, embeds};
use crate::sys;

/// The descriptor was made here, so it is none of the standard three even if it has the number of one.
pub const MADE_HERE: Flags = Flags::private(0);
/// The descriptor became blocking when a child was given it. Its calls must still not wait.
pub const LENT: Flags = Flags::private(1);

/// Keeps one fast peer or one long queue from holding the loop.
const CALLS_PER_EVENT: usize = 32;

#[repr(C)]
pub struct Descriptor {
    pub watcher: IoWatcher,
    /// What a listener has announced, until `uv_accept`.
    pub(super) connection: Cell<Option<OwnedFd>>,
}

embeds!(Descriptor, watcher: IoWatcher);

/// How a kind of stream reads.
pub trait Receive {
    #[inline]
    fn receive(stream: Ptr<Stream>, buffer: &Buffer) -> Result<usize> {
        stream.read_bytes(buffer)
    }
}

impl Descriptor {
    pub fn new<Kind: Receive>() -> Self {
        let on_ready = |watcher: Ptr<IoWatcher>, ready| {
            watcher.owner::<Self>().owner::<Stream>().on_ready::<Kind>(ready)
        };
        Self { watcher: IoWatcher::new(on_ready), connection: Cell::new(None) }
    }
}

impl Transport for Descriptor {
    #[inline]
    fn os_handle(&self) -> Result<RawFd> {
        self.watcher.fd()
    }

    fn await_connection(stream: Ptr<Stream>) {
        stream.set_interest(Ready::WRITE, true);
    }

    fn set_reading(stream: Ptr<Stream>, is_on: bool) {
        stream.set_interest(Ready::READ, is_on);
    }

    #[inline]
    fn send_queued(stream: Ptr<Stream>, at_once: bool) {
        if at_once { stream.write_queued() } else { stream.set_interest(Ready::WRITE, true) }
    }

    #[inline]
    fn try_send(stream: Ptr<Stream>, buffers: &[Buffer], passed: Option<Ptr<Handle>>) -> Result<usize> {
        let fd = stream.fd()?;
        if stream.may_offload() && stream.offload(fd, buffers)? {
            return Ok(Buffer::total_len(buffers));
        }
        let sent = match passed {
            Some(passed) => sys::send_with_descriptor(fd, buffers, passed.fd()?, stream.message_flags()),
            None if stream.handle.has(LENT) => sys::lending::write(fd, buffers),
            None if stream.handle.kind == UV_TCP => {
                stream.event_loop().observe_send(|| sys::fd::write(fd, buffers))
            }
            None => sys::fd::write(fd, buffers),
        };
        sent.map_err(|error| if error == Error::ENOBUFS { Error::EAGAIN } else { error })
    }

    /// The kernel keeps no hold on a buffer between calls.
    fn withdraw(_: Ptr<Write>) -> bool {
        true
    }

    #[inline]
    fn defer(stream: Ptr<Stream>) {
        stream.event_loop().defer(&stream.transport.watcher);
    }

    fn flush(stream: Ptr<Stream>) -> bool {
        stream.flush_outbox(false) || {
            stream.set_interest(Ready::WRITE, true);
            false
        }
    }

    fn shut_down(stream: Ptr<Stream>) -> Result<()> {
        stream.outbox_error()?;
        sys::socket::shut_down_writing(stream.fd()?)
    }

    fn expose(stream: Ptr<Stream>) {
        stream.stop_offloading();
    }

    fn close(stream: Ptr<Stream>) {
        stream.close_outbox();
        match stream.event_loop().detach(&stream.transport.watcher) {
            Some(fd) if stream.handle.has(MADE_HERE) => _ = sys::fs::close(fd),
            Some(fd) => sys::fd::close_unless_stdio(fd),
            None => {}
        }
        stream.transport.connection.take();
    }

    fn writer_threads() -> usize {
        writers::threads()
    }

    fn set_writer_threads(threads: usize) -> Result<()> {
        writers::set_threads(threads)
    }

    fn finish_sending() {
        writers::shut_down();
    }
}

/// Opening. A stream that is not yet in its place may use these.
impl Stream {
    #[inline]
    pub(super) fn fd(&self) -> Result<RawFd> {
        self.transport.watcher.fd()
    }

    pub(super) fn ensure_can_open(&self, fd: RawFd) -> Result<()> {
        self.handle.ensure_open()?;
        if self.fd().is_ok_and(|current| current != fd) { Err(Error::EBUSY) } else { Ok(()) }
    }

    /// Takes over `fd` if it succeeds, and sets `flags`.
    pub(super) fn open(&self, fd: RawFd, flags: Flags) -> Result<()> {
        self.ensure_can_open(fd)?;
        self.event_loop().attach(&self.transport.watcher, fd)?;
        self.handle.set(flags, true);
        Ok(())
    }

    /// As [`Self::open`], for a descriptor of our own, which is closed on failure.
    pub(super) fn open_owned(&self, fd: OwnedFd, flags: Flags) -> Result<RawFd> {
        self.open(fd.as_raw_fd(), flags | MADE_HERE).map(|()| fd.into_raw_fd())
    }

    /// Comes before opening a descriptor of the caller's.
    pub(super) fn prepare_foreign(&self, fd: RawFd) -> Result<()> {
        if self.event_loop().is_watching(fd) {
            Err(Error::EEXIST)
        } else {
            sys::fd::set_nonblocking(fd, true)
        }
    }
}

/// What a descriptor with these status flags can be used for.
pub fn directions_of(status_flags: c_int) -> Flags {
    match status_flags & libc::O_ACCMODE {
        libc::O_RDONLY => Flags::READABLE,
        libc::O_WRONLY => Flags::WRITABLE,
        _ => Flags::DUPLEX,
    }
}

impl Ptr<Stream> {
    #[inline]
    pub(super) fn set_interest(self, interest: Ready, is_on: bool) {
        let (event_loop, watcher) = (self.event_loop(), &self.transport.watcher);
        if is_on { event_loop.watch(watcher, interest) } else { event_loop.unwatch(watcher, interest) }
    }

    #[inline]
    pub(super) fn message_flags(self) -> c_int {
        if self.handle.has(LENT) { sys::DONT_WAIT } else { 0 }
    }

    #[inline]
    pub(super) fn read_bytes(self, buffer: &Buffer) -> Result<usize> {
        if self.handle.has(LENT) {
            sys::lending::read(self.fd()?, buffer)
        } else {
            sys::fd::read(self.fd()?, buffer)
        }
    }

    #[inline]
    fn on_ready<Kind: Receive>(self, ready: Ready) {
        match self.state() {
            State::Connecting => self.finish_connecting(),
            State::Listening => self.take_connection(),
            State::Open => self.transfer::<Kind>(ready),
            State::Closing => {}
        }
    }

    fn finish_connecting(self) {
        let socket_error =
            || sys::check_returned(sys::socket::option(self.fd()?, libc::SOL_SOCKET, libc::SO_ERROR)?);
        let outcome = self.early_connect_error().map_or_else(socket_error, Err);
        if outcome.is_err() || !self.has_writes() {
            self.set_interest(Ready::WRITE, false);
        }
        self.connected(outcome);
    }

    #[inline]
    fn transfer<Kind: Receive>(self, ready: Ready) {
        // The call that an error or a hang-up prompts finds out what happened.
        let is_ready_to = |direction: Ready| ready.intersects(direction | Ready::ERROR | Ready::HANGUP);
        if is_ready_to(Ready::READ) {
            // Whatever follows a short read, even the end, is reported by the next poll.
            (0..CALLS_PER_EVENT).all(|_| self.read_with(|buffer| Kind::receive(self, buffer)));
        }
        if is_ready_to(Ready::WRITE) && self.state() != State::Closing {
            self.write_queued();
            self.settle();
            // The shutdown's callback may have begun a new connection, which waits for the same event. So does
            // a shutdown that is still held back.
            if self.first_queued().is_none() && self.state() != State::Connecting && !self.is_shutting_down()
            {
                self.set_interest(Ready::WRITE, false);
            }
        }
    }

    #[inline]
    fn write_queued(self) {
        for _ in 0..CALLS_PER_EVENT {
            let Some(write) = self.first_queued() else { return };
            let outcome = self.write_out(write);
            if outcome == Err(Error::EAGAIN) {
                break;
            }
            self.finish_write(write, outcome);
            Descriptor::defer(self);
            if outcome.is_err() {
                return self.set_interest(Ready::WRITE, false);
            }
        }
        if self.first_queued().is_some() {
            self.set_interest(Ready::WRITE, true);
        }
    }

    /// `EAGAIN` if some of it has to wait.
    #[inline]
    fn write_out(self, write: Ptr<Write>) -> Result<()> {
        loop {
            match Descriptor::try_send(self, write.unsent(), write.passed.get()) {
                Ok(sent) => {
                    write.note_sent(sent);
                    if write.unsent().is_empty() {
                        return Ok(());
                    }
                }
                Err(Error::EAGAIN) => {}
                Err(error) => return Err(error),
            }
            if !self.handle.has(Flags::BLOCKING_WRITES) {
                return Err(Error::EAGAIN);
            }
            sys::fd::wait_until_writable(self.fd()?)?;
        }
    }
}
