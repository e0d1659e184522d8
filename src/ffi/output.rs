//! Results that go through the caller's pointers. Null gives `EINVAL` before any work is done.
//!
//! # Safety
//! Each function takes an export's arguments, under the contract in [`super`].

use std::ffi::c_int;
use std::mem::MaybeUninit;

use crate::abi::{Error, Result};
use crate::raw::{CArray, CStruct};

pub unsafe fn output<'a, T>(place: *mut T) -> Result<&'a mut MaybeUninit<T>> {
    unsafe { place.cast::<MaybeUninit<T>>().as_mut() }.ok_or(Error::EINVAL)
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
