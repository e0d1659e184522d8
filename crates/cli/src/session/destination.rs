//! A file that `--json`, `--html` or `--events` names.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{Error, Result, stderr, stdout};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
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
    EarlierEvents,
    /// Opening stdout or stderr anew would overwrite what others have written to it.
    SharedStream,
}

impl Destination {
    pub fn replacing(path: &Path) -> std::result::Result<Self, String> {
        Self::open(path, File::options().write(true), Found::EarlierReport)
    }

    pub fn appending(path: &Path) -> std::result::Result<Self, String> {
        Self::open(path, File::options().append(true), Found::EarlierEvents)
    }

    fn open(path: &Path, options: &mut OpenOptions, if_present: Found) -> std::result::Result<Self, String> {
        let open = || match shared_stream(path)? {
            Some(stream) => Ok((stream, Found::SharedStream)),
            None => {
                let found = if path.symlink_metadata().is_ok() { if_present } else { Found::Nothing };
                Ok((options.create(true).open(path)?, found))
            }
        };
        let (file, found) = open().map_err(|error| complaint(path, &error))?;
        Ok(Self { path: path.into(), file, found })
    }

    /// Two outputs in one ordinary file would overwrite each other.
    pub fn differs_from(&self, other: &Self) -> std::result::Result<(), String> {
        let identity = |it: &Self| it.ordinary_file().map(|status| (status.dev(), status.ino()));
        if identity(self).is_some() && identity(self) == identity(other) {
            return Err(format!(
                "{} is named for two outputs. Give each a file of its own",
                self.path.display()
            ));
        }
        Ok(())
    }

    fn ordinary_file(&self) -> Option<Metadata> {
        self.file
            .metadata()
            .ok()
            .filter(|status| status.is_file() && !matches!(self.found, Found::SharedStream))
    }

    /// Appends all of the line or none, so that a full disk leaves no half line for the next to join.
    pub fn append_line(&self, line: &str) -> std::result::Result<(), String> {
        let before = self.ordinary_file();
        self.write(&format!("{line}\n"))
            .inspect_err(|_| _ = before.map(|status| self.file.set_len(status.len())))
    }

    pub fn clear(&self) {
        if matches!(self.found, Found::EarlierReport) {
            // A pipe or a device has no length to cut.
            _ = self.file.set_len(0);
        }
    }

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
