//! The caller's buffers. The library passes them to the kernel and never looks inside.

use std::cell::Cell;
use std::ptr::{null_mut, slice_from_raw_parts_mut};
use std::slice;

use super::alloc::try_vec;
use crate::abi::{Result, uv_buf_t};

/// A span that the caller keeps valid while the library holds it. Laid out like `struct iovec`, or `WSABUF`
/// on Windows.
#[repr(C)]
#[derive(Clone)]
pub struct Buffer {
    #[cfg(windows)]
    len: Cell<u32>,
    base: Cell<*mut u8>,
    #[cfg(unix)]
    len: Cell<usize>,
}

impl Buffer {
    pub const fn empty() -> Self {
        Self { base: Cell::new(null_mut()), len: Cell::new(0) }
    }

    /// The buffer that `allocate`, which runs the caller's `alloc_cb`, writes to its argument.
    pub fn from_callback(allocate: impl FnOnce(*mut uv_buf_t)) -> Self {
        let buffer = Self::empty();
        allocate(buffer.as_c().cast_mut());
        buffer
    }

    /// # Safety
    /// Unless `count` is zero, `buffers` points to that many descriptions of valid memory.
    pub unsafe fn slice<'a>(buffers: *const uv_buf_t, count: usize) -> &'a [Self] {
        // SAFETY: the layouts are the same, and only a `BufferList` writes, to its own copies.
        if count == 0 { &[] } else { unsafe { slice::from_raw_parts(buffers.cast(), count) } }
    }

    pub fn as_c(&self) -> *const uv_buf_t {
        (&raw const *self).cast()
    }

    pub fn base(&self) -> *mut u8 {
        self.base.get()
    }

    pub fn len(&self) -> usize {
        self.len.get() as _
    }

    /// Whether nothing can be read into it, which is how an `alloc_cb` declines.
    pub fn is_empty(&self) -> bool {
        self.base().is_null() || self.len() == 0
    }

    /// Up to `len` bytes, starting `offset` bytes in.
    pub fn window(&self, offset: usize, len: usize) -> Self {
        let offset = offset.min(self.len());
        Self {
            base: Cell::new(self.base().wrapping_add(offset)),
            len: Cell::new(len.min(self.len() - offset) as _),
        }
    }

    #[cfg(unix)]
    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        if !self.is_empty() {
            // SAFETY: the caller keeps the span valid, and leaves it alone during a write.
            bytes.extend_from_slice(unsafe { slice::from_raw_parts(self.base(), self.len()) });
        }
    }

    pub fn total_len(buffers: &[Self]) -> usize {
        buffers.iter().fold(0, |total, buffer| total.saturating_add(buffer.len()))
    }
}

/// As many as `uv_write_t` has room for.
const INLINE: usize = if cfg!(windows) { 2 } else { 4 };

/// A request's copy of the caller's array of buffers, used up from the front.
///
/// Nothing drops a request, so its owner must [`release`](Self::release) the list.
pub struct BufferList {
    /// If the buffers do not fit here, the first one's base is a boxed slice of them.
    inline: [Buffer; INLINE],
    count: Cell<u32>,
    used_up: Cell<u32>,
}

impl BufferList {
    /// Copies up to `u32::MAX` buffers, which is all that C can pass.
    #[inline]
    pub fn new(buffers: &[Buffer]) -> Result<Self> {
        let count = buffers.len() as u32;
        let inline: [_; INLINE] =
            std::array::from_fn(|index| buffers.get(index).cloned().unwrap_or(Buffer::empty()));
        if count as usize > INLINE {
            let mut copy = try_vec(count as usize)?;
            copy.extend_from_slice(&buffers[..count as usize]);
            inline[0].base.set(Box::into_raw(copy.into_boxed_slice()).cast());
        }
        Ok(Self { inline, count: Cell::new(count), used_up: Cell::new(0) })
    }

    fn spilled(&self) -> Option<*mut [Buffer]> {
        let count = self.count.get() as usize;
        (count > INLINE).then(|| slice_from_raw_parts_mut(self.inline[0].base().cast(), count))
    }

    /// Valid until the list is released.
    #[inline]
    pub fn remaining(&self) -> &[Buffer] {
        let all = match self.spilled() {
            None => &self.inline[..self.count.get() as usize],
            // SAFETY: `new` boxed them, and `release` clears the count when it frees them.
            Some(spilled) => unsafe { &*spilled },
        };
        &all[self.used_up.get() as usize..]
    }

    /// Drops `bytes` from the front, and any empty buffers that follow them.
    #[inline]
    pub fn advance(&self, mut bytes: usize) {
        for buffer in self.remaining() {
            if bytes < buffer.len() {
                buffer.base.set(buffer.base().wrapping_add(bytes));
                buffer.len.set((buffer.len() - bytes) as _);
                return;
            }
            bytes -= buffer.len();
            self.used_up.set(self.used_up.get() + 1);
        }
    }

    /// Empties the list and frees its memory.
    #[inline]
    pub fn release(&self) {
        let spilled = self.spilled();
        self.count.set(0);
        self.used_up.set(0);
        // SAFETY: this is the boxed slice that `new` made, and the list has now forgotten it.
        drop(spilled.map(|spilled| unsafe { Box::from_raw(spilled) }));
    }
}

impl Drop for BufferList {
    fn drop(&mut self) {
        self.release();
    }
}
