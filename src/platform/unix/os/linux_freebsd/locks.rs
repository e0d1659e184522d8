//! POSIX's semaphores, barriers and timed waits.

use std::cell::UnsafeCell;
use std::ffi::{c_int, c_uint};
use std::mem::MaybeUninit;

use libc::{pthread_barrier_t, pthread_cond_t, pthread_condattr_t, pthread_mutex_t, sem_t, timespec};

use crate::abi::Result;
use crate::sys::thread::or_abort;
use crate::sys::{MONOTONIC_CLOCK, check, check_returned, clock, retry};

// Cancelling a thread unwinds out of these, which `libc` declares as never unwinding.
unsafe extern "C-unwind" {
    fn sem_wait(semaphore: *mut sem_t) -> c_int;
    fn pthread_cond_timedwait(
        condition: *mut pthread_cond_t,
        mutex: *mut pthread_mutex_t,
        deadline: *const timespec,
    ) -> c_int;
}

/// # Safety
/// The attributes are initialised.
pub unsafe fn use_monotonic_clock(attributes: *mut pthread_condattr_t) {
    // SAFETY: the caller's promise.
    unsafe { libc::pthread_condattr_setclock(attributes, MONOTONIC_CLOCK) };
}

/// # Safety
/// Both are initialised, the condition variable with [`use_monotonic_clock`].
pub unsafe fn timed_wait(
    condition: *mut pthread_cond_t,
    mutex: *mut pthread_mutex_t,
    nanos: u64,
) -> Result<()> {
    let deadline = clock::to_timespec(clock::now().saturating_add(nanos));
    // SAFETY: the caller's promise.
    check_returned(unsafe { pthread_cond_timedwait(condition, mutex, &deadline) })
}

#[repr(transparent)]
pub struct Semaphore(UnsafeCell<sem_t>);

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

#[repr(transparent)]
pub struct Barrier(UnsafeCell<pthread_barrier_t>);

impl Barrier {
    pub fn init(place: &mut MaybeUninit<pthread_barrier_t>, count: c_uint) -> Result<()> {
        // SAFETY: the place is writable, and null attributes are the defaults.
        check_returned(unsafe { libc::pthread_barrier_init(place.as_mut_ptr(), std::ptr::null(), count) })
    }

    pub fn destroy(&self) {
        // SAFETY: the barrier is initialised.
        or_abort("destroy a barrier", check_returned(unsafe { libc::pthread_barrier_destroy(self.0.get()) }));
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
