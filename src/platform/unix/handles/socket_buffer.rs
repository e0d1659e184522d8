//! The sizes of a socket's buffers in the kernel.

use std::ffi::c_int;

use crate::abi::{Error, Result};
use crate::engine::Handle;
use crate::platform::{Direction, SocketBuffers};
use crate::raw::Ptr;
use crate::sys::socket;

impl SocketBuffers for Ptr<Handle> {
    fn buffer_size(self, direction: Direction, size: &mut c_int) -> Result<()> {
        if !self.can_be_socket() {
            return Err(Error::ENOTSUP);
        }
        let option = match direction {
            Direction::Send => libc::SO_SNDBUF,
            Direction::Receive => libc::SO_RCVBUF,
        };
        match *size {
            0 => socket::option(self.fd()?, libc::SOL_SOCKET, option).map(|current| *size = current),
            wanted => socket::set_option(self.fd()?, libc::SOL_SOCKET, option, wanted),
        }
    }
}
