//! Carrying out file requests. Each blocks a thread, since a program's files are not opened for overlapped calls.

use std::ffi::{CStr, c_int};

use crate::abi::{Error, Result};
use crate::engine::Loop;
use crate::platform::FileSystem;
use crate::raw::Ptr;
use crate::raw::alloc::try_box;
use crate::requests::fs::{FsRequest, Input, Operation, Output};
use crate::sys::fs::{self, Failure, Target};

pub struct Files;

impl FileSystem for Files {
    fn execute(request: &FsRequest, lent: [&CStr; 2]) -> Result<usize> {
        request.execute(lent).map_err(|failure| {
            request.system_error.set(failure.cause.0);
            failure.set_as_last_error();
            failure.error
        })
    }

    fn system_error(request: &FsRequest) -> c_int {
        request.system_error.get() as c_int
    }

    fn start_without_pool(_: Ptr<Loop>, _: Ptr<FsRequest>) -> bool {
        false
    }

    fn cancel(_: Ptr<Loop>, _: Ptr<FsRequest>) -> bool {
        false
    }

    fn use_io_uring(_: Ptr<Loop>) -> Result<()> {
        Err(Error::ENOSYS)
    }
}

type Outcome = std::result::Result<usize, Failure>;

impl FsRequest {
    fn execute(&self, lent: [&CStr; 2]) -> Outcome {
        match (self.operation, &mut *self.input.borrow_mut()) {
            (Operation::Read { offset }, Input::Buffers(buffers)) => {
                fs::read(self.file, buffers.remaining(), offset)
            }
            (Operation::Write { offset }, Input::Buffers(buffers)) => {
                fs::write(self.file, buffers.remaining(), offset)
            }
            (Operation::Mkdtemp, Input::LongPaths { bytes, .. }) => fs::mkdtemp(bytes).map(|()| 0),
            (Operation::Mkstemp, Input::LongPaths { bytes, .. }) => {
                // As with libuv, a failure leaves an empty path.
                fs::mkstemp(bytes).map(|file| file as usize).inspect_err(|_| bytes[0] = 0)
            }
            (Operation::Closedir, input) => {
                input.close_directory();
                Ok(0)
            }
            (_, input) => self.execute_on(input.paths().unwrap_or(lent), input.path_count() > 0),
        }
    }

    fn execute_on(&self, [path, new_path]: [&CStr; 2], has_path: bool) -> Outcome {
        let target = |follow| match (has_path, follow) {
            (false, _) => Target::Open(self.file),
            (true, true) => Target::Path(path),
            (true, false) => Target::Link(path),
        };
        match self.operation {
            Operation::Open { flags, mode } => return Ok(fs::open(path, flags, mode)? as usize),
            Operation::Send { from, offset, len } => return fs::send(self.file, from, offset, len),
            Operation::Scandir => return self.scan_directory(path),
            Operation::Readdir { directory: Some(directory), batch: Some(batch) } => {
                return self.read_directory(directory, batch);
            }
            Operation::Opendir => self.open_directory(path)?,
            Operation::Close => fs::close(self.file)?,
            Operation::Truncate { len } => fs::truncate(self.file, len)?,
            Operation::Sync | Operation::SyncData => fs::sync(self.file)?,
            Operation::Copy { flags } => fs::copy_file(path, new_path, flags)?,
            Operation::Status { follow } => self.keep_status(fs::status(target(follow))?),
            Operation::FileSystemStatus => {
                self.keep(Output::FileSystem(try_box(fs::file_system_status(path)?)?))?;
            }
            Operation::Access { wanted } => fs::check_access(path, wanted)?,
            // Like the C runtime's `chmod`, this does not follow a link.
            Operation::SetMode { mode } => fs::set_mode(target(false), mode)?,
            // Windows has no numbers for users and groups. As in libuv, this succeeds and does nothing.
            Operation::SetOwner { .. } => {}
            Operation::SetTimes { follow, accessed, modified } => {
                fs::set_times(target(follow), accessed, modified)?;
            }
            Operation::Rename => fs::rename(path, new_path)?,
            Operation::Unlink => fs::unlink(path)?,
            Operation::HardLink => fs::hard_link(path, new_path)?,
            Operation::SymbolicLink { flags } => fs::symbolic_link(path, new_path, flags)?,
            Operation::ReadLink => self.keep(Output::Text(fs::read_link(path)?))?,
            Operation::RealPath => self.keep(Output::Text(fs::real_path(path)?))?,
            Operation::Mkdir { .. } => fs::make_directory(path)?,
            Operation::Rmdir => fs::remove_directory(path)?,
            // These lack the input that they need.
            Operation::Read { .. }
            | Operation::Write { .. }
            | Operation::Mkdtemp
            | Operation::Mkstemp
            | Operation::Readdir { .. }
            | Operation::Closedir => return Err(Error::EINVAL.into()),
        }
        Ok(0)
    }
}
