//! What macOS adds to POSIX threads. They cannot be tied to CPUs.

use std::ffi::{CStr, c_int};
use std::mem::zeroed;

use super::mach;
use crate::abi::{Error, Result};
use crate::sys::resources::online_cpus;
use crate::sys::shortened_name;
use crate::sys::thread::Thread;

pub const CPU_MASK_SIZE: usize = 0;

pub type CpuMask = [u8; CPU_MASK_SIZE];

/// `PTHREAD_CANCEL_DISABLE`, which `libc` lacks.
pub const CANCEL_DISABLED: c_int = 0;

impl Thread {
    pub fn affinity(self) -> Result<CpuMask> {
        Err(Error::ENOTSUP)
    }

    pub fn set_affinity(self, _mask: &CpuMask) -> Result<()> {
        Err(Error::ENOTSUP)
    }
}

pub fn current_cpu() -> Result<c_int> {
    Err(Error::ENOTSUP)
}

pub fn usable_cpus() -> usize {
    online_cpus()
}

/// Keeps the first 63 bytes. The kernel would refuse more.
pub fn name_this_thread(name: &CStr) {
    // SAFETY: the name is terminated.
    unsafe { libc::pthread_setname_np(shortened_name::<64>(name).as_ptr().cast()) };
}

pub fn thread_id() -> u64 {
    let mut id = 0;
    // SAFETY: `id` is writable.
    unsafe { libc::pthread_threadid_np(Thread::current().id(), &mut id) };
    id
}

/// Only the two times are kept for each thread. The other figures are zero.
pub fn usage_of_this_thread() -> Result<libc::rusage> {
    let timeval =
        |time: libc::time_value_t| libc::timeval { tv_sec: time.seconds.into(), tv_usec: time.microseconds };
    // SAFETY: both structs hold only integers, and `words` is the size of the first.
    unsafe {
        let (mut info, mut words) = (zeroed::<libc::thread_basic_info>(), libc::THREAD_BASIC_INFO_COUNT);
        let thread = libc::pthread_mach_thread_np(Thread::current().id());
        mach::check(libc::thread_info(
            thread,
            libc::THREAD_BASIC_INFO as _,
            (&raw mut info).cast(),
            &mut words,
        ))?;
        let mut usage: libc::rusage = zeroed();
        (usage.ru_utime, usage.ru_stime) = (timeval(info.user_time), timeval(info.system_time));
        Ok(usage)
    }
}
