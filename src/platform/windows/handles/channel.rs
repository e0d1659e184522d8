//! A stream's transport. Sockets, pipes and the console share no calls here, so each is a [`Device`] of its own.

use std::ffi::c_int;

use super::{Pipe, Tcp, Tty};
use crate::abi::*;
use crate::engine::Handle;
use crate::handles::stream::{State, Stream, Write};
use crate::platform::windows::proactor::Deferred;
use crate::platform::{AnyStream, Transport};
use crate::raw::{Buffer, Ptr, embeds};

/// One kind of stream. [`Transport`] and [`AnyStream`] say what each method does.
pub trait Device: Copy {
    fn os_handle(self) -> Result<uv_os_fd_t>;

    fn set_reading(self, is_on: bool);

    /// Starts on the first queued write, unless one is under way.
    fn send_queued(self);

    fn try_send(self, buffers: &[Buffer]) -> Result<usize>;

    fn withdraw(self, write: Ptr<Write>) -> bool;

    fn flush(self) -> bool {
        true
    }

    fn shut_down(self) -> Result<()>;

    /// Cancels every operation, and closes the system's handle.
    fn close(self);

    fn listen(self, _backlog: c_int, _on_connection: uv_connection_cb) -> Result<()> {
        Err(Error::EINVAL)
    }

    fn accept(self, _client: Ptr<Handle>) -> Result<()> {
        Err(Error::EINVAL)
    }

    fn check_passable(self, _passed: Ptr<Handle>) -> Result<()> {
        Err(Error::EINVAL)
    }

    fn set_blocking(self, _blocking: bool) -> Result<()> {
        Err(Error::EINVAL)
    }
}

/// `on_device!(stream.method(arguments))` calls the [`Device`] that `stream` is.
macro_rules! on_device {
    ($stream:ident.$method:ident($($argument:expr),*)) => {
        match $stream.handle.kind {
            UV_TCP => Device::$method($stream.owner::<Tcp>(), $($argument),*),
            UV_NAMED_PIPE => Device::$method($stream.owner::<Pipe>(), $($argument),*),
            _ => Device::$method($stream.owner::<Tty>(), $($argument),*),
        }
    };
}

#[repr(C)]
pub struct Channel {
    deferred: Deferred,
    /// Makes a [`Stream`] as large as `uv_stream_t`, so that the public fields of each kind come right after it.
    _padding: [usize; 8],
}

embeds!(Channel, deferred: Deferred);

impl Default for Channel {
    fn default() -> Self {
        const { assert!(size_of::<Stream>() == size_of::<uv_stream_t>()) };
        let run = |deferred: Ptr<Deferred>| {
            let stream = deferred.owner::<Self>().owner::<Stream>();
            match stream.early_connect_error() {
                Some(error) => stream.connected(Err(error)),
                None if stream.state() == State::Connecting => {}
                None => stream.settle(),
            }
        };
        Self { deferred: Deferred::new(run), _padding: [0; _] }
    }
}

impl Transport for Channel {
    const WRITE_WITHOUT_HANDLE: Error = Error::EPIPE;
    const TRY_WRITE_WHILE_CONNECTING: Error = Error::EPIPE;

    fn os_handle(&self) -> Result<uv_os_fd_t> {
        let stream = Ptr::to(self).owner::<Stream>();
        on_device!(stream.os_handle())
    }

    /// The device has started an operation for it.
    fn await_connection(_: Ptr<Stream>) {}

    fn set_reading(stream: Ptr<Stream>, is_on: bool) {
        on_device!(stream.set_reading(is_on));
    }

    fn send_queued(stream: Ptr<Stream>, _at_once: bool) {
        on_device!(stream.send_queued());
    }

    fn try_send(stream: Ptr<Stream>, buffers: &[Buffer], passed: Option<Ptr<Handle>>) -> Result<usize> {
        // libuv never passes a handle this way on Windows.
        if passed.is_some() { Err(Error::EAGAIN) } else { on_device!(stream.try_send(buffers)) }
    }

    fn withdraw(write: Ptr<Write>) -> bool {
        let stream = write.stream;
        on_device!(stream.withdraw(write))
    }

    fn defer(stream: Ptr<Stream>) {
        if stream.state() != State::Closing {
            stream.event_loop().defer(&stream.transport.deferred);
        }
    }

    fn flush(stream: Ptr<Stream>) -> bool {
        on_device!(stream.flush())
    }

    fn shut_down(stream: Ptr<Stream>) -> Result<()> {
        on_device!(stream.shut_down())
    }

    fn close(stream: Ptr<Stream>) {
        stream.transport.deferred.cancel();
        on_device!(stream.close());
    }
}

impl AnyStream for Ptr<Stream> {
    fn listen(self, backlog: c_int, on_connection: uv_connection_cb) -> Result<()> {
        self.handle.ensure_open()?;
        on_device!(self.listen(backlog, on_connection))
    }

    fn accept(self, client: Ptr<Handle>) -> Result<()> {
        on_device!(self.accept(client))
    }

    fn check_passable(self, passed: Ptr<Handle>) -> Result<()> {
        on_device!(self.check_passable(passed))
    }

    fn set_blocking(self, blocking: bool) -> Result<()> {
        on_device!(self.set_blocking(blocking))
    }
}
