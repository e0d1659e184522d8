//! Finding arenas through the descriptors that monitored processes keep open.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::process;
use crate::sys::{self, SharedArena};
use crate::text::{MILLISECOND, SECOND};

/// Searching takes at most one part in this many of a core.
const CPU_SHARE: u64 = 400;
const SHORTEST_PAUSE: u64 = 25 * MILLISECOND;
const LONGEST_PAUSE: u64 = 2 * SECOND;
/// An arena is made with a process's first loop, so after one full search only these are looked at.
const FIRST_DESCRIPTORS: usize = 128;

/// Which processes are of interest. Only the user's own can be looked into, unless the user is root.
#[derive(Clone, Copy)]
pub enum Scope {
    All,
    /// A process and its descendants.
    Family(u32),
}

impl Scope {
    pub fn of(pid: Option<u32>) -> Self {
        pid.map_or(Self::All, Self::Family)
    }

    pub fn includes(self, pid: u32) -> bool {
        match self {
            Self::All => true,
            Self::Family(root) => process::lineage(pid).any(|it| it == root),
        }
    }
}

pub struct Finder {
    scope: Scope,
    /// `None` for a process that is out of scope. One that was in scope stays so as an orphan.
    processes: BTreeMap<u32, Option<Candidate>>,
    next_search_at: u64,
}

struct Candidate {
    first_seen_at: u64,
    next_look_at: u64,
    /// The inodes of its arenas.
    holds: Vec<u64>,
}

#[derive(Default)]
pub struct Found {
    /// By inode, because many processes may hold one.
    pub arenas: BTreeMap<u64, SharedArena>,
    pub problems: BTreeSet<String>,
}

impl Finder {
    pub fn new(scope: Scope) -> Self {
        Self { scope, processes: BTreeMap::new(), next_search_at: 0 }
    }

    pub fn find_all(scope: Scope) -> Found {
        Self::new(scope).search(0, |_| false, |_| false)
    }

    /// Opens the arenas that are new. Most calls return at once: a process is looked into less often as
    /// it ages, and not at all while it is known to publish.
    pub fn search(
        &mut self,
        now: u64,
        publishes: impl Fn(u32) -> bool,
        is_open: impl Fn(u64) -> bool,
    ) -> Found {
        let mut found = Found::default();
        if now < self.next_search_at {
            return found;
        }
        let (cpu_before, is_first) = (sys::cpu_time(), self.next_search_at == 0);
        let mut earlier = std::mem::take(&mut self.processes);
        for pid in process::numbered("/proc") {
            let mut known = earlier.remove(&pid).unwrap_or_else(|| {
                self.includes(pid).then(|| Candidate {
                    first_seen_at: now,
                    next_look_at: 0,
                    holds: Vec::new(),
                })
            });
            if let Some(candidate) = known.as_mut().filter(|it| now >= it.next_look_at && !publishes(pid)) {
                let most = if candidate.next_look_at == 0 { usize::MAX } else { FIRST_DESCRIPTORS };
                candidate.holds = found.look_into(pid, most, &is_open);
                candidate.next_look_at = now + 1 + ((now - candidate.first_seen_at) / 16).min(LONGEST_PAUSE);
            }
            self.processes.insert(pid, known);
        }
        // The first search is by far the dearest, and says nothing of the later ones.
        let cost = if is_first { 0 } else { sys::cpu_time().saturating_sub(cpu_before) };
        self.next_search_at = now + (cost * CPU_SHARE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        found
    }

    pub fn includes(&self, pid: u32) -> bool {
        let Scope::Family(root) = self.scope else { return true };
        process::lineage(pid).any(|it| it == root || self.processes.get(&it).is_some_and(Option::is_some))
    }

    pub fn is_held(&self, arena: u64) -> bool {
        self.processes.values().flatten().any(|candidate| candidate.holds.contains(&arena))
    }

    /// Whether every process in scope has ended.
    pub fn is_deserted(&self) -> bool {
        let mut in_scope = self.processes.iter().filter(|(_, candidate)| candidate.is_some());
        self.next_search_at != 0 && !in_scope.any(|(&pid, _)| process::is_alive(pid))
    }
}

impl Found {
    /// Returns the inodes of all the arenas that the process holds.
    fn look_into(&mut self, pid: u32, most_descriptors: usize, is_open: impl Fn(u64) -> bool) -> Vec<u64> {
        let name = PathBuf::from(format!("/memfd:{} (deleted)", gyre_page::MEMFD_NAME.to_string_lossy()));
        let held = sys::as_owner_of(pid, || {
            let mut held = Vec::new();
            for entry in std::fs::read_dir(format!("/proc/{pid}/fd"))?.flatten().take(most_descriptors) {
                match entry.path().read_link() {
                    Ok(target) if target == name => {}
                    Err(error) if error.kind() == ErrorKind::PermissionDenied => return Err(error),
                    _ => continue,
                }
                let Ok(inode) = entry.path().metadata().map(|status| status.ino()) else { continue };
                held.push(inode);
                if !is_open(inode) && !self.arenas.contains_key(&inode) {
                    self.open(pid, entry.path());
                }
            }
            Ok(held)
        });
        held.unwrap_or_default()
    }

    fn open(&mut self, pid: u32, descriptor: PathBuf) {
        match SharedArena::open(&descriptor) {
            Ok(arena) => _ = self.arenas.insert(arena.inode, arena),
            // It has gone, or is not ready yet.
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::WouldBlock) => {}
            Err(error) => {
                _ = self.problems.insert(format!("cannot read the figures of process {pid}: {error}"))
            }
        }
    }
}
