//! The command's one handle on the metrics server and on OTLP.

use std::net::TcpListener;
use std::sync::Arc;

use crate::metrics::{Ledger, LiveLoops, Scrape};
use crate::otlp::Pusher;
use crate::{Labels, Loop, Stall, server};

pub struct Settings {
    pub labels: Labels,
    /// Where to serve `/metrics`.
    pub listener: Option<TcpListener>,
    /// Called once for each kind of trouble, on any thread.
    pub warn: fn(&str),
}

#[derive(Clone)]
pub struct Exporter {
    scraped: Option<Arc<Ledger>>,
    pusher: Option<Arc<Pusher>>,
}

impl Exporter {
    /// Serves and pushes in the background until the process ends. With no listener, and no endpoint in
    /// the `OTEL_*` variables, it starts nothing.
    ///
    /// `live` gives the loops that are running. It may take a lock under which this is told of loops and stalls.
    pub fn start(settings: Settings, live: impl Fn() -> Vec<Loop> + Send + Sync + 'static) -> Self {
        let Settings { labels, listener, warn } = settings;
        let live: LiveLoops = Arc::new(live);
        let pusher = Pusher::start(&labels, Arc::clone(&live), warn).map(Arc::new);
        let scraped = listener.and_then(|listener| {
            let ledger = Arc::new(Ledger::new(usize::MAX));
            let served = Arc::clone(&ledger);
            server::start(listener, move || Scrape::new(served.snapshot(&*live), &labels))
                .inspect_err(|error| warn(&format!("cannot serve metrics: {error}")))
                .ok()?;
            Some(ledger)
        });
        Self { scraped, pusher }
    }

    /// Whether anything comes of the other calls.
    pub fn is_active(&self) -> bool {
        self.scraped.is_some() || self.pusher.is_some()
    }

    /// Takes a loop's last figures, once `live` has ceased to give it.
    pub fn loop_ended(&self, ended: &Loop) {
        self.scraped.iter().for_each(|ledger| ledger.end_loop(ended));
        self.pusher.iter().for_each(|pusher| pusher.loop_ended(ended));
    }

    pub fn stall_ended(&self, stall: &Stall) {
        self.scraped.iter().for_each(|ledger| ledger.count_stall(stall));
        self.pusher.iter().for_each(|pusher| pusher.stall_ended(stall));
    }

    /// Pushes what is left, and gives up after a few seconds. `live` is called once more.
    pub fn finish(&self) {
        self.pusher.iter().for_each(|pusher| pusher.finish());
    }
}
