//! Our figures as the plain data that metrics, OTLP and the HTML page are made from.

use std::sync::Arc;

use gyre_export as plain;
use gyre_stacks::{Frame, Origin};

use super::advice::advice;
use crate::collector::Summary;
use crate::figures::{Reading, Totals};
use crate::frames::short_path;
use crate::stall::Stall;

pub fn one_loop(reading: &Reading, recent: &Totals, blocked_for: u64) -> plain::Loop {
    let Reading { id, totals, .. } = reading;
    plain::Loop {
        pid: id.pid,
        number: id.number,
        created_at: id.created_at,
        program: id.program.clone(),
        script: id.script.clone(),
        is_on_main_thread: reading.is_on_main_thread,
        active_time: totals.active_time(),
        idle_time: totals.idle_time(),
        phase_times: totals.phase_times,
        iterations: totals.iterations,
        callbacks: totals.callbacks,
        stalls: totals.stalls,
        stall_time: totals.stall_time,
        jobs: totals.jobs.map(|it| plain::Jobs {
            queued: it.queued,
            running: it.running,
            finished: it.finished,
            wait_time: it.wait_time,
            run_time: it.run_time,
        }),
        delays: totals.delays.buckets().collect(),
        recent_delay: recent.delays.statistics().map(|(_, delay)| delay),
        recent_utilization: recent.utilisation(),
        blocked_for,
        pool_threads: reading.pool_threads,
        file_lane_threads: reading.file_lane_threads,
        is_auxiliary: false,
    }
}

pub fn stall(stall: &Stall) -> plain::Stall {
    let frames = |stack: &[Arc<Frame>]| stack.iter().map(|it| frame(it)).collect();
    plain::Stall {
        started_at: stall.started_at,
        duration: stall.duration,
        pid: stall.id.pid,
        program: stall.id.program.clone(),
        script: stall.id.script.clone(),
        thread: stall.thread.clone(),
        cause: stall.cause.name(),
        system_call: stall.cause.system_call(),
        culprit: frame(&stall.culprit),
        stack: frames(&stall.stack),
        samples: stall.samples.iter().map(|(stack, weight)| (frames(stack), *weight)).collect(),
    }
}

fn frame(frame: &Frame) -> plain::Frame {
    plain::Frame {
        function: frame.function.clone(),
        file: frame.file.as_deref().map(short_path).unwrap_or_default(),
        line: frame.line,
        is_own: frame.origin == Origin::Program,
    }
}

pub fn run(summary: &Summary, title: String) -> plain::RunSummary {
    plain::RunSummary {
        title,
        duration: summary.duration,
        stall_threshold: summary.stall_threshold,
        loop_count: summary.loop_count,
        delay_p99: summary.totals.delays.percentile(99),
        delay_max: summary.totals.delays.max(),
        utilization: summary.totals.utilisation(),
        advice: advice(summary),
    }
}
