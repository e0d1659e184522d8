//! The life of a pool thread.

use std::sync::Arc;

use super::idle::Bed;
use super::lane::Lane;
use super::queue::{Entry, Local};
use crate::handoff::Spinner;
use crate::sys;

pub fn serve(lane: &Lane, index: usize) {
    sys::name_this_thread(lane.thread_name);
    let mut local = lane.queue.take_seat(index);
    let (bed, spinner) = (Arc::new(Bed::default()), Spinner::default());
    let has_work = || lane.queue.has_work();
    lane.idle.arrive();
    lane.report_started();

    loop {
        if lane.is_surplus(index) {
            let Some(kept) = lane.retire(index, local) else { break };
            local = kept;
        } else if let Some(first) = next_job(lane, &local) {
            lane.idle.stop_searching();
            run_jobs(lane, index, &local, first);
            lane.idle.start_searching();
        } else if lane.is_shutting_down() {
            local.give_back();
            break;
        } else if !spinner.wait(lane.idle.awake() + 1, u64::MAX, has_work) {
            lane.idle.sleep(&bed, || has_work() || lane.is_surplus(index) || lane.is_shutting_down());
        }
    }
    lane.idle.leave(has_work);
}

fn run_jobs(lane: &Lane, index: usize, local: &Local, first: Entry) {
    let mut next = Some(first);
    while let Some(entry) = next {
        lane.idle.ensure_searcher(|| lane.queue.has_work());
        lane.run(entry);
        next = if lane.is_surplus(index) { None } else { next_job(lane, local) };
    }
}

fn next_job(lane: &Lane, local: &Local) -> Option<Entry> {
    if lane.owes_no_more_jobs() { None } else { lane.queue.next(local) }
}
