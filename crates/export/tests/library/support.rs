use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use gyre_export::{Exporter, Frame, Label, Labels, Loop, Settings, Stall};

pub const MILLISECOND: u64 = 1_000_000;
pub const SECOND: u64 = 1000 * MILLISECOND;
pub const SCRAPE: &str = "GET /metrics HTTP/1.1\r\n\r\n";

/// An exporter, and the loops that it is told are running.
pub struct Served {
    pub address: SocketAddr,
    pub exporter: Exporter,
    live: Arc<Mutex<Vec<Loop>>>,
}

impl Served {
    pub fn new(labels: &[&str]) -> Self {
        let live = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&live);
        let (address, exporter) = serve(labels, move || shared.lock().unwrap().clone());
        Self { address, exporter, live }
    }

    pub fn set(&self, live: impl IntoIterator<Item = Loop>) {
        *self.live.lock().unwrap() = live.into_iter().collect();
    }

    pub fn scrape(&self) -> Samples {
        scrape(self.address)
    }
}

pub fn serve(
    labels: &[&str],
    live: impl Fn() -> Vec<Loop> + Send + Sync + 'static,
) -> (SocketAddr, Exporter) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let labels = Labels::new(labels.iter().map(|text| Label::parse(text).unwrap()).collect()).unwrap();
    (
        address,
        Exporter::start(Settings { labels, listener: Some(listener), warn: |it| eprintln!("{it}") }, live),
    )
}

pub fn send(address: SocketAddr, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

/// A server that leaves some of a request unread resets the connection after its answer.
pub fn exchange(address: SocketAddr, request: &str) -> String {
    let mut answer = Vec::new();
    _ = send(address, request).read_to_end(&mut answer);
    String::from_utf8(answer).unwrap()
}

pub fn scrape(address: SocketAddr) -> Samples {
    let answer = exchange(address, SCRAPE);
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    assert!(
        head.starts_with("HTTP/1.1 200 ") && head.contains(&format!("Length: {}\r", body.len())),
        "{head}"
    );
    let mut samples = BTreeMap::new();
    for line in body.lines().filter(|line| !line.starts_with('#')) {
        let (series, value) = line.rsplit_once(' ').unwrap();
        assert!(samples.insert(series.to_owned(), value.parse().unwrap()).is_none(), "{series} comes twice");
    }
    Samples(samples)
}

#[derive(Debug)]
pub struct Samples(pub BTreeMap<String, f64>);

impl Samples {
    pub fn starting(&self, prefix: &str) -> impl Iterator<Item = (&String, f64)> {
        self.0
            .iter()
            .filter(move |(series, _)| series.starts_with(prefix))
            .map(|(series, &value)| (series, value))
    }

    pub fn sum(&self, prefix: &str) -> f64 {
        self.starting(prefix).map(|(_, value)| value).sum()
    }
}

pub fn a_loop(pid: u64, callbacks: u64) -> Loop {
    let (program, script) = ("node".into(), "server.js".into());
    Loop { pid, callbacks, program, script, is_on_main_thread: true, ..Loop::default() }
}

pub fn own(function: &str) -> Frame {
    Frame { function: function.into(), file: "app.js".into(), line: Some(6), is_own: true }
}

/// It began `at` nanoseconds after the epoch.
pub fn a_stall(at: u64, duration: u64, stack: &[&str]) -> Stall {
    Stall {
        started_at: SystemTime::UNIX_EPOCH + Duration::from_nanos(at),
        duration,
        pid: 7,
        program: "node".into(),
        script: "server.js".into(),
        thread: "main".into(),
        cause: "cpu",
        system_call: None,
        culprit: own(stack[0]),
        stack: stack.iter().map(|function| own(function)).collect(),
        samples: Vec::new(),
    }
}
