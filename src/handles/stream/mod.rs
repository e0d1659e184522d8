//! What TCP, pipe and TTY handles do, on every system: one state machine over a [`Transport`].
//!
//! | [`State`] | Entered by | Writes | Left by |
//! |---|---|---|---|
//! | `Connecting` | `uv_tcp_connect`, `uv_pipe_connect` | Are held back | [`Ptr::connected`] |
//! | `Listening` | `uv_listen` | | Closing |
//! | `Open` | Anything else | Go out in order | Any of the others |
//! | `Closing` | `uv_close` | Are cancelled | The close callback |
//!
//! An open stream reads or not, independently of its writes. Each write moves from `queued` to `finished`, and
//! gets its callback from there. The rules that libuv's documentation and tests set for callbacks:
//!
//! - None runs inside the call that started its request.
//! - A connect's comes first, then those of writes in the order that they finished, then the shutdown's, and the
//!   close callback last.
//! - Any of them may stop, close or write to the stream, so the state is read anew after each.

mod connect;
mod read;
mod shutdown;
mod write;

use std::cell::Cell;
use std::ffi::c_int;

pub use connect::Connect;
pub use shutdown::Shutdown;
pub use write::Write;

use crate::abi::*;
use crate::engine::{Flags, Handle, HandleKind, Loop};
use crate::platform::{SystemTransport, Transport};
use crate::raw::{Embeds, List, Ptr, embeds};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Connecting,
    Listening,
    Open,
    Closing,
}

#[repr(C)]
pub struct Stream {
    pub handle: Handle,
    /// Bytes not yet written, including those of failed writes until their callbacks.
    pub write_queue_size: Cell<usize>,
    pub on_alloc: Cell<uv_alloc_cb>,
    /// Set while the stream is reading.
    pub on_read: Cell<uv_read_cb>,
    /// `reqs_pending`, where libuv's tests read how many accepts a listener has under way.
    #[cfg(windows)]
    pub accepts_pending: Cell<u32>,
    connect: Cell<Option<Ptr<Connect>>>,
    shutdown: Cell<Option<Ptr<Shutdown>>>,
    pub transport: SystemTransport,
    queued: List<Write>,
    /// Sent, failed or cancelled, and waiting for their callbacks.
    finished: List<Write>,
    /// Set once the stream is listening.
    on_connection: Cell<uv_connection_cb>,
}

embeds!(Stream, handle: Handle, kind UV_TCP | UV_NAMED_PIPE | UV_TTY);
embeds!(Stream, transport: SystemTransport);

impl Stream {
    pub fn new(handle: Handle, transport: SystemTransport) -> Self {
        Self {
            handle,
            write_queue_size: Cell::new(0),
            on_alloc: Cell::new(None),
            on_read: Cell::new(None),
            #[cfg(windows)]
            accepts_pending: Cell::new(0),
            connect: Cell::new(None),
            shutdown: Cell::new(None),
            transport,
            queued: List::new(),
            finished: List::new(),
            on_connection: Cell::new(None),
        }
    }

    /// The stream that `handle` is, if it is one.
    #[cfg_attr(windows, allow(dead_code))]
    pub fn of(handle: Ptr<Handle>) -> Option<Ptr<Self>> {
        <Self as Embeds<Handle>>::may_own(&handle).then(|| handle.owner())
    }

    /// The state is not stored: it follows from the requests and callbacks that the stream holds.
    #[inline]
    pub fn state(&self) -> State {
        if self.handle.is_closing() {
            State::Closing
        } else if self.connect.get().is_some() {
            State::Connecting
        } else if self.on_connection.get().is_some() {
            State::Listening
        } else {
            State::Open
        }
    }

    #[inline]
    pub fn event_loop(&self) -> Ptr<Loop> {
        self.handle.event_loop
    }
}

impl Ptr<Stream> {
    /// Called once the system is listening.
    pub fn start_listening(self, on_connection: uv_connection_cb) {
        extern "C-unwind" fn ignore(_: *mut uv_stream_t, _: c_int) {}

        self.on_connection.set(on_connection.or(Some(ignore)));
        self.handle.set(Flags::BOUND, true);
        self.handle.activate();
    }

    /// From the transport, which keeps the connection until `uv_accept`.
    pub fn announce_connection(self, outcome: Result<()>) {
        if let Some(on_connection) = self.on_connection.get() {
            self.handle.invoke(on_connection, (self.as_c(), Error::status(outcome)));
        }
    }

    /// From the transport: runs the callbacks of finished writes, and then shuts down if that is all that is left.
    #[inline]
    pub fn settle(self) {
        self.report_writes();
        if self.queued.is_empty() && self.finished.is_empty() {
            self.finish_shutdown();
        }
    }
}

/// A kind of handle that is a [`Stream`].
pub trait StreamKind: Embeds<Stream> + Embeds<Handle> + Sized {
    const TYPE: HandleType;

    /// Called by `uv_close`, while the transport is still open.
    fn before_closing(&self) {}

    /// Called just before the close callback, when every request has had its own.
    fn after_closing(&self) {}
}

impl<T: StreamKind> HandleKind for T {
    const TYPE: HandleType = <T as StreamKind>::TYPE;

    fn close(this: Ptr<Self>) {
        this.before_closing();
        let stream: Ptr<Stream> = this.part();
        stream.stop_reading();
        stream.handle.set(Flags::DUPLEX, false);
        SystemTransport::close(stream);
    }

    fn finish_closing(this: Ptr<Self>) {
        let stream: Ptr<Stream> = this.part();
        stream.report_connect(Err(Error::ECANCELED));
        stream.cancel_queued_writes();
        stream.settle();
        this.after_closing();
    }

    fn fd(this: Ptr<Self>) -> Result<uv_os_fd_t> {
        SystemTransport::expose(this.part());
        this.part::<Stream>().transport.os_handle()
    }
}
