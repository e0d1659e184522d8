//! Handing pointers from one thread to another.

use std::cell::Cell;
use std::ptr::null_mut;

use super::Ptr;
use super::sync::{AtomicPtr, Ordering};

fn from_raw<T>(pointer: *mut T) -> Option<Ptr<T>> {
    // SAFETY: this module stores only null and what it got from a `Ptr`.
    unsafe { Ptr::new(pointer) }
}

/// Holds a pointer until exactly one thread takes it.
pub struct Claim<T>(AtomicPtr<T>);

impl<T> Default for Claim<T> {
    fn default() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }
}

impl<T> Claim<T> {
    pub fn offer(&self, object: Ptr<T>) {
        self.0.store(object.as_raw(), Ordering::Release);
    }

    pub fn take(&self) -> Option<Ptr<T>> {
        from_raw(self.0.swap(null_mut(), Ordering::Acquire))
    }

    pub fn is_taken(&self) -> bool {
        self.0.load(Ordering::Relaxed).is_null()
    }
}

/// An object's place in an [`Inbox`].
#[repr(transparent)]
pub struct Letter(AtomicPtr<Letter>);

impl Default for Letter {
    fn default() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }
}

/// Any thread, or a signal handler, may post; one thread collects. It never allocates or locks.
pub struct Inbox {
    newest: AtomicPtr<Letter>,
}

impl Default for Inbox {
    fn default() -> Self {
        Self { newest: AtomicPtr::new(null_mut()) }
    }
}

impl Inbox {
    /// Gives away the object that `letter` is part of, and says whether the inbox was empty.
    pub fn post(&self, letter: Ptr<Letter>) -> bool {
        let mut newest = null_mut();
        loop {
            letter.0.store(newest, Ordering::Relaxed);
            match self.newest.compare_exchange(newest, letter.as_raw(), Ordering::Release, Ordering::Relaxed)
            {
                Ok(_) => return newest.is_null(),
                Err(newer) => newest = newer,
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.newest.load(Ordering::Relaxed).is_null()
    }

    /// Moves everything posted so far into `batch`, which is empty.
    pub fn collect(&self, batch: &Batch) {
        debug_assert!(batch.is_empty());
        if self.is_empty() {
            return;
        }
        let mut newer = self.newest.swap(null_mut(), Ordering::Acquire);
        let mut oldest = null_mut();
        while let Some(letter) = from_raw(newer) {
            newer = letter.0.load(Ordering::Relaxed);
            letter.0.store(oldest, Ordering::Relaxed);
            oldest = letter.as_raw();
        }
        batch.oldest.set(from_raw(oldest));
    }
}

/// Collected letters, oldest first.
#[derive(Default)]
pub struct Batch {
    oldest: Cell<Option<Ptr<Letter>>>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.oldest.get().is_none()
    }

    pub fn pop(&self) -> Option<Ptr<Letter>> {
        self.oldest.get().inspect(|letter| self.oldest.set(from_raw(letter.0.load(Ordering::Relaxed))))
    }
}

/// A value made on first use and never freed, which a forked child can start afresh.
///
/// Unlike `OnceLock`, it has no state in which a fork could leave it waiting for another thread.
pub struct PerProcess<T>(std::sync::atomic::AtomicPtr<T>);

impl<T: Sync + Send> PerProcess<T> {
    pub const fn new() -> Self {
        Self(std::sync::atomic::AtomicPtr::new(null_mut()))
    }

    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null or a box that `install` leaked.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    /// Stores `value` unless another thread was first, and returns the one that is stored.
    pub fn install(&self, value: Box<T>) -> &'static T {
        let ours = Box::into_raw(value);
        match self.0.compare_exchange(null_mut(), ours, Ordering::AcqRel, Ordering::Acquire) {
            // SAFETY: the box is now leaked for good.
            Ok(_) => unsafe { &*ours },
            // SAFETY: nobody has seen `ours`, and `theirs` is leaked for good.
            Err(theirs) => unsafe {
                drop(Box::from_raw(ours));
                &*theirs
            },
        }
    }

    /// Abandons the value, so that the next use makes another.
    pub fn forget(&self) {
        self.0.store(null_mut(), Ordering::Release);
    }
}
