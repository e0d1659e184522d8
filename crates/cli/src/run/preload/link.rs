//! A symbolic link to the library, for when `LD_PRELOAD` cannot hold its own path.
//!
//! The link stays after `gyre run` ends. A daemon may outlive the run and go on starting programs,
//! and another user could put a library of their own under a name that we had given up.

use std::fs::{self, File, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

use super::library::ASAN_DIRECTORY;

/// A link whose path has no byte that `is_special`.
pub fn make(library: &Path, is_special: impl Fn(&u8) -> bool) -> Result<PathBuf, String> {
    let places = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()];
    let can_be_named =
        |it: &PathBuf| it.is_absolute() && !it.as_os_str().as_encoded_bytes().iter().any(&is_special);
    let mut failures = Vec::new();
    for place in places.into_iter().filter(can_be_named) {
        match make_in(&place.join(format!("gyre-{}", geteuid().as_raw())), library) {
            Ok(link) => return Ok(link),
            Err(error) => failures.push(format!("{}: {error}", place.display())),
        }
    }
    Err(format!(
        "cannot preload {}: its path has a space or a colon, and no link to it can be made ({}). \
         Set TMPDIR to a directory that you can write to.",
        library.display(),
        failures.join("; ")
    ))
}

fn make_in(directory: &Path, library: &Path) -> io::Result<PathBuf> {
    match fs::DirBuilder::new().mode(0o755).create(directory) {
        // Whatever the umask, a child that changes user must be able to follow the link.
        Ok(()) => fs::set_permissions(directory, Permissions::from_mode(0o755))?,
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        Err(error) => return Err(error),
    }
    let status = directory.symlink_metadata()?;
    if !status.is_dir() || status.uid() != geteuid().as_raw() || status.mode() & 0o022 != 0 {
        return Err(io::Error::other(format!("others can change {}", directory.display())));
    }
    // systemd-tmpfiles leaves a locked directory alone.
    let lock = File::open(directory)?;
    let _ = lock.try_lock_shared();
    std::mem::forget(lock);

    let mut hasher = DefaultHasher::new();
    library.hash(&mut hasher);
    let link = directory.join(format!("{:016x}-{ASAN_DIRECTORY}", hasher.finish()));
    match symlink(library, &link) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists || link.read_link()? != library => Err(error),
        _ => Ok(link),
    }
}
