//! Serving /metrics.

use std::net::TcpStream;

use crate::run_subject;
use crate::support::*;

#[test]
fn a_stall_counts_while_it_goes_on() {
    let mut running = run_subject(&["--metrics", "127.0.0.1:0"], "stuck");
    let address = running.metrics_address();
    running.line_with(&["is blocked"]);
    let metrics = get(&address, "/metrics");
    let max = greatest(&metrics, "nodejs_eventloop_delay_max_seconds{");
    assert!(max >= LEAST_DELAY_OF_A_STALL, "{metrics}");
    for statistic in ["min", "mean", "stddev", "p50", "p90", "p99"] {
        assert!(greatest(&metrics, &format!("nodejs_eventloop_delay_{statistic}_seconds{{")) <= max);
    }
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
    let has_ended = |metrics: &String| greatest(metrics, r#"gyre_loop_callbacks_total{loop="ended""#) == 1.0;
    assert!(!eventually(|| get(&address, "/metrics"), has_ended).contains(r#"loop="0""#));
}

#[test]
fn odd_clients_get_answers_and_hold_up_nobody() {
    let mut running = run_subject(&["--metrics", "0"], "stuck");
    let address = running.metrics_address();
    let _silent = TcpStream::connect(&address).unwrap();
    for (request, status) in [
        ("GET /metrics?a=b HTTP/1.1\r\nContent-Length: 999999999999999\r\n\r\n", "200"),
        ("GET / HTTP/1.1\r\n\r\n", "404"),
        ("POST /metrics HTTP/1.1\r\n\r\n", "405"),
        ("\0\r\n\r\n", "400"),
    ] {
        assert_has(&exchange(&address, request), &format!("HTTP/1.1 {status} "));
    }
    assert!(exchange(&address, "HEAD /metrics HTTP/1.1\r\n\r\n").ends_with("\r\n\r\n"));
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
