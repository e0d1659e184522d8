//! Long work on the loop's thread, done in one time slice per iteration.

use std::cell::Cell;
use std::ffi::c_int;

use super::{Queues, Task};
use crate::abi::*;
use crate::engine::{Loop, Site};
use crate::raw::{Callback, Ptr, Vacant, embeds};
use crate::sys::clock;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
enum State {
    /// Zero, so that cancelling a zeroed job that never started is refused too.
    Finished = 0,
    Running,
    Cancelled,
}

#[repr(C)]
pub struct SlicedJob {
    /// An immediate without a callback.
    pub task: Task,
    step: extern "C-unwind" fn(*mut gyre_sliced_job_t) -> c_int,
    on_done: gyre_sliced_done_cb,
    slice_nanos: u64,
    state: Cell<State>,
}

embeds!(SlicedJob, task: Task);

impl SlicedJob {
    pub fn start(
        event_loop: Ptr<Loop>,
        place: Vacant<Self>,
        slice_nanos: u64,
        step: gyre_step_cb,
        on_done: gyre_sliced_done_cb,
    ) -> Result<()> {
        let step = step.filter(|_| !event_loop.is_closed()).ok_or(Error::EINVAL)?;
        let state = Cell::new(State::Running);
        let job = place.fill(Self { task: Task::new(event_loop), step, on_done, slice_nanos, state });
        Queues::of(event_loop).sliced_jobs.update(|count| count + 1);
        job.part::<Task>().enqueue(GYRE_SOURCE_SLICED_JOB);
        Ok(())
    }

    /// No step starts after this. The callback comes from the loop, as always.
    pub fn cancel(&self) -> Result<()> {
        if self.state.get() == State::Finished {
            return Err(Error::EINVAL);
        }
        self.state.set(State::Cancelled);
        Ok(())
    }
}

impl Ptr<SlicedJob> {
    pub(super) fn run_slice(self) {
        let event_loop = self.task.event_loop;
        let site = Site { subject: GYRE_SOURCE_SLICED_JOB.into(), function: self.step.address() };
        let Some(status) = event_loop.observe_as(site, || self.step_for_a_slice()) else {
            return self.part::<Task>().enqueue(GYRE_SOURCE_SLICED_JOB);
        };
        self.state.set(State::Finished);
        Queues::of(event_loop).sliced_jobs.update(|count| count - 1);
        if let Some(on_done) = self.on_done {
            event_loop.observe(GYRE_SOURCE_SLICED_JOB, on_done, (self.as_c(), status));
        }
    }

    /// The job's status, if it has ended.
    fn step_for_a_slice(self) -> Option<c_int> {
        let ends_at = clock::now().saturating_add(self.slice_nanos);
        while self.state.get() == State::Running {
            match (self.step)(self.as_c()) {
                status @ ..=GYRE_STEP_DONE if self.state.get() == State::Running => return Some(status),
                _ if clock::now() >= ends_at => return None,
                _ => {}
            }
        }
        Some(Error::ECANCELED.code())
    }
}
