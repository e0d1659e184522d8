//! Delay over time, with the stalls on it.

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};
use std::time::{Duration, SystemTime};

use super::{Text, cause_badge, cause_name, share, timestamp};
use crate::text::{MILLISECOND, SECOND, duration, short_name};
use crate::{RunSummary, Stall};

/// When the run outgrows them, neighbours are merged and each covers twice the time.
const MOST_COLUMNS: u64 = 512;
const FIRST_COLUMN_WIDTH: u64 = 25 * MILLISECOND;
const MOST_TICKS: u64 = 8;

pub struct Timeline {
    started_at: SystemTime,
    column_width: u64,
    columns: Vec<Column>,
}

#[derive(Clone, Default)]
struct Column {
    /// The greatest. `None` if no reading fell here.
    delay: Option<u64>,
    /// Of those that ended here.
    stalls: u64,
    longest_stall: Option<Marker>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Marker {
    duration: u64,
    cause: &'static str,
    description: String,
}

impl Column {
    fn merge(&mut self, other: Self) {
        self.delay = self.delay.max(other.delay);
        self.stalls += other.stalls;
        self.longest_stall = self.longest_stall.take().max(other.longest_stall);
    }
}

impl Timeline {
    pub fn new(started_at: SystemTime) -> Self {
        Self { started_at, column_width: FIRST_COLUMN_WIDTH, columns: Vec::new() }
    }

    pub fn record_delay(&mut self, elapsed: u64, delay: u64) {
        self.column_at(elapsed).merge(Column { delay: Some(delay), ..Column::default() });
    }

    pub fn record_stall(&mut self, stall: &Stall) {
        let began = stall.started_at.duration_since(self.started_at).unwrap_or_default();
        let ended = (began + Duration::from_nanos(stall.duration)).as_nanos();
        // The wall clock may have been set since the run began, so it is trusted only as far as the readings go.
        let latest =
            (self.columns.len() as u64 + 1).saturating_mul(self.column_width).saturating_add(stall.duration);
        let ended = u64::try_from(ended).unwrap_or(u64::MAX).min(if self.columns.is_empty() {
            u64::MAX
        } else {
            latest
        });
        let description = format!(
            "{} {}\n{}, {}\n{} at {}",
            short_name(&stall.culprit.function),
            short_name(&stall.culprit.location()),
            duration(stall.duration),
            cause_name(stall.cause),
            short_name(&stall.process()),
            timestamp(stall.started_at)
        );
        let marker = Marker { duration: stall.duration, cause: stall.cause, description };
        self.column_at(ended).merge(Column {
            delay: Some(stall.duration),
            stalls: 1,
            longest_stall: Some(marker),
        });
    }

    fn column_at(&mut self, elapsed: u64) -> &mut Column {
        while elapsed / self.column_width >= MOST_COLUMNS {
            self.column_width *= 2;
            let mut narrow = std::mem::take(&mut self.columns).into_iter();
            while let Some(mut left) = narrow.next() {
                left.merge(narrow.next().unwrap_or_default());
                self.columns.push(left);
            }
        }
        let index = (elapsed / self.column_width) as usize;
        self.columns.resize(self.columns.len().max(index + 1), Column::default());
        &mut self.columns[index]
    }

    pub fn write(&self, out: &mut Formatter, run: &RunSummary) -> fmt::Result {
        let length = run.duration.max((self.columns.len() as u64).saturating_mul(self.column_width));
        let greatest =
            self.columns.iter().filter_map(|column| column.delay).fold(run.stall_threshold, u64::max);
        let scale = LogScale { top: greatest.max(10 * MILLISECOND).saturating_mul(2) };
        let across =
            |index: usize| share((2 * index as u64 + 1).saturating_mul(self.column_width / 2), length);
        let markers = || {
            self.columns
                .iter()
                .enumerate()
                .filter_map(|(at, it)| Some((at, it.stalls, it.longest_stall.as_ref()?)))
        };

        write!(out, "<section><h2>Delay over time</h2><p class=legend>")?;
        let causes = BTreeSet::from_iter(markers().map(|(_, _, marker)| marker.cause));
        causes.into_iter().try_for_each(|cause| write!(out, "{}", cause_badge(cause)))?;
        writeln!(
            out,
            "<p class=note>The greatest delay of any loop in each {}.",
            duration(self.column_width)
        )?;
        if markers().next().is_some() {
            writeln!(out, "A dot is the end of a stall: point at it for the culprit.")?;
        }
        writeln!(out, r#"<div class="chart{}">"#, if markers().count() > 80 { " crowded" } else { "" })?;
        for (delay, name) in LogScale::TICKS.into_iter().filter(|&(delay, _)| delay <= scale.top) {
            writeln!(
                out,
                r#"<div class=level style="bottom:{:.2}%"><span>{name}</span></div>"#,
                scale.up(delay)
            )?;
        }
        writeln!(
            out,
            r#"<div class="level threshold" style="bottom:{:.2}%"></div>"#,
            scale.up(run.stall_threshold)
        )?;
        for (elapsed, name) in time_ticks(length) {
            writeln!(out, r#"<span class=tick style="left:{:.2}%">{name}</span>"#, share(elapsed, length))?;
        }
        write!(
            out,
            r#"<svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="Delay over time"><path d="M0 100"#
        )?;
        for (index, delay) in
            self.columns.iter().enumerate().filter_map(|(index, it)| Some((index, it.delay?)))
        {
            write!(out, "L{:.2} {:.1}", across(index), 100.0 - scale.up(delay))?;
        }
        writeln!(out, r#"V100H100"/></svg>"#)?;
        for (index, stalls, Marker { duration, cause, description }) in markers() {
            let others = if stalls > 1 { format!("\nThe longest of {stalls} here") } else { String::new() };
            writeln!(
                out,
                r#"<i class="stall {}" style="left:{:.2}%;bottom:{:.2}%" title="{}{others}"></i>"#,
                Text(cause),
                across(index),
                scale.up(*duration),
                Text(description)
            )?;
        }
        writeln!(out, "</div></section>")
    }
}

/// From a millisecond up. On a linear scale, one long stall would flatten everything else.
struct LogScale {
    top: u64,
}

impl LogScale {
    const TICKS: [(u64, &str); 8] = [
        (MILLISECOND, "≤ 1 ms"),
        (10 * MILLISECOND, "10 ms"),
        (100 * MILLISECOND, "100 ms"),
        (SECOND, "1 s"),
        (10 * SECOND, "10 s"),
        (60 * SECOND, "1 min"),
        (600 * SECOND, "10 min"),
        (3600 * SECOND, "1 h"),
    ];

    /// As a percentage of the chart's height.
    fn up(&self, delay: u64) -> f64 {
        let log = |delay: u64| (delay.max(MILLISECOND) as f64 / MILLISECOND as f64).ln();
        100.0 * log(delay) / log(self.top)
    }
}

/// Round times since the start, all in one unit.
fn time_ticks(length: u64) -> impl Iterator<Item = (u64, String)> {
    const DAY: u64 = 24 * 3600 * SECOND;
    let units: [(u64, &str, &[u64]); 5] = [
        (MILLISECOND, "ms", &[5, 10, 20, 50, 100, 200]),
        (SECOND, "s", &[1, 2, 5, 10, 20, 30]),
        (60 * SECOND, "min", &[1, 2, 5, 10, 20, 30]),
        (3600 * SECOND, "h", &[1, 2, 3, 6, 12]),
        (DAY, "d", &[1, 2, 7, 14, 30]),
    ];
    let mut steps =
        units.into_iter().flat_map(|(unit, name, steps)| steps.iter().map(move |&step| (unit, name, step)));
    let (unit, name, step) = steps.find(|(unit, _, step)| length / (unit * step) <= MOST_TICKS).unwrap_or((
        DAY,
        "d",
        length / DAY / MOST_TICKS,
    ));
    (0..=length / (unit * step)).map(move |tick| (tick * step * unit, format!("{} {name}", tick * step)))
}
