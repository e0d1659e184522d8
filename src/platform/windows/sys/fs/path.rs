//! Paths as Windows takes them: in UTF-16, and with the prefix `\\?\` if they would be too long without it.

use std::ffi::CStr;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;

use super::{Failure, Result};
use crate::abi::Error;
use crate::sys::{WindowsError, check, wide};

/// `MAX_PATH`, less the room that `CreateDirectoryW` keeps for a short file name.
const LONGEST_PLAIN: usize = 247;
const LONGEST: usize = 32_767;

/// Turns off both the limit on length and the handling of `/`, `.` and `..`.
const VERBATIM: &str = r"\\?\";
const VERBATIM_SHARE: &str = r"\\?\UNC\";
pub const BACKSLASH: u16 = b'\\' as u16;

/// It ends in NUL.
#[derive(Clone)]
pub struct WidePath(Vec<u16>);

impl WidePath {
    pub fn new(path: &CStr) -> Result<Self> {
        Self::as_given(path)?.made_usable()
    }

    /// For a path that is stored and not opened, as a link's target is.
    pub fn as_given(path: &CStr) -> Result<Self> {
        wide::encode(path.to_bytes()).map(Self).map_err(|error| match error {
            Error::EINVAL => WindowsError(ERROR_INVALID_NAME).into(),
            _ => error.into(),
        })
    }

    pub fn from_units(units: &[u16]) -> Self {
        Self([units, &[0]].concat())
    }

    pub fn as_ptr(&self) -> *const u16 {
        self.0.as_ptr()
    }

    pub fn units(&self) -> &[u16] {
        &self.0[..self.0.len() - 1]
    }

    /// The limit is on the absolute path, so a short relative one can exceed it too.
    pub fn made_usable(self) -> Result<Self> {
        if self.units().len() > LONGEST {
            return Err(Failure::new(Error::ENAMETOOLONG, ERROR_FILENAME_EXCED_RANGE));
        }
        if after(self.units(), VERBATIM).is_some() {
            return Ok(self);
        }
        // A path that cannot be resolved gets its error from the call that it is meant for.
        let Ok(absolute) = self.absolute() else { return Ok(self) };
        let units = absolute.units();
        if units.len().max(self.units().len()) <= LONGEST_PLAIN {
            return Ok(self);
        }
        let (prefix, rest) = match (after(units, r"\\.\").or(after(units, VERBATIM)), after(units, r"\\")) {
            (Some(device), _) => (VERBATIM, device),
            (None, Some(share)) => (VERBATIM_SHARE, share),
            (None, None) => (VERBATIM, units),
        };
        Ok(Self::from_units(&prefixed(prefix, rest)))
    }

    pub fn absolute(&self) -> Result<Self> {
        // SAFETY: the path is terminated, and the buffer has that capacity.
        self.converted(|path, buffer, room| unsafe { GetFullPathNameW(path, room, buffer, null_mut()) })
    }

    /// With the real name in place of each short one, such as `PROGRA~1`. The file must exist.
    pub fn with_long_names(&self) -> Result<Self> {
        // SAFETY: the path is terminated, and the buffer has that capacity.
        self.converted(|path, buffer, room| unsafe { GetLongPathNameW(path, buffer, room) })
    }

    pub fn with_short_names(&self) -> Result<Self> {
        // SAFETY: the path is terminated, and the buffer has that capacity.
        self.converted(|path, buffer, room| unsafe { GetShortPathNameW(path, buffer, room) })
    }

    fn converted(&self, convert: impl Fn(*const u16, *mut u16, u32) -> u32) -> Result<Self> {
        Ok(Self::from_units(&wide::filled_by(|buffer, room| convert(self.as_ptr(), buffer, room))?))
    }

    pub fn join(&self, name: &[u16]) -> Self {
        // `C:` is the drive's working directory, which a separator would turn into its root.
        let is_complete = match *self.units() {
            [_, colon] if colon == b':'.into() => true,
            [.., last] => is_separator(last),
            [] => true,
        };
        Self([self.units(), if is_complete { &[] } else { &[BACKSLASH] }, name, &[0]].concat())
    }

    /// A root, such as `C:\` or `\\?\Volume{GUID}\`, keeps its separator.
    pub fn without_final_separators(mut self) -> Self {
        let ends_volume = |unit| b":}".map(u16::from).contains(&unit);
        while matches!(*self.units(), [.., before, last] if is_separator(last) && !ends_volume(before)) {
            self.0.remove(self.0.len() - 2);
        }
        self
    }

    /// The directory, with its separator, and the last name.
    pub fn split(&self) -> (&[u16], &[u16]) {
        let units = self.units();
        units.split_at(units.iter().rposition(|&unit| is_separator(unit)).map_or(0, |index| index + 1))
    }

    /// Of a link, they are its own.
    pub fn attributes(&self) -> Result<FILE_FLAGS_AND_ATTRIBUTES> {
        // SAFETY: the path is terminated.
        let attributes = unsafe { GetFileAttributesW(self.as_ptr()) };
        check((attributes != INVALID_FILE_ATTRIBUTES).into())?;
        Ok(attributes)
    }

    pub fn is_directory(&self) -> Result<bool> {
        Ok(self.attributes()? & FILE_ATTRIBUTE_DIRECTORY != 0)
    }
}

fn is_separator(unit: u16) -> bool {
    unit == BACKSLASH || unit == b'/'.into()
}

/// What follows `prefix`, which is ASCII, if `units` starts with it.
pub fn after<'a>(units: &'a [u16], prefix: &str) -> Option<&'a [u16]> {
    let (start, rest) = units.split_at_checked(prefix.len())?;
    start.iter().copied().eq(prefix.encode_utf16()).then_some(rest)
}

pub fn prefixed(prefix: &str, units: &[u16]) -> Vec<u16> {
    prefix.encode_utf16().chain(units.iter().copied()).collect()
}

/// Whether it is `C:` or starts with `C:\`, for any letter.
pub fn starts_with_drive(units: &[u16]) -> bool {
    let [letter, colon, ref rest @ ..] = *units else { return false };
    u8::try_from(letter).is_ok_and(|letter| letter.is_ascii_alphabetic())
        && colon == b':'.into()
        && rest.first().is_none_or(|&unit| is_separator(unit))
}

/// The usual spelling of what follows `\\?\`. A volume that has no letter has no other.
pub fn usual_form(unprefixed: &[u16]) -> Vec<u16> {
    match after(unprefixed, r"UNC\") {
        Some(share) => prefixed(r"\\", share),
        None if starts_with_drive(unprefixed) => unprefixed.to_vec(),
        None => prefixed(VERBATIM, unprefixed),
    }
}

pub fn without_verbatim_prefix(units: &[u16]) -> Vec<u16> {
    after(units, VERBATIM).map_or_else(|| units.to_vec(), usual_form)
}
