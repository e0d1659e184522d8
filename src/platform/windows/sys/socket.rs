//! Winsock's calls for any kind of socket.

use std::ffi::c_int;
use std::os::windows::io::{AsRawSocket, FromRawSocket, OwnedSocket};
use std::ptr::{null, null_mut};
use std::sync::Once;

use windows_sys::Win32::Foundation::HANDLE;
pub use windows_sys::Win32::Networking::WinSock::SOCKET;
use windows_sys::Win32::Networking::WinSock::{self as winsock, *};

use super::address::SocketAddress;
use super::operation::Completion;
use super::{Outcome, WindowsError, check};
use crate::raw::Buffer;

const CREATION_FLAGS: u32 = WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT;

/// Programs on libuv use Winsock without starting it, once they have a loop.
pub fn start_winsock() {
    static STARTED: Once = Once::new();
    // SAFETY: the description is writable. After a failure, each call of Winsock's reports it.
    STARTED.call_once(|| _ = unsafe { WSAStartup(0x0202, &mut WSADATA::default()) });
}

/// Turns Winsock's `SOCKET_ERROR` into its error.
pub(super) fn check_socket(returned: c_int) -> Outcome<()> {
    if returned == SOCKET_ERROR { Err(WindowsError::last()) } else { Ok(()) }
}

pub fn raw(socket: &OwnedSocket) -> SOCKET {
    socket.as_raw_socket() as SOCKET
}

pub fn as_handle(socket: SOCKET) -> HANDLE {
    socket as HANDLE
}

fn create(
    family: c_int,
    kind: c_int,
    protocol: c_int,
    shared: *const WSAPROTOCOL_INFOW,
) -> Outcome<OwnedSocket> {
    start_winsock();
    // SAFETY: both callers pass null or a reference.
    match unsafe { WSASocketW(family, kind, protocol, shared, 0, CREATION_FLAGS) } {
        INVALID_SOCKET => Err(WindowsError::last()),
        // SAFETY: the socket is new.
        socket => Ok(unsafe { OwnedSocket::from_raw_socket(socket as _) }),
    }
}

/// An overlapped socket that children do not inherit.
pub fn new(family: c_int, kind: c_int) -> Outcome<OwnedSocket> {
    create(family, kind, 0, null())
}

/// What lets the process `receiver` open `socket` too.
pub fn share(socket: SOCKET, receiver: u32) -> Outcome<WSAPROTOCOL_INFOW> {
    let mut shared = WSAPROTOCOL_INFOW::default();
    // SAFETY: it is writable.
    check_socket(unsafe { WSADuplicateSocketW(socket, receiver, &mut shared) }).map(|()| shared)
}

pub fn open_shared(shared: &WSAPROTOCOL_INFOW) -> Outcome<OwnedSocket> {
    create(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, shared)
}

/// Closes a handle's socket.
pub fn close(socket: SOCKET) {
    // SAFETY: the handle owned it, and it is still open after a failure.
    let close = || check_socket(unsafe { closesocket(socket) });
    // The program has asked it to linger, which a non-blocking socket cannot. Without that it closes gracefully.
    if close().is_err_and(|error| error.is(WSAEWOULDBLOCK)) {
        _ = set_option(socket, SOL_SOCKET, SO_LINGER, LINGER::default()).and_then(|()| close());
    }
}

/// The outcome of an operation on `socket`, with Winsock's code for a failure. The general one is vaguer: an
/// address in use comes as `ERROR_DUP_NAME`, for example.
pub fn outcome_of(done: Completion, socket: SOCKET) -> Outcome {
    done.outcome.map_err(|general| {
        let result = done.operation.last_result();
        // Otherwise the failure was posted, and the result is that of an earlier call.
        if socket == INVALID_SOCKET || WindowsError::from_status(result.Internal as _) != general {
            return general;
        }
        // SAFETY: the call has ended, so this only reads the result and writes the two numbers.
        check(unsafe { WSAGetOverlappedResult(socket, &result, &mut 0, 0, &mut 0) }).err().unwrap_or(general)
    })
}

/// It affects only the calls that are not overlapped.
pub fn set_nonblocking(socket: SOCKET) -> Outcome<()> {
    // SAFETY: FIONBIO reads one number.
    check_socket(unsafe { ioctlsocket(socket, FIONBIO, &mut 1) })
}

/// Types for which any bytes are a valid value.
pub trait Plain: Copy + Default {}

impl Plain for c_int {}
impl Plain for WSAPROTOCOL_INFOW {}

pub fn option<T: Plain>(socket: SOCKET, level: c_int, name: c_int) -> Outcome<T> {
    let (mut value, mut len) = (T::default(), size_of::<T>() as c_int);
    // SAFETY: `value` is as long as `len` says.
    check_socket(unsafe { getsockopt(socket, level, name, (&raw mut value).cast(), &mut len) })
        .map(|()| value)
}

pub fn set_option<T: Copy>(socket: SOCKET, level: c_int, name: c_int, value: T) -> Outcome<()> {
    // SAFETY: `value` is as long as is said.
    check_socket(unsafe {
        setsockopt(socket, level, name, (&raw const value).cast(), size_of::<T>() as c_int)
    })
}

/// The socket's family, type and provider.
pub fn describe(socket: SOCKET) -> Outcome<WSAPROTOCOL_INFOW> {
    option(socket, SOL_SOCKET, SO_PROTOCOL_INFOW)
}

/// A `WSAIoctl` that ends at once.
///
/// # Safety
/// `code` takes an `Input`, follows no pointer in it, and writes nothing but a valid `Output`.
pub(super) unsafe fn control<Input, Output: Default>(
    socket: SOCKET,
    code: u32,
    input: Input,
) -> Outcome<Output> {
    let (mut output, mut written) = (Output::default(), 0);
    let (input_len, output_len) = (size_of::<Input>() as u32, size_of::<Output>() as u32);
    let input = if input_len == 0 { null() } else { (&raw const input).cast() };
    let room = if output_len == 0 { null_mut() } else { (&raw mut output).cast() };
    // SAFETY: each pointer is null or to as many bytes as is said.
    check_socket(unsafe {
        WSAIoctl(socket, code, input, input_len, room, output_len, &mut written, null_mut(), None)
    })
    .map(|()| output)
}

pub fn bind(socket: SOCKET, address: &SocketAddress) -> Outcome<()> {
    let (address, len) = address.as_c();
    // SAFETY: the address is that long.
    check_socket(unsafe { winsock::bind(socket, address.cast(), len) })
}

pub fn local_address(socket: SOCKET) -> Outcome<SocketAddress> {
    // SAFETY: `filled_by` passes as much room as `len` says.
    SocketAddress::filled_by(|room, len| check_socket(unsafe { getsockname(socket, room.cast(), len) }))
}

pub fn peer_address(socket: SOCKET) -> Outcome<SocketAddress> {
    // SAFETY: `filled_by` passes as much room as `len` says.
    SocketAddress::filled_by(|room, len| check_socket(unsafe { getpeername(socket, room.cast(), len) }))
}

/// As the arguments of `WSASend` and its kin.
pub(super) fn as_wsabufs(buffers: &[Buffer]) -> (*const WSABUF, u32) {
    const { assert!(size_of::<Buffer>() == size_of::<WSABUF>()) };
    // Wine takes no more than this. The rest goes with the next call.
    const MOST_BUFFERS: usize = 1024;
    (buffers.as_ptr().cast(), buffers.len().min(MOST_BUFFERS) as u32)
}
