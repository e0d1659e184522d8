use std::ffi::{CStr, c_char, c_int};

use super::convert::{c_str, status};
use super::layout::layout;
use super::output::{TextOutput, free_array, give_array};
use crate::abi::*;
use crate::host::environment::{Variable, variables};
use crate::sys::{self, environment};

layout!(uv_env_item_t => Variable { name: name, value: value });

unsafe fn required<'a>(text: *const c_char) -> Result<&'a CStr> {
    unsafe { c_str(text) }.filter(|text| sys::is_valid_text(text)).ok_or(Error::EINVAL)
}

/// Copies a variable's value into `buffer`, whose capacity is `*size`, and sets `*size` to its length.
/// If it does not fit, gives `UV_ENOBUFS` and sets `*size` to the capacity needed.
/// `UV_ENOENT` if it is unset.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_getenv(name: *const c_char, buffer: *mut c_char, size: *mut usize) -> c_int {
    status(|| {
        let (name, output) = unsafe { (required(name)?, TextOutput::new(buffer, size)?) };
        environment::with_variable(name, |value| output.write(value.ok_or(Error::ENOENT)?))
    })
}

/// Sets a variable. No other thread may be using the environment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_setenv(name: *const c_char, value: *const c_char) -> c_int {
    status(|| unsafe { environment::set_variable(required(name)?, required(value)?) })
}

/// Removes a variable, if it is set. No other thread may be using the environment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_unsetenv(name: *const c_char) -> c_int {
    status(|| environment::remove_variable(unsafe { required(name) }?))
}

/// Copies every variable into an array, to be freed with `uv_os_free_environ`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_environ(envitems: *mut *mut uv_env_item_t, count: *mut c_int) -> c_int {
    status(|| unsafe { give_array(envitems, count, variables) })
}

/// Frees what `uv_os_environ` returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_free_environ(envitems: *mut uv_env_item_t, _count: c_int) {
    unsafe { free_array(envitems) };
}

/// `HOME`, or else the effective user's home directory. Sizes work as in `uv_os_getenv`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_homedir(buffer: *mut c_char, size: *mut usize) -> c_int {
    status(|| {
        let output = unsafe { TextOutput::new(buffer, size) }?;
        environment::with_home_directory(|directory| output.write(directory))
    })
}

/// The first of `TMPDIR`, `TMP`, `TEMP` and `TEMPDIR` that is set, or else /tmp, without a final slash.
/// Sizes work as in `uv_os_getenv`, but the buffer needs room for that slash.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_tmpdir(buffer: *mut c_char, size: *mut usize) -> c_int {
    status(|| {
        let output = unsafe { TextOutput::new(buffer, size) }?;
        environment::with_temporary_directory(|directory, length_as_set| {
            output.require_room(length_as_set)?;
            output.write(directory)
        })
    })
}

/// The working directory. Sizes work as in `uv_os_getenv`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cwd(buffer: *mut c_char, size: *mut usize) -> c_int {
    status(|| {
        let output = unsafe { TextOutput::new(buffer, size) }?;
        environment::with_working_directory(|directory| output.write(directory))
    })
}

/// Changes the working directory of the whole process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_chdir(dir: *const c_char) -> c_int {
    let if_null = if cfg!(windows) { Error::EINVAL } else { Error::EFAULT };
    status(|| environment::change_working_directory(unsafe { c_str(dir) }.ok_or(if_null)?))
}

/// Copies as much of the executable's path as fits in `*size` bytes, and sets `*size` to the length copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_exepath(buffer: *mut c_char, size: *mut usize) -> c_int {
    status(|| {
        let output = unsafe { TextOutput::new(buffer, size) }?;
        sys::with_executable_path(|path| output.write_truncated(path))
    })
}
