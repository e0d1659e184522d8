//! The report as JSON. Times are in nanoseconds.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use serde_json::{Value, json};

use super::advice::advice;
use super::collector::Summary;
use super::preload::Refusal;
use crate::figures::{Calls, Jobs, Reading, Totals};
use crate::options::RunOptions;
use crate::symbols::Names;

pub fn render(
    options: &RunOptions,
    status: ExitStatus,
    summary: &Summary,
    refusals: &[Refusal],
    names: &mut Names,
) -> String {
    let command = std::iter::once(&options.program).chain(&options.arguments);
    let report = json!({
        "command": Value::from_iter(command.map(|word| word.to_string_lossy())),
        "exit_code": status.code(),
        "signal": status.signal(),
        "duration_ns": summary.duration,
        "stall_threshold_ns": summary.stall_threshold,
        "loop_count": summary.loop_count,
        "loops_missed": summary.loops_missed,
        "loops": Value::from_iter(summary.loops.iter().map(one_loop)),
        "totals": totals(&summary.totals),
        "worst_callbacks": Value::from_iter(summary.worst.iter().map(|calls| callback(calls, names))),
        "refusals": Value::from_iter(refusals.iter().map(Refusal::json)),
        "advice": advice(summary, names),
    });
    format!("{report:#}\n")
}

fn one_loop(reading: &Reading) -> Value {
    let mut all = totals(&reading.totals);
    all["program"] = json!(reading.id.program);
    all["pid"] = json!(reading.id.pid);
    all["loop"] = json!(reading.id.number);
    all["thread"] = json!(reading.thread());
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
        "address": format!("{:#x}", calls.function.address),
        "type": calls.subject,
        "phase": calls.phase,
        "slow_calls": calls.count,
        "total_ns": calls.total_time,
        "longest_ns": calls.longest,
        "returned": calls.has_returned,
    })
}
