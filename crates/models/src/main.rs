//! Checks the library's own `pool`, `handoff` and `writers` modules under loom.
//!
//! They are compiled from `src/` unchanged, over stand-ins for the kernel, for crossbeam's deques
//! and for `std::sync`. Each model must pass as it is, and must fail when one function of its
//! protocol is weakened. `LOOM_MAX_PREEMPTIONS` sets how deep the search goes.

extern crate self as crossbeam_deque;

mod deque;
mod host;
mod jobs;
mod platform;
mod test_loop;
mod wakeups;
mod weakening;
mod writers;

#[allow(dead_code)]
mod abi;
#[allow(dead_code, unused_imports)]
#[path = "../../../src/handoff/mod.rs"]
mod handoff;
#[allow(dead_code)]
#[path = "../../../src/pool/mod.rs"]
mod pool;
#[allow(dead_code)]
mod raw;
mod sys;
#[allow(dead_code)]
#[path = "../../../src/waiting/mod.rs"]
mod waiting;

use std::env;
use std::process::{Command, ExitCode};

pub use deque::{Steal, Stealer, Worker};

struct Model {
    name: &'static str,
    check: fn(),
    /// Functions that the model depends on, as `file:function`.
    weakenings: &'static [&'static str],
}

const MODELS: &[Model] = &[
    Model {
        name: "sleep_and_wake",
        check: jobs::a_job_wakes_a_worker,
        weakenings: &["pool/idle.rs:ensure_searcher", "pool/idle.rs:sleep"],
    },
    Model {
        name: "no_stranded_job",
        check: jobs::a_blocked_worker_strands_no_job,
        weakenings: &["pool/idle.rs:ensure_searcher"],
    },
    Model {
        name: "doze",
        check: jobs::the_last_job_ends_a_doze,
        weakenings: &["handoff/doorbell.rs:needs_ringing"],
    },
    Model { name: "cancel", check: jobs::a_job_runs_or_is_cancelled, weakenings: &["raw/atomic.rs:take"] },
    Model {
        name: "resize",
        check: jobs::resizing_loses_no_job,
        weakenings: &["pool/idle.rs:ensure_searcher"],
    },
    Model {
        name: "completion",
        check: jobs::a_loop_hears_of_its_job_and_may_then_close,
        weakenings: &[
            "handoff/doorbell.rs:needs_ringing",
            "handoff/doorbell.rs:sleep_unless",
            "handoff/mailbox.rs:return_job",
            "handoff/mailbox.rs:wait_for_visitors",
            "raw/atomic.rs:post",
            "raw/atomic.rs:collect",
        ],
    },
    Model {
        name: "async_against_close",
        check: wakeups::closing_waits_for_the_sender,
        weakenings: &["handoff/send_state.rs:send", "handoff/send_state.rs:close"],
    },
    Model { name: "writers_in_order", check: writers::every_byte_is_sent_in_order, weakenings: &[] },
    Model {
        name: "direct_write",
        check: writers::a_direct_write_does_not_overtake,
        weakenings: &["platform/unix/writers/outbox.rs:held", "platform/unix/writers/outbox.rs:release"],
    },
    Model { name: "writer_against_close", check: writers::closing_waits_for_the_writer, weakenings: &[] },
    Model {
        name: "writer_against_exit",
        check: writers::nothing_held_means_all_sent,
        weakenings: &["platform/unix/writers/outbox.rs:release"],
    },
    Model {
        name: "merged_send",
        check: wakeups::a_merged_send_is_seen,
        weakenings: &["handoff/send_state.rs:send", "handoff/send_state.rs:acknowledge"],
    },
];

/// Each run has a process of its own, because a failing model may abort.
fn holds(model: &Model, weakening: Option<&str>) -> (bool, String) {
    let program = env::current_exe().expect("the program has a path");
    let output = Command::new(program).arg(model.name).args(weakening).output().expect("the program starts");
    (output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let Some(name) = arguments.first() {
        let model = MODELS.iter().find(|model| model.name == name).expect("no model has that name");
        arguments.get(1).inspect(|function| weakening::choose(function));
        loom::model(model.check);
        return ExitCode::SUCCESS;
    }

    let (mut passed, mut failed) = (0, 0);
    for model in MODELS {
        for weakening in [None].into_iter().chain(model.weakenings.iter().copied().map(Some)) {
            let (held, errors) = holds(model, weakening);
            let is_right =
                if weakening.is_some() { !held && errors.contains(weakening::APPLIED) } else { held };
            let claim =
                weakening.map_or("holds".to_owned(), |function| format!("fails with {function} weakened"));
            println!("{} {} {claim}", if is_right { "ok" } else { "FAIL" }, model.name);
            if is_right {
                passed += 1;
            } else {
                failed += 1;
                eprint!("{errors}");
            }
        }
    }
    println!("{passed} passed, {failed} failed");
    ExitCode::from(u8::from(failed > 0))
}
