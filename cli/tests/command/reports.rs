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
    running.line_with(&["gyre: subject[", "is blocked", "by block_on_input (timer callback, timers phase)"]);
    let (status, output) = running.finish();
    assert!(status.success());
    for part in ["was blocked for", "1 stall of 100 ms or more", "delay p50", "during block_on_input"] {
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
    running.line_with(&["block_on_input (never returned)"]);
    running.finish();
    let report = read_json(&file);
    assert_eq!([&report["signal"], &report["totals"]["stalls"]], [libc::SIGTERM, 1]);
    assert!(report["totals"]["delay_ns"]["max"].as_f64() >= Some(LEAST_DELAY_OF_A_STALL * 1e9));
}

#[test]
fn json_on_stdout_follows_what_was_written_there() {
    let folder = scratch("json-on-stdout");
    for name in ["-", "/dev/stdout"] {
        let mut log = File::create(folder.join("log")).unwrap();
        writeln!(log, "earlier").unwrap();
        let mut command = gyre(["run", "--json", name, "echo", "hello"]);
        assert!(command.current_dir(&folder).stdout(log).output().unwrap().status.success());
        let log = std::fs::read_to_string(folder.join("log")).unwrap();
        let report = log.strip_prefix("earlier\nhello\n").unwrap_or_else(|| panic!("{log}"));
        assert_eq!(serde_json::from_str::<Value>(report).unwrap()["command"], json!(["echo", "hello"]));
    }
    assert!(!folder.join("-").exists());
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
fn a_loop_that_is_late_without_a_long_callback_gets_a_warning() {
    run_subject(&[], "ticking").line_with(&["late: a run of shorter callbacks"]);
    run_subject(&[], "outside").line_with(&["late: it has work to do, but the program is outside uv_run"]);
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
    let (mut running, file) = run_with_json("many", "many");
    for last_of_batch in ["loop 700 ", "loop 1401 ", "loop 2102 "] {
        running.line_with(&[last_of_batch, "is blocked", "end_of_batch"]);
        // Its first warning may come from a look that had already passed the pages before it.
        running.line_with(&[last_of_batch, "is blocked", "end_of_batch"]);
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
    assert_has(&output.replace("\n    ", " "), "Raise UV_THREADPOOL_SIZE from 1");
}

#[test]
fn names_stay_text() {
    let (folder, name) = (scratch("names"), "a\"\\\x1b[2J\n) Z");
    let (program, file) = (folder.join(name), folder.join("report.json"));
    std::fs::hard_link(subject(), &program).unwrap();
    let mut running =
        Running::start(gyre(["run", "--metrics", "0", "--json"]).arg(&file).arg(program).arg("stuck"));
    let address = running.metrics_address();
    running.line_with(&[r#"a"\\u{1b}[2J\n) Z["#, "is blocked", "block_on_input"]);
    assert_has(&get(&address, "/metrics"), r#"program="a\"\\\\u{1b}[2J\\n) Z""#);
    let (_, seen_by_top) = complete(&mut gyre(["top", &running.pid().to_string()]));
    assert_has(&seen_by_top, r"\u{1b}[2J");
    assert!(!(running.finish().1 + &seen_by_top).contains('\x1b'));
    assert_eq!(read_json(&file)["loops"][0]["program"], name);
}
