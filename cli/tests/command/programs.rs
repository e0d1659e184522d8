//! The command with unmodified Node, Prometheus and tmux. `make` says where the first two are.

use std::fs::File;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::*;

const RUN_TIMERS: &str = "node::Environment::RunTimers";
const ENDLESS_TICKS: &str = "
    require('crypto').pbkdf2('a', 'b', 1, 8, 'sha256', () => {
        setTimeout(function again() { process.nextTick(again) }, 10)
    })";

fn node(options: &[&str], script: &str) -> Running {
    Running::start(gyre(["run"]).args(options).arg(setting("GYRE_NODE")).args(["-e", script]))
}

fn from_prometheus(program: &str) -> Command {
    Command::new(setting("GYRE_PROMETHEUS").join(program))
}

#[test]
fn prometheus_sees_an_endless_tick_chain() {
    let folder = scratch("prometheus");
    let mut stuck = node(&["--metrics", "127.0.0.1:0"], ENDLESS_TICKS);
    let address = stuck.metrics_address();
    stuck.line_with(&["gyre: node[", "is blocked", RUN_TIMERS]);
    let metrics = get(&address, "/metrics");
    assert!(greatest(&metrics, "nodejs_eventloop_delay_max_seconds{") >= LEAST_DELAY_OF_A_STALL, "{metrics}");

    std::fs::write(folder.join("metrics"), metrics).unwrap();
    let mut promtool = from_prometheus("promtool");
    let verdict = promtool.args(["check", "metrics"]).stdin(File::open(folder.join("metrics")).unwrap());
    let verdict = verdict.output().unwrap();
    assert!(
        verdict.status.success() && verdict.stdout.is_empty() && verdict.stderr.is_empty(),
        "{verdict:?}"
    );

    let job =
        format!("{{job_name: gyre, scrape_interval: 1s, static_configs: [{{targets: ['{address}']}}]}}");
    std::fs::write(folder.join("prometheus.yml"), format!("scrape_configs: [{job}]")).unwrap();
    let web = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let _server = Running::start(from_prometheus("prometheus").current_dir(&folder).args([
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        &format!("--web.listen-address={web}"),
    ]));
    let delay = || {
        let answer = get(&web, "/api/v1/query?query=max(nodejs_eventloop_delay_max_seconds)");
        serde_json::from_str::<Value>(&answer).ok()?["data"]["result"][0]["value"][1]
            .as_str()?
            .parse::<f64>()
            .ok()
    };
    assert!(eventually(delay, Option::is_some) >= Some(LEAST_DELAY_OF_A_STALL));

    signal(stuck.pid(), Signal::TERM);
    assert_has(&stuck.finish().1, &format!("{RUN_TIMERS} (never returned)"));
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
