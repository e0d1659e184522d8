//! What keeps a program off Gyre before our library can even say so.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::{getgid, getuid};

use super::elf_file::{ElfFile, Libc};
use super::library::Library;
use crate::symbols::{Binary, open_ordinary_file};

/// Linux reads no more of a script than this to find its interpreter.
const LONGEST_FIRST_LINE: u64 = 256;

/// The file that will run for `program`.
pub fn executable(program: &OsStr) -> Option<PathBuf> {
    let program = which::which(program).ok()?;
    Some(interpreter(&program).unwrap_or(program))
}

/// A code and a reason, if `file`, which is at `path`, shows one.
pub fn find(path: &Path, file: &ElfFile, libraries: &[Library]) -> Option<(&'static str, String)> {
    let (mut binary, status) = (Binary::open(path)?, path.metadata().ok()?);
    let changes_user = status.mode() & libc::S_ISUID != 0 && status.uid() != getuid().as_raw();
    let changes_group = status.mode() & libc::S_ISGID != 0 && status.gid() != getgid().as_raw();
    let is_loadable = libraries.iter().any(|it| it.loader_of(file).is_some());
    let (code, reason) = if changes_user || changes_group {
        ("setuid", "it is setuid or setgid, so the loader ignores LD_PRELOAD and Gyre ignores GYRE_MONITOR")
    } else if (is_loadable && file.exports_uv_run) || binary.defines("gyre_version") {
        return None;
    } else if file.loader.is_none() && file.has_soname {
        // The loader, run as a command. The real program is among its arguments.
        return None;
    } else if binary.is_static() {
        ("static", "it is statically linked, so it loads no library")
    } else if libraries.iter().all(|it| it.file.machine != file.machine) {
        ("other_architecture", "it is built for another architecture than Gyre's library")
    } else if !is_loadable && file.libc == Libc::Musl {
        ("other_libc", "it uses musl, and this installation of Gyre has a library only for glibc")
    } else if !is_loadable {
        ("other_libc", "it uses glibc, and this installation of Gyre has a library only for musl")
    } else if binary.defines("uv_run") {
        ("not_exported", "it has libuv built in, and does not export uv_run")
    } else {
        return None;
    };
    Some((code, reason.into()))
}

/// The program that a script's first line names, looking through `env`.
fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    open_ordinary_file(script)?.take(LONGEST_FIRST_LINE).read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let words = start.lines().next()?.split_whitespace();
    let mut programs =
        words.filter(|word| !word.ends_with("/env") && !word.starts_with('-') && !word.contains('='));
    which::which(programs.next()?).ok()
}
