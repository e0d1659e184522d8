//! What the process may use and has used.

use std::ffi::c_long;

use windows_sys::Win32::Foundation::{FILETIME, HANDLE};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::*;
use windows_sys::core::BOOL;

use super::clock::{NANOS_PER_TICK, TICKS_PER_SECOND};
use super::image::Image;
use super::time::ticks;
use super::{check, identity};
use crate::abi::{Result, uv_rusage_t, uv_timeval_t};

pub fn page_size() -> usize {
    identity::system_info().dwPageSize as usize
}

#[derive(Clone, Copy)]
pub enum Limit {
    AddressSpace,
    Data,
    Stack,
}

impl Limit {
    /// Windows limits only the stack, to what the program was linked to ask for.
    pub fn bytes(self) -> Option<u64> {
        match self {
            Self::AddressSpace | Self::Data => None,
            Self::Stack => Image::program().map(|program| program.stack_size()),
        }
    }
}

fn memory_counters() -> Result<PROCESS_MEMORY_COUNTERS> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the struct is writable, and its true size is passed.
    check(unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) })?;
    Ok(counters)
}

pub fn resident_memory() -> Result<usize> {
    memory_counters().map(|counters| counters.WorkingSetSize)
}

pub fn process_usage() -> Result<uv_rusage_t> {
    // SAFETY: it takes no argument.
    let process = unsafe { GetCurrentProcess() };
    let (memory, mut io) = (memory_counters()?, IO_COUNTERS::default());
    // SAFETY: the struct is writable.
    check(unsafe { GetProcessIoCounters(process, &mut io) })?;
    Ok(uv_rusage_t {
        ru_maxrss: memory.PeakWorkingSetSize as u64 / 1024,
        ru_majflt: memory.PageFaultCount.into(),
        ru_inblock: io.ReadOperationCount,
        ru_oublock: io.WriteOperationCount,
        ..cpu_usage(GetProcessTimes, process)?
    })
}

/// Only the times are counted for each thread.
pub fn thread_usage() -> Result<uv_rusage_t> {
    // SAFETY: it takes no argument.
    cpu_usage(GetThreadTimes, unsafe { GetCurrentThread() })
}

type GetTimes =
    unsafe extern "system" fn(HANDLE, *mut FILETIME, *mut FILETIME, *mut FILETIME, *mut FILETIME) -> BOOL;

fn cpu_usage(get_times: GetTimes, whose: HANDLE) -> Result<uv_rusage_t> {
    let [mut began, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: all four are writable.
    check(unsafe { get_times(whose, &mut began, &mut ended, &mut kernel, &mut user) })?;
    let duration = |time| uv_timeval_t {
        tv_sec: (ticks(time) / TICKS_PER_SECOND) as c_long,
        tv_usec: (ticks(time) % TICKS_PER_SECOND * NANOS_PER_TICK / 1000) as c_long,
    };
    Ok(uv_rusage_t { ru_utime: duration(user), ru_stime: duration(kernel), ..Default::default() })
}
