//! Terminals as streams, and telling what kind of handle a descriptor calls for.

use std::cell::Cell;
use std::os::fd::{AsRawFd, IntoRawFd, RawFd};

use super::stream::{BLOCKING_WRITES, MADE_HERE, Stream, StreamKind, directions_of};
use crate::abi::*;
use crate::engine::{Handle, Loop};
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::fd::{self, FileKind};
use crate::sys::terminal::{self, Settings};
use crate::sys::{self, socket};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Normal,
    Raw,
    Binary,
}

impl Mode {
    pub fn new(number: uv_tty_mode_t) -> Result<Self> {
        const MODES: [(TtyMode, Mode); 4] = [
            (UV_TTY_MODE_NORMAL, Mode::Normal),
            (UV_TTY_MODE_RAW, Mode::Raw),
            (UV_TTY_MODE_RAW_VT, Mode::Raw),
            (UV_TTY_MODE_IO, Mode::Binary),
        ];
        MODES
            .iter()
            .find(|&&(name, _)| name as uv_tty_mode_t == number)
            .map(|&(_, mode)| mode)
            .ok_or(Error::EINVAL)
    }
}

#[repr(C)]
pub struct Tty {
    stream: Stream,
    /// As they were when the terminal last left the normal mode.
    normal_settings: Cell<Settings>,
    mode: Cell<Mode>,
}

embeds!(Tty, stream: Stream);
embeds!(Tty, stream.handle: Handle);

impl Tty {
    pub fn init(event_loop: Ptr<Loop>, place: Vacant<Self>, fd: RawFd) -> Result<()> {
        let stream = Stream::new(Handle::new::<Self>(event_loop));
        match guess_handle(fd) {
            UV_FILE | UV_UNKNOWN_HANDLE => return Err(Error::EINVAL),
            UV_TTY => open_terminal(&stream, fd)?,
            _ => stream.open_nonblocking(fd, directions_of(fd::status_flags(fd)?))?,
        }
        event_loop.adopt(
            place,
            Self { stream, normal_settings: Cell::new(Settings::BLANK), mode: Cell::new(Mode::Normal) },
        );
        Ok(())
    }

    pub fn set_mode(&self, mode: Mode) -> Result<()> {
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
            Mode::Raw => normal.with_raw_input(),
            Mode::Binary => normal.binary(),
        };
        settings.apply(fd).map(|()| self.mode.set(mode))
    }

    /// Columns and rows.
    pub fn size(&self) -> Result<(u16, u16)> {
        terminal::size(self.stream.fd()?)
    }
}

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
        Err(_) if access == libc::O_RDONLY => stream.open_nonblocking(fd, directions),
        Err(_) => stream.open(fd, directions | BLOCKING_WRITES),
    }
}

pub fn guess_handle(fd: RawFd) -> HandleType {
    match fd::kind(fd) {
        Ok(FileKind::Device) if terminal::is_terminal(fd) => UV_TTY,
        Ok(FileKind::Device | FileKind::Regular) => UV_FILE,
        Ok(FileKind::Pipe) => UV_NAMED_PIPE,
        Ok(FileKind::Socket) => socket::handle_type(fd),
        Ok(FileKind::Other) | Err(_) => UV_UNKNOWN_HANDLE,
    }
}
