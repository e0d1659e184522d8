//! Why a file request failed.

use windows_sys::Win32::Foundation::*;

use crate::abi::Error;
use crate::sys::WindowsError;

/// A request reports both codes, and the same one of Windows's may stand for several of libuv's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    pub error: Error,
    pub cause: WindowsError,
}

impl Failure {
    pub(super) const fn new(error: Error, cause: WIN32_ERROR) -> Self {
        Self { error, cause: WindowsError(cause) }
    }

    /// Has libuv's code be `error` if Windows's is among `causes`.
    pub(super) fn meaning(self, error: Error, causes: &[WIN32_ERROR]) -> Self {
        if self.is_any(causes) { Self { error, ..self } } else { self }
    }

    pub(super) fn is_any(self, causes: &[WIN32_ERROR]) -> bool {
        causes.contains(&self.cause.0)
    }

    /// libuv's test fs_non_symlink_reparse_point expects `GetLastError` to give it after a synchronous request.
    pub fn set_as_last_error(self) {
        // SAFETY: it takes no pointer.
        unsafe { SetLastError(self.cause.0) };
    }
}

impl From<WindowsError> for Failure {
    fn from(cause: WindowsError) -> Self {
        Self { error: cause.into(), cause }
    }
}

/// For what fails before Windows is asked.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let cause = match error {
            Error::EBADF => ERROR_INVALID_HANDLE,
            Error::EMFILE => ERROR_TOO_MANY_OPEN_FILES,
            Error::ENOMEM => ERROR_OUTOFMEMORY,
            Error::ENOSYS => ERROR_NOT_SUPPORTED,
            _ => ERROR_INVALID_PARAMETER,
        };
        Self::new(error, cause)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}
