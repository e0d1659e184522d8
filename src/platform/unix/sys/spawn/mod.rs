//! Starting a child process: the parent's side.
//!
//! The child reports a failure through a close-on-exec pipe. Shared memory would do under vfork,
//! but the kernel resumes the parent before `exec` has closed the child's copies of its descriptors,
//! so a listener closed straight after `uv_spawn` could still hold its port. Also, valgrind and
//! qemu-user turn vfork into fork.

mod child;
mod exec;

use std::ffi::c_int;
use std::fs::File;
use std::io::Read;
use std::os::fd::{AsRawFd, RawFd};
use std::{mem, ptr};

use libc::pid_t;

pub use self::child::Child;
pub use self::exec::Exec;
use super::pipe;
use crate::abi::{Error, Result};
use crate::platform::Command;
use crate::platform::unix::os;
use crate::sys::check;
use crate::sys::process::{self, Method};

/// Starts `command` with `descriptors[n]` as its descriptor `n`, and returns once it runs.
///
/// Where there is `None`, the standard three are the null device and others are left alone.
/// A change of identity needs [`Method::Fork`]: it would mark the parent's memory as not dumpable.
pub fn spawn(command: &Command, descriptors: &mut [Option<RawFd>], method: Method) -> Result<pid_t> {
    os::spawn::spawn(command, descriptors, method)
}

/// As [`spawn`], with a child that `start` makes and that runs [`Child::run`].
pub fn spawn_reporting_by_pipe(
    command: &Command,
    descriptors: &mut [Option<RawFd>],
    start: fn(&mut Child) -> Result<pid_t>,
) -> Result<pid_t> {
    let exec = Exec::prepare(command)?;
    let [reader, writer] = pipe()?;
    let mut child = Child { command, descriptors, exec, report_to: writer.as_raw_fd() };
    let pid = with_signals_blocked(|| start(&mut child))?;
    drop(writer);

    let mut code = [0; size_of::<c_int>()];
    if File::from(reader).read_exact(&mut code).is_err() {
        return Ok(pid);
    }
    _ = process::wait(pid, 0);
    Err(Error::from_errno(-c_int::from_ne_bytes(code)))
}

pub fn fork(child: &mut Child) -> Result<pid_t> {
    // SAFETY: the child makes only system calls, and never returns from here.
    unsafe {
        match check(libc::fork())? {
            0 => libc::_exit(child.run()),
            pid => Ok(pid),
        }
    }
}

/// Keeps the parent's handlers from running in the child before it has reset them.
fn with_signals_blocked<T>(action: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is a valid set, and each pointer is to one.
    unsafe {
        let (mut all, mut usual) = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut usual);
        let result = action();
        libc::pthread_sigmask(libc::SIG_SETMASK, &usual, ptr::null_mut());
        result
    }
}
