//! Pushing the metrics, and each stall as a log record, with OpenTelemetry's SDK.
//!
//! The program may use the same `OTEL_*` variables for itself, so they are only read, and a setting that
//! is of no use here costs a message, never the run.

mod client;
mod meters;
mod settings;
mod stalls;
mod tls;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use opentelemetry::{InstrumentationScope, KeyValue};

use self::meters::Meters;
use self::settings::{Destination, Signal};
use self::stalls::StallLog;
use crate::metrics::LiveLoops;
use crate::{Labels, Loop, Stall};

const TIME_TO_FLUSH: Duration = Duration::from_secs(3);

pub struct Pusher {
    meters: Option<Arc<Meters>>,
    stalls: Option<Arc<StallLog>>,
    warnings: Arc<Warnings>,
}

impl Pusher {
    /// `None` if there is nowhere to push to.
    pub fn start(labels: &Labels, live: LiveLoops, warn: fn(&str)) -> Option<Self> {
        let warnings = Arc::new(Warnings { warn, given: Default::default() });
        let meters = start_signal(Signal::Metrics, &warnings, |to| Meters::start(to, labels, live));
        let stalls = start_signal(Signal::Logs, &warnings, |to| StallLog::start(to, labels));
        (meters.is_some() || stalls.is_some()).then_some(Self { meters, stalls, warnings })
    }

    pub fn loop_ended(&self, ended: &Loop) {
        self.meters.iter().for_each(|meters| meters.loop_ended(ended));
    }

    pub fn stall_ended(&self, stall: &Stall) {
        self.meters.iter().for_each(|meters| meters.count_stall(stall));
        self.stalls.iter().for_each(|log| log.emit(stall));
    }

    /// The SDK's own time limits are longer, and would come one after the other.
    pub fn finish(&self) {
        let (busy, all_done) = mpsc::channel::<()>();
        let in_background = |flush: Box<dyn FnOnce() + Send>| {
            let busy = busy.clone();
            _ = std::thread::Builder::new().spawn(move || {
                flush();
                drop(busy);
            });
        };
        self.meters.iter().cloned().for_each(|meters| in_background(Box::new(move || meters.finish())));
        self.stalls.iter().cloned().for_each(|log| in_background(Box::new(move || log.finish())));
        drop(busy);
        if all_done.recv_timeout(TIME_TO_FLUSH) == Err(mpsc::RecvTimeoutError::Timeout) {
            let message =
                format!("cannot push over OTLP: no answer within {} s of the end", TIME_TO_FLUSH.as_secs());
            self.warnings.once(Trouble::Delivery, &message);
        }
    }
}

fn start_signal<T>(
    signal: Signal,
    warnings: &Arc<Warnings>,
    start: impl FnOnce(Destination) -> Result<T, String>,
) -> Option<Arc<T>> {
    let start = || Destination::from_environment(signal, warnings)?.map(start).transpose();
    // The SDK panics if it cannot start a thread.
    let started = std::panic::catch_unwind(std::panic::AssertUnwindSafe(start))
        .unwrap_or_else(|_| Err("the SDK could not start".into()));
    let warn = |reason: &String| warnings.once(Trouble::Setting, &format!("cannot push over OTLP: {reason}"));
    started.inspect_err(warn).ok().flatten().map(Arc::new)
}

#[derive(Clone, Copy)]
enum Trouble {
    Setting,
    Delivery,
    /// Such as logs at Prometheus, which must not use up the message for a later outage.
    NotFound,
}

/// Both signals usually go to one place, and meet the same trouble there.
#[derive(Debug)]
struct Warnings {
    warn: fn(&str),
    given: [AtomicBool; 3],
}

impl Warnings {
    fn once(&self, trouble: Trouble, message: &str) {
        if !self.given[trouble as usize].swap(true, Ordering::Relaxed) {
            (self.warn)(&crate::text::printable(message));
        }
    }
}

/// It tells our `nodejs.eventloop.*` from those that the program may send itself.
fn scope() -> InstrumentationScope {
    InstrumentationScope::builder("gyre").with_version(env!("CARGO_PKG_VERSION")).build()
}

fn user_attributes(labels: &Labels) -> Vec<KeyValue> {
    labels.iter().map(|(key, value)| KeyValue::new(Arc::<str>::from(key), Arc::<str>::from(value))).collect()
}
