//! Terminals: their settings, their size, and the settings to go back to at exit.

use std::ffi::c_int;
use std::mem;
use std::os::fd::{OwnedFd, RawFd};

use super::fd::owned;
use super::process_lock::ProcessLock;
use super::{check_returned, is_pty_master, preserving_errno, resolve_controlling_terminal, retry};
use crate::abi::{Error, Result};

/// The first terminal to leave its normal mode, and how it was set.
static ORIGINAL: ProcessLock<Option<(RawFd, Settings)>> = ProcessLock::new(None);

#[derive(Clone, Copy)]
pub struct Settings(libc::termios);

impl Settings {
    // SAFETY: a `termios` is all integers.
    pub const BLANK: Self = Self(unsafe { mem::zeroed() });

    pub fn of(fd: RawFd) -> Result<Self> {
        let mut settings = Self::BLANK;
        // SAFETY: the `termios` is valid for writes.
        retry(|| unsafe { libc::tcgetattr(fd, &mut settings.0) })?;
        Ok(settings)
    }

    /// Each key arrives at once, unechoed and untranslated. Output still turns `\n` into `\r\n`.
    pub fn with_raw_input(mut self) -> Self {
        self.0.c_iflag &= !(libc::BRKINT | libc::ICRNL | libc::INPCK | libc::ISTRIP | libc::IXON);
        self.0.c_lflag &= !(libc::ECHO | libc::ICANON | libc::IEXTEN | libc::ISIG);
        self.0.c_oflag |= libc::ONLCR;
        self.0.c_cflag |= libc::CS8;
        self.0.c_cc[libc::VMIN] = 1;
        self.0.c_cc[libc::VTIME] = 0;
        self
    }

    /// Bytes pass unchanged in both directions.
    pub fn binary(mut self) -> Self {
        // SAFETY: the `termios` is valid for writes.
        unsafe { libc::cfmakeraw(&mut self.0) };
        self
    }

    /// Takes effect at once. Waiting for output to drain would hang if nobody reads it.
    pub fn apply(&self, fd: RawFd) -> Result<()> {
        // SAFETY: the `termios` is valid for reads.
        retry(|| unsafe { libc::tcsetattr(fd, libc::TCSANOW, &self.0) }).map(drop)
    }
}

/// Gives [`restore_original`] its terminal, unless it has one.
pub fn remember_original(fd: RawFd, settings: Settings) {
    ORIGINAL.with(|original| _ = original.get_or_insert((fd, settings)));
}

/// Works in a signal handler, where it gives `EBUSY` if it interrupted one of its neighbours here.
pub fn restore_original() -> Result<()> {
    let restore = |(fd, settings): (RawFd, Settings)| settings.apply(fd);
    preserving_errno(|| ORIGINAL.try_with(|original| original.map_or(Ok(()), restore)))
        .unwrap_or(Err(Error::EBUSY))
}

/// Restores and forgets `fd` if it is the remembered terminal.
pub fn before_closing(fd: RawFd) {
    ORIGINAL.with(|original| {
        if let Some((_, settings)) = original.take_if(|(remembered, _)| *remembered == fd) {
            // A terminal that has hung up has no settings left to restore.
            let _ = settings.apply(fd);
        }
    });
}

pub fn is_terminal(fd: RawFd) -> bool {
    Settings::of(fd).is_ok()
}

/// Columns and rows.
pub fn size(fd: RawFd) -> Result<(u16, u16)> {
    let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: TIOCGWINSZ writes one `winsize`.
    retry(|| unsafe { libc::ioctl(fd, libc::TIOCGWINSZ, &mut size) })?;
    Ok((size.ws_col, size.ws_row))
}

/// Opens the same terminal again, for status flags that its other users do not share.
pub fn reopen(fd: RawFd, flags: c_int) -> Result<OwnedFd> {
    // Opening a master's name would make a new pair.
    if is_pty_master(fd) {
        return Err(Error::ENOTSUP);
    }
    let mut path = [0; 256];
    // SAFETY: `ttyname_r` is given the buffer's length and leaves a C string; the descriptor is new.
    unsafe {
        check_returned(libc::ttyname_r(fd, path.as_mut_ptr().cast(), path.len()))?;
        resolve_controlling_terminal(&mut path);
        owned(retry(|| libc::open(path.as_ptr().cast(), flags | libc::O_NOCTTY | libc::O_CLOEXEC))?)
    }
}
