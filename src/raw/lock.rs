//! Locking one of the library's mutexes.

use std::ops::{Deref, DerefMut};
use std::sync::PoisonError;

use super::sync::{Condvar, Mutex, MutexGuard};
use crate::sys::tsan;

/// Holds a mutex, and shows that to ThreadSanitizer.
pub struct Guard<'a, T>(Annotated<'a, T>, MutexGuard<'a, T>);

/// Comes first in the guard, so that it is dropped before the mutex is unlocked.
struct Annotated<'a, T>(&'a Mutex<T>);

/// Poisoning is ignored, because a panic aborts.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> Guard<'_, T> {
    Guard::new(mutex, mutex.lock().unwrap_or_else(PoisonError::into_inner))
}

impl<'a, T> Guard<'a, T> {
    #[inline]
    fn new(mutex: &'a Mutex<T>, held: MutexGuard<'a, T>) -> Self {
        tsan::acquire(mutex);
        Self(Annotated(mutex), held)
    }

    pub fn wait(self, condition: &Condvar) -> Self {
        let Self(annotated, held) = self;
        let mutex = annotated.0;
        drop(annotated);
        Self::new(mutex, condition.wait(held).unwrap_or_else(PoisonError::into_inner))
    }
}

impl<T> Guard<'_, T> {
    #[cfg(unix)]
    pub fn wait_at_most(self, condition: &Condvar, timeout: std::time::Duration) -> Self {
        let Self(annotated, held) = self;
        let mutex = annotated.0;
        drop(annotated);
        Self::new(mutex, condition.wait_timeout(held, timeout).unwrap_or_else(PoisonError::into_inner).0)
    }
}

impl<T> Drop for Annotated<'_, T> {
    #[inline]
    fn drop(&mut self) {
        tsan::release(self.0);
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.1
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.1
    }
}
