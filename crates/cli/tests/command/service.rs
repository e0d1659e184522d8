//! The command as part of a service: watching, containers, and its own failures.

use std::process::Command;

use rustix::process::{Signal, geteuid};

use crate::support::*;
use crate::{complete, run_subject, subject};

fn children(parent: u32) -> Vec<u32> {
    let all =
        std::fs::read_dir("/proc").unwrap().filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok());
    let status = |pid: &u32| std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    all.filter(|pid| status(pid).contains(&format!("\nPPid:\t{parent}\n"))).collect()
}

/// The start of a command line that runs the rest in new namespaces, if this user may make them.
fn unshare(options: &str) -> Option<Vec<&str>> {
    let user = (!geteuid().is_root()).then_some("--map-root-user");
    let words = Vec::from_iter(["unshare", "--fork"].into_iter().chain(user).chain(options.split(' ')));
    let works =
        Command::new(words[0]).args(&words[1..]).arg("true").output().is_ok_and(|it| it.status.success());
    works.then_some(words).or_else(|| {
        eprintln!("skipped: unshare {options} is not allowed");
        None
    })
}

#[test]
fn watch_follows_a_supervisor_across_restarts() {
    let (directory, script) = (scratch("watch"), r#""$0" stuck; "$0" stuck"#);
    let mut supervisor =
        Running::start(Command::new("sh").args(["-c", script]).arg(subject()).env("GYRE_MONITOR", "1"));
    let mut command = gyre([
        "watch",
        "--all-warnings",
        "--ignore-startup",
        "--metrics",
        "0",
        "--events",
        "events",
        "--json",
        "report",
    ]);
    let mut watch = Running::start(command.arg(supervisor.pid().to_string()).current_dir(&directory));
    let address = watch.metrics_address();
    for _ in 0..2 {
        watch.line_with(&["    block_on_input"]);
        assert_eq!(greatest(&get(&address, "/metrics"), r#"gyre_stalls_total{loop="0""#), 1.0);
        supervisor.type_in("\n");
    }
    let (status, output) = watch.finish();
    assert!(status.success(), "{output}");
    let events = read_events(&directory.join("events"));
    assert_eq!(
        Vec::from_iter(events.iter().filter(|it| it["event"] == "end").map(|it| &it["finished"])),
        [true, true]
    );
    assert_eq!(read_json(&directory.join("report"))["loop_count"], 2);
}

#[test]
fn watch_has_a_threshold_of_its_own_and_reports_when_told_to_stop() {
    let mut program = Running::start(Command::new(subject()).arg("idling").env("GYRE_MONITOR", "1"));
    let pid = program.ready_pid();
    let mut watch =
        Running::start(&mut gyre(["watch", "--stall", "30ms", "--fail-on-stall", &pid.to_string()]));
    watch.line_with(&["watching process", "1 loop so far"]);
    signal(pid, Signal::STOP);
    watch.line_with(&["is blocked"]);
    signal(pid, Signal::CONT);
    signal(watch.pid(), Signal::TERM);
    let (status, output) = watch.finish();
    assert_has(&output, "of 30 ms or more");
    assert_eq!(status.code(), Some(123));
}

/// In a namespace of its own, so that it can find no process but this test's.
#[test]
fn watch_without_a_pid_finds_what_starts_later() {
    let Some(words) = unshare("--pid --mount-proc") else { return };
    let script = r#""$0" watch --all-warnings & read -r _; for _ in 1 2; do GYRE_MONITOR=1 "$1" stuck; done
        kill $!; wait $!"#;
    let mut command = Command::new(words[0]);
    let mut running = Running::start(
        command.args(&words[1..]).args(["sh", "-c", script]).arg(built("bin/gyre")).arg(subject()),
    );
    running.line_with(&["watching every monitored process; no loop is running yet"]);
    for _ in 0..2 {
        running.type_in("\n");
        running.line_with(&["    block_on_input"]);
    }
    let (status, output) = running.finish();
    assert!(status.success(), "{output}");
    assert_has(&output, "2 loops in");
}

#[test]
fn a_collector_that_was_stopped_still_reports() {
    let mut running = run_subject(&[], "idling");
    let program = running.ready_pid();
    children(running.pid()).into_iter().filter(|&it| it != program).for_each(|it| signal(it, Signal::STOP));
    assert_has(&running.finish().1, "1 loop in");
}

#[test]
fn a_program_that_drops_root_is_followed() {
    if !geteuid().is_root() {
        return eprintln!("skipped: only root can change user");
    }
    run_subject(&[], "unprivileged").line_with(&["    block_on_input"]);

    // Docker leaves this capability out. The callback can still be named.
    let mut command = Command::new("setpriv");
    command
        .arg("--bounding-set=-sys_ptrace")
        .arg(built("bin/gyre"))
        .arg("run")
        .arg(subject())
        .arg("unprivileged");
    let mut confined = Running::start(&mut command);
    confined.line_with(&["CAP_SYS_PTRACE"]);
    confined.line_with(&["is blocked", "in block_on_input (timer callback)"]);
}

#[test]
fn the_program_outlives_a_collector_that_is_killed() {
    let mut running = run_subject(&[], "idling");
    let program = running.ready_pid();
    let collector = children(running.pid()).into_iter().find(|&it| it != program).unwrap();
    signal(collector, Signal::KILL);
    running.line_with(&["monitoring has stopped", "SIGKILL"]);
    assert_eq!(children(running.pid()), [program]);
    assert!(running.finish().0.success());
}

#[test]
fn as_the_first_process_it_reaps_orphans() {
    let Some(words) = unshare("--pid --mount-proc") else { return };
    let script = r#"orphan=$(sleep 0.1 >/dev/null & echo $!); while [ -e "/proc/$orphan" ]; do sleep 0.05; done; exit 7"#;
    let mut command = Command::new(words[0]);
    assert_eq!(
        complete(command.args(&words[1..]).arg(built("bin/gyre")).args(["run", "sh", "-c", script])).0,
        7
    );
}

#[test]
fn children_in_other_namespaces_are_counted_rightly() {
    for options in ["--pid", "--pid --mount-proc", "--time --monotonic 86400", "--time --monotonic -5"] {
        let Some(words) = unshare(options) else { continue };
        let file = scratch("namespaces").join("report.json");
        // In a PID namespace both have the id 1.
        let script = r#"exec 3<&0; "$@" stuck <&3 & "$@" stuck; wait"#;
        let mut command = gyre(["run", "--all-warnings", "--ignore-startup", "--json"]);
        let mut running =
            Running::start(command.arg(&file).args(["sh", "-c", script, "sh"]).args(words).arg(subject()));
        (0..2).for_each(|_| _ = running.line_with(&["so far, waiting on"]));
        let (_, output) = running.finish();
        let report = read_json(&file);
        let [one, other] = &report["stall_events"].as_array().unwrap()[..] else {
            panic!("{options}: {output}")
        };
        assert!(one["pid"] != other["pid"] && is_in(one, "block_on_input"), "{options}: {output}");
        assert!(one["duration_ns"].as_u64() < report["duration_ns"].as_u64(), "{options}: {output}");
        assert!(
            report["totals"]["delay_ns"]["max"].as_u64() < report["duration_ns"].as_u64(),
            "{options}: {output}"
        );
    }
}
