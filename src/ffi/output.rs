//! Results that go through the caller's pointers. Null gives `EINVAL` before any work is done.
//!
//! # Safety
//! Each function takes an export's arguments, under the contract in [`super`].

use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;

use crate::abi::{Error, Result};
use crate::raw::{CArray, CStruct};

pub unsafe fn output<'a, T>(place: *mut T) -> Result<&'a mut MaybeUninit<T>> {
    unsafe { place.cast::<MaybeUninit<T>>().as_mut() }.ok_or(Error::EINVAL)
}

pub unsafe fn store<T>(place: *mut T, value: T) -> Result<()> {
    unsafe { fill(place, || Ok(value)) }
}

pub unsafe fn fill<T>(place: *mut T, make: impl FnOnce() -> Result<T>) -> Result<()> {
    unsafe { output(place) }?.write(make()?);
    Ok(())
}

/// Hands over an array for [`free_array`] to take back. A failure leaves an empty one.
pub unsafe fn give_array<C: CStruct>(
    items: *mut *mut C,
    count: *mut c_int,
    make: impl FnOnce() -> Result<CArray<C::Inner>>,
) -> Result<()> {
    const { assert!(size_of::<C>() == size_of::<C::Inner>()) };
    let (items, count) = unsafe { (output(items)?.write(std::ptr::null_mut()), output(count)?.write(0)) };
    let array = make()?;
    *count = c_int::try_from(array.len()).map_err(|_| Error::EOVERFLOW)?;
    *items = array.into_raw().cast();
    Ok(())
}

pub unsafe fn free_array<C: CStruct>(items: *mut C) {
    drop(unsafe { CArray::<C::Inner>::from_raw(items.cast()) });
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
