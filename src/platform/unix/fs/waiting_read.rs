//! What a program gets from libuv's io_uring that the pool cannot give.
//!
//! There, a read from a pipe or socket that has no data takes no thread, and `uv_cancel` ends it. So on a loop
//! that asks for io_uring, such a read waits in the loop, and goes to the pool once there is something to read.

use std::cell::RefCell;
use std::os::fd::{AsRawFd, OwnedFd};

use crate::abi::{Error, Result};
use crate::engine::{Loop, Service};
use crate::platform::unix::poller::Ready;
use crate::platform::unix::reactor::IoWatcher;
use crate::raw::alloc::{try_box, try_push};
use crate::raw::{Ptr, embeds};
use crate::requests::fs::FsRequest;
use crate::sys::{fd, settings};

pub struct WaitingReads {
    event_loop: Ptr<Loop>,
    #[allow(clippy::vec_box, reason = "the reactor points to each read's watcher")]
    reads: RefCell<Vec<Box<WaitingRead>>>,
}

struct WaitingRead {
    watcher: IoWatcher,
    reads: Ptr<WaitingReads>,
    request: Ptr<FsRequest>,
    /// A descriptor has one watcher at most, and a handle may be watching the request's own.
    _duplicate: OwnedFd,
}

embeds!(WaitingRead, watcher: IoWatcher);

impl Service for WaitingReads {}

impl WaitingReads {
    /// libuv wants the variable as well as the option.
    pub fn enable(event_loop: Ptr<Loop>) -> Result<()> {
        if cfg!(target_os = "linux") && settings::whole_number(c"UV_USE_IO_URING", 0) > 0 {
            event_loop.service(|| Ok(Self { event_loop, reads: RefCell::default() }))?;
        }
        Ok(())
    }
}

impl Ptr<WaitingReads> {
    /// Says whether the read would block, and now waits here.
    pub fn add(self, request: Ptr<FsRequest>) -> bool {
        fd::status_flags(request.file).is_ok_and(|flags| flags & libc::O_NONBLOCK == 0)
            && fd::is_ready(request.file, Ready::READ) == Ok(false)
            && self.watch(request).is_ok()
    }

    fn watch(self, request: Ptr<FsRequest>) -> Result<()> {
        let (watcher, duplicate) = (IoWatcher::new(Self::on_ready), fd::duplicate(request.file)?);
        self.event_loop.attach(&watcher, duplicate.as_raw_fd())?;
        let read = try_box(WaitingRead { watcher, reads: self, request, _duplicate: duplicate })?;
        let watcher = Ptr::to(&read.watcher);
        try_push(&mut self.reads.borrow_mut(), read)?;
        self.event_loop.watch(&watcher, Ready::READ);
        self.event_loop.begin_request(request.part());
        Ok(())
    }

    fn on_ready(watcher: Ptr<IoWatcher>, _: Ready) {
        let WaitingRead { reads, request, .. } = *watcher.owner::<WaitingRead>();
        reads.remove(request);
        if let Err(error) = reads.event_loop.submit(request) {
            request.finish_with(reads.event_loop, Err(error));
        }
    }

    pub fn cancel(self, request: Ptr<FsRequest>) -> bool {
        let was_waiting = self.remove(request);
        if was_waiting {
            request.finish_with(self.event_loop, Err(Error::ECANCELED));
        }
        was_waiting
    }

    fn remove(self, request: Ptr<FsRequest>) -> bool {
        let mut reads = self.reads.borrow_mut();
        let Some(index) = reads.iter().position(|read| read.request == request) else { return false };
        self.event_loop.detach(&reads.swap_remove(index).watcher);
        self.event_loop.end_request(request.part());
        true
    }
}
