//! The C library's locks, in memory that the program owns.
//!
//! Where libuv's signature has no way to report a failure, which only misuse causes, the process aborts.

use std::cell::UnsafeCell;
use std::ffi::{c_int, c_uint};
use std::mem::MaybeUninit;

use libc::{pthread_barrier_t, pthread_cond_t, pthread_mutex_t, pthread_rwlock_t, sem_t, timespec};

use super::clock::{self, NANOS_PER_SECOND};
use super::thread::or_abort;
use super::{check, check_returned, retry};
use crate::abi::{Error, Result};

// Cancelling a thread unwinds out of these, which `libc` declares as never unwinding.
unsafe extern "C-unwind" {
    fn sem_wait(semaphore: *mut sem_t) -> c_int;
    fn pthread_cond_wait(condition: *mut pthread_cond_t, mutex: *mut pthread_mutex_t) -> c_int;
    fn pthread_cond_timedwait(
        condition: *mut pthread_cond_t,
        mutex: *mut pthread_mutex_t,
        deadline: *const timespec,
    ) -> c_int;
}

/// A lock of the C library's type `T`. A reference to one is to an initialised lock.
#[repr(transparent)]
pub struct Lock<T>(UnsafeCell<T>);

pub type Mutex = Lock<pthread_mutex_t>;
pub type RwLock = Lock<pthread_rwlock_t>;
pub type Semaphore = Lock<sem_t>;
pub type Condition = Lock<pthread_cond_t>;
pub type Barrier = Lock<pthread_barrier_t>;

impl<T> Lock<T> {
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

    pub fn unlock(&self) {
        or_abort("release a read-write lock", self.apply(libc::pthread_rwlock_unlock));
    }
}

impl Semaphore {
    pub fn init(place: &mut MaybeUninit<sem_t>, value: c_uint) -> Result<()> {
        // SAFETY: the place is writable.
        check(unsafe { libc::sem_init(place.as_mut_ptr(), 0, value) }).map(drop)
    }

    pub fn destroy(&self) {
        // SAFETY: the semaphore is initialised.
        or_abort("destroy a semaphore", check(unsafe { libc::sem_destroy(self.0.get()) }));
    }

    pub fn post(&self) {
        // SAFETY: the semaphore is initialised.
        or_abort("post a semaphore", check(unsafe { libc::sem_post(self.0.get()) }));
    }

    pub fn wait(&self) {
        // SAFETY: the semaphore is initialised.
        or_abort("wait for a semaphore", retry(|| unsafe { sem_wait(self.0.get()) }));
    }

    pub fn try_wait(&self) -> Result<()> {
        // SAFETY: the semaphore is initialised.
        retry(|| unsafe { libc::sem_trywait(self.0.get()) }).map(drop)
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
            libc::pthread_condattr_setclock(attributes, libc::CLOCK_MONOTONIC);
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
        or_abort("wait for a condition variable", check_returned(error));
    }

    pub fn wait_at_most(&self, mutex: &Mutex, nanos: u64) -> Result<()> {
        let end = clock::now().saturating_add(nanos);
        let deadline =
            timespec { tv_sec: (end / NANOS_PER_SECOND) as _, tv_nsec: (end % NANOS_PER_SECOND) as _ };
        // SAFETY: both are initialised.
        check_returned(unsafe { pthread_cond_timedwait(self.0.get(), mutex.0.get(), &deadline) })
    }
}

impl Barrier {
    pub fn init(place: &mut MaybeUninit<pthread_barrier_t>, count: c_uint) -> Result<()> {
        // SAFETY: the place is writable, and null attributes are the defaults.
        check_returned(unsafe { libc::pthread_barrier_init(place.as_mut_ptr(), std::ptr::null(), count) })
    }

    pub fn destroy(&self) {
        or_abort("destroy a barrier", self.apply(libc::pthread_barrier_destroy));
    }

    /// True for one of the threads that meet.
    pub fn wait(&self) -> bool {
        // SAFETY: the barrier is initialised.
        let outcome = unsafe { libc::pthread_barrier_wait(self.0.get()) };
        let is_chosen = outcome == libc::PTHREAD_BARRIER_SERIAL_THREAD;
        if !is_chosen {
            or_abort("wait at a barrier", check_returned(outcome));
        }
        is_chosen
    }
}
