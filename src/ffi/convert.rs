//! Between C's pointers and integers and Rust's types.
//!
//! # Safety
//! Each function takes an export's arguments, under the contract in [`super`].

use std::ffi::{CStr, c_char, c_int};

use crate::abi::{Error, Result};
use crate::raw::{CStruct, Ptr, Vacant};

/// An initialised handle, request or loop. Null, on which libuv would crash, aborts with a message.
#[inline]
#[track_caller]
pub unsafe fn object<C: CStruct>(pointer: *const C) -> Ptr<C::Inner> {
    unsafe { nullable(pointer) }.expect("a handle, request or loop is NULL")
}

#[inline]
pub unsafe fn nullable<C: CStruct>(pointer: *const C) -> Option<Ptr<C::Inner>> {
    unsafe { Ptr::new(pointer.cast()) }
}

/// For the exports that answer null with `EINVAL`.
#[inline]
pub unsafe fn required<C: CStruct>(pointer: *const C) -> Result<Ptr<C::Inner>> {
    unsafe { nullable(pointer) }.ok_or(Error::EINVAL)
}

/// Memory for a handle, request or loop that is about to be initialised.
#[inline]
pub unsafe fn vacant<C: CStruct>(pointer: *mut C) -> Result<Vacant<C::Inner>> {
    unsafe { Vacant::new(pointer.cast()) }.ok_or(Error::EINVAL)
}

pub unsafe fn c_str<'a>(text: *const c_char) -> Option<&'a CStr> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// Runs `body`, and returns zero or its error's code.
#[inline]
pub fn status(body: impl FnOnce() -> Result<()>) -> c_int {
    Error::status(body())
}

/// Runs `body`, and returns its number or its error's code.
#[inline]
pub fn number(body: impl FnOnce() -> Result<c_int>) -> c_int {
    body().unwrap_or_else(Error::code)
}

/// Writes a result through a pointer that must not be null.
pub unsafe fn store<T>(output: *mut T, value: T) -> Result<()> {
    if output.is_null() {
        return Err(Error::EINVAL);
    }
    unsafe { output.write(value) };
    Ok(())
}

/// Copies as much of `text` as fits, and a NUL, unless `capacity` is zero.
pub unsafe fn copy_truncated(text: &[u8], buffer: *mut c_char, capacity: usize) {
    let Some(room) = capacity.checked_sub(1) else { return };
    let length = text.len().min(room);
    unsafe {
        buffer.copy_from_nonoverlapping(text.as_ptr().cast(), length);
        buffer.add(length).write(0);
    }
}

/// libuv's way of returning a string into the caller's buffer, whose capacity is `*size`.
pub struct TextOutput {
    buffer: *mut c_char,
    size: *mut usize,
}

impl TextOutput {
    /// `EINVAL` for a null pointer or no room at all.
    pub unsafe fn new(buffer: *mut c_char, size: *mut usize) -> Result<Self> {
        match unsafe { size.as_ref() } {
            Some(1..) if !buffer.is_null() => Ok(Self { buffer, size }),
            _ => Err(Error::EINVAL),
        }
    }

    /// As [`Self::write`], for bytes that get no NUL after them.
    pub fn write_unterminated(self, bytes: &[u8]) -> Result<()> {
        unsafe {
            if self.size.replace(bytes.len()) < bytes.len() {
                return Err(Error::ENOBUFS);
            }
            self.buffer.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len());
        }
        Ok(())
    }

    /// Sets `*size` to the length, or with `ENOBUFS` to the capacity needed, NUL included.
    pub fn write(self, text: &[u8]) -> Result<()> {
        self.require_room(text.len())?;
        self.write_truncated(text);
        Ok(())
    }

    /// Fails as [`write`](Self::write) would for a text of this length.
    pub fn require_room(&self, length: usize) -> Result<()> {
        if length < unsafe { *self.size } {
            return Ok(());
        }
        unsafe { *self.size = length + 1 };
        Err(Error::ENOBUFS)
    }

    /// Copies as much as fits, and sets `*size` to that length.
    pub fn write_truncated(self, text: &[u8]) {
        unsafe {
            copy_truncated(text, self.buffer, *self.size);
            *self.size = text.len().min(*self.size - 1);
        }
    }
}
