//! The life of a pool thread.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::SPINNER;
use super::idle::Parker;
use super::lane::Lane;
use super::queue::{Entry, Local};
use crate::{sys, waiting};

/// A spinning worker would get every job, so it sleeps now and then to let the others have a turn.
/// The number is odd, because rounds that find a job alternate with rounds that wait for one.
const ROUNDS_PER_TURN: u64 = 8191;

pub fn serve(lane: &Lane, index: usize) {
    sys::name_this_thread(lane.thread_name);
    let mut local = lane.queue.take_seat(index);
    let parker = Arc::new(Parker::default());
    let has_work = || lane.queue.has_work();
    let is_needed = || has_work() || lane.is_surplus(index) || lane.is_shutting_down();
    lane.idle.arrive();
    lane.report_started();

    for round in 1u64.. {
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
        } else if round.is_multiple_of(ROUNDS_PER_TURN) || !wait_awake(lane, &parker) {
            lane.idle.sleep(&parker, is_needed);
        }
    }
    lane.idle.leave(has_work);
}

/// Says whether work came.
fn wait_awake(lane: &Lane, parker: &Parker) -> bool {
    let awake_workers = lane.idle.busy() + lane.spinning.0.fetch_add(1, Relaxed);
    let found = waiting::wait_for_job(
        &SPINNER.0,
        awake_workers,
        &parker.waker,
        || lane.queue.has_work(),
        || lane.queue.len(),
    );
    lane.spinning.0.fetch_sub(1, Relaxed);
    found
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
