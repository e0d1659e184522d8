//! A thread's affinity, and what it has used.

use std::ffi::c_int;

use crate::abi::Result;
use crate::sys::thread::Thread;
use crate::sys::{CpuSet, check, check_returned, resources};

/// Not `CPU_SETSIZE`, which before musl 1.2.4 counted the bytes of the set instead of its bits.
pub const CPU_MASK_SIZE: usize = size_of::<CpuSet>() * 8;

/// One byte for each CPU, not zero if the thread may run there.
pub type CpuMask = [u8; CPU_MASK_SIZE];

/// `PTHREAD_CANCEL_DISABLE`, which `libc` lacks.
pub const CANCEL_DISABLED: c_int = 1;

impl Thread {
    pub fn affinity(self) -> Result<CpuMask> {
        // SAFETY: all zeros is an empty set, its true size is passed, and every index is within it.
        unsafe {
            let mut cpus: CpuSet = std::mem::zeroed();
            check_returned(libc::pthread_getaffinity_np(self.0, size_of_val(&cpus), &mut cpus))?;
            Ok(std::array::from_fn(|cpu| u8::from(libc::CPU_ISSET(cpu, &cpus))))
        }
    }

    pub fn set_affinity(self, mask: &CpuMask) -> Result<()> {
        // SAFETY: all zeros is an empty set, its true size is passed, and every index is within it.
        unsafe {
            let mut cpus: CpuSet = std::mem::zeroed();
            (0..mask.len()).filter(|&cpu| mask[cpu] != 0).for_each(|cpu| libc::CPU_SET(cpu, &mut cpus));
            check_returned(libc::pthread_setaffinity_np(self.0, size_of_val(&cpus), &cpus))
        }
    }
}

pub fn current_cpu() -> Result<c_int> {
    // SAFETY: the call has no preconditions.
    check(unsafe { libc::sched_getcpu() })
}

pub fn usage_of_this_thread() -> Result<libc::rusage> {
    resources::usage_of(libc::RUSAGE_THREAD)
}
