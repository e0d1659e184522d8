//! What each file request does.

use std::ffi::{CStr, c_int};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{IntoRawFd, RawFd};

use libc::{gid_t, mode_t, uid_t};

use super::folders::Batch;
use super::transfer::Transfer;
use super::{Arguments, FsRequest, Input, OpenFolder, Output, copy};
use crate::abi::{Error, Result, uv_timespec_t};
use crate::raw::alloc::try_box;
use crate::raw::{Buffer, BufferList, Ptr};
use crate::sys::fs::{self, NewTime, Target};
use crate::sys::{MOST_BYTES, file_status};

/// An operation with its plain arguments. Where it takes a path or a descriptor alike, `follow` says
/// whether a path that is a symbolic link stands for what it leads to.
#[repr(u8)]
#[derive(Clone, Copy)]
pub enum Operation {
    Close = 0,
    Open { flags: c_int, mode: mode_t },
    Read { offset: Option<i64> },
    Write { offset: Option<i64> },
    Truncate { len: i64 },
    Sync,
    SyncData,
    Send { from: RawFd, offset: i64, len: usize },
    Copy { flags: c_int },
    Status { follow: bool },
    FileSystemStatus,
    Access { wanted: c_int },
    SetMode { mode: mode_t },
    SetOwner { follow: bool, user: uid_t, group: gid_t },
    SetTimes { follow: bool, accessed: f64, modified: f64 },
    Rename,
    Unlink,
    HardLink,
    SymbolicLink,
    ReadLink,
    RealPath,
    MakeFolder { mode: mode_t },
    RemoveFolder,
    MakeUniqueFolder,
    MakeUniqueFile,
    ScanFolder,
    OpenFolder,
    ReadFolder { folder: Option<Ptr<OpenFolder>>, batch: Option<Batch> },
    CloseFolder,
}

impl Operation {
    /// Any negative offset stands for the file position.
    pub fn offset(offset: i64) -> Option<i64> {
        (offset >= 0).then_some(offset)
    }

    pub(super) fn validate(self, arguments: &Arguments) -> Result<()> {
        let is_valid = match (self, arguments) {
            (Self::Copy { flags }, _) => flags & !copy::FLAGS == 0,
            (Self::ReadFolder { batch, .. }, _) => batch.is_some(),
            (Self::Write { .. }, Arguments::Buffers(_, buffers)) => Buffer::total_len(buffers) <= MOST_BYTES,
            (Self::Send { len, .. }, _) => len <= MOST_BYTES,
            _ => true,
        };
        if is_valid { Ok(()) } else { Err(Error::EINVAL) }
    }
}

impl FsRequest {
    /// `lent` are the caller's paths, for a request that has not copied them.
    pub(super) fn execute(&self, lent: [&CStr; 2]) -> Result<usize> {
        match (self.operation, &mut *self.input.borrow_mut()) {
            (Operation::Read { offset }, Input::Buffers(buffers)) => {
                fs::read(self.file, buffers.remaining(), offset)
            }
            (Operation::Write { offset }, Input::Buffers(buffers)) => write_all(self.file, buffers, offset),
            (Operation::MakeUniqueFolder, Input::LongPaths { bytes, .. }) => {
                fs::make_unique_folder(bytes).map(|()| 0)
            }
            (Operation::MakeUniqueFile, Input::LongPaths { bytes, .. }) => {
                // As with libuv, a failure leaves an empty path.
                fs::make_unique_file(bytes).map(|fd| fd.into_raw_fd() as usize).inspect_err(|_| bytes[0] = 0)
            }
            (Operation::CloseFolder, input) => {
                if let Input::Folder(folder) = std::mem::replace(input, Input::Nothing) {
                    drop(ManuallyDrop::into_inner(folder));
                }
                Ok(0)
            }
            (_, input) => self.execute_on(input.paths().unwrap_or(lent), input.path_count() > 0),
        }
    }

    fn execute_on(&self, [path, new_path]: [&CStr; 2], has_path: bool) -> Result<usize> {
        let target = |follow| match (has_path, follow) {
            (false, _) => Target::Open(self.file),
            (true, true) => Target::Path(path),
            (true, false) => Target::Link(path),
        };
        match self.operation {
            Operation::Open { flags, mode } => return Ok(fs::open(path, flags, mode)?.into_raw_fd() as usize),
            Operation::Send { from, offset, len } => {
                let mut transfer = Transfer::new(from, offset, self.file, len);
                let outcome = transfer.run();
                return progress_or_error(transfer.moved, outcome);
            }
            Operation::ScanFolder => return self.scan_folder(path),
            Operation::ReadFolder { folder: Some(folder), batch: Some(batch) } => {
                return self.read_folder(folder, batch);
            }
            Operation::OpenFolder => self.open_folder(path),
            Operation::Close => fs::close(self.file),
            Operation::Truncate { len } => fs::truncate(self.file, len),
            Operation::Sync => fs::sync(self.file),
            Operation::SyncData => fs::sync_data(self.file),
            Operation::Copy { flags } => copy::copy_file(path, new_path, flags),
            Operation::Status { follow } => self.take_status(target(follow)),
            Operation::FileSystemStatus => {
                self.keep(Output::FileSystem(try_box(file_status::of_file_system(path)?)?))
            }
            Operation::Access { wanted } => fs::check_access(path, wanted),
            Operation::SetMode { mode } if has_path => fs::set_path_mode(path, mode),
            Operation::SetMode { mode } => fs::set_mode(self.file, mode),
            Operation::SetOwner { follow, user, group } => fs::set_owner(target(follow), user, group),
            Operation::SetTimes { follow, accessed, modified } => {
                fs::set_times(target(follow), new_time(accessed)?, new_time(modified)?)
            }
            Operation::Rename => fs::rename(path, new_path),
            Operation::Unlink => fs::unlink(path),
            Operation::HardLink => fs::hard_link(path, new_path),
            Operation::SymbolicLink => fs::symbolic_link(path, new_path),
            Operation::ReadLink => self.keep(Output::Text(fs::read_link(path)?)),
            Operation::RealPath => self.keep(Output::Text(fs::real_path(path)?)),
            Operation::MakeFolder { mode } => fs::make_folder(path, mode),
            Operation::RemoveFolder => fs::remove_folder(path),
            // These lack the input that they need.
            Operation::Read { .. }
            | Operation::Write { .. }
            | Operation::MakeUniqueFolder
            | Operation::MakeUniqueFile
            | Operation::ReadFolder { .. }
            | Operation::CloseFolder => Err(Error::EINVAL),
        }
        .map(|()| 0)
    }

    fn take_status(&self, target: Target) -> Result<()> {
        self.status.set(MaybeUninit::new(file_status::of_file(target)?));
        self.pointer.set(self.status.as_ptr().cast());
        Ok(())
    }

    /// Holds `output` until the request is cleaned up, and shows it to the caller.
    pub(super) fn keep(&self, output: Output) -> Result<()> {
        let output = self.output.put(try_box(output)?);
        self.pointer.set(match &*output {
            Output::Text(text) => text.as_ptr().cast(),
            Output::FileSystem(status) => (&raw const **status).cast(),
            Output::Listing(listing) => (&raw const *listing).cast(),
        });
        Ok(())
    }
}

/// Bytes that have moved must be reported. An error that lasts meets the caller's next request.
fn progress_or_error(moved: usize, outcome: Result<()>) -> Result<usize> {
    if moved > 0 { Ok(moved) } else { outcome.map(|()| 0) }
}

fn write_all(file: RawFd, buffers: &BufferList, offset: Option<i64>) -> Result<usize> {
    let mut written = 0;
    loop {
        let left = buffers.remaining().len();
        let at = offset.map(|offset| offset.saturating_add_unsigned(written as u64));
        let count = match fs::write(file, buffers.remaining(), at) {
            Ok(count) => count,
            Err(error) => return progress_or_error(written, Err(error)),
        };
        written += count;
        buffers.advance(count);
        let is_stuck = count == 0 && buffers.remaining().len() == left;
        if is_stuck || buffers.remaining().is_empty() {
            return Ok(written);
        }
    }
}

fn new_time(seconds: f64) -> Result<NewTime> {
    if seconds.is_nan() {
        return Ok(NewTime::Unchanged);
    }
    if seconds.is_infinite() {
        return Ok(NewTime::Now);
    }
    if seconds.abs() >= i64::MAX as f64 {
        return Err(Error::EINVAL);
    }
    let nanos = (seconds.fract() * 1e9) as i64;
    let tv_sec = seconds as i64 + nanos.div_euclid(1_000_000_000);
    Ok(NewTime::At(uv_timespec_t { tv_sec, tv_nsec: nanos.rem_euclid(1_000_000_000) }))
}
