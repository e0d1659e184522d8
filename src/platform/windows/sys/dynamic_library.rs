//! DLLs loaded at run time.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{ERROR_NO_UNICODE_TRANSLATION, FreeLibrary};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::*;

use super::{Outcome, WindowsError, check, wide};
use crate::raw::CText;

#[repr(C)]
pub struct DynamicLibrary {
    pub handle: *mut c_void,
    pub failure: CText,
}

impl DynamicLibrary {
    /// No path means the program itself. On failure the result holds only the message.
    pub fn open(path: Option<&CStr>) -> Self {
        match load(path) {
            Ok(handle) => Self { handle, failure: CText::default() },
            Err(error) => Self { handle: null_mut(), failure: describe(error, path.unwrap_or_default()) },
        }
    }

    pub fn is_open(&self) -> bool {
        !self.handle.is_null()
    }

    pub fn symbol(&mut self, name: &CStr) -> Option<*mut c_void> {
        // SAFETY: the handle is null or open, and the name ends in NUL.
        let function = unsafe { GetProcAddress(self.handle, name.as_ptr().cast()) };
        self.failure =
            if function.is_some() { CText::default() } else { describe(WindowsError::last(), name) };
        function.map(|function| function as *mut c_void)
    }

    pub fn last_failure(&self) -> &CStr {
        self.failure.get().unwrap_or(c"no error")
    }

    pub fn close(&mut self) {
        self.failure = CText::default();
        if self.is_open() {
            // SAFETY: the handle is open, and is forgotten here.
            unsafe { FreeLibrary(std::mem::take(&mut self.handle)) };
        }
    }
}

fn load(path: Option<&CStr>) -> Outcome<*mut c_void> {
    let mut handle = null_mut();
    let Some(path) = path else {
        // SAFETY: `handle` is writable.
        return check(unsafe { GetModuleHandleExW(0, null(), &mut handle) }).map(|()| handle);
    };
    let path = wide::encode(path.to_bytes()).or(Err(WindowsError(ERROR_NO_UNICODE_TRANSLATION)))?;
    // The flag has the DLL's own dependencies looked for beside it.
    // SAFETY: the path ends in NUL. The program vouches for the code that it loads.
    handle = unsafe { LoadLibraryExW(path.as_ptr(), null_mut(), LOAD_WITH_ALTERED_SEARCH_PATH) };
    check((!handle.is_null()).into()).map(|()| handle)
}

/// The system's message, in English if it has that, with `subject` where the message leaves a place for it.
fn describe(WindowsError(code): WindowsError, subject: &CStr) -> CText {
    const US_ENGLISH: u32 = 0x0409;
    const ANY_LANGUAGE: u32 = 0;
    let message = [US_ENGLISH, ANY_LANGUAGE].into_iter().find_map(|language| {
        let (mut units, flags) = ([0; 1024], FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS);
        let (room, capacity) = (units.as_mut_ptr(), units.len() as u32);
        // SAFETY: the buffer has that capacity, and no argument is read.
        let length = unsafe { FormatMessageW(flags, null(), code, language, room, capacity, null()) };
        (length > 0).then(|| String::from_utf16_lossy(&units[..length as usize]))
    });
    let message = message.unwrap_or_else(|| format!("error: {code}"));
    CText::new(message.replace("%1", &subject.to_string_lossy()).as_bytes()).unwrap_or_default()
}
