//! The machine's memory, CPUs, uptime and random numbers.

use std::ffi::c_int;

use windows_sys::Wdk::System::SystemInformation::{
    NtQuerySystemInformation, SystemProcessorPerformanceInformation,
};
use windows_sys::Win32::Security::Cryptography::ProcessPrng;
use windows_sys::Win32::System::SystemInformation::*;
use windows_sys::Win32::System::Threading::*;
use windows_sys::Win32::System::WindowsProgramming::SYSTEM_PROCESSOR_PERFORMANCE_INFORMATION as CpuTimes;

use super::clock::{NANOS_PER_MILLI, NANOS_PER_TICK};
use super::thread::CPU_MASK_SIZE;
use super::{Cpu, WindowsError, check, registry, wide};
use crate::abi::{Error, Result, uv_cpu_times_s};
use crate::raw::{Buffer, CArray, CText};

fn memory_status() -> Option<MEMORYSTATUSEX> {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the struct is writable and states its size.
    check(unsafe { GlobalMemoryStatusEx(&mut status) }).ok().map(|()| status)
}

pub fn total_memory() -> Option<u64> {
    memory_status().map(|status| status.ullTotalPhys)
}

pub fn free_memory() -> Option<u64> {
    memory_status().map(|status| status.ullAvailPhys)
}

pub use free_memory as available_memory;

/// As in libuv, the limits of a job object are not reported.
pub fn confined_memory() -> Option<u64> {
    None
}

pub use {confined_memory as confined_memory_headroom, confined_memory as confined_cpus};

pub fn usable_cpus() -> usize {
    const ALL_GROUPS: u16 = u16::MAX;
    let (mut usable, mut present) = (0, 0);
    // SAFETY: both masks are writable.
    unsafe { GetProcessAffinityMask(GetCurrentProcess(), &mut usable, &mut present) };
    match usable.count_ones() {
        // The mask is empty if the process has threads in several processor groups.
        // SAFETY: it takes no pointer.
        0 => unsafe { GetActiveProcessorCount(ALL_GROUPS) as usize },
        count => count as usize,
    }
}

/// The CPUs of the calling thread's processor group.
pub fn cpus() -> Result<CArray<Cpu>> {
    let (mut times, mut filled) = ([CpuTimes::default(); CPU_MASK_SIZE], 0);
    let (room, size) = (times.as_mut_ptr().cast(), size_of_val(&times) as u32);
    // SAFETY: the array is writable, and its true size is passed.
    let status =
        unsafe { NtQuerySystemInformation(SystemProcessorPerformanceInformation, room, size, &mut filled) };
    if status < 0 {
        return Err(WindowsError::from_status(status).into());
    }
    CArray::collect(times.iter().take(filled as usize / size_of::<CpuTimes>()).enumerate().map(describe_cpu))
}

fn describe_cpu((index, times): (usize, &CpuTimes)) -> Result<Cpu> {
    let key = format!(r"HARDWARE\DESCRIPTION\System\CentralProcessor\{index}");
    let model = registry::text(&key, "ProcessorNameString").map_or(b"unknown".into(), |it| wide::decode(&it));
    let millis = |ticks: i64| ticks.max(0) as u64 / (NANOS_PER_MILLI / NANOS_PER_TICK);
    let [_deferred_calls, interrupts] = times.Reserved1;
    Ok(Cpu {
        model: CText::new(&model)?,
        megahertz: registry::number(&key, "~MHz").unwrap_or(0) as c_int,
        times: uv_cpu_times_s {
            user: millis(times.UserTime),
            nice: 0,
            // The kernel counts idling as its own work.
            sys: millis(times.KernelTime - times.IdleTime),
            idle: millis(times.IdleTime),
            irq: millis(interrupts),
        },
    })
}

/// Windows keeps none.
pub fn load_averages() -> Option<[f64; 3]> {
    None
}

pub fn uptime_seconds() -> Result<f64> {
    // SAFETY: it takes no argument.
    Ok(unsafe { GetTickCount64() } as f64 / 1000.0)
}

pub fn fill_random(buffer: &Buffer) -> Result<()> {
    match buffer.len() {
        0 => Ok(()),
        _ if buffer.base().is_null() => Err(Error::EFAULT),
        // SAFETY: the caller keeps its buffer valid.
        len => check(unsafe { ProcessPrng(buffer.base(), len) }).or(Err(Error::EIO)),
    }
}
