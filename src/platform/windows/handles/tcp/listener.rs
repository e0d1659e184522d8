//! Listening. Several accepts are under way at once, each with a socket that is made in advance.

use std::cell::Cell;
use std::ffi::c_int;
use std::os::windows::io::OwnedSocket;

use windows_sys::Win32::Networking::WinSock::{
    SO_ACCEPTCONN, SOCK_STREAM, SOCKET, SOL_SOCKET, WSAECONNRESET,
};

use super::{CONNECTED, SINGLE_ACCEPT, Tcp};
use crate::abi::*;
use crate::handles::stream::{State, Stream};
use crate::raw::alloc::{try_box, try_slice};
use crate::raw::{Link, List, Ptr, embeds};
use crate::sys::operation::{Completion, Operation};
use crate::sys::tcp::{self, AcceptRoom, Acceptor};
use crate::sys::{Outcome, socket};

const SIMULTANEOUS_ACCEPTS: usize = 32;

/// It is under way, or has a connection for `uv_accept`, or is idle because it could not be started.
#[repr(C)]
struct Accept {
    operation: Operation,
    connection: Cell<Option<OwnedSocket>>,
    link: Link,
    room: AcceptRoom,
}

embeds!(Accept, operation: Operation);
embeds!(Accept, link: Link);

pub struct Listener {
    acceptor: Acceptor,
    family: c_int,
    accepts: Box<[Accept]>,
    /// Announced, and waiting for `uv_accept`.
    arrived: List<Accept>,
}

impl Listener {
    fn new(socket: SOCKET, accepts: usize) -> Result<Box<Self>> {
        let accept = || Accept {
            operation: Operation::new(|done| done.handle.owner::<Tcp>().on_accepted(done)),
            connection: Cell::new(None),
            link: Link::new(),
            room: AcceptRoom::default(),
        };
        try_box(Self {
            acceptor: Acceptor::of(socket)?,
            family: socket::describe(socket)?.iAddressFamily,
            accepts: try_slice(accepts, accept)?,
            arrived: List::new(),
        })
    }

    /// It also hangs up on the clients that the program has not accepted.
    pub fn cancel(&self) {
        self.accepts.iter().for_each(|accept| accept.operation.cancel());
        while let Some(accept) = self.arrived.pop_front() {
            accept.connection.take();
        }
    }
}

impl Ptr<Tcp> {
    pub(super) fn start_listener(self, backlog: c_int, on_connection: uv_connection_cb) -> Result<()> {
        let stream: Ptr<Stream> = self.part();
        if stream.is_reading() {
            return Err(Error::EISCONN);
        }
        if stream.handle.has(CONNECTED) {
            return Err(Error::EINVAL);
        }
        self.ensure_bound(AF_INET)?;
        self.ensure_bind_succeeded()?;
        let socket = self.socket()?;
        // One that came from another process is listening already.
        if socket::option(socket, SOL_SOCKET, SO_ACCEPTCONN).unwrap_or(0) == 0 {
            tcp::listen(socket, backlog)?;
        }
        let accepts = if stream.handle.has(SINGLE_ACCEPT) { 1 } else { SIMULTANEOUS_ACCEPTS };
        self.listener.get_or_create(|| Listener::new(socket, accepts))?;
        self.start_accepts()?;
        stream.start_listening(on_connection);
        Ok(())
    }

    pub(super) fn hand_over_connection(self, client: Ptr<Tcp>) -> Result<()> {
        let listener = self.listener.get().filter(|_| !self.stream.handle.is_closing());
        let accept = listener.and_then(|listener| listener.arrived.pop_front()).ok_or(Error::EAGAIN)?;
        let opened = client.attach_owned(accept.connection.take().expect("it has arrived"));
        if self.start_accepts().is_err() {
            // That has the loop try again, and report it if it still fails.
            accept.operation.fail_later(self.part(), crate::sys::WindowsError::ABORTED);
            self.stream.accepts_pending.update(|count| count + 1);
        }
        opened.map(|_| client.note_connected())
    }

    /// Starts the idle ones. It fails only if that leaves nothing from which listening would go on.
    fn start_accepts(self) -> Outcome<()> {
        let listener = self.listener.get().expect("the handle is listening");
        let mut idle =
            listener.accepts.iter().filter(|it| !it.operation.is_pending() && !it.link.is_linked());
        let started = idle.try_for_each(|accept| self.start_accept(&listener, accept));
        if self.stream.accepts_pending.get() == 0 && listener.arrived.is_empty() { started } else { Ok(()) }
    }

    fn start_accept(self, listener: &Listener, accept: &Accept) -> Outcome<()> {
        loop {
            let connection = socket::new(listener.family, SOCK_STREAM)?;
            let socket = socket::raw(&connection);
            match listener.acceptor.start(&accept.operation, self.part(), self.target(), socket, &accept.room)
            {
                // A client has come and gone.
                Err(error) if error.is(WSAECONNRESET) => continue,
                started => started?,
            }
            accept.connection.set(Some(connection));
            self.stream.accepts_pending.update(|count| count + 1);
            return Ok(());
        }
    }

    fn on_accepted(self, done: Completion) {
        let (stream, accept) = (self.part::<Stream>(), done.operation.owner::<Accept>());
        stream.accepts_pending.update(|count| count - 1);
        let connection = accept.connection.take();
        if stream.state() == State::Closing {
            return;
        }
        let is_usable = |connection: &OwnedSocket| {
            done.outcome.is_ok() && tcp::finish_accept(socket::raw(connection), self.socket.get()).is_ok()
        };
        if let Some(connection) = connection.filter(is_usable) {
            accept.connection.set(Some(connection));
            self.listener.get().expect("the handle is listening").arrived.push_back(accept);
            stream.announce_connection(Ok(()));
        } else if let Err(error) = self.start_accepts() {
            // As in libuv, listening ends here until the program calls `uv_listen` again.
            stream.handle.deactivate();
            stream.announce_connection(Err(error.into()));
        }
    }
}
