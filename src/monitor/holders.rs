//! What keeps a loop alive.

use std::ffi::{c_int, c_void};

use crate::abi::{Result, gyre_holder_t};
use crate::engine::{Loop, Subject};
use crate::raw::Ptr;
use crate::raw::alloc::try_push;
use crate::tasks;

/// Referenced active handles and closing ones, then requests, then tasks, each oldest first.
pub fn holders(event_loop: Ptr<Loop>) -> Result<Vec<gyre_holder_t>> {
    let handles = event_loop.handles().filter(|handle| handle.keeps_loop_alive() || handle.is_closing());
    let handles = handles.map(|handle| holder(handle.kind, handle.as_raw().cast()));
    let requests = event_loop.requests().map(|request| holder(request.kind, request.as_raw().cast()));

    let mut all = Vec::new();
    handles.chain(requests).try_for_each(|holder| try_push(&mut all, holder))?;
    tasks::holders(event_loop, |source, task| try_push(&mut all, holder(source, task)))?;
    Ok(all)
}

fn holder(subject: impl Into<Subject>, object: *mut c_void) -> gyre_holder_t {
    let subject = subject.into();
    gyre_holder_t {
        source: subject.source,
        r#type: subject.kind as c_int,
        type_name: subject.name().as_ptr(),
        object,
    }
}
