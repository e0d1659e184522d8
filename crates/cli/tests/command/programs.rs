//! The command with unmodified Node and tmux. `make` says where Node is.

use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;

use crate::complete;
use crate::support::*;

const RUN_TIMERS: &str = "node::Environment::RunTimers";
const ENDLESS_TICKS: &str = "
    require('crypto').pbkdf2('a', 'b', 1, 8, 'sha256', () => {
        setTimeout(function again() { process.nextTick(again) }, 10)
    })";

fn node(options: &[&str], script: &str) -> Running {
    Running::start(gyre(["run"]).args(options).arg(setting("GYRE_NODE")).args(["-e", script]))
}

#[test]
fn an_endless_tick_chain_is_named() {
    let mut stuck = node(&["--ignore-startup"], ENDLESS_TICKS);
    stuck.line_with(&["gyre: node[", "is blocked"]);
    stuck.line_with(&["again", "[eval]:3"]);
}

#[test]
fn an_endless_loop_at_the_top_level_is_named() {
    let script = "require('child_process').execSync('true'); (function loadConfig() { for (;;); })()";
    let mut stuck = node(&[], script);
    stuck.line_with(&["loadConfig"]);
    signal(stuck.pid(), Signal::TERM);
    let output = stuck.finish().1;
    assert_has(&output, "at start-up");
    assert_has(&output, "gyre: 1 loop in");
}

#[test]
fn a_launcher_is_in_no_total() {
    let directory = scratch("npm");
    std::fs::write(directory.join("package.json"), r#"{"scripts": {"start": "node server.js"}}"#).unwrap();
    std::fs::write(directory.join("server.js"), "setTimeout(() => {}, 10)").unwrap();
    let bin = setting("GYRE_NODE").with_file_name("");
    let mut command = gyre(["run", "--stall", "20ms", "--json", "report.json", "npm", "start"]);
    command.current_dir(&directory).env("PATH", format!("{}:/usr/bin:/bin", bin.display()));
    let (code, output) = complete(command.env("npm_config_update_notifier", "false"));
    let report = read_json(&directory.join("report.json"));
    assert_eq!((code, report["loop_count"].as_u64()), (0, Some(1)), "{output}");
    assert_eq!(report["loops"][0]["script"], "server.js");
    assert!(report["background_loops"].as_array().unwrap().iter().any(|it| it["role"] == "launcher"));
    assert!(!output.contains("npm["), "{output}");
}

#[test]
fn the_jobs_that_fill_the_pool_are_named() {
    let script =
        "for (let i = 0; i < 16; i++) require('crypto').pbkdf2('a', 'b', 3e5, 64, 'sha512', () => {})";
    assert_has(&node(&[], script).finish().1, "%  crypto.pbkdf2");
}

#[test]
fn stack_reads_a_node_that_is_not_on_gyre() {
    let script = "setTimeout(function spin() { console.log('ready', process.pid); for (;;); })";
    let mut stuck = Running::start(Command::new(setting("GYRE_NODE")).args(["-e", script]));
    let pid = stuck.ready_pid().to_string();
    eventually(
        || complete(&mut gyre(["stack", &pid])).1,
        |output| output.contains("computing in\n    spin "),
    );
}

#[test]
fn worker_threads_and_child_processes_show_up() {
    let file = scratch("node-family").join("report.json");
    let script = "
        const block = 'setTimeout(() => { for (const end = Date.now() + 300; Date.now() < end; ); }, 10)';
        new (require('worker_threads').Worker)(block, { eval: true });
        require('child_process').spawn(process.execPath, ['-e', block]);
        console.log('parent', process.pid)";
    let mut running = node(&["--json", file.to_str().unwrap()], script);
    let parent: u64 = running.line_with(&["parent"]).rsplit(' ').next().unwrap().parse().unwrap();
    assert!(running.finish().0.success());

    let report = read_json(&file);
    let stalled = report["loops"].as_array().unwrap().iter().filter(|it| it["stalls"] != 0);
    let places: Vec<_> = stalled.map(|it| (it["pid"] == parent, it["thread"].as_str().unwrap())).collect();
    assert!(places.contains(&(true, "other")) && places.contains(&(false, "main")), "{report:#}");
}

#[test]
fn stack_says_why_an_official_node_will_not_exit() {
    let script =
        "require('net').createServer().listen(0, '127.0.0.1', () => console.log('ready', process.pid))";
    let mut server = Running::start(Command::new(built("node/24/bin/node")).args(["-e", script]));
    let (_, output) = complete(&mut gyre(["stack", &server.ready_pid().to_string()]));
    assert_has(&output, "tcp  listening on 127.0.0.1:");
}

/// A tmux server on a socket of its own.
struct Tmux(PathBuf);

impl Tmux {
    fn run(&self, arguments: &[&str]) -> String {
        let mut tmux = Command::new("tmux");
        // A socket's path must be short, so it is relative.
        tmux.current_dir(&self.0).args(["-u", "-f", "/dev/null", "-S", "socket"]).args(arguments);
        String::from_utf8(tmux.env("GYRE", built("bin/gyre")).output().unwrap().stdout).unwrap()
    }

    fn await_screen(&self, parts: &[&str]) -> String {
        eventually(
            || self.run(&["capture-pane", "-p"]),
            |screen| parts.iter().all(|part| screen.contains(part)),
        )
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}

#[test]
fn top_shows_a_stuck_node_and_gives_the_terminal_back() {
    let (stuck, tmux) = (node(&[], ENDLESS_TICKS), Tmux(scratch("tmux")));
    let script = format!(
        r#"before=$(stty -g); "$GYRE" top {}; echo "status $?"; [ "$before" = "$(stty -g)" ] && echo restored; sleep 100"#,
        stuck.pid()
    );
    tmux.run(&["new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", &script]);
    tmux.await_screen(&["node[", "100%", "██", "timers 100%", "POOL", "0/4", "STUCK NOW", RUN_TIMERS]);

    tmux.run(&["resize-window", "-x", "12", "-y", "3"]);
    tmux.await_screen(&["gyre top: UT\n", "LOOP"]);
    tmux.run(&["resize-window", "-x", "120", "-y", "40"]);
    tmux.await_screen(&["Press q to quit", RUN_TIMERS]);

    tmux.run(&["send-keys", "q"]);
    assert!(!tmux.await_screen(&["status 0", "restored"]).contains("LOOP"));
}
