//! The `gyre` command: reads, from outside, the pages in which a program's loops publish their figures.

#![deny(unsafe_code)]

mod collector;
mod discovery;
mod figures;
mod frames;
#[cfg(test)]
mod fuzz;
mod manual;
mod options;
mod output;
mod owner;
mod process;
mod run;
mod script;
mod session;
mod stack;
mod stall;
mod symbols;
#[allow(unsafe_code)]
mod sys;
mod text;
mod top;
mod watch;

use std::process::ExitCode;

use options::Action;

const FAILED: u8 = 125;

/// Why the command could not do its job. The statuses are those of `env` and `timeout`.
pub struct Failure {
    status: u8,
    message: String,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { status: FAILED, message }
    }
}

fn main() -> ExitCode {
    let outcome = match options::parse() {
        Action::Run(options) => run::run(&options),
        Action::Watch(only, options) => watch::watch(only, &options),
        Action::Top(only) => top::top(only),
        Action::Stack { pid, shows_all } => stack::stack(pid, shows_all).map(|()| ExitCode::SUCCESS),
        Action::Completions(shell) => output::print(&manual::completions(shell)).map(|()| ExitCode::SUCCESS),
        Action::Manual => output::print(&manual::page()).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|failure| {
        output::warn(&failure.message);
        failure.status.into()
    })
}
