//! The command stands in for the program before signals and the terminal.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rustix::process::Signal;

use crate::support::*;
use crate::{run_subject, subject};

/// The program's id and the command's.
fn await_ready(running: &mut Running) -> (u32, u32) {
    let line = running.line_with(&["ready"]);
    let pids: Vec<u32> = line.split_whitespace().skip(1).map(|pid| pid.parse().unwrap()).collect();
    (pids[0], pids[1])
}

/// A process that has gone counts as a zombie.
fn await_state(pid: u32, state: &str) {
    let status = || std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or(") Z".into());
    eventually(status, |status| status.contains(&format!(") {state}")));
}

fn start_on_terminal() -> Running {
    let mut command = Command::new(subject());
    Running::start(command.arg("terminal").arg(built("bin/gyre")).arg("run").arg(subject()).arg("signals"))
}

#[test]
fn signals_reach_the_program_and_its_death_is_ours() {
    let mut running = run_subject(&[], "signals");
    await_ready(&mut running);
    for sent in [Signal::HUP, Signal::INT, Signal::QUIT, Signal::USR1, Signal::USR2, Signal::WINCH] {
        signal(running.pid(), sent);
        assert_eq!(running.line_with(&["got"]), format!("got {}.", sent.as_raw()));
    }
    signal(running.pid(), Signal::TERM);
    let (status, output) = running.finish();
    assert_eq!(status.signal(), Some(libc::SIGTERM));
    assert_has(&output, "never ran a loop");
}

#[test]
fn signals_that_the_runtime_treats_specially_kill_us_too() {
    for (name, number) in [("SEGV", libc::SIGSEGV), ("PIPE", libc::SIGPIPE), ("KILL", libc::SIGKILL)] {
        let script = format!("ulimit -c 0; kill -{name} $$");
        let (status, _) = Running::start(&mut gyre(["run", "sh", "-c", &script])).finish();
        assert_eq!((status.signal(), status.core_dumped()), (Some(number), false));
    }
}

#[test]
fn the_program_starts_with_the_mask_and_dispositions_it_would_have_had() {
    let show = "grep -E '^Sig(Blk|Ign)' /proc/self/status";
    for preparation in ["", "trap '' HUP PIPE;"] {
        let [direct, through] = ["", r#""$0" run"#].map(|wrapper| {
            let script = format!("{preparation} exec {wrapper} {show}");
            Command::new("sh").args(["-c", &script]).arg(built("bin/gyre")).output().unwrap().stdout
        });
        assert!(direct.starts_with(b"SigBlk"));
        assert_eq!(String::from_utf8(through), String::from_utf8(direct));
    }
}

#[test]
fn the_program_dies_if_we_are_killed() {
    let mut running = run_subject(&[], "signals");
    let (program, command) = await_ready(&mut running);
    signal(command, Signal::KILL);
    await_state(program, "Z");
}

#[test]
fn we_stop_and_continue_with_the_program() {
    let mut running = run_subject(&[], "signals");
    let (program, command) = await_ready(&mut running);
    for told in [command, program] {
        signal(told, Signal::TSTP);
        [program, command].into_iter().for_each(|pid| await_state(pid, "T"));
        signal(command, Signal::CONT);
        signal(command, Signal::USR1);
        running.line_with(&["got"]);
    }
}

#[test]
fn a_debugger_can_pause_the_program_alone() {
    let mut running = run_subject(&[], "signals");
    let (program, command) = await_ready(&mut running);
    signal(program, Signal::STOP);
    await_state(program, "T");
    signal(program, Signal::CONT);
    signal(command, Signal::USR1);
    running.line_with(&["got"]);
}

#[test]
fn control_c_arrives_once() {
    let mut terminal = start_on_terminal();
    let (_, command) = await_ready(&mut terminal);
    // Held back, so that a second SIGINT could not merge with the first.
    signal(command, Signal::STOP);
    await_state(command, "T");
    terminal.type_in("\x03");
    terminal.line_with(&["got 2."]);
    signal(command, Signal::CONT);
    signal(command, Signal::USR1);
    assert_has(&terminal.line_with(&["got"]), &format!("got {}.", libc::SIGUSR1));
    signal(command, Signal::TERM);
}

#[test]
fn a_hang_up_that_only_we_are_told_of_is_passed_on() {
    let mut command = Command::new(subject());
    command.arg("terminal").arg(built("bin/gyre")).args([
        "run",
        "sh",
        "-c",
        "echo ready $$ $PPID; exec sleep 100",
    ]);
    let mut terminal = Running::start(&mut command);
    let (program, _) = await_ready(&mut terminal);
    terminal.finish();
    await_state(program, "Z");
}
