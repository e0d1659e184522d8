//! The call to `CreateProcessW`.

use std::marker::PhantomData;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Threading::*;
use windows_sys::Win32::UI::WindowsAndMessaging::{SW_HIDE, SW_SHOWDEFAULT};

use super::inheritance::{Inheritable, handle_of, table_of};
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
        let child = self.create()?;
        job.inspect(|job| job.add(&child));
        Ok(child)
    }

    fn create(&self) -> Outcome<OwnedProcess> {
        let handles: Vec<HANDLE> =
            self.descriptors.iter().map(handle_of).filter(|&handle| handle != INVALID_HANDLE_VALUE).collect();
        let mut inherited = HandleList::new(&handles)?;
        let mut table = table_of(self.descriptors);
        let startup = STARTUPINFOEXW {
            StartupInfo: STARTUPINFOW {
                cb: size_of::<STARTUPINFOEXW>() as u32,
                dwFlags: STARTF_USESTDHANDLES | STARTF_USESHOWWINDOW,
                wShowWindow: if self.hide_gui { SW_HIDE } else { SW_SHOWDEFAULT } as u16,
                cbReserved2: table.len().try_into().expect("the number of descriptors is limited"),
                lpReserved2: table.as_mut_ptr(),
                hStdInput: handle_of(&self.descriptors[0]),
                hStdOutput: handle_of(&self.descriptors[1]),
                hStdError: handle_of(&self.descriptors[2]),
                ..Default::default()
            },
            lpAttributeList: inherited.as_attributes(),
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
                (&raw const startup).cast(),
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
        CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT | detached | hidden
    }
}

/// Limits what a child inherits. Without it, the child would also get the pipes that another thread has ready for
/// another child, and their reader would not see them end.
struct HandleList<'a> {
    memory: Vec<usize>,
    handles: PhantomData<&'a [HANDLE]>,
}

impl<'a> HandleList<'a> {
    fn new(handles: &'a [HANDLE]) -> Outcome<Self> {
        let mut size = 0;
        // SAFETY: the first call only gives the size, which the memory then has. The list keeps a pointer to
        // `handles`, and so borrows them.
        unsafe {
            InitializeProcThreadAttributeList(null_mut(), 1, 0, &mut size);
            let mut memory = vec![0usize; size.div_ceil(size_of::<usize>())];
            check(InitializeProcThreadAttributeList(memory.as_mut_ptr().cast(), 1, 0, &mut size))?;
            let mut list = Self { memory, handles: PhantomData };
            check(UpdateProcThreadAttribute(
                list.as_attributes(),
                0,
                PROC_THREAD_ATTRIBUTE_HANDLE_LIST as usize,
                handles.as_ptr().cast(),
                size_of_val(handles),
                null_mut(),
                null(),
            ))?;
            Ok(list)
        }
    }

    fn as_attributes(&mut self) -> LPPROC_THREAD_ATTRIBUTE_LIST {
        self.memory.as_mut_ptr().cast()
    }
}

impl Drop for HandleList<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` initialised it.
        unsafe { DeleteProcThreadAttributeList(self.as_attributes()) };
    }
}
