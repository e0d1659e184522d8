//! The operations that a file request can ask for.

use std::ffi::c_int;

use super::{Arguments, Batch, OpenDirectory};
use crate::abi::*;
use crate::raw::{Buffer, Ptr};
use crate::sys::MOST_BYTES;

const COPY_FLAGS: c_int = UV_FS_COPYFILE_EXCL | UV_FS_COPYFILE_FICLONE | UV_FS_COPYFILE_FICLONE_FORCE;

/// An operation with its plain arguments. Where it takes a path or a descriptor alike, `follow` says
/// whether a path that is a symbolic link stands for what it leads to.
#[repr(u8)]
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "each system ignores some of the arguments")]
pub enum Operation {
    Close = 0,
    Open { flags: c_int, mode: c_int },
    Read { offset: Option<i64> },
    Write { offset: Option<i64> },
    Truncate { len: i64 },
    Sync,
    SyncData,
    Send { from: uv_file, offset: i64, len: usize },
    Copy { flags: c_int },
    Status { follow: bool },
    FileSystemStatus,
    Access { wanted: c_int },
    SetMode { mode: c_int },
    SetOwner { follow: bool, user: uv_uid_t, group: uv_gid_t },
    SetTimes { follow: bool, accessed: f64, modified: f64 },
    Rename,
    Unlink,
    HardLink,
    SymbolicLink { flags: c_int },
    ReadLink,
    RealPath,
    Mkdir { mode: c_int },
    Rmdir,
    Mkdtemp,
    Mkstemp,
    Scandir,
    Opendir,
    Readdir { directory: Option<Ptr<OpenDirectory>>, batch: Option<Batch> },
    Closedir,
}

impl Operation {
    /// Any negative offset stands for the file position.
    pub fn offset(offset: i64) -> Option<i64> {
        (offset >= 0).then_some(offset)
    }

    pub(super) fn validate(self, arguments: &Arguments) -> Result<()> {
        let is_valid = match (self, arguments) {
            (Self::Copy { flags }, _) => flags & !COPY_FLAGS == 0,
            (Self::Readdir { batch, .. }, _) => batch.is_some(),
            (Self::Write { .. }, Arguments::Buffers(_, buffers)) => Buffer::total_len(buffers) <= MOST_BYTES,
            (Self::Send { len, .. }, _) => len <= MOST_BYTES,
            _ => true,
        };
        if is_valid { Ok(()) } else { Err(Error::EINVAL) }
    }
}
