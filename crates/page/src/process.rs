//! The process that a loop is in, and the two files of /proc that both sides read.

use crate::{Figure, load_bytes};

#[repr(C)]
pub struct Process {
    /// This and the ids of threads are as the process itself sees them.
    pub pid: Figure,
    /// The inode of its PID namespace, or zero if it could not tell.
    pub pid_namespace: Figure,
    /// When it made its first loop. That tells it from an earlier process, or program, with the same id.
    pub began_at: Figure,
    /// See [`Self::read_clock_offset`].
    pub clock_offset: Figure,
    pub is_node: Figure,
    /// The start of the name of the file that was executed.
    pub program: [Figure; 2],
    /// The start of its arguments, each followed by a NUL.
    pub command_line: [Figure; Self::COMMAND_LINE_BYTES / 8],
}

impl Default for Process {
    fn default() -> Self {
        Self {
            pid: Figure::default(),
            pid_namespace: Figure::default(),
            began_at: Figure::default(),
            clock_offset: Figure::default(),
            is_node: Figure::default(),
            program: Default::default(),
            command_line: std::array::from_fn(|_| Figure::default()),
        }
    }
}

impl Process {
    pub const COMMAND_LINE_BYTES: usize = 1024;

    /// Without empty ones, and without one that was cut short.
    pub fn arguments(&self) -> Vec<String> {
        let bytes = Vec::from_iter(load_bytes(&self.command_line));
        let words = bytes.split_inclusive(|&byte| byte == 0).filter_map(|word| word.strip_suffix(b"\0"));
        words.filter(|word| !word.is_empty()).map(|word| String::from_utf8_lossy(word).into()).collect()
    }

    /// How far the calling process's time namespace sets its clock ahead, modulo 2⁶⁴.
    pub fn read_clock_offset() -> u64 {
        let offsets = std::fs::read_to_string("/proc/self/timens_offsets").unwrap_or_default();
        let monotonic = offsets.lines().find_map(|line| line.strip_prefix("monotonic")).unwrap_or_default();
        let mut numbers = monotonic.split_whitespace().map(|number| number.parse::<i64>().unwrap_or(0));
        let (seconds, nanoseconds) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
        seconds.wrapping_mul(1_000_000_000).wrapping_add(nanoseconds) as u64
    }
}

/// A line of /proc/PID/maps.
pub struct Mapping {
    pub start: u64,
    pub end: u64,
    pub offset: u64,
    pub inode: u64,
    pub file: Vec<u8>,
}

impl Mapping {
    pub fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut text = || str::from_utf8(fields.next()?).ok();
        let (range, _, offset, _, inode) = (text()?, text()?, text()?, text()?, text()?);
        let (start, end) = range.split_once('-')?;
        let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok();
        Some(Self {
            start: hexadecimal(start)?,
            end: hexadecimal(end)?,
            offset: hexadecimal(offset)?,
            inode: inode.parse().ok()?,
            file: with_newlines(fields.next().unwrap_or_default().trim_ascii_start()),
        })
    }

    /// The file and the offset in it, if this maps a file at `address`.
    pub fn into_place_of(self, address: u64) -> Option<(Vec<u8>, u64)> {
        let is_in_file = (self.start..self.end).contains(&address) && self.file.starts_with(b"/");
        let offset = self.offset.checked_add(address.checked_sub(self.start)?)?;
        is_in_file.then_some((self.file, offset))
    }
}

/// The kernel writes a newline in a path as `\012`.
fn with_newlines(mut escaped: &[u8]) -> Vec<u8> {
    let mut path = Vec::with_capacity(escaped.len());
    while let [first, rest @ ..] = escaped {
        let (byte, rest) = escaped.strip_prefix(br"\012").map_or((*first, rest), |rest| (b'\n', rest));
        path.push(byte);
        escaped = rest;
    }
    path
}
