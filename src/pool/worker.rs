//! The life of a pool thread.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::SPINNER;
use super::idle::Bed;
use super::lane::Lane;
use super::queue::{Entry, Local};
use crate::handoff::{LONGEST_SPIN, has_core_beside, has_one_core};
use crate::sys;

/// Programs expect a series of jobs to reach every thread, so a spinner or a lead gives up its turn at times.
/// It is odd, because rounds that find a job alternate with rounds that wait for one.
const ROUNDS_PER_TURN: u64 = 8191;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// With several cores, all workers are alike.
    Peer,
    Lead,
    Reserve,
}

impl Role {
    fn of(lane: &Lane, index: usize) -> Self {
        if !has_one_core() {
            Self::Peer
        } else if index == lane.lead.among(lane.size()) {
            Self::Lead
        } else {
            Self::Reserve
        }
    }
}

pub fn serve(lane: &Lane, index: usize) {
    sys::name_this_thread(lane.thread_name);
    let mut local = lane.queue.take_seat(index);
    let bed = Arc::new(Bed::of(index));
    let has_work = || lane.queue.has_work();
    let is_needed = || has_work() || lane.is_surplus(index) || lane.is_shutting_down();
    lane.idle.arrive();
    lane.report_started();

    for round in 1u64.. {
        let role = Role::of(lane, index);
        if lane.is_surplus(index) {
            let Some(kept) = lane.retire(index, local) else { break };
            local = kept;
        } else if role == Role::Reserve && has_work() && lead_catches_up(lane) {
            continue;
        } else if let Some(first) = next_job(lane, &local) {
            lane.idle.stop_searching();
            if role == Role::Lead {
                lane.lead.own_clock.claim();
            }
            run_jobs(lane, index, &local, first);
            if role == Role::Lead {
                lane.lead.note_caught_up();
            }
            lane.idle.start_searching();
        } else if lane.is_shutting_down() {
            local.give_back();
            break;
        } else if round.is_multiple_of(ROUNDS_PER_TURN) {
            if role == Role::Lead {
                lane.lead.pass_on();
            }
            lane.idle.sleep(&bed, false, is_needed);
        } else if !wait_awake(lane, role, &bed) {
            lane.idle.sleep(&bed, role == Role::Lead, is_needed);
        }
    }
    lane.idle.leave(has_work);
}

fn lead_catches_up(lane: &Lane) -> bool {
    lane.lead.catches_up(|| lane.idle.wake_next_if(|index| Role::of(lane, index) == Role::Lead))
}

/// Says whether work came.
fn wait_awake(lane: &Lane, role: Role, bed: &Bed) -> bool {
    match role {
        Role::Peer => !bed.waker.is_here() && spin_for_work(lane),
        Role::Lead => lane.give_way.wait(|| lane.queue.len()),
        Role::Reserve => false,
    }
}

/// Leaves a core for each busy worker, for each that is spinning already, and for a loop.
fn spin_for_work(lane: &Lane) -> bool {
    let others = lane.idle.busy() + lane.spinning.0.fetch_add(1, Relaxed) + 1;
    let found = has_core_beside(others) && SPINNER.0.wait(LONGEST_SPIN, u64::MAX, || lane.queue.has_work());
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
