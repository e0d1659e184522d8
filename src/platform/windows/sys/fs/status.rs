//! A file's status and its file system's, in Unix's terms.

use std::ffi::{CStr, c_int, c_long};
use std::os::windows::io::AsRawHandle;

use libc::{S_IFCHR, S_IFDIR, S_IFREG};
use windows_sys::Wdk::Storage::FileSystem::{FILE_ALL_INFORMATION, FILE_BASIC_INFORMATION};
use windows_sys::Wdk::System::SystemServices::{
    FILE_FS_DEVICE_INFORMATION, FILE_FS_FULL_SIZE_INFORMATION, FILE_FS_VOLUME_INFORMATION,
};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Ioctl::{FILE_DEVICE_CONSOLE, FILE_DEVICE_NAMED_PIPE, FILE_DEVICE_NULL};

use super::directory::entry_for;
use super::links::target_of;
use super::open::{Target, file_type};
use super::path::WidePath;
use super::{Result, information};
use crate::abi::{uv_stat_t, uv_statfs_s, uv_timespec_t};
use crate::sys::crt;

const S_IFIFO: c_int = 0o01_0000;
const S_IFLNK: c_int = 0o12_0000;
const BLOCK_SIZE: u64 = 4096;

/// Windows counts a file's times in ticks since 1601.
pub(super) const TICKS_PER_SECOND: i64 = 10_000_000;
pub(super) const TICKS_BEFORE_1970: i64 = 11_644_473_600 * TICKS_PER_SECOND;

pub fn status(target: Target) -> Result<uv_stat_t> {
    let (path, follow) = match target {
        Target::Open(file) => return of_handle(crt::handle_of(file)?),
        Target::Path(path) => (path, true),
        Target::Link(path) => (path, false),
    };
    let path = WidePath::new(path)?.without_final_separators();
    match if follow { of_destination(&path) } else { of_link(&path) } {
        // Some files, such as the page file, cannot be opened at all.
        Err(failure) if failure.is_any(&[ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION]) => {
            entry_for(&path).and_then(|entry| of_entry(&entry, follow)).ok_or(failure)
        }
        status => status,
    }
}

fn of_destination(path: &WidePath) -> Result<uv_stat_t> {
    of_handle(path.open(FILE_READ_ATTRIBUTES, 0)?.as_raw_handle())
}

fn of_link(path: &WidePath) -> Result<uv_stat_t> {
    let owner = path.open_itself(FILE_READ_ATTRIBUTES)?;
    let file = owner.as_raw_handle();
    let status = of_handle(file)?;
    let is_reparse_point = information::get::<FILE_BASIC_INFORMATION>(file)
        .is_ok_and(|basic| basic.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT != 0);
    if !is_reparse_point {
        return Ok(status);
    }
    Ok(match target_of(file) {
        Ok(target) => as_link(status, target.len()),
        // Other reparse points, such as mounted volumes and files in the cloud, stand for what they lead to.
        Err(_) => of_destination(path).unwrap_or(status),
    })
}

fn as_link(status: uv_stat_t, target_len: usize) -> uv_stat_t {
    uv_stat_t { st_mode: status.st_mode & 0o777 | S_IFLNK as u64, st_size: target_len as u64, ..status }
}

fn of_handle(file: HANDLE) -> Result<uv_stat_t> {
    let is_null_device = || {
        information::get::<FILE_FS_DEVICE_INFORMATION>(file).is_ok_and(|it| it.DeviceType == FILE_DEVICE_NULL)
    };
    // These have no number of their own, and must not all pass for the same file.
    let numbered = |status| uv_stat_t { st_ino: file.addr() as u64, ..status };
    match file_type(file) {
        FILE_TYPE_PIPE => return Ok(numbered(of_device(S_IFIFO, FILE_DEVICE_NAMED_PIPE))),
        FILE_TYPE_CHAR if is_null_device() => {
            return Ok(uv_stat_t { st_blksize: BLOCK_SIZE, ..of_device(S_IFCHR | 0o666, FILE_DEVICE_NULL) });
        }
        FILE_TYPE_CHAR => return Ok(numbered(of_device(S_IFCHR, FILE_DEVICE_CONSOLE))),
        _ => {}
    }
    let all: FILE_ALL_INFORMATION = information::get(file)?;
    let (basic, standard) = (all.BasicInformation, all.StandardInformation);
    // Not every file system has a serial number.
    let volume = information::get::<FILE_FS_VOLUME_INFORMATION>(file).unwrap_or_default();
    Ok(uv_stat_t {
        st_dev: volume.VolumeSerialNumber.into(),
        st_ino: all.InternalInformation.IndexNumber as u64,
        st_nlink: standard.NumberOfLinks.into(),
        st_blocks: standard.AllocationSize as u64 / 512,
        ..of_file(&basic, standard.EndOfFile as u64)
    })
}

/// A directory records neither a file's number nor where a link leads.
fn of_entry(entry: &WIN32_FIND_DATAW, follow: bool) -> Option<uv_stat_t> {
    let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let ticks = |time: FILETIME| join(time.dwHighDateTime, time.dwLowDateTime) as i64;
    let basic = FILE_BASIC_INFORMATION {
        CreationTime: ticks(entry.ftCreationTime),
        LastAccessTime: ticks(entry.ftLastAccessTime),
        LastWriteTime: ticks(entry.ftLastWriteTime),
        ChangeTime: ticks(entry.ftLastWriteTime),
        FileAttributes: entry.dwFileAttributes,
    };
    let status = of_file(&basic, join(entry.nFileSizeHigh, entry.nFileSizeLow));
    match entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT {
        0 => Some(status),
        _ => (!follow).then(|| as_link(status, 0)),
    }
}

fn of_file(basic: &FILE_BASIC_INFORMATION, size: u64) -> uv_stat_t {
    let has = |attribute| basic.FileAttributes & attribute != 0;
    let (kind, size) = if has(FILE_ATTRIBUTE_DIRECTORY) { (S_IFDIR, 0) } else { (S_IFREG, size) };
    uv_stat_t {
        st_mode: kind as u64 | if has(FILE_ATTRIBUTE_READONLY) { 0o444 } else { 0o666 },
        st_nlink: 1,
        st_size: size,
        st_blksize: BLOCK_SIZE,
        st_blocks: size.div_ceil(512),
        st_atim: to_timespec(basic.LastAccessTime),
        st_mtim: to_timespec(basic.LastWriteTime),
        st_ctim: to_timespec(basic.ChangeTime),
        st_birthtim: to_timespec(basic.CreationTime),
        ..uv_stat_t::default()
    }
}

fn of_device(mode: c_int, device: u32) -> uv_stat_t {
    uv_stat_t { st_mode: mode as u64, st_nlink: 1, st_rdev: u64::from(device) << 16, ..uv_stat_t::default() }
}

/// The seconds have 32 bits. They wrap round in 2038, and Node reads them as unsigned.
fn to_timespec(ticks: i64) -> uv_timespec_t {
    let ticks = ticks.wrapping_sub(TICKS_BEFORE_1970);
    uv_timespec_t {
        tv_sec: ticks.div_euclid(TICKS_PER_SECOND) as c_long,
        tv_nsec: (ticks.rem_euclid(TICKS_PER_SECOND) * 100) as c_long,
    }
}

pub fn file_system_status(path: &CStr) -> Result<uv_statfs_s> {
    let file = WidePath::new(path)?.open(0, 0)?;
    let size: FILE_FS_FULL_SIZE_INFORMATION = information::get(file.as_raw_handle())?;
    let block_size = u64::from(size.SectorsPerAllocationUnit) * u64::from(size.BytesPerSector);
    Ok(uv_statfs_s {
        f_bsize: block_size,
        f_frsize: block_size,
        f_blocks: size.TotalAllocationUnits as u64,
        f_bfree: size.ActualAvailableAllocationUnits as u64,
        f_bavail: size.CallerAvailableAllocationUnits as u64,
        ..uv_statfs_s::default()
    })
}
