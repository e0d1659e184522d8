//! Starting a child with `posix_spawn`, and the calls of a child that had to be forked.

mod attributes;
mod file_actions;

use std::ffi::{CStr, c_char};
use std::os::fd::RawFd;
use std::ptr::null_mut;

use libc::pid_t;

use self::attributes::Attributes;
use self::file_actions::FileActions;
use crate::abi::{Error, Result};
use crate::platform::Command;
use crate::sys::process::Method;
use crate::sys::signal::Signum;
use crate::sys::spawn::{Exec, fork, spawn_reporting_by_pipe};
use crate::sys::{POSIX_SPAWN_SETSID, check_returned, retry};

pub fn spawn(command: &Command, descriptors: &mut [Option<RawFd>], method: Method) -> Result<pid_t> {
    // Apple's libraries can hang or crash in their fork handlers when the process has threads, so there
    // the child is forked only if nothing else will do.
    let prefers_fork = matches!(method, Method::Fork) && !cfg!(target_os = "macos");
    let needs_fork = command.changes_identity() || command.new_session && POSIX_SPAWN_SETSID.is_none();
    if !prefers_fork && !needs_fork {
        match FileActions::new(descriptors, command.directory) {
            // macOS takes no descriptor from 10,240 up in an action, however many the process may open.
            Err(Error::EBADF) => {}
            actions => return posix_spawn(command, &actions?),
        }
    }
    spawn_reporting_by_pipe(command, descriptors, fork)
}

/// Both systems report a failure to execute, and leave no child behind.
fn posix_spawn(command: &Command, actions: &FileActions) -> Result<pid_t> {
    let attributes = Attributes::new(command.new_session)?;
    let attempt = |file: &CStr, arguments: *const *const c_char, environment: *const *const c_char| {
        let mut pid = 0;
        // SAFETY: the actions and attributes are initialised, and `Exec` passes arrays of C strings up
        // to a null, which the call does not change.
        check_returned(unsafe {
            let (actions, attributes) = (actions.as_ptr(), attributes.as_ptr());
            libc::posix_spawn(
                &mut pid,
                file.as_ptr(),
                actions,
                attributes,
                arguments.cast(),
                environment.cast(),
            )
        })
        .map(|()| pid)
    };
    // `posix_spawnp` would search the parent's PATH, and from the parent's directory.
    Exec::prepare(command)?.run(attempt)
}

/// A call in a forked child. It has its own memory, so the C library's functions are safe to use.
macro_rules! child_call {
    ($function:ident | $number:ident $(, $argument:expr)*) => {
        $crate::sys::retry(|| libc::$function($($argument),*)).map(|result| result as std::ffi::c_long)
    };
}

pub(crate) use child_call;

pub fn duplicate_in_child(source: RawFd, place: RawFd) -> Result<()> {
    // SAFETY: the descriptor table is the child's own.
    retry(|| unsafe { libc::dup2(source, place) }).map(drop)
}

/// Removes every handler, and stops ignoring any signal.
pub fn reset_signals_in_child() {
    for signum in Signum::all() {
        // SAFETY: no handler is installed. It fails only for signals that cannot be changed.
        unsafe { libc::signal(signum.number(), libc::SIG_DFL) };
    }
}

pub fn unblock_signals_in_child() -> Result<()> {
    // SAFETY: all zeros is the empty set.
    check_returned(unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &std::mem::zeroed(), null_mut()) })
}
