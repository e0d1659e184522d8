//! Finding the arenas on this machine, through the descriptors that keep them open.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::figures::flaw;
use crate::process;
use crate::sys::SharedArena;

#[derive(Default)]
pub struct Arenas {
    /// By inode, because a forked child holds its parent's.
    pub readable: BTreeMap<u64, SharedArena>,
    pub problems: BTreeSet<String>,
}

impl Arenas {
    /// Only the user's own processes can be looked into, unless the user is root.
    pub fn find(is_relevant: impl Fn(u64) -> bool) -> Self {
        let (mut arenas, name) = (Self::default(), process::arena_name());
        let pids = entries("/proc".into()).filter_map(|path| path.file_name()?.to_str()?.parse().ok());
        for pid in pids.filter(|&pid| is_relevant(pid)) {
            let descriptors = entries(format!("/proc/{pid}/fd").into());
            for path in descriptors.filter(|path| path.read_link().is_ok_and(|target| target == name)) {
                match path.metadata().and_then(|status| Ok((status.ino(), SharedArena::open(&path)?))) {
                    Ok((inode, arena)) => {
                        let flaw = arena.used_pages().iter().find_map(flaw);
                        arenas
                            .problems
                            .extend(flaw.map(|it| format!("Damage in the figures of process {pid}: {it}.")));
                        arenas.readable.insert(inode, arena);
                    }
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                    Err(error) => {
                        arenas.problems.insert(format!("Cannot read the figures of process {pid}: {error}."));
                    }
                }
            }
        }
        arenas
    }
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
