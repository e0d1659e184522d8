//! The calls that take any stream, passed on to its kind.

use std::ffi::c_int;

use super::transport::LENT;
use super::{Pipe, Tcp, Udp};
use crate::abi::{Error, Result, uv_connection_cb};
use crate::engine::{Flags, Handle};
use crate::handles::stream::Stream;
use crate::platform::{AnyStream, PipeHandle};
use crate::raw::Ptr;
use crate::sys;

impl AnyStream for Ptr<Stream> {
    fn listen(self, backlog: c_int, on_connection: uv_connection_cb) -> Result<()> {
        let handle: Ptr<Handle> = self.part();
        handle.ensure_open()?;
        let fd = match (handle.downcast::<Tcp>(), handle.downcast::<Pipe>()) {
            (Some(tcp), _) => tcp.socket_for_listening()?,
            (_, Some(pipe)) if !pipe.is_ipc() => self.fd().map_err(|_| Error::EINVAL)?,
            _ => return Err(Error::EINVAL),
        };
        self.listen_on(fd, backlog, on_connection)
    }

    fn accept(self, client: Ptr<Handle>) -> Result<()> {
        let pipe = self.part::<Handle>().downcast::<Pipe>();
        if !self.has_connection() && pipe.is_none_or(|pipe| pipe.pending_count() == 0) {
            return Err(Error::EAGAIN);
        }
        if !client.can_be_socket() {
            return Err(Error::EINVAL);
        }
        let fd = self.hand_over_connection().or_else(|| pipe?.take_passed()).ok_or(Error::EAGAIN)?;
        match (client.downcast::<Tcp>(), client.downcast::<Udp>()) {
            (Some(tcp), _) => drop(tcp.open_owned(fd, Flags::DUPLEX)?),
            (_, Some(udp)) => udp.accept(fd)?,
            _ => drop(client.owner::<Stream>().open_owned(fd, Flags::DUPLEX)?),
        }
        client.set(Flags::BOUND, true);
        Ok(())
    }

    fn check_passable(self, passed: Ptr<Handle>) -> Result<()> {
        self.part::<Handle>().downcast::<Pipe>().filter(|pipe| pipe.is_ipc()).ok_or(Error::EINVAL)?;
        if passed.can_be_socket() && passed.fd().is_ok() { Ok(()) } else { Err(Error::EBADF) }
    }

    fn set_blocking(self, blocking: bool) -> Result<()> {
        self.stop_offloading();
        sys::fd::set_nonblocking(self.fd()?, !blocking).map(|()| self.handle.set(LENT, false))
    }
}
