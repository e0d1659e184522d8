//! Every metric's name and meaning, for Prometheus and for OTLP alike.

use gyre_page::{JOB_KINDS, PHASES};

use crate::Loop;
use crate::text::{SECOND, seconds};

pub struct Metric {
    /// As Prometheus has it. The suffixes give its type and unit.
    pub name: &'static str,
    pub help: &'static str,
}

impl Metric {
    pub fn is_counter(&self) -> bool {
        self.name.ends_with("_total")
    }

    /// OpenTelemetry's name and unit, which Prometheus translates back into `name`.
    pub fn otel_name_and_unit(&self) -> (&'static str, &'static str) {
        let name = self.name.trim_end_matches("_total");
        let unit = |suffix, unit| Some((name.strip_suffix(suffix)?, unit));
        unit("_seconds", "s").or_else(|| unit("_ratio", "1")).unwrap_or((name, ""))
    }

    /// A figure with a unit is kept in billionths, so that adding and subtracting are exact.
    pub fn value(&self, figure: u64) -> f64 {
        if self.otel_name_and_unit().1.is_empty() { figure as f64 } else { seconds(figure) }
    }
}

pub const DELAY: Metric = Metric {
    name: "gyre_loop_delay_seconds",
    help: "How late a timer due every 10 ms would have been. A stall weighs by its length.",
};
pub const CULPRIT_STALLS: Metric = Metric {
    name: "gyre_culprit_stalls_total",
    help: "Finished stalls, by the function blamed and the cause.",
};
pub const CULPRIT_STALL_TIME: Metric =
    Metric { name: "gyre_culprit_stall_seconds_total", help: "Time in those stalls." };

/// A label that divides a loop's figure into several series.
#[derive(Clone, Copy)]
pub struct Division {
    pub key: &'static str,
    pub values: &'static [&'static str],
}

/// A metric that every loop has.
pub struct Family {
    pub metric: Metric,
    pub divided_by: Option<Division>,
    /// Takes an index into the division's values.
    read: fn(&Loop, usize) -> u64,
}

impl Family {
    const fn new(name: &'static str, help: &'static str, read: fn(&Loop, usize) -> u64) -> Self {
        Self { metric: Metric { name, help }, divided_by: None, read }
    }

    const fn by(mut self, key: &'static str, values: &'static [&'static str]) -> Self {
        self.divided_by = Some(Division { key, values });
        self
    }

    /// The further label of each of a loop's series.
    pub fn series(&self) -> impl Iterator<Item = Option<(&'static str, &'static str)>> + use<> {
        let division = self.divided_by;
        (0..division.map_or(1, |by| by.values.len()))
            .map(move |at| division.map(|by| (by.key, by.values[at])))
    }

    pub fn figures(&self, of: &Loop) -> impl Iterator<Item = u64> {
        self.series().enumerate().map(|(index, _)| (self.read)(of, index))
    }
}

const RECENT_DELAY: &str = "Event loop delay over the last minute or two. A stall weighs by its length, \
                            unlike in Node's own figures.";

pub static FAMILIES: [Family; 21] = [
    Family::new("nodejs_eventloop_delay_min_seconds", RECENT_DELAY, |it, _| it.recent_delay[0]),
    Family::new("nodejs_eventloop_delay_max_seconds", RECENT_DELAY, |it, _| it.recent_delay[1]),
    Family::new("nodejs_eventloop_delay_mean_seconds", RECENT_DELAY, |it, _| it.recent_delay[2]),
    Family::new("nodejs_eventloop_delay_stddev_seconds", RECENT_DELAY, |it, _| it.recent_delay[3]),
    Family::new("nodejs_eventloop_delay_p50_seconds", RECENT_DELAY, |it, _| it.recent_delay[4]),
    Family::new("nodejs_eventloop_delay_p90_seconds", RECENT_DELAY, |it, _| it.recent_delay[5]),
    Family::new("nodejs_eventloop_delay_p99_seconds", RECENT_DELAY, |it, _| it.recent_delay[6]),
    Family::new(
        "nodejs_eventloop_utilization_ratio",
        "Share of the last minute or two that the loop was active.",
        |it, _| (it.recent_utilization * SECOND as f64) as u64,
    ),
    Family::new("nodejs_eventloop_time_seconds_total", "Time in each state.", |it, state| {
        [it.active_time, it.idle_time][state]
    })
    .by("nodejs_eventloop_state", &["active", "idle"]),
    Family::new("gyre_loop_phase_seconds_total", "Time in each phase.", |it, phase| it.phase_times[phase])
        .by("phase", &PHASES),
    Family::new("gyre_loop_iterations_total", "Turns of the loop.", |it, _| it.iterations),
    Family::new("gyre_loop_callbacks_total", "Callbacks that have started.", |it, _| it.callbacks),
    Family::new("gyre_loop_blocked_seconds", "Length so far of the stall in progress.", |it, _| {
        it.blocked_for
    }),
    Family::new("gyre_stalls_total", "Stalls, including one in progress.", |it, _| it.stalls),
    Family::new("gyre_stall_seconds_total", "Time in those stalls.", |it, _| it.stall_time),
    Family::new("gyre_pool_threads", "Size of the process's pool, once used.", |it, lane| {
        [it.pool_threads, it.file_lane_threads][lane]
    })
    .by("lane", &["main", "file"]),
    Family::new("gyre_pool_jobs_queued", "Jobs waiting for a thread.", |it, kind| it.jobs[kind].queued)
        .by("kind", &JOB_KINDS),
    Family::new("gyre_pool_jobs_running", "Jobs on a thread.", |it, kind| it.jobs[kind].running)
        .by("kind", &JOB_KINDS),
    Family::new("gyre_pool_jobs_finished_total", "Jobs that have run.", |it, kind| it.jobs[kind].finished)
        .by("kind", &JOB_KINDS),
    Family::new("gyre_pool_wait_seconds_total", "Time that jobs waited for a thread.", |it, kind| {
        it.jobs[kind].wait_time
    })
    .by("kind", &JOB_KINDS),
    Family::new("gyre_pool_run_seconds_total", "Time that finished jobs ran.", |it, kind| {
        it.jobs[kind].run_time
    })
    .by("kind", &JOB_KINDS),
];

/// The figure of each of a loop's series, in the order of [`FAMILIES`].
#[derive(Clone)]
pub struct Figures(Box<[u64]>);

impl Default for Figures {
    fn default() -> Self {
        Self::read(&Loop::default())
    }
}

impl Figures {
    pub fn read(of: &Loop) -> Self {
        Self(FAMILIES.iter().flat_map(|family| family.figures(of)).collect())
    }

    /// Those of `FAMILIES[family]`, and perhaps more after them.
    pub fn starting_at(&self, family: usize) -> &[u64] {
        &self.0[FAMILIES[..family].iter().map(|it| it.divided_by.map_or(1, |by| by.values.len())).sum()..]
    }

    /// Moves on to a later reading, and returns what the counters gained.
    ///
    /// A page is read while it is written, so a counter can seem to fall a little. Prometheus would take
    /// that for a restart, and count the whole value again, so the counter is held where it was.
    pub fn advance(&mut self, later: &Loop) -> Self {
        let are_counters = FAMILIES.iter().flat_map(|it| it.series().map(|_| it.metric.is_counter()));
        let mut gain = Self::read(later);
        for ((old, new), is_counter) in self.0.iter_mut().zip(&mut gain.0).zip(are_counters) {
            (*old, *new) = if is_counter { ((*old).max(*new), new.saturating_sub(*old)) } else { (*new, 0) };
        }
        gain
    }

    pub fn add(&mut self, gain: &Self) {
        self.0.iter_mut().zip(&gain.0).for_each(|(figure, more)| *figure = figure.saturating_add(*more));
    }
}
