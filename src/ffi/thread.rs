use std::ffi::{c_char, c_int, c_void};
use std::ptr::null;

use super::convert::{c_str, number, object, status};
use super::layout::layout;
use super::output::{TextOutput, fill, store};
use crate::abi::*;
use crate::host::{priority, stack};
use crate::sys::thread::{self, Key, Thread};
use crate::sys::{self, CPU_MASK_SIZE, CpuMask};

layout!(uv_key_t => Key {});

unsafe fn thread_at(tid: *const uv_thread_t) -> Result<Thread> {
    unsafe { tid.as_ref().map(|&id| Thread::from_id(id)) }.ok_or(Error::EINVAL)
}

fn whole_mask(mask: *mut c_char, size: usize) -> Result<*mut CpuMask> {
    if CPU_MASK_SIZE == 0 {
        return Err(Error::ENOTSUP);
    }
    if mask.is_null() || size.checked_sub(CPU_MASK_SIZE).is_none() {
        Err(Error::EINVAL)
    } else {
        Ok(mask.cast())
    }
}

/// Runs `entry(arg)` on a new thread, whose stack is as large as the main thread's may grow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_create(
    tid: *mut uv_thread_t,
    entry: uv_thread_cb,
    arg: *mut c_void,
) -> c_int {
    unsafe { uv_thread_create_ex(tid, null(), entry, arg) }
}

/// As `uv_thread_create`, with a choice of stack size, which is rounded up to whole pages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_create_ex(
    tid: *mut uv_thread_t,
    params: *const uv_thread_options_t,
    entry: uv_thread_cb,
    arg: *mut c_void,
) -> c_int {
    status(|| unsafe {
        let entry = entry.filter(|_| !tid.is_null()).ok_or(Error::EINVAL)?;
        Thread::start(tid, stack::size(params.as_ref())?, entry, arg)
    })
}

/// Waits for the thread to end, and frees what it held.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_thread_join(tid: *mut uv_thread_t) -> c_int {
    status(|| {
        unsafe { thread_at(tid) }?.join()?;
        // The handle's number will be used again, so a second join must not find it.
        #[cfg(windows)]
        unsafe {
            tid.write(std::ptr::null_mut())
        };
        Ok(())
    })
}

/// Lets the thread free what it holds when it ends. It can no longer be joined.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_detach(tid: *mut uv_thread_t) -> c_int {
    status(|| unsafe { thread_at(tid) }?.detach())
}

/// The calling thread.
#[unsafe(no_mangle)]
pub extern "C" fn uv_thread_self() -> uv_thread_t {
    Thread::current().id()
}

/// Whether the two are the same thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_equal(t1: *const uv_thread_t, t2: *const uv_thread_t) -> c_int {
    unsafe { *t1 == *t2 }.into()
}

/// Names the calling thread with the first 15 bytes of `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_setname(name: *const c_char) -> c_int {
    let name = unsafe { c_str(name) }.filter(|name| sys::is_valid_text(name));
    status(|| name.map(sys::name_this_thread).ok_or(Error::EINVAL))
}

/// Copies as much of the thread's name as fits in `size` bytes, a NUL included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_getname(
    tid: *mut uv_thread_t,
    name: *mut c_char,
    mut size: usize,
) -> c_int {
    status(|| unsafe {
        let output = TextOutput::new(name, &mut size)?;
        thread_at(tid)?.with_name(|text| output.write_truncated(text))
    })
}

/// The thread's real-time priority or, for an ordinary thread asking about itself, its nice value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_getpriority(tid: uv_thread_t, priority: *mut c_int) -> c_int {
    status(|| unsafe { fill(priority, || priority::of_thread(Thread::from_id(tid))) })
}

/// Sets one of the `UV_THREAD_PRIORITY_` levels. An ordinary thread is affected only by its own call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_setpriority(tid: uv_thread_t, priority: c_int) -> c_int {
    status(|| priority::set_for_thread(unsafe { Thread::from_id(tid) }, priority))
}

/// The size of an affinity mask, which has one byte for each CPU.
#[unsafe(no_mangle)]
pub extern "C" fn uv_cpumask_size() -> c_int {
    if CPU_MASK_SIZE == 0 { Error::ENOTSUP.code() } else { CPU_MASK_SIZE as c_int }
}

/// Marks the CPUs that the thread may run on. `mask_size` must be at least `uv_cpumask_size()`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_getaffinity(
    tid: *mut uv_thread_t,
    cpumask: *mut c_char,
    mask_size: usize,
) -> c_int {
    status(|| unsafe { store(whole_mask(cpumask, mask_size)?, thread_at(tid)?.affinity()?) })
}

/// Confines the thread to the CPUs marked in `cpumask`. `oldmask`, unless NULL, gets the previous ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_thread_setaffinity(
    tid: *mut uv_thread_t,
    cpumask: *mut c_char,
    oldmask: *mut c_char,
    mask_size: usize,
) -> c_int {
    status(|| unsafe {
        let (thread, wanted) = (thread_at(tid)?, whole_mask(cpumask, mask_size)?.read());
        if !oldmask.is_null() {
            store(oldmask.cast(), thread.affinity()?)?;
        }
        thread.set_affinity(&wanted)
    })
}

/// The CPU that the calling thread is running on.
#[unsafe(no_mangle)]
pub extern "C" fn uv_thread_getcpu() -> c_int {
    number(sys::current_cpu)
}

/// Runs `callback` unless it has already completed under `guard`, which starts as `UV_ONCE_INIT`.
/// Other callers wait for it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_once(guard: *mut uv_once_t, callback: Option<extern "C-unwind" fn()>) {
    unsafe { thread::once(guard, callback.expect("the callback of uv_once is NULL")) };
}

/// Makes a key to one pointer in each thread, NULL at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_key_create(key: *mut uv_key_t) -> c_int {
    status(|| unsafe { fill(key.cast(), Key::create) })
}

/// Gives the key back. What its pointers lead to is not freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_key_delete(key: *mut uv_key_t) {
    unsafe { object(key) }.delete();
}

/// The calling thread's pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_key_get(key: *mut uv_key_t) -> *mut c_void {
    unsafe { object(key) }.get()
}

/// Sets the calling thread's pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_key_set(key: *mut uv_key_t, value: *mut c_void) {
    unsafe { object(key) }.set(value);
}
