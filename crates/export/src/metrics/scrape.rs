//! A snapshot in Prometheus's text format.
//!
//! The text is made piece by piece as a client reads it, because it is some twenty times the size of the
//! snapshot. The client libraries only make it whole.

use std::fmt::{self, Write};

use super::{BOUNDS, CULPRIT_STALL_TIME, CULPRIT_STALLS, DELAY, FAMILIES, Metric, Snapshot, Tally};
use crate::Labels;

const ROWS_PER_PIECE: usize = 32;

pub struct Scrape {
    snapshot: Snapshot,
    labels: Labels,
    /// Of the whole text, in bytes.
    pub length: usize,
}

impl Scrape {
    pub fn new(snapshot: Snapshot, labels: &Labels) -> Self {
        let mut scrape = Self { snapshot, labels: labels.clone(), length: 0 };
        scrape.length = (0..).map_while(|index| scrape.piece(index)).map(|piece| piece.len()).sum();
        scrape
    }

    /// `None` past the last.
    pub fn piece(&self, index: usize) -> Option<String> {
        let pieces_per_family = self.snapshot.rows.len().div_ceil(ROWS_PER_PIECE);
        let mut text = String::new();
        let written = match index.checked_sub(FAMILIES.len() * pieces_per_family) {
            None => self.write_rows(&mut text, index / pieces_per_family, index % pieces_per_family),
            Some(0) => self.write_delays(&mut text),
            Some(1) => self.write_culprits(&mut text, &CULPRIT_STALLS, |tally| tally.stalls),
            Some(2) => self.write_culprits(&mut text, &CULPRIT_STALL_TIME, |tally| tally.time),
            Some(_) => return None,
        };
        written.ok().map(|()| text)
    }

    fn write_rows(&self, out: &mut String, family: usize, piece: usize) -> fmt::Result {
        let metric = &FAMILIES[family].metric;
        let rows = self.snapshot.rows.iter().skip(piece * ROWS_PER_PIECE).take(ROWS_PER_PIECE);
        let mut series = rows.flat_map(|row| row.series(family)).peekable();
        if piece == 0 && series.peek().is_some() {
            write_heading(out, metric, if metric.is_counter() { "counter" } else { "gauge" })?;
        }
        series.try_for_each(|(labels, value)| self.write_sample(out, metric.name, &labels, value))
    }

    fn write_delays(&self, out: &mut String) -> fmt::Result {
        if !self.snapshot.delays.is_empty() {
            write_heading(out, &DELAY, "histogram")?;
        }
        let name = |suffix| format!("{}_{suffix}", DELAY.name);
        for (script, histogram) in &self.snapshot.delays {
            let (labels, mut count, mut sum) = (script.labels(), 0.0, 0.0);
            let bounds = BOUNDS.iter().map(f64::to_string).chain(["+Inf".into()]);
            for (bound, bucket) in bounds.zip(histogram.buckets) {
                (count, sum) = (count + bucket.count as f64, sum + bucket.sum);
                self.write_sample(out, &name("bucket"), &[&labels[..], &[("le", &bound)]].concat(), count)?;
            }
            self.write_sample(out, &name("sum"), &labels, sum)?;
            self.write_sample(out, &name("count"), &labels, count)?;
        }
        Ok(())
    }

    fn write_culprits(&self, out: &mut String, metric: &Metric, figure: fn(&Tally) -> u64) -> fmt::Result {
        if !self.snapshot.culprits.is_empty() {
            write_heading(out, metric, "counter")?;
        }
        self.snapshot.culprits.iter().try_for_each(|(culprit, tally)| {
            self.write_sample(out, metric.name, &culprit.labels(), metric.value(figure(tally)))
        })
    }

    fn write_sample(&self, out: &mut String, name: &str, labels: &[(&str, &str)], value: f64) -> fmt::Result {
        out.push_str(name);
        for (index, (key, text)) in labels.iter().copied().chain(self.labels.iter()).enumerate() {
            out.extend([if index == 0 { "{" } else { "," }, key, "=\""]);
            for character in text.chars() {
                match character {
                    '\\' | '"' | '\n' => out.extend(character.escape_default()),
                    _ => out.push(character),
                }
            }
            out.push('"');
        }
        writeln!(out, "}} {value}")
    }
}

fn write_heading(out: &mut String, Metric { name, help }: &Metric, kind: &str) -> fmt::Result {
    writeln!(out, "# HELP {name} {help}\n# TYPE {name} {kind}")
}
