//! Threads and their scheduling.

use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::ops::RangeInclusive;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::SystemInformation::GROUP_AFFINITY;
use windows_sys::Win32::System::Threading::*;

use super::settings::warn;
pub use super::thread_key::Key;
use super::{Outcome, WindowsError, check};
use crate::abi::{Error, Result, uv_once_t};
use crate::raw::alloc::{try_box, with_system_allocator};

/// Windows reserves memory in no smaller pieces.
pub const SMALLEST_STACK: usize = 64 << 10;

pub const THREADS_HAVE_NICE_VALUES: bool = false;

/// A mask covers the thread's processor group.
pub const CPU_MASK_SIZE: usize = usize::BITS as usize;

/// One byte for each CPU, not zero if the thread may run there.
pub type CpuMask = [u8; CPU_MASK_SIZE];

pub type Entry = extern "C-unwind" fn(*mut c_void);

unsafe extern "C" {
    /// Unlike `CreateThread`, it lets the thread use `_endthreadex` and the C runtime's signal handlers.
    fn _beginthreadex(
        security: *const c_void,
        stack_size: c_uint,
        start: extern "system-unwind" fn(*mut c_void) -> c_uint,
        argument: *mut c_void,
        flags: c_uint,
        id: *mut c_uint,
    ) -> HANDLE;
}

thread_local! {
    /// Programs compare threads by their handles, so a thread must always give the one that its creator got.
    static OWN_HANDLE: Cell<HANDLE> = const { Cell::new(null_mut()) };
}

/// For failures that only misuse causes, and that libuv's signatures cannot report.
#[inline]
pub(super) fn or_abort(action: &str, outcome: Outcome<()>) {
    if let Err(WindowsError(code)) = outcome {
        warn(format_args!("cannot {action}: {}", std::io::Error::from_raw_os_error(code as i32)));
        std::process::abort();
    }
}

/// Just runs `action`, since Windows does not cancel threads.
#[inline]
pub fn uncancellable<T>(action: impl FnOnce() -> T) -> T {
    action()
}

/// A thread that has been neither joined nor detached.
#[derive(Clone, Copy)]
pub struct Thread(pub(super) HANDLE);

// SAFETY: any thread may use another's handle.
unsafe impl Send for Thread {}
// SAFETY: as above.
unsafe impl Sync for Thread {}

#[derive(Clone, Copy)]
pub struct Scheduling {
    pub priority: c_int,
}

struct Launch {
    entry: Entry,
    argument: *mut c_void,
    handle: HANDLE,
}

impl Thread {
    /// # Safety
    /// `id` names such a thread for as long as the result is used.
    pub unsafe fn from_id(id: HANDLE) -> Self {
        Self(id)
    }

    /// A thread that we did not start gets a handle now. The program may keep it, so only joining closes it.
    pub fn current() -> Self {
        if OWN_HANDLE.get().is_null() {
            let mut handle = null_mut();
            // SAFETY: `handle` is writable.
            let duplicated = check(unsafe {
                let process = GetCurrentProcess();
                DuplicateHandle(
                    process,
                    GetCurrentThread(),
                    process,
                    &mut handle,
                    0,
                    0,
                    DUPLICATE_SAME_ACCESS,
                )
            });
            or_abort("make a handle for this thread", duplicated);
            OWN_HANDLE.set(handle);
        }
        Self(OWN_HANDLE.get())
    }

    pub fn id(self) -> HANDLE {
        self.0
    }

    pub fn is_current(self) -> bool {
        self.0 == OWN_HANDLE.get()
    }

    /// `entry` may leave by `ExitThread`: the frame beneath it owns nothing.
    ///
    /// # Safety
    /// `id` is writable, and `entry` accepts `argument` on another thread.
    pub unsafe fn start(
        id: *mut HANDLE,
        stack_size: usize,
        entry: Entry,
        argument: *mut c_void,
    ) -> Result<()> {
        extern "system-unwind" fn enter(launch: *mut c_void) -> c_uint {
            // SAFETY: `start` gave this thread the box.
            let Launch { entry, argument, handle } = *unsafe { Box::from_raw(launch.cast::<Launch>()) };
            OWN_HANDLE.set(handle);
            entry(argument);
            0
        }

        let stack_size = c_uint::try_from(stack_size).map_err(|_| Error::EINVAL)?;
        let launch = with_system_allocator(|| try_box(Launch { entry, argument, handle: null_mut() }))?;
        let (launch, flags) = (Box::into_raw(launch), CREATE_SUSPENDED | STACK_SIZE_PARAM_IS_A_RESERVATION);
        // SAFETY: the box is ours until the thread is resumed, and the caller vouches for the rest.
        unsafe {
            let handle = _beginthreadex(null(), stack_size, enter, launch.cast(), flags, null_mut());
            if handle.is_null() {
                drop(Box::from_raw(launch));
                return Err(Error::EAGAIN);
            }
            (*launch).handle = handle;
            id.write(handle);
            ResumeThread(handle);
        }
        Ok(())
    }

    pub fn join(self) -> Result<()> {
        // SAFETY: the kernel checks the handle.
        check((unsafe { WaitForSingleObject(self.0, INFINITE) } == WAIT_OBJECT_0).into())?;
        self.detach()
    }

    pub fn detach(self) -> Result<()> {
        // SAFETY: the program gives the handle up.
        Ok(check(unsafe { CloseHandle(self.0) })?)
    }

    pub fn scheduling(self) -> Result<Scheduling> {
        const FAILED: c_int = c_int::MAX;
        // SAFETY: the kernel checks the handle.
        let priority = unsafe { GetThreadPriority(self.0) };
        check((priority != FAILED).into()).map_err(scheduling_error)?;
        Ok(Scheduling { priority })
    }

    pub fn set_scheduling(self, scheduling: Scheduling) -> Result<()> {
        // SAFETY: the kernel checks the handle.
        check(unsafe { SetThreadPriority(self.0, scheduling.priority) }).map_err(scheduling_error)
    }

    pub fn affinity(self) -> Result<CpuMask> {
        let mut affinity = GROUP_AFFINITY::default();
        // SAFETY: `affinity` is writable.
        check(unsafe { GetThreadGroupAffinity(self.0, &mut affinity) })?;
        Ok(std::array::from_fn(|cpu| (affinity.Mask >> cpu & 1) as u8))
    }

    /// `EINVAL` if the process may not use one of the CPUs.
    pub fn set_affinity(self, mask: &CpuMask) -> Result<()> {
        let bits = mask.iter().rev().fold(0, |bits, &is_set| bits << 1 | usize::from(is_set != 0));
        // SAFETY: the kernel checks the handle.
        Ok(check((unsafe { SetThreadAffinityMask(self.0, bits) } != 0).into())?)
    }
}

fn scheduling_error(error: WindowsError) -> Error {
    if error.is(ERROR_INVALID_HANDLE) { Error::ESRCH } else { error.into() }
}

impl Scheduling {
    /// Every thread has a priority of its own, which is what counts.
    pub fn is_time_shared(self) -> bool {
        false
    }

    pub fn priorities(self) -> Result<RangeInclusive<c_int>> {
        Ok(THREAD_PRIORITY_LOWEST..=THREAD_PRIORITY_HIGHEST)
    }
}

/// Its number within the thread's processor group.
pub fn current_cpu() -> Result<c_int> {
    // SAFETY: it takes no argument.
    Ok(unsafe { GetCurrentProcessorNumber() } as c_int)
}

/// # Safety
/// `guard` was initialised with `UV_ONCE_INIT`.
pub unsafe fn once(guard: *mut uv_once_t, body: extern "C-unwind" fn()) {
    /// Lets the waiters go on. If `body` has thrown, one of them tries again.
    struct Attempt {
        state: *mut INIT_ONCE,
        flags: u32,
    }

    impl Drop for Attempt {
        fn drop(&mut self) {
            // SAFETY: this thread began the initialisation.
            unsafe { InitOnceComplete(self.state, self.flags, null()) };
        }
    }

    const { assert!(size_of::<uv_once_t>() == 2 * size_of::<INIT_ONCE>()) };
    // libuv's first word is unused.
    let (state, mut is_first) = (guard.cast::<INIT_ONCE>().wrapping_add(1), 0);
    // SAFETY: the caller vouches for the guard.
    let begun = check(unsafe { InitOnceBeginInitialize(state, 0, &mut is_first, null_mut()) });
    or_abort("run a function once", begun);
    if is_first != 0 {
        let mut attempt = Attempt { state, flags: INIT_ONCE_INIT_FAILED };
        body();
        attempt.flags = 0;
    }
}
