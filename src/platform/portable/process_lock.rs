//! A lock for process-wide state that `fork` cannot leave held.
//!
//! The lock word is the holder's process id, so a forked child sees that the holder is not one of
//! its own threads and takes over. Unlike `pthread_atfork`, that also works in handlers that the
//! program registered first. The child may find an update half done: keep only plain values here.

use std::cell::UnsafeCell;
use std::process;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::sys::time::wait_until;
use crate::sys::tsan;

const FREE: u32 = 0;

pub struct ProcessLock<T: Copy> {
    holder: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only by the thread that holds the lock.
unsafe impl<T: Copy + Send> Sync for ProcessLock<T> {}

impl<T: Copy> ProcessLock<T> {
    pub const fn new(value: T) -> Self {
        Self { holder: AtomicU32::new(FREE), value: UnsafeCell::new(value) }
    }

    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        wait_until(|| self.acquire());
        self.run_and_release(action)
    }

    /// Gives up if the lock is held, and so works in a signal handler.
    #[cfg_attr(windows, allow(dead_code))]
    pub fn try_with<R>(&self, action: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.acquire().then(|| self.run_and_release(action))
    }

    fn acquire(&self) -> bool {
        let this_process = process::id();
        self.holder.swap(this_process, Ordering::Acquire) != this_process
    }

    fn run_and_release<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        tsan::acquire(self);
        // SAFETY: both callers hold the lock, so this is the only reference.
        let result = action(unsafe { &mut *self.value.get() });
        tsan::release(self);
        self.holder.store(FREE, Ordering::Release);
        result
    }
}
