//! Finding our library, and naming it so that every program still starts.
//!
//! All descendants inherit `LD_PRELOAD`. A loader skips an entry that it cannot find, but gives up
//! on the whole program if the entry is a library for another C library. So each build is named in
//! a way that only its own loader understands.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::elf_file::{ElfFile, Libc};
use super::link;
use crate::symbols::Binary;

/// Beside the command's own directory: where it is installed, then where it is built.
const PLACES: [&str; 2] = ["lib/gyre/libuv.so.1", "lib/libuv.so.1"];
/// Where a package with builds for both C libraries has musl's.
const MUSL_PLACE: &str = "lib/gyre/musl/libuv.so.1";
/// Beside the library. `before-libasan.txt` says why.
pub const ASAN_DIRECTORY: &str = "before-libasan.so";
/// A long way to say `/`. glibc expands `$LIB` to a system directory such as `lib64`, and musl does not.
const ROOT_FOR_GLIBC: &str = "/$LIB/../../../..";
/// musl takes a tab for a separator, and glibc for a part of the name.
const SEPARATOR_FOR_MUSL: &str = "\t";

pub struct Library {
    path: PathBuf,
    pub file: ElfFile,
}

pub fn find() -> Result<Vec<Library>, String> {
    let command = std::env::current_exe().map_err(|error| format!("cannot find my own file: {error}"))?;
    let prefix = command.ancestors().nth(2).unwrap_or(Path::new("/"));
    let places = PLACES.map(|place| prefix.join(place));
    let first = places.iter().find_map(|path| Library::open(path));
    let all: Vec<_> = first.into_iter().chain(Library::open(&prefix.join(MUSL_PLACE))).collect();
    if all.is_empty() {
        return Err(format!(
            "Gyre's library is neither at {} nor at {}",
            places[0].display(),
            places[1].display()
        ));
    }
    Ok(all)
}

impl Library {
    fn open(path: &Path) -> Option<Self> {
        // The place may hold the system's libuv.
        Binary::open(path)?.defines("gyre_version").then_some(())?;
        Some(Self { path: path.into(), file: ElfFile::open(path)? })
    }

    /// The loader of `program`, if it is of this library's kind.
    pub fn loader_of<'a>(&self, program: &'a ElfFile) -> Option<&'a Path> {
        program
            .loader
            .as_deref()
            .filter(|_| (program.machine, program.libc) == (self.file.machine, self.file.libc))
    }

    pub fn preload_entry(&self) -> Result<OsString, String> {
        // LD_PRELOAD has no way to quote these.
        let is_special = |byte: &u8| byte.is_ascii_whitespace() || b":$\x0b".contains(byte);
        let path = if self.path.as_os_str().as_encoded_bytes().iter().any(is_special) {
            link::make(&self.path, is_special)?
        } else {
            self.by_way_of_asan_directory().unwrap_or_else(|| self.path.clone())
        };
        let mut entry = OsString::from(match self.file.libc {
            Libc::Musl => SEPARATOR_FOR_MUSL,
            // NixOS has no such directories, and no musl programs that expect them.
            Libc::Glibc if !Path::new("/lib").is_dir() => "",
            Libc::Glibc => ROOT_FOR_GLIBC,
        });
        entry.push(path);
        Ok(entry)
    }

    /// The library's path with a detour in the middle.
    fn by_way_of_asan_directory(&self) -> Option<PathBuf> {
        let directory = self.path.parent()?;
        let detour = directory
            .join(ASAN_DIRECTORY)
            .join("../..")
            .join(directory.file_name()?)
            .join(self.path.file_name()?);
        (detour.canonicalize().ok()? == self.path.canonicalize().ok()?).then_some(detour)
    }
}

/// A preloaded library whose own needs are not met, such as libgcc_s or a newer glibc, stops a program.
/// So ask the loader, which can list what it would load for `program` without running it.
pub fn check_loads(entry: &OsStr, loader: &Path, program: &Path) -> Result<(), String> {
    let complaint = |preload: &OsStr| {
        let program = program.canonicalize().ok()?;
        let output =
            Command::new(loader).arg("--list").arg(program).env("LD_PRELOAD", preload).output().ok()?;
        let message = String::from_utf8_lossy(&output.stderr);
        // glibc reports a missing version without failing.
        let has_failed = output.status.code() == Some(127) || message.contains("not found");
        has_failed.then(|| message.lines().next().unwrap_or_default().to_owned())
    };
    match complaint(entry) {
        Some(cause) if complaint("".as_ref()).is_none() => {
            Err(format!("Gyre's library cannot be loaded here: {cause}"))
        }
        _ => Ok(()),
    }
}
