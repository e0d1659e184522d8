//! Terminals as streams, and telling what kind of handle a descriptor calls for.

use std::cell::Cell;
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};

use super::transport::{Descriptor, MADE_HERE, Receive, directions_of};
use crate::abi::*;
use crate::engine::{Flags, Handle, Loop};
use crate::handles::stream::{Stream, StreamKind};
use crate::platform::{Mode, TtyHandle};
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::fd::{self, FileKind};
use crate::sys::terminal::{self, Settings};
use crate::sys::{self, socket};

#[repr(C)]
pub struct Tty {
    stream: Stream,
    /// As they were when the terminal last left the normal mode.
    normal_settings: Cell<Settings>,
    mode: Cell<Mode>,
}

embeds!(Tty, stream: Stream, handle.kind UV_TTY);
embeds!(Tty, stream.handle: Handle, kind UV_TTY);

impl StreamKind for Tty {
    const TYPE: HandleType = UV_TTY;

    fn before_closing(&self) {
        if let Ok(fd) = self.stream.fd() {
            terminal::before_closing(fd);
        }
    }
}

/// A terminal is shared with the shell and others, who do not expect it to turn non-blocking. So
/// the stream opens its own, and failing that its writes wait.
fn open_terminal(stream: &Stream, fd: RawFd) -> Result<()> {
    let flags = fd::status_flags(fd)?;
    let (access, directions) = (flags & libc::O_ACCMODE, directions_of(flags));
    match terminal::reopen(fd, access | libc::O_NONBLOCK) {
        Ok(own) => {
            stream.open(own.as_raw_fd(), directions | MADE_HERE)?;
            // As in libuv, `fd` stays the caller's but comes to mean the new description.
            sys::duplicate_onto(own.as_raw_fd(), fd)?;
            let _owned_by_stream = own.into_raw_fd();
            Ok(())
        }
        Err(_) if access == libc::O_RDONLY => open_nonblocking(stream, fd, directions),
        Err(_) => stream.open(fd, directions | Flags::BLOCKING_WRITES),
    }
}

fn open_nonblocking(stream: &Stream, fd: RawFd, directions: Flags) -> Result<()> {
    fd::set_nonblocking(fd, true)?;
    stream.open(fd, directions)
}

impl Receive for Tty {}
impl TtyHandle for Ptr<Tty> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Tty>, fd: uv_file) -> Result<()> {
        let stream = Stream::new(Handle::new::<Tty>(event_loop), Descriptor::new::<Tty>());
        match Ptr::<Tty>::guess_handle(fd) {
            UV_FILE | UV_UNKNOWN_HANDLE => return Err(Error::EINVAL),
            UV_TTY => open_terminal(&stream, fd)?,
            _ => open_nonblocking(&stream, fd, directions_of(fd::status_flags(fd)?))?,
        }
        event_loop.adopt(
            place,
            Tty { stream, normal_settings: Cell::new(Settings::BLANK), mode: Cell::new(Mode::Normal) },
        );
        Ok(())
    }

    fn guess_handle(fd: uv_file) -> HandleType {
        match fd::kind(fd) {
            Ok(FileKind::Device) if terminal::is_terminal(fd) => UV_TTY,
            Ok(FileKind::Device | FileKind::Regular) => UV_FILE,
            Ok(FileKind::Pipe) => UV_NAMED_PIPE,
            Ok(FileKind::Socket) => socket::handle_type(fd),
            Ok(FileKind::Directory | FileKind::Other) | Err(_) => UV_UNKNOWN_HANDLE,
        }
    }

    fn set_mode(self, mode: Mode) -> Result<()> {
        let mode = if mode == Mode::RawVt { Mode::Raw } else { mode };
        if mode == self.mode.get() {
            return Ok(());
        }
        let fd = self.stream.fd()?;
        if self.mode.get() == Mode::Normal {
            self.normal_settings.set(Settings::of(fd)?);
            terminal::remember_original(fd, self.normal_settings.get());
        }
        let normal = self.normal_settings.get();
        let settings = match mode {
            Mode::Normal => normal,
            Mode::Raw | Mode::RawVt => normal.with_raw_input(),
            Mode::Binary => normal.binary(),
        };
        settings.apply(fd).map(|()| self.mode.set(mode))
    }

    fn reset_mode() -> Result<()> {
        terminal::restore_original()
    }

    fn size(self) -> Result<(u16, u16)> {
        terminal::size(self.stream.fd()?)
    }
}
