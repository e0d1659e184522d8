use std::ffi::{c_int, c_uint};

use super::convert::{object, status};
use super::layout::layout;
use super::output::output;
use crate::abi::*;
use crate::sys::locks::{Barrier, Condition, Mutex, RwLock, Semaphore};

layout!(uv_sem_t => Semaphore {});
layout!(uv_barrier_t => Barrier {});

/// Prepares a mutex.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_init(mutex: *mut uv_mutex_t) -> c_int {
    status(|| Mutex::init(unsafe { output(mutex) }?))
}

/// Prepares a mutex that its holder may lock again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_init_recursive(mutex: *mut uv_mutex_t) -> c_int {
    status(|| Mutex::init_recursive(unsafe { output(mutex) }?))
}

/// Disposes of a mutex. Aborts if it is locked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_destroy(mutex: *mut uv_mutex_t) {
    unsafe { Mutex::at(mutex) }.destroy();
}

/// Waits for the mutex and takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_lock(mutex: *mut uv_mutex_t) {
    unsafe { Mutex::at(mutex) }.lock();
}

/// Takes the mutex, or gives `UV_EBUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_trylock(mutex: *mut uv_mutex_t) -> c_int {
    status(|| unsafe { Mutex::at(mutex) }.try_lock())
}

/// Releases the mutex.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_mutex_unlock(mutex: *mut uv_mutex_t) {
    unsafe { Mutex::at(mutex) }.unlock();
}

/// Prepares a lock for many readers or one writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_init(rwlock: *mut uv_rwlock_t) -> c_int {
    status(|| RwLock::init(unsafe { output(rwlock) }?))
}

/// Disposes of a lock that nobody holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_destroy(rwlock: *mut uv_rwlock_t) {
    unsafe { RwLock::at(rwlock) }.destroy();
}

/// Waits until there is no writer, and becomes a reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_rdlock(rwlock: *mut uv_rwlock_t) {
    unsafe { RwLock::at(rwlock) }.read();
}

/// Becomes a reader, or gives `UV_EBUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_tryrdlock(rwlock: *mut uv_rwlock_t) -> c_int {
    status(|| unsafe { RwLock::at(rwlock) }.try_read())
}

/// Stops being a reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_rdunlock(rwlock: *mut uv_rwlock_t) {
    unsafe { RwLock::at(rwlock) }.stop_reading();
}

/// Waits until nobody holds the lock, and becomes its writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_wrlock(rwlock: *mut uv_rwlock_t) {
    unsafe { RwLock::at(rwlock) }.write();
}

/// Becomes the writer, or gives `UV_EBUSY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_trywrlock(rwlock: *mut uv_rwlock_t) -> c_int {
    status(|| unsafe { RwLock::at(rwlock) }.try_write())
}

/// Stops being the writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_rwlock_wrunlock(rwlock: *mut uv_rwlock_t) {
    unsafe { RwLock::at(rwlock) }.stop_writing();
}

/// Prepares a semaphore whose count starts at `value`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_sem_init(sem: *mut uv_sem_t, value: c_uint) -> c_int {
    status(|| Semaphore::init(unsafe { output(sem) }?, value))
}

/// Disposes of a semaphore that nobody waits for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_sem_destroy(sem: *mut uv_sem_t) {
    unsafe { object(sem) }.destroy();
}

/// Adds one to the count. Safe in a signal handler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_sem_post(sem: *mut uv_sem_t) {
    unsafe { object(sem) }.post();
}

/// Waits until the count is above zero, and takes one off.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_sem_wait(sem: *mut uv_sem_t) {
    unsafe { object(sem) }.wait();
}

/// Takes one off the count, or gives `UV_EAGAIN` if it is zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_sem_trywait(sem: *mut uv_sem_t) -> c_int {
    status(|| unsafe { object(sem) }.try_wait())
}

/// Prepares a condition variable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cond_init(cond: *mut uv_cond_t) -> c_int {
    status(|| Condition::init(unsafe { output(cond) }?))
}

/// Disposes of a condition variable that nobody waits on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cond_destroy(cond: *mut uv_cond_t) {
    unsafe { Condition::at(cond) }.destroy();
}

/// Wakes at least one waiter, if there is any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cond_signal(cond: *mut uv_cond_t) {
    unsafe { Condition::at(cond) }.signal();
}

/// Wakes every waiter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cond_broadcast(cond: *mut uv_cond_t) {
    unsafe { Condition::at(cond) }.broadcast();
}

/// Releases `mutex`, sleeps, and takes it again. It may wake without having been signalled.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_cond_wait(cond: *mut uv_cond_t, mutex: *mut uv_mutex_t) {
    unsafe { Condition::at(cond).wait(Mutex::at(mutex)) };
}

/// As `uv_cond_wait`, but gives `UV_ETIMEDOUT` after `timeout` nanoseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_cond_timedwait(
    cond: *mut uv_cond_t,
    mutex: *mut uv_mutex_t,
    timeout: u64,
) -> c_int {
    status(|| unsafe { Condition::at(cond).wait_at_most(Mutex::at(mutex), timeout) })
}

/// Prepares a barrier at which `count` threads meet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_barrier_init(barrier: *mut uv_barrier_t, count: c_uint) -> c_int {
    status(|| Barrier::init(unsafe { output(barrier) }?, count))
}

/// Disposes of a barrier. The thread that `uv_barrier_wait` chose may do so at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_barrier_destroy(barrier: *mut uv_barrier_t) {
    unsafe { object(barrier) }.destroy();
}

/// Waits for the other threads. Returns 1 in one of them and 0 in the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_barrier_wait(barrier: *mut uv_barrier_t) -> c_int {
    unsafe { object(barrier) }.wait().into()
}
