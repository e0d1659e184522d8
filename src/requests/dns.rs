//! Name lookups. One without a callback runs at once, and needs no loop.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_int};
use std::ptr::{null, null_mut};

use crate::abi::{Error, RequestType, Result, addrinfo, uv_getaddrinfo_cb, uv_getnameinfo_cb};
use crate::engine::{Gap, Loop, PoolRequest, Request};
use crate::pool::JobKind;
use crate::raw::alloc::try_c_string;
use crate::raw::{Ptr, Vacant, embeds};
use crate::sys::address::SocketAddress;
use crate::sys::resolver::{self, Hints};
use crate::text::idna;

#[derive(Default)]
pub struct Query {
    host: Option<CString>,
    service: Option<CString>,
    hints: Option<Hints>,
}

impl Query {
    pub fn new(host: Option<&CStr>, service: Option<&CStr>, hints: Option<Hints>) -> Result<Self> {
        host.or(service).ok_or(Error::EINVAL)?;
        let copy = |text: &CStr| try_c_string(text.to_bytes());
        Ok(Self {
            host: host.map(|host| copy(idna::to_ascii(host, &mut [0; _])?)).transpose()?,
            service: service.map(copy).transpose()?,
            hints,
        })
    }
}

/// From a name to its addresses.
#[repr(C)]
pub struct AddressLookup {
    request: Request,
    _gap: Gap,
    pub event_loop: Option<Ptr<Loop>>,
    on_done: uv_getaddrinfo_cb,
    query: Cell<Query>,
    outcome: Cell<Result<()>>,
    /// Puts what follows where C expects it.
    #[cfg(windows)]
    padding: usize,
    pub found: Cell<*mut addrinfo>,
}

embeds!(AddressLookup, request: Request, kind UV_GETADDRINFO);

impl AddressLookup {
    pub fn start(
        event_loop: Option<Ptr<Loop>>,
        place: Vacant<Self>,
        query: Query,
        on_done: uv_getaddrinfo_cb,
    ) -> Result<()> {
        let this = place.fill(Self {
            request: Request::new(RequestType::UV_GETADDRINFO),
            _gap: Gap::default(),
            event_loop,
            on_done,
            query: Cell::new(query),
            outcome: Cell::new(Ok(())),
            #[cfg(windows)]
            padding: 0,
            found: Cell::new(null_mut()),
        });
        if on_done.is_none() {
            Self::run(this);
            drop(this.query.take());
            return this.outcome.get();
        }
        submit(event_loop, this).inspect_err(|_| drop(this.query.take()))
    }
}

impl PoolRequest for AddressLookup {
    const KIND: JobKind = JobKind::Lookup;

    fn run(this: Ptr<Self>) {
        let query = this.query.take();
        let found = resolver::addresses_of(query.host.as_deref(), query.service.as_deref(), query.hints);
        // It came from the program's allocator, which a worker must not call.
        this.query.set(query);
        this.outcome.set(found.map(|found| this.found.set(found)));
    }

    fn finish(this: Ptr<Self>, ran: Result<()>) {
        drop(this.query.take());
        let status = status(ran, this.outcome.get());
        if let (Some(event_loop), Some(on_done)) = (this.event_loop, this.on_done) {
            event_loop.invoke(RequestType::UV_GETADDRINFO, on_done, (this.as_c(), status, this.found.get()));
        }
    }
}

/// From an address to the names of its host and service.
#[repr(C)]
pub struct NameLookup {
    request: Request,
    _gap: Gap,
    pub event_loop: Option<Ptr<Loop>>,
    on_done: uv_getnameinfo_cb,
    address: SocketAddress,
    outcome: Cell<Result<()>>,
    /// Puts what follows where C expects it.
    padding: [usize; 3],
    pub flags: c_int,
    pub host: Cell<[u8; 1025]>,
    pub service: Cell<[u8; 32]>,
    pub status: Cell<c_int>,
}

embeds!(NameLookup, request: Request, kind UV_GETNAMEINFO);

impl NameLookup {
    pub fn start(
        event_loop: Option<Ptr<Loop>>,
        place: Vacant<Self>,
        address: SocketAddress,
        flags: c_int,
        on_done: uv_getnameinfo_cb,
    ) -> Result<()> {
        let this = place.fill(Self {
            request: Request::new(RequestType::UV_GETNAMEINFO),
            _gap: Gap::default(),
            event_loop,
            on_done,
            address,
            outcome: Cell::new(Ok(())),
            padding: [0; _],
            flags,
            host: Cell::new([0; _]),
            service: Cell::new([0; _]),
            status: Cell::new(0),
        });
        if on_done.is_none() {
            Self::run(this);
            this.status.set(Error::status(this.outcome.get()));
            return this.outcome.get();
        }
        submit(event_loop, this)
    }
}

impl PoolRequest for NameLookup {
    const KIND: JobKind = JobKind::Lookup;

    fn run(this: Ptr<Self>) {
        let (mut host, mut service) = ([0; _], [0; _]);
        this.outcome.set(resolver::name_of(&this.address, this.flags, &mut host, &mut service));
        this.host.set(host);
        this.service.set(service);
    }

    fn finish(this: Ptr<Self>, ran: Result<()>) {
        let status = status(ran, this.outcome.get());
        this.status.set(status);
        let (host, service) = match status {
            0 => (this.host.as_ptr().cast_const().cast(), this.service.as_ptr().cast_const().cast()),
            _ => (null(), null()),
        };
        if let (Some(event_loop), Some(on_done)) = (this.event_loop, this.on_done) {
            event_loop.invoke(RequestType::UV_GETNAMEINFO, on_done, (this.as_c(), status, host, service));
        }
    }
}

/// Lookups have a code of their own for being cancelled.
fn status(ran: Result<()>, outcome: Result<()>) -> c_int {
    Error::status(ran.or(Err(Error::EAI_CANCELED)).and(outcome))
}

fn submit<T: PoolRequest>(event_loop: Option<Ptr<Loop>>, lookup: Ptr<T>) -> Result<()> {
    event_loop.ok_or(Error::EINVAL)?.submit(lookup)
}
