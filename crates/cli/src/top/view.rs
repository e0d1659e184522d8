//! The lines of one frame.

use std::cmp::Reverse;

use super::board::{Board, HISTORY, Row};
use crate::figures::{share, sum};
use crate::symbols::Names;
use crate::text::{MILLISECOND, duration, percent, table};

/// Each bar stands for a delay under the figure beside it. The tallest is for all the rest.
const BARS: [(char, u64); 7] =
    [('▁', 1), ('▂', 3), ('▃', 10), ('▄', 30), ('▅', 100), ('▆', 300), ('▇', 1000)];
const TALLEST_BAR: char = '█';
/// What the columns before the sparkline take, with a name of ordinary length.
const WIDTH_OF_FIGURES: usize = 62;
/// Three headings, and the gaps between the tables.
const LINES_OF_HEADINGS: usize = 7;

/// The busiest loops are shown if there is no room for all.
pub fn render(board: &Board, names: &mut Names, now: u64, (width, height): (usize, usize)) -> Vec<String> {
    let room = height.saturating_sub(LINES_OF_HEADINGS + board.stalls.len().min(4));
    let mut rows: Vec<_> = board.loops.values().collect();
    rows.sort_by_key(|row| Reverse(row.reading.totals.active_time().max(row.reading.totals.delays.max())));
    rows.truncate((room / 3).max(1));
    rows.sort_by_key(|row| &row.reading.id);

    let mut delays = delays(&rows, width.saturating_sub(WIDTH_OF_FIGURES).clamp(10, HISTORY));
    let hidden = board.loops.len() - rows.len();
    delays.extend((hidden != 0).then(|| format!("and {hidden} quieter")));
    let tables = [delays, phases(&rows), pools(&rows), stalls(board, names, now)];
    tables.into_iter().filter(|table| table.len() > 1).collect::<Vec<_>>().join(&String::new())
}

fn delays(rows: &[&Row], frames: usize) -> Vec<String> {
    let rows = rows.iter().map(|Row { reading, recent, delays }| {
        let sparkline = delays.iter().skip(delays.len().saturating_sub(frames)).map(|&delay| bar(delay));
        let all = &reading.totals.delays;
        let [now, p99, max] = [recent.delays.max(), all.percentile(99), all.max()].map(duration);
        [
            reading.id.to_string(),
            reading.thread_name.clone(),
            percent(recent.utilisation()),
            now,
            p99,
            max,
            sparkline.collect(),
        ]
    });
    table(["LOOP", "THREAD", ">UTIL", ">DELAY", ">P99", ">MAX", "▁<1ms ▄<30ms █>1s"], rows)
}

fn bar(delay: u64) -> char {
    BARS.iter().find(|(_, limit)| delay < limit * MILLISECOND).map_or(TALLEST_BAR, |&(bar, _)| bar)
}

fn phases(rows: &[&Row]) -> Vec<String> {
    let rows = rows.iter().map(|row| {
        let whole = sum(row.recent.phase_times);
        let mut phases: Vec<_> =
            row.recent.phases().filter(|&(_, time)| share(time, whole) >= 0.005).collect();
        phases.sort_by_key(|&(_, time)| Reverse(time));
        let parts = phases.iter().map(|&(phase, time)| format!("{phase} {}", percent(share(time, whole))));
        [row.reading.id.to_string(), parts.collect::<Vec<_>>().join(", ")]
    });
    table(["PHASES", ""], rows)
}

fn pools(rows: &[&Row]) -> Vec<String> {
    let rows = rows.iter().map(|row| (&row.reading, row.reading.totals.all_jobs()));
    let rows = rows.filter(|(_, jobs)| jobs.is_used()).map(|(reading, jobs)| {
        let busy = format!("{}/{}", jobs.running, reading.all_pool_threads());
        let (wait, run) = (duration(jobs.mean_wait()), duration(jobs.mean_run()));
        [reading.id.to_string(), busy, jobs.queued.to_string(), jobs.finished.to_string(), wait, run]
    });
    table(["POOL", ">BUSY", ">QUEUED", ">DONE", ">MEAN WAIT", ">MEAN RUN"], rows)
}

fn stalls(board: &Board, names: &mut Names, now: u64) -> Vec<String> {
    let rows = board.stalls.iter().map(|((_, id), stall)| {
        let when = stall
            .ended_at
            .map_or("STUCK NOW".into(), |it| format!("{} ago", duration(now.saturating_sub(it))));
        let callback =
            stall.callback.as_ref().map(|it| format!("{} ({})", names.of(&it.function), it.subject));
        [
            id.to_string(),
            when,
            duration(stall.duration),
            callback.unwrap_or_else(|| format!("({})", stall.kind.name())),
        ]
    });
    table(["STALLS", ">WHEN", ">FOR", "CALLBACK"], rows)
}
