//! The job object that ends this process's children when this process ends, however it does.

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null;
use std::sync::Mutex;

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::OwnedProcess;
use crate::raw::lock;
use crate::sys::{Outcome, check};

/// Only the end of this process closes it, and no child inherits it.
static JOB: Mutex<Option<OwnedHandle>> = Mutex::new(None);

#[derive(Clone, Copy)]
pub struct Job(HANDLE);

impl Job {
    pub fn get() -> Outcome<Self> {
        let mut slot = lock(&JOB);
        let job = slot.take().map_or_else(create, Ok)?;
        Ok(Self(slot.insert(job).as_raw_handle()))
    }

    /// It fails for a child that has ended already, or that is in a job that cannot nest with this one. Neither is
    /// a reason to fail the spawn.
    pub fn add(self, child: &OwnedProcess) {
        // SAFETY: it takes no pointer.
        unsafe { AssignProcessToJobObject(self.0, child.as_raw_handle()) };
    }
}

fn create() -> Outcome<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    // Only the processes that are added belong to it. What they start is their own affair, and may outlive them.
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        | JOB_OBJECT_LIMIT_BREAKAWAY_OK
        | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK
        | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: the job has no attributes and no name, its handle is new, and `limits` has the size that is given.
    unsafe {
        let job = CreateJobObjectW(null(), null());
        check((!job.is_null()).into())?;
        let owned = OwnedHandle::from_raw_handle(job);
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        check(SetInformationJobObject(job, class, (&raw const limits).cast(), size))?;
        // A job nests inside those of its first member. If that were a Store app, which has a job of its own, no
        // other child could join.
        AssignProcessToJobObject(job, GetCurrentProcess());
        Ok(owned)
    }
}
