//! Loaded executables and DLLs: their paths, and what their headers say.

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::slice;

use windows_sys::Win32::Foundation::{FreeLibrary, HMODULE};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::SystemServices::{IMAGE_DOS_HEADER, IMAGE_EXPORT_DIRECTORY};

use super::{check, wide};
use crate::abi::{Error, Result};

/// It stays loaded for as long as this lasts. Its handle is the address of its first byte.
pub(super) struct Image(HMODULE);

impl Image {
    fn find(flags: u32, name: *const u16) -> Option<Self> {
        let mut module = null_mut();
        // SAFETY: the name is null, or by the flags an address that is only looked up.
        check(unsafe { GetModuleHandleExW(flags, name, &mut module) }).ok().map(|()| Self(module))
    }

    pub(super) fn program() -> Option<Self> {
        Self::find(0, null())
    }

    fn holding(address: usize) -> Option<Self> {
        // Null would mean the program.
        (address != 0).then(|| Self::find(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address as *const u16))?
    }

    fn path(&self) -> Result<Vec<u8>> {
        // SAFETY: the buffer has that capacity.
        let path = wide::filled_by(|room, capacity| unsafe { GetModuleFileNameW(self.0, room, capacity) })?;
        Ok(wide::decode(&path))
    }

    fn at<T>(&self, offset: u32) -> *const T {
        self.0.wrapping_byte_add(offset as usize).cast()
    }

    fn header(&self) -> IMAGE_OPTIONAL_HEADER64 {
        // SAFETY: the loader has checked both headers, and keeps them mapped.
        unsafe {
            let offset = (*self.at::<IMAGE_DOS_HEADER>(0)).e_lfanew as u32;
            self.at::<IMAGE_NT_HEADERS64>(offset).read_unaligned().OptionalHeader
        }
    }

    pub(super) fn stack_size(&self) -> u64 {
        self.header().SizeOfStackReserve
    }

    fn exported_name(&self, offset: usize) -> Option<&CStr> {
        let directory = self.header().DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT as usize];
        if directory.Size == 0 {
            return None;
        }
        // SAFETY: these are the tables that the loader itself reads, within the image and of the stated lengths.
        unsafe {
            let exports = self.at::<IMAGE_EXPORT_DIRECTORY>(directory.VirtualAddress).read_unaligned();
            let functions: &[u32] = slice::from_raw_parts(
                self.at(exports.AddressOfFunctions),
                exports.NumberOfFunctions as usize,
            );
            let count = exports.NumberOfNames as usize;
            let ordinals: &[u16] = slice::from_raw_parts(self.at(exports.AddressOfNameOrdinals), count);
            let names: &[u32] = slice::from_raw_parts(self.at(exports.AddressOfNames), count);
            let is_wanted = |&ordinal: &u16| functions.get(usize::from(ordinal)) == Some(&(offset as u32));
            ordinals.iter().position(is_wanted).map(|index| CStr::from_ptr(self.at(names[index])))
        }
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: `find` took this reference.
        unsafe { FreeLibrary(self.0) };
    }
}

pub fn with_executable_path(read: impl FnOnce(&[u8])) -> Result<()> {
    Image::program().ok_or(Error::ENOENT)?.path().map(|path| read(&path))
}

/// The executable or library that `address` is in, and its distance from where that file is loaded.
pub fn file_holding(address: usize) -> Option<(Vec<u8>, u64)> {
    let image = Image::holding(address)?;
    Some((image.path().ok()?, (address - image.0.addr()) as u64))
}

/// The name of the function that starts at `address`, if it is exported. Other names are not in memory.
pub fn symbol_at(address: usize) -> Option<String> {
    let image = Image::holding(address)?;
    image.exported_name(address - image.0.addr()).map(|name| name.to_string_lossy().into_owned())
}
