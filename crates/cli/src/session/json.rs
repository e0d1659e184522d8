//! The report as JSON. Times are in nanoseconds.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::advice::advice;
use crate::collector::{Culprit, Summary};
use crate::figures::{Calls, Jobs, Reading, Totals};
use crate::frames;
use crate::stall::Stall;
use crate::symbols::Names;

/// `more` is an object with further keys.
pub fn render(summary: &Summary, more: &Value, names: &mut Names) -> String {
    let pool_function = |(frame, share)| {
        let mut function = frames::json(frame);
        function["share"] = json!(share);
        function
    };
    let figures = json!({
        "duration_ns": summary.duration,
        "stall_threshold_ns": summary.stall_threshold,
        "loop_count": summary.loop_count,
        "loops_missed": summary.loops_missed,
        "loops": Value::from_iter(summary.loops.iter().map(one_loop)),
        "background_loops": Value::from_iter(summary.background_loops.iter().map(one_loop)),
        "totals": totals(&summary.totals),
        "worst_callbacks": Value::from_iter(summary.worst.iter().map(|calls| callback(calls, names))),
        "culprits": Value::from_iter(summary.culprits.iter().map(culprit)),
        "pool_functions": Value::from_iter(summary.pool_fillers.shares().map(pool_function)),
        "advice": advice(summary),
    });
    let mut stalls = Vec::from_iter(&summary.stalls);
    stalls.sort_by_key(|stall| stall.started_at);
    let keys = [more, &figures].into_iter().filter_map(Value::as_object).flatten();
    let report = keys
        .map(|(key, value)| (key.as_str(), Part::Ready(value)))
        .chain([("stall_events", Part::Stalls(stalls))]);
    serde_json::to_string_pretty(&std::collections::BTreeMap::from_iter(report)).unwrap_or_default() + "\n"
}

enum Part<'a> {
    Ready(&'a Value),
    /// As values all at once, their stacks would take many times the memory of the text.
    Stalls(Vec<&'a Stall>),
}

impl Serialize for Part<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Ready(value) => value.serialize(serializer),
            Self::Stalls(stalls) => serializer.collect_seq(stalls.iter().map(|stall| stall.json())),
        }
    }
}

fn culprit(Culprit { count, total_time, longest }: &Culprit) -> Value {
    let mut all = frames::json(&longest.culprit);
    all["cause"] = json!(longest.cause.name());
    all["stalls"] = json!(count);
    all["total_ns"] = json!(total_time);
    all["longest_ns"] = json!(longest.duration);
    all
}

fn one_loop(reading: &Reading) -> Value {
    let mut all = totals(&reading.totals);
    all["program"] = json!(reading.id.program);
    all["pid"] = json!(reading.id.pid);
    all["loop"] = json!(reading.id.number);
    all["thread"] = json!(reading.thread());
    all["script"] = json!(reading.id.name());
    all["thread_name"] = json!(reading.thread_name);
    all["role"] = json!(reading.role.name());
    all["pool"] = json!({
        "threads": reading.pool_threads,
        "file_lane_threads": reading.file_lane_threads,
        "steals": reading.pool_steals,
        "saturation": reading.pool_saturation(),
    });
    all
}

fn totals(totals: &Totals) -> Value {
    json!({
        "delay_ns": Value::from_iter(totals.delays.statistics()),
        "delay_samples": totals.delays.count(),
        "utilization": totals.utilisation(),
        "active_ns": totals.active_time(),
        "idle_ns": totals.idle_time(),
        "sending_ns": totals.sending_time,
        "phase_ns": Value::from_iter(totals.phases()),
        "iterations": totals.iterations,
        "callbacks": totals.callbacks,
        "stalls": totals.stalls,
        "stall_ns": totals.stall_time,
        "jobs": Value::from_iter(totals.jobs_by_kind().map(|(kind, it)| (kind, jobs(&it)))),
    })
}

fn jobs(jobs: &Jobs) -> Value {
    json!({
        "queued": jobs.queued,
        "running": jobs.running,
        "finished": jobs.finished,
        "wait_ns": jobs.wait_time,
        "longest_wait_ns": jobs.longest_wait,
        "run_ns": jobs.run_time,
        "longest_run_ns": jobs.longest_run,
    })
}

fn callback(calls: &Calls, names: &mut Names) -> Value {
    json!({
        "function": names.of(&calls.function),
        "file": calls.function.file.to_string_lossy(),
        "address": format!("{:#x}", calls.function.address()),
        "type": calls.subject,
        "phase": calls.phase,
        "slow_calls": calls.count,
        "total_ns": calls.total_time,
        "longest_ns": calls.longest,
        "returned": calls.has_returned,
    })
}
