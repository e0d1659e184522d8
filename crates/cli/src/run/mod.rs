//! `gyre run`. The program dies with this process, so this one only minds it. A second process does the
//! collecting, and whatever becomes of that one, the program carries on.

mod child;
mod collecting;
mod preload;

use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode};

use child::Child;
use preload::Preload;

use crate::options::RunOptions;
use crate::output::warn;
use crate::session::Outputs;
use crate::sys::{self, SharedArena};
use crate::{FAILED, Failure, process};

pub fn run(options: &RunOptions) -> Result<ExitCode, Failure> {
    let monitoring = &options.monitoring;
    let mut preload = Preload::new(&options.program)?;
    let (arena, arena_file) = SharedArena::create(monitoring.collecting.threshold)
        .map_err(|error| format!("cannot make shared memory: {error}"))?;
    let mut command = Command::new(&options.program);
    command.args(&options.arguments).env("GYRE_MONITOR", "1");
    command.env(&*gyre_page::ARENA_VARIABLE.to_string_lossy(), path_for_others(&arena_file)?);
    command.envs(options.writer_threads.map(|count| ("GYRE_WRITER_THREADS", count.to_string())));
    preload.apply(&mut command);
    let mut outputs = Outputs::open(monitoring)?;
    preload.warn_of_new_refusals();

    let (signals, us, started_at) = (child::hold_signals(), process::this().unwrap_or(0), sys::now());
    let cannot_start = |error| {
        outputs.abandon();
        format!("cannot start the collector: {error}")
    };
    let (from_us, mut to_collector) = std::io::pipe().map_err(cannot_start)?;
    let Some(collector) = sys::fork().map_err(cannot_start)? else {
        drop(to_collector);
        let minder = collecting::Minder { pid: us, pipe: from_us, started_at };
        std::process::exit(collecting::collect(options, outputs, arena, preload, minder).into());
    };
    drop((from_us, outputs.listener.take()));
    if monitoring.collecting.reads_stacks && yama_restricts_tracing() {
        arena.header.tracer_pid_namespace.set(process::our_namespace().unwrap_or(u64::MAX));
        arena.header.tracer.set(collector.as_raw_pid() as u64);
    }
    let mut child = Child::start(command, signals, collector).inspect_err(|_| outputs.abandon())?;
    outputs.clear();

    let status = child.wait(|fate| {
        // From now on, loops free their own pages.
        arena.header.has_collector.set(0);
        arena.header.tracer.set(0);
        warn(&format!(
            "monitoring has stopped, because the collector failed ({fate}). The program carries on"
        ));
    });
    _ = to_collector.write_all(&status.into_raw().to_ne_bytes());
    let owes_result = monitoring.fails_on_stall || monitoring.json.is_some() || monitoring.html.is_some();
    let ours = child.wait_for_collector().unwrap_or(if owes_result { FAILED } else { 0 });
    Ok(if status.success() { ours.into() } else { child::pass_on(status) })
}

/// Whether only ancestors may trace a process, unless it names another. The collector is no ancestor.
fn yama_restricts_tracing() -> bool {
    std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").is_ok_and(|scope| scope.trim() == "1")
}

/// In a PID namespace with its parent's /proc, our process has another number there.
pub fn path_for_others(file: &File) -> Result<std::path::PathBuf, String> {
    let us = std::fs::canonicalize("/proc/self").map_err(|error| format!("cannot use /proc: {error}"))?;
    Ok(us.join(format!("fd/{}", file.as_raw_fd())))
}
