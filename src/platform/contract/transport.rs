//! The part of a stream that talks to the system.

use std::ffi::c_int;

use crate::abi::{Error, Result, uv_connection_cb, uv_os_fd_t};
use crate::engine::Handle;
use crate::handles::stream::{Stream, Write};
use crate::raw::{Buffer, Ptr};

/// The stream decides what happens and in which order, and gives these commands. None of them runs a callback.
///
/// The transport answers from the loop, through [`Ptr<Stream>`]'s `connected`, `announce_connection`,
/// `read_with`, `finish_write` and `settle`.
pub trait Transport {
    /// What libuv answers to a write on a stream that is not open.
    const WRITE_WITHOUT_HANDLE: Error = Error::EBADF;
    /// What libuv answers to `uv_try_write` before the connect callback.
    const TRY_WRITE_WHILE_CONNECTING: Error = Error::EAGAIN;

    /// `EBADF` if it has none.
    fn os_handle(&self) -> Result<uv_os_fd_t>;

    /// A connection is being made. Call `connected` when its outcome is known.
    fn await_connection(stream: Ptr<Stream>);

    /// While this is on, call `read_with` whenever there is something to read.
    fn set_reading(stream: Ptr<Stream>, is_on: bool);

    /// Send the stream's queued writes, calling `finish_write` for each and later `settle`. `at_once` says that
    /// the queue was empty, so that the new bytes should be on their way when this returns.
    fn send_queued(stream: Ptr<Stream>, at_once: bool);

    /// Sends what fits now, with `passed` attached to the first byte.
    fn try_send(stream: Ptr<Stream>, buffers: &[Buffer], passed: Option<Ptr<Handle>>) -> Result<usize>;

    /// Stops sending `write`. False if the system still has its buffers, and `finish_write` is yet to come.
    fn withdraw(write: Ptr<Write>) -> bool;

    /// Call `settle` in the next pending phase, or `connected` if the stream is connecting.
    fn defer(stream: Ptr<Stream>);

    /// Comes before `shut_down`. False if the system has yet to deliver some bytes: call `settle` when it has.
    fn flush(_stream: Ptr<Stream>) -> bool {
        true
    }

    fn shut_down(stream: Ptr<Stream>) -> Result<()>;

    /// The descriptor is about to be given to the program or to another process, which may write to it.
    fn expose(_stream: Ptr<Stream>) {}

    /// One that has operations to wait for may delay the handle's close callback.
    fn close(stream: Ptr<Stream>);

    /// How many threads send on behalf of loops.
    fn writer_threads() -> usize {
        0
    }

    fn set_writer_threads(threads: usize) -> Result<()> {
        if threads == 0 { Ok(()) } else { Err(Error::ENOTSUP) }
    }

    /// The process is ending: returns when the system has every byte that a stream has accepted.
    fn finish_sending() {}
}

/// What the API offers for any stream, but each kind of stream does in its own way.
pub trait AnyStream {
    fn listen(self, backlog: c_int, on_connection: uv_connection_cb) -> Result<()>;

    /// Gives `client` the announced connection or the next passed handle, which is closed if it cannot take it.
    fn accept(self, client: Ptr<Handle>) -> Result<()>;

    /// Whether `passed` can be sent over this stream.
    fn check_passable(self, passed: Ptr<Handle>) -> Result<()>;

    fn set_blocking(self, blocking: bool) -> Result<()>;
}
