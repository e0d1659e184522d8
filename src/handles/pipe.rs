//! Pipes, FIFOs and Unix domain sockets.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_uint};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use super::stream::{Connect, DUPLEX, Stream, StreamKind, directions_of};
use crate::abi::*;
use crate::engine::{Flags, Handle, Loop};
use crate::raw::{CText, Owned, Ptr, Vacant, embeds};
use crate::sys::address::{LOCAL_NAME_CAPACITY, SocketAddress};
use crate::sys::{self, file_status, fs, socket};

#[repr(C)]
pub struct Pipe {
    pub stream: Stream,
    /// Descriptors that came over an IPC pipe, behind the stream's first.
    pub(super) later_arrivals: Owned<RefCell<Vec<OwnedFd>>>,
    /// Not zero if handles can be passed over it.
    pub ipc: Cell<c_int>,
    /// The file that `bind` made, which closing removes.
    pub bound_path: Cell<CText>,
}

embeds!(Pipe, stream: Stream);
embeds!(Pipe, stream.handle: Handle);

impl Pipe {
    pub fn init(event_loop: Ptr<Loop>, place: Vacant<Self>, ipc: c_int) {
        let stream = Stream::new(Handle::new::<Self>(event_loop));
        event_loop.adopt(
            place,
            Self { stream, later_arrivals: Owned::empty(), ipc: Cell::new(ipc), bound_path: Cell::default() },
        );
    }

    pub fn is_ipc(&self) -> bool {
        self.ipc.get() != 0
    }

    pub fn open(&self, fd: RawFd) -> Result<()> {
        self.stream.open_foreign(fd, directions_of(sys::fd::status_flags(fd)?))
    }

    /// An empty name has the kernel choose an abstract one.
    pub fn bind(&self, name: &[u8], flags: c_uint) -> Result<()> {
        let address = address_for(name, flags)?;
        if self.stream.fd().is_ok() || self.stream.handle.is_closing() {
            return Err(Error::EINVAL);
        }
        let path = path_of(&address)?;
        let socket = sys::nonblocking_socket(libc::AF_UNIX, libc::SOCK_STREAM)?;
        // libuv reports a missing folder as Windows does.
        socket::bind(socket.as_raw_fd(), &address)
            .map_err(|error| if error == Error::ENOENT { Error::EACCES } else { error })?;
        self.bound_path.set(path);
        self.stream.open_socket(socket, Flags::BOUND).map(drop).inspect_err(|_| self.remove_bound_file())
    }

    fn remove_bound_file(&self) {
        if let Some(path) = self.bound_path.take().get() {
            // Somebody else may have removed it already.
            let _ = fs::unlink(path);
        }
    }

    pub fn local_address(&self) -> Result<SocketAddress> {
        socket::local_address(self.stream.fd()?)
    }

    pub fn peer_address(&self) -> Result<SocketAddress> {
        socket::peer_address(self.stream.fd()?)
    }

    /// Lets every user read, write or both, as `UV_READABLE` and `UV_WRITABLE` say.
    pub fn allow_everyone(&self, access: c_int) -> Result<()> {
        const READ: c_int = UV_READABLE as c_int;
        const WRITE: c_int = UV_WRITABLE as c_int;
        const BOTH: c_int = READ | WRITE;
        self.stream.fd()?;
        let bits = match access {
            READ => 0o444,
            WRITE => 0o222,
            BOTH => 0o666,
            _ => return Err(Error::EINVAL),
        };
        let path = path_of(&self.local_address()?)?;
        let path = path.get().ok_or(Error::ENOENT)?;
        let mode = file_status::of_file(fs::Target::Path(path))?.st_mode as libc::mode_t;
        if mode & bits == bits { Ok(()) } else { fs::set_path_mode(path, mode | bits) }
    }

    fn start_connecting(&self, address: &SocketAddress) -> Result<()> {
        if let Ok(fd) = self.stream.fd() {
            return socket::connect(fd, address).inspect(|()| self.stream.handle.set(DUPLEX, true));
        }
        self.stream.open_socket(sys::nonblocking_socket(libc::AF_UNIX, libc::SOCK_STREAM)?, Flags(0))?;
        self.start_connecting(address)
    }
}

impl Ptr<Pipe> {
    /// Fails for a bad argument. A connection that cannot be made is reported to the callback.
    pub fn connect(
        self,
        place: Vacant<Connect>,
        name: &[u8],
        flags: c_uint,
        on_connected: uv_connect_cb,
    ) -> Result<()> {
        let address = self.address_to_connect_to(name, flags)?;
        self.part::<Stream>().await_connection(place, on_connected, self.start_connecting(&address));
        Ok(())
    }

    /// Reports every failure to the callback.
    pub fn connect_or_report(self, place: Vacant<Connect>, name: &[u8], on_connected: uv_connect_cb) {
        let attempt = self.address_to_connect_to(name, 0).and_then(|address| self.start_connecting(&address));
        self.part::<Stream>().await_connection(place, on_connected, attempt);
    }

    fn address_to_connect_to(self, name: &[u8], flags: c_uint) -> Result<SocketAddress> {
        self.part::<Stream>().ensure_can_connect()?;
        if name.is_empty() { Err(Error::EINVAL) } else { address_for(name, flags) }
    }

    /// How many descriptors have been received and not yet accepted.
    pub fn pending_count(self) -> usize {
        if self.is_ipc() { self.part::<Stream>().arrivals() } else { 0 }
    }

    /// The kind of handle that the next of them calls for.
    pub fn pending_type(self) -> HandleType {
        let kind = self.part::<Stream>().inspect_arrival(|fd| socket::handle_type(fd.as_raw_fd()));
        kind.filter(|_| self.is_ipc()).unwrap_or(UV_UNKNOWN_HANDLE)
    }
}

impl StreamKind for Pipe {
    const TYPE: HandleType = UV_NAMED_PIPE;

    fn before_closing(&self) {
        // Afterwards the name could be another server's.
        self.remove_bound_file();
        self.later_arrivals.take();
    }
}

fn address_for(name: &[u8], flags: c_uint) -> Result<SocketAddress> {
    let is_path_with_nul = name.first() != Some(&0) && name.contains(&0);
    let is_too_long = flags & UV_PIPE_NO_TRUNCATE != 0 && name.len() > LOCAL_NAME_CAPACITY;
    if flags & !UV_PIPE_NO_TRUNCATE != 0 || is_path_with_nul || is_too_long {
        return Err(Error::EINVAL);
    }
    Ok(SocketAddress::local(name))
}

/// Null for an abstract name.
fn path_of(address: &SocketAddress) -> Result<CText> {
    match address.local_name() {
        [] | [0, ..] => Ok(CText::default()),
        path => CText::new(path),
    }
}

/// Makes each end of a new pipe or socket pair non-blocking if its flags have `UV_NONBLOCK_PIPE`.
pub fn configure_ends(ends: [OwnedFd; 2], flags: [c_int; 2]) -> Result<[OwnedFd; 2]> {
    for (end, flags) in ends.iter().zip(flags) {
        if flags & UV_NONBLOCK_PIPE as c_int != 0 {
            sys::fd::set_nonblocking(end.as_raw_fd(), true)?;
        }
    }
    Ok(ends)
}
