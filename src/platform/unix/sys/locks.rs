//! The C library's locks, in memory that the program owns.
//!
//! Where libuv's signature has no way to report a failure, which only misuse causes, the process aborts.

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use libc::{pthread_cond_t, pthread_mutex_t, pthread_rwlock_t};

use super::check_returned;
use super::thread::or_abort;
use crate::abi::{Error, Result};
pub use crate::platform::unix::os::locks::{Barrier, Semaphore};
use crate::platform::unix::os::locks::{timed_wait, use_monotonic_clock};

// Cancelling a thread unwinds out of this, which `libc` declares as never unwinding.
unsafe extern "C-unwind" {
    fn pthread_cond_wait(condition: *mut pthread_cond_t, mutex: *mut pthread_mutex_t) -> c_int;
}

/// A lock of the C library's type `T`. A reference to one is to an initialised lock.
///
/// `Kind` tells the three apart on FreeBSD, where each `T` is the same pointer type.
#[repr(transparent)]
pub struct Lock<T, Kind>(UnsafeCell<T>, PhantomData<Kind>);

pub enum MutexKind {}
pub enum RwLockKind {}
pub enum ConditionKind {}

pub type Mutex = Lock<pthread_mutex_t, MutexKind>;
pub type RwLock = Lock<pthread_rwlock_t, RwLockKind>;
pub type Condition = Lock<pthread_cond_t, ConditionKind>;

impl<T, Kind> Lock<T, Kind> {
    /// # Safety
    /// `lock` points to an initialised lock of this kind, which outlives the result.
    #[inline(always)]
    pub unsafe fn at<'a>(lock: *mut T) -> &'a Self {
        // SAFETY: the caller's promise, and `Self` is laid out as a `T`.
        unsafe { lock.cast::<Self>().as_ref() }.expect("a lock is NULL")
    }

    /// Calls a pthread function that takes only the lock and returns its error.
    #[inline(always)]
    fn apply(&self, operation: unsafe extern "C" fn(*mut T) -> c_int) -> Result<()> {
        // SAFETY: the lock is initialised, which is all that the operations in this file ask.
        check_returned(unsafe { operation(self.0.get()) })
    }

    /// Too many holders, for which the C library says `EAGAIN`, also count as busy.
    #[inline(always)]
    fn attempt(&self, operation: unsafe extern "C" fn(*mut T) -> c_int) -> Result<()> {
        self.apply(operation).map_err(|error| if error == Error::EAGAIN { Error::EBUSY } else { error })
    }
}

impl Mutex {
    pub fn init(place: &mut MaybeUninit<pthread_mutex_t>) -> Result<()> {
        // SAFETY: the place is writable, and null attributes are the defaults.
        check_returned(unsafe { libc::pthread_mutex_init(place.as_mut_ptr(), std::ptr::null()) })
    }

    pub fn init_recursive(place: &mut MaybeUninit<pthread_mutex_t>) -> Result<()> {
        let mut storage = MaybeUninit::uninit();
        let attributes = storage.as_mut_ptr();
        // SAFETY: the attributes are initialised before use, and the place is writable.
        unsafe {
            check_returned(libc::pthread_mutexattr_init(attributes))?;
            libc::pthread_mutexattr_settype(attributes, libc::PTHREAD_MUTEX_RECURSIVE);
            let error = libc::pthread_mutex_init(place.as_mut_ptr(), attributes);
            libc::pthread_mutexattr_destroy(attributes);
            check_returned(error)
        }
    }

    pub fn destroy(&self) {
        or_abort("destroy a mutex", self.apply(libc::pthread_mutex_destroy));
    }

    pub fn lock(&self) {
        or_abort("lock a mutex", self.apply(libc::pthread_mutex_lock));
    }

    pub fn try_lock(&self) -> Result<()> {
        self.attempt(libc::pthread_mutex_trylock)
    }

    pub fn unlock(&self) {
        or_abort("unlock a mutex", self.apply(libc::pthread_mutex_unlock));
    }
}

impl RwLock {
    pub fn init(place: &mut MaybeUninit<pthread_rwlock_t>) -> Result<()> {
        // SAFETY: the place is writable, and null attributes are the defaults.
        check_returned(unsafe { libc::pthread_rwlock_init(place.as_mut_ptr(), std::ptr::null()) })
    }

    pub fn destroy(&self) {
        or_abort("destroy a read-write lock", self.apply(libc::pthread_rwlock_destroy));
    }

    pub fn read(&self) {
        or_abort("take a read lock", self.apply(libc::pthread_rwlock_rdlock));
    }

    pub fn try_read(&self) -> Result<()> {
        self.attempt(libc::pthread_rwlock_tryrdlock)
    }

    pub fn write(&self) {
        or_abort("take a write lock", self.apply(libc::pthread_rwlock_wrlock));
    }

    pub fn try_write(&self) -> Result<()> {
        self.attempt(libc::pthread_rwlock_trywrlock)
    }

    pub fn stop_reading(&self) {
        or_abort("release a read-write lock", self.apply(libc::pthread_rwlock_unlock));
    }

    pub fn stop_writing(&self) {
        self.stop_reading();
    }
}

impl Condition {
    /// Timeouts are measured on the monotonic clock, so setting the date does not move them.
    pub fn init(place: &mut MaybeUninit<pthread_cond_t>) -> Result<()> {
        let mut storage = MaybeUninit::uninit();
        let attributes = storage.as_mut_ptr();
        // SAFETY: the attributes are initialised before use, and the place is writable.
        unsafe {
            check_returned(libc::pthread_condattr_init(attributes))?;
            use_monotonic_clock(attributes);
            let error = libc::pthread_cond_init(place.as_mut_ptr(), attributes);
            libc::pthread_condattr_destroy(attributes);
            check_returned(error)
        }
    }

    pub fn destroy(&self) {
        or_abort("destroy a condition variable", self.apply(libc::pthread_cond_destroy));
    }

    pub fn signal(&self) {
        or_abort("signal a condition variable", self.apply(libc::pthread_cond_signal));
    }

    pub fn broadcast(&self) {
        or_abort("broadcast a condition variable", self.apply(libc::pthread_cond_broadcast));
    }

    pub fn wait(&self, mutex: &Mutex) {
        // SAFETY: both are initialised.
        let error = unsafe { pthread_cond_wait(self.0.get(), mutex.0.get()) };
        // Some releases of macOS say `EBUSY` for a spurious wake-up.
        let is_spurious = cfg!(target_os = "macos") && error == libc::EBUSY;
        or_abort("wait for a condition variable", check_returned(if is_spurious { 0 } else { error }));
    }

    pub fn wait_at_most(&self, mutex: &Mutex, nanos: u64) -> Result<()> {
        // SAFETY: both are initialised.
        unsafe { timed_wait(self.0.get(), mutex.0.get(), nanos) }
    }
}
