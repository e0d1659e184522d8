//! Listening, and handing what arrives to `uv_accept`.

use std::cell::RefCell;
use std::ffi::c_int;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

use super::overload::Overload;
use super::{DUPLEX, LISTENING, MADE_HERE, Stream};
use crate::abi::{Error, HandleType, Result, uv_connection_cb};
use crate::engine::{Flags, Handle};
use crate::handles::pipe::Pipe;
use crate::handles::tcp::Tcp;
use crate::handles::udp::Udp;
use crate::raw::Ptr;
use crate::raw::alloc::{try_box, try_push};
use crate::sys::{self, Ready};

impl Ptr<Stream> {
    pub fn listen(self, backlog: c_int, on_connection: uv_connection_cb) -> Result<()> {
        self.handle.ensure_open()?;
        let fd = match self.handle.kind {
            HandleType::UV_TCP => self.owner::<Tcp>().socket_for_listening()?,
            HandleType::UV_NAMED_PIPE if !self.is_ipc() => self.fd().map_err(|_| Error::EINVAL)?,
            _ => return Err(Error::EINVAL),
        };
        Overload::prepare(self.event_loop())?;
        sys::socket::listen(fd, backlog)?;
        self.on_connection.set(on_connection);
        self.handle.set(LISTENING | Flags::BOUND, true);
        self.resume_listening();
        self.handle.activate();
        Ok(())
    }

    /// A listener holds one connection at a time, and the rest wait in the kernel.
    pub(super) fn resume_listening(self) {
        if self.handle.has(LISTENING) && !self.handle.is_closing() && self.arrivals() == 0 {
            self.event_loop().watch(&self.watcher, Ready::READ);
        }
    }

    pub(super) fn pause_listening(self) {
        self.event_loop().unwatch(&self.watcher, Ready::READ);
    }

    pub(super) fn accept_connection(self) {
        // The last callback may be running the loop again, or may have left it by a jump.
        if self.arrivals() > 0 {
            return self.pause_listening();
        }
        match self.fd().and_then(sys::accept) {
            Ok(connection) => self.arrived.set(Some(connection)),
            // The connection stays queued, so trying again at once would spin.
            Err(Error::EMFILE | Error::ENFILE) => return Overload::shed_clients(self),
            Err(Error::ENOBUFS | Error::ENOMEM | Error::EINVAL) => return Overload::rest(self),
            Err(_) => return,
        }
        if let Some(on_connection) = self.on_connection.get() {
            self.handle.invoke(on_connection, (self.as_c(), 0));
        }
        if self.arrivals() > 0 {
            self.pause_listening();
        }
    }

    /// Gives `client` the next arrival, which is closed if the client cannot take it.
    pub fn accept(self, client: Ptr<Handle>) -> Result<()> {
        if self.arrivals() == 0 {
            return Err(Error::EAGAIN);
        }
        if !client.can_be_socket() {
            return Err(Error::EINVAL);
        }
        let fd = self.take_arrival().ok_or(Error::EAGAIN)?;
        self.resume_listening();
        if client.kind == HandleType::UV_UDP {
            client.owner::<Udp>().accept(fd)?;
        } else if self.handle.has(LISTENING) {
            client.owner::<Stream>().open_socket(fd, DUPLEX)?;
        } else {
            client.owner::<Stream>().open(fd.as_raw_fd(), DUPLEX | MADE_HERE).map(|()| fd.into_raw_fd())?;
        }
        client.set(Flags::BOUND, true);
        Ok(())
    }

    /// Only a pipe can have more than one arrival.
    fn later_arrivals(self) -> Option<Ptr<RefCell<Vec<OwnedFd>>>> {
        (self.handle.kind == HandleType::UV_NAMED_PIPE).then(|| self.owner::<Pipe>().later_arrivals.get())?
    }

    pub fn arrivals(self) -> usize {
        let later = self.later_arrivals().map_or(0, |later| later.borrow().len());
        self.inspect_arrival(|_| 1 + later).unwrap_or(0)
    }

    pub fn inspect_arrival<T>(self, inspect: impl FnOnce(&OwnedFd) -> T) -> Option<T> {
        let fd = self.arrived.take()?;
        let found = inspect(&fd);
        self.arrived.set(Some(fd));
        Some(found)
    }

    pub(super) fn keep_arrival(self, fd: OwnedFd) -> Result<()> {
        if self.arrivals() == 0 {
            self.arrived.set(Some(fd));
            return Ok(());
        }
        let later = match self.later_arrivals() {
            Some(later) => later,
            None => self.owner::<Pipe>().later_arrivals.put(try_box(RefCell::default())?),
        };
        try_push(&mut later.borrow_mut(), fd)
    }

    fn take_arrival(self) -> Option<OwnedFd> {
        let later = self.later_arrivals().filter(|later| !later.borrow().is_empty());
        self.arrived.replace(later.map(|later| later.borrow_mut().remove(0)))
    }
}
