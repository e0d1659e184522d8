//! What keeps a loop alive, read from its process's memory while that runs.
//!
//! The offsets are those of libuv's 64-bit structures, which Gyre keeps. The list can change under us, so
//! each link is checked, and a walk that goes astray is begun again.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Error, Result};
use std::os::unix::fs::FileExt;

use gyre_page::{JOB_KINDS, subject_code, subject_name};

use super::sockets::Sockets;
use crate::figures::Jobs;
use crate::process;
use crate::symbols::Binary;
use crate::text::{MILLISECOND, counted, duration};

const LOOP_HANDLES: u64 = 16;
const LOOP_REQUEST_COUNT: usize = 32;
const HANDLE_LOOP: usize = 8;
const HANDLE_TYPE: usize = 16;
const HANDLE_LINK: usize = 32;
const HANDLE_FLAGS: usize = 88;
const PROCESS_PID: usize = 104;
const SIGNAL_NUMBER: usize = 104;
const TIMER_DEADLINE: usize = 128;
const TIMER_REPEAT: usize = 136;
const POLL_FD: usize = 152;
const UDP_FD: usize = 176;
const STREAM_FD: usize = 184;

const CLOSING: u32 = 0x1;
const ACTIVE_AND_REFERENCED: u32 = 0x4 | 0x8;

const MOST_HANDLES: usize = 1 << 20;
const MOST_LINES_OF_A_TYPE: usize = 8;
const ATTEMPTS: usize = 5;

/// The start of a loop or a handle.
struct Object([u8; 192]);

impl Object {
    /// A small handle may end with its mapping, so a short read is no error.
    fn read(memory: &File, address: u64) -> Result<Self> {
        let mut bytes = [0; _];
        memory.read_at(&mut bytes, address).map(|_| Self(bytes))
    }

    fn word(&self, offset: usize) -> u64 {
        u64::from_ne_bytes(std::array::from_fn(|index| self.0[offset + index]))
    }

    fn int(&self, offset: usize) -> u32 {
        u32::from_ne_bytes(std::array::from_fn(|index| self.0[offset + index]))
    }
}

/// The address of the default loop of a process that is on libuv itself, if the symbol table gives it away.
pub fn default_loop(pid: u32) -> Option<u64> {
    let executable = std::fs::read_link(format!("/proc/{pid}/exe")).ok()?;
    let memory = File::open(format!("/proc/{pid}/mem")).ok()?;
    process::loaded_files(pid).into_iter().find_map(|(file, start)| {
        let is_libuv = file.file_name()?.as_encoded_bytes().starts_with(b"libuv.so");
        let in_its_root = format!("/proc/{pid}/root{}", file.display());
        let mut binary = (is_libuv || file == executable).then(|| Binary::open(in_its_root.as_ref()))??;
        let pointer = binary.variable("default_loop_ptr", start)?;
        Some(Object::read(&memory, pointer).ok()?.word(0)).filter(|&address| address != 0)
    })
}

/// A loop to look into.
pub struct Place {
    pub pid: u32,
    pub address: u64,
    pub is_node: bool,
    /// On its process's clock.
    pub now: u64,
    /// By kind. Unless they are known, they count among its other requests.
    pub jobs: Vec<Jobs>,
}

/// A type and a description for each holder. Those that read alike share a line.
pub fn read(place: &Place) -> Result<Vec<[String; 2]>> {
    let &Place { pid, address, .. } = place;
    let memory = File::open(format!("/proc/{pid}/mem"))?;
    let handles = (0..ATTEMPTS).find_map(|_| walk(&memory, address));
    let handles = handles.ok_or_else(|| Error::other("its handles change too fast"))?;
    let (sockets, mut counts) = (Sockets::of(pid), BTreeMap::<_, BTreeMap<String, u64>>::new());
    for handle in &handles {
        let kind = subject_name(subject_code(0, handle.int(HANDLE_TYPE)));
        *counts.entry(kind).or_default().entry(describe(handle, kind, &sockets, place)).or_default() += 1;
    }
    let mut lines = Vec::new();
    for (kind, descriptions) in counts {
        let line = |(text, &count): (&String, &u64)| {
            [kind.into(), if count > 1 { format!("{text} ({count} of these)") } else { text.clone() }]
        };
        lines.extend(descriptions.iter().take(MOST_LINES_OF_A_TYPE).map(line));
        let more: u64 = descriptions.values().skip(MOST_LINES_OF_A_TYPE).sum();
        lines.extend((more != 0).then(|| [kind.into(), format!("and {more} more")]));
    }
    let mut requests = u64::from(Object::read(&memory, address)?.int(LOOP_REQUEST_COUNT));
    for (kind, jobs) in JOB_KINDS.iter().zip(&place.jobs) {
        if jobs.running != 0 || jobs.queued != 0 {
            lines.push([
                "pool".into(),
                format!(
                    "{} running and {} queued",
                    counted(jobs.running, &format!("{kind} job")),
                    jobs.queued
                ),
            ]);
            requests = requests.saturating_sub(jobs.running).saturating_sub(jobs.queued);
        }
    }
    lines.extend((requests != 0).then(|| {
        ["request".into(), format!("{requests} unfinished: a write, a connect, or a job on the pool")]
    }));
    Ok(lines)
}

/// The handles that keep the loop at `address` alive.
fn walk(memory: &File, address: u64) -> Option<Vec<Object>> {
    let (anchor, mut holders) = (address.checked_add(LOOP_HANDLES)?, Vec::new());
    let mut link = Object::read(memory, anchor).ok()?.word(0);
    for _ in 0..MOST_HANDLES {
        // An empty list points nowhere.
        if link == anchor || link == 0 && holders.is_empty() {
            return Some(holders);
        }
        let handle = Object::read(memory, link.checked_sub(HANDLE_LINK as u64)?).ok();
        let handle = handle.filter(|handle| handle.word(HANDLE_LOOP) == address)?;
        let flags = handle.int(HANDLE_FLAGS);
        link = handle.word(HANDLE_LINK);
        if flags & CLOSING != 0 || flags & ACTIVE_AND_REFERENCED == ACTIVE_AND_REFERENCED {
            holders.push(handle);
        }
    }
    None
}

fn describe(handle: &Object, kind: &str, sockets: &Sockets, &Place { now, is_node, .. }: &Place) -> String {
    match kind {
        _ if handle.int(HANDLE_FLAGS) & CLOSING != 0 => "closing".into(),
        "tcp" | "pipe" | "tty" => sockets.describe(handle.int(STREAM_FD)),
        "udp" => sockets.describe(handle.int(UDP_FD)),
        "poll" => sockets.describe(handle.int(POLL_FD)),
        "signal" => format!("number {}", handle.int(SIGNAL_NUMBER)),
        "process" => {
            let pid = handle.int(PROCESS_PID);
            let is_child = process::stat(pid).is_some_and(|it| it.parent == sockets.pid);
            let command =
                process::read(pid, "cmdline").filter(|_| is_child).unwrap_or_default().replace('\0', " ");
            format!("{pid} {}", String::from_iter(command.chars().take(80)))
        }
        "timer" => {
            let [deadline, repeat] =
                [TIMER_DEADLINE, TIMER_REPEAT].map(|it| handle.word(it).saturating_mul(MILLISECOND));
            let due = if deadline > now {
                format!("due in {}", duration(deadline - now))
            } else {
                "due now".into()
            };
            match repeat {
                // Node runs all its timers from one.
                0 if is_node => due + " (the next setTimeout or setInterval)",
                0 => due,
                _ => format!("{due}, and then every {}", duration(repeat)),
            }
        }
        "async" => "waits for another thread, as for a worker or a message port".into(),
        "fs_event" | "fs_poll" => "watches a file or directory".into(),
        _ => "runs on every turn of the loop".into(),
    }
}
