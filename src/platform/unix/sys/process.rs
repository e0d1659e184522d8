//! Signalling and reaping child processes. `spawn` starts them.

use std::ffi::c_int;

use libc::pid_t;

use super::{cancellable, check, retry};
use crate::abi::{Error, Result};

/// How a child comes to be.
#[derive(Clone, Copy)]
pub enum Method {
    /// Copies the parent and runs its `pthread_atfork` handlers.
    Fork,
    /// Borrows the parent's memory until `exec`, so the cost does not grow with the parent.
    Vfork,
}

/// A wait status.
#[derive(Clone, Copy, Default)]
pub struct Exit(pub(in crate::platform) c_int);

impl Exit {
    /// Zero if a signal ended the child.
    pub fn status(self) -> c_int {
        if libc::WIFEXITED(self.0) { libc::WEXITSTATUS(self.0) } else { 0 }
    }

    /// Zero if the child exited.
    pub fn signal(self) -> c_int {
        if libc::WIFSIGNALED(self.0) { libc::WTERMSIG(self.0) } else { 0 }
    }
}

/// `None` while the child runs. It fails if something else has reaped it.
pub fn try_reap(child: pid_t) -> Result<Option<Exit>> {
    wait(child, libc::WNOHANG)
}

pub(in crate::platform) fn wait(child: pid_t, options: c_int) -> Result<Option<Exit>> {
    let mut status = 0;
    // SAFETY: `status` is valid for writes.
    let reaped = retry(|| unsafe { cancellable::waitpid(child, &mut status, options) })?;
    Ok((reaped == child).then_some(Exit(status)))
}

pub fn kill(pid: pid_t, signum: c_int) -> Result<()> {
    // SAFETY: `kill` takes no pointers.
    check(unsafe { libc::kill(pid, signum) }).map(drop)
}

/// Another user's process counts too.
pub fn exists(pid: pid_t) -> bool {
    pid > 0 && kill(pid, 0) != Err(Error::ESRCH)
}

/// Whether CPython is among the process's global symbols, as it is wherever extensions can load.
pub fn hosts_cpython() -> bool {
    // SAFETY: the name is a C string, and neither the symbol nor the message is used.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"PyOS_AfterFork_Child".as_ptr());
        // Otherwise the program's next check would find our failure.
        libc::dlerror();
        !symbol.is_null()
    }
}

/// Marks descriptors close-on-exec: the first 16, and then all up to the first gap, as libuv does.
pub fn disable_inheritance() {
    for fd in 0.. {
        // SAFETY: F_SETFD takes an integer.
        if unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) } == -1 && fd >= 16 {
            break;
        }
    }
}
