//! Waiting until a socket is ready, without moving any of its bytes.
//!
//! Winsock has no overlapped call for that. But its driver, AFD, takes the request on which `select` is built as an
//! overlapped one. The request names the socket and goes to a handle of our own, so the socket need not belong to
//! the loop's port, or even be overlapped.

use std::cell::{Cell, OnceCell, UnsafeCell};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{ERROR_INVALID_HANDLE, INVALID_HANDLE_VALUE, NTSTATUS};
use windows_sys::Win32::Networking::WinSock::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::DeviceIoControl;
use windows_sys::w;

use super::operation::{Completion, Operation, Target, queued};
use super::port::Route;
use super::socket::{self, check_socket, control};
use super::{Outcome, check};
use crate::engine::Handle;
use crate::raw::{Ptr, embeds};

const IOCTL_AFD_POLL: u32 = 0x0001_2024;

/// A set of the bits below.
pub type Events = u32;

pub const RECEIVE: Events = 0x1;
pub const RECEIVE_URGENT: Events = 0x2;
pub const SEND: Events = 0x4;
/// The peer has shut down its side.
pub const DISCONNECT: Events = 0x8;
pub const RESET: Events = 0x10;
/// The socket itself was closed. Every wait includes this one.
pub const CLOSED: Events = 0x20;
pub const ACCEPT: Events = 0x80;
pub const CONNECT_FAILED: Events = 0x100;

/// `AFD_POLL_INFO` for one socket. The driver overwrites it with the answer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Request {
    timeout: i64,
    socket_count: u32,
    is_exclusive: u32,
    socket: SOCKET,
    events: Events,
    status: NTSTATUS,
}

#[repr(C)]
pub struct Readiness {
    pub operation: Operation,
    request: UnsafeCell<Request>,
    /// Each has its own, since cancelling searches all the requests on a handle.
    driver: Cell<Option<OwnedHandle>>,
    /// Looked up at the first wait.
    base: OnceCell<SOCKET>,
}

embeds!(Readiness, operation: Operation);

impl Readiness {
    /// `on_done` passes its outcome to [`Self::events`].
    pub fn new(on_done: fn(Completion)) -> Self {
        Self {
            operation: Operation::new(on_done),
            request: UnsafeCell::default(),
            driver: Cell::new(None),
            base: OnceCell::new(),
        }
    }

    /// Ends as soon as one of `events` holds, which may be at once. `socket` is the same every time.
    pub fn start(&self, handle: Ptr<Handle>, socket: SOCKET, events: Events) -> Outcome<()> {
        assert!(!self.operation.is_pending(), "the driver is using the request");
        let driver = self.driver.take().map_or_else(|| open_driver(handle), Ok)?;
        let target = Target { file: driver.as_raw_handle(), route: Route::Port };
        self.driver.set(Some(driver));
        let (socket, events) = (*self.base.get_or_init(|| base_socket(socket)), events | CLOSED);
        let asked = Request { timeout: i64::MAX, socket_count: 1, socket, events, ..Request::default() };
        let (request, len) = (self.request.get(), size_of::<Request>() as u32);
        // SAFETY: nothing else is using the request, and by the contract of operations it stays in place.
        let started = self.operation.start(handle, target, |overlapped| unsafe {
            request.write(asked);
            let (file, room) = (target.file, request.cast());
            queued(DeviceIoControl(file, IOCTL_AFD_POLL, room, len, room, len, null_mut(), overlapped) != 0)
        });
        match started {
            // It is a socket, but of a provider with a driver of its own.
            Err(error) if error.is(ERROR_INVALID_HANDLE) => socket::describe(socket).and_then(|_| {
                // SAFETY: the driver has refused the request.
                unsafe { request.write(asked) };
                self.operation.start_on_thread(handle, select_until_ready)
            }),
            started => started,
        }
    }

    /// What held when the operation ended, which may be nothing.
    pub fn events(&self, outcome: Outcome) -> Outcome<Events> {
        assert!(!self.operation.is_pending(), "the driver is using the request");
        // SAFETY: nothing else is using it.
        let answer = unsafe { *self.request.get() };
        outcome.map(|_| if answer.socket_count == 0 { 0 } else { answer.events })
    }
}

fn open_driver(handle: Ptr<Handle>) -> Outcome<OwnedHandle> {
    // Any name below the device gives a handle that is not a socket.
    let (name, sharing) = (w!(r"\\.\GLOBALROOT\Device\Afd\Gyre"), FILE_SHARE_READ | FILE_SHARE_WRITE);
    // SAFETY: the name ends in NUL.
    let driver = unsafe {
        CreateFileW(name, SYNCHRONIZE, sharing, null(), OPEN_EXISTING, FILE_FLAG_OVERLAPPED, null_mut())
    };
    check((driver != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: the handle is new.
    let driver = unsafe { OwnedHandle::from_raw_handle(driver) };
    let route = handle.event_loop.driver().port.associate(driver.as_raw_handle());
    check((route == Route::Port).into()).map(|()| driver)
}

/// The driver's own socket, beneath those of any layered providers.
fn base_socket(mut socket: SOCKET) -> SOCKET {
    const MOST_LAYERS: usize = MAX_PROTOCOL_CHAIN as usize;
    for _ in 0..MOST_LAYERS {
        // SAFETY: these codes take nothing, and give a socket.
        let ask = |code| unsafe { control::<(), SOCKET>(socket, code, ()) }.ok();
        if let Some(base) = ask(SIO_BASE_HANDLE) {
            return base;
        }
        // Some providers refuse that code, but lead one layer down by another.
        let mut beneath = [SIO_BSP_HANDLE_POLL, SIO_BSP_HANDLE_SELECT].into_iter().filter_map(ask);
        match beneath.find(|&other| other != socket && other != INVALID_SOCKET) {
            Some(other) => socket = other,
            None => break,
        }
    }
    socket
}

/// Nothing interrupts `select`, so it is called for a short time, again and again.
fn select_until_ready(operation: Ptr<Operation>) -> Outcome {
    const PATIENCE: TIMEVAL = TIMEVAL { tv_sec: 0, tv_usec: 10_000 };
    const SETS: [Events; 3] = [RECEIVE | ACCEPT, SEND, RECEIVE_URGENT | CONNECT_FAILED];
    // SAFETY: this thread has the request to itself until the operation ends.
    let request = unsafe { &mut *operation.owner::<Readiness>().request.get() };
    let (asked, mut found) = (request.events, 0);
    while found == 0 && !operation.is_cancelled() {
        let mut sets = SETS
            .map(|events| FD_SET { fd_count: (asked & events != 0).into(), fd_array: [request.socket; _] });
        let [reading, writing, failing] = &mut sets;
        // SAFETY: the sets are writable.
        check_socket(unsafe { select(0, reading, writing, failing, &PATIENCE) })?;
        found = SETS.iter().zip(&sets).filter(|(_, set)| set.fd_count > 0).map(|(events, _)| events).sum();
    }
    request.events = found & asked;
    Ok(0)
}
