//! The sizes of a socket's buffers in the kernel.

use std::ffi::c_int;

use windows_sys::Win32::Networking::WinSock::{SO_RCVBUF, SO_SNDBUF, SOL_SOCKET};

use crate::abi::{Error, Result, UV_TCP, UV_UDP};
use crate::engine::Handle;
use crate::platform::{Direction, SocketBuffers};
use crate::raw::Ptr;
use crate::sys::socket::{self, SOCKET};

impl SocketBuffers for Ptr<Handle> {
    fn buffer_size(self, direction: Direction, size: &mut c_int) -> Result<()> {
        if !matches!(self.kind, UV_TCP | UV_UDP) {
            return Err(Error::ENOTSUP);
        }
        let socket = self.fd().or(Err(Error::ENOTSOCK))? as SOCKET;
        let option = match direction {
            Direction::Send => SO_SNDBUF,
            Direction::Receive => SO_RCVBUF,
        };
        Ok(match *size {
            0 => socket::option(socket, SOL_SOCKET, option).map(|current| *size = current),
            wanted => socket::set_option(socket, SOL_SOCKET, option, wanted),
        }?)
    }
}
