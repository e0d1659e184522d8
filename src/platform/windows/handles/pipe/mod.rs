//! Pipe handles. Each becomes either a [`Server`] or one end of a [`Connection`].

mod client;
mod connection;
mod frame;
mod ipc;
mod read;
mod server;
mod shutdown;
mod write;

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::os::windows::io::IntoRawSocket;

use self::connection::Connection;
use self::server::Server;
use super::Channel;
use super::channel::Device;
use crate::abi::*;
use crate::engine::{Flags, Handle, Loop};
use crate::handles::stream::{Connect, Stream, StreamKind, Write};
use crate::platform::PipeHandle;
use crate::raw::{Buffer, Owned, Ptr, Vacant, embeds};
use crate::sys::operation::free_part;
use crate::sys::pipe::{self, End, LocalAddress};
use crate::sys::socket_pair::socket_pair;
use crate::sys::{crt, wide};

const DEFAULT_INSTANCES: usize = 4;

#[repr(C)]
pub struct Pipe {
    pub stream: Stream,
    /// Not zero if sockets can be passed over it.
    pub ipc: Cell<c_int>,
    /// How many clients can connect to the server to come before it has to accept one.
    instances: Cell<usize>,
    server: Owned<Server>,
    connection: Owned<Connection>,
}

embeds!(Pipe, stream: Stream, handle.kind UV_NAMED_PIPE);
embeds!(Pipe, stream.handle: Handle, kind UV_NAMED_PIPE);

impl PipeHandle for Ptr<Pipe> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Pipe>, ipc: c_int) {
        let pipe = Pipe {
            stream: Stream::new(Handle::new::<Pipe>(event_loop), Channel::default()),
            ipc: Cell::new(ipc),
            instances: Cell::new(DEFAULT_INSTANCES),
            server: Owned::default(),
            connection: Owned::default(),
        };
        event_loop.adopt(place, pipe);
    }

    fn pair(flags: [c_int; 2]) -> Result<[uv_file; 2]> {
        let end = |reads: bool, flags| End { reads, writes: !reads, is_overlapped: wants_overlapped(flags) };
        let [reading, writing] = pipe::pair(end(true, flags[0]), end(false, flags[1]))?;
        let reading = crt::into_descriptor(reading, 0)?;
        Ok([reading, crt::into_descriptor(writing, 0).inspect_err(|_| _ = crt::close(reading))?])
    }

    fn socket_pair(kind: c_int, protocol: c_int, flags: [c_int; 2]) -> Result<[uv_os_sock_t; 2]> {
        let ends = socket_pair(kind, protocol, flags.map(wants_overlapped))?;
        Ok(ends.map(|end| end.into_raw_socket() as uv_os_sock_t))
    }

    fn open(self, fd: uv_file) -> Result<()> {
        self.open_descriptor(fd)
    }

    fn bind(self, name: &[u8], flags: c_uint) -> Result<()> {
        self.start_server(encode_name(name, flags)?)
    }

    fn set_pending_instances(&self, count: c_int) {
        self.instances.set(count.max(1) as usize);
    }

    fn connect(
        self,
        place: Vacant<Connect>,
        name: &[u8],
        flags: c_uint,
        on_connected: uv_connect_cb,
    ) -> Result<()> {
        let (stream, name) = (self.part::<Stream>(), encode_name(name, flags)?);
        stream.ensure_can_connect()?;
        stream.start_connecting(place, on_connected, self.start_connect(Ok(name)));
        Ok(())
    }

    fn connect_or_report(self, place: Vacant<Connect>, name: &[u8], on_connected: uv_connect_cb) {
        let stream: Ptr<Stream> = self.part();
        let attempt = stream.ensure_can_connect().and_then(|()| self.start_connect(encode_name(name, 0)));
        stream.start_connecting(place, on_connected, attempt);
    }

    fn local_address(self) -> Result<LocalAddress> {
        self.os_handle()?;
        Ok(self.server.get().map(|server| server.name()).unwrap_or_default())
    }

    fn peer_address(self) -> Result<LocalAddress> {
        self.os_handle()?;
        Ok(self.open_connection().ok_or(Error::ENOTCONN)?.name())
    }

    fn allow_everyone(self, access: c_int) -> Result<()> {
        let file = self.os_handle()?;
        let (reading, writing) = (UV_READABLE as c_int, UV_WRITABLE as c_int);
        if access == 0 || access & !(reading | writing) != 0 {
            return Err(Error::EINVAL);
        }
        self.open_connection().inspect(|connection| connection.make_way());
        Ok(pipe::allow_everyone(file, access & reading != 0, access & writing != 0)?)
    }

    fn pending_count(self) -> usize {
        self.connection.get().map_or(0, |connection| connection.ipc.pending_count())
    }

    fn pending_type(self) -> HandleType {
        if self.pending_count() > 0 { UV_TCP } else { UV_UNKNOWN_HANDLE }
    }
}

impl Device for Ptr<Pipe> {
    fn os_handle(self) -> Result<uv_os_fd_t> {
        let file = self.open_connection().map(|connection| connection.file());
        file.or_else(|| self.server.get()?.any_instance()).ok_or(Error::EBADF)
    }

    fn set_reading(self, is_on: bool) {
        if is_on { self.await_data() } else { self.stop_awaiting_data() }
    }

    fn send_queued(self) {
        self.share_newest_socket();
        self.send_writes();
    }

    /// Nothing tells whether a write would block, and libuv's test `pipe_set_non_blocking` expects this answer.
    fn try_send(self, _: &[Buffer]) -> Result<usize> {
        Err(Error::EAGAIN)
    }

    fn withdraw(self, write: Ptr<Write>) -> bool {
        self.withdraw_write(write)
    }

    fn flush(self) -> bool {
        self.await_flush()
    }

    fn shut_down(self) -> Result<()> {
        self.end_writing()
    }

    fn close(self) {
        self.server.get().inspect(|server| server.close());
        if let Some(connection) = self.connection.get() {
            connection.connector.abandon();
            connection.close_file();
            connection.ipc.close_pending();
        }
    }

    fn listen(self, _backlog: c_int, on_connection: uv_connection_cb) -> Result<()> {
        self.start_listening(on_connection)
    }

    fn accept(self, client: Ptr<Handle>) -> Result<()> {
        if self.is_ipc() { self.hand_over_socket(client) } else { self.hand_over_connection(client) }
    }

    fn check_passable(self, passed: Ptr<Handle>) -> Result<()> {
        if !self.is_ipc() {
            Err(Error::EINVAL)
        } else if passed.kind != UV_TCP || !passed.has(Flags::BOUND) {
            Err(Error::ENOTSUP)
        } else {
            passed.fd().map(drop)
        }
    }

    fn set_blocking(self, blocking: bool) -> Result<()> {
        self.stream.handle.set(Flags::BLOCKING_WRITES, blocking);
        Ok(())
    }
}

impl Pipe {
    fn is_ipc(&self) -> bool {
        self.ipc.get() != 0
    }
}

impl StreamKind for Pipe {
    const TYPE: HandleType = UV_NAMED_PIPE;

    fn after_closing(&self) {
        free_part(&self.stream.handle, &self.server);
        free_part(&self.stream.handle, &self.connection);
    }
}

fn wants_overlapped(flags: c_int) -> bool {
    flags & UV_NONBLOCK_PIPE as c_int != 0
}

/// Names are never cut short here, so `UV_PIPE_NO_TRUNCATE` changes nothing.
fn encode_name(name: &[u8], flags: c_uint) -> Result<Vec<u16>> {
    if flags & !(UV_PIPE_NO_TRUNCATE as c_uint) != 0 || name.is_empty() || name.contains(&0) {
        return Err(Error::EINVAL);
    }
    wide::encode(name)
}
