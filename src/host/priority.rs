//! libuv's scales of priority, for processes and for threads.

use std::ffi::c_int;

use crate::abi::*;
use crate::sys::thread::{Scheduling, Thread};
use crate::sys::{self, identity};

/// Each level above normal takes this much off a thread's nice value.
const NICE_PER_LEVEL: c_int = 2;

const CALLING_THREAD: uv_pid_t = 0;

pub fn set_for_process(process: uv_pid_t, nice_value: c_int) -> Result<()> {
    if !(UV_PRIORITY_HIGHEST..=UV_PRIORITY_LOW).contains(&nice_value) {
        return Err(Error::EINVAL);
    }
    identity::set_nice_value(process, nice_value)
}

/// Only a thread itself can reach its nice value, so others see the policy's one priority.
fn goes_by_nice_value(thread: Thread, scheduling: Scheduling) -> bool {
    sys::THREADS_HAVE_NICE_VALUES && scheduling.is_time_shared() && thread.is_current()
}

pub fn of_thread(thread: Thread) -> Result<c_int> {
    let scheduling = thread.scheduling()?;
    if goes_by_nice_value(thread, scheduling) {
        identity::nice_value(CALLING_THREAD)
    } else {
        Ok(scheduling.priority)
    }
}

pub fn set_for_thread(thread: Thread, level: c_int) -> Result<()> {
    const LEVELS: std::ops::RangeInclusive<c_int> = UV_THREAD_PRIORITY_LOWEST..=UV_THREAD_PRIORITY_HIGHEST;
    if !LEVELS.contains(&level) {
        return Err(Error::EINVAL);
    }
    let mut scheduling = thread.scheduling()?;
    if goes_by_nice_value(thread, scheduling) {
        return identity::set_nice_value(CALLING_THREAD, -level * NICE_PER_LEVEL);
    }
    let (lowest, highest) = scheduling.priorities()?.into_inner();
    scheduling.priority =
        lowest + (highest - lowest) * (level - LEVELS.start()) / (LEVELS.end() - LEVELS.start());
    thread.set_scheduling(scheduling)
}
