//! The `gyre` command: reads, from outside, the pages in which a program's loops publish their figures.

#![deny(unsafe_code)]

mod figures;
#[cfg(test)]
mod fuzz;
mod options;
mod output;
mod process;
mod run;
mod symbols;
#[allow(unsafe_code)]
mod sys;
mod text;
mod top;

use std::process::ExitCode;

use options::Action;

/// Why the command could not do its job. The statuses are those of `env` and `timeout`.
pub struct Failure {
    status: u8,
    message: String,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { status: 125, message }
    }
}

fn main() -> ExitCode {
    let outcome = match options::parse() {
        Action::Run(options) => run::run(&options),
        Action::Top(only) => top::top(only).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|failure| {
        output::warn(&failure.message);
        failure.status.into()
    })
}
