//! Arrays and strings that C holds by one pointer, and may rewrite before it gives them back.
//!
//! A `CString` would not do: it finds its size with `strlen`, and programs cut strings short in place.

use std::ffi::{CStr, c_char};
use std::ops::Deref;
use std::ptr::{NonNull, slice_from_raw_parts_mut};
use std::slice;

use super::alloc::{try_push, try_vec};
use crate::abi::Result;

/// An owned array, laid out as a pointer to its first item. It is null when empty.
///
/// It lives in a vector of words, the first of which holds the number of items.
#[repr(transparent)]
pub struct CArray<T>(Option<NonNull<T>>);

impl<T> CArray<T> {
    fn words(len: usize) -> usize {
        const { assert!(align_of::<T>() <= align_of::<usize>()) };
        1 + (len * size_of::<T>()).div_ceil(size_of::<usize>())
    }

    pub fn new(mut items: Vec<T>) -> Result<Self> {
        let len = items.len();
        if len == 0 {
            return Ok(Self(None));
        }
        let block = std::mem::ManuallyDrop::new(try_vec::<usize>(Self::words(len))?).as_mut_ptr();
        // SAFETY: the block has room for the count and the items, which `items` forgets once they have moved.
        unsafe {
            block.write(len);
            let first = block.add(1).cast::<T>();
            first.copy_from_nonoverlapping(items.as_ptr(), len);
            items.set_len(0);
            Ok(Self(NonNull::new(first)))
        }
    }

    pub fn collect(results: impl Iterator<Item = Result<T>>) -> Result<Self> {
        let mut items = Vec::new();
        for item in results {
            try_push(&mut items, item?)?;
        }
        Self::new(items)
    }

    pub fn into_raw(self) -> *mut T {
        std::mem::ManuallyDrop::new(self).0.map_or(std::ptr::null_mut(), NonNull::as_ptr)
    }

    /// # Safety
    /// `first` came from [`into_raw`](Self::into_raw), and has not been taken back yet.
    pub unsafe fn from_raw(first: *mut T) -> Self {
        Self(NonNull::new(first))
    }
}

impl<T> Default for CArray<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Deref for CArray<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: `new` put the count in the word before the items.
        self.0.map_or(&[], |first| unsafe {
            slice::from_raw_parts(first.as_ptr(), first.cast::<usize>().sub(1).read())
        })
    }
}

impl<T> Drop for CArray<T> {
    fn drop(&mut self) {
        let Some(first) = self.0.map(NonNull::as_ptr) else { return };
        let len = self.len();
        // SAFETY: this owns the items, and the vector that `new` made with exactly that capacity.
        unsafe {
            slice_from_raw_parts_mut(first, len).drop_in_place();
            drop(Vec::from_raw_parts(first.cast::<usize>().sub(1), 0, Self::words(len)));
        }
    }
}

/// An owned string, laid out as a `char*`. The default is null.
#[repr(transparent)]
#[derive(Default)]
pub struct CText(CArray<u8>);

impl CText {
    pub fn new(text: &[u8]) -> Result<Self> {
        let mut bytes = try_vec(text.len() + 1)?;
        bytes.extend_from_slice(text);
        bytes.push(0);
        CArray::new(bytes).map(Self)
    }

    pub fn get(&self) -> Option<&CStr> {
        CStr::from_bytes_until_nul(&self.0).ok()
    }
}

/// # Safety
/// `list` is null, or an array of C strings that ends with a null one and lasts for `'a`.
pub unsafe fn null_terminated_strings<'a>(list: *const *mut c_char) -> impl Iterator<Item = &'a CStr> {
    // SAFETY: the caller vouches for every entry up to the null one, where this stops.
    (0..).map_while(move |index| unsafe {
        let text = *list.wrapping_add(index).as_ref()?;
        (!text.is_null()).then(|| CStr::from_ptr(text))
    })
}
