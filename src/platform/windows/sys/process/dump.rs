//! The core dump that `SIGQUIT` leaves, on a machine where Windows Error Reporting is set to keep dumps.
//!
//! Microsoft's "Collecting user-mode dumps" describes the setting.

use std::ffi::{OsString, c_void};
use std::fs::{self, File};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::AsRawHandle;
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::LibraryLoader::{
    GetProcAddress, LOAD_LIBRARY_SEARCH_SYSTEM32, LoadLibraryExW,
};
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_SZ, RegCloseKey, RegGetValueW};
use windows_sys::Win32::System::Registry::{KEY_QUERY_VALUE, RegOpenKeyExW};
use windows_sys::Win32::System::Threading::*;
use windows_sys::core::BOOL;
use windows_sys::{s, w};

use super::OwnedProcess;
use crate::raw::lock;
use crate::sys::wide;

/// `MiniDumpWithFullMemory` and `MiniDumpIgnoreInaccessibleMemory`.
const ALL_READABLE_MEMORY: u32 = 0x2 | 0x2_0000;

/// In UTF-16 units, with the NUL.
const LONGEST_PATH: usize = 1 << 15;

type Unused = *const c_void;
type MiniDumpWriteDump = unsafe extern "system" fn(HANDLE, u32, HANDLE, u32, Unused, Unused, Unused) -> BOOL;

/// Writes `PROGRAM.PID.dmp`. Whatever goes wrong, the process is still to be ended, so nothing is reported.
pub fn write_if_configured(id: u32) -> Option<()> {
    let directory = configured_directory()?;
    let process = OwnedProcess::open(id, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ).ok()?;
    let mut name = program_of(&process)?.file_name()?.to_owned();
    name.push(format!(".{id}.dmp"));
    fs::create_dir_all(&directory).ok()?;
    let path = directory.join(name);
    let written = write(&process, &File::create_new(&path).ok()?);
    written.or_else(|| fs::remove_file(path).ok())
}

fn configured_directory() -> Option<PathBuf> {
    let mut directory = vec![0u16; LONGEST_PATH];
    let (mut key, mut size) = (null_mut(), size_of_val(&directory[..]) as u32);
    // SAFETY: the names end in NUL, and the buffer has that size.
    let status = unsafe {
        let name = w!(r"SOFTWARE\Microsoft\Windows\Windows Error Reporting\LocalDumps");
        if RegOpenKeyExW(HKEY_LOCAL_MACHINE, name, 0, KEY_QUERY_VALUE, &mut key) != ERROR_SUCCESS {
            return None;
        }
        // This also takes a value with variables in it, and expands them.
        let (value, buffer) = (w!("DumpFolder"), directory.as_mut_ptr().cast());
        let status = RegGetValueW(key, null(), value, RRF_RT_REG_SZ, null_mut(), buffer, &mut size);
        RegCloseKey(key);
        status
    };
    match status {
        ERROR_SUCCESS => Some(OsString::from_wide(wide::until_nul(&directory)).into()),
        _ => std::env::var_os("LOCALAPPDATA").map(|data| PathBuf::from(data).join("CrashDumps")),
    }
}

fn program_of(process: &OwnedProcess) -> Option<PathBuf> {
    let (mut path, mut length) = (vec![0; LONGEST_PATH], LONGEST_PATH as u32);
    // SAFETY: the buffer has that length.
    let found =
        unsafe { QueryFullProcessImageNameW(process.as_raw_handle(), 0, path.as_mut_ptr(), &mut length) };
    (found != 0).then(|| OsString::from_wide(&path[..length as usize]).into())
}

/// The library is loaded only now, so that no program pays for it at its start.
fn write(process: &OwnedProcess, file: &File) -> Option<()> {
    static ONE_THREAD_AT_A_TIME: Mutex<()> = Mutex::new(());

    let _alone = lock(&ONE_THREAD_AT_A_TIME);
    // SAFETY: the names end in NUL, the function has that type, and its last three arguments are optional.
    unsafe {
        let library = LoadLibraryExW(w!("dbghelp.dll"), null_mut(), LOAD_LIBRARY_SEARCH_SYSTEM32);
        if library.is_null() {
            return None;
        }
        let written = GetProcAddress(library, s!("MiniDumpWriteDump")).is_some_and(|function| {
            let write =
                std::mem::transmute::<unsafe extern "system" fn() -> isize, MiniDumpWriteDump>(function);
            let (handle, file) = (process.as_raw_handle(), file.as_raw_handle());
            write(handle, process.id, file, ALL_READABLE_MEMORY, null(), null(), null()) != 0
        });
        FreeLibrary(library);
        written.then_some(())
    }
}
