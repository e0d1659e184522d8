//! What a scrape holds.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use gyre_export::{Exporter, Jobs, Loop};

use crate::support::*;

const CALLBACKS: &str = "gyre_loop_callbacks_total{";

/// What `sum(increase(...))` makes of these scrapes, less its extrapolation.
fn increase(scrapes: &[Samples], prefix: &str) -> f64 {
    let names = BTreeSet::from_iter(scrapes.iter().flat_map(|it| it.starting(prefix)).map(|(name, _)| name));
    let of_series = |name: &String| -> f64 {
        let values = Vec::from_iter(scrapes.iter().filter_map(|scrape| scrape.0.get(name).copied()));
        values.windows(2).map(|pair| if pair[1] < pair[0] { pair[1] } else { pair[1] - pair[0] }).sum()
    };
    names.into_iter().map(of_series).sum()
}

/// A loop is scraped at each of `seen` callbacks, after a scrape without it, and ends at `last`.
fn counted_of_a_life(seen: &[u64], last: u64) -> f64 {
    let served = Served::new(&[]);
    let mut scrapes = vec![served.scrape()];
    for &callbacks in seen {
        served.set([a_loop(1, callbacks)]);
        scrapes.push(served.scrape());
    }
    served.set([]);
    served.exporter.loop_ended(&a_loop(1, last));
    scrapes.push(served.scrape());
    increase(&scrapes, CALLBACKS)
}

#[test]
fn a_life_is_counted_once_however_often_it_was_scraped() {
    assert_eq!(counted_of_a_life(&[], 1000), 1000.0);
    assert_eq!(counted_of_a_life(&[400], 1000), 1000.0);
    assert_eq!(counted_of_a_life(&[0, 400, 900], 1000), 1000.0);
}

#[test]
fn a_counter_that_seems_to_fall_is_no_restart() {
    assert_eq!(counted_of_a_life(&[0, 900, 899, 950], 949), 950.0);
}

#[test]
fn a_life_before_the_first_scrape_is_not_counted_when_it_ends() {
    let served = Served::new(&[]);
    served.set([a_loop(1, 1000)]);
    let before = served.scrape();
    served.set([]);
    served.exporter.loop_ended(&a_loop(1, 1003));
    assert_eq!(increase(&[before, served.scrape()], CALLBACKS), 3.0);
}

#[test]
fn a_loop_that_ends_during_a_scrape_is_shown_once() {
    let handle = Arc::new(OnceLock::<Exporter>::new());
    let shared = Arc::clone(&handle);
    let (address, exporter) = serve(&[], move || {
        shared.wait().loop_ended(&a_loop(1, 6));
        vec![a_loop(1, 5)]
    });
    handle.get_or_init(|| exporter);
    assert_eq!(scrape(address).sum(CALLBACKS), 6.0);
}

#[test]
fn every_figure_has_its_released_name() {
    let served = Served::new(&[]);
    let jobs = Jobs { queued: 11, running: 12, finished: 13, wait_time: 14 * SECOND, run_time: 15 * SECOND };
    served.set([Loop {
        number: 2,
        recent_delay: [1, 2, 3, 4, 5, 6, 7].map(|delay| delay * SECOND),
        recent_utilization: 0.25,
        active_time: 8 * SECOND,
        idle_time: 9 * SECOND,
        phase_times: std::array::from_fn(|phase| phase as u64 * SECOND),
        iterations: 10,
        stalls: 16,
        stall_time: 17 * SECOND,
        pool_threads: 18,
        file_lane_threads: 19,
        jobs: [Jobs::default(), jobs, Jobs::default(), Jobs::default()],
        ..a_loop(7, 20)
    }]);
    let samples = served.scrape();
    for (start, value) in [
        (r#"nodejs_eventloop_delay_min_seconds{loop="2""#, 1.0),
        (r#"nodejs_eventloop_delay_max_seconds{loop="2""#, 2.0),
        (r#"nodejs_eventloop_delay_mean_seconds{loop="2""#, 3.0),
        (r#"nodejs_eventloop_delay_stddev_seconds{loop="2""#, 4.0),
        (r#"nodejs_eventloop_delay_p50_seconds{loop="2""#, 5.0),
        (r#"nodejs_eventloop_delay_p90_seconds{loop="2""#, 6.0),
        (r#"nodejs_eventloop_delay_p99_seconds{loop="2""#, 7.0),
        (r#"nodejs_eventloop_utilization_ratio{loop="2""#, 0.25),
        (r#"nodejs_eventloop_time_seconds_total{loop="2",nodejs_eventloop_state="active""#, 8.0),
        (r#"nodejs_eventloop_time_seconds_total{loop="2",nodejs_eventloop_state="idle""#, 9.0),
        (r#"gyre_loop_phase_seconds_total{loop="2",phase="timers""#, 1.0),
        (r#"gyre_loop_iterations_total{loop="2""#, 10.0),
        (r#"gyre_pool_jobs_queued{kind="file",loop="2""#, 11.0),
        (r#"gyre_pool_jobs_running{kind="file",loop="2""#, 12.0),
        (r#"gyre_pool_jobs_finished_total{kind="file",loop="2""#, 13.0),
        (r#"gyre_pool_wait_seconds_total{kind="file",loop="2""#, 14.0),
        (r#"gyre_pool_run_seconds_total{kind="file",loop="2""#, 15.0),
        (r#"gyre_stalls_total{loop="2""#, 16.0),
        (r#"gyre_stall_seconds_total{loop="2""#, 17.0),
        (r#"gyre_pool_threads{lane="main",loop="2""#, 18.0),
        (r#"gyre_pool_threads{lane="file",loop="2""#, 19.0),
        (r#"gyre_loop_callbacks_total{loop="2""#, 20.0),
    ] {
        let series = format!(r#"{start},pid="7",program="node",script="server.js",thread="main"}}"#);
        assert_eq!(samples.0.get(&series), Some(&value), "{series}");
    }
    assert_eq!(samples.0[r#"gyre_stalls_total{loop="ended",pid="",program="",script="",thread=""}"#], 0.0);
    assert_eq!(samples.starting(r#"nodejs_eventloop_delay_max_seconds{loop="ended""#).count(), 0);
}

#[test]
fn the_histogram_adds_up_processes_and_outlives_them() {
    let served = Served::new(&[]);
    let with =
        |pid, delays: &[(u64, u64)]| Loop { delays: delays.iter().copied().collect(), ..a_loop(pid, 0) };
    let helper = Loop { is_auxiliary: true, ..with(3, &[(0, 1000)]) };
    served.set([with(1, &[(0, 90)]), with(2, &[(100 * MILLISECOND, 5)]), helper]);
    served.scrape();
    served.set([with(1, &[(0, 89), (60 * SECOND, 1)])]);
    served.exporter.loop_ended(&with(2, &[(100 * MILLISECOND, 10)]));

    let samples = served.scrape();
    let labels = r#"{program="node",script="server.js",thread="main""#;
    let up_to = |bound| samples.0[&format!(r#"gyre_loop_delay_seconds_bucket{labels},le="{bound}"}}"#)];
    assert_eq!(["0.001", "0.05", "0.1", "30", "+Inf"].map(up_to), [90.0, 90.0, 100.0, 100.0, 101.0]);
    assert_eq!(samples.sum("gyre_loop_delay_seconds_count"), 101.0);
    assert_eq!(samples.sum("gyre_loop_delay_seconds_sum"), 61.0);
}

#[test]
fn culprits_and_scripts_are_bounded_and_none_is_lost() {
    let served = Served::new(&[]);
    for index in 0..5000 {
        let name = format!("{index}{}", "x".repeat(1000));
        served.exporter.stall_ended(&a_stall(0, SECOND, &[&name]));
        served.exporter.loop_ended(&Loop {
            script: name,
            delays: [(0, 1)].into_iter().collect(),
            ..a_loop(index, 0)
        });
    }
    let samples = served.scrape();
    for (name, series) in [("gyre_culprit_stalls_total", 101), ("gyre_loop_delay_seconds_count", 65)] {
        assert_eq!((samples.starting(name).count(), samples.sum(name)), (series, 5000.0));
    }
    assert_eq!(samples.sum(r#"gyre_culprit_stall_seconds_total{cause="cpu",culprit="other""#), 4900.0);
    assert!(samples.0.keys().all(|series| series.len() < 400));
}

#[test]
fn text_in_a_label_stays_text() {
    let served = Served::new(&["note=a\"} 1\nup{\\"]);
    served.set([Loop { script: "é\"\n\x1b".into(), ..a_loop(1, 0) }, Loop { created_at: 1, ..a_loop(1, 0) }]);
    served.exporter.stall_ended(&a_stall(0, SECOND, &["\\\""]));
    let samples = served.scrape();
    assert!(samples.0.keys().all(|series| series.ends_with(r#",note="a\"} 1\nup{\\"}"#)), "{samples:?}");
    assert_eq!(
        samples
            .starting(r#"gyre_stalls_total{loop="0",pid="1",program="node",script="é\"\\n\\u{1b}""#)
            .count(),
        1
    );
    assert_eq!(
        samples.sum(r#"gyre_culprit_stalls_total{cause="cpu",culprit="\\\"",location="app.js:6""#),
        1.0
    );
}
