//! What each file request does.

use std::ffi::CStr;
use std::os::fd::{IntoRawFd, RawFd};

use libc::mode_t;

use super::copy;
use super::transfer::Transfer;
use crate::abi::{Error, Result, uv_timespec_t};
use crate::raw::BufferList;
use crate::raw::alloc::try_box;
use crate::requests::fs::{FsRequest, Input, Operation, Output};
use crate::sys::file_status;
use crate::sys::fs::{self, NewTime, Target};

impl FsRequest {
    pub(super) fn execute(&self, lent: [&CStr; 2]) -> Result<usize> {
        match (self.operation, &mut *self.input.borrow_mut()) {
            (Operation::Read { offset }, Input::Buffers(buffers)) => {
                fs::read(self.file, buffers.remaining(), offset)
            }
            (Operation::Write { offset }, Input::Buffers(buffers)) => write_all(self.file, buffers, offset),
            (Operation::Mkdtemp, Input::LongPaths { bytes, .. }) => fs::mkdtemp(bytes).map(|()| 0),
            (Operation::Mkstemp, Input::LongPaths { bytes, .. }) => {
                // As with libuv, a failure leaves an empty path.
                fs::mkstemp(bytes).map(|fd| fd.into_raw_fd() as usize).inspect_err(|_| bytes[0] = 0)
            }
            (Operation::Closedir, input) => {
                input.close_directory();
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
            Operation::Open { flags, mode } => {
                return Ok(fs::open(path, flags, mode as mode_t)?.into_raw_fd() as usize);
            }
            Operation::Send { from, offset, len } => {
                let mut transfer = Transfer::new(from, offset, self.file, len);
                let outcome = transfer.run();
                return progress_or_error(transfer.moved, outcome);
            }
            Operation::Scandir => return self.scan_directory(path),
            Operation::Readdir { directory: Some(directory), batch: Some(batch) } => {
                return self.read_directory(directory, batch);
            }
            Operation::Opendir => self.open_directory(path),
            Operation::Close => fs::close(self.file),
            Operation::Truncate { len } => fs::truncate(self.file, len),
            Operation::Sync => fs::sync(self.file),
            Operation::SyncData => fs::sync_data(self.file),
            Operation::Copy { flags } => copy::copy_file(path, new_path, flags),
            Operation::Status { follow } => {
                file_status::of_file(target(follow)).map(|it| self.keep_status(it))
            }
            Operation::FileSystemStatus => {
                self.keep(Output::FileSystem(try_box(file_status::of_file_system(path)?)?))
            }
            Operation::Access { wanted } => fs::check_access(path, wanted),
            Operation::SetMode { mode } if has_path => fs::set_path_mode(path, mode as mode_t),
            Operation::SetMode { mode } => fs::set_mode(self.file, mode as mode_t),
            Operation::SetOwner { follow, user, group } => fs::set_owner(target(follow), user, group),
            Operation::SetTimes { follow, accessed, modified } => {
                fs::set_times(target(follow), new_time(accessed)?, new_time(modified)?)
            }
            Operation::Rename => fs::rename(path, new_path),
            Operation::Unlink => fs::unlink(path),
            Operation::HardLink => fs::hard_link(path, new_path),
            Operation::SymbolicLink { .. } => fs::symbolic_link(path, new_path),
            Operation::ReadLink => self.keep(Output::Text(fs::read_link(path)?)),
            Operation::RealPath => self.keep(Output::Text(fs::real_path(path)?)),
            Operation::Mkdir { mode } => fs::make_directory(path, mode as mode_t),
            Operation::Rmdir => fs::remove_directory(path),
            // These lack the input that they need.
            Operation::Read { .. }
            | Operation::Write { .. }
            | Operation::Mkdtemp
            | Operation::Mkstemp
            | Operation::Readdir { .. }
            | Operation::Closedir => Err(Error::EINVAL),
        }
        .map(|()| 0)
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
