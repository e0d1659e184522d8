//! The command line.

use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use clap_complete::Shell;
use gyre_export::{Label, Labels};

use crate::collector;
use crate::text::printable;

pub enum Action {
    Run(RunOptions),
    /// These two are of one process and its descendants, or of all.
    Watch(Option<u32>, Monitoring),
    Top(Option<u32>),
    Stack {
        pid: u32,
        shows_all: bool,
    },
    Completions(Shell),
    Manual,
}

pub struct RunOptions {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub writer_threads: Option<u8>,
    pub monitoring: Monitoring,
}

/// The options that `run` and `watch` share.
pub struct Monitoring {
    pub collecting: collector::Settings,
    pub json: Option<PathBuf>,
    pub html: Option<PathBuf>,
    pub events: Option<PathBuf>,
    pub metrics: Option<SocketAddr>,
    pub labels: Labels,
    pub fails_on_stall: bool,
    pub is_quiet: bool,
    pub shows_all_warnings: bool,
}

/// Exits after a request for help, or a mistake.
pub fn parse() -> Action {
    let mut matches = grammar().try_get_matches().unwrap_or_else(|error| presentable(error).exit());
    let (name, mut given) = matches.remove_subcommand().expect("a subcommand is required");
    match name.as_str() {
        "run" => {
            let mut words = given.remove_many("PROGRAM").into_iter().flatten();
            let program = words.next().expect("a program is required");
            let writer_threads = given.remove_one("writer-threads");
            Action::Run(RunOptions {
                program,
                arguments: words.collect(),
                writer_threads,
                monitoring: monitoring(given),
            })
        }
        "watch" => Action::Watch(given.remove_one("PID"), monitoring(given)),
        "top" => Action::Top(given.remove_one("PID")),
        "stack" => Action::Stack {
            pid: given.remove_one("PID").expect("it is required"),
            shows_all: given.get_flag("all"),
        },
        "completions" => Action::Completions(given.remove_one("SHELL").expect("it is required")),
        _ => Action::Manual,
    }
}

fn monitoring(mut given: ArgMatches) -> Monitoring {
    let labels = Labels::new(given.remove_many("label").into_iter().flatten().collect());
    Monitoring {
        collecting: collector::Settings {
            threshold: given.remove_one("stall").unwrap_or(gyre_page::DEFAULT_STALL_THRESHOLD),
            reads_stacks: !given.get_flag("no-stacks"),
            startup_grace: given
                .contains_id("ignore-startup")
                .then(|| given.remove_one("ignore-startup").unwrap_or(0)),
        },
        json: given.remove_one("json"),
        html: given.remove_one("html"),
        events: given.remove_one("events"),
        metrics: given.remove_one("metrics"),
        labels: labels.unwrap_or_else(|mistake| {
            grammar().error(ErrorKind::ValueValidation, printable(&mistake)).exit()
        }),
        fails_on_stall: given.get_flag("fail-on-stall"),
        is_quiet: given.get_flag("quiet"),
        shows_all_warnings: given.get_flag("all-warnings"),
    }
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

fn switch(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue).help(help)
}

fn monitoring_options() -> [Arg; 11] {
    let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
    let file = |name, help| option(name, "FILE", help).value_parser(value_parser!(PathBuf));
    [
        option("stall", "DURATION", "Warn when a loop is blocked for this long [default: 100ms]")
            .value_parser(nanoseconds),
        option(
            "ignore-startup",
            "DURATION",
            "Leave out start-up, and any stall that begins within DURATION of it",
        )
        .num_args(0..=1)
        .require_equals(true)
        .value_parser(nanoseconds),
        switch("fail-on-stall", "Exit with status 123 if there was a stall, or if no loop was seen"),
        switch("no-stacks", "Read no stacks, and name only the callback"),
        switch("quiet", "Print nothing but errors").short('q'),
        switch("all-warnings", "Warn of every stall, without folding repeats"),
        file("json", "Also save the report as JSON, or print it if FILE is -"),
        file("html", "Also save the report as a page, with a flame graph"),
        file("events", "Append a line of JSON as each stall begins and ends"),
        option("metrics", "ADDRESS", "Serve /metrics for Prometheus at HOST:PORT, or at PORT on loopback")
            .value_parser(address),
        option("label", "KEY=VALUE", "Add a label to every metric; may be repeated")
            .action(ArgAction::Append)
            .value_parser(Label::parse),
    ]
}

pub fn grammar() -> Command {
    let pid = |help| {
        Arg::new("PID")
            .help(help)
            .value_parser(|text: &str| text.trim().parse::<u32>().map_err(|_| "a process ID is a number"))
    };
    let run = Command::new("run")
        .about("Run a program on Gyre, name the code that stalls it, and report at exit")
        .override_usage("gyre run [OPTIONS] [--] PROGRAM [ARGUMENT]...")
        .after_help("Examples:\n  gyre run -- node server.js\n  gyre run --fail-on-stall --ignore-startup -- npm test")
        .args(monitoring_options())
        .arg(
            Arg::new("writer-threads")
                .long("writer-threads")
                .value_name("N")
                .help("Have N threads send for busy loops. A killed program loses the bytes that they have not sent")
                .value_parser(|text: &str| {
                    text.trim().parse::<u8>().ok().filter(|&count| count <= 64).ok_or("it must be a number from 0 to 64")
                }),
        )
        .arg(
            Arg::new("PROGRAM")
                .help("A program that uses libuv, such as node, and its arguments")
                .required(true)
                .num_args(1..)
                .trailing_var_arg(true)
                .value_hint(ValueHint::CommandWithArguments)
                .value_parser(value_parser!(OsString)),
        );
    let watch = Command::new("watch")
        .about("Do all that `run` does for monitored processes that are running or start later")
        .after_help(
            "A process is monitored if it runs on Gyre with GYRE_MONITOR=1, or descends from `gyre run`.",
        )
        .args(monitoring_options())
        .arg(pid("Watch only this process and its descendants, until they have ended"));
    let stack = Command::new("stack")
        .about("Print where each loop of a process is, and what keeps it alive")
        .arg(switch("all", "Show every thread and every frame"))
        .arg(pid("Any process, even one that is not on Gyre").required(true));
    let top = Command::new("top")
        .about("Show a live view of the loops of monitored processes")
        .arg(pid("Show only this process and its descendants"));
    let shell = Arg::new("SHELL")
        .help("The shell to complete in")
        .required(true)
        .ignore_case(true)
        .value_parser(value_parser!(Shell));
    let completions = Command::new("completions").about("Print a completion script for a shell").arg(shell);
    Command::new("gyre")
        .bin_name("gyre")
        .about("See what blocks the event loop of a program that uses libuv")
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([
            run,
            watch,
            stack,
            top,
            completions,
            Command::new("manual").about("Print the manual page, as roff"),
        ])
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
