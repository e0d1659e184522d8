//! What `gyre run` and `gyre watch` share: collecting, passing the news on, and reporting at the end.

pub mod advice;
mod destination;
mod events;
pub mod export;
pub mod json;
pub mod report;
pub mod warnings;

use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use destination::Destination;
use events::EventLog;
use gyre_export::{Exporter, HtmlReport};
use serde_json::Value;
use warnings::Warnings;

use crate::collector::{Collector, News, Summary};
use crate::options::Monitoring;
use crate::output::{print_to_stderr, warn};
use crate::symbols::Names;
use crate::sys;
use crate::text::{counted, duration};

/// The status for `--fail-on-stall`. Those above it are taken by `timeout` and `env`.
pub const STALLED: u8 = 123;

/// The files and the socket. They are opened early, so that a mistake shows before the program runs.
pub struct Outputs {
    pub listener: Option<TcpListener>,
    events: Option<Destination>,
    json: Option<Destination>,
    html: Option<Destination>,
}

impl Outputs {
    pub fn open(options: &Monitoring) -> Result<Self, String> {
        let listener = options.metrics.map(|address| listen(address, options.is_quiet)).transpose()?;
        let mut outputs = Self { listener, events: None, json: None, html: None };
        let opened = (|| {
            outputs.json = options.json.as_deref().map(Destination::replacing).transpose()?;
            outputs.html = options.html.as_deref().map(Destination::replacing).transpose()?;
            outputs.events = options.events.as_deref().map(Destination::appending).transpose()?;
            let files = Vec::from_iter(outputs.files());
            files.iter().enumerate().try_for_each(|(index, it)| {
                files[..index].iter().try_for_each(|other| it.differs_from(other))
            })
        })();
        opened.inspect_err(|_| outputs.abandon()).map(|()| outputs)
    }

    fn files(&self) -> impl Iterator<Item = &Destination> {
        [&self.json, &self.html, &self.events].into_iter().flatten()
    }

    /// Once monitoring has begun, an earlier report could only be mistaken for this one.
    pub fn clear(&self) {
        self.files().for_each(Destination::clear);
    }

    /// Leaves things as they were.
    pub fn abandon(&self) {
        self.files().for_each(Destination::abandon);
    }
}

fn listen(address: SocketAddr, is_quiet: bool) -> Result<TcpListener, String> {
    let refused = |error| format!("cannot serve metrics at {address}: {error}");
    let listener = TcpListener::bind(address).map_err(refused)?;
    if !is_quiet {
        warn(&format!("metrics are at http://{}/metrics", listener.local_addr().map_err(refused)?));
    }
    Ok(listener)
}

/// What only the subcommand can tell the report.
pub struct Epilogue {
    /// Such as `node server.js`.
    pub title: String,
    /// An object with further keys for the JSON report.
    pub json: Value,
    /// What to say if no loop ran.
    pub why_no_loop: Option<String>,
}

pub struct Session<'a> {
    options: &'a Monitoring,
    collector: Arc<Mutex<Collector>>,
    exporter: Exporter,
    warnings: Warnings,
    events: Option<EventLog>,
    json: Option<Destination>,
    html: Option<(Destination, HtmlReport)>,
    started_at: u64,
}

impl<'a> Session<'a> {
    /// It may start threads, so hold signals first.
    pub fn start(options: &'a Monitoring, outputs: Outputs, collector: Collector) -> Self {
        sys::survive_file_size_limit();
        let collector = Arc::new(Mutex::new(collector));
        let settings =
            gyre_export::Settings { labels: options.labels.clone(), listener: outputs.listener, warn };
        let scraped = Arc::clone(&collector);
        let live = move || {
            lock(&scraped)
                .live(sys::now())
                .map(|(it, recent, stuck)| export::one_loop(&it, &recent, stuck))
                .collect()
        };
        Self {
            options,
            collector,
            exporter: Exporter::start(settings, live),
            warnings: Warnings::new(!options.shows_all_warnings),
            events: outputs.events.map(EventLog::new),
            json: outputs.json,
            html: outputs.html.map(|file| (file, HtmlReport::new(SystemTime::now()))),
            started_at: sys::now(),
        }
    }

    pub fn collector(&self) -> MutexGuard<'_, Collector> {
        lock(&self.collector)
    }

    /// Returns how long to wait before the next call. `is_suspended` is asked before a warning.
    pub fn look(&mut self, is_suspended: impl Fn() -> bool) -> u64 {
        let (mut collector, now) = (lock(&self.collector), sys::now());
        if let Some((_, page)) = &mut self.html {
            page.record_delay(now - self.started_at, collector.greatest_delay(now));
        }
        let news = collector.look(now);
        // The lock is not held while writing, which can block.
        drop(collector);
        self.pass_on(news, is_suspended);
        self.collector().pause(sys::now())
    }

    pub fn say(&self, message: &str) {
        if !self.options.is_quiet {
            warn(message);
        }
    }

    fn pass_on(&mut self, all: Vec<News>, is_suspended: impl Fn() -> bool) {
        // Events go first, because they must not wait for a reader of stderr.
        self.events.iter_mut().for_each(|events| all.iter().for_each(|news| events.record(news)));
        for news in &all {
            match news {
                News::Ended { stall, .. } if self.exporter.is_active() || self.html.is_some() => {
                    let stall = export::stall(stall);
                    self.exporter.stall_ended(&stall);
                    self.html.iter_mut().for_each(|(_, page)| page.record_stall(&stall));
                }
                News::LoopEnded(it) => self.exporter.loop_ended(&export::one_loop(it, &it.totals, 0)),
                News::Error(error) => warn(error),
                _ => {}
            }
        }
        if !self.options.is_quiet {
            let news = all.iter().filter(|it| matches!(it, News::Ended { .. }) || !is_suspended());
            let mut text = String::from_iter(news.map(|news| self.warnings.text(news, sys::now())));
            text += &self.warnings.digest(sys::now());
            print_to_stderr(&text);
        }
    }

    /// Ends the stalls that are going on in the log of events, and reports nothing.
    pub fn break_off(mut self) {
        let (news, _) = self.collector().finish(sys::now());
        self.events.iter_mut().for_each(|events| news.iter().for_each(|news| events.record(news)));
    }

    /// Returns the status that the command has to give, or zero.
    pub fn finish(mut self, epilogue: Epilogue) -> u8 {
        let (news, summary) = self.collector().finish(sys::now());
        self.pass_on(news, || false);
        let mut names = Names::default();
        if summary.loop_count == 0 {
            epilogue.why_no_loop.iter().for_each(|why| self.say(why));
        } else if !self.options.is_quiet {
            print_to_stderr(&report::render(&summary, &mut names));
        }
        let saved = [
            self.json.as_ref().map(|file| file.write(&json::render(&summary, &epilogue.json, &mut names))),
            self.html
                .as_ref()
                .map(|(file, page)| file.write(&page.render(&export::run(&summary, epilogue.title)))),
        ];
        let errors = Vec::from_iter(saved.into_iter().flatten().filter_map(Result::err));
        errors.iter().for_each(|error| warn(error));
        self.exporter.finish();
        match self.options.fails_on_stall.then(|| reason_to_fail(&summary)).flatten() {
            Some(reason) => {
                warn(&format!("--fail-on-stall: {reason}"));
                STALLED
            }
            None if errors.is_empty() => 0,
            None => crate::FAILED,
        }
    }
}

fn reason_to_fail(summary: &Summary) -> Option<String> {
    if !summary.has_seen_loop {
        return Some("no loop was seen, so nothing was checked".into());
    }
    (summary.totals.stalls != 0).then(|| {
        let worst = summary
            .stalls
            .iter()
            .max_by_key(|it| it.duration)
            .map(|it| format!(". {}", it.in_one_line(false)));
        let (stalls, threshold) =
            (counted(summary.totals.stalls, "stall"), duration(summary.stall_threshold));
        format!("{stalls} of {threshold} or more{}", worst.unwrap_or_default())
    })
}

fn lock(collector: &Mutex<Collector>) -> MutexGuard<'_, Collector> {
    collector.lock().unwrap_or_else(PoisonError::into_inner)
}
