//! What the page holds.

use std::time::SystemTime;

use gyre_export::{Frame, HtmlReport, RunSummary, Stall};

use crate::support::*;

const WEEK: u64 = 7 * 24 * 3600 * SECOND;

fn run(duration: u64) -> RunSummary {
    RunSummary { duration, stall_threshold: 100 * MILLISECOND, loop_count: 1, ..RunSummary::default() }
}

fn page(stalls: impl IntoIterator<Item = Stall>, run: &RunSummary) -> String {
    let mut report = HtmlReport::new(SystemTime::UNIX_EPOCH);
    stalls.into_iter().for_each(|stall| report.record_stall(&stall));
    let page = report.render(run);
    assert!(!page.contains("NaN") && !page.contains("inf%"), "{page}");
    page
}

#[test]
fn an_empty_run_says_so() {
    assert!(page([], &RunSummary::default()).contains("No event loop was seen"));
    assert!(page([], &run(0)).contains("Nothing blocked a loop for 100 ms or more"));
}

#[test]
fn culprits_are_ranked_by_their_total() {
    let stalls =
        [(3, "once"), (2, "twice"), (2, "twice")].map(|(length, name)| a_stall(0, length * SECOND, &[name]));
    let page = page(stalls, &run(10 * SECOND));
    assert!(page.find("<code>twice").unwrap() < page.find("<code>once").unwrap());
    assert!(page.contains("<span>4.0 s</span><span>2</span><span>2.0 s</span>"));
}

#[test]
fn the_flame_graph_shares_a_stall_among_its_samples() {
    let runtime = Frame { function: "processTimers".into(), ..Frame::default() };
    let sample = |name, count| (vec![own(name), own("handle"), runtime.clone()], count);
    let stall =
        Stall { samples: vec![sample("parse", 3), sample("hash", 1)], ..a_stall(0, 4 * SECOND, &["parse"]) };
    let page = page([stall], &run(10 * SECOND));
    for title in
        ["handle app.js:6\n4.0 s, 100.0%", "parse app.js:6\n3.0 s, 75.0%", "hash app.js:6\n1.0 s, 25.0%"]
    {
        assert!(page.contains(title), "{title}");
    }
    assert!(!page.contains("processTimers"));
}

#[test]
fn a_week_of_stalls_makes_a_small_page_that_keeps_the_worst() {
    let stalls = (0..6000).map(|index| {
        let names = [index, index % 1000, index % 10].map(|number| format!("function{number}"));
        a_stall(index * (WEEK / 6000), 200 * MILLISECOND, &names.each_ref().map(String::as_str))
    });
    let mut report = HtmlReport::new(SystemTime::UNIX_EPOCH);
    for stall in stalls.chain([a_stall(WEEK - 3600 * SECOND, 600 * SECOND, &["theWorst"; 100_000])]) {
        let elapsed = stall.started_at.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_nanos();
        report.record_delay(elapsed as u64, 0);
        report.record_stall(&stall);
    }
    let page = report.render(&run(WEEK));
    assert!(page.len() < 500_000, "{} bytes", page.len());
    assert!(page.contains(">7 d<") && page.contains("and 5976 stalls in other functions"));
    assert!(
        page.contains("theWorst app.js:6\n10 min, computing")
            && page.contains("theWorst app.js:6\n10 min, 33.3%")
    );
    assert!(page.find("<summary class=culprit><span><code>theWorst") == page.find("<summary"));
}

#[test]
fn wild_figures_do_no_harm() {
    let stalls = [a_stall(u64::MAX, u64::MAX, &["a"]), a_stall(0, u64::MAX, &["b"]), a_stall(0, 0, &["c"])];
    assert!(page(stalls, &RunSummary { stall_threshold: 0, ..run(u64::MAX) }).contains("<code>c"));
}

#[test]
fn names_stay_text() {
    let name = "\"'></title><img src=x>&amp;\u{202e}";
    let frame = Frame { function: name.into(), file: name.into(), ..own("") };
    let (script, thread, system_call) = (name.into(), name.into(), Some(name.into()));
    let stall = Stall {
        script,
        thread,
        system_call,
        culprit: frame.clone(),
        stack: vec![frame],
        ..a_stall(0, SECOND, &[""])
    };
    let page = page([stall], &RunSummary { title: name.into(), advice: vec![name.into()], ..run(SECOND) });
    let escaped = r"&quot;&#x27;&gt;&lt;/title&gt;&lt;img src=x&gt;&amp;amp;\u{202e}";
    assert!(
        page.contains(escaped) && page.matches(escaped).count() == page.matches("src=x").count(),
        "{page}"
    );
}
