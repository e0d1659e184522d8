//! Starting, signalling and waiting for other processes.

mod dump;
mod inheritance;
mod job;
mod launch;
pub mod paths;
pub mod variables;

use std::ffi::c_int;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};

pub use inheritance::{Inheritable, disable_inheritance};
pub use launch::Launch;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Threading::*;

use super::signal::NSIG;
use super::{Outcome, WindowsError, check};
use crate::abi::{Error, Result};

// The numbers in `uv.h` and the C runtime's `signal.h`.
const SIGINT: c_int = 2;
const SIGQUIT: c_int = 3;
const SIGKILL: c_int = 9;
const SIGTERM: c_int = 15;

/// The exit code of a process that a signal has ended.
const KILLED: u32 = 1;

/// A process, which may have ended. Its id is not given to another while this is open.
pub struct OwnedProcess {
    handle: OwnedHandle,
    id: u32,
}

impl OwnedProcess {
    fn open(id: u32, access: PROCESS_ACCESS_RIGHTS) -> Outcome<Self> {
        // SAFETY: it takes no pointer.
        let handle = unsafe { OpenProcess(access, 0, id) };
        check((!handle.is_null()).into())?;
        // SAFETY: the handle is new.
        Ok(Self { handle: unsafe { OwnedHandle::from_raw_handle(handle) }, id })
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn exit_code(&self) -> Outcome<u32> {
        let mut code = 0;
        // SAFETY: `code` is valid for writes.
        check(unsafe { GetExitCodeProcess(self.as_raw_handle(), &mut code) }).map(|()| code)
    }

    pub fn terminate(&self) -> Outcome<()> {
        // SAFETY: it takes no pointer.
        check(unsafe { TerminateProcess(self.as_raw_handle(), KILLED) })
    }

    /// Windows has no signals. The four that ask a process to end do end it, and it cannot catch them.
    pub fn signal(&self, signum: c_int) -> Result<()> {
        match signum {
            0 | SIGINT | SIGQUIT | SIGKILL | SIGTERM if self.is_ending() => Err(Error::ESRCH),
            0 => Ok(()),
            SIGINT | SIGQUIT | SIGKILL | SIGTERM => {
                if signum == SIGQUIT {
                    dump::write_if_configured(self.id);
                }
                // A process that is already on its way out denies access.
                self.terminate().map_err(|error| if self.is_ending() { Error::ESRCH } else { error.into() })
            }
            1..NSIG => Err(Error::ENOSYS),
            _ => Err(Error::EINVAL),
        }
    }

    /// The exit code is set some time before the process is signalled. But it may be `STILL_ACTIVE` itself.
    fn is_ending(&self) -> bool {
        self.exit_code().is_ok_and(|code| code != STILL_ACTIVE as u32)
            // SAFETY: it takes no pointer.
            || unsafe { WaitForSingleObject(self.as_raw_handle(), 0) } == WAIT_OBJECT_0
    }
}

impl AsRawHandle for OwnedProcess {
    fn as_raw_handle(&self) -> RawHandle {
        self.handle.as_raw_handle()
    }
}

/// Zero stands for this process, as there are no groups to signal.
pub fn kill(pid: c_int, signum: c_int) -> Result<()> {
    let id = if pid == 0 { std::process::id() } else { pid as u32 };
    let access = PROCESS_TERMINATE | PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE;
    match OwnedProcess::open(id, access) {
        Err(WindowsError(ERROR_INVALID_PARAMETER)) => Err(Error::ESRCH),
        process => process?.signal(signum),
    }
}

fn terminated(text: &[u16]) -> Vec<u16> {
    [text, &[0]].concat()
}
