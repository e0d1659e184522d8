//! What Linux adds to POSIX threads: names, affinity and a nice value each.

use std::ffi::{CStr, c_int};

use libc::cpu_set_t;

use crate::abi::Result;
use crate::sys::thread::{Thread, uncancellable};
use crate::sys::{check, check_returned};

/// Not `CPU_SETSIZE`, which before musl 1.2.4 counted the bytes of the set instead of its bits.
pub const CPU_MASK_SIZE: usize = size_of::<cpu_set_t>() * 8;

/// One byte for each CPU, not zero if the thread may run there.
pub type CpuMask = [u8; CPU_MASK_SIZE];

/// `PTHREAD_CANCEL_DISABLE`, which `libc` lacks.
pub const CANCEL_DISABLED: c_int = 1;

const NAME_CAPACITY: usize = 16;

impl Thread {
    pub fn with_name(self, read: impl FnOnce(&[u8])) -> Result<()> {
        let mut name = [0u8; NAME_CAPACITY];
        // SAFETY: the thread exists, and the buffer's true size is passed.
        check_returned(uncancellable(|| unsafe {
            libc::pthread_getname_np(self.0, name.as_mut_ptr().cast(), name.len())
        }))?;
        read(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_bytes());
        Ok(())
    }

    pub fn affinity(self) -> Result<CpuMask> {
        // SAFETY: all zeros is an empty set, its true size is passed, and every index is within it.
        unsafe {
            let mut cpus: cpu_set_t = std::mem::zeroed();
            check_returned(libc::pthread_getaffinity_np(self.0, size_of_val(&cpus), &mut cpus))?;
            Ok(std::array::from_fn(|cpu| u8::from(libc::CPU_ISSET(cpu, &cpus))))
        }
    }

    pub fn set_affinity(self, mask: &CpuMask) -> Result<()> {
        // SAFETY: all zeros is an empty set, its true size is passed, and every index is within it.
        unsafe {
            let mut cpus: cpu_set_t = std::mem::zeroed();
            (0..mask.len()).filter(|&cpu| mask[cpu] != 0).for_each(|cpu| libc::CPU_SET(cpu, &mut cpus));
            check_returned(libc::pthread_setaffinity_np(self.0, size_of_val(&cpus), &cpus))
        }
    }
}

pub fn current_cpu() -> Result<c_int> {
    // SAFETY: the call has no preconditions.
    check(unsafe { libc::sched_getcpu() })
}

/// Linux keeps a nice value for each thread, and takes process 0 to mean the calling one.
pub fn thread_nice_value() -> Result<c_int> {
    crate::sys::identity::nice_value(0)
}

pub fn set_thread_nice_value(value: c_int) -> Result<()> {
    crate::sys::identity::set_nice_value(0, value)
}
