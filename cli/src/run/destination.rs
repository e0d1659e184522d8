//! Where `--json` goes. It is opened early, so that a mistake shows before the program runs.

use std::fs::File;
use std::io::{Error, Result, stderr, stdout};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use crate::output::write_all;

pub struct Destination {
    path: PathBuf,
    file: File,
    /// What was there when it was opened.
    found: Found,
}

enum Found {
    Nothing,
    EarlierReport,
    /// Opening stdout or stderr anew would overwrite what others have written to it.
    SharedStream,
}

impl Destination {
    pub fn open(path: &Path) -> std::result::Result<Self, String> {
        let open = || match shared_stream(path)? {
            Some(stream) => Ok((stream, Found::SharedStream)),
            None => {
                let found =
                    if path.symlink_metadata().is_ok() { Found::EarlierReport } else { Found::Nothing };
                Ok((File::options().write(true).create(true).truncate(false).open(path)?, found))
            }
        };
        let (file, found) = open().map_err(|error| complaint(path, &error))?;
        Ok(Self { path: path.into(), file, found })
    }

    /// Once the program has started, an earlier report could only be mistaken for its own.
    pub fn clear(&self) {
        if matches!(self.found, Found::EarlierReport) {
            // A pipe or a device has no length to cut.
            _ = self.file.set_len(0);
        }
    }

    /// Leaves things as they were, because the program did not start.
    pub fn abandon(&self) {
        if matches!(self.found, Found::Nothing) {
            _ = std::fs::remove_file(&self.path);
        }
    }

    pub fn write(&self, report: &str) -> std::result::Result<(), String> {
        write_all(&self.file, report).map_err(|error| complaint(&self.path, &error))
    }
}

/// Stdout for `-`, or else the one of stdout and stderr that `path` leads to.
fn shared_stream(path: &Path) -> Result<Option<File>> {
    let (stdout, stderr) = (stdout(), stderr());
    let identity = |status: rustix::fs::Stat| (status.st_dev, status.st_ino);
    let stream = if path.as_os_str() == "-" {
        Some(stdout.as_fd())
    } else {
        rustix::fs::stat(path).map(identity).ok().and_then(|named| {
            let mut streams = [stdout.as_fd(), stderr.as_fd()].into_iter();
            streams.find(|stream| rustix::fs::fstat(stream).map(identity) == Ok(named))
        })
    };
    stream.map(|stream| stream.try_clone_to_owned().map(File::from)).transpose()
}

fn complaint(path: &Path, error: &Error) -> String {
    format!("cannot write {}: {error}", path.display())
}
