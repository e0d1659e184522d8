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

/// The kernel's `sigaction` and `sigset_t`. An action is the handler, the flags, the function that a
/// handler returns through, and a mask. All zeros is the default.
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
        put_off_stops();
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

/// Removes every handler, and stops ignoring any signal.
fn reset_dispositions() {
    Signum::all().for_each(|signum| set_action(signum.number(), KernelAction::default()));
}

/// Keeps Ctrl-Z from stopping the child before `exec`. Under vfork the parent could then neither stop nor go
/// on, and the shell would never get its terminal back. `exec` resets a handler to the default.
fn put_off_stops() {
    extern "C" fn do_nothing(_: c_int) {}

    #[cfg(target_arch = "x86_64")]
    let (flags, restorer) = {
        const SA_RESTORER: usize = 0x400_0000;

        #[unsafe(naked)]
        extern "C" fn return_from_handler() {
            std::arch::naked_asm!("mov eax, {}", "syscall", const libc::SYS_rt_sigreturn);
        }

        (SA_RESTORER, return_from_handler as *const () as usize)
    };
    // Elsewhere the kernel brings its own way back.
    #[cfg(not(target_arch = "x86_64"))]
    let (flags, restorer) = (0, 0);

    for signum in [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU] {
        set_action(signum, [do_nothing as *const () as usize, flags, restorer, 0]);
    }
}

/// Has no effect on `SIGKILL` and `SIGSTOP`.
fn set_action(signum: c_int, action: KernelAction) {
    // SAFETY: the action has the kernel's size, and any handler in it is safe in this child.
    _ = unsafe { kernel!(SYS_rt_sigaction, signum, &raw const action, 0, size_of::<KernelSignalSet>()) };
}
