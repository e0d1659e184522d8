//! What the monitor needs to know about the process and its threads.

use std::ffi::{CStr, OsStr, c_char};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use elf::ElfStream;
use elf::endian::NativeEndian;

use crate::sys::clock;

/// The monotonic clock as of the last scheduler tick: a few milliseconds behind, and far cheaper.
#[inline]
pub fn coarse_now() -> u64 {
    clock::read(libc::CLOCK_MONOTONIC_COARSE)
}

pub fn thread_id() -> u64 {
    // SAFETY: it takes no argument.
    unsafe { libc::syscall(libc::SYS_gettid) as u64 }
}

/// Whether the process has privileges that whoever set its environment does not.
pub fn is_privileged() -> bool {
    // SAFETY: it takes no pointer.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// The name of the file that was executed. The kernel's name for the process is also its first
/// thread's, which runtimes change to things like "MainThread".
pub fn program_name() -> Vec<u8> {
    // SAFETY: AT_EXECFN is null or a C string that lasts as long as the process.
    let path =
        unsafe { (libc::getauxval(libc::AT_EXECFN) as *const c_char).as_ref().map(|it| CStr::from_ptr(it)) };
    path.and_then(|path| path.to_bytes().rsplit(|&byte| byte == b'/').next()).unwrap_or_default().to_vec()
}

/// The name of the file that is running, which for a script is its interpreter's. Empty without /proc.
pub fn executable_name() -> Vec<u8> {
    let path = std::env::current_exe().unwrap_or_default();
    path.file_name().unwrap_or_default().as_bytes().to_vec()
}

/// The start of the arguments, each followed by a NUL. Empty without /proc.
pub fn command_line() -> Vec<u8> {
    let mut start = Vec::new();
    let most = gyre_page::Process::COMMAND_LINE_BYTES as u64;
    _ = File::open("/proc/self/cmdline").and_then(|file| file.take(most).read_to_end(&mut start));
    start
}

/// A number that is the same for processes that share their ids. Zero without /proc.
pub fn pid_namespace() -> u64 {
    std::fs::metadata("/proc/self/ns/pid").map_or(0, |namespace| namespace.ino())
}

/// Under Yama, only a process's ancestors may trace it unless it names another.
pub fn allow_tracer(pid: u64) {
    // SAFETY: it takes no pointer.
    unsafe { libc::prctl(libc::PR_SET_PTRACER, pid as libc::c_ulong, 0, 0, 0) };
}

/// The file that is mapped at `address`, and the offset in it.
///
/// The loader knows too, but answers under a lock that stays held for ever in the child of a fork if
/// another thread had it.
pub fn mapped_file(address: usize) -> Option<(Vec<u8>, u64)> {
    let lines = BufReader::new(File::open("/proc/self/maps").ok()?).split(b'\n');
    let mut mappings = lines.map_while(Result::ok).filter_map(|line| gyre_page::Mapping::parse(&line));
    mappings.find(|mapping| mapping.end > address as u64)?.into_place_of(address as u64)
}

/// The executable or library that `address` is in, and the address as that file has it.
pub fn file_holding(address: usize) -> Option<(Vec<u8>, u64)> {
    let (path, offset) = mapped_file(address)?;
    let file = ElfStream::<NativeEndian, _>::open_stream(File::open(OsStr::from_bytes(&path)).ok()?).ok()?;
    let in_file = file.segments().iter().filter(|it| it.p_type == elf::abi::PT_LOAD).find_map(|segment| {
        let within = offset.checked_sub(segment.p_offset).filter(|&within| within < segment.p_filesz)?;
        segment.p_vaddr.checked_add(within)
    })?;
    Some((path, in_file))
}
