//! Reading and changing what Windows records about an open file and its volume.

use std::ffi::c_void;

use windows_sys::Wdk::Storage::FileSystem::*;
use windows_sys::Wdk::System::SystemServices::{
    FILE_FS_DEVICE_INFORMATION, FILE_FS_FULL_SIZE_INFORMATION, FILE_FS_VOLUME_INFORMATION,
};
use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS, STATUS_BUFFER_OVERFLOW};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FILE_DISPOSITION_INFO, FILE_DISPOSITION_INFO_EX, FILE_END_OF_FILE_INFO,
    FILE_INFO_BY_HANDLE_CLASS, FileBasicInfo, FileDispositionInfo, FileDispositionInfoEx, FileEndOfFileInfo,
    SetFileInformationByHandle,
};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

use super::Result;
use crate::sys::{WindowsError, check};

type Query = unsafe extern "system" fn(HANDLE, *mut IO_STATUS_BLOCK, *mut c_void, u32, i32) -> NTSTATUS;

/// A structure of plain numbers that the kernel fills in.
pub trait Readable: Default {
    const QUERY: (Query, i32);
}

/// A structure of plain numbers that the kernel takes.
pub trait Writable {
    const CLASS: FILE_INFO_BY_HANDLE_CLASS;
}

macro_rules! classes {
    (read { $($read:ty: $query:ident($class:ident),)* } write { $($written:ty: $written_class:ident,)* }) => {
        $(impl Readable for $read {
            const QUERY: (Query, i32) = ($query, $class);
        })*
        $(impl Writable for $written {
            const CLASS: FILE_INFO_BY_HANDLE_CLASS = $written_class;
        })*
    };
}

classes! {
    read {
        FILE_ACCESS_INFORMATION: NtQueryInformationFile(FileAccessInformation),
        FILE_ALL_INFORMATION: NtQueryInformationFile(FileAllInformation),
        FILE_BASIC_INFORMATION: NtQueryInformationFile(FileBasicInformation),
        FILE_STANDARD_INFORMATION: NtQueryInformationFile(FileStandardInformation),
        FILE_FS_DEVICE_INFORMATION: NtQueryVolumeInformationFile(FileFsDeviceInformation),
        FILE_FS_FULL_SIZE_INFORMATION: NtQueryVolumeInformationFile(FileFsFullSizeInformation),
        FILE_FS_VOLUME_INFORMATION: NtQueryVolumeInformationFile(FileFsVolumeInformation),
    }
    write {
        FILE_BASIC_INFO: FileBasicInfo,
        FILE_DISPOSITION_INFO: FileDispositionInfo,
        FILE_DISPOSITION_INFO_EX: FileDispositionInfoEx,
        FILE_END_OF_FILE_INFO: FileEndOfFileInfo,
    }
}

pub fn get<T: Readable>(file: HANDLE) -> Result<T> {
    let (mut information, mut block, (query, class)) = (T::default(), IO_STATUS_BLOCK::default(), T::QUERY);
    // SAFETY: the class is the one for `T`, and these calls end before they return, even on an overlapped file.
    match unsafe { query(file, &mut block, (&raw mut information).cast(), size_of::<T>() as u32, class) } {
        // Some end with a name. There is no room for it, but the rest has been filled in.
        0.. | STATUS_BUFFER_OVERFLOW => Ok(information),
        status => Err(WindowsError::from_status(status).into()),
    }
}

pub fn set<T: Writable>(file: HANDLE, information: &T) -> Result<()> {
    let pointer = std::ptr::from_ref(information).cast();
    // SAFETY: the class is the one for `T`.
    Ok(check(unsafe { SetFileInformationByHandle(file, T::CLASS, pointer, size_of::<T>() as u32) })?)
}
