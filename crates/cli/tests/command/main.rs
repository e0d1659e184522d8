//! The command as its users meet it. Only `programs` needs more than a C compiler.

mod gating;
mod launching;
mod metrics;
mod programs;
mod reports;
mod service;
mod signals;
mod stack;
mod support;
mod top;

use std::process::Command;

use support::{Running, built, gyre};

fn subject() -> std::path::PathBuf {
    built("cli/subject")
}

/// `gyre run OPTIONS subject MODE`
fn run_subject(options: &[&str], mode: &str) -> Running {
    Running::start(gyre(["run"]).args(options).arg(subject()).arg(mode))
}

/// Returns the exit code and the output.
fn complete(command: &mut Command) -> (i32, String) {
    let (status, output) = Running::start(command).finish();
    (status.code().unwrap(), output)
}
