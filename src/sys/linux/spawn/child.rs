//! What a child does between its birth and `exec`.
//!
//! It may be sharing the parent's memory, so it takes no lock, allocates nothing and calls the
//! kernel directly: the C library's `setuid` would act on the parent's threads, its `close` on their
//! cancellation, and a sanitizer's `sigaction` on their handlers.

use std::convert::Infallible;
use std::ffi::{c_int, c_long};
use std::os::fd::RawFd;

use super::exec::Exec;
use crate::abi::Result;
use crate::sys::process::Command;
use crate::sys::retry;
use crate::sys::signal::Signum;

const FAILED_TO_START: c_int = 127;
const FIRST_REAL_TIME_SIGNAL: c_int = 32;

/// The kernel's `sigaction` and `sigset_t`. The handler comes first; all zeros is the default.
type KernelAction = [usize; 4];
type KernelSignalSet = u64;

/// A system call with every argument widened to a register, as `syscall` reads them.
macro_rules! kernel {
    ($call:ident $(, $argument:expr)*) => {
        retry(|| libc::syscall(libc::$call $(, $argument as c_long)*))
    };
}

pub struct Child<'a> {
    pub command: &'a Command<'a>,
    pub descriptors: &'a mut [Option<RawFd>],
    pub exec: Exec<'a>,
    pub report_to: RawFd,
}

impl Child<'_> {
    /// Returns, with the status to exit with, only if the program could not be started.
    pub fn run(&mut self) -> c_int {
        let Err(error) = self.become_program();
        let code = error.code();
        // SAFETY: the pointer and length are those of `code`.
        let _ = unsafe { kernel!(SYS_write, self.report_to, &raw const code, size_of::<c_int>()) };
        FAILED_TO_START
    }

    fn become_program(&mut self) -> Result<Infallible> {
        reset_dispositions();
        if self.command.new_session {
            // SAFETY: `setsid` takes no arguments.
            unsafe { kernel!(SYS_setsid) }?;
        }
        self.arrange_descriptors()?;
        if let Some(directory) = self.command.directory {
            // SAFETY: the path is a C string.
            unsafe { kernel!(SYS_chdir, directory.as_ptr()) }?;
        }
        self.change_identity()?;
        let none: KernelSignalSet = 0;
        // SAFETY: the pointer and length are those of `none`.
        unsafe { kernel!(SYS_rt_sigprocmask, libc::SIG_SETMASK, &raw const none, 0, size_of_val(&none)) }?;
        Err(self.exec.run())
    }

    /// Fills the places in rising order, after moving aside what would be overwritten too soon.
    fn arrange_descriptors(&mut self) -> Result<()> {
        let count = self.descriptors.len() as RawFd;
        // SAFETY: F_DUPFD_CLOEXEC takes an integer.
        let move_aside =
            |fd| unsafe { kernel!(SYS_fcntl, fd, libc::F_DUPFD_CLOEXEC, count) }.map(|fd| fd as RawFd);
        if self.report_to < count {
            self.report_to = move_aside(self.report_to)?;
        }
        for (place, source) in (0..).zip(self.descriptors.iter_mut()) {
            if let Some(source) = source.as_mut().filter(|source| **source < place) {
                *source = move_aside(*source)?;
            }
        }
        (0..).zip(self.descriptors.iter()).try_for_each(|(place, &source)| fill(place, source))
    }

    fn change_identity(&self) -> Result<()> {
        // SAFETY: these take integers, and an empty list of groups.
        unsafe {
            if self.command.changes_identity() {
                // Only a privileged parent can, or needs to, shed its supplementary groups.
                let _ = kernel!(SYS_setgroups, 0, 0);
            }
            if let Some(group) = self.command.group {
                kernel!(SYS_setgid, group)?;
            }
            if let Some(user) = self.command.user {
                kernel!(SYS_setuid, user)?;
            }
        }
        Ok(())
    }
}

/// Every standard place below `place` is open already.
fn fill(place: RawFd, source: Option<RawFd>) -> Result<()> {
    // SAFETY: the descriptor table is the child's own, and the one pointer is a C string.
    unsafe {
        match source {
            Some(source) if source == place => kernel!(SYS_fcntl, place, libc::F_SETFD, 0),
            Some(source) => kernel!(SYS_dup3, source, place, 0),
            None if place > libc::STDERR_FILENO => return Ok(()),
            None => {
                let access = if place == libc::STDIN_FILENO { libc::O_RDONLY } else { libc::O_RDWR };
                let _ = kernel!(SYS_close, place);
                kernel!(SYS_openat, libc::AT_FDCWD, c"/dev/null".as_ptr(), access)
            }
        }
        .map(drop)
    }
}

/// Removes every handler. As with libuv, only real-time signals stay ignored.
fn reset_dispositions() {
    for signum in Signum::all().map(Signum::number) {
        let old = swap_action(signum, [libc::SIG_DFL, 0, 0, 0]);
        if signum >= FIRST_REAL_TIME_SIGNAL && old[0] == libc::SIG_IGN {
            swap_action(signum, old);
        }
    }
}

/// Has no effect on `SIGKILL` and `SIGSTOP`.
fn swap_action(signum: c_int, new: KernelAction) -> KernelAction {
    let mut old = KernelAction::default();
    // SAFETY: both actions have the kernel's size, and `new` names no function.
    let _ = unsafe {
        kernel!(SYS_rt_sigaction, signum, &raw const new, &raw mut old, size_of::<KernelSignalSet>())
    };
    old
}
