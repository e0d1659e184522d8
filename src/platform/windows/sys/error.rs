//! Windows's error codes, and libuv's for each of them.

use windows_sys::Win32::Foundation::*;
use windows_sys::core::BOOL;

use crate::abi::Error;

/// A code from `GetLastError` or `WSAGetLastError`. `?` turns it into libuv's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowsError(pub u32);

/// The result of a call. For an operation, it is the number of bytes moved.
pub type Outcome<T = usize> = Result<T, WindowsError>;

impl WindowsError {
    pub const ABORTED: Self = Self(ERROR_OPERATION_ABORTED);

    pub fn last() -> Self {
        // SAFETY: it takes no argument. Winsock keeps its errors in the same place.
        Self(unsafe { GetLastError() })
    }

    pub fn from_status(status: NTSTATUS) -> Self {
        // SAFETY: it takes no pointer.
        Self(unsafe { RtlNtStatusToDosError(status) })
    }

    /// Takes a constant of either family, which windows-sys gives different types.
    pub fn is(self, code: impl Into<i64>) -> bool {
        i64::from(self.0) == code.into()
    }
}

/// Turns a call's `FALSE` into its error.
pub fn check(succeeded: BOOL) -> Outcome<()> {
    if succeeded != 0 { Ok(()) } else { Err(WindowsError::last()) }
}

impl From<WindowsError> for Error {
    fn from(error: WindowsError) -> Self {
        super::error_codes::translate(error.0)
    }
}
