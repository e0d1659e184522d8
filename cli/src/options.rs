//! The command line.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, Command, value_parser};

use crate::text::printable;

pub enum Action {
    Run(RunOptions),
    /// Of one process, or of all.
    Top(Option<u64>),
}

pub struct RunOptions {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub stall_threshold: u64,
    pub json: Option<PathBuf>,
    pub metrics: Option<SocketAddr>,
}

/// Exits after a request for help, or a mistake.
pub fn parse() -> Action {
    let mut matches = grammar().try_get_matches().unwrap_or_else(|error| presentable(error).exit());
    let (name, mut given) = matches.remove_subcommand().expect("a subcommand is required");
    if name == "top" {
        return Action::Top(given.remove_one("PID"));
    }
    let mut words = given.remove_many("PROGRAM").into_iter().flatten();
    Action::Run(RunOptions {
        program: words.next().expect("a program is required"),
        arguments: words.collect(),
        stall_threshold: given.remove_one("stall").unwrap_or(gyre_page::DEFAULT_STALL_THRESHOLD),
        json: given.remove_one("json"),
        metrics: given.remove_one("metrics"),
    })
}

/// clap quotes arguments as they were typed, and does not know that `run` is easily left out.
fn presentable(mut error: clap::Error) -> clap::Error {
    let quoting = error.context().filter_map(|(kind, value)| match value {
        ContextValue::String(word) => Some((kind, ContextValue::String(printable(word)))),
        ContextValue::StyledStrs(tips) => {
            let tips = tips.iter().map(|tip| printable(&tip.to_string()).into());
            Some((kind, ContextValue::StyledStrs(tips.collect())))
        }
        _ => None,
    });
    for (kind, value) in quoting.collect::<Vec<_>>() {
        error.insert(kind, value);
    }
    if error.kind() == ErrorKind::InvalidSubcommand {
        let tip = "to run a program, write 'gyre run PROGRAM'";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn grammar() -> Command {
    let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
    let run = Command::new("run")
        .about("Run a program on Gyre, warn of its stalls, and report on its loops at exit")
        .override_usage("gyre run [OPTIONS] [--] PROGRAM [ARGUMENT]...")
        .after_help("Example:\n  gyre run --stall 50ms --metrics 127.0.0.1:9464 -- node server.js")
        .args([
            option("stall", "DURATION", "Warn when a loop is blocked for this long [default: 100ms]")
                .value_parser(nanoseconds),
            option("json", "FILE", "Also save the report as JSON, or print it if FILE is -")
                .value_parser(value_parser!(PathBuf)),
            option(
                "metrics",
                "ADDRESS",
                "Serve /metrics for Prometheus at HOST:PORT, or at PORT on loopback",
            )
            .value_parser(address),
            Arg::new("PROGRAM")
                .help("A program that links libuv dynamically, and its arguments")
                .required(true)
                .num_args(1..)
                .trailing_var_arg(true)
                .value_parser(value_parser!(OsString)),
        ]);
    let top =
        Command::new("top")
            .about("Watch the loops of programs started by `gyre run` or with GYRE_MONITOR=1")
            .arg(Arg::new("PID").help("Show only this process and its descendants").value_parser(
                |text: &str| text.trim().parse::<u64>().map_err(|_| "a process ID is a number"),
            ));
    Command::new("gyre")
        .bin_name("gyre")
        .about("See what blocks the event loop of a program that uses libuv")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([run, top])
}

fn nanoseconds(text: &str) -> Result<u64, String> {
    // humantime wants a digit before the point.
    let text = text.trim().to_lowercase();
    let text = if text.starts_with('.') { format!("0{text}") } else { text };
    let duration = humantime::parse_duration(&text).map_err(|error| error.to_string())?;
    match u64::try_from(duration.as_nanos()) {
        Ok(0) => Err("it must be more than zero".into()),
        Ok(nanoseconds) => Ok(nanoseconds),
        Err(_) => Err("it is too long".into()),
    }
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim();
    if let Ok(port) = text.strip_prefix(':').unwrap_or(text).parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let mut found =
        text.to_socket_addrs().map_err(|error| format!("{error}; write it like 127.0.0.1:9464"))?;
    found.next().ok_or_else(|| "the host has no address".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_type_them() {
        for (text, milliseconds) in [
            ("100ms", 100),
            ("1.5 s", 1500),
            ("1S", 1000),
            (".5s", 500),
            (" 20 MS\r", 20),
            ("1m 1s", 61_000),
            ("2000µs", 2),
        ] {
            assert_eq!(nanoseconds(text), Ok(milliseconds * 1_000_000), "{text}");
        }
        for (text, cause) in [("100", "unit"), ("0ms", "zero"), ("999years", "too long"), ("", "empty")] {
            assert!(nanoseconds(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn a_port_alone_means_loopback() {
        for text in ["9464", ":9464", " 127.0.0.1:9464\r"] {
            assert_eq!(address(text), Ok((Ipv4Addr::LOCALHOST, 9464).into()));
        }
        assert!(address("127.0.0.1").unwrap_err().contains("write it like"));
    }
}
