//! Getting our library into a program, and explaining when that cannot work.

mod elf_file;
mod library;
mod link;
mod obstacle;
mod refusals;

use std::ffi::{OsStr, OsString};
use std::process::Command;

use elf_file::ElfFile;
use library::Library;
use refusals::Log;
pub use refusals::Refusal;

use crate::output::warn;

/// It stands for the programs that the one we run may start.
const SHELL: &str = "/bin/sh";

pub struct Preload {
    /// One for each C library that the installation has a build for.
    libraries: Vec<Library>,
    /// Our part of `LD_PRELOAD`.
    entries: Vec<OsString>,
    log: Log,
}

impl Preload {
    /// Chooses the libraries for `program`, and notes what will keep it off Gyre, if its file shows that.
    pub fn new(program: &OsStr) -> Result<Self, String> {
        let mut preload = Self { libraries: library::find()?, entries: Vec::new(), log: Log::new()? };
        let path = obstacle::executable(program);
        let file = path.as_deref().and_then(ElfFile::open);
        let shell = ElfFile::open(SHELL.as_ref());
        let mut obstacle =
            path.as_deref().and_then(|path| obstacle::find(path, file.as_ref()?, &preload.libraries));

        let samples = [path.as_deref().zip(file.as_ref()), shell.as_ref().map(|it| (SHELL.as_ref(), it))];
        for library in &preload.libraries {
            let sample =
                samples.iter().flatten().find_map(|&(path, file)| Some((library.loader_of(file)?, path)));
            if sample.is_none() && preload.libraries.len() > 1 {
                continue;
            }
            let entry = library.preload_entry()?;
            match sample.map_or(Ok(()), |(loader, program)| library::check_loads(&entry, loader, program)) {
                Ok(()) => preload.entries.push(entry),
                Err(reason) => _ = obstacle.get_or_insert(("library_unloadable", reason)),
            }
        }
        if let (Some(file), Some((code, reason))) = (path, obstacle) {
            preload.log.add(Refusal { file, pid: None, code: code.into(), reason });
        }
        Ok(preload)
    }

    pub fn apply(&self, command: &mut Command) {
        let after_ours = |ours: Vec<OsString>, name| {
            let theirs = std::env::var_os(name).filter(|it| !it.is_empty());
            ours.into_iter().chain(theirs).collect::<Vec<_>>().join(OsStr::new(":"))
        };
        command.env("LD_PRELOAD", after_ours(self.entries.clone(), "LD_PRELOAD"));
        command.env(refusals::VARIABLE, self.log.path());
        // Second best, since a script may set the variable anew for a program that it starts.
        if self
            .entries
            .first()
            .is_some_and(|first| !first.to_string_lossy().contains(library::ASAN_DIRECTORY))
        {
            command.env("ASAN_OPTIONS", after_ours(vec!["verify_asan_link_order=0".into()], "ASAN_OPTIONS"));
        }
    }

    pub fn warn_of_new_refusals(&mut self) {
        self.log.take_new().iter().for_each(|refusal| warn(&refusal.to_string()));
    }

    pub fn refusals(&self) -> &[Refusal] {
        self.log.all()
    }
}

/// For a program that met no refusal, and yet ran no loop.
pub fn why_unused(program: &OsStr) -> String {
    format!(
        "{} never ran a loop on Gyre. Either it does not use libuv, or it ended before uv_run, or it left the \
         work to a program that hides its built-in libuv or did not inherit LD_PRELOAD and GYRE_MONITOR.",
        program.display()
    )
}
