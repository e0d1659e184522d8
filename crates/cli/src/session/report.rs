//! What is printed when the program has ended.

use super::advice::advice;
use crate::collector::{Culprit, Summary};
use crate::frames;
use crate::symbols::Names;
use crate::text::{counted, duration, percent, printable, table};

const MOST_LOOPS: usize = 8;
const MOST_CULPRITS: usize = 10;
const MOST_CALLBACKS: usize = 5;
const MOST_POOL_FUNCTIONS: usize = 5;
const ADVICE_WIDTH: usize = 96;

pub fn render(summary: &Summary, names: &mut Names) -> String {
    let heading = format!(
        "\ngyre: {} in {}, with {} of {} or more\n",
        counted(summary.loop_count, "loop"),
        duration(summary.duration),
        counted(summary.totals.stalls, "stall"),
        duration(summary.stall_threshold),
    );
    let advice = advice(summary).iter().flat_map(|advice| bullet(&printable(advice))).collect();
    let sections = [culprits(summary), loops(summary), callbacks(summary, names), pool(summary), advice];
    let paragraphs = sections.iter().filter(|lines| !lines.is_empty());
    paragraphs.fold(heading, |report, lines| report + "\n  " + &lines.join("\n  ") + "\n")
}

fn culprits(summary: &Summary) -> Vec<String> {
    let rows = summary.culprits.iter().take(MOST_CULPRITS).map(|Culprit { count, total_time, longest }| {
        let call = longest.cause.system_call().map(|call| format!(" in {call}")).unwrap_or_default();
        let remark = if longest.is_over { "" } else { " (never returned)" };
        [
            duration(*total_time),
            count.to_string(),
            duration(longest.duration),
            format!("{}{call}", longest.cause.name()),
            format!("{}{remark}", longest.culprit.function),
            frames::place(&longest.culprit).unwrap_or_default(),
        ]
    });
    let mut lines = unless_empty(table([">Blocked", ">stalls", ">longest", "cause", "culprit", ""], rows));
    let hidden = summary.culprits.len().saturating_sub(MOST_CULPRITS);
    lines.extend((hidden != 0).then(|| format!("and {}", counted(hidden as u64, "lesser culprit"))));
    lines
}

fn loops(summary: &Summary) -> Vec<String> {
    let shown = summary.loops.iter().take_while(|it| it.is_notable()).count().clamp(1, MOST_LOOPS);
    let rows = summary.loops.iter().take(shown).map(|reading| {
        let (totals, delays) = (&reading.totals, &reading.totals.delays);
        let [p50, p90, p99] = [50, 90, 99].map(|rank| duration(delays.percentile(rank)));
        let (id, thread, max) =
            (reading.id.on_thread("main"), reading.thread_name.clone(), duration(delays.max()));
        [id, thread, p50, p90, p99, max, percent(totals.utilisation()), totals.stalls.to_string()]
    });
    let mut lines =
        table(["Loop", "thread", ">delay p50", ">p90", ">p99", ">max", ">utilisation", ">stalls"], rows);
    let hidden = summary.loop_count.saturating_sub(shown as u64);
    lines.extend((hidden != 0).then(|| format!("and {}", counted(hidden, "quieter loop"))));
    lines
}

/// Only where there is no culprit, and not for Node, whose callbacks are its own C++ entry points.
fn callbacks(summary: &Summary, names: &mut Names) -> Vec<String> {
    if !summary.culprits.is_empty() || summary.loops.iter().all(|it| it.is_node) {
        return Vec::new();
    }
    let rows = summary.worst.iter().take(MOST_CALLBACKS).map(|calls| {
        let name = names.of(&calls.function) + if calls.has_returned { "" } else { " (never returned)" };
        [
            duration(calls.longest),
            calls.count.to_string(),
            duration(calls.total_time),
            calls.subject.into(),
            name,
        ]
    });
    unless_empty(table([">Longest", ">slow calls", ">total", "type", "callback"], rows))
}

fn pool(summary: &Summary) -> Vec<String> {
    let rows = summary.totals.jobs_by_kind().filter(|(_, jobs)| jobs.is_used()).map(|(kind, jobs)| {
        let [mean_wait, longest_wait, mean_run, longest_run] =
            [jobs.mean_wait(), jobs.longest_wait, jobs.mean_run(), jobs.longest_run].map(duration);
        [kind.into(), jobs.finished.to_string(), mean_wait, longest_wait, mean_run, longest_run]
    });
    let headings = ["Pool jobs", ">finished", ">mean wait", ">longest", ">mean run", ">longest"];
    let mut lines = unless_empty(table(headings, rows));
    let users = summary.loops.iter().filter(|it| it.totals.all_jobs().is_used());
    lines.extend(users.max_by_key(|it| it.totals.all_jobs().run_time).map(|it| {
        let threads = counted(it.all_pool_threads(), "thread");
        printable(&format!("{} kept its pool of {threads} {} busy", it.who(), percent(it.pool_saturation())))
    }));
    let fillers = summary.pool_fillers.shares().take(MOST_POOL_FUNCTIONS);
    let rows = fillers
        .map(|(it, share)| [percent(share), it.function.clone(), frames::place(it).unwrap_or_default()]);
    let fillers = table([">", "", ""], rows).split_off(1);
    lines.extend((!fillers.is_empty()).then(|| "While jobs waited, its threads were running".into()));
    lines.extend(fillers.iter().map(|line| format!("  {line}")));
    lines
}

fn unless_empty(table: Vec<String>) -> Vec<String> {
    if table.len() > 1 { table } else { Vec::new() }
}

fn bullet(text: &str) -> Vec<String> {
    let mut lines = vec![String::from("*")];
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < ADVICE_WIDTH => line.extend([" ", word]),
            _ => lines.push(format!("  {word}")),
        }
    }
    lines
}
