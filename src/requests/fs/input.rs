//! What a file request works on: as the caller passes it, and as the request keeps it.

use std::ffi::CStr;
use std::mem::ManuallyDrop;

use super::OpenDirectory;
use crate::abi::{Error, Result, uv_file};
use crate::raw::alloc::try_slice;
use crate::raw::{Buffer, BufferList};

/// Paths up to this size, NULs included, fit in the request itself. They take the room of a list of buffers, and
/// what the tag and the count leave of the word before it.
const INLINE_BYTES: usize = size_of::<BufferList>() + 6;

/// `None` stands for a null pointer.
pub enum Arguments<'a> {
    Nothing,
    File(uv_file),
    Buffers(uv_file, &'a [Buffer]),
    Path(Option<&'a CStr>),
    Paths(Option<&'a CStr>, Option<&'a CStr>),
    /// A path that the operation completes.
    Template(Option<&'a CStr>),
    /// It stays the caller's unless the request gets to close it.
    Directory(Option<ManuallyDrop<Box<OpenDirectory>>>),
}

impl<'a> Arguments<'a> {
    pub(super) fn file(&self) -> uv_file {
        match *self {
            Self::File(file) | Self::Buffers(file, _) => file,
            _ => -1,
        }
    }

    /// Empty where there is none.
    pub(super) fn paths(&self) -> [&'a CStr; 2] {
        match *self {
            Self::Path(path) | Self::Template(path) => [path, None],
            Self::Paths(path, new_path) => [path, new_path],
            _ => [None; 2],
        }
        .map(Option::unwrap_or_default)
    }
}

/// Copied paths lie end to end, each with its NUL.
#[repr(u8)]
pub enum Input {
    Nothing = 0,
    Buffers(BufferList),
    LentPaths { count: u8 },
    ShortPaths { count: u8, bytes: [u8; INLINE_BYTES] },
    LongPaths { count: u8, bytes: Box<[u8]> },
    Directory(ManuallyDrop<Box<OpenDirectory>>),
}

impl Input {
    #[inline]
    pub fn new(arguments: Arguments, keep_paths: bool) -> Result<Self> {
        match arguments {
            Arguments::Nothing | Arguments::File(_) => Ok(Self::Nothing),
            Arguments::Buffers(_, []) | Arguments::Directory(None) => Err(Error::EINVAL),
            Arguments::Buffers(_, buffers) => BufferList::new(buffers).map(Self::Buffers),
            Arguments::Directory(Some(directory)) => Ok(Self::Directory(directory)),
            Arguments::Path(Some(path)) => Self::of_paths(&[path], keep_paths),
            Arguments::Paths(Some(path), Some(new_path)) => Self::of_paths(&[path, new_path], keep_paths),
            // This path is a result, which programs expect to outlast a copy or reuse of the request.
            Arguments::Template(Some(path)) => Self::long(&[path]),
            Arguments::Path(_) | Arguments::Paths(..) | Arguments::Template(_) => Err(Error::EFAULT),
        }
    }

    fn of_paths(paths: &[&CStr], keep: bool) -> Result<Self> {
        let count = paths.len() as u8;
        if !keep {
            return Ok(Self::LentPaths { count });
        }
        if joined_len(paths) > INLINE_BYTES {
            return Self::long(paths);
        }
        let mut bytes = [0; INLINE_BYTES];
        join(paths, &mut bytes);
        Ok(Self::ShortPaths { count, bytes })
    }

    fn long(paths: &[&CStr]) -> Result<Self> {
        let mut bytes = try_slice(joined_len(paths), || 0)?;
        join(paths, &mut bytes);
        Ok(Self::LongPaths { count: paths.len() as u8, bytes })
    }

    pub fn close_directory(&mut self) {
        if let Self::Directory(directory) = std::mem::replace(self, Self::Nothing) {
            drop(ManuallyDrop::into_inner(directory));
        }
    }

    pub fn path_count(&self) -> usize {
        match *self {
            Self::LentPaths { count } | Self::ShortPaths { count, .. } | Self::LongPaths { count, .. } => {
                count.into()
            }
            _ => 0,
        }
    }

    /// The copied paths. The second is empty if there is only one.
    pub fn paths(&self) -> Option<[&CStr; 2]> {
        let bytes: &[u8] = match self {
            Self::ShortPaths { bytes, .. } => bytes,
            Self::LongPaths { bytes, .. } => bytes,
            _ => return None,
        };
        let first = CStr::from_bytes_until_nul(bytes).ok()?;
        Some([first, CStr::from_bytes_until_nul(&bytes[first.count_bytes() + 1..]).unwrap_or_default()])
    }
}

fn joined_len(paths: &[&CStr]) -> usize {
    paths.iter().map(|path| path.count_bytes() + 1).sum()
}

fn join(paths: &[&CStr], mut room: &mut [u8]) {
    for path in paths.iter().map(|path| path.to_bytes_with_nul()) {
        let (copy, rest) = room.split_at_mut(path.len());
        copy.copy_from_slice(path);
        room = rest;
    }
}
