//! Starting the command and waiting for what it says. `make` names the build directory in `GYRE_BUILD`.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

/// In seconds: the default threshold, less the time between two samples.
pub const LEAST_DELAY_OF_A_STALL: f64 = 0.09;
const PATIENCE: Duration = Duration::from_secs(90);

pub fn setting(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap_or_else(|| panic!("{name} is not set: run this through make")).into()
}

pub fn built(file: &str) -> PathBuf {
    setting("GYRE_BUILD").join(file)
}

/// An empty directory.
pub fn scratch(name: &str) -> PathBuf {
    let directory = built("cli/scratch").join(name);
    _ = std::fs::remove_dir_all(&directory);
    std::fs::create_dir_all(&directory).unwrap();
    directory
}

pub fn gyre<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> Command {
    let mut command = Command::new(built("bin/gyre"));
    command.args(arguments);
    let exporting = std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"OTEL_"));
    exporting.for_each(|(name, _)| _ = command.env_remove(name));
    command
}

pub fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

/// The whole lines of a file of events.
pub fn read_events(file: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    text.split_inclusive('\n')
        .filter(|it| it.ends_with('\n'))
        .map(|it| serde_json::from_str(it).unwrap())
        .collect()
}

/// Whether the function is in the event's stack.
pub fn is_in(event: &Value, function: &str) -> bool {
    event["stack"].as_array().unwrap().iter().any(|frame| frame["function"] == function)
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Looks until `is_ready` likes what it sees.
#[track_caller]
pub fn eventually<T: std::fmt::Debug>(mut look: impl FnMut() -> T, is_ready: impl Fn(&T) -> bool) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let seen = look();
        if is_ready(&seen) {
            return seen;
        }
        assert!(Instant::now() < deadline, "gave up on {seen:?}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

/// The whole response, or nothing if there is no server.
pub fn exchange(address: &str, request: &str) -> String {
    let mut response = String::new();
    if let Ok(mut server) = TcpStream::connect(address) {
        server.set_read_timeout(Some(PATIENCE)).unwrap();
        _ = server.write_all(request.as_bytes()).and_then(|()| server.read_to_string(&mut response));
    }
    response
}

/// The body.
pub fn get(address: &str, path: &str) -> String {
    let response = exchange(address, &format!("GET {path} HTTP/1.0\r\n\r\n"));
    response.split_once("\r\n\r\n").map_or("", |(_, body)| body).into()
}

/// The greatest value among the series whose lines start so.
pub fn greatest(metrics: &str, start: &str) -> f64 {
    let lines = metrics.lines().filter(|line| line.starts_with(start));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).fold(f64::NAN, f64::max)
}

/// A process in a group of its own, which is killed if the test leaves it running.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
    /// Stdout and stderr together, as far as they have been read.
    output: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let child = command.process_group(0).spawn().unwrap();
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { child, lines, output: String::new() }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn type_in(&mut self, text: &str) {
        self.child.stdin.as_ref().unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// The next line that has all the `parts`.
    #[track_caller]
    pub fn line_with(&mut self, parts: &[&str]) -> String {
        let deadline = Instant::now() + PATIENCE;
        while let Ok(line) = self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            self.output.extend([&line, "\n"]);
            if parts.iter().all(|part| line.contains(part)) {
                return line;
            }
        }
        panic!("no line has {parts:?} in:\n{}", self.output);
    }

    /// The id that the program prints after "ready".
    pub fn ready_pid(&mut self) -> u32 {
        self.line_with(&["ready "]).split(' ').nth(1).unwrap().parse().unwrap()
    }

    pub fn metrics_address(&mut self) -> String {
        self.line_with(&["metrics are at"]).split('/').nth(2).unwrap().into()
    }

    /// Closes stdin, and returns the status with all the output.
    pub fn finish(mut self) -> (ExitStatus, String) {
        drop(self.child.stdin.take());
        let status = eventually(|| self.child.try_wait().unwrap(), Option::is_some).unwrap();
        while let Ok(line) = self.lines.recv_timeout(PATIENCE) {
            self.output.extend([&line, "\n"]);
        }
        (status, std::mem::take(&mut self.output))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            _ = self.child.wait();
        }
    }
}
