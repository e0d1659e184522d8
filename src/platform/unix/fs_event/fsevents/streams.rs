//! Covers the watched directories with few streams, since the whole machine may have only about a thousand.
//!
//! A stream reports everything below its root, so a directory shares any stream that is above it. A stream is
//! never restarted, which would leave a gap.

use std::ffi::CStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use super::subscription::as_path;
use crate::abi::Result;
use crate::raw::alloc::{try_c_string, try_reserve};
use crate::sys::fsevents::{Inbox, Stream};

/// Beyond this many, a new stream starts higher up, where it will serve the directory's neighbours too.
const MOST_NARROW_STREAMS: usize = 16;

struct Shared {
    number: u64,
    root: std::ffi::CString,
    users: usize,
    _stream: Stream,
}

#[derive(Default)]
pub struct Streams {
    running: Vec<Shared>,
    started: u64,
}

impl Streams {
    /// Returns the number of a stream that covers `directory`, to be [released](Self::release).
    pub fn acquire(&mut self, directory: &CStr, inbox: &Arc<Inbox>) -> Result<u64> {
        let directory = as_path(directory);
        if let Some(shared) = self.running.iter_mut().find(|it| directory.starts_with(as_path(&it.root))) {
            shared.users += 1;
            return Ok(shared.number);
        }
        let root = try_c_string(self.root_for(directory).as_os_str().as_bytes())?;
        try_reserve(&mut self.running, 1)?;
        self.started += 1;
        let stream = Stream::start(&root, self.started, inbox)?;
        self.running.push(Shared { number: self.started, root, users: 1, _stream: stream });
        Ok(self.started)
    }

    /// The directory itself or, once there are many streams, the nearest ancestor that it shares with one.
    fn root_for<'a>(&self, directory: &'a Path) -> &'a Path {
        if self.running.len() < MOST_NARROW_STREAMS {
            return directory;
        }
        let is_shared =
            |ancestor: &&Path| self.running.iter().any(|it| as_path(&it.root).starts_with(ancestor));
        directory.ancestors().find(is_shared).unwrap_or(directory)
    }

    pub fn release(&mut self, number: u64) {
        self.running.retain_mut(|shared| {
            shared.users -= usize::from(shared.number == number);
            shared.users > 0
        });
    }
}
