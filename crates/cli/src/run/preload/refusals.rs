//! The programs and libraries that stay off Gyre, and why.
//!
//! The library, in any descendant, appends a record to a file in our memory: the process ID, a code,
//! the reason and the file concerned, each ended by a NUL.

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{MemfdFlags, fchmod, memfd_create};
use serde_json::{Value, json};

use crate::run::path_for_others;

pub const VARIABLE: &str = "GYRE_REFUSALS";
/// The library checks the name before it writes.
const NAME: &str = "gyre-refusals";
const MOST_KEPT: usize = 100;
const LONGEST_READ: u64 = 1 << 20;

pub struct Refusal {
    pub file: PathBuf,
    /// The first process that met it. None if it was plain before the program started.
    pub pid: Option<u32>,
    pub code: String,
    pub reason: String,
}

impl Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} will not run on Gyre: {}.", self.file.display(), self.reason)
    }
}

impl Refusal {
    pub fn json(&self) -> Value {
        json!({ "file": self.file.to_string_lossy(), "pid": self.pid, "code": self.code, "reason": self.reason })
    }
}

pub struct Log {
    file: File,
    path: PathBuf,
    bytes_read: u64,
    refusals: Vec<Refusal>,
    taken: usize,
}

impl Log {
    pub fn new() -> Result<Self, String> {
        let make =
            || memfd_create(NAME, MemfdFlags::CLOEXEC).and_then(|fd| fchmod(&fd, 0o600.into()).map(|()| fd));
        let file = File::from(make().map_err(|error| format!("cannot make shared memory: {error}"))?);
        Ok(Self { path: path_for_others(&file)?, file, bytes_read: 0, refusals: Vec::new(), taken: 0 })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A cluster of 50 workers has one refusal, not 50.
    pub fn add(&mut self, new: Refusal) {
        let real_path = |it: &Refusal| it.file.canonicalize().unwrap_or_else(|_| it.file.clone());
        let is_known =
            |it: &Refusal| it.code == new.code && (it.file == new.file || real_path(it) == real_path(&new));
        if self.refusals.len() < MOST_KEPT && !self.refusals.iter().any(is_known) {
            self.refusals.push(new);
        }
    }

    pub fn all(&self) -> &[Refusal] {
        &self.refusals
    }

    pub fn take_new(&mut self) -> &[Refusal] {
        let length = self.file.metadata().map_or(0, |status| status.len());
        let mut bytes = vec![0; length.saturating_sub(self.bytes_read).min(LONGEST_READ) as usize];
        if self.file.read_exact_at(&mut bytes, self.bytes_read).is_ok() {
            let fields: Vec<_> =
                bytes.split_inclusive(|&byte| byte == 0).filter_map(|it| it.strip_suffix(b"\0")).collect();
            for record @ [pid, code, reason, file] in fields.as_chunks().0 {
                let text = |field| String::from_utf8_lossy(field).into_owned();
                let file = OsStr::from_bytes(file).into();
                self.add(Refusal {
                    file,
                    pid: text(pid).parse().ok(),
                    code: text(code),
                    reason: text(reason),
                });
                self.bytes_read += record.iter().map(|field| field.len() as u64 + 1).sum::<u64>();
            }
        }
        &self.refusals[std::mem::replace(&mut self.taken, self.refusals.len())..]
    }
}
