//! Moving a file's bytes.

use std::ffi::{CStr, c_int};
use std::os::windows::io::AsRawHandle;
use std::ptr::{null, null_mut};

use windows_sys::Wdk::Storage::FileSystem::{FILE_ACCESS_INFORMATION, NtReadFile, NtWriteFile};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;
use windows_sys::Win32::System::Threading::WaitForSingleObject;

use super::open::{Target, file_type, reopen};
use super::path::WidePath;
use super::{Failure, Result, information, status};
use crate::abi::{Error, UV_FS_COPYFILE_EXCL, UV_FS_COPYFILE_FICLONE_FORCE, uv_file};
use crate::raw::Buffer;
use crate::raw::alloc::try_slice;
use crate::sys::{WindowsError, check, crt};

const SEND_BUFFER_SIZE: usize = 64 * 1024;

#[derive(Clone, Copy)]
enum Direction {
    Read,
    Write,
}

/// Fills the buffers in turn, until one is not filled.
pub fn read(file: uv_file, buffers: &[Buffer], offset: Option<i64>) -> Result<usize> {
    transfer_all(file, Direction::Read, buffers.iter().map(|buffer| (buffer.base(), buffer.len())), offset)
}

/// A file that is open for appending takes no notice of `offset`.
pub fn write(file: uv_file, buffers: &[Buffer], offset: Option<i64>) -> Result<usize> {
    transfer_all(file, Direction::Write, buffers.iter().map(|buffer| (buffer.base(), buffer.len())), offset)
}

/// Copies up to `len` bytes to the position of `to`. A negative `offset` stands for the position of `from`.
/// As in libuv on Windows, that position ends up behind what was read.
pub fn send(to: uv_file, from: uv_file, offset: i64, len: usize) -> Result<usize> {
    let source = crt::handle_of(from)?;
    if offset >= 0 && file_type(source) == FILE_TYPE_DISK {
        seek(source, offset, FILE_BEGIN)?;
    }
    let (mut room, mut sent) = (try_slice(len.min(SEND_BUFFER_SIZE), || 0u8)?, 0);
    while sent < len {
        let (base, wanted) = (room.as_mut_ptr(), room.len().min(len - sent));
        let step =
            transfer_all(from, Direction::Read, [(base, wanted)], None).and_then(|count| match count {
                0 => Ok((0, 0)),
                _ => Ok((count, transfer_all(to, Direction::Write, [(base, count)], None)?)),
            });
        match step {
            Ok((count, written)) if count > 0 && written == count => sent += written,
            Ok((_, written)) => return Ok(sent + written),
            Err(failure) => return progress_or(sent, failure),
        }
    }
    Ok(sent)
}

/// Bytes that have moved must be reported. An error that lasts meets the caller's next request.
fn progress_or(moved: usize, failure: Failure) -> Result<usize> {
    if moved > 0 { Ok(moved) } else { Err(failure) }
}

/// Each span is memory that the caller may have read or written, as `direction` says.
fn transfer_all(
    file: uv_file,
    direction: Direction,
    spans: impl IntoIterator<Item = (*mut u8, usize)>,
    offset: Option<i64>,
) -> Result<usize> {
    let file = crt::handle_of(file)?;
    // Windows moves the position even when it is given an offset.
    let _position = offset.and_then(|_| seek(file, 0, FILE_CURRENT).ok()).map(|at| SavedPosition(file, at));
    let mut moved = 0;
    for (base, len) in spans {
        let at = offset.map(|offset| offset.saturating_add_unsigned(moved as u64));
        match transfer(file, direction, base, len as u32, at) {
            Ok(count) if count == len => moved += count,
            Ok(count) => return Ok(moved + count),
            Err(failure) => return progress_or(moved, failure),
        }
    }
    Ok(moved)
}

/// `ReadFile` and `WriteFile` take an offset only in an `OVERLAPPED`. If the file belonged to a completion port,
/// the port would then get a packet that points into this thread's stack.
fn transfer(file: HANDLE, direction: Direction, base: *mut u8, len: u32, at: Option<i64>) -> Result<usize> {
    let mut block = IO_STATUS_BLOCK::default();
    block.Anonymous.Status = STATUS_PENDING;
    let (block, base, at) = (&raw mut block, base.cast(), at.as_ref().map_or(null(), std::ptr::from_ref));
    // SAFETY: the span is the caller's, and this waits until the kernel has done with it and with the block.
    let (status, count) = unsafe {
        let mut status = match direction {
            Direction::Read => NtReadFile(file, null_mut(), None, null(), block, base, len, at, null()),
            Direction::Write => NtWriteFile(file, null_mut(), None, null(), block, base, len, at, null()),
        };
        // Only an overlapped file gets here. Its signal may be another operation's, or be turned off.
        while status == STATUS_PENDING {
            WaitForSingleObject(file, 10);
            status = block.read_volatile().Anonymous.Status;
        }
        (status, block.read_volatile().Information)
    };
    match (status, direction) {
        // The rest of a message that did not fit is left for the next read.
        (0.. | STATUS_BUFFER_OVERFLOW, _) => Ok(count),
        (STATUS_END_OF_FILE | STATUS_PIPE_BROKEN, Direction::Read) => Ok(0),
        _ => Err(Failure::from(WindowsError::from_status(status))
            .meaning(Error::EBADF, &[ERROR_ACCESS_DENIED])
            .meaning(Error::EPIPE, &[ERROR_BROKEN_PIPE, ERROR_NO_DATA])),
    }
}

/// Puts the file's position back when it is dropped.
struct SavedPosition(HANDLE, i64);

impl Drop for SavedPosition {
    fn drop(&mut self) {
        _ = seek(self.0, self.1, FILE_BEGIN);
    }
}

/// Returns the new position.
fn seek(file: HANDLE, distance: i64, origin: SET_FILE_POINTER_MOVE_METHOD) -> Result<i64> {
    let mut position = 0;
    // SAFETY: it writes one number.
    check(unsafe { SetFilePointerEx(file, distance, &mut position, origin) })?;
    Ok(position)
}

pub fn truncate(file: uv_file, len: i64) -> Result<()> {
    let file = crt::handle_of(file)?;
    if len < 0 || file_type(file) != FILE_TYPE_DISK {
        return Err(Error::EINVAL.into());
    }
    // A file that is open for appending is writable to the program, but lacks the right that this takes.
    set_length(file, len, || {
        information::get::<FILE_ACCESS_INFORMATION>(file)
            .is_ok_and(|it| it.AccessFlags & FILE_APPEND_DATA != 0)
    })
}

/// If `file` lacks the right, `may_reopen` says whether to get a handle that has it.
pub(super) fn set_length(file: HANDLE, len: i64, may_reopen: impl Fn() -> bool) -> Result<()> {
    let end = FILE_END_OF_FILE_INFO { EndOfFile: len };
    match information::set(file, &end) {
        Err(failure) if failure.is_any(&[ERROR_ACCESS_DENIED, ERROR_INVALID_PARAMETER]) && may_reopen() => {
            information::set(reopen(file, FILE_WRITE_DATA)?.as_raw_handle(), &end)
        }
        outcome => outcome,
    }
}

pub fn sync(file: uv_file) -> Result<()> {
    let file = crt::handle_of(file)?;
    // SAFETY: the kernel checks the handle.
    Ok(check(unsafe { FlushFileBuffers(file) })?)
}

/// Windows clones the blocks where it can, but cannot be told to fail where it cannot.
pub fn copy_file(path: &CStr, new_path: &CStr, flags: c_int) -> Result<()> {
    if flags & UV_FS_COPYFILE_FICLONE_FORCE != 0 {
        return Err(Error::ENOSYS.into());
    }
    let (from, to, only_new) = (WidePath::new(path)?, WidePath::new(new_path)?, flags & UV_FS_COPYFILE_EXCL);
    let identity = |path| status(Target::Path(path)).ok().map(|it| (it.st_dev, it.st_ino));
    // Some file systems give every file the number zero.
    let is_same_file = || identity(path).is_some_and(|it| it.1 != 0 && Some(it) == identity(new_path));
    // SAFETY: the paths are terminated.
    match check(unsafe { CopyFileW(from.as_ptr(), to.as_ptr(), only_new) }) {
        Err(error) if error.is(ERROR_SHARING_VIOLATION) && is_same_file() => Ok(()),
        outcome => Ok(outcome?),
    }
}
