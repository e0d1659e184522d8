//! The figures for Prometheus, under OpenTelemetry's names where it has them.

use std::collections::HashMap;

use prometheus::{CounterVec, GaugeVec, Opts, Registry, Result, TextEncoder};

use super::collector::Snapshot;
use crate::figures::{Reading, Totals};
use crate::text::{printable, seconds};

pub fn render(snapshot: &Snapshot) -> Result<String> {
    let registry = Registry::new();
    let mut families = Families { registry: &registry, gauges: HashMap::new(), counters: HashMap::new() };
    for (reading, recent) in &snapshot.live {
        let (id, thread) = (&reading.id, reading.thread());
        let (program, pid, number) = (printable(&id.program), id.pid.to_string(), id.number.to_string());
        let labels = [("program", &*program), ("pid", &pid), ("loop", &number), ("thread", thread)];
        families.add_state(&labels, reading, recent)?;
        families.add_totals(&labels, &reading.totals)?;
    }
    // Without this, a process that lived between two scrapes would leave no trace.
    families
        .add_totals(&[("program", ""), ("pid", ""), ("loop", "ended"), ("thread", "")], &snapshot.ended)?;
    TextEncoder::new().encode_to_string(&registry.gather())
}

type Labels<'a> = [(&'static str, &'a str)];

struct Families<'a> {
    registry: &'a Registry,
    gauges: HashMap<String, GaugeVec>,
    counters: HashMap<String, CounterVec>,
}

impl Families<'_> {
    fn add_state(&mut self, labels: &Labels, reading: &Reading, recent: &Totals) -> Result<()> {
        for (statistic, delay) in recent.delays.statistics() {
            let help = format!("Event loop delay over the last minute or two: {statistic}.");
            self.gauge(
                &format!("nodejs_eventloop_delay_{statistic}_seconds"),
                &help,
                labels,
                seconds(delay),
            )?;
        }
        let help = "Share of the last minute or two that the loop was active.";
        self.gauge("nodejs_eventloop_utilization_ratio", help, labels, recent.utilisation())?;
        for (lane, threads) in [("main", reading.pool_threads), ("file", reading.file_lane_threads)] {
            let labels = [labels, &[("lane", lane)]].concat();
            self.gauge(
                "gyre_pool_threads",
                "Size of the process's pool, once used.",
                &labels,
                threads as f64,
            )?;
        }
        for (kind, jobs) in reading.totals.jobs_by_kind() {
            let labels = [labels, &[("kind", kind)]].concat();
            self.gauge("gyre_pool_jobs_queued", "Jobs waiting for a thread.", &labels, jobs.queued as f64)?;
            self.gauge("gyre_pool_jobs_running", "Jobs on a thread.", &labels, jobs.running as f64)?;
        }
        Ok(())
    }

    fn add_totals(&mut self, labels: &Labels, totals: &Totals) -> Result<()> {
        for (state, time) in [("active", totals.active_time()), ("idle", totals.idle_time())] {
            let labels = [labels, &[("nodejs_eventloop_state", state)]].concat();
            self.count("nodejs_eventloop_time_seconds_total", "Time in each state.", &labels, seconds(time))?;
        }
        for (phase, time) in totals.phases() {
            let labels = [labels, &[("phase", phase)]].concat();
            self.count("gyre_loop_phase_seconds_total", "Time in each phase.", &labels, seconds(time))?;
        }
        for (name, help, value) in [
            ("gyre_loop_iterations_total", "Turns of the loop.", totals.iterations as f64),
            ("gyre_loop_callbacks_total", "Callbacks that have started.", totals.callbacks as f64),
            ("gyre_stalls_total", "Callbacks that ran past the stall threshold.", totals.stalls as f64),
            ("gyre_stall_seconds_total", "Time in those callbacks.", seconds(totals.stall_time)),
        ] {
            self.count(name, help, labels, value)?;
        }
        for (kind, jobs) in totals.jobs_by_kind() {
            for (name, help, value) in [
                ("gyre_pool_jobs_finished_total", "Jobs that have run.", jobs.finished as f64),
                (
                    "gyre_pool_wait_seconds_total",
                    "Time that jobs waited for a thread.",
                    seconds(jobs.wait_time),
                ),
                ("gyre_pool_run_seconds_total", "Time that finished jobs ran.", seconds(jobs.run_time)),
            ] {
                self.count(name, help, &[labels, &[("kind", kind)]].concat(), value)?;
            }
        }
        Ok(())
    }

    fn gauge(&mut self, name: &str, help: &str, labels: &Labels, value: f64) -> Result<()> {
        let (keys, values): (Vec<_>, Vec<_>) = labels.iter().copied().unzip();
        let create = || GaugeVec::new(Opts::new(name, help), &keys);
        family(self.registry, &mut self.gauges, name, create)?.with_label_values(&values).set(value);
        Ok(())
    }

    fn count(&mut self, name: &str, help: &str, labels: &Labels, value: f64) -> Result<()> {
        let (keys, values): (Vec<_>, Vec<_>) = labels.iter().copied().unzip();
        let create = || CounterVec::new(Opts::new(name, help), &keys);
        family(self.registry, &mut self.counters, name, create)?.with_label_values(&values).inc_by(value);
        Ok(())
    }
}

fn family<F: prometheus::core::Collector + Clone + 'static>(
    registry: &Registry,
    known: &mut HashMap<String, F>,
    name: &str,
    create: impl FnOnce() -> Result<F>,
) -> Result<F> {
    if !known.contains_key(name) {
        let family = create()?;
        registry.register(Box::new(family.clone()))?;
        known.insert(name.into(), family);
    }
    Ok(known[name].clone())
}
