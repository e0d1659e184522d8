//! Pipes, FIFOs and Unix domain sockets.

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};

use super::transport::{Descriptor, Receive, directions_of};
use crate::abi::*;
use crate::engine::{Flags, Handle, Loop};
use crate::handles::stream::{Connect, Stream, StreamKind};
use crate::platform::PipeHandle;
use crate::raw::alloc::{try_box, try_push};
use crate::raw::{Buffer, CText, Ptr, Vacant, embeds};
use crate::sys::address::{LOCAL_NAME_CAPACITY, LocalAddress};
use crate::sys::{self, file_status, fs, socket};

#[derive(Default)]
struct Passed(Vec<OwnedFd>);

const PADDING: usize = size_of::<uv_stream_t>() - size_of::<Stream>() - size_of::<usize>();

#[repr(C)]
pub struct Pipe {
    pub stream: Stream,
    /// Descriptors that came over an IPC pipe, oldest first, until `uv_accept`.
    passed: Cell<Option<Box<Passed>>>,
    /// Brings the two public fields to where `uv_pipe_t` has them.
    _padding: [u8; PADDING],
    /// Not zero if handles can be passed over it.
    pub ipc: Cell<c_int>,
    /// The file that `bind` made, which closing removes.
    pub bound_path: Cell<CText>,
}

embeds!(Pipe, stream: Stream, handle.kind UV_NAMED_PIPE);
embeds!(Pipe, stream.handle: Handle, kind UV_NAMED_PIPE);

impl PipeHandle for Ptr<Pipe> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Pipe>, ipc: c_int) {
        let stream = Stream::new(Handle::new::<Pipe>(event_loop), Descriptor::new::<Pipe>());
        event_loop.adopt(
            place,
            Pipe {
                stream,
                passed: Cell::new(None),
                _padding: [0; _],
                ipc: Cell::new(ipc),
                bound_path: Cell::default(),
            },
        );
    }

    fn pair(flags: [c_int; 2]) -> Result<[uv_file; 2]> {
        configure_ends(sys::pipe()?, flags)
    }

    fn socket_pair(kind: c_int, protocol: c_int, flags: [c_int; 2]) -> Result<[uv_os_sock_t; 2]> {
        configure_ends(sys::socket_pair(kind, protocol)?, flags)
    }

    fn open(self, fd: uv_file) -> Result<()> {
        let directions = directions_of(sys::fd::status_flags(fd)?);
        self.stream.prepare_foreign(fd)?;
        self.stream.open(fd, directions)
    }

    fn bind(self, name: &[u8], flags: c_uint) -> Result<()> {
        let address = address_for(name, flags)?;
        if self.stream.fd().is_ok() || self.stream.handle.is_closing() {
            return Err(Error::EINVAL);
        }
        let path = path_of(&address)?;
        let socket = sys::nonblocking_socket(libc::AF_UNIX, libc::SOCK_STREAM)?;
        // libuv reports a missing directory as Windows does.
        socket::bind(socket.as_raw_fd(), &address)
            .map_err(|error| if error == Error::ENOENT { Error::EACCES } else { error })?;
        self.bound_path.set(path);
        self.stream.open_owned(socket, Flags::BOUND).map(drop).inspect_err(|_| self.remove_bound_file())
    }

    fn connect(
        self,
        place: Vacant<Connect>,
        name: &[u8],
        flags: c_uint,
        on_connected: uv_connect_cb,
    ) -> Result<()> {
        let address = self.address_to_connect_to(name, flags)?;
        self.part::<Stream>().start_connecting(place, on_connected, self.attempt_connection(&address));
        Ok(())
    }

    fn connect_or_report(self, place: Vacant<Connect>, name: &[u8], on_connected: uv_connect_cb) {
        let attempt =
            self.address_to_connect_to(name, 0).and_then(|address| self.attempt_connection(&address));
        self.part::<Stream>().start_connecting(place, on_connected, attempt);
    }

    fn local_address(self) -> Result<LocalAddress> {
        socket::pipe_address(self.stream.fd()?)
    }

    fn peer_address(self) -> Result<LocalAddress> {
        socket::pipe_peer_address(self.stream.fd()?)
    }

    fn allow_everyone(self, access: c_int) -> Result<()> {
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

    fn pending_count(self) -> usize {
        self.with_passed(|passed| passed.len()).unwrap_or(0)
    }

    fn pending_type(self) -> HandleType {
        let kind = self.with_passed(|passed| passed.first().map(|fd| socket::handle_type(fd.as_raw_fd())));
        kind.flatten().unwrap_or(UV_UNKNOWN_HANDLE)
    }
}

impl Pipe {
    pub fn is_ipc(&self) -> bool {
        self.ipc.get() != 0
    }

    /// `None` if nothing has ever been passed.
    fn with_passed<T>(&self, action: impl FnOnce(&mut Vec<OwnedFd>) -> T) -> Option<T> {
        let mut passed = self.passed.take();
        let result = passed.as_mut().map(|passed| action(&mut passed.0));
        self.passed.set(passed);
        result
    }

    fn keep_passed(&self, fd: OwnedFd) -> Result<()> {
        let mut passed = self.passed.take().map_or_else(|| try_box(Passed::default()), Ok)?;
        let kept = try_push(&mut passed.0, fd);
        self.passed.set(Some(passed));
        kept
    }

    pub(super) fn take_passed(&self) -> Option<OwnedFd> {
        self.with_passed(|passed| (!passed.is_empty()).then(|| passed.remove(0)))?
    }

    fn remove_bound_file(&self) {
        if let Some(path) = self.bound_path.take().get() {
            // Somebody else may have removed it already.
            let _ = fs::unlink(path);
        }
    }

    fn attempt_connection(&self, address: &LocalAddress) -> Result<()> {
        if let Ok(fd) = self.stream.fd() {
            return socket::connect(fd, address).inspect(|()| self.stream.handle.set(Flags::DUPLEX, true));
        }
        self.stream.open_owned(sys::nonblocking_socket(libc::AF_UNIX, libc::SOCK_STREAM)?, Flags::NONE)?;
        self.attempt_connection(address)
    }
}

impl Ptr<Pipe> {
    fn address_to_connect_to(self, name: &[u8], flags: c_uint) -> Result<LocalAddress> {
        self.part::<Stream>().ensure_can_connect()?;
        if name.is_empty() { Err(Error::EINVAL) } else { address_for(name, flags) }
    }
}

impl StreamKind for Pipe {
    const TYPE: HandleType = UV_NAMED_PIPE;

    fn before_closing(&self) {
        // Afterwards the name could be another server's.
        self.remove_bound_file();
        self.passed.take();
    }
}

impl Receive for Pipe {
    #[inline]
    fn receive(stream: Ptr<Stream>, buffer: &Buffer) -> Result<usize> {
        let pipe = stream.owner::<Self>();
        if !pipe.is_ipc() {
            return stream.read_bytes(buffer);
        }
        let mut kept = Ok(());
        let keep = |fd| kept = kept.and(pipe.keep_passed(fd));
        let count = sys::receive_with_descriptors(stream.fd()?, buffer, stream.message_flags(), keep)?;
        kept.map(|()| count)
    }
}

fn address_for(name: &[u8], flags: c_uint) -> Result<LocalAddress> {
    let is_abstract = matches!(name, [] | [0, ..]);
    let is_invalid = if is_abstract { !sys::HAS_ABSTRACT_SOCKETS } else { name.contains(&0) };
    let is_too_long = flags & UV_PIPE_NO_TRUNCATE != 0 && name.len() > LOCAL_NAME_CAPACITY;
    if flags & !UV_PIPE_NO_TRUNCATE != 0 || is_invalid || is_too_long {
        return Err(Error::EINVAL);
    }
    Ok(LocalAddress::local(name))
}

/// Null for an abstract name.
fn path_of(address: &LocalAddress) -> Result<CText> {
    match address.local_name() {
        [] | [0, ..] => Ok(CText::default()),
        path => CText::new(path),
    }
}

/// Makes each end of a new pipe or socket pair non-blocking if its flags have `UV_NONBLOCK_PIPE`.
fn configure_ends(ends: [OwnedFd; 2], flags: [c_int; 2]) -> Result<[c_int; 2]> {
    for (end, flags) in ends.iter().zip(flags) {
        if flags & UV_NONBLOCK_PIPE as c_int != 0 {
            sys::fd::set_nonblocking(end.as_raw_fd(), true)?;
        }
    }
    Ok(ends.map(IntoRawFd::into_raw_fd))
}
