//! The console. A handle to it is either its input queue or one of its screen buffers.

mod input;
mod screen;

use std::fs::File;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, OwnedHandle};
use std::slice;

pub use input::{Input, Key, Record};
pub use screen::Screen;
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE, GetFileType};
use windows_sys::Win32::System::Console::{CONSOLE_MODE, GetConsoleMode, SetConsoleMode};

use super::{Outcome, WindowsError, check};
use crate::raw::Buffer;

/// It fails for anything but the console.
pub fn mode(handle: HANDLE) -> Outcome<CONSOLE_MODE> {
    let mut mode = 0;
    // SAFETY: the mode is valid for writes, and the system checks the handle.
    check(unsafe { GetConsoleMode(handle, &mut mode) }).map(|()| mode)
}

pub fn set_mode(handle: HANDLE, mode: CONSOLE_MODE) -> Outcome<()> {
    // SAFETY: the system checks the handle.
    check(unsafe { SetConsoleMode(handle, mode) })
}

pub fn file_type(handle: HANDLE) -> FILE_TYPE {
    // SAFETY: the system checks the handle.
    unsafe { GetFileType(handle) }
}

/// A second handle to the same thing, which children do not inherit.
pub fn duplicate(handle: HANDLE) -> Outcome<OwnedHandle> {
    // SAFETY: it is borrowed only for this call, in which the system checks it.
    unsafe { BorrowedHandle::borrow_raw(handle) }.try_clone_to_owned().map_err(|_| WindowsError::last())
}

/// Lends out the screen buffer that is on show, if the process has a console.
pub fn with_active_screen<T>(action: impl FnOnce(Screen) -> Outcome<T>) -> Outcome<T> {
    action(Screen(open("CONOUT$")?.as_raw_handle()))
}

/// Lends out the input queue, if the process has a console.
pub fn with_input<T>(action: impl FnOnce(Input) -> Outcome<T>) -> Outcome<T> {
    action(Input(open("CONIN$")?.as_raw_handle()))
}

fn open(name: &str) -> Outcome<File> {
    File::options().read(true).write(true).open(name).map_err(|_| WindowsError::last())
}

/// The console takes UTF-16, so here the library has to look inside the program's buffers.
pub fn contents(buffer: &Buffer) -> &[u8] {
    // SAFETY: the program keeps the span valid while the library holds it.
    if buffer.is_empty() { &[] } else { unsafe { slice::from_raw_parts(buffer.base(), buffer.len()) } }
}

/// Copies as much of `bytes` as fits into a buffer from `alloc_cb`, and returns how much that was.
pub fn fill(buffer: &Buffer, bytes: &[u8]) -> usize {
    let count = if buffer.is_empty() { return 0 } else { bytes.len().min(buffer.len()) };
    // SAFETY: the program gave the span to be written to.
    unsafe { buffer.base().copy_from_nonoverlapping(bytes.as_ptr(), count) };
    count
}
