//! Semaphores, barriers and timed waits, which macOS's threads library lacks.

use std::ffi::{c_int, c_uint};
use std::mem::MaybeUninit;
use std::sync::{self, Arc};

use libc::{mach_port_t, pthread_cond_t, pthread_condattr_t, pthread_mutex_t, timespec};

use super::mach;
use crate::abi::{Error, Result, uv_barrier_t, uv_sem_t};
use crate::sys::check_returned;
use crate::sys::clock::to_timespec;
use crate::sys::thread::or_abort;

// Cancelling a thread unwinds out of it, and `libc` declares it as never unwinding.
unsafe extern "C-unwind" {
    fn pthread_cond_timedwait_relative_np(
        condition: *mut pthread_cond_t,
        mutex: *mut pthread_mutex_t,
        timeout: *const timespec,
    ) -> c_int;
}

/// There is no clock to choose, since [`timed_wait`] passes a duration.
///
/// # Safety
/// The attributes are initialised.
pub unsafe fn use_monotonic_clock(_attributes: *mut pthread_condattr_t) {}

/// # Safety
/// Both are initialised.
pub unsafe fn timed_wait(
    condition: *mut pthread_cond_t,
    mutex: *mut pthread_mutex_t,
    nanos: u64,
) -> Result<()> {
    // A century, so that the kernel's deadline cannot overflow.
    let timeout = to_timespec(nanos.min(1 << 62));
    // SAFETY: the caller's promise.
    check_returned(unsafe { pthread_cond_timedwait_relative_np(condition, mutex, &timeout) })
}

/// A Mach semaphore, as libuv's header has it. `sem_init` is declared, but always fails.
#[repr(transparent)]
pub struct Semaphore(mach_port_t);

impl Semaphore {
    pub fn init(place: &mut MaybeUninit<uv_sem_t>, value: c_uint) -> Result<()> {
        const FIRST_IN_FIRST_OUT: c_int = 0;
        let value = value.try_into().map_err(|_| Error::EINVAL)?;
        // SAFETY: the place is writable, and holds a port.
        mach::check(unsafe {
            mach::semaphore_create(mach::this_task(), place.as_mut_ptr().cast(), FIRST_IN_FIRST_OUT, value)
        })
    }

    pub fn destroy(&self) {
        // SAFETY: the port is this semaphore's own.
        let code = unsafe { mach::semaphore_destroy(mach::this_task(), self.0) };
        or_abort("destroy a semaphore", mach::check(code));
    }

    pub fn post(&self) {
        or_abort("post a semaphore", mach::check(mach::semaphore_signal(self.0)));
    }

    pub fn wait(&self) {
        or_abort("wait for a semaphore", mach::retry(|| mach::semaphore_wait(self.0)));
    }

    pub fn try_wait(&self) -> Result<()> {
        mach::retry(|| mach::semaphore_timedwait(self.0, mach::Timeout { seconds: 0, nanos: 0 }))
    }
}

/// One reference to a barrier. Each waiter takes another, so that the first to leave may destroy it.
#[repr(transparent)]
pub struct Barrier(*const sync::Barrier);

impl Barrier {
    pub fn init(place: &mut MaybeUninit<uv_barrier_t>, count: c_uint) -> Result<()> {
        if count == 0 {
            return Err(Error::EINVAL);
        }
        let barrier = Self(Arc::into_raw(Arc::new(sync::Barrier::new(count as usize))));
        // SAFETY: the place is writable, and holds a pointer.
        unsafe { place.as_mut_ptr().cast::<Self>().write(barrier) };
        Ok(())
    }

    pub fn destroy(&self) {
        // SAFETY: this gives up the reference that `init` made, and the program does not use it again.
        unsafe { Arc::decrement_strong_count(self.0) };
    }

    /// True for one of the threads that meet.
    pub fn wait(&self) -> bool {
        // SAFETY: nobody may destroy the barrier before this thread has arrived at it.
        let barrier = unsafe {
            Arc::increment_strong_count(self.0);
            Arc::from_raw(self.0)
        };
        barrier.wait().is_leader()
    }
}
