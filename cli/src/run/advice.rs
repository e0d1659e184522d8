//! What to do about a run's figures, where that is clear.

use super::collector::Summary;
use crate::figures::{Reading, share};
use crate::symbols::Names;
use crate::text::{MILLISECOND, SECOND, counted, duration, percent};

const LONG_MEAN_WAIT: u64 = 10 * MILLISECOND;
const SATURATED: f64 = 0.9;

pub fn advice(summary: &Summary, names: &mut Names) -> Vec<String> {
    let longest_wait = summary.loops.iter().max_by_key(|it| it.totals.all_jobs().wait_time);
    let all = [
        on_stalls(summary, names),
        longest_wait.and_then(on_pool),
        summary.loops.iter().find_map(on_utilisation),
    ];
    all.into_iter().flatten().collect()
}

fn on_stalls(summary: &Summary, names: &mut Names) -> Option<String> {
    let worst = summary.worst.iter().next().filter(|worst| worst.longest >= summary.stall_threshold)?;
    let name = names.of(&worst.function);
    Some(if name.starts_with("node::") {
        format!(
            "{name} runs JavaScript, with its nextTick and promise callbacks; `node --cpu-prof` shows which. \
             Split that work with setImmediate, or move it to a worker thread."
        )
    } else {
        format!("Nothing else on the loop runs during {name}. Split its work, or move it to the thread pool.")
    })
}

/// Waits that are long, and not small beside the jobs themselves, mean too few threads.
fn on_pool(reading: &Reading) -> Option<String> {
    let (kind, jobs) = (reading.totals.jobs_by_kind())
        .filter(|(_, jobs)| jobs.mean_wait() >= LONG_MEAN_WAIT.max(jobs.mean_run() / 2))
        .max_by_key(|(_, jobs)| jobs.wait_time)?;
    let (threads, cores) =
        (reading.pool_threads, std::thread::available_parallelism().map_or(1, usize::from));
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
    Some(format!(
        "Pool jobs ({kind}) waited {} on average for a thread. {remedy}.",
        duration(jobs.mean_wait())
    ))
}

/// Of a loop that is kept busy by ordinary callbacks, and not by stalls.
fn on_utilisation(reading: &Reading) -> Option<String> {
    let (totals, active) = (&reading.totals, reading.totals.active_time());
    (active >= 5 * SECOND && totals.utilisation() >= SATURATED && share(totals.stall_time, active) < 0.5)
        .then(|| {
            let busy = percent(totals.utilisation());
            format!("{} was busy {busy} of the time. More load needs more loops or processes.", reading.id)
        })
}
