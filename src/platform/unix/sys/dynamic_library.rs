//! Shared libraries loaded at run time.

use std::ffi::{CStr, c_void};
use std::ptr::null;

use crate::raw::CText;

#[repr(C)]
pub struct DynamicLibrary {
    pub handle: *mut c_void,
    pub failure: CText,
}

impl DynamicLibrary {
    /// No path means the program itself. On failure the result holds only the message.
    pub fn open(path: Option<&CStr>) -> Self {
        // SAFETY: the path is null or a C string. The program vouches for the code that it loads.
        let handle = unsafe { libc::dlopen(path.map_or(null(), CStr::as_ptr), libc::RTLD_LAZY) };
        let mut library = Self { handle, failure: CText::default() };
        if !library.is_open() {
            library.note_failure();
        }
        library
    }

    pub fn is_open(&self) -> bool {
        !self.handle.is_null()
    }

    /// A symbol that exists may still be null.
    pub fn symbol(&mut self, name: &CStr) -> Option<*mut c_void> {
        // SAFETY: the handle is null or open. The first call clears any earlier failure.
        let address = unsafe {
            libc::dlerror();
            libc::dlsym(self.handle, name.as_ptr())
        };
        (!self.note_failure()).then_some(address)
    }

    /// Keeps the loader's message, and says whether it had one.
    fn note_failure(&mut self) -> bool {
        // SAFETY: `dlerror` gives null or a C string that lasts until this thread next calls the loader.
        unsafe {
            let message = libc::dlerror();
            if !message.is_null() {
                self.failure = CText::new(CStr::from_ptr(message).to_bytes()).unwrap_or_default();
            }
            !message.is_null()
        }
    }

    pub fn last_failure(&self) -> &CStr {
        self.failure.get().unwrap_or(c"no error")
    }

    pub fn close(&mut self) {
        self.failure = CText::default();
        if self.is_open() {
            // SAFETY: the handle is open, and is forgotten here.
            unsafe { libc::dlclose(std::mem::take(&mut self.handle)) };
        }
    }
}
