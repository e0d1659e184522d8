//! What all requests share.

use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::Loop;
use crate::abi::{RequestType, uv_req_t};
use crate::pool::Job;
use crate::raw::{Guard, Link, List, Ptr, UserData, embeds, lock};

#[repr(C)]
pub struct Request {
    pub data: UserData,
    pub kind: RequestType,
    pub(super) cancelled: Cell<bool>,
    /// `uv_cancel` reads it without the lock, which guards the link.
    is_outstanding: AtomicBool,
    outstanding: Link,
    /// Used by those that run on the pool.
    pub(super) job: Job,
}

/// The room between a [`Request`] and the first public field of its kind. Unix has none. A kind with little room
/// after its public fields keeps its own state here on Windows instead.
pub type Gap = [usize; (size_of::<uv_req_t>() - size_of::<Request>()) / size_of::<usize>()];

embeds!(Request, outstanding: Link);
embeds!(Request, job: Job);

impl Request {
    #[inline]
    pub fn new(kind: RequestType) -> Self {
        Self {
            data: Cell::new(null_mut()),
            kind,
            cancelled: Cell::new(false),
            is_outstanding: AtomicBool::new(false),
            outstanding: Link::new(),
            job: Job::default(),
        }
    }

    pub fn is_outstanding(&self) -> bool {
        self.is_outstanding.load(Relaxed)
    }
}

/// A loop's outstanding requests, locked.
///
/// Only the loop's thread may start a request. But addons call `uv_queue_work` and `uv_cancel` from their own
/// threads and from jobs, and libuv survives that. So this, and the loop's count of jobs, are behind a lock.
pub(super) struct Outstanding<'a> {
    event_loop: &'a Loop,
    list: Guard<'a, List<Request>>,
}

impl Outstanding<'_> {
    #[inline]
    pub fn add(&self, request: Ptr<Request>) {
        self.list.push_back(request);
        request.is_outstanding.store(true, Relaxed);
        self.count(1);
    }

    #[inline]
    pub fn remove(&self, request: Ptr<Request>) {
        request.outstanding.unlink();
        request.is_outstanding.store(false, Relaxed);
        self.count(-1);
    }

    #[inline]
    fn count(&self, change: i32) {
        let count = &self.event_loop.active_requests;
        count.store(count.load(Relaxed).wrapping_add_signed(change), Relaxed);
    }
}

impl Loop {
    #[inline]
    pub(super) fn outstanding(&self) -> Outstanding<'_> {
        Outstanding { event_loop: self, list: lock(&self.requests) }
    }

    pub(super) fn has_requests(&self) -> bool {
        self.active_requests.load(Relaxed) > 0
    }

    /// Those that are waiting for their callbacks. None can start or end until the iterator is dropped.
    pub fn requests(&self) -> impl Iterator<Item = Ptr<Request>> {
        let list = lock(&self.requests);
        std::iter::successors(list.front(), move |&request| list.after(request))
    }

    /// The request is accepted, and keeps the loop alive until [`Self::end_request`].
    #[inline]
    pub fn begin_request(&self, request: Ptr<Request>) {
        self.outstanding().add(request);
    }

    /// Called just before the request's callback.
    #[inline]
    pub fn end_request(&self, request: Ptr<Request>) {
        self.outstanding().remove(request);
    }
}
