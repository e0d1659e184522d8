//! Passing TCP sockets along with the bytes. [`super::frame`] has the format.

use std::cell::{Cell, RefCell};

use super::Pipe;
use super::connection::Connection;
use super::frame::Header;
use crate::abi::{Error, Result};
use crate::engine::Handle;
use crate::handles::stream::{Stream, Write};
use crate::platform::windows::handles::tcp::{SharedSocket, Tcp};
use crate::raw::alloc::try_reserve;
use crate::raw::{Buffer, Ptr};
use crate::sys::pipe::Room;
use crate::sys::socket;

#[derive(Default)]
pub struct Ipc {
    /// The process that sockets are shared with.
    pub peer: Cell<u32>,
    /// The sockets of writes that are waiting their turn.
    outgoing: RefCell<Vec<(Ptr<Write>, Result<SharedSocket>)>>,
    /// What has come of the next header. A malformed one stays, so that it fails every read.
    header: RefCell<Vec<u8>>,
    /// How much of the current frame's data is yet to be read.
    payload_left: Cell<usize>,
    /// Received, oldest first, and waiting for `uv_accept`.
    pending: RefCell<Vec<SharedSocket>>,
}

impl Ipc {
    pub fn pending_count(&self) -> usize {
        self.pending.borrow().len()
    }

    /// The sender has put each socket into this process already, and only opening it gives a way to close it.
    pub fn close_pending(&self) {
        self.pending.take().iter().for_each(|shared| _ = socket::open_shared(&shared.description));
    }

    pub fn payload_left(&self) -> usize {
        self.payload_left.get()
    }

    pub fn note_read(&self, count: usize) {
        self.payload_left.update(|left| left - count);
    }

    pub fn header_for(&self, write: Ptr<Write>) -> Result<Vec<u8>> {
        let socket = self.take_shared(write).or_else(|| self.share(write)).transpose()?;
        let data_len = Buffer::total_len(write.unsent()).try_into().map_err(|_| Error::ENOBUFS)?;
        Ok(Header { data_len, socket }.encode())
    }

    /// For a write that will not be sent.
    pub fn forget(&self, write: Ptr<Write>) {
        self.take_shared(write);
    }

    fn take_shared(&self, write: Ptr<Write>) -> Option<Result<SharedSocket>> {
        let mut outgoing = self.outgoing.borrow_mut();
        let index = outgoing.iter().position(|(owner, _)| *owner == write)?;
        Some(outgoing.remove(index).1)
    }

    fn share(&self, write: Ptr<Write>) -> Option<Result<SharedSocket>> {
        Some(write.passed.get()?.owner::<Tcp>().share_with(self.peer.get()))
    }
}

impl Connection {
    /// Reads some of the `available` bytes, as far as they belong to a frame's header, and returns how many.
    pub fn read_frame_header(&self, available: usize) -> Result<usize> {
        let mut bytes = self.ipc.header.borrow_mut();
        let (had, len) = (bytes.len(), Header::len(&bytes)?);
        if had < len {
            try_reserve(&mut bytes, len - had)?;
            bytes.resize(len.min(had + available), 0);
            let read = self.read(Room::in_slice(&mut bytes[had..]));
            bytes.truncate(had + read.unwrap_or(0));
            read?;
        }
        let count = bytes.len() - had;
        if let Some(header) = Header::decode(&bytes)? {
            let mut pending = self.ipc.pending.borrow_mut();
            try_reserve(&mut pending, header.socket.iter().len())?;
            pending.extend(header.socket);
            self.ipc.payload_left.set(header.data_len as usize);
            bytes.clear();
        }
        Ok(count)
    }
}

impl Ptr<Pipe> {
    /// Shares the socket of the write that has just been queued, because on Windows libuv lets the program close
    /// it as soon as `uv_write2` has returned.
    pub(super) fn share_newest_socket(self) {
        let (Some(connection), Some(write)) = (self.open_connection(), self.part::<Stream>().last_queued())
        else {
            return;
        };
        let ipc = &connection.ipc;
        if let Some(shared) = ipc.take_shared(write).or_else(|| ipc.share(write)) {
            ipc.outgoing.borrow_mut().push((write, shared));
        }
    }

    pub(super) fn hand_over_socket(self, client: Ptr<Handle>) -> Result<()> {
        let connection =
            self.connection.get().filter(|it| it.ipc.pending_count() > 0).ok_or(Error::EAGAIN)?;
        let client = client.downcast::<Tcp>().ok_or(Error::EINVAL)?;
        let shared = connection.ipc.pending.borrow_mut().remove(0);
        client.open_shared(&shared)
    }
}
