//! Warnings while the program runs, and the report at its end.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use gyre_page::DEFAULT_RESOLUTION;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;
use crate::{complete, run_subject, subject};

fn run_with_json(mode: &str, test: &str) -> (Running, PathBuf) {
    let file = scratch(test).join("report.json");
    (run_subject(&["--json", file.to_str().unwrap()], mode), file)
}

fn callback<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut all = report["worst_callbacks"].as_array().unwrap().iter();
    all.find(|it| it["function"] == name).unwrap_or_else(|| panic!("{name} is not in {report:#}"))
}

#[test]
fn a_stall_is_named_while_it_goes_on_and_after() {
    let (mut running, file) = run_with_json("stuck", "stall");
    running.line_with(&["gyre: subject[", "] is blocked, ", " so far, waiting on read() in"]);
    running.line_with(&["    wait_for_input ", "subject.c:"]);
    running.line_with(&["    block_on_input ", "subject.c:"]);
    let (status, output) = running.finish();
    assert!(status.success());
    for part in [
        "was blocked for",
        "1 stall of 100 ms or more",
        "delay p50",
        "blocked in read",
        "Use an asynchronous",
    ] {
        assert_has(&output, part);
    }
    let report = read_json(&file);
    let (call, first) = (callback(&report, "block_on_input"), &report["loops"][0]);
    assert_eq!(
        [&call["returned"], &call["slow_calls"], &call["type"]],
        [&json!(true), &json!(1), &json!("timer")]
    );
    assert_eq!(
        [&report["exit_code"], &first["stalls"], &first["thread"]],
        [&json!(0), &json!(1), &json!("main")]
    );
    let [event] = &report["stall_events"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!(
        [&event["cause"], &event["system_call"], &event["thread"], &event["kind"]],
        ["blocked", "read", "main", "callback"]
    );
    assert_eq!([&event["pid"], &event["duration_ns"]], [&first["pid"], &first["stall_ns"]]);
    let age = humantime::parse_rfc3339(event["started_at"].as_str().unwrap()).unwrap().elapsed().unwrap();
    assert!(age.as_secs() < 600 && age.as_nanos() >= event["duration_ns"].as_u64().unwrap().into());
    assert!(call["longest_ns"].as_u64() >= Some(100_000_000));
    assert!(
        first["delay_ns"]["max"].as_u64().map(|max| max + DEFAULT_RESOLUTION) >= call["longest_ns"].as_u64()
    );
}

#[test]
fn a_stall_that_never_ends_is_in_the_report() {
    let (mut running, file) = run_with_json("stuck", "killed");
    running.line_with(&["is blocked"]);
    signal(running.pid(), Signal::TERM);
    running.line_with(&["wait_for_input (never returned)"]);
    running.finish();
    let report = read_json(&file);
    assert_eq!([&report["signal"], &report["totals"]["stalls"]], [libc::SIGTERM, 1]);
    assert!(report["totals"]["delay_ns"]["max"].as_f64() >= Some(LEAST_DELAY_OF_A_STALL * 1e9));
}

#[test]
fn json_on_stdout_follows_what_was_written_there() {
    let directory = scratch("json-on-stdout");
    for name in ["-", "/dev/stdout"] {
        let mut log = File::create(directory.join("log")).unwrap();
        writeln!(log, "earlier").unwrap();
        let mut command = gyre(["run", "--json", name, "echo", "hello"]);
        assert!(command.current_dir(&directory).stdout(log).output().unwrap().status.success());
        let log = std::fs::read_to_string(directory.join("log")).unwrap();
        let report = log.strip_prefix("earlier\nhello\n").unwrap_or_else(|| panic!("{log}"));
        assert_eq!(serde_json::from_str::<Value>(report).unwrap()["command"], json!(["echo", "hello"]));
    }
    assert!(!directory.join("-").exists());
}

#[test]
fn a_longer_earlier_report_is_replaced() {
    let file = scratch("replaced").join("report.json");
    std::fs::write(&file, "earlier".repeat(10_000)).unwrap();
    complete(gyre(["run", "--json"]).arg(&file).arg("true"));
    assert_eq!(read_json(&file)["exit_code"], 0);
}

#[test]
fn the_threshold_decides_what_is_a_stall() {
    assert_has(&run_subject(&["--stall", "20 MS"], "napping").finish().1, "1 stall of 20 ms or more");
    let (_, output) = run_subject(&["--stall", "1h"], "napping").finish();
    assert_has(&output, "0 stalls of 60 min or more");
    assert!(!output.contains("blocked"), "{output}");
}

#[test]
fn what_is_not_one_long_callback_is_reported_too() {
    let mut ticking = run_subject(&[], "ticking");
    ticking.line_with(&["is blocked", "by a run of short callbacks"]);
    ticking.line_with(&["    tick_again"]);
    let mut starting = run_subject(&[], "starting");
    starting.line_with(&["is blocked", "at start-up"]);
    starting.line_with(&["    starting"]);
    assert_has(&starting.finish().1, "--ignore-startup leaves it out");
    run_subject(&[], "outside").line_with(&["late: it has work to do, but the program is outside uv_run"]);
}

#[test]
fn a_loop_that_is_never_run_is_no_endless_start_up() {
    let mut running = run_subject(&["--all-warnings"], "spare");
    running.line_with(&["    block_on_input"]);
    running.line_with(&["is blocked"]);
    let output = running.finish().1;
    assert!(!output.contains("never returned"), "{output}");
}

#[test]
fn a_stopped_thread_is_getting_no_cpu() {
    let mut running = run_subject(&["--all-warnings"], "idling");
    let program = running.ready_pid();
    signal(program, Signal::STOP);
    running.line_with(&["is blocked", "getting no CPU"]);
    signal(program, Signal::CONT);
    running.line_with(&["was blocked", "getting no CPU"]);
    assert_has(&running.finish().1, "machine's load");
}

#[test]
fn without_stacks_the_callback_is_named() {
    run_subject(&["--no-stacks"], "stuck")
        .line_with(&["waiting on read() in block_on_input (timer callback)"]);
}

#[test]
fn a_refusal_of_ptrace_is_explained_once() {
    let mut command = std::process::Command::new(subject());
    command
        .arg("sandbox")
        .arg(built("bin/gyre"))
        .args(["run", "--all-warnings"])
        .arg(subject())
        .arg("repeating");
    let (_, output) = complete(&mut command);
    assert_eq!(output.matches("--cap-add SYS_PTRACE").count(), 1, "{output}");
    assert_has(&output, "in nap (timer callback)");
}

#[test]
fn repeats_are_folded() {
    let warnings = |options| run_subject(options, "repeating").finish().1.matches("was blocked").count();
    assert!(warnings(&["--all-warnings"]) >= 5);
    assert!((1..5).contains(&warnings(&[])));
}

#[test]
fn exiting_is_no_stall() {
    assert_has(&run_subject(&["--stall", "300ms", "--ignore-startup"], "exiting").finish().1, " 0 stalls");
}

#[test]
fn the_page_names_the_culprit() {
    let file = scratch("html").join("report.html");
    let mut running = run_subject(&["--html", file.to_str().unwrap()], "stuck");
    running.line_with(&["    block_on_input"]);
    running.finish();
    assert_has(&std::fs::read_to_string(file).unwrap(), "block_on_input");
}

#[test]
fn threads_and_child_processes_show_up() {
    let (running, file) = run_with_json("family", "family");
    running.finish();
    let report = read_json(&file);
    let [one, other] = &report["loops"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert!(one["pid"] != other["pid"] && one["thread"] != other["thread"]);
    assert_eq!(callback(&report, "nap")["slow_calls"], 2);
}

#[test]
fn pages_are_used_again() {
    let file = scratch("many").join("report.json");
    let mut running = run_subject(&["--all-warnings", "--json", file.to_str().unwrap()], "many");
    for _ in 0..3 {
        running.line_with(&["    end_of_batch"]);
        // Its first warning may come from a look that had already passed the pages before it.
        running.line_with(&["is blocked"]);
        running.type_in("\n");
    }
    running.finish();
    let report = read_json(&file);
    assert_eq!([&report["loop_count"], &report["loops_missed"]], [2103, 0]);
}

#[test]
fn a_saturated_pool_gets_advice() {
    let (_, output) = complete(gyre(["run"]).arg(subject()).arg("pool").env("UV_THREADPOOL_SIZE", "1"));
    assert_has(&output, "kept its pool of 1 thread");
    assert_has(&output, "100%  sleep_on_pool");
    assert_has(
        &output.replace("\n    ", " "),
        "mostly behind sleep_on_pool. Raise UV_THREADPOOL_SIZE from 1",
    );
}

#[test]
fn names_stay_text() {
    let (directory, name) = (scratch("names"), "a\"\\\x1b[2J\n) Z");
    let (program, file) = (directory.join(name), directory.join("report.json"));
    std::fs::hard_link(subject(), &program).unwrap();
    let mut running =
        Running::start(gyre(["run", "--metrics", "0", "--json"]).arg(&file).arg(program).arg("stuck"));
    let address = running.metrics_address();
    running.line_with(&[r#"a"\\u{1b}[2J\n) Z["#, "is blocked"]);
    assert_has(&get(&address, "/metrics"), r#"program="a\"\\\\u{1b}[2J\\n) Z""#);
    let (_, seen_by_top) = complete(&mut gyre(["top", &running.pid().to_string()]));
    assert_has(&seen_by_top, r"\u{1b}[2J");
    assert!(!(running.finish().1 + &seen_by_top).contains('\x1b'));
    assert_eq!(read_json(&file)["loops"][0]["program"], name);
}
