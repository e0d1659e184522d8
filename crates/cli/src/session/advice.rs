//! What to do about a run's figures, where that is clear.

use gyre_page::StallKind;
use gyre_stacks::{Language, Origin};

use crate::collector::{LONG_WAIT, Summary};
use crate::figures::{Reading, share};
use crate::frames;
use crate::stall::{Cause, Stall};
use crate::text::{SECOND, counted, duration, percent};

const SATURATED: f64 = 0.9;
const MOST_ON_STALLS: usize = 3;

pub fn advice(summary: &Summary) -> Vec<String> {
    // Culprits with the same cause would get the same words, so only the worst of them is advised on.
    let mut worst: Vec<&Stall> = Vec::new();
    for stall in summary.culprits.iter().map(|culprit| &culprit.longest) {
        if worst.iter().all(|it| it.cause.name() != stall.cause.name()) {
            worst.push(stall);
        }
    }
    let longest_wait = summary.loops.iter().max_by_key(|it| it.totals.all_jobs().wait_time);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let others = [
        longest_wait.and_then(|it| on_pool(it, summary, cores)),
        summary.loops.iter().find_map(|it| on_sending(it, cores)),
        summary.loops.iter().find_map(on_utilisation),
    ];
    worst.into_iter().take(MOST_ON_STALLS).map(on_stall).chain(others.into_iter().flatten()).collect()
}

fn on_stall(stall: &Stall) -> String {
    let name = match frames::place(&stall.culprit).filter(|_| stall.culprit.function.starts_with(['(', '<']))
    {
        Some(place) => format!("The code at {place}"),
        None => stall.culprit.function.clone(),
    };
    let is_node = stall.culprit.language == Language::JavaScript || name.starts_with("node::");
    let elsewhere = match stall.culprit.language {
        _ if is_node => "a worker thread",
        Language::Python => "an executor",
        _ => "the thread pool",
    };
    // The function that the program called, such as `readFileSync`.
    let callees = stall.stack.iter().take_while(|it| it.origin != Origin::Program && **it != stall.culprit);
    let synchronous =
        callees.filter_map(|it| it.function.rsplit('.').next()).filter(|it| it.ends_with("Sync")).last();
    match (stall.cause, stall.kind, synchronous) {
        (Cause::NoCpu, ..) => {
            "The loop's thread was stopped, or was kept waiting for a CPU. Look at the machine's load and \
             the container's CPU limit before the code."
                .into()
        }
        (Cause::Gc, ..) => format!(
            "The garbage collector ran during {name}. Allocate less there, or keep fewer objects alive{}.",
            if is_node { "; if the heap is nearly full, raise --max-old-space-size" } else { "" }
        ),
        (_, StallKind::Startup, _) => format!(
            "Start-up{} kept the loop from running. That matters only if something is waiting for it; \
             --ignore-startup leaves it out.",
            if stall.culprit.origin == Origin::Runtime {
                String::new()
            } else {
                format!(", mostly in {},", stall.culprit.function)
            }
        ),
        (_, _, Some(call)) => {
            format!("{name} calls {call}, which holds up the loop. Use its asynchronous form.")
        }
        (_, StallKind::Callbacks, _) => format!(
            "Short callbacks such as {name} followed each other, and the loop could not turn. Do fewer at a time, \
             and queue the rest as immediates."
        ),
        (Cause::Blocked(call), ..) => format!(
            "{name} makes the loop wait{}. Use an asynchronous call, or move it to {elsewhere}.",
            call.map(|call| format!(" in {call}()")).unwrap_or_default()
        ),
        _ if stall.stack.iter().any(|it| it.function == "processTicksAndRejections")
            && stall.duration > 5 * SECOND =>
        {
            format!(
                "{name} computes on the loop, perhaps in an endless chain of ticks or promises. Yield with setImmediate, \
             or move it to {elsewhere}."
            )
        }
        _ => format!(
            "Nothing else on the loop runs during {name}. Make it cheaper, split it{}, or move it to {elsewhere}.",
            if is_node { " with setImmediate" } else { "" }
        ),
    }
}

/// Waits that are long, and not small beside the jobs themselves, mean too few threads. But jobs also wait
/// on an idle pool, when the process is stopped or starved, and more threads are no cure for that.
fn on_pool(reading: &Reading, summary: &Summary, cores: usize) -> Option<String> {
    let (kind, jobs) = (reading.totals.jobs_by_kind())
        .filter(|(_, jobs)| jobs.mean_wait() >= LONG_WAIT.max(jobs.mean_run() / 2))
        .max_by_key(|(_, jobs)| jobs.wait_time)?;
    let was_full =
        reading.totals.all_jobs().run_time >= jobs.longest_wait.saturating_mul(reading.pool_threads) / 4;
    if !was_full || reading.pool_saturation() < 0.01 {
        return None;
    }
    let threads = reading.pool_threads;
    let remedy = match kind {
        "file" if reading.file_lane_threads != 0 => {
            format!("Raise GYRE_FS_THREADS from {}", reading.file_lane_threads)
        }
        "file" if jobs.run_time < reading.totals.all_jobs().run_time / 2 => {
            "They queued behind other work: set GYRE_FS_THREADS=2 to give them threads of their own".into()
        }
        "work" if threads >= cores as u64 => format!(
            "Raise UV_THREADPOOL_SIZE from {threads} if they block; if they compute, the limit is this machine's {}",
            counted(cores as u64, "core")
        ),
        _ => format!("Raise UV_THREADPOOL_SIZE from {threads}"),
    };
    let behind =
        summary.pool_fillers.shares().next().map(|(it, _)| format!(", mostly behind {}", it.function));
    let (wait, behind) = (duration(jobs.mean_wait()), behind.unwrap_or_default());
    Some(format!("Pool jobs ({kind}) waited {wait} on average for a thread{behind}. {remedy}."))
}

/// A loop with little to do sends for itself even with writer threads, so it has to be busy or have stalled.
fn on_sending(reading: &Reading, cores: usize) -> Option<String> {
    let (totals, active) = (&reading.totals, reading.totals.active_time());
    let (sending, is_held) =
        (share(totals.sending_time, active), totals.utilisation() >= 0.5 || totals.stalls > 0);
    (cores > 1 && !reading.has_writers && active >= SECOND && is_held && sending >= 0.2).then(|| {
        format!(
            "{} spent {} of its busy time sending to TCP sockets. Try --writer-threads 1, or GYRE_WRITER_THREADS=1, \
             to move that to another core.",
            reading.who(),
            percent(sending)
        )
    })
}

/// Of a loop that is kept busy by ordinary callbacks, and not by stalls.
fn on_utilisation(reading: &Reading) -> Option<String> {
    let (totals, active) = (&reading.totals, reading.totals.active_time());
    (active >= 5 * SECOND && totals.utilisation() >= SATURATED && share(totals.stall_time, active) < 0.5)
        .then(|| {
            let busy = percent(totals.utilisation());
            format!("{} was busy {busy} of the time. More load needs more loops or processes.", reading.who())
        })
}

#[cfg(test)]
mod tests {
    use gyre_page::Figures;

    use super::*;
    use crate::figures::{LoopId, Role};
    use crate::text::MILLISECOND;

    #[test]
    fn writer_threads_are_advised_only_where_they_would_help() {
        let advised = |sending_time, writers, cores| {
            let figures = Figures::default();
            figures.phase_times[gyre_page::PHASES.len() - 1].set(2 * SECOND);
            figures.sending_time.set(sending_time);
            figures.writer_threads.set(writers);
            on_sending(&Reading::take(&figures, LoopId::default(), Role::Program, 0), cores).is_some()
        };
        assert!(advised(SECOND, 0, 2));
        assert!(!advised(SECOND / 10, 0, 2) && !advised(SECOND, 1, 2) && !advised(SECOND, 0, 1));
    }

    #[test]
    fn a_pool_that_was_idle_is_not_told_to_grow() {
        let advised = |run_time| {
            let figures = Figures::default();
            figures.pool_threads.set(4);
            figures.jobs[0].note_queued();
            figures.jobs[0].note_started(200 * MILLISECOND);
            figures.jobs[0].note_finished(run_time);
            on_pool(
                &Reading::take(&figures, LoopId::default(), Role::Program, SECOND),
                &Summary::default(),
                2,
            )
            .is_some()
        };
        assert_eq!([advised(MILLISECOND), advised(300 * MILLISECOND)], [false, true]);
    }
}
