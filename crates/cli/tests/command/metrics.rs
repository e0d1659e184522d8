//! Serving /metrics.

use crate::run_subject;
use crate::support::*;

#[test]
fn a_stall_counts_while_it_goes_on() {
    let mut running =
        run_subject(&["--metrics", "127.0.0.1:0", "--label", "team=a b", "--ignore-startup"], "stuck");
    let address = running.metrics_address();
    running.line_with(&["is blocked"]);
    let metrics = get(&address, "/metrics");
    let max = greatest(&metrics, "nodejs_eventloop_delay_max_seconds{");
    assert!(max >= LEAST_DELAY_OF_A_STALL, "{metrics}");
    for statistic in ["min", "mean", "stddev", "p50", "p90", "p99"] {
        assert!(greatest(&metrics, &format!("nodejs_eventloop_delay_{statistic}_seconds{{")) <= max);
    }
    assert_has(&metrics, r#"team="a b""#);
    assert!(greatest(&metrics, "nodejs_eventloop_utilization_ratio{") > 0.0);
    assert!(
        greatest(&metrics, r#"nodejs_eventloop_time_seconds_total{loop="0",nodejs_eventloop_state="active""#)
            >= 0.1
    );
    assert_eq!(greatest(&metrics, r#"gyre_stalls_total{loop="0""#), 1.0);
    assert!(greatest(&get(&address, "/metrics"), "nodejs_eventloop_delay_max_seconds{") > max);
}

#[test]
fn a_loop_ends_when_its_process_becomes_another_program() {
    let mut running = run_subject(&["--metrics", "0"], "replaced");
    let address = running.metrics_address();
    running.type_in("echo\n");
    running.line_with(&["echo"]);
    let has_ended =
        |metrics: &String| metrics.contains(r#"loop="ended""#) && !metrics.contains(r#"loop="0""#);
    eventually(|| get(&address, "/metrics"), has_ended);
    assert_has(&running.finish().1, "1 loop in");
}

#[test]
fn nothing_listens_unless_asked() {
    let mut running = run_subject(&[], "stuck");
    running.line_with(&["is blocked"]);
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", running.pid())).unwrap();
    let targets: Vec<_> = descriptors.filter_map(|entry| entry.ok()?.path().read_link().ok()).collect();
    assert_has(&format!("{targets:?}"), "memfd:gyre-monitor");
    assert!(!format!("{targets:?}").contains("socket:"), "{targets:?}");
}
