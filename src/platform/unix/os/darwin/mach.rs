//! The Mach calls that the libc crate lacks, or has deprecated.

use std::ffi::{c_int, c_uint};

use libc::{kern_return_t, mach_port_t};

use crate::abi::{Error, Result};

#[repr(C)]
pub struct Timeout {
    pub seconds: c_uint,
    pub nanos: c_int,
}

unsafe extern "C" {
    static mach_task_self_: mach_port_t;
    safe fn mach_host_self() -> mach_port_t;
    fn mach_port_deallocate(task: mach_port_t, port: mach_port_t) -> kern_return_t;

    pub fn semaphore_create(
        task: mach_port_t,
        new: *mut mach_port_t,
        policy: c_int,
        value: c_int,
    ) -> kern_return_t;
    pub fn semaphore_destroy(task: mach_port_t, semaphore: mach_port_t) -> kern_return_t;
    pub safe fn semaphore_signal(semaphore: mach_port_t) -> kern_return_t;
    pub safe fn semaphore_wait(semaphore: mach_port_t) -> kern_return_t;
    pub safe fn semaphore_timedwait(semaphore: mach_port_t, timeout: Timeout) -> kern_return_t;
}

pub fn this_task() -> mach_port_t {
    // SAFETY: the C library sets it at the start of the process, and of each forked child.
    unsafe { mach_task_self_ }
}

/// Lends the port through which the machine is asked about.
pub fn with_host<T>(ask: impl FnOnce(mach_port_t) -> T) -> T {
    let host = mach_host_self();
    let answer = ask(host);
    // SAFETY: this gives back the one reference that was taken above.
    unsafe { mach_port_deallocate(this_task(), host) };
    answer
}

pub fn check(code: kern_return_t) -> Result<()> {
    match code {
        libc::KERN_SUCCESS => Ok(()),
        libc::KERN_ABORTED => Err(Error::EINTR),
        libc::KERN_OPERATION_TIMED_OUT => Err(Error::EAGAIN),
        libc::KERN_RESOURCE_SHORTAGE | libc::KERN_NO_SPACE => Err(Error::ENOMEM),
        _ => Err(Error::EINVAL),
    }
}

/// Repeats a wait that a signal interrupted.
pub fn retry(mut call: impl FnMut() -> kern_return_t) -> Result<()> {
    loop {
        match check(call()) {
            Err(Error::EINTR) => {}
            result => return result,
        }
    }
}
