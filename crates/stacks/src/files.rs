//! Opening files that the target names.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// The path as the process sees it, which differs from our view if it is in a container.
pub fn in_root_of(pid: u32, path: &Path) -> PathBuf {
    Path::new(&format!("/proc/{pid}/root")).join(path.strip_prefix("/").unwrap_or(path))
}

/// The path may name a FIFO or a device, or become one at any moment.
pub fn open_ordinary(path: &Path) -> Option<File> {
    path.metadata().ok().filter(|it| it.is_file())?;
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path).ok()?;
    file.metadata().is_ok_and(|it| it.is_file()).then_some(file)
}
