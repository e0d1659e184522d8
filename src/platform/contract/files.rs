//! What carries out a file request.

use std::ffi::{CStr, c_int};

use crate::abi::Result;
use crate::engine::Loop;
use crate::raw::Ptr;
use crate::requests::fs::FsRequest;

pub trait FileSystem {
    /// Does the request's work, and blocks meanwhile. `lent` are the caller's paths, if it has not copied them.
    fn execute(request: &FsRequest, lent: [&CStr; 2]) -> Result<usize>;

    /// The system's own code for why `request` failed.
    fn system_error(request: &FsRequest) -> c_int;

    /// Offered each asynchronous request before it goes to the pool. True if this will see to its callback.
    fn start_without_pool(event_loop: Ptr<Loop>, request: Ptr<FsRequest>) -> bool;

    /// True if it had taken `request`, and will now finish it with `ECANCELED`.
    fn cancel(event_loop: Ptr<Loop>, request: Ptr<FsRequest>) -> bool;

    /// For `UV_LOOP_USE_IO_URING_SQPOLL`.
    fn use_io_uring(event_loop: Ptr<Loop>) -> Result<()>;
}
