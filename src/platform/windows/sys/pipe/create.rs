//! Making pipes, and connecting to them. Names are UTF-16 that ends in NUL. Children inherit none of the handles.

use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Pipes::*;

use crate::engine::Handle;
use crate::raw::Ptr;
use crate::sys::operation::{Operation, Target, queued};
use crate::sys::{Outcome, WindowsError, check, clock};

const BUFFER_SIZE: u32 = 64 << 10;

/// How one end of a pipe is to be opened.
#[derive(Clone, Copy)]
pub struct End {
    pub reads: bool,
    pub writes: bool,
    pub is_overlapped: bool,
}

impl End {
    const DUPLEX: Self = Self { reads: true, writes: true, is_overlapped: true };

    fn overlap_flag(self) -> u32 {
        if self.is_overlapped { FILE_FLAG_OVERLAPPED } else { 0 }
    }
}

fn as_c(name: &[u16]) -> *const u16 {
    assert_eq!(name.last(), Some(&0));
    name.as_ptr()
}

/// # Safety
/// `handle` is what a call that opens a file has just returned.
unsafe fn opened(handle: HANDLE) -> Outcome<OwnedHandle> {
    // SAFETY: the caller's promise.
    check((handle != INVALID_HANDLE_VALUE).into()).map(|()| unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn create(name: &[u16], end: End, is_first: bool, most_instances: u32) -> Outcome<OwnedHandle> {
    let access = match (end.reads, end.writes) {
        (true, true) => PIPE_ACCESS_DUPLEX,
        (false, true) => PIPE_ACCESS_OUTBOUND,
        (_, false) => PIPE_ACCESS_INBOUND,
    };
    // `WRITE_DAC` is for `uv_pipe_chmod`.
    let flags =
        access | end.overlap_flag() | WRITE_DAC | if is_first { FILE_FLAG_FIRST_PIPE_INSTANCE } else { 0 };
    let mode = PIPE_TYPE_BYTE | PIPE_READMODE_BYTE | PIPE_WAIT;
    // SAFETY: the name ends in NUL.
    unsafe {
        opened(CreateNamedPipeW(as_c(name), flags, mode, most_instances, BUFFER_SIZE, BUFFER_SIZE, 0, null()))
    }
}

fn open(name: &[u16], end: End, more_access: u32) -> Outcome<OwnedHandle> {
    // The attributes are for asking about the pipe's mode, and for changing it.
    let reading = if end.reads { GENERIC_READ } else { FILE_READ_ATTRIBUTES };
    let writing = if end.writes { GENERIC_WRITE } else { FILE_WRITE_ATTRIBUTES };
    let access = reading | writing | more_access;
    // SAFETY: the name ends in NUL.
    unsafe {
        opened(CreateFileW(as_c(name), access, 0, null(), OPEN_EXISTING, end.overlap_flag(), null_mut()))
    }
}

/// The server's end of one connection to come. The first fails if the name is taken.
pub fn create_instance(name: &[u16], is_first: bool) -> Outcome<OwnedHandle> {
    create(name, End::DUPLEX, is_first, PIPE_UNLIMITED_INSTANCES)
}

/// Ends when a client has opened `instance`.
pub fn await_client(operation: &Operation, handle: Ptr<Handle>, instance: Target) -> Outcome<()> {
    let started = operation.start(handle, instance, |overlapped| {
        // SAFETY: the call has no memory but the operation's.
        queued(unsafe { ConnectNamedPipe(instance.file, overlapped) } != 0)
    });
    match started {
        // The client came first, and no packet follows. One that has already gone may have left bytes to read.
        Err(error) if error.is(ERROR_PIPE_CONNECTED) || error.is(ERROR_NO_DATA) => {
            operation.await_post(handle);
            operation.post(Ok(0));
            Ok(())
        }
        started => started,
    }
}

/// Opens a client's end, in as many directions as the server allows. `ERROR_PIPE_BUSY` if no instance is free.
pub fn connect(name: &[u16]) -> Outcome<OwnedHandle> {
    let one_way = [End { writes: false, ..End::DUPLEX }, End { reads: false, ..End::DUPLEX }];
    one_way.into_iter().fold(open(name, End::DUPLEX, 0), |so_far, end| match so_far {
        Err(error) if error.is(ERROR_ACCESS_DENIED) => open(name, end, 0),
        so_far => so_far,
    })
}

/// Blocks until an instance is free, which another client may yet take. `ERROR_SEM_TIMEOUT` after `millis`.
pub fn wait_for_instance(name: &[u16], millis: u32) -> Outcome<()> {
    // SAFETY: the name ends in NUL.
    check(unsafe { WaitNamedPipeW(as_c(name), millis) })
}

/// The two ends of a new pipe. `CreatePipe` could make neither overlapped.
pub fn pair(server: End, client: End) -> Outcome<[OwnedHandle; 2]> {
    const ATTEMPTS: usize = 16;
    static SERIAL: AtomicUsize = AtomicUsize::new(0);

    let attempt = || {
        // A process in an AppContainer may make pipes only under `LOCAL`.
        let (process, serial) = (std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
        let name = format!("\\\\.\\pipe\\LOCAL\\uv\\{process}-{serial}-{}\0", clock::now());
        let name: Vec<u16> = name.encode_utf16().collect();
        // With only one instance, a stranger who connects first makes our own attempt fail.
        Ok([create(&name, server, true, 1)?, open(&name, client, WRITE_DAC)?])
    };
    let is_taken = |error: &WindowsError| error.is(ERROR_ACCESS_DENIED) || error.is(ERROR_PIPE_BUSY);
    (1..ATTEMPTS).map(|_| attempt()).find(|made| !made.as_ref().is_err_and(is_taken)).unwrap_or_else(attempt)
}
