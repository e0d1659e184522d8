//! What /proc says of another process.

use std::path::PathBuf;

/// How /proc names an arena, among a process's descriptors and its mappings.
pub fn arena_name() -> PathBuf {
    format!("/memfd:{} (deleted)", gyre_page::MEMFD_NAME.to_string_lossy()).into()
}

/// A field of /proc/PID/stat, numbered as in proc(5). The name before them may hold anything.
fn status_fields<const N: usize>(pid: u64, numbers: [usize; N]) -> Option<[String; N]> {
    let line = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let line = String::from_utf8_lossy(&line);
    let fields: Vec<_> = line.rsplit_once(") ")?.1.split(' ').collect();
    Some(numbers.map(|number| fields.get(number - 3).copied().unwrap_or_default().to_owned()))
}

/// A zombie is not, unless only its first thread has ended.
pub fn is_alive(pid: u64) -> bool {
    status_fields(pid, [3, 20]).is_some_and(|[state, threads]| state != "Z" || threads != "1")
}

/// The process, its parent, and so on.
pub fn lineage(pid: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(pid), |&pid| status_fields(pid, [4])?[0].parse().ok())
}

/// False once the process has replaced its program with one that does not publish.
pub fn may_be_publishing(pid: u64) -> bool {
    let (mappings, arena) = (mappings(pid), arena_name());
    // Those of a process that has changed its user cannot be read.
    is_alive(pid) && (mappings.is_empty() || mappings.iter().any(|mapping| mapping.file == arena))
}

/// The file that is mapped at `address`, and the offset in it.
pub fn file_at(pid: u64, address: u64) -> Option<(PathBuf, u64)> {
    let mapping =
        mappings(pid).into_iter().find(|mapping| (mapping.start..mapping.end).contains(&address))?;
    let offset = mapping.offset.checked_add(address - mapping.start)?;
    mapping.file.is_absolute().then_some((mapping.file, offset))
}

struct Mapping {
    start: u64,
    end: u64,
    offset: u64,
    file: PathBuf,
}

fn mappings(pid: u64) -> Vec<Mapping> {
    let listing = std::fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    listing.split(|&byte| byte == b'\n').filter_map(parse_mapping).collect()
}

fn parse_mapping(line: &[u8]) -> Option<Mapping> {
    let fields: Vec<_> = line.splitn(6, |&byte| byte == b' ').collect();
    let [range, _, offset, _, _, file] = fields[..] else { return None };
    let (start, end) = str::from_utf8(range).ok()?.split_once('-')?;
    let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok();
    Some(Mapping {
        start: hexadecimal(start)?,
        end: hexadecimal(end)?,
        offset: hexadecimal(str::from_utf8(offset).ok()?)?,
        file: String::from_utf8_lossy(file.trim_ascii_start()).replace(r"\012", "\n").into(),
    })
}
