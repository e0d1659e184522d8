//! The names that debuggers show for threads.

use std::ffi::CStr;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{HANDLE, LocalFree};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Threading::GetCurrentThread;
use windows_sys::core::{HRESULT, PCWSTR, PWSTR, w};

use super::thread::Thread;
use super::wide;
use crate::abi::{Error, Result};

/// Where libuv cuts a name off.
const LONGEST_NAME: usize = 32766;

type SetDescription = unsafe extern "system" fn(HANDLE, PCWSTR) -> HRESULT;
type GetDescription = unsafe extern "system" fn(HANDLE, *mut PWSTR) -> HRESULT;

/// Windows Server 2016 has these functions only in KernelBase.dll, so importing them would keep us from loading.
///
/// # Safety
/// `Function` is the type of the function `name`.
unsafe fn look_up<Function>(name: &CStr) -> Result<Function> {
    // SAFETY: both names end in NUL, the library is never unloaded, and the caller vouches for the type.
    unsafe {
        let function = GetProcAddress(GetModuleHandleW(w!("kernelbase.dll")), name.as_ptr().cast());
        function.map(|function| std::mem::transmute_copy(&function)).ok_or(Error::ENOSYS)
    }
}

pub fn name_this_thread(name: &CStr) {
    let name = &name.to_bytes()[..name.count_bytes().min(LONGEST_NAME)];
    let name: Vec<u16> = crate::text::wtf8::to_utf16(name).chain([0]).collect();
    // SAFETY: that is its type, and the name ends in NUL.
    unsafe {
        if let Ok(set) = look_up::<SetDescription>(c"SetThreadDescription") {
            set(GetCurrentThread(), name.as_ptr());
        }
    }
}

impl Thread {
    pub fn with_name(self, read: impl FnOnce(&[u8])) -> Result<()> {
        let mut name = null_mut();
        // SAFETY: that is its type. The kernel checks the handle, and a name that it gives is ours to free.
        unsafe {
            let get = look_up::<GetDescription>(c"GetThreadDescription")?;
            if get(self.0, &mut name) < 0 {
                return Err(Error::EINVAL);
            }
            read(&wide::decode(wide::from_pointer(name)));
            LocalFree(name.cast());
        }
        Ok(())
    }
}
