//! What /proc says of another process. Ids are as /proc shows them, unless they are called inner.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use gyre_page::Mapping;

use crate::sys;

pub struct Stat {
    pub parent: u32,
    pub is_stopped: bool,
    /// A zombie is not, unless only its first thread has ended.
    pub is_alive: bool,
    /// Tells it from a later process with the same id.
    pub start_time: u64,
}

pub fn stat(pid: u32) -> Option<Stat> {
    let line = read(pid, "stat")?;
    // The name before the fields may hold anything. They are numbered as in proc(5).
    let fields: Vec<_> = line.rsplit_once(") ")?.1.split(' ').collect();
    let field = |number: usize| fields.get(number - 3).copied();
    Some(Stat {
        parent: field(4)?.parse().ok()?,
        is_stopped: field(3)? == "T",
        is_alive: field(3)? != "Z" || field(20)? != "1",
        start_time: field(22)?.parse().ok()?,
    })
}

pub fn read(pid: u32, file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/{file}")).ok()?).into_owned())
}

pub fn is_alive(pid: u32) -> bool {
    stat(pid).is_some_and(|stat| stat.is_alive)
}

/// For an id that the user gave.
pub fn require(pid: u32) -> Result<(), String> {
    if is_alive(pid) { Ok(()) } else { Err(format!("there is no process {pid}")) }
}

/// The process, its parent, and so on.
pub fn lineage(pid: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(pid), |&pid| Some(stat(pid)?.parent))
}

/// The numbers among the names in a directory of /proc.
pub fn numbered(directory: impl AsRef<Path>) -> impl Iterator<Item = u32> {
    let entries = directory.as_ref().read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// In a PID namespace with its parent's /proc, this is not the id that system calls take.
pub fn this() -> Option<u32> {
    std::fs::read_link("/proc/self").ok()?.to_str()?.parse().ok()
}

/// The PID namespace whose ids /proc shows, if that is ours.
pub fn our_namespace() -> Option<u64> {
    static OURS: LazyLock<Option<u64>> =
        LazyLock::new(|| namespace(this().filter(|&pid| pid == std::process::id())?));
    *OURS
}

fn namespace(pid: u32) -> Option<u64> {
    sys::as_owner_of(pid, || std::fs::metadata(format!("/proc/{pid}/ns/pid"))).ok().map(|it| it.ino())
}

/// The id of a process or thread in its own PID namespace.
fn inner_id(id: u32) -> Option<u64> {
    let status = read(id, "status")?;
    let ids = status.lines().find_map(|line| line.strip_prefix("NSpid:"));
    ids.map_or(Some(id.into()), |ids| ids.split_whitespace().last()?.parse().ok())
}

/// The process that wrote a page of `arena`. It gave its inner id, and its PID namespace or zero.
pub fn find(inner_pid: u64, pid_namespace: u64, arena: u64) -> Option<u32> {
    if our_namespace() == Some(pid_namespace) {
        return inner_pid.try_into().ok();
    }
    numbered("/proc").filter(|&pid| inner_id(pid) == Some(inner_pid)).find(|&pid| {
        let is_in_namespace = namespace(pid).filter(|_| pid_namespace != 0).map(|it| it == pid_namespace);
        let evidence = [is_in_namespace, maps_inode(pid, arena)];
        evidence.contains(&Some(true)) && !evidence.contains(&Some(false))
    })
}

pub fn find_thread(pid: u32, inner_tid: u64) -> Option<u32> {
    let same =
        u32::try_from(inner_tid).ok().filter(|tid| Path::new(&format!("/proc/{pid}/task/{tid}")).exists());
    same.into_iter()
        .chain(numbered(format!("/proc/{pid}/task")))
        .find(|&tid| inner_id(tid) == Some(inner_tid))
}

pub fn thread_name(pid: u32, tid: u32) -> Option<String> {
    Some(read(pid, &format!("task/{tid}/comm"))?.strip_suffix('\n')?.into())
}

/// `None` if that cannot be seen. A process stops mapping its arena when it becomes another program.
pub fn maps_inode(pid: u32, inode: u64) -> Option<bool> {
    let mappings = mappings(pid);
    (!mappings.is_empty()).then(|| mappings.iter().any(|mapping| mapping.inode == inode))
}

/// The file that is mapped at `address`, and the offset in it.
pub fn file_at(pid: u32, address: u64) -> Option<(PathBuf, u64)> {
    let (file, offset) = mappings(pid).into_iter().find_map(|mapping| mapping.into_place_of(address))?;
    Some((OsString::from_vec(file).into(), offset))
}

/// The files whose beginnings are mapped, each with that address.
pub fn loaded_files(pid: u32) -> Vec<(PathBuf, u64)> {
    let beginnings = mappings(pid).into_iter().filter(|it| it.offset == 0 && it.file.starts_with(b"/"));
    beginnings.map(|it| (OsString::from_vec(it.file).into(), it.start)).collect()
}

fn mappings(pid: u32) -> Vec<Mapping> {
    let listing = sys::as_owner_of(pid, || std::fs::read(format!("/proc/{pid}/maps"))).unwrap_or_default();
    listing.split(|&byte| byte == b'\n').filter_map(Mapping::parse).collect()
}

pub fn variable(pid: u32, name: &str) -> Option<String> {
    read(pid, "environ")?.split('\0').find_map(|it| Some(it.strip_prefix(name)?.strip_prefix('=')?.into()))
}
