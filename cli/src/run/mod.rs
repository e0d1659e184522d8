//! `gyre run`. The main thread only minds the program, so that nothing can hold up a signal for it.

mod advice;
mod child;
pub mod collector;
mod destination;
mod http;
pub mod json;
pub mod metrics;
mod preload;
pub mod report;
pub mod stalls;

use std::fs::File;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::AsRawFd;
use std::process::{Command, ExitCode};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use collector::{Collector, Summary};
use destination::Destination;
use preload::Preload;

use crate::Failure;
use crate::options::RunOptions;
use crate::output::{print_to_stderr, warn};
use crate::symbols::Names;
use crate::sys::{self, SharedArena};
use crate::text::MILLISECOND;

pub fn run(options: &RunOptions) -> Result<ExitCode, Failure> {
    let mut preload = Preload::new(&options.program)?;
    let listener = options.metrics.map(listen).transpose()?;
    let (arena, arena_file) = SharedArena::create(options.stall_threshold)
        .map_err(|error| format!("cannot make shared memory: {error}"))?;

    let mut command = Command::new(&options.program);
    command.args(&options.arguments).env("GYRE_MONITOR", "1");
    preload.apply(&mut command);
    command.env(&*gyre_page::ARENA_VARIABLE.to_string_lossy(), path_for_others(&arena_file)?);
    let json = options.json.as_deref().map(Destination::open).transpose()?;
    preload.warn_of_new_refusals();
    let collector = Arc::new(Mutex::new(Collector::new(arena, options.stall_threshold, sys::now())));
    let child = child::Child::start(command).inspect_err(|_| json.iter().for_each(Destination::abandon))?;
    json.iter().for_each(Destination::clear);

    if let Some(listener) = listener {
        let collector = Arc::clone(&collector);
        http::serve(listener, move || {
            let snapshot = lock(&collector).snapshot(sys::now());
            metrics::render(&snapshot)
        });
    }
    let interval =
        Duration::from_nanos((options.stall_threshold / 4).clamp(2 * MILLISECOND, 25 * MILLISECOND));
    let (running, ended) = mpsc::channel();
    let watcher = std::thread::spawn(move || (watch(&collector, &mut preload, interval, &ended), preload));
    let status = child.wait();
    drop(running);

    // Whatever became of the report, the program's status is passed on.
    if let Ok(((summary, mut names), preload)) = watcher.join() {
        if !summary.loops.is_empty() {
            print_to_stderr(&report::render(&summary, &mut names));
        } else if preload.refusals().is_empty() {
            warn(&preload::why_unused(&options.program));
        }
        if let Some(json) = json
            && let Err(message) =
                json.write(&json::render(options, status, &summary, preload.refusals(), &mut names))
        {
            if status.success() {
                return Err(message.into());
            }
            warn(&message);
        }
    }
    Ok(child::pass_on(status))
}

/// In a PID namespace with its parent's /proc, our process has another number there.
pub fn path_for_others(file: &File) -> Result<std::path::PathBuf, String> {
    let us = std::fs::canonicalize("/proc/self").map_err(|error| format!("cannot use /proc: {error}"))?;
    Ok(us.join(format!("fd/{}", file.as_raw_fd())))
}

fn listen(address: SocketAddr) -> Result<TcpListener, String> {
    let refused = |error| format!("cannot serve metrics at {address}: {error}");
    let listener = TcpListener::bind(address).map_err(refused)?;
    warn(&format!("metrics are at http://{}/metrics", listener.local_addr().map_err(refused)?));
    Ok(listener)
}

/// Warns of stalls until the sender of `ended` is dropped.
fn watch(
    collector: &Mutex<Collector>,
    preload: &mut Preload,
    interval: Duration,
    ended: &Receiver<()>,
) -> (Summary, Names) {
    let mut names = Names::default();
    loop {
        let is_last = ended.recv_timeout(interval) != Err(RecvTimeoutError::Timeout);
        preload.warn_of_new_refusals();
        // The lock is not held while printing, which can block.
        let warnings = lock(collector).poll(sys::now());
        warnings.iter().for_each(|warning| warn(&warning.describe(&mut names)));
        if is_last {
            return (lock(collector).finish(sys::now()), names);
        }
    }
}

fn lock(collector: &Mutex<Collector>) -> std::sync::MutexGuard<'_, Collector> {
    collector.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
