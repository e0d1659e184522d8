//! A stream that listens. It holds one connection at a time, and the rest wait in the kernel.

use std::ffi::c_int;
use std::os::fd::{OwnedFd, RawFd};

use super::overload::Overload;
use crate::abi::{Error, Result, uv_connection_cb};
use crate::handles::stream::{State, Stream};
use crate::platform::unix::poller::Ready;
use crate::raw::Ptr;
use crate::sys;

impl Ptr<Stream> {
    pub(super) fn listen_on(self, fd: RawFd, backlog: c_int, on_connection: uv_connection_cb) -> Result<()> {
        Overload::prepare(self.event_loop())?;
        sys::socket::listen(fd, backlog)?;
        self.start_listening(on_connection);
        self.resume_listening();
        Ok(())
    }

    pub(super) fn has_connection(self) -> bool {
        let connection = self.transport.connection.take();
        let is_there = connection.is_some();
        self.transport.connection.set(connection);
        is_there
    }

    pub(super) fn resume_listening(self) {
        if self.state() == State::Listening && !self.has_connection() {
            self.set_interest(Ready::READ, true);
        }
    }

    pub(super) fn pause_listening(self) {
        self.set_interest(Ready::READ, false);
    }

    /// Takes a connection from the kernel and announces it.
    pub(super) fn take_connection(self) {
        // The last callback may be running the loop again, or may have left it by a jump.
        if self.has_connection() {
            return self.pause_listening();
        }
        match self.fd().and_then(sys::accept) {
            Ok(connection) => self.transport.connection.set(Some(connection)),
            // The connection stays queued, so trying again at once would spin.
            Err(Error::EMFILE | Error::ENFILE) => return Overload::shed_clients(self),
            Err(Error::EAGAIN | Error::ECONNABORTED) => return,
            Err(_) => return Overload::rest(self),
        }
        self.announce_connection(Ok(()));
        if self.has_connection() {
            self.pause_listening();
        }
    }

    pub(super) fn hand_over_connection(self) -> Option<OwnedFd> {
        self.transport.connection.take().inspect(|_| self.resume_listening())
    }
}
