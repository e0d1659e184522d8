//! One end of a pipe, and the ways in which a handle comes by it.

use std::cell::{Cell, RefCell};
use std::os::windows::io::{AsRawHandle, OwnedHandle};

use windows_sys::Win32::Foundation::HANDLE;

use super::Pipe;
use super::client::Connector;
use super::ipc::Ipc;
use super::read::Reader;
use super::shutdown::Ending;
use super::write::Writer;
use crate::abi::{Error, Result, uv_file};
use crate::engine::Flags;
use crate::handles::stream::State;
use crate::raw::Ptr;
use crate::raw::alloc::try_box;
use crate::sys::crt;
use crate::sys::pipe::{self, End, LocalAddress, OwnedFile};
use crate::sys::port::Route;

/// It stays set when a shutdown has closed the file.
const ATTACHED: Flags = Flags::private(0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Overlapped(Route),
    /// Calls block, so those that may take long are made on a thread. The kernel lets only one call at a time
    /// use such a file: a wait for data has to [make way](Connection::make_way) for any other.
    Synchronous,
    /// A file on disk. It is synchronous too, but always ready to be read.
    Disk,
}

pub struct Connection {
    file: RefCell<Option<OwnedFile>>,
    pub mode: Cell<Mode>,
    /// Unless it is known, the kernel is asked.
    pub name: RefCell<Option<LocalAddress>>,
    pub connector: Connector,
    pub reader: Reader,
    pub writer: Writer,
    pub ending: Ending,
    pub ipc: Ipc,
}

impl Connection {
    /// Null unless it is open.
    pub fn file(&self) -> HANDLE {
        self.file.borrow().as_ref().map_or(std::ptr::null_mut(), OwnedFile::raw)
    }

    pub fn name(&self) -> LocalAddress {
        self.name.borrow().clone().unwrap_or_else(|| pipe::name_of(self.file()))
    }

    pub fn is_overlapped(&self) -> bool {
        matches!(self.mode.get(), Mode::Overlapped(_))
    }

    /// Whether a thread has the file, so that a call from the loop would block.
    pub fn is_occupied(&self) -> bool {
        !self.is_overlapped() && (self.writer.is_under_way() || self.ending.is_flushing())
    }

    /// Interrupts a thread's wait for data. The wait starts again by itself, once the file is not occupied.
    pub fn make_way(&self) {
        if self.mode.get() == Mode::Synchronous {
            self.reader.cancel();
        }
    }

    pub fn close_file(&self) {
        self.reader.cancel();
        self.abandon_write();
        self.ending.cancel();
        self.file.take();
    }
}

impl Ptr<Pipe> {
    /// Opens the handle on one end of a new pipe, and returns the other.
    pub(in crate::platform::windows) fn create_for_child(
        self,
        child_reads: bool,
        child_writes: bool,
        child_is_overlapped: bool,
    ) -> Result<OwnedHandle> {
        let connection = self.vacant_connection()?;
        // A child reads and writes its IPC channel at the same time, which takes an overlapped file.
        let is_overlapped = child_is_overlapped || self.is_ipc();
        let child = End { reads: child_reads, writes: child_writes, is_overlapped };
        // As with libuv, ours is always opened for reading too, which lets the program ask about the pipe.
        let [ours, theirs] =
            pipe::pair(End { reads: true, writes: child_reads, is_overlapped: true }, child)?;
        let mode = self.associate(ours.as_raw_handle());
        self.attach(&connection, OwnedFile::Handle(ours), mode, pipe::flags_for(child_writes, child_reads));
        Ok(theirs)
    }

    /// Says which process gets the sockets that are passed. The kernel knows only who opened the other end.
    pub(in crate::platform::windows) fn set_peer_process(self, pid: u32) {
        self.connection.get().inspect(|connection| connection.ipc.peer.set(pid));
    }

    pub(super) fn open_descriptor(self, fd: uv_file) -> Result<()> {
        let file = crt::handle_of(fd)?;
        let connection = self.vacant_connection()?;
        let is_on_disk = pipe::is_on_disk(file);
        if !is_on_disk && !pipe::is_pipe(file) {
            return Err(Error::EBADF);
        }
        let (is_overlapped, directions) = (pipe::is_overlapped(file)?, pipe::directions(file)?);
        // An overlapped file on disk has no current position to read and write at.
        if is_on_disk && is_overlapped {
            return Err(Error::EBADF);
        }
        if self.is_ipc() && (is_on_disk || directions != Flags::DUPLEX) {
            return Err(Error::EINVAL);
        }
        if !is_on_disk {
            pipe::make_byte_stream(file)?;
        }
        let file = OwnedFile::adopt(fd, file)?;
        let (mode, name) = if is_on_disk {
            (Mode::Disk, Some(LocalAddress::default()))
        } else if is_overlapped {
            (self.associate(file.raw()), None)
        } else {
            // Later the question would have to wait for a blocked read or write.
            (Mode::Synchronous, Some(pipe::name_of(file.raw())))
        };
        self.attach(&connection, file, mode, directions);
        connection.name.replace(name);
        Ok(())
    }

    pub(super) fn open_connection(self) -> Option<Ptr<Connection>> {
        self.connection.get().filter(|connection| !connection.file().is_null())
    }

    /// What [`Self::attach`] needs, if the handle is free to be opened.
    pub(super) fn vacant_connection(self) -> Result<Ptr<Connection>> {
        self.stream.handle.ensure_open()?;
        if self.server.get().is_some() {
            return Err(Error::EINVAL);
        }
        if self.is_taken() {
            return Err(Error::EBUSY);
        }
        self.connection.get_or_create(|| {
            try_box(Connection {
                file: RefCell::new(None),
                mode: Cell::new(Mode::Synchronous),
                name: RefCell::new(None),
                connector: Connector::default(),
                reader: Reader::default(),
                writer: Writer::default(),
                ending: Ending::new(self),
                ipc: Ipc::default(),
            })
        })
    }

    /// Whether it has a connection, has had one, or is making one.
    pub(super) fn is_taken(self) -> bool {
        self.stream.handle.has(ATTACHED) || self.stream.state() == State::Connecting
    }

    pub(super) fn associate(self, file: HANDLE) -> Mode {
        Mode::Overlapped(self.stream.event_loop().driver().port.associate(file))
    }

    pub(super) fn attach(self, connection: &Connection, file: OwnedFile, mode: Mode, directions: Flags) {
        if self.is_ipc() {
            connection.ipc.peer.set(pipe::peer_process(file.raw()));
        }
        connection.file.replace(Some(file));
        connection.mode.set(mode);
        self.stream.handle.set(ATTACHED | directions, true);
    }
}
