//! The limits that control groups, version 1 or 2, put on this process.
//!
//! A limit binds every group beneath it, so each lookup visits the process's group and all its ancestors.
//! That also serves containers, which are told their group's full path but see only its files, at the root.
//! Nothing here allocates: the callers have no way to report a failure.

use std::ffi::CStr;
use std::io::Write;
use std::iter::successors;

use super::kernel_text::{lines, parse, parse_leading, read_start, split_once};

const PATH_CAPACITY: usize = libc::PATH_MAX as usize;

/// Version 1 spells "no limit" as `i64::MAX` rounded down to a page, whatever the page size.
const UNLIMITED_FROM: u64 = i64::MAX as u64 - (1 << 20);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Version {
    One,
    Two,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Group<'a> {
    version: Version,
    controller: &'static str,
    /// Without a final slash, so the root's is empty.
    path: &'a [u8],
}

/// The lowest limit on memory in bytes: `u64::MAX` if none is set, `None` if there is no controller.
pub fn confined_memory() -> Option<u64> {
    tightest("memory", |group| group.memory_limit())
}

/// The bytes that can still be used before some group reaches its limit.
pub fn confined_memory_headroom() -> Option<u64> {
    tightest("memory", |group| Some(group.memory_limit()?.saturating_sub(group.memory_usage().unwrap_or(0))))
}

/// The lowest quota of processor time, in whole CPUs rounded down.
pub fn confined_cpus() -> Option<u64> {
    tightest("cpu", |group| group.cpu_limit())
}

fn tightest(controller: &'static str, measure: fn(Group) -> Option<u64>) -> Option<u64> {
    let mut buffer = [0; PATH_CAPACITY];
    let memberships = read_start(c"/proc/self/cgroup", &mut buffer).ok()?;
    successors(Group::find(memberships, controller), Group::parent).filter_map(measure).min()
}

impl<'a> Group<'a> {
    /// Picks from lines of `ID:CONTROLLERS:PATH`. Version 2 has the controllers that version 1 lacks.
    fn find(memberships: &'a [u8], controller: &'static str) -> Option<Self> {
        let path_for = |wanted: &str| {
            lines(memberships).find_map(|line| {
                let (controllers, path) = split_once(split_once(line, b':')?.1, b':')?;
                controllers.split(|&byte| byte == b',').any(|name| name == wanted.as_bytes()).then_some(path)
            })
        };
        let (version, path) = match path_for(controller) {
            Some(path) => (Version::One, path),
            None => (Version::Two, path_for("")?),
        };
        // A group outside the process's cgroup namespace is not beneath anything that can be seen.
        let is_visible = path.split(|&byte| byte == b'/').all(|name| name != b"..");
        is_visible.then(|| Self { version, controller, path: path.strip_suffix(b"/").unwrap_or(path) })
    }

    fn parent(&self) -> Option<Self> {
        let last_slash = self.path.iter().rposition(|&byte| byte == b'/')?;
        Some(Self { path: &self.path[..last_slash], ..*self })
    }

    fn read<T>(self, setting: &str, parse: fn(&[u8]) -> Option<T>) -> Option<T> {
        let mut path = [0; PATH_CAPACITY];
        let mut rest = &mut path[..];
        let mount = if self.version == Version::One { self.controller } else { "." };
        write!(rest, "/sys/fs/cgroup/{mount}").ok()?;
        rest.write_all(self.path).ok()?;
        write!(rest, "/{}.{setting}", self.controller).ok()?;
        parse(read_start(CStr::from_bytes_until_nul(&path).ok()?, &mut [0; 64]).ok()?)
    }

    /// The lower of the hard limit and the one at which the kernel starts to reclaim.
    fn memory_limit(self) -> Option<u64> {
        let settings = match self.version {
            Version::One => ["limit_in_bytes", "soft_limit_in_bytes"],
            Version::Two => ["max", "high"],
        };
        settings.into_iter().filter_map(|setting| self.read(setting, parse_limit)).min()
    }

    fn memory_usage(self) -> Option<u64> {
        match self.version {
            Version::One => self.read("usage_in_bytes", parse),
            Version::Two => self.read("current", parse),
        }
    }

    /// No quota is "-1" or "max", and neither parses.
    fn cpu_limit(self) -> Option<u64> {
        let [quota, period]: [u64; 2] = match self.version {
            Version::One => [self.read("cfs_quota_us", parse)?, self.read("cfs_period_us", parse)?],
            Version::Two => self.read("max", parse_leading)?,
        };
        quota.checked_div(period)
    }
}

fn parse_limit(text: &[u8]) -> Option<u64> {
    if text.trim_ascii() == b"max" {
        return Some(u64::MAX);
    }
    parse(text).map(|bytes| if bytes >= UNLIMITED_FROM { u64::MAX } else { bytes })
}

#[cfg(test)]
mod tests {
    use super::super::kernel_text::{fuzz, words};
    use super::*;

    const HYBRID: &[u8] = b"9:name=systemd:/s\n4:memory:/a:b/caf\xe9\n3:cpuset:/x\n2:cpu,cpuacct:/\n0::/u\n";

    fn find(memberships: &'static [u8], controller: &'static str) -> Option<(Version, &'static [u8])> {
        Group::find(memberships, controller).map(|group| (group.version, group.path))
    }

    #[test]
    fn version_one_wins_for_the_controllers_it_has() {
        assert_eq!(find(HYBRID, "memory"), Some((Version::One, &b"/a:b/caf\xe9"[..])));
        assert_eq!(find(HYBRID, "cpu"), Some((Version::One, &b""[..])));
        assert_eq!(find(HYBRID, "pids"), Some((Version::Two, &b"/u"[..])));
    }

    #[test]
    fn absent_unreachable_and_cut_off_groups_are_unknown() {
        assert_eq!(find(b"3:cpuset:/x\n", "cpu"), None);
        assert_eq!(find(b"0::/../sibling\n", "cpu"), None);
        assert_eq!(find(b"0::/a/long/pa", "cpu"), None);
    }

    #[test]
    fn ancestors_end_at_the_root() {
        let groups = successors(Group::find(b"0::/a/b\n", "cpu"), Group::parent);
        assert_eq!(groups.map(|group| group.path).collect::<Vec<_>>(), [&b"/a/b"[..], b"/a", b""]);
    }

    #[test]
    fn every_spelling_of_unlimited_is_understood() {
        for text in ["max\n", "9223372036854771712\n", "9223372036854710272\n", "18446744073709551615\n"] {
            assert_eq!(parse_limit(text.as_bytes()), Some(u64::MAX));
        }
        assert_eq!(parse_limit(b"4096\n"), Some(4096));
        assert_eq!(parse_limit(b""), None);
    }

    #[test]
    fn fuzzed_memberships_stay_beneath_the_mount() {
        fuzz(&[HYBRID, b"0::/a/../b/./c/\n"], |text| {
            for group in successors(Group::find(text, "memory"), Group::parent) {
                assert!(!group.path.ends_with(b"/..") && !group.path.contains(&b'\n'));
            }
        });
    }

    #[test]
    fn fuzzed_limits_are_read_whole_or_refused() {
        fuzz(&[b"max\n", b"9223372036854771712\n"], |text| {
            assert!(parse_limit(text).is_none() || words(text).count() == 1);
        });
    }
}
