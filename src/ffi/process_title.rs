use std::ffi::{c_char, c_int};

use super::convert::{c_str, status};
use super::output::TextOutput;
use crate::abi::*;
use crate::host::title;
use crate::raw::alloc::try_c_string;

/// Takes the memory of `main`'s arguments for the process title. Use the returned copy from then on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_setup_args(argc: c_int, argv: *mut *mut c_char) -> *mut *mut c_char {
    if argc <= 0 || argv.is_null() {
        return argv;
    }
    // On Windows the title is the console's, and the arguments stay the program's.
    #[cfg(unix)]
    let argv = {
        let originals = unsafe { std::slice::from_raw_parts(argv, argc as usize) };
        // The copy is freed at exit, when the program's allocator may be gone.
        crate::raw::alloc::with_system_allocator(|| unsafe { crate::raw::Arguments::take_over(originals) })
            .map_or(argv, title::adopt)
    };
    argv
}

/// Copies the title. `UV_ENOBUFS` if it does not fit in `size` bytes, or before `uv_setup_args`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_get_process_title(buffer: *mut c_char, mut size: usize) -> c_int {
    status(|| {
        let output = unsafe { TextOutput::new(buffer, &mut size) }?;
        title::with_title(|text| output.write(text))
    })
}

/// Sets what `ps` shows, cut to the length of the arguments. `UV_ENOBUFS` before `uv_setup_args`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_set_process_title(title: *const c_char) -> c_int {
    // It is copied first because it may be one of the arguments that it replaces.
    status(|| title::set(&try_c_string(unsafe { c_str(title) }.ok_or(Error::EINVAL)?.to_bytes())?))
}
