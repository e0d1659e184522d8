//! Random bytes, at once or on the pool.

use std::cell::Cell;
use std::ffi::{c_int, c_uint};

use crate::abi::{Error, RequestType, Result, uv_random_cb};
use crate::engine::{Gap, Loop, PoolRequest, Request};
use crate::pool::JobKind;
use crate::raw::{Buffer, Ptr, Vacant, embeds};
use crate::sys;

#[repr(C)]
pub struct Random {
    request: Request,
    _gap: Gap,
    pub event_loop: Ptr<Loop>,
    buffer: Buffer,
    on_filled: uv_random_cb,
    outcome: Cell<Result<()>>,
}

embeds!(Random, request: Request, kind UV_RANDOM);

impl Random {
    pub fn fill_now(buffer: &Buffer, flags: c_uint) -> Result<()> {
        validate(buffer, flags)?;
        sys::fill_random(buffer)
    }

    pub fn queue(
        event_loop: Ptr<Loop>,
        place: Vacant<Self>,
        buffer: Buffer,
        flags: c_uint,
        on_filled: uv_random_cb,
    ) -> Result<()> {
        validate(&buffer, flags)?;
        let request = Request::new(RequestType::UV_RANDOM);
        event_loop.submit(place.fill(Self {
            request,
            _gap: Gap::default(),
            event_loop,
            buffer,
            on_filled,
            outcome: Cell::new(Ok(())),
        }))
    }
}

fn validate(buffer: &Buffer, flags: c_uint) -> Result<()> {
    c_int::try_from(buffer.len()).map_err(|_| Error::E2BIG)?;
    if flags == 0 { Ok(()) } else { Err(Error::EINVAL) }
}

impl PoolRequest for Random {
    const KIND: JobKind = JobKind::Random;

    fn run(this: Ptr<Self>) {
        this.outcome.set(sys::fill_random(&this.buffer));
    }

    fn finish(this: Ptr<Self>, outcome: Result<()>) {
        let status = Error::status(outcome.and(this.outcome.get()));
        if let Some(on_filled) = this.on_filled {
            let arguments = (this.as_c(), status, this.buffer.base().cast(), this.buffer.len());
            this.event_loop.invoke(RequestType::UV_RANDOM, on_filled, arguments);
        }
    }
}
