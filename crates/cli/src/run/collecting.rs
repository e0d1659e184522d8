//! The second process of `gyre run`, which collects and reports.

use std::io::{PipeReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use serde_json::{Value, json};

use super::preload::{self, Preload, Refusal};
use crate::collector::Collector;
use crate::discovery::Scope;
use crate::options::RunOptions;
use crate::process;
use crate::session::{Epilogue, Outputs, Session};
use crate::sys::SharedArena;

/// The first process, which minds the program.
pub struct Minder {
    pub pid: u32,
    /// Brings the program's status. It is closed without one if the program never started, or was killed
    /// along with the first process.
    pub pipe: PipeReader,
    pub started_at: u64,
}

/// Returns the status that the command should give if the program succeeded.
pub fn collect(
    options: &RunOptions,
    outputs: Outputs,
    arena: SharedArena,
    mut preload: Preload,
    mut minder: Minder,
) -> u8 {
    // When memory runs out, the kernel should take this process and not the program.
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let collector = Collector::new(
        Some(arena),
        Scope::Family(minder.pid),
        options.monitoring.collecting,
        minder.started_at,
    );
    let mut session = Session::start(&options.monitoring, outputs, collector);
    // After Ctrl-Z the terminal is the shell's again.
    let is_suspended = || process::stat(minder.pid).is_some_and(|it| it.is_stopped);
    loop {
        let pause = Duration::from_nanos(session.look(is_suspended)).try_into().ok();
        let is_over = poll(&mut [PollFd::new(&minder.pipe, PollFlags::IN)], pause.as_ref()) == Ok(1);
        preload.warn_of_new_refusals();
        if is_over {
            break;
        }
    }
    let mut status = [0; 4];
    if minder.pipe.read_exact(&mut status).is_err() {
        session.break_off();
        return 0;
    }
    // The report could block, and must not outlast a command that is interrupted.
    _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));

    let status = ExitStatus::from_raw(i32::from_ne_bytes(status));
    let words = Vec::from_iter(
        std::iter::once(&options.program).chain(&options.arguments).map(|it| it.to_string_lossy()),
    );
    session.finish(Epilogue {
        title: words.join(" "),
        json: json!({
            "command": words,
            "exit_code": status.code(),
            "signal": status.signal(),
            "refusals": Value::from_iter(preload.refusals().iter().map(Refusal::json)),
        }),
        why_no_loop: preload.refusals().is_empty().then(|| preload::why_unused(&options.program)),
    })
}
