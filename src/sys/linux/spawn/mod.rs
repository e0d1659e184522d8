//! Starting a child process: the parent's side.
//!
//! The child reports a failure through a close-on-exec pipe. Shared memory would do under vfork,
//! but the kernel resumes the parent before `exec` has closed the child's copies of its descriptors,
//! so a listener closed straight after `uv_spawn` could still hold its port. Also, valgrind and
//! qemu-user turn vfork into fork.

mod child;
mod exec;

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::Read;
use std::os::fd::{AsRawFd, RawFd};
use std::{mem, ptr};

use libc::pid_t;

use self::child::Child;
use self::exec::Exec;
use super::pipe;
use crate::abi::{Error, Result};
use crate::raw::alloc::try_vec;
use crate::sys::check;
use crate::sys::process::{self, Command, Method};

/// The child needs one path buffer and a few frames; the rest is for an interposed `execve`.
const CHILD_STACK_BYTES: usize = 64 << 10;

/// Starts `command` with `descriptors[n]` as its descriptor `n`, and returns once it runs.
///
/// Where there is `None`, the standard three are the null device and others are left alone.
/// A change of identity needs [`Method::Fork`]: it would mark the parent's memory as not dumpable.
pub fn spawn(command: &Command, descriptors: &mut [Option<RawFd>], method: Method) -> Result<pid_t> {
    let exec = Exec::prepare(command)?;
    let [reader, writer] = pipe()?;
    let mut child = Child { command, descriptors, exec, report_to: writer.as_raw_fd() };
    let pid = with_signals_blocked(|| match method {
        Method::Fork => fork(&mut child),
        Method::Vfork => match vfork(&mut child) {
            // A sandbox may allow only some of the flags of `clone`.
            Err(Error::EPERM | Error::EACCES | Error::ENOSYS | Error::EINVAL) => fork(&mut child),
            started => started,
        },
    })?;
    drop(writer);

    let mut code = [0; size_of::<c_int>()];
    if File::from(reader).read_exact(&mut code).is_err() {
        return Ok(pid);
    }
    process::wait(pid, 0);
    Err(Error::from_errno(-c_int::from_ne_bytes(code)))
}

fn fork(child: &mut Child) -> Result<pid_t> {
    // SAFETY: the child makes only system calls, and never returns from here.
    unsafe {
        match check(libc::fork())? {
            0 => libc::_exit(child.run()),
            pid => Ok(pid),
        }
    }
}

fn vfork(child: &mut Child) -> Result<pid_t> {
    extern "C" fn enter(child: *mut c_void) -> c_int {
        // SAFETY: this is the `&mut Child` below, whose thread sleeps until `exec` or exit.
        unsafe { &mut *child.cast::<Child>() }.run()
    }

    // The element type gives the stack the alignment that it needs.
    let mut stack = try_vec::<u128>(CHILD_STACK_BYTES / size_of::<u128>())?;
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the stack and `child` outlive their use, since CLONE_VFORK suspends this thread. The
    // child writes only to them and to this thread's `errno`.
    check(unsafe { libc::clone(enter, top.cast(), flags, ptr::from_mut(child).cast()) })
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
