//! What the process may use and has used.

use std::ffi::c_int;
use std::mem::MaybeUninit;

use super::{MAXRSS_PER_KIBIBYTE, check, usage_of_this_thread};
use crate::abi::{Result, uv_rusage_t, uv_timeval_t};
pub use crate::platform::portable::records::Cpu;

pub fn online_cpus() -> usize {
    // SAFETY: the call takes no pointer.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN).max(1) as usize }
}

/// The unit in which the kernel counts the CPUs' times.
pub fn ticks_per_second() -> u64 {
    // SAFETY: the call takes no pointer, and cannot fail for this name.
    unsafe { libc::sysconf(libc::_SC_CLK_TCK) as u64 }
}

pub fn page_size() -> usize {
    // SAFETY: the call takes no pointer, and cannot fail for this name.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

#[derive(Clone, Copy)]
pub enum Limit {
    AddressSpace,
    Data,
    #[cfg(target_os = "linux")]
    FileSize,
    Stack,
}

impl Limit {
    /// The soft limit, if there is one.
    pub fn bytes(self) -> Option<u64> {
        let resource = match self {
            Self::AddressSpace => libc::RLIMIT_AS,
            Self::Data => libc::RLIMIT_DATA,
            #[cfg(target_os = "linux")]
            Self::FileSize => libc::RLIMIT_FSIZE,
            Self::Stack => libc::RLIMIT_STACK,
        };
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `limit` is writable.
        check(unsafe { libc::getrlimit(resource, &mut limit) }).ok()?;
        (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as _)
    }
}

pub fn process_usage() -> Result<uv_rusage_t> {
    usage_of(libc::RUSAGE_SELF).map(in_libuv_units)
}

pub fn thread_usage() -> Result<uv_rusage_t> {
    usage_of_this_thread().map(in_libuv_units)
}

pub fn usage_of(whose: c_int) -> Result<libc::rusage> {
    let mut usage = MaybeUninit::zeroed();
    // SAFETY: the struct is writable, and all zeros is a valid one.
    unsafe { check(libc::getrusage(whose, usage.as_mut_ptr())).map(|_| usage.assume_init()) }
}

fn in_libuv_units(usage: libc::rusage) -> uv_rusage_t {
    let duration = |time: libc::timeval| uv_timeval_t { tv_sec: time.tv_sec, tv_usec: time.tv_usec as _ };
    uv_rusage_t {
        ru_utime: duration(usage.ru_utime),
        ru_stime: duration(usage.ru_stime),
        ru_maxrss: usage.ru_maxrss as u64 / MAXRSS_PER_KIBIBYTE,
        ru_ixrss: usage.ru_ixrss as u64,
        ru_idrss: usage.ru_idrss as u64,
        ru_isrss: usage.ru_isrss as u64,
        ru_minflt: usage.ru_minflt as u64,
        ru_majflt: usage.ru_majflt as u64,
        ru_nswap: usage.ru_nswap as u64,
        ru_inblock: usage.ru_inblock as u64,
        ru_oublock: usage.ru_oublock as u64,
        ru_msgsnd: usage.ru_msgsnd as u64,
        ru_msgrcv: usage.ru_msgrcv as u64,
        ru_nsignals: usage.ru_nsignals as u64,
        ru_nvcsw: usage.ru_nvcsw as u64,
        ru_nivcsw: usage.ru_nivcsw as u64,
    }
}
