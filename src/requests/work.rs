//! The program's own functions, run on the pool.

use crate::abi::{Error, RequestType, Result, uv_after_work_cb, uv_work_cb};
use crate::engine::{Gap, Loop, PoolRequest, Request};
use crate::pool::JobKind;
use crate::raw::{Ptr, Vacant, embeds};

#[repr(C)]
pub struct Work {
    request: Request,
    _gap: Gap,
    pub event_loop: Ptr<Loop>,
    pub work: uv_work_cb,
    pub after_work: uv_after_work_cb,
}

embeds!(Work, request: Request, kind UV_WORK);

impl Work {
    pub fn queue(
        event_loop: Ptr<Loop>,
        place: Vacant<Self>,
        work: uv_work_cb,
        after_work: uv_after_work_cb,
    ) -> Result<()> {
        work.ok_or(Error::EINVAL)?;
        event_loop.submit(place.fill(Self {
            request: Request::new(RequestType::UV_WORK),
            _gap: Gap::default(),
            event_loop,
            work,
            after_work,
        }))
    }
}

impl PoolRequest for Work {
    const KIND: JobKind = JobKind::Work;

    fn run(this: Ptr<Self>) {
        if let Some(work) = this.work {
            work(this.as_c());
        }
    }

    fn finish(this: Ptr<Self>, outcome: Result<()>) {
        if let Some(after_work) = this.after_work {
            this.event_loop.invoke(RequestType::UV_WORK, after_work, (this.as_c(), Error::status(outcome)));
        }
    }
}
