//! The other handles that differ by system. Each trait is implemented for a [`Ptr`] to the back end's own type.

use std::ffi::{CStr, c_int, c_uint};
use std::ops::Deref;

use crate::abi::*;
use crate::engine::Loop;
use crate::handles::stream::Connect;
use crate::raw::{Ptr, Vacant};
use crate::sys::address::LocalAddress;

/// `uv_pipe_t`.
pub trait PipeHandle: Deref<Target: Sized> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Self::Target>, ipc: c_int);

    /// For `uv_pipe`: the reading end and the writing end, each with its own flags.
    fn pair(flags: [c_int; 2]) -> Result<[uv_file; 2]>;

    /// The same for `uv_socketpair`.
    fn socket_pair(kind: c_int, protocol: c_int, flags: [c_int; 2]) -> Result<[uv_os_sock_t; 2]>;

    fn open(self, fd: uv_file) -> Result<()>;

    /// An empty name has the kernel choose an abstract one.
    fn bind(self, name: &[u8], flags: c_uint) -> Result<()>;

    /// How many clients can wait for the server that `bind` makes. Only Windows has the choice.
    fn set_pending_instances(&self, _count: c_int) {}

    /// Fails for a bad argument. A connection that cannot be made is reported to the callback.
    fn connect(
        self,
        place: Vacant<Connect>,
        name: &[u8],
        flags: c_uint,
        on_connected: uv_connect_cb,
    ) -> Result<()>;

    /// Reports every failure to the callback.
    fn connect_or_report(self, place: Vacant<Connect>, name: &[u8], on_connected: uv_connect_cb);

    fn local_address(self) -> Result<LocalAddress>;

    fn peer_address(self) -> Result<LocalAddress>;

    /// Lets every user read, write or both, as `UV_READABLE` and `UV_WRITABLE` say.
    fn allow_everyone(self, access: c_int) -> Result<()>;

    /// How many descriptors have been received and not yet accepted.
    fn pending_count(self) -> usize;

    /// The kind of handle that the next of them calls for.
    fn pending_type(self) -> HandleType;
}

/// `uv_tty_t`.
pub trait TtyHandle: Deref<Target: Sized> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Self::Target>, fd: uv_file) -> Result<()>;

    /// For `uv_guess_handle`.
    fn guess_handle(fd: uv_file) -> HandleType;

    fn set_mode(self, mode: Mode) -> Result<()>;

    /// For `uv_tty_reset_mode`. It works in a signal handler.
    fn reset_mode() -> Result<()>;

    /// Columns and rows.
    fn size(self) -> Result<(u16, u16)>;

    /// Says whether the console interprets escape sequences. Only Windows has one that may not.
    fn set_vterm_state(_state: VtermState) {}

    fn vterm_state() -> Result<VtermState> {
        Err(Error::ENOTSUP)
    }
}

/// `uv_poll_t`.
pub trait PollHandle: Deref<Target: Sized> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Self::Target>, fd: uv_os_sock_t) -> Result<()>;

    /// What `init` takes for a descriptor of the C runtime's.
    fn socket_of(fd: uv_file) -> Result<uv_os_sock_t>;

    fn start(self, events: c_int, on_events: uv_poll_cb) -> Result<()>;

    /// The caller may close the descriptor as soon as this returns.
    fn stop(self);
}

/// `uv_signal_t`.
pub trait SignalHandle: Deref<Target: Sized> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Self::Target>);

    fn start(self, on_signal: uv_signal_cb, number: c_int, is_oneshot: bool) -> Result<()>;

    fn stop(self);
}

/// `uv_fs_event_t`.
pub trait FsEventHandle: Deref<Target: Sized> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Self::Target>);

    fn start(self, on_event: uv_fs_event_cb, path: Option<&CStr>, flags: c_uint) -> Result<()>;

    fn stop(self);

    /// Lends out the path given to `start`, or none if the handle is stopped.
    fn with_path<T>(self, read: impl FnOnce(Option<&CStr>) -> T) -> T;
}

/// A terminal's mode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Normal,
    Raw,
    /// Raw, and on Windows the console makes the escape sequences for keys.
    RawVt,
    Binary,
}

impl Mode {
    pub fn new(number: uv_tty_mode_t) -> Result<Self> {
        const MODES: [(TtyMode, Mode); 4] = [
            (UV_TTY_MODE_NORMAL, Mode::Normal),
            (UV_TTY_MODE_RAW, Mode::Raw),
            (UV_TTY_MODE_RAW_VT, Mode::RawVt),
            (UV_TTY_MODE_IO, Mode::Binary),
        ];
        MODES
            .iter()
            .find(|&&(name, _)| name as uv_tty_mode_t == number)
            .map(|&(_, mode)| mode)
            .ok_or(Error::EINVAL)
    }
}
