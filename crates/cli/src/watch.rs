//! `gyre watch`: all that `gyre run` does, for monitored processes that something else started.

use std::process::ExitCode;

use serde_json::json;

use crate::collector::Collector;
use crate::discovery::Scope;
use crate::options::Monitoring;
use crate::session::{Epilogue, Outputs, Session};
use crate::sys::{self, Signals};
use crate::{Failure, process};

pub const HOW_TO_MONITOR: &str = "Start a program with `gyre run`, or on Gyre with GYRE_MONITOR=1.";

/// Goes on until it is told to stop, or until `pid` and its descendants have all ended.
pub fn watch(pid: Option<u32>, options: &Monitoring) -> Result<ExitCode, Failure> {
    pid.map(process::require).transpose()?;
    let endings = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
    // Under nohup, a hang-up is not meant to end it.
    Signals::hold_stops();
    let signals = Signals::hold(endings.into_iter().filter(|&it| it != libc::SIGHUP || !sys::is_ignored(it)));
    let outputs = Outputs::open(options)?;
    outputs.clear();
    let collector = Collector::new(None, Scope::of(pid), options.collecting, sys::now());
    let mut session = Session::start(options, outputs, collector);
    let whom =
        pid.map_or("every monitored process".into(), |pid| format!("process {pid} and its descendants"));
    let mut pause = session.look(|| false);
    session.say(&match session.collector().live(sys::now()).count() {
        0 => format!("watching {whom}; no loop is running yet. {HOW_TO_MONITOR}"),
        count => format!("watching {whom}: {} so far", crate::text::counted(count as u64, "loop")),
    });
    while signals.wait_at_most(pause).is_none() && !(pid.is_some() && session.collector().is_deserted()) {
        pause = session.look(|| false);
    }
    // The report could block, and must not make us deaf.
    signals.release(endings);
    Ok(ExitCode::from(session.finish(Epilogue {
        title: pid.map_or("gyre watch".into(), |pid| format!("gyre watch {pid}")),
        json: json!({ "command": null, "exit_code": null, "signal": null, "refusals": [] }),
        why_no_loop: Some("no monitored loop was seen".into()),
    })))
}
