//! Starting programs and sampling them.

// Each test program uses only a part of this.
#![allow(dead_code)]

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use gyre_stacks::{Error, Origin, Sample, Target};

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/subjects").join(name)
}

/// The line of a subject that is marked `here: NAME`.
pub fn line_of(file: &str, name: &str) -> u32 {
    let text = std::fs::read_to_string(source(file)).unwrap();
    let is_marked = |line: &str| line.trim_end_matches(" */").ends_with(&format!("here: {name}"));
    text.lines().position(is_marked).unwrap_or_else(|| panic!("{name} is not marked")) as u32 + 1
}

pub fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

/// Retries until there is a value.
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(began.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn own_functions(sample: &Sample) -> Vec<&str> {
    sample.frames.iter().filter(|it| it.origin == Origin::Program).map(|it| &*it.function).collect()
}

/// A directory that is removed afterwards.
pub struct Scratch(pub PathBuf);

impl Scratch {
    pub fn new() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("stacks-{}-{}", std::process::id(), COUNT.fetch_add(1, Relaxed));
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    pub fn compile(&self, name: &str, flags: &[&str]) -> PathBuf {
        self.compile_with("cc", name, flags)
    }

    pub fn compile_with(&self, compiler: &str, name: &str, flags: &[&str]) -> PathBuf {
        let built = self.0.join(name);
        let usual = "-O2 -g -D_GNU_SOURCE -Wall -Wextra -Werror -Wno-unused-parameter -pthread".split(' ');
        run(Command::new(compiler)
            .args(usual)
            .args(flags)
            .arg(source(&format!("{name}.c")))
            .arg("-ldl")
            .arg("-o")
            .arg(&built));
        built
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

/// A running program, which is killed afterwards.
pub struct Subject {
    pub child: Child,
    pub output: BufReader<ChildStdout>,
    pub first_line: String,
    pub pid: u32,
    pub target: Target,
}

impl Subject {
    /// Waits until it has printed a line.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (pid, output) = (child.id(), BufReader::new(child.stdout.take().unwrap()));
        let mut subject = Self { child, output, first_line: String::new(), pid, target: Target::new(pid) };
        subject.first_line = subject.read_line();
        subject
    }

    pub fn read_line(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(self.output.read_line(&mut line).unwrap(), 0, "the subject ended");
        line.trim().to_owned()
    }

    /// `None` for a sample that was missed, as some are on a busy machine.
    pub fn try_sample(&mut self) -> Option<Sample> {
        match self.target.sample(self.pid) {
            Err(Error::Missed) => None,
            other => Some(other.unwrap()),
        }
    }

    pub fn sample_until(&mut self, is_wanted: impl Fn(&Sample) -> bool) -> Sample {
        let mut shown = 0;
        eventually("the wanted sample", || {
            let sample = self.try_sample()?;
            shown += 1;
            if shown % 500 == 0 {
                println!("still {:?} in {:?}", sample.status.state, own_functions(&sample));
            }
            Some(sample).filter(&is_wanted)
        })
    }

    /// The first sample whose innermost function of the program's own is this one.
    pub fn sample_in(&mut self, function: &str) -> Sample {
        self.sample_until(|it| own_functions(it).first() == Some(&function))
    }

    pub fn signal(&self, number: i32) {
        // SAFETY: the call takes no pointer, and the child has not been reaped.
        assert_eq!(unsafe { libc::kill(self.pid as i32, number) }, 0);
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("the subject's end", || self.child.try_wait().unwrap())
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
