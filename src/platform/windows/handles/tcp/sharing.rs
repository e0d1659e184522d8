//! Giving a socket to another process, for IPC pipes.

use std::ffi::c_int;

use windows_sys::Win32::Networking::WinSock::WSAPROTOCOL_INFOW;

use super::{ADDRESS_IN_USE, CONNECTED, Tcp};
use crate::abi::Result;
use crate::engine::Flags;
use crate::raw::Ptr;
use crate::sys::{socket, tcp};

/// What goes over the pipe.
#[derive(Clone, Copy)]
pub struct SharedSocket {
    pub description: WSAPROTOCOL_INFOW,
    pub is_connection: bool,
    /// Its address was in use, which the receiver's `uv_listen` is to report.
    pub is_address_in_use: bool,
}

impl Ptr<Tcp> {
    pub(in crate::platform::windows) fn share_with(self, process: u32) -> Result<SharedSocket> {
        let (handle, socket) = (&self.stream.handle, self.socket()?);
        // A receiver on libuv counts on a server's socket to be listening already.
        let is_server = handle.has(Flags::BOUND) && !handle.has(CONNECTED | ADDRESS_IN_USE);
        let listened = if is_server { tcp::listen(socket, c_int::MAX) } else { Ok(()) };
        Ok(SharedSocket {
            description: socket::share(socket, process)?,
            is_connection: handle.has(CONNECTED),
            is_address_in_use: handle.has(ADDRESS_IN_USE) || listened.is_err(),
        })
    }

    pub(in crate::platform::windows) fn open_shared(self, shared: &SharedSocket) -> Result<()> {
        self.attach_owned(socket::open_shared(&shared.description)?)?;
        self.stream.handle.set(Flags::BOUND, true);
        self.stream.handle.set(ADDRESS_IN_USE, shared.is_address_in_use);
        if shared.is_connection {
            self.note_connected();
        }
        Ok(())
    }
}
