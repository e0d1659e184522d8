//! What TCP, pipe and TTY handles share.

mod connect;
mod listen;
mod overload;
mod read;
mod shutdown;
mod write;

use std::cell::Cell;
use std::ffi::c_int;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd, RawFd};

pub use connect::Connect;
pub use shutdown::Shutdown;
pub use write::Write;

use super::pipe::Pipe;
use super::tcp::Tcp;
use crate::abi::{Error, HandleType, Result, uv_alloc_cb, uv_connection_cb, uv_read_cb};
use crate::engine::{Flags, Handle, HandleKind, IoWatcher, Loop};
use crate::raw::{Embeds, List, Ptr, embeds};
use crate::sys::{self, Ready};

/// Writes wait for room instead of queuing. libuv's tests read this bit.
pub const BLOCKING_WRITES: Flags = Flags(0x10_0000);
/// The descriptor became blocking when a child was given it. Its calls must still not wait.
pub const LENT: Flags = Flags(0x800_0000);
/// The descriptor was made here, so it is none of the standard three even if it has the number of one.
pub const MADE_HERE: Flags = Flags(0x1000_0000);
pub const DUPLEX: Flags = Flags(Flags::READABLE.0 | Flags::WRITABLE.0);

const LISTENING: Flags = Flags(0x40);
const SHUT_DOWN: Flags = Flags(0x200);

#[repr(C)]
pub struct Stream {
    pub handle: Handle,
    /// Bytes not yet written, including those of failed writes until their callbacks.
    pub write_queue_size: Cell<usize>,
    pub on_alloc: Cell<uv_alloc_cb>,
    pub on_read: Cell<uv_read_cb>,
    connecting: Cell<Option<Ptr<Connect>>>,
    shutting_down: Cell<Option<Ptr<Shutdown>>>,
    pub watcher: IoWatcher,
    unwritten: List<Write>,
    /// Finished or failed, and waiting for their callbacks.
    written: List<Write>,
    on_connection: Cell<uv_connection_cb>,
    /// A failure of `bind`, which libuv reports from the next call instead.
    pub delayed_error: Cell<Option<Error>>,
    /// What `uv_accept` takes next: a connection, or a descriptor that came over an IPC pipe.
    arrived: Cell<Option<OwnedFd>>,
}

embeds!(Stream, handle: Handle);
embeds!(Stream, watcher: IoWatcher);

impl Stream {
    pub fn new(handle: Handle) -> Self {
        Self {
            handle,
            write_queue_size: Cell::new(0),
            on_alloc: Cell::new(None),
            on_read: Cell::new(None),
            connecting: Cell::new(None),
            shutting_down: Cell::new(None),
            watcher: IoWatcher::new(|watcher, ready| watcher.owner::<Self>().on_ready(ready)),
            unwritten: List::new(),
            written: List::new(),
            on_connection: Cell::new(None),
            delayed_error: Cell::new(None),
            arrived: Cell::new(None),
        }
    }

    #[inline]
    pub fn fd(&self) -> Result<RawFd> {
        self.watcher.fd()
    }

    #[inline]
    fn event_loop(&self) -> Ptr<Loop> {
        self.handle.event_loop
    }

    /// Takes over `fd` if it succeeds, and sets `flags`. A stream that is not yet adopted may use this.
    pub fn open(&self, fd: RawFd, flags: Flags) -> Result<()> {
        self.handle.ensure_open()?;
        if self.fd().is_ok_and(|current| current != fd) {
            return Err(Error::EBUSY);
        }
        if self.handle.kind == HandleType::UV_TCP {
            Ptr::to(self).owner::<Tcp>().apply_remembered_options(fd)?;
        }
        self.event_loop().attach(&self.watcher, fd)?;
        self.handle.set(flags, true);
        Ok(())
    }

    /// As [`Self::open`], for a socket of our own, which is closed on failure.
    pub fn open_socket(&self, socket: OwnedFd, flags: Flags) -> Result<RawFd> {
        self.open(socket.as_raw_fd(), flags | MADE_HERE).map(|()| socket.into_raw_fd())
    }

    /// As [`Self::open`], for a descriptor of the caller's, which becomes non-blocking.
    pub fn open_foreign(&self, fd: RawFd, flags: Flags) -> Result<()> {
        if self.event_loop().is_watching(fd) {
            return Err(Error::EEXIST);
        }
        self.open_nonblocking(fd, flags)
    }

    /// As [`Self::open_foreign`], even if the loop is watching `fd`.
    pub fn open_nonblocking(&self, fd: RawFd, flags: Flags) -> Result<()> {
        sys::fd::set_nonblocking(fd, true)?;
        self.open(fd, flags)
    }

    /// The stream that `handle` is, if it is one.
    pub fn of(handle: Ptr<Handle>) -> Option<Ptr<Self>> {
        matches!(handle.kind, HandleType::UV_TCP | HandleType::UV_NAMED_PIPE | HandleType::UV_TTY)
            .then(|| handle.owner())
    }

    pub fn set_blocking(&self, blocking: bool) -> Result<()> {
        sys::fd::set_nonblocking(self.fd()?, !blocking).map(|()| self.handle.set(LENT, false))
    }

    #[inline]
    fn message_flags(&self) -> c_int {
        if self.handle.has(LENT) { libc::MSG_DONTWAIT } else { 0 }
    }
}

/// What a descriptor with these status flags can be used for.
pub fn directions_of(status_flags: c_int) -> Flags {
    match status_flags & libc::O_ACCMODE {
        libc::O_RDONLY => Flags::READABLE,
        libc::O_WRONLY => Flags::WRITABLE,
        _ => DUPLEX,
    }
}

impl Ptr<Stream> {
    #[inline]
    fn is_ipc(self) -> bool {
        self.handle.kind == HandleType::UV_NAMED_PIPE && self.owner::<Pipe>().is_ipc()
    }

    #[inline]
    fn on_ready(self, ready: Ready) {
        if self.handle.has(LISTENING) && self.connecting.get().is_none() {
            return self.accept_connection();
        }
        if self.connecting.get().is_some() {
            return self.finish_connecting();
        }
        if ready.intersects(Ready::READ | Ready::ERROR | Ready::HANGUP) {
            self.read();
        }
        if ready.intersects(Ready::WRITE | Ready::ERROR | Ready::HANGUP) && !self.handle.is_closing() {
            self.write_queued();
            self.report_writes();
            if self.unwritten.is_empty() {
                self.event_loop().unwatch(&self.watcher, Ready::WRITE);
                self.finish_shutdown();
            }
        }
    }
}

/// A kind of handle that is a [`Stream`].
pub trait StreamKind: Embeds<Stream> + Embeds<Handle> + Sized {
    const TYPE: HandleType;

    /// Called by `uv_close`, while the descriptor is still open.
    fn before_closing(&self) {}
}

impl<T: StreamKind> HandleKind for T {
    const TYPE: HandleType = <T as StreamKind>::TYPE;

    fn close(this: Ptr<Self>) {
        this.before_closing();
        let stream: Ptr<Stream> = this.part();
        stream.stop_reading();
        stream.handle.set(DUPLEX, false);
        match stream.event_loop().detach(&stream.watcher) {
            Some(fd) if stream.handle.has(MADE_HERE) => _ = sys::fs::close(fd),
            Some(fd) => sys::fd::close_unless_stdio(fd),
            None => {}
        }
        stream.arrived.take();
    }

    fn finish_closing(this: Ptr<Self>) {
        let stream: Ptr<Stream> = this.part();
        stream.report_connect(Err(Error::ECANCELED));
        stream.cancel_writes();
        stream.finish_shutdown();
    }

    fn fd(this: Ptr<Self>) -> Result<RawFd> {
        this.part::<Stream>().fd()
    }
}
