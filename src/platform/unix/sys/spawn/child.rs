//! What a child does between its birth and `exec`.
//!
//! It may be sharing the parent's memory, and other threads may have held locks when it was born. So it
//! takes no lock, allocates nothing, and makes its calls in the way that the system says is safe there.

use std::convert::Infallible;
use std::ffi::{c_int, c_void};
use std::os::fd::RawFd;
use std::ptr::null;

use super::exec::Exec;
use crate::abi::Result;
use crate::platform::Command;
use crate::platform::unix::os::spawn::{
    child_call, duplicate_in_child, reset_signals_in_child, unblock_signals_in_child,
};
use crate::sys::last_error;

const FAILED_TO_START: c_int = 127;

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
        let _ = unsafe {
            child_call!(
                write | SYS_write,
                self.report_to,
                (&raw const code).cast::<c_void>(),
                size_of::<c_int>()
            )
        };
        FAILED_TO_START
    }

    fn become_program(&mut self) -> Result<Infallible> {
        reset_signals_in_child();
        if self.command.new_session {
            // SAFETY: `setsid` takes no arguments.
            unsafe { child_call!(setsid | SYS_setsid) }?;
        }
        self.arrange_descriptors()?;
        if let Some(directory) = self.command.directory {
            // SAFETY: the path is a C string.
            unsafe { child_call!(chdir | SYS_chdir, directory.as_ptr()) }?;
        }
        self.change_identity()?;
        unblock_signals_in_child()?;
        self.exec.run(|file, arguments, environment| {
            // SAFETY: `Exec` passes arrays of C strings up to a null.
            unsafe { libc::execve(file.as_ptr(), arguments, environment) };
            Err(last_error())
        })
    }

    /// Fills the places in rising order, after moving aside what would be overwritten too soon.
    fn arrange_descriptors(&mut self) -> Result<()> {
        let count = self.descriptors.len() as RawFd;
        let move_aside = |fd| {
            // SAFETY: F_DUPFD_CLOEXEC takes an integer.
            unsafe { child_call!(fcntl | SYS_fcntl, fd, libc::F_DUPFD_CLOEXEC, count) }.map(|fd| fd as RawFd)
        };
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
                let _ = child_call!(setgroups | SYS_setgroups, 0, null::<libc::gid_t>());
            }
            if let Some(group) = self.command.group {
                child_call!(setgid | SYS_setgid, group)?;
            }
            if let Some(user) = self.command.user {
                child_call!(setuid | SYS_setuid, user)?;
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
            Some(source) if source == place => child_call!(fcntl | SYS_fcntl, place, libc::F_SETFD, 0),
            Some(source) => return duplicate_in_child(source, place),
            None if place > libc::STDERR_FILENO => return Ok(()),
            None => {
                let access = if place == libc::STDIN_FILENO { libc::O_RDONLY } else { libc::O_RDWR };
                let _ = child_call!(close | SYS_close, place);
                child_call!(openat | SYS_openat, libc::AT_FDCWD, c"/dev/null".as_ptr(), access)
            }
        }
        .map(drop)
    }
}
