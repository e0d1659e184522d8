use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::Mutex;

use super::output::copy_truncated;
use crate::abi::Error;
use crate::sys;

fn unknown(code: c_int) -> CString {
    CString::new(format!("Unknown system error {code}")).unwrap_or_default()
}

/// The caller may keep the text for ever, so it is made once per code and never freed.
fn lasting_unknown(code: c_int) -> &'static CStr {
    static TEXTS: Mutex<Vec<(c_int, &CStr)>> = Mutex::new(Vec::new());
    let leak = || &*Box::leak(unknown(code).into_boxed_c_str());
    // A fork can leave the lock held, so never wait for it.
    let Ok(mut texts) = TEXTS.try_lock() else { return leak() };
    texts.iter().find(|(known, _)| *known == code).map(|&(_, text)| text).unwrap_or_else(|| {
        let text = leak();
        texts.push((code, text));
        text
    })
}

unsafe fn copy_text(text: Option<&CStr>, code: c_int, buffer: *mut c_char, size: usize) -> *mut c_char {
    let text = text.map_or_else(|| unknown(code).into(), std::borrow::Cow::Borrowed);
    unsafe { copy_truncated(text.to_bytes(), buffer, size) };
    buffer
}

/// The error's name, such as "EINVAL".
#[unsafe(no_mangle)]
pub extern "C" fn uv_err_name(error: c_int) -> *const c_char {
    Error::describe(error).map_or_else(|| lasting_unknown(error), |(name, _)| name).as_ptr()
}

/// The error's message, such as "invalid argument".
#[unsafe(no_mangle)]
pub extern "C" fn uv_strerror(error: c_int) -> *const c_char {
    Error::describe(error).map_or_else(|| lasting_unknown(error), |(_, message)| message).as_ptr()
}

/// Copies as much of the error's name as fits, and returns `buffer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_err_name_r(error: c_int, buffer: *mut c_char, size: usize) -> *mut c_char {
    unsafe { copy_text(Error::describe(error).map(|(name, _)| name), error, buffer, size) }
}

/// Copies as much of the error's message as fits, and returns `buffer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_strerror_r(error: c_int, buffer: *mut c_char, size: usize) -> *mut c_char {
    unsafe { copy_text(Error::describe(error).map(|(_, message)| message), error, buffer, size) }
}

/// The code for an `errno` value. One that is a code already is returned as it is.
#[unsafe(no_mangle)]
pub extern "C" fn uv_translate_sys_error(sys_errno: c_int) -> c_int {
    if sys_errno > 0 { sys::translate_error(sys_errno).code() } else { sys_errno }
}
