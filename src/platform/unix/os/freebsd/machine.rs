//! CPUs and memory.

use std::ffi::{c_int, c_uint};
use std::ptr::null;

use crate::abi::{Result, uv_cpu_times_s};
use crate::platform::unix::os::bsd::sysctl;
use crate::raw::{CArray, CText};
use crate::sys::check;
use crate::sys::identity::process_id;
use crate::sys::resources::{Cpu, online_cpus, page_size, ticks_per_second};

pub fn cpus() -> Result<CArray<Cpu>> {
    // Five longs for each CPU, in the order of the CP_ constants.
    let ticks = sysctl::bytes(c"kern.cp_times")?;
    let (ticks, _) = ticks.as_chunks::<8>().0.as_chunks::<5>();
    // Only some architectures tell it.
    let megahertz = sysctl::number(c"hw.clockrate").unwrap_or(0) as c_int;
    CArray::collect(ticks.iter().take(online_cpus()).map(|ticks| {
        let [user, nice, sys, irq, idle] =
            ticks.map(|ticks| u64::from_ne_bytes(ticks).saturating_mul(1000) / ticks_per_second());
        let model = sysctl::text(c"hw.model").or_else(|_| CText::new(b"unknown"))?;
        Ok(Cpu { model, megahertz, times: uv_cpu_times_s { user, nice, sys, idle, irq } })
    }))
}

pub fn total_memory() -> Option<u64> {
    sysctl::number(c"hw.physmem").ok()
}

pub fn free_memory() -> Option<u64> {
    Some(sysctl::number(c"vm.stats.vm.v_free_count").ok()? * page_size() as u64)
}

pub use free_memory as available_memory;

pub fn resident_memory() -> Result<usize> {
    let name = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, process_id()];
    // SAFETY: the struct holds integers and pointers, for which zero is valid, and its true size is passed.
    unsafe {
        let (mut process, mut size) = (std::mem::zeroed::<libc::kinfo_proc>(), size_of::<libc::kinfo_proc>());
        check(libc::sysctl(
            name.as_ptr(),
            name.len() as c_uint,
            (&raw mut process).cast(),
            &mut size,
            null(),
            0,
        ))?;
        Ok(process.ki_rssize as usize * page_size())
    }
}
