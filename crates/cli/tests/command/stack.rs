//! `gyre stack`.

use std::process::Command;

use crate::support::*;
use crate::{complete, run_subject, subject};

fn await_stack(pid: u32, parts: &[&str]) {
    let has_all =
        |(code, output): &(i32, String)| *code == 0 && parts.iter().all(|part| output.contains(part));
    eventually(|| complete(&mut gyre(["stack", &pid.to_string()])), has_all);
}

#[test]
fn it_says_what_keeps_an_idle_loop_alive() {
    let mut running = run_subject(&[], "idling");
    let program = running.ready_pid();
    await_stack(
        program,
        &["waiting for events", "listening on 127.0.0.1:", "and then every 20 ms", "stdin, pipe:"],
    );
    await_stack(running.pid(), &[&format!("descendants have loops too: subject[{program}]")]);
}

#[test]
fn it_shows_a_stuck_loop_whether_monitored_or_not() {
    for (setting, remark) in [("1", "in one timer callback for"), ("0", "It is not monitored")] {
        let stuck = Running::start(Command::new(subject()).arg("stuck").env("GYRE_MONITOR", setting));
        await_stack(stuck.pid(), &[remark, "waiting on read() in\n    wait_for_input", "block_on_input"]);
    }
    assert_eq!(
        complete(&mut gyre(["stack", "999999999"])),
        (125, "gyre: there is no process 999999999\n".into())
    );
}
