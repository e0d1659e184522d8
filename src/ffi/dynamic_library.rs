use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

use super::convert::{c_str, object};
use super::layout::layout;
use crate::abi::*;
use crate::sys::dynamic_library::DynamicLibrary;

layout!(uv_lib_t => DynamicLibrary { handle: handle, errmsg: failure });

const FAILED: c_int = -1;

/// Loads a shared library, or for NULL opens the program itself. On -1, see `uv_dlerror`.
/// Either way, finish with `uv_dlclose`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_dlopen(filename: *const c_char, lib: *mut uv_lib_t) -> c_int {
    let library = DynamicLibrary::open(unsafe { c_str(filename) });
    let outcome = if library.is_open() { 0 } else { FAILED };
    unsafe { lib.cast::<DynamicLibrary>().write(library) };
    outcome
}

/// Finds a symbol's address, which may be NULL. On -1, see `uv_dlerror`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_dlsym(lib: *mut uv_lib_t, name: *const c_char, ptr: *mut *mut c_void) -> c_int {
    let address = unsafe { (*lib.cast::<DynamicLibrary>()).symbol(c_str(name).unwrap_or_default()) };
    unsafe { ptr.write(address.unwrap_or(null_mut())) };
    address.map_or(FAILED, |_| 0)
}

/// Describes the last failure. The text lasts until the next one, or `uv_dlclose`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_dlerror(lib: *const uv_lib_t) -> *const c_char {
    unsafe { object(lib) }.last_failure().as_ptr()
}

/// Unloads the library, and frees the description of its last failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_dlclose(lib: *mut uv_lib_t) {
    unsafe { (*lib.cast::<DynamicLibrary>()).close() };
}
