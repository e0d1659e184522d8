//! The page that `--html` writes. It has no script and loads nothing, and its size does not grow with the run.

mod culprits;
mod flame;
mod timeline;

use std::fmt::{self, Display, Formatter};
use std::time::SystemTime;

use self::culprits::Culprits;
use self::flame::FlameGraph;
use self::timeline::Timeline;
use crate::text::{counted, duration, percent, printable, short_name};
use crate::{Frame, RunSummary, Stall};

pub struct HtmlReport {
    started_at: SystemTime,
    stalls: u64,
    stall_time: u64,
    timeline: Timeline,
    culprits: Culprits,
    flame: FlameGraph,
}

impl HtmlReport {
    pub fn new(started_at: SystemTime) -> Self {
        let (timeline, culprits, flame) =
            (Timeline::new(started_at), Culprits::default(), FlameGraph::default());
        Self { started_at, stalls: 0, stall_time: 0, timeline, culprits, flame }
    }

    /// Takes the greatest delay of any loop, `elapsed` after the start.
    pub fn record_delay(&mut self, elapsed: u64, delay: u64) {
        self.timeline.record_delay(elapsed, delay);
    }

    pub fn record_stall(&mut self, stall: &Stall) {
        self.stalls += 1;
        self.stall_time = self.stall_time.saturating_add(stall.duration);
        self.timeline.record_stall(stall);
        self.culprits.record(stall);
        self.flame.record(stall);
    }

    pub fn render(&self, run: &RunSummary) -> String {
        fmt::from_fn(|out| self.write(out, run)).to_string()
    }

    fn write(&self, out: &mut Formatter, run: &RunSummary) -> fmt::Result {
        let (title, threshold) = (short_name(&run.title), duration(run.stall_threshold));
        writeln!(
            out,
            r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>gyre: {title}</title>
<style>{style}</style>
<header><h1>{title}</h1><p>Watched by gyre for {length} from {start}, with {loops}</p></header>"#,
            title = Text(&title),
            style = include_str!("page.css"),
            length = duration(run.duration),
            start = timestamp(self.started_at),
            loops = counted(run.loop_count, "event loop"),
        )?;
        if run.loop_count == 0 {
            return writeln!(
                out,
                "<section><p class=empty>No event loop was seen, so nothing was measured.</section>"
            );
        }
        writeln!(out, "<dl class=figures>")?;
        for (name, figure) in [
            (&*format!("Stalls of {threshold} or more"), self.stalls.to_string()),
            ("Time stalled", duration(self.stall_time)),
            ("Delay, p99", duration(run.delay_p99)),
            ("Delay, max", duration(run.delay_max)),
            ("Utilisation", percent(run.utilization)),
        ] {
            writeln!(out, "<div><dt>{name}<dd>{figure}</div>")?;
        }
        writeln!(out, "</dl>")?;
        self.timeline.write(out, run)?;
        if self.stalls == 0 {
            writeln!(
                out,
                "<section><p class=empty>Nothing blocked a loop for {threshold} or more.</section>"
            )?;
        } else {
            self.culprits.write(out, self.stall_time)?;
            self.flame.write(out)?;
        }
        if !run.advice.is_empty() {
            writeln!(out, "<section><h2>Advice</h2><ul class=advice>")?;
            run.advice.iter().try_for_each(|advice| writeln!(out, "<li>{}", Text(&printable(advice))))?;
            writeln!(out, "</ul></section>")?;
        }
        Ok(())
    }
}

/// Text from outside, safe in an element or a quoted attribute.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&html_escape::encode_quoted_attribute(self.0))
    }
}

/// A copy that is fit to keep and to show.
fn shortened(frame: &Frame) -> Frame {
    Frame { function: short_name(&frame.function), file: short_name(&frame.file), ..*frame }
}

fn timestamp(time: SystemTime) -> String {
    let time =
        time.clamp(SystemTime::UNIX_EPOCH, SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(1 << 37));
    humantime::format_rfc3339_seconds(time).to_string().replace('T', " ").replace('Z', " UTC")
}

/// A cause's colour and its name in plain words.
fn cause_badge(cause: &str) -> impl Display {
    fmt::from_fn(move |out| {
        write!(out, r#"<span class="cause {}">{}</span>"#, Text(cause), Text(cause_name(cause)))
    })
}

fn cause_name(cause: &str) -> &str {
    match cause {
        "cpu" => "computing",
        "blocked" => "in a system call",
        "gc" => "collecting garbage",
        "no_cpu" => "given no CPU",
        _ => "cause unknown",
    }
}

/// As CSS wants a percentage.
fn share(part: u64, whole: u64) -> f64 {
    100.0 * part.min(whole) as f64 / whole.max(1) as f64
}
