//! What all requests share.

use std::cell::Cell;
use std::ptr::null_mut;

use super::Loop;
use crate::abi::RequestType;
use crate::pool::Job;
use crate::raw::{Link, Ptr, UserData, embeds};

#[repr(C)]
pub struct Request {
    pub data: UserData,
    pub kind: RequestType,
    pub(super) cancelled: Cell<bool>,
    pub(super) cancellable: Cell<bool>,
    outstanding: Link,
    /// Used by those that run on the pool.
    pub(super) job: Job,
}

embeds!(Request, outstanding: Link);
embeds!(Request, job: Job);

impl Request {
    #[inline]
    pub fn new(kind: RequestType) -> Self {
        Self {
            data: Cell::new(null_mut()),
            kind,
            cancelled: Cell::new(false),
            cancellable: Cell::new(true),
            outstanding: Link::new(),
            job: Job::default(),
        }
    }

    /// For a request that has done part of its work before it goes to the pool.
    pub fn forbid_cancelling(&self) {
        self.cancellable.set(false);
    }
}

impl Ptr<Loop> {
    /// The request is accepted, and keeps the loop alive until [`Self::end_request`].
    #[inline]
    pub fn begin_request(self, request: Ptr<Request>) {
        self.requests.push_back(request);
        self.active_requests.set(self.active_requests.get() + 1);
    }

    /// Called just before the request's callback.
    #[inline]
    pub fn end_request(self, request: Ptr<Request>) {
        request.outstanding.unlink();
        self.active_requests.set(self.active_requests.get() - 1);
    }
}
