//! A process's address space, from `/proc/PID/maps`.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub range: Range<u64>,
    pub is_executable: bool,
    pub offset: u64,
    pub device: u64,
    /// Zero for memory that no file backs.
    pub inode: u64,
    pub path: PathBuf,
}

/// In order of address.
#[derive(Default)]
pub struct Maps(pub Vec<Mapping>);

impl Maps {
    pub fn read(pid: u32) -> io::Result<Self> {
        Ok(Self::parse(&std::fs::read(format!("/proc/{pid}/maps"))?))
    }

    pub fn parse(text: &[u8]) -> Self {
        Self(text.split(|&byte| byte == b'\n').filter_map(Mapping::parse).collect())
    }

    pub fn at(&self, address: u64) -> Option<&Mapping> {
        self.at_or_above(address).filter(|it| it.range.start <= address)
    }

    pub fn at_or_above(&self, address: u64) -> Option<&Mapping> {
        self.0.get(self.0.partition_point(|it| it.range.end <= address))
    }
}

impl Mapping {
    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut next = || str::from_utf8(fields.next()?).ok();
        let hex = |text| u64::from_str_radix(text, 16).ok();
        let (start, end) = next()?.split_once('-')?;
        let (is_executable, offset) = (next()?.contains('x'), hex(next()?)?);
        let ((major, minor), inode) = (next()?.split_once(':')?, next()?.parse().ok()?);
        let path = fields.next().unwrap_or_default().trim_ascii_start();
        Some(Self {
            range: hex(start)?..hex(end)?,
            is_executable,
            offset,
            device: hex(major)? << 32 | hex(minor)?,
            inode,
            path: OsStr::from_bytes(path.strip_suffix(b" (deleted)").unwrap_or(path)).into(),
        })
    }

    /// The library that the kernel maps into every process, for calls such as `clock_gettime`.
    pub fn is_vdso(&self) -> bool {
        self.path.as_os_str() == "[vdso]"
    }

    pub fn file_name(&self) -> &str {
        self.path.file_name().and_then(OsStr::to_str).unwrap_or_default()
    }
}
