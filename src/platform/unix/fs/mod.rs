//! Carrying out file requests.

mod cached_read;
mod copy;
mod execute;
mod transfer;
mod waiting_read;

use std::ffi::{CStr, c_int};

use waiting_read::WaitingReads;

use crate::abi::Result;
use crate::engine::Loop;
use crate::platform::FileSystem;
use crate::raw::Ptr;
use crate::requests::fs::{FsRequest, Input, Operation};

pub struct Files;

impl FileSystem for Files {
    #[inline]
    fn execute(request: &FsRequest, lent: [&CStr; 2]) -> Result<usize> {
        request.execute(lent)
    }

    fn system_error(request: &FsRequest) -> c_int {
        request.result.get().wrapping_neg() as c_int
    }

    #[inline]
    fn start_without_pool(event_loop: Ptr<Loop>, request: Ptr<FsRequest>) -> bool {
        let Operation::Read { offset } = request.operation else { return false };
        let cached = match (offset, &*request.input.borrow()) {
            (Some(offset), Input::Buffers(buffers)) => {
                cached_read::try_read(event_loop, request.file, buffers.remaining(), offset)
            }
            _ => {
                return event_loop.existing_service::<WaitingReads>().is_some_and(|reads| reads.add(request));
            }
        };
        cached.inspect(|&count| request.finish_with(event_loop, Ok(count))).is_some()
    }

    fn cancel(event_loop: Ptr<Loop>, request: Ptr<FsRequest>) -> bool {
        event_loop.existing_service::<WaitingReads>().is_some_and(|reads| reads.cancel(request))
    }

    fn use_io_uring(event_loop: Ptr<Loop>) -> Result<()> {
        WaitingReads::enable(event_loop)
    }
}
