//! The descriptors and the working directory of a child that `posix_spawn` starts.

use std::ffi::CStr;
use std::os::fd::RawFd;
use std::ptr::null_mut;

use crate::abi::{Error, Result};
use crate::raw::alloc::try_vec;
use crate::sys::check_returned;
use crate::sys::fd::closes_on_exec;

pub struct FileActions(libc::posix_spawn_file_actions_t);

impl FileActions {
    /// Fills the child's places in rising order. A source at or below its place goes by way of a spare
    /// number: it might be overwritten before its turn, and `dup2` onto itself would leave it close-on-exec.
    pub fn new(descriptors: &[Option<RawFd>], directory: Option<&CStr>) -> Result<Self> {
        let mut raw = null_mut();
        // SAFETY: the actions are a pointer, which this sets and `drop` frees.
        check_returned(unsafe { libc::posix_spawn_file_actions_init(&mut raw) })?;
        let mut actions = Self(raw);

        // A spare number is neither a source nor a descriptor that the child would inherit.
        let mut spare_numbers = (descriptors.len() as RawFd..RawFd::MAX)
            .filter(|&fd| !descriptors.contains(&Some(fd)) && closes_on_exec(fd) != Ok(false));
        let mut spares = try_vec(descriptors.len())?;
        for (place, &source) in (0..).zip(descriptors) {
            let spare = source.filter(|&source| source <= place).map(|source| {
                let spare = spare_numbers.next().ok_or(Error::EMFILE)?;
                actions.duplicate(source, spare).map(|()| spare)
            });
            spares.push(spare.transpose()?);
        }
        for (place, (&source, &spare)) in (0..).zip(descriptors.iter().zip(&spares)) {
            match spare.or(source) {
                Some(source) => actions.duplicate(source, place)?,
                None if place <= libc::STDERR_FILENO => actions.open_null_device(place)?,
                None => {}
            }
        }
        spares.into_iter().flatten().try_for_each(|spare| actions.close(spare))?;
        directory.map_or(Ok(()), |directory| actions.change_directory(directory))?;
        Ok(actions)
    }

    pub fn as_ptr(&self) -> *const libc::posix_spawn_file_actions_t {
        &self.0
    }

    fn duplicate(&mut self, source: RawFd, place: RawFd) -> Result<()> {
        // SAFETY: the actions are initialised.
        check_returned(unsafe { libc::posix_spawn_file_actions_adddup2(&mut self.0, source, place) })
    }

    fn close(&mut self, fd: RawFd) -> Result<()> {
        // SAFETY: the actions are initialised.
        check_returned(unsafe { libc::posix_spawn_file_actions_addclose(&mut self.0, fd) })
    }

    fn open_null_device(&mut self, place: RawFd) -> Result<()> {
        let access = if place == libc::STDIN_FILENO { libc::O_RDONLY } else { libc::O_RDWR };
        // SAFETY: the actions are initialised, and the path is a C string.
        check_returned(unsafe {
            libc::posix_spawn_file_actions_addopen(&mut self.0, place, c"/dev/null".as_ptr(), access, 0)
        })
    }

    fn change_directory(&mut self, path: &CStr) -> Result<()> {
        // SAFETY: the actions are initialised, and the path is a C string, which is copied.
        check_returned(unsafe { libc::posix_spawn_file_actions_addchdir_np(&mut self.0, path.as_ptr()) })
    }
}

impl Drop for FileActions {
    fn drop(&mut self) {
        // SAFETY: they were initialised, and are not used again.
        unsafe { libc::posix_spawn_file_actions_destroy(&mut self.0) };
    }
}
