//! The system's calls for pipes. All of them are named pipes: an anonymous one only has a generated name.

mod create;
mod security;
mod transfer;

use std::ffi::c_int;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, OwnedHandle};
use std::ptr::{null, null_mut};

pub use create::*;
pub use security::allow_everyone;
pub use transfer::*;
use windows_sys::Wdk::Storage::FileSystem::{
    FILE_INFORMATION_CLASS, FILE_SYNCHRONOUS_IO_ALERT, FILE_SYNCHRONOUS_IO_NONALERT, FileAccessInformation,
    FileModeInformation, NtQueryInformationFile,
};
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, HANDLE};
use windows_sys::Win32::Networking::WinSock::WSAPROTOCOL_INFOW;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;
use windows_sys::Win32::System::Pipes::*;

use super::{Outcome, WindowsError, check, crt, wide};
use crate::abi::{Error, Result};
use crate::engine::Flags;

/// A pipe's name, as WTF-8.
#[derive(Clone, Default)]
pub struct LocalAddress(Vec<u8>);

impl LocalAddress {
    pub fn from_wide(name: &[u16]) -> Self {
        Self(wide::decode(wide::until_nul(name)))
    }

    pub fn local_name(&self) -> &[u8] {
        &self.0
    }
}

/// An open file, which dropping closes.
pub enum OwnedFile {
    Handle(OwnedHandle),
    /// Closing only its handle would leave the descriptor in the C runtime's table.
    Descriptor(c_int, HANDLE),
}

impl OwnedFile {
    /// Takes over `fd`, whose handle is `file`. A standard stream stays the program's, and this is a copy.
    pub fn adopt(fd: c_int, file: HANDLE) -> Result<Self> {
        if fd > 2 {
            return Ok(Self::Descriptor(fd, file));
        }
        // SAFETY: the descriptor keeps it open during the call.
        let copy = unsafe { BorrowedHandle::borrow_raw(file) }.try_clone_to_owned();
        copy.map(Self::Handle).map_err(|_| Error::EBADF)
    }

    pub fn raw(&self) -> HANDLE {
        match self {
            Self::Handle(handle) => handle.as_raw_handle(),
            Self::Descriptor(_, handle) => *handle,
        }
    }
}

impl Drop for OwnedFile {
    fn drop(&mut self) {
        if let Self::Descriptor(fd, _) = self {
            _ = crt::close(*fd);
        }
    }
}

/// For a class of information that is one number.
fn query(file: HANDLE, class: FILE_INFORMATION_CLASS) -> Outcome<u32> {
    let (mut io, mut value) = (IO_STATUS_BLOCK::default(), 0u32);
    // SAFETY: `value` is as long as is said, and the call ends before it returns.
    match unsafe {
        NtQueryInformationFile(file, &mut io, (&raw mut value).cast(), size_of::<u32>() as u32, class)
    } {
        0.. => Ok(value),
        status => Err(WindowsError::from_status(status)),
    }
}

pub fn is_overlapped(file: HANDLE) -> Outcome<bool> {
    Ok(query(file, FileModeInformation)? & (FILE_SYNCHRONOUS_IO_ALERT | FILE_SYNCHRONOUS_IO_NONALERT) == 0)
}

/// Which of `READABLE` and `WRITABLE` it was opened for.
pub fn directions(file: HANDLE) -> Outcome<Flags> {
    let access = query(file, FileAccessInformation)?;
    Ok(flags_for(access & FILE_READ_DATA != 0, access & (FILE_WRITE_DATA | FILE_APPEND_DATA) != 0))
}

pub fn flags_for(reads: bool, writes: bool) -> Flags {
    (if reads { Flags::READABLE } else { Flags::NONE }) | if writes { Flags::WRITABLE } else { Flags::NONE }
}

pub fn is_on_disk(file: HANDLE) -> bool {
    // SAFETY: it takes no pointer.
    unsafe { GetFileType(file) == FILE_TYPE_DISK }
}

/// `GetFileType` would say so of a socket too.
pub fn is_pipe(file: HANDLE) -> bool {
    // SAFETY: each of the results is optional.
    let described = check(unsafe { GetNamedPipeInfo(file, null_mut(), null_mut(), null_mut(), null_mut()) });
    // SAFETY: it takes no pointer.
    let has_pipe_type = unsafe { GetFileType(file) } == FILE_TYPE_PIPE;
    // An end that can only write may not be allowed to ask.
    has_pipe_type && described.err().is_none_or(|error| error.is(ERROR_ACCESS_DENIED))
}

/// Has reads ignore the boundaries of messages, and has calls wait rather than fail.
pub fn make_byte_stream(file: HANDLE) -> Outcome<()> {
    // SAFETY: the mode is readable, and the rest is optional.
    match check(unsafe { SetNamedPipeHandleState(file, &(PIPE_READMODE_BYTE | PIPE_WAIT), null(), null()) }) {
        // An end that can only read may not be allowed to change. Reads cope with messages.
        Err(error) if error.is(ERROR_ACCESS_DENIED) => {
            let (mut state, none) = (0, null_mut());
            // SAFETY: the state is writable, and the rest is optional.
            check(unsafe { GetNamedPipeHandleStateW(file, &mut state, none, none, none, null_mut(), 0) })?;
            if state & PIPE_NOWAIT == 0 { Ok(()) } else { Err(error) }
        }
        outcome => outcome,
    }
}

/// Empty if it has none, like the pipes that `CreatePipe` makes on recent systems.
pub fn name_of(file: HANDLE) -> LocalAddress {
    /// `FILE_NAME_INFO`, with room for the longest name of a pipe.
    #[repr(C)]
    struct Name {
        bytes: u32,
        units: [u16; 512],
    }

    let mut name = Name { bytes: 0, units: [0; _] };
    // SAFETY: `name` is as long as is said.
    let found = check(unsafe {
        GetFileInformationByHandleEx(file, FileNameInfo, (&raw mut name).cast(), size_of::<Name>() as u32)
    });
    match name.units.get(..name.bytes as usize / 2) {
        Some(units @ [_, _, ..]) if found.is_ok() => {
            LocalAddress([br"\\?\pipe", &wide::decode(units)[..]].concat())
        }
        _ => LocalAddress::default(),
    }
}

/// The process at the other end, or zero.
///
/// Both ends of an inherited pipe count as the parent's, so whichever end is not this process's will do.
pub fn peer_process(file: HANDLE) -> u32 {
    let mut process = 0;
    // SAFETY: the number is writable.
    unsafe {
        if GetNamedPipeClientProcessId(file, &mut process) == 0 || process == std::process::id() {
            GetNamedPipeServerProcessId(file, &mut process);
        }
    }
    process
}

pub type DescriptionBytes = [u8; size_of::<WSAPROTOCOL_INFOW>()];

pub fn description_to_bytes(description: WSAPROTOCOL_INFOW) -> DescriptionBytes {
    // SAFETY: it is all numbers, with no padding.
    unsafe { std::mem::transmute(description) }
}

pub fn description_from_bytes(bytes: DescriptionBytes) -> WSAPROTOCOL_INFOW {
    // SAFETY: it is all numbers.
    unsafe { std::mem::transmute(bytes) }
}
