//! The allocator behind `uv_replace_allocator`, and allocation that can fail.
//!
//! The allocator may be replaced at any time, so every block ends with a [`Trailer`] that names the
//! function to free it with. Being at the end, it leaves a block's address the one `malloc` gave.
//!
//! Only the `try_` functions use the program's allocator, and they report `ENOMEM` when it refuses.
//! Rust's own collections use the C library's.
//!
//! The program's allocator may take a lock, as Python's does, or be gone once `main` returns. So it is
//! called only by a thread that called the API, and holds nothing that outlives the program's objects.
//! All else runs inside [`with_system_allocator`].

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ffi::{CString, c_void};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::abi::{Error, Result};

type Malloc = unsafe extern "C" fn(usize) -> *mut c_void;
type Free = unsafe extern "C" fn(*mut c_void);

/// The alignment that any replacement `malloc` can be trusted to give.
const MALLOC_ALIGNMENT: usize = 8;

static MALLOC: AtomicPtr<()> = AtomicPtr::new(libc::malloc as *mut ());
static FREE: AtomicPtr<()> = AtomicPtr::new(libc::free as *mut ());

/// # Safety
/// The pair behaves like `malloc` and `free`, and no other thread is in the library.
pub unsafe fn replace(malloc: Malloc, free: Free) {
    MALLOC.store(malloc as *mut (), Ordering::Relaxed);
    FREE.store(free as *mut (), Ordering::Relaxed);
}

thread_local! {
    static AVOIDS_PROGRAMS_ALLOCATOR: Cell<bool> = const { Cell::new(false) };
}

/// Has the `try_` functions use the C library's allocator while `action` runs.
#[inline]
pub fn with_system_allocator<T>(action: impl FnOnce() -> T) -> T {
    let before = AVOIDS_PROGRAMS_ALLOCATOR.replace(true);
    let result = action();
    AVOIDS_PROGRAMS_ALLOCATOR.set(before);
    result
}

pub fn is_replaced() -> bool {
    MALLOC.load(Ordering::Relaxed) != libc::malloc as *mut ()
}

#[derive(Clone, Copy)]
struct Trailer {
    start: *mut c_void,
    free: Free,
}

#[derive(Clone, Copy)]
struct Source {
    malloc: Malloc,
    free: Free,
}

impl Source {
    const SYSTEM: Self = Self { malloc: libc::malloc, free: libc::free };

    fn current() -> Self {
        if AVOIDS_PROGRAMS_ALLOCATOR.get() {
            return Self::SYSTEM;
        }
        // SAFETY: only functions of these types are ever stored.
        unsafe {
            Self {
                malloc: std::mem::transmute::<*mut (), Malloc>(MALLOC.load(Ordering::Relaxed)),
                free: std::mem::transmute::<*mut (), Free>(FREE.load(Ordering::Relaxed)),
            }
        }
    }

    fn allocate(self, layout: Layout) -> Option<NonNull<u8>> {
        let slack = if layout.align() > MALLOC_ALIGNMENT { layout.align() } else { 0 };
        // SAFETY: the block has room for the alignment, the layout and the trailer.
        unsafe {
            let start =
                NonNull::new((self.malloc)(layout.size().checked_add(slack + size_of::<Trailer>())?))?;
            let block = start.cast::<u8>().add(start.addr().get().wrapping_neg() & (layout.align() - 1));
            block
                .add(layout.size())
                .cast()
                .write_unaligned(Trailer { start: start.as_ptr(), free: self.free });
            Some(block)
        }
    }
}

struct WithTrailer;

#[global_allocator]
static ALLOCATOR: WithTrailer = WithTrailer;

// SAFETY: `allocate` honours the layout, and `dealloc` is given the same one to find the trailer by.
unsafe impl GlobalAlloc for WithTrailer {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        Source::SYSTEM.allocate(layout).map_or(null_mut(), NonNull::as_ptr)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `allocate` wrote the trailer just there.
        unsafe {
            let trailer = block.add(layout.size()).cast::<Trailer>().read_unaligned();
            (trailer.free)(trailer.start);
        }
    }
}

fn try_array<T>(count: usize) -> Result<NonNull<T>> {
    match Layout::array::<T>(count).map_err(|_| Error::ENOMEM)? {
        layout if layout.size() == 0 => Ok(NonNull::dangling()),
        layout => Source::current().allocate(layout).map(NonNull::cast).ok_or(Error::ENOMEM),
    }
}

pub fn try_box<T>(value: T) -> Result<Box<T>> {
    let block = try_array::<T>(1)?;
    // SAFETY: the block is what the global allocator would have made for a `T`.
    unsafe {
        block.write(value);
        Ok(Box::from_raw(block.as_ptr()))
    }
}

/// An empty vector with room for exactly `capacity` items.
pub fn try_vec<T>(capacity: usize) -> Result<Vec<T>> {
    let block = try_array::<T>(capacity)?;
    // SAFETY: the block is what the global allocator would have made for that many.
    Ok(unsafe { Vec::from_raw_parts(block.as_ptr(), 0, capacity) })
}

pub fn try_slice<T>(len: usize, make: impl FnMut() -> T) -> Result<Box<[T]>> {
    let mut items = try_vec(len)?;
    items.resize_with(len, make);
    Ok(items.into_boxed_slice())
}

/// Makes room for `more` items, growing geometrically.
pub fn try_reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    let needed = items.len().checked_add(more).ok_or(Error::ENOMEM)?;
    if needed > items.capacity() {
        let mut larger = try_vec(needed.max(items.capacity().saturating_mul(2)))?;
        larger.append(items);
        *items = larger;
    }
    Ok(())
}

pub fn try_push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    try_reserve(items, 1)?;
    items.push(item);
    Ok(())
}

/// Copies `text`, which must hold no NUL.
pub fn try_c_string(text: &[u8]) -> Result<CString> {
    let mut bytes = try_vec(text.len() + 1)?;
    bytes.extend_from_slice(text);
    CString::new(bytes).map_err(|_| Error::EINVAL)
}
