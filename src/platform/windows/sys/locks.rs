//! Windows's locks, in memory that the program owns.
//!
//! Where libuv's signature has no way to report a failure, which only misuse causes, the process aborts.

use std::cell::{Cell, UnsafeCell};
use std::ffi::c_uint;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::null;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Threading::*;

use super::thread::or_abort;
use super::time::millis_until;
use super::{check, clock};
use crate::abi::*;

/// The system's lock `T`, at the start of libuv's type `C`. A reference to one is to an initialised lock.
#[repr(transparent)]
pub struct Lock<T, C>(UnsafeCell<T>, PhantomData<C>);

pub type Mutex = Lock<CRITICAL_SECTION, uv_mutex_t>;
pub type RwLock = Lock<SRWLOCK, uv_rwlock_t>;
pub type Condition = Lock<CONDITION_VARIABLE, uv_cond_t>;

impl<T, C> Lock<T, C> {
    /// # Safety
    /// `lock` points to an initialised lock of this kind, which outlives the result.
    #[inline(always)]
    pub unsafe fn at<'a>(lock: *mut C) -> &'a Self {
        // SAFETY: the caller's promise, and `prepare` has checked that a `T` fits.
        unsafe { lock.cast::<Self>().as_ref() }.expect("a lock is NULL")
    }

    fn prepare(place: &mut MaybeUninit<C>, initialise: unsafe extern "system" fn(*mut T)) -> Result<()> {
        const { assert!(size_of::<T>() <= size_of::<C>() && align_of::<T>() <= align_of::<C>()) };
        // SAFETY: the place is writable, and has room.
        unsafe { initialise(place.as_mut_ptr().cast()) };
        Ok(())
    }

    /// Calls a function that takes only the lock.
    #[inline(always)]
    fn apply<R>(&self, operation: unsafe extern "system" fn(*mut T) -> R) -> R {
        // SAFETY: the lock is initialised, which is all that the operations in this file ask.
        unsafe { operation(self.0.get()) }
    }
}

fn busy_unless(is_taken: bool) -> Result<()> {
    if is_taken { Ok(()) } else { Err(Error::EBUSY) }
}

impl Mutex {
    pub fn init(place: &mut MaybeUninit<uv_mutex_t>) -> Result<()> {
        Self::prepare(place, InitializeCriticalSection)
    }

    /// Every critical section is recursive.
    pub fn init_recursive(place: &mut MaybeUninit<uv_mutex_t>) -> Result<()> {
        Self::init(place)
    }

    pub fn destroy(&self) {
        self.apply(DeleteCriticalSection);
    }

    pub fn lock(&self) {
        self.apply(EnterCriticalSection);
    }

    pub fn try_lock(&self) -> Result<()> {
        busy_unless(self.apply(TryEnterCriticalSection) != 0)
    }

    pub fn unlock(&self) {
        self.apply(LeaveCriticalSection);
    }
}

impl RwLock {
    pub fn init(place: &mut MaybeUninit<uv_rwlock_t>) -> Result<()> {
        Self::prepare(place, InitializeSRWLock)
    }

    /// It holds no resource.
    pub fn destroy(&self) {}

    pub fn read(&self) {
        self.apply(AcquireSRWLockShared);
    }

    pub fn try_read(&self) -> Result<()> {
        busy_unless(self.apply(TryAcquireSRWLockShared) != 0)
    }

    pub fn stop_reading(&self) {
        self.apply(ReleaseSRWLockShared);
    }

    pub fn write(&self) {
        self.apply(AcquireSRWLockExclusive);
    }

    pub fn try_write(&self) -> Result<()> {
        busy_unless(self.apply(TryAcquireSRWLockExclusive) != 0)
    }

    pub fn stop_writing(&self) {
        self.apply(ReleaseSRWLockExclusive);
    }
}

impl Condition {
    pub fn init(place: &mut MaybeUninit<uv_cond_t>) -> Result<()> {
        Self::prepare(place, InitializeConditionVariable)
    }

    /// It holds no resource.
    pub fn destroy(&self) {}

    pub fn signal(&self) {
        self.apply(WakeConditionVariable);
    }

    pub fn broadcast(&self) {
        self.apply(WakeAllConditionVariable);
    }

    pub fn wait(&self, mutex: &Mutex) {
        self.is_woken_within(mutex, INFINITE);
    }

    /// It never times out early, though the system's wait can.
    pub fn wait_at_most(&self, mutex: &Mutex, nanos: u64) -> Result<()> {
        let deadline = clock::now().saturating_add(nanos);
        while !self.is_woken_within(mutex, millis_until(deadline)) {
            if clock::now() >= deadline {
                return Err(Error::ETIMEDOUT);
            }
        }
        Ok(())
    }

    fn is_woken_within(&self, mutex: &Mutex, millis: u32) -> bool {
        // SAFETY: both are initialised.
        match check(unsafe { SleepConditionVariableCS(self.0.get(), mutex.0.get(), millis) }) {
            Err(error) if error.is(ERROR_TIMEOUT) => return false,
            outcome => or_abort("wait for a condition variable", outcome),
        }
        true
    }
}

#[repr(transparent)]
pub struct Semaphore(HANDLE);

impl Semaphore {
    pub fn init(place: &mut MaybeUninit<uv_sem_t>, count: c_uint) -> Result<()> {
        let count = count.try_into().map_err(|_| Error::EINVAL)?;
        // SAFETY: it has no attributes and no name.
        let handle = unsafe { CreateSemaphoreW(null(), count, i32::MAX, null()) };
        check((!handle.is_null()).into())?;
        place.write(handle);
        Ok(())
    }

    pub fn destroy(&self) {
        // SAFETY: the program gives the handle up.
        or_abort("destroy a semaphore", check(unsafe { CloseHandle(self.0) }));
    }

    pub fn post(&self) {
        // SAFETY: the earlier count is not asked for.
        or_abort("post a semaphore", check(unsafe { ReleaseSemaphore(self.0, 1, std::ptr::null_mut()) }));
    }

    pub fn wait(&self) {
        self.is_taken_within(INFINITE);
    }

    pub fn try_wait(&self) -> Result<()> {
        if self.is_taken_within(0) { Ok(()) } else { Err(Error::EAGAIN) }
    }

    fn is_taken_within(&self, millis: u32) -> bool {
        // SAFETY: the kernel checks the handle.
        let ending = unsafe { WaitForSingleObject(self.0, millis) };
        or_abort("wait for a semaphore", check((ending != WAIT_FAILED).into()));
        ending == WAIT_OBJECT_0
    }
}

/// The mutex guards the counts.
pub struct Barrier {
    mutex: Mutex,
    changed: Condition,
    parties: c_uint,
    arrived: Cell<c_uint>,
    round: Cell<c_uint>,
    /// Threads that have yet to return from `wait`.
    inside: Cell<c_uint>,
}

impl Barrier {
    pub fn init(place: &mut MaybeUninit<uv_barrier_t>, parties: c_uint) -> Result<()> {
        if parties == 0 {
            return Err(Error::EINVAL);
        }
        let barrier = place.as_mut_ptr().cast::<Self>();
        // SAFETY: `layout!` checks that it fits. Zeros are valid counts and a new condition variable.
        unsafe {
            barrier.write_bytes(0, 1);
            (*barrier).parties = parties;
            (*barrier).mutex.apply(InitializeCriticalSection);
        }
        Ok(())
    }

    /// True in the last thread to arrive.
    pub fn wait(&self) -> bool {
        self.mutex.lock();
        self.inside.update(|count| count + 1);
        let (round, is_last) = (self.round.get(), self.arrived.get() + 1 == self.parties);
        self.arrived.update(|count| if is_last { 0 } else { count + 1 });
        if is_last {
            self.round.set(round.wrapping_add(1));
            self.changed.broadcast();
        }
        while self.round.get() == round {
            self.changed.wait(&self.mutex);
        }
        self.inside.update(|count| count - 1);
        if self.inside.get() == 0 {
            self.changed.broadcast();
        }
        self.mutex.unlock();
        is_last
    }

    /// Waits for the threads of the last round to leave.
    pub fn destroy(&self) {
        self.mutex.lock();
        assert!(self.arrived.get() == 0, "a barrier is destroyed while threads wait at it");
        while self.inside.get() > 0 {
            self.changed.wait(&self.mutex);
        }
        self.mutex.unlock();
        self.mutex.destroy();
    }
}
