//! Utilisation, time per phase, and the pool's times by kind of job.

use std::sync::atomic::Ordering::Relaxed;

use gyre_page::JobMeter;

use super::Monitor;
use crate::abi::*;
use crate::engine::Loop;
use crate::raw::Ptr;
use crate::sys::clock;

pub fn set_statistics_enabled(event_loop: Ptr<Loop>, enabled: bool) -> Result<()> {
    let monitor = Monitor::of(event_loop)?;
    monitor.reconfigure(|| monitor.wants_statistics.set(enabled));
    Ok(())
}

pub fn loop_statistics(event_loop: Ptr<Loop>) -> Result<gyre_loop_stats_t> {
    let monitor = Monitor::of(event_loop)?;
    let figures = monitor.figures();
    let mut statistics = gyre_loop_stats_t {
        iterations: figures.iterations.get(),
        callbacks: figures.callbacks.get(),
        ..Default::default()
    };
    for (time, figure) in statistics.phase_time.iter_mut().zip(&figures.phase_times) {
        *time = figure.get();
    }
    if monitor.is_needed() {
        let current = super::public_phase(event_loop.phase());
        statistics.phase_time[current as usize] += clock::now().saturating_sub(figures.phase_began_at.get());
    }
    for (jobs, meter) in statistics.jobs.iter_mut().zip(&figures.jobs) {
        *jobs = job_statistics(meter);
    }
    statistics.idle_time = statistics.phase_time[GYRE_PHASE_WAITING as usize];
    let inactive = statistics.idle_time + statistics.phase_time[GYRE_PHASE_OUTSIDE as usize];
    statistics.active_time = statistics.phase_time.iter().sum::<u64>() - inactive;
    Ok(statistics)
}

fn job_statistics(meter: &JobMeter) -> gyre_job_stats_t {
    gyre_job_stats_t {
        queued: meter.queued.load(Relaxed),
        running: meter.running.load(Relaxed),
        finished: meter.finished.load(Relaxed),
        wait_time: meter.wait_time.load(Relaxed),
        longest_wait: meter.longest_wait.load(Relaxed),
        run_time: meter.run_time.load(Relaxed),
        longest_run: meter.longest_run.load(Relaxed),
        ..Default::default()
    }
}
