//! The call to `CreateProcessW`.

use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::System::Threading::*;
use windows_sys::Win32::UI::WindowsAndMessaging::{SW_HIDE, SW_SHOWDEFAULT};

use super::inheritance::{Inheritable, handle_of, table_of, while_inheritable};
use super::job::Job;
use super::{OwnedProcess, terminated};
use crate::sys::{Outcome, check};

/// A child that is ready to start. Only `environment` ends in NUL.
pub struct Launch<'a> {
    pub program: &'a [u16],
    /// If it is empty, the system uses the program's path.
    pub command_line: &'a [u16],
    /// A block of variables, or `None` for this process's.
    pub environment: Option<Vec<u16>>,
    pub directory: &'a [u16],
    /// By number. There are at least the standard three.
    pub descriptors: &'a [Option<Inheritable>],
    /// It gets no console, does not hear Ctrl+C, and outlives this process.
    pub is_detached: bool,
    pub hide_console: bool,
    pub hide_gui: bool,
}

impl Launch<'_> {
    pub fn start(&self) -> Outcome<OwnedProcess> {
        let job = (!self.is_detached).then(Job::get).transpose()?;
        let child = while_inheritable(self.descriptors, || self.create())?;
        job.inspect(|job| job.add(&child));
        Ok(child)
    }

    fn create(&self) -> Outcome<OwnedProcess> {
        let mut table = table_of(self.descriptors);
        let startup = STARTUPINFOW {
            cb: size_of::<STARTUPINFOW>() as u32,
            dwFlags: STARTF_USESTDHANDLES | STARTF_USESHOWWINDOW,
            wShowWindow: if self.hide_gui { SW_HIDE } else { SW_SHOWDEFAULT } as u16,
            cbReserved2: table.len().try_into().expect("the number of descriptors is limited"),
            lpReserved2: table.as_mut_ptr(),
            hStdInput: handle_of(&self.descriptors[0]),
            hStdOutput: handle_of(&self.descriptors[1]),
            hStdError: handle_of(&self.descriptors[2]),
            ..Default::default()
        };
        assert!(self.environment.as_ref().is_none_or(|block| block.ends_with(&[0, 0])));
        let mut command_line = terminated(self.command_line);
        let mut created = PROCESS_INFORMATION::default();
        // SAFETY: the strings and the block are terminated, the command line is writable, and all that `startup`
        // points to outlives the call. The two handles are new.
        unsafe {
            check(CreateProcessW(
                terminated(self.program).as_ptr(),
                if self.command_line.is_empty() { null_mut() } else { command_line.as_mut_ptr() },
                null(),
                null(),
                1,
                self.creation_flags(),
                self.environment.as_ref().map_or(null(), |block| block.as_ptr().cast()),
                terminated(self.directory).as_ptr(),
                &startup,
                &mut created,
            ))?;
            drop(OwnedHandle::from_raw_handle(created.hThread));
            Ok(OwnedProcess {
                handle: OwnedHandle::from_raw_handle(created.hProcess),
                id: created.dwProcessId,
            })
        }
    }

    fn creation_flags(&self) -> PROCESS_CREATION_FLAGS {
        // Not `CREATE_BREAKAWAY_FROM_JOB`, which fails if some job that this process is in forbids it.
        let detached = if self.is_detached { DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP } else { 0 };
        let hidden = if self.hide_console { CREATE_NO_WINDOW } else { 0 };
        CREATE_UNICODE_ENVIRONMENT | detached | hidden
    }
}
