//! `execvp`, but searching the child's own `PATH` and leaving the parent's `environ` untouched.

use std::ffi::{CStr, c_char};
use std::ptr::null;

use crate::abi::{Error, Result};
use crate::platform::Command;
use crate::raw::Strings;
use crate::raw::alloc::try_vec;
use crate::sys::DEFAULT_PATH;
use crate::sys::environment_list;

const SHELL: &CStr = c"/bin/sh";
const STALE_HANDLE: Error = Error::from_errno(libc::ESTALE);

/// Tries to start a file with these arguments and this environment, both C strings up to a null.
type Launch<'a, T> = &'a mut dyn FnMut(&CStr, *const *const c_char, *const *const c_char) -> Result<T>;

pub struct Exec<'a> {
    command: &'a Command<'a>,
    /// The shell, a place for the script, the command's arguments, and a null.
    shell_arguments: Vec<*const c_char>,
}

impl<'a> Exec<'a> {
    /// Runs in the parent, and makes the only allocation.
    pub fn prepare(command: &'a Command<'a>) -> Result<Self> {
        let arguments = || command.arguments.iter().skip(1).map(CStr::as_ptr);
        let mut shell_arguments = try_vec(arguments().count() + 3)?;
        shell_arguments.extend([SHELL.as_ptr(), null()].into_iter().chain(arguments()).chain([null()]));
        Ok(Self { command, shell_arguments })
    }

    /// Calls `launch` for each file that may be the program, until one starts.
    pub fn run<T>(
        &mut self,
        mut launch: impl FnMut(&CStr, *const *const c_char, *const *const c_char) -> Result<T>,
    ) -> Result<T> {
        // Read as late as this, since a fork handler may have changed it.
        // SAFETY: `environ` is such an array, which no other thread may change while it is in use.
        let environment =
            self.command.environment.unwrap_or_else(|| unsafe { Strings::new(environment_list().cast()) });
        match self.command.program.to_bytes() {
            [] => Err(Error::ENOENT),
            name if name.contains(&b'/') => self.execute(self.command.program, environment, &mut launch),
            _ => self.search(environment, &mut launch),
        }
    }

    fn search<T>(&mut self, environment: Strings, launch: Launch<T>) -> Result<T> {
        let path = environment.iter().find_map(|variable| variable.to_bytes().strip_prefix(b"PATH="));
        let mut buffer = [0; libc::PATH_MAX as usize];
        let mut outcome = Error::ENOENT;
        for directory in path.unwrap_or(DEFAULT_PATH).split(|&byte| byte == b':') {
            let file = join(&mut buffer, directory, self.command.program);
            match file.ok_or(Error::ENAMETOOLONG).and_then(|file| self.execute(file, environment, launch)) {
                Err(
                    error @ (Error::EACCES
                    | Error::ENOENT
                    | Error::ENOTDIR
                    | Error::ENAMETOOLONG
                    | Error::ENODEV
                    | Error::ETIMEDOUT
                    | STALE_HANDLE),
                ) => {
                    // A file that was found but refused says more than the later misses.
                    if outcome != Error::EACCES {
                        outcome = error;
                    }
                }
                result => return result,
            }
        }
        Err(outcome)
    }

    /// A file in no known format is taken for a shell script.
    fn execute<T>(&mut self, file: &CStr, environment: Strings, launch: Launch<T>) -> Result<T> {
        match launch(file, self.command.arguments.as_ptr(), environment.as_ptr()) {
            Err(Error::ENOEXEC) => {
                self.shell_arguments[1] = file.as_ptr();
                launch(SHELL, self.shell_arguments.as_ptr(), environment.as_ptr())
            }
            result => result,
        }
    }
}

/// An empty `directory` means the current one. `None` if the path does not fit.
fn join<'b>(buffer: &'b mut [u8], directory: &[u8], name: &CStr) -> Option<&'b CStr> {
    let separator: &[u8] = if directory.is_empty() { b"" } else { b"/" };
    let mut length = 0;
    for part in [directory, separator, name.to_bytes_with_nul()] {
        buffer.get_mut(length..length + part.len())?.copy_from_slice(part);
        length += part.len();
    }
    CStr::from_bytes_with_nul(&buffer[..length]).ok()
}
