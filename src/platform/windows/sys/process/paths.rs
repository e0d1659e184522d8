//! The questions about files that starting a program raises. No path here ends in NUL.

use std::ptr::null_mut;

use windows_sys::Win32::Foundation::MAX_PATH;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Environment::NeedCurrentDirectoryForExePathW;
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;
use windows_sys::w;

use super::terminated;
use crate::sys::{Outcome, wide};

pub fn absolute(path: &[u16]) -> Outcome<Vec<u16>> {
    let path = terminated(path);
    // SAFETY: the path ends in NUL, and the buffer has that capacity.
    wide::filled_by(|buffer, capacity| unsafe {
        GetFullPathNameW(path.as_ptr(), capacity, buffer, null_mut())
    })
}

/// Links are not followed, because the alias of a Store app is one that only `CreateProcessW` can follow.
pub fn is_file(path: &[u16]) -> bool {
    // SAFETY: the path ends in NUL.
    let attributes = unsafe { GetFileAttributesW(terminated(path).as_ptr()) };
    attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY == 0
}

/// False if this process has the variable `NoDefaultCurrentDirectoryInExePath`.
pub fn may_search_working_directory() -> bool {
    // SAFETY: the name ends in NUL. All that matters of it is that it has no backslash.
    unsafe { NeedCurrentDirectoryForExePathW(w!("")) != 0 }
}

/// The system's own `cmd.exe`, because a batch file's arguments are quoted by that program's rules.
pub fn command_interpreter() -> Outcome<Vec<u16>> {
    // SAFETY: the buffer has that capacity.
    let mut path = wide::filled_by(|buffer, capacity| unsafe { GetSystemDirectoryW(buffer, capacity) })?;
    path.extend("\\cmd.exe".encode_utf16());
    Ok(path)
}

/// No process can start in a directory whose path exceeds `MAX_PATH`, but the path of its 8.3 names may fit.
pub fn short_enough_to_start_in(directory: Vec<u16>) -> Outcome<Vec<u16>> {
    // The limit counts a backslash and a NUL at the end.
    if directory.len() + 2 <= MAX_PATH as usize {
        return Ok(directory);
    }
    // The prefix lifts the limit from this call, but a working directory must not have it.
    let long = replace_prefix(&directory, &[(r"\\?\", r"\\?\"), (r"\\", r"\\?\UNC\"), ("", r"\\?\")]);
    let long = terminated(&long);
    // SAFETY: the path ends in NUL, and the buffer has that capacity.
    let short =
        wide::filled_by(|buffer, capacity| unsafe { GetShortPathNameW(long.as_ptr(), buffer, capacity) })?;
    Ok(replace_prefix(&short, &[(r"\\?\UNC\", r"\\"), (r"\\?\", "")]))
}

/// Applies the first of `rules` that matches. Each is a prefix and its replacement.
fn replace_prefix(path: &[u16], rules: &[(&str, &str)]) -> Vec<u16> {
    let units = |text: &str| text.encode_utf16().collect::<Vec<u16>>();
    let apply =
        |&(old, new): &(&str, &str)| Some([&units(new), path.strip_prefix(&units(old)[..])?].concat());
    rules.iter().find_map(apply).unwrap_or_else(|| path.to_vec())
}
