//! POSIX threads, their scheduling and their local storage.

use std::ffi::{CStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::ops::RangeInclusive;
use std::ptr::null_mut;

use libc::{pthread_attr_t, pthread_key_t, pthread_t};

use super::settings::warn;
use super::{check, check_returned};
use crate::abi::{Error, Result, uv_once_t};

/// musl accepts stacks that are too small even for a signal's frame.
pub const SMALLEST_STACK: usize = if libc::PTHREAD_STACK_MIN > 8192 { libc::PTHREAD_STACK_MIN } else { 8192 };

/// Room for a thread's name on any of the systems.
const NAME_CAPACITY: usize = 64;

pub type Entry = extern "C-unwind" fn(*mut c_void);

// Exceptions, `pthread_exit` and cancellation unwind through these, which `libc` declares as never unwinding.
unsafe extern "C-unwind" {
    fn pthread_join(thread: pthread_t, result: *mut *mut c_void) -> c_int;
    fn pthread_once(guard: *mut uv_once_t, body: extern "C-unwind" fn()) -> c_int;
}

/// For failures that only misuse causes, and that libuv's signatures cannot report.
#[inline]
pub(in crate::platform) fn or_abort<T>(action: &str, result: Result<T>) {
    #[cold]
    fn abort(action: &str, error: Error) -> ! {
        warn(format_args!("cannot {action}: {}", std::io::Error::from_raw_os_error(-error.code())));
        std::process::abort()
    }

    if let Err(error) = result {
        abort(action, error);
    }
}

/// Puts off cancellation while `action` runs, so that it cannot unwind frames that own resources.
pub fn uncancellable<T>(action: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn pthread_setcancelstate(state: c_int, previous: *mut c_int) -> c_int;
    }

    let mut state = 0;
    // SAFETY: `state` is writable.
    unsafe { pthread_setcancelstate(super::CANCEL_DISABLED, &mut state) };
    let result = action();
    // SAFETY: `state` is writable, and holds what the first call found.
    unsafe { pthread_setcancelstate(state, &mut state) };
    result
}

/// A thread that has not been joined, nor ended after being detached.
#[derive(Clone, Copy)]
pub struct Thread(pub(in crate::platform) pthread_t);

// SAFETY: any thread may use another's ID. musl's is a pointer, which we never follow.
unsafe impl Send for Thread {}
// SAFETY: as above.
unsafe impl Sync for Thread {}

#[derive(Clone, Copy)]
pub struct Scheduling {
    policy: c_int,
    pub priority: c_int,
}

impl Thread {
    /// # Safety
    /// `id` names such a thread for as long as the result is used.
    pub unsafe fn from_id(id: pthread_t) -> Self {
        Self(id)
    }

    pub fn current() -> Self {
        // SAFETY: the call has no preconditions.
        Self(unsafe { libc::pthread_self() })
    }

    pub fn id(self) -> pthread_t {
        self.0
    }

    pub fn is_current(self) -> bool {
        self.0 == Self::current().0
    }

    /// Runs `entry` with no frame of ours beneath it, so it may leave in any way.
    ///
    /// # Safety
    /// `id` is writable, and `entry` accepts `argument` on another thread.
    pub unsafe fn start(
        id: *mut pthread_t,
        stack_size: usize,
        entry: Entry,
        argument: *mut c_void,
    ) -> Result<()> {
        let mut storage = MaybeUninit::<pthread_attr_t>::uninit();
        let attributes = storage.as_mut_ptr();
        // SAFETY: the attributes are initialised before use. Only C calls `entry` through the other
        // type, which adds a returned word that it merely stores.
        unsafe {
            let entry = std::mem::transmute::<Entry, extern "C" fn(*mut c_void) -> *mut c_void>(entry);
            check_returned(libc::pthread_attr_init(attributes))?;
            let started = check_returned(libc::pthread_attr_setstacksize(attributes, stack_size))
                .and_then(|()| check_returned(libc::pthread_create(id, attributes, entry, argument)));
            libc::pthread_attr_destroy(attributes);
            started
        }
    }

    pub fn join(self) -> Result<()> {
        // SAFETY: the thread exists.
        check_returned(unsafe { pthread_join(self.0, null_mut()) })
    }

    pub fn detach(self) -> Result<()> {
        // SAFETY: the thread exists.
        check_returned(unsafe { libc::pthread_detach(self.0) })
    }

    pub fn with_name(self, read: impl FnOnce(&[u8])) -> Result<()> {
        let mut name = [0u8; NAME_CAPACITY];
        // SAFETY: the thread exists, and the buffer's true size is passed.
        check_returned(uncancellable(|| unsafe {
            libc::pthread_getname_np(self.0, name.as_mut_ptr().cast(), name.len())
        }))?;
        read(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_bytes());
        Ok(())
    }

    pub fn scheduling(self) -> Result<Scheduling> {
        let (mut policy, mut parameters) = (0, sched_param(0));
        // SAFETY: the thread exists, and both outputs are writable.
        check_returned(unsafe { libc::pthread_getschedparam(self.0, &mut policy, &mut parameters) })?;
        Ok(Scheduling { policy, priority: parameters.sched_priority })
    }

    pub fn set_scheduling(self, scheduling: Scheduling) -> Result<()> {
        let parameters = sched_param(scheduling.priority);
        // SAFETY: the thread exists.
        check_returned(unsafe { libc::pthread_setschedparam(self.0, scheduling.policy, &parameters) })
    }
}

fn sched_param(priority: c_int) -> libc::sched_param {
    // SAFETY: it is plain integers, of which musl has more than glibc.
    let mut parameters: libc::sched_param = unsafe { std::mem::zeroed() };
    parameters.sched_priority = priority;
    parameters
}

impl Scheduling {
    /// Whether the policy is the default one, under which only nice values count.
    pub fn is_time_shared(self) -> bool {
        self.policy == libc::SCHED_OTHER
    }

    pub fn priorities(self) -> Result<RangeInclusive<c_int>> {
        // SAFETY: the calls have no preconditions.
        let (lowest, highest) =
            unsafe { (libc::sched_get_priority_min(self.policy), libc::sched_get_priority_max(self.policy)) };
        Ok(check(lowest)?..=check(highest)?)
    }
}

/// # Safety
/// `guard` was initialised with `PTHREAD_ONCE_INIT`.
pub unsafe fn once(guard: *mut uv_once_t, body: extern "C-unwind" fn()) {
    // SAFETY: the caller vouches for the guard.
    or_abort("run a function once", check_returned(unsafe { pthread_once(guard, body) }));
}

/// Names one pointer in every thread.
#[repr(transparent)]
pub struct Key(pthread_key_t);

impl Key {
    pub fn create() -> Result<Self> {
        let mut key = 0;
        // SAFETY: `key` is writable.
        check_returned(unsafe { libc::pthread_key_create(&mut key, None) })?;
        Ok(Self(key))
    }

    pub fn delete(&self) {
        // SAFETY: the key was created.
        or_abort("delete a thread-local key", check_returned(unsafe { libc::pthread_key_delete(self.0) }));
    }

    pub fn get(&self) -> *mut c_void {
        // SAFETY: the key was created.
        unsafe { libc::pthread_getspecific(self.0) }
    }

    pub fn set(&self, value: *mut c_void) {
        // SAFETY: the key was created, and the value is only stored.
        or_abort(
            "set a thread-local key",
            check_returned(unsafe { libc::pthread_setspecific(self.0, value) }),
        );
    }
}
