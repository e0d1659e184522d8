//! CPUs and memory.

use std::ffi::{c_int, c_uint};
use std::mem::zeroed;
use std::ptr::null_mut;

use super::mach;
use crate::abi::{Result, uv_cpu_times_s};
use crate::platform::unix::os::bsd::sysctl;
use crate::raw::{CArray, CText};
use crate::sys::check;
use crate::sys::identity::process_id;
use crate::sys::resources::{Cpu, page_size, ticks_per_second};

pub fn cpus() -> Result<CArray<Cpu>> {
    let (mut count, mut figures, mut words) = (0, null_mut(), 0);
    // SAFETY: the three outputs are writable.
    mach::check(mach::with_host(|host| unsafe {
        libc::host_processor_info(host, libc::PROCESSOR_CPU_LOAD_INFO, &mut count, &mut figures, &mut words)
    }))?;
    // SAFETY: the kernel has mapped one entry for each CPU.
    let loads = unsafe { std::slice::from_raw_parts(figures.cast::<[c_uint; 4]>(), count as usize) };
    // Apple's own processors do not tell their speed.
    let megahertz = (sysctl::number(c"hw.cpufrequency").unwrap_or(0) / 1_000_000) as c_int;
    let cpus = CArray::collect(loads.iter().map(|ticks| {
        // The order is that of the CPU_STATE constants.
        let [user, sys, idle, nice] = ticks.map(|ticks| u64::from(ticks) * 1000 / ticks_per_second());
        let model = sysctl::text(c"machdep.cpu.brand_string").or_else(|_| CText::new(b"unknown"))?;
        Ok(Cpu { model, megahertz, times: uv_cpu_times_s { user, nice, sys, idle, irq: 0 } })
    }));
    // SAFETY: the mapping is ours, and is not used again.
    unsafe { libc::vm_deallocate(mach::this_task(), figures.addr(), words as usize * size_of::<c_int>()) };
    cpus
}

pub fn total_memory() -> Option<u64> {
    sysctl::number(c"hw.memsize").ok()
}

pub fn free_memory() -> Option<u64> {
    memory_figure(|pages| pages.free_count.into())
}

/// Also counts what the kernel would give up, since it keeps very little memory free.
pub fn available_memory() -> Option<u64> {
    memory_figure(|pages| {
        [pages.free_count, pages.inactive_count, pages.purgeable_count].map(u64::from).iter().sum()
    })
}

fn memory_figure(pages: fn(&libc::vm_statistics64) -> u64) -> Option<u64> {
    // SAFETY: the struct holds only integers.
    let (mut figures, mut words) = (unsafe { zeroed::<libc::vm_statistics64>() }, libc::HOST_VM_INFO64_COUNT);
    // SAFETY: `words` is the size of the struct.
    let code = mach::with_host(|host| unsafe {
        libc::host_statistics64(host, libc::HOST_VM_INFO64, (&raw mut figures).cast(), &mut words)
    });
    mach::check(code).ok().map(|()| pages(&figures) * page_size() as u64)
}

/// The physical footprint, as in Activity Monitor. The resident size would count pages that `free` has
/// given back, which libuv's `osx_resident_set_memory` test rules out.
pub fn resident_memory() -> Result<usize> {
    // SAFETY: the struct holds only integers, and is the one of this version.
    unsafe {
        let mut usage: libc::rusage_info_v0 = zeroed();
        check(libc::proc_pid_rusage(process_id(), libc::RUSAGE_INFO_V0, (&raw mut usage).cast()))?;
        Ok(usage.ri_phys_footprint as usize)
    }
}
