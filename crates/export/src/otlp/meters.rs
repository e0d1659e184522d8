//! The metrics as OpenTelemetry instruments.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use opentelemetry::KeyValue;
use opentelemetry::metrics::{AsyncInstrument, Histogram, Meter, MeterProvider};
use opentelemetry_otlp::MetricExporter;
use opentelemetry_sdk::metrics::{
    Aggregation, Instrument, InstrumentKind, PeriodicReader, SdkMeterProvider, Stream,
};

use super::settings::{Destination, resource};
use crate::metrics::{
    BOUNDS, CULPRIT_STALL_TIME, CULPRIT_STALLS, DELAY, DelayHistogram, FAMILIES, Ledger, LiveLoops, Metric,
    Script, Snapshot, Tally,
};
use crate::{Labels, Loop, Stall, lock};

/// The SDK holds several copies of every point, and at most 2,000 points of an instrument.
const MOST_LOOPS: usize = 128;
const MOST_LATELY_ENDED: usize = 64;
/// Some 1,600 loops give this many in a minute. A damaged page can claim any number.
const MOST_SAMPLES_PER_PUSH: u64 = 10_000_000;

pub struct Meters {
    provider: SdkMeterProvider,
    source: Arc<Source>,
}

/// What the instruments' callbacks share.
struct Source {
    live: LiveLoops,
    ledger: Ledger,
    /// Those that ended since the last push. The last push of all shows them under their own names, or a
    /// short run would send nothing but `loop="ended"`.
    lately_ended: Mutex<VecDeque<Loop>>,
    is_finishing: AtomicBool,
    snapshot: Mutex<Snapshot>,
    delay: Histogram<f64>,
    recorded_delays: Mutex<BTreeMap<Script, DelayHistogram>>,
    user_attributes: Vec<KeyValue>,
}

impl Meters {
    pub fn start(destination: Destination, labels: &Labels, live: LiveLoops) -> Result<Self, String> {
        let interval = destination.interval();
        let exporter = destination
            .configure(MetricExporter::builder().with_http())
            .build()
            .map_err(|it| it.to_string())?;
        let provider = SdkMeterProvider::builder()
            .with_resource(resource())
            .with_reader(PeriodicReader::builder(exporter).with_interval(interval).build())
            .with_view(fixed_buckets)
            .build();
        let meter = provider.meter_with_scope(super::scope());
        let (name, unit) = name_and_unit(&DELAY);
        let source = Arc::new(Source {
            live,
            ledger: Ledger::new(MOST_LOOPS),
            lately_ended: Mutex::default(),
            is_finishing: AtomicBool::new(false),
            snapshot: Mutex::default(),
            delay: meter.f64_histogram(name).with_unit(unit).with_description(DELAY.help).build(),
            recorded_delays: Mutex::default(),
            user_attributes: super::user_attributes(labels),
        });
        for (index, family) in FAMILIES.iter().enumerate() {
            let source = Arc::clone(&source);
            register(&meter, &family.metric, move |instrument| {
                // The SDK calls back in the order of registration, and only then reads the histogram.
                if index == 0 {
                    _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| source.refresh()));
                }
                for (labels, value) in lock(&source.snapshot).rows.iter().flat_map(|row| row.series(index)) {
                    instrument.observe(value, &source.attributes(&labels));
                }
            });
        }
        register_by_culprit(&meter, &source, &CULPRIT_STALLS, |tally| tally.stalls);
        register_by_culprit(&meter, &source, &CULPRIT_STALL_TIME, |tally| tally.time);
        Ok(Self { provider, source })
    }

    pub fn loop_ended(&self, ended: &Loop) {
        let mut lately_ended = lock(&self.source.lately_ended);
        lately_ended.push_back(ended.clone());
        let excess = lately_ended.len().saturating_sub(MOST_LATELY_ENDED);
        lately_ended.drain(..excess).for_each(|oldest| self.source.ledger.end_loop(&oldest));
    }

    pub fn count_stall(&self, stall: &Stall) {
        self.source.ledger.count_stall(stall);
    }

    pub fn finish(&self) {
        self.source.is_finishing.store(true, Ordering::Release);
        // The client has mentioned any failure.
        _ = self.provider.shutdown();
    }
}

impl Source {
    fn refresh(&self) {
        let snapshot = self.ledger.snapshot(|| {
            let live = (self.live)();
            let mut lately_ended = lock(&self.lately_ended);
            if !self.is_finishing.load(Ordering::Acquire) {
                lately_ended.drain(..).for_each(|ended| self.ledger.end_loop(&ended));
            }
            lately_ended.iter().cloned().chain(live).collect()
        });
        self.record_delays(&snapshot);
        *lock(&self.snapshot) = snapshot;
    }

    /// The SDK takes only single samples. Each is given as the mean of its bucket, which keeps the sum right.
    fn record_delays(&self, snapshot: &Snapshot) {
        let (mut recorded, mut allowance) = (lock(&self.recorded_delays), MOST_SAMPLES_PER_PUSH);
        for (script, histogram) in &snapshot.delays {
            let gain = recorded.entry(script.clone()).or_default().advance(histogram);
            let attributes = self.attributes(&script.labels());
            for (index, bucket) in gain.buckets.iter().enumerate().rev() {
                let least = index.checked_sub(1).map_or(0.0, |below| BOUNDS[below].next_up());
                let mean =
                    (bucket.sum / bucket.count as f64).clamp(least, *BOUNDS.get(index).unwrap_or(&f64::MAX));
                let count = bucket.count.min(allowance);
                allowance -= count;
                (0..count).for_each(|_| self.delay.record(mean, &attributes));
            }
        }
    }

    fn attributes(&self, labels: &[(&'static str, &str)]) -> Vec<KeyValue> {
        let own = labels.iter().filter(|(_, value)| !value.is_empty()).map(|&(key, value)| {
            let key = if key == "nodejs_eventloop_state" { "nodejs.eventloop.state" } else { key };
            KeyValue::new(key, Arc::<str>::from(value))
        });
        own.chain(self.user_attributes.iter().cloned()).collect()
    }
}

/// The least and greatest are left out, since the SDK is given only means.
fn fixed_buckets(instrument: &Instrument) -> Option<Stream> {
    let buckets = Aggregation::ExplicitBucketHistogram { boundaries: BOUNDS.into(), record_min_max: false };
    Stream::builder()
        .with_aggregation(buckets)
        .build()
        .ok()
        .filter(|_| instrument.kind() == InstrumentKind::Histogram)
}

fn name_and_unit(metric: &Metric) -> (String, &'static str) {
    let (name, unit) = metric.otel_name_and_unit();
    (name.replace('_', "."), unit)
}

fn register(
    meter: &Meter,
    metric: &Metric,
    observe: impl Fn(&dyn AsyncInstrument<f64>) + Send + Sync + 'static,
) {
    let ((name, unit), help) = (name_and_unit(metric), metric.help);
    if metric.is_counter() {
        meter
            .f64_observable_counter(name)
            .with_unit(unit)
            .with_description(help)
            .with_callback(observe)
            .build();
    } else {
        meter
            .f64_observable_gauge(name)
            .with_unit(unit)
            .with_description(help)
            .with_callback(observe)
            .build();
    }
}

fn register_by_culprit(
    meter: &Meter,
    source: &Arc<Source>,
    metric: &'static Metric,
    figure: fn(&Tally) -> u64,
) {
    let source = Arc::clone(source);
    register(meter, metric, move |instrument| {
        for (culprit, tally) in &lock(&source.snapshot).culprits {
            instrument.observe(metric.value(figure(tally)), &source.attributes(&culprit.labels()));
        }
    });
}
