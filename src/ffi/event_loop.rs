use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use super::convert::{object, status};
use super::divert::divert;
use super::layout::layout;
use super::output::store;
use crate::abi::*;
use crate::engine::Loop;
use crate::monitor;
use crate::platform::{Driver, FileSystem, SystemFiles};
use crate::raw::alloc::try_box;
use crate::raw::{Ptr, Vacant};
use crate::sys::thread::uncancellable;
use crate::tasks::LoopWithTasks;

layout!(uv_loop_t => Loop {
    data: data,
    active_handles: active_handles,
    active_reqs: active_requests,
    stop_flag: stop_requested,
});
const _: () = assert!(size_of::<LoopWithTasks>() <= size_of::<uv_loop_t>());

struct DefaultLoop {
    memory: UnsafeCell<MaybeUninit<uv_loop_t>>,
    is_open: AtomicBool,
}

// SAFETY: like any loop, the default one is used by one thread at a time.
unsafe impl Sync for DefaultLoop {}

static DEFAULT_LOOP: DefaultLoop =
    DefaultLoop { memory: UnsafeCell::new(MaybeUninit::zeroed()), is_open: AtomicBool::new(false) };

unsafe fn init(memory: *mut uv_loop_t) -> Result<Ptr<Loop>> {
    let place = unsafe { Vacant::new(memory.cast()) }.ok_or(Error::EINVAL)?;
    Ok(place.fill(LoopWithTasks::new(Loop::new()?)).part())
}

/// Prepares a loop. Its `data` is left as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_init(r#loop: *mut uv_loop_t) -> c_int {
    divert!(uv_loop_init(r#loop));
    let is_default = r#loop == DEFAULT_LOOP.memory.get().cast();
    status(|| unsafe { init(r#loop) }.map(|it| monitor::publish_if_asked(it, is_default)))
}

/// Frees what the loop holds, or gives `UV_EBUSY` while it has a handle, request or task, and
/// once it is closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_close(r#loop: *mut uv_loop_t) -> c_int {
    status(|| {
        let event_loop = unsafe { object(r#loop) };
        // SAFETY: a loop that has closed has no handle, request or other thread left to use its resources.
        uncancellable(|| event_loop.close().map(|()| unsafe { event_loop.resources.free() }))?;
        if r#loop == DEFAULT_LOOP.memory.get().cast() {
            DEFAULT_LOOP.is_open.store(false, Ordering::Relaxed);
        }
        Ok(())
    })
}

/// The process's shared loop, prepared on first use and again after a close. NULL if that fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_default_loop() -> *mut uv_loop_t {
    divert!(uv_default_loop());
    let default_loop = DEFAULT_LOOP.memory.get().cast();
    if !DEFAULT_LOOP.is_open.load(Ordering::Acquire) {
        if unsafe { uv_loop_init(default_loop) } != 0 {
            return null_mut();
        }
        DEFAULT_LOOP.is_open.store(true, Ordering::Release);
    }
    default_loop
}

/// Allocates and prepares a loop, or returns NULL. Deprecated in favour of `uv_loop_init`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_new() -> *mut uv_loop_t {
    divert!(uv_loop_new());
    let Ok(mut memory) = try_box(MaybeUninit::<uv_loop_t>::zeroed()) else { return null_mut() };
    if unsafe { uv_loop_init(memory.as_mut_ptr()) } == 0 { Box::into_raw(memory).cast() } else { null_mut() }
}

/// Closes and frees a loop from `uv_loop_new`. One that is still busy is left alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_delete(r#loop: *mut uv_loop_t) {
    if unsafe { uv_loop_close(r#loop) } == 0 && r#loop != DEFAULT_LOOP.memory.get().cast() {
        drop(unsafe { Box::from_raw(r#loop.cast::<MaybeUninit<uv_loop_t>>()) });
    }
}

/// `sizeof(uv_loop_t)`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_loop_size() -> usize {
    size_of::<uv_loop_t>()
}

/// Variadic in C. On x86-64 and aarch64 Linux, an integer after the dots is passed like a named one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_configure(
    r#loop: *mut uv_loop_t,
    option: uv_loop_option,
    value: c_int,
) -> c_int {
    const BLOCK_SIGNAL: uv_loop_option = UV_LOOP_BLOCK_SIGNAL as _;
    const IDLE_TIME: uv_loop_option = UV_METRICS_IDLE_TIME as _;
    const IO_URING: uv_loop_option = UV_LOOP_USE_IO_URING_SQPOLL as _;
    let event_loop = unsafe { object(r#loop) };
    match option {
        BLOCK_SIGNAL => return status(|| event_loop.driver().block_signal_while_waiting(value)),
        IDLE_TIME => event_loop.metrics.enable_details(),
        IO_URING => return status(|| SystemFiles::use_io_uring(event_loop)),
        _ => return Error::ENOSYS.code(),
    }
    0
}

/// Makes a loop usable in a forked child. Call it before anything else on the loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_fork(r#loop: *mut uv_loop_t) -> c_int {
    status(|| uncancellable(|| unsafe { object(r#loop) }.after_fork()))
}

/// Runs the loop. Returns zero if nothing keeps it alive any more.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_run(r#loop: *mut uv_loop_t, mode: uv_run_mode) -> c_int {
    let mode = [UV_RUN_ONCE, UV_RUN_NOWAIT].into_iter().find(|&known| known as uv_run_mode == mode);
    unsafe { object(r#loop) }.run(mode.unwrap_or(UV_RUN_DEFAULT)).into()
}

/// Another name for `uv_run`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_loop_run(r#loop: *mut uv_loop_t, mode: uv_run_mode) -> c_int {
    unsafe { uv_run(r#loop, mode) }
}

/// Makes `uv_run` return at the end of the current iteration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_stop(r#loop: *mut uv_loop_t) {
    unsafe { object(r#loop) }.stop();
}

/// Whether `uv_run` would have anything to wait for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_alive(r#loop: *const uv_loop_t) -> c_int {
    unsafe { object(r#loop) }.is_alive().into()
}

/// The loop's time in milliseconds, as of its last look at the clock.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_now(r#loop: *const uv_loop_t) -> u64 {
    unsafe { object(r#loop) }.now()
}

/// Brings `uv_now` up to date.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_update_time(r#loop: *mut uv_loop_t) {
    unsafe { object(r#loop) }.update_time();
}

/// A descriptor that is readable when the loop has events, for embedding it in another loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_backend_fd(r#loop: *const uv_loop_t) -> c_int {
    unsafe { object(r#loop) }.backend_fd().unwrap_or(-1)
}

/// How many milliseconds an embedder may wait on `uv_backend_fd`, or -1 for no limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_backend_timeout(r#loop: *const uv_loop_t) -> c_int {
    unsafe { object(r#loop) }.backend_timeout()
}

/// Calls `visit` for each of the loop's handles.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn uv_walk(r#loop: *mut uv_loop_t, visit: uv_walk_cb, arg: *mut c_void) {
    if let Some(visit) = visit {
        unsafe { object(r#loop) }.walk(|handle| visit(handle.as_c(), arg));
    }
}

/// Copies the loop's counters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_metrics_info(r#loop: *mut uv_loop_t, metrics: *mut uv_metrics_t) -> c_int {
    status(|| unsafe { store(metrics, object(r#loop).metrics.counters()) })
}

/// Nanoseconds spent waiting since `UV_METRICS_IDLE_TIME` was set. Safe from any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_metrics_idle_time(r#loop: *mut uv_loop_t) -> u64 {
    unsafe { object(r#loop) }.metrics.idle_time()
}

/// Reads `loop->data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_get_data(r#loop: *const uv_loop_t) -> *mut c_void {
    unsafe { (*r#loop).data }
}

/// Sets `loop->data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loop_set_data(r#loop: *mut uv_loop_t, data: *mut c_void) {
    unsafe { (*r#loop).data = data };
}
